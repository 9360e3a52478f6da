"""Laws of inputs and of noise, which can be sampled or integrated over."""

import abc

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax._numerics import Numbers, checks

_NODES_PER_PANEL = 4
_MOST_DIMENSIONS = 3


class Law(eqx.Module):
    """A standard variate, scaled and shifted. Vector parameters give independent coordinates."""

    scale: Numbers = eqx.field(default=1.0)
    location: Numbers = eqx.field(default=0.0)

    def __init__(self, scale: Numbers = 1.0, *, location: Numbers = 0.0) -> None:
        self.scale = checks.SCALE.store("scale", scale)
        self.location = checks.FINITE.store("location", location)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one draw."""
        return np.broadcast_shapes(self.scale.shape, self.location.shape)

    def sample(self, key: Array, size: int) -> Array:
        """`size` draws, along a new first axis."""
        return self.location + self.scale * self._standard_sample(key, (size, *self.shape))

    def nodes(self, size: int) -> tuple[Array, Array]:
        """About `size` points and their probabilities: a composite Gauss-Legendre rule."""
        dimensions = int(np.prod(self.shape))
        if dimensions > _MOST_DIMENSIONS:
            raise ValueError(
                f"quadrature stops at {_MOST_DIMENSIONS} dimensions, and this law has "
                f"{dimensions}; pass a key to sample it instead."
            )
        # An even number of panels puts an edge at 0, where a density may have a kink.
        panels = 2 * max(round(size ** (1 / dimensions) / (2 * _NODES_PER_PANEL)), 1)
        roots, weights = np.polynomial.legendre.leggauss(_NODES_PER_PANEL)
        t = ((2 * np.arange(panels)[:, None] + 1 + roots) / panels - 1).ravel()
        z, density = self._stretch(t)
        masses = np.tile(weights, panels) * density
        index = np.indices([len(z)] * dimensions).reshape(dimensions, -1).T
        points = self.location + self.scale * jnp.asarray(z[index].reshape(-1, *self.shape))
        return points, jnp.asarray((masses / masses.sum())[index].prod(1))

    @abc.abstractmethod
    def _standard_sample(self, key: Array, shape: tuple[int, ...]) -> Array: ...

    @abc.abstractmethod
    def _stretch(self, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The standard variate at each t in (-1, 1), and the density of t up to a factor."""


class Uniform(Law):
    """Uniform from `low` to `high`."""

    def __init__(self, low: Numbers = 0.0, high: Numbers = 1.0) -> None:
        low, high = checks.FINITE.store("low", low), checks.FINITE.store("high", high)
        checks.require(low <= high, "low must not exceed high.")
        super().__init__((high - low) / 2, location=(high + low) / 2)

    def _standard_sample(self, key: Array, shape: tuple[int, ...]) -> Array:
        return jax.random.uniform(key, shape, float, -1, 1)

    def _stretch(self, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return t, np.ones_like(t)


class Normal(Law):
    """Normal, with standard deviation `scale` and mean `location`."""

    def _standard_sample(self, key: Array, shape: tuple[int, ...]) -> Array:
        return jax.random.normal(key, shape, float)

    def _stretch(self, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        z = 4 * t + 5 * t**3  # out to 9 standard deviations, with most nodes near the middle
        return z, np.exp(-(z**2) / 2) * (4 + 15 * t**2)


class Laplace(Law):
    """Laplace, with mean absolute deviation `scale` about `location`."""

    def _standard_sample(self, key: Array, shape: tuple[int, ...]) -> Array:
        return jax.random.laplace(key, shape, float)

    def _stretch(self, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        z = 5 * t + 40 * t**3
        return z, np.exp(-abs(z)) * (5 + 120 * t**2)
