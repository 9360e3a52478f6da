"""The loop that drives an optax optimiser, and decides when to stop."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.flatten_util import ravel_pytree

from vjax._numerics import Status

_QUIET_STEPS = 5


class _State(NamedTuple):
    step: Array
    params: Any
    memory: Any
    value: Array
    gradient: Any
    quiet: Array  # steps in a row that have left the objective as it was
    best: Any
    least: Array


def search_minimum(
    objective: Callable[[Any, Array], Array],
    start: Any,
    optimizer: Any,
    steps: Array,
    tolerance: Array | None,
    *,
    is_stochastic: bool,
) -> tuple[Any, Array, Array]:
    """The best parameters met, or the last if steps are stochastic; the steps; the status.

    The test for stopping is on the objective, because the norm of a gradient hides the directions
    in which the data have small units.
    """
    import optax

    has_line_search = optimizer is None
    optimizer = optax.with_extra_args_support(optimizer or optax.lbfgs())
    zero = jnp.int32(0)
    first_value, first_gradient = jax.value_and_grad(objective)(start, zero)
    eps = jnp.finfo(first_value.dtype).eps
    share = 4 * eps if tolerance is None else tolerance

    def is_running(state: _State) -> Array:
        return (state.step < steps) & jnp.isfinite(state.value) & (state.quiet < _QUIET_STEPS)

    def advance(state: _State) -> _State:
        updates, memory = optimizer.update(
            state.gradient,
            state.memory,
            state.params,
            value=state.value,
            grad=state.gradient,
            value_fn=lambda params: objective(params, state.step),
        )
        params = optax.apply_updates(state.params, updates)
        value, gradient = jax.value_and_grad(objective)(params, state.step + 1)
        # The second term lets an objective that tends to 0 come to rest.
        is_quiet = abs(value - state.value) <= share * (abs(value) + eps * abs(first_value))
        if not has_line_search:  # a tiny learning rate is quiet too, but far from a minimum
            is_quiet &= _norm(gradient) <= 0.01 * _norm(first_gradient)
        quiet = jnp.where(is_quiet & (not is_stochastic), state.quiet + 1, 0)
        is_best = jnp.isfinite(value) & (is_stochastic | (value <= state.least + eps * abs(value)))
        best, least = jax.tree.map(
            lambda new, old: jnp.where(is_best, new, old),
            (params, value),
            (state.best, state.least),
        )
        return _State(state.step + 1, params, memory, value, gradient, quiet, best, least)

    memory = optimizer.init(start)
    state = _State(zero, start, memory, first_value, first_gradient, zero, start, first_value)
    state = lax.while_loop(is_running, advance, state)
    status = jnp.select(
        [~jnp.isfinite(state.value), state.quiet >= _QUIET_STEPS],
        [Status.DIVERGED, Status.OK],
        Status.NOT_CONVERGED,
    )
    return state.best, state.step, status


def _norm(gradient: Any) -> Array:
    return jnp.linalg.norm(ravel_pytree(gradient)[0])
