"""Classes whose rules can be listed."""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax import capacity
from vjax._numerics import Numbers, block_size, checks
from vjax.problems._counting import multinomial, statistics_of_rules
from vjax.problems._problem import Problem, Request, shown

MOST_ROWS = 1_000_000


def block_size_for(rows: int) -> int:
    """Trials per block, for a problem that holds an array with this many rows per trial."""
    return min(block_size(int(np.clip(2**18 // rows, 8, 1024))), max(2**26 // rows, 8))


class IndependentRules(Problem):
    """Rules that err independently of each other: the case where a union bound is nearly tight.

    Args:
        risks: The risk of each rule, or one risk for them all.
        size: The number of rules, if they share one risk.
    """

    risks: Numbers

    def __init__(self, risks: Numbers, size: int | None = None) -> None:
        risks = checks.PROBABILITY.store("each risk", risks)
        if size is not None and risks.ndim:
            raise ValueError("give a list of risks, or one risk and a size, but not both.")
        if risks.ndim > 1 or not 1 <= risks.size <= MOST_ROWS:
            raise ValueError(
                f"risks must list 1 to {MOST_ROWS:,} numbers, got shape {risks.shape}."
            )
        size = risks.size if size is None else checks.Size(1, MOST_ROWS).accept("size", size)
        self.risks = risks + np.zeros(size, risks.dtype)

    def __repr__(self) -> str:
        ends = dict.fromkeys([shown(self.risks.min()), shown(self.risks.max())])
        return f"IndependentRules({len(self.risks)} of risk {' to '.join(ends)})"

    @property
    def capacity(self) -> capacity.Capacity:
        return capacity.Finite(len(self.risks))

    def _block_size(self, n: int) -> int:
        return block_size_for(16 * len(self.risks))  # rejection sampling wants small arrays

    def _draw(self, key: Array, n: Array, request: Request, envelopes: Any) -> dict[str, Array]:
        risks, shape = self.risks[:, None], (len(self.risks), request.trials)
        errors = jax.random.binomial(key, n.astype(float), risks, shape, float)
        return statistics_of_rules(risks, errors, n, envelopes)


class LossMatrix(Problem):
    """Your own rules, with a set of examples standing in for the population.

    A sample draws n of the examples with replacement, so a rule's risk is the mean of its row.

    Args:
        losses: A rules x examples matrix of losses in [0, 1].
    """

    losses: Numbers
    is_binary: bool = eqx.field(static=True)

    def __init__(self, losses: Numbers) -> None:
        self.losses = losses = checks.PROBABILITY.store("each loss", losses)
        if losses.ndim != 2 or not losses.size or max(losses.shape) > MOST_ROWS:
            raise ValueError(
                f"losses must be a rules x examples matrix, 1 to {MOST_ROWS:,} each way; "
                f"got shape {losses.shape}."
            )
        is_traced = isinstance(losses, jax.core.Tracer)
        self.is_binary = not is_traced and bool(((losses == 0) | (losses == 1)).all())

    def __repr__(self) -> str:
        return "LossMatrix({} rules, {} examples)".format(*self.losses.shape)

    @property
    def capacity(self) -> capacity.Capacity:
        return capacity.Finite(len(self.losses))

    @property
    def is_zero_one(self) -> bool:
        return self.is_binary

    def refusal(self, statistic: str, n: int) -> str | None:
        if statistic == "envelope" and not self.is_binary:
            return "an envelope is audited at whole counts of errors, so losses must be 0 or 1"
        return super().refusal(statistic, n)

    def _block_size(self, n: int) -> int:
        return block_size_for(
            max(self.losses.shape) // 4 + 1
        )  # a matrix product wants many columns

    def _draw(self, key: Array, n: Array, request: Request, envelopes: Any) -> dict[str, Array]:
        examples = self.losses.shape[1]
        counts = multinomial(key, n, jnp.full(examples, 1 / examples, float), request.trials)
        errors = jnp.matmul(self.losses, counts, precision="highest")
        return statistics_of_rules(self.losses.mean(1, keepdims=True), errors, n, envelopes)


class Memoriser(Problem):
    """The negative control: rules that answer 1 on a finite set of points, and 0 elsewhere.

    With continuous inputs every such rule has risk P(y = 1), which is `positive_rate`. One of them
    repeats the sample's labels and makes no error, at every n, so any bound that ignores the
    capacity fails on every sample.
    """

    positive_rate: Numbers

    def __init__(self, positive_rate: Numbers = 0.5) -> None:
        self.positive_rate = checks.PROBABILITY.store("positive_rate", positive_rate, scalar=True)

    def __repr__(self) -> str:
        return f"Memoriser(positive_rate={shown(self.positive_rate)})"

    @property
    def capacity(self) -> capacity.Capacity:
        return capacity.Unrestricted()

    def _block_size(self, n: int) -> int:
        return block_size_for(2)

    def _draw(self, key: Array, n: Array, request: Request, envelopes: Any) -> dict[str, Array]:
        # The extremes are the rule that repeats every label and the one that contradicts each.
        errors = jnp.zeros((2, request.trials)).at[1].set(n.astype(float))
        return statistics_of_rules(jnp.full((2, 1), self.positive_rate), errors, n, envelopes)
