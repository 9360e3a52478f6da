"""Data with an entry for each member, read a few members at a time where the caller keeps it."""

import abc
import contextlib
import operator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from vjax._batching._ragged import Ragged, offsets_of
from vjax._numerics import checks

Members = slice | np.ndarray


class Source(abc.ABC):
    """One leaf of a mapped argument.

    Attributes:
        name: The argument, for messages.
        count: The number of members.
        shape: That of a member, or of one of its rows if it is ragged.
        dtype: The type in which it is stored.
        lengths: The rows in each member if it is ragged, and otherwise None.
        from_jax: Whether it came as JAX arrays, which keep their precision.
    """

    name: str
    count: int
    shape: tuple[int, ...]
    dtype: np.dtype
    lengths: np.ndarray | None = None
    from_jax: bool = False

    @abc.abstractmethod
    def read(self, members: Members, out: np.ndarray) -> None:
        """Copy members into `out`. What follows the end of a ragged member is arbitrary."""

    @abc.abstractmethod
    def joined(self) -> Any:
        """All members in one array, maybe traced: stacked, or end to end if they are ragged."""


class Stacked(Source):
    """An array with the members along its first axis."""

    def __init__(self, name: str, array: Any) -> None:
        self.name, self.array, self.dtype = name, array, array.dtype
        self.count, self.shape = array.shape[0], array.shape[1:]
        self.from_jax = isinstance(array, jax.Array)

    def read(self, members: Members, out: np.ndarray) -> None:
        out[...] = np.asarray(self.array)[members]

    def joined(self) -> Any:
        return self.array


class Flat(Source):
    """The members of a `Ragged`."""

    def __init__(self, name: str, ragged: Ragged) -> None:
        self.name, self.ragged, self.dtype = name, ragged, ragged.values.dtype
        self.count, self.shape, self.lengths = len(ragged), ragged.values.shape[1:], ragged.lengths
        self.from_jax = isinstance(ragged.values, jax.Array)

    def read(self, members: Members, out: np.ndarray) -> None:
        _read_windows(np.asarray(self.ragged.values), self.ragged.offsets[:-1][members], out)

    def joined(self) -> Any:
        return self.ragged.values


class Listed(Source):
    """A list of arrays. It is ragged if their lengths differ."""

    def __init__(self, name: str, items: Any) -> None:
        # Every pass over the list is a `map` of a built-in, at tens of nanoseconds a member.
        kinds = set(map(type, items))
        self.from_jax = any(issubclass(kind, jax.Array) for kind in kinds)
        self._is_traced = any(issubclass(kind, jax.core.Tracer) for kind in kinds)
        if kinds != {np.ndarray}:
            items = [numbers_in(name, item) for item in items]
        dtypes = set(map(operator.attrgetter("dtype"), items))
        if not all(map(_is_numeric, dtypes)):
            items = [numbers_in(name, item) for item in items]
            dtypes = set(map(operator.attrgetter("dtype"), items))
        self.name, self.count = name, len(items)
        self._items = np.fromiter(items, object, self.count)
        if set(map(operator.attrgetter("ndim"), items)) == {1}:
            self.shape = ()
        else:
            self.shape = self._row_shape()
        self._lengths = np.fromiter(map(len, self._items), np.intp, self.count)
        self._is_plain = kinds == {np.ndarray} and len(dtypes) == 1 and next(iter(dtypes)).isnative
        if len(dtypes) > 1:  # `[]` is float to NumPy, which must not turn masks into floats
            dtypes = {item.dtype for item in self._items[self._lengths > 0]} or dtypes
        self.dtype = np.result_type(*dtypes)
        if (self._lengths == self._lengths[0]).all():
            self.shape = (int(self._lengths[0]), *self.shape)
        else:
            self.lengths = self._lengths

    def _row_shape(self) -> tuple[int, ...]:
        """The shape that all rows have. A bare `[]` is given it too."""
        shapes = list(map(operator.attrgetter("shape"), self._items))
        model = next(shape for shape in shapes if shape != (0,))
        odd = {shape for shape in set(shapes) if not shape or shape[1:] != model[1:]}
        for member, shape in enumerate(shapes if odd else ()):
            if shape == (0,):
                self._items[member] = np.empty((0, *model[1:]))
            elif shape in odd:
                raise ValueError(
                    f"the members of {self.name} may differ in their first axis only, but member "
                    f"{member} has shape {shape} and another has {model}. A list holds members; "
                    "to pass several batched arrays as one argument, use a tuple."
                )
        return model[1:]

    def as_ragged(self) -> None:
        """Let members of equal length be padded like any others."""
        self.lengths, self.shape = self._lengths, self.shape[1:]

    def read(self, members: Members, out: np.ndarray) -> None:
        items = self._items[members].tolist()
        if self.lengths is None:
            out[...] = self._elements(items).reshape(out.shape)
        else:
            offsets = offsets_of(self.lengths[members])
            spare = np.zeros(out.shape[1:], self.dtype)  # for the last window to run into
            rows = self._elements([*items, spare]).reshape(offsets[-1] + len(spare), *self.shape)
            _read_windows(rows, offsets[:-1], out)

    def _elements(self, items: list[Any]) -> np.ndarray:
        if self._is_plain:
            # Nearly twice as fast as `concatenate` for short arrays, but refuses strided ones.
            with contextlib.suppress(TypeError):
                return np.frombuffer(b"".join(items), self.dtype)
        return np.concatenate(items, dtype=self.dtype, casting="unsafe")

    def joined(self) -> Any:
        module = jnp if self._is_traced else np
        join = module.stack if self.lengths is None else module.concatenate
        return join(self._items.tolist()).astype(self.dtype)


def numbers_in(name: str, value: Any) -> Any:
    """`value` as an array of numbers, without a copy if it is one already."""
    if isinstance(value, jax.Array):
        return value
    is_plain = hasattr(value, "__array__") and not isinstance(value, np.ma.MaskedArray)
    if is_plain and _is_numeric((array := np.asarray(value)).dtype):
        return array
    return checks.as_array(name, value)


def _is_numeric(dtype: Any) -> bool:
    return dtype == np.bool_ or jnp.issubdtype(dtype, jnp.number)


def _read_windows(rows: np.ndarray, starts: np.ndarray, out: np.ndarray) -> None:
    """Fill `out[i]` with the rows from `starts[i]` on, by one block copy each."""
    length = out.shape[1]
    last = len(rows) - length
    if last >= 0:
        shape, strides = (last + 1, *out.shape[1:]), (rows.strides[0], *rows.strides)
        windows = np.lib.stride_tricks.as_strided(rows, shape, strides, writeable=False)
        out[...] = windows[np.minimum(starts, last)]
    late = np.flatnonzero(starts > last)
    if len(late) and len(rows):
        out[late] = rows[np.minimum(starts[late, None] + np.arange(length), len(rows) - 1)]
