import jax
import jax.numpy as jnp
import optax

from tests.transforms.harness import LABELS, Case, X, shifted, transform_test
from vjax import risk


def line(weight, x):
    return weight * x


def regression(t):
    return risk.Regression(lambda x: x, risk.Uniform(0, 1 + t), risk.Normal(t))


def by_law(law):
    return Case(lambda t: risk.l2_distance(jnp.tanh, jnp.cos, law(t), size=256).value)


CASES = {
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
}
NOT_FUNCTIONS_OF_NUMBERS = {"risk.Estimate", "risk.Fit"}

test_every_transform = transform_test(CASES)
