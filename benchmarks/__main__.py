"""Print every benchmark, or those named: `python -m benchmarks suprema selection`."""

import platform
import sys

import jax

from benchmarks import estimators, families, hypergeometric, ragged, scaling, selection, suprema
from benchmarks.timing import CORES

BENCHMARKS = {
    "suprema": suprema,
    "hypergeometric": hypergeometric,
    "scaling": scaling,
    "selection": selection,
    "ragged": ragged,
    "families": families,
    "estimators": estimators,
}

if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(f"unknown benchmark {unknown.pop()!r}; choose from {', '.join(BENCHMARKS)}")
device = jax.devices()[0].device_kind
print(f"Python {platform.python_version()}, JAX {jax.__version__} on {device}, {CORES} cores")
for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n{BENCHMARKS[name].__doc__}\n")
    BENCHMARKS[name].main()
