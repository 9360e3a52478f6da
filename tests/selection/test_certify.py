import math
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import optimize, special, stats

from vjax._numerics import Status
from vjax.selection._certify import certify

N = 200
COUNTS = np.array([30, 20, 0, N, 20])
ERRORS = np.arange(N) < COUNTS[:, None]
GRADED = np.random.default_rng(0).beta([[2], [1], [3], [1.2], [9]], 5, (5, N))
PRIOR = np.array([90.0, 4, 0, 1, 5])


def clopper_pearson(errors, n, eta):
    return np.where(errors < n, stats.beta.isf(eta, errors + 1, np.maximum(n - errors, 1)), 1)


@np.vectorize
def chernoff(mean, n, eta):
    def slack(p):
        return special.rel_entr(mean, p) + special.rel_entr(1 - mean, 1 - p) + math.log(eta) / n

    return optimize.brentq(slack, mean, 1 - 1e-15, xtol=1e-15)


@pytest.mark.parametrize("dtype", [bool, np.uint8, int, np.float32, float])
def test_zero_one_losses_get_clopper_pearson_limits(dtype):
    found = certify(ERRORS.astype(dtype), eta=0.01)
    np.testing.assert_allclose(found.limits, clopper_pearson(COUNTS, N, 0.01 / 5), rtol=1e-10)
    np.testing.assert_array_equal(found.empirical_risks, COUNTS / N)
    assert (found.index, found.upper, found.n) == (2, found.limits[2], N)
    assert (found.bound, found.status) == ("binomial", Status.OK)
    assert all(isinstance(leaf, np.ndarray | np.generic) for leaf in jax.tree.leaves(found))


def test_bounded_losses_get_kl_limits_in_their_own_units():
    found = certify(7 * GRADED, max_loss=7)
    np.testing.assert_allclose(found.limits, 7 * chernoff(GRADED.mean(1), N, 0.01), rtol=1e-10)
    np.testing.assert_allclose(found.empirical_risks, 7 * GRADED.mean(1))
    assert (found.index, found.bound) == (1, "kl")


def test_only_losses_at_the_two_ends_of_the_range_count_as_zero_one():
    assert certify(7 * ERRORS, max_loss=7).upper == pytest.approx(7 * certify(ERRORS).upper)
    assert certify(np.float32(0.1) * ERRORS, max_loss=0.1).bound == "binomial"
    assert certify(ERRORS, max_loss=7).bound == "kl"
    assert certify(np.r_[ERRORS[:4], GRADED[:1]]).bound == "kl"
    assert certify(ERRORS, bound="kl").limits[0] == pytest.approx(chernoff(0.15, N, 0.01))


def test_a_prior_shares_eta_and_can_change_the_winner():
    errors = np.array([22, 20, 0, N, 20])
    found = certify(np.arange(N) < errors[:, None], prior=PRIOR)
    expected = clopper_pearson(errors, N, 0.05 * PRIOR / 100)
    np.testing.assert_allclose(found.limits, expected, rtol=1e-10)
    assert (found.index, found.limits[2]) == (0, 1)


def test_the_first_of_tied_models_wins():
    assert certify(ERRORS[[0, 1, 3, 4, 1]]).index == 1


@pytest.mark.parametrize("transform", [lambda f: f, jax.jit], ids=["host", "jit"])
def test_masked_examples_count_for_nothing_with_more_models_than_examples(transform):
    mask = np.arange(12) % 4 > 0
    errors = np.random.default_rng(1).random((40, 12)) < np.linspace(0, 1, 40)[::-1, None]
    found = transform(certify)(np.where(mask, errors, np.nan), mask=mask)
    expected = clopper_pearson(errors[:, mask].sum(1), 9, 0.05 / 40)
    np.testing.assert_allclose(found.limits, expected, rtol=1e-6)
    assert (found.index, found.n, found.bound) == (expected.argmin(), 9, "binomial")


def test_each_member_of_a_batch_has_its_own_bound_and_status():
    losses = np.array([ERRORS, GRADED, *[GRADED] * 8], np.float32)
    eta, prior, mask = np.full(10, 0.05), np.tile(PRIOR, (10, 1)), np.ones((10, N))
    losses[2, 2, 5], losses[3, 0, 0], losses[4, 4, 9] = np.nan, -0.1, 1.1
    eta[5], prior[6, 0], prior[7], mask[8], mask[9, 0] = 1, -1, 0, 0, 2

    batched = jax.jit(jax.vmap(lambda x, eta, prior, mask: certify(x, eta, prior=prior, mask=mask)))
    found = batched(losses, eta, prior, mask)
    assert found.status.tolist() == [Status.OK] * 2 + [Status.BAD_INPUT] * 8
    assert found.bound[:2].tolist() == ["binomial", "kl"]
    for member, alone in enumerate(certify(x, prior=PRIOR) for x in (ERRORS, GRADED)):
        np.testing.assert_allclose(found.limits[member], alone.limits, rtol=1e-6)
        assert found.index[member] == alone.index
    assert np.isnan(found.upper[2:]).all()
    assert found.index[2:].tolist() == [-1] * 8
    assert "8 bad" in repr(found)
    assert found.to_frame().groupby("member")["chosen"].sum().tolist() == [1, 1] + [0] * 8
    exported = jax.export.export(batched, platforms=["cuda", "tpu"])(losses, eta, prior, mask)
    assert "callback" not in exported.mlir_module()


def test_a_traced_loss_that_is_not_zero_one_spoils_a_binomial_certificate():
    found = jax.jit(lambda losses: certify(losses, bound="binomial"))(GRADED)
    assert found.status == Status.BAD_INPUT
    assert "none" in repr(found)


def test_jax_arrays_stay_float32_and_the_limit_has_its_slope():
    found = certify(jnp.asarray(GRADED), eta=1e-100)
    assert found.upper.dtype == jnp.float32
    assert found.upper == pytest.approx(certify(GRADED, eta=1e-100).upper, rel=1e-6)
    slope = jax.jit(jax.grad(lambda t: certify(t * GRADED).upper))(0.5)
    above, below = (certify(t * GRADED).upper for t in (0.5001, 0.4999))
    assert slope == pytest.approx((above - below) / 2e-4, rel=1e-4)


@pytest.mark.parametrize("is_graded", [False, True])
def test_the_winners_limit_covers_its_risk_where_a_plain_limit_does_not(is_graded):
    # Equal risks make the choice pure luck, which is the hardest case.
    trials, models, n, risk, eta = 1500, 30, 100, 0.3, 0.2
    rng = np.random.default_rng(2)
    losses = rng.random((trials, models, n)) < risk
    losses = 0.01 * risk + 0.99 * losses if is_graded else losses
    uppers = np.array([certify(sample, eta).upper for sample in losses])
    plain = np.array([certify(x[x.sum(1).argmin(), None], eta).upper for x in losses[:200]])
    assert 0 < (uppers < risk).mean() < eta + 4 * math.sqrt(eta * (1 - eta) / trials)
    assert (plain < risk).mean() > 2 * eta


def spoiled(value):
    losses = GRADED.copy()
    losses[3, 7] = value
    return losses


@pytest.mark.parametrize(
    ("losses", "options", "message"),
    [
        (spoiled(np.nan), {}, r"losses\[3, 7\] is NaN; .* mask"),
        (spoiled(-1), {"mask": np.arange(N) > 2}, r"losses\[3, 7\] is -1, .* negative"),
        (spoiled(2.5), {"max_loss": 2}, r"losses\[3, 7\] is 2.5, above max_loss = 2"),
        (spoiled(np.inf), {}, "is inf, above max_loss"),
        (GRADED[0], {}, r"\[models, examples\] matrix"),
        (GRADED[:0], {}, "at least one of each"),
        (GRADED, {"eta": 0}, "eta must be strictly between"),
        (GRADED, {"max_loss": np.inf}, "max_loss must be positive and finite"),
        (GRADED, {"prior": [1, 1]}, "one entry per model, 5 in all"),
        (GRADED, {"prior": -PRIOR}, "prior must be finite and not negative"),
        (GRADED, {"mask": np.zeros(N, bool)}, "mask leaves no example"),
        (GRADED, {"bound": "binomial"}, "every loss to be 0 or max_loss"),
    ],
)
@pytest.mark.parametrize("convert", [np.asarray, jnp.asarray])
def test_misuse_is_explained(losses, options, message, convert):
    with pytest.raises(ValueError, match=message):
        certify(convert(losses), **options)


def test_a_certificate_can_be_read_and_pickled():
    found = pickle.loads(pickle.dumps(certify(GRADED)))
    assert f"model 1 of 5 has risk <= {found.upper:.4g}" in repr(found)
    frame = found.to_frame()
    assert frame["upper"].tolist() == found.limits.tolist()
    assert frame.loc[frame["chosen"], "model"].tolist() == [1]
