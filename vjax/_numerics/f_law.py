"""Fisher's F law, and so Student's, for any degrees of freedom in either precision."""

import jax.numpy as jnp
from jax import Array, lax

from vjax._numerics.rounding import epsilon


def f_tail(statistic: Array, first: Array, second: Array) -> Array:
    """P(F > statistic), with `first` and `second` degrees of freedom."""
    # JAX's incomplete beta function loses its digits where the chi-squared limit has gained them.
    most = epsilon(statistic) ** (-1 / 3)
    few = jnp.minimum(second, most)
    exact = lax.betainc(*jnp.broadcast_arrays(few / 2, first / 2, few / (few + first * statistic)))
    chi_squared = (second + first / 2 - 1) * jnp.log1p(first * statistic / second)
    limit = lax.igammac(*jnp.broadcast_arrays(first / 2, chi_squared / 2))
    return jnp.where(second > most, limit, exact)


def student_quantile(eta: Array, degrees: Array) -> Array:
    """The t that |T| exceeds with probability eta. It counts as a constant in derivatives."""
    eta, degrees = lax.stop_gradient(jnp.broadcast_arrays(eta, degrees))

    def halve(_: int, state: tuple[Array, Array]) -> tuple[Array, Array]:
        log_t, step = state
        is_low = f_tail(jnp.exp(2 * log_t), jnp.ones_like(eta), degrees) > eta
        return log_t + jnp.where(is_low, step, -step), step / 2

    start = jnp.zeros_like(eta), jnp.asarray(20, eta.dtype)
    return jnp.exp(lax.fori_loop(0, jnp.finfo(eta.dtype).nmant, halve, start)[0])
