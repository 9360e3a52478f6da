import itertools
import math

import mpmath
import numpy as np
import pytest
from scipy import special, stats

from vjax import bounds, capacity


@pytest.mark.parametrize("n", [1, 2, 7, 100])
def test_ray_laws_agree_with_scipy(n):
    kappa = np.array([0, 0.02, 0.1, 0.26, 0.5, 0.75, 1, 2])
    np.testing.assert_allclose(
        bounds.kolmogorov_tail(kappa, n), stats.kstwo.sf(kappa, n), atol=1e-12
    )
    one_sided = special.smirnov(n, np.minimum(kappa, 1))
    np.testing.assert_allclose(bounds.smirnov_tail(kappa, n), one_sided, rtol=1e-10)


@pytest.mark.parametrize(("n", "kappa"), [(100, 0.32), (1000, 0.1), (300, 0.3)])
def test_rare_envelope_failures_keep_their_digits(n, kappa):
    found = bounds.ray_envelope_failure(np.arange(n) / n + kappa)
    assert found == pytest.approx(special.smirnov(n, kappa), rel=1e-9, abs=0)


def test_box_probability_is_steck_determinant():
    rng = np.random.default_rng(0)
    for _ in range(10):
        lower = np.sort(rng.uniform(0, 0.6, 5))
        upper = np.sort(np.minimum(lower + rng.uniform(0.1, 0.7, 5), 1))
        matrix = np.zeros((5, 5))
        for i, j in itertools.product(range(5), repeat=2):
            if j - i + 1 >= 0:
                matrix[i, j] = max(upper[i] - lower[j], 0) ** (j - i + 1) / math.factorial(
                    j - i + 1
                )
        expected = 120 * np.linalg.det(matrix)
        assert bounds.box_probability(lower, upper) == pytest.approx(expected, abs=1e-12)


def test_an_empty_box_has_no_probability():
    assert bounds.box_probability([0.5, 0.5], [0.4, 1]) == 0
    assert bounds.ray_envelope_failure([0.0, 1.0]) == 1


def test_reference_values():
    assert bounds.kuiper_tail(0.35, 20) == pytest.approx(0.0880240375, abs=1e-10)
    assert bounds.kuiper_tail(0.15, 100) == pytest.approx(0.1524083556, abs=1e-10)
    assert bounds.kuiper_asymptotic_tail(0.35, 20) == pytest.approx(0.0838, abs=5e-5)
    assert bounds.largest_gap_tail(0.25, 20) == pytest.approx(0.0663951803, abs=1e-10)
    assert bounds.largest_gap_tail(0.225, 100) == pytest.approx(8.599864815e-10, rel=1e-9, abs=0)
    assert bounds.first_gap_tail(0.002991, 1000) == pytest.approx(0.05, rel=1e-3)
    nu, kappa = np.arange(20) / 20, 0.4
    relative = nu + kappa**2 / 2 + kappa * np.sqrt(nu + kappa**2 / 4)
    assert bounds.ray_envelope_failure(relative) == pytest.approx(0.0633095087, abs=1e-10)


def test_exact_failure_probabilities_of_envelopes_on_rays():
    def failure(bound):
        return bounds.ray_envelope_failure(
            bound(np.arange(200) / 200, n=200, capacity=capacity.Chain())
        )

    assert failure(bounds.relative_1979) < failure(bounds.anthony_shawe_taylor) < 1e-12
    assert failure(bounds.catoni) == pytest.approx(1.03e-8, rel=5e-3, abs=0)
    assert failure(bounds.hypergeometric) == pytest.approx(5.17e-5, rel=2e-3)
    assert failure(bounds.binomial_unadjusted) == pytest.approx(0.52167988, abs=1e-8)


def test_large_samples_reach_the_limit_laws():
    z = np.array([0.05, 0.5, 1, 1.5, 3])
    np.testing.assert_allclose(
        bounds.kolmogorov_asymptotic_tail(z / 10, 100), special.kolmogorov(z)
    )
    exact = bounds.kuiper_tail(z / 20, 400)
    np.testing.assert_allclose(bounds.kuiper_asymptotic_tail(z / 20, 400), exact, atol=2e-3)


@pytest.mark.parametrize("n", [1, 5, 60, 1000])
def test_largest_gap_agrees_with_mpmath_where_its_terms_cancel(n):
    lengths = np.geomspace(0.5 / n, 1, 25)
    with mpmath.workdps(400):
        exact = [
            float(
                sum(
                    (-1) ** (r + 1) * math.comb(n + 1, r) * (1 - r * mpmath.mpf(x)) ** n
                    for r in range(1, min(n + 1, int(1 / x)) + 1)
                )
            )
            for x in lengths
        ]
    np.testing.assert_allclose(bounds.largest_gap_tail(lengths, n), exact, atol=1e-6)


@pytest.mark.parametrize(("n", "steps"), [(1, 1), (20, 1), (20, 7), (20, 20), (500, 30)])
def test_two_sample_law_agrees_with_scipy(n, steps):
    x = np.arange(n)
    for one_sided, alternative in (False, "two-sided"), (True, "greater"):
        test = stats.ks_2samp(x, x + steps - 0.5, alternative, method="exact")
        found = bounds.two_sample_tail(steps / n, n, one_sided=one_sided)
        assert found == pytest.approx(test.pvalue, rel=1e-9, abs=0)


def test_a_law_too_large_to_compute_is_refused():
    with pytest.raises(ValueError, match="n must be a whole number from 1 to 20000"):
        bounds.kolmogorov_tail(0.001, 10**6)
