"""The dual simplex method in doubles, for the linear programme in `correlated_programme`."""

from typing import Protocol

import numpy as np

from gametools.arrays import Floats, Ints
from gametools.jit import kernel

# The rows are the objective, the sum of the probabilities, and then the other constraints.
COST_ROW, TOTAL_ROW, FIRST_GOAL_ROW = 0, 1, 2
CONSTANT = 0  # The column that holds each row's constant.
TIE_BREAKER = 1e-9  # The size of the random costs that break ties.
_FEASIBLE = 1e-10
_SMALLEST_PIVOT = 1e-9


class Programme(Protocol):
    """Each row's variable, as a constant plus multiples of the columns' variables."""

    @property
    def tableau(self) -> Floats: ...
    @property
    def row_variables(self) -> Ints: ...
    @property
    def column_variables(self) -> Ints: ...


@kernel
def make_feasible(work: Programme, rows: int, columns: int) -> None:
    """Pivot until no row is violated. No cost may be negative at the start."""
    for _ in range(50 * rows):
        row = _most_violated(work.tableau, rows, columns)
        if row < 0:
            return
        column = _entering_column(work.tableau, row, columns)
        if column < 0:
            work.tableau[row, CONSTANT] = (
                0.0  # An equilibrium exists, so this violation is rounding.
            )
        else:
            pivot(work, rows, columns, row, column)


@kernel
def _most_violated(tableau: Floats, rows: int, columns: int) -> int:
    """The row furthest below zero for its length (steepest edge), or -1. The level t is free."""
    chosen, steepest = -1, 0.0
    for row in range(TOTAL_ROW, rows):
        if row != FIRST_GOAL_ROW and tableau[row, CONSTANT] < -_FEASIBLE:
            length = 1.0
            for column in range(1, columns):
                length += tableau[row, column] * tableau[row, column]
            if tableau[row, CONSTANT] * tableau[row, CONSTANT] > steepest * length:
                chosen, steepest = row, tableau[row, CONSTANT] * tableau[row, CONSTANT] / length
    return chosen


@kernel
def _entering_column(tableau: Floats, row: int, columns: int) -> int:
    """Harris's ratio test: the largest pivot among the columns that are nearly cheapest, or -1."""
    bound = np.inf
    for column in range(1, columns):
        if tableau[row, column] > _SMALLEST_PIVOT:
            cost = max(tableau[COST_ROW, column], 0.0) + TIE_BREAKER / 100
            bound = min(bound, cost / tableau[row, column])
    chosen, largest = -1, _SMALLEST_PIVOT
    for column in range(1, columns):
        entry = tableau[row, column]
        if entry > largest and tableau[COST_ROW, column] <= bound * entry:
            chosen, largest = column, entry
    return chosen


@kernel(inline=False)
def pivot(work: Programme, rows: int, columns: int, row: int, column: int) -> None:
    """Exchange the row's variable with the column's."""
    tableau = work.tableau
    scale = -1.0 / tableau[row, column]
    tableau[row, column] = -1.0
    for k in range(columns):
        tableau[row, k] *= scale
    for other in range(rows):
        factor = tableau[other, column]
        if other != row and factor != 0:
            tableau[other, column] = 0.0
            for k in range(columns):
                tableau[other, k] += factor * tableau[row, k]
    entering = work.column_variables[column]
    work.column_variables[column] = work.row_variables[row]
    work.row_variables[row] = entering
