import itertools
import math

import jax
import numpy as np
import pytest
from scipy import stats

from tests.problems import brute_force as brute
from vjax import problems, simulate

TRIALS = 40_000


def outcomes(n, chances):
    """Every vector of counts, with its probability."""
    vectors = [c for c in itertools.product(range(n + 1), repeat=len(chances)) if sum(c) == n]
    return np.array(vectors), stats.multinomial(n, chances).pmf(vectors)


def assert_has_law(found, values, probabilities):
    """Each simulated value is a possible one, and they come at the right rates."""
    support = np.unique(np.round(values, 9))
    assert abs(found[:, None] - support).min(1).max() < 1e-8
    simulated = (found[:, None] <= support + 1e-8).mean(0)
    exact = probabilities @ (np.asarray(values)[:, None] <= support + 1e-8)
    assert abs(simulated - exact).max() < 2 / math.sqrt(len(found))


def assert_matches_enumeration(problem, n, risks, errors, probabilities, erm=True):
    """`errors` has a row for each possible sample, and a column for each rule."""
    envelope = brute.borderline_envelopes(n)[:1] if problem.refusal("envelope", n) is None else None
    exact = [brute.suprema(risks, row, n, envelope) for row in errors]
    if erm:
        for found, row in zip(exact, errors, strict=True):
            chosen = risks[row.argmin()]
            found |= {"erm_gap": chosen - row.min() / n, "erm_excess": chosen - risks.min()}
    drawn = simulate.deviations(
        problem,
        n=n,
        trials=TRIALS,
        statistics=list(exact[0]),
        envelope=None if envelope is None else lambda nu: nu + 0.5 / math.sqrt(n),
    )
    for name, found in drawn.items():
        assert_has_law(1.0 * found, [float(np.squeeze(row[name])) for row in exact], probabilities)


@pytest.mark.parametrize(
    ("chances", "n"),
    [([0.25] * 4, 1), ([0.25] * 4, 6), ([0.1, 0.3, 0.6], 7), ([0.1, 0.3, 0.6], 40)],
)
def test_atoms_agree_with_all_subsets_of_all_samples(chances, n):
    subsets = np.array(list(itertools.product([0, 1], repeat=len(chances))))
    counts, probabilities = outcomes(n, chances)
    problem = problems.Atoms(probabilities=chances)
    assert_matches_enumeration(
        problem, n, subsets @ chances, counts @ subsets.T, probabilities, erm=False
    )


@pytest.mark.parametrize("n", [5, 45])
@pytest.mark.parametrize(
    "losses", [[[1, 0, 0], [0, 1, 1], [0, 0, 1]], [[0.5, 0, 0.25], [0, 1, 0.125]]]
)
def test_a_loss_matrix_agrees_with_all_samples(losses, n):
    losses, (counts, probabilities) = np.array(losses), outcomes(n, [1 / 3] * 3)
    assert_matches_enumeration(
        problems.LossMatrix(losses), n, losses.mean(1), counts @ losses.T, probabilities
    )


def test_independent_rules_agree_with_all_samples():
    risks, n = np.array([0.3, 0.1, 0.55]), 8
    errors = np.array(list(itertools.product(range(n + 1), repeat=3)))
    probabilities = stats.binom.pmf(errors, n, risks).prod(1)
    assert_matches_enumeration(problems.IndependentRules(risks), n, risks, errors, probabilities)


def test_atoms_cost_the_same_at_any_n_and_erm_guesses_half_the_unseen():
    found = simulate.deviations(problems.Atoms(10), n=10**11, trials=20_000)["two_sided"]
    assert abs(found.mean() - math.sqrt(9 / (2 * math.pi * 1e11))) < 4 * found.std() / 20_000**0.5
    found = simulate.deviations(problems.Atoms(10), n=12, trials=20_000, statistics="erm_excess")
    assert found["erm_excess"].mean() == pytest.approx(0.9**12 / 2, abs=0.003)


def test_a_rare_error_comes_at_its_rate():
    found = simulate.deviations(problems.IndependentRules(1e-9), n=10**9, trials=TRIALS)
    assert (found["consistent"] > 0).mean() == pytest.approx(math.exp(-1), abs=0.01)


def test_rounding_does_not_move_a_tie():
    found = simulate.deviations(problems.IndependentRules(0.5), n=10, trials=TRIALS)["two_sided"]
    assert (found > 0.2).mean() == pytest.approx(112 / 1024, abs=0.007)
    assert (found >= 0.2).mean() == pytest.approx(352 / 1024, abs=0.01)


def test_the_memoriser_never_improves():
    names = ["one_sided", "two_sided", "consistent", "erm_gap", "erm_excess"]
    found = problems.Memoriser(0.3).draw(jax.random.key(0), n=10**9, trials=1, statistics=names)
    assert [found[name][0] for name in names] == pytest.approx([0.3, 0.7, 0.3, 0.3, 0])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: problems.Atoms(probabilities=[0.5, 0.6]), "sum to 1"),
        (lambda: problems.Atoms(10**9), "h must be"),
        (lambda: problems.Atoms(probabilities=[0.4, 0.6]).request("envelope", 5), "knapsack"),
        (lambda: problems.IndependentRules([0.1, 0.2], size=3), "not both"),
        (lambda: problems.LossMatrix([[0, 2]]), "each loss must be between 0 and 1"),
        (lambda: problems.LossMatrix([0, 1]), "rules x examples"),
        (lambda: problems.LossMatrix([[0, 0.5]]).request("envelope", 5), "must be 0 or 1"),
    ],
)
def test_bad_problems_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
