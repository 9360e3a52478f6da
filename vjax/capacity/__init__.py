"""How many ways a class of rules can label n points."""

from vjax.capacity._classes import (
    Atoms,
    Boxes,
    Chain,
    Halfspaces,
    Intervals,
    Orthants,
    Rays,
    Stumps,
)
from vjax.capacity._composite import Slabs, Union
from vjax.capacity._counts import VC, Capacity, Finite, Growth, Unrestricted, of
from vjax.capacity._index import index
from vjax.capacity._nets import log_ball_net

__all__ = [
    "VC",
    "Atoms",
    "Boxes",
    "Capacity",
    "Chain",
    "Finite",
    "Growth",
    "Halfspaces",
    "Intervals",
    "Orthants",
    "Rays",
    "Slabs",
    "Stumps",
    "Union",
    "Unrestricted",
    "index",
    "log_ball_net",
    "of",
]
