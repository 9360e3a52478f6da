"""Ensembles of samples, and what can be concluded from them."""

from vjax.simulate._compare import ComparisonPlan, compare_criteria, plan_comparison
from vjax.simulate._comparison import Comparison
from vjax.simulate._deviations import Deviations, deviations
from vjax.simulate._ensemble import ensemble
from vjax.simulate._study import Study
from vjax.simulate._tightness import Plan, plan, tightness

__all__ = [
    "Comparison",
    "ComparisonPlan",
    "Deviations",
    "Plan",
    "Study",
    "compare_criteria",
    "deviations",
    "ensemble",
    "plan",
    "plan_comparison",
    "tightness",
]
