import jax
import numpy as np

from tests.transforms.harness import Case, transform_test
from vjax import problems

EVERY_STATISTIC = problems.Rays().statistics


def draw(make, statistics=EVERY_STATISTIC, rejects=True):
    def function(t):
        limits = (np.arange(21) / 20 + 0.3)[None] + 0 * t
        key = jax.random.key(0)
        found = make(t).draw(key, n=20, trials=4, statistics=statistics, envelopes=limits)
        return found["two_sided"], found

    return Case(function, is_smooth=False, is_random=True, rejects=rejects, has_slope=False)


CASES = {
    "problems.Rays": draw(lambda t: problems.Rays(), rejects=False),
    "problems.Stumps": draw(lambda t: problems.Stumps(2), rejects=False),
    "problems.Thresholds": draw(problems.Thresholds),
    "problems.Intervals": draw(lambda t: problems.Intervals(1, t, [(0.2, 0.5)])),
    "problems.Atoms": draw(
        lambda t: problems.Atoms(probabilities=[t, 1 - t]), ["two_sided", "relative", "erm_gap"]
    ),
    "problems.IndependentRules": draw(lambda t: problems.IndependentRules(t, size=3)),
    "problems.LossMatrix": draw(
        lambda t: problems.LossMatrix(t * np.eye(3)), ["two_sided", "erm_gap"]
    ),
    "problems.Memoriser": draw(problems.Memoriser),
}
NOT_FUNCTIONS_OF_NUMBERS = {"problems.Request"}

test_every_transform = transform_test(CASES)
