import jax
import numpy as np

from tests.transforms.harness import LABELS, Case, shifted, transform_test
from tests.transforms.test_regression import ROWS, data, line
from vjax import capacity, regression, selection

# Criteria of one kind share a case, since compiling is most of a case's time.
PENALTIES = ["srm", "vm", "seb", "fpe", "gcv", "shibata", "aic", "aicc", "bic", "ebic", "cp"]
SHARING = ["dee", "loo", "kfold", "held_out", "f_test", "significance"]


def structure(t):
    classes = capacity.Slabs([1, 2])
    return selection.structure([1 + t, t], n=10**5, degrees_of_freedom=[1, 2], capacity=classes)


def penalties(t):
    return t + sum(getattr(selection, name)(structure(t)).sum() for name in PENALTIES)


def on_data(t):
    path = regression.polynomial_path(**data(t, 1), max_degree=2, interval=(-1, 1))
    folds = selection.kfold(path, folds=3, groups=ROWS // 2, key=jax.random.key(0))
    scores = selection.dee(path) + selection.loo(path) + selection.held_out(path, test=ROWS < 3)
    tests = selection.f_test(path)[0] + selection.significance(path).statistic[1]
    return t + (scores + folds).sum() + tests


def learner(t):
    def fit(penalty, y, weights):
        return weights @ y / (weights.sum() + penalty)

    path = selection.learner_path(fit, lambda m, y: (y - m) ** 2, [0.0, 1.0], shifted(t), folds=2)
    return path.cross_validation.sum() + t


CASES = {
    "selection.structure": Case(penalties),
    "selection.criteria": Case(on_data),
    "selection.guaranteed": Case(lambda t: t + selection.guaranteed(structure(t), tau=1 + t).sum()),
    "selection.select": Case(lambda t: selection.select(line(t), "gcv").model.predict(0.5)),
    "selection.learner_path": Case(learner),
    "selection.certify": Case(
        lambda t: selection.certify(t * np.array([LABELS, 1 - LABELS / 2])).upper
    ),
}
CHECKED_TOGETHER = {f"selection.{name}" for name in PENALTIES + SHARING}
NOT_FUNCTIONS_OF_NUMBERS = {
    *(f"selection.{name}" for name in ("Certificate", "Path", "Selection", "Significance", "grid"))
}

test_function_survives_every_transform = transform_test(CASES)
