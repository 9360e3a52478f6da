"""The number of labellings that a finite class gives one sample."""

import jax.numpy as jnp
from jax import Array

from vjax._numerics import Numbers, checks, public

_LABEL = checks.Check("0 or 1", lambda x: (x == 0) | (x == 1))


@public(labels=_LABEL)
def index(labels: Numbers) -> Array:
    """Count the distinct rows of a rules x points matrix of 0/1 labels (Section VI.7).

    A traced matrix with any other entry gives -1.

    Examples:
        >>> print(index([[0, 0, 1], [0, 1, 1], [0, 0, 1]]))
        2
    """
    if labels.ndim != 2 or not labels.size:
        raise ValueError(f"labels must be a rules x points matrix, got shape {labels.shape}.")
    rows = jnp.packbits(labels == 1, axis=1)
    rows = rows[jnp.lexsort(rows.T)]
    distinct = 1 + jnp.any(rows[1:] != rows[:-1], axis=1).sum()
    return jnp.where(jnp.isnan(labels).any(), -1, distinct)
