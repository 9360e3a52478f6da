"""Read and check a TOML config. Each mistake becomes a `ValueError` of one line."""

import importlib.resources
import inspect
import tomllib
from importlib.resources.abc import Traversable
from typing import Annotated, Any

import jax
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from vjax import problems
from vjax._numerics import checks

_KINDS: dict[str, type[problems.Problem]] = {
    "rays": problems.Rays,
    "thresholds": problems.Thresholds,
    "intervals": problems.Intervals,
    "atoms": problems.Atoms,
    "stumps": problems.Stumps,
    "independent_rules": problems.IndependentRules,
    "loss_matrix": problems.LossMatrix,
    "memoriser": problems.Memoriser,
}
_EXAMPLES = "vjax_examples"  # where the build puts the configs folder

_one_or_more = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Numbers = Annotated[list[float], _one_or_more, Field(min_length=1)]
Names = Annotated[list[str], _one_or_more, Field(min_length=1)]


class ProblemEntry(BaseModel):
    """One ``[[problems]]`` table. Its other keys are the arguments of the problem."""

    model_config = ConfigDict(strict=True, extra="allow")

    kind: str
    name: str | None = Field(None, min_length=1, max_length=100)
    n: Numbers | None = None
    bounds: Names | None = None

    def build(self) -> problems.Problem:
        kind = _KINDS[checks.choice("kind", self.kind, _KINDS)]
        parameters, given = inspect.signature(kind).parameters, self.model_extra or {}
        for key, value in given.items():
            if key in Config.model_fields:
                raise ValueError(f"move {key!r} above the first [[problems]] line.")
            checks.choice("key", key, [*parameters, *ProblemEntry.model_fields])
            if any(isinstance(leaf, bool) for leaf in jax.tree.leaves(value)):
                raise ValueError(f"{key} must be a number, not true or false.")
        for key, parameter in parameters.items():
            if parameter.default is parameter.empty and key not in given:
                raise ValueError(f"the key {key!r} is missing.")
        return kind(**given)


class Config(BaseModel):
    """A tightness experiment. The keys are the arguments of `simulate.tightness`."""

    model_config = ConfigDict(strict=True, extra="forbid")

    experiment: str = "tightness"
    title: str = "How tight is the bound?"
    n: Numbers
    trials: float = 10_000
    eta: Numbers = [0.05]
    seed: int = Field(0, ge=0, lt=2**63)
    significance: float = Field(0.001, gt=0, lt=1)
    bounds: Names | None = None
    problems: Annotated[list[ProblemEntry], _one_or_more, Field(min_length=1)]


def read_config(path: Traversable) -> Config:
    """The config in a TOML file."""
    try:
        config = Config.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise ValueError(f"{path.name} is not UTF-8 text; save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path.name} is not valid TOML: {error}.") from None
    except ValidationError as error:
        raise ValueError(_describe(error)) from None
    checks.choice("experiment", config.experiment, ["tightness"])
    return config


def example_names() -> list[str]:
    """The names of the configs that come with vjax."""
    names = (file.name for file in importlib.resources.files(_EXAMPLES).iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def read_example(name: str) -> Config:
    """One of the configs that come with vjax."""
    name = checks.choice("example", name, example_names())
    return read_config(importlib.resources.files(_EXAMPLES) / f"{name}.toml")


def _describe(failure: ValidationError) -> str:
    # A mistyped key is also a missing one, and the first is the better thing to hear.
    error: Any = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    place = error["loc"]
    key = [part for part in place if isinstance(part, str)][-1]
    where = f"problem {place[1] + 1}: " if place[0] == "problems" and len(place) > 2 else ""
    match error["type"]:
        case "extra_forbidden":
            return f"unknown key {key!r}; {checks.suggestion(key, list(Config.model_fields))}"
        case "missing":
            typed = [name for name in error["input"] if name not in Config.model_fields]
            close = checks.nearest(key, typed) if where else None
            hint = f"; did you mean {key!r} for {close!r}?" if close else "."
            return f"{where}the key {key!r} is missing{hint}"
        case "model_type":
            return 'each problem must be a table: a line [[problems]], then kind = "rays".'
    expected = error["msg"].split(" ", 1)[1].split(" after validation")[0]  # "Input should be..."
    return f"{where}{key} {expected}, got {error['input']!r:.60}."
