"""Threshold classifiers under label noise."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from vjax import capacity
from vjax._numerics import Numbers, checks
from vjax.problems._columns import column_max, larger, running_sum
from vjax.problems._problem import Request, envelope_excess, relative_squared, shown
from vjax.problems._stream import (
    NOISE,
    Chunk,
    OnTheLine,
    fold,
    keep_largest,
    no_maxima,
)


class _Gaps(NamedTuple):
    """The thresholds within one gap make the same errors."""

    left: Array  # the ends of each gap, measured from the target
    right: Array
    extra_errors: Array  # beyond those of the threshold where the chunk begins
    change: Array  # in the errors, across the chunk

    @property
    def farthest(self) -> Array:
        return larger(-self.left, self.right)

    @property
    def nearest(self) -> Array:
        return larger(larger(self.left, -self.right), jnp.zeros(()))


class _Best(NamedTuple):
    """The first gap with the fewest errors."""

    extra_errors: Array
    left: Array
    right: Array

    def update(self, gaps: _Gaps, so_far: Array) -> "_Best":
        fewest = -column_max(-gaps.extra_errors)
        left, right = (
            -column_max(jnp.where(gaps.extra_errors == fewest, -end, -jnp.inf)) for end in gaps[:2]
        )
        new = _Best(so_far + fewest.astype(jnp.int32), left, right)
        is_better = new.extra_errors < self.extra_errors
        return _Best(*(jnp.where(is_better, a, b) for a, b in zip(new, self, strict=True)))


class Thresholds(OnTheLine):
    """The rules 1[x > t], where the label is 1[x > target], flipped with probability `noise`.

    The risk of t is noise + (1 - 2 noise) |t - target|. The ERM rule is the middle of the first
    gap with the fewest errors.
    """

    noise: Numbers
    target: Numbers

    def __init__(self, noise: Numbers = 0.0, target: Numbers = 0.5) -> None:
        self.noise = NOISE.store("noise", noise, scalar=True)
        self.target = checks.PROBABILITY.store("target", target, scalar=True)

    def __repr__(self) -> str:
        return f"Thresholds(noise={shown(self.noise)}, target={shown(self.target)})"

    @property
    def capacity(self) -> capacity.Capacity:
        return capacity.Rays()

    def _gaps(self, chunk: Chunk, n: Array) -> _Gaps:
        edges = chunk.origin(n * self.target) + chunk.edges
        # Moving the threshold past a point adds an error if its label is 1, and mends one if 0.
        steps = jnp.where((edges[1:] > 0) != chunk.flipped, 1.0, -1.0) * chunk.has_point
        extra = running_sum(steps)
        return _Gaps(edges[:-1], edges[1:], extra[:-1], extra[-1].astype(jnp.int32))

    def _draw(self, key: Array, n: Array, request: Request, envelopes: Any) -> dict[str, Array]:
        trials, floor, slope = request.trials, n * self.noise, 1 - 2 * self.noise

        def update(state: tuple[Any, ...], chunk: Chunk) -> tuple[Any, ...]:
            so_far, maxima, best = state
            gaps = self._gaps(chunk, n)
            new = {
                "above": column_max(slope * gaps.farthest - gaps.extra_errors) - so_far,
                "below": column_max(gaps.extra_errors - slope * gaps.nearest) + so_far,
            }
            best = best and best.update(gaps, so_far)
            return so_far + gaps.change, keep_largest(maxima, new), best

        none = jnp.zeros(trials, jnp.int32)
        maxima = no_maxima({"above": True, "below": request.wants("two_sided")}, trials, None)
        needs_best = request.wants("consistent", "erm_gap", "erm_excess")
        best = _Best(none + 1, jnp.zeros(trials), jnp.zeros(trials)) if needs_best else None
        change, maxima, best = fold(update, (none, maxima, best), key, n, trials, self.noise)

        zeros = (n - change) // 2  # the labels that are 0: the errors of the threshold at 0
        above = floor - zeros + maxima["above"]
        found = {
            "one_sided": above / n,
            "two_sided": jnp.maximum(above, maxima.get("below", -jnp.inf) + (zeros - floor)) / n,
        }
        if best:
            errors, excess = zeros + best.extra_errors, slope * abs(best.left + best.right) / 2
            worst = floor + slope * jnp.maximum(-best.left, best.right)
            found["consistent"] = jnp.where(errors == 0, worst, 0) / n
            found["erm_gap"], found["erm_excess"] = (floor - errors + excess) / n, excess / n
        if request.wants("relative", "envelope"):
            found |= self._second_pass(key, n, request, envelopes, zeros)
        return found

    def _second_pass(
        self, key: Array, n: Array, request: Request, envelopes: Any, zeros: Array
    ) -> dict[str, Array]:
        """These need each rule's errors, which are known only once all labels have been seen."""

        def update(state: tuple[Any, ...], chunk: Chunk) -> tuple[Any, ...]:
            so_far, maxima = state
            gaps = self._gaps(chunk, n)
            risk = n * self.noise + (1 - 2 * self.noise) * gaps.farthest
            errors = so_far + gaps.extra_errors
            new = {"relative": relative_squared(risk - errors, risk)}
            if envelopes is not None:
                new["envelope"] = envelope_excess(envelopes, risk, errors)
            return so_far + gaps.change, keep_largest(maxima, new)

        wanted = {name: request.wants(name) for name in ("relative", "envelope")}
        start = zeros.astype(jnp.int32), no_maxima(wanted, request.trials, envelopes)
        _, maxima = fold(update, start, key, n, request.trials, self.noise)
        return {
            name: value > 0 if name == "envelope" else jnp.sqrt(value / n)
            for name, value in maxima.items()
        }
