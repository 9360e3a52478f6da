"""Clocks, cores and tables for the benchmarks."""

import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil

CORES = len(psutil.Process().cpu_affinity()) if sys.platform == "linux" else psutil.cpu_count()

FRESH = """
import json, time, psutil, threading
from vjax import *
import numpy as np
peak, process = 0, psutil.Process()
def watch():
    global peak
    while True:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.005)
threading.Thread(target=watch, daemon=True).start()
{setup}
began = time.perf_counter()
{call}
print(json.dumps([time.perf_counter() - began, peak / 1e6]))
"""


def warm(call, repeats=3):
    """The median seconds of a call after its first, and its result."""
    result, seconds = call(), []
    for _ in range(repeats):
        began = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds), result


def fresh(call, setup=""):
    """The seconds and the peak megabytes of a statement in a new process."""
    script = FRESH.format(setup=setup, call=call)
    return json.loads(subprocess.check_output([sys.executable, "-c", script]))


def on_all_cores(function, shares):
    """Run `function` on each share in its own thread, and join the results."""
    with ThreadPoolExecutor(CORES) as pool:
        return np.concatenate(list(pool.map(function, shares)), axis=-1)


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names):
    print_row(*names)
    print_row(*["---"] * len(names))
