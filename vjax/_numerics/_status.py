"""What a traced computation reports in place of raising."""

import enum


class Status(enum.IntEnum):
    """How far a result can be trusted. Results hold it as an integer, one per batch member."""

    OK = 0
    BAD_INPUT = 1
    NOT_CONVERGED = 2
    DIVERGED = 3
    NO_CANDIDATE = 4
    LOW_PRECISION = 5
    CORRELATED = 6
    AT_EDGE = 7

    @property
    def advice(self) -> str:
        """The likely cause, and what to do about it."""
        return _ADVICE[self]


_ADVICE = {
    Status.OK: "The result is usable.",
    Status.BAD_INPUT: "An input is out of range. Call it outside jit and vmap to learn which.",
    Status.NOT_CONVERGED: "The step limit came first. Allow more steps or change the optimiser.",
    Status.DIVERGED: "The objective became infinite or NaN. Lower the learning rate.",
    Status.NO_CANDIDATE: (
        "No candidate has a finite score: there are too few examples for this criterion, or every "
        "fit failed. Try cross-validation, or simpler candidates."
    ),
    Status.LOW_PRECISION: (
        "Rounding may have decided the result. Centre and scale the data, transform an x that has "
        "far outliers, or keep float64 by passing NumPy arrays to vjax.batch in place of vmap."
    ),
    Status.CORRELATED: (
        "Neighbouring rows have correlated residuals: the model misses structure, or the noise is "
        'correlated and the fit follows it. For such noise, select by "kfold" with blocked=True.'
    ),
    Status.AT_EDGE: "The best candidate is at an end of the range. Widen the range.",
}
