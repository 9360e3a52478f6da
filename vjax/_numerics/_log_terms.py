"""Logarithms of binomial coefficients and point masses, for whole-number counts.

A difference of log-gammas loses every digit at large counts. Here the large parts of Stirling's
formula cancel on paper, which leaves a deviance and a small remainder.
"""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax._numerics.checks import Numbers

_LOG_2PI = math.log(2 * math.pi)
_SMALL_REMAINDERS = np.array(
    [0.0] + [math.lgamma(x + 1) - (x + 0.5) * math.log(x) + x - _LOG_2PI / 2 for x in range(1, 16)]
)


def _stirling_remainder(x: Array) -> Array:
    """ln x! - ln(sqrt(2 pi x) (x/e)^x), for x >= 1."""
    r = 1 / x
    s = r * r
    series = r * (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680 - s / 1188))))
    tabulated = jnp.asarray(_SMALL_REMAINDERS, x.dtype)[jnp.minimum(x, 15).astype(jnp.int32)]
    return jnp.where(x < 16, tabulated, series)


def deviance(x: Numbers, mean: Numbers) -> Array:
    """x ln(x / mean) + mean - x, accurate also where x is close to its mean."""
    is_positive = x > 0
    safe_x, safe_mean = jnp.where(is_positive, x, 1), jnp.where(is_positive, mean, 1)
    v = (safe_x - safe_mean) / (safe_x + safe_mean)
    odd_powers = 0.0 * v
    for power in range(17, 1, -2):
        odd_powers = v * v * (1 / power + odd_powers)
    near = (safe_x - safe_mean) * v + 2 * safe_x * v * odd_powers
    far = safe_x * jnp.log(safe_x / safe_mean) + safe_mean - safe_x
    return jnp.where(is_positive, jnp.where(abs(v) < 0.1, near, far), mean)


def _log_peak(k: Array, n: Array) -> Array:
    """ln P(Binomial(n, k/n) = k)."""
    is_interior = (k > 0) & (k < n)
    k, n = jnp.where(is_interior, k, 1), jnp.where(is_interior, n, 2)
    remainders = _stirling_remainder(n) - _stirling_remainder(k) - _stirling_remainder(n - k)
    return jnp.where(is_interior, remainders + (jnp.log(n / (k * (n - k))) - _LOG_2PI) / 2, 0)


def log_choose(n: Array, k: Array) -> Array:
    """ln C(n, k), for 0 <= k <= n."""
    k = jnp.minimum(k, n - k)
    share = jnp.where(k > 0, k / jnp.maximum(n, 1), 0.5)
    entropy = -k * jnp.log(share) - (n - k) * jnp.log1p(-share)
    return jnp.where(k > 0, entropy + _log_peak(k, n), 0)


def log_binomial_pmf(k: Array, n: Array, p: Array, q: Array) -> Array:
    """ln P(Binomial(n, p) = k). The caller gives q = 1 - p, whose digits it may know better."""
    value = _log_peak(k, n) - deviance(k, n * p) - deviance(n - k, n * q)
    return jnp.where((k >= 0) & (k <= n), value, -jnp.inf)


def log_hypergeometric_pmf(k: Array, drawn: Array, marked: Array, population: Array) -> Array:
    """ln P(k of the drawn items are marked)."""
    p, q = drawn / population, (population - drawn) / population
    return (
        log_binomial_pmf(k, marked, p, q)
        + log_binomial_pmf(drawn - k, population - marked, p, q)
        - _log_peak(drawn, population)
    )


def log_poisson_pmf(k: Array, mean: Array) -> Array:
    """ln P(Poisson(mean) = k), for k >= 0."""
    safe = jnp.maximum(k, 1)
    log_peak = -_stirling_remainder(safe) - (jnp.log(safe) + _LOG_2PI) / 2
    return jnp.where(k > 0, log_peak, 0) - deviance(k, mean)
