import pytest
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from vjax import estimators

# Short ranges compile quickly, and the checks' data then often choose an end of them.
pytestmark = pytest.mark.filterwarnings("ignore::vjax.estimators.SelectionWarning")

ESTIMATORS = [
    estimators.PolynomialRegressor(max_degree=1),
    estimators.SplineRegressor(max_terms=2),
    estimators.RidgeRegressor(gammas=[0.1, 10]),
    estimators.BasisRegressor(),
    estimators.TermsByPenaltyRegressor(gammas=[0.1, 10]),
    estimators.PrincipalComponentsRegressor(),
    estimators.StepwiseRegressor(max_terms=2),
    estimators.NormRegressor(radii=[0.1, 10]),
]


@parametrize_with_checks(ESTIMATORS)
def test_scikit_learn_check(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check skips itself
    check(estimator)


@pytest.mark.parametrize("estimator", [ESTIMATORS[0], ESTIMATORS[2]], ids=["curve", "linear"])
def test_column_names_are_checked(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)
