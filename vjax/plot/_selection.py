"""Scores along a path, and the choices of a batch, from the frames of a selection."""

from typing import TYPE_CHECKING, Any

import numpy as np

from vjax.plot._style import COLOURS, figure, literal

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_BARS = 60
_DECADES = 3  # above the best score; a fit that blows up would flatten all the others


def scores(frame: "pd.DataFrame", parameters: list[str], *, criterion: str = "score") -> "Figure":
    """Each candidate's score and empirical risk, against the parameter with the most values.

    A grid over two parameters has a line for each value of the other.
    """
    from matplotlib import colormaps

    across, other = _axes_of(frame, parameters)
    positions = frame.index.to_numpy() if across is None else frame[across].to_numpy()
    frame = frame.assign(position=positions).sort_values("position")
    frame = frame.replace({name: [np.inf, -np.inf] for name in ("score", "empirical_risk")}, np.nan)
    with figure(3.2) as drawn:
        axes = drawn.add_subplot(xlabel=literal(across or "candidate"), ylabel=literal(criterion))
        if other is None:
            axes.plot("position", "score", "o-", data=frame, c=COLOURS[0], label=literal(criterion))
            axes.plot(
                "position", "empirical_risk", "--", data=frame, c="0.5", label="empirical risk"
            )
        else:
            lines = list(frame.groupby(other))
            for place, (value, line) in enumerate(lines):
                is_named = place % -(-len(lines) // 10) == 0
                label = f"{literal(other)} = {value:.3g}" if is_named else None
                colour = colormaps["viridis"](0.9 * place / len(lines))
                axes.plot(line["position"], line["score"], "o-", c=colour, label=label)
        best = frame[frame["chosen"]]
        ring: dict[str, Any] = {"ms": 9, "mfc": "none", "mec": COLOURS[1], "mew": 1.5}
        axes.plot(best["position"], best["score"], "o", label="chosen", **ring)
        _scale_across(axes, positions)
        _scale_up(axes, frame["score"].dropna().to_numpy(), frame["empirical_risk"].min())
        shown = [name for name in parameters if best[name].dtype != object]
        chosen = ", ".join(f"{name} = {value:.4g}" for name in shown for value in best[name])
        axes.set_title(literal(chosen) if len(best) else "No candidate has a finite score")
        drawn.legend(loc="outside right upper")
    return drawn


def choices(frame: "pd.DataFrame", parameters: list[str], *, criterion: str = "score") -> "Figure":
    """How often each value of each parameter was chosen over a batch."""
    found = frame[frame["score"] < np.inf]
    parameters = [name for name in parameters if frame[name].dtype != object]
    with figure(3.0) as drawn:
        for place, name in enumerate(parameters, 1):
            axes = drawn.add_subplot(1, len(parameters), place, xlabel=literal(name))
            values = found[name].to_numpy()
            _scale_across(axes, values)
            axes.hist(values.astype(float), _bins(axes, values), color=COLOURS[0], rwidth=0.9)
            axes.set(axisbelow=True, ylabel="data sets" if place == 1 else "")
        missing = f"; {len(frame) - len(found):,} have no winner" if len(found) < len(frame) else ""
        title = f"Chosen by {literal(criterion)} for {len(frame):,} data sets{missing}"
        drawn.suptitle(title, x=0.01, ha="left")
    return drawn


def _axes_of(frame: "pd.DataFrame", parameters: list[str]) -> tuple[str | None, str | None]:
    """The parameter to plot against, or None for the index, and the one to draw lines for."""
    sizes = {name: frame[name].nunique() for name in parameters if frame[name].dtype != object}
    names = sorted(sizes, key=lambda name: -sizes[name])
    if names and sizes[names[0]] == len(frame):
        return names[0], None
    if len(names) > 1 and not frame.duplicated(names[:2]).any():
        whole_first = sorted(names[:2], key=lambda name: frame[name].dtype.kind == "f")
        return whole_first[0], whole_first[1]
    return None, None


def _scale_across(axes: "Axes", values: np.ndarray) -> None:
    positive = values[values > 0]
    if values.dtype.kind != "f":
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    elif len(positive) and values.min() >= 0 and positive.max() > 50 * positive.min():
        if len(positive) == len(values):
            axes.set_xscale("log")
        else:
            axes.set_xscale("symlog", linthresh=positive.min())


def _scale_up(axes: "Axes", values: np.ndarray, least_risk: float) -> None:
    if len(values) and (best := values.min()) > 0 and values.max() > 5 * best:
        low = max(min(least_risk, best), best / 100)
        axes.set(yscale="log", ylim=(low / 1.3, min(values.max(), best * 10**_DECADES) * 1.3))


def _bins(axes: "Axes", values: np.ndarray) -> Any:
    if values.dtype.kind != "f" and len(values) and np.ptp(values.astype(int)) < _MOST_BARS:
        return np.arange(int(values.min()) - 0.5, int(values.max()) + 1)
    scale = axes.xaxis.get_transform()
    places = np.unique(scale.transform(values * 1.0))
    edges = np.histogram_bin_edges(places, 30)
    # Values from one grid get a bar each, or the bins would leave false gaps between them.
    if len(places) > 1 and (step := np.diff(places).min()) * _MOST_BARS > np.ptp(places):
        edges = np.arange(places[0] - step / 2, places[-1] + step, step)
    return scale.inverted().transform(edges)
