import jax
import jax.numpy as jnp
import numpy as np
import pytest

import vjax
from vjax._batching import _buckets
from vjax._numerics import _blocks

rng = np.random.default_rng(0)
LENGTHS = [5, 0, 1, 70, 16, 17, 128, 2, 33, 0]
XS = [rng.uniform(1, 2, n) for n in LENGTHS]
YS = [rng.normal(size=(n, 2)) for n in LENGTHS]


@pytest.fixture
def many_buckets(monkeypatch):
    """Keep short members apart, as in a large batch, and let three threads work on them."""
    monkeypatch.setattr(_buckets, "_FEW_ROWS", 2**8)
    monkeypatch.setattr(_blocks, "workers", lambda: jax.devices()[:1] * 3)


def assert_members_equal(found, expected):
    assert len(found) == len(expected)
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-12, atol=1e-14, strict=True)


def test_buckets_agree_with_a_loop(many_buckets):
    def function(x, y, scale, shift, mask, key):
        return {
            "sum": scale * (x[:, None] * y).sum(0, where=mask[:, None]) + shift,
            "rows": y - x.sum(where=mask),
            "count": mask.sum(),
            "bits": jax.random.bits(key, dtype=jnp.uint32),
            "padded": len(x),
            "steps": jnp.diff(mask.astype(int), append=0, prepend=0),
        }

    scales, shifts = rng.normal(size=10), list(rng.normal(size=(10, 2)))
    found = vjax.batch(function, key=3)(XS, YS, scales, shifts)
    assert found["padded"].tolist() == [16 if n <= 16 else 128 for n in LENGTHS]
    assert found["count"].tolist() == LENGTHS
    members = list(zip(XS, YS, scales, shifts, strict=True))
    assert_members_equal(found["sum"], [a * x @ y + b for x, y, a, b in members])
    assert_members_equal(found["rows"], [y - x.sum() for x, y, *_ in members])
    steps = np.diff(np.arange(-1, 129) < np.array(LENGTHS)[:, None]) * -1
    np.testing.assert_array_equal(found["steps"][:, 1:], steps[:, 1:])
    for member in 0, 3, 9:
        key = jax.random.fold_in(jax.random.key(3), member)
        assert found["bits"][member] == jax.random.bits(key, dtype=jnp.uint32)


def test_a_few_short_members_join_the_next_bucket():
    lengths = np.array([3] * 5 + [20] * 5 + [60] * 5000 + [129])
    buckets = _buckets.make_buckets(len(lengths), lengths, may_pad=True)
    assert [(b.length, len(b.members)) for b in buckets] == [(64, 5010), (256, 1)]


def test_a_large_batch_gets_lengths_between_the_powers_of_two():
    lengths = np.repeat([90, 120, 700], [20_000, 20_000, 1])
    buckets = _buckets.make_buckets(len(lengths), lengths, may_pad=True)
    assert [(b.length, len(b.members)) for b in buckets] == [(96, 20_000), (128, 20_000), (768, 1)]


def test_one_bucket_tells_residuals_from_as_many_scores():
    def function(x, mask):
        return x - x[0], x[0] * jnp.arange(16), jnp.ones(min(len(x), 40)), jnp.outer(x, mask)

    xs = [XS[0], XS[4]]
    residuals, scores, capped, square = vjax.batch(function)(xs)
    assert_members_equal(residuals, [x - x[0] for x in xs])
    assert scores.shape == capped.shape == (2, 16)
    assert [one.shape for one in square] == [(5, 16), (16, 16)]


def test_ragged_results_go_back_in_and_can_be_sliced():
    doubled = vjax.batch(lambda x, mask: 2 * x)(XS)
    assert_members_equal(vjax.batch(lambda x, y, mask: y - x)(XS, doubled), XS)
    assert_members_equal(doubled[[6, 1, -2]], [2 * XS[i] for i in (6, 1, -2)])
    assert_members_equal(doubled[::-3], [2 * x for x in XS[::-3]])
    np.testing.assert_array_equal(doubled[-2], 2 * XS[-2])


@pytest.mark.parametrize("by_keyword", [False, True])
def test_the_callers_mask_is_combined_and_padding_is_harmless(by_keyword):
    def function(x, mask=None):
        slope = jax.grad(lambda a: jnp.log(a * jnp.nan_to_num(x, nan=1)).sum(where=mask))(2.0)
        return slope, jnp.isnan(x).sum()

    masks = [x < 1.6 for x in XS]
    xs = [np.where(mask, x, np.nan) for x, mask in zip(XS, masks, strict=True)]
    batched = vjax.batch(function)
    slopes, nans = batched(xs, mask=masks) if by_keyword else batched(xs, masks)
    assert slopes.tolist() == [mask.sum() / 2 for mask in masks]
    assert nans.tolist() == [(~mask).sum() for mask in masks]


def test_a_member_sees_nothing_of_its_neighbours():
    xs = [np.array([1.0, 2.0]), np.full(9, np.nan), np.array([]), np.full(3, np.inf)]
    totals = vjax.batch(lambda x, mask: (x * mask).sum())(xs)
    assert totals[[0, 2]].tolist() == [3, 0]


@pytest.mark.parametrize(
    "xs",
    [
        [[1, 2, 3], [], [0.5]],
        [np.arange(6.0)[::2], np.ones(2)],
        [np.ones(2, ">f8"), np.ones(3, ">f8")],
        [np.ones(2, np.float32), np.ones(1, np.float32)],
        [np.ones((3, 2)).T, [], np.ones((1, 3))],
        np.array([np.ones(2), np.ones(3)], object),
        [[4.0], [5.0]],
        [[], []],
    ],
)
def test_lists_of_any_layout(xs):
    found = vjax.batch(lambda x, mask: (x.T * mask).sum() + 0 * x[2:].max())(xs)
    assert found.dtype == np.float64
    assert found.tolist() == [np.sum(x) for x in xs]


def test_equal_lengths_get_a_mask_too():
    count = vjax.batch(lambda scale, x, mask: mask.sum())
    for xs in np.ones((2, 5)), [np.ones(5)] * 2:
        assert count([1, 2], xs).tolist() == [5, 5]
    assert count([1, 2], xs, mask=np.eye(2, 5, dtype=bool)).tolist() == [1, 1]


def test_ragged_jax_arrays_keep_float32():
    found = vjax.batch(lambda x, mask: x.sum(where=mask))([jnp.ones(2), jnp.ones(3)])
    assert (found.dtype, found.tolist()) == (np.float32, [2, 3])


def test_without_a_mask_each_length_has_one_program(compilations):
    xs = [rng.normal(size=n) for n in (4, 9, 4, 4, 9)]
    with compilations() as seen:
        sums, last = vjax.batch(lambda x: (jnp.cumsum(x), x[-1]))(xs)
    assert len(seen) == 2
    assert_members_equal(sums, [np.cumsum(x) for x in xs])
    assert last.tolist() == [x[-1] for x in xs]


def test_new_lengths_in_the_same_bucket_do_not_recompile(compilations):
    vjax.batch(lambda x, mask: x.max(where=mask, initial=0))([XS[3], XS[0]])
    with compilations() as seen:
        found = vjax.batch(lambda x, mask: x.max(where=mask, initial=0))(XS[5:9])
    assert (seen, found.tolist()) == ([], [x.max() for x in XS[5:9]])


def test_ragged_data_under_jit_and_grad(many_buckets):
    def loss(xs, scale):
        function = vjax.batch(lambda x, y, mask: (jnp.log(scale * x).sum(where=mask), y))
        logs, rows = function(xs, YS)
        return logs @ jnp.arange(10.0), rows

    (by_x, by_scale), rows = jax.jit(jax.grad(loss, (0, 1), has_aux=True))(XS, 2.0)
    assert by_scale == np.arange(10) @ LENGTHS / 2
    for member, x in enumerate(XS):
        np.testing.assert_allclose(by_x[member], member / x, rtol=1e-5)
        np.testing.assert_allclose(rows[member], YS[member], rtol=1e-6)


def test_bad_ragged_calls_name_the_cause(many_buckets):
    with pytest.raises(ValueError, match="member 2 has 1 rows in x and 2 in y"):
        vjax.batch(lambda x, y, mask: x)(XS, [*XS[:2], XS[7], *XS[3:]])
    with pytest.raises(ValueError, match=r"40 different lengths.*named mask"):
        vjax.batch(jnp.sum)([np.ones(n) for n in range(40)])
    with pytest.raises(ValueError, match="mask must be ragged"):
        vjax.batch(lambda x, mask: x)(XS, np.ones((10, 128), bool))
    with pytest.raises(ValueError, match="16 and 128 rows differ"):
        vjax.batch(lambda x, mask: (x[0], str(len(x))))(XS)
    with pytest.raises(TypeError, match=r"left y alone.*member 1 has 4"):
        vjax.batch(lambda x, y, mask: x * y)([np.ones(3), np.ones(4)], [np.ones(3)] * 2)
