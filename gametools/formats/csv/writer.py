"""Writing a game or a Q-table as CSV with a row for each joint action. `rows.py` reads it."""

from collections.abc import Iterable

import numpy as np

from gametools.errors import InputError
from gametools.formats.csv.formula_guard import csv_cells, csv_text
from gametools.formats.csv.sheet import look_alikes
from gametools.formats.numerals import numerals
from gametools.formats.paths import check_text_size
from gametools.games.checks import legal_cells
from gametools.games.game import Game
from gametools.games.stage_games import StageGames

_PAYOFFS_AT_ONCE = 2**18


def game_rows_text(game: Game) -> str:
    """The game's title, the headings, and a row for each joint action."""
    games = StageGames.of(game)
    title = [[game.title]] if game.title else []
    return csv_text([*title, _headings(games, "payoff")]) + _lines(_columns(games, 0, False)[1:])


def table_rows_text(games: StageGames) -> str:
    """A row for each state and joint action, except those that are untried and pay 0."""
    if not len(games):
        raise InputError("A CSV file cannot hold a table with no states. Use .npz.")
    _check_distinct(games.states or (), "states")
    parts = [csv_text([["state", *_headings(games, "q")]])]
    sparse = not any(map(look_alikes, [games.states or (), *games.actions]))
    size, step = 0, max(1, _PAYOFFS_AT_ONCE // games.payoffs_per_state)
    for start in range(0, len(games), step):
        parts.append(_lines(_columns(games, start, sparse, step)))
        check_text_size(size := size + len(parts[-1].encode()))
    return "".join(parts)


def _headings(games: StageGames, payoff: str) -> list[str]:
    for own in games.actions:
        _check_distinct(own, "actions")
    numbers = [str(k + 1) for k in range(len(games.shape))]
    unnamed = games.players == tuple(f"Player {number}" for number in numbers)
    owners = numbers if unnamed else games.players
    headings = [f"{kind}_{owner}" for kind in ("action", payoff) for owner in owners]
    if (visits := games.store.visits_of(slice(1))) is not None:
        shared = visits.ndim == len(games.shape) + 1
        headings += ["visits"] if shared else [f"visits_{owner}" for owner in owners]
    return headings + ["legal"] * (games.legal is not None)


def _lines(columns: list[list[str]]) -> str:
    return "\r\n".join([*map(",".join, zip(*columns, strict=True)), ""])


def _columns(games: StageGames, start: int, sparse: bool, count: int = 1) -> list[list[str]]:
    """The cells of `count` states from `start`. With `sparse`, untried zeros are left out."""
    chosen, players = slice(start, start + count), len(games.shape)
    payoffs = np.moveaxis(games.store.payoffs_of(chosen), 1, -1)
    kept = np.ones(payoffs.shape[:-1], bool)
    extras = []
    if (visits := games.store.visits_of(chosen)) is not None:
        extras.append(np.moveaxis(visits.reshape(len(payoffs), -1, *games.shape), 1, -1))
        if sparse:
            kept = extras[0].any(axis=-1) | (payoffs != 0).any(axis=-1)
            # Every state keeps a row, and the first keeps all, which names the actions in order.
            kept[(slice(None), *[0] * players)] |= ~kept.reshape(len(kept), -1).any(axis=1)
            kept[0] |= start == 0
    if games.legal is not None:
        legal = legal_cells([mask[chosen] for mask in games.legal])
        extras.append(legal[..., None].astype(int))
        kept |= ~legal
    name = str if games.states is None else games.name
    names = [[name(start + state) for state in range(len(payoffs))], *games.actions]
    columns: list[list[str]] = [
        np.array(csv_cells(own), object)[places].tolist()
        for own, places in zip(names, np.nonzero(kept), strict=True)
    ]
    columns += [numerals(column) for values in (payoffs, *extras) for column in values[kept].T]
    return columns


def _check_distinct(names: Iterable[str], what: str) -> None:
    seen = {""}
    for name in map(str.strip, names):
        if name in seen:
            raise InputError(f"In CSV rows, {what} need names that differ, unlike {name!r:.40}.")
        seen.add(name)
