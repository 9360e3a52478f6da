"""The selection experiment: the choices of criteria beside the best candidate."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import pandas as pd
from matplotlib.figure import Figure

from vjax import plot, problems, selection, simulate
from vjax._numerics import checks
from vjax.experiments._experiment import (
    Entry,
    Experiment,
    OneOrMore,
    Plan,
    Table,
    as_list,
    in_problem,
    listed_twice,
)

_SWEPT = ("target", "terms", "noise", "basis", "design")  # a list gives a problem for each value
_MOST_SETTINGS = 200  # each is a row of a figure
_NEED_OPTIONS = ("guaranteed", "held_out")
_SAMPLE_SIZE = checks.whole(2, 1e8)


class SelectionConfig(Experiment):
    """A comparison of criteria. The keys are the arguments of `simulate.compare_criteria`."""

    problem_kinds: ClassVar = {"curve": problems.Curve, "gaussian_linear": problems.GaussianLinear}

    experiment: str = "selection"
    title: str = "Which criterion chooses best?"
    n: OneOrMore[float] | None = None
    trials: float = 2000
    criteria: OneOrMore[str] | None = None
    problems: OneOrMore[Entry]

    def plan(self) -> Plan:
        _SAMPLE_SIZE.accept("n", self.n or [])
        for name in self.criteria or []:
            if checks.choice("criterion", name, selection.criteria()) in _NEED_OPTIONS:
                raise ValueError(f"{name} needs options, so it can be compared from Python only.")
        settings = sum(
            len(entry.n or self.n or [0]) * math.prod(map(len, _swept(entry).values()))
            for entry in self.problems
        )
        if settings > _MOST_SETTINGS:
            raise ValueError(
                f"the lists make {settings:,} settings, and a run holds at most {_MOST_SETTINGS}."
            )
        trials = checks.Size().accept("trials", self.trials)
        plan = simulate.plan_comparison(self._problems(), self.criteria, trials=trials)
        return Plan(lambda progress: plan.run(seed=self.seed, progress=progress).to_frame(), [])

    def _problems(self) -> dict[str, Any]:
        """Each problem with its sample sizes, by name."""
        found = {}
        for number, entry in enumerate(self.problems, 1):
            with in_problem(number):
                for name, problem in self._expanded(entry):
                    if name in found:
                        raise listed_twice(name)
                    found[name] = problem, entry.n or self.n
                if not (entry.n or self.n):
                    raise ValueError("the key 'n' is missing; give it here or at the top.")
                _SAMPLE_SIZE.accept("n", entry.n or [])
        return found

    def _expanded(self, entry: Entry) -> Iterator[tuple[str, Any]]:
        arguments, swept = self._arguments(entry), _swept(entry)
        for key, values in swept.items():
            if not values:
                raise ValueError(f"{key} is an empty list.")
            if repeated := [value for value in values if values.count(value) > 1]:
                raise ValueError(f"{key} lists {repeated[0]!r} twice.")
        for combination in itertools.product(*swept.values()):
            chosen = dict(zip(swept, combination, strict=True))
            problem = self.problem_kinds[entry.kind](**arguments | chosen)
            varied = [f"{key}={value}" for key, value in chosen.items() if len(swept[key]) > 1]
            yield ", ".join([entry.name, *varied]) if entry.name else repr(problem), problem

    def report(self, summary: pd.DataFrame, keep: Callable[[str, Figure], str]) -> dict[str, Any]:
        return {
            "overview": keep("criteria", plot.criteria(summary)),
            "by_setting": keep("settings", plot.criteria_by_setting(summary)),
            "overall": list(simulate.Comparison.from_frame(summary).summary().itertuples()),
            "settings": [
                list(rows.sort_values("geometric_mean", kind="stable").itertuples())
                for _, rows in summary.groupby(["problem", "n"], sort=False)
            ],
        }

    def tables(self, summary: pd.DataFrame) -> Iterator[Table]:
        study = simulate.Comparison.from_frame(summary)
        rows = study.summary()
        shares = ["above_10", "above_100", "no_choice"]
        rows[shares] = (100 * rows[shares]).round(3)
        # Short, to fit 80 columns.
        header = "criterion", "geo. mean", "median", "worst", "95%", "% > 10", "% > 100", "% none"
        yield Table(study.heading, rows.set_axis(header, axis=1))


def _swept(entry: Entry) -> dict[str, list[Any]]:
    given = entry.model_extra or {}
    return {key: as_list(given[key]) for key in _SWEPT if key in given}
