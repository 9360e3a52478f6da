"""Run numbered blocks of work on every core or device, and gather the results on the host."""

import concurrent.futures
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

_SECONDS_PER_CALL = 0.02  # long enough to hide dispatch, short enough to share out the work
_SECONDS_BEFORE_BAR = 2.0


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


def run_blocks(
    program: Callable[..., Any],
    arguments: Any,
    outputs: Any,
    *,
    block: int,
    most_blocks: int,
    x64: bool,
    label: str | None,
) -> None:
    """Fill the NumPy arrays of `outputs`, `block` rows at a time.

    `program(arguments, first, count)` computes `count` blocks, at most `most_blocks`, and returns
    them at the start of arrays like `outputs`. It must depend on block numbers alone: how blocks
    are grouped into calls follows the clock. With a `label`, long work shows a progress bar.
    """
    targets = jax.tree.leaves(outputs)
    rows = len(targets[0])
    blocks = -(-rows // block)
    devices = workers()[:blocks]
    lock, stop = threading.Lock(), threading.Event()
    claimed = finished = 0

    def work(device: Any) -> None:
        nonlocal claimed, finished
        wanted = 1
        with jax.enable_x64(x64):  # threads do not inherit the scope
            local = jax.device_put(arguments, device)
            while not stop.is_set():
                with lock:
                    first = claimed
                    count = min(wanted, -(-(blocks - first) // len(devices)))
                    claimed += count
                if not count:
                    return
                began = time.perf_counter()
                results = program(local, np.uint32(first), np.int32(count))
                start, end = first * block, min((first + count) * block, rows)
                for target, result in zip(targets, jax.tree.leaves(results), strict=True):
                    target[start:end] = np.asarray(result)[: end - start]
                rate = count / (time.perf_counter() - began)
                wanted = int(np.clip(rate * _SECONDS_PER_CALL, 1, most_blocks))
                with lock:
                    finished += count

    def is_running(seconds: float) -> bool:
        done, running = concurrent.futures.wait(futures, seconds, "FIRST_EXCEPTION")
        for future in done:
            future.result()
        return bool(running)

    pool = concurrent.futures.ThreadPoolExecutor(len(devices))
    try:
        futures = [pool.submit(work, device) for device in devices]
        if is_running(_SECONDS_BEFORE_BAR):
            with _progress_bar(label, finished, blocks) as bar:
                while is_running(0.1):
                    bar.update(finished - bar.n)
    finally:
        # A running block cannot be stopped, but an interrupt need not wait for it.
        stop.set()
        pool.shutdown(wait=False)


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
