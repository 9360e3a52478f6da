"""Principal directions of a matrix, and the penalised fits that they make diagonal."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from vjax._numerics.rounding import divide, epsilon, resolved

_WIDE = 64  # up to this many columns, there is a direction for each whatever the number of rows


@jax.custom_jvp
def principal_directions(rows: Array) -> Array:
    """The right singular vectors as columns, by falling singular value.

    Their derivative leaves out turns between directions with equal singular values.
    """
    n, d = rows.shape
    if n <= d:
        return _by_svd(jnp.pad(rows, ((0, d - n if d <= _WIDE else 0), (0, 0))))
    # The Gram matrix is three times as quick, but squares the condition number.
    values, directions = _one_by_one(
        lambda gram: jnp.linalg.eigh(gram, symmetrize_input=False), rows.T @ rows
    )
    is_rough = values[0] < epsilon(rows) ** (1 / 3) * values[-1]
    return lax.cond(
        _in_any_member(is_rough),
        lambda: jnp.where(is_rough, _by_svd(rows), directions[:, ::-1]),
        lambda: directions[:, ::-1],
    )


def _by_svd(rows: Array) -> Array:
    # With the largest columns first, small singular values keep their relative accuracy.
    order = jnp.argsort(-(rows**2).sum(0))
    vectors = _one_by_one(lambda a: jnp.linalg.svd(a, full_matrices=False)[2], rows[:, order])
    return vectors.T[jnp.argsort(order)]


@principal_directions.defjvp
def _turn(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    (rows,), (change,) = primals, tangents
    directions = principal_directions(rows)
    scores = rows @ directions
    values = (scores**2).sum(0)
    values = jnp.where(values > (16 * epsilon(rows)) ** 2 * values.max(), values, 0)
    pushed = change.T @ scores + rows.T @ (change @ directions)
    within = directions.T @ pushed
    gaps = values - values[:, None]
    is_apart = abs(gaps) > epsilon(rows) ** (1 / 3) * (values + values[:, None])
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


@jax.custom_jvp
def shrink(columns: Array, y: Array, weights: Array, penalties: Array) -> Shrunk:
    """Ridge fits on the rows of `columns`, which are orthogonal under `weights`.

    Residuals and freedom are those of least squares plus what the penalty gives back, so they
    keep their digits as a fit nears interpolation.
    """
    squared = columns**2
    values = squared @ weights
    inverse, amplitudes, rest = divide(1, values), jnp.zeros_like(values), y
    for _ in range(2):  # the second pass makes up for imperfect orthogonality
        step = inverse * (columns @ (weights * rest))
        amplitudes, rest = amplitudes + step, rest - step @ columns
    least_freedom = resolved(1 - weights * (inverse @ squared))
    rest = jnp.where(least_freedom > 0, rest, 0)
    kept, lost = divide(values, values + penalties), divide(penalties, values + penalties)
    freedom = least_freedom + weights * ((lost * inverse) @ squared)
    # Directions from a Gram matrix can leave this much of a freedom that is really 0.
    is_known = (freedom > epsilon(y) ** (2 / 3)) | (least_freedom == 0)
    residuals = rest + (lost * amplitudes) @ columns
    return Shrunk(kept * amplitudes, residuals, jnp.where(is_known, freedom, 0), kept.sum(1))


@shrink.defjvp
def _vary(primals: tuple[Array, ...], tangents: tuple[Array, ...]) -> tuple[Shrunk, Shrunk]:
    return shrink(*primals), jax.jvp(_shrink_nearly_orthogonal, primals, tangents)[1]


def _shrink_nearly_orthogonal(columns: Array, y: Array, weights: Array, penalties: Array) -> Shrunk:
    """`shrink` to third order in any change, which may well spoil the orthogonality."""
    gram = (weights * columns) @ columns.T

    def fit(penalty: Array) -> Shrunk:
        matrix = gram + jnp.diag(penalty)
        inverse = jnp.diag(divide(1, lax.stop_gradient(jnp.diag(matrix))))
        for _ in range(2):  # Newton's iteration for an inverse
            inverse = 2 * inverse - inverse @ matrix @ inverse
        amplitudes = inverse @ (columns @ (weights * y))
        leverages = weights * (columns * (inverse @ columns)).sum(0)
        return Shrunk(amplitudes, y - amplitudes @ columns, 1 - leverages, leverages.sum())

    return jax.vmap(fit)(penalties)


def _one_by_one(factorise: Callable[[Array], Any], matrix: Array) -> Any:
    """Under `vmap`, a loop on a CPU, where batched LAPACK calls can deadlock JAX 0.10."""
    on_cpu = jax.custom_batching.sequential_vmap(factorise)
    # LAPACK need not return at all from NaN, and the caller has a status for it.
    matrix = jnp.where(jnp.isfinite(matrix), matrix, 0)
    return lax.platform_dependent(matrix, cpu=on_cpu, default=factorise)


@jax.custom_batching.custom_vmap
def _in_any_member(flag: Array) -> Array:
    """One flag for a whole `vmap`, so that a `cond` on it can still skip its branch."""
    return flag.any()


@_in_any_member.def_vmap
def _over_members(_: int, __: list[bool], flags: Array) -> tuple[Array, bool]:
    return _in_any_member(flags), False
