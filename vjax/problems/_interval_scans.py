"""Dynamic programmes over unions of at most k intervals, which read a sample from left to right.

A rule passes through stages 0, 1, ..., 2k, and answers 1 in the odd ones. Each programme keeps
the best rule so far for each stage.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from vjax.problems._columns import larger, raised
from vjax.problems._pieces import Pieces


class Rises(NamedTuple):
    """The largest total rise of a walk from 0, over at most k disjoint stretches."""

    open: Float[Array, "k trials"]  # with the last stretch still open, less the walk's level
    closed: Float[Array, "k trials"]

    @classmethod
    def none(cls, k: int, trials: int) -> "Rises":
        return cls(jnp.zeros((k, trials)), jnp.zeros((k, trials)))

    def scan(self, openings: Array, closings: Array) -> "Rises":
        """Read levels in turn: one at which a stretch may open, then one at which it may close."""

        def step(rises: Rises, levels: tuple[Array, Array]) -> tuple[Rises, None]:
            earlier = jnp.pad(rises.closed[:-1], ((1, 0), (0, 0)))
            opened = raised(rises.open, earlier - levels[0])
            return Rises(opened, raised(rises.closed, opened + levels[1])), None

        return lax.scan(step, self, (openings, closings))[0]

    @property
    def total(self) -> Array:
        return self.closed[..., -1, :]


def scan_longest(longest: Float[Array, "k trials"], pieces: Pieces) -> Array:
    """Keep the k longest pieces, in falling order."""

    def insert(longest: Array, length: Array) -> tuple[Array, None]:
        longer = jnp.pad(longest[:-1], ((1, 0), (0, 0)), constant_values=jnp.inf)
        return raised(longest, -larger(-longer, -length)), None

    return lax.scan(insert, longest, jnp.diff(pieces.edges, axis=0))[0]


def _by_stage(values: Array, stages: int) -> Array:
    """Spread a value for answering 0 and one for answering 1 over the stages."""
    is_odd = (jnp.arange(stages) % 2 == 1).reshape(-1, *[1] * (values.ndim - 1))
    return jnp.where(is_odd, values[1], values[0])


def _is_wrong(weight: Array, stages: int) -> Array:
    return _by_stage(jnp.stack([weight < 0, weight > 0]), stages)


def _earlier_stage(values: Array) -> Array:
    return jnp.concatenate([values[:1], values[:-1]])


class Minimisers(NamedTuple):
    """For each stage, a rule with the fewest errors, and by what length it misses the target."""

    errors: Int[Array, "stages trials"]
    missed: Float[Array, "stages trials"]

    @classmethod
    def none(cls, k: int, trials: int) -> "Minimisers":
        # No rule begins inside an interval.
        errors = _by_stage(jnp.array([[0] * trials, [2**30] * trials], jnp.int32), 2 * k + 1)
        return cls(errors, jnp.zeros(errors.shape))

    def scan_midway(self, pieces: Pieces) -> "Minimisers":
        """Rules that change in the middle of a gap, and only if that saves an error."""
        left, right = pieces.edges[:-1], pieces.edges[1:]
        middle = (left + right) / 2

        def step(rules: Minimisers, row: tuple[Array, ...]) -> tuple[Minimisers, None]:
            first_half, second_half, weight = row
            rules = rules._cross(first_half)._advance(lambda new, old: jnp.bool(False))
            return rules._cross(second_half)._meet(weight), None

        rows = pieces.mistakes(left, middle), pieces.mistakes(middle, right), pieces.weights
        return lax.scan(step, self, rows)[0]

    def scan_worst(self, pieces: Pieces) -> "Minimisers":
        """Rules that change anywhere. Of those with equal errors, the riskiest is kept."""

        def step(rules: Minimisers, row: tuple[Array, Array]) -> tuple[Minimisers, None]:
            rules = rules._advance(jnp.greater)._cross(row[0])._advance(jnp.greater)
            return rules._meet(row[1]), None

        pieces = pieces.cut()
        rows = pieces.mistakes(pieces.edges[:-1], pieces.edges[1:]), pieces.weights
        return lax.scan(step, self, rows)[0]

    def _advance(self, wins_tie: Callable[[Array, Array], Array]) -> "Minimisers":
        errors, missed = map(_earlier_stage, self)
        wins = (errors < self.errors) | ((errors == self.errors) & wins_tie(missed, self.missed))
        return Minimisers(jnp.minimum(errors, self.errors), jnp.where(wins, missed, self.missed))

    def _cross(self, mistakes: Array) -> "Minimisers":
        return Minimisers(self.errors, self.missed + _by_stage(mistakes, len(self.errors)))

    def _meet(self, weight: Array) -> "Minimisers":
        return Minimisers(self.errors + _is_wrong(weight, len(self.errors)), self.missed)


def no_profile(k: int, width: int) -> Float[Array, "stages width"]:
    return jnp.full((2 * k + 1, width), -jnp.inf, float).at[:, 0].set(0)


def scan_profile(profile: Float[Array, "stages width"], pieces: Pieces) -> Array:
    """For one trial: the longest miss of the target at each stage and each count of errors."""
    stages = len(profile)

    def advance(profile: Array) -> Array:
        return larger(profile, _earlier_stage(profile))

    def step(profile: Array, row: tuple[Array, Array]) -> tuple[Array, None]:
        profile = advance(advance(profile) + _by_stage(row[0], stages))
        shifted = jnp.pad(profile[:, :-1], ((0, 0), (1, 0)), constant_values=-jnp.inf)
        return jnp.where(_is_wrong(row[1], stages), shifted, profile), None

    pieces = pieces.cut()
    rows = pieces.mistakes(pieces.edges[:-1], pieces.edges[1:]), pieces.weights
    return lax.scan(step, profile, rows)[0]
