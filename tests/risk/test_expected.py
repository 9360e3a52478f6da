import math

import jax
import jax.numpy as jnp
import pytest
from scipy import stats

from vjax import risk

LINE = risk.Regression(lambda x: x, noise=risk.Normal(0.5))
STEP = risk.Classification(lambda x: jnp.where(x > 0.5, 0.9, 0.1))
PLANE = risk.Regression(lambda x: x.sum(1), risk.Normal([1.0, 2.0]), risk.Laplace(0.5))
KNOWN = [
    (risk.squared, lambda x: 0.0, LINE, 1 / 4 + 1 / 3, 1e-9),
    (risk.absolute, lambda x: x, LINE, 0.5 * math.sqrt(2 / math.pi), 1e-8),
    (risk.absolute, lambda x: x + 0.3, LINE, stats.foldnorm.mean(0.6, scale=0.5), 1e-4),
    (risk.zero_one, lambda x: x > 0.31, STEP, 0.1 + 0.8 * 0.19, 2e-5),
    (risk.squared, lambda x: x[:, 0], PLANE, 4 + 0.5, 1e-6),
]


@pytest.mark.parametrize(("loss", "rule", "population", "exact", "tolerance"), KNOWN)
def test_quadrature_and_sampling_find_known_risks(loss, rule, population, exact, tolerance):
    value, error = risk.expected(loss, rule, population)
    assert abs(value - exact) <= min(tolerance, 3 * error + 1e-12)
    value, error = risk.expected(loss, rule, population, key=jax.random.key(0))
    assert abs(value - exact) < 4 * error < 0.05 * exact


def test_any_sampler_will_do():
    def sampler(key, size):
        return (x := jax.random.normal(key, (size, 20))), x[:, 0]

    value, error = risk.expected(risk.squared, lambda x: x[:, 1], sampler, key=jax.random.key(0))
    assert error == pytest.approx(math.sqrt(8 / 2**15), rel=0.05)
    assert abs(value - 2) < 4 * error


def test_excess_risk_is_the_squared_distance():
    assert risk.l2_distance(lambda x: x, jnp.square, risk.Uniform()).value == pytest.approx(
        30**-0.5
    )
    assert float(risk.excess(risk.squared, jnp.square, LINE, best=LINE.target)) == pytest.approx(
        1 / 30
    )


def test_sup_distance_reaches_the_middle_and_the_corners():
    assert risk.sup_distance(lambda x: x, jnp.square, risk.Uniform()) == pytest.approx(0.25)
    box = risk.Uniform([0, 1], [2, 3])
    assert risk.sup_distance(lambda x: x.prod(1), lambda x: 0.0, box) == pytest.approx(6)


def test_distance_has_a_gradient_at_zero():
    def distance(a):
        return risk.l2_distance(lambda x: a * x, lambda x: x, risk.Uniform(), size=64).value

    assert jax.grad(distance)(1.0) == 0


def test_limits_on_the_excess_risk():
    assert risk.excess_limit(0.1, 0.05) == pytest.approx(0.25)
    assert risk.plug_in_excess_limit(0.1, max_loss=3) == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("rule", "population", "message"),
    [
        (jnp.round, risk.Classification(lambda x: 2 * x), "between 0 and 1"),
        (lambda x: x, STEP, "threshold scores first"),
        (lambda x: x[:3], STEP, "must answer each"),
        (jnp.round, risk.Classification(jnp.sum, risk.Normal([1] * 4)), "pass a key"),
    ],
)
def test_misuse_is_explained(rule, population, message):
    with pytest.raises(ValueError, match=message):
        risk.expected(risk.zero_one, rule, population, size=64)
