"""Set the choices of criteria beside the best candidate."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from vjax import selection
from vjax._numerics import checks, key_from, require_memory, workers
from vjax.problems import RegressionProblem
from vjax.simulate._comparison import Comparison, Row
from vjax.simulate._ensemble import ensemble
from vjax.simulate._trials import listed

Sizes: TypeAlias = float | Sequence[float]
Entry: TypeAlias = RegressionProblem | tuple[RegressionProblem, Sizes]
Problems: TypeAlias = Entry | Sequence[Entry] | Mapping[str, Entry]
Criterion: TypeAlias = str | Callable[[selection.Path], Any]
Criteria: TypeAlias = Criterion | Sequence[Criterion] | Mapping[str, Criterion]

_USUAL = (
    "dee",
    "kfold",
    "srm",
    "aicc",
    "vm",
    "loo",
    "seb",
    "gcv",
    "bic",
    "cp",
    "fpe",
    "aic",
    "shibata",
)
_ROUNDING = 1e-24  # an excess risk below this share of the target's mean square is no risk


def compare_criteria(
    problems: Problems,
    criteria: Criteria | None = None,
    *,
    n: Sizes | None = None,
    trials: int = 2000,
    seed: int | Array = 0,
    progress: bool = True,
) -> Comparison:
    """How much worse each criterion's choice is than the best candidate for the same sample.

    Each sample is fitted once, in float64, and scored by every criterion. The ratio is that of
    the exact excess risks. It is inf for a sample in which no score is finite.

    Args:
        problems: One regression problem, a list, or a dictionary by name. A pair (problem, n)
            gives a problem its own sample sizes.
        criteria: Names from `selection.criteria` and functions from a path to scores: one, a
            list, or a dictionary by name. By default, thirteen that need no options.
        n: One sample size or several.
        trials: Samples in each setting.
        seed: An integer or a JAX key. Every setting uses the keys of `ensemble`.
        progress: Whether long work shows a bar.

    Examples:
        >>> from vjax import problems
        >>> curve = problems.Curve("sin2", terms=20, noise=0.2)
        >>> study = compare_criteria(curve, ["aic", "dee"], n=30, trials=200)
        >>> [(row.criterion, row.median < 2) for row in study.rows]
        [('aic', False), ('dee', True)]
    """
    return plan_comparison(problems, criteria, n=n, trials=trials).run(seed=seed, progress=progress)


def plan_comparison(
    problems: Problems,
    criteria: Criteria | None = None,
    *,
    n: Sizes | None = None,
    trials: int = 2000,
) -> "ComparisonPlan":
    """Check the arguments of `compare_criteria`, and its need for memory, without running it."""
    named = _named_criteria(_USUAL if criteria is None else criteria)
    trials = checks.Size(1, 4e9).accept("trials", trials)
    require_memory(trials * (12 * len(named) + 48), f"trials = {trials:,}", "ask for fewer")
    settings = _settings(problems, n)
    for name, problem, size in settings:
        inputs = max(leaf.size for leaf in jax.tree.leaves(problem) if eqx.is_array(leaf))
        needed = 128 * inputs * max(size, problem.terms) * len(workers())
        require_memory(needed, f"{name} at n = {size:,}", "lower n or terms")
    with jax.enable_x64(True):  # a criterion that cannot work says so while it is traced
        jax.eval_shape(_trial(settings[0], named), key_from(0))
    return ComparisonPlan(settings, named, trials)


class Setting(NamedTuple):
    name: str
    problem: RegressionProblem
    n: int


@dataclasses.dataclass(frozen=True)
class ComparisonPlan:
    """A comparison that has been checked and is ready to run."""

    settings: list[Setting]
    criteria: dict[str, Criterion]
    trials: int

    def run(self, *, seed: int | Array = 0, progress: bool = True) -> Comparison:
        """Simulate. The arguments are those of `compare_criteria`."""
        key = key_from(seed)
        return Comparison(tuple(row for s in self.settings for row in self._rows(s, key, progress)))

    def _rows(self, setting: Setting, key: Array, progress: bool) -> Iterator[Row]:
        trial, (name, problem, n) = _trial(setting, self.criteria), setting
        risks, terms = ensemble(
            trial, trials=self.trials, seed=key, dtype="float64", progress=progress
        )
        power = problem.coefficients @ problem.coefficients + problem.remainder
        floor = max(_ROUNDING * power, 1e-300)
        best = np.maximum(risks[:, -1], floor)
        for column, criterion in enumerate(self.criteria):
            has_chosen = terms[:, column] > 0
            ratios = np.full(self.trials, np.inf)
            np.divide(np.maximum(risks[:, column], floor), best, out=ratios, where=has_chosen)
            yield Row(
                name,
                n,
                problem.terms,
                float(problem.noise),
                criterion,
                *_geometric_mean(ratios),
                median=_quantile(ratios, 0.5),
                quantile_95=_quantile(ratios, 0.95),
                above_10=float((ratios > 10).mean()),
                above_100=float((ratios > 100).mean()),
                no_choice=float((~has_chosen).mean()),
                chosen_terms=_quantile(terms[has_chosen, column], 0.5),
                best_terms=_quantile(terms[:, -1], 0.5),
                excess_risk=_quantile(risks[:, column], 0.5),
                trials=self.trials,
            )


def _trial(setting: Setting, criteria: dict[str, Criterion]) -> Callable[[Array], Any]:
    """The excess risk and the terms of each criterion's choice, and last of the best candidate."""
    # A bare number would be written into the program, and each noise level would compile anew.
    numbers, rest = eqx.partition(setting.problem, eqx.is_array)
    boxed = jax.tree.map(lambda leaf: np.array(leaf)[None], numbers)

    def trial(key: Array) -> tuple[Array, Array]:
        problem = eqx.combine(jax.tree.map(lambda box: jnp.asarray(box)[0], boxed), rest)
        path, risks = problem.candidates(key, n=setting.n)
        # Choosing for all criteria at once leaves less to compile.
        scores = jnp.stack([selection.select(path, each).scores for each in criteria.values()])
        chosen = jax.vmap(lambda row: selection.select(path, lambda _: row).index)(scores)
        index = jnp.append(chosen, risks.argmin()).astype(jnp.int32)
        return jnp.where(index < 0, jnp.inf, risks[index]), index + 1

    return trial


def _geometric_mean(ratios: np.ndarray) -> tuple[float, float, float]:
    """With its 95% interval, by the normal law."""
    logs = np.log(ratios)
    mean = logs.mean()
    is_known = len(logs) > 1 and mean < np.inf
    margin = 1.96 * logs.std(ddof=1) / len(logs) ** 0.5 if is_known else np.nan
    return float(np.exp(mean)), float(np.exp(mean - margin)), float(np.exp(mean + margin))


def _quantile(values: np.ndarray, level: float) -> float:
    """One of the values, since interpolation beside inf gives NaN."""
    return float(np.quantile(values, level, method="inverted_cdf")) if len(values) else np.nan


def _settings(problems: Any, n: Sizes | None) -> list[Setting]:
    def is_pair(entry: Any) -> bool:
        is_two = isinstance(entry, tuple) and len(entry) == 2
        return is_two and not any(isinstance(x, RegressionProblem) for x in _members(entry[1]))

    entries = [problems] if is_pair(problems) else _members(problems)
    names = list(problems) if isinstance(problems, Mapping) else [None] * len(entries)
    settings: dict[tuple[str, int], Setting] = {}
    for given, entry in zip(names, entries, strict=True):
        problem, sizes = entry if is_pair(entry) else (entry, n)
        if not isinstance(problem, RegressionProblem):
            raise ValueError(
                f"expected a regression problem, such as problems.Curve; got {problem!r:.60}."
            )
        name = repr(problem) if given is None else str(given)
        if sizes is None:
            raise ValueError(f"{name} has no sample size; give n.")
        for size in map(int, listed("n", checks.whole(2, 1e8), sizes)):
            if (name, size) in settings:
                raise ValueError(f"{name} is listed twice; name the problems in a dictionary.")
            settings[name, size] = Setting(name, problem, size)
    if not settings:
        raise ValueError("problems is empty.")
    return list(settings.values())


def _named_criteria(criteria: Any) -> dict[str, Criterion]:
    members = _members(criteria)
    for criterion in members:
        if not callable(criterion):
            checks.choice("criterion", criterion, selection.criteria())
    names = list(map(str, criteria) if isinstance(criteria, Mapping) else map(_name, members))
    if not names:
        raise ValueError("criteria is empty; leave it out to get the usual ones.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"criteria lists {repeated[0]!r} twice; each needs a name of its own.")
    return dict(zip(names, members, strict=True))


def _name(criterion: Criterion) -> str:
    if isinstance(criterion, functools.partial):
        options = ", ".join(f"{name}={value!r:.20}" for name, value in criterion.keywords.items())
        return f"{_name(criterion.func)}({options})"
    return criterion if isinstance(criterion, str) else getattr(criterion, "__name__", "score")


def _members(given: Any) -> list[Any]:
    if isinstance(given, Mapping):
        return list(given.values())
    return list(given) if isinstance(given, list | tuple) else [given]
