"""Ridge regression at every penalty, from one set of principal directions."""

import math
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from vjax._numerics import Numbers, Status, checks
from vjax._numerics.orthogonal import Summarise
from vjax._numerics.rounding import divide, inner, is_cancelled
from vjax._numerics.spectral import shrink
from vjax.regression._family import Family, Fits, for_all
from vjax.regression._linear import (
    Linear,
    beside_constant,
    direction_sizes,
    directions_of,
)
from vjax.regression._sample import Sample, family, with_constant
from vjax.selection import Path

_GAMMAS = 50
_SLACK = 0.01  # degrees of freedom: a grid that ends this near a limit need not be widened
MOST_CANDIDATES = 10_000


class Spectrum(NamedTuple):
    """A sample along its principal directions, under weights that sum to 1."""

    columns: Array  # the constant, if there is an intercept, and then the score on each direction
    values: Array  # their mean squares, or 0 where nothing varies
    basis: Linear

    @classmethod
    def of(cls, sample: Sample, shares: Array) -> "Spectrum":
        intercept = sample.intercept
        directions, shift = directions_of(sample, shares)
        mixing = beside_constant(directions, intercept)
        centring = mixing.at[0, 1:].set(-shift @ directions) if intercept else mixing
        columns = centring.T @ sample.design
        values = inner(columns**2, shares)
        is_null = is_cancelled(
            values, with_constant(direction_sizes(sample, directions), intercept)
        )
        basis = Linear(sample.centre + shift, mixing, intercept)
        return cls(columns, jnp.where(is_null, 0, values), basis)

    @property
    def slopes(self) -> slice:
        """Where the penalised columns are."""
        return slice(int(self.basis.intercept), None)

    def fits(self, y: Array, shares: Array, penalties: Array, summarise: Summarise) -> Fits:
        """For penalties beside the mean squared error."""
        each = penalties[:, None] * jnp.zeros_like(self.values).at[self.slopes].set(1)
        shrunk = shrink(self.columns, self.values, y, shares, each)
        is_complete = len(self.values[self.slopes]) == len(self.basis.centre)
        return Fits(
            jax.vmap(summarise)(shrunk.residuals, shrunk.freedom),
            shrunk.degrees_of_freedom,
            ~jnp.isnan(penalties),
            shrunk.amplitudes,
            divide(1, self.values + each),
            for_all(self.basis),
            None if is_complete else divide(1, penalties),
            shrunk.risks,
            details=(penalties, (self.values > 0).sum()),
        )

    def grid(self, size: int) -> Array:
        """Penalties from one that leaves no slope to one that leaves least squares."""
        high = 2 / _SLACK * self.values[self.slopes].sum()
        high = jnp.where(high > 0, high, 1)
        low = divide(_SLACK / 2, divide(1, self.values[self.slopes]).sum(), 1)
        return jnp.exp(jnp.linspace(jnp.log(high), jnp.log(low), size))


class Penalised(Family):
    assumes: ClassVar[str] = (
        "independent normal noise, of variance inversely proportional to the weight; a linear "
        "truth, with coefficients drawn from the normal prior that the penalty stands for; and "
        "that the penalty was fixed before the data were seen"
    )

    def open_ends(self, fits: Fits) -> Array:
        """Flag the largest and least penalty, unless going further could change nothing."""
        (penalties, rank), used = fits.details, fits.degrees_of_freedom
        is_top = (penalties == penalties.max()) & (used > self.sample.intercept + _SLACK)
        is_bottom = (penalties == penalties.min()) & (used < rank - _SLACK)
        return Status.AT_EDGE * ((is_top | is_bottom) & (len(penalties) > 1))


class _Ridge(Penalised):
    is_continuous: ClassVar[bool] = True

    def fit(self, parameters: Array, shares: Array, total: Array, summarise: Summarise) -> Fits:
        penalties = divide(parameters, total)
        return Spectrum.of(self.sample, shares).fits(
            self.sample.targets, shares, penalties, summarise
        )

    def traits(self, parameters: Array, fits: Fits) -> dict[str, Any]:
        return {
            "name": "gamma",
            "default": "loo",
            "capacity": self.slabs(len(self.sample.centre) + self.sample.intercept),
            "complexity": -parameters,
            "cautions": self.open_ends(fits),
        }


def require_list(name: str) -> Any:
    """Make the option `name` a list of a bearable length."""

    def check(arguments: dict[str, Any]) -> None:
        if (values := arguments[name]) is None:
            return
        if values.ndim > 1 or not 0 < math.prod(values.shape) <= MOST_CANDIDATES:
            raise ValueError(
                f"{name} must list 1 to {MOST_CANDIDATES:,} numbers, got shape {values.shape}."
            )
        arguments[name] = values.reshape(-1)

    return check


@family(require_list("gammas"), gammas=checks.SCALE)
def ridge_path(
    x: Numbers,
    y: Numbers,
    gammas: Numbers = None,
    *,
    intercept: bool = True,
    weights: Numbers = None,
    mask: Numbers = None,
) -> Path:
    """Minimise the weighted sum of squares plus gamma |coefficients|^2, for each gamma.

    This gamma is scikit-learn's alpha. The default criterion is leave-one-out, in closed form. The
    penalty depends on the units of the columns, so standardise those that differ in kind.

    Args:
        x: [examples, inputs]. There may be more inputs than examples.
        y: What was observed.
        gammas: Kept as given, and 0 is allowed. By default there are 50, evenly spaced in the
            logarithm from one that leaves only the intercept to one that leaves least squares.
        intercept: Whether to fit a constant, which is not penalised.
        weights: Inversely proportional to the variance of each y. At a given gamma, a weight of 2
            fits as a repeated row does.
        mask: False for examples to leave out. Their x and y may be NaN.

    Examples:
        >>> from vjax.selection import select
        >>> path = ridge_path([[0, 0], [0, 1], [1, 0], [1, 1]], [0, -1, 1, 3], [0.1, 1, 10, 1000])
        >>> select(path)
        Selection(gamma=10, loo=3.839, status=OK)
    """
    learner = _Ridge(sample := Sample.of(x, y, weights, mask, intercept))
    if gammas is not None:
        return learner.path_of(gammas.astype(sample.y.dtype))
    spectrum = Spectrum.of(sample, sample.shares)
    penalties = spectrum.grid(_GAMMAS)
    fits = spectrum.fits(sample.targets, sample.shares, penalties, learner.summary)
    return learner.path_of(sample.weights.sum() * penalties, fits)
