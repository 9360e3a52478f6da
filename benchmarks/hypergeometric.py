"""The hypergeometric bound at 10,000 settings: n from 100 to 10,000, h from 1 to 20."""

import bisect

import numpy as np
from scipy import special, stats

from benchmarks.timing import CORES, fresh, on_all_cores, print_header, print_row, warm
from vjax import bounds

ETA = 0.05
LOOPED = 200  # the loop is timed on this many settings, and scaled up


def settings(size=10_000):
    rng = np.random.default_rng(0)
    n = np.round(10 ** rng.uniform(2, 4, size))
    return np.array([np.floor(n * rng.uniform(0, 0.3, size)), n, rng.integers(1, 21, size)])


def level(n, h):
    i = np.arange(21)
    ways = np.where(i <= h[..., None], special.binom(5 * n[..., None], i), 0)
    return ETA / (4 * ways.sum(-1))


def looped(errors, n, h):
    target = level(n, h)
    marked = bisect.bisect(
        range(int(5 * n)), False, key=lambda k: stats.hypergeom.cdf(errors, 5 * n, k, n) <= target
    )
    return max(marked - 1 - errors, 1) / (4 * n)


def vectorised(share):
    errors, n, h = share
    low, high, target = errors.copy(), 4 * n + errors + 1, level(n, h)
    while (rows := np.flatnonzero(high - low > 1)).size:
        middle = (low[rows] + high[rows]) // 2
        met = stats.hypergeom.cdf(errors[rows], 5 * n[rows], middle, n[rows]) <= target[rows]
        high[rows[met]], low[rows[~met]] = middle[met], middle[~met]
    return np.maximum(high - 1 - errors, 1) / (4 * n)


def main():
    errors, n, h = table = settings()
    mine, ours = warm(lambda: bounds.hypergeometric(errors / n, n=n, capacity=h, eta=ETA), 9)
    usual, some = warm(lambda: [looped(*row) for row in table.T[:LOOPED]], 1)
    tuned, all_ = warm(lambda: on_all_cores(vectorised, np.array_split(table, CORES, axis=1)), 1)
    np.testing.assert_allclose(ours[:LOOPED], some, rtol=1e-12)
    np.testing.assert_allclose(ours, all_, rtol=1e-12)
    usual *= len(n) / LOOPED
    first, peak = fresh(
        "bounds.hypergeometric(errors / n, n=n, capacity=h)",
        "from benchmarks.hypergeometric import settings; errors, n, h = settings()",
    )
    print_header(
        "vjax", "Loop of SciPy bisections", "Vectorised SciPy", "First call", "Peak memory"
    )
    print_row(
        f"{mine * 1e3:.1f} ms",
        *(f"{seconds:.3g} s ({seconds / mine:,.0f}x)" for seconds in (usual, tuned)),
        f"{first:.1f} s",
        f"{peak:.0f} MB",
    )
