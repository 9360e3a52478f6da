"""Keep the NumPy arrays that a function closes over in float64.

JAX converts an array once, and reuses that form for as long as any of its caches holds it. An
array that a caller's own `jit` has used is thus float32 even inside a float64 scope.
"""

import collections
import contextlib
import functools
import gc
import types
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np
from jax.extend.core import Jaxpr, jaxprs_in_params

from vjax._numerics import Trace

_MOST_OBJECTS = 2000
_LIBRARIES = ("jax", "numpy", "equinox", "vjax")


def trace_in_float64(trace: Callable[[], Trace], function: Callable[..., Any]) -> Trace:
    """`trace()`, which calls `function`; but again, if JAX rounded an array on the way."""
    try:
        traced = trace()
    except TypeError:  # an operation may have been handed both precisions
        if not _has_rounded_array(function):
            raise
    else:
        is_mixed = traced.derive("float32", lambda: _has_float32(traced.jaxpr))
        if not is_mixed or not _has_rounded_array(function):
            return traced
        del traced
    jax.clear_caches()
    gc.collect()
    if _has_rounded_array(function):
        raise ValueError(
            "the function closes over a NumPy array that JAX holds in float32; close over a "
            "copy, or pass it as an argument with None in in_axes."
        )
    return trace()


def _has_float32(jaxpr: Jaxpr) -> bool:
    return any(getattr(v.aval, "dtype", None) == np.float32 for v in jaxpr.constvars) or any(
        _has_float32(inner) for eqn in jaxpr.eqns for inner in jaxprs_in_params(eqn.params)
    )


def _has_rounded_array(function: Callable[..., Any]) -> bool:
    arrays = [x for x in _reachable(function) if type(x) is np.ndarray and x.dtype == np.float64]
    return any(seen.dtype != np.float64 for seen in jax.eval_shape(lambda: arrays))


def _reachable(start: Any) -> Iterator[Any]:
    seen, waiting = {id(start): start}, collections.deque([start])
    while waiting:
        yield (item := waiting.popleft())
        for part in _parts(item):
            if len(seen) >= _MOST_OBJECTS:
                break
            if id(part) not in seen:
                seen[id(part)] = part
                waiting.append(part)


def _parts(item: Any) -> Iterator[Any]:
    """What `item` refers to, short of modules and the insides of libraries."""
    if isinstance(item, types.FunctionType):
        if str(item.__globals__.get("__name__")).partition(".")[0] not in _LIBRARIES:
            yield from (item.__globals__.get(name) for name in _names(item.__code__))
        yield from (item.__defaults__, item.__kwdefaults__)
        for cell in item.__closure__ or ():
            with contextlib.suppress(ValueError):  # an empty cell
                yield cell.cell_contents
    elif isinstance(item, types.MethodType):
        yield from (item.__func__, item.__self__)
    elif isinstance(item, functools.partial):
        yield from (item.func, item.args, item.keywords)
    elif isinstance(item, dict):
        yield from item.values()
    elif isinstance(item, tuple | list):
        yield from item
    elif not isinstance(item, types.ModuleType | type):
        yield from getattr(item, "__dict__", {}).values()  # a jitted function's `__wrapped__` too


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)
