import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, optimize, stats

from vjax import bounds, capacity

NORMAL = {2: 3**0.5, 3: 15 ** (1 / 3), 4: 105**0.25}
LAWS = {"normal": stats.norm(), "uniform": stats.uniform(-1, 2), "laplace": stats.laplace()}


def book(h):
    return capacity.VC(h, count="book")


@pytest.mark.parametrize(
    ("name", "n", "rules", "p", "expected"),
    [
        ("moment_ratio", 1e5, book(10), 2, 1.2188714644),
        ("moment_ratio", 1e5, book(10), 4, 1.3278943698),
        ("moment_ratio", 1e4, book(5), 3, 1.8113309357),
        ("finite_moment_ratio", 1e4, capacity.Finite(100), 2, 1.2988653451),
        ("finite_moment_ratio", 1e4, capacity.Finite(100), 4, 1.4842077189),
    ],
)
def test_reference_limits(name, n, rules, p, expected):
    limit = bounds.named(name)(3.0, n=n, capacity=rules, tau=NORMAL[p], p=float(p))
    assert limit / 3 == pytest.approx(expected, abs=1e-10)


def test_the_limit_is_infinite_up_to_a_known_sample_size():
    h, p = np.array([10, 10, 1, 5, 10]), np.array([2, 4, 3, 3, 3])
    setting = {"capacity": book(h), "tau": [NORMAL[order] for order in p], "p": p}
    first = np.array([1129, 4439, 519, 1660, 3079])
    before, after = bounds.moment_ratio(0.0, n=[first - 1, first], **setting)
    assert (before == math.inf).all()
    assert (after == 0).all()
    assert (bounds.moment_ratio.sample_size(1.0, **setting) == first).all()


def test_a_search_adds_its_log_count_under_the_root():
    n, h, extra, tau = 1e5, np.array([1, 5, 10]), np.array([0, 3.0, 40.0]), NORMAL[3]
    root = np.sqrt((h * (np.log(2 * n / h) + 1) + extra - math.log(0.05 / 12)) / n)

    def limit(h, extra):
        return bounds.moment_ratio(1.0, n=n, capacity=capacity.Union(book(h), extra), tau=tau, p=3)

    expected = 1 / (1 - 2 * tau * 2 ** (1 / 3) * root)
    np.testing.assert_allclose(limit(h, extra), expected, rtol=1e-12)
    np.testing.assert_allclose(jax.jit(limit)(h, extra), expected, rtol=1e-6)


def test_net_limits():
    on_hundred = {"n": 1e4, "log_size": math.log(100), "tau": NORMAL[2], "p": 2.0}
    limit = bounds.moment_ratio_net(1.0, epsilon=0.01, **on_hundred)
    assert limit == pytest.approx(1.3218597773, abs=1e-10)
    assert bounds.moment_ratio_net(1.0, epsilon=0.0, **on_hundred) == pytest.approx(1.2988653451)
    on_ball = {"log_size": capacity.log_ball_net(3, 1, 0.05), "tau": NORMAL[3], "p": 3.0}
    limit = bounds.moment_ratio_net(0.04, n=1e4, epsilon=0.05, **on_ball)
    assert limit == pytest.approx(0.08804904042, abs=1e-11)
    assert bounds.moment_ratio_net(0.0, n=100.0, epsilon=0.05, **on_ball) == math.inf


@pytest.mark.parametrize("through_net", [False, True])
def test_no_value_or_slope_is_nan_where_the_bound_says_nothing(through_net):
    grid = np.meshgrid([0, 1.0], [1, 30, 1e3, 1e6], [0, 2.0], [1, 3.0], [2, 2.001, 4], [1e-30, 0.9])

    def total(nu, n, size, tau, p, eta):
        setting = {"n": n, "tau": tau, "p": p, "eta": eta}
        if through_net:
            limits = bounds.moment_ratio_net(nu, log_size=size, epsilon=size, **setting)
        else:
            rules = capacity.Union(capacity.Slabs(3), size)
            limits = bounds.moment_ratio(nu, capacity=rules, **setting)
        return limits.sum(), limits

    slopes, limits = jax.jit(jax.grad(total, range(6), has_aux=True))(*map(jnp.asarray, grid))
    assert (np.asarray(limits) >= grid[0]).all()
    assert 0 < np.isinf(limits).mean() < 1
    assert np.isfinite(slopes).all()
    assert (np.asarray(slopes)[:, np.isinf(limits)] == 0).all()


@pytest.mark.parametrize(("n", "quantile"), [(1000, 0.203), (100_000, 0.0215)])
def test_theorem_7_6_covers_the_exact_supremum_of_normal_regression(n, quantile):
    # Over all linear rules on jointly normal data, the least nu / R is a Wishart eigenvalue.
    scatter = stats.wishart(n, np.eye(10)).rvs(4000, random_state=0)
    suprema = 1 - np.linalg.eigvalsh(scatter / n)[:, 0]
    assert np.quantile(suprema, 0.95) == pytest.approx(quantile, rel=0.02)
    allowed = bounds.moment_ratio.deviation(n=n, capacity=capacity.Slabs(9), tau=NORMAL[2])
    assert suprema.max() < allowed < 10 * quantile


@pytest.mark.parametrize("p", [2.5, 3.0, 4.0, 9.0])
def test_moment_constant_is_attained_by_a_pareto_loss(p):
    # P(Q > t) = min(1, t^(2 - 2p))
    functional = 1 + integrate.quad(lambda t: t ** (1 - p), 1, math.inf)[0]
    moment = stats.pareto(2 * p - 2).expect(lambda t: t**p)
    assert bounds.moment_constant(p) == pytest.approx(functional / moment ** (1 / p), rel=1e-7)


def test_moment_constant_at_its_ends():
    assert bounds.moment_constant([2, 1e12]).tolist() == [math.inf, pytest.approx(1)]


@pytest.mark.parametrize("kappa", [0.01, 0.1, 0.7])
def test_second_moment_deviation_is_attained(kappa):
    def integral(function):  # of a function of t and sqrt(P(Q > t)), for the extremal law
        return integrate.quad(
            lambda t: function(t, np.clip(kappa / (2 * t), kappa, 1)), 0, 1, points=[kappa / 2, 0.5]
        )[0]

    gap, second_moment = integral(lambda t, s: kappa * s), integral(lambda t, s: 2 * t * s**2)
    expected = gap / math.sqrt(second_moment)
    assert bounds.second_moment_deviation(kappa) == pytest.approx(expected, rel=1e-8)


def test_second_moment_deviation_does_not_turn_back():
    found = bounds.second_moment_deviation([0, 0.1, 1, math.e**2, math.inf])
    np.testing.assert_allclose(found, [0, 0.1466728518, 1, 1, 1], atol=1e-10)


@pytest.mark.parametrize("name", LAWS)
@pytest.mark.parametrize("p", [2, 3, 6])
def test_residual_tau_follows_from_the_moments_of_the_law(name, p):
    moments = [LAWS[name].expect(lambda t, k=k: t**k) for k in range(2 * p + 1)]

    def tau(shift):
        terms = (math.comb(2 * p, k) * m * shift ** (2 * p - k) for k, m in enumerate(moments))
        return sum(terms) ** (1 / p) / (moments[2] + shift**2)

    worst = optimize.minimize_scalar(lambda s: -tau(s), bounds=(0, 5), options={"xatol": 1e-9})
    assert bounds.residual_tau(name, p=p, centred=True) == pytest.approx(tau(0), rel=1e-8)
    assert bounds.residual_tau(name, p=p) == pytest.approx(-worst.fun, rel=1e-8)


def test_tau_diagnostic_is_the_ratio_of_sample_moments_at_any_scale():
    losses = np.random.default_rng(0).normal(size=(3, 50)) ** 2
    expected = stats.pmean(losses, 4, axis=1) / losses.mean(1)
    np.testing.assert_allclose(bounds.tau_diagnostic(losses * 1e200, p=4), expected, rtol=1e-12)
    assert bounds.tau_diagnostic(np.zeros((3, 50)), p=4).tolist() == pytest.approx([1, 1, 1])
    weighted = bounds.tau_diagnostic([1, 5, 1e300], weights=[2, 1, 0])
    assert weighted == pytest.approx(3 / (7 / 3))


def test_tail_functional_of_a_squared_normal():
    edges = np.linspace(0, 12, 20_001)
    losses, weights = ((edges[1:] + edges[:-1]) / 2) ** 2, -np.diff(stats.norm.sf(edges))
    found = bounds.tail_functional(losses[::-1], weights=weights[::-1])
    assert found == pytest.approx(2.53148003, rel=1e-6)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: bounds.moment_ratio(1, n=10, capacity=1), "needs tau"),
        (lambda: bounds.moment_ratio(1, n=10, tau=2), "needs a capacity"),
        (lambda: bounds.moment_ratio(1, n=10, capacity=1, tau=2, p=1.5), "p must be at least 2"),
        (lambda: bounds.finite_moment_ratio(1, n=10, tau=0.5), "tau must be at least 1"),
        (lambda: bounds.residual_tau("Laplace"), "did you mean 'laplace'"),
        (lambda: bounds.tau_diagnostic([1, -1]), "losses must be finite and not negative"),
        (lambda: bounds.tail_functional([1, 2], weights=[1]), "weights has shape"),
        (lambda: bounds.tail_functional([1, 2], weights=[0, 0]), "no example"),
    ],
)
def test_misuse_is_explained(misuse, message):
    with pytest.raises(ValueError, match=message):
        misuse()


def test_a_users_own_option_may_be_called_p():
    mine = bounds.Bound(lambda n, *_, p=1.0: p / n, statistic="one_sided", name="mine")
    assert mine.deviation(n=10, p=0.5) == pytest.approx(0.05)
