"""Classes of rules with a distribution, whose suprema are computed exactly."""

from vjax.problems._atoms import Atoms
from vjax.problems._finite import IndependentRules, LossMatrix, Memoriser
from vjax.problems._intervals import Intervals
from vjax.problems._problem import Problem, Request
from vjax.problems._rays import Rays, Stumps
from vjax.problems._thresholds import Thresholds

__all__ = [
    "Atoms",
    "IndependentRules",
    "Intervals",
    "LossMatrix",
    "Memoriser",
    "Problem",
    "Rays",
    "Request",
    "Stumps",
    "Thresholds",
]
