"""Reading a log with a row for each match, in which a joint action may come many times.

action_1,action_2,payoff_1,payoff_2
rush,turtle,1,0
rush,turtle,0,1
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gametools.arrays import Floats, Ints
from gametools.errors import InputError, look_up
from gametools.exact import as_floats
from gametools.formats import sheets
from gametools.formats.csv.body import Body
from gametools.formats.csv.cells import Row
from gametools.formats.csv.columns import (
    COSTS,
    NEGATE_COSTS,
    Columns,
    find_columns,
    has_one_payoff,
    is_seconds,
    players_named,
)
from gametools.formats.csv.headings import ACTION, role_of, telling_words, words_of
from gametools.formats.csv.sheet import Sheet
from gametools.formats.numerals import error_on_line
from gametools.formats.tuple_columns import has_tuples, spread
from gametools.games import checks
from gametools.games.payoff_arrays import SAY_THE_KIND, each_players
from gametools.text.words import listed

Headings = str | Sequence[str] | None

# What logs often call a column, in place of an action.
_ACTORS = "policy|agent|player|learner|model|bot"
_NUMBERED_ACTOR = re.compile(rf"^({_ACTORS})(?=[ _-]?[0-9]+$)", re.IGNORECASE)
_ALL_ACTORS = re.compile(rf"({_ACTORS}|action|move)s|policies|strategies", re.IGNORECASE)
_PAYOFF_ITSELF = re.compile("payoffs?", re.IGNORECASE)  # In a log, a value may be a critic's.


class Matches(NamedTuple):
    """What was played in each match, and what it paid."""

    players: list[str] | None
    actions: list[list[str]]  # Each player's names.
    played: Ints  # (matches, players) places among those names
    paid: Floats  # (matches, players)


def read_matches(source: Any, kind: str | None, actions: Headings, payoffs: Headings) -> Matches:
    """From a DataFrame, or a CSV or Excel file, as `Game.from_samples` describes."""
    if (actions is None) != (payoffs is None):
        raise InputError("Give both actions and payoffs, or neither.")
    with sheets.opened(source) as sheet:
        if actions is None or payoffs is None:
            sheet = _with_headed_tuples_spread(sheet)
            return _matches_in(sheet, _headed_columns(sheet.rows[0], kind), kind)
        return _matches_in(*_named_columns(sheet, actions, payoffs, kind), kind)


def _matches_in(sheet: Sheet, columns: Columns, kind: str | None) -> Matches:
    body = Body(sheet, names=[*columns.actions, columns.state], numbers=columns.payoffs)
    if columns.state is not None and len(body.texts(columns.state).distinct) > 1:
        raise InputError("The log has several states. Keep the rows of one.")
    names, codes = zip(*map(body.names_and_codes, columns.actions), strict=True)
    checks.check_size(tuple(map(len, names)))
    for column in columns.actions:
        body.check_spelling(column)
    paid = as_floats(body.numbers(columns.payoffs))
    paid = each_players(paid[:, 0], kind, len(names)).T if kind else paid
    paid = paid[:, ::-1] if columns.is_seconds else paid
    return Matches(columns.players, list(names), np.column_stack(codes), paid)


def _named_columns(
    sheet: Sheet, actions: str | Sequence[str], payoffs: str | Sequence[str], kind: str | None
) -> tuple[Sheet, Columns]:
    acting, paying = _places(sheet, actions, "actions"), _places(sheet, payoffs, "payoffs")
    header = sheet.rows[0]
    for heading in (header.cells[k] for k in paying):
        if COSTS & set(words_of(heading)[:1]) or words_of(heading)[-1:] in (["cost"], ["costs"]):
            raise error_on_line(
                header.line, f"{heading!r:.40} is a cost. {NEGATE_COSTS} Then rename the column."
            )
    if len(paying) == 1 and has_tuples(sheet, paying[0]):
        sheet, acting, paying = _spread_one(sheet, paying[0], acting)
    elif len(acting) > 1:
        _check_order(header, [header.cells[k] for k in acting], paying)
    if (
        has_numbers := len(acting) == 1
        and (kind or len(paying) > 1)
        and has_tuples(sheet, acting[0])
    ):
        sheet, paying, acting = _spread_one(sheet, acting[0], paying)
    if not acting or len(paying) != (1 if kind else len(acting)) or set(acting) & set(paying):
        raise InputError(
            "Name a column of actions for each player. Name one of payoffs for each too, or just "
            "one with kind='zero-sum' or kind='team'."
        )
    header = sheet.rows[0]
    players = [header.cells[k] for k in acting]
    second = kind == "zero-sum" and is_seconds(players, header, paying[0], was_named=True)
    return sheet, Columns(None if has_numbers else players, acting, paying, [], is_seconds=second)


def _places(sheet: Sheet, given: str | Sequence[str], argument: str) -> list[int]:
    headings = sheet.rows[0].cells
    names = [given] if isinstance(given, str) else list(map(str, checks.as_list(given, argument)))
    for name in names:
        if headings.count(name) > 1:
            raise error_on_line(sheet.rows[0].line, f"Several columns are headed {name!r:.40}.")
    return [look_up("column", name, {own: k for k, own in enumerate(headings)}) for name in names]


def _check_order(header: Row, players: list[str], paying: list[int]) -> None:
    """Refuse payoffs whose headings name all the players, but in another order."""
    named = [players_named(players, header.cells[k]) for k in paying]
    if named != sorted(named) == [[player] for player in range(len(players))]:
        raise error_on_line(
            header.line,
            f"The payoffs [{listed([header.cells[k] for k in paying])}] are not in the order of "
            f"the players [{listed(players)}]. Give both in the same order.",
        )


def _spread_one(sheet: Sheet, column: int, others: list[int]) -> tuple[Sheet, list[int], list[int]]:
    """The sheet with one column of tuples spread, where `others` now are, and its new columns."""
    wider = spread(sheet, {column: sheet.rows[0].cells[column]})
    added = len(wider.rows[0].cells) - len(sheet.rows[0].cells)
    moved = [k + added * (k > column) for k in others]
    return wider, moved, list(range(column, column + added + 1))


def _with_headed_tuples_spread(sheet: Sheet) -> Sheet:
    """Columns such as `agents` and `scores` become agent_1, agent_2 and so on."""
    words = {}
    for column, heading in enumerate(sheet.rows[0].cells):
        if has_tuples(sheet, column) and _ALL_ACTORS.fullmatch(heading):
            words[column] = "action" if role_of(heading) == "action" else "agent"
        elif has_tuples(sheet, column) and role_of(heading) == "payoff":
            words[column] = heading
    return spread(sheet, words) if words else sheet


def _headed_columns(header: Row, kind: str | None) -> Columns:
    """Logs have columns of their own, such as a seed, so no role is guessed from a place."""
    headings = header.cells
    if (
        sum(role_of(own) == "action" and len(telling_words(own, ACTION)) < 2 for own in headings)
        < 2
    ):
        headings = [_NUMBERED_ACTOR.sub("action", heading) for heading in headings]
    unclear = error_on_line(
        header.line,
        f"It is not clear which of [{listed(header.cells)}] hold the actions and the payoffs. Head "
        "them as in action_1,action_2,payoff_1,payoff_2, or name them with actions= and payoffs=."
        + f" {NEGATE_COSTS}" * any(COSTS & set(words_of(heading)) for heading in headings)
        + f" {SAY_THE_KIND}" * (not kind and has_one_payoff(headings)),
    )
    try:
        columns = find_columns(Row(header.line, headings), kind, _PAYOFF_ITSELF)
    except InputError:
        raise unclear from None
    acting = [headings[place] for place in columns.actions]
    are_alike = len(set(map(role_of, acting))) == 1
    # One payoff does not say how many players there are, so more than two must be numbered.
    are_counted = not kind or len(acting) < 3 or all(own[-1].isdigit() for own in acting)
    if not (are_alike and are_counted):
        raise unclear
    for column in [columns.player, columns.legal, *columns.visits]:
        if column is not None:
            raise error_on_line(
                header.line,
                f"A log has one row for each match, so it cannot use {header.cells[column]!r}. "
                "To ignore that column, name the others with actions= and payoffs=. One row for "
                "each joint action is read with read_game.",
            )
    return columns
