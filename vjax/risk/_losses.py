"""Losses, elementwise in a prediction and the value observed."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from vjax._numerics import Numbers, checks, public

Loss = Callable[[Any, Any], Array]

_CLASS = checks.Check("a whole-number class label (threshold scores first)", lambda x: x % 1 == 0)
_SIDE = checks.Check("0 or 1, or else -1 or 1", lambda y: (y == 0) | (abs(y) == 1))


def _require_aligned(arguments: dict[str, Any]) -> None:
    # A column against a row would broadcast to a matrix, and give a plausible wrong mean.
    shapes = [value.shape for value in arguments.values()]
    if all(shapes) and shapes[0] != shapes[1]:
        raise ValueError(f"the predictions have shape {shapes[0]} and y {shapes[1]}; reshape one.")


def _loss(prediction: checks.Check, y: checks.Check) -> Any:
    return public(prepare=_require_aligned, prediction=prediction, y=y)


def check_loss_inputs(loss: Loss, **inputs: Numbers) -> None:
    """Apply a built-in loss's own checks to values that it will see only as tracers."""
    if not callable(loss):
        raise ValueError(f"loss must be a function, such as risk.squared; got {loss!r}.")
    for name, check in getattr(loss, "checks", {}).items():
        if name in inputs:
            check.accept(name, inputs[name])


def _floats(array: Array) -> Array:
    return array.astype(jnp.result_type(array, float))


def _margin(score: Array, y: Array) -> Array:
    return _floats(score) * jnp.where(y == 0, -1, _floats(y))


@_loss(_CLASS, _CLASS)
def zero_one(prediction: Numbers, y: Numbers) -> Array:
    """1 where the predicted class is not y, and 0 where it is."""
    return jax.lax.stop_gradient(jnp.minimum(abs(_floats(prediction) - y), 1))


@_loss(checks.ANY, checks.ANY)
def squared(prediction: Numbers, y: Numbers) -> Array:
    """(prediction - y)^2."""
    return (_floats(prediction) - y) ** 2


@_loss(checks.ANY, checks.ANY)
def absolute(prediction: Numbers, y: Numbers) -> Array:
    """|prediction - y|."""
    return abs(_floats(prediction) - y)


@_loss(checks.ANY, _SIDE)
def hinge(prediction: Numbers, y: Numbers) -> Array:
    """max(0, 1 - margin), for a real score that should be positive where y is 1."""
    return jax.nn.relu(1 - _margin(prediction, y))


@_loss(checks.ANY, _SIDE)
def logistic(prediction: Numbers, y: Numbers) -> Array:
    """ln(1 + exp(-margin)), for a real score that is the log odds of y = 1."""
    return jax.nn.softplus(-_margin(prediction, y))


def losses_by_example(loss: Loss, predictions: Array, y: Array) -> Array:
    """The loss of each example, averaged over any further outputs."""
    losses = jnp.asarray(loss(predictions, y))
    if losses.shape[:1] != y.shape[:1]:
        raise ValueError(
            f"loss must give a value for each of the {len(y)} examples, got shape {losses.shape}."
        )
    return losses.astype(jnp.result_type(losses, float)).reshape(len(y), -1).mean(1)
