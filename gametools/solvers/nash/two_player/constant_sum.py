"""Telling a constant-sum game, and solving its linear programme in doubles.

With the first player's payoffs A made positive, the second player's strategy is the y >= 0 of
largest sum with A y <= 1, scaled. The first player's is the prices of those bounds.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from gametools.arrays import Floats
from gametools.games.game import Game
from gametools.jit.native import native_for_one_type
from gametools.solvers.nash.budget import Budget
from gametools.solvers.nash.two_player.float_pivots import from_one_to_two, pivots_at_once
from gametools.solvers.nash.two_player.vertices import PAYOFFS_AT_ONCE, Basis
from gametools.solvers.numerics.decimals import whole_rows
from gametools.solvers.numerics.tableau import (
    OTHER,
    OWN,
    ROUNDING,
    VALUE,
    Tableau,
    empty_tableau,
)

# The bounds are moved by up to this much. That breaks ties, and seldom changes the best basis.
_NUDGES = 1e-9, 0, 1e-6
_PIVOTS_PER_ACTION = 20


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
    payoffs, lengths = from_one_to_two(game.payoffs[0], budget)[0], np.empty(1 + columns)
    # The costs are one more row. It is negative in the entering column, so it never blocks.
    tableau = empty_tableau(columns, rows + 1, np.float64, ROUNDING)
    for nudge in _NUDGES:
        budget.check()
        tableau.start(columns, rows + 1)
        tableau.table[:rows, VALUE], tableau.table[:rows, 1:] = 1 + nudge * _shares(rows), payoffs
        tableau.table[rows, VALUE], tableau.table[rows, 1:] = 0, -1
        left = _PIVOTS_PER_ACTION * (rows + columns)
        while left:
            pivots, compiled = pivots_at_once(payoffs.size)
            if _climb_some(compiled)(tableau, lengths, min(pivots, left)):
                second = Basis.of(tableau)
                yield tableau, [Basis(second.replies, second.actions), second]
                break
            left -= min(pivots, left)
            yield tableau, None
            budget.check()


@lru_cache
def _shares(count: int) -> Floats:
    return np.random.default_rng(0).random(count)


def _climb(tableau: Tableau, lengths: Floats, pivots: int) -> bool:
    """Take up to this many pivots along the steepest edge, and say whether none is left."""
    table, costs = tableau.table, tableau.table[tableau.size[OTHER] - 1]
    for _ in range(pivots):
        for column in range(len(lengths)):
            lengths[column] = 1.0
        for row in range(len(table) - 1):
            for column in range(len(lengths)):
                lengths[column] += table[row, column] * table[row, column]
        entering, steepest = -1, 0.0
        for variable in range(len(tableau.column)):
            column = tableau.column[variable]
            if column > 0 and costs[column] < -tableau.rounding:
                slope = costs[column] * costs[column] / lengths[column]
                if slope > steepest:
                    entering, steepest = variable, slope
        leaving = -1 if entering < 0 else tableau.leaving_row(tableau.column[entering])
        if leaving < 0:
            return True
        tableau.pivot(leaving, entering)
    return False


_climb_some = native_for_one_type(_climb)


def strategies_at(tableau: Tableau) -> tuple[Floats, Floats]:
    """The prices and the vertex, as chances. Before the optimum, negative prices count as zero."""
    columns = tableau.size[OWN]
    places, second = tableau.column[columns:-1], np.empty(columns)
    first = np.where(places > 0, tableau.table[-1, places], 0).clip(min=0)
    tableau.read_strategy(second)
    return first / first.sum(), second
