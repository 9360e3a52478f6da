"""Which examples are held out together."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax._numerics import checks, key_from

MOST_REFITS = 16_384
_ROUNDS = 251
FOLDS = checks.Size(2, MOST_REFITS)


def check_folds(arguments: dict[str, Any], n: int) -> None:
    """Check `blocked`, `groups` and `key`. Labels of any kind become numbers."""
    blocked, groups, key = (arguments[name] for name in ("blocked", "groups", "key"))
    arguments["blocked"] = checks.flag("blocked", blocked)
    arguments["key"] = None if key is None else key_from(key, "key")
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


def assign_folds(counts: Array, folds: int, blocked: bool, groups: Array | None, key: Any) -> Array:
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
    if not blocked and groups is not None:
        return rank % folds
    if not blocked:
        # Were every round dealt from the same fold, a design that repeats with that period would
        # have each of its levels held out whole. This generator's stream never changes.
        steps = np.random.RandomState(0).randint(1, folds, _ROUNDS - 1)
        starts = jnp.asarray(np.append(0, steps.cumsum() % folds), jnp.int32)
        return (rank + starts[rank // folds % _ROUNDS]) % folds
    size, longer = units // folds, units % folds  # the first few blocks have one more
    return jnp.maximum(rank // (size + 1), (rank - longer) // jnp.maximum(size, 1))
