"""Reading a game or a Q-table from CSV with a row for each joint action.

    state,action_1,action_2,q_1,q_2,visits
    start,up,left,0.5,0.25,12

A game has no state column. With a `player` column, a row holds that player's payoff alone. With a
`visits` column, untried joint actions may be left out: they pay 0. With a `legal` column, every
joint action that has an illegal action is listed as false.
"""

import math
import re
from dataclasses import dataclass, replace

import numpy as np

from gametools.arrays import Array, Bools, Ints
from gametools.errors import InputError
from gametools.formats.csv.body import Body
from gametools.formats.csv.columns import Columns, find_columns
from gametools.formats.csv.sheet import Sheet
from gametools.formats.csv.summaries import refuse_summary_row
from gametools.formats.numerals import error_on_line
from gametools.games import checks
from gametools.games.joint_actions import (
    action_names,
    joint_action,
)
from gametools.games.names import player_and_action_names
from gametools.games.payoff_arrays import each_players
from gametools.games.stage_games import StageGames
from gametools.games.stores import PlayedCells
from gametools.text.words import listed, printable


@dataclass(frozen=True)
class _ListedCells:
    """The listed cells, in rising order of state and joint action."""

    cells: Ints  # (cells,) state * joint actions + joint action
    payoffs: Array  # (cells, players)
    visits: Ints | None  # (cells, 1) or (cells, players)
    legal: Bools  # (cells,)


def parse_rows(sheet: Sheet, kind: str | None = None) -> StageGames:
    """The stage games in the rows: one, if there is no state column.

    With a `kind`, "zero-sum" or "team", the rows have one payoff column.
    """
    columns = find_columns(sheet.rows[0], kind)
    named = [*columns.actions, columns.state, columns.player, columns.legal]
    body = Body(sheet, names=named, numbers=columns.payoffs + columns.visits)
    actions, codes = zip(*map(body.names_and_codes, columns.actions), strict=True)
    checks.check_size(shape := tuple(map(len, actions)))
    cells, states = np.asarray(np.ravel_multi_index(codes, shape), np.int64), None
    if columns.state is not None:
        states, owners = body.names_and_codes(columns.state)
        cells += owners * math.prod(shape)
    players, given = _listed_cells(body, columns, cells)
    if kind:
        paid = each_players(given.payoffs[:, 0], kind, len(shape))
        given = replace(given, payoffs=(paid[::-1] if columns.is_seconds else paid).T)

    count = len(states) if states else 1
    if sparse := len(given.cells) < count * math.prod(shape):
        for column in columns.actions + ([] if columns.state is None else [columns.state]):
            body.check_spelling(column)
            refuse_summary_row(body, column, "a state" if column == columns.state else "an action")
    if sparse and given.visits is None:
        gap = int(np.count_nonzero(given.cells == np.arange(len(given.cells))))
        state, number = divmod(gap, math.prod(shape))
        names = listed(action_names(actions, joint_action(number, shape)), checks.MAX_PLAYERS)
        where = f" in state {printable(states[state], 60)}" if states else ""
        raise InputError(
            f"There is no row for the joint action ({names}){where}. Add it, or check its "
            "spelling. With a `visits` column, rows left out count as untried, and pay 0."
        )
    if store := _sparse_store(given, count, shape):
        labels = player_and_action_names(players, actions, shape)
        return StageGames.from_store(store, None, *labels, states)
    if count * len(shape) * math.prod(shape) > checks.MAX_DENSE_PAYOFFS:
        raise InputError(f"The table is past the limit of {checks.MAX_DENSE_PAYOFFS:,} payoffs.")

    def spread(values: Array) -> Array:
        """From (listed cells, k) to (states, k, a1, ..., an), with zero where none is listed."""
        dense = values
        if sparse:
            dense = np.zeros((count * math.prod(shape), values.shape[1]), values.dtype)
            dense[given.cells] = values
        return np.moveaxis(dense.reshape(count, *shape, -1), -1, 1)

    visits = None if given.visits is None else spread(given.visits)
    return StageGames(
        spread(given.payoffs),
        None if given.legal.all() else _legal_masks(~spread(~given.legal[:, None])[:, 0], states),
        visits[:, 0] if visits is not None and visits.shape[1] == 1 else visits,
        players=players,
        actions=actions,
        states=states,
    )


def _listed_cells(
    body: Body, columns: Columns, cells: Ints
) -> tuple[list[str] | None, _ListedCells]:
    """The players' names, and the rows gathered by cell."""
    players, rows_per_cell, keys = columns.players, 1, cells
    if columns.player is not None:
        players, owners = _row_owners(body, columns.player, columns)
        rows_per_cell = len(players)
        keys = cells * rows_per_cell + owners
    order = np.argsort(keys, kind="stable")
    if len(twice := np.flatnonzero(np.diff(keys[order]) == 0)):
        first, second = (body.line(row) for row in order[twice[0] : twice[0] + 2])
        hint = " A Q-table needs a column headed `state`." if columns.state is None else ""
        raise error_on_line(second, f"This joint action was already given on line {first}.{hint}")
    rising = cells[order]
    starts = np.flatnonzero(np.diff(rising, prepend=-1))
    listed_cells = rising[starts]
    if (short := np.diff(starts, append=len(cells)) < rows_per_cell).any():
        line = body.line(order[starts[short.argmax()]])
        raise error_on_line(
            line, f"This joint action needs a row for each of {rows_per_cell} players."
        )

    def gathered(values: Array) -> Array:
        return values.take(order, axis=0).reshape(len(listed_cells), -1)

    legal = np.ones(len(cells), bool) if columns.legal is None else body.booleans(columns.legal)
    body.zero_non_numbers(columns.payoffs + columns.visits, ~legal)
    return players, _ListedCells(
        cells=listed_cells,
        payoffs=gathered(body.numbers(columns.payoffs)),
        visits=gathered(body.counts(columns.visits)) if columns.visits else None,
        legal=np.asarray(gathered(legal).all(axis=1)),
    )


def _row_owners(body: Body, column: int, columns: Columns) -> tuple[list[str], Ints]:
    """The players in the order of the action columns, and the player of each row."""
    names, codes = body.names_and_codes(column)
    if len(names) != len(columns.actions):
        raise InputError(
            f"The players are {listed(names)}, but there are {len(columns.actions)} action columns."
        )
    headed = [name.lower() for name in columns.players or ()]
    if sorted(headed) == sorted(name.lower() for name in names):
        ordered = sorted(names, key=lambda name: headed.index(name.lower()))
    elif all(endings := [re.search("[0-9]{1,9}$", name) for name in names]):
        numbers = {ending.string: int(ending[0]) for ending in endings if ending}
        ordered = sorted(names, key=numbers.__getitem__)
    else:
        raise InputError(
            f"It is not clear which actions are those of {printable(names[0])}. "
            f"Head that column action_{printable(names[0])}, and the others likewise."
        )
    return ordered, np.array([ordered.index(name) for name in names])[codes]


def _sparse_store(given: _ListedCells, states: int, shape: tuple[int, ...]) -> PlayedCells | None:
    """A store of only the played cells, if rows were left out and such a store loses nothing."""
    payoffs, visits, joint_actions = given.payoffs, given.visits, math.prod(shape)
    if visits is None or len(visits) == states * joint_actions or not given.legal.all():
        return None
    played = visits[:, 0] > 0
    fits = payoffs.dtype == float or (payoffs.dtype != object and abs(payoffs).max() < 2**53)
    if not fits or payoffs[~played].any() or (visits != visits[:, :1]).any():
        return None
    owners, joint = np.divmod(given.cells[played], joint_actions)
    starts = np.searchsorted(owners, np.arange(states + 1))
    q, counts = payoffs[played].astype(float), visits[played, 0]
    return PlayedCells(shape, starts=starts, joint=joint, q=q, visits=counts)


def _legal_masks(cells: Bools, states: list[str] | None) -> list[Bools]:
    """Each player's legal actions, from the (states, a1, ..., an) mask of legal joint actions."""
    axes = range(1, cells.ndim)
    masks = [np.asarray(cells.any(axis=tuple(set(axes) - {axis}))) for axis in axes]
    if (wrong := (checks.legal_cells(masks) != cells).any(axis=tuple(axes))).any():
        where = f" in state {printable(states[wrong.argmax()], 60)}" if states else ""
        raise InputError(
            f"The illegal rows{where} are not those of whole actions. "
            "Mark every joint action that has an illegal action, and no other."
        )
    return masks
