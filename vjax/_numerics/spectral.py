"""Principal directions of a matrix, and the penalised fits that they make diagonal."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from vjax._numerics.rounding import divide, epsilon, inner, resolved
from vjax._numerics.under_vmap import amended, one_by_one

GRADED = 256  # from this ratio of sizes on, each column is resolved in its own units
_WIDE = 64  # up to this many columns, there is a direction for each whatever the number of rows


@jax.custom_jvp
def principal_directions(columns: Array) -> Array:
    """[inputs, directions], by falling singular value, from a row of `columns` for each input.

    Their derivative leaves out turns between directions with equal singular values.
    """
    d, n = columns.shape
    if n <= d:
        return _by_svd(jnp.pad(columns, ((0, 0), (0, d - n if d <= _WIDE else 0))))
    # The Gram matrix is three times as quick, but squares the condition number.
    values, directions = one_by_one(
        lambda gram: jnp.linalg.eigh(gram, symmetrize_input=False), columns @ columns.T
    )
    is_rough = values[0] < epsilon(columns) ** (1 / 3) * values[-1]
    return amended(is_rough, lambda: _by_svd(columns), directions[:, ::-1])


def _by_svd(columns: Array) -> Array:
    """With the largest columns first, QR iteration keeps the digits of small singular values."""
    order = jnp.argsort(-(columns**2).sum(1))

    def left_vectors(lower: Array, algorithm: Any = None) -> Array:
        return lax.linalg.svd(lower, full_matrices=False, algorithm=algorithm)[0]

    def factorise(columns: Array) -> Array:
        lower, squares = jnp.linalg.qr(columns.T, mode="r").T, (columns**2).sum(1)
        is_graded = squares.min(where=squares > 0, initial=jnp.inf) * GRADED**2 < squares[0]
        slowly = functools.partial(left_vectors, algorithm=lax.linalg.SvdAlgorithm.QR)
        on_cpu = functools.partial(lax.cond, is_graded, slowly, left_vectors)
        return lax.platform_dependent(lower, cpu=on_cpu, default=left_vectors)

    return one_by_one(factorise, columns[order])[jnp.argsort(order)]


@principal_directions.defjvp
def _turn(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    (columns,), (change,) = primals, tangents
    directions, eps = principal_directions(columns), epsilon(columns)
    scores = columns.T @ directions
    values = (scores**2).sum(0)
    values = jnp.where(values > (16 * eps) ** 2 * values.max(), values, 0)
    pushed = change @ scores + columns @ (change.T @ directions)
    within = directions.T @ pushed
    gaps = values - values[:, None]
    is_apart = abs(gaps) > eps ** (1 / 3) * (values + values[:, None])
    turn = directions @ (within * jnp.where(is_apart, 1 / jnp.where(is_apart, gaps, 1), 0))
    if directions.shape[0] > directions.shape[1]:
        turn += (pushed - directions @ within) * divide(1, values)
    return directions, turn


class Shrunk(NamedTuple):
    """A fit for each row of penalties."""

    amplitudes: Array
    residuals: Array
    freedom: Array  # 1 - leverage
    degrees_of_freedom: Array
    risks: Array


@jax.custom_jvp
def shrink(columns: Array, values: Array, y: Array, weights: Array, penalties: Array) -> Shrunk:
    """Ridge fits on the rows of `columns`, which are orthogonal under `weights`.

    `values` are their mean squares, or 0 for one that is only rounding error. Residuals and freedom
    are those of least squares plus what the penalty gives back, so they keep their digits as a fit
    nears interpolation.
    """
    squared = columns**2
    inverse, amplitudes, rest = divide(1, values), jnp.zeros_like(values), y
    for _ in range(2):  # the second pass makes up for imperfect orthogonality
        step = inverse * inner(columns, weights * rest)
        amplitudes, rest = amplitudes + step, rest - step @ columns
    least_freedom = resolved(1 - weights * (inverse @ squared))
    rest = jnp.where(least_freedom > 0, rest, 0)
    kept, lost = divide(values, values + penalties), divide(penalties, values + penalties)
    freedom = least_freedom + weights * ((lost * inverse) @ squared)
    # Directions from a Gram matrix can leave this much of a freedom that is really 0.
    is_known = (freedom > epsilon(y) ** (2 / 3)) | (least_freedom == 0)
    residuals = rest + (lost * amplitudes) @ columns
    risks = weights @ rest**2 + (lost * amplitudes) ** 2 @ values
    return Shrunk(kept * amplitudes, residuals, jnp.where(is_known, freedom, 0), kept.sum(1), risks)


@shrink.defjvp
def _vary(primals: tuple[Array, ...], tangents: tuple[Array, ...]) -> tuple[Shrunk, Shrunk]:
    return shrink(*primals), jax.jvp(_shrink_nearly_orthogonal, primals, tangents)[1]


def _shrink_nearly_orthogonal(
    columns: Array, values: Array, y: Array, weights: Array, penalties: Array
) -> Shrunk:
    """`shrink` to third order in any change, which may well spoil the orthogonality."""
    # A column of zeros still has a derivative, as it may come to vary.
    columns -= lax.stop_gradient(jnp.where(values[:, None] > 0, 0, columns))
    gram = (weights * columns) @ columns.T

    def fit(penalty: Array) -> Shrunk:
        matrix = gram + jnp.diag(penalty)
        inverse = jnp.diag(divide(1, lax.stop_gradient(jnp.diag(matrix))))
        for _ in range(2):  # Newton's iteration for an inverse
            inverse = 2 * inverse - inverse @ matrix @ inverse
        amplitudes = inverse @ (columns @ (weights * y))
        leverages = weights * (columns * (inverse @ columns)).sum(0)
        residuals = y - amplitudes @ columns
        return Shrunk(amplitudes, residuals, 1 - leverages, leverages.sum(), weights @ residuals**2)

    return jax.vmap(fit)(penalties)
