"""Many runs of any function of a random key."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.core import Jaxpr, JaxprEqn, Primitive, jaxprs_in_params
from numpy.typing import DTypeLike

from vjax._numerics import block_size, checks, compile_once, require_memory, run_blocks, workers
from vjax.simulate._trials import (
    allocate,
    blocks_per_call,
    key_from,
    several_blocks,
)

_ELEMENTS_PER_BLOCK = 2**16  # in the largest array, so that a block stays in the cache
_FACTORISATIONS = {p for p in vars(lax.linalg).values() if isinstance(p, Primitive)}


def ensemble(
    function: Callable[[Array], Any],
    *,
    trials: int,
    seed: int | Array = 0,
    dtype: DTypeLike | None = None,
    progress: bool = True,
) -> Any:
    """Run `function` on `trials` random keys, in blocks, on every core.

    Args:
        function: A JAX function from one key to an array, or any pytree of arrays.
        trials: The number of runs. Only their results are kept in memory.
        seed: An integer or a JAX key. Trial i gets ``jax.random.fold_in(key, i)``.
        dtype: JAX's default float type within `function`. By default it is the caller's.
        progress: Whether long work shows a bar.

    Returns:
        What `function` returns, as NumPy arrays with a leading axis of trials.

    Examples:
        >>> means = ensemble(lambda key: jax.random.normal(key, (25,)).mean(), trials=100_000)
        >>> print(means.shape, f"{means.std():.2f}")
        (100000,) 0.20
    """
    trials = checks.Size(1, 4e9).accept("trials", trials)  # what `fold_in` can tell apart
    precision = np.dtype(jnp.result_type(float) if dtype is None else dtype).name
    x64 = checks.choice("dtype", precision, ["float32", "float64"]) == "float64"
    key = key_from(seed)
    with jax.enable_x64(x64), jax.default_matmul_precision("highest"):
        # A new wrapper each time, or JAX would reuse a trace from before a global had changed.
        run_one = jax.jit(lambda key: function(key))
        traced, row_shapes = jax.make_jaxpr(run_one, return_shape=True)(key)
        if not jax.tree.leaves(row_shapes):
            raise ValueError("function must return at least one array.")
        equations = list(_equations(traced.jaxpr))
        largest = max(_size(var) for equation in equations for var in equation.outvars)
        size = min(
            block_size(max(_ELEMENTS_PER_BLOCK // max(largest, 64), 1)), 2**27 // largest or 1
        )
        # Blocks of a costly function must still be enough to go round.
        size = min(size, 2 ** max(trials // (4 * len(workers())), 1).bit_length())
        require_memory(16 * largest * size * len(workers()), "this function", "make it smaller")
        results = allocate(row_shapes, trials, size)
        # Batched LAPACK calls from two threads can deadlock JAX 0.10 on a CPU.
        one_by_one = jax.default_backend() == "cpu" and any(
            equation.primitive in _FACTORISATIONS for equation in equations
        )

        def blocks(key: Array, first: Array, count: Array) -> Any:
            def block(number: Array) -> Any:
                numbers = number * size + jnp.arange(size, dtype=number.dtype)
                keys = jax.vmap(jax.random.fold_in, (None, 0))(key, numbers)
                if one_by_one:
                    return lax.map(lambda key: function(key), keys)
                return jax.vmap(function)(keys)

            return several_blocks(block, first, count)

        program = compile_once(blocks, key, np.uint32(0), np.int32(1))
    run_blocks(
        lambda arguments, first, count: arguments[0](arguments[1], first, count),
        (program, key),
        results,
        block=size,
        most_blocks=blocks_per_call(row_shapes, size),
        x64=x64,
        label="ensemble" if progress else None,
    )
    return results


def _equations(jaxpr: Jaxpr) -> Iterator[JaxprEqn]:
    for equation in jaxpr.eqns:
        yield equation
        for inner in jaxprs_in_params(equation.params):
            yield from _equations(inner)


def _size(variable: Any) -> int:
    return max(math.prod(getattr(variable.aval, "shape", ())), 1)
