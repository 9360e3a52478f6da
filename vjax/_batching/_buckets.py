"""Group members by length, since a program serves one shape."""

from typing import NamedTuple

import numpy as np

from vjax._batching._sources import Members

_SHORTEST = 16
_FEW_ROWS = 2**15  # so many padded rows cost far less than a program of their own
_MOST_LENGTHS = 32


class Bucket(NamedTuple):
    """Members that share a program.

    Attributes:
        length: The rows that the function sees of each, or None if nothing is ragged.
        members: Their positions in the batch.
    """

    length: int | None
    members: range | np.ndarray

    def part(self, start: int, stop: int) -> Members:
        """An index for some of the members, which is a slice if they lie together."""
        part = self.members[start:stop]
        return slice(part.start, part.stop) if isinstance(part, range) else part


def make_buckets(count: int, lengths: np.ndarray | None, *, may_pad: bool) -> list[Bucket]:
    """The buckets of a batch, from the shortest to the longest."""
    if lengths is None:
        return [Bucket(None, range(count))]
    if lengths.min() == (longest := int(lengths.max())) and (longest >= _SHORTEST or not may_pad):
        return [Bucket(longest, range(count))]
    return _by_power_of_two(lengths) if may_pad else _by_length(lengths)


def _by_length(lengths: np.ndarray) -> list[Bucket]:
    distinct = np.unique(lengths)
    if len(distinct) > _MOST_LENGTHS:
        raise ValueError(
            f"the members have {len(distinct):,} different lengths, and each would need its own "
            "compilation; give the function a parameter named mask, so that they can be padded."
        )
    return [Bucket(int(length), np.flatnonzero(lengths == length)) for length in distinct]


def _by_power_of_two(lengths: np.ndarray) -> list[Bucket]:
    powers = np.frexp(np.maximum(lengths, _SHORTEST) - 1)[1]
    counts = np.bincount(powers)
    used = np.flatnonzero(counts).tolist()
    buckets, below = [], 0
    for power, above in zip(used, [*used[1:], None], strict=True):
        if above is None or int(counts[below + 1 : power + 1].sum()) * 2**above > _FEW_ROWS:
            buckets.append(Bucket(2**power, np.flatnonzero((powers > below) & (powers <= power))))
            below = power
    return buckets
