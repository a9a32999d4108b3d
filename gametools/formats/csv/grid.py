r"""A two-player game as a textbook prints it: a grid of cells such as "3, 3", with labels.

    Prisoner's dilemma
    Alice \ Bob,Cooperate,Defect
    Cooperate,"3, 3","0, 5"
    Defect,"5, 0","1, 1"

The title and the corner are optional, and so are both lines of labels together. In a zero-sum or
a team game, each cell may hold one number.
"""

import re
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from gametools.errors import InputError
from gametools.formats.csv.cells import Row
from gametools.formats.csv.formula_guard import csv_cells, csv_text
from gametools.formats.csv.sheet import MINUSES, Sheet, looks_numeric
from gametools.formats.csv.summaries import has_summary, refuse_summaries
from gametools.formats.numerals import error_on_line, is_date, numerals
from gametools.games.game import Game
from gametools.games.payoff_arrays import SAY_THE_KIND

_SIGN = f"[-+{MINUSES}]?"
_NUMBER = (
    rf"{_SIGN}(?:[0-9]++/[0-9]++|(?:[0-9]++(?:\.[0-9]*+|%s)?|\.[0-9]++)(?:[eE]{_SIGN}[0-9]++)?)"
)
_EITHER_MARK, _WITH_POINT = _NUMBER % ",[0-9]++", _NUMBER % r"\."
_NO_LEADING_ZERO = "(?!0[0-9])"  # "1,05" and "1 000" are single numbers.
# A bare comma is tried last, so that "1,5; 2" and "1,5, 2" have a decimal comma.
_PAIR = re.compile(
    rf"[()\[\] ]*+(?:({_EITHER_MARK})(?:\s*+[;|]\s*+|,\s++|\s++,?\s*+){_NO_LEADING_ZERO}"
    rf"({_EITHER_MARK})|({_WITH_POINT}),{_NO_LEADING_ZERO}({_WITH_POINT}))[()\[\] ]*+"
)


def payoff_pair(cell: str) -> tuple[str, ...] | None:
    """The two numbers in a cell, or None if it holds something else."""
    found = _PAIR.fullmatch(cell)
    return found and (found.group(1, 2) if found[1] else found.group(3, 4))


def parse_grid(sheet: Sheet, kind: str | None = None) -> Game:
    """The game in a grid of pairs, or of single numbers if its `kind` is given."""
    holds_payoffs = looks_numeric if kind else payoff_pair
    header, *body = sheet.rows
    corner, *columns = header.cells
    starts_with_payoffs = holds_payoffs(corner) or (kind and is_date(corner))  # As 1/3 may become.
    if starts_with_payoffs and not sheet.has_labels:
        _refuse_second_matrix(sheet.rows)
        return _game(sheet, sheet.rows, len(header.cells), kind)
    players = [name.strip() for name in re.split(r"\\" if "\\" in corner else "/", corner)]
    # After a corner, a label may look like payoffs.
    has_corner = not corner or "\\" in corner or (" / " in corner and kind is not None)
    has_corner |= sheet.has_labels
    if not has_corner and any(map(holds_payoffs, columns)):
        raise error_on_line(
            header.line,
            "Rows have labels, so a line of column labels must come first. If this is that line, "
            "leave its first cell empty.",
        )
    if not body:
        raise error_on_line(header.line, "There are labels, but no payoffs below them.")
    if not has_corner and holds_payoffs(body[0].cells[0]):
        raise error_on_line(
            body[0].line,
            f"The row needs a label before {body[0].cells[0]!r:.40}. If that is its label, leave "
            f"the corner empty in place of {corner!r:.40}. In a DataFrame, make the labels a "
            "named index, with set_index or rename_axis.",
        )
    rows = [Row(row.line, row.cells[1:]) for row in body]
    first = rows[0].cells
    if not has_corner and len(first) == len(header.cells) and _starts_a_row(first[0], players):
        players, columns = [], header.cells  # The empty corner was not typed.
    if not kind and len(first) == len(columns) + 1 > 2 and not any(columns[1::2]):
        columns, rows = columns[::2], [_rejoined(row) for row in rows]  # A label spans two cells.
    elif not kind and sheet.delimiter == "," and len(first) == 2 * len(columns):
        rows = [_rejoined(row) for row in rows]
    labels = [row.cells[0] for row in body]
    if "" in labels and any(labels):
        line = body[labels.index("")].line
        raise error_on_line(line, "The row has no label. If it is no action, delete it.")

    def line_of(player: int, action: int) -> int:
        return header.line if player else body[action].line

    for player, own in enumerate([labels, columns]):
        if (action := _first_repeat(own)) is not None:
            raise error_on_line(
                line_of(player, action),
                f"{own[action]!r:.40} comes twice. If it is another action, rename it. If a second "
                "table starts here, put both players' payoffs in each cell of one.",
            )
    named = players if len(players) == 2 else None
    game = _game(sheet, rows, len(columns), kind, players=named, actions=[labels, columns])
    refuse_summaries(game, kind, line_of)
    return game


def _first_repeat(labels: Sequence[str]) -> int | None:
    first: dict[str, int] = {}
    return next((k for k, own in enumerate(labels) if own and first.setdefault(own, k) != k), None)


def _refuse_second_matrix(rows: list[Row]) -> None:
    """With no labels, only an empty line between blocks of rows would show a second table."""
    starts = [k for k in range(1, len(rows)) if rows[k].line > rows[k - 1].line + 1]
    if starts and all(end - start > 1 for start, end in pairwise([0, *starts, len(rows)])):
        raise error_on_line(
            rows[starts[0]].line,
            "This may be a second table, or more rows of the first. Delete the empty line above "
            "it, or put both players' payoffs in each cell of one table.",
        )


def _starts_a_row(cell: str, players: list[str]) -> bool:
    """Whether `cell` is a whole cell of payoffs, and not half of a pair under a named corner."""
    return bool(payoff_pair(cell)) or (looks_numeric(cell) and len(players) != 2)


def _rejoined(row: Row) -> Row:
    """A row in which each pair of payoffs takes two cells."""
    halves = [row.cells[start : start + 2] for start in range(0, len(row.cells), 2)]
    return Row(row.line, [", ".join(pair) for pair in halves])


def _game(sheet: Sheet, rows: list[Row], columns: int, kind: str | None, **names: Any) -> Game:
    """The game in rows whose labels have been taken off."""
    if kind and all(payoff_pair(cell) for row in rows for cell in row.cells if cell):
        raise error_on_line(
            rows[0].line,
            f"Every cell looks like a pair of payoffs. If they are pairs, do not say {kind}. "
            "If they are decimals, write them with a point.",
        )
    texts: list[str] = []
    for row in rows:
        texts += row.cells if kind else _pairs_in(row)
        if len(row.cells) != columns:
            raise error_on_line(
                row.line, f"Expected {columns} cells of payoffs, not {len(row.cells)}."
            )
    each = len(texts) // len(rows)
    numbers = sheet.numbers([texts], lambda place: rows[place // each].line)
    cells = numbers.reshape(len(rows), columns, -1)
    if kind:
        return Game.from_matrix(cells[..., 0], kind, title=sheet.title, **names)
    return Game(np.moveaxis(cells, -1, 0), title=sheet.title, **names)


def _pairs_in(row: Row) -> list[str]:
    pairs: list[Any] = list(map(payoff_pair, row.cells))
    if all(pairs):
        return list(chain.from_iterable(pairs))
    cell = row.cells[pairs.index(None)]
    raise error_on_line(
        row.line,
        f'{cell!r:.40} is not a pair of payoffs. Write cells like "3, -1" or "1,5; 2", or a row '
        "for each joint action under headings like action_1,action_2,payoff_1,payoff_2."
        + f" {SAY_THE_KIND}"
        * looks_numeric(cell),
    )


def grid_text(game: Game) -> str:
    """The game as a grid. Brackets stop a spreadsheet from reading a cell as a date or a sum."""
    if len(game.shape) != 2:
        raise InputError(f"A grid holds two players, not {len(game.shape)}. Use the form 'rows'.")
    if not all(name.strip() for name in game.actions[1]):
        raise InputError("In a grid, every column needs a name. Use .json or .nfg.")
    if has_summary(game):
        raise InputError("In a grid, an action would be taken for a total. Use the form 'rows'.")
    pairs = zip(*map(numerals, game.payoffs), strict=True)
    cells, width = [f'"({row}, {column})"' for row, column in pairs], game.shape[1]
    rows = (
        ",".join([name, *cells[k * width : (k + 1) * width]]) + "\r\n"
        for k, name in enumerate(csv_cells(game.actions[0]))
    )
    title = [[game.title]] if game.title else []
    return csv_text([*title, [" \\ ".join(game.players), *game.actions[1]]]) + "".join(rows)
