"""One step along a curve of solutions: predict along the tangent, and correct by Newton's method.

The linear algebra is the `Curve`'s own, so the same rule serves small compiled systems and
sparse ones.
"""

from typing import Protocol

from gametools.jit import kernel

SHORTEST_STEP = 1e-12
NEWTON_STEPS = 8


class Curve(Protocol):
    """A point on a curve with its tangent, and a trial point that may replace it."""

    def predict(self, step: float) -> None:
        """Put the trial point this far along the tangent."""

    def correct(self, step: float) -> float:
        """Move it by one Newton step, and return how far. Zero says that it is on the curve."""

    def accept(self, step: float) -> bool:
        """Move to the trial point, unless it seems to be on another curve."""


@kernel
def advance(curve: Curve, step: float, reach: float) -> float:
    """Take a step, halving it until it succeeds. Returns its length, or 0 if the curve is lost."""
    while step >= SHORTEST_STEP:
        curve.predict(step)
        if bring_back(curve, step, reach) and curve.accept(step):
            return step
        step /= 2
    return 0.0


@kernel
def bring_back(curve: Curve, step: float, reach: float) -> bool:
    """Correct the trial point until it is on the curve.

    It fails if the first correction is over `reach` times the step, or a later one is not halved.
    """
    allowed = reach * step
    for _ in range(NEWTON_STEPS):
        length = curve.correct(step)
        if not 0 < length < allowed:
            return length == 0
        allowed = length / 2
    return False
