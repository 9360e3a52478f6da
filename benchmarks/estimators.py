"""One fit and one prediction through each estimator, against its scikit-learn counterpart."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.decomposition import PCA
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures, SplineTransformer

from benchmarks.timing import fresh, print_header, print_row, warm
from vjax import estimators

SIZES = (200, 20_000)
GAMMAS = np.logspace(-2, 4, 50)
COLUMNS, DEGREE, SPLINE_TERMS, RANKED = 20, 10, 12, 8


def curve(n):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (n, 1))
    return x, np.sin(3 * x[:, 0]) + 0.3 * rng.normal(size=n)


def linear(n, columns=COLUMNS):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, columns)) * 0.8 ** np.arange(columns)
    return x, x[:, :3] @ [1.0, -2.0, 3.0] + rng.normal(size=n)


def first_columns(x, k):
    return x[:, :k]


def search(steps, **grid):
    return GridSearchCV(make_pipeline(*steps), grid, cv=5, scoring="neg_mean_squared_error")


def ranked(last, **grid):
    counts = [{"k": k} for k in range(1, RANKED + 1)]
    steps = FunctionTransformer(first_columns), last
    return search(steps, functiontransformer__kw_args=counts, **grid)


class Case(NamedTuple):
    data: Callable
    ours: object
    rival: object
    against: str
    # The rival at our choice, where the two do not search in the same way.
    twin: Callable | None = None


CASES = {
    "Ridge": Case(linear, estimators.RidgeRegressor(GAMMAS), RidgeCV(GAMMAS), "`RidgeCV`"),
    "Polynomial": Case(
        curve,
        estimators.PolynomialRegressor(DEGREE, cv=5),
        search(
            [PolynomialFeatures(), LinearRegression()], polynomialfeatures__degree=range(DEGREE + 1)
        ),
        "grid search",
    ),
    "Polynomial, against one fit": Case(
        curve,
        estimators.PolynomialRegressor(DEGREE),
        make_pipeline(PolynomialFeatures(DEGREE), LinearRegression()),
        "a pipeline, no search",
        lambda ours: make_pipeline(PolynomialFeatures(ours.degree_), LinearRegression()),
    ),
    "Spline": Case(
        curve,
        estimators.SplineRegressor(SPLINE_TERMS, cv=5),
        search(
            [SplineTransformer(), LinearRegression()],
            splinetransformer__n_knots=range(2, SPLINE_TERMS - 1),
        ),
        "grid search",
        lambda ours: make_pipeline(SplineTransformer(ours.n_terms_ - 2), LinearRegression()),
    ),
    "Basis": Case(
        lambda n: linear(n, RANKED),
        estimators.BasisRegressor(cv=5),
        ranked(LinearRegression()),
        "grid search",
    ),
    "Terms by penalty": Case(
        lambda n: linear(n, RANKED),
        estimators.TermsByPenaltyRegressor(GAMMAS[::10], cv=5),
        ranked(Ridge(), ridge__alpha=GAMMAS[::10]),
        "grid search",
    ),
    "Principal components": Case(
        linear,
        estimators.PrincipalComponentsRegressor(cv=5),
        search([PCA(), LinearRegression()], pca__n_components=range(1, COLUMNS + 1)),
        "grid search",
        lambda ours: make_pipeline(PCA(ours.n_components_), LinearRegression()),
    ),
    "Stepwise": Case(
        linear,
        estimators.StepwiseRegressor(),
        make_pipeline(
            SequentialFeatureSelector(LinearRegression(), n_features_to_select=3),
            LinearRegression(),
        ),
        "`SequentialFeatureSelector`",
    ),
    "Norm": Case(
        linear,
        estimators.NormRegressor(),
        RidgeCV(GAMMAS, cv=5),
        "`RidgeCV(cv=5)`",
        lambda ours: Ridge(ours.gamma_),
    ),
}


def compare(case, n):
    x, y = case.data(n)
    fit, ours = warm(lambda: case.ours.fit(x, y), 21 if n < 1000 else 3)
    is_quick = isinstance(case.rival, RidgeCV) or "no search" in case.against
    rival_fit, rival = warm(lambda: case.rival.fit(x, y), 9 if is_quick else 1)
    predict, values = warm(lambda: ours.predict(x), 51)
    rival_predict, expected = warm(lambda: rival.predict(x), 51)
    if case.twin:
        expected = case.twin(ours).fit(x, y).predict(x)
    np.testing.assert_allclose(values, expected, atol=1e-7)
    pairs = (fit, rival_fit), (predict, rival_predict)
    return [f"{mine * 1e3:.3g} ms ({other / mine:,.1f}x)" for mine, other in pairs]


def main():
    timed = (f"{verb}, n = {n:,}" for n in SIZES for verb in ("Fit", "Predict"))
    print_header("Estimator", "Against", *timed, "First fit", "Peak memory")
    for name, case in CASES.items():
        with warnings.catch_warnings(action="ignore", category=estimators.SelectionWarning):
            cells = [cell for n in SIZES for cell in compare(case, n)]
        first, peak = fresh(
            "case.ours.fit(*data)",
            "from benchmarks.estimators import CASES; "
            f"case = CASES[{name!r}]; data = case.data({SIZES[0]})",
        )
        print_row(name, case.against, *cells, f"{first:.1f} s", f"{peak:.0f} MB")
