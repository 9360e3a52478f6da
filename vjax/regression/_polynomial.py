"""Polynomials of growing degree (algorithm 12-1), in one input or several."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from vjax._numerics import Numbers, Status, checks
from vjax._numerics.orthogonal import Recurrence, Summarise, fit_columns, fit_polynomials
from vjax.regression._family import Family, Fits, law_of_x
from vjax.regression._model import Basis
from vjax.regression._sample import Sample, columns_in, family
from vjax.selection import Path

_DEGREE, _TERMS, _MOST_TERMS = 15, 120, 1000


def unfold(recurrence: Recurrence, times_t: Callable[[Array], Array], one: Array) -> Array:
    """The polynomials of a recurrence, as values or as coefficients: whatever `one` is."""

    def advance(state: tuple[Array, Array], step: Recurrence) -> tuple[tuple, Array]:
        q = step.gain * state[0]
        return (times_t(q) - step.shift * q - step.norm * state[1], q), q

    return lax.scan(advance, (one, jnp.zeros_like(one)), recurrence)[1]


def legendre_recurrence(terms: int, dtype: Any) -> Recurrence:
    """That of the polynomials that are orthonormal under the uniform law on [-1, 1]."""
    k = jnp.arange(terms, dtype=dtype)
    norm = jnp.where(k > 0, k / jnp.sqrt(abs(4 * k**2 - 1)), 1)
    return Recurrence(1 / norm, 0 * k, norm)


@functools.cache
def _powers(inputs: int, degree: int) -> np.ndarray:
    products = (
        itertools.combinations_with_replacement(range(inputs), total) for total in range(degree + 1)
    )
    factors = itertools.chain.from_iterable(products)
    return np.array([np.bincount(np.array(one, int), minlength=inputs) for one in factors])


class Polynomials(Basis):
    """Products of orthogonal polynomials in each input, by total degree."""

    scale: Array
    recurrence: Recurrence

    @property
    def powers(self) -> np.ndarray:
        """[coefficients, inputs]: the power of each input that a coefficient multiplies."""
        return _powers(self.centre.shape[-1], self.recurrence.gain.shape[-1] - 1).copy()

    def functions(self, x: Array) -> Array:
        t = (x - self.centre[:, None]) / self.scale[:, None]
        values = unfold(self.recurrence, lambda q: t * q, jnp.ones_like(t))
        if len(t) == 1:
            return values[:, 0]
        # A product has few factors other than 1, however many inputs there are.
        inputs = np.argsort(-self.powers, axis=1)[:, : max(len(values) - 1, 1)]
        return values[np.take_along_axis(self.powers, inputs, 1), inputs].prod(1)

    def combine(self, combination: Array, x: Array) -> Array:
        if len(self.centre) > 1:
            return super().combine(combination, x)
        t = (x[0] - self.centre[0]) / self.scale[0]

        def clenshaw(state: tuple[Array, Array], entry: tuple) -> tuple[tuple, None]:
            coefficient, gain, shift, norm = entry
            return (gain * (coefficient + (t - shift) * state[0] - norm * state[1]), state[0]), None

        gain, shift, norm = self.recurrence
        entries = combination, gain, shift, jnp.roll(norm, -1)
        return lax.scan(clenshaw, (0 * t, 0 * t), entries, reverse=True, unroll=4)[0][0]

    def in_users_units(self, combination: Array, offset: Array) -> Array:
        def times_t(q: Array) -> Array:
            raised = jnp.pad(q[:, :-1], ((0, 0), (1, 0)))
            return (raised - self.centre[:, None] * q) / self.scale[:, None]

        one = jnp.zeros((len(self.centre), len(self.recurrence.gain)), offset.dtype).at[:, 0].set(1)
        tables = unfold(self.recurrence, times_t, one).swapaxes(0, 1)

        def multiply(product: Array, entry: tuple[Array, Array]) -> tuple[Array, None]:
            table, powers = entry
            return product * table[powers][:, powers], None

        ones = jnp.ones(2 * combination.shape, offset.dtype)
        expansions, _ = lax.scan(multiply, ones, (tables, jnp.asarray(self.powers.T)))
        return (combination @ expansions).at[0].add(offset)

    def only(self, is_used: Array) -> "Polynomials":
        if self.mixing is not None:
            return self
        return eqx.tree_at(lambda b: b.recurrence.gain, self, self.recurrence.gain * is_used)


class _Polynomial(Family):
    default: str = eqx.field(static=True)

    def fit(self, parameters: Array, shares: Array, total: Array, summarise: Summarise) -> Fits:
        sample, degrees = self.sample, len(parameters)
        scale = 3**0.5 * jnp.where(sample.spread > 0, sample.spread, 1)  # uniform x fills [-1, 1]
        if len(scale) == 1:
            t = sample.centred[0] / scale[0]
            prefixes, recurrence, is_lost = fit_polynomials(
                t, sample.targets, shares, summarise, terms=degrees
            )
            fits = Fits.nested(prefixes, Polynomials(sample.centre, None, scale, recurrence))
            return fits._replace(details=is_lost)
        basis = Polynomials(sample.centre, None, scale, legendre_recurrence(degrees, scale.dtype))
        columns = basis.functions(sample.x)
        # A product is as uncertain as its coarsest factor.
        coarseness = jnp.where(basis.powers > 0, sample.sizes / scale, 1).max(1)
        sizes = coarseness * (1 + abs(columns) @ shares)
        prefixes, triangle = fit_columns(columns, sample.targets, shares, sizes, summarise)
        return Fits.nested(
            prefixes, dataclasses.replace(basis, mixing=triangle), self._terms(degrees) - 1
        )

    def traits(self, parameters: Array, fits: Fits) -> dict[str, Any]:
        cautions = self.last_is_edge(fits)
        if fits.details is not None:  # a symmetric target gains only from every second degree
            is_lost = jnp.pad(fits.details, (0, 2))
            cautions = jnp.where(is_lost[1:-1] | is_lost[2:], Status.LOW_PRECISION, cautions)
        return {
            "name": "degree",
            "default": self.default,
            "capacity": self.slabs(self._terms(len(parameters))),
            "cautions": cautions,
            "is_nested": True,
        }

    def _terms(self, degrees: int) -> np.ndarray:
        inputs = len(self.sample.centre)
        return np.array([math.comb(degree + inputs, inputs) for degree in range(degrees)])


def _settle_degree(arguments: dict[str, Any]) -> None:
    inputs = columns_in(arguments["x"])
    if arguments["max_degree"] is None:
        fitting = [k for k in range(_DEGREE + 1) if math.comb(k + inputs, k) <= _TERMS]
        arguments["max_degree"] = max(fitting[-1], 1)
    if (terms := math.comb(arguments["max_degree"] + inputs, inputs)) > _MOST_TERMS:
        raise ValueError(
            f"degree {arguments['max_degree']} in {inputs} inputs has {terms:,} terms, and the "
            f"limit is {_MOST_TERMS}; lower max_degree, or use ridge_path."
        )
    if inputs > 1 and arguments["interval"] is not None:
        raise ValueError("interval is for one input; with several, give unlabelled inputs.")


@family(_settle_degree, max_degree=checks.Size(0, 200))
def polynomial_path(
    x: Numbers,
    y: Numbers,
    max_degree: int | None = None,
    *,
    weights: Numbers = None,
    mask: Numbers = None,
    interval: Numbers = None,
    unlabelled: Numbers = None,
) -> Path:
    """Least-squares polynomials of each degree from 0 up.

    The default criterion is DEE given `interval` or `unlabelled`, and otherwise 5-fold
    cross-validation; ``"srm"`` gives the book's algorithm 12-1. A degree that the points cannot
    determine, or that swings too far between them to be computed, scores inf.

    Args:
        x: The inputs. With several columns, a candidate has every product up to its total degree.
        y: What was observed.
        max_degree: By default 15, or with several inputs the most that has at most 120 terms.
        weights: Inversely proportional to the variance of each y.
        mask: False for examples to leave out. Their x and y may be NaN.
        interval: (low, high), if the fit is to serve all over it equally.
        unlabelled: Inputs like those at which the fit is to serve.

    Examples:
        >>> from vjax.selection import select
        >>> x = np.arange(21)
        >>> fit = select(polynomial_path(x, 3 - 2 * x + x**2, max_degree=4))
        >>> print(fit.parameter, fit.model.coefficients.round(9), fit.model.predict(30).round(9))
        2 [ 3. -2.  1.  0.  0.] 843.0
    """
    degrees = jnp.arange((max_degree or 0) + 1)
    inputs = law_of_x(interval, unlabelled, len(degrees))
    learner = _Polynomial(Sample.of(x, y, weights, mask), "kfold" if inputs is None else "dee")
    return learner.path_of(degrees, inputs=inputs)
