"""Classes of rules with a distribution, whose suprema and risks are computed exactly."""

from vjax.problems._atoms import Atoms
from vjax.problems._curve import Curve
from vjax.problems._finite import IndependentRules, LossMatrix, Memoriser
from vjax.problems._gaussian_linear import GaussianLinear
from vjax.problems._intervals import Intervals
from vjax.problems._problem import Problem, Request
from vjax.problems._rays import Rays, Stumps
from vjax.problems._regression import Candidates, RegressionProblem
from vjax.problems._thresholds import Thresholds

__all__ = [
    "Atoms",
    "Candidates",
    "Curve",
    "GaussianLinear",
    "IndependentRules",
    "Intervals",
    "LossMatrix",
    "Memoriser",
    "Problem",
    "Rays",
    "RegressionProblem",
    "Request",
    "Stumps",
    "Thresholds",
]
