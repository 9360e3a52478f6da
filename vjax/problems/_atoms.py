"""All subsets of a finite set of points."""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax import capacity
from vjax._numerics import Numbers, checks
from vjax.problems._counting import expected_count, multinomial, statistics_of_rules
from vjax.problems._finite import MOST_ROWS, block_size_for
from vjax.problems._problem import Problem, Request


class Atoms(Problem):
    """All subsets of h atoms, with every label 0. A trial costs the same at any n.

    The ERM rule tosses a coin for each atom that it has not seen.

    Args:
        h: The number of atoms, if they are equally likely.
        probabilities: Otherwise, the positive probability of each.
    """

    probabilities: Numbers
    is_equal: bool = eqx.field(static=True)

    def __init__(self, h: int | None = None, *, probabilities: Numbers = None) -> None:
        if (h is None) == (probabilities is None):
            raise ValueError("give Atoms either h or probabilities.")
        if h is not None:
            probabilities = np.full(checks.Size(1, MOST_ROWS).accept("h", h), 1 / h)
        chances = checks.POSITIVE.store("each probability", probabilities)
        if chances.ndim != 1 or not 1 <= len(chances) <= MOST_ROWS:
            raise ValueError(f"probabilities must list 1 to {MOST_ROWS:,} numbers.")
        checks.require(abs(chances.sum() - 1) < 1e-5, "probabilities must sum to 1.")
        self.probabilities = chances / chances.sum()
        is_traced = isinstance(chances, jax.core.Tracer)
        self.is_equal = not is_traced and bool((chances == chances[0]).all())

    def __repr__(self) -> str:
        return f"Atoms(h={len(self.probabilities)}{'' if self.is_equal else ', unequal'})"

    @property
    def capacity(self) -> capacity.Capacity:
        return capacity.Atoms(len(self.probabilities))

    def refusal(self, statistic: str, n: int) -> str | None:
        if statistic == "envelope" and not self.is_equal:
            return "with unequal atoms the worst rule solves a knapsack problem"
        return super().refusal(statistic, n)

    def _block_size(self, n: int) -> int:
        return block_size_for(len(self.probabilities))

    def _draw(self, key: Array, n: Array, request: Request, envelopes: Any) -> dict[str, Array]:
        sample_key, coin_key = jax.random.split(key)
        counts = multinomial(sample_key, n, self.probabilities, request.trials)
        chances = self.probabilities[:, None]
        shortfall = jnp.maximum(expected_count(chances, n) - counts, 0).sum(0) / n
        unseen = jnp.where(counts == 0, chances, 0)
        guessed = (unseen * jax.random.bernoulli(coin_key, 0.5, counts.shape)).sum(0)

        # The extreme rules take atoms in order, from the most under-represented.
        order = jnp.argsort(counts / chances, axis=0)
        risks = jnp.cumsum(self.probabilities[order], axis=0)
        errors = jnp.cumsum(jnp.take_along_axis(counts, order, axis=0), axis=0)
        return statistics_of_rules(risks, errors, n, envelopes) | {
            "two_sided": shortfall,
            "one_sided": shortfall,
            "consistent": unseen.sum(0),
            "erm_gap": guessed,
            "erm_excess": guessed,
        }
