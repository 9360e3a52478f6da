"""Least squares on every prefix of a list of functions, by making them orthonormal in turn.

The weights sum to 1. Functions are held unweighted, so a row of weight 0 takes no part in a fit
and still gets its residual: that is a held-out error.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from vjax._numerics.rounding import divide, epsilon, is_cancelled, resolved


class Prefixes(NamedTuple):
    """Row k describes the fit on the first k + 1 functions."""

    amplitudes: Array  # of y along each orthonormal function
    is_new: Array  # False for a function that the earlier ones span, which then adds nothing
    residuals: Array
    freedom: Array  # 1 - leverage


class Recurrence(NamedTuple):
    """q[k] = gain[k] p[k], where p[0] = 1 and p[k + 1] = (t - shift[k]) q[k] - norm[k] q[k - 1]."""

    gain: Array
    shift: Array
    norm: Array


def fit_polynomials(t: Array, y: Array, weights: Array, terms: int) -> tuple[Prefixes, Recurrence]:
    """Stieltjes' procedure, in O(n terms), for t of about unit spread.

    Rounding errors grow where a polynomial swings wildly between the points. They show as a loss
    of orthogonality to the first two, and from half the digits on no further degree is new.
    """
    eps = epsilon(t)

    def add(state: tuple, k: Array) -> tuple[tuple, tuple]:
        p, previous, residual, freedom, is_new = state
        probe = jnp.where(k > 0, 1, 0) + jnp.where(k > 1, t / jnp.pi, 0)
        square, moment, overlap, drift = jnp.stack([p, t * p, residual, probe]) @ (weights * p)
        is_new &= (square > eps) & (drift**2 < eps * square)
        gain = _inverse_root(square, is_new)
        q, shift, norm, amplitude = gain * p, moment * gain**2, square * gain, overlap * gain
        residual, freedom = residual - amplitude * q, freedom - weights * q**2
        state = (t - shift) * q - norm * previous, q, residual, freedom, is_new
        prefix = Prefixes(amplitude, is_new, residual, resolved(freedom))
        return state, (prefix, Recurrence(gain, shift, norm))

    one = jnp.ones_like(t)
    return lax.scan(add, (one, 0 * one, y, one, True), jnp.arange(terms))[1]


def fit_columns(columns: Array, y: Array, weights: Array, sizes: Array) -> tuple[Prefixes, Array]:
    """Fits on the first rows of `columns`, and the triangle that makes those orthonormal.

    `sizes` are the columns' norms before any centring, which set their rounding errors.
    """

    def add(state: _Span, entry: tuple[Array, Array]) -> tuple[_Span, Prefixes]:
        k, column = entry
        return state.extended(k, column, weights, sizes)[:2]

    start = _Span.empty(len(columns), y)
    span, prefixes = lax.scan(add, start, (jnp.arange(len(columns)), columns))
    return prefixes, span.triangle.T


def fit_greedily(
    columns: Array, y: Array, weights: Array, sizes: Array, *, terms: int, forced: int
) -> tuple[Prefixes, Array, Array]:
    """`fit_columns` in the order of forward selection, which is returned too.

    After the first `forced` columns, each step takes the one that lowers the residual most.
    """
    fixed = lax.stop_gradient(columns)
    squares = fixed**2 @ weights
    # Subtraction leaves the part of a norm outside the span with no digits below this.
    least = 64 * epsilon(y) * squares
    numbers = jnp.arange(len(columns))

    def add(state: tuple, k: Array) -> tuple[tuple, tuple]:
        span, overlaps, outside, taken_sizes = state
        gains = divide(overlaps**2, jnp.maximum(outside, least))
        best = jnp.where(k < forced, k, jnp.where(outside < jnp.inf, gains, -1).argmax())
        taken_sizes = taken_sizes.at[k].set(sizes[best])
        span, prefix, q = span.extended(k, columns[best], weights, taken_sizes)
        along = fixed @ (weights * q)
        outside = jnp.where(numbers == best, jnp.inf, outside - along**2)
        search = lax.stop_gradient((overlaps - prefix.amplitudes * along, outside, taken_sizes))
        return (span, *search), (prefix, best)

    start = _Span.empty(terms, y), fixed @ (weights * y), squares, jnp.zeros(terms, y.dtype)
    (span, *_), (prefixes, order) = lax.scan(add, start, jnp.arange(terms))
    return prefixes, span.triangle.T, order


class _Span(NamedTuple):
    """Gram-Schmidt in progress. Rows that are yet to come hold zeros."""

    orthonormal: Array
    triangle: Array  # each orthonormal function as a combination of the columns
    residual: Array
    freedom: Array

    @classmethod
    def empty(cls, terms: int, y: Array) -> "_Span":
        rows = jnp.zeros((terms, len(y)), y.dtype)
        return cls(rows, jnp.zeros((terms, terms), y.dtype), y, jnp.ones_like(y))

    def extended(
        self, k: Array, column: Array, weights: Array, sizes: Array
    ) -> tuple["_Span", Prefixes, Array]:
        removed = jnp.zeros_like(sizes)
        for _ in range(2):  # the second pass removes the rounding errors of the first
            overlaps = self.orthonormal @ (weights * column)
            column, removed = column - overlaps @ self.orthonormal, removed + overlaps
        combination = (jnp.arange(len(sizes)) == k) - removed @ self.triangle
        square, overlap = jnp.stack([column, self.residual]) @ (weights * column)
        is_new = ~is_cancelled(square, abs(combination) @ sizes)
        gain = _inverse_root(square, is_new)
        q, amplitude = gain * column, gain * overlap
        span = _Span(
            self.orthonormal.at[k].set(q),
            self.triangle.at[k].set(gain * combination),
            self.residual - amplitude * q,
            self.freedom - weights * q**2,
        )
        return span, Prefixes(amplitude, is_new, span.residual, resolved(span.freedom)), q


def _inverse_root(square: Array, is_kept: Array) -> Array:
    return jnp.where(is_kept, 1 / jnp.sqrt(jnp.where(is_kept, square, 1)), 0)
