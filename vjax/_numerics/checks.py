"""Conditions on arguments. A concrete bad value raises; a traced one becomes NaN."""

import dataclasses
import difflib
import math
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

# Anything array-like in a caller's hands, and always an array inside a public function.
Numbers: TypeAlias = Any


@dataclasses.dataclass(frozen=True)
class Check:
    """A condition on each element. `holds` uses operators only, to suit NumPy and JAX alike."""

    expected: str
    holds: Callable[[Numbers], Numbers]

    def accept(self, name: str, value: Any) -> Numbers:
        """Return `value` as an array, or raise if a concrete element fails."""
        array = as_array(name, value)
        if not isinstance(array, jax.core.Tracer):
            concrete = np.asarray(array, dtype=np.float64)
            with np.errstate(invalid="ignore"):
                bad = concrete[~np.asarray(self.holds(concrete))]
            if bad.size:
                raise ValueError(f"{name} must be {self.expected}, got {bad[0]:.15g}.")
        return array

    def poison(self, array: Numbers) -> Numbers:
        """Turn the failing elements of a traced array into NaN."""
        if self is ANY or not isinstance(array, jax.core.Tracer):
            return array
        array = array.astype(jnp.result_type(array, float))
        return jnp.where(self.holds(array), array, jnp.nan)

    def store(self, name: str, value: Any, *, scalar: bool = False) -> Numbers:
        """Check a field of a module. Concrete numbers are kept in NumPy's float64."""
        array = self.poison(Check.accept(self, name, value))
        if scalar and array.ndim:
            raise ValueError(f"{name} must be one number, got shape {array.shape}.")
        return array if isinstance(array, jax.core.Tracer) else np.asarray(array, np.float64)[()]


class Size(Check):
    """A whole number that fixes a shape, and so stays a Python integer under `jit`."""

    def __init__(self, least: int = 1, most: float = 1e15) -> None:
        super().__init__(**vars(whole(least, most)))

    def accept(self, name: str, value: Any) -> int:
        if isinstance(value, jax.core.Tracer):
            raise ValueError(f"{name} fixes a shape, so it cannot be traced; make it static.")
        return int(self.store(name, value, scalar=True))


def whole(least: int, most: float = 1e15) -> Check:
    """Whole numbers in a range. Floats such as 1e6 count."""
    return Check(
        f"a whole number from {least} to {most:.{15 if most % 1e6 else 6}g}",
        lambda x: (x >= least) & (x <= most) & (x % 1 == 0),
    )


ANY = Check("a number", lambda x: np.ones(x.shape, bool))
FINITE = Check("finite", lambda x: abs(x) < math.inf)
POSITIVE = Check("positive", lambda x: x > 0)
NON_NEGATIVE = Check("zero or positive", lambda x: x >= 0)
SCALE = Check("finite and not negative", lambda x: (x >= 0) & (x < math.inf))
LENGTH = Check("positive and finite", lambda x: (x > 0) & (x < math.inf))
PROBABILITY = Check("between 0 and 1", lambda x: (x >= 0) & (x <= 1))
LEVEL = Check("strictly between 0 and 1", lambda x: (x > 0) & (x < 1))
COUNT = whole(0)
SAMPLE_SIZE = whole(1)


def as_array(name: str, value: Any) -> Numbers:
    """JAX arrays as they are; all else as a NumPy copy: floats in float64, masked values NaN."""
    if isinstance(value, jax.Array):
        return value
    if any(isinstance(leaf, jax.core.Tracer) for leaf in _items(value)):
        return jnp.asarray(value)
    remedy = ""
    try:
        array = np.array(value.astype(float).filled(np.nan) if _is_masked(value) else value)
        if array.dtype.kind in "mM":
            remedy = " Turn times into numbers first, such as days since the first."
        if array.dtype.kind in "biu":
            return array
        if array.dtype.kind in "fO":
            return array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        pass
    raise ValueError(
        f"{name} must be a real number or a rectangular array of real numbers.{remedy}"
    )


def _is_masked(value: Any) -> bool:
    return isinstance(value, np.ndarray) and np.ma.is_masked(value)


def _items(value: Any) -> list[Any]:
    return jax.tree.leaves(value) if isinstance(value, list | tuple) else []


def require(condition: Numbers, message: str) -> None:
    """Raise if a concrete condition fails anywhere. A traced one is left to the computation."""
    if not isinstance(condition, jax.core.Tracer) and not np.all(condition):
        raise ValueError(message)


def flag(name: str, value: Any) -> bool:
    """Return `value` as a Python bool, which stays static under `jit`."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, got {value!r}.")
    return bool(value)


def choice(name: str, value: Any, choices: Iterable[str]) -> str:
    """Return `value` if it is one of `choices`; otherwise raise, naming the nearest."""
    choices = list(choices)
    if isinstance(value, str) and value in choices:
        return value
    raise ValueError(f"unknown {name} {value!r}; {suggestion(value, choices)}")


def nearest(value: Any, choices: Iterable[str]) -> str | None:
    """The choice that `value` is most likely a slip for, if any is close."""
    matches = difflib.get_close_matches(str(value).lower(), choices, n=1, cutoff=0.5)
    return matches[0] if matches else None


def suggestion(value: Any, choices: list[str]) -> str:
    """The end of a message about a name that is not among `choices`."""
    if match := nearest(value, choices):
        return f"did you mean {match!r}?"
    return f"choose from {', '.join(choices)}." if choices else "there are none to choose from."
