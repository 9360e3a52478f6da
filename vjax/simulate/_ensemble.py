"""Many runs of any function of a random key."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import DTypeLike

from vjax._numerics import (
    Footprint,
    Trace,
    blocks_per_call,
    checks,
    compile_once,
    full_precision,
    key_from,
    require_memory,
    run_blocks,
    runs_per_block,
    several_blocks,
    workers,
)
from vjax.simulate._trials import allocate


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
    with jax.enable_x64(x64), full_precision(stays_here=True):
        trace = Trace(function, key)
        if not jax.tree.leaves(trace.shapes):
            raise ValueError("function must return at least one array.")
        footprint = Footprint.of(trace)
        largest = footprint.largest
        # Blocks of a costly function must still be enough to go round.
        size = min(
            runs_per_block(largest), 2 ** max(trials // (4 * len(workers())), 1).bit_length()
        )
        require_memory(16 * largest * size * len(workers()), "this function", "make it smaller")
        results = allocate(trace.shapes, trials, size)
        program = trace.derive(("ensemble", size), lambda: _compile(trace, key, size))
    run_blocks(
        lambda arguments, first, count: arguments[0](*arguments[1:], first, count),
        (program, trace.constants, key),
        results,
        block=size,
        most_blocks=blocks_per_call(trace.shapes, size),
        x64=x64,
        label="ensemble" if progress else None,
        alone=footprint.alone,
    )
    return results


def _compile(trace: Trace, key: Array, size: int) -> Callable[..., Any]:
    """The program for several blocks of `size` trials."""
    run_one, footprint = trace.as_function(), Footprint.of(trace)

    def blocks(constants: list[Any], key: Array, first: Array, count: Array) -> Any:
        def block(number: Array) -> Any:
            numbers = number * size + jnp.arange(size, dtype=number.dtype)
            keys = jax.vmap(jax.random.fold_in, (None, 0))(key, numbers)
            return footprint.vectorise(lambda key: run_one(constants, [key]))(keys)

        return several_blocks(block, first, count)

    return compile_once(blocks, trace.constants, key, np.uint32(0), np.int32(1))
