"""Criteria beside the best candidate, from the frame of a comparison."""

import textwrap
from typing import TYPE_CHECKING

import numpy as np

from vjax.plot._style import COLOURS, figure, literal

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_RATIO = "excess risk / that of the best candidate"
_TITLES = {"geometric_mean": "geometric mean", "quantile_95": "95% quantile"}
# Blow-ups reach 1e20, and would leave no room to tell the good criteria apart.
_LIMITS = {"geometric_mean": 100.0, "quantile_95": 1e4}
_DARKEST = 30.0


def criteria(frame: "pd.DataFrame") -> "Figure":
    """Each criterion's geometric mean and 95% quantile, in every setting and over all of them."""
    order = _best_first(frame)
    with figure(1.3 + 0.22 * len(order)) as drawn:
        panels = drawn.subplots(1, 2, sharey=True)
        for axes, column in zip(panels, _TITLES, strict=True):
            _draw_panel(axes, frame, column, order)
        panels[0].set_yticks(range(len(order)), [_label(name, 30) for name in order])
        panels[0].set_ylim(len(order) - 0.5, -0.5)
        marks = {line.get_label(): line for axes in panels for line in axes.get_lines()}
        if len(marks) > 1:
            drawn.legend(marks.values(), marks.keys(), loc="outside lower center", ncols=3)
        drawn.suptitle(_heading(frame), x=0.01, ha="left")
    return drawn


def criteria_by_setting(frame: "pd.DataFrame") -> "Figure":
    """The geometric mean ratio of each criterion in each setting. The least of a row is bold."""
    from matplotlib.colors import LogNorm

    order = _best_first(frame)
    table = frame.pivot_table("geometric_mean", ["problem", "n"], "criterion", sort=False)[order]
    values = table.to_numpy()
    labels = [f"{_label(problem, 48)}, $n$ = {n:,}" for problem, n in table.index]
    lines = max(label.count("\n") for label in labels) + 1
    with figure(1.1 + (0.1 + 0.12 * lines) * len(table)) as drawn:
        axes = drawn.add_subplot()
        shades = np.minimum(values, _DARKEST)
        axes.imshow(shades, cmap="Oranges", norm=LogNorm(1, _DARKEST), aspect="auto")
        for (row, column), value in np.ndenumerate(values):
            is_least = value == np.nanmin(values[row]) < np.inf
            axes.text(
                column,
                row,
                _short(value),
                ha="center",
                va="center",
                size=6,
                color="white" if value > _DARKEST**0.65 else "black",
                weight="bold" if is_least else "normal",
            )
        names = [_label(name, 30) for name in order]
        axes.set_xticks(range(len(order)), names, rotation=45, ha="left", rotation_mode="anchor")
        axes.set_yticks(range(len(labels)), labels, size=7)
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)
        axes.grid(False)
        drawn.suptitle(f"Geometric mean of {_RATIO}", x=0.01, ha="left")
    return drawn


def _draw_panel(axes: "Axes", frame: "pd.DataFrame", column: str, order: list[str]) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter

    values, places = frame[column].to_numpy(), frame["criterion"].map(order.index).to_numpy()
    edge = float(np.clip(values.max(), 2, _LIMITS[column]))
    overall = _overall(frame, column)[order].to_numpy()
    rows = np.arange(len(order))
    if len(frame) > len(order):
        is_on = values <= edge
        each = {"color": COLOURS[0], "alpha": 0.45, "mew": 0, "ms": 4}
        axes.plot(values[is_on], places[is_on], "o", label="one setting", **each)  # type: ignore[arg-type]
    label = "all settings" if len(frame) > len(order) else "this setting"
    is_on = overall <= edge * (1 + 1e-9)
    axes.plot(overall[is_on], rows[is_on], "D", color=COLOURS[1], ms=4.5, label=label)
    if len(beyond := np.unique(places[values > edge])):
        axes.plot([edge] * len(beyond), beyond, ">", color="0.3", ms=4, label="off the scale")
    for row, value in enumerate(overall):
        axes.text(1.01, row, _short(value), transform=axes.get_yaxis_transform(), va="center")
    axes.set(xscale="log", xlim=(edge**-0.03, edge**1.03), title=_TITLES[column], xlabel=_RATIO)
    subs = (1, 1.5, 2, 3) if edge < 5 else (1, 2, 5) if edge <= 100 else (1,)
    axes.xaxis.set_major_locator(LogLocator(subs=subs))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())


def _overall(frame: "pd.DataFrame", column: str) -> "pd.Series":
    logs = frame[column].map(np.log).groupby(frame["criterion"], sort=False)
    return logs.agg(lambda values: np.exp(values.to_numpy().mean()))


def _best_first(frame: "pd.DataFrame") -> list[str]:
    return list(_overall(frame, "geometric_mean").sort_values(kind="stable").index)


def _heading(frame: "pd.DataFrame") -> str:
    first, settings = frame.iloc[0], len(frame.drop_duplicates(["problem", "n"]))
    if settings > 1:
        return f"{settings} settings, {first['trials']:,} trials of each"
    return f"{_label(first['problem'], 70)}: $n$ = {first['n']:,}, {first['trials']:,} trials"


def _label(name: str, width: int) -> str:
    return literal(textwrap.fill(name, width))


def _short(ratio: float) -> str:
    """At most four characters, for a ratio from 1 up."""
    if not np.isfinite(ratio):
        return "∞" if ratio > 0 else ""
    if ratio >= 9999.5:
        return f"{ratio:.0e}".replace("e+0", "e").replace("e+", "e")
    return f"{ratio:.{2 if ratio < 9.995 else 1 if ratio < 99.95 else 0}f}"
