"""The time that a search may take."""

import copy
from numbers import Real

from gametools.errors import InputError
from gametools.games.game import Game
from gametools.jit import working_clock

_SMALL_CELLS = 10_000
_GRACE_SECONDS = 1.0


class OutOfTimeError(Exception):
    """Ends a search from deep inside it. The solver that set the budget catches it."""


class Budget:
    """A number of seconds, counted from when it is made. Time spent compiling is left out."""

    def __init__(self, seconds: float) -> None:
        self.seconds = self._allowed = seconds
        self._started = working_clock()

    @property
    def spent(self) -> float:
        return working_clock() - self._started

    @property
    def left(self) -> float:
        return self._allowed - self.spent

    @property
    def ran_out(self) -> bool:
        return self.left <= 0

    @property
    def reason(self) -> str:
        """What a result says if the budget cut it short."""
        return f"the time budget of {self.seconds:g} s ran out"

    def check(self, needed: float = 0) -> None:
        """Raise `OutOfTimeError`, unless a step of this many seconds would end in time."""
        if self.left <= needed:
            raise OutOfTimeError

    def with_left(self, seconds: float) -> "Budget":
        """A budget that gives the same `reason`, but runs out this long from now."""
        changed = copy.copy(self)
        changed._allowed = self.spent + seconds
        return changed


def before_falling_back(game: Game, budget: Budget) -> Budget:
    """The time for a search that, if it fails, is followed by a search for one equilibrium."""
    return budget if game.payoffs[0].size <= _SMALL_CELLS else budget.with_left(budget.left / 2)


def with_grace(game: Game, budget: Budget) -> Budget:
    """A small game may overrun its budget a little, so as not to end with no equilibrium."""
    is_small = game.payoffs[0].size <= _SMALL_CELLS
    return budget.with_left(max(budget.left, _GRACE_SECONDS)) if is_small else budget


def checked_seconds(seconds: object, name: str) -> float:
    """A budget as the user gave it, which may be infinite."""
    if isinstance(seconds, bool) or not isinstance(seconds, Real) or not float(seconds) >= 0:
        raise InputError(f"{name} must be a number of seconds, zero or more, not {seconds!r:.40}.")
    return float(seconds)
