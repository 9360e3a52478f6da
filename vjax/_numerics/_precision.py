"""Float64 without JAX's global flag."""

import contextlib
import contextvars
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.custom_derivatives import SymbolicZero
from jax.typing import DTypeLike


@contextlib.contextmanager
def host_scope() -> Iterator[None]:
    """Compute now and in float64, even in the middle of a caller's trace."""
    with jax.core.eval_context(), jax.enable_x64(True):
        yield


_stays_here = contextvars.ContextVar("stays_here", default=False)


@contextlib.contextmanager
def full_precision(*, stays_here: bool) -> Iterator[None]:
    """Matrix products with all their digits, which an accelerator does not give by default.

    A CPU always does, and asking for it there halves the speed of JAX 0.12. So it is not asked of
    a CPU for work that `stays_here`, as opposed to a trace that may be exported.
    """
    token = _stays_here.set(stays_here or _stays_here.get())
    try:
        is_needless = _stays_here.get() and jax.default_backend() == "cpu"
        with jax.default_matmul_precision(None if is_needless else "highest"):
            yield
    finally:
        _stays_here.reset(token)


class Packed(NamedTuple):
    """A float64 array in 32-bit pieces, so that eta = 1e-300 can cross a float32 trace."""

    pieces: tuple[Any, ...]  # three float32 arrays that add up to the mantissa
    exponent: Any

    @classmethod
    def of(cls, array: np.ndarray) -> "Packed":
        rest, exponent = np.frexp(np.asarray(array, np.float64))
        pieces = []
        for _ in range(3):
            pieces.append(rest.astype(np.float32))
            with np.errstate(invalid="ignore"):
                rest = np.nan_to_num(rest - pieces[-1])
        return cls(tuple(pieces), exponent)


def _to_float64(argument: Array | Packed) -> Array:
    if isinstance(argument, Packed):
        high, middle, low = (jnp.asarray(piece, jnp.float64) for piece in argument.pieces)
        # Not ldexp: JAX 0.12 expands it while lowering, after the scope has closed.
        return 2 * (high + middle + low) * 2.0 ** (argument.exponent.astype(jnp.float64) - 1)
    return argument.astype(jnp.float64)


def widen(function: Callable[..., Array], dtype: DTypeLike) -> Callable[..., Array]:
    """Run an elementwise function of traced arrays in float64, and return `dtype`.

    JAX applies its derivative and batching rules after a scope has closed, so both are replaced
    by rules that open it again. Derivatives are taken forwards, so `function` may hold while
    loops and still suit `jax.grad`.
    """

    def from_arguments(*arguments: Array | Packed) -> Array:
        return function(*map(_to_float64, arguments)).astype(dtype)

    wide = jax.custom_jvp(lambda *arguments: _scoped(from_arguments)(*arguments))

    def derivative(arguments: tuple, tangents: tuple) -> tuple[Array, Array]:
        value = wide(*arguments)
        change = jnp.zeros_like(value)
        for position, tangent in enumerate(tangents):
            if not isinstance(tangent, SymbolicZero | Packed):
                slope = widen(_slope(function, position), dtype)(*arguments)
                change += slope * tangent.astype(dtype)
        return value, change

    wide.defjvp(derivative, symbolic_zeros=True)
    return wide


def _slope(function: Callable[..., Array], position: int) -> Callable[..., Array]:
    def slope(*arrays: Array) -> Array:
        def varied(array: Array) -> Array:
            return function(*arrays[:position], array, *arrays[position + 1 :])

        return jax.jvp(varied, (arrays[position],), (jnp.ones_like(arrays[position]),))[1]

    return slope


def _scoped(function: Callable[..., Array]) -> Callable[..., Array]:
    @jax.custom_batching.custom_vmap
    def scoped(*arguments: Array | Packed) -> Array:
        with jax.enable_x64(True):
            return function(*arguments)

    @scoped.def_vmap
    def batched(_: int, is_batched: list, *arguments: Array | Packed) -> tuple[Array, bool]:
        axes = jax.tree.map(lambda flag: 0 if flag else None, tuple(is_batched))
        return _scoped(jax.vmap(function, in_axes=axes))(*arguments), True

    return scoped
