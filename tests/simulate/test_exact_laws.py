"""Simulated statistics, in float32, against their exact laws."""

import numpy as np
import pytest
from scipy import special, stats

from vjax import bounds, problems, simulate

SIZES = [(1, 200_000), (2, 200_000), (63, 200_000), (64, 200_000), (1000, 200_000), (10**5, 4096)]
SIZES += [(10**7, 256)]


def assert_follows(values, tail):
    """Kolmogorov's test, on a grid of quantiles because exact laws are costly."""
    assert values.dtype == np.float32
    grid = np.quantile(values.astype(float), np.linspace(0.02, 0.98, 13))
    distance = abs((values[:, None] > grid).mean(0) - tail(grid)).max()
    assert distance < special.kolmogi(1e-3) / np.sqrt(len(values))


@pytest.mark.optimised
@pytest.mark.parametrize(("n", "trials"), SIZES)
def test_rays_follow_kolmogorov_and_smirnov(n, trials):
    names = ["two_sided", "one_sided", "consistent"]
    found = simulate.deviations(problems.Rays(), n=n, trials=trials, statistics=names)
    assert_follows(found["two_sided"], lambda x: stats.kstwo.sf(x, n))
    assert_follows(
        found["one_sided"], lambda x: special.smirnov(n, x) if n <= 1000 else np.exp(-2 * n * x**2)
    )
    assert_follows(found["consistent"], lambda x: (1 - x) ** n)


@pytest.mark.optimised
@pytest.mark.parametrize(("n", "trials"), SIZES[1:])
def test_intervals_follow_kuiper_and_the_largest_spacing(n, trials):
    names = ["two_sided", "consistent"]
    found = simulate.deviations(problems.Intervals(1), n=n, trials=trials, statistics=names)
    kuiper = bounds.kuiper_tail if n <= 1000 else bounds.kuiper_asymptotic_tail
    assert_follows(found["two_sided"], lambda x: kuiper(x, n))
    assert_follows(found["consistent"], lambda x: bounds.largest_gap_tail(x, n))


def test_one_point_leaves_two_gaps():
    found = simulate.deviations(problems.Intervals(1), n=1, trials=100_000)
    np.testing.assert_allclose(found["two_sided"], 1, atol=3e-7)
    assert_follows(found["consistent"], lambda x: bounds.largest_gap_tail(x, 1))


@pytest.mark.optimised
@pytest.mark.parametrize(
    "problem",
    [problems.Rays(), problems.Thresholds(0.1), problems.Intervals(2, 0.1, [(0.2, 0.7)])],
    ids=repr,
)
def test_float32_does_not_drift_from_float64_on_the_same_samples(problem):
    n = 300_000 if problem.brackets else 10**6
    narrow, wide = (
        simulate.deviations(problem, n=n, trials=128, dtype=dtype)["two_sided"]
        for dtype in ("float32", "float64")
    )
    # Now and then rounding changes a rejection step, and with it the rest of that block.
    assert np.median(abs(narrow - wide)) * np.sqrt(n) < 2e-3


def test_relative_statistic_and_envelope_of_rays_follow_the_box_law():
    n, nu = 20, np.arange(20) / 20

    def limits(kappa, nu=nu):
        return nu + kappa**2 / 2 + kappa * np.sqrt(nu + kappa**2 / 4)

    found = simulate.deviations(
        problems.Rays(), n=n, trials=200_000, envelope=lambda nu: limits(0.4, nu)
    )
    assert_follows(
        found["relative"], lambda grid: [bounds.ray_envelope_failure(limits(x)) for x in grid]
    )
    assert np.mean(found["envelope"] != (found["relative"] > 0.4)) < 2e-5


def test_stumps_follow_a_power_of_kolmogorov():
    found = simulate.deviations(problems.Stumps(5), n=100, trials=50_000)
    assert_follows(found["two_sided"], lambda x: 1 - stats.kstwo.cdf(x, 100) ** 5)


def test_erm_deviates_far_less_than_the_supremum():
    names = ["erm_gap", "erm_excess"]
    found = simulate.deviations(problems.Thresholds(0.1), n=1000, trials=50_000, statistics=names)
    assert [np.quantile(found[name], 0.95) for name in names] == pytest.approx(
        [0.016, 0.003], abs=6e-4
    )
