"""Each regressor against scikit-learn or NumPy."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge, RidgeCV
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, SplineTransformer

from vjax import estimators, regression

GAMMAS = [1e-3, 0.1, 1, 10, 1e4]
rng = np.random.default_rng(0)
X = rng.normal(size=(100, 5)) * [3, 2, 1, 0.5, 0.2] + 1
NOISE, WEIGHTS = rng.normal(size=100), rng.uniform(0.5, 2, 100)
Y = 4 + X[:, 0] - 2 * X[:, 1] + NOISE


def assert_same_line(ours, coef, intercept):
    np.testing.assert_allclose(ours.coef_, np.pad(coef, (0, 5 - len(coef))), atol=1e-9)
    assert ours.intercept_ == pytest.approx(intercept, abs=1e-9)
    np.testing.assert_allclose(ours.predict(X), ours.model_.predict(X), atol=1e-12)


def test_polynomial_equals_a_search_over_pipelines():
    x, y = X[:, :2], X[:, 0] * X[:, 1] + Y
    ours = estimators.PolynomialRegressor(3, cv=5).fit(x, y)
    rivals = [make_pipeline(PolynomialFeatures(k), LinearRegression()) for k in range(4)]
    scores = [-cross_val_score(r, x, y, scoring="neg_mean_squared_error").mean() for r in rivals]
    np.testing.assert_allclose(ours.selection_.scores, scores, rtol=1e-9)
    assert ours.degree_ == np.argmin(scores) == 2
    best = rivals[2].fit(x, y)
    np.testing.assert_array_equal(ours.powers_, best[0].powers_[1:])
    np.testing.assert_allclose(ours.coef_, best[1].coef_[1:], atol=1e-9)
    assert ours.intercept_ == pytest.approx(best[1].intercept_)
    many = np.random.default_rng(1).normal(size=(70_000, 2))  # several chunks
    np.testing.assert_allclose(ours.predict(many), best.predict(many), atol=1e-9)


def test_spline_equals_least_squares_on_b_splines():
    x, y = X[:, :1], 5 * np.sin(X[:, 0] / 1.5) + NOISE
    ours = estimators.SplineRegressor(10).fit(x, y)
    knots = ours.n_terms_ - 2
    assert knots > 2
    rival = make_pipeline(SplineTransformer(knots), LinearRegression()).fit(x, y)
    np.testing.assert_allclose(ours.predict(x), rival.predict(x), atol=1e-9)
    np.testing.assert_allclose(ours.knots_, [np.linspace(x.min(), x.max(), knots)])
    basis = regression.fundamental_splines(x[:, 0], knots - 2, interval=(x.min(), x.max()))
    np.testing.assert_allclose(basis @ ours.coef_[0] + ours.intercept_, rival.predict(x), atol=1e-9)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_ridge_equals_ridge_cv(fit_intercept):
    ours = estimators.RidgeRegressor(GAMMAS, fit_intercept=fit_intercept).fit(X, Y, WEIGHTS)
    rival = RidgeCV(GAMMAS, fit_intercept=fit_intercept).fit(X, Y, WEIGHTS)
    assert ours.gamma_ == rival.alpha_
    assert_same_line(ours, rival.coef_, rival.intercept_)


def test_basis_is_least_squares_on_the_first_columns():
    ours = estimators.BasisRegressor().fit(X, Y)
    rival = LinearRegression().fit(X[:, :2], Y)
    assert ours.n_terms_ == 2
    assert_same_line(ours, rival.coef_, rival.intercept_)


def test_prediction_interval_is_that_of_weighted_least_squares():
    from statsmodels.api import WLS, add_constant

    ours = estimators.BasisRegressor().fit(X, Y, WEIGHTS)
    design = add_constant(X[:, : ours.n_terms_])
    rival = WLS(Y, design, WEIGHTS).fit()
    for given, weights in [(None, np.full(100, WEIGHTS.mean())), (WEIGHTS, WEIGHTS)]:
        expected = rival.get_prediction(design, weights=weights).conf_int(obs=True, alpha=0.1)
        lower, upper = ours.prediction_interval(X, eta=0.1, sample_weight=given)
        np.testing.assert_allclose([lower, upper], expected.T, atol=1e-8)


def test_terms_by_penalty_is_ridge_on_the_first_columns():
    ours = estimators.TermsByPenaltyRegressor(GAMMAS).fit(X, Y)
    rivals = [RidgeCV(GAMMAS).fit(X[:, :k], Y) for k in range(1, 6)]
    best = max(rivals, key=lambda rival: rival.best_score_)
    assert (ours.n_terms_, ours.gamma_) == (len(best.coef_), best.alpha_)
    assert_same_line(ours, best.coef_, best.intercept_)


def test_principal_components_equal_pca():
    ours = estimators.PrincipalComponentsRegressor().fit(X, Y)
    rival = make_pipeline(PCA(ours.n_components_), LinearRegression()).fit(X, Y)
    assert ours.n_components_ == 2
    np.testing.assert_allclose(ours.predict(X), rival.predict(X), atol=1e-9)


def test_stepwise_finds_the_support():
    ours = estimators.StepwiseRegressor().fit(X[:, ::-1], Y)
    assert ours.n_terms_ == 2
    assert ours.support_.tolist() == [False, False, False, True, True]
    np.testing.assert_allclose(ours.coef_[:2:-1], LinearRegression().fit(X[:, :2], Y).coef_)


def test_default_radii_follow_the_units():
    ours = estimators.NormRegressor().fit(X, Y)
    rival = Ridge(ours.gamma_).fit(X, Y)
    assert_same_line(ours, rival.coef_, rival.intercept_)
    assert np.linalg.norm(rival.coef_) <= ours.radius_ * (1 + 1e-9)
    radii = ours.selection_.parameters["radius"] / np.linalg.norm(Ridge(0).fit(X, Y).coef_)
    assert radii[0] < 0.01 < 0.99 < radii[-3] <= 1 < radii[-2]
    scaled = estimators.NormRegressor().fit(X / 1e3, Y * 1e4)
    assert scaled.radius_ == pytest.approx(1e7 * ours.radius_)
    np.testing.assert_allclose(estimators.NormRegressor().fit(X, 0 * Y + 3).predict(X), 3)
