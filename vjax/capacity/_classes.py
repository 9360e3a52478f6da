"""Growth functions of the standard classes."""

import math

import equinox as eqx
import jax.numpy as jnp
from jax import Array

from vjax._numerics import Numbers, checks, log_sauer_sum
from vjax.capacity._counts import LOG_2, Capacity

_AT_LEAST_ONE = checks.whole(1, 1e9)
_MOST_SHATTERED_BY_STUMPS = 34  # C(34, 17) exceeds twice the largest dimension allowed


class Rays(Capacity):
    """Sets x <= a on the line: m(n) = n + 1. With their complements, m(n) = 2n."""

    both_directions: bool = eqx.field(static=True, default=False)

    @property
    def vc_dimension(self) -> int:
        return 2 if self.both_directions else 1

    def _log_growth(self, n: Array) -> Array:
        return jnp.log(jnp.maximum(2 * n, 1)) if self.both_directions else jnp.log1p(n)


class Chain(Capacity):
    """Rules whose *error* sets are nested, such as rays when every label is 0.

    It counts like `Rays`, and also admits the Dvoretzky-Kiefer-Wolfowitz inequality. Threshold
    classifiers are not a chain: they err on either side of the target.
    """

    @property
    def vc_dimension(self) -> int:
        return 1

    def _log_growth(self, n: Array) -> Array:
        return jnp.log1p(n)


class Intervals(Capacity):
    """Unions of at most k intervals. They attain Sauer's sum, with h = 2k."""

    k: Numbers

    def __init__(self, k: Numbers = 1) -> None:
        self.k = _AT_LEAST_ONE.store("k", k)

    @property
    def vc_dimension(self) -> Numbers:
        return 2 * self.k

    def _log_growth(self, n: Array) -> Array:
        return log_sauer_sum(n, self.vc_dimension)


class Atoms(Capacity):
    """All subsets of h points: m(n) = 2^min(n, h)."""

    h: Numbers

    def __init__(self, h: Numbers) -> None:
        self.h = _AT_LEAST_ONE.store("h", h)

    @property
    def vc_dimension(self) -> Numbers:
        return self.h

    def _log_growth(self, n: Array) -> Array:
        return jnp.minimum(n, self.h) * LOG_2


class _InSpace(Capacity):
    dimension: Numbers

    def __init__(self, dimension: Numbers) -> None:
        self.dimension = _AT_LEAST_ONE.store("dimension", dimension)


class Halfspaces(_InSpace):
    """Halfspaces, by Cover's count, which every sample in general position attains."""

    through_origin: bool = eqx.field(static=True)

    def __init__(self, dimension: Numbers, *, through_origin: bool = False) -> None:
        super().__init__(dimension)
        self.through_origin = through_origin

    @property
    def vc_dimension(self) -> Numbers:
        return self.dimension if self.through_origin else self.dimension + 1

    def _log_growth(self, n: Array) -> Array:
        others = jnp.maximum(n - 1, 0)
        return jnp.where(n > 0, LOG_2 + log_sauer_sum(others, self.vc_dimension - 1), 0)


class Stumps(_InSpace):
    """A threshold on one coordinate, of either sign. The count is exact for n >= 2 dimension."""

    @property
    def vc_dimension(self) -> Numbers:
        sizes = range(1, _MOST_SHATTERED_BY_STUMPS + 1)
        return sum(1.0 * (2 * self.dimension >= float(math.comb(n, n // 2))) for n in sizes)

    def _log_growth(self, n: Array) -> Array:
        # m(n) sums min(2d, C(n, i)) over i. Only a few terms at each end fall short of 2d.
        most = 2 * self.dimension
        count, choose = jnp.zeros_like(n + most), jnp.ones_like(n)
        for i in range(_MOST_SHATTERED_BY_STUMPS // 2):
            copies = jnp.clip(n + 1 - 2 * i, 0, 2)
            count += copies * jnp.minimum(choose, most)
            choose = jnp.clip(choose * (n - i) / (i + 1), 0, 1e100)
        return jnp.log(count + most * jnp.maximum(n + 1 - _MOST_SHATTERED_BY_STUMPS, 0))


class Orthants(_InSpace):
    """Lower orthants, the sets of a distribution function. The count is Sauer's sum."""

    @property
    def vc_dimension(self) -> Numbers:
        return self.dimension

    def _log_growth(self, n: Array) -> Array:
        return log_sauer_sum(n, self.dimension)


class Boxes(_InSpace):
    """Axis-parallel boxes. The count is the least of three upper limits."""

    @property
    def vc_dimension(self) -> Numbers:
        return 2 * self.dimension

    def _log_growth(self, n: Array) -> Array:
        by_sides = jnp.logaddexp(self.dimension * jnp.log(jnp.maximum(n * (n + 1) / 2, 1)), 0)
        least = jnp.minimum(log_sauer_sum(n, self.vc_dimension), by_sides)
        # With g points between a rectangle's leftmost and rightmost, its top and bottom can be
        # placed in at most floor((g + 2)^2 / 4) ways. This is the sum over all such pairs.
        planar = 1 + n + n * (n + 1) ** 2 * (n + 2) / 48 - jnp.floor((n + 1) ** 2 / 4) / 4
        return jnp.where(self.dimension == 2, jnp.minimum(least, jnp.log(planar)), least)
