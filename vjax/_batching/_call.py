"""One call of a batched function, restated as a function of one member's arrays."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax._batching._arguments import Keys, Shared, sort_arguments
from vjax._batching._closures import trace_in_float64
from vjax._batching._padding import all_gaps, common_lengths, pad_member, require_ragged_mask
from vjax._batching._ragged import Ragged, offsets_of
from vjax._batching._sources import Flat, Listed, Source, Stacked
from vjax._numerics import Trace


class Member(NamedTuple):
    """The function, traced for one member of a given length.

    Attributes:
        trace: From the shared arrays and the member's own, to the arrays of its result.
        inputs: The shapes of the member's own arrays.
        layout: The structure of the result, and its leaves with None in place of each array.
    """

    trace: Trace
    inputs: list[jax.ShapeDtypeStruct]
    layout: tuple[Any, list[Any]]


class Call:
    """A function with its arguments, checked against each other.

    Attributes:
        count: The number of members.
        lengths: The rows in each, or None if no argument is ragged.
        gaps: True for each row, over all members, that is masked because a value is missing.
        takes_mask: Whether the function may be given padded members.
        x64: Whether to compute with float64 on.
        shared: The arrays that all members get.
        sources: The data with an entry for each member.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        args: tuple,
        kwargs: dict[str, Any],
        *,
        in_axes: Any,
        key: Array | None,
        is_traced: bool,
    ) -> None:
        names, self.takes_mask = _parameters(function)
        self._function = function
        self._mask_at = names.index("mask") if "mask" in names[: len(args)] else None
        arguments = sort_arguments(args, kwargs, in_axes, names)
        self._leaves, self._structure = jax.tree.flatten(arguments)
        self.sources = [leaf for leaf in self._leaves if isinstance(leaf, Source)]
        shared = [leaf.array for leaf in self._leaves if isinstance(leaf, Shared)]
        self.count = _count(self.sources)
        self._choose_precision(shared, is_traced)
        # A copy, since JAX 0.10 reuses the float32 form of an array that it has seen before.
        self.shared = [
            a if isinstance(a, jax.Array) else a.astype(self._dtype(a.dtype)) for a in shared
        ]
        self.lengths = common_lengths(self.sources, self.takes_mask)
        self.gaps = all_gaps(self.sources)
        if self.gaps is not None and not self.takes_mask:
            self._drop_gaps()
        self._pads = self.lengths is not None and self.takes_mask
        self._rows = _rows([*arguments[0], *arguments[1].values(), *self.sources])
        if self._pads:
            require_ragged_mask(self._own_mask(*arguments))

        # What only `batch` reads follows the caller's data, in the order that `_run` takes it.
        self._has_key = key is not None
        if key is not None:
            if "key" in [*kwargs, *names[: len(args)]]:
                raise ValueError("key is given both to batch and as an argument; drop one.")
            self.shared.append(key)
            self.sources.append(Stacked("key", np.arange(self.count, dtype=np.uint32)))
        if self.lengths is not None and self.takes_mask:
            self.sources.append(Stacked("lengths", self.lengths.astype(np.int32)))
            if self.gaps is not None:
                self.sources.append(Flat("gaps", Ragged(self.gaps, offsets_of(self.lengths))))

    def _choose_precision(self, shared: list[Any], is_traced: bool) -> None:
        dtypes = [source.dtype for source in self.sources if source.from_jax]
        dtypes += [array.dtype for array in shared if isinstance(array, jax.Array)]
        # Random keys say nothing about the precision that the caller wants.
        dtypes = [
            dtype
            for dtype in dtypes
            if dtype != np.uint32 and not jnp.issubdtype(dtype, jax.dtypes.prng_key)
        ]
        self.x64, self._float = True, np.dtype(np.float64)
        if dtypes or is_traced:
            floats = [dtype for dtype in dtypes if jnp.issubdtype(dtype, jnp.floating)]
            self.x64, self._float = jax.enable_x64.value, jnp.result_type(*floats, float)

    def _dtype(self, stored: np.dtype, from_jax: bool = False) -> np.dtype:
        if stored.kind == "f" and not from_jax:
            return self._float
        stored = stored.newbyteorder("=")
        return stored if self.x64 else jax.dtypes.canonicalize_dtype(stored)

    def _drop_gaps(self) -> None:
        assert self.lengths is not None
        assert self.gaps is not None
        kept = ~self.gaps
        offsets = offsets_of(kept)[offsets_of(self.lengths)]
        for place, source in enumerate(self.sources):
            if source.lengths is not None:
                self.sources[place] = Flat(source.name, Ragged(source.joined()[kept], offsets))
                self.sources[place].from_jax = source.from_jax
        self.lengths, self.gaps = np.diff(offsets), None

    def _own_mask(self, args: list[Any], kwargs: dict[str, Any]) -> Any:
        return kwargs.get("mask") if self._mask_at is None else args[self._mask_at]

    def member(self, length: int | None) -> Member:
        """Trace the function for one member, whose ragged arguments have `length` rows."""
        inputs = [
            jax.ShapeDtypeStruct(
                source.shape if source.lengths is None else (length, *source.shape),
                self._dtype(source.dtype, source.from_jax),
            )
            for source in self.sources
        ]
        layouts = []

        def arrays(shared: list[Array], own: list[Array]) -> list[Any]:
            leaves, structure = jax.tree.flatten(self._run(list(shared), list(own)))
            layouts.append((structure, [None if _is_array(leaf) else leaf for leaf in leaves]))
            return [leaf for leaf in leaves if _is_array(leaf)]

        try:
            make = functools.partial(Trace, arrays, self.shared, inputs)
            trace = trace_in_float64(make, self._function) if self.x64 else make()
        except (TypeError, ValueError, IndexError) as error:
            if self.lengths is not None:
                error.add_note(self._describe(length))
            raise
        if not trace.shapes:
            raise ValueError("function must return at least one array.")
        if any(jnp.issubdtype(shape.dtype, jax.dtypes.prng_key) for shape in trace.shapes):
            raise ValueError("NumPy cannot hold a random key; return jax.random.key_data(key).")
        return Member(trace, inputs, layouts[-1])

    def _run(self, shared: list[Array], own: list[Array]) -> Any:
        gaps = own.pop() if self.gaps is not None else None
        length = own.pop() if self._pads else None
        extra = {"key": jax.random.fold_in(shared.pop(), own.pop())} if self._has_key else {}
        args, kwargs = self._arguments(shared, own)
        mask = self._own_mask(args, kwargs)
        if self._pads:
            places = [i for i in range(len(own)) if self.sources[i].lengths is not None]
            padded, mask = pad_member([own[i] for i in places], length, gaps, mask)
            for place, array in zip(places, padded, strict=True):
                own[place] = array
            args, kwargs = self._arguments(shared, own)
        elif self.takes_mask and mask is None and self._rows is not None:
            mask = jnp.ones(self._rows, bool)
        if self._mask_at is not None:
            args[self._mask_at] = mask
        elif mask is not None:
            kwargs["mask"] = mask
        return self._function(*args, **kwargs, **extra)

    def _arguments(self, shared: list[Array], own: list[Array]) -> tuple[list, dict[str, Any]]:
        next_shared, next_own = iter(shared).__next__, iter(own).__next__

        def value(leaf: Any) -> Any:
            if isinstance(leaf, Keys):
                return jax.random.wrap_key_data(next_own(), impl=leaf.kind)
            if isinstance(leaf, Source):
                return next_own()
            return next_shared() if isinstance(leaf, Shared) else leaf

        return jax.tree.unflatten(self._structure, map(value, self._leaves))

    def _describe(self, length: int | None) -> str:
        assert self.lengths is not None
        note = f"vjax.batch gave the function ragged arguments with {length} rows."
        for source in self.sources:
            if isinstance(source, Listed) and source.lengths is None:
                member = np.argmax(self.lengths != source.shape[0])
                note += (
                    f" It left {source.name} alone, since all its members have {source.shape[0]} "
                    f"rows, though member {member} has {self.lengths[member]} in the others."
                )
        return note


def _parameters(function: Callable[..., Any]) -> tuple[list[str], bool]:
    """The names of the positional parameters, and whether there is a `mask` to fill."""
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        return [], False
    names = [p.name for p in parameters.values() if p.kind <= p.POSITIONAL_OR_KEYWORD]
    # A mask that `functools.partial` has fixed is not ours to replace.
    return names, "mask" in parameters and not hasattr(parameters["mask"].default, "shape")


def _count(sources: list[Source]) -> int:
    if not sources:
        raise ValueError("there is nothing to map over; pass an array or a list of members.")
    first = sources[0]
    for source in sources:
        if source.count != first.count:
            raise ValueError(
                f"{first.name} has {first.count:,} members and {source.name} has "
                f"{source.count:,}; give an argument None in in_axes to share it."
            )
    return first.count


def _rows(arguments: list[Any]) -> int | None:
    """The length of a member of the first mapped array that has one."""
    arrays = (a for a in arguments if isinstance(a, Source) and not isinstance(a, Keys))
    return next((array.shape[0] for array in arrays if array.shape), None)


def _is_array(leaf: Any) -> bool:
    return isinstance(leaf, jax.Array | np.ndarray | np.number | np.bool_ | int | float | complex)
