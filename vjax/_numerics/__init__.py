"""What every other package stands on: checks, precision, log tails, roots and batching."""

from vjax._numerics import checks
from vjax._numerics._blocks import (
    Job,
    block_size,
    blocks_per_call,
    bytes_in,
    require_memory,
    run_blocks,
    run_jobs,
    several_blocks,
    workers,
)
from vjax._numerics._compile import Trace, compile_once
from vjax._numerics._footprint import Footprint, runs_per_block
from vjax._numerics._keys import key_from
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
from vjax._numerics._precision import full_precision, host_scope
from vjax._numerics._public import is_tracing, public
from vjax._numerics._roots import descend, least_integer
from vjax._numerics._status import Status
from vjax._numerics.checks import Numbers

__all__ = [
    "Footprint",
    "Job",
    "Numbers",
    "Status",
    "Trace",
    "block_size",
    "blocks_per_call",
    "bytes_in",
    "checks",
    "compile_once",
    "descend",
    "deviance",
    "full_precision",
    "host_scope",
    "is_tracing",
    "key_from",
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
    "run_jobs",
    "runs_per_block",
    "several_blocks",
    "workers",
]
