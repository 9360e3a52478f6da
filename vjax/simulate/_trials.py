"""Trials in blocks of a fixed shape, each keyed by its number.

A seed therefore gives the same trials however many cores share the work, and a longer run
begins with the trials of a shorter one.
"""

from typing import Any

import jax
import numpy as np

from vjax._numerics import Numbers, bytes_in, checks, require_memory

TRIALS = checks.Size(1, 1e12)
_MOST_BLOCKS = 2**32  # what `fold_in` can tell apart


def allocate(row_shapes: Any, trials: int, block: int) -> Any:
    """Host arrays for the results of all trials, unless they would not fit."""
    require_memory(trials * bytes_in(row_shapes), f"{trials:,} trials", "ask for fewer")
    if trials > block * _MOST_BLOCKS:
        raise ValueError(f"trials must not exceed {block * _MOST_BLOCKS:,} here.")
    return jax.tree.map(lambda row: np.empty((trials, *row.shape), row.dtype), row_shapes)


def listed(name: str, check: checks.Check, values: Numbers) -> list[float]:
    """The distinct values of a setting that may be one number or several."""
    array = check.store(name, values)
    if array.ndim > 1 or not array.size:
        raise ValueError(f"{name} must be one number or a list of at least one.")
    return list(dict.fromkeys(np.ravel(array).tolist()))
