import numpy as np

from tests.transforms.harness import Case, transform_test
from vjax import regression

ROWS = np.arange(12)
COLUMNS = np.cos(np.outer(ROWS**2 + 1, [1, 2, 3]))
Y = COLUMNS[:, 0] + 0.3 * np.sin(ROWS**3) + 9 * (ROWS == 4)


def data(t, inputs=3):
    """x, y and the weights all move with t."""
    x = COLUMNS[:, :inputs] + t * COLUMNS[::-1, :inputs] ** 2
    return {"x": x, "y": Y.copy() + t * ROWS % 2, "weights": 1 + t * (ROWS % 3), "mask": ROWS != 7}


def everything(path):
    model, new = path.model(-1), COLUMNS[:2, : len(path.learner.sample.centre)]
    left_out = 0 if path.leave_one_out is None else path.leave_one_out.sum()
    return path.empirical_risk.sum() + left_out + model.predict(new).sum()


def family(make, *options, inputs=3):
    def function(t):
        arguments = data(t, inputs)
        return everything(make(arguments.pop("x"), arguments.pop("y"), *options, **arguments))

    return Case(function)


def line(t):
    return regression.polynomial_path(**data(t, 1), max_degree=2)


def model_methods(t):
    model = line(t).model(2)
    lower, upper = model.prediction_interval(t)
    return upper - lower / 2 + model.derivative(t) + model.coefficients.sum() + model.intercept


def net_bound(t):
    x = np.resize([1.0, -1.0], (5000, 1))
    path = regression.norm_path(x, 1 + t * x[:, 0], [0.1, 1], intercept=False)
    return regression.net_bound(path, epsilon=0.011, tau=1 + t).sum()


CASES = {
    "regression.polynomial_path": family(regression.polynomial_path, 3, inputs=1),
    "regression.polynomial_path in two inputs": family(regression.polynomial_path, 1, inputs=2),
    "regression.spline_path": family(regression.spline_path, 5, inputs=1),
    "regression.basis_path": family(regression.basis_path),
    "regression.principal_components_path": family(regression.principal_components_path, 2),
    "regression.stepwise_path": family(regression.stepwise_path, 2),
    "regression.ridge_path": family(regression.ridge_path),
    "regression.terms_by_penalty_path": family(regression.terms_by_penalty_path, [3.0, 1.0]),
    "regression.norm_path": family(regression.norm_path, [0.1, 0.5]),
    "regression.trimmed_path": Case(
        lambda t: regression.trimmed_path(line(t), 1).model(1).predict(t)
    ),
    "regression.Model": Case(model_methods),
    "regression.net_bound": Case(net_bound),
    "regression.legendre": Case(lambda t: regression.legendre(t, 4).sum()),
    "regression.fourier": Case(lambda t: regression.fourier(t, 4, period=1 + t).sum()),
    "regression.fundamental_splines": Case(
        lambda t: regression.fundamental_splines(t, 2, derivative=1).sum()
    ),
}
NOT_FUNCTIONS_OF_NUMBERS = {"regression.Interval"}

test_function_survives_every_transform = transform_test(CASES)
