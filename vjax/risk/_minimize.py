"""Empirical risk minimisation of any JAX model with any optax optimiser."""

from collections.abc import Callable
from typing import Any, NoReturn

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array, lax

from vjax._numerics import Numbers, Status, checks, compile_once, public
from vjax._numerics.examples import MASK, check_examples, combined_weights, weighted_mean
from vjax.risk._losses import Loss, absolute, check_loss_inputs, hinge, losses_by_example, zero_one
from vjax.risk._search import search_minimum


class Fit(eqx.Module):
    """What `minimize` found.

    Attributes:
        params: The parameters, in the structure given.
        risk: Their empirical risk, without the penalty.
        steps: The number of steps taken.
        status: A `Status`. It is ``OK`` only if the objective stopped changing.
    """

    params: Any
    risk: Array
    steps: Array
    status: Array


def _prepare(arguments: dict[str, Any]) -> None:
    check_examples(arguments, "x", "y")
    if arguments["loss"] is zero_one:
        raise ValueError("the 0/1 loss has no gradient; minimise hinge or logistic in its place.")
    check_loss_inputs(arguments["loss"], y=arguments["y"])
    optimizer = arguments["optimizer"]
    if optimizer is not None and not hasattr(optimizer, "update"):
        raise ValueError("optimizer must be one that optax has made, such as optax.adam(1e-3).")
    # An Equinox module may hold integers of its own. Anywhere else, one is a slip.
    for leaf in jax.tree.leaves(arguments["params"], lambda node: isinstance(node, eqx.Module)):
        if isinstance(leaf, int) or (
            eqx.is_array(leaf) and jnp.issubdtype(leaf.dtype, jnp.integer)
        ):
            raise ValueError("params holds integers, which cannot be fitted; write 0.0 for 0.")
    if (arguments["batch_size"] is None) != (arguments["key"] is None):
        raise ValueError("batch_size and key go together: the key draws the batches.")
    if arguments["batch_size"] and arguments["optimizer"] is None:
        raise ValueError("batch_size needs an optimizer, such as optax.adam(1e-3).")


@public(
    prepare=_prepare,
    x=checks.ANY,
    y=checks.ANY,
    weights=checks.SCALE,
    mask=MASK,
    steps=checks.whole(0, 1e9),
    tolerance=checks.SCALE,
    batch_size=checks.Size(1, 1e7),
)
def minimize(
    loss: Loss,
    model: Callable[[Any, Array], Array],
    params: Any,
    x: Numbers,
    y: Numbers,
    *,
    optimizer: Any = None,
    penalty: Callable[[Any], Array] | None = None,
    weights: Numbers = None,
    mask: Numbers = None,
    steps: Numbers = 1000,
    tolerance: Numbers = None,
    batch_size: int | None = None,
    key: Array | None = None,
) -> Fit:
    """Minimise the empirical risk, plus any penalty, over the floating-point leaves of `params`.

    Derivatives of the result are those of the exact minimum, by the implicit function theorem.
    They need an objective with two derivatives.

    Args:
        loss: A function of predictions and y, with a value per example.
        model: ``model(params, x)`` gives the predictions for a batch of inputs.
        params: Where to start: any pytree, such as a dictionary or an Equinox module.
        x: The inputs, with examples along the first axis.
        y: What was observed.
        optimizer: Any optax optimiser. The default is L-BFGS.
        penalty: A function of the parameters, added to the mean loss.
        weights: A weight of 2 counts an example twice.
        mask: False for examples to leave out. Their x and y may be NaN.
        steps: The most steps to take.
        tolerance: Stop once five steps in a row each change the objective by less than this
            share of it. The default is the limit of the precision in use.
        batch_size: Take every step on this many examples, drawn with replacement using `key`.
            This is stochastic approximation (equation 2.4). It takes all the steps, and cannot
            tell whether it has converged.
        key: A JAX random key for the batches.

    Examples:
        >>> from vjax import risk
        >>> line = lambda params, x: params["slope"] * x + params["intercept"]
        >>> start = {"slope": 0.0, "intercept": 0.0}
        >>> fit = minimize(risk.squared, line, start, [0, 1, 2], [1, 3, 5])
        >>> print(fit.params["slope"].round(6), Status(fit.status).name)
        2.0 OK
    """
    start, fixed = eqx.partition(params, eqx.is_inexact_array)
    if not jax.tree.leaves(start):
        raise ValueError("params has no floating-point numbers to fit.")
    weights = combined_weights(len(y), weights, mask)
    edges = jnp.cumsum(weights) / weights.sum()
    is_bad = ~(jnp.isfinite(x).all() & jnp.isfinite(y).all() & jnp.isfinite(edges + steps).all())

    def losses(free: Any, rows: Any = slice(None)) -> Array:
        return losses_by_example(loss, model(eqx.combine(free, fixed), x[rows]), y[rows])

    def objective(free: Any, step: Array | None = None) -> Array:
        if step is None or key is None:
            risk = weighted_mean(losses(free), weights)
        else:
            u = jax.random.uniform(jax.random.fold_in(key, step), (batch_size or 0,), edges.dtype)
            risk = losses(free, jnp.searchsorted(edges, (1 - u) * edges[-1])).mean()
        return risk + penalty(eqx.combine(free, fixed)) if penalty else risk

    def fitted() -> Fit:
        def search(_: Any, start: Any) -> tuple[Any, Array]:
            found, *report = search_minimum(
                objective, start, optimizer, steps, tolerance, is_stochastic=key is not None
            )
            return found, jnp.array(report, float)  # `custom_root` differentiates every output

        found, report = lax.custom_root(jax.grad(objective), start, search, _solve, has_aux=True)
        taken, status = lax.stop_gradient(report).astype(jnp.int32)
        found = jax.tree.map(lambda leaf: jnp.where(is_bad, jnp.nan, leaf), found)
        risk = weighted_mean(losses(found), weights)
        if loss in (absolute, hinge):
            found, risk = _without_derivative((found, risk))
        return Fit(found, risk, taken, jnp.where(is_bad, Status.BAD_INPUT, status))

    fit = compile_once(fitted)()
    return Fit(eqx.combine(fit.params, fixed), fit.risk, fit.steps, fit.status)


@jax.custom_jvp
def _without_derivative(result: Any) -> Any:
    return result


@_without_derivative.defjvp
def _refuse_derivative(*_: Any) -> NoReturn:
    raise ValueError("a fit has derivatives only under a smooth loss, not absolute or hinge.")


def _solve(hessian_times: Callable[[Any], Any], vector: Any) -> Any:
    def by_gradients(matrix_times: Callable[[Any], Any], vector: Any) -> Any:
        return jax.scipy.sparse.linalg.cg(matrix_times, vector, tol=1e-10)[0]

    return lax.custom_linear_solve(hessian_times, vector, by_gradients, symmetric=True)
