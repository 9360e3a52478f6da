"""Criteria that come with a probability: a proved bound on the risk, and the F-test."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from vjax import bounds, capacity
from vjax._numerics import Numbers, checks, public
from vjax._numerics.f_law import f_tail
from vjax._numerics.rounding import divide
from vjax.selection._criterion import criterion, require_input
from vjax.selection._path import Path


def _settle_bound(arguments: dict[str, Any]) -> None:
    options = {name: arguments.pop(name) for name in arguments.keys() - {"path", "bound", "eta"}}
    bound, path = arguments["bound"], arguments["path"]
    bound = bounds.named(bound) if isinstance(bound, str) else bound or bounds.moment_ratio
    arguments["bound"] = bound = bound.with_options(**options)
    if bound.standing != "proved":
        raise ValueError(f"{bound.name} is {bound.standing}, so it guarantees nothing.")
    if path.learner is not None and bound.statistic != "ratio":
        raise ValueError(f"{bound.name} is for bounded losses, and this path's is squared error.")
    if bound.statistic != "ratio":
        is_within = path.empirical_risk <= bound.options.get("max_loss", 1)
        checks.require(
            is_within | (path.empirical_risk == float("inf")),
            f"the empirical risks exceed the largest loss that {bound.name} allows.",
        )


@criterion("capacity", _settle_bound, eta=checks.LEVEL)
def guaranteed(path: Path, *, bound: Any = None, eta: Numbers = 0.05, **options: Any) -> Array:
    """Limits on the candidates' risks that all hold at once, with probability 1 - eta.

    Each gets eta over the number of candidates (equation 8.9), so the winner's limit survives the
    choice.

    Args:
        path: The candidates.
        bound: A proved `bounds.Bound` or its name. The default is `bounds.moment_ratio` (equation
            8.38), for squared loss. It needs `tau`, and is inf until n is in the thousands.
        eta: The probability that any limit fails.
        **options: Those of the bound, such as ``tau=bounds.residual_tau("normal")``.
    """
    classes, share = path.capacity, eta / path.size
    if bound.needs == "growth":  # which takes the price of a search in logarithms, of any size
        classes = capacity.Union(classes, path.log_alternatives)
    else:
        share *= jnp.exp(-path.log_alternatives)
    risks = jnp.where(path.empirical_risk < jnp.inf, path.empirical_risk, 0)
    return bound(risks, n=path.n, capacity=classes, eta=share)


class Significance(NamedTuple):
    """For each candidate, a test of the terms that it adds. The first has NaN."""

    statistic: Array
    p_value: Array


@public(
    prepare=lambda arguments: require_input(arguments["path"], "significance", "nesting"),
    sigma=checks.POSITIVE,
)
def significance(path: Path, *, sigma: Numbers = None) -> Significance:
    """The F statistic of the terms that each candidate adds, and its p-value (Section VIII.5).

    It assumes independent normal noise. If that noise's `sigma` is known, the test is chi-squared.
    """
    is_fitted = path.empirical_risk < jnp.inf
    terms: Any = path.degrees_of_freedom
    risks, terms = lax.cummin(path.empirical_risk), lax.cummax(jnp.where(is_fitted, terms, 0))
    added, spare = jnp.diff(terms, prepend=terms[0]), path.n - terms
    is_tested = is_fitted & (added > 0) & (spare > 0) & (jnp.roll(risks, 1) < jnp.inf)
    risks = jnp.where(risks < jnp.inf, risks, 0)
    explained = divide(-path.n * jnp.diff(risks, prepend=risks[0]), added)
    if sigma is None:
        variance = divide(path.n * risks, spare)
    else:
        variance, spare = sigma**2 + 0 * risks, jnp.full_like(spare, 1e15)
    statistic = jnp.where(explained > 0, divide(explained, variance, jnp.inf), 0)
    p_value = f_tail(*lax.stop_gradient((statistic, jnp.maximum(added, 1), jnp.maximum(spare, 1))))
    return Significance(*(jnp.where(is_tested, value, jnp.nan) for value in (statistic, p_value)))


@criterion("nesting", level=checks.LEVEL, sigma=checks.POSITIVE)
def f_test(path: Path, *, level: Numbers = 0.05, sigma: Numbers = None) -> Array:
    """Choose the richest candidate whose last terms are significant, or else the simplest.

    The scores are ranks. Stopping at the first term that is not significant would fail on any
    symmetric target.
    """
    is_first = jnp.arange(path.size) == (path.empirical_risk < jnp.inf).argmax()
    ranks = jnp.arange(path.size, 0, -1, dtype=path.empirical_risk.dtype)
    return jnp.where((significance(path, sigma=sigma).p_value < level) | is_first, ranks, jnp.inf)
