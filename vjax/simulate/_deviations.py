"""The statistics of many samples from one problem."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import DTypeLike

from vjax._numerics import Numbers, blocks_per_call, checks, key_from, run_blocks, several_blocks
from vjax.problems import Problem, Request
from vjax.simulate._trials import TRIALS, allocate

_TABLE_SLICE = 1024


class Deviations(dict[str, np.ndarray]):
    """Statistics by name, each with a value per trial.

    A statistic that was not asked for is computed on first use, from the same samples.
    """

    def __init__(self, draw: Callable[[Any], dict[str, np.ndarray]], statistics: Any) -> None:
        super().__init__(draw(statistics))
        self._draw = draw

    def __missing__(self, statistic: str) -> np.ndarray:
        self.update(self._draw([statistic]))
        return self[statistic]

    def to_frame(self) -> Any:
        """A pandas data frame with a row per trial."""
        import pandas as pd

        return pd.DataFrame(self)


def deviations(
    problem: Problem,
    *,
    n: int,
    trials: int,
    seed: int | Array = 0,
    statistics: str | Sequence[str] = ("two_sided", "one_sided"),
    envelope: Callable[[np.ndarray], Numbers] | None = None,
    dtype: DTypeLike | None = None,
    progress: bool = True,
) -> Deviations:
    """Draw `trials` samples of size n, and return the exact statistics of each.

    Args:
        problem: A class of rules with a distribution.
        n: The sample size.
        trials: The number of samples. Only their statistics are kept in memory.
        seed: An integer or a JAX key. More trials extend the same sequence.
        statistics: What to compute now, in one pass. See `problems.Problem`.
        envelope: A function from empirical risks to limits, for the ``envelope`` statistic.
        dtype: ``"float64"`` widens problems that need only float32.
        progress: Whether long work shows a bar.

    Examples:
        >>> from vjax import problems
        >>> found = deviations(problems.Rays(), n=1000, trials=20_000, seed=0)
        >>> print(np.quantile(found["two_sided"], 0.95).round(3))
        0.043
    """
    require_problem(problem)
    table = None
    if envelope is not None:
        problem.request([f"envelope{'_low' if problem.brackets else ''}"], n)
        table = envelope_table(envelope, int(n), "envelope", progress)[None]
    draw = functools.partial(
        _draw_one_envelope, problem, n, trials, key_from(seed), table, dtype, progress
    )
    return Deviations(draw, statistics)


def require_problem(problem: object) -> None:
    if not isinstance(problem, Problem):
        raise ValueError(f"problem must be one such as problems.Rays(), got {problem!r}.")


def _draw_one_envelope(*arguments: Any) -> dict[str, np.ndarray]:
    return {name: values.reshape(-1) for name, values in draw_trials(*arguments).items()}


def envelope_table(
    limit: Callable[[np.ndarray], Numbers], n: int, name: str, progress: bool
) -> np.ndarray:
    """An envelope at 0, 1, ..., n errors."""

    def one_slice(_: None, number: int, count: int) -> np.ndarray:
        # Slices of one length share a compiled program, whatever n is.
        nu = np.minimum((int(number) * _TABLE_SLICE + np.arange(_TABLE_SLICE)) / n, 1)
        return np.minimum(np.broadcast_to(limit(nu), nu.shape), 1)

    table, label = np.empty(n + 1), f"{name}, n = {n:,}" if progress else None
    run_blocks(one_slice, None, table, block=_TABLE_SLICE, most_blocks=1, x64=True, label=label)
    if np.isnan(table).any() or (np.diff(table) < -1e-12).any():
        raise ValueError(
            f"{name} must give a limit at every empirical risk, and never fall as that rises; "
            f"it does not at n = {n}."
        )
    return table


def draw_trials(
    problem: Problem,
    n: int,
    trials: int,
    key: Array,
    envelopes: np.ndarray | None,
    dtype: DTypeLike | None,
    progress: bool,
    statistics: str | Sequence[str],
) -> dict[str, np.ndarray]:
    """Run the blocks. Envelope statistics have a column for each row of `envelopes`."""
    request, n = problem.request(statistics, n), int(n)
    precision = precision_for(problem, dtype)
    if not any(name.startswith("envelope") for name in request.statistics):
        envelopes = None
    elif envelopes is None:
        raise ValueError(
            "the envelope statistic needs envelope=, a function of the empirical risk."
        )
    rows = {
        name: jax.ShapeDtypeStruct(envelopes.shape[:1], np.bool_)
        if envelopes is not None and name.startswith("envelope")
        else np.zeros((), precision)
        for name in request.statistics
    }
    results = allocate(rows, TRIALS.accept("trials", trials), request.trials)
    problem, envelopes = jax.tree.map(lambda leaf: np.array(leaf, precision), (problem, envelopes))
    run_blocks(
        functools.partial(_blocks, request),
        (problem, key, np.int64(n) if precision == "float64" else np.int32(n), envelopes),
        results,
        block=request.trials,
        most_blocks=blocks_per_call(rows, request.trials),
        x64=precision == "float64",
        label=f"{problem}, n = {n:,}" if progress else None,
    )
    return {name: results[name] for name in request.statistics}  # in the order asked for


def precision_for(problem: Problem, dtype: DTypeLike | None) -> str:
    name = problem.precision if dtype is None else np.dtype(dtype).name
    if checks.choice("dtype", name, ["float32", "float64"]) < problem.precision:
        raise ValueError(f"{problem} needs float64 to count exactly.")
    return name


@functools.partial(jax.jit, static_argnums=0)
def _blocks(request: Request, arguments: tuple, first: Array, count: Array) -> dict[str, Array]:
    problem, key, n, envelopes = arguments
    key = jax.random.fold_in(key, n.astype(jnp.uint32))  # so that sample sizes are independent

    @jax.jit  # traced once, for its shapes and in the loop
    def block(number: Array) -> dict[str, Array]:
        return problem.draw_block(jax.random.fold_in(key, number), n, request, envelopes)

    return several_blocks(block, first, count)
