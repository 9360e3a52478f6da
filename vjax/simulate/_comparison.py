"""The result of comparing criteria."""

import dataclasses
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vjax import plot

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Row(NamedTuple):
    """One criterion in one setting: a problem and a sample size."""

    problem: str
    n: int
    terms: int
    noise: float
    criterion: str
    geometric_mean: float  # of the ratio of the chosen fit's excess risk to the best one's
    mean_low: float  # its 95% interval
    mean_high: float
    median: float
    quantile_95: float
    above_10: float  # shares of the trials
    above_100: float
    no_choice: float  # no score was finite; such a trial has a ratio of inf
    chosen_terms: float  # medians, like the next two
    best_terms: float
    excess_risk: float
    trials: int


@dataclasses.dataclass(frozen=True)
class Comparison:
    """The rows of a comparison of criteria: one for each setting and criterion."""

    rows: tuple[Row, ...]

    @classmethod
    def from_frame(cls, frame: "pd.DataFrame") -> "Comparison":
        """The comparison that some rows of `to_frame` make, such as those of one sample size."""
        return cls(tuple(map(Row._make, frame[list(Row._fields)].itertuples(index=False))))

    def to_frame(self) -> "pd.DataFrame":
        """The rows as a pandas data frame."""
        import pandas as pd

        return pd.DataFrame(self.rows)

    def summary(self) -> "pd.DataFrame":
        """Each criterion over all settings, best first.

        Ratios are averaged geometrically, and shares arithmetically.
        """
        table = self.to_frame().groupby("criterion", sort=False)
        averages = table.agg(
            geometric_mean=("geometric_mean", _geometric_mean),
            median=("median", _geometric_mean),
            worst_median=("median", "max"),
            quantile_95=("quantile_95", _geometric_mean),
            above_10=("above_10", "mean"),
            above_100=("above_100", "mean"),
            no_choice=("no_choice", "mean"),
        )
        return averages.sort_values("geometric_mean", kind="stable").reset_index()

    def plot(self) -> "Figure":
        """Each criterion's typical and bad ratios, in every setting and over all of them."""
        return plot.criteria(self.to_frame())

    def __repr__(self) -> str:
        table = self.summary().to_string(index=False, float_format="{:.3g}".format)
        return f"{self.heading}\n{table}"

    def _repr_html_(self) -> str:
        from html import escape

        table = self.summary().to_html(index=False, float_format="{:.3g}".format)
        return f"<p>{escape(self.heading)}</p>{table}"

    @property
    def heading(self) -> str:
        """What the summary is of."""
        first, settings = self.rows[0], len({(row.problem, row.n) for row in self.rows})
        where = f"{first.problem}, n = {first.n:,}" if settings == 1 else f"{settings} settings"
        return f"Excess risk over that of the best candidate: {where}, {first.trials:,} trials"


def _geometric_mean(values: "pd.Series") -> float:
    return float(np.exp(np.log(values).mean()))
