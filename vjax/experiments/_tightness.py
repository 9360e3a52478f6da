"""The tightness experiment: bounds beside the simulated truth."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import pandas as pd
from matplotlib.figure import Figure
from pydantic import Field

from vjax import bounds, plot, problems, simulate
from vjax._numerics import checks
from vjax.experiments._experiment import (
    Entry,
    Experiment,
    OneOrMore,
    Plan,
    Table,
    in_problem,
    listed_twice,
)

_SHOWN = ["bound", "statistic", "value", "quantile", "ratio", "violations", "verdict"]


class _Entry(Entry):
    bounds: OneOrMore[str] | None = None


class TightnessConfig(Experiment):
    """A tightness experiment. The keys are the arguments of `simulate.tightness`."""

    problem_kinds: ClassVar = {
        "rays": problems.Rays,
        "thresholds": problems.Thresholds,
        "intervals": problems.Intervals,
        "atoms": problems.Atoms,
        "stumps": problems.Stumps,
        "independent_rules": problems.IndependentRules,
        "loss_matrix": problems.LossMatrix,
        "memoriser": problems.Memoriser,
    }

    experiment: str = "tightness"
    title: str = "How tight is the bound?"
    n: OneOrMore[float]
    trials: float = 10_000
    eta: OneOrMore[float] = Field([0.05])
    significance: float = Field(0.001, gt=0, lt=1)
    bounds: OneOrMore[str] | None = None
    problems: OneOrMore[_Entry]

    def plan(self) -> Plan:
        plans = self._plans()
        share = self.significance / sum(map(len, plans.values()))

        def run(progress: bool) -> pd.DataFrame:
            summary = pd.concat(
                plan.run(seed=self.seed, significance=share * len(plan), progress=progress)
                .to_frame()
                .assign(problem=name)
                for name, plan in plans.items()
            )
            return summary.set_index("problem").reset_index()

        return Plan(run, [f"{name}: {note}" for name in plans for note in plans[name].skipped])

    def _plans(self) -> dict[str, simulate.Plan]:
        # Keys at the top are checked first, so that no one problem is blamed for them.
        checks.SAMPLE_SIZE.accept("n", self.n)
        checks.LEVEL.accept("eta", self.eta)
        trials = checks.Size().accept("trials", self.trials)
        for name in self.bounds or []:
            bounds.named(name)
        plans = {}
        for number, entry in enumerate(self.problems, 1):
            with in_problem(number):
                arguments = self._arguments(entry)
                problem = self.problem_kinds[entry.kind](**arguments)
                name = entry.name or repr(problem)
                if name in plans:
                    raise listed_twice(name)
                plans[name] = simulate.plan(
                    problem,
                    entry.bounds or self.bounds,
                    n=entry.n or self.n,
                    trials=trials,
                    eta=self.eta,
                )
        return plans

    def report(self, summary: pd.DataFrame, keep: Callable[[str, Figure], str]) -> dict[str, Any]:
        sections = [
            {
                "name": name,
                "image": keep(f"problem-{number}", plot.tightness(rows)),
                "tables": [
                    {"n": n, "eta": eta, "rows": list(table.sort_values("ratio").itertuples())}
                    for (n, eta), table in rows.groupby(["n", "eta"])
                ][::-1],
            }
            for number, (name, rows) in enumerate(summary.groupby("problem", sort=False), 1)
        ]
        violated = summary[summary["verdict"] == "violated"]
        return {
            "overview": keep("ratios", plot.ratios(summary)),
            "verdicts": summary["verdict"].value_counts(),
            "violated": violated.drop_duplicates(["problem", "bound"]),
            "sections": sections,
            "bounds": [bounds.named(name) for name in summary["bound"].unique()],
        }

    def tables(self, summary: pd.DataFrame) -> Iterator[Table]:
        for name, rows in summary.groupby("problem", sort=False):
            # The largest sample, and any smaller one at which a bound fails.
            rows = rows[(rows["n"] == rows["n"].max()) | (rows["verdict"] == "violated")]
            for (n, eta), table in rows.groupby(["n", "eta"]):
                title = f"{name}, n = {n:,}, eta = {eta:g}"
                yield Table(title, table.sort_values(["ratio", "value"])[_SHOWN])
