"""One regression data set: its checks, its centre, and whether its precision will do."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array, lax

from vjax._numerics import Status, checks, public
from vjax._numerics.examples import MASK, combined_weights, filled, known_counts, require_examples
from vjax._numerics.rounding import divide, epsilon, inner


def with_constant(rows: Array, intercept: bool) -> Array:
    """Put a 1, or a row of them, in front."""
    return (
        jnp.concatenate([jnp.ones((1, *rows.shape[1:]), rows.dtype), rows]) if intercept else rows
    )


def _largest(like: Array) -> float:
    """A size up to which, and down to the inverse of which, squares are safe."""
    return float(jnp.finfo(like.dtype).max) ** 0.4


class Sample(eqx.Module):
    """Examples. Those that are left out have weight 0 and harmless values."""

    design: Array  # [terms, examples]: the constant, if there is an intercept, and centred x
    y: Array
    weights: Array
    centre: Array  # of each column of x; 0 without an intercept
    spread: Array  # the root mean square distance from it
    offset: Array  # the same two for y
    y_spread: Array
    intercept: bool = eqx.field(static=True)
    is_flat: bool = eqx.field(static=True)  # x came without an axis for its one column
    is_weighted: bool = eqx.field(static=True)

    @classmethod
    def of(
        cls, x: Array, y: Array, weights: Array | None, mask: Array | None, intercept: bool = True
    ) -> "Sample":
        floats = [a for a in (x, y) if jnp.issubdtype(a.dtype, jnp.floating)]
        dtype = jnp.promote_types(jnp.result_type(*floats, float), jnp.float32)
        combined = combined_weights(len(y), weights, mask).astype(dtype)
        matrix, y = x.reshape(len(x), -1).astype(dtype), y.astype(dtype)
        if weights is not None or mask is not None:
            matrix, y = filled(matrix, combined > 0), filled(y, combined > 0)
        if matrix.shape[1] > 1:
            # Under vmap, XLA would copy each matrix into a shape of its own for shared weights.
            combined += 0 * lax.stop_gradient(matrix[:, 0])
        shares = divide(combined, combined.sum())

        def located(values: Array) -> tuple[Array, Array, Array]:
            # No result depends on the centre or the spread, and so no derivative does.
            mean = lax.stop_gradient(inner(values, shares))
            centred = with_constant(values - mean[:, None] * intercept, intercept)
            centred = lax.optimization_barrier(centred)  # or XLA works it out again for each use
            squares, error = (
                lax.stop_gradient(inner(rows, shares))[int(intercept) :]
                for rows in (centred**2, centred)
            )
            # Of a constant, nothing is left but the rounding error of its mean.
            is_constant = error**2 * intercept > (1 - epsilon(y) ** 0.5) * squares
            spread = jnp.where(is_constant, 0, jnp.sqrt(squares))
            has_underflowed = (squares == 0) & (abs(mean) < 1 / _largest(y))
            return centred, mean * intercept, jnp.where(has_underflowed, abs(mean), spread)

        (design, centre, spread), (_, offset, y_spread) = located(matrix.T), located(y[None])
        flags = intercept, x.ndim == 1, weights is not None
        return cls(design, y, combined, centre, spread, offset[0], y_spread[0], *flags)

    def reweighted(self, weights: Array) -> "Sample":
        """The same examples under other weights, centred afresh."""
        arrays = Sample.of(self.x.T, self.y, weights, None, self.intercept)
        return jax.tree.unflatten(jax.tree.structure(self), jax.tree.leaves(arrays))

    @property
    def centred(self) -> Array:
        return self.design[int(self.intercept) :]

    @property
    def x(self) -> Array:
        """[inputs, examples]."""
        return self.centred + self.centre[:, None]

    @property
    def n(self) -> Array:
        return (self.weights > 0).sum().astype(self.y.dtype)

    @property
    def shares(self) -> Array:
        """The weights, made to sum to 1."""
        return divide(self.weights, self.weights.sum())

    @property
    def targets(self) -> Array:
        return self.y - self.offset

    @property
    def sizes(self) -> Array:
        """How large each column's values are, which sets their rounding errors."""
        return abs(self.centre) + self.spread

    @property
    def design_sizes(self) -> Array:
        return with_constant(self.sizes, self.intercept)

    @property
    def negligible_risk(self) -> Array:
        """The mean squared residual that rounding alone can leave."""
        return (epsilon(self.y) * (2 * abs(self.offset) + 64 * self.y_spread)) ** 2

    @property
    def status(self) -> Array:
        centres, spreads = (
            jnp.append(self.centre, self.offset),
            jnp.append(self.spread, self.y_spread),
        )
        total = self.weights.sum()
        is_good = jnp.isfinite(centres).all() & (total > 0) & (total < jnp.inf)
        steps, largest = epsilon(self.y) * abs(centres), _largest(self.y)
        is_coarse = (steps > 1e-3 * spreads) | (spreads > largest) | (spreads < 1 / largest)
        # A constant is fine, unless it may be a run of timestamps that were all rounded to one.
        is_coarse = jnp.where(spreads > 0, is_coarse, steps > 1).any()
        status = jnp.where(is_coarse, Status.LOW_PRECISION, Status.OK)
        return jnp.where(is_good, status, Status.BAD_INPUT).astype(jnp.int32)


def family(prepare: Callable[[dict], None] | None = None, **options: checks.Check) -> Any:
    """`public` for a function of `x`, `y`, `weights` and `mask`."""

    def check(arguments: dict[str, Any]) -> None:
        x, y = arguments["x"], arguments["y"]
        if x.ndim not in (1, 2) or 0 in x.shape[1:]:
            raise ValueError(f"x must have shape (examples,) or (examples, inputs), got {x.shape}.")
        if y.ndim != 1:
            raise ValueError(
                f"y must have one value for each example, got shape {y.shape}. Flatten a column; "
                "for several targets or data sets, use vjax.batch."
            )
        require_examples(arguments, "x", "y")
        if (counts := known_counts(arguments, len(y))) is not None:
            checks.require(
                counts.sum() > 1, "there is one example, and a choice needs at least two."
            )
        for name in arguments.keys() & {"intercept", "orthonormal"}:
            arguments[name] = checks.flag(name, arguments[name])
        rows = arguments.get("unlabelled")
        if rows is not None and (rows.shape[1:] != x.shape[1:] or not rows.ndim or not len(rows)):
            raise ValueError(f"unlabelled has shape {rows.shape}; give it rows like those of x.")
        if (interval := arguments.get("interval")) is not None:
            check_interval(interval)
        if prepare:
            prepare(arguments)

    shared = {"x": checks.ANY, "y": checks.ANY, "weights": checks.SCALE, "mask": MASK}
    shared |= {"unlabelled": checks.FINITE, "interval": checks.FINITE}
    return public(prepare=check, elementwise=False, **shared, **options)


def check_interval(interval: Any) -> None:
    if interval.shape != (2,):
        raise ValueError(f"interval must be a pair (low, high), got shape {interval.shape}.")
    checks.require(interval[0] < interval[1], "interval must be (low, high) with low below high.")


def columns_in(x: Any) -> int:
    return x.shape[1] if x.ndim > 1 else 1
