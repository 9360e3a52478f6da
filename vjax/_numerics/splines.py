"""Cubic splines on equal cells of [0, 1]. The number of cells may be traced; the room may not."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

# t, t^2 and t^3, as combinations of the four B-splines of one cell.
_POWERS = np.array([[-1, 0, 1, 2], [2 / 3, -1 / 3, 2 / 3, 11 / 3], [0, 0, 0, 6]]).T


def b_splines(t: Array, cells: Array, size: int) -> Array:
    """The cells + 3 uniform B-splines at t, along a new first axis of `size`, and then zeros."""
    cell = jnp.clip(jnp.floor(t * cells), 0, cells - 1)
    u = t * cells - cell
    v = 1 - u
    pieces = v**3, 4 + u**2 * (3 * u - 6), 4 + v**2 * (3 * v - 6), u**3
    place = jnp.arange(size, dtype=t.dtype).reshape(-1, *[1] * t.ndim) - cell
    values = jnp.zeros_like(place)
    for number, piece in enumerate(pieces):
        values = jnp.where(place == number, piece / 6, values)
    return values + 0 * u**4  # NaN is in no cell, and must show in derivatives too


def structure_element(terms: Array, most: int, dtype: Any) -> tuple[Array, Array]:
    """The book's element with so many terms: its cells, and what it has beside the constant.

    Those functions are the first columns of a matrix over the B-splines, of `most` - 1 in all.
    """
    size = max(most, 4)
    powers = np.zeros((size, size - 1))
    powers[:4, :3] = _POWERS
    span = jnp.where(terms <= 4, powers.astype(dtype), np.eye(size, dtype=dtype)[:, 1:])
    span = jnp.where(jnp.arange(1, size) < terms, span, 0)
    return jnp.maximum(terms - 3, 1).astype(dtype), span[:, : most - 1]


def fundamental_values(combination: Array, cells: Array | int, width: Array | float) -> Array:
    """From B-splines to the first slope, the values at the knots and the last slope."""
    before, after = jnp.roll(combination, 1), jnp.roll(combination, -1)
    values = (before + 4 * combination + after) / 6
    slopes = (after - before) * cells / (2 * width)
    place = jnp.arange(len(combination))
    values = jnp.where(place == cells + 2, jnp.roll(slopes, 1), values.at[0].set(slopes[1]))
    return jnp.where(place > cells + 2, 0, values)
