"""Pad rows to a few lengths, since a program serves one shape."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

_SHORTEST, _SHORT = 16, 256
_FEW_CELLS = 2**13  # up to here a call costs more than its arithmetic
_MANY_CELLS = 2**15  # from here on the padding is what costs
_CELLS_AT_ONCE = 2**16


def bucket(rows: int, columns: int) -> int:
    """The length to fit at: a power of two, or for large data one of 8 steps between two."""
    whole = _power_of_two(rows)
    if whole * columns <= _MANY_CELLS:
        return max(whole, _SHORT if _SHORT * columns <= _FEW_CELLS else _SHORTEST)
    step = max(whole // 16, _SHORTEST)
    return -(-rows // step) * step


def padded(array: np.ndarray, length: int, filler: float | None = None) -> np.ndarray:
    """The rows, and then `filler` or else copies of the last."""
    if len(array) == length:
        return array
    result = np.empty((length, *array.shape[1:]), array.dtype)
    result[: len(array)] = array
    result[len(array) :] = array[-1] if filler is None else filler
    return result


def by_chunks(function: Callable[..., Iterable[Any]], terms: int, *arrays: np.ndarray) -> list[Any]:
    """The results of a function that treats each row alone, and works on `terms` values for it."""
    rows, most = len(arrays[0]), max(_power_of_two(_CELLS_AT_ONCE // terms), _SHORT)
    length = min(max(_power_of_two(rows), _SHORT), most)
    parts = [
        function(*(padded(array[start : start + length], length) for array in arrays))
        for start in range(0, rows, length)
    ]
    return [np.concatenate(result)[:rows] for result in zip(*parts, strict=True)]


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
