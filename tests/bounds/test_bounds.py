import math
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, stats

from vjax import bounds, capacity

BOOK = capacity.VC(10, count="book")
THOUSAND = capacity.Finite(1000)
ALL = [bound for bound in vars(bounds).values() if isinstance(bound, bounds.Bound)]
ALL = [bound.with_options(tau=2) if "tau" in bound.options else bound for bound in ALL]
MINE = bounds.Bound(
    lambda n, capacity, eta: jnp.sqrt((capacity.log_growth(n) - jnp.log(eta)) / n),
    statistic="one_sided",
    name="mine",
)
WITH_DEVIATION = [bound for bound in ALL if bound.statistic != "envelope"]


def each(listed, optimised=()):
    marks = dict.fromkeys(optimised, pytest.mark.optimised)
    cases = [
        pytest.param(bound, id=bound.name, marks=marks.get(bound.name, ())) for bound in listed
    ]
    return pytest.mark.parametrize("bound", cases)


def capacity_for(bound, size):
    if bound.needs == "finite":
        return capacity.Finite(log_size=size)
    return capacity.Chain() if bound.needs == "chain" else capacity.VC(size)


@pytest.mark.parametrize(
    ("name", "rules", "expected"),
    [
        ("finite_1979", THOUSAND, 0.0995162678),
        ("hoeffding_two_sided", THOUSAND, 0.0727895416),
        ("finite_consistent", THOUSAND, 0.0098546095),
        ("finite_consistent_closed", THOUSAND, 0.0099034876),
        ("vc_1979", BOOK, 0.5222111853),
        ("vc_1979_closed", 10, 0.5222111853),
        ("vc_1979", 10, 0.5125411233),
        ("relative_1979", BOOK, 0.5233118099),
        ("relative_1979_closed", 10, 0.5233118099),
        ("dkw", None, 0.0429469408),
        ("vc_1971", 10, 0.7226016089),
        ("devroye", 10, 0.2536777535),
        ("parrondo", 10, 0.2572725127),
        ("vapnik_1998", 10, 0.2564782489),
        ("anthony_shawe_taylor", 10, 0.5109564977),
        ("chaining", 10, 5.2969751890),
        ("blumer", 10, 0.1863269166),
        ("massart", 10, 0.3671474876),
    ],
)
def test_reference_deviations(name, rules, expected):
    assert bounds.named(name).deviation(n=1000, capacity=rules) == pytest.approx(
        expected, abs=1e-10
    )


@pytest.mark.parametrize(
    ("name", "nu", "setting", "expected"),
    [
        ("finite_relative", 0.1, {"capacity": THOUSAND}, 0.1554970899),
        ("finite_relative_printed", 0.1, {"capacity": THOUSAND}, 0.1368087449),
        ("relative_1979", 0.1, {"capacity": BOOK}, 0.4517175215),
        ("relative_1979", 0, {"capacity": BOOK}, 0.2738552504),
        ("anthony_shawe_taylor", 0.1, {"capacity": 10}, 0.4382589841),
        ("hoeffding", 0.1, {}, 0.1387022756),
        ("hoeffding", 0.5, {"max_loss": 5}, 5 * 0.1387022756),
        ("bernstein", 0.1, {"variance": 0.09}, 0.1242199428),
        ("empirical_bernstein", 0.1, {}, 0.1343970596),
        ("empirical_bernstein", 0.3, {"variance": 810 / 999, "max_loss": 3}, 3 * 0.1343970596),
        ("binomial", 0.1, {}, 0.1169915321),
        ("kl", 0.1, {}, 0.1248081942),
        ("binomial", 0.1, {"capacity": THOUSAND}, 0.1416048496),
        ("kl", 0.1, {"capacity": THOUSAND}, 0.1474202367),
        ("catoni", 0.1, {"capacity": 10}, 0.3273956385),
        ("catoni", 0.1, {"capacity": 10, "ghost_ratio": 18}, 0.3043239404),
        ("hypergeometric", 0, {"capacity": 10}, 0.08025),
        ("hypergeometric", 0.1, {"capacity": 10, "ghost": 4000}, 0.26675),
        ("hypergeometric", 0.1, {"capacity": 10, "ghost": 1000}, 0.295),
        ("hypergeometric", 0.1, {"capacity": 10, "ghost": 6000}, 0.2655),
        ("hypergeometric", 0.05, {"capacity": 2, "ghost": 300, "n": 100}, 83 / 300),
        (
            "maurer_ratio",
            1,
            {"capacity": capacity.Finite(100), "n": 1e4, "tau": 3**0.5},
            1.072422609,
        ),
        ("blumer", 0.001, {"capacity": 10}, 1),
    ],
)
def test_reference_limits(name, nu, setting, expected):
    assert bounds.named(name)(nu, **{"n": 1000} | setting) == pytest.approx(expected, abs=1e-9)


def test_reference_sample_sizes():
    found = bounds.vc_1979.sample_size([1, 0.5, 0.1, 0.05], capacity=BOOK)
    assert found.tolist() == [211, 1108, 42245, 193311]
    found = bounds.relative_1979.consistent().sample_size([0.5, 0.1], capacity=BOOK)
    assert found.tolist() == [491, 3205]
    assert bounds.blumer_sufficient_size(0.1, vc_dimension=10) == 5618
    assert bounds.vc_1979.sample_size(0.1, capacity=capacity.Unrestricted()) == math.inf


@each(WITH_DEVIATION)
def test_tail_deviation_and_sample_size_invert_each_other(bound):
    n, eta = np.array([[50], [1000], [10**9]]), np.array([0.3, 1e-3, 1e-40])
    rules = capacity_for(bound, 5)
    deviation = bound.deviation(n=n, capacity=rules, eta=eta)
    log_tail = bound.log_tail(deviation, n=n, capacity=rules)
    np.testing.assert_allclose(log_tail, np.log(eta) + 0 * n, rtol=1e-9)
    least = bound.sample_size(deviation * (1 + 1e-13), capacity=rules, eta=eta)
    np.testing.assert_array_equal(least, n + 0 * eta)
    assert (bound.log_tail(0 * deviation, n=n, capacity=rules) == 0).all()


@each(ALL, optimised=["binomial", "binomial_unadjusted", "hypergeometric"])
def test_limits_are_in_range_and_ordered_over_the_whole_domain(bound):
    nu, n, size, eta = np.meshgrid(
        [0, 1e-9, 0.01, 0.5, 0.99, 1],
        [1, 2, 3, 100, 46_341, 10**9],
        [0, 1, 10, 10**6],
        [0.999, 0.05, 1e-300],
        indexing="ij",
    )
    limit = bound(nu, n=n, capacity=capacity_for(bound, size), eta=eta)
    assert ((limit > 0) & (limit <= bound.options.get("max_loss", 1)) | (nu == 0)).all()
    assert (limit[..., 1:] >= nu[..., 1:]).all()
    for rising in (0, 2, 3):
        assert (
            limit.take(range(1, limit.shape[rising]), rising)
            >= np.delete(limit, -1, rising) - 1e-15
        ).all()

    # The same in a float32 trace, where each derivative must be a number too.
    def total(nu):
        limits = bound(nu, n=n, capacity=capacity_for(bound, size), eta=eta)
        return limits.sum(), limits

    slopes, narrow = jax.grad(total, has_aux=True)(jnp.asarray(nu, jnp.float32))
    np.testing.assert_allclose(narrow, limit, rtol=1e-6)
    assert not np.isnan(slopes).any()


@each(bounds.catalogue(capacity.Finite(1)))
def test_no_proved_bound_fails_too_often_on_one_coin(bound):
    risks = np.linspace(0.001, 0.999, 400)[:, None]
    for n, eta in [(1, 0.9), (2, 0.6), (7, 0.05), (60, 0.05), (60, 0.4)]:
        errors = np.minimum(np.arange(61), n)
        limits = bound(errors / n, n=n, capacity=capacity.Finite(1), eta=eta)[: n + 1]
        failure = (stats.binom.pmf(errors[: n + 1], n, risks) * (risks > limits)).sum(1)
        assert failure.max() <= eta


@pytest.mark.parametrize(
    ("name", "risk", "n", "expected"),
    [
        ("finite_relative_printed", 0.1, 1000, 0.21747811),
        ("finite_relative_printed", 0.05, 10_000, 0.37878646),
        ("finite_relative", 0.1, 1000, 0.00020465),
        ("finite_relative", 0.05, 10_000, 0.00120637),
    ],
)
def test_theorem_6_3_is_false_as_printed_and_true_as_corrected(name, risk, n, expected):
    errors = np.arange(n + 1)
    is_failure = risk > bounds.named(name)(errors / n, n=n, capacity=THOUSAND)
    one_rule = stats.binom.pmf(errors[is_failure], n, risk).sum()
    assert 1 - (1 - one_rule) ** 1000 == pytest.approx(expected, abs=1e-8)


def test_chaining_constant_is_its_entropy_integral():
    h, n = 7, 500

    def entropy(r):  # Haussler's covering number is e (h + 1) (2e / r^2)^h, and ln(h + 1) <= h
        return math.sqrt(math.log(2) + 1 + h + h * math.log(2 * math.e / r**2))

    expected = 24 / math.sqrt(n) * integrate.quad(entropy, 0, 1)[0] + math.sqrt(
        math.log(20) / 2 / n
    )
    assert expected < bounds.chaining.deviation(n=n, capacity=h) < 1.02 * expected


def test_maurer_holds_for_squared_normal_residuals():
    for n in 5, 100, 10_000:
        kappa = bounds.maurer.deviation(n=n, second_moment=3, max_loss=math.inf)
        assert kappa == pytest.approx(math.sqrt(6 * math.log(20) / n))
        assert stats.chi2.cdf(n * (1 - kappa), n) <= 0.05


def test_relative_limit_has_its_true_slope_at_no_errors():
    kappa = bounds.relative_1979.deviation(n=1000, capacity=10)
    slope = jax.grad(lambda nu: bounds.relative_1979(nu, n=1000, capacity=10))(0.0)
    assert slope == pytest.approx(1 + kappa / (2 * math.sqrt(kappa**2 / 4)))


def test_catalogue_holds_only_proved_bounds_that_apply():
    general, finite = ({b.name for b in bounds.catalogue(*c)} for c in [(), (THOUSAND,)])
    assert {"vc_1979", "hypergeometric"} <= general < finite
    assert "binomial" in finite - general
    assert "dkw" in {bound.name for bound in bounds.catalogue(capacity.Chain())} - finite
    assert bounds.finite_relative_printed.standing == "false"
    assert not {"finite_relative_printed", "binomial_unadjusted"} & finite
    assert all(getattr(bounds, bound.name).source == bound.source != "" for bound in ALL)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: bounds.binomial(0.1, n=10, capacity=3), "binomial needs a finite class"),
        (lambda: bounds.vc_1979(0.1, n=10), "vc_1979 needs a capacity"),
        (lambda: bounds.dkw(0.1, n=10, capacity=capacity.Rays()), "nested"),
        (lambda: bounds.catoni(0.1, n=10, capacity=capacity.Unrestricted()), "finite VC dimension"),
        (lambda: bounds.catoni.deviation(n=10, capacity=1), "only an envelope"),
        (lambda: bounds.maurer_ratio(0.1, n=10), "needs tau"),
        (lambda: bounds.vc_1979(0.1, n=10, capacity=capacity.Rays), "capacity must be"),
        (lambda: MINE(0.1, n=10), "give it a capacity"),
        (lambda: bounds.Bound(MINE.formula, statistic="envelope", name="e"), "empirical_risk, n"),
        (lambda: bounds.massart(0.1, n=1, capacity=capacity.Growth(lambda n: jnp.log(-n))), "NaN"),
        (lambda: bounds.named("hoefding"), "did you mean 'hoeffding'"),
        (lambda: bounds.Bound(abs, statistic="onesided", name="x"), "did you mean 'one_sided'"),
    ],
)
def test_misuse_is_explained(misuse, message):
    with pytest.raises(ValueError, match=message):
        misuse()


def test_a_users_bound_gets_every_view_and_follows_its_closure():
    factor = 1.0
    mine = bounds.Bound(
        lambda n, capacity, eta: factor * jnp.sqrt(jnp.log(2 / eta) / (2 * n)),
        statistic="two_sided",
        name="mine",
    )
    assert mine.standing == "conjectured"
    assert mine.tail(0.1, n=200) == pytest.approx(bounds.dkw.tail(0.1, n=200), rel=1e-9)
    assert mine.sample_size(0.05) == math.ceil(math.log(40) / 0.005)
    factor = 2.0
    assert mine.deviation(n=200) == pytest.approx(2 * bounds.dkw.deviation(n=200))


def test_a_users_formula_may_be_plain_numpy():
    mine = bounds.Bound(
        lambda n, _, eta: np.sqrt(-math.log(eta) / n), statistic="one_sided", name="m"
    )
    assert mine(0.1, n=100, eta=1e-300**0.001) == pytest.approx(
        0.1 + math.sqrt(0.003 * math.log(10))
    )


def test_options_can_be_fixed_in_a_copy():
    short = bounds.hypergeometric.with_options(ghost=1000, name="short")
    assert (short.name, short(0.1, n=1000, capacity=10)) == ("short", 0.295)
    assert bounds.hypergeometric.options == {"ghost": None}


@each([bounds.vc_1979, bounds.hypergeometric.with_options(ghost=50), bounds.blumer])
def test_bounds_can_be_sent_to_other_processes(bound):
    copy = pickle.loads(pickle.dumps(bound))
    assert copy(0, n=1000, capacity=2) == bound(0, n=1000, capacity=2)


def test_a_users_bound_keeps_its_digits_and_its_slopes_under_a_trace():
    setting = {"n": 1000, "capacity": 10}
    limit = jax.jit(lambda nu: MINE(nu, eta=1e-100, **setting))(0.1)
    assert limit == pytest.approx(MINE(0.1, eta=1e-100, **setting))
    value, slope = jax.value_and_grad(lambda kappa: MINE.log_tail(kappa, **setting))(0.6)
    assert (value, slope) == pytest.approx((capacity.VC(10).log_growth(1000) - 360, -1200))
    assert MINE(jnp.float32(0.1), **setting).dtype == jnp.float32


def test_a_formula_may_close_over_a_traced_constant():
    def deviation(constant):
        mine = bounds.Bound(lambda n, *_: constant / jnp.sqrt(n), statistic="one_sided", name="m")
        return mine.deviation(n=100)

    assert jax.jit(jax.grad(deviation))(3.0) == pytest.approx(0.1)


def test_a_bound_can_be_jitted_itself_or_be_a_static_argument():
    setting = {"n": 1000, "capacity": 10}
    assert jax.jit(bounds.hypergeometric)(0.1, **setting) == pytest.approx(0.26675)
    assert jax.jit(bounds.vc_1979.deviation)(**setting) == pytest.approx(0.5125411233)
    limit = jax.jit(lambda bound: bound(0.1, **setting), static_argnums=0)
    assert limit(bounds.hypergeometric) == pytest.approx(0.26675)
    assert limit(bounds.hypergeometric.with_options(ghost=1000)) == pytest.approx(0.295)


def test_slopes_at_the_edges():
    assert jax.grad(lambda nu: bounds.kl(nu, n=1000))(0.0) > 100
    slopes = jax.vmap(jax.grad(bounds.log_binomial_cdf, 2), (0, None, None))(jnp.arange(3), 20, 0.0)
    assert slopes.tolist() == [-20, 0, 0]
