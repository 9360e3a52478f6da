"""What all the regressors share, tried on ridge and on polynomials."""

import pickle
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from vjax import Status, bounds, regression, selection
from vjax.estimators import (
    NormRegressor,
    PolynomialRegressor,
    RidgeRegressor,
    SelectionWarning,
    SplineRegressor,
    StepwiseRegressor,
)

GAMMAS = [1e-3, 0.1, 1, 10, 1e4]
N = 61
rng = np.random.default_rng(0)
X = rng.normal(size=(N, 5))
Y = X @ [1, -2, 0, 0, 0.5] + rng.normal(size=N)
WEIGHTS = rng.uniform(0.5, 2, N)
GROUPS = np.array(list("abcdef"))[rng.integers(6, size=N)]
ROWS = np.arange(N)


def pooled_errors(splits, weights=WEIGHTS, x=X, y=Y):
    """The weighted mean of all the held-out squared errors, for each of GAMMAS."""
    splits = list(splits)
    tested = np.concatenate([test for _, test in splits])

    def risk(gamma):
        fits = ((Ridge(gamma).fit(x[a], y[a], weights[a]), b) for a, b in splits)
        errors = np.concatenate([fit.predict(x[b]) - y[b] for fit, b in fits])
        return np.average(errors**2, weights=weights[tested])

    return [risk(gamma) for gamma in GAMMAS]


def dealt_out(folds):
    fold = np.unique(GROUPS, return_inverse=True)[1] % folds
    return [(ROWS[fold != k], ROWS[fold == k]) for k in range(folds)]


@pytest.mark.parametrize(
    ("cv", "groups", "splits"),
    [
        (np.int64(3), None, list(KFold(3).split(X))),
        (5, GROUPS, dealt_out(5)),
        (None, pd.Series(GROUPS), dealt_out(5)),
        (GroupKFold(3), GROUPS, list(GroupKFold(3).split(X, Y, GROUPS))),
        (TimeSeriesSplit(3), None, list(TimeSeriesSplit(3).split(X))),
        (dealt_out(3), None, dealt_out(3)),
    ],
    ids=["number", "number and groups", "groups", "grouped splitter", "splitter", "list"],
)
def test_cv_equals_refits(cv, groups, splits):
    fit = RidgeRegressor(GAMMAS, cv=cv).fit(X, Y, WEIGHTS, groups=groups)
    np.testing.assert_allclose(fit.selection_.scores, pooled_errors(splits), rtol=1e-10)


@pytest.mark.parametrize(
    ("estimator", "family", "columns"),
    [
        (
            RidgeRegressor(cv=3, criterion_options={"key": jax.random.key(1)}),
            regression.ridge_path,
            5,
        ),
        (SplineRegressor(3), lambda x, y: regression.spline_path(x, y, 3), 2),
        (StepwiseRegressor(criterion="loo"), regression.stepwise_path, 5),
    ],
    ids=["shuffled folds", "knots", "refits"],
)
def test_padding_changes_nothing(estimator, family, columns):
    x = X[:, :columns] + 10  # a padding of zeros would lie far outside
    options = {"folds": 3, **estimator.criterion_options} if estimator.cv else {}
    expected = selection.select(
        family(x, Y), "kfold" if estimator.cv else estimator.criterion, **options
    )
    found = estimator.fit(x, Y).selection_
    assert (found.index, found.status) == (expected.index, expected.status)
    for name in ("scores", "parameters", "degrees_of_freedom", "correlation"):
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), rtol=1e-9)
    np.testing.assert_allclose(estimator.predict(x), expected.model.predict(x), atol=1e-10)


def test_new_rows_weights_and_values_do_not_recompile(compilations):
    def use(n, weights):
        RidgeRegressor(np.multiply(GAMMAS, n / 50)).fit(X[:n], Y[:n], weights)
        PolynomialRegressor(3).fit(X[:n, :1], X[:n, 0] ** 2, weights).predict(X[: n // 2, :1])

    use(N, None)
    with compilations() as seen:
        use(50, None)
        use(25, WEIGHTS[:25])
    assert not seen


def test_float32_and_jax_inputs_are_computed_in_float64():
    x, y, gammas = (np.float32(array) for array in (X, Y, GAMMAS))
    expected = RidgeRegressor(np.float64(gammas)).fit(np.float64(x), np.float64(y))
    for convert in (np.asarray, jnp.asarray):
        fit = RidgeRegressor(convert(gammas)).fit(convert(x), convert(y), convert(np.ones_like(y)))
        np.testing.assert_array_equal(fit.coef_, expected.coef_, strict=True)
        np.testing.assert_array_equal(
            fit.predict(convert(x)), expected.predict(np.float64(x)), strict=True
        )


def test_earlier_use_in_float32_does_not_spoil_a_prediction():
    x = np.arange(256.0)[:, None] + 1.7e9  # needs no padding, and so no copy
    fit = PolynomialRegressor(3).fit(x, np.arange(256) ** 2)
    kept = jax.make_jaxpr(lambda t: [t + leaf for leaf in jax.tree.leaves((fit.model_, x))])(1.0)
    np.testing.assert_allclose(fit.predict(x), np.arange(256) ** 2, atol=1e-8)
    del kept  # JAX remembers the float32 forms for as long as this trace lives


def test_a_criterion_of_ones_own_sees_its_options_and_its_globals():
    def nearest(path, *, factor):
        return abs(np.asarray(path.parameters) - factor * target)

    estimator = RidgeRegressor(GAMMAS, criterion=nearest, criterion_options={"factor": 10})
    for target in (0.1, 1):
        assert estimator.fit(X, Y).gamma_ == 10 * target
    with pytest.raises(ValueError, match="gammas must be"):
        estimator.set_params(gammas=[-1, 1, 2, 3, 4]).fit(X, Y)


def test_a_guarantee_needs_unweighted_data():
    x = np.random.default_rng(1).normal(size=(6000, 2))
    options = {"tau": bounds.residual_tau("normal")}
    estimator = StepwiseRegressor(criterion="guaranteed", criterion_options=options)
    chosen = estimator.fit(x[:, :1], x.sum(1)).selection_
    assert chosen.is_bound
    assert 1 < chosen.score < 2
    with pytest.raises(ValueError, match="needs unweighted fits"):
        estimator.fit(x[:, :1], x.sum(1), np.arange(6000))


def test_outliers_are_rows_of_the_callers_data():
    y, weights = Y + 100 * (ROWS == 60) - 50 * (ROWS == 7), np.where(ROWS < 3, 0, 1.0)
    fit = RidgeRegressor(GAMMAS, max_removed=3).fit(X, y, weights)
    assert fit.outliers_.tolist() == [60, 7]
    kept = np.delete(ROWS, [0, 1, 2, 7, 60])
    np.testing.assert_allclose(fit.coef_, Ridge(fit.gamma_).fit(X[kept], y[kept]).coef_)

    fit.set_params(cv=3).fit(X, y, weights)
    assert fit.outliers_.tolist() == [60, 7]
    expected = pooled_errors(KFold(3).split(kept), weights[kept], X[kept], y[kept])
    np.testing.assert_allclose(fit.selection_.scores, expected)
    with pytest.warns(SelectionWarning, match="max_removed"):
        fit.fit(X, y + 200 * (ROWS == 20), weights)
    assert not fit.set_params(max_removed=0).fit(X, Y).outliers_.size


def test_a_status_warns_once_at_the_caller():
    with pytest.warns(SelectionWarning, match=Status.AT_EDGE.advice) as caught:
        fit = RidgeRegressor(np.arange(1, 6) * 1e3).fit(X, Y)
    assert [warning.filename for warning in caught] == [__file__]
    assert fit.gamma_ == 1e3


def test_a_failed_choice_raises_and_leaves_no_model():
    estimator = StepwiseRegressor()
    with pytest.raises(ValueError, match=Status.NO_CANDIDATE.advice):
        estimator.fit(X[:4], Y[:4])
    with pytest.raises(NotFittedError):
        estimator.predict(X)
    with pytest.raises(ValueError, match="BAD_INPUT"):
        estimator.fit(X, Y, np.full(N, 1e308))


@pytest.mark.parametrize(
    ("estimator", "arguments", "message"),
    [
        (RidgeRegressor([1, -1]), {}, "gammas must be finite and not negative"),
        (RidgeRegressor([]), {}, "gammas must list"),
        (RidgeRegressor(fit_intercept="no"), {}, "intercept must be True or False"),
        (RidgeRegressor(criterion="lo"), {}, "did you mean 'loo'"),
        (RidgeRegressor(GAMMAS, criterion="dee"), {}, "These work on this path"),
        (RidgeRegressor(criterion="bic", cv=3), {}, "takes no cv"),
        (RidgeRegressor(criterion_options=3), {}, "must be a dictionary"),
        (StepwiseRegressor(criterion_options={"eta": 2}), {}, "eta must be strictly between"),
        (StepwiseRegressor(criterion_options={"etta": 0.1}), {}, "did you mean 'eta'"),
        (StepwiseRegressor(1.5), {}, "max_terms must be a whole number"),
        (SplineRegressor(interval=(1, 0)), {}, "low below high"),
        (NormRegressor(criterion=regression.net_bound), {}, "fixed before"),
        (RidgeRegressor(max_removed=-1), {}, "max_removed must be"),
        (RidgeRegressor(cv=1), {}, "folds must be"),
        (RidgeRegressor(cv=[]), {}, "no splits"),
        (RidgeRegressor(cv=[([0, 0], [1])]), {}, "repeats a row"),
        (RidgeRegressor(cv=[([0], [N])]), {}, "does not index"),
        (RidgeRegressor(GAMMAS, cv=[([0, 1], [1])]), {}, "both train and test"),
        (RidgeRegressor(GAMMAS), {"groups": ["a"] * N}, "two different labels"),
        (RidgeRegressor(), {"groups": GROUPS[1:]}, "X has 61 rows"),
        (RidgeRegressor(), {"sample_weight": -WEIGHTS}, "sample_weight must be"),
        (RidgeRegressor(), {"sample_weight": ROWS == 0}, "at least two rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_options_and_data_name_their_cause(estimator, arguments, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, Y, **arguments)


def test_a_bad_value_raises_after_a_good_one_has_compiled():
    estimator = StepwiseRegressor(criterion_options={"eta": 0.1}).fit(X, Y)
    with pytest.raises(ValueError, match="eta must be"):
        estimator.set_params(criterion_options={"eta": 1.1}).fit(X, Y)


def test_grid_search_over_a_pipeline_of_frames():
    frame = pd.DataFrame(X[:, :1] * 100, columns=["dose"], index=ROWS + 50)
    steps = StandardScaler().set_output(transform="pandas"), PolynomialRegressor()
    grid = {"polynomialregressor__max_degree": np.array([1, 3])}
    search = GridSearchCV(make_pipeline(*steps), grid, error_score="raise")
    with pytest.warns(SelectionWarning, match="AT_EDGE"):
        search.fit(frame, pd.Series(X[:, 0] ** 2 + X[:, 0]))
    best = search.best_estimator_[-1]
    assert (best.max_degree, best.degree_, list(best.feature_names_in_)) == (3, 2, ["dose"])
    assert search.best_score_ == pytest.approx(1)
    with pytest.warns(UserWarning, match="feature names"):
        best.predict(X[:, :1])


def test_a_pickle_predicts_the_same_in_a_fresh_process():
    x = ROWS[:, None] + 1.7e9  # nothing of this would survive float32
    fit = PolynomialRegressor(3).fit(x, ROWS**2)
    script = (
        "import pickle, sys; fit, x = pickle.load(sys.stdin.buffer); "
        "pickle.dump(fit.predict(x), sys.stdout.buffer)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps((fit, x)))
    np.testing.assert_allclose(pickle.loads(output), ROWS**2, atol=1e-9)
