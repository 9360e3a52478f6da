"""Any function of one data set, over many."""

from collections.abc import Callable
from typing import Any

import jax
from jax import Array

from vjax._batching._buckets import make_buckets
from vjax._batching._call import Call
from vjax._batching._chunks import Chunks
from vjax._batching._results import Results, assemble, describe_outputs
from vjax._batching._traced import map_traced
from vjax._numerics import checks, full_precision, is_tracing, key_from, require_memory, run_jobs


def batch(
    function: Callable[..., Any],
    *,
    in_axes: Any = 0,
    key: int | Array | None = None,
    chunk_size: int | None = None,
    progress: bool = True,
) -> Callable[..., Any]:
    """Map `function` over many data sets, in chunks, on every core and local device.

    A mapped argument is an array with an axis of members, a list of members, a column from
    `pack`, or a pytree of these. Members may differ in length. If `function` has a parameter
    named ``mask``, they are then padded to a few lengths, and ``mask`` is False on the padding.
    Otherwise each length is compiled apart.

    NumPy, pandas and Python data are computed in float64, and JAX arrays in their own precision.

    Args:
        function: A JAX function of one member, which returns any pytree.
        in_axes: The axis of members, as in `jax.vmap`: one for all positional arguments, or a
            tuple with an entry for each. None shares an argument among all members. A dictionary
            gives axes by name, to keyword arguments too. Strings and Python integers are static.
        key: An integer or a JAX key. Member i gets ``key=jax.random.fold_in(key, i)``.
        chunk_size: How many members a core takes at once. The default fits the cache.
        progress: Whether long work shows a bar.

    Returns:
        A function that returns what `function` does, as NumPy arrays with a leading axis of
        members. A result with a value for each row of ragged data is a sequence of arrays.

    Examples:
        >>> batch(lambda x, mask: x.mean(where=mask))([[1.0, 2.0], [3.0, 4.0, 8.0]])
        array([1.5, 5. ])
    """
    if not callable(function):
        raise ValueError("batch takes a function, and returns one that takes the data.")
    first_key = None if key is None else key_from(key, "key")
    size = None if chunk_size is None else checks.Size(1, 1e9).accept("chunk_size", chunk_size)

    def batched(*args: Any, **kwargs: Any) -> Any:
        is_traced = is_tracing()
        call = Call(function, args, kwargs, in_axes=in_axes, key=first_key, is_traced=is_traced)
        buckets = make_buckets(call.count, call.lengths, may_pad=call.takes_mask)
        with jax.enable_x64(call.x64), full_precision(stays_here=not is_traced):
            members = [call.member(bucket.length) for bucket in buckets]
            outputs = describe_outputs(call, buckets, members)
            cuts = [Chunks(call, *pair, size) for pair in zip(buckets, members, strict=True)]
            if is_traced:
                return assemble(members[0], map_traced(call, cuts, outputs))
            results = Results(call, outputs)
            working = max(chunks.working_bytes for chunks in cuts)
            require_memory(
                working, "this function", "lower chunk_size" if size else "make it smaller"
            )
            jobs = [chunks.job(results) for chunks in cuts]
        if call.count:
            alone = any(chunks.footprint.alone for chunks in cuts)
            run_jobs(jobs, x64=call.x64, label="batch" if progress else None, alone=alone)
        return assemble(members[0], results.arrays())

    return batched
