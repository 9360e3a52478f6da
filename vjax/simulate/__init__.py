"""Ensembles of samples, and what can be concluded from them."""

from vjax.simulate._deviations import Deviations, deviations
from vjax.simulate._ensemble import ensemble
from vjax.simulate._study import Study
from vjax.simulate._tightness import Plan, plan, tightness

__all__ = ["Deviations", "Plan", "Study", "deviations", "ensemble", "plan", "tightness"]
