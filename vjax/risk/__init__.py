"""Losses, empirical and expected risk, and empirical risk minimisation."""

from vjax.risk._empirical import empirical, empirical_cdf
from vjax.risk._expected import (
    Estimate,
    excess,
    excess_limit,
    expected,
    l2_distance,
    plug_in_excess_limit,
    sup_distance,
)
from vjax.risk._laws import Laplace, Law, Normal, Uniform
from vjax.risk._losses import absolute, hinge, logistic, squared, zero_one
from vjax.risk._minimize import Fit, minimize
from vjax.risk._populations import Classification, Population, Regression

__all__ = [
    "Classification",
    "Estimate",
    "Fit",
    "Laplace",
    "Law",
    "Normal",
    "Population",
    "Regression",
    "Uniform",
    "absolute",
    "empirical",
    "empirical_cdf",
    "excess",
    "excess_limit",
    "expected",
    "hinge",
    "l2_distance",
    "logistic",
    "minimize",
    "plug_in_excess_limit",
    "squared",
    "sup_distance",
    "zero_one",
]
