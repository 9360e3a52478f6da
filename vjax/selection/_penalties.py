"""Criteria that penalise the empirical risk R by the degrees of freedom h, with q = h / n.

These are scores for squared loss, not bounds. Each is inf from h = n on.
"""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array

from vjax._numerics import Numbers, checks
from vjax._numerics.rounding import divide, epsilon, root
from vjax.selection._criterion import criterion
from vjax.selection._path import Path

_terms = criterion("terms")


def _inflated(path: Path, factor: Callable[[Array, Array], Any]) -> Array:
    """R times a factor of h and n, which may be inf."""
    h: Any = path.degrees_of_freedom
    is_open = (h < path.n * (1 - 8 * epsilon(h))) & (path.empirical_risk < jnp.inf)
    value = factor(jnp.where(is_open, h, 0), path.n)
    is_open &= value < jnp.inf
    product = jnp.where(is_open, path.empirical_risk, 0) * jnp.where(is_open, value, 0)
    return jnp.where(is_open, product, jnp.inf)


def _inverse(value: Array) -> Array:
    return divide(1, value, jnp.inf)


def _log_growth(h: Array, n: Array) -> Array:
    return h * (jnp.log(n / jnp.where(h > 0, h, 1)) + 1)


def practical_factor(h: Array, n: Array, confidence: Array) -> Array:
    """The factor of equation 12.4, in which `confidence` is -ln(eta) and any price of a search."""
    return jnp.where(h < n, _inverse(1 - root((_log_growth(h, n) + confidence) / n)), jnp.inf)


@criterion("terms", eta=checks.LEVEL)
def srm(path: Path, *, eta: Numbers = 0.05) -> Array:
    """The book's practical score (12.4): R / (1 - sqrt((h (ln(n/h) + 1) + a - ln(eta)) / n)).

    Here a is the path's `log_alternatives`. It has the shape of a bound and is none: the true risk
    often exceeds it. No candidate has a finite score below n = 6.
    """
    confidence = path.log_alternatives - jnp.log(eta)
    return _inflated(path, lambda h, n: practical_factor(h, n, confidence))


@_terms
def vm(path: Path) -> Array:
    """Vapnik's measure: `srm` with eta = 1 / sqrt(n)."""
    confidence = path.log_alternatives + jnp.log(path.n) / 2
    return _inflated(path, lambda h, n: practical_factor(h, n, confidence))


@_terms
def seb(path: Path) -> Array:
    """The smallest-eigenvalue bound.

    It is R (1 + q / (1 - sqrt((h (ln(2n/h) + 1) + 4) / n))) / (1 - q).
    """

    def factor(h: Array, n: Array) -> Array:
        eigenvalue = 1 - jnp.sqrt((_log_growth(h, 2 * n) + 4) / n)
        return jnp.where(eigenvalue > 0, (n + divide(h, eigenvalue)) / (n - h), jnp.inf)

    return _inflated(path, factor)


@criterion("inputs")
def dee(path: Path) -> Array:
    """The direct eigenvalue estimator: R (1 + mean leverage over the law of x) / (1 - q).

    It sees that a fit may swing in the gaps between the training points.
    """
    leverage: Any = path.mean_leverage
    return _inflated(path, lambda h, n: (1 + leverage) / (1 - h / n))


@_terms
def fpe(path: Path) -> Array:
    """Akaike's final prediction error: R (1 + q) / (1 - q)."""
    return _inflated(path, lambda h, n: (n + h) / (n - h))


@_terms
def gcv(path: Path) -> Array:
    """Generalised cross-validation: R / (1 - q)^2."""
    return _inflated(path, lambda h, n: (n / (n - h)) ** 2)


@_terms
def shibata(path: Path) -> Array:
    """Shibata's selector: R (1 + 2q)."""
    return _inflated(path, lambda h, n: 1 + 2 * h / n)


@_terms
def aic(path: Path) -> Array:
    """Akaike's criterion as R exp(2q). The usual form is n ln(score) + n (1 + ln(2 pi))."""
    return _inflated(path, lambda h, n: jnp.exp(2 * h / n))


@_terms
def aicc(path: Path) -> Array:
    """`aic` corrected for small samples: R exp(2 (h + 1) / (n - h - 2))."""

    def factor(h: Array, n: Array) -> Array:
        return jnp.where(n - h > 2, jnp.exp(divide(2 * (h + 1), n - h - 2)), jnp.inf)

    return _inflated(path, factor)


@_terms
def bic(path: Path) -> Array:
    """Schwarz's criterion as R n^q. The usual form is n ln(score) + n (1 + ln(2 pi))."""
    return _inflated(path, lambda h, n: n ** (h / n))


@_terms
def ebic(path: Path) -> Array:
    """Extended BIC, which also pays for a search: `bic` times exp(2 `log_alternatives` / n)."""
    return _inflated(path, lambda h, n: jnp.exp((h * jnp.log(n) + 2 * path.log_alternatives) / n))


@criterion("terms", sigma=checks.SCALE)
def cp(path: Path, *, sigma: Numbers = None) -> Array:
    """Mallows' Cp as R + 2 q sigma^2.

    Without `sigma`, the noise at the mean weight, it is estimated from the richest candidate.
    """
    h: Any = path.degrees_of_freedom
    unbiased = _inflated(path, lambda h, n: n / (n - h))
    is_open = unbiased < jnp.inf
    variance = unbiased[jnp.where(is_open, h, -1).argmax()] if sigma is None else sigma**2
    return jnp.where(is_open, path.empirical_risk + 2 * h / path.n * variance, jnp.inf)
