"""vjax's own method ported to Numba and vectorised by hand: what the CPU allows without XLA.

Trials are SIMD lanes, each with a xoshiro128++ generator and a polynomial logarithm. Unlike vjax,
the port keeps whole samples in memory and computes two statistics only.
"""

import numba
import numpy as np
from numba import float32, int32, uint32

from benchmarks.rivals_numba import compiled, inlined
from benchmarks.rivals_numpy import NOISE, TARGET, K

LANES = 64
CUT = round(NOISE * 2**31)


@inlined
def rotate(word, bits):
    return uint32(uint32(word << uint32(bits)) | uint32(word >> uint32(32 - bits)))


@inlined
def log(x):
    bits = np.float32(x).view(np.int32)
    exponent = int32(int32(bits - int32(0x3F3504F3)) >> int32(23))
    mantissa = np.int32(bits - int32(exponent << int32(23))).view(np.float32)
    s = (mantissa - float32(1)) / (mantissa + float32(1))
    t = s * s
    tail = float32(2 / 5) + t * (float32(2 / 7) + t * float32(2 / 9))
    return s * (float32(2) + t * (float32(2 / 3) + t * tail)) + float32(exponent) * float32(
        0.69314718
    )


@compiled
def fill(state, sums, cut):
    """Running sums of exponentials in rows 1 to n + 1. A negative sign marks a flip."""
    heads, tails = float32(-1 / max(cut, 1)), float32(1 / (2**31 - cut))
    totals = np.zeros(LANES, np.float32)
    for row in range(1, len(sums)):
        for lane in range(LANES):
            a, b = state[lane], state[LANES + lane]
            c, d = state[2 * LANES + lane], state[3 * LANES + lane]
            word = uint32(rotate(uint32(a + d), 7) + a)
            state[lane], state[LANES + lane] = a ^ b ^ d, a ^ b ^ c
            state[2 * LANES + lane] = a ^ c ^ uint32(b << uint32(9))
            state[3 * LANES + lane] = rotate(uint32(b ^ d), 11)
            beyond = int32(int32(word >> uint32(1)) - int32(cut))
            total = totals[lane] - log(
                (float32(beyond) + float32(0.5)) * (heads if beyond < 0 else tails)
            )
            totals[lane] = total
            sums[row, lane] = -total if beyond < 0 else total
    return float32(len(sums) - 2) / totals


@compiled
def rays(sums, scale, n):
    high, low = np.zeros(LANES, np.float32), np.ones(LANES, np.float32)
    for i in range(n):
        for lane in range(LANES):
            walk = sums[i + 1, lane] * scale[lane] - float32(i)
            high[lane], low[lane] = max(high[lane], walk), min(low[lane], walk)
    return np.maximum(high, float32(1) - low), high


@inlined
def lanes(value=0.0):
    return np.full(LANES, value, np.float32)


@compiled
def thresholds(sums, scale, n):
    slope, target, one = float32(1 - 2 * NOISE), float32(n * TARGET), float32(1)
    high, low, added, flipped = lanes(slope * target), lanes(slope * target), lanes(), lanes()
    for i in range(n):
        for lane in range(LANES):
            signed = sums[i + 1, lane]
            x = abs(signed) * scale[lane] - target
            is_one = one if (x > float32(0)) != (signed < float32(0)) else float32(0)
            walk = slope * abs(x) - added[lane] - is_one
            high[lane], low[lane] = max(high[lane], walk + one), min(low[lane], walk)
            added[lane] += is_one + is_one - one
            flipped[lane] += one if signed < float32(0) else float32(0)
    base, end = n * NOISE - (n - added) / 2, slope * (n - target) - added
    above = base + np.maximum(high, end)
    return np.maximum(above, np.maximum(-base - np.minimum(low, end), flipped - n * NOISE)), above


@numba.njit(nogil=True, error_model="numpy")  # fast math would bring back masked stores
def intervals(sums, scale, n):
    width = 2 * len(scale)  # both sides at once
    opened, closed = np.zeros((K, width), np.float32), np.zeros((K + 1, width), np.float32)
    low, high = np.empty(width, np.float32), np.empty(width, np.float32)
    for i in range(n + 1):
        point = float32(i < n)
        for lane in range(LANES):
            right = sums[i + 1, lane] * scale[lane] - float32(i)
            low[lane], low[LANES + lane] = sums[i, lane] * scale[lane] - float32(i), -right
            high[lane], high[LANES + lane] = right, point - right
        # One store to a loop, or LLVM will not vectorise it.
        for r in range(K):
            for lane in range(width):
                opened[r, lane] += max(float32(0), closed[r, lane] - low[lane] - opened[r, lane])
        for r in range(K):
            for lane in range(width):
                gain = opened[r, lane] + high[lane] - closed[r + 1, lane]
                closed[r + 1, lane] += max(float32(0), gain)
    above, below = closed[K].reshape(2, LANES)
    return np.maximum(above, below), above


def ported(statistics, cut=0):
    @compiled
    def blocks(state, n, count):
        found, sums = np.empty((2, count, LANES), np.float32), np.zeros((n + 2, LANES), np.float32)
        for block in range(count):
            found[0, block], found[1, block] = statistics(sums, fill(state, sums, cut), n)
        return found

    def run(seed, n, trials):
        state = np.random.default_rng(seed).integers(2**32, size=4 * LANES, dtype=np.uint32)
        return blocks(state, n, -(-trials // LANES)).reshape(2, -1)[:, :trials] / n

    return run


PORTED = {
    "rays": ported(rays),
    "thresholds": ported(thresholds, CUT),
    "intervals": ported(intervals),
}
