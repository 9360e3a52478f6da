"""Every public function under jit, vmap and grad, in both precisions, and lowered for accelerators.

A case is a function of one number. Its result on the host, in float64, is the reference.
"""

import inspect
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from vjax import bounds, capacity, problems, risk


class Case(NamedTuple):
    function: Any
    is_smooth: bool = True
    is_random: bool = False  # so that each precision draws other samples
    rejects: bool = True  # NaN is a bad value


EVERY_STATISTIC = problems.Rays().statistics
GOOD = (0.125, 0.25)
X = np.linspace(-1, 1, 8)
LABELS = np.array([0, 1, 0, 0, 1, 0, 1, 1])


def shifted(t):
    return t + X.copy()  # JAX 0.10 would reuse the float32 form of X under the x64 flag


def call(bound):
    rules = {"finite": capacity.Finite(20), "chain": capacity.Chain()}.get(bound.needs, 3)
    options = {"tau": 2.0} if "tau" in bound.options else {}
    if bound.statistic == "consistent":
        return Case(lambda t: bound(0.0, n=5000, capacity=rules, eta=t, **options))
    return Case(
        lambda t: bound(t, n=50_000, capacity=rules, eta=t / 4, **options),
        is_smooth=bound.name != "hypergeometric" and "binomial" not in bound.name,
    )


def growth(make, is_smooth=False):
    return Case(lambda t: make(t * 16).log_growth(100), is_smooth=is_smooth)


def draw(make, statistics=EVERY_STATISTIC, rejects=True):
    def function(t):
        limits = (np.arange(21) / 20 + 0.3)[None] + 0 * t
        key = jax.random.key(0)
        found = make(t).draw(key, n=20, trials=4, statistics=statistics, envelopes=limits)
        return found["two_sided"], found

    return Case(function, is_smooth=False, is_random=True, rejects=rejects)


def line(weight, x):
    return weight * x


def regression(t):
    return risk.Regression(lambda x: x, risk.Uniform(0, 1 + t), risk.Normal(t))


def by_law(law):
    return Case(lambda t: risk.l2_distance(jnp.tanh, jnp.cos, law(t), size=256).value)


POPULATION = {"drawn": 50, "population": 200}
CASES = {
    **{
        f"bounds.{name}": call(bound)
        for name, bound in vars(bounds).items()
        if isinstance(bound, bounds.Bound)
    },
    "bounds.Bound": Case(
        lambda t: bounds.Bound(
            lambda n, capacity, eta: jnp.sqrt((capacity.log_growth(n) - jnp.log(eta)) / n),
            statistic="relative",
            name="mine",
        )(t, n=1000, capacity=2)
    ),
    "bounds.Bound.deviation": Case(lambda t: bounds.devroye.deviation(n=99, capacity=3, eta=t)),
    "bounds.Bound.tail": Case(lambda t: bounds.dkw.tail(t, n=100)),
    "bounds.Bound.log_tail": Case(lambda t: bounds.blumer.log_tail(t, n=10_000, capacity=3)),
    "bounds.Bound.sample_size": Case(
        lambda t: bounds.vc_1979.sample_size(t, capacity=3), is_smooth=False
    ),
    "bounds.Bound.consistent": Case(lambda t: bounds.binomial.consistent().deviation(n=50, eta=t)),
    "bounds.blumer_sufficient_size": Case(
        lambda t: bounds.blumer_sufficient_size(t, vc_dimension=3), is_smooth=False
    ),
    "bounds.log_binomial_pmf": Case(lambda t: bounds.log_binomial_pmf(9, 100, t)),
    "bounds.log_binomial_cdf": Case(lambda t: bounds.log_binomial_cdf(9, 100, t)),
    "bounds.log_binomial_sf": Case(lambda t: bounds.log_binomial_sf(9, 100, t)),
    "bounds.log_hypergeometric_cdf": Case(
        lambda t: bounds.log_hypergeometric_cdf(5, marked=t * 160, **POPULATION), is_smooth=False
    ),
    "bounds.log_hypergeometric_sf": Case(
        lambda t: bounds.log_hypergeometric_sf(5, marked=t * 160, **POPULATION), is_smooth=False
    ),
    "bounds.box_probability": Case(
        lambda t: bounds.box_probability([0.0, t, 0.51], [0.41, 0.81, 1.0])
    ),
    "bounds.ray_envelope_failure": Case(
        lambda t: bounds.ray_envelope_failure(np.arange(7) / 7 + t)
    ),
    "bounds.kolmogorov_tail": Case(lambda t: bounds.kolmogorov_tail(t, 13)),
    "bounds.kuiper_tail": Case(lambda t: bounds.kuiper_tail(t + 0.2, 13)),
    "bounds.smirnov_tail": Case(lambda t: bounds.smirnov_tail(t, 13)),
    "bounds.kolmogorov_asymptotic_tail": Case(lambda t: bounds.kolmogorov_asymptotic_tail(t, 90)),
    "bounds.kuiper_asymptotic_tail": Case(lambda t: bounds.kuiper_asymptotic_tail(t, 90)),
    "bounds.first_gap_tail": Case(lambda t: bounds.first_gap_tail(t, 13)),
    "bounds.largest_gap_tail": Case(lambda t: bounds.largest_gap_tail(t, 30)),
    "bounds.two_sample_tail": Case(lambda t: bounds.two_sample_tail(t, 40), is_smooth=False),
    "bounds.moment_ratio in its options": Case(
        lambda t: bounds.moment_ratio(1.0, n=1e5, capacity=capacity.Slabs(3), tau=2 + t, p=3 + t)
    ),
    "bounds.moment_ratio_net": Case(
        lambda t: bounds.moment_ratio_net(t, n=1e4, log_size=t, epsilon=t, tau=2.0)
    ),
    "bounds.moment_constant": Case(lambda t: bounds.moment_constant(2 + t)),
    "bounds.second_moment_deviation": Case(bounds.second_moment_deviation),
    "bounds.residual_tau": Case(
        lambda t: bounds.residual_tau("uniform", p=2 + t) + bounds.residual_tau("normal", p=2 + t)
    ),
    "bounds.tau_diagnostic": Case(lambda t: bounds.tau_diagnostic(shifted(t) ** 2, p=2 + t)),
    "bounds.tail_functional": Case(
        lambda t: bounds.tail_functional(shifted(t) ** 2, weights=t + X**2)
    ),
    "capacity.Slabs": growth(capacity.Slabs),
    "capacity.Union": growth(lambda log_count: capacity.Union(3, log_count), is_smooth=True),
    "capacity.log_ball_net": Case(lambda t: capacity.log_ball_net(3, 1 + t, t)),
    "capacity.VC": growth(capacity.VC),
    "capacity.VC by Theorem 6.6": growth(lambda h: capacity.VC(h, "factorial")),
    "capacity.of": growth(capacity.of),
    "capacity.Finite": growth(capacity.Finite, is_smooth=True),
    "capacity.Atoms": growth(capacity.Atoms),
    "capacity.Boxes": growth(capacity.Boxes),
    "capacity.Halfspaces": growth(capacity.Halfspaces),
    "capacity.Intervals": growth(capacity.Intervals),
    "capacity.Orthants": growth(capacity.Orthants),
    "capacity.Stumps": growth(capacity.Stumps),
    "capacity.Rays": Case(lambda t: capacity.Rays().log_growth(t * 16), is_smooth=False),
    "capacity.Chain": Case(lambda t: capacity.Chain().log_growth(t * 16), is_smooth=False),
    "capacity.Unrestricted": Case(
        lambda t: capacity.Unrestricted().log_growth(t * 16), is_smooth=False
    ),
    "capacity.Growth": Case(
        lambda t: capacity.Growth(lambda n: t * jnp.log(n)).log_growth(9), rejects=False
    ),
    "capacity.index": Case(
        lambda t: 1.0 * capacity.index(np.array([[0.1, 0.3], [0.2, 0.3]]) > t),
        is_smooth=False,
        rejects=False,
    ),
    "risk.squared": Case(lambda t: risk.squared(t, 2.0), rejects=False),
    "risk.absolute": Case(lambda t: risk.absolute(t, 2.0), rejects=False),
    "risk.hinge": Case(lambda t: risk.hinge(t, 0), rejects=False),
    "risk.logistic": Case(lambda t: risk.logistic(t, 1), rejects=False),
    "risk.zero_one": Case(lambda t: risk.zero_one(t * 8, 1), is_smooth=False),
    "risk.empirical": Case(
        lambda t: risk.empirical(risk.logistic, shifted(t), LABELS, weights=t + X**2, mask=X < 0.9)
    ),
    "risk.empirical_cdf": Case(lambda t: risk.empirical_cdf(X, 0.3, weights=t + X**2)),
    "risk.expected": Case(lambda t: risk.expected(risk.squared, jnp.sin, regression(t), size=256)),
    "risk.Regression": Case(
        lambda t: risk.expected(
            risk.squared, jnp.sin, regression(t), key=jax.random.key(0), size=256
        ),
        is_random=True,
    ),
    "risk.Classification": Case(
        lambda t: risk.expected(risk.hinge, jnp.sin, risk.Classification(lambda x: t * x), size=256)
    ),
    "risk.excess": Case(
        lambda t: risk.excess(risk.squared, jnp.sin, regression(t), best=lambda x: x, size=256)
    ),
    "risk.l2_distance": by_law(lambda t: risk.Uniform(0, t)),
    "risk.Uniform": by_law(lambda t: risk.Uniform(-t, 1)),
    "risk.Normal": by_law(risk.Normal),
    "risk.Laplace": by_law(risk.Laplace),
    "risk.sup_distance": Case(
        lambda t: risk.sup_distance(jnp.exp, jnp.cos, risk.Uniform(0, t), size=256)
    ),
    "risk.excess_limit": Case(lambda t: risk.excess_limit(t, 0.01)),
    "risk.plug_in_excess_limit": Case(lambda t: risk.plug_in_excess_limit(t, 3.0)),
    "risk.minimize": Case(
        lambda t: risk.minimize(risk.squared, line, 0.0, shifted(t), LABELS).params
    ),
    "risk.minimize by batches": Case(
        lambda t: (
            risk.minimize(
                risk.squared,
                line,
                0.0,
                shifted(t),
                LABELS,
                optimizer=optax.sgd(0.1),
                batch_size=2,
                key=jax.random.key(0),
            ).params
        ),
        is_smooth=False,
        is_random=True,
    ),
    "problems.Rays": draw(lambda t: problems.Rays(), rejects=False),
    "problems.Stumps": draw(lambda t: problems.Stumps(2), rejects=False),
    "problems.Thresholds": draw(problems.Thresholds),
    "problems.Intervals": draw(lambda t: problems.Intervals(1, t, [(0.2, 0.5)])),
    "problems.Atoms": draw(
        lambda t: problems.Atoms(probabilities=[t, 1 - t]), ["two_sided", "relative", "erm_gap"]
    ),
    "problems.IndependentRules": draw(lambda t: problems.IndependentRules(t, size=3)),
    "problems.LossMatrix": draw(
        lambda t: problems.LossMatrix(t * np.eye(3)), ["two_sided", "erm_gap"]
    ),
    "problems.Memoriser": draw(problems.Memoriser),
}
NOT_FUNCTIONS_OF_NUMBERS = {
    "bounds.catalogue",
    "bounds.named",
    "problems.Request",
    "risk.Estimate",
    "risk.Fit",
}


def test_every_public_name_has_a_case():
    public = {
        f"{package.__name__.removeprefix('vjax.')}.{name}"
        for package in (bounds, capacity, problems, risk)
        for name in package.__all__
        if not inspect.isabstract(getattr(package, name))
    }
    assert public - NOT_FUNCTIONS_OF_NUMBERS <= CASES.keys()


def first(result):
    return jax.tree.leaves(result)[0]


@pytest.mark.parametrize("name", CASES)
def test_function_survives_every_transform(name, compilations):
    function, is_smooth, is_random, rejects = CASES[name]

    on_host = [first(function(GOOD[0]))]
    with compilations() as seen:
        on_host.append(first(function(GOOD[1])))
    assert not seen
    assert all(isinstance(value, np.ndarray | np.generic) for value in on_host)
    assert all(value.dtype == np.float64 and np.isfinite(value).all() for value in on_host)

    def with_slope(t):
        if name.startswith("problems."):  # a sample has no derivative
            return function(t), None
        return function(t), jax.grad(lambda t: first(function(t)).sum())(t)

    batched = jax.jit(jax.vmap(with_slope))
    members = np.array([*GOOD, np.nan], np.float32)
    results, slopes = batched(members)
    values = first(results)
    assert values.dtype == jnp.float32
    assert np.isfinite(values[:2]).all()
    if rejects:
        assert np.isnan(values[2]).all()
    if not is_random:
        np.testing.assert_allclose(values[:2], on_host, rtol=2e-4)
    if is_smooth and not is_random:
        step = 1e-5
        expected = (first(function(GOOD[0] + step)) - first(function(GOOD[0] - step))) / (2 * step)
        np.testing.assert_allclose(slopes[0], expected, rtol=1e-3, atol=1e-6)
    assert slopes is None or np.isfinite(slopes[:2]).all()

    exported = jax.export.export(batched, platforms=["cuda", "tpu"])(members)
    assert "callback" not in exported.mlir_module()

    with jax.enable_x64(True):
        wide = first(jax.jit(function)(jnp.float64(GOOD[0])))
        assert wide.dtype == jnp.float64
        np.testing.assert_allclose(wide, on_host[0], rtol=1e-7)
