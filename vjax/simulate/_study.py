"""The result of setting bounds beside the truth."""

import dataclasses
from typing import TYPE_CHECKING, NamedTuple

from vjax import plot

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Row(NamedTuple):
    """One bound at one sample size and one eta."""

    n: int
    bound: str
    statistic: str
    value: float  # the deviation allowed; for an envelope, its limit at no errors
    quantile: float  # of the same statistic; for an envelope, of the consistent one
    quantile_low: float
    quantile_high: float
    ratio: float
    violations: int
    trials: int
    verdict: str
    rate_low: float  # limits on the probability of a violation
    rate_high: float
    eta: float
    standing: str
    exact: bool  # False if some trials were only bracketed; the rate limits then allow for them
    problem: str


@dataclasses.dataclass(frozen=True)
class Study:
    """The rows of a tightness study.

    Attributes:
        rows: One for each sample size, eta and bound.
        skipped: A sentence for each bound of the catalogue that the problem could not audit.
    """

    rows: tuple[Row, ...]
    skipped: tuple[str, ...] = ()

    def to_frame(self) -> "pd.DataFrame":
        """The rows as a pandas data frame."""
        import pandas as pd

        return pd.DataFrame(self.rows)

    def plot(self) -> "Figure":
        """Each bound and the true quantile against n, with a panel per statistic."""
        return plot.tightness(self.to_frame())

    def __repr__(self) -> str:
        table = self._summary().to_string(index=False, float_format="{:.4g}".format)
        return "\n".join([self._heading(), table, *self.skipped])

    def _repr_html_(self) -> str:
        from html import escape

        table = self._summary().to_html(index=False, float_format="{:.4g}".format)
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.skipped)
        return f"<p>{escape(self._heading())}</p>{table}{notes}"

    def _heading(self) -> str:
        return f"{self.rows[0].problem}, {self.rows[0].trials:,} trials"

    def _summary(self) -> "pd.DataFrame":
        shown = ["n", "eta", "bound", "statistic", "value", "quantile", "ratio", "violations"]
        return self.to_frame()[[*shown, "verdict"]]
