"""The passage of a chain that surely ends, by the quickest method that is right for it."""

import decimal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

import numpy as np

from gametools.arrays import Array, Floats, Ints
from gametools.errors import NoAnswerError
from gametools.solvers.markov.chains.elimination import Eliminated
from gametools.solvers.markov.chains.fading import Fading, Stalled, Table
from gametools.solvers.markov.chains.rough import Rough

_LONGEST_IN_FLOATS = 1e250  # Moves. In a shorter life, what underflow loses is nothing.
_LONGEST_IN_PAIRS = 2e16  # In a shorter one, two floats hold a value to within a step's reward.
_MOST_PARTS = 21


class Passage:
    """A chain with these chances of `moves` between states, and of `exits`. See `Fading`."""

    def __init__(self, moves: Table, exits: Floats, discount: float = 1.0) -> None:
        self._chain = Fading(moves, exits, discount)
        self._rough = Rough(self._chain)

    def values(self, rewards: Floats) -> Floats:
        """The expected sum of rewards from each state."""
        with np.errstate(all="ignore"):
            with suppress(Stalled):
                return np.asarray(self._rough.values(rewards)[0])
            return _finite(self._stiffly(lambda solved: solved.values(rewards)).astype(float))

    def fine_values(self, rewards: Floats, guess: Floats | None) -> Floats:
        """(parts, states): floats that sum to the values so finely that one step's gain shows."""
        with np.errstate(all="ignore"):
            with suppress(Stalled):
                return self._rough.values(rewards, guess)
            with suppress(Stalled):
                if self._in_floats and self._in_floats[1] < _LONGEST_IN_PAIRS:
                    return self._chain.values(rewards, self._in_floats[0].values, guess)
        return self.finest_values(rewards)

    def finest_values(self, rewards: Floats) -> Floats:
        """Like `fine_values`, with parts that span the whole range of floats. It is slow."""
        parts = np.zeros((_MOST_PARTS, len(rewards)))
        with self._decimals(16 * _MOST_PARTS):
            solved = Eliminated(self._chain, in_decimals=True)
            if solved.values(self._chain.leaving).max() > 1e305:
                raise NoAnswerError("Play can last over 1e305 steps, too long to compare actions.")
            rest = solved.values(rewards)
            for part in parts:
                part[:] = _finite(rest.astype(float))
                rest = rest - np.array([decimal.Decimal(each) for each in part])
        return parts

    def visits(self, arrivals: Floats, groups: Ints | None = None) -> Floats:
        """The expected visits to each state; or with `groups`, its share of its group's visits."""

        def shared(visits: Array) -> Floats:
            if groups is not None:
                totals = np.zeros(groups.max() + 1, visits.dtype)
                np.add.at(totals, groups, visits)
                visits = visits / totals[groups]
            return visits.astype(float)

        with np.errstate(all="ignore"):
            with suppress(Stalled):
                return shared(self._rough.visits(arrivals))
            return self._stiffly(lambda solved: shared(solved.visits(arrivals)))

    @cached_property
    def _in_floats(self) -> tuple[Eliminated, float] | None:
        """The elimination, and the chain's lifetime in moves. None if floats cannot hold that."""
        try:
            solved = Eliminated(self._chain)
            lifetime = solved.values(self._chain.leaving).max()
        except FloatingPointError:
            return None
        except Stalled:
            raise self._too_hard() from None
        return (solved, lifetime) if lifetime < _LONGEST_IN_FLOATS else None

    def _stiffly(self, work: Callable[[Eliminated], Array]) -> Array:
        with suppress(Stalled, FloatingPointError):
            if self._in_floats and np.isfinite(found := work(self._in_floats[0])).all():
                return found
        with self._decimals(19):
            return work(Eliminated(self._chain, in_decimals=True))

    @contextmanager
    def _decimals(self, digits: int) -> Iterator[None]:
        widest = decimal.Context(digits, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])
        try:
            with decimal.localcontext(widest):
                yield
        except Stalled:
            raise self._too_hard() from None

    def _too_hard(self) -> NoAnswerError:
        return NoAnswerError(
            f"This chain of {len(self._chain):,} states cannot be solved: play moves between its "
            "parts too rarely for iteration, and they are too large and tangled to eliminate."
        )


def _finite(values: Floats) -> Floats:
    if not np.isfinite(values).all():
        raise NoAnswerError("The values are too large for floats. Scale the rewards down.")
    return values
