import jax.numpy as jnp
import numpy as np
import pytest
from pytest import approx
from scipy import optimize

import vjax
from tests.regression.samples import curve, curve_path, plane
from vjax import Status, regression, selection
from vjax.selection import select

X, Y = curve()


def by_scores(path, scores):
    return select(path, lambda _: np.array(scores, float))


def test_simplest_wins_a_tie_and_nan_never_wins():
    path = selection.structure([1.0, 1, 1], n=9, parameters=[5, 6, 7], models={"a": np.eye(3)})
    fit = by_scores(path, [np.nan, 2, 2])
    assert (fit.index, fit.parameter, fit.model["a"].tolist()) == (1, 6, [0, 1, 0])
    assert by_scores(path, [0, 1, -np.inf]).index == 2
    none = by_scores(path, [np.nan, np.inf, np.inf])
    assert (none.index, none.status) == (-1, Status.NO_CANDIDATE)


def test_a_given_grid_keeps_its_order_and_the_largest_penalty_is_simplest():
    fit = by_scores(regression.ridge_path(*plane(), [0.1, 7.0, 1.0]), [1, 1, 1])
    assert (fit.parameters.tolist(), fit.parameter) == ([0.1, 7.0, 1.0], 7.0)


@pytest.mark.parametrize(
    ("gammas", "status"),
    [([1e4, 100, 1000], Status.AT_EDGE), ([1e4, 0, 1000], Status.OK), ([1e4, 1e-9, 99], Status.OK)],
)
def test_an_edge_is_flagged_only_where_widening_could_help(gammas, status):
    fit = select(regression.ridge_path(*plane(), np.array(gammas, float)))
    assert (fit.index, fit.status) == (1, status)


def test_highest_degree_is_an_edge_unless_it_is_exact():
    assert select(curve_path(y=np.cos(12 * X)), "aicc").status == Status.AT_EDGE
    fit = select(curve_path(y=(2 * X - 1) ** 11), "aicc")
    assert (fit.parameter, fit.status) == (11, Status.OK)


def test_the_lower_of_two_minima_is_found_and_refined():
    x = np.diag([30.0] * 2 + [0.3] * 8 + [0] * 10)[:, :10]
    y = np.array([5.0] * 2 + [1.5] * 8 + [1] * 10)
    squares = np.append(np.diag(x) ** 2, [0] * 10)

    def gcv(log_gamma):
        lost = 1 / (1 + squares / np.exp(log_gamma))
        return np.mean((lost * y) ** 2) / lost.mean() ** 2

    minima = [optimize.minimize_scalar(gcv, bounds=ends) for ends in ((-6, 0), (1, 8))]
    assert all(gcv(found.x + side) > found.fun for found in minima for side in (-0.3, 0.3))
    best = min(minima, key=lambda found: found.fun)
    path = regression.ridge_path(x, y, intercept=False)
    scanned, refined = select(path, "gcv"), select(path, "gcv", refine=True)
    assert refined.scores == approx([gcv(value) for value in np.log(path.parameters)])
    assert refined.score == approx(best.fun, rel=1e-5)
    assert refined.score < scanned.score
    assert refined.model.coefficients[0] == approx(150 / (900 + refined.parameter))


def test_own_criterion_runs_in_float64_with_its_options():
    def mine(path, price):
        return jnp.log(path.empirical_risk) + price * path.degrees_of_freedom / path.n

    fit = select(curve_path(), mine, price=2.0)
    assert fit.criterion == "mine"
    assert np.exp(fit.scores) == approx(selection.aic(curve_path()), rel=1e-13)


def test_new_data_penalties_and_eta_compile_nothing(compilations):
    x, y = plane()

    def fit(i):
        return select(regression.ridge_path(x + i, y * i, [1.0 * i, 7, 9]), "srm", eta=0.01 * i)

    fit(1)
    with compilations() as seen:
        assert len({float(fit(i).score) for i in range(2, 52)}) == 50
    assert not seen


def test_one_selection_shows_every_candidate():
    fit = select(curve_path(), "loo")
    frame = fit.to_frame()
    assert list(frame) == ["degree", "degrees_of_freedom", "empirical_risk", "score", "chosen"]
    assert frame.loc[frame["chosen"], "degree"].tolist() == [6]
    assert repr(fit) == "Selection(degree=6, loo=0.02501, status=OK)"
    scores, _, chosen = fit.plot().axes[0].lines
    assert scores.get_ydata() == approx(fit.scores)
    assert list(chosen.get_xdata()) == [6]


def test_a_grid_of_two_parameters_has_a_line_for_each_penalty():
    basis = regression.legendre(X, 12)
    path = regression.terms_by_penalty_path(basis, Y, [10, 1, 0.1, 0.01, 0], intercept=False)
    axes = select(path).plot().axes[0]
    assert (len(axes.lines), axes.get_xlabel()) == (6, "terms")


def test_trimming_is_plotted_against_the_number_removed():
    fit = select(regression.trimmed_path(curve_path(y=Y + 3 * (np.arange(30) == 4))))
    assert fit.plot().axes[0].get_title("left") == "removed = 1, degree = 6"
    assert fit.to_frame()["rows"][1].tolist() == [4, -1, -1, -1, -1]


def test_a_batch_shows_every_data_set():
    ys = np.array([Y, X, X, np.nan * X])
    fits = vjax.batch(lambda y: select(regression.polynomial_path(X, y, 11), "loo"))(ys)
    frame = fits.to_frame(list("abcd"))
    assert frame["degree"].to_dict() == {"a": 6, "b": 1, "c": 1, "d": -1}
    assert repr(fits) == "Selection(4 data sets by loo: 3 OK, 1 BAD_INPUT)"
    assert fits[fits.status == Status.OK].index.tolist() == [6, 1, 1]
    assert [bar.get_height() for bar in fits.plot().axes[0].patches] == [2, 0, 0, 0, 0, 1]
    assert fits[3].plot().axes[0].get_title("left") == "No candidate has a finite score"
