"""Every family and every shortcut, with weights and gaps, against refits from the definition."""

import functools

import jax
import numpy as np
import pytest

from tests.regression import brute_force
from vjax import regression, selection

RNG = np.random.default_rng(0)
N = 28
X = RNG.uniform(-1, 1, (N, 4))
X[:, 1] += X[:, 0] / 2
Y = 5 + np.sin(3 * X[:, 0]) + X[:, 2] + 0.1 * RNG.normal(size=N)
WEIGHTS = RNG.uniform(0.2, 3, N) * (np.arange(N) != 9)
MASK = ~np.isin(np.arange(N), [0, 13])
KEPT = MASK & (WEIGHTS > 0)
WIDE = RNG.normal(size=(N, 70))
GAMMAS = [0.01, 30.0, 1.0]


def path(function, *options, **named):
    return lambda x, y, **more: function(x, y, *options, **named, **more)


FAMILIES = {
    "polynomial": (path(regression.polynomial_path, 6), brute_force.polynomial, X[:, 0]),
    "surface": (path(regression.polynomial_path, 3), brute_force.polynomial, X[:, :2]),
    "spline": (path(regression.spline_path, 7, interval=(-1, 1)), brute_force.spline, X[:, 0]),
    "additive": (path(regression.spline_path, 5, interval=(-1, 1)), brute_force.spline, X[:, ::2]),
    "basis": (path(regression.basis_path), brute_force.ranked, X),
    "ridge": (path(regression.ridge_path, [*GAMMAS, 0]), brute_force.ridge, X),
    "wide ridge": (path(regression.ridge_path, GAMMAS), brute_force.ridge, WIDE),
    "both": (path(regression.terms_by_penalty_path, GAMMAS), brute_force.terms_by_penalty, X),
    "ball": (path(regression.norm_path, [0.1, 1, 9]), brute_force.ball, X),
    "components": (
        path(regression.principal_components_path),
        brute_force.components_of(X[KEPT], WEIGHTS[KEPT]),
        X,
    ),
    "stepwise": (path(regression.stepwise_path, 3), brute_force.stepwise, np.c_[X, WIDE[:, :30]]),
}


@functools.cache
def fitted(name):
    make, _, x = FAMILIES[name]
    gaps = np.where(KEPT, 0, np.nan)
    return make((x.T + gaps).T, Y + gaps, weights=WEIGHTS, mask=MASK)


def candidates(name):
    path = fitted(name)
    return [jax.tree.map(lambda leaf, i=i: leaf[i], path.parameters) for i in range(path.size)]


@pytest.mark.parametrize("name", FAMILIES)
def test_fits_and_predictions(name):
    _, fit, x = FAMILIES[name]
    path, data, new = fitted(name), (x[KEPT], Y[KEPT], WEIGHTS[KEPT]), 1.1 * x[:5]
    assert path.n == KEPT.sum()
    for index, parameter in enumerate(candidates(name)):
        predict = fit(parameter, *data)
        risk = np.average((data[1] - predict(data[0])) ** 2, weights=data[2])
        assert path.empirical_risk[index] == pytest.approx(risk, rel=1e-8)
        np.testing.assert_allclose(path.model(index).predict(new), predict(new), rtol=1e-9)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize(("criterion", "folds"), [("loo", N), ("kfold", 5)])
def test_cross_validation(name, criterion, folds):
    _, fit, x = FAMILIES[name]
    data = x[KEPT], Y[KEPT], WEIGHTS[KEPT], brute_force.dealt(KEPT.sum(), folds)
    expected = [brute_force.held_out_risk(fit, parameter, *data) for parameter in candidates(name)]
    np.testing.assert_allclose(getattr(selection, criterion)(fitted(name)), expected, rtol=1e-7)


@pytest.mark.parametrize("name", ["ridge", "wide ridge", "both", "additive", "surface"])
def test_degrees_of_freedom_are_the_trace_of_the_hat_matrix(name):
    _, fit, x = FAMILIES[name]
    x, w = x[KEPT], WEIGHTS[KEPT]
    traces = [
        sum(unit @ fit(parameter, x, unit, w)(x) for unit in np.eye(len(w)))
        for parameter in candidates(name)
    ]
    np.testing.assert_allclose(fitted(name).degrees_of_freedom, traces, rtol=1e-9)


@pytest.mark.parametrize("name", ["basis", "ridge", "wide ridge", "both", "components", "stepwise"])
def test_linear_coefficients_are_in_the_users_units(name):
    model, x = fitted(name).model(2), FAMILIES[name][2]
    expected = model.predict(x[:5])
    np.testing.assert_allclose(model.intercept + x[:5] @ model.coefficients, expected, rtol=1e-10)


def test_surface_coefficients_multiply_their_powers():
    model, x = fitted("surface").model(3), X[:5, :2]
    monomials = (x[:, None] ** model.basis.powers).prod(2)
    np.testing.assert_allclose(monomials @ model.coefficients, model.predict(x), rtol=1e-10)


def test_tall_designs_take_another_route_to_the_same_fits():
    rng = np.random.default_rng(1)
    x, w = rng.normal([0, 1e6, 0, 0, 0, 0], size=(3000, 6)), rng.uniform(1, 2, 3000)
    x[:, 2], x[:, 5] = x[:, 0] - x[:, 1], np.arange(3000) == 7  # dependent; and true of one row
    y = x[:, 0] + rng.normal(size=3000)
    path = regression.basis_path(x, y, weights=w)
    assert path.degrees_of_freedom.tolist() == [1, 2, 3, 3, 4, 5, 6]
    assert np.isinf(path.empirical_risk).nonzero()[0].tolist() == [3]
    q = np.linalg.qr(np.sqrt(w)[:, None] * np.c_[w**0, x[:, [0, 1, 3, 4]] - [0, 1e6, 0, 0]])[0]
    left_out = (np.sqrt(w) * y - q @ (q.T @ (np.sqrt(w) * y))) / (1 - (q**2).sum(1))
    assert path.leave_one_out[5] == pytest.approx(left_out @ left_out / w.sum(), rel=1e-10)
    assert path.leave_one_out[6] == np.inf


def test_dee_averages_the_variance_of_the_fit_over_unlabelled_inputs():
    x, new = X[:, 0], np.linspace(-1.2, 1, 9)
    path = regression.spline_path(x, Y, 6, weights=WEIGHTS + 1, interval=(-1, 1), unlabelled=new)
    w = (WEIGHTS + 1) / (WEIGHTS + 1).mean()
    for terms, found in zip(path.parameters, path.mean_leverage, strict=True):
        responses = np.array([brute_force.spline(terms, x, unit, w)(new) for unit in np.eye(N)])
        assert found == pytest.approx((responses.T**2 @ (1 / w)).mean(), rel=1e-9)
