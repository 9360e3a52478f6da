"""The decorator that gives every public function its checks, its precision and its `jit`."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import get_opaque_trace_state

from vjax._numerics._precision import Packed, full_precision, host_scope, widen
from vjax._numerics.checks import Check, as_array

P = ParamSpec("P")
T = TypeVar("T")


def public(
    *, elementwise: bool = False, prepare: Callable[[dict], None] | None = None, **checks: Check
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Make a function of JAX arrays fit for users.

    With no JAX array among its arguments, the function runs at once in float64 and returns
    NumPy. Otherwise it keeps the caller's precision and device, and can be transformed. It is
    compiled once per shape, unless an argument is a user's own callable: a cached program would
    not notice a change in what that callable closes over.

    Args:
        elementwise: The arguments broadcast against each other to the shape of the one result.
            Such a function always computes in float64, and gives NaN where any input is bad.
        prepare: Sees the arguments by name before tracing, to check them jointly or fill them in.
        **checks: The condition on each named numeric argument.
    """

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> T:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            arguments = dict(zip(signature.parameters, bound.args, strict=False)) | bound.kwargs
            for name, value in arguments.items():
                optional = name not in signature.parameters or (
                    signature.parameters[name].default is None
                )
                if name in checks and not (value is None and optional):
                    arguments[name] = checks[name].accept(name, value)
            if elementwise:
                _require_broadcast(arguments)
            if prepare:
                prepare(arguments)
            leaves, structure = jax.tree.flatten(arguments)
            arrays = [as_array("an argument", leaf) for leaf in leaves if _is_numeric(leaf)]
            constants = tuple(None if _is_numeric(leaf) else leaf for leaf in leaves)
            program = _Program(function, elementwise, structure, constants, checks)
            with full_precision(stays_here=not is_tracing()):
                return _run(program, arrays)

        vars(call)["checks"] = checks
        return call

    return decorate


@dataclasses.dataclass(frozen=True)
class _Program:
    """A call with its arrays taken out. It is hashable, and so serves as `jit`'s cache key."""

    function: Callable[..., Any]
    elementwise: bool
    structure: Any
    constants: tuple[Any, ...]
    checks: dict[str, Check] = dataclasses.field(compare=False)

    def __call__(self, *arrays: Any) -> Any:
        if self.elementwise:
            arrays = tuple(jnp.asarray(array, float) for array in arrays)
        supply = iter(arrays)
        leaves = [jnp.asarray(next(supply)) if leaf is None else leaf for leaf in self.constants]
        arguments = jax.tree.unflatten(self.structure, leaves)
        for name, check in self.checks.items():
            if name in arguments:
                arguments[name] = check.poison(arguments[name])
        result = self.function(**arguments)
        if self.elementwise:
            for leaf in filter(_is_numeric, jax.tree.leaves(arguments)):
                result = jnp.where(jnp.isnan(leaf), jnp.nan, result)
        return result


def _run(program: _Program, arrays: list[Any]) -> Any:
    is_foreign = any(map(_is_users_callable, program.constants))
    execute = program if is_foreign else functools.partial(_compiled, program)
    from_jax = [array for array in arrays if isinstance(array, jax.Array) and _is_data(array)]
    floats = [array for array in from_jax if jnp.issubdtype(array.dtype, jnp.floating)]
    dtype = jnp.result_type(*floats, float)

    if is_foreign and program.elementwise and not is_tracing():
        with host_scope():
            result = _to_numpy(program(*arrays))
        if np.isnan(result).any():
            raise ValueError("a function that you supplied gave NaN for these arguments.")
        return jnp.asarray(result, dtype) if from_jax else result
    # A user's callable may close over tracers, which no argument would show.
    if not from_jax and not (is_foreign and is_tracing()):
        with host_scope():
            return jax.tree.map(_to_numpy, execute(*arrays))
    if program.elementwise and not (is_foreign and _closes_over_tracers(program, arrays)):
        packed = [a if isinstance(a, jax.Array) else Packed.of(a) for a in arrays]
        if is_foreign:
            return jax.jit(widen(program, dtype))(*packed)
        return _compiled_wide(program, dtype, *packed)
    return execute(*(a.astype(dtype) if _is_host_float(a) else a for a in arrays))


@functools.partial(jax.jit, static_argnums=0)
def _compiled(program: _Program, *arrays: Any) -> Any:
    return program(*arrays)


@functools.partial(jax.jit, static_argnums=(0, 1))
def _compiled_wide(program: _Program, dtype: np.dtype, *arrays: Any) -> Any:
    return widen(program, dtype)(*arrays)


def _require_broadcast(arguments: dict[str, Any]) -> None:
    shapes = [
        (name, leaf.shape)
        for name, value in arguments.items()
        for leaf in jax.tree.leaves(value)
        if getattr(leaf, "shape", ())
    ]
    try:
        np.broadcast_shapes(*(shape for _, shape in shapes))
    except ValueError:
        listed = ", ".join(f"{name} {shape}" for name, shape in shapes)
        raise ValueError(f"these shapes do not broadcast: {listed}.") from None


def _is_numeric(leaf: Any) -> bool:
    return isinstance(leaf, float) or hasattr(leaf, "__array__") or isinstance(leaf, jax.Array)


def _is_host_float(array: Any) -> bool:
    return isinstance(array, np.ndarray) and array.dtype.kind == "f"


def _is_data(array: jax.Array) -> bool:
    """A concrete random key says nothing about the precision that the caller wants."""
    is_key = jnp.issubdtype(array.dtype, jax.dtypes.prng_key) or array.dtype == np.uint32
    return isinstance(array, jax.core.Tracer) or not is_key


def _is_users_callable(leaf: Any) -> bool:
    return callable(leaf) and not str(getattr(leaf, "__module__", "")).startswith("vjax.")


def is_tracing() -> bool:
    with jax.core.eval_context():
        at_rest = get_opaque_trace_state()
    return get_opaque_trace_state() != at_rest


def _closes_over_tracers(program: _Program, arrays: list[Any]) -> bool:
    examples = [jax.ShapeDtypeStruct(array.shape, np.float32) for array in arrays]
    constants = jax.make_jaxpr(lambda *arrays: program(*arrays))(*examples).consts
    return any(isinstance(constant, jax.core.Tracer) for constant in constants)


def _to_numpy(leaf: Any) -> Any:
    return np.array(leaf)[()] if isinstance(leaf, jax.Array) else leaf
