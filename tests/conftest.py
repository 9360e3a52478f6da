import contextlib

import jax
import pytest

_compilations = []


def _record(event, duration, **_):
    if event == "/jax/core/compile/backend_compile_duration":
        _compilations.append(duration)


jax.monitoring.register_event_duration_secs_listener(_record)


@pytest.fixture
def compilations():
    """A context manager whose list ends up with an entry for each program compiled inside it."""

    @contextlib.contextmanager
    def count():
        before, seen = len(_compilations), []
        yield seen
        seen.extend(_compilations[before:])

    return count
