"""Functionals of one sample."""

from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from vjax._numerics import Numbers, checks, public
from vjax._numerics.examples import MASK, check_examples, combined_weights, weighted_mean
from vjax.risk._losses import Loss, check_loss_inputs, losses_by_example


def _prepare(arguments: dict[str, Any]) -> None:
    check_examples(arguments, "predictions", "y")
    check_loss_inputs(arguments["loss"], prediction=arguments["predictions"], y=arguments["y"])


@public(
    prepare=_prepare,
    predictions=checks.ANY,
    y=checks.ANY,
    weights=checks.SCALE,
    mask=MASK,
)
def empirical(
    loss: Loss, predictions: Numbers, y: Numbers, weights: Numbers = None, mask: Numbers = None
) -> Array:
    """The weighted mean loss over the examples, which lie along the first axis.

    Args:
        loss: A function of the predictions and y, with a value per example.
        predictions: What the rule answered.
        y: What was observed.
        weights: A weight of 2 counts an example twice.
        mask: False for examples to leave out. Their predictions and y may be NaN.

    Examples:
        >>> from vjax import risk
        >>> print(empirical(risk.squared, [1, 2, 0], [1, 4, float("nan")], mask=[1, 1, 0]))
        2.0
    """
    losses = losses_by_example(loss, predictions, y)
    return weighted_mean(losses, combined_weights(len(y), weights, mask))


@public(
    prepare=lambda arguments: check_examples(arguments, "sample"),
    sample=checks.ANY,
    at=checks.Check("a number", lambda x: x == x),
    weights=checks.SCALE,
    mask=MASK,
)
def empirical_cdf(
    sample: Numbers, at: Numbers, weights: Numbers = None, mask: Numbers = None
) -> Array:
    """The share of the sample with every coordinate at most that of `at` (equation 2.26).

    Args:
        sample: n numbers, or n points as rows.
        at: Where to evaluate. For points, the last axis holds the coordinates.
        weights: A weight of 2 counts a point twice.
        mask: False for points to leave out.
    """
    weights = combined_weights(len(sample), weights, mask)
    if sample.ndim == 1:
        ordered, weights = lax.sort_key_val(sample, weights)
        below = jnp.pad(jnp.cumsum(weights), (1, 0))
        result, is_bad = below[jnp.searchsorted(ordered, at, "right")] / below[-1], jnp.isnan(at)
    elif sample.ndim == 2 and at.shape[-1:] == sample.shape[1:]:
        places = at.reshape(-1, sample.shape[1])
        result = lax.map(
            lambda z: weighted_mean((sample <= z).all(1), weights), places, batch_size=64
        )
        result, is_bad = result.reshape(at.shape[:-1]), jnp.isnan(at).any(-1)
    else:
        raise ValueError(f"at has shape {at.shape}, which does not fit a sample of {sample.shape}.")
    return jnp.where(is_bad | jnp.isnan(sample).any(), jnp.nan, result)
