"""Values worked out independently in NumPy and SciPy, on the data of `samples`."""

import itertools
import math

import numpy as np
import pytest
from pytest import approx

from tests.regression.samples import curve, curve_path, plane
from vjax import Status, regression
from vjax.selection import select, srm

X, Y = curve()
GAMMAS = [10, 1, 0.1, 0.01, 0]


def test_algorithm_12_1():
    path = curve_path()
    risks = [0.1279753428, 0.0529169224, 0.0126897424, 0.0114330655]
    assert path.empirical_risk[[0, 4, 6, 11]] == approx(risks, rel=1e-8)
    fit = select(path, "srm")
    assert (fit.parameter, fit.score) == (6, approx(0.07058418094))
    assert fit.model.predict(0.25) == approx(0.8877599784)
    assert fit.model.coefficients == approx(np.append(np.polyfit(X, Y, 6)[::-1], [0] * 5))


def test_algorithm_12_2():
    fit = select(regression.spline_path(X, Y, 14, interval=(0, 1)))
    assert (fit.criterion, fit.parameter) == ("srm", 7)
    assert fit.scores[4:7] == approx([0.1652500893, 0.2334580610, 0.07554672824])


def test_algorithm_12_4():
    fit = select(regression.principal_components_path(*plane(), intercept=False))
    scores = [3.036448213, 0.1189699536, 0.1220600803, 0.1301277048, 0.1469209787, 0.1629257456]
    assert (fit.parameter, fit.scores) == (2, approx(scores))


def test_stepwise():
    fit = select(regression.stepwise_path(*plane(), intercept=False))
    assert fit.model.basis.order.tolist() == [0, 2, 1, 4, 3, 5]
    assert (fit.parameter, fit.score) == (2, approx(0.1227938328))


def test_terms_norm_and_combined_structures():
    basis = regression.legendre(X, 12)
    terms = select(regression.basis_path(basis, Y, intercept=False, orthonormal=True))
    assert (terms.criterion, terms.parameter, terms.score) == ("dee", 7, approx(0.02160009907))
    norm = select(regression.ridge_path(basis, Y, GAMMAS, intercept=False))
    assert (norm.parameter, norm.score) == (1, approx(0.02774441049))
    both = select(regression.terms_by_penalty_path(basis, Y, GAMMAS, intercept=False))
    assert (both.parameter, both.score) == ({"terms": 7, "gamma": 1}, approx(0.02232857087))
    ball = regression.norm_path(basis, Y, [0.5, 5], intercept=False)
    assert ball.parameters["gamma"] == approx([5.039529774, 0])


def test_trimming_finds_what_an_exhaustive_search_does():
    assert select(regression.trimmed_path(curve_path())).parameter["removed"] == 0
    y = Y + 3 * (np.arange(30) == 4) - 2 * (np.arange(30) == 17)
    assert select(curve_path(y=y), "srm").score == approx(1.044053813)
    fit = select(regression.trimmed_path(curve_path(y=y)))
    assert fit.parameter["rows"].tolist() == [4, 17, -1, -1, -1]
    assert (fit.parameter["degree"], fit.score) == (6, approx(0.3287586675))

    def risk(pair):
        return np.polyfit(np.delete(X, pair), np.delete(y, pair), 6, full=True)[1][0] / 28

    assert min(itertools.combinations(range(30), 2), key=risk) == (4, 17)
    assert fit.empirical_risk[2] == approx(risk((4, 17)))
    kept = np.polyfit(np.delete(X, [4, 17]), np.delete(y, [4, 17]), 6)
    assert fit.model.predict(0.25) == approx(np.polyval(kept, 0.25))


@pytest.mark.parametrize("outlier", [1000, -9.99e36])
def test_trimming_recovers_an_exact_line_from_any_outlier(outlier):
    x = np.arange(30.0)
    fit = select(regression.trimmed_path(curve_path(x, np.where(x == 29, outlier, x))))
    assert (fit.parameter["removed"], fit.status) == (1, Status.OK)
    assert fit.model.coefficients[:3] == approx([0, 1, 0], abs=1e-12)


def test_search_is_charged_for():
    path = regression.stepwise_path(*plane(), intercept=False)
    h = np.arange(1, 7)
    charge = h * (np.log(40 / h) + 1) + np.log([math.comb(6, k) / 0.1 for k in h])
    assert srm(path, eta=0.1) == approx(path.empirical_risk / (1 - np.sqrt(charge / 40)))


def test_net_bound_is_the_theorem_at_the_nearest_point_of_the_net():
    rng = np.random.default_rng(0)
    x = regression.legendre(rng.uniform(size=10_000), 3)
    y = x @ [0.5, -0.3, 0.2] + 0.2 * rng.normal(size=10_000)
    path = regression.norm_path(x, y, [0.3, 1.0], intercept=False)
    fit = select(path, regression.net_bound, epsilon=0.05, tau=15 ** (1 / 3), p=3, eta=0.1)
    step = 0.1 / 3**0.5
    nearest = step * np.round(np.linalg.lstsq(x, y)[0] / step)
    inflated = np.mean((y - x @ nearest) ** 2) / (1 - 0.3147866858)  # eta is halved, to 0.05
    assert (fit.index, fit.is_bound) == (1, True)
    assert fit.score == approx((0.05 + np.sqrt(0.05**2 + inflated)) ** 2)
    with pytest.raises(ValueError, match="norm_path with intercept=False"):
        select(curve_path(), regression.net_bound, epsilon=0.05, tau=2)
