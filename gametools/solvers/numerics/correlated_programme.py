"""The linear programme of a best correlated equilibrium, in doubles.

It is over a distribution p on the legal joint actions:

    maximise t  subject to  t <= goal_k . p  for each goal,  gain_r . p <= 0  for each swap r

A swap is one player playing b whenever told a. Its right-hand side is zero, which stalls a primal
simplex, so this is a dual simplex: it starts at the best cell and satisfies one violated row at a
time. A tiny random bonus on each cell prevents cycling and breaks ties at random.
"""

from typing import NamedTuple

from gametools.arrays import AddedFloats, Bools, Floats, Ints
from gametools.jit import kernel
from gametools.solvers.numerics.dual_simplex import (
    CONSTANT,
    COST_ROW,
    FIRST_GOAL_ROW,
    TOTAL_ROW,
    make_feasible,
    pivot,
)

WELFARE, EGALITARIAN = -1, -2  # Any other objective is a player's index.
_LEVEL, _FIXED, _SLACK = -1, -2, -3  # Any other variable is a joint action's index.
_LEVEL_COLUMN, FIRST_CELL = 1, 2  # After the constant come t, and then each legal cell's p.


class Workspace(NamedTuple):
    """The programme of one shape of game. Saved runs hold these fields by name."""

    objective: int
    counts: Ints  # (players,)
    strides: Ints  # (players,)
    cells: Ints  # (joint actions,): the legal ones come first.
    programme: Floats  # (rows, 2 + joint actions): each row is a constant plus multiples of t, p.
    tableau: Floats  # The same rows, in terms of the variables that are now zero.
    row_variables: Ints
    column_variables: Ints
    candidate: Floats  # (joint actions,): the latest answer, before it is checked.
    bonuses: AddedFloats  # (joint actions,): the random amounts that break ties.
    weights: AddedFloats  # (joint actions,): the unit of each legal cell's probability.
    levels: AddedFloats  # (players,): the payoffs from which the goals are measured.
    caps: AddedFloats  # (players + 1,): the largest entry in each player's swaps, and in the goals.
    parcel: AddedFloats  # A game for `stage_exact`, and then its answer.
    floor: AddedFloats  # (1,): see `stage_lemke_howson`.


@kernel
def _in_units(work: Workspace, entry: float, k: int, cap: float) -> float:
    """An entry for the k-th legal cell, in the units of that cell's probability, and capped."""
    return float(max(-cap, min(entry * work.weights[k], cap)))


@kernel
def copy_cells(source: Floats, target: Floats) -> None:
    for cell in range(len(source)):
        target[cell] = source[cell]


@kernel
def action_in(work: Workspace, cell: int, player: int) -> int:
    return int(cell // work.strides[player] % work.counts[player])


@kernel
def list_legal_cells(work: Workspace, legal: Bools) -> int:
    """Put the legal joint actions first in `cells`, and return how many there are."""
    size = 0
    for cell in range(len(work.cells)):
        allowed = True
        for player in range(len(work.counts)):
            allowed &= legal[player, action_in(work, cell, player)]
        if allowed:
            work.cells[size] = cell
            size += 1
    return size


@kernel
def write_goals(work: Workspace, payoffs: Floats, size: int) -> int:
    """Write the rows goal_k . p - t >= 0, shifted and scaled alike. Returns the next free row."""
    players, rows = len(work.counts), work.programme
    end = FIRST_GOAL_ROW + (players if work.objective == EGALITARIAN else 1)
    largest = 0.0
    for row in range(FIRST_GOAL_ROW, end):
        rows[row, _LEVEL_COLUMN] = -1.0
        for k in range(size):
            cell, goal = work.cells[k], 0.0
            if work.objective == EGALITARIAN:
                goal = payoffs[row - FIRST_GOAL_ROW, cell] - work.levels[0]
            for player in range(players):
                if work.objective == WELFARE or work.objective == player:
                    goal += payoffs[player, cell] - work.levels[player]
            goal = _in_units(work, goal, k, work.caps[players])
            rows[row, FIRST_CELL + k] = goal
            largest = max(largest, abs(goal))
    for row in range(FIRST_GOAL_ROW, end):
        _divide(rows, row, size, largest)
    return end


@kernel
def write_swaps(work: Workspace, payoffs: Floats, legal: Bools, size: int, row: int) -> int:
    """Write -gain_r . p >= 0 for each swap that can gain. Returns the next free row."""
    for player in range(len(work.counts)):
        for told in range(work.counts[player]):
            for played in range(work.counts[player]):
                if played == told or not (legal[player, told] and legal[player, played]):
                    continue
                shift = (played - told) * work.strides[player]
                largest, can_gain = 0.0, False
                for k in range(size):
                    cell, loss = work.cells[k], 0.0
                    if action_in(work, cell, player) == told:
                        loss = payoffs[player, cell] - payoffs[player, cell + shift]
                        loss = _in_units(work, loss, k, work.caps[player])
                    work.programme[row, FIRST_CELL + k] = loss
                    largest = max(largest, abs(loss))
                    can_gain |= loss < 0
                if can_gain:
                    work.programme[row, CONSTANT] = 0.0
                    _divide(work.programme, row, size, largest)
                    row += 1
    return row


@kernel
def _divide(rows: Floats, row: int, size: int, divisor: float) -> None:
    if divisor > 0:
        for k in range(size):
            rows[row, FIRST_CELL + k] /= divisor


@kernel
def _start(work: Workspace, rows: int, size: int) -> None:
    """Set the tableau at the best cell for the first goal, where no cost is negative."""
    tableau = work.tableau
    for row in range(rows):
        work.row_variables[row] = _SLACK
        for column in range(FIRST_CELL + size):
            tableau[row, column] = work.programme[row, column]
    work.row_variables[TOTAL_ROW], work.column_variables[_LEVEL_COLUMN] = _FIXED, _LEVEL
    tableau[COST_ROW, _LEVEL_COLUMN], tableau[TOTAL_ROW, CONSTANT] = -1.0, 1.0
    for k in range(size):
        work.column_variables[FIRST_CELL + k] = work.cells[k]
        tableau[COST_ROW, FIRST_CELL + k], tableau[TOTAL_ROW, FIRST_CELL + k] = (
            -work.bonuses[k],
            -1.0,
        )
    pivot(work, rows, FIRST_CELL + size, FIRST_GOAL_ROW, _LEVEL_COLUMN)
    best = FIRST_CELL
    for column in range(FIRST_CELL + 1, FIRST_CELL + size):
        if tableau[COST_ROW, column] < tableau[COST_ROW, best]:
            best = column
    pivot(work, rows, FIRST_CELL + size, TOTAL_ROW, best)
    for row in range(rows):
        tableau[row, best] = 0.0  # The total's slack stays at zero.


@kernel(inline=False)
def find_candidate(work: Workspace, first_swap: int, rows: int, size: int) -> float:
    """Solve the programme. Returns the candidate's worst gain, from the untouched rows."""
    _start(work, rows, size)
    make_feasible(work, rows, FIRST_CELL + size)
    candidate, total = work.candidate, 0.0
    for cell in range(len(candidate)):
        candidate[cell] = 0.0
    for row in range(TOTAL_ROW, rows):
        if work.row_variables[row] >= 0 and work.tableau[row, CONSTANT] > 1e-14:
            candidate[work.row_variables[row]] = work.tableau[row, CONSTANT]
            total += work.tableau[row, CONSTANT]
    for k in range(size):
        cell = work.cells[k]
        candidate[cell] = candidate[cell] / total if total > 0 else 1 / size
    worst = 0.0
    for row in range(first_swap, rows):
        gain = 0.0
        for k in range(size):
            gain -= work.programme[row, FIRST_CELL + k] * candidate[work.cells[k]]
        worst = max(worst, gain)
    return worst
