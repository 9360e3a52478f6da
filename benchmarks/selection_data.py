"""The data and vjax's side of the selection benchmarks, apart from the rivals' imports."""

import numpy as np

import vjax
from vjax import regression
from vjax.selection import select

GAMMAS = np.logspace(3, -3, 50)
JOBS = {
    "polynomial": vjax.batch(lambda x, y: select(regression.polynomial_path(x, y), "loo")),
    "ridge": vjax.batch(lambda x, y: select(regression.ridge_path(x, y, GAMMAS))),
    "stepwise": vjax.batch(lambda x, y: select(regression.stepwise_path(x, y))),
}
BY_MASK = vjax.batch(lambda x, y, mask: select(regression.polynomial_path(x, y, mask=mask), "loo"))


def data(count, *shape):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(count, shape[0]))
    if len(shape) == 1:
        xs = rng.uniform(size=(count, *shape))
        return xs, np.sin(2 * np.pi * xs) + 0.2 * noise
    xs = rng.normal(size=(count, *shape))
    return xs, xs[..., :3].sum(-1) + noise


def series(count):
    """Lists of series with lognormal lengths, of mean about 100."""
    lengths = np.random.default_rng(0).lognormal(np.log(100) - 0.32, 0.8, count).astype(int) + 2
    xs, ys = data(1, lengths.sum())
    return [np.split(values[0], np.cumsum(lengths)[:-1]) for values in (xs, ys)]
