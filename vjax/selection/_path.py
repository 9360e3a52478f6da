"""A path: fitted candidates, and all that a criterion may know of them."""

import abc
from typing import Any, ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from vjax._numerics import Numbers, Status, checks, public
from vjax.capacity import Capacity


class Learner(eqx.Module):
    """The data behind a path, and the means to fit its candidates again."""

    is_continuous: ClassVar[bool] = False  # whether any positive number is a parameter

    @property
    @abc.abstractmethod
    def weights(self) -> Array:
        """Those of the examples; 0 for one that is left out."""

    @abc.abstractmethod
    def held_out_loss(self, parameters: Any, train: Array, test: Array) -> Array:
        """Fit under the weights `train`, and sum the losses under `test`; inf if a fit fails."""

    def tidy(self, risks: Array) -> Array:
        """0 for a risk that is only rounding error, so that exact fits tie."""
        return risks

    def correlation(self, model: Any) -> tuple[Array, Array] | None:
        """That of the residuals in neighbouring rows, and the number of such pairs."""
        return None

    @abc.abstractmethod
    def path_of(self, parameters: Any) -> "Path":
        """The path at these parameters."""


class Path(eqx.Module):
    """Candidates, each fitted to one data set. A field is None where it would not be true.

    Attributes:
        parameters: What tells the candidates apart: an array, or a dictionary of arrays.
        empirical_risk: Each one's mean loss, or inf if it could not be fitted.
        n: The number of examples that count.
        status: A `Status`, for the data.
        degrees_of_freedom: The number of terms, or the trace of the hat matrix.
        log_alternatives: The log of the number of fits that a search chose each candidate from.
        capacity: That of a class, fixed before the data, which holds the fit.
        leave_one_out: The leave-one-out risk, where a closed form gives it.
        cross_validation: The held-out risk, where the path was made with its own folds.
        mean_leverage: A fit's variance in units of the noise, averaged over the law of x.
        complexity: Orders the candidates from simplest to richest, if they are not so already.
        cautions: The `Status` that each candidate would have if it were chosen, such as
            ``AT_EDGE`` for one beyond which the range could be widened.
        is_nested: Whether each candidate is least squares on more terms than the last.
        name: What the parameter is called.
        default: The criterion that `select` uses if given none.
    """

    parameters: Any
    empirical_risk: Array
    n: Array
    status: Array
    name: str = eqx.field(static=True)
    default: str = eqx.field(static=True)
    degrees_of_freedom: Array | None = None
    log_alternatives: Numbers = 0.0
    capacity: Capacity | None = None
    leave_one_out: Array | None = None
    cross_validation: Array | None = None
    mean_leverage: Array | None = None
    complexity: Array | None = None
    cautions: Array | None = None
    is_nested: bool = eqx.field(static=True, default=False)
    # Each array has a row for every candidate, for every run of equally many, or one for all.
    models: Any = eqx.field(default=None, repr=False)
    learner: Learner | None = eqx.field(default=None, repr=False)

    @property
    def size(self) -> int:
        """The number of candidates."""
        return self.empirical_risk.shape[-1]

    def model(self, index: Numbers) -> Any:
        """The fitted model of one candidate; NaN throughout if it could not be fitted."""
        require_one(self)
        index = checks.whole(-self.size, self.size - 1).accept("index", index)
        return _model(self.models, self.empirical_risk, index)


def require_one(path: Any) -> None:
    if not isinstance(path, Path):
        raise ValueError(
            f"expected a path, such as regression.polynomial_path's; got {path!r:.60}."
        )
    if path.empirical_risk.ndim != 1:
        raise ValueError("this is a batch of paths; use each inside the function that is batched.")


@public()
def _model(models: Any, risks: Array, index: Array) -> Any:
    index = index.astype(jnp.int32) % len(risks)
    return row(models, index, len(risks), risks[index] < jnp.inf)


def row(stacked: Any, index: Array, size: int, is_valid: Array) -> Any:
    """One candidate's share of stacked arrays. If it is not valid, floats become NaN."""

    def pick(leaf: Any) -> Any:
        if not eqx.is_array(leaf):
            return leaf
        picked = leaf[index // (size // len(leaf))] if len(leaf) > 1 else leaf[0]
        return jnp.where(is_valid, picked, jnp.nan) if eqx.is_inexact_array(leaf) else picked

    return jax.tree.map(pick, stacked)


def as_grid(name: str, grid: Any) -> Any:
    """Lists become arrays, which must share a first axis with an entry for each candidate."""

    if isinstance(grid, list) and grid and all(isinstance(one, dict) for one in grid):
        grid = jax.tree.map(lambda *values: list(values), *grid)

    def is_list(node: Any) -> bool:
        return isinstance(node, list | range)

    grid = jax.tree.map(lambda leaf: checks.as_array(name, leaf), grid, is_leaf=is_list)
    lengths = {leaf.shape[:1] for leaf in jax.tree.leaves(grid)}
    if len(lengths) != 1 or lengths & {(), (0,)}:
        raise ValueError(
            f"{name} must be a list, or a pytree of equally long lists, with an entry for each "
            "candidate. selection.grid makes one of every combination."
        )
    return grid


def _line_up(arguments: dict[str, Any]) -> None:
    shape = arguments["empirical_risk"].shape
    if len(shape) != 1 or not shape[0]:
        raise ValueError(f"empirical_risk must have a value for each candidate, got shape {shape}.")
    if arguments["parameters"] is not None:
        arguments["parameters"] = as_grid("parameters", arguments["parameters"])
    for name, value in arguments.items():
        for leaf in filter(eqx.is_array, jax.tree.leaves(value)):
            if leaf.shape[:1] != shape and (leaf.ndim or name == "models"):
                raise ValueError(f"{name} has shape {leaf.shape} for {shape[0]} candidates.")


@public(
    prepare=_line_up,
    empirical_risk=checks.NON_NEGATIVE,
    n=checks.SAMPLE_SIZE,
    degrees_of_freedom=checks.SCALE,
    log_alternatives=checks.SCALE,
)
def structure(
    empirical_risk: Numbers,
    *,
    n: Numbers,
    degrees_of_freedom: Numbers = None,
    capacity: Capacity | None = None,
    log_alternatives: Numbers = 0.0,
    parameters: Any = None,
    models: Any = None,
) -> Path:
    """The path of candidates that you have fitted yourself, simplest first (Section VIII.1).

    Its default criterion is AICc.

    Args:
        empirical_risk: Each candidate's mean loss on the sample.
        n: The sample size.
        degrees_of_freedom: Each one's number of terms, for the regression criteria.
        capacity: That of each one's class, such as ``capacity.VC([1, 2, 3])``, for `guaranteed`.
        log_alternatives: The log of the number of fits that each was the best of.
        parameters: What a selection reports; by default, the index.
        models: Any pytree with a leading axis of candidates.

    Examples:
        >>> from vjax import bounds, capacity, selection
        >>> path = structure([0.3, 0.1, 0.09], n=1000, capacity=capacity.VC([1, 3, 9]))
        >>> selection.select(path, "guaranteed", bound=bounds.hypergeometric)
        Selection(index=1, guaranteed=0.193, status=OK)
    """
    risks = empirical_risk.astype(jnp.result_type(empirical_risk, float))
    if degrees_of_freedom is not None:
        degrees_of_freedom = jnp.broadcast_to(degrees_of_freedom, risks.shape).astype(risks.dtype)
    return Path(
        jnp.arange(len(risks)) if parameters is None else parameters,
        risks,
        n.astype(risks.dtype),
        jnp.where(jnp.isnan(risks + n).any(), Status.BAD_INPUT, Status.OK),
        name="index" if parameters is None else "parameter",
        default="aicc",
        degrees_of_freedom=degrees_of_freedom,
        log_alternatives=log_alternatives,
        capacity=capacity,
        models=models,
    )
