"""Guarantees on the risk, and the exact laws to set them against.

Examples:
    >>> print(hypergeometric(0.1, n=1000, capacity=10, eta=0.05))
    0.26675
    >>> print(vapnik_1998.deviation(n=1000, capacity=10).round(4), vapnik_1998.statistic)
    0.2565 two_sided
"""

from vjax.bounds._bound import Bound
from vjax.bounds._box import box_probability, kolmogorov_tail, kuiper_tail, ray_envelope_failure
from vjax.bounds._catalogue import catalogue, named
from vjax.bounds._finite import (
    bernstein,
    binomial,
    binomial_unadjusted,
    empirical_bernstein,
    finite_1979,
    finite_consistent,
    finite_consistent_closed,
    finite_relative,
    finite_relative_printed,
    hoeffding,
    hoeffding_two_sided,
    kl,
    maurer,
    maurer_ratio,
)
from vjax.bounds._large_losses import residual_tau, tail_functional, tau_diagnostic
from vjax.bounds._laws import (
    first_gap_tail,
    kolmogorov_asymptotic_tail,
    kuiper_asymptotic_tail,
    largest_gap_tail,
    smirnov_tail,
    two_sample_tail,
)
from vjax.bounds._moments import (
    finite_moment_ratio,
    moment_constant,
    moment_ratio,
    moment_ratio_net,
    second_moment_deviation,
)
from vjax.bounds._tails import (
    log_binomial_cdf,
    log_binomial_pmf,
    log_binomial_sf,
    log_hypergeometric_cdf,
    log_hypergeometric_sf,
)
from vjax.bounds._vc import (
    anthony_shawe_taylor,
    blumer,
    blumer_sufficient_size,
    catoni,
    chaining,
    devroye,
    dkw,
    dkw_one_sided,
    hypergeometric,
    massart,
    parrondo,
    relative_1979,
    relative_1979_closed,
    vapnik_1998,
    vc_1971,
    vc_1979,
    vc_1979_closed,
)

__all__ = [
    "Bound",
    "anthony_shawe_taylor",
    "bernstein",
    "binomial",
    "binomial_unadjusted",
    "blumer",
    "blumer_sufficient_size",
    "box_probability",
    "catalogue",
    "catoni",
    "chaining",
    "devroye",
    "dkw",
    "dkw_one_sided",
    "empirical_bernstein",
    "finite_1979",
    "finite_consistent",
    "finite_consistent_closed",
    "finite_moment_ratio",
    "finite_relative",
    "finite_relative_printed",
    "first_gap_tail",
    "hoeffding",
    "hoeffding_two_sided",
    "hypergeometric",
    "kl",
    "kolmogorov_asymptotic_tail",
    "kolmogorov_tail",
    "kuiper_asymptotic_tail",
    "kuiper_tail",
    "largest_gap_tail",
    "log_binomial_cdf",
    "log_binomial_pmf",
    "log_binomial_sf",
    "log_hypergeometric_cdf",
    "log_hypergeometric_sf",
    "massart",
    "maurer",
    "maurer_ratio",
    "moment_constant",
    "moment_ratio",
    "moment_ratio_net",
    "named",
    "parrondo",
    "ray_envelope_failure",
    "relative_1979",
    "relative_1979_closed",
    "residual_tau",
    "second_moment_deviation",
    "smirnov_tail",
    "tail_functional",
    "tau_diagnostic",
    "two_sample_tail",
    "vapnik_1998",
    "vc_1971",
    "vc_1979",
    "vc_1979_closed",
]
