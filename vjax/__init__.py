"""Statistical learning theory that you can run."""

import importlib
from types import ModuleType

from vjax import bounds, capacity, plot, problems, regression, risk, selection, simulate
from vjax._batching import batch, pack
from vjax._numerics import Status

__version__ = "0.1.0"

__all__ = [
    "Status",
    "batch",
    "bounds",
    "capacity",
    "pack",
    "plot",
    "problems",
    "regression",
    "risk",
    "selection",
    "simulate",
]


def __getattr__(name: str) -> ModuleType:
    if name == "estimators":  # on first use, since scikit-learn is slow to import
        return importlib.import_module("vjax.estimators")
    raise AttributeError(f"module 'vjax' has no attribute {name!r}")
