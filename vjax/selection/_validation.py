"""Criteria that judge each candidate on examples that it was not fitted to."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from vjax._numerics import Numbers, checks
from vjax._numerics.examples import MASK
from vjax.selection._criterion import criterion
from vjax.selection._folds import FOLDS, MOST_REFITS, assign_folds, check_folds
from vjax.selection._path import Path


def _held_out_risk(path: Path, split: Callable[[Array], tuple[Array, Array]], count: int) -> Array:
    """The mean loss over all the tests; `split(i)` gives the rows to train on and to test on."""
    learner: Any = path.learner

    def add(totals: tuple[Array, Array], i: Array) -> tuple[tuple[Array, Array], None]:
        train, test = (jnp.where(rows, learner.weights, 0) for rows in split(i))
        loss = learner.held_out_loss(path.parameters, train, test)
        return (totals[0] + loss, totals[1] + test.sum()), None

    start = jnp.zeros_like(path.empirical_risk), jnp.zeros_like(learner.weights[0])
    (loss, weight), _ = lax.scan(add, start, jnp.arange(count))
    is_finite = loss < jnp.inf
    return jnp.where(is_finite, learner.tidy(jnp.where(is_finite, loss, 0) / weight), jnp.inf)


def _limit_refits(arguments: dict[str, Any]) -> None:
    path = arguments["path"]
    if path.leave_one_out is None and len(path.learner.weights) > MOST_REFITS:
        raise ValueError(
            f"this path has no closed form for loo, and its refits stop at {MOST_REFITS:,} "
            "examples; use kfold."
        )


@criterion("refit", _limit_refits)
def loo(path: Path) -> Array:
    """Leave-one-out, the book's sliding control (equation 8.12).

    It is unbiased for the risk of the same method on n - 1 examples. Least squares and ridge have
    a closed form. A path that searches has none, and repeats its search n times.
    """
    if path.leave_one_out is not None:
        return path.leave_one_out
    rows = jnp.arange(len(path.learner.weights))  # type: ignore[union-attr]
    return _held_out_risk(path, lambda i: (rows != i, rows == i), len(rows))


def _check_kfold(arguments: dict[str, Any]) -> None:
    if (learner := arguments["path"].learner) is not None:
        check_folds(arguments, len(learner.weights))
    elif arguments["blocked"] or any(arguments[k] is not None for k in ("folds", "groups", "key")):
        raise ValueError("this path was made with its folds; give these options to learner_path.")


@criterion("folds", _check_kfold, folds=FOLDS)
def kfold(
    path: Path,
    *,
    folds: int | None = None,
    blocked: bool = False,
    groups: Any = None,
    key: int | Array | None = None,
) -> Array:
    """Cross-validation: the mean loss of every example, under a fit to the other folds.

    Args:
        path: The candidates.
        folds: How many; 5 by default. Each run of so many rows is dealt out to them, one to
            each, starting from another fold than the last run did.
        blocked: Make each fold a run of consecutive rows, as correlated noise calls for.
        groups: A label for each row. Rows with the same label share a fold, and the groups are
            dealt out in turn.
        key: A JAX key or an integer, to shuffle the rows or groups before they are dealt out.
    """
    if path.learner is None:
        return path.cross_validation  # type: ignore[return-value]
    fold = assign_folds(path.learner.weights > 0, folds or 5, blocked, groups, key)
    return _held_out_risk(path, lambda i: (fold != i, fold == i), folds or 5)


def _check_splits(arguments: dict[str, Any]) -> None:
    n, test = len(arguments["path"].learner.weights), arguments["test"]
    if test is None:
        raise ValueError("held_out needs test: a mask of the rows to hold out.")
    train = arguments["train"] = test == 0 if arguments["train"] is None else arguments["train"]
    if test.shape[-1:] != (n,) or test.ndim > 2 or train.shape != test.shape:
        raise ValueError(f"test and train must both have shape ({n},) or (splits, {n}).")
    checks.require(test.any(), "test holds no rows.")
    checks.require((test == 0) | (train == 0), "a split has rows in both train and test.")


@criterion("refit", _check_splits, test=MASK, train=MASK)
def held_out(path: Path, *, test: Numbers = None, train: Numbers = None) -> Array:
    """Validation on your own splits, such as one held-out set or a rolling forecast origin.

    Args:
        path: The candidates.
        test: A mask of the rows to judge on, or a row of such masks for each split.
        train: The rows to fit to; by default, all the others.
    """
    test, train = jnp.atleast_2d(test > 0, train > 0)
    return _held_out_risk(path, lambda i: (train[i], test[i]), len(test))
