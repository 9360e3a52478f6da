"""How criteria are declared and found. A criterion is a function from a path to scores."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec

import jax.numpy as jnp
from jax import Array

from vjax._numerics import checks, public
from vjax.selection._path import Path, require_one

P = ParamSpec("P")

# What a criterion may need: how to say so, and the fields of a path of which any will do.
_INPUTS = {
    "terms": ("degrees of freedom", ["degrees_of_freedom"]),
    "refit": ("a learner that can be fitted again", ["learner"]),
    "folds": ("a learner that can be fitted again", ["learner", "cross_validation"]),
    "inputs": ("the law of x: give the path an interval or unlabelled inputs", ["mean_leverage"]),
    "nesting": ("least-squares fits on nested sets of terms fixed beforehand", ["is_nested"]),
    "capacity": (
        "unweighted fits from classes that were fixed before the data were seen",
        ["capacity"],
    ),
}
CRITERIA: dict[str, Callable[..., Array]] = {}
_NEEDS: dict[str, str] = {}


def criteria(path: Path | None = None) -> list[str]:
    """The names of the criteria that work on a path, or of all."""
    return [name for name in CRITERIA if path is None or _offers(path, _NEEDS[name])]


def _offers(path: Path, need: str) -> bool:
    values = (getattr(path, field) for field in _INPUTS[need][1])
    return any(value is not None and value is not False for value in values)


def require_input(path: Path, name: str, need: str) -> None:
    """Raise unless the path has what the criterion `name` needs."""
    require_one(path)
    if not _offers(path, need):
        working = ", ".join(criteria(path)) or "none but your own"
        raise ValueError(f"{name} needs {_INPUTS[need][0]}. These work on this path: {working}.")


def criterion(
    needs: str, prepare: Callable[[dict], None] | None = None, **options: checks.Check
) -> Callable[[Callable[P, Array]], Callable[P, Array]]:
    """Make a public criterion under the function's name. A failed candidate scores inf."""

    def decorate(function: Callable[P, Array]) -> Callable[P, Array]:
        def check(arguments: dict[str, Any]) -> None:
            require_input(arguments["path"], function.__name__, needs)
            if prepare:
                prepare(arguments)

        @functools.wraps(function)
        def scores(path: Path, **options: Any) -> Array:
            return usable(path, function(path, **options))  # type: ignore[arg-type]

        made: Any = public(prepare=check, elementwise=False, **options)(scores)
        CRITERIA[function.__name__], _NEEDS[function.__name__] = made, needs
        return made

    return decorate


def usable(path: Path, scores: Array) -> Array:
    return jnp.where((path.empirical_risk < jnp.inf) & ~jnp.isnan(scores), scores, jnp.inf)
