"""Run numbered blocks of work on every core or device, and gather the results on the host."""

import concurrent.futures
import contextlib
import functools
import itertools
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

_SECONDS_PER_CALL = 0.02  # long enough to hide dispatch, short enough to share out the work
_SECONDS_BEFORE_BAR = 2.0
_BYTES_PER_CALL = 2**19


def block_size(on_cpu: int) -> int:
    """A CPU wants a block that fits its cache, and an accelerator one that fills its cores."""
    return on_cpu if jax.default_backend() == "cpu" else 128 * on_cpu


def require_memory(needed: float, what: str, remedy: str) -> None:
    """Refuse work whose arrays would not fit in the memory that is free now."""
    import psutil

    free = psutil.virtual_memory().available
    if needed > free:
        raise MemoryError(
            f"{what} would need {needed / 1e9:,.1f} GB of memory and {free / 1e9:,.1f} GB is "
            f"free; {remedy}."
        )


def bytes_in(shapes: Any) -> int:
    """The memory that arrays of these shapes and dtypes would take."""
    return sum(math.prod(leaf.shape) * leaf.dtype.itemsize for leaf in jax.tree.leaves(shapes))


def blocks_per_call(shapes: Any, copies: int = 1, budget: int = _BYTES_PER_CALL) -> int:
    """How many blocks one call may return, if a block's results are `copies` of these shapes."""
    return min(max(budget // max(copies * bytes_in(shapes), 1), 1), 64)


def several_blocks(
    block: Callable[[Array], Any], first: Array, count: Array, most: int | None = None
) -> Any:
    """Blocks `first` to `first + count`, end to end, in arrays with room for `most` blocks."""
    shapes = jax.eval_shape(block, first)
    room = most or blocks_per_call(shapes)

    def add(i: Array, results: Any) -> Any:
        return jax.tree.map(
            lambda all_, one: lax.dynamic_update_slice_in_dim(all_, one, i * len(one), 0),
            results,
            block(first + i.astype(first.dtype)),
        )

    empty = jax.tree.map(lambda s: jnp.zeros((room * s.shape[0], *s.shape[1:]), s.dtype), shapes)
    return lax.fori_loop(jnp.int32(0), count, add, empty)


class Job(NamedTuple):
    """Numbered blocks of like work.

    Attributes:
        start: Readies one thread to use a device. It returns a function of `first` and `count`
            that computes those blocks and stores their results.
        blocks: How many there are.
        most_blocks: The largest `count` allowed.
    """

    start: Callable[[Any], Callable[[int, int], None]]
    blocks: int
    most_blocks: int


def run_blocks(
    program: Callable[..., Any],
    arguments: Any,
    outputs: Any,
    *,
    block: int,
    most_blocks: int,
    x64: bool,
    label: str | None,
    alone: bool = False,
) -> None:
    """Fill the NumPy arrays of `outputs`, `block` rows at a time.

    `program(arguments, first, count)` computes `count` blocks, at most `most_blocks`, and returns
    them at the start of arrays like `outputs`. It must depend on block numbers alone: how blocks
    are grouped into calls follows the clock. With a `label`, long work shows a progress bar.
    """
    targets = jax.tree.leaves(outputs)
    rows = len(targets[0])

    def start(device: Any) -> Callable[[int, int], None]:
        local = jax.device_put(arguments, device)

        def compute(first: int, count: int) -> None:
            results = program(local, np.uint32(first), np.int32(count))
            begin, end = first * block, min((first + count) * block, rows)
            for target, result in zip(targets, jax.tree.leaves(results), strict=True):
                target[begin:end] = np.asarray(result)[: end - begin]

        return compute

    run_jobs([Job(start, -(-rows // block), most_blocks)], x64=x64, label=label, alone=alone)


def run_jobs(jobs: Sequence[Job], *, x64: bool, label: str | None, alone: bool = False) -> None:
    """Share the blocks of all jobs among threads, or just one if `alone`, under one bar."""
    blocks = sum(job.blocks for job in jobs)
    devices = workers()[: 1 if alone else blocks]
    lock, stop = threading.Lock(), threading.Event()
    claimed, finished = [0] * len(jobs), 0
    untouched = iter(range(len(jobs)))

    def work(device: Any) -> None:
        with jax.enable_x64(x64):  # threads do not inherit the scope
            # Threads begin on different jobs, which therefore compile side by side.
            for number in itertools.chain(untouched, range(len(jobs))):
                work_on(number, device)

    def work_on(number: int, device: Any) -> None:
        nonlocal finished
        job, compute, wanted = jobs[number], None, 1
        while not stop.is_set():
            with lock:
                first = claimed[number]
                count = min(wanted, -(-(job.blocks - first) // len(devices)))
                claimed[number] += count
            if not count:
                return
            compute = compute or job.start(device)
            began = time.perf_counter()
            compute(first, count)
            rate = count / (time.perf_counter() - began)
            wanted = min(max(int(rate * _SECONDS_PER_CALL), 1), job.most_blocks)
            with lock:
                finished += count

    def is_running(seconds: float) -> bool:
        done, running = concurrent.futures.wait(futures, seconds, "FIRST_EXCEPTION")
        for future in done:
            future.result()
        return bool(running)

    pool = concurrent.futures.ThreadPoolExecutor(len(devices))
    try:
        with _blas_threads(1 if len(devices) > 1 and devices[0].platform == "cpu" else None):
            futures = [pool.submit(work, device) for device in devices]
            if is_running(_SECONDS_BEFORE_BAR):
                with _progress_bar(label, finished, blocks) as bar:
                    while is_running(0.1):
                        bar.update(finished - bar.n)
    finally:
        # A running block cannot be stopped, but an interrupt need not wait for it.
        stop.set()
        pool.shutdown(wait=False)


def _blas_threads(limit: int | None) -> Any:
    """With a worker on every core, LAPACK's own threads would only get in the way."""
    is_loaded = "scipy.linalg" in sys.modules  # JAX imports it for the first factorisation
    return _blas().limit(limits=limit) if is_loaded and limit else contextlib.nullcontext()


@functools.cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def workers() -> list[Any]:
    """A device for each thread: every accelerator once, or the CPU once per core."""
    devices = jax.local_devices()
    if devices[0].platform != "cpu":
        return devices
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return [devices[core % len(devices)] for core in range(cores or 1)]


def _progress_bar(label: str | None, done: int, total: int) -> Any:
    from tqdm import tqdm

    # Plain text, which a notebook shows without any widget extension.
    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    layout = "{l_bar}{bar}| {remaining} left"
    is_off = label is None or not is_watched
    return tqdm(
        desc=label, initial=done, total=total, bar_format=layout, leave=False, disable=is_off
    )
