"""Random keys from seeds."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax._numerics._precision import host_scope


def key_from(seed: int | Array, name: str = "seed") -> Array:
    """A random key as it is, or the key of an integer seed."""
    if isinstance(seed, jax.Array) and (seed.ndim or not jnp.issubdtype(seed.dtype, jnp.number)):
        return seed
    if not isinstance(seed, int | np.integer | jax.Array) or not 0 <= int(seed) < 2**63:
        raise ValueError(
            f"{name} must be a JAX key or an integer from 0 to 2^63 - 1, got {seed!r}."
        )
    with host_scope():
        return jax.random.key(int(seed), impl="threefry2x32")
