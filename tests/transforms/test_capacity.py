import jax.numpy as jnp
import numpy as np

from tests.transforms.harness import Case, transform_test
from vjax import capacity


def growth(make, is_smooth=False):
    return Case(lambda t: make(t * 16).log_growth(100), is_smooth=is_smooth)


CASES = {
    "capacity.Slabs": growth(capacity.Slabs),
    "capacity.Union": growth(lambda log_count: capacity.Union(3, log_count), is_smooth=True),
    "capacity.log_ball_net": Case(lambda t: capacity.log_ball_net(3, 1 + t, t)),
    "capacity.VC": growth(capacity.VC),
    "capacity.VC by Theorem 6.6": growth(lambda h: capacity.VC(h, "factorial")),
    "capacity.of": growth(capacity.of),
    "capacity.Finite": growth(capacity.Finite, is_smooth=True),
    "capacity.Atoms": growth(capacity.Atoms),
    "capacity.Boxes": growth(capacity.Boxes),
    "capacity.Halfspaces": growth(capacity.Halfspaces),
    "capacity.Intervals": growth(capacity.Intervals),
    "capacity.Orthants": growth(capacity.Orthants),
    "capacity.Stumps": growth(capacity.Stumps),
    "capacity.Rays": Case(lambda t: capacity.Rays().log_growth(t * 16), is_smooth=False),
    "capacity.Chain": Case(lambda t: capacity.Chain().log_growth(t * 16), is_smooth=False),
    "capacity.Unrestricted": Case(
        lambda t: capacity.Unrestricted().log_growth(t * 16), is_smooth=False
    ),
    "capacity.Growth": Case(
        lambda t: capacity.Growth(lambda n: t * jnp.log(n)).log_growth(9), rejects=False
    ),
    "capacity.index": Case(
        lambda t: 1.0 * capacity.index(np.array([[0.1, 0.3], [0.2, 0.3]]) > t),
        is_smooth=False,
        rejects=False,
    ),
}

test_every_transform = transform_test(CASES)
