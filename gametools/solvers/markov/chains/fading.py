"""A chain that surely ends, and how far an answer about it is from right.

The chance of staying put is never used, since 1 less that chance has lost its digits. Nor is a
value ever set against the mean of those that follow it: their differences are averaged instead.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from gametools.arrays import Floats, Ints

Table = Any  # A matrix of chances: a NumPy array or a csr_array.
Solve = Callable[[Floats], Floats]

SLACK = 2e-15  # An equation holds if it is off by this share of its terms.
_TINY = 1e-290  # Below this, floats are about to lose digits.
_MOST_CORRECTIONS = 60


class Stalled(Exception):
    """This method cannot solve this chain. Another may."""


class Fading:
    """The chances of `moves` between states, and of `exits`. Any other step stays where it is."""

    def __init__(self, moves: Table, exits: Floats, discount: float = 1.0) -> None:
        moves = discount * moves
        if sparse.issparse(moves):
            moves.data[rows_of(moves) == moves.indices] = 0
            moves.eliminate_zeros()
        else:
            np.fill_diagonal(moves, 0)
        self.moves, self.exits = moves, exits
        self.leaving: Floats = exits + moves @ np.ones(len(exits))

    def __len__(self) -> int:
        return len(self.exits)

    @cached_property
    def edges(self) -> tuple[Ints, Ints, Floats]:
        """The source, target and chance of each move."""
        if sparse.issparse(self.moves):
            return rows_of(self.moves), self.moves.indices.astype(np.int64), self.moves.data
        sources, targets = np.nonzero(self.moves)
        return sources, targets, self.moves[sources, targets]

    def values(self, rewards: Floats, solve: Solve, guess: Floats | None = None) -> Floats:
        """(2, states): two parts that sum to the values, from correcting a rough `solve`.

        Whatever `solve` does, they are exact for chances and rewards that differ from these by a
        few roundings. That holds for any chain that lasts under 1e16 steps.
        """
        parts, states = np.zeros((2, len(self))), np.arange(len(self))
        parts[0] = solve(rewards) if guess is None else guess[0]
        parts[1] = 0 if guess is None else guess[1]
        for _ in range(_MOST_CORRECTIONS):
            if not np.isfinite(parts).all():
                break
            errors, slack = gains(self.moves, self.exits, rewards, states, parts)
            if (abs(errors) <= slack).all():
                return parts
            # What is right already is left out, or its rounding would drown smaller errors.
            step = solve(np.where(abs(errors) > slack / 4, errors, 0))
            high, lost = _two_sum(parts[0], step)
            parts[:] = _two_sum(high, lost + parts[1])
            parts[:, abs(high) < 1e-6 * abs(step)] = 0  # A zero would only be crept up on.
        raise Stalled

    def visits(self, arrivals: Floats, solve: Solve, lifetime: float) -> Floats:
        """The visits to each state, from correcting a rough `solve`, given a bound on its moves."""
        visits, errors = np.zeros(len(self)), arrivals
        for _ in range(_MOST_CORRECTIONS):
            slack = SLACK * (abs(arrivals) + abs(visits) * self.leaving / lifetime) + _TINY
            if (abs(errors) <= slack).all():
                return visits
            step = solve(np.where(abs(errors) > slack / 4, errors, 0))
            if not np.isfinite(step).all():
                break
            visits, errors = visits + step, errors - self._outflow(step)
        raise Stalled

    def _outflow(self, visits: Floats) -> Floats:
        """What leaves each state, less what enters it. Rounding makes and loses next to nothing."""
        sources, targets, chances = self.edges
        flows, size = visits[sources] * chances, len(self)
        grid = 4 * abs(flows).sum()
        coarse = (flows + grid) - grid  # These add up exactly.
        net = [
            np.bincount(sources, part, size) - np.bincount(targets, part, size)
            for part in (coarse, flows - coarse)
        ]
        return np.asarray(net[0] + net[1] + self.exits * visits)


def gains(
    moves: Table,
    exits: Floats | float,
    rewards: Floats,
    states: Ints,
    parts: Floats,
    discount: float = 1.0,
) -> tuple[Floats, Floats]:
    """What each row of `moves` gains on the value of its state, and how much of that is rounding.

    Args:
        moves: (rows, states) chances.
        exits: The rest of each row's chance.
        rewards: What each row pays.
        states: The state that each row starts from.
        parts: (parts, states) floats that sum to the values, each under a rounding of the last.
        discount: What every chance in `moves` is multiplied by.
    """
    held = parts[0, states]
    terms = abs(rewards) + exits * abs(held)
    # What the parts cannot hold of a value, as the term that would have so much rounding.
    grain = (2 * np.finfo(float).eps) ** len(parts) / SLACK * abs(held)
    if sparse.issparse(moves):
        rises, sizes = _rises(moves, states, parts, grain)
    else:
        # Values that all lie near their middle can be averaged first, which is ten times as quick.
        near = (parts[0] - np.sort(parts[0])[parts.shape[1] // 2]) + parts[1:].sum(axis=0)
        # Three products with a vector take less time than one with so thin a matrix.
        ahead, around, totals = (moves @ each for each in (near, abs(near), np.ones(len(near))))
        own = totals * near[states]
        rises, sizes = ahead - own, around + abs(own) + totals * grain
        if len(far := np.flatnonzero(sizes > 2 * (terms + abs(around - abs(own))))):
            rises[far], sizes[far] = _rises(moves[far], states[far], parts, grain[far])
    return rewards - exits * held + discount * rises, SLACK * (terms + discount * sizes) + _TINY


def _rises(moves: Table, states: Ints, parts: Floats, grain: Floats) -> tuple[Floats, Floats]:
    """For each row, the expected change in value; and its size, with the `grain` of each move."""
    if sparse.issparse(moves):
        counts, chances, targets = np.diff(moves.indptr), moves.data, moves.indices
        sources, grain, starts = states.repeat(counts), grain.repeat(counts), moves.indptr[:-1]
    else:
        chances, targets, sources = moves, np.arange(moves.shape[1]), states[:, None]
        grain = grain[:, None]
    changes = sum(part[targets] - part[sources] for part in parts)
    each = chances * changes, chances * (abs(changes) + grain * (targets != sources))
    if not sparse.issparse(moves):
        return each[0].sum(axis=1), each[1].sum(axis=1)
    sums = np.zeros((2, len(states)))
    sums[:, counts > 0] = [np.add.reduceat(terms, starts[counts > 0]) for terms in each]
    return sums[0], sums[1]


def rows_of(matrix: sparse.csr_array) -> Ints:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def _two_sum(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """The rounded sum, and exactly what its rounding lost (Knuth)."""
    total = first + second
    taken = total - first
    return total, (first - (total - taken)) + (second - taken)
