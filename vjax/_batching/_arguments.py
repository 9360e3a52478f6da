"""Sort the leaves of a call's arguments into mapped, shared and static ones."""

import dataclasses
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from vjax._batching._ragged import Ragged
from vjax._batching._sources import Flat, Listed, Source, Stacked, numbers_in


@dataclasses.dataclass
class Shared:
    """An array that every member gets."""

    array: Any


class Keys(Stacked):
    """Random keys, which cross the host as integers."""

    def __init__(self, name: str, keys: jax.Array) -> None:
        super().__init__(name, jax.random.key_data(keys))
        self.kind = jax.random.key_impl(keys)


def sort_arguments(
    args: tuple, kwargs: dict[str, Any], in_axes: Any, names: list[str]
) -> tuple[list[Any], dict[str, Any]]:
    """The arguments, with a `Source` or a `Shared` for each array.

    `names` are those of the function's positional parameters.
    """
    names = names[: len(args)] + [f"argument {i}" for i in range(len(names), len(args))]
    by_name = in_axes if isinstance(in_axes, dict) else {}
    if isinstance(in_axes, dict):
        if unknown := [name for name in in_axes if name not in [*names, *kwargs]]:
            raise ValueError(f"in_axes names {unknown[0]!r}, which is not among the arguments.")
        in_axes = [by_name.get(name, 0) for name in names]
    elif not isinstance(in_axes, tuple | list):
        in_axes = [in_axes] * len(args)
    elif len(in_axes) != len(args):
        raise ValueError(
            f"in_axes has {len(in_axes)} entries for {len(args)} positional arguments; "
            "give one for each."
        )
    return (
        [_sort(*entry) for entry in zip(names, args, in_axes, strict=True)],
        {name: _sort(name, value, by_name.get(name, 0)) for name, value in kwargs.items()},
    )


def _sort(name: str, value: Any, axes: Any) -> Any:
    def subtree(axis: Any, tree: Any) -> Any:
        if axis is not None and not isinstance(axis, int):
            raise ValueError(f"in_axes must hold integers and None, got {axis!r} for {name}.")

        def node(item: Any) -> Any:
            if isinstance(item, eqx.Module):  # its lists are part of its structure
                return jax.tree.map(lambda leaf: _leaf(name, leaf, axis), item)
            return _leaf(name, item, axis)

        def is_whole(item: Any) -> bool:
            return isinstance(item, eqx.Module) or _is_list_of_data(item, axis)

        return jax.tree.map(node, tree, is_leaf=is_whole)

    return jax.tree.map(subtree, axes, value, is_leaf=lambda axis: axis is None)


def _is_list_of_data(node: Any, axis: int | None) -> bool:
    if not isinstance(node, list):
        return False
    if axis is None:
        kinds = set(map(type, node))
        return float in kinds and kinds <= {float, int}
    if not node:
        return True
    first = node[0]
    if isinstance(first, tuple):  # a series, unless it holds arrays as the layers of a model do
        return all(isinstance(item, int | float) for item in first)
    return isinstance(first, int | float | list) or hasattr(first, "__array__")


def _leaf(name: str, leaf: Any, axis: int | None) -> Any:
    is_data = isinstance(leaf, float | list | Ragged | jax.Array) or hasattr(leaf, "__array__")
    if not is_data or isinstance(leaf, str | type | np.integer | np.bool_):
        return leaf
    if axis is None or isinstance(leaf, float | np.floating):
        return Shared(numbers_in(name, leaf))
    if getattr(leaf, "dtype", None) == np.dtype(object) and leaf.ndim == 1:
        leaf = list(leaf)
    if isinstance(leaf, list | Ragged):
        return _sequence(name, leaf, axis)
    array = numbers_in(name, leaf)
    if not -array.ndim <= axis < array.ndim:
        raise ValueError(
            f"{name} has shape {array.shape}, and so no axis {axis} to map over; "
            "give it None in in_axes to share it."
        )
    if axis:
        array = (jnp if isinstance(array, jax.Array) else np).moveaxis(array, axis, 0)
    return Keys(name, array) if _is_key(array) else Stacked(name, array)


def _sequence(name: str, members: list | Ragged, axis: int) -> Source:
    if axis:
        raise ValueError(f"{name} is a sequence of members, so its entry in in_axes must be 0.")
    if not len(members):
        raise ValueError(f"{name} has no members.")
    if isinstance(members, Ragged):
        return Flat(name, members)
    first = members[0]
    if isinstance(first, list | tuple) or np.ndim(first):
        return Listed(name, members)
    if isinstance(first, jax.Array):
        stacked = jnp.stack(members)
        return Keys(name, stacked) if _is_key(stacked) else Stacked(name, stacked)
    return Stacked(name, numbers_in(name, members))


def _is_key(array: Any) -> bool:
    return jnp.issubdtype(array.dtype, jax.dtypes.prng_key)
