"""Bounds beside the simulated truth, from the frame of a tightness study."""

from typing import TYPE_CHECKING, Any

from vjax.plot._style import COLOURS, MARKERS, figure, literal

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Broad and underneath, so that a bound which is exact still shows on top of it.
_TRUTH: dict[str, Any] = {"color": "black", "lw": 3, "marker": "o", "ms": 5, "zorder": 1.9}
_TITLES = {
    "two_sided": r"two-sided: $\sup\,|R-\nu|$",
    "one_sided": r"one-sided: $\sup\,(R-\nu)$",
    "relative": r"relative: $\sup\,(R-\nu)/\sqrt{R}$",
    "consistent": r"consistent: $\sup\,\{R:\nu=0\}$",
}


def tightness(frame: "pd.DataFrame") -> "Figure":
    """Each bound and the true quantile against n, with a panel for each statistic and eta.

    Envelopes appear at no errors, with the consistent statistic. A red cross marks a violation.
    """
    from matplotlib.ticker import LogLocator, NullFormatter

    panels = _panels(frame)
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    with figure(0.3 + 3.1 * rows) as drawn:
        for place, (title, panel) in enumerate(panels, 1):
            axes = drawn.add_subplot(rows, columns, place, xscale="log", yscale="log")
            _draw_panel(axes, panel)
            axes.set(title=title, xlabel="sample size $n$")
            axes.set_ylabel("deviation" if (place - 1) % columns == 0 else "")
            axes.yaxis.set_major_formatter("{x:g}")
            low, high = axes.get_ylim()
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,)))
            axes.yaxis.set_minor_formatter(NullFormatter())
            if panel["n"].nunique() == 1:
                axes.set_xticks([panel["n"].iloc[0]], [f"{panel['n'].iloc[0]:,}"])
                axes.set_xticks([], minor=True)
        drawn.suptitle(_heading(frame), x=0.01, ha="left")
    return drawn


def ratios(frame: "pd.DataFrame") -> "Figure":
    """Each bound over the true quantile, at each problem's largest n and least eta."""
    from matplotlib.ticker import LogLocator, NullFormatter

    frame = frame[frame["n"] == frame.groupby("problem")["n"].transform("max")]
    is_one_size = frame["n"].nunique() == 1
    frame = frame[frame["eta"] == frame["eta"].min()]
    known = frame.dropna(subset="ratio")
    order = list(known.groupby("bound")["ratio"].median().sort_values().index)
    with figure(1.3 + 0.2 * len(order) + 0.08 * frame["problem"].nunique()) as drawn:
        axes = drawn.add_subplot(xscale="log", xlabel="bound / true quantile of its own statistic")
        axes.axvline(1, color="black")
        lines, labels = [], []
        for number, (problem, rows) in enumerate(known.groupby("problem", sort=False)):
            places = [order.index(name) for name in rows["bound"]]
            lines += axes.plot(rows["ratio"], places, ls="", ms=4.5, alpha=0.85, **_look(number))
            size = "" if is_one_size else f", $n$ = {rows['n'].iloc[0]:,}"
            labels.append(literal(problem) + size)
        axes.set_yticks(range(len(order)), map(literal, order))
        axes.invert_yaxis()
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
        size = f"$n$ = {frame['n'].iloc[0]:,}, " if is_one_size else ""
        axes.set_title(rf"{size}$\eta$ = {frame['eta'].iloc[0]:g}")
        if lines:
            drawn.legend(lines, labels, loc="outside lower center", ncols=2)
        else:
            _say_no_truth(axes)
    return drawn


def _panels(frame: "pd.DataFrame") -> list[tuple[str, "pd.DataFrame"]]:
    if frame["problem"].nunique() != 1:
        raise ValueError("plot one problem at a time: select its rows by the problem column.")
    compared = frame["statistic"].replace("envelope", "consistent")
    several = frame["eta"].nunique() > 1
    return [
        (title + (rf", $\eta$ = {eta:g}" if several else ""), panel.sort_values("n", kind="stable"))
        for statistic, title in _TITLES.items()
        for eta, panel in frame[compared == statistic].groupby("eta", sort=False)
    ]


def _heading(frame: "pd.DataFrame") -> str:
    first = frame.iloc[0]
    eta = rf"$\eta$ = {first['eta']:g}, " if frame["eta"].nunique() == 1 else ""
    return f"{literal(first['problem'])}: {eta}{first['trials']:,} trials"


def _draw_panel(axes: "Axes", panel: "pd.DataFrame") -> None:
    lines: list[Any] = []
    labels = []
    # Colours follow the order of the frame, so a bound keeps its own from figure to figure.
    named = enumerate(panel.groupby("bound", sort=False))
    for number, (name, rows) in sorted(named, key=lambda item: -item[1][1]["value"].iloc[-1]):
        style = "-" if rows["standing"].iloc[0] == "proved" else "--"
        lines += axes.plot(rows["n"], rows["value"], ls=style, **_look(number))
        labels.append(literal(name))
    truth = panel[panel["quantile"] > 0].drop_duplicates("n")
    if len(truth):
        axes.fill_between(truth["n"], truth["quantile_low"], truth["quantile_high"], color="0.75")
        lines += axes.plot(truth["n"], truth["quantile"], **_TRUTH)
        labels.append("true quantile")
    else:
        _say_no_truth(axes)
    if len(violated := panel[panel["verdict"] == "violated"]):
        lines += axes.plot(violated["n"], violated["value"], "x", color="red", ms=7)
        labels.append("violated")
    if (top := axes.get_ylim()[1]) > 1:
        lines.append(axes.axhspan(1, top, color="0.94", zorder=0))
        labels.append("vacuous")
        axes.set_ylim(top=top)
    axes.legend(lines, labels, loc="upper left", bbox_to_anchor=(-0.05, -0.22), ncols=2)


def _say_no_truth(axes: "Axes") -> None:
    text = "the true quantile is 0,\nor needs more trials"
    axes.text(0.03, 0.04, text, transform=axes.transAxes, color="0.4", fontsize=7)


def _look(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}
