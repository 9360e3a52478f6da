import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, special, stats

from vjax import problems

TERMS, N, KEY = 6, 12, jax.random.key(1)


def piecewise(x):
    if x <= 0.5:
        return 4 * x**2 * (3 - 4 * x)
    return 4 / 3 * x * (4 * x**2 - 10 * x + 7) - 3 / 2 if x <= 0.75 else 16 / 3 * x * (x - 1) ** 2


def legendre(x, terms=TERMS):
    degrees = np.arange(terms)
    return np.sqrt(2 * degrees + 1) * special.eval_legendre(degrees, 2 * x - 1)


def fourier(x):
    waves = [wave(k * x) * 2**0.5 for k in range(1, TERMS) for wave in (np.cos, np.sin)]
    return np.array([1, *waves][:TERMS])


def mean_over(function, cuts):
    pieces = (integrate.quad(function, *ends, epsabs=1e-13)[0] for ends in itertools.pairwise(cuts))
    return sum(pieces) / (cuts[-1] - cuts[0])


CURVES = {
    "sin2": ("sin2", {}, lambda x: np.sin(2 * np.pi * x) ** 2, legendre, [0, 1]),
    "pw": ("pw", {}, piecewise, legendre, [0, 0.5, 0.75, 1]),
    "sinc": ("sinc", {}, lambda x: np.sin(4 * x) / (4 * x), fourier, [-np.pi, 0, np.pi]),
    "step": ("step", {}, lambda x: float(x > 0), fourier, [-np.pi, 0, np.pi]),
    "own": (
        lambda x: jnp.where(x < 2.3, jnp.sqrt(x - 2), -x),
        {"interval": (2, 4), "kinks": [2.3]},
        lambda x: (x - 2) ** 0.5 if x < 2.3 else -x,
        lambda x: legendre((x - 2) / 2),
        [2, 2.3, 4],
    ),
}


@pytest.mark.parametrize("name", CURVES)
def test_excess_risks_are_the_integrals_of_separate_fits(name):
    target, options, function, basis, cuts = CURVES[name]
    problem = problems.Curve(target, TERMS, 0.1, **options)
    (x, y), found = problem.sample(KEY, n=N), problem.candidates(KEY, n=N)
    assert cuts[0] < x.min() < x.max() < cuts[-1]
    np.testing.assert_allclose(problem.truth(x), list(map(function, x)), atol=1e-13)
    design = np.array(list(map(basis, x)))
    for k, risk in enumerate(found.excess_risks, 1):
        fit = np.pad(np.linalg.lstsq(design[:, :k], y)[0], (0, TERMS - k))
        exact = mean_over(lambda x, fit=fit: (basis(x) @ fit - function(x)) ** 2, cuts)
        assert risk == pytest.approx(exact, rel=1e-8)
        spread = np.trace(np.linalg.inv(design[:, :k].T @ design[:, :k]))
        assert found.path.mean_leverage[k - 1] == pytest.approx(spread, rel=1e-8)


def test_many_terms_of_a_step_are_those_of_its_series():
    problem, k = problems.Curve("step", 1000, 0.1), np.arange(1000)
    series = np.where(k % 4 == 2, 2**0.5 / np.pi / np.maximum(k / 2, 1), 0) + (k == 0) / 2
    np.testing.assert_allclose(problem.coefficients, series, atol=1e-12)
    assert problem.remainder == pytest.approx(0.5 - series @ series, rel=1e-9)


def test_a_target_within_the_basis_leaves_no_remainder():
    assert 0 <= problems.Curve(lambda x: 1e3 + x**3, TERMS, 0.1).remainder < 1e-20


def test_a_target_made_in_a_loop_keeps_its_own_values():
    curves = [problems.Curve(lambda x: k * x, TERMS, 0.1) for k in (2, 4)]  # noqa: B023
    assert [curve.truth(0.5) for curve in curves] == [1, 2]
    assert [curve.coefficients[0] for curve in curves] == pytest.approx([1, 2])
    x, y = jax.jit(lambda curve: curve.sample(KEY, n=N))(curves[0])  # in float32
    assert y.dtype == np.float32
    assert 0 < abs(y - 2 * x).max() < 0.5


def test_linear_risks_are_those_on_fresh_examples():
    problem = problems.GaussianLinear(2, 0.5, slopes=[1, -2, 3])
    x, y = problem.sample(KEY, n=100_000)
    losses = (y - problem.features(x) @ [0.5, 0]) ** 2
    assert problem.excess_risk([0.5, 0]) == 13.25
    assert abs(losses.mean() - 13.25 - 0.5**2) < 4 * stats.sem(losses)
    assert stats.kstest(y - problem.truth(x), stats.norm(0, 0.5).cdf).pvalue > 1e-4


def test_the_grid_makes_waves_orthogonal_and_spare_terms_fail():
    problem = problems.Curve("step", TERMS, 0.1, design="grid")
    design = problem.features(problem.sample(KEY, n=N)[0])
    np.testing.assert_allclose(design.T @ design / N, np.eye(TERMS), atol=1e-14)
    risks = problem.candidates(KEY, n=3).excess_risks
    assert list(np.isfinite(risks)) == [True] * 3 + [False] * 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"target": "sine2"}, "did you mean 'sin2'"),
        ({"target": np.sin}, "use jax.numpy"),
        ({"target": lambda x: 1.0 if x > 0 else 0.0}, "jnp.where"),
        ({"target": lambda x: jnp.stack([x, x])}, "one real number"),
        ({"target": lambda x: jnp.log(x - 0.5)}, "target is nan at x"),
        ({"target": lambda x: x > 0.3}, "list its jumps"),
        ({"kinks": [2]}, "from 0 to 1"),
        ({"interval": (1, 0)}, "low below high"),
        ({"noise": -1}, "noise must be"),
        ({"terms": 0}, "terms must be"),
        ({"design": "even"}, "unknown design"),
    ],
)
def test_a_bad_curve_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        problems.Curve(**{"target": "sin2", "terms": TERMS, "noise": 0.1} | changes)
