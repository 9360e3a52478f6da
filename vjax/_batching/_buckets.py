"""Group members by length, since a program serves one shape."""

import itertools
from typing import NamedTuple

import numpy as np

from vjax._batching._sources import Members

_SHORTEST = 16
# So many more padded rows, or such a share of all rows, cost far less than another program.
_FEW_ROWS, _SMALL_SHARE = 2**15, 0.05
_MANY_ROWS = 2**21  # from here on, lengths between the powers of two repay their programs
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
    return _by_padded_length(lengths) if may_pad else _by_length(lengths)


def _by_length(lengths: np.ndarray) -> list[Bucket]:
    distinct = np.unique(lengths)
    if len(distinct) > _MOST_LENGTHS:
        raise ValueError(
            f"the members have {len(distinct):,} different lengths, and each would need its own "
            "compilation; give the function a parameter named mask, so that they can be padded."
        )
    return [Bucket(int(length), np.flatnonzero(lengths == length)) for length in distinct]


def _by_padded_length(lengths: np.ndarray) -> list[Bucket]:
    """The cheapest set of round lengths, with each program priced as so many rows."""
    rows = int(lengths.sum())
    steps = (
        np.outer(_SHORTEST * 2 ** np.arange(40), [2, 3] if rows > _MANY_ROWS else [2]).ravel() // 2
    )
    places = np.searchsorted(steps, lengths)
    counts, price = np.bincount(places), max(_FEW_ROWS, _SMALL_SHARE * rows)
    plans: list[tuple[float, list[int]]] = [(0, [-1])]  # the best for the members up to each step
    for top in np.flatnonzero(counts).tolist():
        plans.append(
            min(
                (cost + price + steps[top] * counts[tops[-1] + 1 : top + 1].sum(), [*tops, top])
                for cost, tops in plans
            )
        )
    return [
        Bucket(int(steps[top]), np.flatnonzero((places > below) & (places <= top)))
        for below, top in itertools.pairwise(plans[-1][1])
    ]
