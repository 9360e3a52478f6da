import math

import jax
import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from sklearn.model_selection import KFold

from tests.regression import brute_force
from tests.regression.samples import curve, curve_path, plane
from vjax import bounds, capacity, regression, selection
from vjax._numerics import host_scope
from vjax._numerics.f_law import f_tail, student_quantile
from vjax.selection import select

X, Y = curve()
# The score of degree 6 on the curve, and the factor at n = 30 with five terms.
REFERENCE = {
    "srm": (0.07058418094, 4.028444808),
    "vm": (0.06144117434, 3.603366525),
    "seb": (0.07305488914, 2.490944041),
    "fpe": (0.02041393350, 1.4),
    "aic": (0.02023594852, 1.395612425),
    "aicc": (0.02718590791, 1.684955460),
    "bic": (0.02806172949, 1.762734383),
    "ebic": (0.02806172949, 1.762734383),
    "gcv": (0.02158935388, 1.44),
    "shibata": (0.01861162226, 4 / 3),
    "cp": (0.02158212669, None),
    "loo": (0.02501476849, None),
}


def factors(name, n, terms, risk=1.0, **path):
    structure = selection.structure(np.full(4, risk), n=n, degrees_of_freedom=terms, **path)
    return getattr(selection, name)(structure)


@pytest.mark.parametrize("name", REFERENCE)
def test_reference_values(name):
    score, factor = REFERENCE[name]
    fit = select(curve_path(), name)
    assert (fit.parameter, fit.score, fit.is_bound) == (6, approx(score, rel=1e-8), False)
    if factor:
        assert factors(name, 30, [5, 0, 30, 300])[[0, 2, 3]] == approx([factor, np.inf, np.inf])
        assert factors(name, 30, [5, 0, 30, 300], 0.0).tolist() == [0, 0, np.inf, np.inf]


@pytest.mark.parametrize(("n", "most"), [(10, 3), (30, 17), (100, 76), (1000, 923)])
def test_practical_score_ends_where_its_root_reaches_one(n, most):
    assert np.isfinite(factors("srm", n, [1, most, most + 1, n - 1])).tolist() == [1, 1, 0, 0]


def test_information_criteria_are_the_usual_ones_exponentiated():
    fitted = sm.OLS(Y, np.vander(X, 4)).fit()
    for name in ("aic", "bic"):
        score = getattr(selection, name)(curve_path())[3]
        assert 30 * np.log(2 * np.pi * np.e * score) == approx(getattr(fitted, name))
    searched = factors("ebic", 30, [5] * 4, log_alternatives=3.0)
    assert 30 * np.log(searched) == approx(5 * np.log(30) + 6)


def test_cp_with_known_noise():
    path = curve_path()
    assert selection.cp(path, sigma=0.5) == approx(path.empirical_risk + np.arange(1, 13) / 60)


def test_dee_is_the_default_given_the_law_of_x_and_is_fpe_on_the_training_inputs():
    fit = select(regression.polynomial_path(X, Y, 11, interval=(0, 1)))
    assert (fit.criterion, fit.score) == ("dee", approx(0.02160009907))
    assert select(curve_path()).criterion == "kfold"
    own = select(regression.polynomial_path(X, Y, 11, unlabelled=X))
    assert own.scores == approx(selection.fpe(curve_path()))


def test_f_test():
    statistic, p_value = selection.significance(curve_path())
    for degree in (1, 6, 9):
        fitted = sm.OLS(Y, np.vander(2 * X - 1, degree + 1)).fit()
        assert (statistic[degree], p_value[degree]) == approx(
            (fitted.tvalues[0] ** 2, fitted.pvalues[0])
        )
    assert select(curve_path(), "f_test").parameter == 6
    assert select(curve_path(), "f_test", level=1e-9).parameter == 0
    explained = -30 * np.diff(curve_path().empirical_risk) / 0.04
    known = selection.significance(curve_path(), sigma=0.2)
    assert known.p_value[1:] == approx(stats.chi2.sf(explained, 1))


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-8), (np.float32, 1e-3)])
def test_f_and_student_laws_at_every_size(dtype, tolerance):
    degrees = np.array([1, 2.5, 30, 199, 210, 1e4, 1.6e5, 1.7e5, 1e9])
    with host_scope():
        six, two, eta, second = (np.full(9, v, dtype) for v in (6, 2, 0.01, degrees))
        tails, quantiles = jax.jit(
            lambda: (f_tail(six, two, second), student_quantile(eta, second))
        )()
    np.testing.assert_allclose(tails, stats.f.sf(6, 2, degrees), rtol=tolerance)
    np.testing.assert_allclose(quantiles, stats.t.isf(0.005, degrees), rtol=tolerance)


def test_two_level_minimisation_divides_eta():
    risks = [0.3, 0.18, 0.1, 0.09, 0.085]
    path = selection.structure(risks, n=1000, capacity=capacity.VC(np.arange(1, 6)))
    fit = select(path, "guaranteed", bound="relative_1979_closed")
    assert (fit.index, fit.is_bound) == (2, True)
    assert fit.scores == approx(
        [0.4721441782, 0.3621588431, 0.2830595320, 0.2964728134, 0.3152729476]
    )


def test_guarantee_for_regression_pays_for_the_search_and_the_trimming():
    n, rng, tau = 20_000, np.random.default_rng(0), 15 ** (1 / 3)
    x = rng.normal(size=(n, 4))
    y = x[:, 1] + rng.normal(size=n) + 1000 * (np.arange(n) == 5)

    def factor(n, terms, choices):
        limit = bounds.moment_ratio.with_options(tau=tau, p=3)
        return limit(1.0, n=n, capacity=capacity.Slabs(terms), eta=0.05 / choices)

    path = regression.stepwise_path(x, y, 2)
    expected = [factor(n, 1 + k, 3 * math.comb(4, k)) for k in range(3)]
    assert selection.guaranteed(path, tau=tau, p=3) == approx(path.empirical_risk * expected)
    fit = select(regression.trimmed_path(path, 2), "guaranteed", tau=tau, p=3)
    assert (fit.parameter["removed"], fit.parameter["terms"]) == (1, 1)
    assert fit.score == approx(fit.empirical_risk[1] * factor(n - 1, 2, 3 * 4 * 3 * (1 + n)))
    assert 1 < fit.score < 2


def held_out_risk(fold):
    return brute_force.held_out_risk(brute_force.polynomial, 2, X, Y, np.ones(30), fold)


def test_default_folds_share_out_every_run_and_every_level_of_a_periodic_design():
    fold = brute_force.dealt(100, 5)
    assert (np.sort(fold.reshape(20, 5)) == np.arange(5)).all()
    for period in range(1, 13):
        assert all(len(set(fold[level::period])) > 1 for level in range(period))
    doses = np.arange(30) % 5
    assert select(curve_path(doses, 3 * (doses % 2) + Y / 10)).parameter == 4


def test_reference_value_for_every_fifth_row():
    fit = select(curve_path(), groups=np.arange(30) % 5)
    assert (fit.parameter, fit.score) == (6, approx(0.02912981736))


def test_blocked_folds_are_runs_of_rows():
    fold = np.concatenate([[i] * len(test) for i, (_, test) in enumerate(KFold(4).split(X))])
    assert selection.kfold(curve_path(), folds=4, blocked=True)[2] == approx(held_out_risk(fold))


def test_groups_stay_together():
    numbers = np.arange(30) ** 2 % 11
    fold = np.unique(numbers, return_inverse=True)[1] % 5
    names = np.array(list("abcdefghijk"))[numbers]
    assert selection.kfold(curve_path(), groups=names)[2] == approx(held_out_risk(fold))
    # With a fold for each of the six groups, no shuffle can change the result.
    shuffled = selection.kfold(curve_path(), folds=6, groups=numbers, key=jax.random.key(1))
    assert shuffled[2] == approx(held_out_risk(numbers))


def test_shuffled_folds_follow_the_key_and_ignore_padding():
    def scores(seed, padding=0):
        x, y, mask = (np.pad(array, (0, padding)) for array in (X, Y, X > -1))
        path = regression.polynomial_path(x, y, 11, mask=mask)
        return selection.kfold(path, key=seed)

    assert scores(0) == approx(scores(0, padding=9))
    assert scores(0)[2] != approx(scores(1)[2])


def test_own_splits():
    rows, origins = np.arange(30), np.array([[10], [20]])
    train, test = rows < origins, (rows >= origins) & (rows < origins + 5)
    errors = [
        Y[b] - np.polyval(np.polyfit(X[a], Y[a], 2), X[b]) for a, b in zip(train, test, strict=True)
    ]
    assert selection.held_out(curve_path(), test=test, train=train)[2] == approx(
        np.mean(np.square(errors))
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "aic_c"}, "did you mean 'aicc'"),
        ({"criterion": "dee"}, "give the path an interval.* work on this path: srm, vm"),
        ({"criterion": "srm", "folds": 3}, "unknown option of srm 'folds'"),
        ({"criterion": "srm", "eta": 2}, "eta must be strictly between"),
        ({"criterion": "guaranteed"}, "needs tau"),
        ({"criterion": "guaranteed", "bound": "vc_1979"}, "for bounded losses"),
        ({"criterion": "held_out"}, "needs test"),
        ({"criterion": "held_out", "test": X > 0.5, "train": X > 0}, "in both"),
        ({"criterion": lambda path: path.empirical_risk[1:]}, r"shape \(11,\) for 12"),
        ({"folds": 1}, "folds must be a whole number from 2"),
        ({"groups": [0, 1]}, "groups has shape"),
        ({"groups": [0] * 30}, "two different labels"),
        ({"blocked": True, "key": jax.random.key(0)}, "take no key"),
        ({"refine": True}, "continuous parameter"),
    ],
)
def test_misuse_names_its_cause(options, message):
    with pytest.raises(ValueError, match=message):
        select(curve_path(), **options)


def test_paths_offer_only_what_is_true_of_them():
    stepwise = regression.stepwise_path(*plane())
    assert stepwise.leave_one_out is None
    assert not {"f_test", "dee"} & set(selection.criteria(stepwise))
    assert "guaranteed" not in selection.criteria(regression.spline_path(X, Y, 14))
    assert "guaranteed" not in selection.criteria(regression.polynomial_path(X, Y, 11, weights=X))
    with pytest.raises(ValueError, match="expected a path"):
        select(X)
