import functools
import io
import os
import subprocess
import sys
import tracemalloc

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import vjax
from vjax._numerics import _blocks

rng = np.random.default_rng(0)
XS, YS = rng.normal(size=(2, 203, 7))


class Line(eqx.Module):
    coefficients: list
    name: str = eqx.field(static=True)

    def predict(self, x):
        return self.coefficients[0] + self.coefficients[1] * x


def fit_line(x, y):
    slope = ((x - x.mean()) * y).sum() / ((x - x.mean()) ** 2).sum()
    return Line([y.mean() - slope * x.mean(), slope], "line")


@pytest.mark.parametrize("chunk_size", [None, 3])
def test_modules_come_out_in_order_and_go_back_in(chunk_size):
    lines = vjax.batch(fit_line, chunk_size=chunk_size)(XS, list(YS))
    expected = np.array([np.polyfit(x, y, 1) for x, y in zip(XS, YS, strict=True)])
    assert (lines.name, type(lines.coefficients[1])) == ("line", np.ndarray)
    np.testing.assert_allclose(lines.coefficients[1], expected[:, 0], rtol=1e-10)
    grid = np.linspace(0, 1, 5)
    found = vjax.batch(Line.predict, in_axes=(0, None))(lines, grid)
    np.testing.assert_allclose(found, [np.polyval(p, grid) for p in expected], rtol=1e-9)


def test_axes_pytrees_keywords_and_static_arguments():
    def function(data, how, terms, *, scale, shift):
        total = getattr(jnp, how)((data["x"] * data["w"])[:terms])
        return {"total": total * scale + shift[0], "how": how}

    scales, axes = rng.normal(size=203), {"data": {"x": 1, "w": None}, "shift": None}
    found = vjax.batch(function, in_axes=axes)(
        {"x": XS.T, "w": YS[0]}, "max", np.int64(3), scale=scales.tolist(), shift=[0.5, 1]
    )
    assert found["how"] == "max"
    np.testing.assert_allclose(found["total"], (XS * YS[0])[:, :3].max(1) * scales + 0.5)


@pytest.mark.parametrize("convert", [np.asarray, list, pd.DataFrame, np.ndarray.tolist])
def test_host_data_keep_float64(convert):
    tiny = np.full(2, 1 + 2.0**-40)
    found = vjax.batch(lambda x: x * tiny)(convert(np.full((3, 2), 1 + 2.0**-30)))
    assert (found == (1 + 2.0**-30) * tiny).all()


@pytest.mark.parametrize("use", [jnp.multiply, lambda x, tiny: jnp.diag(x) @ tiny])
def test_a_closed_over_array_is_float64_after_the_callers_jit_has_rounded_it(use, monkeypatch):
    tiny = np.full(2, 1 + 2.0**-40)
    single = jax.jit(lambda x: use(x, tiny))
    assert (single(jnp.ones(2)) == 1).all()
    monkeypatch.setattr(jax, "clear_caches", single.clear_cache)  # spare the other tests
    assert (vjax.batch(lambda x: single(x))(np.ones((3, 2))) == tiny).all()


def test_a_closed_over_array_still_serves_the_callers_float32_afterwards():
    tiny = np.full(2, 1 + 2.0**-40)
    vjax.batch(lambda x: x * tiny - 3)(np.ones((3, 2)))
    assert jax.jit(lambda x: x * tiny)(jnp.ones(2)).dtype == np.float32


def test_only_jax_arrays_keep_float32():
    single = XS[:3].astype(np.float32)
    assert vjax.batch(jnp.add)(single, YS[:3]).dtype == np.float64
    found = vjax.batch(jnp.add)(jnp.asarray(single), YS[:3])
    assert (type(found), found.dtype) == (np.ndarray, np.float32)
    np.testing.assert_array_equal(found, single + YS[:3].astype(np.float32))


def test_a_member_keeps_its_key_whatever_the_chunks():
    def draw(x, key):
        return jax.random.bits(key, dtype=jnp.uint32)

    keys = jax.vmap(jax.random.fold_in, (None, 0))(jax.random.key(5), np.arange(203))
    expected = jax.vmap(draw)(XS, keys)
    for options in {"key": 5}, {"key": jax.random.key(5), "chunk_size": 7}:
        np.testing.assert_array_equal(vjax.batch(draw, **options)(XS), expected)
    np.testing.assert_array_equal(vjax.batch(draw)(XS, keys), expected)


def test_a_nan_member_spoils_no_other():
    spoilt = XS.copy()
    spoilt[[0, -1], 2] = np.nan
    good, bad = (vjax.batch(fit_line)(xs, YS).coefficients[1] for xs in (XS, spoilt))
    assert np.isnan(bad[[0, -1]]).all()
    np.testing.assert_array_equal(bad[1:-1], good[1:-1])


def test_new_lambdas_counts_and_closed_over_arrays_do_not_recompile(compilations):
    def run(count, weights, scale):
        function = vjax.batch(lambda x, s: s * jax.nn.relu(x) @ weights, in_axes=(0, None))
        expected = scale * np.maximum(XS[:count], 0) @ weights
        np.testing.assert_allclose(function(XS[:count], scale), expected)

    weights = YS[0].copy()
    run(2, weights, 1.0)
    with compilations() as seen:
        weights *= 2
        for count in 1, 3, 7:
            run(count, weights, count / 3)
            run(count, YS[count], 1.0)
    assert not seen


def test_a_changed_number_is_seen():
    def function(x):
        return x**power + shift

    for power, shift in (2, 0.5), (3, 0.5), (3, 0.25):
        np.testing.assert_allclose(vjax.batch(function)(XS[:2]), XS[:2] ** power + shift)


def test_one_member_is_computed_once():
    calls = []
    vjax.batch(lambda x: jax.debug.callback(calls.append, x) or x)(np.ones(1))
    assert len(calls) == 1


def test_the_input_is_not_copied_whole():
    xs = np.ones((40_000, 100), np.float32)  # 32 MB in float64
    total = vjax.batch(jnp.sum, chunk_size=256)
    total(xs[:256])
    tracemalloc.start()
    try:
        assert (total(xs) == 100).all()
        assert tracemalloc.get_traced_memory()[1] < (1 + 3 * len(_blocks.workers())) * 1e6
    finally:
        tracemalloc.stop()


def test_what_would_not_fit_is_refused():
    with pytest.raises(MemoryError, match="return less"):
        vjax.batch(lambda x: jnp.full(10**6, x))(np.broadcast_to(1.0, 10**8))
    with pytest.raises(MemoryError, match="make it smaller"):
        vjax.batch(lambda x: jnp.outer(x, x).max())(np.ones((2, 10**6)))


def test_no_members_give_empty_results():
    assert vjax.batch(jnp.cumsum)(np.ones((0, 4))).shape == (0, 4)


def test_it_works_under_jit_vmap_and_grad():
    def total(scale, xs):
        return vjax.batch(lambda x: jnp.sin(scale * x).sum(), chunk_size=4)(xs).sum()

    scales, xs = np.array([0.5, 2.0]), XS[:10]
    found = jax.jit(jax.vmap(jax.grad(total), (0, None)))(scales, xs)
    np.testing.assert_allclose(found, [(xs * np.cos(s * xs)).sum() for s in scales], rtol=1e-4)


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({}, (XS, YS[:5]), "x has 203 members and y has 5"),
        ({}, (XS, np.array(1.0)), "y has shape .*no axis 0"),
        ({}, ([], []), "x has no members"),
        ({}, (XS, np.array(["a"] * 203)), "y must be a real number"),
        ({}, ([np.ones((2, 3)), np.ones((2, 4))], YS), r"member 1 has shape \(2, 4\)"),
        ({"in_axes": None}, (XS, YS), "nothing to map over"),
        ({"in_axes": (0,)}, (XS, YS), "1 entries for 2"),
        ({"in_axes": 1}, (list(XS), YS), "in_axes must be 0"),
        ({"in_axes": {"z": None}}, (XS, YS), "names 'z'"),
        ({"key": -1}, (XS, YS), "key must be"),
        ({"chunk_size": 0}, (XS, YS), "chunk_size must be"),
    ],
)
def test_bad_calls_are_refused(options, arguments, message):
    with pytest.raises(ValueError, match=message):
        vjax.batch(fit_line, **options)(*arguments)


@pytest.mark.parametrize("progress", [True, False])
def test_long_work_shows_a_bar(progress, monkeypatch):
    monkeypatch.setattr(_blocks, "_SECONDS_BEFORE_BAR", 0)
    monkeypatch.setattr("sys.stderr", terminal := io.StringIO())
    monkeypatch.setattr(terminal, "isatty", lambda: True)
    function = functools.partial(jnp.full, 2 + progress)  # new to XLA, so not over at once
    vjax.batch(function, progress=progress)(XS[:, 0])
    assert ("batch" in terminal.getvalue()) == progress


ON_FOUR_DEVICES = """
import jax, jax.numpy as jnp, numpy as np, threading, vjax
from vjax._batching import _chunks
from vjax._numerics import _blocks

_blocks.workers = _chunks.workers = jax.local_devices
used, everyone, compile_once = set(), threading.Barrier(4), _chunks.compile_once

def spy(*arguments):
    program = compile_once(*arguments)
    def run(*arguments):
        results = program.func(*arguments)
        if not results[0].devices() <= used:
            used.update(results[0].devices())
            everyone.wait(60)
        return results
    return jax.tree_util.Partial(run, *program.args)

_chunks.compile_once = spy
zs = np.random.default_rng(0).normal(size=(600, 50, 40))
found = vjax.batch(lambda z: 2 * jnp.log(jnp.diag(jnp.linalg.cholesky(z.T @ z))).sum())(zs)
np.testing.assert_allclose(found, np.linalg.slogdet(zs.mT @ zs)[1], rtol=1e-12)
assert len(used) == 4, used

_chunks.compile_once = compile_once
stacks = np.broadcast_to(4 * np.eye(60), (24, 512, 60, 60))
assert (vjax.batch(lambda stack: jnp.linalg.cholesky(stack).max())(stacks) == 2).all()
"""


def test_four_devices_share_cholesky_factorisations_in_float64_without_hanging():
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": "4", "JAX_PLATFORMS": "cpu"}
    subprocess.run(
        [sys.executable, "-c", ON_FOUR_DEVICES], env=environment, timeout=120, check=True
    )
