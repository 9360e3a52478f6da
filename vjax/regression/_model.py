"""A fitted regression: predictions, their intervals, derivatives and coefficients."""

import abc
from collections.abc import Callable, Iterator
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from vjax._numerics import Numbers, checks, public
from vjax._numerics.f_law import student_quantile
from vjax._numerics.rounding import root

_POINTS_AT_ONCE = 2**16  # over the members of a batch


def derivative_along(
    function: Callable[[Array], Array], x: Array, direction: Array, order: int
) -> Array:
    if not order:
        return function(x)
    return jax.jvp(
        lambda x: derivative_along(function, x, direction, order - 1), (x,), (direction,)
    )[1]


def _keep_digits(arguments: dict[str, Any]) -> None:
    """Whole numbers, such as timestamps, are no reason to round a float64 model to float32."""
    x = arguments["x"]
    if not isinstance(x, jax.core.Tracer) and x.dtype.kind in "iu":
        arguments["x"] = np.asarray(x, np.float64)


class Basis(eqx.Module):
    """Functions of x, and the combinations of them that are orthogonal on the sample."""

    centre: Array
    mixing: Array | None  # None if they are orthogonal already

    @abc.abstractmethod
    def functions(self, x: Array) -> Array:
        """[functions, points], at x given as [inputs, points]."""

    @abc.abstractmethod
    def in_users_units(self, combination: Array, offset: Array) -> Array:
        """The coefficients of `offset` plus a combination of the functions."""

    def combine(self, combination: Array, x: Array) -> Array:
        return combination @ self.functions(x)

    def orthogonal(self, x: Array) -> Array:
        return self.functions(x) if self.mixing is None else self.mixing.T @ self.functions(x)

    def only(self, is_used: Array) -> "Basis":
        """Leave out orthogonal functions that could overflow and are not needed."""
        return self


class Interval(eqx.Module):
    """Limits on new observations, and what they rest on. It unpacks as `lower, upper`."""

    lower: Array
    upper: Array
    assumes: str = eqx.field(static=True)

    def __iter__(self) -> Iterator[Array]:
        return iter((self.lower, self.upper))


class Model(eqx.Module):
    """A function that is linear in its coefficients.

    In a batch, every result gains a leading axis, and all the members get the same x.

    Attributes:
        basis: The family's functions. That of a spline has its `knots`, and that of a polynomial
            in several inputs its `powers`.
        noise: The estimated standard deviation of an observation of mean weight.
        residual_degrees: n less the degrees of freedom.
    """

    basis: Basis
    offset: Array
    amplitudes: Array  # of the orthogonal functions
    variances: Array  # of those amplitudes, in units of the noise
    unseen_variance: Array | None  # the same, along directions in which the data did not vary
    noise: Array
    mean_weight: Array
    residual_degrees: Array
    is_flat: bool = eqx.field(static=True)
    assumes: str = eqx.field(static=True)

    @public(prepare=_keep_digits, x=checks.ANY)
    def predict(self, x: Numbers) -> Array:
        """The fitted values at x, whose last axis holds the inputs if there are several."""
        return self._at(x, Model._values)

    @public(prepare=_keep_digits, x=checks.ANY, order=checks.Size(0, 6), along=checks.Size(0))
    def derivative(self, x: Numbers, order: int = 1, *, along: int = 0) -> Array:
        """A derivative of the fitted function at x, with respect to the input number `along`."""
        if along >= self._inputs:
            raise ValueError(f"along must be below {self._inputs}, the number of inputs.")

        def slope(model: Model, x: Array) -> Array:
            return derivative_along(model._values, x, jnp.zeros_like(x).at[along].set(1), order)

        return self._at(x, slope)

    @public(prepare=_keep_digits, x=checks.ANY, eta=checks.LEVEL, weights=checks.POSITIVE)
    def prediction_interval(
        self, x: Numbers, *, eta: Numbers = 0.05, weights: Numbers = None
    ) -> Interval:
        """Student's limits for a new observation at x, which misses them with probability eta.

        That holds only as far as the result's `assumes` is true. `weights` are those of the new
        observations, in the units of the fit's; by default each has the mean weight.
        """
        if eta.ndim:
            raise ValueError(f"eta must be one number, got shape {eta.shape}.")
        middle, leverage = self._at(x, Model._values), self._at(x, Model._leverage)
        each = (..., *[None] * (middle.ndim - self.noise.ndim))
        own = 1 if weights is None else self.mean_weight[each] / weights
        quantile = student_quantile(eta.astype(middle.dtype), self.residual_degrees)
        width = (quantile * self.noise)[each] * root(own + leverage)
        width = jnp.where(self.residual_degrees[each] <= 0, jnp.inf, width)
        return Interval(middle - width, middle + width, self.assumes)

    @property
    def coefficients(self) -> Array:
        """In the units of x and y, with zeros for the terms that were not chosen.

        A linear model has one for each column, beside its `intercept`. A polynomial has those of
        1, x, x^2 and so on. A spline has those of its `fundamental_splines`: its slope at the first
        knot, its values at the knots, and its slope at the last.
        """
        return self._coefficients()

    @property
    def intercept(self) -> Array:
        """The fitted value at x = 0."""
        return self._intercept()

    @public()
    def _coefficients(self) -> Array:
        def of(model: Model) -> Array:
            return model._used.in_users_units(model._combination, model.offset)

        return self._for_members(of, self.amplitudes.shape[-1])

    @public()
    def _intercept(self) -> Array:
        return self._for_members(lambda one: one._values(0 * one.basis.centre[:, None])[0], 1)

    @property
    def _inputs(self) -> int:
        return self.basis.centre.shape[-1]

    @property
    def _used(self) -> Basis:
        return self.basis.only(self.variances != 0)

    @property
    def _combination(self) -> Array:
        mixing = self.basis.mixing
        return self.amplitudes if mixing is None else mixing @ self.amplitudes

    def _values(self, x: Array) -> Array:
        return self.offset + self._used.combine(self._combination, x)

    def _leverage(self, x: Array) -> Array:
        squares = self._used.orthogonal(x) ** 2
        if self.unseen_variance is None:
            return self.variances @ squares
        unseen = (self.basis.functions(x) ** 2).sum(0) - squares.sum(0)
        return self.variances @ squares + self.unseen_variance * jnp.maximum(unseen, 0)

    def _at(self, x: Array, function: Callable[["Model", Array], Array]) -> Array:
        """A function of a matrix of inputs, for x of any shape and every member."""
        if self._inputs == 1 and (self.is_flat or x.ndim < 2):
            x = x[..., None]
        if x.shape[-1:] != (self._inputs,):
            raise ValueError(f"x has shape {x.shape}, but the model has {self._inputs} inputs.")
        rows = x.reshape(-1, self._inputs).astype(self.noise.dtype)
        values = self._for_members(lambda model: function(model, rows.T), len(rows))
        return values.reshape(self.noise.shape + x.shape[:-1])

    def _for_members(self, function: Callable[["Model"], Array], points: int) -> Array:
        if not self.noise.ndim:
            return function(self)
        size = min(max(_POINTS_AT_ONCE // max(points, 16), 1), len(self.noise))
        return lax.map(lambda one: one._for_members(function, points), self, batch_size=size)
