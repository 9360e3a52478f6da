"""Forward selection of columns, with the price of the search."""

import math
from typing import Any

import jax.numpy as jnp
from jax import Array

from vjax._numerics import Numbers, checks
from vjax._numerics.orthogonal import Summarise, fit_greedily
from vjax.regression._family import Family, Fits
from vjax.regression._linear import Linear
from vjax.regression._ranked import MOST_TERMS, counts, settle_count
from vjax.regression._sample import Sample, family
from vjax.selection import Path

_TERMS = 25


class _Stepwise(Family):
    def fit(self, parameters: Array, shares: Array, total: Array, summarise: Summarise) -> Fits:
        sample, forced = self.sample, int(self.sample.intercept)
        columns, sizes = sample.design, sample.design_sizes
        prefixes, triangle, order = fit_greedily(
            columns, sample.targets, shares, sizes, summarise, terms=len(parameters), forced=forced
        )
        basis = Linear(sample.centre, triangle, sample.intercept, order[forced:] - forced)
        return Fits.nested(prefixes, basis)

    def traits(self, parameters: Array, fits: Fits) -> dict[str, Any]:
        d, intercept = len(self.sample.centre), self.sample.intercept
        sizes = range(1 - intercept, len(parameters) + 1 - intercept)
        subsets = [math.log(math.comb(d, size)) for size in sizes]
        return {
            "name": "terms",
            "default": "srm",
            "log_alternatives": jnp.asarray(subsets, self.sample.y.dtype),
            "capacity": self.slabs(parameters + intercept),
            # Every example had its say in the search, so leverages would flatter the largest fit.
            "leave_one_out": None,
            "cautions": self.last_is_edge(fits, sizes[-1] < d),
        }


@family(settle_count("max_terms", _TERMS), max_terms=checks.Size(1, MOST_TERMS))
def stepwise_path(
    x: Numbers,
    y: Numbers,
    max_terms: int | None = None,
    *,
    intercept: bool = True,
    weights: Numbers = None,
    mask: Numbers = None,
) -> Path:
    """Add, one at a time, the column that lowers the residual most after a refit.

    The default criterion is ``"srm"``, which charges k of d columns ln C(d, k) for the search.
    Criteria that do not, such as AIC and BIC, take far too many. Cross-validation repeats the
    search in each fold. There may be more columns than examples, and their units do not matter.

    Args:
        x: [examples, inputs].
        y: What was observed.
        max_terms: The most columns to take; by default 25.
        intercept: Whether every candidate has a constant besides.
        weights: Inversely proportional to the variance of each y.
        mask: False for examples to leave out. Their x and y may be NaN.

    Examples:
        >>> import numpy as np
        >>> from vjax.selection import select
        >>> rng = np.random.default_rng(0)
        >>> x = rng.normal(size=(60, 100))
        >>> fit = select(stepwise_path(x, 3 * x[:, 7] - 2 * x[:, 42] + rng.normal(size=60)))
        >>> print(np.flatnonzero(fit.model.coefficients))
        [ 7 42]
    """
    sample = Sample.of(x, y, weights, mask, intercept)
    return _Stepwise(sample).path_of(counts(sample, max_terms or 1))
