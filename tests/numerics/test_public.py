import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

from vjax import Status, bounds, capacity, risk
from vjax._numerics import compile_once


@pytest.mark.parametrize("container", [list, tuple, np.array, pd.Series])
def test_host_input_is_computed_in_float64(container):
    found = risk.squared(container([1 + 2.0**-40]), 1)
    assert isinstance(found, np.ndarray)
    assert pickle.loads(pickle.dumps(found))[0] == 2.0**-80


@pytest.mark.parametrize("x64", [False, True])
def test_float32_arrays_stay_float32(x64):
    with jax.enable_x64(x64):
        nu = jnp.array([0.1], jnp.float32)
        for found in bounds.kl(nu, n=100), risk.empirical(risk.squared, nu, np.ones(1), [2.0]):
            assert isinstance(found, jax.Array)
            assert found.dtype == jnp.float32


def test_concrete_arguments_keep_their_digits_beside_a_tracer():
    setting = {"n": 10**9 + 7, "eta": 1e-300}
    traced = jax.jit(lambda nu: bounds.binomial(nu, **setting))(0.0)
    assert traced == pytest.approx(-np.expm1(np.log(1e-300) / (10**9 + 7)), rel=1e-7)


def test_a_concrete_call_inside_a_trace_runs_at_once():
    def scaled(x):
        limit = bounds.binomial(0.0, n=10)
        assert isinstance(limit, np.float64)
        return x * limit

    assert jax.jit(scaled)(2.0) == pytest.approx(2 * (1 - 0.05**0.1))


def test_an_array_once_seen_in_float32_is_not_reused():
    data = np.array([1 + 2.0**-40])
    jax.jit(lambda x: x + data)(jnp.ones(1))
    assert risk.squared(data, 1)[0] == 2.0**-80


def test_second_derivatives_pass_through_the_widening():
    curvature = jax.hessian(lambda eta: bounds.hoeffding.deviation(n=50, eta=eta))(0.1)
    exact = jax.hessian(lambda eta: jnp.sqrt(-jnp.log(eta) / 100))(0.1)
    assert curvature == pytest.approx(float(exact), rel=1e-5)


def test_nested_vmap_and_broadcasting_agree():
    nu, n = jnp.array([0.0, 0.1, 0.3]), jnp.array([10, 1000])
    inner = jax.vmap(lambda nu, n: bounds.kl(nu, n=n, eta=np.array([[0.1], [0.01]])), (None, 0))
    nested = jax.vmap(inner, (0, None))(nu, n)
    direct = bounds.kl(nu[:, None, None, None], n=n[:, None, None], eta=[[0.1], [0.01]])
    np.testing.assert_allclose(nested, direct)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n": 0}, "n must be a whole number from 1"),
        ({"n": 10.5}, "n must be a whole number"),
        ({"n": None}, "n must be"),
        ({"n": "many"}, "n must be a real number"),
        ({"eta": 1}, "eta must be strictly between 0 and 1, got 1"),
        ({"eta": jnp.array([0.1, jnp.nan])}, "eta must be .* got nan"),
        ({"capacity": -1}, "VC dimension must be"),
        ({"empirical_risk": 100}, "share of errors"),
        ({"n": [1, 2], "eta": [0.1, 0.2, 0.3]}, r"n \(2,\), eta \(3,\)"),
        ({"gost": 5}, "did you mean 'ghost'"),
        ({"ghost": 0}, "ghost must be"),
    ],
)
def test_a_concrete_bad_value_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        bounds.hypergeometric(**{"empirical_risk": 0.1, "n": 100, "capacity": 3} | change)


def test_a_traced_bad_value_spoils_only_its_own_member():
    def limit(nu, n, h, eta):
        return bounds.hypergeometric(nu, n=n, capacity=capacity.VC(h), eta=eta)

    rows = [(0.1, 1000, 10, 0.05), (1.5, 9, 1, 0.1), (0, -9, 1, 0.1), (0, 9, -1, 0.1), (0, 9, 1, 2)]
    found = jax.vmap(limit)(*jnp.array(rows).T)
    assert found[0] == np.float32(0.26675)
    assert np.isnan(found[1:]).all()


def test_compile_once_goes_by_what_a_function_computes(compilations):
    def scaler(data, power):
        return compile_once(lambda x: (data * x) ** power, x)

    x, ones, twos = jnp.full(3, 3.0), jnp.ones(3), 2 * jnp.ones(3)
    assert scaler(ones, 2)(x)[0] == 9
    with compilations() as seen:
        again = np.asarray(scaler(twos, 2)(x))
    assert (again[0], seen) == (36, [])
    assert scaler(twos, 3)(x)[0] == 216


def test_every_status_has_its_own_advice():
    assert len({status.advice for status in Status}) == len(Status)


def test_compile_once_keeps_apart_programs_that_differ_only_in_their_derivatives():
    def slope(second_factor):
        return jax.grad(lambda x: compile_once(lambda: x * second_factor(x))())(3.0)

    assert (slope(lambda x: x), slope(jax.lax.stop_gradient)) == (6, 3)
