"""What every other package stands on: checks, precision, log tails, roots and batching."""

from vjax._numerics import checks
from vjax._numerics._blocks import block_size, require_memory, run_blocks, workers
from vjax._numerics._compile import compile_once
from vjax._numerics._log_tails import (
    log_binomial_cdf,
    log_hypergeometric_cdf,
    log_sauer_sum,
)
from vjax._numerics._log_terms import (
    deviance,
    log_binomial_pmf,
    log_choose,
    log_hypergeometric_pmf,
    log_poisson_pmf,
)
from vjax._numerics._precision import host_scope
from vjax._numerics._public import public
from vjax._numerics._roots import descend, least_integer
from vjax._numerics._status import Status
from vjax._numerics.checks import Numbers

__all__ = [
    "Numbers",
    "Status",
    "block_size",
    "checks",
    "compile_once",
    "descend",
    "deviance",
    "host_scope",
    "least_integer",
    "log_binomial_cdf",
    "log_binomial_pmf",
    "log_choose",
    "log_hypergeometric_cdf",
    "log_hypergeometric_pmf",
    "log_poisson_pmf",
    "log_sauer_sum",
    "public",
    "require_memory",
    "run_blocks",
    "workers",
]
