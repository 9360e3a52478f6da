"""Binomial and hypergeometric tails, in logarithms, to full relative precision."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from vjax import _numerics
from vjax._numerics import Numbers, checks, public

_COUNT = checks.whole(0, 1e12)
_binomial = public(elementwise=True, k=_COUNT, n=_COUNT, p=checks.PROBABILITY)


def _within_population(arguments: dict[str, Any]) -> None:
    for name in ("drawn", "marked"):
        checks.require(
            arguments[name] <= arguments["population"], f"{name} must not exceed population."
        )


_hypergeometric = public(
    elementwise=True,
    prepare=_within_population,
    k=_COUNT,
    drawn=_COUNT,
    marked=_COUNT,
    population=checks.whole(1, 1e12),
)


@_binomial
def log_binomial_pmf(k: Numbers, n: Numbers, p: Numbers) -> Array:
    """ln P(Binomial(n, p) = k)."""
    return _numerics.log_binomial_pmf(k, n, p, 1 - p)


@_binomial
def log_binomial_cdf(k: Numbers, n: Numbers, p: Numbers) -> Array:
    """ln P(Binomial(n, p) <= k).

    Examples:
        >>> print(log_binomial_cdf(10, 5000, 0.5).round(6))
        -3395.675384
    """
    return _numerics.log_binomial_cdf(k, n, p, 1 - p)


@_binomial
def log_binomial_sf(k: Numbers, n: Numbers, p: Numbers) -> Array:
    """ln P(Binomial(n, p) > k)."""
    return _numerics.log_binomial_cdf(n - k - 1, n, 1 - p, p)


@_hypergeometric
def log_hypergeometric_cdf(
    k: Numbers, *, drawn: Numbers, marked: Numbers, population: Numbers
) -> Array:
    """ln P(at most k of the drawn items are marked)."""
    log_cdf = _numerics.log_hypergeometric_cdf(k, drawn, marked, population)
    return jnp.where(jnp.maximum(drawn, marked) <= population, log_cdf, jnp.nan)


@_hypergeometric
def log_hypergeometric_sf(
    k: Numbers, *, drawn: Numbers, marked: Numbers, population: Numbers
) -> Array:
    """ln P(more than k of the drawn items are marked)."""
    log_sf = _numerics.log_hypergeometric_cdf(drawn - k - 1, drawn, population - marked, population)
    return jnp.where(jnp.maximum(drawn, marked) <= population, log_sf, jnp.nan)
