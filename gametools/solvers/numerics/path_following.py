"""Following the curves of solutions of n equations in n + 1 unknowns, many side by side.

This is the rule of `path_steps`, on arrays with a row for each curve, and with dense Jacobians. It
needs no compile. Steps are measured along a curve, so it may turn back in any one unknown. They
grow while all is well, and are halved if not.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from gametools.arrays import Bools, Floats, Ints
from gametools.solvers.numerics.path_steps import NEWTON_STEPS, SHORTEST_STEP

_FIRST_STEP, _GROWTH, _REACH = 0.1, 1.5, 0.25
_CLOSE = 1e-5  # After a correction of this share of a step, the next would hardly matter.
_LEAST_COSINE = 0.95  # Between one tangent and the next. A sharper turn may be another curve.


class Equations(Protocol):
    """The equations whose solutions form the curves. `curves` are the numbers of some of those."""

    def linearise(self, points: Floats, curves: Ints) -> tuple[Floats, Floats]:
        """The residuals (curves, n) at a point for each, and their Jacobians (curves, n, n + 1)."""

    def is_met(self, residuals: Floats, points: Floats) -> Bools:
        """Whether each point counts as on its curve."""


class Steps(NamedTuple):
    """Steps that Newton's method has brought back to their curves.

    One `flips` the orientation if it has passed a bifurcation, or has jumped to another curve.
    """

    curves: Ints
    before: Floats
    after: Floats
    lengths: Floats
    flips: Bools


class Paths:
    """A point on each curve, which moves on from `starts` to the side of `direction`.

    `curved` predicts along parabolas. That saves steps only if the equations are met to rounding.

    Attributes:
        going: The curves that are still followed. One drops out when it is stopped, after
            `most_steps` steps, or when rounding has lost it.
    """

    def __init__(
        self,
        equations: Equations,
        starts: Floats,
        direction: Floats,
        most_steps: int,
        longest_step: float = 1.0,
        *,
        curved: bool = False,
    ) -> None:
        self.points, self.going = starts.copy(), np.ones(len(starts), bool)
        self._equations, self._longest, self._curved = equations, longest_step, curved
        self._lengths, self._left = (
            np.full(len(starts), _FIRST_STEP),
            np.full(len(starts), most_steps),
        )
        curves, directions = np.arange(len(starts)), np.tile(direction, (len(starts), 1))
        systems, solutions = _newton(equations, starts, curves, directions)[1:]
        self._tangents, self._signs = _unit(solutions[..., 1]), np.linalg.slogdet(systems).sign
        self._bends = np.zeros_like(starts)  # Half of the tangent's derivative.

    def advance(self, accepts: Callable[[Steps], Bools] = lambda steps: ~steps.flips) -> Ints:
        """Try one step on each curve that is `going`, and return those that moved.

        A step is taken if `accepts` it, and otherwise the next try is half as long.
        """
        curves = self.going.nonzero()[0]
        before, tangents = self.points.take(curves, 0), self._tangents.take(curves, 0)
        lengths = self._lengths[curves]
        self._lengths[curves] = lengths / 2
        ahead = lengths[:, None]
        guesses = before + ahead * (tangents + ahead * self._bends.take(curves, 0))
        after, turned, signs = correct(self._equations, curves, guesses, tangents, lengths, _CLOSE)
        taken = np.vecdot(turned, tangents) > _LEAST_COSINE
        steps = Steps(curves, before, after, lengths, signs != self._signs[curves])
        if not taken.all():
            steps = Steps(*(part[taken] for part in steps))
        if len(steps.curves):
            taken[taken] = accepts(steps)
        bends = self._curved * (turned - tangents) / (2 * ahead)
        if not taken.all():
            curves, after, turned = curves[taken], after[taken], turned[taken]
            bends, signs, lengths = bends[taken], signs[taken], lengths[taken]
            self.going &= self._lengths >= SHORTEST_STEP
        self.points[curves], self._tangents[curves], self._bends[curves] = after, turned, bends
        self._signs[curves] = signs
        self._lengths[curves] = np.minimum(_GROWTH * lengths, self._longest)
        self._left[curves] = left = self._left[curves] - 1
        self.going[curves] = left > 0
        return curves


def correct(
    equations: Equations,
    curves: Ints,
    points: Floats,
    tangents: Floats,
    lengths: Floats,
    close: float = 0.0,
) -> tuple[Floats, Floats, Floats]:
    """Bring points back to their curves, at right angles to the `tangents`.

    Returns the points, their tangents, and a sign that is constant along each curve. A tangent is
    zero where Newton's method is slow, or would move far for a step of that length. It stops early
    after a move of under `close` times the length.
    """
    ends, turned, signs = points.copy(), np.zeros_like(points), np.zeros(len(points))
    places, allowed, enough = np.arange(len(points)), _REACH * lengths, close * lengths
    for _ in range(NEWTON_STEPS):
        is_met, systems, solutions = _newton(equations, points, curves, tangents)
        changes = np.where(is_met[:, None], 0, solutions[..., 0])
        moves, points = np.sqrt(np.vecdot(changes, changes)), points - changes
        is_met = moves <= enough
        going, allowed = (moves < allowed) & ~is_met, moves / 2
        if going.all():
            continue
        done = places[is_met]
        ends[done], turned[done] = points[is_met], _unit(solutions[is_met, :, 1])
        signs[done] = np.linalg.slogdet(systems[is_met]).sign
        if not going.any():
            break
        places, curves, points = places[going], curves[going], points[going]
        tangents, allowed, enough = tangents[going], allowed[going], enough[going]
    return ends, turned, signs


def _newton(
    equations: Equations, points: Floats, curves: Ints, tangents: Floats
) -> tuple[Bools, Floats, Floats]:
    """Whether each point is on its curve, its system, and as columns its error and direction."""
    residuals, jacobians = equations.linearise(points, curves)
    systems = np.concatenate([jacobians, tangents[:, None]], axis=1)
    sides = np.zeros((*points.shape, 2))
    sides[:, :-1, 0], sides[:, -1, 1] = residuals, 1
    return equations.is_met(residuals, points), systems, _solve(systems, sides)


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.sqrt(np.vecdot(rows, rows))[:, None])


def _solve(systems: Floats, sides: Floats) -> Floats:
    """NaN for a system that is singular."""
    try:
        return np.asarray(np.linalg.solve(systems, sides), np.float64)
    except np.linalg.LinAlgError:
        solutions, regular = np.full(sides.shape, np.nan), abs(np.linalg.slogdet(systems).sign) == 1
        solutions[regular] = np.linalg.solve(systems[regular], sides[regular])
        return solutions
