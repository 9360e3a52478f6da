"""A linear target of independent normal inputs."""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax._numerics import Numbers, checks, public
from vjax.problems._problem import shown
from vjax.problems._regression import NOISE, TERMS, RegressionProblem

_MOST_INPUTS = 10_000
_SLOPE = checks.Check("between -1e30 and 1e30", lambda x: abs(x) <= 1e30)


def _check_inputs(arguments: dict[str, Any]) -> None:
    shape, inputs = arguments["x"].shape, len(arguments["self"].slopes)
    if shape[-1:] != (inputs,):
        raise ValueError(f"x has shape {shape}, but the problem has {inputs} inputs.")


class GaussianLinear(RegressionProblem):
    """y = slopes . x + noise, for standard normal x. The candidates use the first few inputs.

    Args:
        terms: How many inputs the richest candidate uses.
        noise: Its standard deviation.
        slopes: By default 2/j for input j. Missing ones are 0, and any beyond `terms` belong to
            inputs that no candidate sees.

    Examples:
        >>> print(GaussianLinear(2, slopes=[3, 2, 1]).excess_risk([3, 0]))
        5.0
    """

    slopes: Numbers
    has_own_slopes: bool = eqx.field(static=True)

    def __init__(self, terms: int, noise: Numbers = 1.0, *, slopes: Numbers = None) -> None:
        terms = TERMS.accept("terms", terms)
        self.noise = NOISE.store("noise", noise, scalar=True)
        self.has_own_slopes = slopes is not None
        slopes = 2 / np.arange(1, terms + 1) if slopes is None else slopes
        slopes = _SLOPE.store("slopes", slopes)
        if slopes.ndim != 1 or not 0 < len(slopes) <= _MOST_INPUTS:
            raise ValueError(f"slopes must be a list of 1 to {_MOST_INPUTS:,} numbers.")
        pad: Any = np.pad if isinstance(slopes, np.ndarray) else jnp.pad
        self.slopes = pad(slopes, (0, max(terms - len(slopes), 0)))
        self.coefficients, self.remainder = self.slopes[:terms], (self.slopes[terms:] ** 2).sum()

    def __repr__(self) -> str:
        slopes = ""
        if self.has_own_slopes:
            more = ", ..." if len(self.slopes) > 4 else ""
            slopes = f", slopes=[{', '.join(map(shown, self.slopes[:4]))}{more}]"
        return f"GaussianLinear(terms={self.terms}, noise={shown(self.noise)}{slopes})"

    @public(prepare=_check_inputs, x=checks.ANY)
    def features(self, x: Numbers) -> Array:
        """The inputs that the candidates may use."""
        return x[..., : self.terms]

    @public(prepare=_check_inputs, x=checks.ANY)
    def truth(self, x: Numbers) -> Array:
        """The target at the rows of x."""
        return x @ self.slopes

    def _inputs(self, key: Array, n: int) -> Array:
        return jax.random.normal(key, (n, len(self.slopes)), self.slopes.dtype)
