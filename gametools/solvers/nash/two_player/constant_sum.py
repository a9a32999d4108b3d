"""Telling a constant-sum game, and solving its linear programme in doubles.

With the first player's payoffs A made positive, the second player's strategy is the y >= 0 of
largest sum with A y <= 1, scaled. The first player's is the prices of those bounds.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from gametools.arrays import Floats
from gametools.games.game import Game
from gametools.solvers.nash.budget import Budget
from gametools.solvers.nash.two_player.float_payoffs import from_one_to_two
from gametools.solvers.nash.two_player.vertices import PAYOFFS_AT_ONCE, Basis
from gametools.solvers.numerics.decimals import whole_rows
from gametools.solvers.numerics.simplex import climb
from gametools.solvers.numerics.tableau import OWN, ROUNDING, VALUE, Tableau, empty_tableau

# The bounds are moved by up to this much. That breaks ties, and seldom changes the best basis.
_NUDGES = 1e-9, 0, 1e-6


def cell_with_another_sum(game: Game, budget: Budget) -> tuple[int, ...] | None:
    """The first cell whose exact payoffs do not sum to those of cell (0, 0), if there is one."""
    pairs = game.payoffs.reshape(2, -1)
    if pairs.dtype.kind == "f" and (pairs[0] == -pairs[1]).all():
        return None
    for start in range(0, pairs.shape[1], PAYOFFS_AT_ONCE):
        budget.check()
        block = np.hstack([pairs[:, :1], pairs[:, start : start + PAYOFFS_AT_ONCE]])
        if block.dtype != object:  # Fractions are added as they are.
            block = whole_rows(block.reshape(1, -1))[0].reshape(2, -1)
        sums = block[0] + block[1]
        if (differs := sums[1:] != sums[0]).any():
            return divmod(start + int(differs.argmax()), game.shape[1])
    return None


def simplex_progress(game: Game, budget: Budget) -> Iterator[tuple[Tableau, list[Basis] | None]]:
    """Yield the tableau now and then, with each player's basis if no pivot seems to improve on it.

    After each optimum, it starts again with other bounds.
    """
    rows, columns = game.shape
    payoffs = from_one_to_two(game.payoffs[0], budget)[0]
    budget.check()
    # The costs are one more row. It is negative in the entering column, so it never blocks.
    tableau = empty_tableau(columns, rows + 1, np.float64, ROUNDING)
    for nudge in _NUDGES:
        tableau.start(columns, rows + 1)
        tableau.table[:rows, VALUE], tableau.table[:rows, 1:] = 1 + nudge * _shares(rows), payoffs
        tableau.table[rows, VALUE], tableau.table[rows, 1:] = 0, -1
        for is_optimal in climb(tableau):
            second = Basis.of(tableau)
            yield tableau, [Basis(second.replies, second.actions), second] if is_optimal else None
            budget.check()


@lru_cache
def _shares(count: int) -> Floats:
    return np.random.default_rng(0).random(count)


def strategies_at(tableau: Tableau) -> tuple[Floats, Floats]:
    """The prices and the vertex, as chances. Before the optimum, negative prices count as zero."""
    columns = tableau.size[OWN]
    places, second = tableau.column[columns:-1], np.empty(columns)
    first = np.where(places > 0, tableau.table[-1, places], 0).clip(min=0)
    tableau.read_strategy(second)
    return first / first.sum(), second
