import jax
import numpy as np
import pytest

from tests.problems import brute_force as brute
from vjax import problems

KEY = jax.random.key(7)
TRIALS = 24
FIXTURE = np.array([0.1, 0.15, 0.5, 0.55, 0.6, 0.9])


def draw(problem, n):
    envelopes = brute.borderline_envelopes(n)
    found = problem.draw(
        KEY, n=n, trials=TRIALS, statistics=problem.statistics, envelopes=envelopes
    )
    return [jax.tree.map(lambda all_, i=i: all_[i], found) for i in range(TRIALS)], envelopes


def assert_agrees(found, expected):
    for name, value in expected.items():
        np.testing.assert_allclose(found[name], value, atol=1e-8, err_msg=name)


def from_zero(places):
    return np.c_[0 * places, places]


def to_one(places):
    return np.c_[places, 1 + 0 * places]


def test_the_oracle_reproduces_the_reference_values():
    def suprema(ends, labels=False, target=(), noise=0):
        found = brute.suprema(*brute.score(ends, FIXTURE, labels, target, noise), 6)
        return [found[name] for name in ("one_sided", "two_sided", "relative")]

    places = brute.extreme_places(FIXTURE, 0.52)
    assert suprema(from_zero(places)) == pytest.approx([0.16666667, 0.23333333, 0.31622777])
    assert suprema(brute.unions(places, 1)) == pytest.approx([0.35, 0.4, 0.5916079783])
    assert suprema(brute.unions(places, 2))[:2] == pytest.approx([0.65, 0.68333333])
    noisy = suprema(to_one(places), np.array([0, 1, 0, 1, 1, 1]), (0.52, 1), 0.1)
    assert noisy == pytest.approx([0.2693333333, 0.336, 0.4078935721])


@pytest.mark.parametrize("n", [1, 6, 63, 64, 200])
def test_rays_agree_with_brute_force(n):
    trials, envelopes = draw(problems.Rays(), n)
    for found, points in zip(trials, brute.streamed_samples(KEY, n, TRIALS)[0], strict=True):
        rules = brute.score(from_zero(brute.extreme_places(points)), points, False, (), 0)
        erm = {"erm_gap": points[0] / 2, "erm_excess": points[0] / 2}
        assert_agrees(found, brute.suprema(*rules, n, envelopes) | erm)


@pytest.mark.parametrize("n", [1, 64, 90])
def test_stumps_agree_with_brute_force(n):
    trials, envelopes = draw(problems.Stumps(3), n)
    columns = [brute.streamed_samples(jax.random.fold_in(KEY, i), n, TRIALS)[0] for i in range(3)]
    for found, *coordinates in zip(trials, *columns, strict=True):
        rules = [
            brute.score(direction(brute.extreme_places(points)), points, False, (), 0)
            for points in coordinates
            for direction in (from_zero, to_one)
        ]
        assert_agrees(
            found, brute.suprema(*map(np.concatenate, zip(*rules, strict=True)), n, envelopes)
        )


@pytest.mark.parametrize("n", [1, 6, 64, 150])
@pytest.mark.parametrize(("noise", "target"), [(0, 0.5), (0.1, 0.52), (0.3, 0), (0.5, 1)])
def test_thresholds_agree_with_brute_force(n, noise, target):
    trials, envelopes = draw(problems.Thresholds(noise, target), n)
    samples = brute.streamed_samples(KEY, n, TRIALS, noise)
    for found, points, flipped in zip(trials, *samples, strict=True):
        data = points, (points > target) != flipped, (target, 1), noise
        expected = brute.suprema(
            *brute.score(to_one(brute.extreme_places(points, target)), *data), n, envelopes
        )
        risks, errors = brute.score(to_one(brute.midpoints(points)), *data)
        chosen = risks[errors.argmin()]
        erm = {"erm_gap": chosen - errors.min() / n, "erm_excess": chosen - noise}
        assert_agrees(found, expected | erm)


@pytest.mark.parametrize(
    ("n", "k", "noise", "target"),
    [
        (1, 1, 0, []),
        (130, 1, 0, []),
        (5, 3, 0, []),
        (64, 1, 0.2, []),
        (9, 2, 0.1, []),
        (100, 1, 0, [(0.3, 0.66)]),
        (100, 1, 0.1, [(0, 0.64)]),
        (7, 2, 0.15, [(0.3, 0.33), (0.36, 1)]),
    ],
)
def test_intervals_agree_with_brute_force(n, k, noise, target):
    problem = problems.Intervals(k, noise, target)
    trials, envelopes = draw(problem, n)
    samples = brute.streamed_samples(KEY, n, TRIALS, noise or None)
    for found, points, flipped in zip(trials, *samples, strict=True):
        data = points, brute.is_inside(points, np.ravel(target)) != flipped, target, noise
        rules = brute.score(brute.unions(brute.extreme_places(points, target), k), *data)
        assert_agrees(found, brute.suprema(*rules, n, envelopes))
        assert (found["envelope_low"] <= found["envelope"]).all()
        assert (found["envelope"] <= found["envelope_high"]).all()

        risks, errors = brute.score(brute.unions(brute.midpoints(points), k), *data)
        chosen = found["erm_excess"] + noise
        assert abs(risks[errors == errors.min()] - chosen).min() < 1e-9
        assert found["erm_gap"] == pytest.approx(chosen - errors.min() / n, abs=1e-9)


def test_the_relative_statistic_is_the_narrowest_envelope_that_holds():
    problem, n, setting = problems.Intervals(5, 0.1), 400, {"n": 400, "trials": 16}
    kappa = problem.draw(KEY, statistics="relative", **setting)["relative"][:, None]
    nu, kappa = np.arange(n + 1) / n, np.r_[kappa * (1 - 1e-9), kappa * (1 + 1e-9)]
    limits = nu + kappa**2 / 2 + kappa * np.sqrt(nu + kappa**2 / 4)
    found = problem.draw(KEY, statistics=problem.statistics, envelopes=limits, **setting)
    just_below, just_above = map(np.diag, np.split(found["envelope"], 2, axis=1))
    assert just_below.all()
    assert not just_above.any()
    # So close a call is beyond the bracket: it is the exact scan that has agreed.
    assert (found["envelope_low"] != found["envelope_high"]).any(1).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: problems.Thresholds(noise=1e-9), "noise must be 0, or from 1e-6"),
        (lambda: problems.Thresholds(noise=0.6), "noise must be"),
        (lambda: problems.Thresholds(noise=[0.1, 0.2]), "one number"),
        (lambda: problems.Intervals(0), "k must be"),
        (lambda: problems.Intervals(1, target=[0.2, 0.5]), "disjoint intervals"),
        (lambda: problems.Intervals(1, target=[(0.1, 0.2), (0.3, 0.4)]), "at most k = 1"),
        (lambda: problems.Intervals(2, target=[(0.1, 0.5), (0.3, 0.7)]), "disjoint intervals"),
        (
            lambda: problems.Intervals(2).request("envelope", 10**5),
            "'envelope' exactly.*envelope_low",
        ),
        (lambda: problems.Rays().request("two-sided", 10), "did you mean 'two_sided'"),
        (lambda: problems.Rays().request("two_sided", 10**9), "n for Rays must be"),
        (lambda: problems.Rays().draw(KEY, n=5, trials=2, statistics="envelope"), "envelopes must"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(make, message):
    with pytest.raises(ValueError, match=message):
        make()
