import pickle

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import interpolate, special, stats

import vjax
from tests.regression.samples import curve, curve_path
from vjax import regression
from vjax.selection import select

X, Y = curve()
NEW = np.array([-0.1, 0.0, 0.3, 0.5, 0.77, 1.0, 1.2])


def test_prediction_interval_is_that_of_weighted_least_squares():
    weights, new_weights = 5 + 40 * X, 1 + NEW**2
    model = regression.polynomial_path(X, Y, 11, weights=weights).model(3)
    fitted = sm.WLS(Y, np.vander(X, 4), weights).fit()
    expected = fitted.get_prediction(np.vander(NEW, 4), weights=new_weights)
    interval = model.prediction_interval(NEW, eta=0.1, weights=new_weights)
    assert approx(expected.conf_int(obs=True, alpha=0.1), rel=1e-9) == np.array(tuple(interval)).T
    assert "normal noise" in interval.assumes


@pytest.mark.parametrize("inputs", [3, 70])
def test_ridge_interval_is_the_bayesian_one(inputs):
    rng = np.random.default_rng(0)
    x, new = rng.normal(size=(30, inputs)), rng.normal(size=(4, inputs))
    model = regression.ridge_path(x, Y, [20.0]).model(0)
    design, rows = np.c_[np.ones(30), x], np.c_[np.ones(4), new]
    covariance = np.linalg.inv(design.T @ design + np.diag([0] + [20] * inputs))
    hat = design @ covariance @ design.T
    spare = 30 - np.trace(hat)
    variance = np.sum((Y - hat @ Y) ** 2) / spare * (1 + np.diag(rows @ covariance @ rows.T))
    lower, upper = model.prediction_interval(new)
    assert (upper - lower) / 2 == approx(stats.t.isf(0.025, spare) * np.sqrt(variance), rel=1e-9)


def test_intervals_of_a_batch_cover_new_observations():
    rng, trials = np.random.default_rng(0), 4000
    xs = rng.uniform(size=(trials, 30))
    fit = vjax.batch(lambda x, y: regression.polynomial_path(x, y, 3).model(2))
    models = fit(xs, xs**2 + rng.normal(size=xs.shape))
    lower, upper = models.prediction_interval(NEW)
    observed = NEW**2 + rng.normal(size=lower.shape)
    covered = ((lower < observed) & (observed < upper)).mean(0)
    assert covered == approx(0.95, abs=4 * np.sqrt(0.95 * 0.05 / trials))
    assert models.predict(NEW) == approx(models.coefficients @ NEW ** np.arange(4)[:, None])


def test_polynomial_derivatives():
    model, expected = curve_path().model(6), np.poly1d(np.polyfit(X, Y, 6))
    assert model.derivative(NEW, 2) == approx(expected.deriv(2)(NEW))


@pytest.mark.parametrize("terms", [2, 4, 9])
def test_spline_is_given_by_its_end_slopes_and_values_at_the_knots(terms):
    model = regression.spline_path(3 * X, Y, 14, interval=(-0.2, 3)).model(terms - 1)
    count = max(terms, 4)
    first, *values, last = model.coefficients[:count]
    knots = model.basis.knots[: count - 2]
    assert knots == approx(np.linspace(-0.2, 3, count - 2))
    assert np.isnan(model.basis.knots[count - 2 :]).all()
    expected = interpolate.CubicSpline(knots, values, bc_type=((1, first), (1, last)))
    assert model.predict(3 * NEW) == approx(expected(3 * NEW))
    assert model.derivative(3 * NEW, 2) == approx(expected(3 * NEW, 2), abs=1e-9)


@pytest.mark.parametrize("derivative", [0, 2])
def test_fundamental_splines(derivative):
    unit, knots = np.eye(7), np.linspace(0, 2, 5)
    expected = interpolate.CubicSpline(knots, unit[1:-1], bc_type=((1, unit[0]), (1, unit[-1])))
    found = regression.fundamental_splines(2 * NEW, 3, interval=(0, 2), derivative=derivative)
    np.testing.assert_allclose(found, expected(2 * NEW, derivative), atol=1e-12)


def test_bases_are_orthonormal():
    k = np.arange(25)
    expected = np.sqrt(2 * k + 1) * special.eval_legendre(k, 2 * X[:, None] - 1)
    assert regression.legendre(3 * X, 25, interval=(0, 3)) == approx(expected)
    waves = regression.fourier(1.7e9 + np.arange(24), 9, period=24)
    np.testing.assert_allclose(waves.T @ waves / 24, np.eye(9), atol=1e-12)


def test_predictions_take_the_shape_of_x_and_survive_pickling():
    fit = pickle.loads(pickle.dumps(select(curve_path())))
    assert fit.model.predict(X.reshape(5, 6)).ravel() == approx(curve_path().model(6).predict(X))
    assert curve_path().model(0).predict(1e100) == approx(Y.mean())


def test_ragged_batch_equals_one_fit_at_a_time():
    lengths = [30, 9, 1, 17, 0]
    fit = vjax.batch(lambda x, y, mask: select(regression.polynomial_path(x, y, 11, mask=mask)))
    fits = fit([X[:n] for n in lengths], [Y[:n] for n in lengths])
    for member in (0, 1, 3):
        alone = select(regression.polynomial_path(X, Y, 11, mask=np.arange(30) < lengths[member]))
        assert fits[member].scores == approx(alone.scores)
        assert fits.model.predict(NEW)[member] == approx(alone.model.predict(NEW))
    assert fits.to_frame()["status"][[2, 4]].tolist() == ["NO_CANDIDATE", "BAD_INPUT"]
