"""Weights and masks over the examples of one data set, which lie along the first axis."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax._numerics import checks
from vjax.risk._losses import Loss

MASK = checks.Check("true or false", lambda x: (x == 0) | (x == 1))


def check_examples(arguments: dict[str, Any], *names: str) -> None:
    """Check the named data, and replace what is left out by a copy of an example that counts.

    Then no NaN behind a mask can reach a loss, a model or a gradient.
    """
    first = arguments[names[0]]
    if not first.ndim or not len(first):
        raise ValueError(f"{names[0]} must hold at least one example along its first axis.")
    counts: Any = np.ones(len(first), bool)
    for name in (*names, "weights", "mask"):
        value = arguments[name]
        if value is None:
            continue
        if (value.shape[:1] if name in names else value.shape) != (len(first),):
            raise ValueError(
                f"{name} has shape {value.shape}, but {names[0]} has {len(first)} examples."
            )
        if name not in names:
            counts = counts & (value > 0)
    checks.require(counts.any(), "the mask and the weights leave no example to average over.")
    for name in names:
        value = arguments[name]
        if arguments["weights"] is not None or arguments["mask"] is not None:
            numpy = jnp if isinstance(value, jax.Array) or isinstance(counts, jax.Array) else np
            value = numpy.asarray(value)
            kept = counts.reshape(-1, *[1] * (value.ndim - 1))
            arguments[name] = value = numpy.where(kept, value, value[counts.argmax()])
        checks.require(
            abs(value) < np.inf, f"{name} holds NaN or inf; leave those examples out with mask."
        )


def combined_weights(n: int, weights: Array | None, mask: Array | None) -> Array:
    """The weight of each example, which is 0 where it is masked."""
    combined = jnp.asarray(np.ones(n, bool) if weights is None else weights) * 1.0
    return combined if mask is None else jnp.where(mask == 0, 0, combined * mask)


def weighted_mean(values: Array, weights: Array) -> Array:
    """NaN if no weight is left. Dividing last keeps a mean of ones from passing 1."""
    weights = weights.astype(jnp.result_type(values, float))
    return (weights * values).sum() / weights.sum()


def losses_by_example(loss: Loss, predictions: Array, y: Array) -> Array:
    """The loss of each example, averaged over any further outputs."""
    losses = jnp.asarray(loss(predictions, y))
    if losses.shape[:1] != y.shape[:1]:
        raise ValueError(
            f"loss must give a value for each of the {len(y)} examples, got shape {losses.shape}."
        )
    return losses.astype(jnp.result_type(losses, float)).reshape(len(y), -1).mean(1)
