"""The table, the figures and the page of a run."""

import base64
import io
import math
from pathlib import Path
from typing import Any

import jinja2
import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from vjax.experiments._experiment import Experiment

_FORMULA_START = r"^(?=\s*[=+\-@])"


def to_csv(summary: pd.DataFrame) -> bytes:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    names = summary["problem"].str.replace(_FORMULA_START, "'", regex=True)
    return summary.assign(problem=names).to_csv(index=False, lineterminator="\n").encode()


def read_csv(path: Path) -> pd.DataFrame:
    summary = pd.read_csv(path, converters={"problem": str})
    names = summary["problem"].str.replace(_FORMULA_START.replace("^", "^'"), "", regex=True)
    return summary.assign(problem=names)


def render(
    config: Experiment, summary: pd.DataFrame, notes: list[str], record: dict[str, Any]
) -> tuple[dict[str, bytes], str]:
    """The figure files by name, and a page that needs no other file."""
    files: dict[str, bytes] = {}

    def keep(name: str, figure: Figure) -> str:
        for kind in ("pdf", "png"):
            files[f"figures/{name}.{kind}"] = _saved(figure, kind)
        return "data:image/png;base64," + base64.b64encode(files[f"figures/{name}.png"]).decode()

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("vjax.experiments"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"number": _number, "count": "{:,}".format, "percent": _percent}
    template = environment.get_template(f"{config.experiment}.html.jinja")
    page = template.render(config.report(summary, keep), record=record, notes=notes)
    return files, page


def _saved(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    with mpl.rc_context({"pdf.fonttype": 42}):  # publishers refuse the default, Type 3
        figure.savefig(buffer, format=kind, dpi=200)
    return buffer.getvalue()


def _number(value: float, digits: int = 4) -> str:
    return "\N{EN DASH}" if math.isnan(value) else f"{value:.{digits}g}".replace("inf", "∞")


def _percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}" if share else "0"
