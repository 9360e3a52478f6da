"""The targets of `Curve`: four test functions, and the user's own."""

import math
from collections.abc import Callable
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from vjax._numerics import Numbers, host_scope, public


class Target(NamedTuple):
    function: Callable[[Array], Array]
    basis: str = "legendre"
    interval: tuple[float, float] = (0.0, 1.0)
    kinks: tuple[float, ...] = ()


def _piecewise(x: Array) -> Array:
    pieces = [4 * x**2 * (3 - 4 * x), 4 / 3 * x * (4 * x**2 - 10 * x + 7) - 1.5]
    return jnp.select([x <= 0.5, x <= 0.75], pieces, 16 / 3 * x * (x - 1) ** 2)


TARGETS = {
    "sin2": Target(lambda x: jnp.sin(2 * jnp.pi * x) ** 2),
    "pw": Target(_piecewise, kinks=(0.5, 0.75)),
    "sinc": Target(lambda x: jnp.sinc(4 * x / jnp.pi), "fourier", (-math.pi, math.pi)),
    "step": Target(lambda x: (x > 0).astype(x.dtype), "fourier", (-math.pi, math.pi), (0.0,)),
}


class Named(eqx.Module):
    """One of `TARGETS`. Its number is data, so that one program serves them all."""

    number: Numbers

    @property
    def name(self) -> str:
        return list(TARGETS)[int(self.number)]

    @property
    def usual(self) -> Target:
        return TARGETS[self.name]

    @public()
    def __call__(self, x: Array) -> Array:
        is_it = [self.number == number for number in range(len(TARGETS))]
        return jnp.select(is_it, [target.function(x) for target in TARGETS.values()])


class Own(eqx.Module):
    """A user's function as it is now.

    Its coefficients are computed once, so it must not follow a variable that changes later, as a
    lambda made in a loop would.
    """

    name: str = eqx.field(static=True)
    traced: ClosedJaxpr = eqx.field(static=True)

    def __init__(self, function: Callable[[Array], Array]) -> None:
        self.name = getattr(function, "__name__", "function")
        trace = jax.make_jaxpr(lambda x: function(x), return_shape=True)
        try:
            with host_scope():
                self.traced, value = trace(jax.ShapeDtypeStruct((), np.float64))
        except TypeError as error:
            raise ValueError(
                "target must be a function of one number that JAX can trace: use jax.numpy, and "
                "jnp.where in place of if."
            ) from error
        if getattr(value, "shape", None) != () or value.dtype.kind == "c":
            raise ValueError(f"target must give one real number for each x, got {value}.")
        if any(isinstance(constant, jax.core.Tracer) for constant in self.traced.consts):
            raise ValueError("target fixes the quadrature, so it cannot depend on traced values.")

    @property
    def usual(self) -> Target:
        return Target(self)

    @public(elementwise=True)
    def __call__(self, x: Array) -> Array:
        (values,) = jax.vmap(jaxpr_as_fun(self.traced))(x.ravel())
        return values.reshape(x.shape).astype(x.dtype)
