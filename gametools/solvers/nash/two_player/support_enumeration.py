"""Support enumeration for two players, in exact arithmetic.

For each pair of equally large sets of actions, solve for the mixture on one set that makes the
opponent indifferent on the other. The textbook method pairs the two mixtures of the same sets, and
so misses equilibria when payoffs tie. Here each mixture is paired with all of the opponent's that
fit it, which finds every extreme equilibrium.
"""

from collections.abc import Iterator
from itertools import combinations

from gametools.games.game import Game
from gametools.solvers.equilibrium import NashResult
from gametools.solvers.equilibrium.single import Equilibrium, in_order
from gametools.solvers.nash.budget import Budget, OutOfTimeError
from gametools.solvers.nash.two_player.vertices import (
    Opponent,
    Vertex,
    as_equilibrium,
    opponents_payoffs,
)


def support_enumeration(game: Game, budget: Budget) -> NashResult:
    """The extreme equilibria of a game with every action legal, smallest supports first."""
    firsts: set[Vertex] = set()
    seconds: set[Vertex] = set()
    found: list[Equilibrium] = []
    rows: tuple[int, ...] = (0,)
    try:
        against_first, against_second = (
            Opponent.of(own, budget) for own in opponents_payoffs(game.payoffs)
        )
        for rows, columns in _support_pairs(*game.shape):
            budget.check()
            first = against_first.mixture_that_ties(rows, columns)
            if first and first not in firsts:
                firsts.add(first)
                found += filter(None, (as_equilibrium(first, y) for y in seconds))
            second = against_second.mixture_that_ties(columns, rows)
            if second and second not in seconds:
                seconds.add(second)
                found += filter(None, (as_equilibrium(x, second) for x in firsts))
    except OutOfTimeError:
        reason = f"{budget.reason} at supports of size {len(rows)}"
        return NashResult(in_order(found), complete=False, reason=reason)
    return NashResult(in_order(found), complete=True)


def _support_pairs(rows: int, columns: int) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
    for size in range(1, min(rows, columns) + 1):
        for first in combinations(range(rows), size):
            for second in combinations(range(columns), size):
                yield first, second
