"""Polynomial degree by leave-one-out for series of unequal length, and for ten times as many."""

import numpy as np
import pandas as pd

import vjax
from benchmarks.selection_data import BY_MASK, JOBS, data, series
from benchmarks.timing import fresh, print_header, print_row, warm

SETUP = "from benchmarks.selection_data import *; xs, ys = "


def from_frame(frame):
    packed = vjax.pack(frame, by="series")
    return BY_MASK(packed["x"], packed["y"])


def main():
    xs, ys = series(50_000)
    lengths = [len(x) for x in xs]
    n = round(np.mean(lengths))
    frame = pd.DataFrame({"x": np.concatenate(xs), "y": np.concatenate(ys)})
    frame["series"] = np.arange(len(xs)).repeat(lengths)
    listed, fits = warm(lambda: BY_MASK(xs, ys))
    packed, same = warm(lambda: from_frame(frame))
    np.testing.assert_array_equal(fits.index, same.index)

    print_header("Data", "Time", "Against equal lengths", "First call", "Peak memory")
    for count in (50_000, 500_000):
        equal = data(count, n)
        seconds = warm(lambda equal=equal: JOBS["polynomial"](*equal))[0]
        first, peak = fresh("JOBS['polynomial'](xs, ys)", SETUP + f"data({count}, {n})")
        print_row(
            f"{count:,} of {n} points", f"{seconds:.2f} s", "", f"{first:.1f} s", f"{peak:.0f} MB"
        )
        if count == len(xs):
            base = seconds
    first, peak = fresh("BY_MASK(xs, ys)", SETUP + "series(50_000)")
    name = f"50,000 of {min(lengths)} to {max(lengths):,} points, in lists"
    print_row(name, f"{listed:.2f} s", f"{listed / base:.2f}x", f"{first:.1f} s", f"{peak:.0f} MB")
    print_row(
        "the same in a frame, with `pack`", f"{packed:.2f} s", f"{packed / base:.2f}x", "", ""
    )
