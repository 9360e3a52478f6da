"""Data on which other libraries go wrong: ill-conditioned, degenerate, oddly scaled or bad."""

import jax
import jax.numpy as jnp
import mpmath
import numpy as np
import pytest
from pytest import approx

import vjax
from tests.regression import brute_force
from tests.regression.samples import curve, curve_path, plane
from vjax import Status, regression
from vjax.selection import loo, select

X, Y = curve()
LINEAR = {
    "basis": regression.basis_path,
    "stepwise": regression.stepwise_path,
    "components": regression.principal_components_path,
    "ridge": lambda x, y: regression.ridge_path(x, y, [1.0, 0.0]),
}


def exact_fit(design, y):
    with mpmath.workdps(200):
        a = mpmath.matrix(design)
        coefficients = mpmath.lu_solve(a.T * a, a.T * mpmath.matrix(list(y)))
        risk = mpmath.norm(a * coefficients - mpmath.matrix(list(y))) ** 2 / len(y)
        return np.array(list(coefficients), float), float(risk)


def exact_polynomial(x, y, degree):
    with mpmath.workdps(200):
        return exact_fit([[mpmath.mpf(v) ** k for k in range(degree + 1)] for v in x], y)


def test_degree_ten_far_from_the_origin_keeps_ten_digits():
    x = -9 + 6 * X
    expected, _ = exact_polynomial(x, Y, 10)
    assert curve_path(x).model(10).coefficients[:11] == approx(expected, rel=1e-10)


def test_no_real_term_is_cut_off():
    x = np.arange(30.0)
    fit = select(curve_path(x, np.polyval([1] * 6, x)))
    assert (fit.parameter, fit.status) == (5, Status.OK)
    assert fit.model.coefficients[:6] == approx(1, rel=1e-8)


@pytest.mark.parametrize("name", LINEAR)
def test_collinear_columns_of_wildly_different_sizes_keep_ten_digits(name):
    x, y = plane()
    trend = np.arange(40.0)[:, None]
    x = (trend + 0.1 * x) * [1, 1e-3, 1e10, 1e4, 1, 1e-2] + [1950, 0, 1.7e12, 1e5, 0, 3]
    model = LINEAR[name](x, y).model(-1)
    expected, _ = exact_fit(np.c_[np.ones(40), x].tolist(), y)
    np.testing.assert_allclose(np.append(model.intercept, model.coefficients), expected, rtol=1e-10)


@pytest.mark.parametrize(
    ("x", "fewest"),
    [
        (np.append(X[:-1], 100), 4),
        (np.exp(9 * X), 8),
        (np.arange(30) % 3 + 1e-5 * X, 6),
        (np.arange(30) % 2 + 1e-11 * X, 2),
    ],
    ids=["far point", "logarithmic", "three clusters", "two tight clusters"],
)
def test_clustered_inputs_give_a_right_risk_or_none(x, fewest):
    risks = curve_path(x).empirical_risk
    degrees = np.flatnonzero(risks < np.inf)
    assert len(degrees) >= fewest
    assert risks[degrees] == approx([exact_polynomial(x, Y, k)[1] for k in degrees], rel=1e-7)


@pytest.mark.parametrize("distinct", range(1, 12))
def test_repeated_inputs_allow_as_many_terms_as_they_have_values(distinct):
    rng = np.random.default_rng(distinct)
    for values in (np.arange(distinct), np.linspace(-1, 1, distinct), rng.normal(size=distinct)):
        x = np.resize(values, 30)
        path = curve_path(x)
        assert np.isfinite(path.empirical_risk).sum() == distinct
        means = [Y[x == value].mean() for value in x]
        assert path.model(distinct - 1).predict(x.astype(float)) == approx(means, abs=1e-7)


@pytest.mark.parametrize("criterion", ["kfold", "loo", "srm", "f_test"])
@pytest.mark.parametrize("level", [0, 0.1, 1e9 / 3])
def test_constant_y_is_fitted_by_its_value(criterion, level):
    fit = select(curve_path(y=np.full(30, level)), criterion)
    assert (fit.parameter, fit.status, fit.model.predict(0.25)) == (0, Status.OK, level)


@pytest.mark.parametrize("name", LINEAR)
def test_constant_and_duplicate_columns_do_no_harm(name):
    x, y = plane()
    spoilt = np.c_[np.full(40, 0.1), x[:, 0], x[:, 0], x[:, 0] - x[:, 2], x[:, 2], x[:, 1]]
    path = LINEAR[name](spoilt, y)
    richest = np.flatnonzero(path.empirical_risk < np.inf)[-1]
    assert path.degrees_of_freedom[richest] == approx(4)
    expected = brute_force.ranked(3, x, y, np.ones(40))(x)
    assert path.model(richest).predict(spoilt) == approx(expected)
    nothing = select(LINEAR[name](np.full((40, 6), 0.1), y)).model
    assert nothing.predict(x) == approx(np.full(40, y.mean()))


def test_more_terms_than_points():
    mask = np.arange(30) < 4
    path = regression.polynomial_path(X, Y, 11, mask=mask)
    assert np.isfinite(path.empirical_risk).sum() == 4
    assert np.isfinite(loo(path)).sum() == 3
    none = select(path, "srm")
    assert (none.index, none.parameter, none.status) == (-1, -1, Status.NO_CANDIDATE)
    assert np.isnan(none.model.predict(0.25))


def test_spline_with_an_empty_stretch_is_unusable():
    x = np.where(X < 0.5, X / 5, 0.9 + X / 10)
    risks = regression.spline_path(x, Y, 14, interval=(0, 1)).empirical_risk
    for terms, risk in enumerate(risks, 1):
        hat = [brute_force.spline(terms, x, unit, x**0, 0, 1)(x) for unit in np.eye(30)]
        assert (risk < np.inf) == (round(np.trace(hat)) == terms)
    assert 4 < np.isfinite(risks).sum() < 14


@pytest.mark.parametrize(
    ("shift", "scale", "y_scale"), [(0, 1e-3, 1), (0, 1e3, 1e-40), (1.7e9, 2000, 1e40)]
)
@pytest.mark.parametrize(
    "make", [curve_path, lambda x, y: regression.spline_path(x, y, 14)], ids=["curve", "spline"]
)
def test_units_change_nothing(make, shift, scale, y_scale):
    plain, scaled = select(make(X, Y)), select(make(shift + scale * X, y_scale * Y))
    assert (scaled.parameter, scaled.status) == (plain.parameter, Status.OK)
    assert scaled.model.predict(shift + scale * X) / y_scale == approx(
        plain.model.predict(X), abs=1e-8
    )


def test_default_ridge_grid_follows_the_units_and_needs_no_widening():
    x, y = plane()
    plain, scaled = (select(regression.ridge_path(s * x, y)) for s in (1, 1e-9))
    assert scaled.parameter == approx(1e-18 * plain.parameter, rel=1e-9)
    assert plain.degrees_of_freedom[[0, -1]] == approx([1, 7], abs=0.01)
    assert select(regression.ridge_path(x, np.cos(np.arange(40.0) ** 3))).status == Status.OK


def test_ridge_on_integers_with_a_tiny_penalty_or_none():
    x, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, -1, 1, 3])
    scores = loo(regression.ridge_path(x, y, [0.001, 0.1, 1, 10, 1000, 0]))
    assert scores == approx([8.964169, 6.597633, 3.875, 3.838710, 3.888297, 9], rel=1e-6)


def test_ridge_that_nearly_interpolates():
    x, y = np.random.default_rng(0).normal(size=(3, 4)), np.array([1.0, -2, 0.5])
    gammas = [1.0, 1e-13]
    expected = [brute_force.held_out_risk(brute_force.ridge, g, x, y, y**0, y) for g in gammas]
    assert loo(regression.ridge_path(x, y, [*gammas, 0])) == approx([*expected, np.inf], rel=1e-7)


def test_whole_weights_fit_as_repeated_rows_and_their_scale_changes_no_choice():
    x, y = plane()
    weights = np.arange(40) % 3
    model = regression.ridge_path(x, y, [5.0], weights=weights).model(0)
    repeated = (array.repeat(weights, 0) for array in (x, y, np.ones(40)))
    assert model.predict(x) == approx(brute_force.ridge(5.0, *repeated)(x))
    small, large = (regression.polynomial_path(X, Y, 11, weights=s * (1 + X)) for s in (1e-9, 1e9))
    assert select(small, "srm").scores == approx(select(large, "srm").scores)


@pytest.mark.parametrize("singular_values", [(1, 1, 2, 3), (0, 1, 1, 3)])
def test_ridge_has_the_true_derivative_at_repeated_and_zero_singular_values(singular_values):
    y = np.array([1.0, -2, 0.5, 3])

    def fitted(x):
        path = regression.ridge_path(x, y, [0.5], intercept=False)
        return (path.model(0).coefficients * y[::-1]).sum() + path.leave_one_out[0]

    def by_solving(x):
        solver = jnp.linalg.solve(x.T @ x + 0.5 * jnp.eye(4), x.T)
        left_out = (y - x @ solver @ y) / (1 - jnp.diag(x @ solver))
        return solver @ y @ y[::-1] + jnp.mean(left_out**2)

    with jax.enable_x64(True):
        x = jnp.asarray(np.diag(singular_values), float)
        found, expected = (jax.jit(jax.grad(f))(x) for f in (fitted, by_solving))
        np.testing.assert_allclose(found, expected, atol=1e-12)


def test_correlated_noise_is_flagged_and_blocked_folds_resist_it():
    rng, x = np.random.default_rng(0), np.linspace(0, 1, 150)
    white = 0.3 * rng.normal(size=(200, 150))
    red = white @ np.triu(0.8 ** abs(np.subtract.outer(np.arange(150), np.arange(150))))

    def both(y):
        path = regression.polynomial_path(x, np.sin(2 * np.pi * x) * 2 + y)
        return select(path, "loo"), select(path, "kfold", blocked=True)

    by_row, by_block = vjax.batch(both)(red)
    assert np.median(by_row.parameter) >= 13
    assert np.median(by_block.parameter) == 3
    assert (by_row.status == Status.CORRELATED).mean() > 0.95
    assert (by_block.status == Status.OK).all()
    assert (vjax.batch(both)(white)[0].status == Status.CORRELATED).sum() <= 2


def test_correlation_is_seen_across_gaps_and_after_trimming():
    x = np.linspace(0, 1, 150)
    path = regression.polynomial_path(x, np.sin(30 * x), 2, mask=np.arange(150) % 2 == 0)
    assert select(path, "srm").status == Status.CORRELATED
    assert select(regression.trimmed_path(path, 1)).status == Status.CORRELATED


def test_a_choice_next_to_degrees_that_rounding_has_lost_is_flagged():
    x = np.append(2 * X[:-1] - 1, 100)
    assert select(curve_path(x, np.sin(3 * x)), "srm").status == Status.LOW_PRECISION
    assert select(curve_path(x, x + np.sin(np.arange(30) ** 2)), "srm").status == Status.OK
    for scale in (1e-170, 1e170):
        assert select(curve_path(y=scale * Y), "srm").status == Status.LOW_PRECISION


@pytest.mark.parametrize(("n", "d"), [(40, 6), (60, 45), (30, 45)])
def test_ridge_sees_small_columns_beside_nanosecond_timestamps(n, d):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, d))
    x[:, 3], y = x[:, 1] - x[:, 2], x[:, 1] + 0.1 * rng.normal(size=n)
    rows = np.block([[np.ones((n, 1)), x], [np.zeros((d, 1)), np.diag([1e-16] + [1] * (d - 1))]])
    q = np.linalg.qr(rows)[0][:n]
    x[:, 0] = 1.7e18 + 1e16 * x[:, 0]
    path = regression.ridge_path(x, y, [1.0, 0.0])
    assert path.leave_one_out[0] == approx(np.mean(((y - q @ q.T @ y) / (1 - (q**2).sum(1))) ** 2))
    assert path.degrees_of_freedom[1] == approx(min(n, d))


def test_long_float32_series_keep_their_degrees():
    x = np.random.default_rng(0).uniform(size=400_000)
    path = regression.polynomial_path(jnp.asarray(x), jnp.asarray(np.sin(6 * x)), 3)
    assert path.empirical_risk[3] == approx(
        np.polyfit(x, np.sin(6 * x), 3, full=True)[1][0] / x.size, rel=1e-4
    )


def test_whole_timestamps_in_a_jax_array_keep_their_digits():
    model, times = curve_path(1.7e9 + 30 * X).model(3), 1_700_000_000 + np.arange(7)
    assert model.predict(jnp.asarray(times)) == approx(model.predict(times * 1.0))


def test_values_behind_a_numpy_mask_are_missing():
    y = np.ma.masked_array([Y, Y], [X < 0, X < 0.1])
    with pytest.raises(ValueError, match="y holds NaN"):
        regression.polynomial_path(X, y[1])
    assert np.isnan(vjax.batch(jnp.mean)(y)).tolist() == [False, True]


def test_bad_members_spoil_nothing_else():
    x, y = plane()
    xs, weights = np.stack([x] * 5), np.ones((5, 40))
    xs[1, 3, 2], weights[2, 0], weights[3] = np.nan, -1, 0
    xs[4, :, 1] = xs[4, :, 0]  # needs the careful factorisation
    fits = vjax.batch(lambda x, w: select(regression.ridge_path(x, y, weights=w)), chunk_size=8)
    fits = fits(xs, weights)
    assert fits.status.tolist() == [Status.OK, *[Status.BAD_INPUT] * 3, Status.OK]
    assert fits.scores[0] == approx(select(regression.ridge_path(x, y)).scores, rel=1e-12)
    assert np.isnan(fits.model.predict(x)[1:4]).all()


def test_timestamps_rounded_by_the_users_jit_are_flagged():
    status = jax.jit(lambda x: select(regression.polynomial_path(x, Y, 11), "loo").status)
    assert status(1.7e9 + 300 * X) == status(1.7e9 + X) == Status.LOW_PRECISION
    assert status(2000 + 30 * X) == Status.OK


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: regression.polynomial_path(X, np.append(Y[1:], np.nan)), "y holds NaN"),
        (lambda: regression.spline_path(np.append(X[1:], np.inf), Y), "x holds NaN or inf"),
        (lambda: regression.polynomial_path([1.0], [2.0]), "one example"),
        (lambda: regression.polynomial_path([], []), "at least one example"),
        (lambda: regression.ridge_path(X, Y[1:]), r"y has shape \(29,\), but x has 30"),
        (lambda: regression.ridge_path(X, Y[:, None]), "one value for each example"),
        (lambda: regression.ridge_path(X, Y, weights=-X), "weights must be finite and not neg"),
        (lambda: regression.ridge_path(X, Y, mask=X > 1), "leave no example"),
        (lambda: regression.ridge_path(X, Y, [1, -1]), "gammas must be finite and not negative"),
        (lambda: regression.ridge_path(X, Y, []), "gammas must list 1 to"),
        (lambda: regression.ridge_path(X, Y, intercept="no"), "True or False"),
        (lambda: regression.polynomial_path(X, Y, -1), "max_degree must be a whole number"),
        (lambda: regression.polynomial_path(*plane(), 15), "54,264 terms"),
        (lambda: regression.polynomial_path(X, Y, interval=(1, 0)), "low below high"),
        (lambda: regression.basis_path(*plane(), unlabelled=X), "unlabelled has shape"),
        (lambda: regression.basis_path(np.ones((2, 1001)), [1, 2]), "over 1000 columns"),
        (lambda: regression.stepwise_path(["a", "b"], [1, 2]), "x must be a real number"),
        (lambda: regression.spline_path(np.arange(30).astype("M8[D]"), Y), "Turn times into"),
        (lambda: regression.trimmed_path(X), "one regression path"),
        (lambda: regression.basis_path(*plane()).model(1).predict(X), "has 6 inputs"),
        (lambda: curve_path().model(12), "index must be a whole number"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
