import math

import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from vjax import bounds, problems, simulate
from vjax.simulate import _evidence

# The value of each bound, and the true 95% quantile of its statistic, at n = 1000.
REFERENCE = {
    "vc_1979_closed": ([0.2349, 0.2899, 0.5222], [0.04278, 0.05491, 0.111]),
    "vapnik_1998": ([0.1105, 0.1384, 0.2565], [0.04278, 0.05491, 0.111]),
    "devroye": ([0.0965, 0.1263, 0.2537], [0.04278, 0.05491, 0.111]),
    "chaining": ([2.085, 2.647, 5.297], [0.04278, 0.05491, 0.111]),
    "massart": ([0.1563, 0.2007, 0.3671], [0.03853, 0.051, 0.110]),
    "relative_1979_closed": ([0.2373, 0.2919, 0.5233], [0.07808, 0.115, 0.209]),
    "relative_1979_closed.consistent": ([0.0563, 0.0852, 0.2739], [0.002991, 0.009833, 0.036]),
    "blumer": ([0.0326, 0.0525, 0.1863], [0.002991, 0.009833, 0.036]),
    "hypergeometric": ([0.01425, 0.02275, 0.08025], [0.002991, 0.009833, 0.036]),
}


def constant(value, statistic="two_sided"):
    return bounds.Bound(lambda n, capacity, eta: value + 0 * n, statistic=statistic, name="flat")


@pytest.mark.optimised
@pytest.mark.parametrize(
    ("column", "problem"),
    [(0, problems.Rays()), (1, problems.Intervals(1)), (2, problems.Intervals(5))],
    ids=repr,
)
def test_the_reference_table_is_reproduced(column, problem):
    chosen = [name for name in REFERENCE if "." not in name] + [
        bounds.relative_1979_closed.consistent()
    ]
    for row in simulate.tightness(problem, chosen, n=1000, trials=40_000).rows:
        value, truth = (each[column] for each in REFERENCE[row.bound])
        assert row.value == pytest.approx(value, abs=5e-4 if value > 1 else 5e-5)
        rounding = 5e-4 if truth == round(truth, 3) else 5e-6
        assert abs(row.quantile - truth) < row.quantile_high - row.quantile_low + rounding
        assert row.quantile_high - row.quantile_low < 0.04 * truth
        assert (row.ratio, row.verdict) == (row.value / row.quantile, "holds")
        assert row.exact


def test_reference_values_beside_the_table():
    row = simulate.tightness(problems.Atoms(10), "vapnik_1998", n=1000).rows[0]
    assert row.quantile == pytest.approx(0.054, abs=0.0011)
    setting = {"n": 1000, "capacity": problems.Thresholds(0.1).capacity}
    names = "relative_1979_closed", "anthony_shawe_taylor", "catoni", "hypergeometric"
    limits = [bounds.named(name)(0.1, **setting) for name in names]
    assert limits == pytest.approx([0.2083, 0.1972, 0.1752, 0.1553], abs=6e-5)


@pytest.mark.parametrize(
    ("problem", "name", "n", "rate"),
    [
        (problems.IndependentRules(0.1, size=1000), "finite_relative_printed", 1000, 0.21747811),
        (problems.Memoriser(), "binomial_unadjusted", 200, 1),
        (problems.Rays(), "binomial_unadjusted", 200, 0.52167988),
    ],
    ids=["theorem 6.3", "memoriser", "one-rule limit on all rays"],
)
def test_false_controls_are_caught(problem, name, n, rate):
    (row,) = simulate.tightness(problem, name, n=n, trials=3000).rows
    assert (row.verdict, row.standing) == ("violated", "false")
    assert abs(row.violations / 3000 - rate) <= 4 * math.sqrt(rate * (1 - rate) / 3000)


@pytest.mark.parametrize(
    "problem",
    [
        problems.Rays(),
        problems.Thresholds(0.1),
        problems.Intervals(2, 0.05, [(0.3, 0.6)]),
        problems.Stumps(3),
        problems.Atoms(6),
        problems.IndependentRules(np.linspace(0.02, 0.6, 30)),
        problems.LossMatrix(np.random.default_rng(0).random((10, 40)) ** 3),
        problems.Memoriser(),
    ],
    ids=repr,
)
def test_no_proved_bound_is_flagged(problem):
    study = simulate.tightness(problem, n=[1, 2, 10, 150], trials=2000, eta=[0.05, 0.6])
    frame = study.to_frame()
    assert set(frame["standing"]) == {"proved"}
    assert "violated" not in set(frame["verdict"])
    assert (frame["verdict"] == "holds").mean() > 0.85


def test_a_slightly_optimistic_bound_is_refuted_and_the_true_one_is_not():
    def formula(n, capacity, eta):
        return 0.9 * jnp.sqrt(jnp.log(2 / eta) / (2 * n))

    mine = bounds.Bound(formula, statistic="two_sided", name="mine")
    rows = simulate.tightness(problems.Rays(), [mine, bounds.dkw], n=30, trials=50_000).rows
    assert [row.verdict for row in rows] == ["violated", "holds"]
    found = simulate.deviations(problems.Rays(), n=30, trials=50_000)
    assert rows[0].violations == np.sum(found["two_sided"] > rows[0].value)


def test_too_few_trials_decide_nothing():
    (row,) = simulate.tightness(problems.Rays(), "vc_1979", n=100, trials=1000, eta=1e-6).rows
    assert (row.verdict, row.violations, row.quantile_high) == ("undecided", 0, math.inf)
    assert np.isnan([row.quantile, row.ratio]).all()


def test_no_failures_give_an_upper_limit_on_the_rate():
    (row,) = simulate.tightness(problems.Rays(), "vc_1979", n=100, trials=10_000).rows
    assert (row.rate_low, row.rate_high) == (0, pytest.approx(0.00029953, abs=5e-9))


@pytest.mark.parametrize("problem", [problems.IndependentRules(0.5), problems.Atoms(2)], ids=repr)
def test_a_tie_is_not_a_violation(problem):
    envelope = bounds.Bound(lambda nu, n, capacity, eta: nu + 0.2, statistic="envelope", name="e")
    flat, enveloped = simulate.tightness(
        problem, [constant(0.3 - 0.1), envelope], n=10, trials=40_000
    ).rows
    assert flat.violations / 40_000 == pytest.approx(112 / 1024, abs=0.007)
    sides = 2 if isinstance(problem, problems.Atoms) else 1
    assert enveloped.violations / 40_000 == pytest.approx(sides * 56 / 1024, abs=0.007)


def test_an_open_bracket_on_an_envelope_is_settled_exactly():
    def limit(nu, n=None, capacity=None, eta=None):
        return jnp.ceil(5 * nu) / 5 + 0.3

    problem, setting = problems.Intervals(2), {"n": 40, "trials": 1000}
    (row,) = simulate.tightness(
        problem, bounds.Bound(limit, statistic="envelope", name="e"), **setting
    ).rows
    found = simulate.deviations(problem, envelope=limit, statistics="envelope", **setting)
    assert found["envelope_low"].sum() < found["envelope_high"].sum()
    assert (row.violations, row.exact) == (found["envelope"].sum(), True)


def test_quantile_ranks_are_the_binomial_ones():
    assert _evidence.quantile_ranks(10_000, 0.05) == (9457, 9500, 9543)
    for trials, eta in (72, 0.05), (500, 0.3), (10**6, 1e-4):
        low, _, high = _evidence.quantile_ranks(trials, eta)
        law = stats.binom(trials, 1 - eta)
        assert (low, high) == (law.ppf(0.025), law.ppf(0.975) + 1)


def test_bounds_that_cannot_be_audited_are_reported_or_refused():
    unequal = problems.Atoms(probabilities=[0.3, 0.7])
    study = simulate.tightness(unequal, n=20, trials=100)
    assert "hypergeometric" not in set(study.to_frame()["bound"])
    assert "hypergeometric was left out" in repr(study)
    with pytest.raises(ValueError, match="hypergeometric cannot be audited on Atoms"):
        simulate.plan(unequal, "hypergeometric", n=20)


@pytest.mark.parametrize(
    ("chosen", "change", "error", "message"),
    [
        ("binomial", {}, ValueError, "needs a finite class"),
        ("vapnik1998", {}, ValueError, "did you mean 'vapnik_1998'"),
        (["dkw", bounds.dkw], {}, ValueError, "twice"),
        ([], {}, ValueError, "empty"),
        (constant(math.nan), {}, ValueError, "gave NaN"),
        (constant(np.ones(2)), {}, ValueError, "flat must give one number"),
        ([abs], {}, ValueError, "wrap it in bounds.Bound"),
        (constant(0.1, "ratio"), {}, ValueError, "no 'ratio' statistic"),
        (None, {"n": []}, ValueError, "at least one"),
        (None, {"eta": 5}, ValueError, "eta must be"),
        (None, {"trials": 1e12}, MemoryError, "trials = 1,000,000,000,000 would need"),
    ],
)
def test_bad_studies_are_refused(chosen, change, error, message):
    with pytest.raises(error, match=message):
        simulate.tightness(problems.Rays(), chosen, **{"n": 10, "trials": 10} | change)


def test_a_users_name_stays_text_in_a_notebook():
    study = simulate.tightness(
        problems.Rays(), bounds.dkw.with_options(name="<b>"), n=10, trials=10
    )
    assert "&lt;b&gt;" in study._repr_html_()
