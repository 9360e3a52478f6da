"""Which rows of a ragged member are real, and what stands in for the others."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax._batching._sources import Flat, Listed, Source


def common_lengths(sources: list[Source], takes_mask: bool) -> np.ndarray | None:
    """The rows in each member, on which all ragged arguments must agree."""
    even = [s for s in sources if isinstance(s, Listed) and s.lengths is None]
    ragged = [(s.name, s.lengths) for s in sources if s.lengths is not None]
    # Lists of single rows are padded too, since few functions accept so short an array.
    if not ragged and takes_mask and even and even[0] is sources[0] and even[0].shape[0] < 2:
        ragged = [(even[0].name, np.full(even[0].count, even[0].shape[0]))]
    if not ragged:
        return None
    name, lengths = ragged[0]
    for other_name, other in ragged[1:]:
        if not np.array_equal(lengths, other):
            member = np.argmax(lengths != other)
            raise ValueError(
                f"member {member} has {lengths[member]} rows in {name} and {other[member]} in "
                f"{other_name}; ragged arguments must agree."
            )
    for source in even:
        if (lengths == source.shape[0]).all():
            source.as_ragged()
    return lengths


def all_gaps(sources: list[Source]) -> np.ndarray | None:
    """True for each row that is missing from any argument, or None if none is."""
    flags = [s.ragged.gaps for s in sources if isinstance(s, Flat) and s.ragged.gaps is not None]
    return functools.reduce(np.logical_or, flags) if flags else None


def require_ragged_mask(mask: Any) -> None:
    """Raise unless the caller's own mask, if any, can be padded with the data."""
    if mask is not None and (not isinstance(mask, Source) or mask.lengths is None or mask.shape):
        raise ValueError("mask must be ragged like the data, with one flag for each row.")


@jax.jit
def pad_member(
    arrays: list[Array], length: Array, gaps: Array | None, own_mask: Array | None
) -> tuple[list[Array], Array]:
    """Overwrite all but a member's real rows with the last one that counts, or with ones.

    Zeros would give NaN gradients to a logarithm or a quotient, even behind the mask.
    """
    rows = jnp.arange(len(arrays[0]), dtype=jnp.int32)
    is_real = rows < length if gaps is None else (rows < length) & ~gaps
    mask = is_real if own_mask is None else is_real & own_mask.astype(bool)
    last = length - 1 if gaps is None and own_mask is None else jnp.where(mask, rows, -1).max()

    def pad(array: Array) -> Array:
        filler = jnp.where(last >= 0, array[jnp.maximum(last, 0)], jnp.ones((), array.dtype))
        return jnp.where(is_real.reshape(-1, *[1] * (array.ndim - 1)), array, filler[None])

    return [pad(array) for array in arrays], mask
