"""Pivoting on a best-response polytope, with the lexicographic rule.

For a player with `own` actions, against an opponent with `other` actions and positive payoffs
M (other, own), the polytope is {x >= 0, M x <= 1}. Variable k < own is x[k], and variable own + j
is the slack of the opponent's action j. Row r of the table reads

    basis[r] = table[r, 0] - sum over c >= 1 of table[r, c] * (the variable in column c).

The same code pivots on doubles, compiled, and on exact rationals, as plain Python. Saved runs hold
these arrays by name, so the fields cannot be renamed.
"""

from typing import NamedTuple

import numpy as np

from gametools.arrays import Array, Ints
from gametools.jit import compiled, kernel, worth_compiling

ROUNDING = 1e-11  # For doubles, with payoffs in [1, 2].
CELLS_PER_CALL = 2**25  # Compiled pivots update this many entries between looks at the clock.
_PLAIN_PIVOTS = 4

VALUE = 0  # The column of the table that holds the value of each row's variable.
OWN, OTHER = 0, 1  # Places in `Tableau.size`.
_PLAYER, _ENTERING, _DROPPED = 0, 1, 2  # Places in `LemkeHowsonPath.next`.


@compiled
class Tableau(NamedTuple):
    """One vertex of a polytope. The arrays may be larger than the polytope in use."""

    table: Array  # (other, 1 + own)
    basis: Ints  # (other,) the variable of each row
    column: Ints  # (own + other,) the column of each variable, or 0 if it is basic
    size: Ints  # How many actions the player has, and how many the opponent has.
    rounding: float  # Numbers closer than this count as equal. Zero for exact rationals.

    def start(self, own: int, other: int) -> None:
        """Stand at the origin. The caller fills each row of the table with 1 and a row of M."""
        self.size[OWN], self.size[OTHER] = own, other
        for action in range(own):
            self.column[action] = 1 + action
        for row in range(other):
            self.basis[row] = own + row
            self.column[own + row] = 0

    def leaving_row(self, column: int) -> int:
        """The row that first blocks the variable in `column`, or -1 if rounding hid them all."""
        best = -1
        for row in range(self.size[OTHER]):
            if self.table[row, column] > self.rounding and (
                best < 0 or self.blocks_sooner(row, best, column)
            ):
                best = row
        return best

    def blocks_sooner(self, row: int, rival: int, column: int) -> bool:
        """Compare two ratios as if bound j were 1 + e^(j + 1), for an infinitesimal e."""
        table = self.table
        own = self.size[OWN]
        rate, rival_rate = table[row, column], table[rival, column]
        margin = self.rounding * min(rate, rival_rate) if self.rounding else 0
        lead = table[rival, VALUE] * rate - table[row, VALUE] * rival_rate
        for slack in range(own, own + self.size[OTHER]):
            if abs(lead) > margin:
                break
            if slack == self.basis[row] or slack == self.basis[rival]:
                return bool(slack == self.basis[rival])
            place = self.column[slack]
            if place > 0:
                lead = table[rival, place] * rate - table[row, place] * rival_rate
        return bool(lead > 0)

    def pivot(self, row: int, entering: int) -> int:
        """Make `entering` the variable of `row`, and return the one that leaves."""
        table, column, width = self.table, self.column[entering], 1 + self.size[OWN]
        inverse = 1 / table[row, column]
        table[row, column] = 1
        for place in range(width):
            table[row, place] *= inverse
        for changed in range(self.size[OTHER]):
            if changed != row:
                factor = table[changed, column]
                table[changed, column] = 0
                for place in range(width):
                    table[changed, place] -= factor * table[row, place]
        leaving: int = self.basis[row]
        self.basis[row] = entering
        self.column[entering], self.column[leaving] = 0, column
        return leaving

    def read_strategy(self, strategy: Array) -> bool:
        """Write the vertex, scaled to sum to 1. False at the origin, which is no strategy."""
        own = self.size[OWN]
        for action in range(own):
            strategy[action] = 0
        for row in range(self.size[OTHER]):
            if self.basis[row] < own and self.table[row, VALUE] > self.rounding:
                strategy[self.basis[row]] = self.table[row, VALUE]
        total = strategy[0]
        for action in range(1, own):
            total += strategy[action]
        if not total > 0:
            return False
        for action in range(own):
            strategy[action] /= total
        return True


def empty_tableau(own: int, other: int, dtype: type, rounding: float) -> Tableau:
    """Room for a polytope of up to this size."""
    return Tableau(
        table=np.zeros((other, 1 + own), dtype),
        basis=np.zeros(other, np.int64),
        column=np.zeros(own + other, np.int64),
        size=np.zeros(2, np.int64),
        rounding=rounding,
    )


def pivots_at_once(cells: int) -> tuple[int, bool]:
    """How many pivots to take next in a tableau of this size, and whether to compile them."""
    most = max(1, CELLS_PER_CALL // cells)
    large = worth_compiling("pivoting", _PLAIN_PIVOTS * cells)
    return most if large else min(most, _PLAIN_PIVOTS), large


@compiled
class LemkeHowsonPath(NamedTuple):
    """The two polytopes of a game, pivoted in turn as in the Lemke-Howson algorithm.

    The labels of an m x n game are the first player's actions, 0 to m - 1, and then the second's.
    """

    tableaus: tuple[Tableau, Tableau]
    next: Ints  # The player who pivots, the label that enters, and the label that was dropped.

    def drop(self, label: int) -> None:
        """Begin a path, with both tableaus at the origin."""
        self.next[_PLAYER] = 0 if label < self.tableaus[0].size[OWN] else 1
        self.next[_ENTERING] = self.next[_DROPPED] = label

    def entering(self) -> tuple[int, int]:
        """The player who pivots next, and the variable that enters their tableau."""
        rows, columns = self.tableaus[0].size[OWN], self.tableaus[0].size[OTHER]
        player, label = self.next[_PLAYER], self.next[_ENTERING]
        return player, label if player == 0 else _rotate(label, rows, columns)

    def step(self, row: int) -> bool:
        """Take the next pivot in this row, and say whether the path has ended."""
        rows, columns = self.tableaus[0].size[OWN], self.tableaus[0].size[OTHER]
        player, entering = self.entering()
        leaving = self.tableaus[player].pivot(row, entering)
        self.next[_PLAYER] = 1 - player
        self.next[_ENTERING] = leaving if player == 0 else _rotate(leaving, columns, rows)
        return bool(self.next[_ENTERING] == self.next[_DROPPED])

    def follow(self, pivots: int) -> bool:
        """Take up to this many pivots, and say whether the path has ended."""
        for _ in range(pivots):
            player, entering = self.entering()
            tableau = self.tableaus[player]
            row = tableau.leaving_row(tableau.column[entering])
            if row < 0:
                return False
            if self.step(row):
                return True
        return False


def empty_path(rows: int, columns: int) -> LemkeHowsonPath:
    """Room for the paths of games up to this size, in doubles."""
    first = empty_tableau(rows, columns, np.float64, ROUNDING)
    second = empty_tableau(columns, rows, np.float64, ROUNDING)
    return LemkeHowsonPath((first, second), np.zeros(3, np.int64))


@kernel
def _rotate(index: int, first: int, second: int) -> int:
    """Where an index goes when a block of `first` items swaps places with one of `second`."""
    return index + second if index < first else index - first
