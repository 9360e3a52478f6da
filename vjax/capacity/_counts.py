"""Capacities that rest on one number or one function, whatever the class."""

import abc
import math
from collections.abc import Callable

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax._numerics import Numbers, checks, log_poisson_pmf, log_sauer_sum, public

LOG_2 = math.log(2)
DIMENSION = checks.whole(0, 1e9)
COUNTS = ("sauer", "factorial", "exponential", "book")


class Capacity(eqx.Module):
    """A growth function m(n): the most labellings that a class gives any n points, or more."""

    @public(elementwise=True, n=checks.whole(0, 1e30))
    def log_growth(self, n: Numbers) -> Array:
        """ln m(n).

        Examples:
            >>> print(np.exp(VC(3).log_growth(10)).round(6))
            176.0
        """
        return self._log_growth(n)

    @property
    def vc_dimension(self) -> Numbers | None:
        """The most points that the class shatters, or more; None if no limit is known."""
        return None

    @abc.abstractmethod
    def _log_growth(self, n: Array) -> Array:
        """`log_growth` for callers that have checked n and opened the float64 scope."""


class VC(Capacity):
    """Any class whose VC dimension is at most h.

    Args:
        h: The VC dimension.
        count: Which limit on m(n) to use. From tightest to loosest: ``"sauer"``, the sum of
            C(n, i) up to h; ``"factorial"``, 1.5 n^h / h! (Theorem 6.6); ``"exponential"``,
            (en/h)^h; ``"book"``, 1.5 (en/h)^h, as in the closed forms of Theorems 6.7 and 6.8.
            Where n is too small for a formula, the count is 2^n.
    """

    h: Numbers
    count: str = eqx.field(static=True)

    def __init__(self, h: Numbers, count: str = "sauer") -> None:
        self.h = DIMENSION.store("the VC dimension", h)
        self.count = checks.choice("count", count, COUNTS)

    @property
    def vc_dimension(self) -> Numbers:
        return self.h

    def _log_growth(self, n: Array) -> Array:
        h = jnp.asarray(self.h, n.dtype)
        if self.count == "sauer":
            return log_sauer_sum(n, h)
        log_n = jnp.log(jnp.maximum(n, 1))
        if self.count == "factorial":
            log_factorial = -1 - log_poisson_pmf(h, jnp.ones_like(h))
            # Theorem 6.6 claims this from n = h + 1 on, but it fails at h = 2, n = 3.
            return jnp.where(n >= h + 2, math.log(1.5) + h * log_n - log_factorial, n * LOG_2)
        factor = 1.5 if self.count == "book" else 1.0
        power = h * (log_n - jnp.log(jnp.where(h > 0, h, 1)) + 1)
        return jnp.where(n > h, math.log(factor) + power, n * LOG_2)


class Finite(Capacity):
    """A class of `size` rules. Give `log_size` instead if the number is too large for a float.

    For a countable class with prior weights that sum to at most 1, a rule of weight w counts as
    ``Finite(1 / w)`` in `bounds.binomial` and `bounds.kl`: Occam's razor.
    """

    log_size: Numbers

    def __init__(self, size: Numbers = None, *, log_size: Numbers = None) -> None:
        if (size is None) == (log_size is None):
            raise ValueError("give Finite either size or log_size.")
        if isinstance(size, int) and size >= 1:
            log_size = math.log(size)  # a Python integer may exceed any float
        elif size is not None:
            size = checks.Check("at least 1", lambda x: x >= 1).store("the number of rules", size)
            log_size = jnp.log(size) if isinstance(size, jax.core.Tracer) else np.log(size)
        self.log_size = checks.SCALE.store("log_size", log_size)

    @property
    def vc_dimension(self) -> Numbers:
        return (self.log_size / LOG_2 + 1e-6) // 1

    def _log_growth(self, n: Array) -> Array:
        return jnp.minimum(self.log_size, n * LOG_2)


class Unrestricted(Capacity):
    """A class that can label any sample in every way. No uniform bound says anything of it."""

    def _log_growth(self, n: Array) -> Array:
        return n * LOG_2


class Growth(Capacity):
    """Your own growth function: a JAX function from n to ln m(n)."""

    function: Callable[[Array], Array]
    h: Numbers

    def __init__(self, log_growth: Callable[[Array], Array], vc_dimension: Numbers = None) -> None:
        self.function = log_growth
        self.h = None if vc_dimension is None else DIMENSION.store("vc_dimension", vc_dimension)

    @property
    def vc_dimension(self) -> Numbers | None:
        return self.h

    def _log_growth(self, n: Array) -> Array:
        return jnp.minimum(self.function(n), n * LOG_2)


def of(capacity: Capacity | Numbers) -> Capacity:
    """A capacity as it is, and a bare number as a VC dimension."""
    if isinstance(capacity, Capacity):
        return capacity
    if isinstance(capacity, eqx.Module | type):
        raise ValueError(
            "capacity must be a number, problem.capacity, or one like capacity.Rays()."
        )
    return VC(capacity)
