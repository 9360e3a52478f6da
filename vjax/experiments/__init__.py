"""Configs, run folders and reports."""

from vjax.experiments._config import Config, example_names, read_config, read_example
from vjax.experiments._run import Outcome, run

__all__ = ["Config", "Outcome", "example_names", "read_config", "read_example", "run"]
