"""Risk under a known population, and distances between rules."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from vjax._numerics import Numbers, checks, public
from vjax.risk._laws import Law, Uniform
from vjax.risk._losses import Loss, losses_by_example
from vjax.risk._populations import Population, Rule, answers

Sampler = Callable[[Array, int], tuple[Array, Array]]

_SIZE = checks.Size(64, 1e7)
_DEFAULT_SIZE = 2**15
_NOISE_NODES = 256
_PAIRS_AT_ONCE = 2**23


class Estimate(NamedTuple):
    """A value, and the size of its error.

    After sampling, `error` is the standard error. After quadrature, it is the largest change on
    taking fewer nodes: a guide to the error, and not a limit on it.
    """

    value: Array
    error: Array

    def __float__(self) -> float:
        return float(self.value)


@public(size=_SIZE)
def expected(
    loss: Loss,
    rule: Rule,
    population: Population | Sampler,
    *,
    key: Array | None = None,
    size: int = _DEFAULT_SIZE,
) -> Estimate:
    """The risk of a rule: by quadrature, or by sampling if given a key.

    Args:
        loss: A function of predictions and y, with a value per example.
        rule: A function from a batch of inputs to predictions.
        population: A `Regression` or a `Classification`. With a key, it may also be any function
            ``(key, size) -> (x, y)``.
        key: A JAX random key. Inputs of more than three dimensions need one.
        size: The number of inputs at which the rule is evaluated.

    Examples:
        >>> from vjax import risk
        >>> population = risk.Regression(lambda x: x, noise=risk.Normal(0.5))
        >>> print(expected(risk.squared, lambda x: 0.5, population).value.round(8))
        0.33333333
    """
    return _mean_loss(loss, [rule], population, key, size)


@public(size=_SIZE)
def excess(
    loss: Loss,
    rule: Rule,
    population: Population | Sampler,
    *,
    best: Rule,
    key: Array | None = None,
    size: int = _DEFAULT_SIZE,
) -> Estimate:
    """The risk of `rule` less that of `best`. The other arguments are those of `expected`.

    Both are evaluated on the same points, so the error shrinks with their difference.
    """
    return _mean_loss(loss, [rule, best], population, key, size)


def _mean_loss(
    loss: Loss, rules: list[Rule], population: Population | Sampler, key: Array | None, size: int
) -> Estimate:
    def losses_at(x: Array) -> Callable[[Array], Array]:
        first, *rest = [answers(rule, x) for rule in rules]
        return lambda y: (
            losses_by_example(loss, first, y)
            - sum(losses_by_example(loss, other, y) for other in rest)
        )

    if key is not None:
        sample = population.sample if isinstance(population, Population) else population
        x, y = sample(key, size)
        return _sample_mean(losses_at(x)(jnp.asarray(y)))
    if not isinstance(population, Population):
        raise ValueError("quadrature needs a Regression or a Classification; pass a key to sample.")

    def by_quadrature(share: float) -> Array:
        x, masses = population.inputs.nodes(int(size * share))
        noise_nodes = int(share * min(_NOISE_NODES, max(_PAIRS_AT_ONCE // size, 32)))
        y, chances = population.outcomes(x, noise_nodes)
        losses = losses_at(x)
        losses(y[0])  # untraced, so that the loss can name a bad prediction
        return (chances * jax.vmap(losses)(y)).sum(0) @ masses

    return _refined(by_quadrature)


def _sample_mean(values: Array) -> Estimate:
    spread = jax.lax.stop_gradient(values).std(ddof=1)
    return Estimate(values.mean(), spread / len(values) ** 0.5)


def _refined(integral: Callable[[float], Array]) -> Estimate:
    value = integral(1)
    # Two coarser rules, since one may agree with the finest by chance.
    changes = jnp.stack([integral(0.7), integral(0.5)]) - value
    return Estimate(value, abs(jax.lax.stop_gradient(changes)).max())


@public(size=_SIZE)
def l2_distance(
    f: Rule, g: Rule, inputs: Law, *, key: Array | None = None, size: int = _DEFAULT_SIZE
) -> Estimate:
    """The root mean square of f - g (equation 1.16): by quadrature, or by sampling if given a key.

    For the squared loss, its square is the excess risk of f over the regression function g.
    """

    def by_quadrature(share: float) -> Array:
        x, masses = inputs.nodes(int(size * share))
        return masses @ _difference(f, g, x) ** 2

    if key is None:
        square, error = _refined(by_quadrature)
    else:
        square, error = _sample_mean(_difference(f, g, inputs.sample(key, size)) ** 2)
    # The root has no derivative at 0, where 0 is the least surprising answer.
    value = jnp.where(square == 0, 0, jnp.sqrt(jnp.where(square == 0, 1, square)))
    return Estimate(value, jax.lax.stop_gradient(jnp.sqrt(square + error) - value))


@public(size=_SIZE)
def sup_distance(f: Rule, g: Rule, inputs: Uniform, *, size: int = _DEFAULT_SIZE) -> Array:
    """The largest |f - g| on a grid of about `size` points that spans a box (equation 1.17).

    It is a lower estimate of the supremum.
    """
    if not isinstance(inputs, Uniform):
        raise ValueError("a supremum is taken over a box: give inputs as Uniform(low, high).")
    x, _ = inputs.nodes(size)
    # Stretch the nodes to reach the faces and corners, where a difference is often largest.
    reach = abs(x - inputs.location).max(0)
    stretch = jnp.where(reach > 0, inputs.scale / jnp.where(reach > 0, reach, 1), 0)
    x = jnp.clip(stretch * (x - inputs.location), -inputs.scale, inputs.scale) + inputs.location
    return abs(_difference(f, g, x)).max()


def _difference(f: Rule, g: Rule, x: Array) -> Array:
    first, second = answers(f, x), answers(g, x)
    if first.ndim != 1 or second.ndim != 1:
        raise ValueError(f"f and g must give a number per input: {first.shape}, {second.shape}.")
    return 1.0 * first - second


@public(elementwise=True, deviation=checks.NON_NEGATIVE, optimisation_error=checks.SCALE)
def excess_limit(deviation: Numbers, optimisation_error: Numbers = 0.0) -> Array:
    """The most excess risk that an empirical risk minimiser can have (Section VI.1).

    `deviation` limits the two-sided statistic, and `optimisation_error` how far the rule's
    empirical risk is above the least.
    """
    return 2 * deviation + optimisation_error


@public(elementwise=True, l1_error=checks.SCALE, max_loss=checks.SCALE)
def plug_in_excess_limit(l1_error: Numbers, max_loss: Numbers = 1.0) -> Array:
    """The most excess risk of the rule that is best for a density estimate this close in L1."""
    return 2 * max_loss * l1_error
