"""Configs, run folders and reports."""

from vjax.experiments._config import example_names, read_config, read_example
from vjax.experiments._experiment import Experiment
from vjax.experiments._run import Outcome, run
from vjax.experiments._selection import SelectionConfig
from vjax.experiments._tightness import TightnessConfig

Config = TightnessConfig  # the kind that a file is if it names none

__all__ = [
    "Config",
    "Experiment",
    "Outcome",
    "SelectionConfig",
    "TightnessConfig",
    "example_names",
    "read_config",
    "read_example",
    "run",
]
