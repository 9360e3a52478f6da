import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from pytest import approx

from tests.regression import brute_force
from tests.regression.samples import plane
from vjax import Status, risk, selection
from vjax.selection import learner_path, select

X, Y = plane()


def ridge(gamma, data, weights):
    design = jnp.c_[jnp.ones(len(weights)), data["x"]]
    gram = design.T * weights @ design + gamma * jnp.diag(jnp.arange(7) > 0)
    return jnp.linalg.solve(gram, design.T * weights @ data["y"])


def squared_error(coefficients, data):
    return (data["y"] - coefficients[0] - data["x"] @ coefficients[1:]) ** 2


def test_scores_and_refit_equal_a_loop(compilations):
    gammas, weights, kept = [100.0, 10.0, 1.0], 1 + np.arange(40) % 3, np.arange(40) != 7

    def path(y):
        data = {"x": X, "y": np.where(kept, y, np.nan)}
        return learner_path(ridge, squared_error, gammas, data, folds=3, weights=weights, mask=kept)

    fit, data = select(path(Y)), (X[kept], Y[kept], weights[kept])
    fold = brute_force.dealt(39, 3)
    expected = [brute_force.held_out_risk(brute_force.ridge, g, *data, fold) for g in gammas]
    assert fit.scores == approx(expected, rel=1e-10)
    assert (fit.parameter, fit.status) == (1.0, Status.AT_EDGE)
    assert fit.model[0] + X @ fit.model[1:] == approx(brute_force.ridge(1.0, *data)(X))
    with compilations() as seen:
        select(path(2 * Y))
    assert not seen


def test_a_network_whose_training_diverges_scores_inf():
    def train(setting, data, weights, key):
        network = eqx.nn.MLP(6, "scalar", 4, 1, jnp.tanh, key=key)
        return risk.minimize(
            risk.squared,
            lambda network, x: jax.vmap(network)(x),
            network,
            *data,
            weights=weights,
            optimizer=optax.sgd(1.0 * setting["rate"]),
            steps=setting["steps"],
        )

    def loss(trained, data):
        return (jax.vmap(trained.params)(data[0]) - data[1]) ** 2

    grid = selection.grid(steps=[1, 300], rate=[0.05, 1e200])
    fit = select(learner_path(train, loss, grid, (X, Y), key=0))
    assert np.isinf(fit.scores).tolist() == [False, True, False, True]
    assert (fit.parameter, fit.status) == ({"steps": 300, "rate": 0.05}, Status.OK)
    assert np.mean(loss(fit.model, (X, Y))) == approx(fit.empirical_risk[2], rel=1e-4)


def test_a_loss_cannot_hide_a_model_of_nan():
    def errors(model, y):
        return (y > 0) != (model > 0)

    fit = select(learner_path(lambda s, y, w: jnp.log(s * w.sum()), errors, [-1.0, 1.0], Y))
    assert fit.scores.tolist() == [np.inf, approx(np.mean(Y <= 0))]


def mean(setting, y, weights):
    return setting * (weights @ y) / weights.sum()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fit": lambda setting, y, weights: y.mean()}, "ignores its weights"),
        ({"fit": lambda setting, y, weights, key: 0}, "give learner_path a key"),
        ({"loss": lambda model, y: ((y - model) ** 2).mean()}, "a value for each row"),
        ({"grid": {"a": [1, 2], "b": [1, 2, 3]}}, "equally long lists"),
        ({"grid": []}, "equally long lists"),
        ({"data": (Y, Y[1:])}, r"data\[1\] has shape"),
        ({"data": Y * np.nan}, "data holds NaN"),
    ],
)
def test_misuse_names_its_cause(changes, message):
    arguments = {"fit": mean, "loss": lambda model, y: (y - model) ** 2, "grid": [1.0], "data": Y}
    with pytest.raises(ValueError, match=message):
        learner_path(**arguments | changes)


@pytest.mark.parametrize(
    ("scales", "status"),
    [([9, 6, 3], Status.AT_EDGE), ([9, 6, 0], Status.OK), ([9, 2, -7], Status.OK)],
)
def test_an_end_of_a_range_of_whole_numbers_is_an_edge(scales, status):
    grid = [{"scale": scale} for scale in scales]
    path = learner_path(
        lambda s, *data: mean(s["scale"], *data), lambda m, y: (y - m) ** 2, grid, 5 + Y
    )
    assert select(path).status == status


def test_only_its_own_folds_are_offered():
    path = learner_path(mean, lambda model, y: (y - model) ** 2, [1.0], Y, folds=40)
    assert select(path).score == approx(np.var(Y) * (40 / 39) ** 2)
    with pytest.raises(ValueError, match="work on this path: kfold"):
        select(path, "loo")
    with pytest.raises(ValueError, match="give these options to learner_path"):
        select(path, folds=3)
