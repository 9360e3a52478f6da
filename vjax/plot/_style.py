"""The look that every figure shares."""

import contextlib
import functools
import io
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours first, which readers with any colour vision can tell apart.
COLOURS = [
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#7F7F7F",
    "#EE3377",
    "#999933",
    "#332288",
]
MARKERS = "osD^vP<>Xh"
WIDTH = 7.0  # inches: two columns of a paper

_STYLE = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "0.92",
    "legend.fontsize": 7,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 3,
}


@contextlib.contextmanager
def figure(height: float) -> Iterator["Figure"]:
    """A figure outside pyplot's global state, and the style in which to draw on it."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(_STYLE):  # type: ignore[arg-type]
        drawn = Figure(figsize=(WIDTH, height), layout="constrained")
        # Without pyplot, a notebook would not know how to show it.
        vars(drawn)["_repr_png_"] = functools.partial(_png, drawn)
        yield drawn


def _png(drawn: "Figure") -> bytes:
    buffer = io.BytesIO()
    drawn.savefig(buffer, format="png", dpi=130)
    return buffer.getvalue()


def literal(text: str) -> str:
    """Keep Matplotlib from reading a user's name as mathematics."""
    return text.replace("$", r"\$")
