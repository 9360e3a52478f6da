import jax.numpy as jnp
import numpy as np

from tests.transforms.harness import Case, X, shifted, transform_test
from vjax import bounds, capacity

POPULATION = {"drawn": 50, "population": 200}


def call(bound):
    rules = {"finite": capacity.Finite(20), "chain": capacity.Chain()}.get(bound.needs, 3)
    options = {"tau": 2.0} if "tau" in bound.options else {}
    if bound.statistic == "consistent":
        return Case(lambda t: bound(0.0, n=5000, capacity=rules, eta=t, **options))
    return Case(
        lambda t: bound(t, n=50_000, capacity=rules, eta=t / 4, **options),
        is_smooth=bound.name != "hypergeometric" and "binomial" not in bound.name,
    )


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
}
NOT_FUNCTIONS_OF_NUMBERS = {"bounds.catalogue", "bounds.named"}

test_every_transform = transform_test(CASES)
