"""Joint laws of an input and an observation."""

import abc
from collections.abc import Callable

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from vjax._numerics import checks
from vjax.risk._laws import Law, Normal, Uniform

Rule = Callable[[Array], Array]


def answers(rule: Rule, x: Array) -> Array:
    """A rule's answers at a batch of inputs. A constant stands for the same answer at each."""
    values = jnp.asarray(rule(x))
    if values.ndim and len(values) != len(x):
        raise ValueError(f"a rule must answer each of {len(x)} inputs, got shape {values.shape}.")
    return values if values.ndim else jnp.broadcast_to(values, len(x))


class Population(eqx.Module):
    """The law of x, and that of y given x."""

    inputs: Law

    @abc.abstractmethod
    def sample(self, key: Array, size: int) -> tuple[Array, Array]:
        """`size` pairs (x, y)."""

    @abc.abstractmethod
    def outcomes(self, x: Array, size: int) -> tuple[Array, Array]:
        """Up to about `size` values of y at each x, with their chances, as outcomes x inputs."""


class Regression(Population):
    """y = target(x) + noise. Like every rule, `target` takes a batch of inputs.

    By default the inputs are uniform on [0, 1], and there is no noise.
    """

    target: Rule
    noise: Law

    def __init__(self, target: Rule, inputs: Law | None = None, noise: Law | None = None) -> None:
        self.target, self.inputs, self.noise = target, inputs or Uniform(), noise or Normal(0.0)

    def sample(self, key: Array, size: int) -> tuple[Array, Array]:
        input_key, noise_key = jax.random.split(key)
        x = self.inputs.sample(input_key, size)
        return x, self._values(x) + self.noise.sample(noise_key, size)

    def outcomes(self, x: Array, size: int) -> tuple[Array, Array]:
        noise, chances = self.noise.nodes(size)
        return self._values(x) + noise[:, None], chances[:, None]

    def _values(self, x: Array) -> Array:
        values = answers(self.target, x)
        if values.ndim != 1 or self.noise.shape:
            raise ValueError("the target and the noise must each give one number per input.")
        return values


class Classification(Population):
    """y is 1 with `probability(x)`, and otherwise 0. By default x is uniform on [0, 1]."""

    probability: Rule

    def __init__(self, probability: Rule, inputs: Law | None = None) -> None:
        self.probability, self.inputs = probability, inputs or Uniform()

    def sample(self, key: Array, size: int) -> tuple[Array, Array]:
        input_key, label_key = jax.random.split(key)
        x = self.inputs.sample(input_key, size)
        chances = self._chances(x)
        return x, jnp.where(jnp.isnan(chances), jnp.nan, jax.random.bernoulli(label_key, chances))

    def outcomes(self, x: Array, size: int) -> tuple[Array, Array]:
        chances = self._chances(x)
        return jnp.indices((2, len(x)), float)[0], jnp.stack([1 - chances, chances])

    def _chances(self, x: Array) -> Array:
        chances = answers(self.probability, x) * 1.0
        if chances.ndim != 1:
            raise ValueError(f"probability must give one number per input, got {chances.shape}.")
        return checks.PROBABILITY.poison(checks.PROBABILITY.accept("probability(x)", chances))
