"""Capacities that are built from others: unions, and the level sets of a squared loss."""

import math

import equinox as eqx
import jax.numpy as jnp
from jax import Array

from vjax._numerics import Numbers, checks
from vjax.capacity._counts import COUNTS, LOG_2, VC, Capacity, of

_PARAMETERS = checks.whole(0, 1e8)


class Slabs(Capacity):
    """The level sets of the squared loss, for functions linear in d coefficients.

    A set (y - F(x))^2 > b is the outside of a slab. Whether it holds each of n points is settled
    by 2n signs of functions that are affine in the coefficients and sqrt(b), so m(n) is at most
    the count of a class of VC dimension d + 1 on 2n points. The book takes h = d + 1 on n points
    (Section VII.8), which is too few: straight lines, with d = 2, shatter a regular pentagon.

    Args:
        parameters: d, with the constant term counted.
        count: As for `VC`.

    Examples:
        >>> print(Slabs([2, 10]).log_growth(1000).round(2))
        [21.01 66.09]
    """

    parameters: Numbers
    count: str = eqx.field(static=True)

    def __init__(self, parameters: Numbers, count: str = "sauer") -> None:
        self.parameters = _PARAMETERS.store("parameters", parameters)
        self.count = checks.choice("count", count, COUNTS)

    @property
    def vc_dimension(self) -> Numbers:
        # Sauer's sum is below 2^n once the binary entropy of (d + 1) / 2n is below 1/2.
        return 4.545 * (self.parameters + 1) // 1

    def _log_growth(self, n: Array) -> Array:
        return jnp.minimum(VC(self.parameters + 1, self.count)._log_growth(2 * n), n * LOG_2)


class Union(Capacity):
    """The union of exp(`log_count`) classes, each of the given capacity.

    This is the price of a search, such as one over every 3 of 50 features.

    Examples:
        >>> search = Union(Slabs(3), math.log(math.comb(50, 3)))
        >>> print(Slabs(3).log_growth(1000).round(2), search.log_growth(1000).round(2))
        27.22 37.11
    """

    capacity: Capacity
    log_count: Numbers

    def __init__(self, capacity: Capacity | Numbers, log_count: Numbers) -> None:
        self.capacity = of(capacity)
        self.log_count = checks.SCALE.store("log_count", log_count)

    @property
    def vc_dimension(self) -> Numbers | None:
        if (h := self.capacity.vc_dimension) is None:
            return None
        # Shattering needs n ln 2 <= log_count + ln m(n), and ln m(n) <= n/4 + h ln 4.
        return (self.log_count + h * math.log(4)) / (LOG_2 - 0.25) // 1

    def _log_growth(self, n: Array) -> Array:
        return jnp.minimum(self.log_count + self.capacity._log_growth(n), n * LOG_2)
