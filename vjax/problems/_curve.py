"""A function of one variable, seen through noise."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax import regression
from vjax._numerics import Numbers, checks, public
from vjax.problems._problem import shown
from vjax.problems._projection import project
from vjax.problems._regression import NOISE, TERMS, RegressionProblem
from vjax.problems._targets import TARGETS, Named, Own

_MOST_KINKS = 1000


class Curve(RegressionProblem):
    """y = target(x) + noise on an interval. The candidates use the first few terms of a basis.

    Risks are taken under the uniform law on the interval, whatever the design.

    Args:
        target: ``"sin2"``, ``"pw"``, ``"sinc"``, ``"step"``, or a JAX function of one number.
        terms: How many the richest candidate has, the constant included.
        noise: Its standard deviation.
        basis: ``"legendre"`` or ``"fourier"``. The default is Fourier for sinc and step.
        design: ``"random"`` for uniform x, or ``"grid"`` for the middles of n equal cells.
        interval: By default (-pi, pi) for sinc and step, and otherwise (0, 1).
        kinks: Where your own target jumps or has a corner.

    Examples:
        >>> problem = Curve(lambda x: abs(x - 0.5), terms=1, noise=0.1, kinks=[0.5])
        >>> print(problem.coefficients.round(9), round(1 / problem.remainder))
        [0.25] 48
    """

    target: Named | Own
    interval: Numbers
    is_grid: Numbers  # data, so that one program serves both designs
    basis: str = eqx.field(static=True)

    def __init__(
        self,
        target: str | Callable[[Array], Array],
        terms: int,
        noise: Numbers,
        *,
        basis: str | None = None,
        design: str = "random",
        interval: Numbers = None,
        kinks: Numbers = (),
    ) -> None:
        if callable(target):
            self.target = Own(target)
        else:
            number = list(TARGETS).index(checks.choice("target", target, TARGETS))
            self.target = Named(np.int32(number))
        usual = self.target.usual
        terms = TERMS.accept("terms", terms)
        self.noise = NOISE.store("noise", noise, scalar=True)
        basis = usual.basis if basis is None else basis
        self.basis = checks.choice("basis", basis, ["legendre", "fourier"])
        self.is_grid = np.bool_(checks.choice("design", design, ["random", "grid"]) == "grid")
        self.interval = ends = _interval(usual.interval if interval is None else interval)
        kinks = _kinks(kinks, usual.kinks, ends)
        self.coefficients, self.remainder = project(
            self.target, lambda x: _terms(basis, x, terms, ends), terms, ends, kinks
        )

    def __repr__(self) -> str:
        if isinstance(self.interval, jax.core.Tracer):
            return f"Curve(traced, terms={self.terms})"
        usual = self.target.usual
        parts = [self.target.name, f"terms={self.terms}", f"noise={shown(self.noise)}"]
        if self.basis != usual.basis:
            parts.append(f"basis={self.basis}")
        if self.is_grid:
            parts.append("design=grid")
        if tuple(self.interval.tolist()) != usual.interval:
            parts.append(f"interval=({', '.join(map(shown, self.interval))})")
        return f"Curve({', '.join(parts)})"

    @public(x=checks.ANY)
    def features(self, x: Numbers) -> Array:
        """The values of the basis at x, along a new last axis."""
        return _terms(self.basis, x, self.terms, self.interval)

    @public(x=checks.ANY)
    def truth(self, x: Numbers) -> Array:
        """The target at x."""
        return self.target(x * 1.0)

    def _inputs(self, key: Array, n: int) -> Array:
        low, high = self.interval
        grid = (jnp.arange(n, dtype=low.dtype) + 0.5) / n
        places = jnp.where(self.is_grid, grid, jax.random.uniform(key, (n,), low.dtype))
        return low + (high - low) * places


def _terms(basis: str, x: Numbers, terms: int, interval: Numbers) -> Any:
    if basis == "legendre":
        return regression.legendre(x, terms, interval=interval)
    return regression.fourier(x, terms, period=interval[1] - interval[0])


def _fixed(name: str, value: Numbers) -> Any:
    array = checks.FINITE.store(name, value)
    if isinstance(array, jax.core.Tracer):
        raise ValueError(f"{name} fixes the quadrature, so it cannot be traced.")
    return array


def _interval(interval: Numbers) -> np.ndarray:
    ends = _fixed("interval", interval)
    if ends.shape != (2,) or not -1e100 < ends[0] < ends[1] < 1e100:
        raise ValueError("interval must be a pair (low, high) with low below high.")
    return ends


def _kinks(given: Numbers, known: tuple[float, ...], ends: np.ndarray) -> np.ndarray:
    kinks = _fixed("kinks", given).ravel()
    if len(kinks) > _MOST_KINKS or ((kinks < ends[0]) | (kinks > ends[1])).any():
        raise ValueError(
            f"kinks must be at most {_MOST_KINKS} points from {ends[0]:g} to {ends[1]:g}."
        )
    kinks = np.union1d(kinks, known)
    return kinks[(kinks > ends[0]) & (kinks < ends[1])]
