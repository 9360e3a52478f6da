"""What every regressor shares: scikit-learn's conventions around one selection."""

import abc
import dataclasses
import warnings
from collections.abc import Callable
from typing import Any, ClassVar, Self

import jax
import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from vjax._numerics import Numbers, Status, checks, host_scope
from vjax.estimators._criterion import criterion_for
from vjax.estimators._padding import bucket, by_chunks, padded
from vjax.estimators._program import Data, Plan, run
from vjax.regression import Interval, Model
from vjax.selection import Path

_ATTRIBUTES = {
    "degree": "degree_",
    "terms": "n_terms_",
    "components": "n_components_",
    "gamma": "gamma_",
    "radius": "radius_",
}
# The inputs are checked already, and a public call would take longer than its arithmetic.
_values = jax.jit(Model.predict)


class SelectionWarning(UserWarning):
    """A model was chosen, but its status is not OK."""


# BaseEstimator has its own repr, and estimators compare by identity.
@dataclasses.dataclass(repr=False, eq=False, kw_only=True)
class Regressor(RegressorMixin, BaseEstimator, abc.ABC):
    """Fit every candidate of a family, and keep the best.

    Args:
        criterion: One of `selection.criteria()`, or a function of a path. By default it is
            cross-validation if there is a `cv` or `groups`, and otherwise the path's own.
        criterion_options: Passed to `selection.select`, such as ``{"eta": 0.01}``.
        cv: A number of folds, a scikit-learn splitter, or a list of (train, test) rows.
        max_removed: The most outliers that `regression.trimmed_path` may remove.

    Attributes:
        selection_: The `selection.Selection`, with every candidate's score.
        model_: The chosen `regression.Model`.
        outliers_: The numbers of the rows that were removed, in the order of their removal.
    """

    criterion: str | Callable[..., Any] | None = None
    criterion_options: dict[str, Any] | None = None
    cv: Any = None
    max_removed: int = 0

    _is_linear: ClassVar[bool] = False

    @abc.abstractmethod
    def _family(self) -> tuple[Callable[..., Path], dict[str, Any]]:
        """The function that makes the path, and its options."""

    def fit(
        self, X: Numbers, y: Numbers, sample_weight: Numbers = None, groups: Any = None
    ) -> Self:
        """Choose a model, in float64.

        Args:
            X: [examples, inputs].
            y: What was observed.
            sample_weight: Inversely proportional to the variance of each y.
            groups: A label for each row, for `cv`. Rows with the same label share a fold.
        """
        x, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        y = checks.FINITE.accept("y", y).astype(np.float64, copy=False)
        weights, length = _weights(sample_weight, len(y)), bucket(*x.shape)
        if weights is not None:
            if np.count_nonzero(weights) < 2:
                raise ValueError("sample_weight must be above zero for at least two rows.")
            weights = padded(weights, length)
        choice = criterion_for(
            self.criterion, self.criterion_options, self.cv, x, y, groups, length
        )
        outcome = run(
            Plan(*self._family(), *choice, self.max_removed, self._is_linear),
            Data(padded(x, length), padded(y, length), weights, np.arange(length) < len(y)),
        )
        status, chosen = Status(int(outcome.status)), outcome.selection
        message = f"{type(self).__name__} has status {status.name}. {status.advice}"
        if status in (Status.BAD_INPUT, Status.NO_CANDIDATE):
            raise ValueError(message)

        self.selection_, self.model_ = chosen, chosen.model
        rows = np.empty(0) if outcome.outliers is None else outcome.outliers
        self.outliers_ = rows[rows >= 0].astype(np.intp)
        named = chosen.parameter
        for name, value in (named if isinstance(named, dict) else {chosen.name: named}).items():
            if name in _ATTRIBUTES:
                setattr(self, _ATTRIBUTES[name], value.item())
        for name, value in outcome.attributes.items():
            setattr(self, name, value)
        if status == Status.AT_EDGE and 0 < self.max_removed == len(self.outliers_):
            message += " As many rows were removed as max_removed allows."
        if status != Status.OK:
            warnings.warn(message, SelectionWarning, stacklevel=2)
        return self

    def predict(self, X: Numbers) -> np.ndarray:
        """The chosen model's values at the rows of X."""
        x = self._inputs(X)
        # Copied, since JAX 0.10 reuses the float32 form of an array that it has seen before.
        model = jax.tree.map(np.array, self.model_)
        with host_scope():
            return by_chunks(lambda rows: [_values(model, rows)], self._width, x)[0]

    def prediction_interval(
        self, X: Numbers, *, eta: float = 0.05, sample_weight: Numbers = None
    ) -> Interval:
        """Limits that a new observation at each row of X misses with probability eta.

        The result unpacks as `lower, upper`, and holds only as far as its `assumes` is true. By
        default each new observation has the mean weight of those that were fitted.
        """

        def limits(rows: np.ndarray, weights: np.ndarray | None = None) -> Interval:
            return self.model_.prediction_interval(rows, eta=level, weights=weights)

        x, level = self._inputs(X), checks.LEVEL.store("eta", eta, scalar=True)
        weights = _weights(sample_weight, len(x))
        arrays = [x] if weights is None else [x, weights]
        lower, upper = by_chunks(limits, self._width, *arrays)
        return Interval(lower, upper, self.model_.assumes)

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)  # a fit that failed may have left n_features_in_

    def _options(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    @property
    def _width(self) -> int:
        """About how many values the model works on for each row."""
        return max(len(self.model_.amplitudes), self.n_features_in_)

    def _inputs(self, X: Numbers) -> np.ndarray:
        # scikit-learn's validation takes longer than a prediction, so plain arrays go round it.
        if (
            type(X) is np.ndarray
            and self.__sklearn_is_fitted__()
            and "feature_names_in_" not in vars(self)
            and (X.dtype, X.shape[1:]) == (np.float64, (self.n_features_in_,))
            and len(X)
            and np.isfinite(np.vdot(flat := X.ravel("K"), flat))
        ):
            return X
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)


def _weights(sample_weight: Numbers, n: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = checks.SCALE.store("sample_weight", np.asarray(sample_weight))
    if weights.shape not in ((), (n,)):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n} rows.")
    return np.broadcast_to(weights, n)
