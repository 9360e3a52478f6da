"""Statistical learning theory that you can run."""

from vjax import bounds, capacity, plot, problems, risk, simulate
from vjax._batching import batch, pack
from vjax._numerics import Status

__version__ = "0.1.0"

__all__ = ["Status", "batch", "bounds", "capacity", "pack", "plot", "problems", "risk", "simulate"]
