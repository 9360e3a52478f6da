import itertools
import math

import jax
import mpmath
import numpy as np
import pytest
from scipy import optimize

from vjax import capacity


def count(rules, n):
    return np.round(np.exp(rules.log_growth(n)))


def sauer(h, n):
    return sum(math.comb(n, i) for i in range(min(h, n) + 1))


def test_sauer_sum_is_exact():
    h, n = np.indices((70, 130))
    expected = np.vectorize(lambda h, n: math.log(sauer(int(h), int(n))))(h, n)
    np.testing.assert_allclose(capacity.VC(h).log_growth(n), expected, rtol=1e-13, atol=1e-14)


@pytest.mark.parametrize(("h", "n"), [(10, 1e8), (1e6, 1e9), (1e6, 1e18), (1e6, 2_000_100)])
def test_sauer_sum_at_scale_and_in_float32(h, n):
    with mpmath.workdps(50):
        terms = itertools.accumulate(
            range(min(int(h), 8000)),
            lambda t, i: t * (h - i) / (n - h + 1 + i),
            initial=mpmath.mpf(1),
        )
        expected = float(mpmath.log(mpmath.binomial(int(n), int(h)) * sum(terms)))
    assert capacity.VC(h).log_growth(n) == pytest.approx(expected, rel=1e-13)
    assert jax.jit(lambda h: capacity.VC(h).log_growth(n))(h) == pytest.approx(expected, rel=1e-7)


def test_the_four_counts_have_their_values_and_none_is_below_sauer():
    expected = [60.88710901, 61.31007713, 62.98317367, 63.38863877]
    h, n = np.indices((60, 200))
    for name, value in zip(["sauer", "factorial", "exponential", "book"], expected, strict=True):
        assert capacity.VC(10, name).log_growth(2000) == pytest.approx(value, abs=1e-8)
        assert (capacity.VC(h, name).log_growth(n) >= capacity.VC(h).log_growth(n) - 1e-12).all()


def labellings(n):
    return [np.array(labels) for labels in itertools.product([0, 1], repeat=n)]


def test_classes_on_the_line_match_enumeration():
    for n in range(1, 9):
        changes = [np.count_nonzero(np.diff(labels)) for labels in labellings(n)]
        runs = [np.sum(np.diff(labels, prepend=0) == 1) for labels in labellings(n)]
        assert count(capacity.Rays(), n) == count(capacity.Chain(), n) == n + 1
        assert count(capacity.Rays(both_directions=True), n) == sum(c <= 1 for c in changes)
        for k in 1, 2, 3:
            assert count(capacity.Intervals(k), n) == sum(r <= k for r in runs)


@pytest.mark.parametrize(("through_origin", "expected"), [(True, 58), (False, 128)])
def test_halfspaces_match_linear_programming(through_origin, expected):
    x = np.random.default_rng(0).normal(size=(8, 3))
    x = x if through_origin else np.c_[x, np.ones(8)]
    separable = sum(
        optimize.linprog(
            0 * x[0], (1 - 2 * y)[:, None] * x, -np.ones(8), bounds=(None, None)
        ).success
        for y in labellings(8)
    )
    assert count(capacity.Halfspaces(3, through_origin=through_origin), 8) == separable == expected


@pytest.mark.parametrize("d", [1, 2, 3, 50, 10**9])
def test_stumps_follow_their_formula(d):
    sizes = range(1, 120)
    expected = [2 + sum(min(2 * d, math.comb(n, i)) for i in range(1, n)) for n in sizes]
    np.testing.assert_allclose(np.exp(capacity.Stumps(d).log_growth(sizes)), expected, rtol=1e-13)


def test_boxes_lie_between_the_exhausted_counts_and_sauer():
    exhausted = [2, 4, 8, 16, 28, 49, 77, 121, 176, 256]
    found = count(capacity.Boxes(2), range(1, 11))
    assert (found >= exhausted).all()
    for n in range(1, 11):
        planar = 1 + n + sum((n - 1 - g) * ((g + 2) ** 2 // 4) for g in range(n - 1))
        assert found[n - 1] == min(planar, sauer(4, n))
    assert found[-1] == 306
    assert count(capacity.Boxes(3), 30) == sauer(6, 30)


@pytest.mark.parametrize(
    "rules",
    [
        capacity.VC(4),
        capacity.Finite(16),
        capacity.Finite(31),
        capacity.Rays(),
        capacity.Rays(both_directions=True),
        capacity.Chain(),
        capacity.Intervals(3),
        capacity.Atoms(5),
        capacity.Halfspaces(4),
        capacity.Halfspaces(4, through_origin=True),
        capacity.Stumps(3),
        capacity.Stumps(126),
        capacity.Orthants(3),
        capacity.Boxes(2),
    ],
    ids=lambda rules: type(rules).__name__,
)
def test_vc_dimension_is_where_the_count_leaves_two_to_the_n(rules):
    h = int(rules.vc_dimension)
    assert count(rules, [0, h]).tolist() == [1, 2**h]
    assert count(rules, h + 1) < 2 ** (h + 1)


def test_a_finite_class_may_be_larger_than_any_float():
    assert capacity.Finite(2**5000).log_growth(10**6) == pytest.approx(5000 * math.log(2))


def test_index_counts_distinct_rows():
    labels = np.random.default_rng(0).random((300, 19)) < 0.08
    assert capacity.index(labels) == len(np.unique(labels, axis=0))
    with pytest.raises(ValueError, match="labels must be 0 or 1"):
        capacity.index([[0, 2]])


def slab_labellings(x, y):
    """What |y - a - b x| > s picks out. Between crossings, the order of y - b x is fixed."""
    i, j = np.triu_indices(len(x), 1)
    crossings = np.sort((y[i] - y[j]) / (x[i] - x[j]))
    slopes = np.r_[crossings[0] - 1, (crossings[1:] + crossings[:-1]) / 2, crossings[-1] + 1]
    ranks = (y - slopes[:, None] * x).argsort(1).argsort(1)
    ends = itertools.combinations_with_replacement(range(len(x) + 1), 2)
    return len({tuple(row) for low, high in ends for row in (ranks < low) | (ranks >= high)})


def test_slabs_outgrow_the_books_count_and_stay_within_their_own():
    angles = 0.1 + 2 * np.pi * np.arange(5) / 5
    pentagon = slab_labellings(np.cos(angles), np.sin(angles))
    assert count(capacity.VC(3), 5) < pentagon == 32 == count(capacity.Slabs(2), 5)
    found = slab_labellings(*np.random.default_rng(0).normal(size=(2, 20)))
    assert count(capacity.VC(3), 20) < found <= count(capacity.Slabs(2), 20) == sauer(3, 40)
    closed = capacity.Slabs(9, "exponential").log_growth(2000)
    assert closed == pytest.approx(10 * (math.log(400) + 1))


def test_a_union_multiplies_the_count_up_to_two_to_the_n():
    found = count(capacity.Union(2, np.log([[1], [7]])), [3, 50])
    assert found.tolist() == [[7, sauer(2, 50)], [8, 7 * sauer(2, 50)]]
    assert capacity.Union(capacity.Unrestricted(), 1.0).vc_dimension is None


def test_built_classes_shatter_no_more_than_their_vc_dimension():
    h, log_count = np.meshgrid([0, 1, 2, 10, 1000, 10**6], [0, 0.7, 5, 1e4])
    for rules in capacity.Slabs(h), capacity.Union(h, log_count):
        beyond = rules.vc_dimension + 1
        assert (rules.log_growth(beyond) < beyond * math.log(2) - 1e-6).all()


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_ball_net_counts_every_grid_point_that_rounding_can_give(dimension):
    step = 2 * 0.05 / math.sqrt(dimension)
    grid = step * (np.indices([61] * dimension) - 30)
    nearest_in_cell = np.maximum(abs(grid) - step / 2, 0)
    reached = (np.linalg.norm(nearest_in_cell, axis=0) <= 1).sum()
    assert reached <= np.exp(capacity.log_ball_net(dimension, 1, 0.05)) < 1.2 * reached
