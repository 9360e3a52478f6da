"""Laws of suprema that are single sums. All are for a continuous distribution."""

import jax.numpy as jnp
from jax import Array

from vjax._numerics import Numbers, checks, log_binomial_pmf, log_choose, public
from vjax.bounds._box import for_each
from vjax.bounds._inversions import error_count

_law = public(elementwise=True, deviation=checks.SCALE, n=checks.SAMPLE_SIZE)
_TERMS = 96


def _orders(*arrays: Array) -> Array:
    """1, 2, ... along a new first axis."""
    return jnp.arange(1.0, _TERMS + 1).reshape(-1, *[1] * max(array.ndim for array in arrays))


def _alternate(r: Array, terms: Array) -> Array:
    return jnp.sum(jnp.where(r % 2 == 1, terms, -terms), axis=0)


@public(elementwise=True, deviation=checks.SCALE, n=checks.Size(1, 1e7))
def smirnov_tail(deviation: Numbers, n: int) -> Array:
    """P(one-sided statistic of rays > deviation), by the exact Birnbaum-Tingey sum.

    Examples:
        >>> print(smirnov_tail(0.1, 100).round(10))
        0.1265906585
    """
    i = jnp.arange(n, dtype=deviation.dtype)

    def tail(kappa: Array) -> Array:
        p, q = kappa + i / n, (n - i) / n - kappa
        terms = kappa / p * jnp.exp(log_binomial_pmf(i, jnp.full_like(kappa, n), p, q))
        return jnp.where(kappa > 0, jnp.sum(jnp.where(q > 0, terms, 0)), 1)

    return for_each(tail, deviation)


@_law
def kolmogorov_asymptotic_tail(deviation: Numbers, n: Numbers) -> Array:
    """The large-n limit of `kolmogorov_tail`, with an error of order 1/sqrt(n)."""
    r, z2 = _orders(deviation, n), n * deviation**2
    return jnp.where(z2 > 0.02, jnp.minimum(2 * _alternate(r, jnp.exp(-2 * r**2 * z2)), 1), 1)


@_law
def kuiper_asymptotic_tail(deviation: Numbers, n: Numbers) -> Array:
    """The large-n series for `kuiper_tail`, with an error of order 1/n."""
    r = _orders(deviation, n)
    x = 4 * r**2 * n * deviation**2
    series = jnp.sum((2 * (x - 1) - 8 / 3 * deviation * r**2 * (x - 3)) * jnp.exp(-x / 2), axis=0)
    return jnp.where(n * deviation**2 > 0.02, jnp.clip(series, 0, 1), 1)


@_law
def first_gap_tail(deviation: Numbers, n: Numbers) -> Array:
    """P(consistent statistic of rays > deviation), which is (1 - deviation)^n."""
    return jnp.where(deviation < 1, jnp.exp(n * jnp.log1p(-deviation)), 0)


@_law
def largest_gap_tail(deviation: Numbers, n: Numbers) -> Array:
    """P(consistent statistic of intervals > deviation): the law of the largest spacing.

    The terms alternate, which limits results near 1 to an absolute error of 1e-6.
    """
    r = _orders(deviation, n)
    is_possible = (r * deviation < 1) & (r <= n + 1)
    log_terms = log_choose(n + 1, r) + n * jnp.log1p(-r * deviation)
    terms = jnp.where(is_possible, jnp.exp(log_terms), 0)
    # The first term is the expected number of long gaps, and exp(-first) limits P(none).
    return jnp.where(terms[0] < 15, jnp.clip(_alternate(r, terms), 0, 1), 1)


@_law
def two_sample_tail(deviation: Numbers, n: Numbers, *, one_sided: bool = False) -> Array:
    """P(the distribution functions of two samples of n differ by *at least* `deviation`).

    This is the Gnedenko-Korolyuk law, on the lattice of multiples of 1/n.
    """
    r, steps = _orders(deviation, n), error_count(deviation, n)
    half = jnp.full_like(n, 0.5)
    log_ratios = log_binomial_pmf(n - r * steps, 2 * n, half, half) - log_binomial_pmf(
        n, 2 * n, half, half
    )
    if one_sided:
        return jnp.exp(log_ratios[0])
    both = jnp.minimum(2 * _alternate(r, jnp.exp(log_ratios)), 1)
    return jnp.where(steps**2 > 0.01 * n, both, 1)
