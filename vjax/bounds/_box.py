"""The chance that uniform order statistics stay within given limits, and the laws that follow."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from vjax._numerics import Numbers, checks, log_poisson_pmf, public

_LARGEST_N = 20_000  # the work grows as n^2
_SIZE = checks.Size(1, _LARGEST_N)
_NUMBER = checks.Check("a number", lambda x: x == x)
# No step of the recursion is longer than 1/n, so more points than this have chance below 1e-35.
_MOST_POINTS_PER_STEP = 32


def _box(lower: Array, upper: Array) -> tuple[Array, Array]:
    """P(lower_i < u_i <= upper_i for all i), and its complement, each as a sum of positive terms.

    A Poisson process of rate n is followed from limit to limit, and conditioned to end at n.
    """
    n = len(lower)
    # The sample is ordered, so a limit on one point is also a limit on its neighbours.
    lower = lax.cummax(jnp.clip(lower, 0, 1))
    upper = lax.cummin(jnp.clip(upper, 0, 1), reverse=True)
    counts = jnp.arange(n + 1, dtype=lower.dtype)
    jumps = jnp.arange(min(n + 1, _MOST_POINTS_PER_STEP), dtype=lower.dtype)
    times = jnp.sort(jnp.concatenate([counts / n, lower, upper]))
    most, least = jnp.searchsorted(lower, times[1:]), jnp.searchsorted(upper, times[1:], "right")

    def step(state: tuple[Array, Array], inputs: tuple[Array, ...]) -> tuple[Any, None]:
        inside, escaped = state
        length, time, least, most = inputs
        chances = jnp.exp(-n * length) * jnp.cumprod(
            jnp.where(jumps > 0, n * length / jnp.maximum(jumps, 1), 1)
        )
        padded = jnp.pad(inside, (len(jumps), 0))
        moved = sum(
            chances[jump] * padded[len(jumps) - jump :][: n + 1] for jump in range(len(jumps))
        )
        is_allowed = (counts >= least) & (counts <= most)
        to_come = jnp.where(time < 1, n * (1 - time), 1)
        to_finish = jnp.where(time < 1, jnp.exp(log_poisson_pmf(n - counts, to_come)), counts == n)
        escaped += jnp.sum(jnp.where(is_allowed, 0, moved * to_finish))
        return (jnp.where(is_allowed, moved, 0), escaped), None

    start = (counts == 0).astype(lower.dtype), jnp.zeros((), lower.dtype)
    (inside, escaped), _ = lax.scan(step, start, (jnp.diff(times), times[1:], least, most))
    total = jnp.where(jnp.isnan(times).any(), jnp.nan, inside[n] + escaped)
    return inside[n] / total, escaped / total


def _limits(name: str, limits: Array) -> Array:
    if limits.ndim != 1 or not 1 <= len(limits) <= _LARGEST_N:
        raise ValueError(f"{name} must hold 1 to {_LARGEST_N} numbers, got shape {limits.shape}.")
    return limits


def for_each(function: Callable[[Array], Array], values: Array) -> Array:
    """Apply a function of one number to an array, with working memory for one only."""
    return lax.map(function, values.ravel()).reshape(values.shape)


@public(lower=_NUMBER, upper=_NUMBER)
def box_probability(lower: Numbers, upper: Numbers) -> Array:
    """P(lower_i < u_i <= upper_i for all i), for the ordered sample of n uniform points.

    Examples:
        >>> print(box_probability([0, 0.5], [0.5, 1]).round(12))
        0.5
    """
    if lower.shape != upper.shape:
        raise ValueError(f"lower has shape {lower.shape} and upper {upper.shape}; they must agree.")
    return _box(_limits("lower", lower), upper)[0]


@public(limits=_NUMBER)
def ray_envelope_failure(limits: Numbers) -> Array:
    """The exact probability that some ray's risk is above an envelope.

    This audits any bound without simulation, down to probabilities of 1e-30.

    Args:
        limits: The envelope at 0, 1, ..., n - 1 errors in n.
    """
    return _box(jnp.zeros_like(limits), _limits("limits", limits))[1]


@public(elementwise=True, deviation=checks.SCALE, n=_SIZE)
def kolmogorov_tail(deviation: Numbers, n: int) -> Array:
    """P(two-sided statistic of rays > deviation): the exact Kolmogorov-Smirnov law.

    Examples:
        >>> print(kolmogorov_tail(0.1, 100).round(10))
        0.252692757
    """
    i = jnp.arange(n, dtype=deviation.dtype)
    return for_each(lambda kappa: _box((i + 1) / n - kappa, i / n + kappa)[1], deviation)


@public(elementwise=True, deviation=checks.SCALE, n=_SIZE)
def kuiper_tail(deviation: Numbers, n: int) -> Array:
    """P(two-sided statistic of intervals > deviation): Kuiper's exact law.

    The absolute error is about 1e-13, so a smaller result is noise.
    """
    if n == 1:
        return jnp.where(deviation < 1, 1.0, 0.0)
    # Rotate the circle to start at the point of greatest excess, which is any of the n.
    i = jnp.arange(1, n, dtype=deviation.dtype)
    within = for_each(lambda v: n * _box((i + 1) / n - v, i / n)[0], deviation)
    return jnp.where(deviation < 1, jnp.clip(1 - within, 0, 1), 0)
