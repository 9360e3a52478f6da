"""How to run many copies of a traced function: how many at once, and whether by `vmap`."""

import math
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import jax
from jax import lax
from jax.extend.core import Jaxpr, JaxprEqn, Literal, Primitive, jaxprs_in_params

from vjax._numerics._blocks import block_size
from vjax._numerics._compile import Trace
from vjax._numerics._fingerprint import primal_parameters

_ELEMENTS_PER_BLOCK = 2**16  # in the largest array, so that a block stays in the cache
_FACTORISATIONS = {p for p in vars(lax.linalg).values() if isinstance(p, Primitive)}


class Footprint(NamedTuple):
    """What one run of a function needs.

    Attributes:
        largest: The elements in its largest array.
        largest_own: The same, among the arrays that differ from run to run.
        factorises: Whether `vmap` would make it call LAPACK on a stack of matrices.
        factorises_stacks: Whether it does so even without `vmap`.
    """

    largest: int
    largest_own: int
    factorises: bool
    factorises_stacks: bool

    @classmethod
    def of(cls, trace: Trace, shared: int = 0) -> "Footprint":
        """Measure a trace whose first `shared` arguments are the same in every run."""

        def measure() -> Footprint:
            arrays = list(_arrays(trace.jaxpr, trace.jaxpr.invars[shared:]))
            results = [_size(variable) for variable in trace.jaxpr.outvars]
            lapack = [eqn for eqn in _vmapped(trace.jaxpr) if eqn.primitive in _FACTORISATIONS]
            return cls(
                max([1, *results, *(size for size, _ in arrays)]),
                max([1, *results, *(size for size, is_own in arrays if is_own)]),
                bool(lapack),
                any(math.prod(_shape(equation.invars[0])[:-2]) > 1 for equation in lapack),
            )

        return trace.derive(("footprint", shared), measure)

    @property
    def one_by_one(self) -> bool:
        """Batched LAPACK calls from two threads can deadlock JAX 0.10 on a CPU."""
        return self.factorises and jax.default_backend() == "cpu"

    @property
    def alone(self) -> bool:
        """Whether one thread must do all the work, since not even a loop avoids the deadlock."""
        return self.one_by_one and self.factorises_stacks and jax.__version_info__ < (0, 12)

    def vectorise(self, function: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """`jax.vmap(function)`, or a loop where that would not be safe."""
        if self.one_by_one:
            return lambda rows: lax.map(function, rows)
        return jax.vmap(function)


def runs_per_block(elements: int) -> int:
    """How many runs to take at once, if the largest array of each has so many elements."""
    size = block_size(max(_ELEMENTS_PER_BLOCK // max(elements, 64), 1))
    return min(size, 2**27 // elements or 1)


def _vmapped(jaxpr: Jaxpr) -> Iterator[JaxprEqn]:
    """The equations that `vmap` batches by JAX's own rules."""
    for equation in jaxpr.eqns:
        yield equation
        if equation.primitive.name != "custom_vmap_call":
            for inner in jaxprs_in_params(primal_parameters(equation)):
                yield from _vmapped(inner)


def _arrays(jaxpr: Jaxpr, own_inputs: Collection[Any]) -> Iterator[tuple[int, bool]]:
    """The size of each array that is computed, and whether it depends on `own_inputs`."""
    own = set(own_inputs)
    for equation in jaxpr.eqns:
        operands = [v for v in equation.invars if not isinstance(v, Literal)]
        is_own = not own.isdisjoint(operands)
        if is_own:
            own.update(equation.outvars)
        yield from ((_size(variable), is_own) for variable in equation.outvars)
        for inner in jaxprs_in_params(primal_parameters(equation)):
            # Each primitive passes its operands on in its own way, so they are told by shape.
            carried = equation.outvars if equation.primitive.name in ("scan", "while") else []
            shared = {_shape(v) for v in operands}
            shared -= {_shape(v) for v in [*operands, *carried] if v in own}
            yield from _arrays(
                inner, [v for v in inner.invars if is_own and _shape(v) not in shared]
            )


def _shape(variable: Any) -> tuple[int, ...]:
    return getattr(variable.aval, "shape", ())


def _size(variable: Any) -> int:
    return math.prod(_shape(variable))
