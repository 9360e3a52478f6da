"""Trials in blocks of a fixed shape, each keyed by its number.

A seed therefore gives the same trials however many cores share the work, and a longer run
begins with the trials of a shorter one.
"""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from vjax._numerics import checks, host_scope, require_memory

TRIALS = checks.Size(1, 1e12)
_MOST_BLOCKS = 2**32  # what `fold_in` can tell apart
_BYTES_PER_CALL = 2**19


def key_from(seed: int | Array) -> Array:
    """A random key as it is, or the key of an integer seed."""
    if isinstance(seed, jax.Array) and (seed.ndim or not jnp.issubdtype(seed.dtype, jnp.number)):
        return seed
    if not isinstance(seed, int | np.integer | jax.Array) or not 0 <= int(seed) < 2**63:
        raise ValueError(f"seed must be a JAX key or an integer from 0 to 2^63 - 1, got {seed!r}.")
    with host_scope():
        return jax.random.key(int(seed), impl="threefry2x32")


def _bytes_in(shapes: Any) -> int:
    return sum(math.prod(leaf.shape) * leaf.dtype.itemsize for leaf in jax.tree.leaves(shapes))


def blocks_per_call(shapes: Any, copies: int = 1) -> int:
    """How many blocks one call may return, if a block's results are `copies` of these shapes."""
    return int(np.clip(_BYTES_PER_CALL // max(copies * _bytes_in(shapes), 1), 1, 64))


def several_blocks(block: Callable[[Array], Any], first: Array, count: Array) -> Any:
    """Blocks `first` to `first + count`, end to end, in arrays of `blocks_per_call` blocks."""
    shapes = jax.eval_shape(block, first)
    most = blocks_per_call(shapes)

    def add(i: Array, results: Any) -> Any:
        return jax.tree.map(
            lambda all_, one: lax.dynamic_update_slice_in_dim(all_, one, i * len(one), 0),
            results,
            block(first + i.astype(first.dtype)),
        )

    empty = jax.tree.map(lambda s: jnp.zeros((most * s.shape[0], *s.shape[1:]), s.dtype), shapes)
    return lax.fori_loop(jnp.int32(0), count, add, empty)


def allocate(row_shapes: Any, trials: int, block: int) -> Any:
    """Host arrays for the results of all trials, unless they would not fit."""
    require_memory(trials * _bytes_in(row_shapes), f"{trials:,} trials", "ask for fewer")
    if trials > block * _MOST_BLOCKS:
        raise ValueError(f"trials must not exceed {block * _MOST_BLOCKS:,} here.")
    return jax.tree.map(lambda row: np.empty((trials, *row.shape), row.dtype), row_shapes)
