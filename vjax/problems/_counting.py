"""Samples that are only counts, and the statistics of rules whose errors have been counted."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float

from vjax.problems._problem import envelope_excess, relative_squared

_DRAWS_PER_STEP = 64
_DRAWS_PER_BINOMIAL = 12  # roughly what one binomial variate costs


def expected_count(risks: Array, n: Array) -> Array:
    """n times the risk, made whole where only rounding says otherwise, so that ties stay ties."""
    count = n * risks
    is_whole = abs(count - jnp.round(count)) <= 4 * jnp.finfo(count.dtype).eps * count
    return jnp.where(is_whole, jnp.round(count), count)


def multinomial(key: Array, n: Array, chances: Array, trials: int) -> Float[Array, "cells trials"]:
    """How many of n points fall in each cell. The cost does not grow beyond a few n per cell."""
    cells = len(chances)

    def by_cell() -> Array:
        shares = chances / jnp.cumsum(chances[::-1])[::-1]

        def take(left: Array, cell: tuple[Array, Array]) -> tuple[Array, Array]:
            taken = jax.random.binomial(cell[0], left, jnp.minimum(cell[1], 1), dtype=float)
            return left - taken, taken

        return lax.scan(take, jnp.full(trials, n, float), (jax.random.split(key, cells), shares))[1]

    def by_point() -> Array:
        edges, is_equal = jnp.cumsum(chances)[:-1], jnp.all(chances == chances[0])

        def add(step: Array, counts: Array) -> Array:
            u = jax.random.uniform(jax.random.fold_in(key, step), (_DRAWS_PER_STEP, trials), float)
            cell = lax.cond(
                is_equal,
                lambda: jnp.minimum(u * cells, cells - 1).astype(jnp.int32),
                lambda: jnp.searchsorted(edges, u, "right").astype(jnp.int32),
            )
            is_drawn = step * _DRAWS_PER_STEP + jnp.arange(_DRAWS_PER_STEP) < n
            return counts.at[cell, jnp.arange(trials)].add(is_drawn[:, None].astype(float))

        return lax.fori_loop(0, -(-n // _DRAWS_PER_STEP), add, jnp.zeros((cells, trials)))

    return lax.cond(n > _DRAWS_PER_BINOMIAL * cells, by_cell, by_point)


def statistics_of_rules(
    risks: Float[Array, "rules #trials"],
    errors: Float[Array, "rules trials"],
    n: Array,
    envelopes: Any,
) -> dict[str, Array]:
    """Every statistic of a finite class. The ERM rule is the first with the fewest errors."""
    risk = jnp.broadcast_to(expected_count(risks, n), errors.shape)
    chosen = jnp.take_along_axis(risk, errors.argmin(0, keepdims=True), axis=0)[0]
    found = {
        "two_sided": abs(risk - errors).max(0) / n,
        "one_sided": (risk - errors).max(0) / n,
        "relative": jnp.sqrt(relative_squared(risk - errors, risk) / n),
        "consistent": jnp.where(errors == 0, risk, 0).max(0) / n,
        "erm_gap": (chosen - errors.min(0)) / n,
        "erm_excess": (chosen - risk.min(0)) / n,
    }
    if envelopes is not None:
        found["envelope"] = envelope_excess(envelopes, risk, errors) > 0
    return found
