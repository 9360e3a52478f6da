"""Sizes of epsilon-nets."""

import math

import jax.numpy as jnp
from jax import Array, lax

from vjax._numerics import Numbers, checks, public


@public(
    elementwise=True, dimension=checks.whole(1, 1e9), radius=checks.SCALE, epsilon=checks.LENGTH
)
def log_ball_net(dimension: Numbers, radius: Numbers, epsilon: Numbers) -> Array:
    """ln N for a net that comes within `epsilon` of every point of a Euclidean ball.

    The net is what rounding each coordinate to a multiple of 2 epsilon / sqrt(dimension) gives.
    Its cells lie in the ball of `radius` + 2 `epsilon`, so a ratio of volumes limits their number.
    For the coefficients of terms that are orthonormal under the law of x, it is a net in L2.

    Examples:
        >>> print(log_ball_net(3, 1.0, 0.05).round(4))
        10.274
    """
    log_unit_ball = dimension / 2 * math.log(math.pi) - lax.lgamma(dimension / 2 + 1)
    return log_unit_ball + dimension * (jnp.log1p(radius / (2 * epsilon)) + jnp.log(dimension) / 2)
