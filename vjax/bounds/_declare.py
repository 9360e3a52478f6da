"""How the library writes down its own bounds. Most share one shape of tail."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from vjax._numerics import Numbers
from vjax.bounds._bound import Bound
from vjax.capacity import Capacity


class Tail(NamedTuple):
    """P(statistic > kappa) <= exp(log_factor - rate (kappa - shift)^2).

    It is claimed only where the exponent, rate (kappa - shift)^2, is at least `least_exponent`.
    """

    log_factor: Numbers
    rate: Numbers
    shift: Numbers = 0.0
    least_exponent: float = 0.0


def gaussian_bound(**labels: Any) -> Callable[[Callable[..., Tail]], Bound]:
    """Turn a function from (n, capacity) to a `Tail` into the bound of the same name."""

    def decorate(constants: Callable[..., Tail]) -> Bound:
        @functools.wraps(constants)
        def deviation(n: Array, capacity: Capacity, eta: Array, **options: Array) -> Array:
            tail = constants(n, capacity, **options)
            exponent = jnp.maximum(tail.log_factor - jnp.log(eta), tail.least_exponent)
            return tail.shift + jnp.sqrt(exponent / tail.rate)

        def log_tail(kappa: Array, n: Array, capacity: Capacity, **options: Array) -> Array:
            tail = constants(n, capacity, **options)
            exponent = tail.rate * (kappa - tail.shift) ** 2
            is_claimed = (kappa > tail.shift) & (exponent >= tail.least_exponent)
            return jnp.where(is_claimed, tail.log_factor - exponent, 0)

        # The bound finds its options in the signature: those of `constants`, after eta.
        parameters = list(inspect.signature(constants).parameters.values())
        parameters.insert(2, parameters[0].replace(name="eta"))
        vars(deviation)["__signature__"] = inspect.Signature(parameters)
        return declare(log_tail=log_tail, **labels)(deviation)

    return decorate


def declare(**labels: Any) -> Callable[[Callable[..., Array]], Bound]:
    """Turn a formula into the bound of the same name and docstring, proved unless labelled."""

    def decorate(formula: Callable[..., Array]) -> Bound:
        source = (formula.__doc__ or "").splitlines()[0].rstrip(".")
        defaults: dict[str, Any] = {"name": formula.__name__, "standing": "proved"}
        # The module's name now stands for the bound, so tell pickle where its functions are.
        formula.__qualname__ = f"{formula.__name__}.formula"
        if log_tail := labels.get("log_tail"):
            log_tail.__module__ = formula.__module__
            log_tail.__qualname__ = f"{formula.__name__}.log_tail_formula"
        return Bound(formula, source=source, **defaults | labels)._but(__doc__=formula.__doc__)

    return decorate
