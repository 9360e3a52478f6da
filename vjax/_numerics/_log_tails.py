"""Logarithms of tail sums, far below the range of a float. They need float64.

The smaller tail is its first term times a series of ratios that runs away from the mode, and the
larger tail is the complement of the smaller.
"""

import math
from collections.abc import Callable

import jax.numpy as jnp
from jax import Array, lax

from vjax._numerics._log_terms import log_binomial_pmf, log_choose, log_hypergeometric_pmf

_TERMS_PER_STEP = 8
_MOST_TERMS = 2**24  # enough at the very mode for counts up to 1e12


def _log_series(ratio: Callable[[Array], Array]) -> Array:
    """ln(1 + r(0) + r(0) r(1) + ...), for ratios that fall from below 1 and may reach 0."""

    def unfinished(state: tuple[Array, Array, Array]) -> Array:
        i, term, total = state
        return (i < _MOST_TERMS) & jnp.any(term > 1e-17 * total)

    def add_terms(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        i, term, total = state
        for offset in range(_TERMS_PER_STEP):
            term *= ratio(i + offset)
            total += term
        return i + _TERMS_PER_STEP, term, total

    zero = jnp.zeros(())
    first = jnp.ones_like(ratio(zero))
    i, term, total = lax.while_loop(unfinished, add_terms, (zero, first, first))
    # A geometric series covers the rest, so a sum cut off by the cap errs on the safe side.
    return jnp.log(total + jnp.where(term > 0, term * ratio(i) / (1 - ratio(i)), 0))


def _complement_if(is_flipped: Array, log_tail: Array) -> Array:
    tail = jnp.where(log_tail == -jnp.inf, 0, jnp.exp(log_tail))  # no NaN in the derivative
    return jnp.where(is_flipped, jnp.log1p(-tail), log_tail)


def log_binomial_cdf(k: Array, n: Array, p: Array, q: Array) -> Array:
    """ln P(Binomial(n, p) <= k), with q = 1 - p."""
    flip = (k + 0.5 > n * p) & (k != 0)
    k, p, q = jnp.where(flip, n - k - 1, k), jnp.where(flip, q, p), jnp.where(flip, p, q)
    odds = q / jnp.where(p > 0, p, 1)
    series = _log_series(lambda i: jnp.maximum(k - i, 0) * odds / (n - k + 1 + i))
    return _complement_if(flip, log_binomial_pmf(k, n, p, q) + series)


def log_hypergeometric_cdf(k: Array, drawn: Array, marked: Array, population: Array) -> Array:
    """ln P(at most k of the drawn items are marked)."""
    flip = k + 0.5 > drawn * marked / population
    k, marked = jnp.where(flip, drawn - k - 1, k), jnp.where(flip, population - marked, marked)
    spare = population - marked - drawn + k
    last = jnp.minimum(k, spare)

    def ratio(i: Array) -> Array:
        falling = jnp.where(i < last, (k - i) * (spare - i), 0)
        return falling / ((marked - k + 1 + i) * (drawn - k + 1 + i))

    first = log_hypergeometric_pmf(k, drawn, marked, population)
    return _complement_if(flip, first + _log_series(ratio))


def log_sauer_sum(n: Array, h: Array) -> Array:
    """ln(C(n, 0) + ... + C(n, h))."""
    flip = 2 * h >= n
    k = jnp.maximum(jnp.where(flip, n - h - 1, h), 0)
    partial = log_choose(n, k) + _log_series(lambda i: jnp.maximum(k - i, 0) / (n - k + 1 + i))
    everything = n * math.log(2)
    left_out = jnp.where(flip & (h < n), jnp.exp(partial - everything), 0)
    return jnp.where(flip, everything + jnp.log1p(-left_out), partial)
