"""The simplex method: in doubles, and exactly for linear programmes of whole numbers."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from gametools.arrays import Array, Floats
from gametools.jit.native import native_for_one_type
from gametools.solvers.numerics.tableau import (
    OTHER,
    ROUNDING,
    VALUE,
    Tableau,
    empty_tableau,
    pivots_at_once,
)

_PIVOTS_PER_VARIABLE = 20
_FEW_ENTRIES = 150  # Up to here, exact pivots are quicker than a search in doubles and its check.


def maximise(objective: Array, matrix: Array, bounds: Array) -> Array:
    """The Fractions x >= 0 that maximise `objective @ x`, subject to `matrix @ x <= bounds`.

    All three hold integers. No bound is negative, and the maximum must be finite.
    """
    # The costs are one more row. It is negative in the entering column, so it never blocks.
    whole = np.vstack([np.column_stack([bounds, matrix]), np.append(0, -objective)]).astype(object)
    found = _at_basis(whole, _in_doubles(whole)) if matrix.size > _FEW_ENTRIES else None
    solution = np.full(matrix.shape[1], Fraction(0))
    for variable, value in _by_exact_pivots(whole) if found is None else found:
        if variable < len(solution):
            solution[variable] = Fraction(int(value.p), int(value.q))
    return solution


def _tableau_of(table: Array, rounding: float) -> Tableau:
    rows, variables = len(table), table.shape[1] - 1
    tableau = empty_tableau(variables, rows, table.dtype.type, rounding)
    tableau.start(variables, rows)
    tableau.table[:] = table
    return tableau


def _by_exact_pivots(whole: Array) -> list[tuple[int, Any]]:
    from flint import fmpq

    tableau = _tableau_of(np.frompyfunc(fmpq, 1, 1)(whole), 0)
    costs = tableau.table[-1]
    while costs[column := 1 + int(costs[1:].argmin())] < 0:
        entering = int(np.flatnonzero(tableau.column == column)[0])
        tableau.pivot(tableau.leaving_row(column), entering)
    return list(zip(tableau.basis, tableau.table[:, VALUE], strict=True))


@np.errstate(all="ignore")
def _in_doubles(whole: Array) -> Tableau:
    """Where the search ends, with each row and then each column scaled to a size of 1."""
    table = (whole / np.maximum(abs(whole).max(axis=1, keepdims=True), 1)).astype(float)
    table /= np.maximum(abs(table[:-1]).max(axis=0), 1e-200)
    table[-1] /= abs(table[-1]).max() or 1
    tableau = _tableau_of(table, ROUNDING)
    any(climb(tableau))
    return tableau


def _at_basis(whole: Array, tableau: Tableau) -> list[tuple[int, Any]] | None:
    """The basic variables and their exact values, if the tableau's basis is optimal."""
    from flint import fmpz_mat

    count = whole.shape[1] - 1
    used, tight = (
        np.flatnonzero(tableau.column[:count] == 0),
        np.flatnonzero(tableau.column[count:]),
    )
    if not len(used) or tight[-1] == len(whole) - 1:
        return None
    square = fmpz_mat(whole[np.ix_(tight, 1 + used)].tolist())
    try:
        values = square.solve(fmpz_mat(whole[tight, :1].tolist()))
        prices = square.transpose().solve(fmpz_mat((-whole[-1, 1 + used, None]).tolist()))
    except ZeroDivisionError:
        return None
    for rows, side, solved in (
        (-whole[:-1, 1 + used], whole[:-1, :1], values),
        (whole[tight, 1:].T, whole[-1, 1:, None], prices),
    ):
        above, below = solved.numer_denom()
        slacks = fmpz_mat(side.tolist()) * below + fmpz_mat(rows.tolist()) * above
        if min(above.entries() + slacks.entries()) < 0:
            return None
    return list(zip(used, values.entries(), strict=True))


def climb(tableau: Tableau) -> Iterator[bool]:
    """Pivot in doubles, with the costs in the last row. Now and then, yield whether it is over.

    It gives up after far more pivots than an optimum should need.
    """
    lengths, left = np.empty(tableau.table.shape[1]), _PIVOTS_PER_VARIABLE * len(tableau.column)
    while left > 0:
        pivots, large = pivots_at_once(tableau.table.size)
        is_optimal = _climb_some(large)(tableau, lengths, min(pivots, left))
        left = 0 if is_optimal else left - pivots
        yield is_optimal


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
