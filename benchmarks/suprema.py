"""Suprema: ns per sample point, and in brackets how many times as fast vjax is."""

import math
from statistics import geometric_mean

import numpy as np
from scipy import stats

from benchmarks import rivals_numba, rivals_numpy, rivals_simd
from benchmarks.timing import CORES, fresh, on_all_cores, print_header, print_row, warm
from vjax import problems, simulate

PROBLEMS = {
    "rays": problems.Rays(),
    "thresholds": problems.Thresholds(noise=0.1),
    "intervals": problems.Intervals(k=5),
}
SIZES = [100, 1000, 10_000, 100_000]
POINTS = 2e8


def check(name, ours, theirs):
    """Rivals draw their own samples, so it is the laws that must agree."""
    for mine, other in zip((ours["two_sided"], ours["one_sided"]), theirs, strict=True):
        # Rounding, because under label noise the laws have atoms.
        if stats.ks_2samp(*(np.round(np.float64(x), 5) for x in (mine, other))).pvalue < 1e-5:
            raise AssertionError(f"{name} disagrees with vjax")


def time_rival(function, n, trials, cores, ours):
    share = math.ceil(trials / cores)
    seconds, found = warm(lambda: on_all_cores(lambda seed: function(seed, n, share), range(cores)))
    check(function.__name__, ours, found)
    return seconds / (share * cores * n)


def main():
    print_header("Problem", "n", "vjax", "Usual loop", "Tuned NumPy", "Tuned Numba", "SIMD port")
    against_tuned, against_port = [], []
    for name, problem in PROBLEMS.items():
        for n in SIZES:
            trials = 1024 * round(POINTS / n / 1024)
            seconds, ours = warm(
                lambda p=problem, n=n, t=trials: simulate.deviations(p, n=n, trials=t)
            )
            mine = seconds / (trials * n)
            usual, numpy, numba, port = rivals = [
                time_rival(rivals_numpy.USUAL[name], n, min(trials // 20, 4000), 1, ours),
                time_rival(rivals_numpy.TUNED[name], n, trials // 5, CORES, ours),
                time_rival(rivals_numba.TUNED[name], n, trials // 2, CORES, ours),
                time_rival(rivals_simd.PORTED[name], n, trials, CORES, ours),
            ]
            against_tuned.append(min(numpy, numba) / mine)
            against_port.append(port / mine)
            cells = [f"{time * 1e9:.3g} ({time / mine:.2g}x)" for time in rivals[1:]]
            usual = f"{usual * 1e9:.3g} ({usual / mine:.0f}x)"
            print_row(name, f"{n:,}", f"{mine * 1e9:.2f}", usual, *cells)
    print()
    for rival, ratios in ("the better tuned rival", against_tuned), ("the SIMD port", against_port):
        mean = geometric_mean(ratios)
        print(f"Against {rival}: geometric mean {mean:.2f}x, least {min(ratios):.2f}x")
    for name, problem in PROBLEMS.items():
        seconds, peak = fresh(f"simulate.deviations(problems.{problem}, n=1000, trials=1000)")
        print(f"First call for {name}: {seconds:.1f} s, peak memory {peak:.0f} MB")
