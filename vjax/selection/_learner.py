"""Cross-validation of any JAX learner over a grid of settings."""

import dataclasses
import inspect
import itertools
import math
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.interpreters.partial_eval import dce_jaxpr

from vjax import risk
from vjax._batching import batch
from vjax._numerics import Numbers, Status, checks, key_from, public
from vjax._numerics.examples import MASK, check_examples, combined_weights, weighted_mean
from vjax.selection._folds import FOLDS, assign_folds, check_folds
from vjax.selection._path import Path, as_grid

_MOST_SETTINGS = 1_000_000


def grid(**values: Numbers) -> dict[str, np.ndarray]:
    """Every combination of the values, for `learner_path`. The last name varies fastest.

    Examples:
        >>> grid(depth=[1, 2], rate=[0.1, 0.5])
        {'depth': array([1, 1, 2, 2]), 'rate': array([0.1, 0.5, 0.1, 0.5])}
    """
    lists = {name: np.atleast_1d(checks.as_array(name, given)) for name, given in values.items()}
    if not 0 < math.prod(map(len, lists.values())) <= _MOST_SETTINGS or not lists:
        raise ValueError(f"a grid must have from 1 to {_MOST_SETTINGS:,} combinations.")
    places = np.array(list(itertools.product(*map(range, map(len, lists.values()))))).T
    return {name: lists[name][place] for name, place in zip(lists, places, strict=True)}


def learner_path(
    fit: Callable[..., Any],
    loss: Callable[[Any, Any], Array],
    grid: Any,
    data: Any,
    *,
    folds: int = 5,
    blocked: bool = False,
    groups: Any = None,
    key: int | Array | None = None,
    weights: Numbers = None,
    mask: Numbers = None,
) -> Path:
    """Cross-validate your own learner at each setting, and fit it again to all the data.

    The settings share out the cores, as in `vjax.batch`. One scores inf if, in any fold, its model
    or its loss is NaN or infinite, or it is a `risk.Fit` that has diverged. The criterion is
    ``"kfold"``, on the folds that are given here.

    Args:
        fit: ``fit(setting, data, weights)`` returns a model: any pytree. It is given every row,
            and must ignore those of weight 0. If it has a parameter `key`, it is passed one, the
            same for all settings.
        loss: ``loss(model, data)`` returns a loss for each row.
        grid: A list of settings, simplest first, or a dictionary of equally long lists: see `grid`.
            Settings are traced, so they cannot change a shape.
        data: An array, or a tuple or dictionary of arrays, with the examples along the first axis.
        folds: How many. With as many as there are examples, this is leave-one-out.
        blocked: Make each fold a run of consecutive rows.
        groups: A label for each row. Rows with the same label share a fold.
        key: A JAX key or an integer. It shuffles folds that are not blocked, and goes to `fit`.
        weights: Those of the examples, in the fits and in the mean loss.
        mask: False for examples to leave out. Their values may be NaN.

    Examples:
        >>> from vjax.selection import select
        >>> def shrunk_mean(penalty, y, weights):
        ...     return weights @ y / (weights.sum() + penalty)
        >>> y = np.array([0.9, -0.4, 1.3, 0.2, -0.8, 1.1, 0.6, -0.3, 1.5, 0.1])
        >>> penalties, loss = [100.0, 2.0, 0.0], lambda mean, y: (y - mean) ** 2
        >>> path = learner_path(shrunk_mean, loss, penalties, y, folds=10)
        >>> print(select(path).parameter)
        2.0
    """
    settings = as_grid("grid", grid)
    leaves, structure = jax.tree.flatten(data, lambda node: isinstance(node, list))
    if not leaves:
        raise ValueError("data holds no arrays.")
    folds = FOLDS.accept("folds", folds)
    key = None if key is None else key_from(key, "key")
    takes_key = "key" in inspect.signature(fit).parameters
    if takes_key and key is None:
        raise ValueError("fit has a parameter named key, so give learner_path a key.")
    names = [f"data[{place}]" for place in range(len(leaves))] if len(leaves) > 1 else ["data"]
    columns = {name: checks.as_array(name, leaf) for name, leaf in zip(names, leaves, strict=True)}
    columns, weights, fold = _split(
        columns, folds, blocked, groups, None if blocked else key, weights, mask
    )
    data = jax.tree.unflatten(structure, [columns[name] for name in names])
    others = []  # the parts of a model that are not arrays

    def validate(setting: Any, data: Any, weights: Array, fold: Array) -> tuple:
        def trained(train: Array) -> tuple[Any, Array]:
            model = fit(setting, data, train, **({"key": key} if takes_key else {}))
            losses = jnp.asarray(loss(model, data))
            if losses.shape != weights.shape:
                raise ValueError(f"loss must give a value for each row, got shape {losses.shape}.")
            arrays, other = eqx.partition(model, eqx.is_array)
            others.append(other)
            return arrays, jnp.where(_has_diverged(model), jnp.nan, losses.astype(weights.dtype))

        def add(state: tuple[Any, Array], i: Array) -> tuple[tuple[Any, Array], Array]:
            model, losses = trained(jnp.where(fold == i, 0, weights))
            held_out = jnp.where(fold == i, losses, state[1])
            return (model, held_out), weighted_mean(jnp.where(weights > 0, losses, 0), weights)

        traced, (shapes, _) = jax.make_jaxpr(trained, return_shape=True)(weights)
        if not dce_jaxpr(traced.jaxpr, True)[1][-1]:
            raise ValueError("fit ignores its weights, so it would train on the held-out rows.")
        start = jax.tree.map(jnp.zeros_like, shapes), 0 * weights
        # No row is in the last fold, which is thus the fit to all of them.
        (model, held_out), risks = lax.scan(add, start, jnp.arange(folds + 1))
        return model, risks[-1], weighted_mean(jnp.where(weights > 0, held_out, 0), weights)

    validated = batch(validate, in_axes=(0, None, None, None))
    models, risks, scores = validated(settings, data, weights, fold)
    path = _assemble(settings, risks, scores, weights, list(columns.values()))
    return dataclasses.replace(path, models=eqx.combine(models, others[0]))


def _has_diverged(model: Any) -> Array:
    """A loss such as the 0/1 loss would hide it."""
    leaves = filter(eqx.is_inexact_array, jax.tree.leaves(model))
    is_finite = jnp.array([jnp.isfinite(leaf).all() for leaf in leaves], bool).all()
    return ~is_finite | (isinstance(model, risk.Fit) and model.status == Status.DIVERGED)


def _check_split(arguments: dict[str, Any]) -> None:
    columns = arguments["columns"]
    named = columns | {name: arguments[name] for name in ("weights", "mask")}
    check_examples(named, *columns)
    arguments["columns"] = {name: named[name] for name in columns}
    check_folds(arguments, len(next(iter(columns.values()))))


@public(prepare=_check_split, weights=checks.SCALE, mask=MASK)
def _split(
    columns: dict[str, Array],
    folds: int,
    blocked: bool,
    groups: Array | None,
    key: Array | None,
    weights: Array | None = None,
    mask: Array | None = None,
) -> tuple[dict[str, Array], Array, Array]:
    weights = combined_weights(len(next(iter(columns.values()))), weights, mask)
    dtype = jnp.result_type(float, *(c for c in columns.values() if eqx.is_inexact_array(c)))
    return columns, weights.astype(dtype), assign_folds(weights > 0, folds, blocked, groups, key)


@public()
def _assemble(settings: Any, risks: Array, scores: Array, weights: Array, columns: list) -> Path:
    is_good = jnp.array([jnp.isfinite(array).all() for array in (weights, *columns)]).all()
    is_end = jnp.array([_is_open_end(values) for values in jax.tree.leaves(settings)]).any(0)
    return Path(
        settings,
        jnp.where(jnp.isfinite(risks), risks, jnp.inf),
        (weights > 0).sum().astype(risks.dtype),
        jnp.where(is_good & (weights.sum() > 0), Status.OK, Status.BAD_INPUT).astype(jnp.int32),
        name="setting",
        default="kfold",
        cross_validation=jnp.where(jnp.isfinite(scores), scores, jnp.inf),
        cautions=Status.AT_EDGE * is_end,
    )


def _is_open_end(values: Array) -> Array:
    """True at each end of a range of three values or more, unless it is a natural one."""
    if values.ndim > 1 or values.dtype == bool:
        return jnp.zeros(len(values), bool)
    is_end = (values == values.min()) | (values == values.max())
    is_natural = (values == 0) | ((values == 1) & jnp.issubdtype(values.dtype, jnp.integer))
    return is_end & ~is_natural & ~is_end.all()
