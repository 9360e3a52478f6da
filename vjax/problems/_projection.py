"""The coefficients of a function in an orthonormal basis, by quadrature on the host."""

from collections.abc import Callable
from typing import Any

import numpy as np

Function = Callable[[Any], Any]

_NODES = 32  # in each panel
_PANELS_AT_ONCE = 128  # always so many, so that the functions compile for one shape
_MOST_PANELS = 2**13
_TOLERANCE = 1e-9  # relative to the function's norm


def project(
    target: Function, basis: Function, terms: int, interval: np.ndarray, kinks: np.ndarray
) -> tuple[np.ndarray, np.float64]:
    """The coefficients under the uniform law, and the mean square of what they leave out."""
    panels = _PANELS_AT_ONCE * (1 + (terms // 4 + len(kinks)) // _PANELS_AT_ONCE)
    previous: Any = np.inf
    while panels <= _MOST_PANELS:
        chunks = [(x, masses, _finite(target, x)) for x, masses in _rule(interval, kinks, panels)]
        coefficients = np.sum([(masses * f) @ basis(x) for x, masses, f in chunks], axis=0)
        norm = sum(masses @ f**2 for _, masses, f in chunks) ** 0.5
        current = np.append(coefficients, norm)
        if abs(current - previous).max() <= _TOLERANCE * norm:
            # Not the difference of two squared norms, which cancels for a smooth target.
            left = sum(masses @ (f - basis(x) @ coefficients) ** 2 for x, masses, f in chunks)
            return coefficients, np.float64(left)
        previous, panels = current, 2 * panels
    raise ValueError("target is too rough to integrate; list its jumps and corners in kinks.")


def _rule(interval: np.ndarray, kinks: np.ndarray, panels: int) -> list[tuple[np.ndarray, ...]]:
    """Gauss's nodes and masses in chunks. The panels narrow towards the ends, as waves do there."""
    low, width = interval[0], interval[1] - interval[0]
    # With one cut more, successive rules share no other edge beside which a jump could hide.
    cuts = np.append((kinks - low) / width, 2**-0.5)
    graded = (1 - np.cos(np.linspace(0, np.pi, panels + 1 - len(cuts)))) / 2
    edges = np.sort(np.concatenate([graded, cuts]))
    roots, weights = np.polynomial.legendre.leggauss(_NODES)
    half = np.diff(edges)[:, None] / 2
    nodes = low + width * (edges[:-1, None] + half * (roots + 1))
    shape = -1, _PANELS_AT_ONCE * _NODES
    return list(zip(nodes.reshape(shape), (half * weights).reshape(shape), strict=True))


def _finite(target: Function, x: np.ndarray) -> np.ndarray:
    values = target(x)
    if (is_bad := ~(abs(values) < 1e100)).any():
        raise ValueError(f"target is {values[is_bad][0]:g} at x = {x[is_bad][0]:g}.")
    return values
