import math
from fractions import Fraction

import jax
import jax.numpy as jnp
import mpmath
import numpy as np
import pytest
from scipy import stats

from vjax import bounds, capacity


def random_settings(size, largest_n):
    rng = np.random.default_rng(0)
    n = np.round(np.exp(rng.uniform(0, math.log(largest_n), size)))
    return np.floor(n * rng.uniform(0, 1, size) ** 3), n, 10 ** -rng.uniform(0.01, 12, size)


def test_binomial_limit_is_the_beta_quantile():
    errors, n, eta = random_settings(500, 1e7)
    found = bounds.binomial(errors / n, n=n, eta=eta)
    np.testing.assert_allclose(found, stats.beta.isf(eta, errors + 1, n - errors), rtol=1e-9)


def test_binomial_limit_meets_the_level_at_the_extremes():
    errors, n = np.array([0, 5, 1e4, 1e8, 9.99e8]), 1e9
    for eta in 0.999, 0.05, 1e-300:
        limit = bounds.binomial(errors / n, n=n, eta=eta)
        np.testing.assert_allclose(
            bounds.log_binomial_cdf(errors, n, limit), np.log(eta), rtol=1e-8
        )


def test_no_failures_still_leave_a_rate():
    assert bounds.binomial(0, n=10_000) == pytest.approx(0.00029953, abs=5e-9)


def test_rounding_does_not_add_an_error():
    exact = stats.beta.isf(0.05, 8, 93)
    assert bounds.binomial(0.07, n=100) == pytest.approx(exact)
    assert bounds.binomial(jnp.float32(0.07), n=100) == pytest.approx(exact)
    assert bounds.binomial(0.061, n=100) == pytest.approx(exact)


def test_kl_limit_agrees_with_mpmath():
    errors, n, eta = random_settings(40, 1e9)
    found = bounds.kl(errors / n, n=n, eta=eta)
    for q, level, limit in zip(errors / n, -np.log(eta) / n, found, strict=True):
        with mpmath.workdps(40):
            q, low, high = mpmath.mpf(q), mpmath.mpf(q), mpmath.mpf(1)
            for _ in range(100):
                p = (low + high) / 2
                kl = (q and q * mpmath.log(q / p)) + (1 - q) * mpmath.log((1 - q) / (1 - p))
                low, high = (p, high) if kl <= level else (low, p)
        assert limit == pytest.approx(float(high), rel=1e-12, abs=0)


def test_inversions_have_their_implicit_derivatives():
    p = bounds.binomial(0.1, n=1000)
    slope = jax.grad(lambda eta: bounds.binomial(0.1, n=1000, eta=eta))(0.05)
    assert slope == pytest.approx(-1 / stats.beta.pdf(p, 101, 900), rel=1e-5)


@pytest.mark.parametrize(
    ("n", "ghost", "h", "eta"),
    [
        (1, 1, 0, "0.9"),
        (2, 50, 1, "0.5"),
        (25, 100, 2, "0.05"),
        (60, 7, 1, "0.2"),
        (90, 90, 3, "1e-6"),
    ],
)
def test_hypergeometric_limit_is_exact_at_every_count(n, ghost, h, eta):
    size = n + ghost
    level = Fraction(eta) / (4 * sum(math.comb(size, i) for i in range(h + 1)))

    def limit(errors):
        def tail(marked):
            ways = sum(
                math.comb(marked, i) * math.comb(size - marked, n - i) for i in range(errors + 1)
            )
            return Fraction(ways, math.comb(size, n))

        marked = next(marked for marked in range(errors, size + 1) if tail(marked) <= level)
        return max(1, marked - 1 - errors) / ghost

    found = bounds.hypergeometric(
        np.arange(n + 1) / n, n=n, capacity=h, eta=float(eta), ghost=ghost
    )
    np.testing.assert_allclose(found, [*map(limit, range(n)), 1], rtol=1e-14)


def test_hypergeometric_limit_is_the_first_count_to_meet_the_level_at_scale():
    errors, n, eta = random_settings(300, 1e9)
    h, eta = np.round(n**0.6), eta**25
    limit = bounds.hypergeometric(errors / n, n=n, capacity=h, eta=eta)
    level = np.log(eta / 4) - capacity.VC(h).log_growth(5 * n)
    marked = np.round(limit * 4 * n) + 1 + errors
    law = {"drawn": n, "population": 5 * n}
    assert (bounds.log_hypergeometric_cdf(errors, marked=marked, **law) <= level).all()
    assert (bounds.log_hypergeometric_cdf(errors, marked=marked - 1, **law) > level).all()
