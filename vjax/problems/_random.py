"""Random variates for the sample stream, one generator per trial.

Drawing bits through `jax.random` would take three times as long on a CPU as all the rest of a
supremum. So `jax.random` only seeds a xoshiro128++ generator for each trial.
"""

import math

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import UInt32

Generators = UInt32[Array, "4 trials"]


def seed_generators(key: Array, trials: int) -> Generators:
    return jax.random.bits(key, (4, trials), jnp.uint32)


def _rotate(word: Array, bits: int) -> Array:
    return (word << bits) | (word >> (32 - bits))


def next_word(generators: Generators) -> tuple[Generators, Array]:
    """Advance each generator, and return its 32 random bits."""
    a, b, c, d = generators
    # One stacked state, not four arrays, lets XLA update it in one kernel.
    advanced = jnp.stack([a ^ b ^ d, a ^ b ^ c, a ^ c ^ (b << 9), _rotate(b ^ d, 11)])
    return advanced, _rotate(a + d, 7) + a


def _log(x: Array) -> Array:
    """ln x for a positive normal number. Having no special cases halves the cost in float32."""
    if x.dtype != jnp.float32:
        return jnp.log(x)
    bits = lax.bitcast_convert_type(x, jnp.int32)
    exponent = (bits - 0x3F3504F3) >> 23  # that word is sqrt(1/2), the least mantissa wanted
    mantissa = lax.bitcast_convert_type(bits - (exponent << 23), jnp.float32)
    s = (mantissa - 1) / (mantissa + 1)
    t = s * s
    log_mantissa = s * (2 + t * (2 / 3 + t * (2 / 5 + t * (2 / 7 + t * (2 / 9)))))
    return log_mantissa + exponent.astype(jnp.float32) * math.log(2)


def exponential(word: Array) -> Array:
    """A standard exponential variate, with a resolution in probability of 2^-31."""
    return -_log(((word >> 1).astype(jnp.int32).astype(float) + 0.5) * 2.0**-31)


def exponential_and_coin(word: Array, chance: Array) -> tuple[Array, Array]:
    """An exponential variate and an independent coin, from one word.

    The coin says on which side of a cut the word falls. Its place within that side is uniform.
    """
    cut = jnp.round(chance * 2.0**31)
    beyond = (word >> 1).astype(jnp.int32) - cut.astype(jnp.int32)
    is_heads = beyond < 0
    per_side = jnp.where(is_heads, -1 / jnp.maximum(cut, 1), 1 / (2.0**31 - cut))
    return jnp.maximum(-_log((beyond.astype(float) + 0.5) * per_side), 0), is_heads


def gamma(generators: Generators, shape: Array) -> tuple[Generators, Array]:
    """A gamma variate for each trial, by Marsaglia and Tsang's method. A shape of 0 gives 0.

    The acceptance test is arranged so that nothing cancels in float32, even at a shape of 1e8.
    """
    d = shape.astype(float) - 1 / 3

    def attempt(state: tuple[int, Generators, Array]) -> tuple[int, Generators, Array]:
        attempts, generators, value = state
        generators, first = next_word(generators)
        generators, second = next_word(generators)
        signed = lax.bitcast_convert_type(first, jnp.int32).astype(float)
        y = lax.erf_inv((signed + 0.5) * 2.0**-31) * jnp.sqrt(2 / (9 * d))
        series = -(y**4) * (1 / 4 - y * (1 / 5 - y * (1 / 6 - y * (1 / 7 - y / 8))))
        remainder = jnp.where(abs(y) < 0.1, series, _log(1 + y) - y + y**2 / 2 - y**3 / 3)
        is_accepted = (y > -1) & (y < jnp.inf) & (-exponential(second) < 3 * d * remainder)
        value = jnp.where((value < 0) & is_accepted, d * (1 + y) ** 3, value)
        return attempts + 1, generators, value

    undrawn = jnp.full(generators.shape[1], jnp.where(shape > 0, -1.0, 0.0), float)
    _, generators, value = lax.while_loop(
        lambda state: (state[0] < 100) & (state[2].min() < 0), attempt, (0, generators, undrawn)
    )
    return generators, value
