import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from scipy import special, stats

from vjax import risk


def test_losses_follow_their_definitions_under_both_label_conventions():
    score, y = np.array([-800, -1, 0.5, 2, 800]), np.array([1, 0, 1, 0, 1])
    margin = score * (2 * y - 1)
    for labels in y, 2 * y - 1, y == 1:
        np.testing.assert_allclose(risk.hinge(score, labels), np.maximum(1 - margin, 0))
        np.testing.assert_allclose(risk.logistic(score, labels), -special.log_expit(margin))
    assert risk.zero_one([0, 1, 2, 2], [0, 2, 0, 2]).tolist() == [0, 1, 1, 0]
    assert risk.absolute(np.uint8([1]), np.uint8([3])) == 2
    assert risk.squared(np.int32([100_000]), np.int32([0])) == 1e10


def test_integer_weights_repeat_and_drop_examples():
    rng = np.random.default_rng(0)
    predictions, y, weights = rng.normal(size=20), rng.normal(size=20), rng.integers(0, 4, 20)
    expected = np.mean(np.repeat(predictions - y, weights) ** 2)
    assert risk.empirical(risk.squared, predictions, y, weights) == pytest.approx(expected)


def test_masked_nan_reaches_neither_the_value_nor_the_gradient():
    y, mask = jnp.array([jnp.nan, 1, 3]), jnp.array([False, True, True])

    def mean_loss(predictions, mask):
        return risk.empirical(risk.squared, predictions, y, mask=mask)

    value, gradient = jax.jit(jax.value_and_grad(mean_loss))(jnp.array([jnp.inf, 0, 0]), mask)
    assert (value, gradient.tolist()) == (5, [0, -1, -3])


def test_any_loss_with_a_value_per_example_works():
    logits, y = np.log([[0.5, 0.25, 0.25], [0.1, 0.1, 0.8]]), [0, 2]
    found = risk.empirical(optax.softmax_cross_entropy_with_integer_labels, logits, y)
    assert found == pytest.approx(-np.log(0.4) / 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((risk.squared, np.ones((3, 1)), np.ones(3)), r"shape \(3, 1\) and y \(3,\)"),
        ((risk.squared, [1, 2], [1, 2, 3]), "has 2 examples"),
        ((risk.squared, [], []), "at least one example"),
        ((risk.squared, [1, 2], [1, np.nan]), "y holds NaN"),
        ((risk.squared, [1, 2], [1, 2], [1, -1]), "weights must be"),
        ((risk.squared, [1, 2], [1, 2], [1, 0], [0, 1]), "leave no example"),
        ((risk.zero_one, [0.2, 0.9], [0, 1]), "threshold scores first"),
        ((risk.hinge, [0.2, 0.9], [1, 2]), "y must be 0 or 1"),
        ((lambda a, b: (a - b).sum(), [1, 2], [1, 2]), "a value for each"),
    ],
)
def test_bad_data_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        risk.empirical(*arguments)


def test_empirical_cdf_agrees_with_scipy_and_with_counting():
    rng = np.random.default_rng(0)
    sample, at = rng.integers(0, 9, (50, 2)), rng.integers(-1, 10, (4, 30, 2))
    expected = stats.ecdf(sample[:, 0]).cdf.evaluate(at[..., 0])
    np.testing.assert_allclose(risk.empirical_cdf(sample[:, 0], at[..., 0]), expected)
    counted = (sample[:40] <= at[..., None, :]).all(-1).mean(-1)
    np.testing.assert_allclose(risk.empirical_cdf(sample, at, mask=np.arange(50) < 40), counted)


@pytest.mark.parametrize("n", [7, 1000])
def test_all_wrong_is_exactly_one(n):
    for weights in None, np.random.default_rng(0).random(n):
        assert risk.empirical(risk.zero_one, np.ones(n), np.zeros(n), weights) == 1
        assert risk.empirical(risk.zero_one, jnp.ones(n), jnp.zeros(n), weights) == 1
    assert risk.empirical(jnp.not_equal, np.arange(n), np.zeros(n)) == (n - 1) / n
