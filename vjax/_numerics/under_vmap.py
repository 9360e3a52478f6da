"""Steps that need rules of their own under `vmap`."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax


def amended(is_needed: Array, better: Callable[[], Any], quick: Any) -> Any:
    """`better()` where it is needed. Under `vmap`, it is still skipped if no member needs it."""

    def amend() -> Any:
        return jax.tree.map(lambda new, old: jnp.where(is_needed, new, old), better(), quick)

    return lax.cond(_in_any_member(is_needed), amend, lambda: quick)


def one_by_one(factorise: Callable[[Array], Any], matrix: Array) -> Any:
    """Under `vmap`, a loop on a CPU, where batched LAPACK calls can deadlock JAX 0.10."""
    on_cpu = jax.custom_batching.sequential_vmap(factorise)
    # LAPACK need not return at all from NaN, and the caller has a status for it.
    matrix = jnp.where(jnp.isfinite(matrix), matrix, 0)
    return lax.platform_dependent(matrix, cpu=on_cpu, default=factorise)


@jax.custom_batching.custom_vmap
def _in_any_member(flag: Array) -> Array:
    return flag.any()


@_in_any_member.def_vmap
def _over_members(_: int, __: list[bool], flags: Array) -> tuple[Array, bool]:
    return _in_any_member(flags), False
