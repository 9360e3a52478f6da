"""An ordered uniform sample, produced from left to right with no sort and no array of n.

The n + 1 gaps between the points are exponential variates divided by their sum. A chunk of gaps
needs only the total of those still to come, and that is a single gamma variate.

Lengths are in units of 1/n, so that they compare directly with counts of points.
"""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, TypeVar

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from vjax._numerics import block_size, checks
from vjax.problems import _random
from vjax.problems._problem import Problem

ROWS = 64
State = TypeVar("State")

NOISE = checks.Check(
    "0, or from 1e-6 (the rarest flip that 31 random bits give at the right rate) to 0.5",
    lambda p: (p == 0) | ((p >= 1e-6) & (p <= 0.5)),
)


class Chunk(NamedTuple):
    """Consecutive gaps of every trial's sample, each followed by a point.

    The last gap of a sample has no point, and the rows after it have no length either.
    """

    start: Int[Array, ""]  # the number of points in earlier chunks
    points: Int[Array, ""]  # the number in this one
    lead: Float[Array, " trials"]  # where the chunk begins, less `start`
    edges: Float[Array, "rows+1 trials"]  # the ends of the gaps, from where the chunk begins
    flipped: Bool[Array, "rows trials"] | None  # which labels the noise has flipped

    @property
    def passed(self) -> Float[Array, "rows+1 1"]:
        """The number of this chunk's points up to each edge, the one on it included."""
        return jnp.minimum(jnp.arange(ROWS + 1), self.points).astype(float)[:, None]

    @property
    def has_point(self) -> Bool[Array, "rows 1"]:
        return (jnp.arange(ROWS) < self.points)[:, None]

    def origin(self, mark: Any = 0.0) -> Array:
        """Where the chunk begins, measured from `mark`, with full precision close to it."""
        return (self.start - mark) + self.lead


class OnTheLine(Problem):
    """A problem whose points are uniform on [0, 1], and so stand for any continuous law."""

    precision: ClassVar[str] = "float32"
    largest_n: ClassVar[float] = 1e8

    def _block_size(self, n: int) -> int:
        # Narrow blocks cost more per point, but spare a few trials of a huge sample the wait.
        return block_size(512 if n <= 250_000 else 128)


def fold(
    update: Callable[[State, Chunk], State],
    state: State,
    key: Array,
    n: Array,
    trials: int,
    noise: Array | None = None,
) -> State:
    """Pass the chunks of `trials` samples through `update`. One key always gives the same ones."""
    n = n.astype(jnp.int32)

    def add_gap(row: Array, drawn: tuple[Array, ...]) -> tuple[Array, ...]:
        generators, total, sums = drawn
        generators, word = _random.next_word(generators)
        if noise is None:
            total += _random.exponential(word)
        else:
            # The sign of a running sum carries the flip, which spares a second output.
            gap, is_flipped = _random.exponential_and_coin(word, noise)
            total = (abs(total) + gap) * jnp.where(is_flipped, -1, 1)
        return generators, total, lax.dynamic_update_index_in_dim(sums, total, row + 1, 0)

    def add_chunk(number: Array, carry: tuple[Any, ...]) -> tuple[Any, ...]:
        generators, sums, lead, state = carry
        start = number * ROWS
        gaps = jnp.minimum(n + 1 - start, ROWS)
        generators, total, sums = lax.fori_loop(0, gaps, add_gap, (generators, sums[0], sums))
        generators, to_come = _random.gamma(generators, n + 1 - start - gaps)
        scale = (n - start - lead) / (abs(total) + to_come)
        edges = scale * abs(jnp.where(jnp.arange(ROWS + 1)[:, None] <= gaps, sums, total))
        flipped = None if noise is None else jnp.signbit(sums[1:])
        state = update(state, Chunk(start, jnp.minimum(n - start, ROWS), lead, edges, flipped))
        return generators, sums, lead + (scale * abs(total) - ROWS), state

    sums = jnp.zeros((ROWS + 1, trials))
    carry = _random.seed_generators(key, trials), sums, sums[0], state
    return lax.fori_loop(0, n // ROWS + 1, add_chunk, carry)[-1]


def keep_largest(old: dict[str, Array], new: dict[str, Array]) -> dict[str, Array]:
    """Update running maxima. What `old` does not track is never computed."""
    return {name: jnp.maximum(value, new[name]) for name, value in old.items()}


def no_maxima(wanted: dict[str, bool], trials: int, envelopes: Array | None) -> dict[str, Array]:
    """The start of the running maxima that are wanted. Envelopes have a row each."""
    return {
        name: jnp.full((len(envelopes), trials) if name == "envelope" else trials, -jnp.inf, float)  # type: ignore[arg-type]
        for name, is_wanted in wanted.items()
        if is_wanted
    }
