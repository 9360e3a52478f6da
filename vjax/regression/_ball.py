"""Least squares within a ball of coefficients, and the bound that an epsilon-net gives it."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from vjax import bounds, capacity
from vjax._numerics import Numbers, checks, public
from vjax._numerics.orthogonal import Summarise
from vjax._numerics.rounding import divide, root
from vjax.regression._family import Fits
from vjax.regression._ridge import Penalised, Spectrum, require_list
from vjax.regression._sample import Sample, family
from vjax.selection import Path


def _penalty_for(radius: Array, values: Array, overlaps: Array) -> Array:
    """Newton's method on 1 / |coefficients|, which is concave and nearly linear in the penalty."""

    def step(_: int, penalty: Array) -> Array:
        squares = divide(overlaps, values + penalty) ** 2
        slope = divide(squares, values + penalty).sum()
        move = (root(squares.sum()) / radius - 1) * divide(squares.sum(), slope)
        return jnp.maximum(penalty + move, 0)

    return lax.fori_loop(0, 50, step, jnp.zeros_like(radius))


class _Ball(Penalised):
    def fit(
        self, parameters: dict[str, Array], shares: Array, total: Array, summarise: Summarise
    ) -> Fits:
        spectrum, y = Spectrum.of(self.sample, shares), self.sample.targets
        values, scores = spectrum.values[spectrum.slopes], spectrum.columns[spectrum.slopes]
        overlaps = scores @ (shares * (y - shares @ y * self.sample.intercept)) * (values > 0)
        solve = jax.vmap(_penalty_for, (0, None, None))
        return spectrum.fits(y, shares, solve(parameters["radius"], values, overlaps), summarise)

    def traits(self, parameters: dict[str, Array], fits: Fits) -> dict[str, Any]:
        return {
            "parameters": parameters | {"gamma": fits.details[0] * self.weights.sum()},
            "name": "radius",
            "default": "kfold",
            "capacity": self.slabs(len(self.sample.centre) + self.sample.intercept),
            "leave_one_out": None,  # the penalty itself depends on every example
            "complexity": parameters["radius"],
            "cautions": self.open_ends(fits),
        }


@family(require_list("radii"), radii=checks.LENGTH)
def norm_path(
    x: Numbers,
    y: Numbers,
    radii: Numbers,
    *,
    intercept: bool = True,
    weights: Numbers = None,
    mask: Numbers = None,
) -> Path:
    """Least squares subject to |coefficients| <= radius, for each radius (Section VIII.6).

    Each fit is a ridge fit, so its parameter is a dictionary of `radius` and `gamma`. The default
    criterion is 5-fold cross-validation; `net_bound` gives a guarantee. The other arguments are
    those of `ridge_path`.
    """
    sample = Sample.of(x, y, weights, mask, intercept)
    return _Ball(sample).path_of({"radius": radii.astype(sample.y.dtype)})


def _require_ball(arguments: dict[str, Any]) -> None:
    learner = getattr(arguments["path"], "learner", None)
    if not isinstance(learner, _Ball) or learner.sample.intercept or learner.sample.is_weighted:
        raise ValueError("net_bound needs a norm_path with intercept=False and no weights.")


_OPTIONS = {name: vars(bounds.moment_ratio_net)["checks"][name] for name in ("tau", "p", "eta")}


@public(prepare=_require_ball, epsilon=checks.LENGTH, **_OPTIONS)
def net_bound(
    path: Path, *, epsilon: Numbers, tau: Numbers, p: Numbers = 2.0, eta: Numbers = 0.05
) -> Array:
    """A criterion for `norm_path`: limits on the risks that all hold with probability 1 - eta.

    This is equation 8.50. The columns of x must be orthonormal under the law of x, with any
    constant among them. Like `selection.guaranteed`, it is inf until n is near a thousand.

    Args:
        path: From `norm_path`, with ``intercept=False``.
        epsilon: The fineness of the net, in the units of y. Fix it before seeing the data.
        tau: A limit on the ratio of the loss's p-th moment to its mean: see `bounds.residual_tau`.
        p: The order of that moment.
        eta: The probability that any limit fails.
    """
    sample = path.learner.sample  # type: ignore[union-attr]
    d = len(sample.centre)
    step = 2 * epsilon / d**0.5
    nearest = step * jnp.round(path.models.amplitudes @ path.models.basis.mixing[0].T / step)
    risks = (sample.y - nearest @ sample.x) ** 2 @ sample.weights / path.n
    log_size = capacity.log_ball_net(d, path.parameters["radius"], epsilon)
    return bounds.moment_ratio_net(
        risks, n=path.n, log_size=log_size, epsilon=epsilon, tau=tau, p=p, eta=eta / path.size
    )


vars(net_bound)["is_bound"] = True
