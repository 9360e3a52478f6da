"""Batched model selection, in microseconds per data set."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from abess import LinearRegression as Abess
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from threadpoolctl import threadpool_limits

from benchmarks import rivals_selection as rivals
from benchmarks.selection_data import GAMMAS, JOBS, data
from benchmarks.timing import CORES, fresh, on_all_cores, print_header, print_row, warm


def grid_search(x, y):
    model = make_pipeline(PolynomialFeatures(), LinearRegression())
    grid = {"polynomialfeatures__degree": range(16)}
    return (
        GridSearchCV(model, grid, scoring="neg_mean_squared_error").fit(x[:, None], y).best_index_
    )


def ridge_cv(x, y):
    return np.argmin(abs(GAMMAS - RidgeCV(GAMMAS).fit(x, y).alpha_))


def abess(x, y):
    return np.count_nonzero(Abess(support_size=range(26)).fit(x, y).coef_)


class Workload(NamedTuple):
    sizes: list  # the number of data sets and the shape of one; the first was tuned to
    usual: Any
    looped: int  # the usual rival is timed on this many, and scaled up
    tuned: tuple
    option: Any
    compared: str


WORKLOADS = {
    "polynomial": Workload(
        [(10_000, 100), (40_000, 40), (400, 3000)],
        grid_search,
        3,
        (rivals.polynomial_numpy, rivals.polynomial_numba),
        16,
        "scores",
    ),
    "ridge": Workload(
        [(2000, 200, 20), (16_000, 40, 5), (160, 1000, 100)],
        ridge_cv,
        40,
        (rivals.ridge_numpy, rivals.ridge_numba),
        GAMMAS,
        "scores",
    ),
    "stepwise": Workload(
        [(2000, 50, 100), (4000, 60, 30), (200, 300, 500)],
        abess,
        20,
        (rivals.stepwise_numpy, rivals.stepwise_numba),
        25,
        "empirical_risk",
    ),
}


def compare(name, workload, count, *shape):
    xs, ys = data(count, *shape)
    mine, fits = warm(lambda: JOBS[name](xs, ys), 7)
    some = list(zip(xs[: workload.looped], ys, strict=False))
    with warnings.catch_warnings(action="ignore"):
        usual, choices = warm(lambda: [workload.usual(x, y) for x, y in some], 1)
    if name == "ridge":  # the others' usual rivals choose by another criterion
        np.testing.assert_array_equal(choices, fits.index[: len(some)])
    seconds = [usual * count / len(some)]
    shares = list(zip(np.split(xs, CORES), np.split(ys, CORES), strict=True))
    for rival in workload.tuned:

        def run(rival=rival):
            return on_all_cores(lambda share: rival(*share, workload.option).T, shares).T

        with threadpool_limits(1):
            taken, scores = warm(run, 7)
        # Ill-conditioned fits are left out, as the rivals have no guard for them.
        ours = getattr(fits, workload.compared)
        is_sound = ours < 10 * ours.min(1, keepdims=True) if name == "polynomial" else ours > 0
        np.testing.assert_allclose(scores[is_sound], ours[is_sound], rtol=1e-4)
        seconds.append(taken)
    setup = f"from benchmarks.selection_data import *; xs, ys = data{count, *shape}"
    first, peak = fresh(f"JOBS[{name!r}](xs, ys)", setup)
    print_row(
        name,
        f"{count:,} of {' x '.join(map(str, shape))}",
        micro(mine / count),
        *(f"{micro(taken / count)} ({ratio(taken / mine)})" for taken in seconds),
        f"{first:.1f} s",
        f"{peak:.0f} MB",
    )


def micro(seconds):
    return f"{seconds * 1e6:,.{0 if seconds > 1e-4 else 1}f}"


def ratio(value):
    return f"{value:,.0f}x" if value > 20 else f"{value:.2g}x"


def main():
    print_header(
        "Family", "Data sets", "vjax", "Usual", "Tuned NumPy", "Numba", "First call", "Peak memory"
    )
    for name, workload in WORKLOADS.items():
        for size in workload.sizes:
            compare(name, workload, *size)
