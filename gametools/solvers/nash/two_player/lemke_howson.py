"""The Lemke-Howson paths of a two-player game, with the lexicographic rule.

Paths are walked in doubles. Where rounding might change which variable leaves, as at a tie, that
one step is decided in whole numbers. The end is proved, and if that fails, the path is walked
again with every step exact.
"""

import math
from collections.abc import Iterator

import numpy as np

from gametools.arrays import Array, Floats
from gametools.exact import as_fraction
from gametools.games.game import Game
from gametools.jit import kernel
from gametools.jit.native import native_for_one_type
from gametools.solvers.equilibrium import Equilibrium
from gametools.solvers.nash.budget import Budget
from gametools.solvers.nash.two_player.float_payoffs import from_one_to_two
from gametools.solvers.nash.two_player.vertices import (
    Basis,
    Opponent,
    check_time_to_solve,
    equilibrium_at,
    opponents_payoffs,
)
from gametools.solvers.numerics.tableau import (
    OWN,
    VALUE,
    LemkeHowsonPath,
    Tableau,
    empty_path,
    pivots_at_once,
)

_ROUNDS = 4  # If none of these ends well, rounding is to blame.
_GOING, _ENDED, _UNCLEAR = 0, 1, 2
_NO_ROW = -1
_DRIFT, _GROWTH = (
    0,
    1,
)  # How far a tableau's payoffs are out, and how its basis magnifies that.
_CAUTION = 16.0  # A step is clear by this many times the estimated error.


@np.errstate(all="ignore")  # An exact step may pivot on a double that is zero.
def lemke_howson(game: Game, label: int, budget: Budget) -> Equilibrium:
    """The end of the path that drops `label`. Every action must be legal."""
    path, payoffs = empty_path(*game.shape), opponents_payoffs(game.payoffs)
    origins, errors = zip(*(from_one_to_two(own, budget) for own in payoffs), strict=True)
    for drifts in errors, (math.inf, math.inf):
        _start(path, origins, label)
        doubts, state = np.array([[drift, 1.0] for drift in drifts]), _GOING
        while state != _ENDED:
            budget.check()
            player, entering = path.entering()
            row = _NO_ROW
            if state == _UNCLEAR:
                row = _exact_leaving_row(payoffs[player], path.tableaus[player], entering, budget)
            pivots, compiled = pivots_at_once(origins[0].size)
            state = _follow_while_clear(compiled)(path, doubts, row, pivots)
        if found := equilibrium_at(game.payoffs, list(map(Basis.of, path.tableaus)), budget):
            return found
    raise AssertionError("An exact path ends at an equilibrium.")


def short_path_ends(game: Game, budget: Budget) -> Iterator[list[Basis]]:
    """Yield the two players' bases where paths end, when walked in doubles alone.

    Their lengths vary hugely by label. So each round tries every label, with more pivots than the
    round before.
    """
    path = empty_path(*game.shape)
    origins = tuple(from_one_to_two(own, budget)[0] for own in opponents_payoffs(game.payoffs))
    for round_number in range(1, _ROUNDS + 1):
        for label in range(sum(game.shape)):
            _start(path, origins, label)
            left = sum(game.shape) * 4**round_number
            while left:
                budget.check()
                pivots, compiled = pivots_at_once(origins[0].size)
                if _follow(compiled)(path, min(pivots, left)):
                    yield list(map(Basis.of, path.tableaus))
                    break
                left -= min(pivots, left)


def _start(path: LemkeHowsonPath, origins: tuple[Floats, ...], label: int) -> None:
    for tableau, origin in zip(path.tableaus, origins, strict=True):
        tableau.start(*origin.T.shape)
        tableau.table[:, VALUE], tableau.table[:, 1:] = 1, origin
    path.drop(label)


def _exact_leaving_row(payoffs: Array, tableau: Tableau, entering: int, budget: Budget) -> int:
    """Solve for just those columns of the exact tableau that the lexicographic rule reads."""
    from flint import fmpz_mat

    own, (actions, replies) = int(tableau.size[OWN]), Basis.of(tableau)
    used = actions + [int(entering)] * bool(entering < own)
    opponent = Opponent.of(payoffs[:, used], budget)
    # Any shift that makes the payoffs positive gives the same path, as does any scale for a row.
    scales = opponent.scales[:, None]
    matrix = opponent.payoffs + scales * (1 - math.floor(as_fraction(payoffs.min())))
    slacks = np.eye(len(matrix), dtype=int)[:, replies]
    sides = np.hstack([scales, slacks, matrix[:, len(actions) :]])
    if actions:
        check_time_to_solve(opponent, replies, budget)
        basic = matrix[:, : len(actions)]
        square, right = fmpz_mat(basic[replies].tolist()), fmpz_mat(sides[replies].tolist())
        solved, common = square.solve(right).numer_denom()
        rest = fmpz_mat(sides.tolist()) * common - fmpz_mat(basic.tolist()) * solved
        sides = np.array(rest.tolist() + solved.tolist(), object)
    places = np.arange(len(tableau.column)) - own  # The row of each basic variable in `sides`.
    places[actions] = len(matrix) + np.arange(len(actions))
    column = np.zeros_like(tableau.column)
    unused = [own + reply for reply in replies] + used[len(actions) :]
    column[unused] = 1 + np.arange(len(unused))
    exact = tableau._replace(table=sides[places[tableau.basis]], column=column, rounding=0)
    return int(exact.leaving_row(column[entering]))


def _walk(path: LemkeHowsonPath, doubts: Floats, row: int, pivots: int) -> int:
    """Take up to this many pivots, while doubles suffice. The first is in `row`, if given."""
    for _ in range(pivots):
        player, entering = path.entering()
        tableau, doubt = path.tableaus[player], doubts[player]
        table, column = tableau.table, tableau.column[entering]
        tallest = widest = 1.0
        for other in range(len(table)):
            tallest = max(tallest, abs(table[other, column]))
        if row == _NO_ROW:
            row = tableau.leaving_row(column)
            error = _CAUTION * doubt[_DRIFT] * doubt[_GROWTH]
            if row < 0 or not _clearly_blocks(table, row, column, error, tallest):
                return _UNCLEAR
        for place in range(table.shape[1]):
            widest = max(widest, abs(table[row, place]))
        doubt[_GROWTH] = 1 + tallest * widest / abs(table[row, column])
        doubt[_DRIFT] += 2**-53 * doubt[_GROWTH]
        if path.step(row):
            return _ENDED
        row = _NO_ROW
    return _GOING


@kernel
def _clearly_blocks(table: Floats, row: int, column: int, error: float, tallest: float) -> bool:
    """Whether every other variable stays positive, if each is out by `error` times its column."""
    rate = table[row, column]
    distance = table[row, VALUE] / rate
    clear, margin = rate > error * tallest, error * (1 + abs(distance) * tallest)
    for other in range(len(table)):
        left = table[other, VALUE] - distance * table[other, column]
        clear &= (other == row) | (left * rate > margin * (rate + abs(table[other, column])))
    return bool(clear)


def _follow_path(path: LemkeHowsonPath, pivots: int) -> bool:
    return path.follow(pivots)


_follow, _follow_while_clear = native_for_one_type(_follow_path), native_for_one_type(_walk)
