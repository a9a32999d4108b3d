"""Solving a chain without ever subtracting, so that no stiffness costs a digit.

A state is eliminated by sending each move into it on to where it leads, after Grassmann, Taksar and
Heyman. States with few moves go first, many in a round, and the rest go as a dense matrix. The
numbers are floats, or Decimals, which cannot underflow and may have any number of digits.
"""

from contextlib import suppress
from decimal import getcontext
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.solvers.markov.chains.fading import Fading, Stalled
from gametools.solvers.markov.chains.rough import Rough
from gametools.solvers.numerics.stationary import eliminate

# The most states in a dense matrix, and moves in a sparse one: of floats, and of Decimals.
_MOST_DENSE, _MOST_MOVES = (5_000, 700), (5_000_000, 1_000_000)
_MOST_ANCHORS = 40
_SIGHT = 200  # Steps in which every state must have a fair chance of meeting an anchor.


class _Moves(NamedTuple):
    sources: Ints
    targets: Ints
    rates: Array

    def where(self, kept: Array) -> "_Moves":
        return _Moves(*(each[kept] for each in self))

    def reversed(self) -> "_Moves":
        return _Moves(self.targets, self.sources, self.rates)


class _Round(NamedTuple):
    """States that were eliminated together, since none moves to another."""

    states: Ints
    leaving: Array
    into: _Moves
    out: _Moves


class Eliminated:
    """A fading chain, ready to solve. Inside, state 0 is the end, and the others count from 1."""

    def __init__(self, chain: Fading, in_decimals: bool = False) -> None:
        self._in_decimals, self._size = in_decimals, len(chain) + 1
        sources, targets, chances = chain.edges
        ending = np.flatnonzero(chain.exits)
        sources, targets = np.r_[sources, ending], np.r_[targets + 1, 0 * ending]
        self._leaving = self._numbers(chain.leaving)
        chances = self._numbers(np.r_[chances, chain.exits[ending]]) / self._leaving[sources]
        self._rounds: list[_Round] = []
        self._left = np.ones(self._size, bool)
        moves = _merged([_Moves(sources + 1, targets, chances)], self._size)
        # Rounds that add few moves are cheap. If they leave much, it is likely to mix fast.
        moves = self._thinned(moves, 1.5 * len(moves.rates))
        if self._left.sum() > _MOST_DENSE[in_decimals] and not in_decimals:
            with suppress(Stalled):
                self._core: _Anchored | _Dense = _Anchored(self._renumbered(moves))
                return
        moves = self._thinned(moves, _MOST_MOVES[in_decimals])
        if self._left.sum() > _MOST_DENSE[in_decimals]:
            raise Stalled
        sources, targets, rates = self._renumbered(moves)
        matrix = np.zeros((self._left.sum(),) * 2, rates.dtype)
        matrix[sources, targets] = rates
        self._core = _Dense(matrix)

    def values(self, rewards: Floats) -> Array:
        """The expected sum of rewards from each state."""
        return self._solved(self._numbers(rewards) / self._leaving, backward=False)

    def visits(self, arrivals: Floats) -> Array:
        """The expected visits to each state."""
        return np.asarray(self._solved(self._numbers(arrivals), backward=True) / self._leaving)

    def _numbers(self, floats: Floats) -> Array:
        if not self._in_decimals:
            return floats
        return np.array(list(map(getcontext().create_decimal_from_float, floats.tolist())), object)

    def _solved(self, right: Array, backward: bool) -> Array:
        found = np.concatenate([np.zeros(1, right.dtype), right])
        for states, leaving, into, out in self._rounds:
            sources, targets, rates = out.reversed() if backward else into
            found[states] /= leaving
            np.add.at(found, sources, rates * found[targets])
        found[0] = 0
        found[self._left] = self._core.solved(found[self._left], backward)
        for states, leaving, into, out in reversed(self._rounds):
            sources, targets, rates = into.reversed() if backward else out
            found[states] *= leaving
            np.add.at(found, sources, rates * found[targets])
            found[states] /= leaving
        return found[1:]

    def _thinned(self, moves: _Moves, most: float) -> _Moves:
        """Do rounds until there would be over `most` moves, or a dense matrix would be quicker."""
        size, shuffled = self._size, np.random.default_rng(0).random(self._size)
        sparsest = 4 if self._in_decimals else 100
        while (left := self._left.sum()) > 1 and (
            left**2 > sparsest * len(moves.rates) or left > _MOST_DENSE[self._in_decimals]
        ):
            sources, targets, rates = moves
            fan_out = np.bincount(sources, minlength=size)
            added = fan_out * np.bincount(targets, minlength=size)
            chosen = self._left & (added <= 2 * np.quantile(added[1:][self._left[1:]], 0.2))
            chosen[0] = False
            both, cost = moves.where(chosen[sources] & chosen[targets]), added + shuffled
            chosen[np.where(cost[both[0]] > cost[both[1]], both[0], both[1])] = False
            into, out = moves.where(chosen[targets]), moves.where(chosen[sources])
            if len(rates) - len(into.rates) - len(out.rates) + added[chosen].sum() > most:
                break
            leaving = np.zeros(size, rates.dtype)
            np.add.at(leaving, out.sources, out.rates)
            self._rounds.append(_Round(np.flatnonzero(chosen), leaving[chosen], into, out))
            self._left &= ~chosen

            # Each move into a state is paired with each move out of it.
            counts = fan_out[into.targets]
            firsts = np.searchsorted(out.sources, into.targets) - np.cumsum(counts) + counts
            onward = np.repeat(firsts, counts) + np.arange(counts.sum())
            shares = (out.rates / leaving[out.sources])[onward]
            joined = _Moves(
                into.sources.repeat(counts), out.targets[onward], into.rates.repeat(counts) * shares
            )
            kept = moves.where(~(chosen[sources] | chosen[targets]))
            moves = _merged([kept, joined.where(joined.sources != joined.targets)], size)
        return moves

    def _renumbered(self, moves: _Moves) -> _Moves:
        numbers = np.cumsum(self._left) - 1
        return _Moves(numbers[moves.sources], numbers[moves.targets], moves.rates)


def _merged(lists: list[_Moves], size: int) -> _Moves:
    """The moves in order, with those that share both ends added up."""
    keys = np.concatenate([each.sources * size + each.targets for each in lists])
    order = np.argsort(keys, kind="stable")
    keys, rates = keys[order], np.concatenate([each.rates for each in lists])[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    return _Moves(*np.divmod(keys[firsts], size), np.add.reduceat(rates, firsts))


class _Dense:
    """A matrix of rates, whose first state is the end."""

    def __init__(self, matrix: Array) -> None:
        if (leaving := eliminate(matrix, 0)) is None:
            raise FloatingPointError
        self._matrix, self._leaving = matrix, leaving

    def solved(self, right: Array, backward: bool) -> Array:
        matrix, found = self._matrix.T if backward else self._matrix, right.copy()
        ones = np.ones_like(self._leaving)
        first, last = (ones, self._leaving) if backward else (self._leaving, ones)
        for state in range(len(found) - 1, 0, -1):
            found[state] /= first[state]
            found[1:state] += matrix[1:state, state] * found[state]
        for state in range(1, len(found)):
            found[state] = (found[state] + matrix[state, :state] @ found[:state]) / last[state]
        return found


class _Anchored:
    """A large chain of a few wells, each of which mixes fast. Its first state is the end.

    It is stiff only because play lingers in a well. Stopped at an *anchor* in each, it is not, so
    the other states can be eliminated all at once by the quick way.
    """

    def __init__(self, moves: _Moves) -> None:
        size = moves.sources.max() + 1
        rates = sparse.csr_array((moves.rates, moves[:2]), (size, size))
        self._anchors = anchors = _anchors(rates)
        self._out, into = rates[anchors][:, ~anchors], rates[~anchors][:, anchors].toarray()
        self._rest = Rough(Fading(rates[~anchors][:, ~anchors], into.sum(axis=1)))
        self._meets = np.transpose([self._rest.values(column)[0] for column in into.T])
        self._dense = _Dense(rates[anchors][:, anchors].toarray() + self._out @ self._meets)

    def solved(self, right: Floats, backward: bool) -> Floats:
        anchors, found = self._anchors, np.zeros(len(right))
        if backward:
            arrivals = right[anchors] + right[~anchors] @ self._meets
            arrivals[0] = 0
            found[anchors] = self._dense.solved(arrivals, backward)
            if not np.isfinite(found).all():
                raise FloatingPointError
            found[~anchors] = self._rest.visits(right[~anchors] + found[anchors] @ self._out)
        else:
            early = self._rest.values(right[~anchors])[0]
            found[anchors] = self._dense.solved(right[anchors] + self._out @ early, backward)
            found[~anchors] = early + self._meets @ found[anchors]
        return found


def _anchors(rates: sparse.csr_array) -> Bools:
    """The end, and then again and again the busiest state among those that rarely meet one."""
    leaving = rates.sum(axis=1)
    chances = sparse.diags_array(1 / np.where(leaving > 0, leaving, 1)) @ rates
    busy, anchors = crowding(chances), np.arange(len(leaving)) == 0
    for _ in range(_MOST_ANCHORS):
        meets = anchors * 1.0
        for _ in range(_SIGHT):
            meets = np.maximum(chances @ meets, anchors)
        if meets.min() > 1e-7:
            return np.asarray(anchors)
        anchors[np.where(meets > 1e-7, -1, busy).argmax()] = True
    raise Stalled


def crowding(chain: sparse.csr_array) -> Floats:
    """Where play gathers in a few steps, if it starts everywhere."""
    back, crowd = chain.T, np.ones(chain.shape[0])
    for _ in range(30):
        crowd = (crowd + back @ crowd) / 2
    return crowd
