"""Compile users' functions by what they compute, not by which Python object they are."""

import collections
import hashlib
from collections.abc import Callable
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

_KEPT = 64
_programs: collections.OrderedDict[bytes, Callable[..., Any]] = collections.OrderedDict()


def compile_once(function: Callable[..., Any], *examples: Any) -> jax.tree_util.Partial:
    """Like `jit(function)` for arguments shaped like `examples`, but traced afresh each time.

    A re-created lambda thus reuses its twin's program, and a function whose globals have changed
    does not. Arrays that the function closes over become arguments: the leaves of the result.
    """
    traced, shapes = jax.make_jaxpr(lambda *args: function(*args), return_shape=True)(*examples)
    jaxpr, constants = traced.jaxpr, list(traced.consts)

    @jax.jit
    def program(constants: list[Any], arguments: list[Any]) -> list[Any]:
        return jaxpr_as_fun(ClosedJaxpr(jaxpr, constants))(*arguments)

    stand_ins = [jax.ShapeDtypeStruct(var.aval.shape, var.aval.dtype) for var in jaxpr.constvars]
    text = program.lower(stand_ins, jax.tree.leaves(examples)).as_text()
    if any(isinstance(constant, jax.core.Tracer) for constant in constants):
        text += str(jaxpr)  # programs that compute alike may still differentiate differently
    digest = hashlib.sha256(text.encode()).digest()
    known = _programs[digest] = _programs.pop(digest, program)
    if len(_programs) > _KEPT:
        _programs.popitem(last=False)

    def run(constants: list[Any], *arguments: Any) -> Any:
        outputs = known(constants, jax.tree.leaves(arguments))
        return jax.tree.unflatten(jax.tree.structure(shapes), outputs)

    return jax.tree_util.Partial(run, constants)
