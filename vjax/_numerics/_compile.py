"""Compile users' functions by what they compute, not by which Python object they are."""

import collections
import hashlib
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import jax
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from vjax._numerics._fingerprint import fingerprint

T = TypeVar("T")


class _Recent:
    """The values of the keys that were last asked for."""

    def __init__(self, kept: int) -> None:
        self._values: collections.OrderedDict[Hashable, Any] = collections.OrderedDict()
        self._kept, self._lock = kept, threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                return self._values[key]
        value = make()
        with self._lock:
            self._values[key] = value
            if len(self._values) > self._kept:
                self._values.popitem(last=False)
        return value


_by_fingerprint = _Recent(256)
_by_text = _Recent(64)


class Trace:
    """What a function computes now, for arguments shaped like `examples`.

    Attributes:
        jaxpr: The computation, of the constants and of the leaves of the arguments.
        constants: The arrays that the function closes over.
        shapes: What it returns, with a shape and a dtype for each array.
    """

    def __init__(self, function: Callable[..., Any], *examples: Any) -> None:
        # A new wrapper each time, or JAX would reuse a trace from before a global had changed.
        trace = jax.make_jaxpr(lambda *arguments: function(*arguments), return_shape=True)
        closed, self.shapes = trace(*examples)
        self.jaxpr, self.constants = closed.jaxpr, list(closed.consts)
        self.holds_tracers = any(isinstance(value, jax.core.Tracer) for value in self.constants)
        self._key = (
            fingerprint(self.jaxpr, derivatives=self.holds_tracers),
            self.holds_tracers,
            jax.enable_x64.value,
        )

    def derive(self, name: Hashable, make: Callable[[], T]) -> T:
        """`make()`, or what it gave under this name for an earlier trace of the same computation.

        It must depend on `jaxpr` and `name` alone, and not on the values of the constants.
        """
        return _by_fingerprint.get((self._key, name), make)

    def as_function(self) -> Callable[[list[Any], list[Any]], list[Any]]:
        """The leaves of the result, from the constants and the leaves of the arguments."""
        jaxpr = self.jaxpr
        return lambda constants, leaves: jaxpr_as_fun(ClosedJaxpr(jaxpr, constants))(*leaves)


def compile_once(function: Callable[..., Any], *examples: Any) -> jax.tree_util.Partial:
    """Like `jit(function)` for arguments shaped like `examples`, but traced afresh each time.

    A re-created lambda thus reuses its twin's program, and a function whose globals have changed
    does not. Arrays that the function closes over become arguments: the leaves of the result.
    """
    trace = Trace(function, *examples)
    program = trace.derive("program", lambda: _program(trace, jax.tree.leaves(examples)))
    structure = jax.tree.structure(trace.shapes)

    def run(constants: list[Any], *arguments: Any) -> Any:
        return jax.tree.unflatten(structure, program(constants, jax.tree.leaves(arguments)))

    return jax.tree_util.Partial(run, trace.constants)


def _program(trace: Trace, examples: list[Any]) -> Callable[..., Any]:
    """A jitted trace, or an earlier one that lowers to the same text."""
    # Were unused arguments dropped, the first of two would lower just like the second.
    program = jax.jit(trace.as_function(), keep_unused=True)
    stand_ins = [jax.ShapeDtypeStruct(v.aval.shape, v.aval.dtype) for v in trace.jaxpr.constvars]
    text = program.lower(stand_ins, examples).as_text()
    if "_callback" in text:
        return program  # the text does not say which Python function is called
    if trace.holds_tracers:
        text += str(trace.jaxpr)  # programs that compute alike may still differentiate differently
    jaxpr = trace.jaxpr
    types = [tuple(v.aval for v in side) for side in (jaxpr.constvars, jaxpr.invars, jaxpr.outvars)]
    return _by_text.get((hashlib.sha256(text.encode()).digest(), *types), lambda: program)
