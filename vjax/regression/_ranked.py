"""The first few of a ranked list of terms: the user's own, or the principal components."""

from typing import Any

import equinox as eqx
import jax.numpy as jnp
from jax import Array

from vjax._numerics import Numbers, checks
from vjax._numerics.orthogonal import Summarise, fit_columns
from vjax.regression._family import Family, Fits, law_of_x
from vjax.regression._linear import (
    Linear,
    beside_constant,
    direction_sizes,
    directions_of,
)
from vjax.regression._sample import Sample, columns_in, family, with_constant
from vjax.selection import Path

MOST_TERMS = 1000
_COMPONENTS = 100


def counts(sample: Sample, most: int) -> Array:
    """How many columns each candidate has. With an intercept, the first has none."""
    return jnp.arange(1 - sample.intercept, most + 1)


class _Ranked(Family):
    default: str = eqx.field(static=True)

    def fit(self, parameters: Array, shares: Array, total: Array, summarise: Summarise) -> Fits:
        sample = self.sample
        columns, sizes = sample.design, sample.design_sizes
        prefixes, triangle = fit_columns(columns, sample.targets, shares, sizes, summarise)
        return Fits.nested(prefixes, Linear(sample.centre, triangle, sample.intercept))

    def traits(self, parameters: Array, fits: Fits) -> dict[str, Any]:
        capacity = self.slabs(parameters + self.sample.intercept)
        return {"name": "terms", "default": self.default, "capacity": capacity, "is_nested": True}


def limit_columns(arguments: dict[str, Any]) -> None:
    if columns_in(arguments["x"]) > MOST_TERMS:
        raise ValueError(f"x has over {MOST_TERMS} columns; keep the first, or use ridge_path.")


@family(limit_columns)
def basis_path(
    x: Numbers,
    y: Numbers,
    *,
    intercept: bool = True,
    weights: Numbers = None,
    mask: Numbers = None,
    unlabelled: Numbers = None,
    orthonormal: bool = False,
) -> Path:
    """Least squares on the first k columns of x, for each k. Rank them before seeing y.

    The default criterion is DEE given `unlabelled` or `orthonormal`, and otherwise 5-fold
    cross-validation. A column that the earlier ones span scores inf, and is passed over.

    Args:
        x: [examples, terms]: the values of any basis, such as `fourier`, or ranked features.
        y: What was observed.
        intercept: Whether every candidate has a constant besides.
        weights: Inversely proportional to the variance of each y.
        mask: False for examples to leave out. Their x and y may be NaN.
        unlabelled: Rows like those at which the fit is to serve.
        orthonormal: Whether the terms, with the intercept, are orthonormal under the law of x.

    Examples:
        >>> import numpy as np
        >>> from vjax import regression, selection
        >>> t = np.arange(50.0)
        >>> x = regression.fourier(t, 10, period=12)[:, 1:]
        >>> print(selection.select(basis_path(x, np.cos(np.pi * t / 3))).parameter)
        3
    """
    sample = Sample.of(x, y, weights, mask, intercept)
    d = len(sample.centre)
    if orthonormal and unlabelled is None:  # these points have the same first two moments
        unlabelled = d**0.5 * jnp.concatenate([jnp.eye(d), -jnp.eye(d)])
    learner = _Ranked(sample, "kfold" if unlabelled is None else "dee")
    return learner.path_of(counts(sample, d), inputs=law_of_x(None, unlabelled))


class _Components(Family):
    directions: Array

    def fit(self, parameters: Array, shares: Array, total: Array, summarise: Summarise) -> Fits:
        sample = self.sample
        turn = beside_constant(self.directions, sample.intercept)
        columns = turn.T @ sample.design
        sizes = with_constant(direction_sizes(sample, self.directions), sample.intercept)
        prefixes, triangle = fit_columns(columns, sample.targets, shares, sizes, summarise)
        return Fits.nested(prefixes, Linear(sample.centre, turn @ triangle, sample.intercept))

    def traits(self, parameters: Array, fits: Fits) -> dict[str, Any]:
        d, most = self.directions.shape
        return {
            "name": "components",
            "default": "srm",
            # The data chose the directions, so only all linear functions were fixed beforehand.
            "capacity": self.slabs(d + self.sample.intercept),
            "cautions": self.last_is_edge(fits, most < d),
            "is_nested": True,
        }


def settle_count(name: str, default: int) -> Any:
    """Fill in the option `name`, and cut it down to the number of columns."""

    def settle(arguments: dict[str, Any]) -> None:
        arguments[name] = min(arguments[name] or default, columns_in(arguments["x"]))

    return settle


@family(settle_count("max_components", _COMPONENTS), max_components=checks.Size(1, MOST_TERMS))
def principal_components_path(
    x: Numbers,
    y: Numbers,
    max_components: int | None = None,
    *,
    intercept: bool = True,
    weights: Numbers = None,
    mask: Numbers = None,
    unlabelled: Numbers = None,
) -> Path:
    """Least squares on the leading principal components of x (algorithm 12-4).

    The default criterion is ``"srm"``. The components depend on the units of the columns. They do
    not depend on y, and stay as they are under cross-validation and trimming.

    Args:
        x: [examples, inputs].
        y: What was observed.
        max_components: By default, all of them up to 100.
        intercept: Whether to centre x and fit a constant. The book does neither.
        weights: Inversely proportional to the variance of each y.
        mask: False for examples to leave out. Their x and y may be NaN.
        unlabelled: Rows like those at which the fit is to serve, for DEE.
    """
    sample, most = Sample.of(x, y, weights, mask, intercept), max_components or 1
    found = directions_of(sample, sample.shares)[0]
    directions = jnp.pad(found[:, :most], ((0, 0), (0, max(most - found.shape[1], 0))))
    learner = _Components(sample, directions)
    return learner.path_of(counts(sample, most), inputs=law_of_x(None, unlabelled))
