"""What every kind of experiment has: a config that can plan its run and present the results."""

import abc
import contextlib
import inspect
from collections.abc import Callable, Iterator
from typing import Annotated, Any, ClassVar, NamedTuple, TypeVar

import jax
import pandas as pd
from matplotlib.figure import Figure
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from vjax._numerics import checks

T = TypeVar("T")


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


OneOrMore = Annotated[list[T], BeforeValidator(as_list), Field(min_length=1)]


class Plan(NamedTuple):
    """Work that has passed every check."""

    run: Callable[[bool], pd.DataFrame]  # of `progress`; the frame starts with a column `problem`
    notes: list[str]


class Table(NamedTuple):
    """What a terminal shows."""

    title: str
    rows: pd.DataFrame


class Entry(BaseModel):
    """One ``[[problems]]`` table. Its other keys are the arguments of the problem."""

    model_config = ConfigDict(strict=True, extra="allow")

    kind: str
    name: str | None = Field(None, min_length=1, max_length=100)
    n: OneOrMore[float] | None = None


class Experiment(BaseModel):
    """A config of any kind. Each kind has a template of its name, to go with `report`."""

    model_config = ConfigDict(strict=True, extra="forbid")

    problem_kinds: ClassVar[dict[str, Callable[..., Any]]]

    experiment: str
    title: str
    seed: int = Field(0, ge=0, lt=2**63)

    @abc.abstractmethod
    def plan(self) -> Plan:
        """Check all that can be checked before the run."""

    @abc.abstractmethod
    def report(self, summary: pd.DataFrame, keep: Callable[[str, Figure], str]) -> dict[str, Any]:
        """The template's variables. `keep` saves a figure by name, and gives its address."""

    @abc.abstractmethod
    def tables(self, summary: pd.DataFrame) -> Iterator[Table]:
        """The main results, for a terminal."""

    def _arguments(self, entry: Entry) -> dict[str, Any]:
        """Those of an entry's problem, with their names checked."""
        kind = self.problem_kinds[checks.choice("kind", entry.kind, self.problem_kinds)]
        parameters, given = inspect.signature(kind).parameters, entry.model_extra or {}
        for key, value in given.items():
            if key in type(self).model_fields:
                raise ValueError(f"move {key!r} above the first [[problems]] line.")
            checks.choice("key", key, [*parameters, *type(entry).model_fields])
            if any(isinstance(leaf, bool) for leaf in jax.tree.leaves(value)):
                expected = "text" if "str" in str(parameters[key].annotation) else "a number"
                raise ValueError(f"{key} must be {expected}, not true or false.")
        for key, parameter in parameters.items():
            if parameter.default is parameter.empty and key not in given:
                raise ValueError(f"the key {key!r} is missing.")
        return given


@contextlib.contextmanager
def in_problem(number: int) -> Iterator[None]:
    """Say which ``[[problems]]`` table a mistake is in."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"problem {number}: {error}") from None


def listed_twice(name: str) -> ValueError:
    return ValueError(f"{name!r} is listed twice; give each a name of its own.")
