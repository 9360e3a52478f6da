"""Every regression family under its defaults: one call at three sizes, and a batch."""

import numpy as np

import vjax
from benchmarks.selection_data import data
from benchmarks.timing import print_header, print_row, warm
from vjax import regression
from vjax.selection import select

INPUTS = 20
FAMILIES = {
    "polynomial": (regression.polynomial_path, ()),
    "trimmed polynomial": (
        lambda x, y: regression.trimmed_path(regression.polynomial_path(x, y)),
        (),
    ),
    "spline": (regression.spline_path, ()),
    "basis": (regression.basis_path, (INPUTS,)),
    "principal components": (regression.principal_components_path, (INPUTS,)),
    "stepwise": (regression.stepwise_path, (INPUTS,)),
    "ridge": (regression.ridge_path, (INPUTS,)),
    "norm": (lambda x, y: regression.norm_path(x, y, np.geomspace(0.1, 10, 20)), (INPUTS,)),
    "terms by penalty": (regression.terms_by_penalty_path, (INPUTS,)),
}
SIZES = (100, 10_000, 100_000)


def measure(make, inputs):
    def fit(x, y):
        return select(make(x, y))

    for n in SIZES:
        (x,), (y,) = data(1, n, *inputs)
        yield f"{warm(lambda x=x, y=y: fit(x, y))[0] * 1e3:,.1f} ms"
    xs, ys = data(2000, 100, *inputs)
    yield f"{warm(lambda: vjax.batch(fit)(xs, ys))[0] / 2000 * 1e6:,.0f} µs"


def main():
    print_header("Family", *(f"n = {n:,}" for n in SIZES), "Each of 2,000, n = 100")
    for name, family in FAMILIES.items():
        print_row(name, *measure(*family))
