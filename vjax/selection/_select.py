"""Score the candidates and take the best: the one method that every family shares."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from vjax._numerics import Status, checks, public
from vjax._numerics.rounding import divide
from vjax.selection._criterion import CRITERIA, usable
from vjax.selection._path import Path, require_one, row
from vjax.selection._selection import Selection

# Residuals are flagged beyond both limits. Independent ones pass the second once in 1000 times.
_CORRELATION, _STANDARD_ERRORS = 0.2, 3.1


def select(
    path: Path,
    criterion: str | Callable[..., Any] | None = None,
    *,
    refine: bool = False,
    **options: Any,
) -> Selection:
    """The candidate with the least score. The simplest wins a tie.

    Args:
        path: The candidates.
        criterion: One of `criteria(path)`, or a function from the path to a score for each
            candidate. By default it is the path's own. NaN counts as inf.
        refine: For a continuous parameter, search again between the winner's neighbours. The
            index and the scores stay those of the first scan.
        **options: Passed to the criterion, such as `folds` or `eta`.

    Examples:
        >>> import numpy as np
        >>> from vjax import regression
        >>> x = np.linspace(0, 1, 40)
        >>> y = x**3 - x + 0.01 * np.sin(np.arange(40) ** 2)
        >>> path = regression.polynomial_path(x, y, max_degree=10)
        >>> select(path, "loo")
        Selection(degree=3, loo=..., status=OK)
        >>> print(select(path, lambda path: path.empirical_risk + path.parameters).parameter)
        0
    """
    require_one(path)
    score: Any = path.default if criterion is None else criterion
    if not callable(score):
        score = CRITERIA[checks.choice("criterion", score, CRITERIA)]
    if score in CRITERIA.values():
        _require_known(score, options)
        scores = score(path, **options)
    else:
        scores = _own_scores(score, path, **options)
    # Whoever holds out blocks or groups has allowed for correlation already.
    is_allowed_for = options.get("blocked") or any(
        options.get(name) is not None for name in ("groups", "test")
    )
    name = getattr(score, "__name__", "score").replace("<lambda>", "score")
    is_bound = score is CRITERIA["guaranteed"] or getattr(score, "is_bound", False)
    chosen = _choose(path, scores, np.bool_(not is_allowed_for))
    chosen = dataclasses.replace(chosen, criterion=name, is_bound=is_bound)
    if not refine:
        return chosen
    finer = select(_around(path, chosen.index), score, **options)
    return _refined(chosen, finer)


def _require_known(score: Callable[..., Any], options: dict[str, Any]) -> None:
    parameters = list(inspect.signature(score).parameters.values())[1:] if options else []
    if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters):
        for name in options:
            checks.choice(f"option of {score.__name__}", name, [p.name for p in parameters])


@public()
def _own_scores(score: Callable[..., Any], path: Path, **options: Any) -> Array:
    scores = jnp.asarray(score(path, **options), path.empirical_risk.dtype)
    if scores.shape != (path.size,):
        raise ValueError(f"the criterion gave shape {scores.shape} for {path.size} candidates.")
    return scores


@public()
def _choose(path: Path, scores: Array, is_independent: Any) -> Selection:
    scores = jnp.where(path.status == Status.BAD_INPUT, jnp.inf, usable(path, scores))
    score = scores.min()
    order = jnp.arange(path.size) if path.complexity is None else path.complexity
    index = jnp.where(scores == score, order.astype(scores.dtype), jnp.inf).argmin()
    is_found = score < jnp.inf
    model = row(path.models, index, path.size, is_found)

    status: Any = Status.OK if path.cautions is None else path.cautions[index]
    correlation = None
    if path.learner is not None and (found := path.learner.correlation(model)) is not None:
        correlation, pairs = jnp.where(path.empirical_risk[index] == 0, 0, found[0]), found[1]
        is_real = (correlation > _CORRELATION) & (correlation**2 * pairs > _STANDARD_ERRORS**2)
        is_real &= is_independent & (status != Status.LOW_PRECISION)
        status = jnp.where(is_real, Status.CORRELATED, status)
    status = jnp.where(is_found, status, Status.NO_CANDIDATE)
    return Selection(
        index=jnp.where(is_found, index, -1),
        parameter=_chosen_parameter(path.parameters, index, is_found),
        score=score,
        status=jnp.where(path.status == Status.OK, status, path.status).astype(jnp.int32),
        model=model,
        scores=scores,
        parameters=path.parameters,
        empirical_risk=path.empirical_risk,
        degrees_of_freedom=path.degrees_of_freedom,
        correlation=correlation,
        name=path.name,
    )


def _chosen_parameter(parameters: Any, index: Array, is_found: Array) -> Any:
    def pick(values: Array) -> Array:
        nothing = {"f": jnp.nan, "i": -1}.get(values.dtype.kind, 0)
        return jnp.where(is_found, values[index], jnp.asarray(nothing, values.dtype))

    return jax.tree.map(pick, parameters)


@public()
def _around(path: Path, index: Array) -> Path:
    """As many candidates again, from the winner's neighbour on one side to that on the other."""
    if path.learner is None or not path.learner.is_continuous:
        raise ValueError("only a path over a continuous parameter, such as gamma, can be refined.")
    values = lax.stop_gradient(path.parameters)
    best = values[index]
    above = values.min(where=values > best, initial=jnp.inf)
    below = values.max(where=values < best, initial=0)
    high = jnp.where(above < jnp.inf, above, best)
    low = jnp.where(below > 0, below, jnp.where(values.min() > 0, best, high / 1e4))
    places = jnp.linspace(0, 1, path.size, dtype=values.dtype)
    return path.learner.path_of(high * divide(low, high) ** places)


@public()
def _refined(chosen: Selection, finer: Selection) -> Selection:
    names = ("parameter", "score", "model", "correlation")
    better = {
        name: jax.tree.map(
            lambda new, old: jnp.where(finer.score < chosen.score, new, old),
            getattr(finer, name),
            getattr(chosen, name),
        )
        for name in names
    }
    return dataclasses.replace(chosen, **better)
