"""What a traced computation reports in place of raising."""

import enum


class Status(enum.IntEnum):
    """How far a result can be trusted. Results hold it as an integer, one per batch member."""

    OK = 0
    BAD_INPUT = 1
    NOT_CONVERGED = 2
    DIVERGED = 3

    @property
    def advice(self) -> str:
        """The likely cause, and what to do about it."""
        return _ADVICE[self]


_ADVICE = {
    Status.OK: "The result is usable.",
    Status.BAD_INPUT: "An input is out of range. Call it outside jit and vmap to learn which.",
    Status.NOT_CONVERGED: "The step limit came first. Allow more steps or change the optimiser.",
    Status.DIVERGED: "The objective became infinite or NaN. Lower the learning rate.",
}
