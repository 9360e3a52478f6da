"""Bounds for the 0/1 loss on infinite classes. m is the growth function, h the VC dimension."""

import functools
from math import log, pi, sqrt

import jax.numpy as jnp
from jax import Array, lax

from vjax._numerics import Numbers, checks, public
from vjax.bounds._declare import Tail, declare, gaussian_bound
from vjax.bounds._inversions import error_count, hypergeometric_inverse
from vjax.capacity import VC, Capacity

_GROWTH = {"needs": "growth", "zero_one_only": True}
_DIMENSION = {"needs": "vc_dimension", "zero_one_only": True}


@gaussian_bound(statistic="two_sided", **_GROWTH)
def vc_1971(n: Array, capacity: Capacity) -> Tail:
    """Vapnik and Chervonenkis (1971).

    The tail is 4 m(2n) exp(-n kappa^2 / 8).
    """
    return Tail(log(4) + capacity._log_growth(2 * n), n / 8)


@gaussian_bound(statistic="two_sided", **_GROWTH)
def vc_1979(n: Array, capacity: Capacity) -> Tail:
    """Vapnik (1979), Theorem 6.7.

    The tail is 6 m(2n) exp(-n kappa^2 / 4).
    """
    return Tail(log(6) + capacity._log_growth(2 * n), n / 4)


@gaussian_bound(statistic="relative", **_GROWTH)
def relative_1979(n: Array, capacity: Capacity) -> Tail:
    """Vapnik (1979), Theorem 6.8.

    The tail is 8 m(2n) exp(-n kappa^2 / 4).
    """
    return Tail(log(8) + capacity._log_growth(2 * n), n / 4)


@gaussian_bound(statistic="two_sided", **_DIMENSION)
def vc_1979_closed(n: Array, capacity: Capacity) -> Tail:
    """Vapnik (1979), Theorem 6.7 in closed form.

    It is `vc_1979` with 1.5 (2en/h)^h for m(2n), as in equation (6.44).
    """
    return Tail(log(6) + VC(capacity.vc_dimension, "book")._log_growth(2 * n), n / 4)


@gaussian_bound(statistic="relative", **_DIMENSION)
def relative_1979_closed(n: Array, capacity: Capacity) -> Tail:
    """Vapnik (1979), Theorem 6.8 in closed form.

    It is `relative_1979` with 1.5 (2en/h)^h for m(2n), as in equation (6.48).
    """
    return Tail(log(8) + VC(capacity.vc_dimension, "book")._log_growth(2 * n), n / 4)


@gaussian_bound(statistic="two_sided", **_GROWTH)
def devroye(n: Array, capacity: Capacity) -> Tail:
    """Devroye (1982).

    The tail is 4 m(n^2) exp(4 kappa + 4 kappa^2 - 2n kappa^2), which says nothing for n <= 2.
    """
    spare = jnp.where(n > 2, n - 2, 1)
    log_factor = log(4) + capacity._log_growth(n * n) + 2 / spare
    return Tail(log_factor, 2 * spare, jnp.where(n > 2, 1 / spare, jnp.inf))


@gaussian_bound(statistic="two_sided", **_GROWTH)
def parrondo(n: Array, capacity: Capacity) -> Tail:
    """Parrondo and Van den Broeck (1993).

    The tail is 6 m(2n) exp(2 kappa - n kappa^2).
    """
    return Tail(log(6) + capacity._log_growth(2 * n) + 1 / n, n, 1 / n)


@gaussian_bound(statistic="two_sided", **_GROWTH)
def vapnik_1998(n: Array, capacity: Capacity) -> Tail:
    """Vapnik (1998).

    The tail is 4 m(2n) exp(-n (kappa - 1/n)^2).
    """
    return Tail(log(4) + capacity._log_growth(2 * n), n, 1 / n)


@gaussian_bound(statistic="two_sided", **_DIMENSION)
def chaining(n: Array, capacity: Capacity) -> Tail:
    """Lugosi's chaining bound (2002).

    About 53 sqrt(h/n): the right rate, with no logarithm, and a very large constant.
    """
    h = jnp.maximum(capacity.vc_dimension, 1.0)  # type: ignore[arg-type]
    a = (h + 1) * (2 + log(2)) / (2 * h)
    # The integral is sqrt(a) + sqrt(pi) exp(a) erfc(sqrt(a)) / 2. JAX 0.12 cannot lower erfc in
    # float64 with the flag off, but a is below 3, where the series for erf is short.
    series = functools.reduce(lambda rest, k: 1 + 2 * a * rest / k, range(61, 1, -2), 0 * a)
    integral = jnp.sqrt(a) * (1 - series) + sqrt(pi) / 2 * jnp.exp(a)
    return Tail(0.0, 2 * n, 24 * jnp.sqrt(2 * h / n) * integral)


@gaussian_bound(statistic="one_sided", **_GROWTH)
def massart(n: Array, capacity: Capacity) -> Tail:
    """The Rademacher bound with Massart's lemma.

    The deviation is sqrt(2 ln m(n) / n) + sqrt(ln(1/eta) / 2n).
    """
    log_growth = capacity._log_growth(n)
    return Tail(0.0, 2 * n, jnp.where(log_growth == 0, 0, jnp.sqrt(2 * log_growth / n)))


@gaussian_bound(statistic="relative", **_GROWTH)
def anthony_shawe_taylor(n: Array, capacity: Capacity) -> Tail:
    """Anthony and Shawe-Taylor (1993).

    The tail is 4 m(2n) exp(-n kappa^2 / 4).
    """
    return Tail(log(4) + capacity._log_growth(2 * n), n / 4)


@gaussian_bound(statistic="two_sided", needs="chain", zero_one_only=True)
def dkw(n: Array, capacity: Capacity) -> Tail:
    """Dvoretzky-Kiefer-Wolfowitz with Massart's constant.

    For an empirical distribution function the tail is 2 exp(-2n kappa^2).
    """
    return Tail(log(2), 2 * n)


@gaussian_bound(statistic="one_sided", needs="chain", zero_one_only=True)
def dkw_one_sided(n: Array, capacity: Capacity) -> Tail:
    """One-sided Dvoretzky-Kiefer-Wolfowitz with Massart's constant.

    The tail is exp(-2n kappa^2), where that is at most 1/2.
    """
    return Tail(0.0, 2 * n, least_exponent=log(2))


def _blumer_log_tail(kappa: Array, n: Array, capacity: Capacity) -> Array:
    return jnp.where(kappa * n >= 8, log(2) * (1 - kappa * n / 2) + capacity._log_growth(2 * n), 0)


@declare(statistic="consistent", log_tail=_blumer_log_tail, **_GROWTH)
def blumer(n: Array, capacity: Capacity, eta: Array) -> Array:
    """Blumer, Ehrenfeucht, Haussler and Warmuth (1989).

    The tail is 2 m(2n) 2^(-n kappa / 2), for n kappa >= 8.
    """
    bits = 1 + (capacity._log_growth(2 * n) - jnp.log(eta)) / log(2)
    return jnp.maximum(2 * bits, 8) / n


@public(elementwise=True, deviation=checks.LEVEL, vc_dimension=checks.COUNT, eta=checks.LEVEL)
def blumer_sufficient_size(
    deviation: Numbers, *, vc_dimension: Numbers, eta: Numbers = 0.05
) -> Array:
    """The textbook sample size for PAC learning. `blumer.sample_size` gives a smaller one.

    Examples:
        >>> print(blumer_sufficient_size(0.1, vc_dimension=10))
        5618.0
    """
    for_confidence = 4 * (1 - jnp.log2(eta))
    for_capacity = 8 * vc_dimension * jnp.log2(13 / deviation)
    return jnp.ceil(jnp.maximum(for_confidence, for_capacity) / deviation)


@declare(statistic="envelope", **_DIMENSION)
def catoni(
    nu: Array, n: Array, capacity: Capacity, eta: Array, *, ghost_ratio: Numbers = 4.0
) -> Array:
    """Catoni (2004).

    The ghost sample has `ghost_ratio` times n points. Fix the ratio before seeing the errors.
    The limit is 1 wherever it would pass 1/2.
    """
    log_growth = VC(capacity.vc_dimension, "exponential")._log_growth((ghost_ratio + 1) * n)
    c = (1 + 1 / ghost_ratio) ** 2 * (log_growth - jnp.log(eta)) / n
    limit = (nu + c + jnp.sqrt(2 * c * nu * (1 - nu) + c**2)) / (1 + 2 * c)
    return jnp.where((nu <= 0.5) & (limit <= 0.5), limit, 1)


@declare(statistic="envelope", **_GROWTH)
def hypergeometric(
    nu: Array, n: Array, capacity: Capacity, eta: Array, *, ghost: Numbers = None
) -> Array:
    """Hypergeometric tail inversion (Leboeuf, LeBlanc and Marchand, 2021).

    The tightest bound here for a VC class. The ghost sample has `ghost` points, 4n by default.
    Fix that size before seeing the errors.
    """
    ghost = 4 * n if ghost is None else ghost
    errors = error_count(nu, n)
    log_level = jnp.log(eta) - log(4) - capacity._log_growth(n + ghost)
    marked = hypergeometric_inverse(errors, n, n + ghost, log_level)
    limit = jnp.maximum(marked - 1 - errors, 1) / ghost
    return lax.stop_gradient(jnp.where(jnp.isnan(log_level), jnp.nan, limit))
