"""Bounds for one rule fixed beforehand, and by the union bound for a class of N rules.

Losses lie in [0, 1], or in [0, `max_loss`] where a bound has that option.
"""

from math import inf, log

import jax.numpy as jnp
from jax import Array

from vjax._numerics import Numbers
from vjax.bounds._declare import Tail, declare, gaussian_bound
from vjax.bounds._inversions import binomial_inverse, error_count, kl_inverse
from vjax.capacity import Capacity, Finite


@gaussian_bound(statistic="two_sided", needs="finite")
def finite_1979(n: Array, capacity: Finite) -> Tail:
    """Vapnik (1979), Theorem 6.1.

    The tail is N exp(-n kappa^2). The book claims it for every kappa, but it fails for small
    ones; it is used here where n kappa^2 >= ln 2.
    """
    return Tail(capacity.log_size, n, least_exponent=log(2))


def _consistent_log_tail(kappa: Array, n: Array, capacity: Finite) -> Array:
    return jnp.where(kappa < 1, capacity.log_size + n * jnp.log1p(-kappa), -inf)


@declare(statistic="consistent", needs="finite", log_tail=_consistent_log_tail)
def finite_consistent(n: Array, capacity: Finite, eta: Array) -> Array:
    """Vapnik (1979), Theorem 6.2.

    The tail is N (1 - kappa)^n, inverted exactly.
    """
    return -jnp.expm1((jnp.log(eta) - capacity.log_size) / n)


@declare(
    statistic="consistent",
    needs="finite",
    log_tail=lambda kappa, n, capacity: capacity.log_size - n * kappa,
)
def finite_consistent_closed(n: Array, capacity: Finite, eta: Array) -> Array:
    """Vapnik (1979), Theorem 6.2 in closed form.

    The deviation is ln(N/eta) / n.
    """
    return (capacity.log_size - jnp.log(eta)) / n


@gaussian_bound(statistic="relative", needs="finite")
def finite_relative(n: Array, capacity: Finite) -> Tail:
    """Vapnik (1979), Theorem 6.3, corrected.

    The tail is N exp(-n kappa^2 / 2), by Chernoff's inequality.
    """
    return Tail(capacity.log_size, n / 2)


@gaussian_bound(statistic="relative", needs="finite", standing="false")
def finite_relative_printed(n: Array, capacity: Finite) -> Tail:
    """Vapnik (1979), Theorem 6.3 as printed.

    The tail N exp(-n kappa^2) is false. For 1000 independent rules of risk 0.1, n = 1000 and
    eta = 0.05, it fails with probability 0.217.
    """
    return Tail(capacity.log_size, n)


@gaussian_bound(statistic="one_sided", needs="finite")
def hoeffding(n: Array, capacity: Finite, *, max_loss: Numbers = 1.0) -> Tail:
    """Hoeffding's inequality.

    The tail is N exp(-2n kappa^2 / max_loss^2).
    """
    return Tail(capacity.log_size, 2 * n / max_loss**2)


@gaussian_bound(statistic="two_sided", needs="finite")
def hoeffding_two_sided(n: Array, capacity: Finite, *, max_loss: Numbers = 1.0) -> Tail:
    """Hoeffding's inequality on both sides.

    The tail is 2N exp(-2n kappa^2 / max_loss^2).
    """
    return Tail(capacity.log_size + log(2), 2 * n / max_loss**2)


def _bernstein_terms(variance: Numbers, max_loss: Numbers) -> tuple[Array, Array]:
    """The coefficients of sqrt(L/n) and L/n, where L = ln(N/eta)."""
    return square_root(2 * (max_loss**2 / 4 if variance is None else variance)), max_loss / 3


def _bernstein_log_tail(kappa: Array, n: Array, capacity: Finite, **options: Numbers) -> Array:
    a, b = _bernstein_terms(**options)
    root = jnp.where(kappa > 0, 2 * kappa / (a + jnp.sqrt(a**2 + 4 * b * kappa)), 0)
    return capacity.log_size - n * root**2


@declare(statistic="one_sided", needs="finite", log_tail=_bernstein_log_tail)
def bernstein(
    n: Array, capacity: Finite, eta: Array, *, variance: Numbers = None, max_loss: Numbers = 1.0
) -> Array:
    """Bernstein's inequality.

    `variance` is a known limit on the true variance of each rule's loss, by default the largest
    possible. An estimate from the sample voids the guarantee: see `empirical_bernstein`.
    """
    a, b = _bernstein_terms(variance, max_loss)
    level = (capacity.log_size - jnp.log(eta)) / n
    return a * jnp.sqrt(level) + b * level


@declare(statistic="envelope", needs="finite")
def empirical_bernstein(
    nu: Array,
    n: Array,
    capacity: Finite,
    eta: Array,
    *,
    variance: Numbers = None,
    max_loss: Numbers = 1.0,
) -> Array:
    """The empirical Bernstein bound (Maurer and Pontil, 2009).

    `variance` is the rule's sample variance, with divisor n - 1. The default is the largest that
    its empirical risk allows, which is exact for the 0/1 loss.
    """
    degrees = jnp.where(n > 1, n - 1, 1)
    variance = nu * (max_loss - nu) * n / degrees if variance is None else variance
    level = log(2) + capacity.log_size - jnp.log(eta)
    limit = nu + square_root(2 * variance * level / n) + 7 * max_loss * level / (3 * degrees)
    return jnp.where(n > 1, limit, inf)


@gaussian_bound(statistic="one_sided", needs="finite")
def maurer(
    n: Array, capacity: Finite, *, second_moment: Numbers = None, max_loss: Numbers = 1.0
) -> Tail:
    """Maurer's lower tail for non-negative losses (2003).

    The tail is N exp(-n kappa^2 / (2 second_moment)), with `second_moment` a known limit on each
    rule's mean squared loss. For unbounded losses give it, and ``max_loss=inf``.
    """
    return Tail(
        capacity.log_size, n / (2 * (max_loss**2 if second_moment is None else second_moment))
    )


@gaussian_bound(statistic="ratio", needs="finite")
def maurer_ratio(n: Array, capacity: Finite, *, tau: Numbers, max_loss: Numbers = inf) -> Tail:
    """Maurer's lower tail, relative to the risk.

    `tau` is a known limit on each rule's root mean squared loss over its mean loss. The limit is
    the empirical risk over 1 - tau sqrt(2 ln(N/eta) / n), or inf.
    """
    if tau is None:
        raise ValueError("maurer_ratio needs tau; it is sqrt(3) for squared normal residuals.")
    return Tail(capacity.log_size, n / (2 * tau**2))


@declare(statistic="envelope", needs="finite", zero_one_only=True)
def binomial(nu: Array, n: Array, capacity: Finite, eta: Array) -> Array:
    """Binomial tail inversion (Clopper and Pearson).

    The tightest limit possible for one rule under the 0/1 loss. The matching lower limit is
    ``1 - binomial(1 - empirical_risk, ...)``.
    """
    return binomial_inverse(error_count(nu, n), n, jnp.log(eta) - capacity.log_size)


@declare(statistic="envelope", needs="finite")
def kl(nu: Array, n: Array, capacity: Finite, eta: Array) -> Array:
    """Inversion of the Chernoff-Hoeffding bound.

    The largest p whose Bernoulli divergence kl(empirical_risk, p) is at most ln(N/eta) / n.
    """
    return kl_inverse(nu, (capacity.log_size - jnp.log(eta)) / n)


@declare(statistic="envelope", standing="false", zero_one_only=True)
def binomial_unadjusted(nu: Array, n: Array, capacity: Capacity, eta: Array) -> Array:
    """The limit for one rule, wrongly applied to a whole class.

    This is the mistake of choosing a model on the test set. It ignores the capacity.
    """
    return binomial_inverse(error_count(nu, n), n, jnp.log(eta))


def square_root(x: Array) -> Array:
    """A square root whose derivative at 0 is 0, not NaN."""
    return jnp.where(x > 0, jnp.sqrt(x), 0)
