"""Weights and masks over the examples of one data set, which lie along the first axis."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax._numerics import checks

MASK = checks.Check("true or false", lambda x: (x == 0) | (x == 1))


def require_examples(arguments: dict[str, Any], *names: str) -> None:
    """Check that the named data line up, and that what counts of them is finite, if concrete."""
    first = arguments[names[0]]
    if not first.ndim or not len(first):
        raise ValueError(f"{names[0]} must hold at least one example along its first axis.")
    for name in (*names, "weights", "mask"):
        value = arguments[name]
        if value is not None and (value.shape[:1] if name in names else value.shape) != (
            len(first),
        ):
            raise ValueError(
                f"{name} has shape {value.shape}, but {names[0]} has {len(first)} examples."
            )
    if (counts := known_counts(arguments, len(first))) is None:
        return
    checks.require(counts.any(), "the mask and the weights leave no example to average over.")
    for name in names:
        if not isinstance(arguments[name], jax.core.Tracer):
            is_finite = np.isfinite(np.asarray(arguments[name]))
            checks.require(
                is_finite.all() or is_finite[counts].all(),
                f"{name} holds NaN or inf; leave those examples out with mask.",
            )


def known_counts(arguments: dict[str, Any], n: int) -> np.ndarray | None:
    """Which examples count, or None if that is traced."""
    given = [arguments[name] for name in ("weights", "mask") if arguments[name] is not None]
    if any(isinstance(value, jax.core.Tracer) for value in given):
        return None
    return np.all([np.ones(n, bool), *(np.asarray(value) > 0 for value in given)], axis=0)


def check_examples(arguments: dict[str, Any], *names: str) -> None:
    """Check the named data, and fill what is left out of them."""
    require_examples(arguments, *names)
    given = [arguments[name] > 0 for name in ("weights", "mask") if arguments[name] is not None]
    for name in names if given else ():
        arguments[name] = filled(arguments[name], given[0] & given[-1])


def filled(value: Any, counts: Any) -> Any:
    """Replace what is left out by a copy of an example that counts.

    Then no NaN behind a mask can reach a loss, a model or a gradient.
    """
    numpy = jnp if isinstance(value, jax.Array) or isinstance(counts, jax.Array) else np
    value = numpy.asarray(value)
    return numpy.where(counts.reshape(-1, *[1] * (value.ndim - 1)), value, value[counts.argmax()])


def combined_weights(n: int, weights: Array | None, mask: Array | None) -> Array:
    """The weight of each example, which is 0 where it is masked."""
    combined = jnp.asarray(np.ones(n, bool) if weights is None else weights) * 1.0
    return combined if mask is None else jnp.where(mask == 0, 0, combined * mask)


def weighted_mean(values: Array, weights: Array) -> Array:
    """NaN if no weight is left. Dividing last keeps a mean of ones from passing 1."""
    weights = weights.astype(jnp.result_type(values, float))
    return (weights * values).sum() / weights.sum()
