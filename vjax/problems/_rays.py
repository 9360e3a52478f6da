"""Rays and stumps, with every label 0: the loss of a rule is the indicator of its set."""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array, lax

from vjax import capacity
from vjax._numerics import checks
from vjax.problems._columns import column_max
from vjax.problems._problem import Request, envelope_excess, relative_squared
from vjax.problems._stream import Chunk, OnTheLine, fold, keep_largest, no_maxima


def _maxima(deviation: Array, risk: Array, errors: Array, envelopes: Any) -> dict[str, Array]:
    """The suprema over one rule per gap, the one with the greatest risk for its errors."""
    return {
        "one_sided": column_max(deviation),
        "relative": relative_squared(deviation, risk),
        "consistent": column_max(jnp.where(errors == 0, risk, 0)),
        "envelope": None if envelopes is None else envelope_excess(envelopes, risk, errors),  # type: ignore[dict-item]
    }


def _leftward(chunk: Chunk, envelopes: Any) -> dict[str, Array]:
    """Sets x < a, with a at the right end of each gap."""
    deviation = chunk.lead + (chunk.edges[1:] - chunk.passed[:-1])
    errors = chunk.start + chunk.passed[:-1].astype(jnp.int32)
    return _maxima(deviation, chunk.origin() + chunk.edges[1:], errors, envelopes)


def _rightward(chunk: Chunk, n: Array, envelopes: Any) -> dict[str, Array]:
    """Sets x > a, with a at the left end of each gap."""
    deviation = (chunk.passed[:-1] - chunk.edges[:-1]) - chunk.lead
    errors = n - chunk.start - chunk.passed[:-1].astype(jnp.int32)
    return _maxima(deviation, errors + deviation, errors, envelopes)


def _start(request: Request, envelopes: Any, **more: bool) -> dict[str, Array]:
    wanted = {
        "one_sided": True,
        "relative": request.wants("relative"),
        "consistent": request.wants("consistent", "erm_gap", "erm_excess"),
        "envelope": request.wants("envelope"),
    }
    return no_maxima(wanted | more, request.trials, envelopes)


def _finish(maxima: dict[str, Array], n: Array) -> dict[str, Array]:
    found = {name: value / n for name, value in maxima.items()}
    found["two_sided"] = jnp.maximum(found["one_sided"], found.get("complement", 0))
    if "relative" in found:
        found["relative"] = jnp.sqrt(found["relative"])
    if "envelope" in found:
        found["envelope"] = found["envelope"] > 0
    if "consistent" in found:
        found["erm_gap"] = found["erm_excess"] = found["consistent"] / 2
    return found


class Rays(OnTheLine):
    """The sets x <= a. The two-sided statistic is Kolmogorov and Smirnov's.

    The ERM rule ends halfway to the first point.
    """

    def __repr__(self) -> str:
        return "Rays()"

    @property
    def capacity(self) -> capacity.Capacity:
        return capacity.Chain()

    def _draw(self, key: Array, n: Array, request: Request, envelopes: Any) -> dict[str, Array]:
        def update(maxima: dict[str, Array], chunk: Chunk) -> dict[str, Array]:
            complement = _rightward(chunk, n, None)["one_sided"]
            return keep_largest(maxima, _leftward(chunk, envelopes) | {"complement": complement})

        start = _start(request, envelopes, complement=request.wants("two_sided"))
        return _finish(fold(update, start, key, n, request.trials), n)


class Stumps(OnTheLine):
    """The sets x_i <= a and their complements, on independent coordinates.

    The ERM rule takes the widest empty end of any coordinate, halfway to its nearest point.
    """

    dimension: int = eqx.field(static=True)

    def __init__(self, dimension: int) -> None:
        self.dimension = checks.Size(1, 1e6).accept("dimension", dimension)

    def __repr__(self) -> str:
        return f"Stumps(dimension={self.dimension})"

    @property
    def capacity(self) -> capacity.Capacity:
        return capacity.Stumps(self.dimension)

    def _block_size(self, n: int) -> int:
        return super()._block_size(n * self.dimension)

    def _draw(self, key: Array, n: Array, request: Request, envelopes: Any) -> dict[str, Array]:
        def update(maxima: dict[str, Array], chunk: Chunk) -> dict[str, Array]:
            maxima = keep_largest(maxima, _leftward(chunk, envelopes))
            return keep_largest(maxima, _rightward(chunk, n, envelopes))

        def add_coordinate(number: Array, maxima: dict[str, Array]) -> dict[str, Array]:
            return fold(update, maxima, jax.random.fold_in(key, number), n, request.trials)

        start = _start(request, envelopes)
        return _finish(lax.fori_loop(0, self.dimension, add_coordinate, start), n)
