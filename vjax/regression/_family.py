"""What all the families share: from their fits to a path, its models and its refits."""

import abc
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax._numerics import Status
from vjax._numerics.orthogonal import Prefixes, Summarise
from vjax._numerics.rounding import divide, inner, root
from vjax.capacity import Slabs
from vjax.regression._model import Basis, Model
from vjax.regression._sample import Sample
from vjax.selection import Learner, Path

_NEIGHBOURS = 4  # rows further apart than this, across a gap, are not neighbours


class Fits(NamedTuple):
    """Every candidate, fitted under some weights. Each array has a row for each."""

    summaries: Any  # of the residuals at every example, of weight 0 or not
    degrees_of_freedom: Array
    is_usable: Array
    amplitudes: Array
    variances: Array  # for weights that sum to 1
    basis: Basis  # with one row for all, or one for each run of candidates
    unseen_variance: Array | None = None
    risks: Array | None = None  # if there is a quicker way to them than from the residuals
    details: Any = None  # whatever else the family's `traits` need

    @classmethod
    def nested(cls, prefixes: Prefixes, basis: Basis, ends: np.ndarray | None = None) -> "Fits":
        """The fits on every prefix, or on those that end at `ends`."""
        terms, dtype = len(prefixes.is_new), prefixes.amplitudes.dtype
        chosen: Any = slice(None) if ends is None else ends
        variances = np.tri(terms, dtype=dtype)[chosen] * prefixes.is_new
        rank = variances.sum(1)
        return cls(
            jax.tree.map(lambda leaf: leaf[chosen], prefixes.summaries),
            rank,
            jnp.diff(rank, prepend=0) > 0,
            variances * prefixes.amplitudes,
            variances,
            for_all(basis),
        )


def for_all(shared: Any) -> Any:
    return jax.tree.map(lambda leaf: leaf[None], shared)


class Family(Learner):
    """A data set, and a way to fit candidates to it by least squares."""

    sample: Sample

    assumes: ClassVar[str] = (
        "independent normal noise, of variance inversely proportional to the weight; that the "
        "chosen terms can represent the truth; and that they were fixed before the data were seen"
    )

    @abc.abstractmethod
    def fit(self, parameters: Any, shares: Array, total: Array, summarise: Summarise) -> Fits:
        """Fit under the weights `shares * total`, where the shares sum to 1."""

    @abc.abstractmethod
    def traits(self, parameters: Any, fits: Fits) -> dict[str, Any]:
        """The fields of the path that differ between families."""

    @property
    def weights(self) -> Array:
        if self.sample.design.shape[-1] != len(self.sample.y):
            raise ValueError("a batch of ragged paths cannot be reused; select inside the batch.")
        return self.sample.weights

    def held_out_loss(self, parameters: Any, train: Array, test: Array) -> Array:
        total = train.sum()
        fits = self.fit(
            parameters, divide(train, total), total, lambda errors, _: inner(errors**2, test)
        )
        return jnp.where(fits.is_usable & (total > 0), fits.summaries, jnp.inf)

    def summary(self, residuals: Array, freedom: Array) -> tuple[Array, Array]:
        """The empirical and leave-one-out risks of one fit."""
        # An example that a fit passes through whatever its y counts as an error past any other.
        largest, shares = float(jnp.finfo(residuals.dtype).max), self.sample.shares
        left_out = inner(divide(residuals, freedom, largest**0.5 / 2) ** 2, shares)
        return inner(residuals**2, shares), jnp.where(left_out < largest**0.8, left_out, jnp.inf)

    def tidy(self, risks: Array) -> Array:
        return jnp.where(risks <= self.sample.negligible_risk, 0, risks)

    def correlation(self, model: Model) -> tuple[Array, Array]:
        scaled = root(self.weights) * (self.sample.y - model._values(self.sample.x))
        counts, n = (self.weights > 0).astype(scaled.dtype), len(scaled)
        # Written out first, or XLA tests the bounds of each element.
        rows = jax.lax.optimization_barrier(
            jnp.pad(jnp.stack([scaled, counts]), ((0, 0), (_NEIGHBOURS, 0)))
        )
        nearest = jnp.zeros_like(rows[:, :n])  # of the rows before each that count
        for start in range(_NEIGHBOURS):
            earlier = rows[:, start : start + n]
            nearest = earlier + (1 - earlier[1]) * nearest
        pairs = inner(counts, nearest[1])
        return divide(
            inner(scaled, nearest[0]) * self.sample.n, pairs * inner(scaled, scaled)
        ), pairs

    def path_of(self, parameters: Any, fits: Fits | None = None, inputs: Any = None) -> Path:
        """The path at these parameters. `inputs` are points and masses that stand for x's law."""
        sample, n = self.sample, self.sample.n
        fits = fits or self.fit(parameters, sample.shares, self.weights.sum(), self.summary)
        risks, left_out = fits.summaries
        risks = self.tidy(risks if fits.risks is None else fits.risks)
        spare = n - fits.degrees_of_freedom
        models = Model(
            basis=fits.basis,
            offset=sample.offset[None],
            amplitudes=fits.amplitudes,
            variances=fits.variances / n,
            unseen_variance=None if fits.unseen_variance is None else fits.unseen_variance / n,
            noise=root(divide(n * risks, spare)),
            mean_weight=self.weights.sum()[None] / n,
            residual_degrees=spare,
            is_flat=sample.is_flat,
            assumes=self.assumes,
        )
        risks = jnp.where(fits.is_usable & ~jnp.isnan(risks), risks, jnp.inf)
        fields = {
            "parameters": parameters,
            "empirical_risk": jnp.where(sample.status == Status.BAD_INPUT, jnp.nan, risks),
            "degrees_of_freedom": fits.degrees_of_freedom,
            "leave_one_out": jnp.where(fits.is_usable, self.tidy(left_out), jnp.inf),
            "mean_leverage": None if inputs is None else _mean_leverage(models, *inputs),
        } | self.traits(parameters, fits)
        if "cautions" in fields:  # nothing could improve on an exact fit
            fields["cautions"] = jnp.where(risks == 0, Status.OK, fields["cautions"])
        if sample.is_weighted:
            fields["capacity"] = None  # the theorems are about a plain mean
        return Path(n=n, status=sample.status, models=models, learner=self, **fields)

    def slabs(self, terms: Any) -> Slabs:
        """The capacity of a class that is linear in so many coefficients."""
        return Slabs(jnp.asarray(terms, self.sample.y.dtype))

    def last_is_edge(self, fits: Fits, can_grow: bool = True) -> Array:
        """Flag the richest candidate, if the data could bear a richer one."""
        is_last = jnp.arange(len(fits.is_usable)) == len(fits.is_usable) - 1
        return Status.AT_EDGE * (is_last & (fits.degrees_of_freedom + 2 < self.sample.n) & can_grow)


def _mean_leverage(models: Model, points: Array, masses: Array) -> Array:
    points = points.reshape(len(points), -1).astype(models.noise.dtype)
    moments = jax.lax.map(
        lambda basis: basis.orthogonal(points.T) ** 2 @ masses.astype(points.dtype), models.basis
    )
    moments = jnp.repeat(moments, len(models.variances) // len(moments), axis=0)
    return jnp.where(models.variances > 0, models.variances * moments, 0).sum(1)


def law_of_x(interval: Array | None, unlabelled: Array | None, nodes: int = 0) -> Any:
    """Points and masses: the unlabelled inputs, or else a Gauss rule for the uniform law."""
    if unlabelled is not None:
        return unlabelled, jnp.full(len(unlabelled), 1 / len(unlabelled))
    if interval is None:
        return None
    roots, masses = np.polynomial.legendre.leggauss(nodes)
    return interval[0] + (interval[1] - interval[0]) * (roots + 1) / 2, jnp.asarray(masses / 2)
