"""Cubic splines with more and more equally spaced knots (algorithm 12-2)."""

import dataclasses
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array, lax

from vjax._numerics import Numbers, checks, public
from vjax._numerics.orthogonal import Summarise, fit_columns
from vjax._numerics.splines import b_splines, fundamental_values, structure_element
from vjax.regression._family import Family, Fits, law_of_x
from vjax.regression._linear import beside_constant
from vjax.regression._model import Basis
from vjax.regression._ranked import MOST_TERMS
from vjax.regression._sample import Sample, columns_in, family, with_constant
from vjax.selection import Path

_TERMS, _TERMS_IN_ALL = 20, 100


class Splines(Basis):
    """The constant, and the B-splines of each input on `cells` equal cells of its range."""

    width: Array
    cells: Array
    size: int = eqx.field(static=True)  # room for the B-splines of the richest candidate

    @property
    def knots(self) -> Array:
        """The knots, ends included, and then NaN. With several inputs there is a row for each."""
        return _knots(self)

    def functions(self, x: Array) -> Array:
        values = b_splines(
            (x - self.centre[:, None]) / self.width[:, None] + 0.5, self.cells, self.size
        )
        return with_constant(values.swapaxes(0, 1).reshape(-1, x.shape[1]), True)

    def in_users_units(self, combination: Array, offset: Array) -> Array:
        each = combination[1:].reshape(-1, self.size).at[0].add(combination[0] + offset)
        values = jax.vmap(fundamental_values, (0, None, 0))(each, self.cells, self.width)
        return values[0] if len(values) == 1 else values


@public()
def _knots(basis: Splines) -> Array:
    places = jnp.arange(basis.size - 2) / basis.cells[..., None, None]
    knots = basis.centre[..., None] + basis.width[..., None] * (places - 0.5)
    knots = jnp.where(places <= 1, knots, jnp.nan)
    return knots[..., 0, :] if knots.shape[-2] == 1 else knots


class _Spline(Family):
    centre: Array
    width: Array
    has_interval: bool = eqx.field(static=True)

    def fit(self, parameters: Array, shares: Array, total: Array, summarise: Summarise) -> Fits:
        sample, most, inputs = self.sample, len(parameters), len(self.centre)

        def element(terms: Array) -> Fits:
            cells, span = structure_element(terms, most, shares.dtype)
            basis = Splines(self.centre, None, self.width, cells, len(span))
            span = beside_constant(jnp.kron(jnp.eye(inputs, dtype=span.dtype), span), True)
            columns = span.T @ basis.functions(sample.x)
            sizes = jnp.full(len(columns), 1 + (cells * sample.sizes / self.width).max())
            prefixes, triangle = fit_columns(columns, sample.targets, shares, sizes, summarise)
            rank = prefixes.is_new.sum().astype(shares.dtype)
            # Among several inputs, one with few distinct values may fall short without harm.
            is_usable = rank == terms if inputs == 1 else rank >= terms
            return Fits(
                jax.tree.map(lambda leaf: leaf[-1], prefixes.summaries),
                rank,
                is_usable,
                prefixes.amplitudes,
                prefixes.is_new.astype(shares.dtype),
                dataclasses.replace(basis, mixing=span @ triangle),
            )

        return lax.map(element, parameters)

    def traits(self, parameters: Array, fits: Fits) -> dict[str, Any]:
        terms = 1 + len(self.centre) * (parameters - 1)
        return {
            "name": "terms",
            "default": "srm",
            # Knots that the data have placed were not fixed beforehand.
            "capacity": self.slabs(terms) if self.has_interval else None,
            "cautions": self.last_is_edge(fits),
        }


def _settle_terms(arguments: dict[str, Any]) -> None:
    inputs = columns_in(arguments["x"])
    if arguments["max_terms"] is None:
        arguments["max_terms"] = min(_TERMS, max(1 + _TERMS_IN_ALL // inputs, 2))
    if (terms := 1 + inputs * (arguments["max_terms"] - 1)) > MOST_TERMS:
        raise ValueError(f"these splines have {terms:,} terms in all; the limit is {MOST_TERMS}.")


@family(_settle_terms, max_terms=checks.Size(1, 200))
def spline_path(
    x: Numbers,
    y: Numbers,
    max_terms: int | None = None,
    *,
    weights: Numbers = None,
    mask: Numbers = None,
    interval: Numbers = None,
    unlabelled: Numbers = None,
) -> Path:
    """Least-squares cubic splines with h terms, for each h from 1 up.

    Up to h = 4 these are the polynomials of degree h - 1, and then they have h - 4 equally spaced
    interior knots. The default criterion is ``"srm"``. A candidate whose knots leave too few
    points between them scores inf. Beyond the ends, a spline follows its outermost cubics.

    Args:
        x: The inputs. With several columns, a candidate is a sum of one such spline in each.
        y: What was observed.
        max_terms: By default 20, or fewer to keep several inputs to 100 terms in all.
        weights: Inversely proportional to the variance of each y.
        mask: False for examples to leave out. Their x and y may be NaN.
        interval: (low, high), over which the knots are spread; by default, the range of x.
        unlabelled: Inputs like those at which the fit is to serve, for DEE.

    Examples:
        >>> import numpy as np
        >>> from vjax.selection import select
        >>> x = np.linspace(0, 6, 100)
        >>> model = select(spline_path(x, np.sin(x) + 0.01 * np.sin(np.arange(100) ** 2))).model
        >>> print(model.derivative(np.pi).round(1))
        -1.0
    """
    sample = Sample.of(x, y, weights, mask)
    low, high = (sample.x.min(1), sample.x.max(1)) if interval is None else interval
    low, high = (
        jnp.broadcast_to(end, sample.centre.shape).astype(sample.y.dtype) for end in (low, high)
    )
    width = jnp.where(high > low, high - low, jnp.where(low == 0, 1, abs(low)))
    learner = _Spline(sample, low + (high - low) / 2, width, interval is not None)
    terms = jnp.arange(1, (max_terms or 1) + 1)
    inputs = law_of_x(interval if len(width) == 1 else None, unlabelled, 8 * len(terms))
    return learner.path_of(terms, inputs=inputs)
