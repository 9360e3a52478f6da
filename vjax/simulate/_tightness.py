"""Set bounds beside the simulated truth."""

import collections
import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from jax import Array
from numpy.typing import DTypeLike

from vjax._numerics import checks, key_from, require_memory
from vjax.bounds import Bound, catalogue, named
from vjax.problems import Problem
from vjax.simulate import _evidence
from vjax.simulate._deviations import draw_trials, envelope_table, precision_for, require_problem
from vjax.simulate._study import Row, Study
from vjax.simulate._trials import TRIALS, listed

Drawn = dict[str, np.ndarray]


def tightness(
    problem: Problem,
    bounds: Bound | str | Sequence[Bound | str] | None = None,
    *,
    n: float | Sequence[float],
    trials: int = 10_000,
    eta: float | Sequence[float] = 0.05,
    seed: int | Array = 0,
    significance: float = 0.001,
    dtype: DTypeLike | None = None,
    progress: bool = True,
) -> Study:
    """How far each bound is above the truth, and whether it holds.

    A bound is compared with the (1 - eta) quantile of the statistic that it declares. An envelope
    fails when any rule is above it; its ratio is taken at no errors, against ``consistent``.

    Args:
        problem: A class of rules with a distribution.
        bounds: Bounds or their names. By default, all in the catalogue for the problem's capacity.
        n: One sample size or several.
        trials: Samples per size. A quantile needs about 4/eta, and a verdict about 12/eta.
        eta: One failure probability or several.
        seed: An integer or a JAX key. The samples are those of `deviations`.
        significance: The chance, over the whole study, that a true bound is called violated.
            The same limit applies to calling a false one valid.
        dtype: ``"float64"`` widens problems that need only float32.
        progress: Whether long work shows a bar.

    Examples:
        >>> from vjax import problems
        >>> study = tightness(problems.Rays(), ["vc_1979", "devroye"], n=1000)
        >>> study.to_frame()[["bound", "value", "quantile", "violations", "verdict"]].round(3)
             bound  value  quantile  violations verdict
        0  vc_1979  0.223     0.043           0   holds
        1  devroye  0.096     0.043           0   holds
    """
    checked = plan(problem, bounds, n=n, trials=trials, eta=eta, dtype=dtype)
    return checked.run(seed=seed, significance=significance, progress=progress)


def plan(
    problem: Problem,
    bounds: Bound | str | Sequence[Bound | str] | None = None,
    *,
    n: float | Sequence[float],
    trials: int = 10_000,
    eta: float | Sequence[float] = 0.05,
    dtype: DTypeLike | None = None,
) -> "Plan":
    """Check the arguments of `tightness`, and its need for memory, without running it."""
    require_problem(problem)
    sizes = [int(size) for size in listed("n", checks.SAMPLE_SIZE, n)]
    etas, trials = listed("eta", checks.LEVEL, eta), TRIALS.accept("trials", trials)
    candidates = catalogue(problem.capacity) if bounds is None else _resolved(bounds)
    audited: dict[int, list[Bound]] = {size: [] for size in sizes}
    skipped: dict[str, None] = {}  # an ordered set
    for size, bound in itertools.product(sizes, candidates):
        problem.request("one_sided", size)
        if (reason := _refusal(problem, bound, size)) is None:
            audited[size].append(bound)
        elif bounds is None:
            skipped[f"{bound.name} was left out: {reason}."] = None
        else:
            raise ValueError(f"{bound.name} cannot be audited on {problem}: {reason}.")
    precision = precision_for(problem, dtype)
    result = Plan(problem, audited, etas, trials, precision, tuple(skipped))
    per_trial = max(map(result._bytes_per_trial, sizes))
    require_memory(trials * per_trial, f"trials = {trials:,}", "ask for fewer")
    return result


@dataclasses.dataclass(frozen=True)
class Plan:
    """A study that has been checked and is ready to run."""

    problem: Problem
    bounds: dict[int, list[Bound]]  # by sample size
    etas: list[float]
    trials: int
    dtype: str
    skipped: tuple[str, ...]

    def __len__(self) -> int:
        """The number of rows."""
        return len(self.etas) * sum(map(len, self.bounds.values()))

    def run(
        self, *, seed: int | Array = 0, significance: float = 0.001, progress: bool = True
    ) -> Study:
        """Simulate. The arguments are those of `tightness`."""
        per_row = float(checks.LEVEL.store("significance", significance, scalar=True)) / len(self)
        key = key_from(seed)
        rows = [row for n in self.bounds for row in self._rows(n, key, per_row, progress)]
        return Study(tuple(rows), self.skipped)

    def _rows(self, n: int, key: Array, significance: float, progress: bool) -> Iterator[Row]:
        cases = list(itertools.product(self.etas, self.bounds[n]))
        limits = [self._limits(bound, n, eta, progress) for eta, bound in cases]
        tables = [limit for (_, b), limit in zip(cases, limits, strict=True) if _is_envelope(b)]
        drawn = self._draw(n, key, tables, progress)
        columns = itertools.count()
        for (eta, bound), limit in zip(cases, limits, strict=True):
            value = float(limit[0])
            low, high = (drawn[name] for name in _ends(self.problem, bound.statistic))
            if _is_envelope(bound):
                column = next(columns)
                surely, possibly = int(low[:, column].sum()), int(high[:, column].sum())
                low = high = drawn["consistent"]
            else:
                # Discrete statistics can tie with a bound, and rounding must not break the tie.
                threshold = np.float64(value + abs(value) * 8 * float(np.finfo(self.dtype).eps))
                surely, possibly = int((low > threshold).sum()), int((high > threshold).sum())
            truth = _evidence.quantile(low, high, eta)
            ratio = value / truth.estimate if truth.estimate > 0 else np.nan
            yield Row(
                n,
                bound.name,
                bound.statistic,
                value,
                *truth,
                ratio,
                surely,
                self.trials,
                _evidence.verdict(surely, possibly, self.trials, eta, significance),
                *_evidence.rate_limits(surely, possibly, self.trials, _evidence.MISS),
                eta,
                bound.standing,
                surely == possibly and low is high,
                repr(self.problem),
            )

    def _limits(self, bound: Bound, n: int, eta: float, progress: bool) -> np.ndarray:
        """An envelope's limit at each count of errors, or any other bound's one deviation."""
        setting = {"n": n, "capacity": self.problem.capacity, "eta": eta}
        if _is_envelope(bound):
            return envelope_table(functools.partial(bound, **setting), n, bound.name, progress)
        value = np.ravel(bound.deviation(**setting))
        if value.size != 1:
            raise ValueError(f"{bound.name} must give one number, but gave {value} at n = {n}.")
        return value

    def _statistics(self, n: int) -> list[str]:
        names = (name for bound in self.bounds[n] for name in _needed(self.problem, bound))
        return sorted(set(names))

    def _bytes_per_trial(self, n: int) -> int:
        envelopes = len(self.etas) * sum(map(_is_envelope, self.bounds[n]))
        return len(self._statistics(n)) * np.dtype(self.dtype).itemsize + 4 * envelopes + 1

    def _draw(self, n: int, key: Array, tables: list[np.ndarray], progress: bool) -> Drawn:
        def draw(statistics: list[str], width: int) -> Drawn:
            padding = (0, 0), (0, width - n - 1)
            envelopes = np.pad(tables, padding, constant_values=1) if tables else None
            setting = self.problem, n, self.trials, key, envelopes, self.dtype, progress
            return draw_trials(*setting, statistics)

        # One width of table for every n, and so one compiled program.
        audited = [size for size, at in self.bounds.items() if any(map(_is_envelope, at))]
        drawn = draw(self._statistics(n), max(audited, default=0) + 1)
        is_open = not np.array_equal(drawn.get("envelope_low", ()), drawn.get("envelope_high", ()))
        if is_open and self.problem.refusal("envelope", n) is None:
            drawn["envelope_low"] = drawn["envelope_high"] = draw(["envelope"], n + 1)["envelope"]
        return drawn


def _resolved(bounds: Bound | str | Sequence[Bound | str]) -> list[Bound]:
    given: Any = [bounds] if callable(bounds) or isinstance(bounds, str) else list(bounds)
    if any(callable(bound) and not isinstance(bound, Bound) for bound in given):
        raise ValueError("a formula must declare its statistic: wrap it in bounds.Bound.")
    resolved = [bound if isinstance(bound, Bound) else named(bound) for bound in given]
    names = collections.Counter(bound.name for bound in resolved)
    if not names:
        raise ValueError("bounds is empty; leave it out to get the whole catalogue.")
    if repeated := [name for name, count in names.items() if count > 1]:
        raise ValueError(f"bounds lists {repeated[0]!r} twice; give each a name of its own.")
    return resolved


def _is_envelope(bound: Bound) -> bool:
    return bound.statistic == "envelope"


def _ends(problem: Problem, statistic: str) -> tuple[str, str]:
    is_bracketed = statistic in problem.brackets
    return (f"{statistic}_low", f"{statistic}_high") if is_bracketed else (statistic, statistic)


def _needed(problem: Problem, bound: Bound) -> list[str]:
    return [*_ends(problem, bound.statistic), *(["consistent"] if _is_envelope(bound) else [])]


def _refusal(problem: Problem, bound: Bound, n: int) -> str | None:
    """Why the problem cannot audit the bound, or None if it can."""
    if not bound.applies_to(problem.capacity):
        return f"it needs {bound.requirement}"
    if bound.zero_one_only and not problem.is_zero_one:
        return "it holds for the 0/1 loss only"
    for name in _needed(problem, bound):
        if name not in problem.statistics:
            return f"the problem has no {name!r} statistic"
        if reason := problem.refusal(name, n):
            return reason
    return None
