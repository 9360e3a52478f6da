"""Families of regressions, each as a path for `selection.select`."""

from vjax.regression._ball import net_bound, norm_path
from vjax.regression._bases import fourier, fundamental_splines, legendre
from vjax.regression._model import Interval, Model
from vjax.regression._polynomial import polynomial_path
from vjax.regression._ranked import basis_path, principal_components_path
from vjax.regression._ridge import ridge_path
from vjax.regression._spline import spline_path
from vjax.regression._stepwise import stepwise_path
from vjax.regression._terms_by_penalty import terms_by_penalty_path
from vjax.regression._trimmed import trimmed_path

__all__ = [
    "Interval",
    "Model",
    "basis_path",
    "fourier",
    "fundamental_splines",
    "legendre",
    "net_bound",
    "norm_path",
    "polynomial_path",
    "principal_components_path",
    "ridge_path",
    "spline_path",
    "stepwise_path",
    "terms_by_penalty_path",
    "trimmed_path",
]
