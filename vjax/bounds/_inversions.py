"""The largest risk at which the errors seen are not too unlikely. These need float64.

Each log tail is concave in the variable that is solved for, so Newton's method converges from
any start and, if it were cut short, would err on the safe side.
"""

import jax.numpy as jnp
from jax import Array, lax

from vjax._numerics import (
    descend,
    deviance,
    log_binomial_cdf,
    log_binomial_pmf,
    log_hypergeometric_cdf,
    log_hypergeometric_pmf,
)

# Risks are solved for as t = -ln(1 - p). From this t on, p is 1 in float64.
_CERTAIN = 38.0


def error_count(empirical_risk: Array, n: Array) -> Array:
    """The number of errors, rounded up unless it is whole but for float32 rounding."""
    errors = empirical_risk * n
    nearest = jnp.round(errors)
    return jnp.where(abs(errors - nearest) <= 2.0**-22 * errors, nearest, jnp.ceil(errors))


def _above_kl_inverse(q: Array, level: Array) -> Array:
    """A t close above that of `kl_inverse`, from two quadratic limits on the divergence."""
    chernoff = q + level + jnp.sqrt(level**2 + 2 * q * level)
    mirrored = q + jnp.sqrt(2 * (1 - q) * level)
    p = jnp.minimum(chernoff, mirrored)
    return jnp.where(p < 1, -jnp.log1p(-p), _CERTAIN)


def kl_inverse(q: Array, level: Array) -> Array:
    """The largest p with kl(q, p) <= level."""
    is_certain = q >= 1
    q = jnp.where(is_certain, 0, q) + 1e-150  # the slope at 0 is infinite, and should look steep

    def newton(t: Array) -> Array:
        p = -jnp.expm1(-t)
        divergence = deviance(q, p) + deviance(1 - q, jnp.exp(-t))
        moved = t - (divergence - level) * p / (p - q)
        return jnp.where(p > q, jnp.where(moved < _CERTAIN, moved, _CERTAIN), t)

    return jnp.where(is_certain, 1, -jnp.expm1(-descend(newton, _above_kl_inverse(q, level))))


def binomial_inverse(errors: Array, n: Array, log_level: Array) -> Array:
    """The p at which ln P(Binomial(n, p) <= errors) is `log_level`; 1 if all are errors."""
    errors, n = lax.stop_gradient((errors, n))
    is_certain = errors >= n
    errors = jnp.where(is_certain, 0, errors)

    def newton(t: Array) -> Array:
        law = errors, n, -jnp.expm1(-t), jnp.exp(-t)
        log_cdf = log_binomial_cdf(*law)
        steepness = (n - errors) * jnp.exp(log_binomial_pmf(*law) - log_cdf)
        moved = t + (log_cdf - log_level) / steepness
        return jnp.where(moved < _CERTAIN, moved, _CERTAIN)

    # Chernoff's bound lies above the answer. Levels near 1 would start it too near the mean.
    start = _above_kl_inverse(errors / n, jnp.maximum(-log_level, 1) / n)
    return jnp.where(is_certain, 1, -jnp.expm1(-descend(newton, start)))


def hypergeometric_inverse(errors: Array, n: Array, population: Array, log_level: Array) -> Array:
    """The fewest marked items that make ln P(at most `errors` in n draws) <= `log_level`.

    The level must be below 1/2.
    """
    errors, n, population, log_level = lax.stop_gradient((errors, n, population, log_level))
    is_certain = errors >= n
    impossible = population - n + errors + 1  # more than `errors` are then sure to be drawn
    errors = jnp.where(is_certain, 0, errors)
    log_level += 1e-12  # an exact tie meets the level

    def newton(marked: Array) -> Array:
        # The chord from marked - 1 to marked stands in for the tangent.
        marked = jnp.minimum(marked, last)
        log_cdf = log_hypergeometric_cdf(errors, n, marked, population)
        log_pmf = log_hypergeometric_pmf(errors, n, marked, population)
        share = (n - errors) * (marked - errors) / (marked * (last - marked + 1))
        steepness = jnp.log1p(share * jnp.exp(log_pmf - log_cdf))
        return jnp.clip(jnp.ceil(marked + (log_cdf - log_level) / steepness), errors + 1, last + 1)

    last = population - n + errors
    # Sampling without replacement shrinks the variance by the share left undrawn.
    t = _above_kl_inverse(errors / n, -log_level * (1 / n - 1 / population))
    start = jnp.maximum(jnp.ceil(-jnp.expm1(-t) * population), errors + 1)
    return jnp.where(is_certain, impossible, descend(newton, start))
