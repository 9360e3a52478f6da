"""What a bound is, and the views that follow from its formula."""

import copy
import inspect
import math
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array, lax

from vjax import capacity as capacities
from vjax._numerics import Numbers, checks, least_integer, public
from vjax.capacity import Capacity


def _rest(kappa: Array) -> Array:
    """1 - kappa, or a harmless 1 where dividing by it would spoil a gradient."""
    return jnp.where(kappa < 1, 1 - kappa, 1)


# The limit on a rule's risk that follows from its empirical risk nu and a deviation kappa.
_LIMITS: dict[str, Callable[[Array, Array], Array]] = {
    "two_sided": lambda nu, kappa: nu + kappa,
    "one_sided": lambda nu, kappa: nu + kappa,
    "relative": lambda nu, kappa: nu + kappa**2 / 2 + kappa * jnp.sqrt(nu + kappa**2 / 4),
    "consistent": lambda nu, kappa: jnp.where(nu == 0, kappa, jnp.inf),
    "ratio": lambda nu, kappa: jnp.where(kappa < 1, nu / _rest(kappa), jnp.inf),
}
_STANDINGS = ("proved", "conjectured", "heuristic", "false")

# For each kind of capacity that a bound may need: how to say it, and how to recognise it.
_NEEDS: dict[str, tuple[str, Callable[[Capacity | None], bool]]] = {
    "nothing": ("no capacity", lambda capacity: True),
    "growth": ("a capacity, such as a VC dimension", lambda capacity: capacity is not None),
    "vc_dimension": (
        "a capacity with a finite VC dimension",
        lambda capacity: capacity is not None and capacity.vc_dimension is not None,
    ),
    "finite": (
        "a finite class (capacity.Finite) or one rule fixed beforehand (no capacity)",
        lambda capacity: isinstance(capacity, capacities.Finite | None),
    ),
    "chain": (
        "rules whose error sets are nested (capacity.Chain, or no capacity)",
        lambda capacity: isinstance(capacity, capacities.Chain | None),
    ),
}

TAU = checks.Check("at least 1", lambda x: x >= 1)
MOMENT_ORDER = checks.Check("at least 2, and finite", lambda x: (x >= 2) & (x < math.inf))
_CHECKS = {
    "empirical_risk": checks.SCALE,
    "n": checks.SAMPLE_SIZE,
    "eta": checks.LEVEL,
    "deviation": checks.SCALE,
    "ghost": checks.SAMPLE_SIZE,
    "ghost_ratio": checks.SAMPLE_SIZE,
    "max_loss": checks.POSITIVE,
    "variance": checks.SCALE,
    "second_moment": checks.POSITIVE,
    "tau": TAU,
}
_ARGUMENTS = {"self", "empirical_risk", "n", "capacity", "eta", "deviation"}
_LARGEST_N = 1e15
_LOG_ETA_STEP = 2.0**-40


class _NotGiven(Capacity):
    def _log_growth(self, n: Array) -> Array:
        raise ValueError("this bound uses the growth function: give it a capacity.")


def _prepare(arguments: dict[str, Any]) -> None:
    """Settle the capacity and the options of a call to one of a bound's methods."""
    bound, capacity = arguments["self"], arguments["capacity"]
    capacity = None if capacity is None else capacities.of(capacity)
    if not bound.applies_to(capacity):
        raise ValueError(f"{bound.name} needs {bound.requirement}.")
    if capacity is None:
        capacity = capacities.Finite(1) if bound.needs == "finite" else _NotGiven()
    given = {name: arguments[name] for name in arguments.keys() - _ARGUMENTS}
    options = bound.options | _checked_options(bound, given)
    arguments.update(options, capacity=capacity)
    if "empirical_risk" in arguments:
        checks.require(
            arguments["empirical_risk"] <= options.get("max_loss", 1),
            "empirical_risk must not exceed the largest loss, which is 1 unless max_loss says "
            "otherwise; pass the share of errors, not their number.",
        )


def _checked_options(bound: "Bound", given: dict[str, Any]) -> dict[str, Any]:
    """The options that were given a value; None leaves one as it is."""
    for name in given:
        checks.choice(f"option of {bound.name}", name, bound.options)
    # Only beside tau is p the order of a moment. A user's own bound may mean anything by it.
    known = _CHECKS | ({"p": MOMENT_ORDER} if "tau" in bound.options else {})
    return {
        name: known.get(name, checks.ANY).store(name, value)
        for name, value in given.items()
        if value is not None
    }


_view = public(elementwise=True, prepare=_prepare, **_CHECKS)


class Bound(eqx.Module):
    """A guarantee that fails with probability at most eta, for all rules of a class at once.

    Calling a bound gives the upper limit on a rule's risk. Every numeric argument of every method
    broadcasts and may be traced. A bare number as `capacity` is a VC dimension.

    Args:
        formula: ``(n, capacity, eta) -> deviation`` that the statistic is allowed. For an
            envelope, ``(empirical_risk, n, capacity, eta) -> limit``. Its keyword-only
            parameters become the bound's options. Tails, sample sizes and transforms need it to
            be written in `jax.numpy`.
        statistic: What is bounded, with R a rule's risk and nu its empirical risk. The supremum
            of: |R - nu| (``"two_sided"``); R - nu (``"one_sided"``); (R - nu)/sqrt(R)
            (``"relative"``); R where nu = 0 (``"consistent"``); (R - nu)/R (``"ratio"``). An
            ``"envelope"`` claims only that R <= limit(nu) for every rule.
        name: Its name in tables and figures.
        standing: ``"proved"``, ``"conjectured"``, ``"heuristic"`` or ``"false"``.
        source: Where it comes from.
        needs: The capacity it asks for: ``"nothing"``, ``"growth"``, ``"vc_dimension"``,
            ``"finite"`` or ``"chain"``.
        zero_one_only: Whether it is limited to the 0/1 loss.
        log_tail: ``(deviation, n, capacity) -> ln eta``. Without it, `formula` is inverted.

    Examples:
        >>> mine = Bound(
        ...     lambda n, capacity, eta: jnp.sqrt((capacity.log_growth(n) - jnp.log(eta)) / n),
        ...     statistic="one_sided",
        ...     name="mine",
        ... )
        >>> print(mine(0.1, n=1000, capacity=10).round(4))
        0.3386
    """

    formula: Callable[..., Array]
    log_tail_formula: Callable[..., Array] | None
    options: dict[str, Numbers]
    statistic: str = eqx.field(static=True)
    name: str = eqx.field(static=True)
    standing: str = eqx.field(static=True)
    source: str = eqx.field(static=True)
    needs: str = eqx.field(static=True)
    zero_one_only: bool = eqx.field(static=True)

    def __init__(
        self,
        formula: Callable[..., Array],
        *,
        statistic: str,
        name: str,
        standing: str = "conjectured",
        source: str = "",
        needs: str = "nothing",
        zero_one_only: bool = False,
        log_tail: Callable[..., Array] | None = None,
    ) -> None:
        self.formula, self.log_tail_formula = formula, log_tail
        self.statistic = checks.choice("statistic", statistic, [*_LIMITS, "envelope"])
        self.standing = checks.choice("standing", standing, _STANDINGS)
        self.needs = checks.choice("need", needs, _NEEDS)
        self.name, self.source, self.zero_one_only = name, source, zero_one_only
        signature = inspect.signature(formula)
        expected = ["empirical_risk"] * (statistic == "envelope") + ["n", "capacity", "eta"]
        try:
            signature.bind_partial(*expected)
        except TypeError:
            raise ValueError(f"the formula of {name} must take ({', '.join(expected)}).") from None
        self.options = {
            parameter.name: None if parameter.default is parameter.empty else parameter.default
            for parameter in signature.parameters.values()
            if parameter.kind is parameter.KEYWORD_ONLY
        }

    def __hash__(self) -> int:
        return hash((self.name, self.statistic))  # so that `jax.jit(bound)` works

    def __repr__(self) -> str:
        return f"<Bound {self.name}: {self.statistic}, {self.standing}>"

    @_view
    def __call__(
        self,
        empirical_risk: Numbers,
        *,
        n: Numbers,
        capacity: Capacity | Numbers = None,
        eta: Numbers = 0.05,
        **options: Numbers,
    ) -> Array:
        """The upper limit on the risk of a rule with this empirical risk.

        Where the bound says nothing it is the largest loss: 1, or inf for an unbounded one.
        """
        return self._limit(empirical_risk, n, capacity, eta, **options)

    @_view
    def deviation(
        self,
        *,
        n: Numbers,
        capacity: Capacity | Numbers = None,
        eta: Numbers = 0.05,
        **options: Numbers,
    ) -> Array:
        """The value that the statistic exceeds with probability at most eta. It may pass 1."""
        return self._deviation(n, capacity, eta, **options)

    @_view
    def log_tail(
        self,
        deviation: Numbers,
        *,
        n: Numbers,
        capacity: Capacity | Numbers = None,
        **options: Numbers,
    ) -> Array:
        """The logarithm of `tail`, which does not underflow.

        A bound with no formula for it is searched down to eta = 1e-300.
        """
        return self._log_tail(deviation, n, capacity, **options)

    @_view
    def tail(
        self,
        deviation: Numbers,
        *,
        n: Numbers,
        capacity: Capacity | Numbers = None,
        **options: Numbers,
    ) -> Array:
        """The limit on the probability that the statistic exceeds `deviation`; at most 1."""
        return jnp.exp(self._log_tail(deviation, n, capacity, **options))

    @_view
    def sample_size(
        self,
        deviation: Numbers,
        *,
        capacity: Capacity | Numbers = None,
        eta: Numbers = 0.05,
        **options: Numbers,
    ) -> Array:
        """The least n that brings the bound down to `deviation`; inf if 1e15 does not."""

        def is_enough(n: Array) -> Array:
            return self._deviation(n, capacity, eta, **options) <= deviation

        none = _zeros(deviation, capacity, eta, options)
        n = least_integer(is_enough, none, none + _LARGEST_N + 1)
        return jnp.where(n > _LARGEST_N, jnp.inf, n)

    @property
    def requirement(self) -> str:
        """The capacity that it needs, in words."""
        return _NEEDS[self.needs][0]

    def applies_to(self, capacity: Capacity | Numbers) -> bool:
        """Whether the bound speaks of a class with this capacity."""
        return _NEEDS[self.needs][1](None if capacity is None else capacities.of(capacity))

    def with_options(self, *, name: str | None = None, **options: Numbers) -> "Bound":
        """A copy with other defaults for its options, and perhaps another name."""
        return self._but(
            name=name or self.name, options=self.options | _checked_options(self, options)
        )

    def consistent(self) -> "Bound":
        """What this bound says of the rules that make no error on the sample.

        This gives an envelope a deviation, a tail and a sample size.
        """
        if self.statistic == "consistent":
            return self
        return self._but(
            formula=jax.tree_util.Partial(_limit_without_errors, self),
            log_tail_formula=None,
            statistic="consistent",
            name=f"{self.name}.consistent",
        )

    def _but(self, **fields: Any) -> "Bound":
        changed = copy.copy(self)
        vars(changed).update(fields)
        return changed

    def _deviation(self, n: Array, capacity: Capacity, eta: Array, **options: Array) -> Array:
        if self.statistic == "envelope":
            raise ValueError(
                f"{self.name} is only an envelope, and has no deviation, tail or sample size. "
                f"Call it for a limit, or use {self.name}.consistent() for rules without errors."
            )
        return self.formula(n, capacity, eta, **options)

    def _limit(
        self, nu: Array, n: Array, capacity: Capacity, eta: Array, **options: Array
    ) -> Array:
        if self.statistic == "envelope":
            limit = self.formula(nu, n, capacity, eta, **options)
        else:
            limit = _LIMITS[self.statistic](nu, self._deviation(n, capacity, eta, **options))
        largest = options.get("max_loss", 1.0)
        return jnp.where(nu > largest, jnp.nan, jnp.where(limit > largest, largest, limit))

    def _log_tail(self, deviation: Array, n: Array, capacity: Capacity, **options: Array) -> Array:
        if self.log_tail_formula is not None:
            log_tail = self.log_tail_formula(deviation, n, capacity, **options)
            return jnp.where(log_tail > 0, 0, log_tail)

        def slack(log_eta: Array) -> Array:
            return deviation - self._deviation(n, capacity, jnp.exp(log_eta), **options)

        zero = _zeros(deviation, n, capacity, options)
        lowest = zero - 691 / _LOG_ETA_STEP
        steps = least_integer(lambda steps: slack(steps * _LOG_ETA_STEP) >= 0, lowest, zero)
        # Bisection has no derivative, so add a zero that carries the implicit one.
        log_eta = _LOG_ETA_STEP * lax.stop_gradient(steps)
        left, slope = jax.jvp(slack, (log_eta,), (zero + 1,))
        has_slope = (steps > lowest + 1) & (steps < 0) & (slope > 0) & jnp.isfinite(left + slope)
        return log_eta + jnp.where(has_slope, (lax.stop_gradient(left) - left) / slope, 0)


def _limit_without_errors(
    bound: Bound, n: Array, capacity: Capacity, eta: Array, **options: Array
) -> Array:
    return bound._limit(jnp.zeros_like(n), n, capacity, eta, **options)


def _zeros(*arguments: Any) -> Array:
    """Zeros of the shape to which the arrays among the arguments broadcast."""
    return jnp.zeros(jnp.broadcast_shapes(*map(jnp.shape, jax.tree.leaves(arguments))))
