"""Least squares on every prefix of a list of functions, by making them orthonormal in turn.

The weights sum to 1. Functions are held unweighted, so a row of weight 0 takes no part in a fit
and still gets its residual: that is a held-out error.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from vjax._numerics.rounding import divide, epsilon, inner, is_cancelled, resolved, root
from vjax._numerics.under_vmap import amended, one_by_one

_CACHED = 2**14  # elements, over which each step of Gram-Schmidt can afford to pass


# What to keep of one fit's residuals and freedom (1 - leverage), while they are in the cache.
Summarise = Callable[[Array, Array], Any]


class Prefixes(NamedTuple):
    """Row k describes the fit on the first k + 1 functions."""

    amplitudes: Array  # of y along each orthonormal function
    is_new: Array  # False for a function that the earlier ones span, which then adds nothing
    summaries: Any


class Recurrence(NamedTuple):
    """q[k] = gain[k] p[k], where p[0] = 1 and p[k + 1] = (t - shift[k]) q[k] - norm[k] q[k - 1]."""

    gain: Array
    shift: Array
    norm: Array


def fit_polynomials(
    t: Array, y: Array, weights: Array, summarise: Summarise, *, terms: int
) -> tuple[Prefixes, Recurrence, Array]:
    """Stieltjes' procedure, in O(n terms), for t of about unit spread.

    Rounding errors grow where a polynomial swings wildly between the points. They show as a loss
    of orthogonality to the first two, and from half the digits on no further degree is new.
    The last result is True for a degree that was lost in that way.
    """
    eps = epsilon(t)

    def add(state: tuple, k: Array) -> tuple[tuple, tuple]:
        p, previous, residual, freedom, is_new = state
        probe = (k > 0) + t * jnp.where(k > 1, 1 / jnp.pi, 0)
        square, moment, overlap, drift = inner(jnp.stack([p, t * p, residual, probe]), weights * p)
        # Once the points run out, p is all rounding error. Short of that, it is only partly so.
        is_real = is_new & (square > eps) & (drift**2 < eps**0.125 * square)
        is_new = is_real & (drift**2 < eps * square)
        gain = _inverse_root(square, is_new)
        q, shift, norm, amplitude = gain * p, moment * gain**2, square * gain, overlap * gain
        residual, freedom = residual - amplitude * q, freedom - weights * q**2
        state = (t - shift) * q - norm * previous, q, residual, freedom, is_new
        prefix = Prefixes(amplitude, is_new, summarise(residual, resolved(freedom)))
        return state, (prefix, Recurrence(gain, shift, norm), is_real & ~is_new)

    one = jnp.ones_like(t)
    return lax.scan(add, (one, 0 * one, y, one, True), jnp.arange(terms), unroll=2)[1]


def fit_columns(
    columns: Array, y: Array, weights: Array, sizes: Array, summarise: Summarise
) -> tuple[Prefixes, Array]:
    """Fits on the first rows of `columns`, and the triangle that makes those orthonormal.

    `sizes` are the columns' norms before any centring, which set their rounding errors.
    """
    if columns.size <= _CACHED or len(y) <= 2 * len(columns):
        return _fit_in_turn(columns, y, weights, sizes, summarise)
    prefixes, triangle = _fit_compressed(columns, y, weights, sizes)
    # The errors of the orthonormal functions grow with what cancels in making them.
    doubts = lax.cummax(_norms(columns, weights) @ abs(lax.stop_gradient(triangle)))

    def add(state: tuple[Array, Array], entry: tuple[Array, ...]) -> tuple[tuple, Any]:
        q, amplitude, doubt = entry
        residual, freedom = state[0] - amplitude * q, state[1] - weights * q**2
        return (residual, freedom), summarise(residual, resolved(freedom, doubt))

    entries = triangle.T @ columns, prefixes.amplitudes, doubts
    return prefixes._replace(summaries=lax.scan(add, (y, jnp.ones_like(y)), entries)[1]), triangle


def _fit_in_turn(
    columns: Array, y: Array, weights: Array, sizes: Array, summarise: Summarise = lambda *_: None
) -> tuple[Prefixes, Array]:
    both_sizes = jnp.stack([sizes, _norms(columns, weights)])

    def add(state: _Span, entry: tuple[Array, Array]) -> tuple[_Span, Prefixes]:
        return state.extended(*entry, weights, both_sizes, summarise)[:2]

    start = _Span.empty(len(columns), y)
    span, prefixes = lax.scan(add, start, (jnp.arange(len(columns)), columns))
    return prefixes, span.triangle.T


@jax.custom_jvp
def _fit_compressed(columns: Array, y: Array, weights: Array, sizes: Array) -> tuple:
    """A Householder QR first leaves as many rows as columns, with the same inner products."""
    rows = (root(weights) * jnp.vstack([columns, y])).T
    small = one_by_one(lambda rows: jnp.linalg.qr(rows, mode="r"), rows).T
    return _fit_in_turn(small[:-1], small[-1], jnp.ones_like(small[0]), sizes)


# The derivative of a QR is NaN wherever columns are dependent.
_fit_compressed.defjvp(lambda primals, tangents: jax.jvp(_fit_in_turn, primals, tangents))


def _norms(columns: Array, weights: Array) -> Array:
    return lax.stop_gradient(jnp.sqrt(columns**2 @ weights))


def fit_greedily(
    columns: Array,
    y: Array,
    weights: Array,
    sizes: Array,
    summarise: Summarise,
    *,
    terms: int,
    forced: int,
) -> tuple[Prefixes, Array, Array]:
    """`fit_columns` in the order of forward selection, which is returned too.

    After the first `forced` columns, each step takes the one that lowers the residual most.
    """
    fixed = lax.stop_gradient(columns)
    squares = fixed**2 @ weights
    # Subtraction leaves the part of a norm outside the span with no digits below this.
    least = 64 * epsilon(y) * squares
    numbers, both_sizes = jnp.arange(len(columns)), jnp.stack([sizes, jnp.sqrt(squares)])

    def add(state: tuple, k: Array) -> tuple[tuple, tuple]:
        span, overlaps, outside, taken_sizes = state
        gains = divide(overlaps**2, jnp.maximum(outside, least))
        best = jnp.where(k < forced, k, _first_largest(jnp.where(outside < jnp.inf, gains, -1)))
        taken_sizes = taken_sizes.at[:, k].set(both_sizes[:, best])
        span, prefix, q = span.extended(k, columns[best], weights, taken_sizes, summarise)
        along = fixed @ (weights * q)
        outside = jnp.where(numbers == best, jnp.inf, outside - along**2)
        search = lax.stop_gradient((overlaps - prefix.amplitudes * along, outside, taken_sizes))
        return (span, *search), (prefix, best)

    start = _Span.empty(terms, y), fixed @ (weights * y), squares, jnp.zeros((2, terms), y.dtype)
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
        self, k: Array, column: Array, weights: Array, sizes: Array, summarise: Summarise
    ) -> tuple["_Span", Prefixes, Array]:
        """`sizes` has two rows: the columns' norms before any centring, and as they are."""

        def outside(column: Array, combination: Array) -> tuple[Array, ...]:
            overlaps = inner(self.orthonormal, weights * column)
            column = column - overlaps @ self.orthonormal
            combination = combination - overlaps @ self.triangle
            square, overlap = inner(jnp.stack([column, self.residual]), weights * column)
            return column, combination, square, overlap, sizes @ abs(combination)

        once = outside(column, (jnp.arange(len(self.triangle)) == k).astype(column.dtype))
        # Where much has cancelled, a second pass removes the rounding errors of the first.
        is_rough = once[2] < epsilon(column) ** 0.2 * once[4][1] ** 2
        twice = amended(is_rough, lambda: outside(*once[:2]), once)
        column, combination, square, overlap, cancelled = twice
        is_new = ~is_cancelled(square, cancelled[0])
        gain = _inverse_root(square, is_new)
        q, amplitude = gain * column, gain * overlap
        span = _Span(
            self.orthonormal.at[k].set(q),
            self.triangle.at[k].set(gain * combination),
            self.residual - amplitude * q,
            self.freedom - weights * q**2,
        )
        return (
            span,
            Prefixes(amplitude, is_new, summarise(span.residual, resolved(span.freedom))),
            q,
        )


def _first_largest(values: Array) -> Array:
    """`argmax`, in two reductions that a CPU can vectorise."""
    places = jnp.arange(len(values), dtype=values.dtype)
    return jnp.where(values < values.max(), places[-1], places).min().astype(int)


def _inverse_root(square: Array, is_kept: Array) -> Array:
    return lax.rsqrt(jnp.where(is_kept, square, jnp.inf))
