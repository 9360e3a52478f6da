import math
from fractions import Fraction

import jax
import jax.numpy as jnp
import mpmath
import numpy as np
import pytest
from scipy import stats

from vjax import bounds


def exact_log_binomial_cdf(k, n, p):
    """For k below the mean: the sum downwards from k, in 40 digits."""
    with mpmath.workdps(40):
        p = mpmath.mpf(p)
        total = term = mpmath.mpf(1)
        for i in range(k, 0, -1):
            term *= i * (1 - p) / ((n - i + 1) * p)
            total += term
            if term < 1e-20:
                break
        first = mpmath.log(mpmath.binomial(n, k)) + k * mpmath.log(p) + (n - k) * mpmath.log1p(-p)
        return float(first + mpmath.log(total))


def test_tails_that_underflow_or_cancel_elsewhere():
    assert bounds.log_binomial_cdf(10, 5000, 0.5) == pytest.approx(-3395.67538395, abs=1e-7)
    far = bounds.log_hypergeometric_sf(1e4, drawn=5e4, marked=1e6, population=1e7)
    assert far == pytest.approx(-2239.77125, abs=1e-5)
    near_one = bounds.log_hypergeometric_cdf(40, drawn=300, marked=50, population=1600)
    assert near_one == pytest.approx(-7.565149e-23, rel=1e-6, abs=0)
    in_float32 = jax.jit(bounds.log_binomial_pmf)(*jnp.array([5e6, 1e7, 0.5]))
    assert in_float32 == pytest.approx(-8.28484, abs=1e-5)


@pytest.mark.parametrize("n", [30, 10**4, 10**6, 10**9])
@pytest.mark.parametrize(("p", "sigmas"), [(0.5, 0.2), (0.1, 1.5), (0.9, 40), (1e-3, 5)])
def test_binomial_cdf_agrees_with_mpmath(n, p, sigmas):
    k = max(int(n * p - sigmas * math.sqrt(n * p * (1 - p))), 0)
    expected = exact_log_binomial_cdf(k, n, p)
    assert bounds.log_binomial_cdf(k, n, p) == pytest.approx(expected, rel=1e-10)


def test_binomial_tails_agree_with_scipy_at_every_count_and_edge():
    k, n, p = np.meshgrid(np.arange(42), [0, 1, 2, 17, 40], [0, 1e-9, 0.3, 0.5, 0.999, 1])
    for ours, theirs in [
        (bounds.log_binomial_pmf, stats.binom.pmf),
        (bounds.log_binomial_cdf, stats.binom.cdf),
        (bounds.log_binomial_sf, stats.binom.sf),
    ]:
        np.testing.assert_allclose(np.exp(ours(k, n, p)), theirs(k, n, p), rtol=1e-11, atol=1e-300)


def test_hypergeometric_tails_agree_with_exact_fractions():
    population = 14
    k, drawn, marked = np.indices((population + 2, population + 1, population + 1)).reshape(3, -1)
    exact = [
        Fraction(
            sum(math.comb(m, i) * math.comb(population - m, d - i) for i in range(min(j, d) + 1)),
            math.comb(population, d),
        )
        for j, d, m in zip(k, drawn, marked, strict=True)
    ]
    law = {"drawn": drawn, "marked": marked, "population": population}
    cdf, sf = bounds.log_hypergeometric_cdf(k, **law), bounds.log_hypergeometric_sf(k, **law)
    np.testing.assert_allclose(np.exp(cdf), [float(p) for p in exact], rtol=1e-12)
    np.testing.assert_allclose(np.exp(sf), [float(1 - p) for p in exact], rtol=1e-12)


def test_more_draws_than_items_is_refused():
    with pytest.raises(ValueError, match="drawn must not exceed population"):
        bounds.log_hypergeometric_cdf(1, drawn=11, marked=3, population=10)
