"""Order the candidates, fit each, take the best score.

Every family of models gives a `Path`. A criterion is a function from a path to scores, and
`select` takes the least.
"""

from vjax.selection._certify import Certificate, certify
from vjax.selection._criterion import criteria
from vjax.selection._learner import grid, learner_path
from vjax.selection._path import Learner, Path, structure
from vjax.selection._penalties import aic, aicc, bic, cp, dee, ebic, fpe, gcv, seb, shibata, srm, vm
from vjax.selection._select import select
from vjax.selection._selection import Selection
from vjax.selection._theory import Significance, f_test, guaranteed, significance
from vjax.selection._validation import held_out, kfold, loo

__all__ = [
    "Certificate",
    "Learner",
    "Path",
    "Selection",
    "Significance",
    "aic",
    "aicc",
    "bic",
    "certify",
    "cp",
    "criteria",
    "dee",
    "ebic",
    "f_test",
    "fpe",
    "gcv",
    "grid",
    "guaranteed",
    "held_out",
    "kfold",
    "learner_path",
    "loo",
    "seb",
    "select",
    "shibata",
    "significance",
    "srm",
    "structure",
    "vm",
]
