import io
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from vjax import problems, simulate
from vjax._numerics import _blocks


def test_a_seed_gives_the_same_trials_whatever_the_cores_or_the_length(monkeypatch):
    def run(trials, seed=3):
        return simulate.deviations(problems.Thresholds(0.1), n=70, trials=trials, seed=seed)[
            "two_sided"
        ]

    long = run(30_000)
    assert len(np.unique(long)) > 29_000
    np.testing.assert_array_equal(run(777), long[:777])
    np.testing.assert_array_equal(run(777, jax.random.key(3)), long[:777])
    assert (run(777, 3 + 2**32) != long[:777]).mean() > 0.99
    for cores in 1, 5:
        monkeypatch.setattr(_blocks, "workers", lambda cores=cores: jax.devices()[:1] * cores)
        np.testing.assert_array_equal(run(30_000), long)


def test_a_statistic_asked_for_later_comes_from_the_same_samples():
    found = pickle.loads(pickle.dumps(simulate.deviations(problems.Rays(), n=50, trials=2000)))
    assert list(found) == ["two_sided", "one_sided"]
    assert (found["consistent"] <= found["one_sided"] + 1e-7).all()
    assert found.to_frame().shape == (2000, 3)
    with pytest.raises(ValueError, match="did you mean 'relative'"):
        found["relativ"]


def test_one_program_serves_every_n_noise_seed_and_count(compilations):
    simulate.deviations(problems.Thresholds(0.1), n=10, trials=10)
    with compilations() as seen:
        simulate.deviations(problems.Thresholds(0.2, 0.3), n=5000, trials=3000, seed=1)
    assert not seen


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"trials": 1e12}, MemoryError, "would need 8,000.0 GB"),
        ({"trials": 0}, ValueError, "trials must be"),
        ({"seed": -1}, ValueError, "seed must be"),
        ({"seed": 0.5}, ValueError, "seed must be"),
        ({"statistics": "envelope"}, ValueError, "needs envelope="),
        ({"envelope": lambda nu: 1 - nu}, ValueError, "never fall"),
        ({"problem": problems.Atoms(3), "dtype": "float32"}, ValueError, "needs float64"),
        ({"problem": problems.Rays}, ValueError, r"such as problems.Rays\(\)"),
    ],
)
def test_bad_requests_are_refused(change, error, message):
    with pytest.raises(error, match=message):
        simulate.deviations(**{"problem": problems.Rays(), "n": 10, "trials": 10} | change)


def test_ensemble_gives_each_trial_its_own_key_and_keeps_the_structure():
    def trial(key):
        x = jax.random.normal(key, (3,))
        return {"x": x, "signs": (x[0] > 0, jnp.sum(x > 0))}

    found = simulate.ensemble(trial, trials=5001, seed=4)
    assert jax.tree.map(np.shape, found) == {"x": (5001, 3), "signs": ((5001,), (5001,))}
    for number in 0, 1024, 5000:
        alone = trial(jax.random.fold_in(jax.random.key(4), number))
        np.testing.assert_allclose(found["x"][number], alone["x"], rtol=1e-6)
        assert found["signs"][1][number] == alone["signs"][1]


def test_ensemble_follows_a_closure_without_recompiling(compilations):
    data = np.ones(4)

    def trial(key):
        return jax.random.choice(key, data)

    assert (simulate.ensemble(trial, trials=50, dtype="float64") == 1).all()
    data = np.full(4, 1 + 2.0**-40)
    with compilations() as seen:
        assert (simulate.ensemble(trial, trials=50, dtype="float64") == 1 + 2.0**-40).all()
    assert not seen


def test_ensemble_of_factorisations_does_not_deadlock():
    def trial(key):
        z = jax.random.normal(key, (60, 40))
        gram = z.T @ z
        return 2 * jnp.log(jnp.diag(jnp.linalg.cholesky(gram))).sum() - jnp.linalg.slogdet(gram)[1]

    assert abs(simulate.ensemble(trial, trials=3000)).max() < 1e-3


def test_ensemble_refuses_what_would_not_fit():
    with pytest.raises(MemoryError, match="ask for fewer"):
        simulate.ensemble(lambda key: jax.random.normal(key, (10**6,)), trials=10**8)
    with pytest.raises(MemoryError, match="make it smaller"):
        simulate.ensemble(lambda key: jax.random.normal(key, (10**6, 10**6)).max(), trials=2)


@pytest.mark.parametrize("progress", [True, False])
@pytest.mark.optimised
def test_long_work_shows_a_bar(progress, monkeypatch):
    monkeypatch.setattr(_blocks, "_SECONDS_BEFORE_BAR", 0)
    monkeypatch.setattr("sys.stderr", terminal := io.StringIO())
    monkeypatch.setattr(terminal, "isatty", lambda: True)
    simulate.deviations(problems.Rays(), n=1000, trials=100_000, progress=progress)
    assert ("Rays(), n = 1,000" in terminal.getvalue()) == progress


def test_a_failure_in_one_worker_stops_the_run():
    def program(arguments, first, count):
        if first > 3:
            raise ZeroDivisionError
        return np.zeros(1)

    with pytest.raises(ZeroDivisionError):
        _blocks.run_blocks(
            program, (), np.zeros(10**6), block=1, most_blocks=1, x64=False, label=None
        )
