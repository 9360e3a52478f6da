import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import vjax
from vjax import risk, simulate
from vjax._numerics import Footprint, Trace, _compile, compile_once

X = np.arange(3, dtype=np.float32)


def is_same(one, other):
    mark = object()
    return Trace(one, X).derive(mark, lambda: True) and Trace(other, X).derive(mark, lambda: False)


def with_batching_rule(shift):
    function = jax.custom_batching.custom_vmap(lambda x: x)
    function.def_vmap(lambda size, is_batched, x: (x + shift, True))
    return function


@pytest.mark.parametrize(
    ("make", "one", "other"),
    [
        (lambda v: lambda x: x * v, 0.0, -0.0),
        (lambda v: lambda x: x + v, 1.0, 1 + 2.0**-23),
        (lambda v: lambda x: x + v, np.nan, 1.0),
        (lambda v: lambda x: x**v, 2, 3),
        (lambda v: lambda x: lax.sub(*[x, -x][::v]), 1, -1),
        (lambda v: lambda x: (x, -x)[::v], 1, -1),
        (lambda v: lambda x: x.astype(v), np.int32, np.uint32),
        (lambda v: lambda x: lax.scan(lambda c, a: (c * v + a, c), 0.0, x), 2.0, 3.0),
        (lambda v: jax.jit(lambda x: x + np.array([0, 0, v])), 1.0, 2.0),
        (lambda v: lambda x: lax.custom_root(jnp.sin, x, lambda f, x: x * v, lambda g, y: y), 2, 3),
        (lambda v: lambda x: jax.nn.relu(x)[v], 0, 1),
    ],
)
def test_a_trace_matches_its_twin_and_no_near_miss(make, one, other):
    assert is_same(make(one), make(one))
    assert not is_same(make(one), make(other))


def test_batching_rules_tell_traces_apart():
    assert not is_same(with_batching_rule(1), with_batching_rule(2))
    assert vjax.batch(with_batching_rule(1))(np.zeros(1)) == 1
    assert vjax.batch(with_batching_rule(2))(np.zeros(1)) == 2


def test_programs_that_ignore_different_arguments_are_kept_apart():
    first, second = (compile_once(lambda *xs, i=i: -xs[i], X, X) for i in (0, 1))
    assert (first(X, 2 * X)[1], second(X, 2 * X)[1]) == (-1, -2)


def test_programs_that_call_different_python_functions_are_kept_apart():
    def run(scale):
        return compile_once(lambda x: jax.pure_callback(lambda x: scale * x, x, x), X)(X)[1]

    assert (run(2), run(3)) == (2, 3)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: vjax.batch(lambda x, mask: risk.empirical(risk.squared, x, -x))([x, x[:2]]),
        lambda x: simulate.ensemble(lambda key: jax.random.choice(key, x), trials=5),
        lambda x: risk.minimize(risk.squared, lambda a, x: a * x, 0.0, x, x),
    ],
)
def test_a_second_call_lowers_nothing(call, monkeypatch):
    call(X)
    monkeypatch.setattr(_compile, "_program", lambda *_: pytest.fail("lowered again"))
    call(X + 1)


def test_a_footprint_leaves_out_shared_work_and_guarded_factorisations():
    def apply(matrix, x):
        square = jax.jit(lambda matrix, x: (2 * matrix) @ x)
        return lax.fori_loop(0, 2, lambda _, x: square(matrix.T, x), x)

    found = Footprint.of(Trace(apply, np.eye(30), np.ones(30)), shared=1)
    assert found == (900, 30, False, False)
    guarded = jax.custom_batching.sequential_vmap(lambda a: jnp.linalg.cholesky(a))
    assert Footprint.of(Trace(jnp.linalg.cholesky, np.eye(3))).factorises
    assert not Footprint.of(Trace(jax.jit(guarded), np.eye(3))).factorises
