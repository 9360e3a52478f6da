import jax

from tests.transforms.harness import Case, transform_test
from vjax import problems


def candidates(make):
    def function(t):
        found = make(t).candidates(jax.random.key(0), n=8)
        return found.excess_risks, found.path.empirical_risk

    return Case(function, is_random=True)


CASES = {
    "problems.Curve": candidates(lambda t: problems.Curve("pw", 3, t)),
    "problems.GaussianLinear": candidates(lambda t: problems.GaussianLinear(2, slopes=[t, 1, t])),
}
NOT_FUNCTIONS_OF_NUMBERS = {"problems.Candidates"}

test_every_transform = transform_test(CASES)
