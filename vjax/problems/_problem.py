"""What every problem offers."""

import abc
import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from vjax._numerics import Numbers, checks, public
from vjax.capacity import Capacity
from vjax.problems._columns import column_max, larger

STATISTICS = (
    "two_sided",
    "one_sided",
    "relative",
    "consistent",
    "envelope",
    "erm_gap",
    "erm_excess",
)
_LARGEST_AUDITED_N = 1_000_000  # an envelope is a table with an entry for each count of errors


@dataclasses.dataclass(frozen=True)
class Request:
    """What a block of trials is compiled for. It leaves n out, so one program serves every n."""

    statistics: tuple[str, ...]
    trials: int

    def wants(self, *names: str) -> bool:
        return any(name in self.statistics for name in names)


def _prepare_draw(arguments: dict[str, Any]) -> None:
    problem, n, envelopes = arguments["self"], arguments["n"], arguments["envelopes"]
    request = problem.request(arguments["statistics"], n, arguments["trials"])
    arguments["statistics"] = request.statistics
    if any(name.startswith("envelope") for name in request.statistics) and (
        envelopes is None or envelopes.ndim != 2 or envelopes.shape[1] != n + 1
    ):
        raise ValueError("envelopes must be a matrix: a row of n + 1 limits for each envelope.")


class Problem(eqx.Module):
    """A class of rules and a distribution of the data.

    With R a rule's risk and nu its empirical risk, the statistics of a sample are:

    - ``two_sided``, ``one_sided``, ``relative``: the supremum of |R - nu|, of R - nu, and of
      (R - nu)/sqrt(R) or 0.
    - ``consistent``: the largest R among rules with nu = 0, or 0 if there is none.
    - ``envelope``: whether some rule has R > limit(nu), for a limit that never falls.
    - ``erm_gap``, ``erm_excess``: R - nu of the rule that minimises nu, and its R less the best R.

    Names that end in ``_low`` and ``_high`` are the two ends of a bracket.
    """

    precision: ClassVar[str] = "float64"  # the least in which simulations are right
    largest_n: ClassVar[float] = 1e12
    brackets: ClassVar[tuple[str, ...]] = ()  # statistics that are far cheaper to bracket

    @property
    @abc.abstractmethod
    def capacity(self) -> Capacity:
        """The growth function of the class."""

    @property
    def is_zero_one(self) -> bool:
        """Whether every loss is 0 or 1."""
        return True

    @property
    def statistics(self) -> tuple[str, ...]:
        """The names that may be asked for. `refusal` says which hold at a given n."""
        ends = (f"{name}_{end}" for name in self.brackets for end in ("low", "high"))
        return (*STATISTICS, *ends)

    def refusal(self, statistic: str, n: int) -> str | None:
        """Why a statistic cannot be given exactly at this sample size, or None if it can."""
        if statistic.startswith("envelope") and n > _LARGEST_AUDITED_N:
            return f"envelopes are audited up to n = {_LARGEST_AUDITED_N:,}"
        return None

    def request(
        self, statistics: str | Sequence[str], n: int, trials: int | None = None
    ) -> Request:
        """Check what is asked. Without `trials`, it is for one block of the size that runs best."""
        n = checks.Size(1, self.largest_n).accept(f"n for {type(self).__name__}", n)
        names = (statistics,) if isinstance(statistics, str) else tuple(statistics)
        if not names:
            raise ValueError("ask for at least one statistic.")
        for name in names:
            if reason := self.refusal(checks.choice("statistic", name, self.statistics), n):
                raise ValueError(f"{self} cannot give {name!r} exactly: {reason}.")
        return Request(names, trials or self._block_size(n))

    @public(
        prepare=_prepare_draw, n=checks.Size(), trials=checks.Size(), envelopes=checks.NON_NEGATIVE
    )
    def draw(
        self,
        key: Array,
        *,
        n: int,
        trials: int,
        statistics: str | Sequence[str] = ("two_sided", "one_sided"),
        envelopes: Numbers = None,
    ) -> dict[str, Array]:
        """The statistics of `trials` samples of size n, in one traceable call.

        For many trials use `simulate.deviations`, which streams them on every core.

        Args:
            key: A JAX random key. The samples do not depend on which statistics are asked for.
            n: The sample size.
            trials: The number of samples.
            statistics: Names among `self.statistics`.
            envelopes: A row of limits at 0, 1, ..., n errors for each envelope. The ``envelope``
                statistic has a column for each.
        """
        return self.draw_block(key, jnp.asarray(n), self.request(statistics, n, trials), envelopes)

    def draw_block(
        self, key: Array, n: Array, request: Request, envelopes: Array | None
    ) -> dict[str, Array]:
        """`draw` for a checked request, with n traced. Envelope rows may be longer than n + 1."""
        if envelopes is not None:
            # In counts from here on. A tie is no failure, and no risk can pass 1.
            slack = 1 + 8 * jnp.finfo(jnp.result_type(float)).eps
            envelopes = jnp.where(envelopes >= 1, jnp.inf, envelopes * slack * n)
        found = self._draw(key, n, request, envelopes)
        is_bad = jnp.array([jnp.isnan(leaf).any() for leaf in jax.tree.leaves(self)]).any()
        return {
            name: found[name].T
            if name.startswith("envelope")
            else jnp.where(is_bad, jnp.nan, jnp.minimum(found[name], 1))
            for name in request.statistics
        }

    @abc.abstractmethod
    def _draw(self, key: Array, n: Array, request: Request, envelopes: Any) -> dict[str, Array]:
        """At least the statistics requested, with trials on the last axis."""

    @abc.abstractmethod
    def _block_size(self, n: int) -> int:
        """How many trials to compute at once."""


def relative_squared(deviation: Array, risk: Array) -> Array:
    """The largest squared relative deviation among rules along the first axis, in counts."""
    return column_max(jnp.where(deviation > 0, deviation**2 / larger(risk, deviation), 0))


def envelope_excess(envelopes: Array, risk: Array, errors: Array) -> Array:
    """How far the worst of the rules along the first axis is above each envelope, in counts."""
    limits = envelopes.at[:, errors.astype(jnp.int32)].get(mode="promise_in_bounds")
    return jax.vmap(column_max)(risk - limits)


def shown(value: Numbers) -> str:
    """A parameter as it appears in a problem's name."""
    return "traced" if isinstance(value, jax.core.Tracer) else f"{float(value):g}"
