"""Which examples are held out together."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax._numerics import checks

MOST_REFITS = 16_384
FOLDS = checks.Size(2, MOST_REFITS)


def check_folds(arguments: dict[str, Any], n: int) -> None:
    """Check `blocked`, `groups` and `key`. Labels of any kind become numbers."""
    blocked, groups, key = (arguments[name] for name in ("blocked", "groups", "key"))
    arguments["blocked"] = checks.flag("blocked", blocked)
    if key is not None and not isinstance(key, jax.Array):
        raise ValueError(f"key must be a JAX key, such as jax.random.key(0); got {key!r}.")
    if blocked and key is not None:
        raise ValueError("blocked folds keep the rows in order, so they take no key.")
    if groups is None:
        return
    if not isinstance(groups, jax.Array):
        try:
            labels, numbers = np.unique(np.asarray(groups), return_inverse=True)
        except TypeError:
            raise ValueError("groups must be all numbers or all text, with none missing.") from None
        checks.require(len(labels) > 1, "groups must hold at least two different labels.")
        arguments["groups"] = groups = numbers
    if groups.shape != (n,):
        raise ValueError(f"groups has shape {groups.shape}, but there are {n} examples.")


def assign_folds(
    counts: Array, folds: int, blocked: bool, groups: Array | None, key: Array | None
) -> Array:
    """A fold for each example. Those that do not count have no effect on the others'."""
    is_leader = counts
    if groups is not None:
        order = jnp.lexsort((groups, ~counts))
        is_leader = counts[order] & jnp.append(True, groups[order][1:] != groups[order][:-1])
    rank = jnp.cumsum(is_leader, dtype=jnp.int32) - 1
    units = rank[-1] + 1
    if groups is not None:
        rank = rank[jnp.argsort(order)]
    if key is not None:
        draws = jax.random.uniform(key, counts.shape, jnp.float32)
        rank = jnp.argsort(jnp.where(jnp.arange(len(counts)) < units, draws, 2))[rank]
    if not blocked:
        return rank % folds
    size, longer = units // folds, units % folds  # the first few blocks have one more
    return jnp.maximum(rank // (size + 1), (rank - longer) // jnp.maximum(size, 1))
