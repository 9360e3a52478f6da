import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from scipy import optimize

from vjax import Status, risk

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 3))
Y = X @ [1.0, -2.0, 0.5] + RNG.normal(size=120)
LEAST_SQUARES = np.linalg.lstsq(X, Y)[0]


def linear(w, x):
    return x @ w


@pytest.mark.parametrize("units", [[1, 1, 1], [1e3, 1, 1e-3], [1e-6] * 3, [1e6] * 3])
def test_least_squares_in_any_units(units):
    fit = risk.minimize(risk.squared, linear, np.zeros(3), X * units, Y)
    np.testing.assert_allclose(fit.params * units, LEAST_SQUARES, rtol=1e-6)
    assert fit.risk == pytest.approx(np.mean((X @ LEAST_SQUARES - Y) ** 2))
    assert fit.status == Status.OK


def test_weights_mask_and_penalty_give_weighted_ridge():
    weights, mask = RNG.uniform(0, 2, 120), np.arange(120) % 7 != 0
    fit = risk.minimize(
        risk.squared,
        linear,
        np.zeros(3),
        np.where(mask[:, None], X, np.nan),
        Y,
        weights=weights,
        mask=mask,
        penalty=lambda w: 0.3 * w @ w,
    )
    weighted = X.T * (weights * mask) / (weights @ mask)
    expected = np.linalg.solve(weighted @ X + 0.3 * np.eye(3), weighted @ Y)
    np.testing.assert_allclose(fit.params, expected, rtol=1e-7)


def test_classification_losses_reach_scipys_minima():
    signed = np.where(Y > 0, 1, -1)[:, None] * X
    fit = risk.minimize(risk.logistic, linear, np.zeros(3), X, Y > 0)
    best = optimize.minimize(lambda w: np.logaddexp(0, -signed @ w).mean(), np.zeros(3), tol=1e-10)
    np.testing.assert_allclose(fit.params, best.x, atol=1e-5)
    program = optimize.linprog(
        np.r_[np.zeros(3), np.full(120, 1 / 120)],
        -np.c_[signed, np.eye(120)],
        -np.ones(120),
        bounds=[(None, None)] * 3 + [(0, None)] * 120,
    )
    fit = risk.minimize(risk.hinge, linear, np.zeros(3), X, Y > 0)
    assert fit.risk == pytest.approx(program.fun, rel=1e-6)


def test_an_equinox_network_fits_with_adam():
    network = eqx.nn.MLP(1, "scalar", 16, 1, jnp.tanh, key=jax.random.key(0))
    x = np.linspace(-2, 2, 50)[:, None]
    fit = risk.minimize(
        risk.squared,
        lambda net, x: jax.vmap(net)(x),
        network,
        x,
        np.sin(2 * x[:, 0]),
        optimizer=optax.adam(0.02),
    )
    assert fit.params(jnp.array([0.5])) == pytest.approx(np.sin(1), abs=0.03)
    assert fit.risk < 1e-3


def test_stochastic_approximation_converges_and_obeys_the_weights():
    fit = risk.minimize(
        risk.squared,
        linear,
        np.zeros(3),
        np.r_[X, X],
        np.r_[Y, Y + X[:, 0]],
        weights=np.repeat([3, 1], 120),
        optimizer=optax.sgd(lambda step: 1 / (step + 10)),
        batch_size=8,
        key=jax.random.key(0),
        steps=20_000,
    )
    np.testing.assert_allclose(fit.params, LEAST_SQUARES + np.array([0.25, 0, 0]), atol=0.015)


@pytest.mark.parametrize(
    ("rate", "status"), [(0.2, Status.OK), (1e-20, Status.NOT_CONVERGED), (50.0, Status.DIVERGED)]
)
def test_the_status_tells_the_truth(rate, status):
    fit = risk.minimize(risk.squared, linear, np.zeros(3), X, Y, optimizer=optax.sgd(rate))
    assert fit.status == status
    assert fit.risk <= np.mean(Y**2) * (1 + 1e-12)


def test_one_bad_member_leaves_the_batch_intact():
    def fit(y):
        return risk.minimize(risk.squared, linear, jnp.zeros(3), X, y)

    fits = jax.vmap(fit)(jnp.stack([Y, np.where(np.arange(120) == 5, np.nan, Y)]))
    assert fits.status.tolist() == [Status.OK, Status.BAD_INPUT]
    np.testing.assert_allclose(fits.params[0], LEAST_SQUARES, rtol=1e-4)
    assert np.isnan(fits.params[1]).all()


def test_fresh_lambdas_and_data_compile_once(compilations):
    def fit(y):
        return risk.minimize(
            risk.squared, lambda w, x: x @ w, np.zeros(3), X, y, optimizer=optax.adam(0.1)
        )

    fit(Y)
    with compilations() as seen:
        doubled = fit(2 * Y)
    assert not seen
    np.testing.assert_allclose(doubled.params, 2 * LEAST_SQUARES, rtol=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"loss": risk.zero_one}, "no gradient"),
        ({"loss": risk.hinge}, "y must be 0 or 1"),
        ({"params": {"w": 0.0, "b": 0}}, "holds integers"),
        ({"optimizer": optax.adam}, "optax has made"),
        ({"loss": "squared"}, "must be a function"),
        ({"batch_size": 4}, "go together"),
        ({"y": Y[:, None]}, "reshape one"),
    ],
)
def test_misuse_is_explained(change, message):
    arguments = {"loss": risk.squared, "model": linear, "params": np.zeros(3), "x": X, "y": Y}
    with pytest.raises(ValueError, match=message):
        risk.minimize(**arguments | change)


def test_a_derivative_through_a_kink_is_refused():
    def slope(scale):
        return risk.minimize(risk.absolute, linear, jnp.zeros(3), X, scale * Y).params[0]

    with pytest.raises(ValueError, match="smooth loss"):
        jax.grad(slope)(1.0)
