"""The regressors that are linear in the columns of X."""

import dataclasses
from collections.abc import Callable
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax import regression
from vjax._numerics import Numbers
from vjax.estimators._base import Regressor
from vjax.selection import Path


@dataclasses.dataclass(repr=False, eq=False, kw_only=True)
class _LinearRegressor(Regressor):
    """One that sets `coef_`, with an entry for each column, and `intercept_`."""

    fit_intercept: bool = True

    _is_linear: ClassVar[bool] = True

    def predict(self, X: Numbers) -> np.ndarray:
        """The chosen model's values at the rows of X."""
        # One product, so NumPy has finished before X could be copied to a device.
        return self._inputs(X) @ self.coef_ + self.intercept_

    def _options(self, *names: str) -> dict[str, Any]:
        return super()._options(*names) | {"intercept": self.fit_intercept}


@dataclasses.dataclass(repr=False, eq=False)
class RidgeRegressor(_LinearRegressor):
    """Ridge regression at the best of `gammas`: see `regression.ridge_path`.

    It also takes `criterion`, `criterion_options`, `cv` and `max_removed`, and sets `gamma_`.

    Examples:
        >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, -1, 1, 3]
        >>> RidgeRegressor([0.1, 1, 10, 1000]).fit(X, y).gamma_
        10.0
    """

    gammas: Numbers = None

    def _family(self) -> tuple[Callable[..., Path], dict[str, Any]]:
        return regression.ridge_path, self._options("gammas")


@dataclasses.dataclass(repr=False, eq=False, kw_only=True)
class BasisRegressor(_LinearRegressor):
    """Least squares on the first few columns: see `regression.basis_path` for these options.

    It also takes `criterion`, `criterion_options`, `cv` and `max_removed`, and sets `n_terms_`.
    """

    unlabelled: Numbers = None
    orthonormal: bool = False

    def _family(self) -> tuple[Callable[..., Path], dict[str, Any]]:
        return regression.basis_path, self._options("unlabelled", "orthonormal")


@dataclasses.dataclass(repr=False, eq=False)
class TermsByPenaltyRegressor(_LinearRegressor):
    """Ridge regression on the first few columns: see `regression.terms_by_penalty_path`.

    It also takes `criterion`, `criterion_options`, `cv` and `max_removed`, and sets `n_terms_`
    and `gamma_`.
    """

    gammas: Numbers = None

    def _family(self) -> tuple[Callable[..., Path], dict[str, Any]]:
        return regression.terms_by_penalty_path, self._options("gammas")


@dataclasses.dataclass(repr=False, eq=False)
class PrincipalComponentsRegressor(_LinearRegressor):
    """Least squares on the leading components: see `regression.principal_components_path`.

    It also takes `criterion`, `criterion_options`, `cv` and `max_removed`, and sets
    `n_components_`.
    """

    max_components: int | None = None
    _: dataclasses.KW_ONLY
    unlabelled: Numbers = None

    def _family(self) -> tuple[Callable[..., Path], dict[str, Any]]:
        return regression.principal_components_path, self._options("max_components", "unlabelled")


@dataclasses.dataclass(repr=False, eq=False)
class StepwiseRegressor(_LinearRegressor):
    """Forward selection of up to `max_terms` columns: see `regression.stepwise_path`.

    It also takes `criterion`, `criterion_options`, `cv` and `max_removed`, and sets `n_terms_`.
    """

    max_terms: int | None = None

    def _family(self) -> tuple[Callable[..., Path], dict[str, Any]]:
        return regression.stepwise_path, self._options("max_terms")

    @property
    def support_(self) -> np.ndarray:
        """True for each column that was taken."""
        return self.coef_ != 0


@dataclasses.dataclass(repr=False, eq=False)
class NormRegressor(_LinearRegressor):
    """Least squares with |coef_| at most the best of `radii`: see `regression.norm_path`.

    By default the radii are the norms of the fits on `regression.ridge_path`'s own grid, from no
    slope to least squares, and two beyond. It also takes `criterion`, `criterion_options`, `cv`
    and `max_removed`, and sets `radius_` and `gamma_`.
    """

    radii: Numbers = None

    def _family(self) -> tuple[Callable[..., Path], dict[str, Any]]:
        if self.radii is not None:
            return regression.norm_path, self._options("radii")
        if self.criterion is regression.net_bound:
            raise ValueError("net_bound needs radii that were fixed before the data were seen.")
        return _norm_path_along_ridge, self._options()


def _norm_path_along_ridge(x: Array, y: Array, **options: Any) -> Path:
    ridge = regression.ridge_path(x, y, **options)
    coefficients = jax.vmap(lambda i: ridge.model(i).coefficients)(jnp.arange(ridge.size))
    radii = jnp.linalg.norm(coefficients, axis=1)
    # Least squares on a fold, or without the outliers, can be longer than on all the rows.
    radii = jnp.append(radii, radii[-1] * jnp.array([2, 1000]))
    return regression.norm_path(x, y, jnp.where(radii > 0, radii, 1), **options)  # y is constant
