"""What the support function g(a) = sup(a R - nu) says of the statistics, for any class.

g is convex, and its value at one slope costs one pass over the sample. All quantities are in
counts, that is, multiplied by n.
"""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float

_DISCOUNTS = 16
_MOST_REFINEMENTS = 64  # a block of trials takes about 10
_COUNTS_PER_STEP = 64


def slopes(n: Array, for_envelopes: bool) -> Array:
    """1, then slopes that fall to 1/2. Envelopes need some above 1 and far from it as well."""
    below = 1 - 0.5 * (n + 1.0) ** jnp.linspace(-0.5, 0, _DISCOUNTS)
    more = [1 / below[1::2], jnp.array([1 / 32, 1 / 8, 1 / 3, 4, 16])] if for_envelopes else []
    return jnp.concatenate([jnp.ones(1), below, *more])


def relative(
    support: Float[Array, "slopes trials"], n: Array, support_at: Callable[[Array], Array]
) -> Array:
    """The relative statistic, whose square is the maximum of 4 b g(1 - b) over b from 0 to 1/2.

    This is branch and bound, since g lies below its chords. It ends because g is piecewise linear:
    once a chord is a piece of g, the peak that it promises is attained.
    """
    b = jnp.broadcast_to(1 - slopes(n, False)[:, None], (_DISCOUNTS + 1, support.shape[1]))
    points = jnp.stack([b, support[: _DISCOUNTS + 1]], axis=1)
    room = ((0, _MOST_REFINEMENTS), (0, 0), (0, 0))
    tolerance = 1 + 16 * jnp.finfo(support.dtype).eps

    def peaks(left: Array, right: Array) -> tuple[Array, Array]:
        """For each chord, where b times it is greatest, and how great."""
        (b0, g0), (b1, g1) = left.swapaxes(0, 1), right.swapaxes(0, 1)
        fall = jnp.where((g0 > g1) & (b1 > b0), (g0 - g1) / (b1 - b0), 0)
        where = jnp.where(fall > 0, (b0 + g0 / fall) / 2, b1)
        is_inside = (where > b0) & (where < b1)
        return where, jnp.where(is_inside, where * (g0 - fall * (where - b0)), 0)

    def is_open(state: tuple[Array, ...]) -> Array:
        step, best, left, right = state
        return (step < _MOST_REFINEMENTS) & jnp.any(peaks(left, right)[1] > best * tolerance)

    def split_most_promising(state: tuple[Array, ...]) -> tuple[Array, ...]:
        step, best, left, right = state
        where, height = peaks(left, right)
        is_split = (jnp.arange(len(left))[:, None] == height.argmax(0)) & (height > 0)
        b = jnp.where(is_split, where, 0).sum(0)
        point = jnp.stack([b, support_at(1 - b)])
        old_right = jnp.where(is_split[:, None], right, 0).sum(0)
        left = left.at[_DISCOUNTS + step].set(point)
        right = jnp.where(is_split[:, None], point, right).at[_DISCOUNTS + step].set(old_right)
        return step + 1, jnp.maximum(best, point.prod(0)), left, right

    left, right = jnp.pad(points[:-1], room), jnp.pad(points[1:], room)
    start: tuple[Array, ...] = jnp.int32(0), points.prod(1).max(0), left, right
    return jnp.sqrt(4 * lax.while_loop(is_open, split_most_promising, start)[1] / n)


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
