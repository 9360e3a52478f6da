"""Bounds for unbounded losses, from a known limit tau on a ratio of their moments.

Every rule's loss Q >= 0 must have (E Q^p)^(1/p) <= tau E Q, for one p >= 2. A relative deviation
kappa of the sets {Q > b} then limits (R - nu) / R.
"""

from math import inf, log

import jax.numpy as jnp
from jax import Array

from vjax._numerics import Numbers, checks, public
from vjax.bounds._bound import MOMENT_ORDER, TAU
from vjax.bounds._declare import declare
from vjax.bounds._finite import square_root
from vjax.capacity import Capacity, Finite


def _moment_constant(p: Array) -> Array:
    return jnp.exp(((p - 1) * jnp.log1p(1 / (p - 2)) - log(2)) / p)


def _second_moment_deviation(kappa: Array) -> Array:
    # The formula turns back towards 0 beyond kappa = 1, where it would certify anything.
    inside = jnp.where((kappa > 0) & (kappa < 1), kappa, 1)
    return jnp.where(kappa > 0, inside * jnp.sqrt(1 - jnp.log(inside) / 2), 0)


@public(elementwise=True, p=MOMENT_ORDER)
def moment_constant(p: Numbers) -> Array:
    """The book's a(p) = (((p - 1) / (p - 2))^(p - 1) / 2)^(1/p); inf at p = 2.

    It is the least constant for which `tail_functional` is at most a(p) (E Q^p)^(1/p).

    Examples:
        >>> print(moment_constant([3, 4]).round(4))
        [1.2599 1.1398]
    """
    return jnp.where(p > 2, _moment_constant(jnp.where(p > 2, p, 3)), inf)


@public(elementwise=True, kappa=checks.NON_NEGATIVE)
def second_moment_deviation(kappa: Numbers) -> Array:
    """The book's V(kappa) = kappa sqrt(1 - ln(kappa) / 2), and 1 beyond kappa = 1.

    If the level sets of a loss deviate by at most kappa, relatively, then R - nu is at most
    V(kappa) sqrt(E Q^2).

    Examples:
        >>> print(second_moment_deviation([0.1, 7.0]).round(4))
        [0.1467 1.    ]
    """
    return _second_moment_deviation(kappa)


def _ratio_deviation(log_factor: Array, n: Array, eta: Array, tau: Numbers, p: Array) -> Array:
    """The limit on (R - nu) / R when the level sets have the tail factor * exp(-n kappa^2 / 4)."""
    if tau is None:
        raise ValueError("a moment-ratio bound needs tau; see bounds.residual_tau.")
    kappa = 2 * jnp.sqrt((log_factor - jnp.log(eta)) / n)
    # Where it says nothing the deviation goes on rising, so that it can still be inverted.
    at_two = jnp.where(kappa < 1, _second_moment_deviation(kappa), kappa)
    return tau * jnp.where(p > 2, _moment_constant(jnp.where(p > 2, p, 3)) * kappa, at_two)


@declare(statistic="ratio", needs="growth")
def moment_ratio(
    n: Array,
    capacity: Capacity,
    eta: Array,
    *,
    tau: Numbers,
    p: Numbers = 2.0,
    max_loss: Numbers = inf,
) -> Array:
    """Vapnik (1979), Theorem 7.6.

    The limit is the empirical risk over 1 - T, or inf if T >= 1. With kappa the deviation of
    `relative_1979`, T is tau a(p) kappa for p > 2 and tau V(kappa) for p = 2. The capacity is that
    of the sets {Q > b}, over all rules and all b: `capacity.Slabs` for least squares.
    """
    return _ratio_deviation(log(8) + capacity._log_growth(2 * n), n, eta, tau, p)


@declare(statistic="ratio", needs="finite")
def finite_moment_ratio(
    n: Array,
    capacity: Finite,
    eta: Array,
    *,
    tau: Numbers,
    p: Numbers = 2.0,
    max_loss: Numbers = inf,
) -> Array:
    """Vapnik (1979), Theorem 7.4.

    It is `moment_ratio` with kappa from the tail 24 N n exp(-n kappa^2 / 4). `maurer_ratio` is
    tighter.
    """
    return _ratio_deviation(jnp.log(24 * n) + capacity.log_size, n, eta, tau, p)


@public(
    elementwise=True,
    net_risk=checks.SCALE,
    n=checks.SAMPLE_SIZE,
    log_size=checks.SCALE,
    epsilon=checks.SCALE,
    tau=TAU,
    p=MOMENT_ORDER,
    eta=checks.LEVEL,
)
def moment_ratio_net(
    net_risk: Numbers,
    *,
    n: Numbers,
    log_size: Numbers,
    epsilon: Numbers,
    tau: Numbers,
    p: Numbers = 2.0,
    eta: Numbers = 0.05,
) -> Array:
    """A limit on the squared risk of any function, through an epsilon-net (Theorem 7.5).

    It is (epsilon + sqrt(epsilon^2 + B))^2, where B is what `finite_moment_ratio` gives the
    nearest function of the net; inf if that says nothing. Fix the net before seeing the data.

    Args:
        net_risk: The empirical risk of that nearest function, not of the fit itself.
        n: Sample size.
        log_size: ln of the size of the net, such as `capacity.log_ball_net`.
        epsilon: The farthest that a function is from the net, in L2 under the law of x.
        tau: A limit on (E Q^p)^(1/p) / E Q for every function of the net.
        p: The order of that moment.
        eta: Probability that the guarantee fails.

    Examples:
        >>> print(moment_ratio_net(1, n=1e4, log_size=log(100), epsilon=0.01, tau=3**0.5).round(4))
        1.3219
    """
    share = finite_moment_ratio.formula(n, Finite(log_size=log_size), eta, tau=tau, p=p)
    on_net = net_risk / jnp.where(share < 1, 1 - share, 1)
    # Multiplied out, the square keeps its slope where epsilon and the risk are both 0.
    limit = on_net + 2 * epsilon * (epsilon + square_root(epsilon**2 + on_net))
    return jnp.where(share < 1, limit, inf)
