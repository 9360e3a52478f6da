"""The library's bounds, by name and by the class that they speak of."""

from vjax._numerics import Numbers, checks
from vjax.bounds import _finite, _moments, _vc
from vjax.bounds._bound import Bound
from vjax.capacity import Capacity

_BY_NAME = {
    bound.name: bound
    for module in (_vc, _finite, _moments)
    for bound in vars(module).values()
    if isinstance(bound, Bound)
}


def catalogue(capacity: Capacity | Numbers = 1) -> list[Bound]:
    """Every proved bound that applies to a class and needs no further input.

    Args:
        capacity: The class. The default gives the bounds for any class of finite VC dimension;
            `capacity.Finite` and `capacity.Chain` admit more.

    Examples:
        >>> [bound.name for bound in catalogue() if bound.statistic == "envelope"]
        ['catoni', 'hypergeometric']
    """
    return [
        bound
        for bound in _BY_NAME.values()
        if bound.standing == "proved" and bound.applies_to(capacity) and "tau" not in bound.options
    ]


def named(name: str) -> Bound:
    """The bound with this name, whatever its standing."""
    return _BY_NAME[checks.choice("bound", name, _BY_NAME)]
