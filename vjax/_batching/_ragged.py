"""Arrays of unequal length, held end to end."""

from collections.abc import Sequence
from typing import Any

import numpy as np


class Ragged(Sequence):
    """A sequence of arrays that differ in their first axis, with no Python object for each.

    Attributes:
        values: The rows of all members, end to end.
        offsets: Member i is ``values[offsets[i] : offsets[i + 1]]``.
        gaps: True for each row whose value is missing, or None if there is no such row.
    """

    def __init__(self, values: np.ndarray, offsets: np.ndarray, gaps: Any = None) -> None:
        self.values, self.offsets, self.gaps = values, offsets, gaps

    @property
    def lengths(self) -> np.ndarray:
        """The number of rows in each member."""
        return np.diff(self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        """One member as an array; or, for a slice, positions or flags, those members."""
        if isinstance(index, int | np.integer):
            member = range(len(self))[index]
            return self.values[self.offsets[member] : self.offsets[member + 1]]
        lengths = self.lengths[index]
        rows = rows_of(self.offsets[:-1][index], lengths)
        gaps = None if self.gaps is None else self.gaps[rows]
        return Ragged(self.values[rows], offsets_of(lengths), gaps)

    def __repr__(self) -> str:
        return f"Ragged({len(self):,} members, {len(self.values):,} rows of {self.values.dtype})"


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Where each member starts when they lie end to end, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.intp)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def rows_of(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges with these starts and lengths, end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
