"""The comparison of criteria against figures from a separate simulation of the same settings."""

import pytest

from vjax import experiments, problems, simulate

GEOMETRIC_MEANS = {
    "dee": 1.55,
    "kfold": 1.76,
    "srm": 1.81,
    "aicc": 1.89,
    "vm": 1.90,
    "loo": 1.94,
    "seb": 2.30,
}
COLUMNS = ["srm", "vm", "seb", "dee", "aicc", "loo", "kfold"]
CRITERIA = [*COLUMNS, "gcv"]
MEDIANS = {  # target, n, terms, noise
    ("sin2", 30, 20, 0.2): [1.21, 1.23, 4.54, 1.26, 1.21, 1.61, 1.68],
    ("sin2", 100, 25, 0.2): [1.45, 1.45, 1.41, 1.21, 1.24, 1.33, 1.33],
    ("pw", 30, 20, 0.2): [1.72, 1.71, 1.85, 1.46, 1.56, 1.50, 1.49],
    ("pw", 100, 25, 0.05): [1.48, 1.48, 1.40, 1.24, 1.78, 1.35, 1.37],
    ("sinc", 20, 15, 0.2): [3.28, 2.17, 4.88, 1.49, 1.70, 1.58, 1.60],
    ("sinc", 50, 23, 0.05): [1.26, 1.26, 1.23, 1.29, 1.27, 1.32, 1.29],
    ("step", 20, 15, 0.2): [1.26, 1.31, 1.18, 1.39, 1.32, 1.39, 1.35],
    ("step", 50, 23, 0.2): [1.53, 1.52, 1.61, 1.28, 1.26, 1.29, 1.27],
}
WHERE_SRM_UNDERFITS = {
    "grid": (
        lambda: problems.Curve("step", 23, 0.2, design="grid"),
        50,
        [1.85, 1.81, 1.98, 1.15, 1.27, 1.17, 1.19],
    ),
    "few points": (
        lambda: problems.Curve("sin2", 10, 0.05),
        15,
        [18.9, 1.97, 11, 2.14, 1.91, 4.03, 4.75],
    ),
    "linear 30": (
        lambda: problems.GaussianLinear(20),
        30,
        [1.87, 1.82, 2.12, 1.51, 1.54, 1.55, 1.51],
    ),
    "linear 100": (
        lambda: problems.GaussianLinear(25),
        100,
        [1.78, 1.78, 1.67, 1.32, 1.34, 1.32, 1.32],
    ),
    "linear 1000": (lambda: problems.GaussianLinear(25), 1000, [1.88, 1.88, 1, 1, 1, 1, 1]),
}


@pytest.mark.optimised
def test_the_example_ranks_the_criteria_as_expected():
    config = experiments.read_example("selection")
    frame = config.model_copy(update={"criteria": CRITERIA}).plan().run(False)
    assert len(frame) == 16 * 8
    assert set(frame["trials"]) == {2000}
    overall = simulate.Comparison.from_frame(frame).summary().set_index("criterion")
    means = overall["geometric_mean"]
    assert means[COLUMNS].to_dict() == pytest.approx(GEOMETRIC_MEANS, rel=0.05)
    assert means.idxmin() == "dee"
    assert means["gcv"] > 3
    medians = frame.set_index(["problem", "n", "criterion"])["median"].sort_index()
    for (target, n, terms, noise), expected in MEDIANS.items():
        found = medians[f"Curve({target}, terms={terms}, noise={noise})", n][COLUMNS]
        assert list(found) == pytest.approx(expected, rel=0.15), (target, n)


@pytest.mark.parametrize(
    "name",
    [*list(WHERE_SRM_UNDERFITS)[:-1], pytest.param("linear 1000", marks=pytest.mark.optimised)],
)
def test_the_medians_where_srm_underfits(name):
    make, n, expected = WHERE_SRM_UNDERFITS[name]
    study = simulate.compare_criteria(make(), CRITERIA, n=n, trials=2000 if n < 1000 else 1000)
    assert [row.median for row in study.rows[:-1]] == pytest.approx(expected, rel=0.15)
