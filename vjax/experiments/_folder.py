"""The run folder. No file in it is ever overwritten."""

import importlib.metadata
import json
import platform
import tempfile
from pathlib import Path
from typing import Any

import jax

from vjax._numerics import workers
from vjax.experiments._experiment import Experiment

FORMAT_VERSION = 1
RECORD, SUMMARY, REPORT = "run.json", "summary.csv", "report.html"


def record(config: Experiment) -> dict[str, Any]:
    """All that decides the results: the config, the versions and the kind of hardware."""
    packages = ("vjax", "jax", "jaxlib", "numpy")
    return {
        "format_version": FORMAT_VERSION,
        "config": config.model_dump(exclude_none=True),
        "versions": {name: importlib.metadata.version(name) for name in packages}
        | {"python": platform.python_version()},
        "hardware": {
            "machine": platform.machine(),
            "device": jax.local_devices()[0].device_kind,
            "workers": len(workers()),
        },
    }


def holds_run(folder: Path, config: Experiment) -> bool:
    """Whether the folder holds this run already. If not, it must be free, and is created."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; give --out a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    # File managers leave hidden files in any folder that is looked at.
    names = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
    if not names:
        tempfile.TemporaryFile(dir=folder).close()  # find out now if it cannot be written to
        return False
    if names >= {RECORD, SUMMARY, REPORT} and _recorded_config(folder) == record(config)["config"]:
        return True
    raise ValueError(f"{folder} holds other files or results; give --out a new or empty folder.")


def _recorded_config(folder: Path) -> Any:
    try:
        return json.loads((folder / RECORD).read_bytes())["config"]
    except (ValueError, LookupError, TypeError):
        return None


def write(folder: Path, files: dict[str, bytes]) -> None:
    """Create every file or, if one cannot be written, none."""
    created = []
    try:
        for name, content in files.items():
            path = folder / name
            if not path.parent.exists():
                path.parent.mkdir()
                created.append(path.parent)
            with path.open("xb") as file:
                created.append(path)
                file.write(content)
    except BaseException:
        for path in reversed(created):
            path.rmdir() if path.is_dir() else path.unlink()
        raise
