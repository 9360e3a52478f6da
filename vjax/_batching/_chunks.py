"""Run the members of a bucket in chunks that fit the cache, from and to the host."""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from vjax._batching._buckets import Bucket
from vjax._batching._call import Call, Member
from vjax._batching._results import Results
from vjax._numerics import (
    Footprint,
    Job,
    blocks_per_call,
    bytes_in,
    compile_once,
    runs_per_block,
    several_blocks,
    workers,
)

_BYTES_PER_CALL = 2**21  # of data and results together
_ALIGNMENT = 64  # XLA reads a host array in place if it starts at such a boundary


class Chunks:
    """How one bucket is cut up.

    Attributes:
        bucket: The members.
        member: The function, traced for one of them.
        footprint: What one member needs.
        size: The members in a chunk.
    """

    def __init__(self, call: Call, bucket: Bucket, member: Member, size: int | None) -> None:
        self._call, self.bucket, self.member = call, bucket, member
        self.footprint = Footprint.of(member.trace, len(call.shared))
        inputs = [math.prod(one.shape) for one in member.inputs]
        self._elements = max(self.footprint.largest_own, *inputs)
        count = max(len(bucket.members), 1)
        self.size = min(size, 2 ** (count - 1).bit_length()) if size else self._best_size(count)
        self._count = -(-len(bucket.members) // self.size)

    def _best_size(self, count: int) -> int:
        """What fits the cache, or for a small batch a power of 8, so that few sizes compile."""
        fits = 2 ** (runs_per_block(self._elements).bit_length() - 1)
        share = max(count // len(workers()), 1)
        if jax.default_backend() == "cpu":  # which pays for each padded member
            fits //= 2 if fits > 32 else 1  # dispatch is then paid for, and the cache matters more
            small = 8 ** ((share.bit_length() - 1) // 3)
            return fits if share >= fits else small
        return min(fits, 8 ** -(-(share - 1).bit_length() // 3))

    @property
    def working_bytes(self) -> int:
        """A rough measure of the memory that all threads need for this bucket."""
        elements = max(self._elements * self.size, self.footprint.largest)
        return 16 * elements * min(len(workers()), self._count)

    def job(self, results: Results) -> Job:
        """The work of computing this bucket into `results`."""
        call, bucket, size = self._call, self.bucket, self.size
        trace, inputs = self.member.trace, self.member.inputs
        most = blocks_per_call([inputs, trace.shapes], size, _BYTES_PER_CALL)
        name = ("batch", len(call.shared), size, most)
        program = trace.derive(name, lambda: self._compile(most))

        def start(device: Any) -> Callable[[int, int], None]:
            fixed = (program, trace.constants, call.shared)
            run, constants, shared = jax.device_put(fixed, device)
            buffers = [_aligned((most * size, *one.shape), one.dtype) for one in inputs]

            def compute(first: int, count: int) -> None:
                begin, end = first * size, min((first + count) * size, len(bucket.members))
                members, filled = bucket.part(begin, end), end - begin
                for source, buffer in zip(call.sources, buffers, strict=True):
                    source.read(members, buffer[:filled])
                    buffer[filled : count * size] = buffer[filled - 1]
                with jax.default_device(device):
                    # New views, since JAX remembers what it made of an array it has seen.
                    values = run(constants, shared, [b[:] for b in buffers], np.int32(count))
                results.store(members, bucket.length, [np.asarray(v)[:filled] for v in values])

            return compute

        return Job(start, self._count, most)

    def _compile(self, most: int) -> Callable[..., Any]:
        """The program for up to `most` chunks, which lie end to end in its arguments."""
        trace, size, vectorise = self.member.trace, self.size, self.footprint.vectorise
        run_one = trace.as_function()

        def chunks(constants: list, shared: list, own: list[Array], count: Array) -> Any:
            def chunk(number: Array) -> Any:
                rows = [lax.dynamic_slice_in_dim(array, number * size, size) for array in own]
                return vectorise(lambda one: run_one(constants, [*shared, *one]))(rows)

            return several_blocks(chunk, jnp.int32(0), count, most)

        own = [jax.ShapeDtypeStruct((most * size, *s.shape), s.dtype) for s in self.member.inputs]
        return compile_once(chunks, trace.constants, self._call.shared, own, np.int32(1))


def _aligned(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    size = bytes_in(jax.ShapeDtypeStruct(shape, dtype))
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % _ALIGNMENT
    return memory[start : start + size].view(dtype).reshape(shape)
