"""What every regression problem offers: samples, and the exact excess risk of any fit."""

import abc
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array, lax

from vjax import regression
from vjax._numerics import Numbers, checks, public
from vjax.selection import Path

TERMS = checks.Size(1, 1000)
NOISE = checks.Check("a standard deviation from 0 to 1e30", lambda x: (x >= 0) & (x <= 1e30))
SAMPLE_SIZE = checks.Size(2, 1e8)


class Candidates(NamedTuple):
    """The fits to one sample, and the exact excess risk of each: inf if it could not be fitted."""

    path: Path
    excess_risks: Array


def _check_coefficients(arguments: dict[str, Any]) -> None:
    shape, terms = arguments["coefficients"].shape, arguments["self"].terms
    if shape[-1:] != (terms,):
        raise ValueError(f"coefficients has shape {shape}, but the problem has {terms} terms.")


class RegressionProblem(eqx.Module):
    """y is a target plus normal noise, and the candidates use the first few of a list of terms.

    The terms are orthonormal under the law of x, so Parseval's identity gives every risk.

    Attributes:
        noise: Its standard deviation.
        coefficients: Those of the best approximation to the target.
        remainder: The mean square of what that approximation leaves out.
    """

    noise: Numbers
    coefficients: Numbers
    remainder: Numbers

    @property
    def terms(self) -> int:
        """The number of terms in the richest candidate."""
        return self.coefficients.shape[-1]

    @abc.abstractmethod
    def features(self, x: Numbers) -> Array:
        """The values of the terms at x, along the last axis."""

    @abc.abstractmethod
    def truth(self, x: Numbers) -> Array:
        """The target at x."""

    @abc.abstractmethod
    def _inputs(self, key: Array, n: int) -> Array:
        """The x of one sample."""

    @public(n=SAMPLE_SIZE)
    def sample(self, key: Array, *, n: int) -> tuple[Array, Array]:
        """The x and y of n examples."""
        for_x, for_noise = jax.random.split(key)
        x = self._inputs(for_x, n)
        return x, self.truth(x) + self.noise * jax.random.normal(for_noise, (n,), x.dtype)

    @public(prepare=_check_coefficients, coefficients=checks.ANY)
    def excess_risk(self, coefficients: Numbers) -> Array:
        """The mean squared distance from the target to a combination of the terms."""
        return ((coefficients - self.coefficients) ** 2).sum(-1) + self.remainder

    @public(n=SAMPLE_SIZE)
    def candidates(self, key: Array, *, n: int) -> Candidates:
        """Least squares on the first 1, 2, ... terms, for the sample of this key."""
        x, y = self.sample(key, n=n)
        path = regression.basis_path(self.features(x), y, intercept=False, orthonormal=True)
        # One at a time, since each model holds a square matrix.
        fitted = lax.map(lambda index: path.model(index).coefficients, jnp.arange(path.size))
        is_failed = path.empirical_risk == jnp.inf
        return Candidates(path, jnp.where(is_failed, jnp.inf, self.excess_risk(fitted)))
