"""A batch inside a caller's `jit`, `vmap` or `grad`: a plain map over chunks, with no threads."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from vjax._batching._buckets import Bucket
from vjax._batching._call import Call
from vjax._batching._chunks import Chunks
from vjax._batching._ragged import offsets_of
from vjax._batching._results import Output


def map_traced(call: Call, cuts: list[Chunks], outputs: list[Output]) -> list[Any]:
    """The arrays of the result."""
    by_output = zip(*(_map_bucket(call, chunks) for chunks in cuts), strict=True)
    buckets = [chunks.bucket for chunks in cuts]
    return [_join(call, buckets, *pair) for pair in zip(outputs, by_output, strict=True)]


def _map_bucket(call: Call, chunks: Chunks) -> list[Array]:
    bucket, member = chunks.bucket, chunks.member
    members, own = bucket.part(0, len(bucket.members)), []
    for source, example in zip(call.sources, member.inputs, strict=True):
        array, index = source.joined(), members
        if source.lengths is not None:
            if not len(array):
                array = np.zeros((1, *source.shape), source.dtype)
            starts = offsets_of(source.lengths)[:-1][members]
            index = np.minimum(starts[:, None] + np.arange(example.shape[0]), len(array) - 1)
        own.append(jnp.asarray(array[index].astype(example.dtype)))
    run_one = member.trace.as_function()
    return lax.map(
        lambda one: run_one(member.trace.constants, [*call.shared, *one]),
        own,
        batch_size=None if chunks.footprint.one_by_one else chunks.size,
    )


def _join(call: Call, buckets: list[Bucket], output: Output, parts: Sequence[Array]) -> Any:
    """One array of the result in the caller's order, or a list of them if it is ragged."""
    kept = 1 + output.is_ragged
    parts = [_zero_padded(part, (*part.shape[:kept], *output.shape)) for part in parts]
    if len(parts) == 1 and not output.is_ragged:
        return parts[0]
    order = np.argsort(np.concatenate([bucket.members for bucket in buckets]))
    if not output.is_ragged:
        return jnp.concatenate(parts)[order]
    assert call.lengths is not None
    padded = [row for part in parts for row in part]
    return [padded[place][:length] for place, length in zip(order, call.lengths, strict=True)]


def _zero_padded(array: Array, shape: tuple[int, ...]) -> Array:
    if array.shape == shape:
        return array
    return jnp.pad(array, [(0, new - old) for old, new in zip(array.shape, shape, strict=True)])
