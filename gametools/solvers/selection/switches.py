"""The moves of chains over joint actions, in which one player at a time switches action."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gametools.arrays import Array, Ints
from gametools.errors import InputError
from gametools.exact import as_integers
from gametools.games.game import Game
from gametools.games.stage_games import StageGames
from gametools.settings import as_number
from gametools.text.words import shape_text

MAX_CELLS = 5_000
MAX_SWITCHES = 1_000_000
MAX_TABLE_PAYOFFS = 10_000_000


class Switches(NamedTuple):
    """Switch k leads from the joint action numbered `sources[k]` to `targets[k]`.

    It pays the player who makes it `gains[k]` more, and `shortfalls[k]` less than a best response.
    Both are Python integers, of which `unit` make one unit of payoff.
    """

    sources: Ints
    targets: Ints
    gains: Array
    shortfalls: Array
    unit: int


def switches_of(game: Game) -> Switches:
    """Every switch of a game in which all actions are legal."""
    cells = math.prod(game.shape)
    if cells > MAX_CELLS or cells * sum(count - 1 for count in game.shape) > MAX_SWITCHES:
        raise InputError(
            f"This is limited to {MAX_CELLS:,} joint actions and {MAX_SWITCHES:,} possible "
            f"switches, which a {shape_text(game.shape)} game is past."
        )
    payoffs, unit = as_integers(game.payoffs)
    numbers, parts = np.arange(cells).reshape(game.shape), []
    for player, (own, count) in enumerate(zip(payoffs, game.shape, strict=True)):
        lines = np.moveaxis(numbers, player, -1).reshape(-1, count)
        old, new = np.nonzero(~np.eye(count, dtype=bool))
        paid = own.ravel()[lines]
        short = paid.max(axis=1, keepdims=True) - paid
        parts.append((lines[:, old], lines[:, new], paid[:, new] - paid[:, old], short[:, new]))
    sources, targets, gains, shortfalls = (
        np.concatenate(each, axis=None) for each in zip(*parts, strict=True)
    )
    return Switches(sources, targets, gains, shortfalls, unit)


def strength_or_limit(name: str, value: object) -> float | None:
    """A checked alpha or precision. None stands for the limit, which infinity also asks for."""
    if value is None or (isinstance(value, float) and value == math.inf):
        return None
    return float(as_number(name, value, float, (0, math.inf)))


def each_game(source: Game | StageGames) -> list[Game] | StageGames:
    """The games to solve, one by one."""
    if isinstance(source, Game):
        return [source]
    check_table_size(games := StageGames.of(source))
    return games


def check_table_size(games: StageGames) -> None:
    """Refuse a table that would take too long."""
    if len(games) * games.payoffs_per_state > MAX_TABLE_PAYOFFS:
        raise InputError(
            f"This is limited to {MAX_TABLE_PAYOFFS:,} payoffs, which these {len(games):,} states "
            "are past. Solve some of them with games.take(states)."
        )


def over_legal_cells(
    solve: Callable[[Game], Array], source: Game | StageGames, blank: float
) -> Array:
    """What `solve` gives each joint action of each game's legal part, and `blank` for the rest."""
    games = each_game(source)
    found: Array = np.full((len(games), *source.shape), blank)
    for cells, game in zip(found, games, strict=True):
        cells[game.legal_cells] = solve(game.legal_subgame)
    return found[0] if isinstance(source, Game) else found
