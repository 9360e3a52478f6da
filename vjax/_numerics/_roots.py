"""Elementwise root finding. Every loop has a cap."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array, lax


def least_integer(holds: Callable[[Array], Array], low: Array, high: Array) -> Array:
    """The least whole number in (low, high] from which on a condition holds; else `high`."""

    def is_open(state: tuple[int, Array, Array]) -> Array:
        steps, low, high = state
        return (steps < 64) & jnp.any(high - low > 1)

    def halve(state: tuple[int, Array, Array]) -> tuple[int, Array, Array]:
        steps, low, high = state
        middle = jnp.ceil((low + high) / 2)
        is_enough = holds(middle)
        return steps + 1, jnp.where(is_enough, low, middle), jnp.where(is_enough, middle, high)

    return lax.while_loop(is_open, halve, (0, low, high))[2]


def descend(step: Callable[[Array], Array], start: Array) -> Array:
    """Repeat a Newton step until it stops moving.

    Suits a concave falling function: from the first step on, each iterate lies above the root.
    """

    def is_moving(state: tuple[int, Array, Array]) -> Array:
        steps, previous, current = state
        # The error is the square of the last move, so this tolerance gives full precision.
        return (steps < 100) & jnp.any(abs(previous - current) > 1e-13 * current)

    def advance(state: tuple[int, Array, Array]) -> tuple[int, Array, Array]:
        steps, _, current = state
        return steps + 1, current, step(current)

    return lax.while_loop(is_moving, advance, (0, jnp.full_like(start, jnp.inf), start))[2]
