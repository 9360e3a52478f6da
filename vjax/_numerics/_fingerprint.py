"""A key for what a jaxpr computes, at a small part of the cost of lowering it.

Equal fingerprints mean equal programs. The converse may fail: an object that cannot be looked
into, such as a custom batching rule, matches itself only.
"""

import hashlib
import weakref
from collections.abc import Hashable
from typing import Any

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Literal

_DERIVATIVE_RULES = {
    "custom_jvp_call": ("jvp_jaxpr_fun",),
    "custom_vjp_call": ("fwd_jaxpr_thunk", "bwd", "out_trees"),
}
# A jitted function hands every caller the same jaxpr, which is thus walked only once.
_inner: dict[bool, weakref.WeakKeyDictionary] = {
    derivatives: weakref.WeakKeyDictionary() for derivatives in (False, True)
}


class _Parts:
    """A tuple that is hashed once."""

    def __init__(self, *parts: Hashable) -> None:
        self.parts, self.hash = parts, hash(parts)

    def __hash__(self) -> int:
        return self.hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Parts) and self.hash == other.hash and self.parts == other.parts


def fingerprint(jaxpr: Jaxpr, *, derivatives: bool) -> Hashable:
    """A key for `jaxpr` as a function of its constants and arguments.

    Custom derivative rules are new objects in each trace, so they count only with `derivatives`.
    """
    inputs = [*jaxpr.constvars, *jaxpr.invars]
    numbers: dict[Any, Hashable] = {variable: number for number, variable in enumerate(inputs)}

    def operand(atom: Any) -> Hashable:
        return (atom.aval, _contents(atom.val)) if isinstance(atom, Literal) else numbers[atom]

    parts: list[Hashable] = [len(jaxpr.constvars), tuple(variable.aval for variable in inputs)]
    for place, equation in enumerate(jaxpr.eqns):
        named = equation.params if derivatives else primal_parameters(equation)
        parameters = tuple((name, _parameter(value, derivatives)) for name, value in named.items())
        operands = tuple(map(operand, equation.invars))
        parts.append((equation.primitive, equation.ctx, parameters, operands))
        for position, variable in enumerate(equation.outvars):
            numbers[variable] = (place, position)
    return _Parts(*parts, tuple(map(operand, jaxpr.outvars)))


def primal_parameters(equation: JaxprEqn) -> dict[str, Any]:
    """The parameters that decide an equation's value, without those for its derivatives."""
    operation: Any = equation.params.get("_prim")
    # JAX 0.12 wraps `custom_root`, which `risk.minimize` uses, in an object that matches no other.
    if type(operation).__name__ == "CustomRoot" and hasattr(operation, "solve_jaxpr"):
        return {"solve": operation.solve_jaxpr, "arguments": operation.in_tree}
    rules = _DERIVATIVE_RULES.get(equation.primitive.name, ())
    return {name: value for name, value in equation.params.items() if name not in rules}


def _parameter(value: Any, derivatives: bool) -> Hashable:
    if value is None:
        return None
    kind: Any = type(value)
    if isinstance(value, tuple | list):
        return kind, *(_parameter(item, derivatives) for item in value)
    if isinstance(value, Jaxpr | ClosedJaxpr):
        known = _inner[derivatives]
        if value not in known:
            jaxpr = value if isinstance(value, Jaxpr) else value.jaxpr
            body = fingerprint(jaxpr, derivatives=derivatives)
            known[value] = _Parts(body, *map(_contents, getattr(value, "consts", ())))
        return known[value]
    if isinstance(value, float | complex | np.generic | np.ndarray | jax.Array):
        return kind, _contents(value)
    try:
        hash(value)
    except TypeError:
        return object()
    return kind, value


def _contents(value: Any) -> Hashable:
    """The bits of a number or an array, since == confuses -0.0 with 0.0 and denies NaN."""
    if isinstance(value, jax.Array):
        if isinstance(value, jax.core.Tracer):
            return object()
        if jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key):
            with jax.core.eval_context():
                return value.dtype, _contents(jax.random.key_data(value))
    array = np.asarray(value)
    if array.dtype.hasobject:
        return object()
    bits = array.tobytes()
    return array.dtype, array.shape, hashlib.sha256(bits).digest() if array.ndim else bits
