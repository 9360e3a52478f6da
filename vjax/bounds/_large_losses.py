"""How heavy the tail of a loss is: tau for the usual residuals, and measures of a sample."""

import math
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from vjax._numerics import Numbers, checks, least_integer, public
from vjax.bounds._bound import MOMENT_ORDER
from vjax.bounds._finite import square_root

_SHIFT_STEP = 2.0**-30  # tau is flat at the worst shift, so its error is the square of this


def _log_uniform_tau(p: Array, shift: Array) -> Array:
    """For a residual uniform on (shift - 1, shift + 1), with 0 <= shift < 1."""
    power = 2 * p + 1
    ends = jnp.logaddexp(power * jnp.log1p(shift), power * jnp.log1p(-shift))
    return (ends - jnp.log(2 * power)) / p - jnp.log(shift**2 + 1 / 3)


def _worst_uniform_shift(p: Array) -> Array:
    """It falls from sqrt(1/5) at p = 2 towards 1/3."""
    p = lax.stop_gradient(p)

    def is_past_peak(steps: Array) -> Array:
        shift = steps * _SHIFT_STEP
        odds = jnp.exp(2 * p * (jnp.log1p(-shift) - jnp.log1p(shift)))
        gain = (2 + 1 / p) * (1 - odds) / (1 + shift + (1 - shift) * odds)
        return gain <= 2 * shift / (shift**2 + 1 / 3)

    zero = jnp.zeros_like(p)
    steps = least_integer(is_past_peak, zero + 0.25 / _SHIFT_STEP, zero + 0.5 / _SHIFT_STEP)
    return steps * _SHIFT_STEP


def _known_law(arguments: dict[str, Any]) -> None:
    checks.choice("law", arguments["law"], ["normal", "uniform", "laplace"])


@public(elementwise=True, prepare=_known_law, p=MOMENT_ORDER)
def residual_tau(law: str, *, p: Numbers = 2.0, centred: bool = False) -> Array:
    """tau = (E Q^p)^(1/p) / E Q for the square Q of a residual with a known kind of law.

    It does not depend on the scale. A bound needs it to hold for the residuals of every rule in
    the class, not only for the noise: normal ones arise from linear rules on jointly normal data.
    At p = 2, the loss's standard deviation over its mean is sqrt(tau^2 - 1).

    Args:
        law: ``"normal"``, ``"uniform"`` or ``"laplace"``.
        p: The order of the moment.
        centred: Whether the residual is known to have mean 0. If not, the worst mean is taken,
            which makes a difference only to the uniform law.

    Examples:
        >>> print(*(residual_tau(law).round(4) for law in ["normal", "uniform", "laplace"]))
        1.7321 1.5 2.4495
    """
    if law == "normal":
        return 2 * jnp.exp((lax.lgamma(p + 0.5) - math.log(math.pi) / 2) / p)
    if law == "laplace":
        return jnp.exp(lax.lgamma(2 * p + 1) / p) / 2
    return jnp.exp(_log_uniform_tau(p, 0 * p if centred else _worst_uniform_shift(p)))


def _check_sample(arguments: dict[str, Any]) -> None:
    losses, weights = arguments["losses"], arguments["weights"]
    if not losses.ndim or not losses.shape[-1]:
        raise ValueError("losses must hold at least one example along its last axis.")
    if weights is not None:
        if weights.shape != losses.shape[-1:]:
            raise ValueError(
                f"weights has shape {weights.shape}, but losses has {losses.shape[-1]} examples."
            )
        checks.require(weights.sum() > 0, "the weights leave no example to average over.")
    if "p" in arguments and arguments["p"].ndim:
        raise ValueError(f"p must be one number, got shape {arguments['p'].shape}.")


def _probabilities(losses: Array, weights: Array | None) -> Array:
    weights = jnp.ones(losses.shape[-1], losses.dtype) if weights is None else weights
    return jnp.broadcast_to(weights / weights.sum(), losses.shape)


@public(prepare=_check_sample, losses=checks.SCALE, p=MOMENT_ORDER, weights=checks.SCALE)
def tau_diagnostic(losses: Numbers, *, p: Numbers = 2.0, weights: Numbers = None) -> Array:
    """The sample's own (mean Q^p)^(1/p) / mean Q, over the last axis; 1 if every loss is 0.

    It can show that an assumed tau is too small, and never that it is large enough: a sample
    misses the rare large losses that tau is there to exclude. Passing it to a bound as `tau`
    voids the guarantee.

    Examples:
        >>> print(tau_diagnostic([0, 0, 0, 8.0]))
        2.0
    """
    masses = _probabilities(losses, weights)
    losses = jnp.where(masses == 0, 0, losses)
    largest = lax.stop_gradient(losses.max(-1, keepdims=True))  # so that no power overflows
    scaled = jnp.where(largest == 0, 1, losses / jnp.where(largest == 0, 1, largest))
    return (masses * scaled**p).sum(-1) ** (1 / p) / (masses * scaled).sum(-1)


@public(prepare=_check_sample, losses=checks.SCALE, weights=checks.SCALE)
def tail_functional(losses: Numbers, *, weights: Numbers = None) -> Array:
    """The integral of sqrt(P(Q > t)) over t > 0, for the law of the losses on the last axis.

    If the level sets of a loss deviate by at most kappa, relatively, then R - nu is at most kappa
    times this (Section VII.7). That needs the true law, as values with `weights`; from a sample
    it is a diagnostic.

    Examples:
        >>> print(tail_functional([0, 0, 0, 8.0]))
        4.0
    """
    masses = _probabilities(losses, weights)
    ordered, ordered_masses = lax.sort_key_val(losses, masses)
    # Summed from the top, small tails keep their digits.
    tails = lax.cumsum(ordered_masses, losses.ndim - 1, reverse=True)
    integral = (jnp.diff(ordered, prepend=0) * square_root(tails)).sum(-1)
    return jnp.where(jnp.isnan(masses).any(-1), jnp.nan, integral)
