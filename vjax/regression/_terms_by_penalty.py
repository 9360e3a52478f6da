"""The combined structure: a number of ranked terms and a ridge penalty, chosen together."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from vjax._numerics import Numbers, checks
from vjax._numerics.orthogonal import Summarise, fit_columns
from vjax._numerics.rounding import divide
from vjax.regression._family import Fits
from vjax.regression._linear import Linear
from vjax.regression._ranked import counts, limit_columns
from vjax.regression._ridge import MOST_CANDIDATES, Penalised, Spectrum, require_list
from vjax.regression._sample import Sample, columns_in, family
from vjax.selection import Path

_GAMMAS = 20


class _TermsByPenalty(Penalised):
    def fit(
        self, parameters: dict[str, Array], shares: Array, total: Array, summarise: Summarise
    ) -> Fits:
        sample = self.sample
        columns, sizes = sample.design, sample.design_sizes
        terms, n = columns.shape
        # A penalty is an example for each coefficient, which observes it to be 0.
        columns = jnp.concatenate([columns, jnp.eye(terms, dtype=shares.dtype)], axis=1)
        targets = jnp.pad(sample.targets, (0, terms))

        def with_shrinkage(residuals: Array, freedom: Array) -> tuple[Any, Array]:
            return summarise(residuals[:n], freedom[:n]), (1 - freedom[n:]).sum()

        def under(penalty: Array) -> Fits:
            weights = jnp.append(shares, penalty * (jnp.arange(terms) >= sample.intercept))
            prefixes, triangle = fit_columns(columns, targets, weights, sizes, with_shrinkage)
            fits = Fits.nested(prefixes, Linear(sample.centre, triangle, sample.intercept))
            rank, (summaries, lost) = fits.degrees_of_freedom, fits.summaries
            return fits._replace(
                summaries=summaries,
                degrees_of_freedom=rank - lost,
                details=(jnp.full_like(rank, penalty), rank),
            )

        stacked = lax.map(under, divide(parameters["gamma"][::terms], total))
        return jax.tree.map(lambda leaf: leaf.reshape(-1, *leaf.shape[2:]), stacked)

    def traits(self, parameters: dict[str, Array], fits: Fits) -> dict[str, Any]:
        terms = parameters["terms"] + self.sample.intercept
        return {
            "name": "terms",
            "default": "loo",
            "capacity": self.slabs(terms),
            "complexity": terms + fits.degrees_of_freedom / (terms + 1),
            "cautions": self.open_ends(fits),
        }


def _limit_grid(arguments: dict[str, Any]) -> None:
    limit_columns(arguments)
    require_list("gammas")(arguments)
    gammas = _GAMMAS if arguments["gammas"] is None else len(arguments["gammas"])
    if (size := gammas * columns_in(arguments["x"])) > MOST_CANDIDATES:
        raise ValueError(
            f"terms by gammas make {size:,} candidates; the limit is {MOST_CANDIDATES:,}."
        )


@family(_limit_grid, gammas=checks.SCALE)
def terms_by_penalty_path(
    x: Numbers,
    y: Numbers,
    gammas: Numbers = None,
    *,
    intercept: bool = True,
    weights: Numbers = None,
    mask: Numbers = None,
) -> Path:
    """Ridge regression on the first k columns of x, for each k and gamma (Section VIII.6).

    A parameter is a dictionary of `terms` and `gamma`, and the terms vary fastest. The default
    criterion is leave-one-out, in closed form. The arguments are those of `ridge_path`, but that
    the default grid has 20 penalties.
    """
    sample = Sample.of(x, y, weights, mask, intercept)
    if gammas is None:
        gammas = sample.weights.sum() * Spectrum.of(sample, sample.shares).grid(_GAMMAS)
    terms = counts(sample, len(sample.centre))
    parameters = {
        "terms": jnp.tile(terms, len(gammas)),
        "gamma": jnp.repeat(gammas.astype(sample.y.dtype), len(terms)),
    }
    return _TermsByPenalty(sample).path_of(parameters)
