"""Put a function through jit, vmap and grad, in both precisions, and lower it for accelerators.

A case is a function of one number. The first leaf of its result on the host, in float64, is the
reference. Cases live in `test_<package>.py` or `test_<package>_<topic>.py`, in a dictionary `CASES`
whose keys are "<package>.<name>".
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest

GOOD = (0.125, 0.25)
X = np.linspace(-1, 1, 8)
LABELS = np.array([0, 1, 0, 0, 1, 0, 1, 1])


class Case(NamedTuple):
    function: Any
    is_smooth: bool = True  # so that its slope must match a finite difference
    is_random: bool = False  # so that each precision draws other samples
    rejects: bool = True  # NaN is a bad value
    has_slope: bool = True  # False where grad makes no sense, as for a sample


def shifted(t):
    return t + X.copy()  # JAX 0.10 would reuse the float32 form of X under the x64 flag


def first(result):
    return jax.tree.leaves(result)[0]


def transform_test(cases):
    """A test that runs once for each case. Give it a name that starts with `test_`."""

    @pytest.mark.parametrize("name", cases)
    def test(name, compilations):
        on_host = check_on_host(cases[name], compilations)
        check_in_float32(cases[name], on_host)
        check_in_float64(cases[name], on_host)

    return test


def check_on_host(case, compilations):
    on_host = [first(case.function(GOOD[0]))]
    with compilations() as seen:
        on_host.append(first(case.function(GOOD[1])))
    assert not seen
    assert all(isinstance(value, np.ndarray | np.generic) for value in on_host)
    assert all(value.dtype == np.float64 and np.isfinite(value).all() for value in on_host)
    return on_host


def check_in_float32(case, on_host):
    def total(t):
        result = case.function(t)
        return first(result).sum(), result

    def with_slope(t):
        return jax.grad(total, has_aux=True)(t) if case.has_slope else (None, case.function(t))

    batched = jax.jit(jax.vmap(with_slope))
    members = np.array([*GOOD, np.nan], np.float32)
    slopes, results = jax.device_get(batched(members))
    values = first(results)
    assert values.dtype == np.float32
    assert np.isfinite(values[:2]).all()
    if case.rejects:
        assert np.isnan(values[2]).all()
    if not case.is_random:
        np.testing.assert_allclose(values[:2], on_host, rtol=2e-4)
    if case.has_slope:
        assert np.isfinite(slopes[:2]).all()
    if case.has_slope and case.is_smooth and not case.is_random:
        step = 1e-5
        above, below = (total(GOOD[0] + side * step)[0] for side in (1, -1))
        np.testing.assert_allclose(slopes[0], (above - below) / (2 * step), rtol=1e-3, atol=1e-6)

    exported = jax.export.export(batched, platforms=["cuda", "tpu"])(members)
    assert "callback" not in exported.mlir_module()


def check_in_float64(case, on_host):
    with jax.enable_x64(True):
        wide = first(jax.jit(case.function)(jnp.float64(GOOD[0])))
        assert wide.dtype == jnp.float64
        np.testing.assert_allclose(wide, on_host[0], rtol=1e-7)
