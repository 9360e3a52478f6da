"""Read and check a TOML config. Each mistake becomes a `ValueError` of one line."""

import importlib.resources
import tomllib
from importlib.resources.abc import Traversable
from typing import Any

from pydantic import ValidationError

from vjax._numerics import checks
from vjax.experiments._experiment import Experiment, as_list
from vjax.experiments._selection import SelectionConfig
from vjax.experiments._tightness import TightnessConfig

_EXPERIMENTS: dict[str, type[Experiment]] = {
    "tightness": TightnessConfig,
    "selection": SelectionConfig,
}
_EXAMPLES = "vjax_examples"  # where the build puts the configs folder


def read_config(path: Traversable) -> Experiment:
    """The config in a TOML file."""
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{path.name} is not UTF-8 text; save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path.name} is not valid TOML: {error}.") from None
    kind = _experiment_of(table)
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        raise ValueError(_describe(error, kind)) from None


def example_names() -> list[str]:
    """The names of the configs that come with vjax."""
    names = (file.name for file in importlib.resources.files(_EXAMPLES).iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def read_example(name: str) -> Experiment:
    """One of the configs that come with vjax."""
    name = checks.choice("example", name, example_names())
    return read_config(importlib.resources.files(_EXAMPLES) / f"{name}.toml")


def _experiment_of(table: dict[str, Any]) -> type[Experiment]:
    """The kind that a config names, unless its problems or keys are those of another."""
    name = checks.choice("experiment", table.get("experiment", "tightness"), _EXPERIMENTS)
    own = _EXPERIMENTS[name]
    entries = [entry for entry in as_list(table.get("problems")) if isinstance(entry, dict)]
    kinds = [kind for entry in entries if (kind := str(entry.get("kind"))) not in own.problem_kinds]
    for other_name, other in _EXPERIMENTS.items():
        foreign = [f"kind = {kind!r}" for kind in kinds if kind in other.problem_kinds] + [
            f"the key {key!r}"
            for key in table
            if key in other.model_fields and key not in own.model_fields
        ]
        if foreign:
            raise ValueError(
                f"{foreign[0]} is not for a {name} experiment; remove it, or begin the file with "
                f'experiment = "{other_name}".'
            )
    return own


def _describe(failure: ValidationError, kind: type[Experiment]) -> str:
    # A mistyped key is also a missing one, and the first is the better thing to hear.
    error: Any = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    place = error["loc"]
    key = [part for part in place if isinstance(part, str)][-1]
    where = f"problem {place[1] + 1}: " if place[0] == "problems" and len(place) > 2 else ""
    match error["type"]:
        case "extra_forbidden":
            return f"unknown key {key!r}; {checks.suggestion(key, list(kind.model_fields))}"
        case "missing":
            typed = [name for name in error["input"] if name not in kind.model_fields]
            close = checks.nearest(key, typed) if where else None
            hint = f"; did you mean {key!r} for {close!r}?" if close else "."
            return f"{where}the key {key!r} is missing{hint}"
        case "model_type":
            first = next(iter(kind.problem_kinds))
            return f'each problem must be a table: a line [[problems]], then kind = "{first}".'
    expected = error["msg"].split(" ", 1)[1].split(" after validation")[0]  # "Input should be..."
    return f"{where}{key} {expected}, got {error['input']!r:.60}."
