"""Linear functions of the user's own columns."""

import equinox as eqx
import jax.numpy as jnp
from jax import Array
from jax.scipy.linalg import block_diag

from vjax._numerics.rounding import inner, root
from vjax._numerics.spectral import GRADED, principal_directions
from vjax.regression._model import Basis
from vjax.regression._sample import Sample, with_constant


class Linear(Basis):
    """The constant, if there is an intercept, and then the centred columns or those in `order`.

    Attributes:
        order: For stepwise regression, the columns in the order in which they were taken.
    """

    intercept: bool = eqx.field(static=True)
    order: Array | None = None

    def functions(self, x: Array) -> Array:
        columns = x - self.centre[:, None]
        return with_constant(columns if self.order is None else columns[self.order], self.intercept)

    def combine(self, combination: Array, x: Array) -> Array:
        constant = combination[0] * self.intercept
        return constant + self.in_users_units(combination, constant) @ (x - self.centre[:, None])

    def in_users_units(self, combination: Array, offset: Array) -> Array:
        slopes = combination[int(self.intercept) :]
        if self.order is None:
            return slopes
        return (0 * self.centre).at[self.order].add(slopes)


def beside_constant(mixing: Array, intercept: bool) -> Array:
    """A mixing of the columns that leaves the constant as it is."""
    return block_diag(jnp.ones((1, 1), mixing.dtype), mixing) if intercept else mixing


def directions_of(sample: Sample, shares: Array) -> tuple[Array, Array]:
    """The principal directions of x under these weights, and how far those move its centre."""
    shift = (inner(sample.design, shares) * sample.intercept)[int(sample.intercept) :]
    return principal_directions(root(shares) * (sample.centred - shift[:, None])), shift


def direction_sizes(sample: Sample, directions: Array) -> Array:
    """The size of what cancels along each direction, or at least that of its own error."""
    own_error = jnp.minimum(sample.spread.max(), GRADED * sample.spread @ abs(directions)) / 4
    return jnp.maximum(sample.sizes @ abs(directions), own_error)
