"""From a config to a run folder."""

import json
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from vjax import bounds, simulate
from vjax._numerics import checks
from vjax.experiments import _folder, _report
from vjax.experiments._config import Config


class Outcome(NamedTuple):
    summary: pd.DataFrame
    notes: list[str]  # bounds that were left out, and why
    is_new: bool  # False if the folder held this run already


def run(config: Config, out: Path | str, *, progress: bool = True) -> Outcome:
    """Run an experiment, and write its table, figures and report into a new or empty folder.

    Every problem is checked before the first is simulated. A folder that already holds the run
    of this config is left as it is.
    """
    out, plans = Path(out), _plans(config)
    notes = [f"{name}: {note}" for name, plan in plans.items() for note in plan.skipped]
    if _folder.holds_run(out, config):
        return Outcome(_report.read_csv(out / _folder.SUMMARY), notes, is_new=False)

    share = config.significance / sum(map(len, plans.values()))
    summary = pd.concat(
        plan.run(seed=config.seed, significance=share * len(plan), progress=progress)
        .to_frame()
        .assign(problem=name)
        for name, plan in plans.items()
    )
    summary = summary.set_index("problem").reset_index()
    record = _folder.record(config)
    figures, page = _report.render(summary, notes, record)
    files = {
        _folder.SUMMARY: _report.to_csv(summary),
        **figures,
        _folder.REPORT: page.encode(),
        _folder.RECORD: json.dumps(record, indent=2).encode(),  # last: it marks the run as whole
    }
    _folder.write(out, files)
    return Outcome(summary, notes, is_new=True)


def _plans(config: Config) -> dict[str, simulate.Plan]:
    # Keys at the top are checked first, so that no one problem is blamed for them.
    checks.SAMPLE_SIZE.accept("n", config.n)
    checks.LEVEL.accept("eta", config.eta)
    trials = checks.Size().accept("trials", config.trials)
    for name in config.bounds or []:
        bounds.named(name)
    plans = {}
    for number, entry in enumerate(config.problems, 1):
        try:
            problem = entry.build()
            name = entry.name or repr(problem)
            if name in plans:
                raise ValueError(f"{name!r} is listed twice; give each a name of its own.")
            plans[name] = simulate.plan(
                problem,
                entry.bounds or config.bounds,
                n=entry.n or config.n,
                trials=trials,
                eta=config.eta,
            )
        except ValueError as error:
            raise ValueError(f"problem {number}: {error}") from None
    return plans
