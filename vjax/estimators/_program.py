"""The whole of a fit as one compiled program, which raises what its parts would."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax import regression, selection
from vjax._numerics import Status, checks, host_scope, public
from vjax.estimators._criterion import is_users
from vjax.selection import Path, Selection

_REMOVALS = checks.Size(0, 1000)
_accepted: set[int] = set()
_MOST_ACCEPTED = 10_000


class Plan(NamedTuple):
    """What to fit, and how to choose."""

    family: Callable[..., Path]
    options: dict[str, Any]
    criterion: Any
    criterion_options: dict[str, Any]
    max_removed: int
    is_linear: bool


class Data(NamedTuple):
    x: Any
    y: Any
    weights: Any
    mask: Any


class Outcome(NamedTuple):
    selection: Selection
    status: Array
    outliers: Array | None  # followed by -1
    attributes: dict[str, Array]  # for the estimator to take as they are


def run(plan: Plan, data: Data) -> Outcome:
    """Fit and choose in float64. The data are checked NumPy arrays, and so are the results."""
    plan = plan._replace(
        options=_settled(plan.family, plan.options),
        # Of the paths' default criteria, only kfold has an option that fixes a shape.
        criterion_options=_settled(plan.criterion or selection.kfold, plan.criterion_options),
        max_removed=_REMOVALS.accept("max_removed", plan.max_removed),
    )
    # Around a user's own criterion the parts run one by one, and so make their own checks.
    if not is_users(plan.criterion):
        if data.weights is None and not _is_bound(plan.criterion):
            data = data._replace(weights=np.ones(len(data.y)))  # one program, weighted or not
        _rehearse(plan, data)
    return _compiled(plan, data)


def _outcome(plan: Plan, data: Data) -> Outcome:
    def path_on(mask: Array) -> Path:
        return plan.family(data.x, data.y, weights=data.weights, mask=mask, **plan.options)

    def choose(path: Path) -> Selection:
        return selection.select(path, plan.criterion, **plan.criterion_options)

    path, outliers = path_on(data.mask), None
    if not plan.max_removed:
        status = (chosen := choose(path)).status
    elif plan.criterion in (None, selection.srm) or _is_bound(plan.criterion):
        # These are charged for the removals.
        level = {name: value for name, value in plan.criterion_options.items() if name == "eta"}
        chosen = choose(regression.trimmed_path(path, plan.max_removed, **level))
        status, outliers = chosen.status, chosen.parameter["rows"]
    else:
        trimmed = selection.select(regression.trimmed_path(path, plan.max_removed))
        outliers = trimmed.parameter["rows"]
        chosen = choose(path_on(data.mask & ~jnp.isin(jnp.arange(len(data.y)), outliers)))
        may_be_more = (chosen.status == Status.OK) & (outliers[-1] >= 0)
        status = jnp.where(may_be_more, Status.AT_EDGE, chosen.status)
    model = chosen.model
    linear = {"coef_": model.coefficients, "intercept_": model.intercept} if plan.is_linear else {}
    return Outcome(chosen, status, outliers, linear)


_compiled = public()(_outcome)


def _is_bound(criterion: Any) -> bool:
    return criterion is selection.guaranteed or getattr(criterion, "is_bound", False)


def _settled(function: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Sizes and flags as Python values, which stay static, and other numbers in NumPy."""
    conditions = getattr(function, "checks", {})

    def settle(name: str, value: Any) -> Any:
        if isinstance(value, jax.Array) and name != "key":
            value = np.asarray(value)
        if name in conditions and value is not None:
            return conditions[name].accept(name, value)
        return value.item() if isinstance(value, np.generic) else value

    return {name: settle(name, value) for name, value in options.items()}


def _rehearse(plan: Plan, data: Data) -> None:
    """Trace the fit with its options concrete, so that a bad one raises and is not just NaN.

    The program takes them as arguments, so new values cost this but no compilation.
    """
    leaves, structure = jax.tree.flatten(plan)
    values = (leaf.tobytes() if isinstance(leaf, np.ndarray) else repr(leaf) for leaf in leaves)
    key = hash((structure, *values))
    if key not in _accepted:
        with host_scope():
            jax.eval_shape(lambda data: _outcome(plan, data), data)
        if len(_accepted) >= _MOST_ACCEPTED:
            _accepted.clear()
        _accepted.add(key)
