"""Drop outliers one at a time, for as long as the score improves (Section VIII.8)."""

import dataclasses
import math
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array, lax

from vjax import capacity, selection
from vjax._numerics import Numbers, Status, checks, public
from vjax._numerics.rounding import divide
from vjax.regression._family import Family
from vjax.selection import Path


def _require_regression(arguments: dict[str, Any]) -> None:
    path = arguments["path"]
    if not isinstance(getattr(path, "learner", None), Family) or path.empirical_risk.ndim != 1:
        raise ValueError("path must be one regression path, such as polynomial_path gives.")


@public(prepare=_require_regression, max_removed=checks.Size(1, 1000), eta=checks.LEVEL)
def trimmed_path(path: Path, max_removed: int = 5, *, eta: Numbers = 0.05) -> Path:
    """The best candidate of a path after removing 0, 1, 2, ... examples.

    Each step removes the example that most improves ``"srm"``, which is charged ln C(n, t) for t
    removals and is the default criterion. After a step that brings no improvement, all score inf.
    Outliers that hide each other can be missed.

    A parameter is a dictionary: that of `path`, the number `removed`, and their `rows` in order,
    followed by -1.

    Examples:
        >>> import numpy as np
        >>> from vjax import regression, selection
        >>> x = np.arange(16.0)
        >>> line = regression.polynomial_path(x, np.where(x == 15, 1000, x))
        >>> selection.select(trimmed_path(line, 3))
        Selection(degree=1, removed=1, rows=[15, -1, -1], srm=0, status=OK)
    """
    learner: Any = path.learner
    removed = jnp.arange(max_removed + 1)
    ways = jnp.log(jnp.maximum(path.n - removed, 1) / (removed + 1).astype(path.n.dtype))
    log_ways = jnp.append(0, jnp.cumsum(ways))

    def step(weights: Array, t: Array) -> tuple[Array, tuple]:
        rest = eqx.tree_at(lambda old: old.sample, learner, learner.sample.reweighted(weights))
        shares = rest.sample.shares

        def summarise(residuals: Array, freedom: Array) -> tuple:
            return rest.summary(residuals, freedom), _best_removal(residuals, freedom, shares)

        fits = rest.fit(path.parameters, shares, weights.sum(), summarise)
        summaries, (rows, risks) = fits.summaries
        now = rest.path_of(path.parameters, fits._replace(summaries=summaries))
        charged = dataclasses.replace(now, log_alternatives=now.log_alternatives + log_ways[t])
        best = selection.select(charged, "srm", eta=eta)
        after = dataclasses.replace(
            now,
            empirical_risk=jnp.where(fits.is_usable, risks, jnp.inf),
            n=now.n - 1,
            log_alternatives=now.log_alternatives + log_ways[t + 1],
        )
        row = rows[selection.srm(after, eta=eta).argmin()]
        fields = now.empirical_risk, now.degrees_of_freedom, charged.log_alternatives
        picked = jax.tree.map(lambda field: jnp.broadcast_to(field, path.size)[best.index], fields)
        return weights.at[row].set(0), (best, row, picked)

    best, rows, (risks, degrees, alternatives) = lax.scan(step, learner.weights, removed)[1]
    is_better = jnp.append(True, best.score[1:] < best.score[:-1])
    is_reached = jnp.cumprod(is_better).astype(bool) & (best.index >= 0)
    own = best.parameter if isinstance(best.parameter, dict) else {path.name: best.parameter}
    is_last = (removed == max_removed) & (risks > 0)
    return Path(
        own
        | {"removed": removed, "rows": jnp.where(removed[:-1] < removed[:, None], rows[:-1], -1)},
        jnp.where(is_reached, risks, jnp.inf),
        path.n - removed,
        jnp.where(path.status == Status.BAD_INPUT, path.status, Status.OK),
        name="removed",
        default="srm",
        degrees_of_freedom=degrees,
        log_alternatives=alternatives,
        capacity=_capacity(path, best.index, log_ways[:-1]),
        cautions=jnp.where(is_last & (best.status == Status.OK), Status.AT_EDGE, best.status),
        models=best.model,
    )


def _best_removal(residuals: Array, freedom: Array, shares: Array) -> tuple[Array, Array]:
    """The row whose removal leaves the least risk, and that risk.

    This is exact for least squares. Elsewhere it only proposes a row, which a refit then judges.
    """
    left = divide(shares @ residuals**2 - shares * divide(residuals**2, freedom), 1 - shares)
    left = lax.stop_gradient(jnp.where((shares > 0) & (shares < 1), left, jnp.inf))
    return left.argmin(), jnp.maximum(left.min(), 0)


def _capacity(path: Path, index: Array, log_ways: Array) -> capacity.Capacity | None:
    """A guarantee pays for every candidate of the path, and every way to remove t or fewer."""
    if path.capacity is None:
        return None
    chosen = jax.tree.map(lambda leaf: jnp.broadcast_to(leaf, path.size)[index], path.capacity)
    fewer = jnp.maximum(lax.cumlogsumexp(log_ways) - log_ways, 0)
    return capacity.Union(chosen, fewer + math.log(path.size))
