"""A scikit-learn regressor for each family of `vjax.regression`."""

from vjax.estimators._base import SelectionWarning
from vjax.estimators._curves import PolynomialRegressor, SplineRegressor
from vjax.estimators._linear import (
    BasisRegressor,
    NormRegressor,
    PrincipalComponentsRegressor,
    RidgeRegressor,
    StepwiseRegressor,
    TermsByPenaltyRegressor,
)

__all__ = [
    "BasisRegressor",
    "NormRegressor",
    "PolynomialRegressor",
    "PrincipalComponentsRegressor",
    "RidgeRegressor",
    "SelectionWarning",
    "SplineRegressor",
    "StepwiseRegressor",
    "TermsByPenaltyRegressor",
]
