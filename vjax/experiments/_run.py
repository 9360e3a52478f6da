"""From a config to a run folder."""

import json
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from vjax.experiments import _folder, _report
from vjax.experiments._experiment import Experiment


class Outcome(NamedTuple):
    summary: pd.DataFrame
    notes: list[str]  # what was left out, and why
    is_new: bool  # False if the folder held this run already


def run(config: Experiment, out: Path | str, *, progress: bool = True) -> Outcome:
    """Run an experiment, and write its table, figures and report into a new or empty folder.

    Every problem is checked before the first is simulated. A folder that already holds the run
    of this config is left as it is.
    """
    out, plan = Path(out), config.plan()
    if _folder.holds_run(out, config):
        return Outcome(_report.read_csv(out / _folder.SUMMARY), plan.notes, is_new=False)

    summary, record = plan.run(progress), _folder.record(config)
    figures, page = _report.render(config, summary, plan.notes, record)
    files = {
        _folder.SUMMARY: _report.to_csv(summary),
        **figures,
        _folder.REPORT: page.encode(),
        _folder.RECORD: json.dumps(record, indent=2).encode(),  # last: it marks the run as whole
    }
    _folder.write(out, files)
    return Outcome(summary, plan.notes, is_new=True)
