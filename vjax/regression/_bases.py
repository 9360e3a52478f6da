"""Bases for `basis_path` and for inspection. Each adds a last axis of terms to x."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax._numerics import Numbers, checks, host_scope, public
from vjax._numerics.splines import b_splines, fundamental_values
from vjax.regression._model import derivative_along
from vjax.regression._polynomial import legendre_recurrence, unfold
from vjax.regression._ranked import MOST_TERMS
from vjax.regression._sample import check_interval

_TERMS = checks.Size(1, MOST_TERMS)


def _on_interval(**options: checks.Check) -> Any:
    return public(
        prepare=lambda arguments: check_interval(arguments["interval"]),
        elementwise=False,
        x=checks.ANY,
        interval=checks.FINITE,
        **options,
    )


def _position(x: Array, interval: Array) -> Array:
    return (x - interval[0]) / (interval[1] - interval[0])


@_on_interval(terms=_TERMS)
def legendre(x: Numbers, terms: int, *, interval: Numbers = (0.0, 1.0)) -> Array:
    """Legendre's polynomials from degree 0, orthonormal under the uniform law on the interval.

    Examples:
        >>> print((legendre(1.0, 3) ** 2).round(9))
        [1. 3. 5.]
    """
    t = 2 * _position(x, interval) - 1
    values = unfold(legendre_recurrence(terms, t.dtype), lambda q: t * q, jnp.ones_like(t))
    return jnp.moveaxis(values, 0, -1)


@public(x=checks.ANY, terms=_TERMS, period=checks.POSITIVE)
def fourier(x: Numbers, terms: int, *, period: Numbers = 2 * np.pi) -> Array:
    """1, and sqrt(2) times the cosine and sine of each harmonic: orthonormal over a period.

    Examples:
        >>> print(fourier(1.0, 4, period=8).round(9))
        [1. 1. 1. 0.]
    """
    k = jnp.arange(terms)
    angles = 2 * jnp.pi * (x % period / period)[..., None] * ((k + 1) // 2)
    waves = 2**0.5 * jnp.where(k % 2 == 1, jnp.cos(angles), jnp.sin(angles))
    return jnp.where(k == 0, 1, waves)


@_on_interval(knots=checks.Size(0, MOST_TERMS), derivative=checks.Size(0, 3))
def fundamental_splines(
    x: Numbers, knots: int, *, interval: Numbers = (0.0, 1.0), derivative: int = 0
) -> Array:
    """The `knots` + 4 cardinal cubic splines on so many equally spaced interior knots (12.13).

    A spline is the sum of these times its slope at the start, its values at the knots, ends
    included, and its slope at the end.

    Examples:
        >>> print(fundamental_splines(0.25, 2).round(6))
        [ 0.028125  0.26875   0.815625 -0.1125    0.028125 -0.003125]
    """
    size, width = knots + 4, interval[1] - interval[0]
    with host_scope():
        on_unit_interval = jax.vmap(fundamental_values, (0, None, None))(
            jnp.eye(size), knots + 1, 1
        )
        inverse = np.linalg.inv(np.asarray(on_unit_interval))

    def values(x: Array) -> Array:
        splines = b_splines(_position(x, interval), jnp.asarray(knots + 1), size)
        cardinal = jnp.moveaxis(splines, 0, -1) @ inverse.T.astype(splines.dtype)
        return cardinal * jnp.where(np.arange(size) % (size - 1) == 0, width, 1)

    return derivative_along(values, x * 1.0, jnp.ones_like(x * 1.0), derivative)
