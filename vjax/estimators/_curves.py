"""The regressors that make their own terms out of X."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from vjax import regression
from vjax._numerics import Numbers
from vjax.estimators._base import Regressor
from vjax.selection import Path


@dataclasses.dataclass(repr=False, eq=False)
class PolynomialRegressor(Regressor):
    """A polynomial of the best degree: see `regression.polynomial_path` for these options.

    It also takes `criterion`, `criterion_options`, `cv` and `max_removed`, and sets `degree_`.

    Examples:
        >>> x = np.arange(21)[:, None]
        >>> fit = PolynomialRegressor(4).fit(x, 3 - 2 * x[:, 0] + x[:, 0] ** 2)
        >>> print(fit.degree_, fit.predict([[30]]).round(9))
        2 [843.]
    """

    max_degree: int | None = None
    _: dataclasses.KW_ONLY
    interval: Numbers = None
    unlabelled: Numbers = None

    def _family(self) -> tuple[Callable[..., Path], dict[str, Any]]:
        return regression.polynomial_path, self._options("max_degree", "interval", "unlabelled")

    @property
    def powers_(self) -> np.ndarray:
        """[terms, inputs], as for ``PolynomialFeatures(degree_, include_bias=False)``."""
        check_is_fitted(self)
        powers = self.model_.basis.powers[1:]
        return powers[powers.sum(1) <= self.degree_]

    # Predictions do not need these, so a fit does not wait for them.
    @property
    def coef_(self) -> np.ndarray:
        """The coefficient of each row of `powers_`."""
        terms = len(self.powers_)
        return self.model_.coefficients[1 : 1 + terms]

    @property
    def intercept_(self) -> float:
        """The constant term."""
        check_is_fitted(self)
        return float(self.model_.coefficients[0])


@dataclasses.dataclass(repr=False, eq=False)
class SplineRegressor(Regressor):
    """A sum of cubic splines, one in each column: see `regression.spline_path` for these options.

    It also takes `criterion`, `criterion_options`, `cv` and `max_removed`, and sets `n_terms_`.
    """

    max_terms: int | None = None
    _: dataclasses.KW_ONLY
    interval: Numbers = None
    unlabelled: Numbers = None

    def _family(self) -> tuple[Callable[..., Path], dict[str, Any]]:
        return regression.spline_path, self._options("max_terms", "interval", "unlabelled")

    @property
    def knots_(self) -> np.ndarray:
        """[inputs, knots], ends included."""
        check_is_fitted(self)
        knots = np.atleast_2d(self.model_.basis.knots)
        return knots[:, ~np.isnan(knots[0])]

    @property
    def coef_(self) -> np.ndarray:
        """[inputs, knots + 2]: those of each input's `regression.fundamental_splines`."""
        terms = self.knots_.shape[1] + 2
        return np.atleast_2d(self.model_.coefficients)[:, :terms]

    @property
    def intercept_(self) -> float:
        """Always 0, since the first input's spline holds the constant."""
        check_is_fitted(self)
        return 0.0
