"""What a number of trials can show: intervals for a rate and for a quantile, and a verdict."""

import bisect
import functools
import math
from typing import NamedTuple

import numpy as np

from vjax import bounds

MISS = 0.05  # of a quantile's interval, and of each limit on a rate by itself


class Quantile(NamedTuple):
    estimate: float
    low: float
    high: float


def rate_limits(surely: int, possibly: int, trials: int, miss: float) -> tuple[float, float]:
    """Clopper and Pearson's lower and upper limits on a rate, each wrong with chance `miss`."""
    upper = bounds.binomial(np.array([trials - surely, possibly]) / trials, n=trials, eta=miss)
    return 1 - float(upper[0]), float(upper[1])


def verdict(surely: int, possibly: int, trials: int, eta: float, significance: float) -> str:
    """Whether the failure rate is shown to be above eta, shown to be below it, or neither."""
    low, high = rate_limits(surely, possibly, trials, significance)
    return "violated" if low > eta else "holds" if high <= eta else "undecided"


@functools.cache
def quantile_ranks(trials: int, eta: float) -> tuple[int, int, int]:
    """The ranks, from 1, of the (1 - eta) quantile's lower limit, estimate and upper limit.

    A rank outside 1 to `trials` means that there are too few trials for that limit.
    """

    # The number of trials above the true quantile is binomial.
    def is_plausibly_few(count: int) -> bool:
        return bool(bounds.log_binomial_cdf(count, trials, eta) > math.log(MISS / 2))

    def is_seldom_passed(count: int) -> bool:
        return bool(bounds.log_binomial_sf(count, trials, eta) <= math.log(MISS / 2))

    fewest = bisect.bisect(range(trials + 1), False, key=is_plausibly_few)
    most = bisect.bisect(range(trials + 1), False, key=is_seldom_passed)
    return trials - most, trials - math.floor(trials * eta * (1 + 1e-12)), trials - fewest + 1


def quantile(lows: np.ndarray, highs: np.ndarray, eta: float) -> Quantile:
    """The (1 - eta) quantile of a statistic that lies between `lows` and `highs`.

    The estimate is NaN unless the trials limit it on both sides. The arrays are reordered.
    """
    trials = len(lows)
    ranks = quantile_ranks(trials, eta)
    low, middle, high = indices = np.clip(ranks, 1, trials) - 1
    lows.partition(indices)
    highs.partition(indices)
    limits = (
        float(lows[low]) if ranks[0] >= 1 else -math.inf,
        float(highs[high]) if ranks[2] <= trials else math.inf,
    )
    estimate = (float(lows[middle]) + float(highs[middle])) / 2
    return Quantile(estimate if all(map(math.isfinite, limits)) else math.nan, *limits)
