"""Make compiling cheap, since it is most of the time that tests and documented examples take."""

import gc
import os
import tempfile
from typing import Any

import jax
import pytest

_CACHE = "VJAX_TEST_CACHE"
_UNOPTIMISED = "jax_disable_most_optimizations"
_SIMULATING_PAGES = ("README.md", "docs/simulation.md")  # a page cannot carry a marker
# The older code generator compiles in half the time. Versions after 0.10 have dropped it.
_OLDER_GENERATOR = {"xla_cpu_use_fusion_emitters": False, "xla_cpu_parallel_codegen_split_count": 1}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--optimised", action="store_true", help="compile everything as for a user")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "optimised: runs long enough to be worth optimising")
    if not hasattr(config, "workerinput"):  # workers inherit the environment
        folder = tempfile.TemporaryDirectory(prefix="vjax-programs-")
        config.add_cleanup(folder.cleanup)
        os.environ[_CACHE] = folder.name
    # What one worker has compiled, another loads. The `compilations` fixture still counts it.
    jax.config.update("jax_compilation_cache_dir", os.environ[_CACHE])
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)
    jax.config.update("jax_traceback_in_locations_limit", 0)
    gc.set_threshold(200_000, 50, 1000)  # tracing makes millions of objects that live on
    if jax.__version_info__[:2] == (0, 10):
        _use_older_generator_when_unoptimised()


def _use_older_generator_when_unoptimised() -> None:
    """XLA_FLAGS would apply to every test, and long simulations would take three times as long."""
    from jax._src import compiler

    original = compiler.get_compile_options

    def get_compile_options(*args: Any, env_options_overrides: Any = None, **kwargs: Any) -> Any:
        if jax.config.read(_UNOPTIMISED):
            env_options_overrides = _OLDER_GENERATOR | (env_options_overrides or {})
        return original(*args, env_options_overrides=env_options_overrides, **kwargs)

    compiler.get_compile_options = get_compile_options


def _is_optimised(item: pytest.Item) -> bool:
    is_marked = item.get_closest_marker("optimised") or item.nodeid.startswith(_SIMULATING_PAGES)
    return bool(is_marked or item.config.getoption("optimised"))


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    # JAX reuses a program however it was compiled, so the tests that need quick ones go first.
    items.sort(key=_is_optimised, reverse=True)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if _UNOPTIMISED in jax.config.values:
        jax.config.update(_UNOPTIMISED, not _is_optimised(item))
        os.environ[_UNOPTIMISED.upper()] = str(not _is_optimised(item))  # for subprocesses
