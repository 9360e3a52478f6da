"""Suprema in NumPy. Each rival maps (seed, n, trials) to the two-sided and one-sided statistics."""

import numpy as np

NOISE, TARGET, K = 0.1, 0.5, 5
POINTS_PER_CHUNK = 2**16


def ordered(rng, shape, dtype):
    u = rng.random(shape, dtype)
    u.sort()
    return u


def rays(rng, shape, dtype):
    n, walk = shape[-1], ordered(rng, shape, dtype)
    walk -= np.arange(n, dtype=dtype) / n
    above = walk.max(-1)
    return np.maximum(above, 1 / n - walk.min(-1)), above


def thresholds(rng, shape, dtype):
    n, slope = shape[-1], shape[-1] * (1 - 2 * NOISE)
    walk = ordered(rng, shape, dtype) - TARGET
    flipped = rng.random(shape, dtype) < NOISE
    steps = 2 * ((walk > 0) != flipped).view(np.int8) - 1
    added = steps.cumsum(-1, dtype=np.int32)
    np.abs(walk, out=walk)
    walk *= slope
    walk -= added.astype(dtype)
    before = walk + steps
    base = n * NOISE - (n - added[..., -1]) / 2
    ends = base + slope * TARGET, base + slope * (1 - TARGET) - added[..., -1]
    above = np.max([base + walk.max(-1), base + before.max(-1), *ends], 0)
    at_target = n * NOISE - np.count_nonzero(flipped, -1)
    below = -np.min([base + walk.min(-1), base + before.min(-1), *ends, at_target], 0)
    return np.maximum(above, below) / n, above / n


def intervals(rng, shape, dtype):
    n = shape[-1]
    edges = np.pad(ordered(rng, shape, dtype), [(0, 0)] * (len(shape) - 1) + [(1, 1)])
    edges[..., -1] = 1
    edges -= np.arange(n + 2, dtype=dtype) / n
    left, right = edges[..., :-1], edges[..., 1:] + 1 / n

    def rises(opens, closes):
        best = np.zeros_like(opens)
        for _ in range(K):
            best[..., 1:], best[..., 0] = best[..., :-1], 0
            best -= opens
            np.maximum.accumulate(best, -1, out=best)
            best += closes
            np.maximum.accumulate(best, -1, out=best)
        return best[..., -1]

    above = rises(left, right)
    return np.maximum(above, rises(-right[..., :-1], -left[..., 1:])), above


def intervals_across_trials(rng, n, trials):
    """A row of trials at a time, which beats `accumulate` once there are enough of them."""
    edges = np.zeros((n + 2, trials), np.float32)
    edges[1:-1], edges[-1] = ordered(rng, (trials, n), np.float32).T, 1
    edges -= np.arange(n + 2, dtype=np.float32)[:, None] / n
    opened, spare = np.zeros((2, K, 2, trials), np.float32)
    closed = np.zeros((K + 1, 2, trials), np.float32)
    opens = np.stack([edges[:-1], -edges[1:] - 1 / n], 1)
    closes = np.stack([edges[1:] + 1 / n, -edges[1:]], 1)
    closes[-1, 1] = -np.inf
    for low, high in zip(opens, closes, strict=True):
        np.maximum(opened, np.subtract(closed[:-1], low, out=spare), out=opened)
        np.maximum(closed[1:], np.add(opened, high, out=spare), out=closed[1:])
    return closed[-1].max(0), closed[-1, 0]


def usual(statistics):
    def loop(seed, n, trials):
        rng = np.random.default_rng(seed)
        return np.transpose([statistics(rng, (n,), np.float64) for _ in range(trials)])

    return loop


def tuned(statistics):
    def chunks(seed, n, trials):
        rng = np.random.Generator(np.random.SFC64(seed))
        is_across = statistics is intervals and n <= 10_000
        size = 4096 if is_across else max(POINTS_PER_CHUNK // n, 1)
        sizes = [min(size, trials - start) for start in range(0, trials, size)]
        if is_across:
            return np.concatenate([intervals_across_trials(rng, n, size) for size in sizes], -1)
        return np.concatenate([statistics(rng, (size, n), np.float32) for size in sizes], -1)

    return chunks


USUAL = {each.__name__: usual(each) for each in (rays, thresholds, intervals)}
TUNED = {each.__name__: tuned(each) for each in (rays, thresholds, intervals)}
