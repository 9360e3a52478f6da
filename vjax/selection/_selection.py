"""The result of a selection, for one data set or a batch, and how it shows itself."""

from typing import TYPE_CHECKING, Any

import equinox as eqx
import jax
import numpy as np
from jax import Array

from vjax import plot
from vjax._numerics import Status

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Selection(eqx.Module):
    """The chosen candidate, with the evidence. From `vjax.batch`, every array has a leading axis.

    Attributes:
        index: The winner's place on the path; -1 if no candidate has a finite score.
        parameter: Its degree, gamma or the like; NaN or -1 if there is no winner.
        score: Its score.
        status: A `Status`. ``Status(fit.status).advice`` says what to do about it.
        model: Its fitted model; NaN throughout if there is no winner.
        scores: Those of all the candidates.
        parameters: Those of all the candidates.
        empirical_risk: That of all the candidates.
        degrees_of_freedom: Those of all the candidates, if the path has them.
        correlation: That of the winner's residuals in neighbouring rows, if it has residuals.
        name: What the parameter is called.
        criterion: What the scores are called.
        is_bound: Whether the scores are proved limits on the risk. Otherwise they only rank the
            candidates, and the winner's is too low as an estimate of its risk.
    """

    index: Array
    parameter: Any
    score: Array
    status: Array
    model: Any
    scores: Array
    parameters: Any
    empirical_risk: Array
    degrees_of_freedom: Array | None
    correlation: Array | None
    name: str = eqx.field(static=True)
    criterion: str = eqx.field(static=True, default="score")
    is_bound: bool = eqx.field(static=True, default=False)

    def __getitem__(self, members: Any) -> "Selection":
        """Some of a batch, by index, slice or mask."""
        if not np.ndim(self.index):
            raise TypeError("this is the selection for one data set, not a batch.")
        return jax.tree.map(lambda leaf: leaf[members] if eqx.is_array(leaf) else leaf, self)

    def to_frame(self, index: Any = None) -> "pd.DataFrame":
        """A row for each candidate or, for a batch, for each data set.

        Args:
            index: Labels for the rows, such as the `index` of what `vjax.pack` made.
        """
        import pandas as pd

        columns: dict[str, Any]
        if np.ndim(self.index) > 1:
            raise ValueError("this is a batch of batches; take one of them first.")
        if np.ndim(self.index):
            status = pd.Categorical.from_codes(np.asarray(self.status), [s.name for s in Status])
            columns = self._named(self.parameter) | {"score": self.score}
            columns["status"] = status.remove_unused_categories()
        else:
            columns = self._named(self.parameters) | {
                "degrees_of_freedom": self.degrees_of_freedom,
                "empirical_risk": self.empirical_risk,
                "score": self.scores,
                "chosen": np.arange(len(self.scores)) == int(self.index),
            }
        cells = {name: _cells(values) for name, values in columns.items() if values is not None}
        return pd.DataFrame(cells, index=index)

    def plot(self) -> "Figure":
        """The scores along the path or, for a batch, how often each parameter was chosen."""
        parameters = sorted(self._named(self.parameters), key=lambda name: name != self.name)
        if np.ndim(self.index):
            return plot.choices(self.to_frame(), parameters, criterion=self.criterion)
        return plot.scores(self.to_frame(), parameters, criterion=self.criterion)

    def _named(self, parameters: Any) -> dict[str, Any]:
        leaves = jax.tree.leaves_with_path(parameters)
        return {
            jax.tree_util.keystr(keys, simple=True, separator=".") or self.name: leaf
            for keys, leaf in leaves
        }

    def __repr__(self) -> str:
        if not eqx.is_array(self.index) or isinstance(self.index, jax.core.Tracer):
            return super().__repr__()
        if np.ndim(self.index):
            counts = zip(*np.unique(np.asarray(self.status), return_counts=True), strict=True)
            shown = ", ".join(f"{count:,} {Status(code).name}" for code, count in counts)
            return f"Selection({np.size(self.index):,} data sets by {self.criterion}: {shown})"
        values = self._named(self.parameter) | {self.criterion: self.score}
        shown = ", ".join(
            f"{name}={np.asarray(value).tolist() if np.ndim(value) else format(value, '.4g')}"
            for name, value in values.items()
        )
        return f"Selection({shown}, status={Status(int(self.status)).name})"


def _cells(values: Any) -> Any:
    if not eqx.is_array(values):
        return values
    return np.asarray(values) if values.ndim == 1 else list(np.asarray(values))
