"""Every statistic by listing the rules, for a sample recovered from the stream."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np

from vjax.problems._stream import ROWS, fold

NUDGE = 1e-12  # a supremum is approached just beside a point


def streamed_samples(key, n, trials, noise=None):
    """The points, in order, and their flips, as trials x n."""

    def keep(kept, chunk):
        flipped = jnp.zeros((ROWS, trials)) if noise is None else chunk.flipped
        rows = jnp.stack([(chunk.origin() + chunk.edges[1:]) / n, flipped])
        return jax.lax.dynamic_update_slice_in_dim(kept, rows, chunk.start, axis=1)

    with jax.enable_x64(True):
        kept = fold(keep, jnp.zeros((2, n + ROWS, trials)), key, jnp.array(n), trials, noise)
        points, flipped = np.asarray(kept)[:, :n].transpose(0, 2, 1)
    return points, flipped == 1


def is_inside(points, ends):
    """For each row of sorted interval ends, whether each point lies in one of its intervals."""
    return (points > np.asarray(ends)[..., None]).sum(-2) % 2 == 1


def score(ends, points, labels, target, noise):
    """The risk and the errors of each union of intervals, given as a row of sorted ends."""
    ends, target = np.asarray(ends), np.reshape(target, (-1, 2))
    low, high = ends[:, ::2], ends[:, 1::2]
    shared = sum((np.clip(high, a, b) - np.clip(low, a, b)).sum(1) for a, b in target)
    missed = (high - low).sum(1) + np.diff(target).sum() - 2 * shared
    return noise + (1 - 2 * noise) * missed, (is_inside(points, ends) != labels).sum(1)


def extreme_places(points, target=()):
    return np.sort(np.r_[0, 1, points - NUDGE, points + NUDGE, np.ravel(target)])


def midpoints(points):
    edges = np.r_[0, points, 1]
    return (edges[1:] + edges[:-1]) / 2


def unions(places, k):
    return np.array(list(itertools.combinations_with_replacement(places, 2 * k)))


def suprema(risks, errors, n, envelopes=None):
    deviations = risks - errors / n
    found = {
        "two_sided": abs(deviations).max(),
        "one_sided": deviations.max(),
        "relative": (np.maximum(deviations, 0) / np.sqrt(np.maximum(risks, 1e-300))).max(),
        "consistent": risks[errors == 0].max(initial=0),
    }
    if envelopes is not None:
        found["envelope"] = (risks > envelopes[:, errors] + 1e-9).any(1)
    return found


def borderline_envelopes(n):
    """Envelopes that some samples break and some do not: straight, concave and in steps."""
    nu, widths = np.arange(n + 1) / n, np.array([[0.5], [0.9], [1.5]]) / np.sqrt(n)
    return np.minimum(
        np.r_[nu + widths, nu + widths * np.sqrt(nu) + 2 / n, np.ceil(5 * nu) / 5 + widths], 1
    )
