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
from vjax.capacity._counts import VC, Capacity, Finite, Growth, Unrestricted, of
from vjax.capacity._index import index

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
    "Stumps",
    "Unrestricted",
    "index",
    "of",
]
