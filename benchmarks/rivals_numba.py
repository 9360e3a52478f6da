"""Suprema in Numba, a trial at a time: no sort, an inlined generator and ziggurat exponentials.

Each rival maps (seed, n, trials) to the two-sided and one-sided statistics.
"""

import numba
import numpy as np
from numba import float32, int32, uint64
from numba.np.random._constants import fe_float, ke_float, we_float, ziggurat_exp_r_f

from benchmarks.rivals_numpy import NOISE, TARGET, K

compiled = numba.njit(nogil=True, fastmath=True, error_model="numpy")
inlined = numba.njit(fastmath=True, error_model="numpy", inline="always")
STEP = np.uint64(0x9E3779B97F4A7C15)


@inlined
def splitmix(state):
    z = (state ^ (state >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> uint64(27))) * uint64(0x94D049BB133111EB)
    return z ^ (z >> uint64(31))


@inlined
def fill(state, places, flips):
    """The running sums of exponentials. Spare bits of each word decide a flip."""
    total = float32(0)
    for i in range(len(places)):
        while True:
            state += STEP
            word = splitmix(state)
            level, layer = int32(word >> uint64(41)), word & uint64(255)
            spare = float32(int32((word >> uint64(8)) & uint64(0xFFFFFF))) * float32(2.0**-24)
            x = float32(level) * we_float[layer]
            if level < ke_float[layer]:
                break
            state += STEP
            u = float32(splitmix(state) >> uint64(40)) * float32(2.0**-24)
            if layer == 0:
                x = float32(ziggurat_exp_r_f - np.log1p(-u))
                break
            if (fe_float[layer - uint64(1)] - fe_float[layer]) * u + fe_float[layer] < np.exp(-x):
                break
        total += x
        places[i] = total
        if flips is not None:
            flips[i] = spare < float32(NOISE)
    return state, float32(len(places) - 1) / total


@compiled
def rays(seed, n, trials):
    found, places = np.empty((2, trials), np.float32), np.empty(n + 1, np.float32)
    state = splitmix(uint64(seed + 1))
    for trial in range(trials):
        state, scale = fill(state, places, None)
        high, low = float32(0), float32(1)
        for i in range(n):
            walk = places[i] * scale - float32(int32(i))
            high, low = max(high, walk), min(low, walk)
        found[0, trial], found[1, trial] = max(high, 1 - low) / n, high / n
    return found


@compiled
def thresholds(seed, n, trials):
    found, places = np.empty((2, trials), np.float32), np.empty(n + 1, np.float32)
    state, flips = splitmix(uint64(seed + 1)), np.empty(n + 1, np.bool_)
    slope, target = float32(1 - 2 * NOISE), float32(n * TARGET)
    for trial in range(trials):
        state, scale = fill(state, places, flips)
        high = low = slope * target
        added = flipped = int32(0)
        for i in range(n):
            x = places[i] * scale - target
            is_one = int32((x > 0) != flips[i])
            walk = slope * abs(x) - float32(added) - float32(is_one)
            high, low = max(high, walk + float32(1)), min(low, walk)
            added, flipped = int32(added + 2 * is_one - 1), int32(flipped + flips[i])
        base, end = n * NOISE - (n - added) / 2, slope * (n - target) - added
        above = base + max(high, end)
        below = max(-base - min(low, end), flipped - n * NOISE)
        found[0, trial], found[1, trial] = max(above, below) / n, above / n
    return found


@inlined
def rise(state, low, high):
    """Five intervals, unrolled so that the state stays in registers."""
    o1, o2, o3, o4, o5, c1, c2, c3, c4, c5 = state
    o1, o2, o3 = max(o1, -low), max(o2, c1 - low), max(o3, c2 - low)
    o4, o5 = max(o4, c3 - low), max(o5, c4 - low)
    closed = max(c1, o1 + high), max(c2, o2 + high), max(c3, o3 + high)
    return (o1, o2, o3, o4, o5, *closed, max(c4, o4 + high), max(c5, o5 + high))


@compiled
def intervals(seed, n, trials):
    found, places = np.empty((2, trials), np.float32), np.empty(n + 1, np.float32)
    state, z = splitmix(uint64(seed + 1)), float32(0)
    for trial in range(trials):
        state, scale = fill(state, places, None)
        above = below = (z, z, z, z, z, z, z, z, z, z)
        left = z
        for i in range(n):
            right = places[i] * scale - float32(int32(i))
            above = rise(above, left, right)
            left = right - float32(1)
            below = rise(below, -right, -left)
        one_sided = rise(above, left, z)[2 * K - 1]
        found[0, trial], found[1, trial] = max(one_sided, below[2 * K - 1]) / n, one_sided / n
    return found


TUNED = {"rays": rays, "thresholds": thresholds, "intervals": intervals}
