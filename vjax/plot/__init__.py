"""Pictures from data frames. Each function returns a Matplotlib figure."""

from vjax.plot._criteria import criteria, criteria_by_setting
from vjax.plot._selection import choices, scores
from vjax.plot._tightness import ratios, tightness

__all__ = ["choices", "criteria", "criteria_by_setting", "ratios", "scores", "tightness"]
