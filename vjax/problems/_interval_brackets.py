"""Brackets from the support function g(a) = sup(a R - nu), which holds for any class.

Each slope a costs one pass over the sample, where the exact statistics cost n passes. All
quantities are in counts, that is, multiplied by n.
"""

import jax.numpy as jnp
from jax import Array, lax

_RELATIVE_SLOPES = 16
_COUNTS_PER_STEP = 64


def _discounts(n: Array) -> Array:
    """A geometric grid of b = 1 - a, from 1/(2 sqrt(n + 1)) to 1/2."""
    return 0.5 * (n + 1.0) ** jnp.linspace(-0.5, 0, _RELATIVE_SLOPES)


def slopes(n: Array, for_envelopes: bool) -> Array:
    """The slopes at which to find g. An envelope needs those above 1, and a few far from it."""
    below = 1 - _discounts(n)
    if not for_envelopes:
        return below
    return jnp.concatenate([below, 1 / below[1::2], jnp.array([1 / 32, 1 / 8, 1 / 3, 1, 4, 16])])


def relative(support: Array, n: Array) -> tuple[Array, Array]:
    """The relative statistic squared is the maximum over b of 4 b g(1 - b)."""
    b = _discounts(n)
    low = jnp.sqrt(jnp.maximum((4 * b[:, None] * support[: len(b)]).max(0), 0) / n)
    ratio = b[1] / b[0]
    return low, jnp.maximum(2 * b[0], low * (ratio + 1) / (2 * jnp.sqrt(ratio)))


def envelope_failures(support: Array, n: Array, envelopes: Array) -> tuple[Array, Array]:
    """Whether some rule is surely above each envelope, and whether one may be."""
    a = slopes(n, for_envelopes=True)[:, None]
    rounding = 4 * jnp.finfo(support.dtype).eps * n * (1 + a)

    def step(number: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        allowed, excess = state
        errors = jnp.minimum(number * _COUNTS_PER_STEP + jnp.arange(_COUNTS_PER_STEP), n)
        limits = envelopes[:, errors]
        # The greatest g that rules under the envelope could reach.
        allowed = jnp.maximum(allowed, (a * jnp.minimum(limits, n)[:, None] - errors).max(-1))
        # The greatest risk that g permits with these errors.
        risk = (((support + rounding)[:, None] + errors[:, None]) * (1 / a[..., None])).min(0)
        return allowed, jnp.maximum(excess, (risk - limits[..., None]).max(1))

    start = (jnp.full((len(envelopes), size), -jnp.inf, float) for size in support.shape)
    allowed, excess = lax.fori_loop(0, n // _COUNTS_PER_STEP + 1, step, tuple(start))
    return jnp.any(support - rounding > allowed[..., None], axis=1), excess > 0
