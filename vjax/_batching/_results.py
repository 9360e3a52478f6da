"""The shape of a batch's results, and the host arrays that collect them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import jax
import numpy as np

from vjax._batching._buckets import Bucket
from vjax._batching._call import Call, Member
from vjax._batching._ragged import Ragged, offsets_of, rows_of
from vjax._batching._sources import Members
from vjax._numerics import bytes_in, require_memory

_LONG = 256  # an axis that keeps up with the data this far is not a capped number of candidates


class Output(NamedTuple):
    """One array of the result, over all buckets.

    Attributes:
        shape: The largest for a member, or for one of its rows if it is ragged.
        dtype: Its type.
        is_ragged: Whether its first axis follows the length of the data.
    """

    shape: tuple[int, ...]
    dtype: np.dtype
    is_ragged: bool


def describe_outputs(call: Call, buckets: list[Bucket], members: list[Member]) -> list[Output]:
    """Reconcile what the function returns in each bucket."""
    for bucket, member in zip(buckets[1:], members[1:], strict=True):
        if not _is_alike(member, members[0]):
            raise ValueError(
                f"the function's results for {buckets[0].length} and {bucket.length} rows differ "
                "in structure or in a static field, so they cannot be stacked."
            )
    by_output = list(zip(*(member.trace.shapes for member in members), strict=True))
    follows = [
        all(one.shape[:1] == (bucket.length,) for one, bucket in zip(all_, buckets, strict=True))
        for all_ in by_output
    ]
    longest = buckets[-1].length or 0
    if any(follows) and (len(buckets) == 1 or longest < _LONG):
        follows = _confirm(follows, call, max(longest, 1) * max(-(-_LONG // max(longest, 1)), 2))
    return [
        Output(
            tuple(map(max, zip(*(one.shape[is_ragged:] for one in all_), strict=True))),
            np.result_type(*(one.dtype for one in all_)),
            is_ragged,
        )
        for all_, is_ragged in zip(by_output, follows, strict=True)
    ]


def _is_alike(one: Member, other: Member) -> bool:
    ranks = [[shape.ndim for shape in member.trace.shapes] for member in (one, other)]
    return one.layout == other.layout and ranks[0] == ranks[1]


def _confirm(follows: list[bool], call: Call, length: int) -> list[bool]:
    """Tell 16 residuals from 16 scores, by the shapes for longer data. Nothing is compiled."""
    try:
        shapes = call.member(length).trace.shapes
    except Exception:  # the function need not accept a length that no member has
        return follows
    if len(shapes) != len(follows):
        return follows
    return [so and one.shape[:1] == (length,) for so, one in zip(follows, shapes, strict=True)]


def assemble(member: Member, arrays: Iterable[Any]) -> Any:
    """The function's result, with these in place of its arrays."""
    structure, leaves = member.layout
    supply = iter(arrays)
    return jax.tree.unflatten(structure, [next(supply) if x is None else x for x in leaves])


class Results:
    """The results of all members, in the caller's order. Threads may store side by side."""

    def __init__(self, call: Call, outputs: list[Output]) -> None:
        self._call, self._outputs = call, outputs
        self._lengths = call.lengths if any(output.is_ragged for output in outputs) else None
        self._offsets = offsets_of(np.zeros(0) if self._lengths is None else self._lengths)
        rows = int(self._offsets[-1])
        shapes = [
            jax.ShapeDtypeStruct((rows if one.is_ragged else call.count, *one.shape), one.dtype)
            for one in outputs
        ]
        require_memory(bytes_in(shapes), f"{call.count:,} results", "return less of each member")
        self._arrays = [np.zeros(one.shape, one.dtype) for one in shapes]

    def store(self, members: Members, length: int | None, values: list[np.ndarray]) -> None:
        """Keep the results of some members of a bucket."""
        if self._lengths is not None:
            lengths = self._lengths[members]
            rows = rows_of(self._offsets[:-1][members], lengths)
            is_real = np.arange(length or 0) < lengths[:, None]
        for array, output, value in zip(self._arrays, self._outputs, values, strict=True):
            where, value = (rows, value[is_real]) if output.is_ragged else (members, value)
            array[where, *map(slice, value.shape[1:])] = value

    def arrays(self) -> list[np.ndarray | Ragged]:
        return [
            Ragged(array, self._offsets, self._call.gaps) if output.is_ragged else array
            for array, output in zip(self._arrays, self._outputs, strict=True)
        ]
