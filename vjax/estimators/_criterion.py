"""From scikit-learn's `cv` and `groups` to a criterion of `vjax.selection` and its options."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from vjax import selection
from vjax._numerics import checks, require_memory
from vjax.estimators._padding import padded

_MANY_SPLITS = 128
_BYTES_PER_FLAG = 32  # two masks, each of which is also checked as floats


def criterion_for(
    criterion: Any, options: Any, cv: Any, x: np.ndarray, y: np.ndarray, groups: Any, length: int
) -> tuple[Any, dict[str, Any]]:
    """The criterion as a function, or None for the path's own; and options for `length` rows."""
    if not isinstance(options, Mapping | None):
        raise ValueError(f"criterion_options must be a dictionary, got {options!r}.")
    if criterion is not None and not callable(criterion):
        criterion = getattr(selection, checks.choice("criterion", criterion, selection.criteria()))
    options = dict(options or {})
    if cv is not None or groups is not None:
        validation, splitting = _cross_validation(cv, x, y, groups)
        if criterion in (None, selection.kfold, selection.held_out):
            criterion = validation
        elif not is_users(criterion):
            raise ValueError(
                f"the criterion {criterion.__name__} takes no cv or groups; leave one of them out."
            )
        if "key" in options:  # it asks for shuffled folds
            splitting.pop("blocked", None)
        options = splitting | options
    for name in ("groups", "test", "train"):
        if options.get(name) is not None:
            options[name] = _along_rows(name, options[name], len(y), length)
    return criterion, options


def is_users(criterion: Any) -> bool:
    """Whether this is a function from outside the library."""
    return criterion is not None and not hasattr(criterion, "checks")


def _cross_validation(
    cv: Any, x: np.ndarray, y: np.ndarray, groups: Any
) -> tuple[Any, dict[str, Any]]:
    if cv is None:
        return selection.kfold, {"groups": groups}
    if isinstance(cv, numbers.Integral):
        # Like KFold's, these folds are runs of consecutive rows.
        dealing = {"blocked": True} if groups is None else {"groups": groups}
        return selection.kfold, {"folds": cv, **dealing}
    splits = []
    for train, test in check_cv(cv).split(x, y, groups):
        splits.append((_as_mask(train, len(y)), _as_mask(test, len(y))))
        if len(splits) % _MANY_SPLITS == 0:
            needed = _BYTES_PER_FLAG * len(splits) * len(y)
            require_memory(needed, "the splits of cv", 'use fewer, or criterion="loo"')
    if not splits:
        raise ValueError("cv gave no splits. A generator serves only one fit; make it a list.")
    train, test = np.stack(splits, axis=1)
    return selection.held_out, {"train": train, "test": test}


def _as_mask(rows: Any, n: int) -> np.ndarray:
    rows, mask = np.asarray(rows), np.zeros(n, bool)
    try:
        mask[rows if rows.size else []] = True
    except IndexError as error:
        raise ValueError(f"a split of cv does not index the {n} rows: {error}.") from None
    if rows.dtype != bool and mask.sum() < rows.size:
        raise ValueError("a split of cv repeats a row; give each once, and use sample_weight.")
    return mask


def _along_rows(name: str, value: Any, n: int, length: int) -> np.ndarray:
    """An option whose last axis has an entry for each row. Labels become numbers."""
    value = np.asarray(value)
    if value.shape[-1:] != (n,):
        raise ValueError(f"{name} has shape {value.shape}, but X has {n} rows.")
    if name != "groups":
        return padded(value.T, length, 0).T
    try:
        return padded(np.unique(value, return_inverse=True)[1].T, length).T
    except TypeError:
        raise ValueError("groups must be all numbers or all text, with none missing.") from None
