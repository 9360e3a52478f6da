"""Unions of intervals, with or without a target and label noise."""

from collections.abc import Sequence
from typing import Any, ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from vjax import capacity
from vjax._numerics import Numbers, checks
from vjax.problems import _interval_brackets as brackets
from vjax.problems._columns import running_sum
from vjax.problems._interval_scans import Minimisers, Rises, no_profile, scan_longest, scan_profile
from vjax.problems._pieces import Pieces
from vjax.problems._problem import Request, envelope_excess, relative_squared, shown
from vjax.problems._stream import NOISE, Chunk, OnTheLine, fold

_LARGEST_EXACT_N = 10_000  # the profile takes n^2 k steps a trial
_LARGEST_CONSISTENT_N = 10_000_000  # the longest of more gaps is too rare for 31 random bits
_ENVELOPES = ("envelope", "envelope_low", "envelope_high")


class Intervals(OnTheLine):
    """Unions of at most k intervals. For k = 1 and no noise, ``two_sided`` is Kuiper's statistic.

    ``relative`` and ``envelope`` are exact, and can take n^2 k steps a trial. Their ``_low`` and
    ``_high`` brackets take n k. The ERM rule changes its answer in the middle of a gap, and only
    where that saves an error.

    Args:
        k: The most intervals in a rule.
        noise: The probability that a label is flipped.
        target: Up to k disjoint intervals, such as ``[(0.2, 0.5)]``, in which the label before
            the noise is 1. By default it is 0 everywhere.
    """

    brackets: ClassVar[tuple[str, ...]] = ("relative", "envelope")

    k: int = eqx.field(static=True)
    is_noisy: bool = eqx.field(static=True)
    noise: Numbers
    target: Numbers

    def __init__(
        self, k: int = 1, noise: Numbers = 0.0, target: Sequence[Sequence[float]] = ()
    ) -> None:
        self.k = checks.Size(1, 1000).accept("k", k)
        self.noise = NOISE.store("noise", noise, scalar=True)
        self.is_noisy = isinstance(noise, jax.core.Tracer) or bool(noise > 0)
        ends = np.asarray(checks.PROBABILITY.store("each end of the target", target))
        if ends.size and (
            ends.shape[1:] != (2,) or len(ends) > self.k or (np.diff(ends.ravel()) <= 0).any()
        ):
            raise ValueError(
                f"target must list at most k = {self.k} disjoint intervals from left to right, "
                "such as [[0.2, 0.5]]."
            )
        self.target = ends.reshape(-1, 2)

    def __repr__(self) -> str:
        noise = f", noise={shown(self.noise)}" if self.is_noisy else ""
        pairs = ", ".join(f"({shown(low)}, {shown(high)})" for low, high in self.target)
        return f"Intervals(k={self.k}{noise}{f', target=[{pairs}]' if pairs else ''})"

    @property
    def capacity(self) -> capacity.Capacity:
        return capacity.Intervals(self.k)

    @property
    def _is_all_zeros(self) -> bool:
        """Whether every label is 0, which allows some short cuts."""
        return not self.is_noisy and not len(self.target)

    def refusal(self, statistic: str, n: int) -> str | None:
        if statistic in self.brackets and n > _LARGEST_EXACT_N:
            return f"above n = {_LARGEST_EXACT_N:,} ask for {statistic}_low and {statistic}_high"
        if statistic == "consistent" and n > _LARGEST_CONSISTENT_N:
            return f"the longest gaps are resolved up to n = {_LARGEST_CONSISTENT_N:,}"
        return super().refusal(statistic, n)

    def _draw(self, key: Array, n: Array, request: Request, envelopes: Any) -> dict[str, Array]:
        found = self._from_rises(key, n, request, envelopes)
        if request.wants("consistent", "erm_gap", "erm_excess"):
            found |= self._from_minimisers(key, n, request)
        if request.wants("relative", "envelope"):
            found |= self._from_profiles(key, n, request, envelopes, found)
        return found

    def _fold(self, update: Any, state: Any, key: Array, n: Array, request: Request) -> Any:
        def on_pieces(state: Any, chunk: Chunk) -> Any:
            return update(state, chunk, Pieces.of(chunk, n * self.target.ravel()))

        noise = self.noise if self.is_noisy else None
        return fold(on_pieces, state, key, n, request.trials, noise)

    def _risk(self, missed: Array, n: Array) -> Array:
        """The risk, in counts, of a rule that differs from the target on this length."""
        return n * self.noise + (1 - 2 * self.noise) * missed

    def _from_rises(
        self, key: Array, n: Array, request: Request, envelopes: Any
    ) -> dict[str, Array]:
        """A rule's a R - nu is that of the empty rule plus a walk's rises over its intervals."""
        slopes = brackets.slopes(n, request.wants(*_ENVELOPES))
        target, none = n * self.target, Rises.none(self.k, request.trials)
        has_target = len(target) > 0

        def update(state: tuple[Array, dict], chunk: Chunk, pieces: Pieces) -> tuple[Array, dict]:
            so_far, rises = state
            pieces = pieces.cut()
            place = chunk.origin() + pieces.edges
            covered = sum(jnp.clip(place, low, high) - low for low, high in target)
            risk = (1 - 2 * self.noise) * (place - 2 * covered)
            added = chunk.passed if self._is_all_zeros else running_sum(pieces.weights)
            errors = so_far + added

            def walk(rises: Rises, slope: Any, sign: int = 1) -> Rises:
                left, right = slope * risk[:-1] - errors[:-1], slope * risk[1:] - errors[:-1]
                if has_target:
                    levels = sign * jnp.stack([left, right], 1).reshape(-1, request.trials)
                    return rises.scan(levels, levels)
                # The walk climbs across every gap, so only one end of each is worth trying.
                if sign > 0:
                    return rises.scan(left, right)
                return rises.scan(-right, errors[1:] - risk[1:])

            walks = {
                "above": lambda rises: walk(rises, 1),
                "below": lambda rises: walk(rises, 1, sign=-1),
                "support": lambda rises: lax.map(lambda pair: walk(*pair), (rises, slopes)),
            }
            rises = {name: walks[name](value) for name, value in rises.items()}
            return so_far + added[-1].astype(jnp.int32), rises

        start = {"above": none}
        if request.wants("two_sided"):
            start["below"] = none
        if request.wants("relative_low", "relative_high", *_ENVELOPES):
            start["support"] = jax.vmap(lambda _: none)(slopes)
        change, rises = self._fold(
            update, (jnp.zeros(request.trials, jnp.int32), start), key, n, request
        )

        empty_risk, empty_errors = self._risk(jnp.diff(target).sum(), n), (n - change) // 2
        found = {"one_sided": (empty_risk - empty_errors + rises["above"].total) / n}
        if "below" in rises:
            below = (empty_errors - empty_risk + rises["below"].total) / n
            found["two_sided"] = jnp.maximum(found["one_sided"], below)
        if "support" in rises:
            support = slopes[:, None] * empty_risk - empty_errors + rises["support"].total
            found["relative_low"], found["relative_high"] = brackets.relative(support, n)
            if request.wants(*_ENVELOPES):
                ends = brackets.envelope_failures(support, n, envelopes)
                found["envelope_low"], found["envelope_high"] = ends
        return found

    def _from_minimisers(self, key: Array, n: Array, request: Request) -> dict[str, Array]:
        def scanned(scan: Any, start: Any) -> Any:
            return self._fold(lambda state, _, pieces: scan(state, pieces), start, key, n, request)

        def minimiser(scan: Any) -> tuple[Array, Array]:
            rules = scanned(scan, Minimisers.none(self.k, request.trials))
            return rules.errors[-1], rules.missed[-1]

        found = {}
        if request.wants("consistent") and self._is_all_zeros:
            found["consistent"] = (
                scanned(scan_longest, jnp.zeros((self.k, request.trials))).sum(0) / n
            )
        elif request.wants("consistent"):
            errors, missed = minimiser(Minimisers.scan_worst)
            found["consistent"] = jnp.where(errors == 0, self._risk(missed, n), 0) / n
        if request.wants("erm_gap", "erm_excess"):
            errors, missed = minimiser(Minimisers.scan_midway)
            found["erm_gap"] = (self._risk(missed, n) - errors) / n
            found["erm_excess"] = (1 - 2 * self.noise) * missed / n
        return found

    def _from_profiles(
        self, key: Array, n: Array, request: Request, envelopes: Any, found: dict[str, Array]
    ) -> dict[str, Array]:
        """Find the greatest risk at each count of errors, for one trial at a time."""
        errors = jnp.arange(request.width)[:, None]

        def settle(trial: Array) -> dict[str, Array]:
            def update(profile: Array, chunk: Chunk, pieces: Pieces) -> Array:
                def own(array: Array) -> Array:
                    return lax.dynamic_slice_in_dim(array, trial % array.shape[1], 1, axis=1)

                return scan_profile(profile, Pieces(*map(own, pieces)))

            missed = self._fold(update, no_profile(self.k, request.width), key, n, request)[-1]
            risk = jnp.where(missed > -jnp.inf, self._risk(missed, n), -1)[:, None]
            exact = {"relative": jnp.sqrt(relative_squared(risk - errors, risk)[0] / n)}
            if request.wants("envelope"):
                exact["envelope"] = envelope_excess(envelopes, risk, errors)[:, 0] > 0
            return exact

        def settle_if_open(trial: Array) -> dict[str, Array]:
            low, high = found["envelope_low"][:, trial], found["envelope_high"][:, trial]
            is_open = jnp.any(low != high)
            return {"envelope": lax.cond(is_open, lambda: settle(trial)["envelope"], lambda: low)}

        each = settle if request.wants("relative") else settle_if_open
        return jax.tree.map(jnp.transpose, lax.map(each, jnp.arange(request.trials)))
