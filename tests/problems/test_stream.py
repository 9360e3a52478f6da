import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from tests.problems.brute_force import streamed_samples
from vjax.problems import _random

KEY = jax.random.key(0)


def test_the_generator_is_xoshiro128_plus_plus():
    def rotate(x, bits):
        return (x << bits | x >> (32 - bits)) % 2**32

    s, generators = [1, 2, 3, 4], jnp.array([[1], [2], [3], [4]], jnp.uint32)
    for _ in range(50):
        expected, shifted = (rotate((s[0] + s[3]) % 2**32, 7) + s[0]) % 2**32, (s[1] << 9) % 2**32
        for changed, source in (2, 0), (3, 1), (1, 2), (0, 3):
            s[changed] ^= s[source]
        s[2], s[3] = s[2] ^ shifted, rotate(s[3], 11)
        generators, word = _random.next_word(generators)
        assert int(word[0]) == expected


def test_exponentials_are_right_to_float32_from_end_to_end():
    words = np.unique(
        np.r_[0, np.geomspace(1, 2**32 - 1, 100_000), np.linspace(0, 2**32 - 1, 100_000)].astype(
            np.uint32
        )
    )
    expected = -np.log((words // 2 + 0.5) / 2**31)
    np.testing.assert_allclose(
        _random.exponential(jnp.asarray(words)), expected, rtol=2e-7, atol=1e-7
    )


@pytest.mark.parametrize("chance", [1e-6, 0.1, 0.5])
def test_a_coin_has_its_rate_and_leaves_the_exponential_alone(chance):
    cut = round(chance * 2**32)
    for side, (low, high) in enumerate([(cut + 2, 2**32 - 1), (0, cut - 3)]):
        words = np.linspace(low, high, 2000).astype(np.uint32)
        gaps, coins = _random.exponential_and_coin(jnp.asarray(words), jnp.float32(chance))
        assert (coins[1:-1] == side).all()
        assert stats.kstest(np.asarray(gaps), "expon").statistic < 2e-3


@pytest.mark.parametrize("shape", [1, 2, 65, 10**4, 10**8])
def test_gamma_variates_follow_their_law_in_float32(shape):
    generators = _random.seed_generators(KEY, 400_000)
    values = np.asarray(jax.jit(_random.gamma)(generators, jnp.int32(shape))[1], np.float64)
    assert stats.kstest(values, stats.gamma(shape).cdf).pvalue > 1e-3


def test_points_are_order_statistics_and_flips_are_independent():
    n, trials = 150, 20_000
    points, flipped = streamed_samples(KEY, n, trials, 0.2)
    for rank in 1, 64, 65, 128, 150:
        assert stats.kstest(points[:, rank - 1], stats.beta(rank, n + 1 - rank).cdf).pvalue > 1e-3
    gaps = np.diff(points, prepend=0)
    assert abs(flipped.mean() - 0.2) < 4 * math.sqrt(0.16 / flipped.size)
    for first, second in (flipped, gaps), (flipped[:, 1:], flipped[:, :-1]), (gaps[1:], gaps[:-1]):
        assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 4 / math.sqrt(first.size)
