"""Pictures from data frames. Each function returns a Matplotlib figure."""

from vjax.plot._selection import choices, scores
from vjax.plot._tightness import ratios, tightness

__all__ = ["choices", "ratios", "scores", "tightness"]
