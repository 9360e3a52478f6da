"""Tell numbers from rounding errors, and keep zeros from becoming NaN, in gradients too."""

import jax.numpy as jnp
from jax import Array

_LONG = 2048


def epsilon(like: Array) -> float:
    """The relative spacing of floats in this array's precision."""
    return float(jnp.finfo(like.dtype).eps)


def is_cancelled(square: Array, size: Array) -> Array:
    """Whether a squared norm is only what rounding leaves of terms that add up to `size`."""
    return ~(square > (16 * epsilon(square) * size) ** 2)


def resolved(freedom: Array, size: Array | float = 1.0) -> Array:
    """1 - leverage, or 0 where the subtraction has left no digits."""
    return jnp.where(freedom > 128 * epsilon(freedom) * size, freedom, 0)


def divide(numerator: Array | float, denominator: Array, otherwise: float = 0.0) -> Array:
    """The quotient where the denominator is positive."""
    is_positive = denominator > 0
    return jnp.where(is_positive, numerator / jnp.where(is_positive, denominator, 1), otherwise)


def inner(values: Array, weights: Array) -> Array:
    """`values @ weights`, in a form that is quick under `vmap` and accurate for long rows."""
    if len(weights) > _LONG and values.dtype != jnp.float64:
        return (values * weights).sum(-1)  # by halves; a product adds one term after another
    return (
        values @ weights
        if values.ndim > 1
        else (values * weights) @ jnp.ones(len(values), values.dtype)
    )


def root(square: Array) -> Array:
    """The square root, with a slope of 0 at 0."""
    return jnp.where(square == 0, 0, jnp.sqrt(jnp.where(square == 0, 1, square)))
