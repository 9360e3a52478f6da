import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from vjax import plot, problems, selection, simulate

TRIALS, N = 41, 12
ODD_NAME = r"_my $\own$ <b>"
CRITERIA = {
    "aic": "aic",
    "srm": functools.partial(selection.srm, eta=0.5),
    ODD_NAME: lambda path: jnp.where(path.empirical_risk[0] > 0.1, path.parameters, jnp.nan),
}


def curve(target="sin2", noise=0.1):
    return problems.Curve(target, 6, noise)


def compare(*problems):
    return simulate.compare_criteria(problems, CRITERIA, n=N, trials=TRIALS, seed=3)


@pytest.fixture(scope="module")
def study():
    return compare(curve(), curve("pw", 0.3))


def test_the_rows_are_those_of_a_plain_loop(study):
    problem, key = curve(), jax.random.key(3)
    found = [problem.candidates(jax.random.fold_in(key, i), n=N) for i in range(TRIALS)]
    terms = np.arange(1, 7)
    chosen = [np.argmin(path.empirical_risk * np.exp(2 * terms / N)) for path, _ in found]
    risks = np.array([risks for _, risks in found])
    ratios = risks[range(TRIALS), chosen] / risks.min(1)
    row = study.rows[0]
    assert row.geometric_mean == pytest.approx(ratios.prod() ** (1 / TRIALS))
    assert row.mean_low < row.geometric_mean < row.mean_high
    assert (row.median, row.quantile_95) == pytest.approx(np.sort(ratios)[[20, 38]])
    assert (row.above_10, row.above_100) == ((ratios > 10).mean(), (ratios > 100).mean())
    assert row.chosen_terms == np.median(chosen) + 1
    assert row.best_terms == np.median(risks.argmin(1)) + 1

    row, share = study.rows[2], np.mean([path.empirical_risk[0] <= 0.1 for path, _ in found])
    assert 0 < row.no_choice == share < 1
    assert row.above_100 >= share
    assert (row.geometric_mean, row.chosen_terms) == (np.inf, 1)


def test_the_summary_averages_the_settings(study):
    summary, (one, other) = study.summary().set_index("criterion"), study.rows[::3]
    aic = summary.loc["aic"]
    assert aic["geometric_mean"] ** 2 == pytest.approx(one.geometric_mean * other.geometric_mean)
    assert aic["worst_median"] == max(one.median, other.median)
    assert aic["above_10"] == (one.above_10 + other.above_10) / 2
    assert summary.index[-1] == ODD_NAME
    assert "<b>" not in study._repr_html_()


def test_another_noise_or_named_target_compiles_nothing(study, compilations):
    with compilations() as seen:
        other = compare(curve("pw", 0.3), curve("pw", 0.01))
    assert not seen
    assert other.rows[:2] == study.rows[3:5]
    assert other.rows[3].excess_risk < other.rows[0].excess_risk


def test_exact_fits_tie():
    problem = problems.GaussianLinear(4, 0, slopes=[1, 2])
    (row,) = simulate.compare_criteria((problem, N), "aic", trials=TRIALS).rows
    assert (row.geometric_mean, row.chosen_terms) == (1, 2)


def test_the_figures_show_the_frame(study):
    frame, summary = study.to_frame(), study.summary()
    overview, table = study.plot(), plot.criteria_by_setting(frame)
    lines = {line.get_label(): line for line in overview.axes[0].get_lines()}
    np.testing.assert_allclose(lines["all settings"].get_xdata(), summary["geometric_mean"][:2])
    assert list(lines["off the scale"].get_ydata()) == [2]
    cells = [text.get_text() for text in table.axes[0].texts]
    assert f"{study.rows[3].geometric_mean:.2f}" in cells[3:]
    assert cells[2] == "∞"
    assert all(figure._repr_png_() for figure in (overview, table))  # the odd name is no formula


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"criteria": "aik"}, "did you mean 'aic'"),
        ({"criteria": []}, "criteria is empty"),
        ({"criteria": [lambda path: 0, lambda path: 1]}, "twice"),
        ({"criteria": lambda path: path.n}, "gave shape"),
        ({"criteria": "held_out"}, "needs test"),
        ({"problems": problems.Rays()}, "expected a regression problem"),
        ({"problems": []}, "problems is empty"),
        ({"problems": [problems.GaussianLinear(4)] * 2}, "listed twice"),
        ({"n": None}, "give n"),
        ({"n": 1}, "n must be"),
        ({"trials": 0}, "trials must be"),
    ],
)
def test_a_bad_comparison_is_refused_before_it_runs(changes, message):
    with pytest.raises(ValueError, match=message):
        simulate.plan_comparison(**{"problems": problems.GaussianLinear(4), "n": N} | changes)
