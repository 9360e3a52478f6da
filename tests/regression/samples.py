"""Small data sets given by formulas, so that reference values can be stated for them."""

import numpy as np

from vjax import regression


def curve():
    i = np.arange(1, 31)
    x = i * (5**0.5 - 1) / 2 % 1
    return x, np.sin(2 * np.pi * x) ** 2 + 0.2 * np.sin(i**2)


def plane():
    i, j = np.arange(1, 41), np.arange(1, 7)
    x = np.cos(i[:, None] ** 2 * j + j) * (7 - j) / 3
    return x, 2 * x[:, 0] - x[:, 2] + 0.3 * np.sin(i**3)


def curve_path(x=None, y=None):
    """One shape and one set of options, so that many tests share a compilation."""
    x, y = (old if new is None else new for old, new in zip(curve(), (x, y), strict=True))
    return regression.polynomial_path(np.asarray(x, float), np.asarray(y, float), 11)
