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
from vjax.problems import _support
from vjax.problems._columns import running_sum
from vjax.problems._interval_scans import Minimisers, Rises, no_profile, scan_longest, scan_profile
from vjax.problems._pieces import Pieces
from vjax.problems._problem import Request, shown
from vjax.problems._stream import NOISE, Chunk, OnTheLine, fold

_LARGEST_EXACT_N = 10_000  # the profile takes n^2 k steps a trial
_LARGEST_CONSISTENT_N = 10_000_000  # the longest of more gaps is too rare for 31 random bits
_ENVELOPES = ("envelope", "envelope_low", "envelope_high")


class Intervals(OnTheLine):
    """Unions of at most k intervals. For k = 1 and no noise, ``two_sided`` is Kuiper's statistic.

    A trial takes n k steps. So does the bracket from ``envelope_low`` to ``envelope_high``; in the
    few trials where it is open, ``envelope`` takes n^2 k. The ERM rule changes its answer in the
    middle of a gap, and only where that saves an error.

    Args:
        k: The most intervals in a rule.
        noise: The probability that a label is flipped.
        target: Up to k disjoint intervals, such as ``[(0.2, 0.5)]``, in which the label before
            the noise is 1. By default it is 0 everywhere.
    """

    brackets: ClassVar[tuple[str, ...]] = ("envelope",)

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

    def _block_size(self, n: int) -> int:
        return min(super()._block_size(n), 2**20 // self.k)

    def _draw(self, key: Array, n: Array, request: Request, envelopes: Any) -> dict[str, Array]:
        is_audited = request.wants(*_ENVELOPES)
        needs_slopes = is_audited or request.wants("relative")
        slopes = _support.slopes(n, is_audited) if needs_slopes else jnp.ones(1)
        support, below = self._support(key, n, request, slopes[:, None], request.wants("two_sided"))
        found = {"one_sided": support[0] / n, "two_sided": jnp.maximum(support[0], below) / n}
        if request.wants("relative"):
            found["relative"] = _support.relative(
                support, n, lambda slope: self._support(key, n, request, slope[None])[0][0]
            )
        if is_audited:
            low, high = _support.envelope_failures(support, n, envelopes)
            found["envelope_low"], found["envelope_high"] = low, high
            if request.wants("envelope"):
                found["envelope"] = self._settled(key, n, request, envelopes, low, high)
        return found | self._from_minimisers(key, n, request)

    def _fold(self, update: Any, state: Any, key: Array, n: Array, request: Request) -> Any:
        def on_pieces(state: Any, chunk: Chunk) -> Any:
            return update(state, chunk, Pieces.of(chunk, n * self.target.ravel()))

        noise = self.noise if self.is_noisy else None
        return fold(on_pieces, state, key, n, request.trials, noise)

    def _risk(self, missed: Array, n: Array) -> Array:
        """The risk, in counts, of a rule that differs from the target on this length."""
        return n * self.noise + (1 - 2 * self.noise) * missed

    def _support(
        self, key: Array, n: Array, request: Request, slopes: Array, both_sides: bool = False
    ) -> tuple[Array, Array]:
        """sup(a R - nu) for each row of slopes a, and with `both_sides` sup(nu - R), in counts.

        A rule's a R - nu is that of the empty rule plus a walk's rises over its intervals.
        """
        target, none = n * self.target, Rises.none(self.k, request.trials)
        has_target = len(target) > 0

        def update(state: tuple[Any, ...], chunk: Chunk, pieces: Pieces) -> tuple[Any, ...]:
            so_far, above, below = state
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

            if len(slopes) == 1:  # a loop of one step would still copy the state in and out
                above = jax.vmap(walk)(above, slopes)
            else:
                above = lax.map(lambda pair: walk(*pair), (above, slopes))
            below = walk(below, 1, sign=-1) if both_sides else below
            return so_far + added[-1].astype(jnp.int32), above, below

        start = jnp.zeros(request.trials, jnp.int32), jax.vmap(lambda _: none)(slopes), none
        change, above, below = self._fold(update, start, key, n, request)
        empty_risk, empty_errors = self._risk(jnp.diff(target).sum(), n), (n - change) // 2
        return (
            slopes * empty_risk - empty_errors + above.total,
            empty_errors - empty_risk + below.total,
        )

    def _from_minimisers(self, key: Array, n: Array, request: Request) -> dict[str, Array]:
        def scanned(scan: Any, start: Any) -> Any:
            return self._fold(lambda state, _, pieces: scan(state, pieces), start, key, n, request)

        def minimiser(scan: Any) -> tuple[Array, Array]:
            rules = scanned(scan, Minimisers.none(self.k, request.trials))
            return rules.errors[-1], rules.missed[-1]

        found = {}
        if request.wants("consistent") and self._is_all_zeros:
            longest = scanned(scan_longest, jnp.zeros((self.k, request.trials)))
            found["consistent"] = longest.sum(0) / n
        elif request.wants("consistent"):
            errors, missed = minimiser(Minimisers.scan_worst)
            found["consistent"] = jnp.where(errors == 0, self._risk(missed, n), 0) / n
        if request.wants("erm_gap", "erm_excess"):
            errors, missed = minimiser(Minimisers.scan_midway)
            found["erm_gap"] = (self._risk(missed, n) - errors) / n
            found["erm_excess"] = (1 - 2 * self.noise) * missed / n
        return found

    def _settled(
        self, key: Array, n: Array, request: Request, envelopes: Array, low: Array, high: Array
    ) -> Array:
        """Envelope failures. Where their bracket is open, find each error count's worst risk."""
        width = envelopes.shape[1]

        def exactly(trial: Array) -> Array:
            def own(array: Array) -> Array:
                return lax.dynamic_slice_in_dim(array, trial % array.shape[1], 1, axis=1)

            def update(profile: Array, chunk: Chunk, pieces: Pieces) -> Array:
                return scan_profile(profile, Pieces(*map(own, pieces)))

            missed = self._fold(update, no_profile(self.k, width), key, n, request)[-1]
            return jnp.any((missed > -jnp.inf) & (self._risk(missed, n) > envelopes), axis=1)

        def settle(trial: Array) -> Array:
            is_open = jnp.any(low[:, trial] != high[:, trial])
            return lax.cond(is_open, exactly, lambda trial: low[:, trial], trial)

        return lax.map(settle, jnp.arange(request.trials)).T
