"""Reading and writing Q-tables. The file's suffix chooses the format."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gametools.errors import InputError
from gametools.files import write_text
from gametools.formats import numpy_files, paths, sheets
from gametools.formats.csv.rows import parse_rows
from gametools.formats.csv.writer import table_rows_text
from gametools.formats.paths import PathLike
from gametools.games.game import Game
from gametools.games.stage_games import StageGames

if TYPE_CHECKING:
    import pandas as pd


def read_stage_games(path: "PathLike | pd.DataFrame", *, sheet: str | None = None) -> StageGames:
    """Read a Q-table from a file or a DataFrame.

    Args:
        path: An `.npy`, `.npz`, `.csv`, `.tsv` or `.xlsx` file, or a DataFrame laid out like a CSV
            file. An `.npy` file of over 256 MiB is memory-mapped, so it may be larger than memory.
        sheet: The name of the sheet to read, if an `.xlsx` file has several.

    Returns:
        The table, with any visits, legal actions and names that the file has.

    Example:
        >>> np.savez("q.npz", q=np.zeros((10, 2, 3, 3)), visits=np.ones((10, 3, 3), int))
        >>> games = gt.read_stage_games("q.npz")
        >>> len(games), games.shape, int(games.state_visits[0])
        (10, (3, 3), 9)
    """
    if sheets.is_sheet(path):
        with sheets.opened(path, sheet) as cells:
            return parse_rows(cells)
    sheets.check_sheet_name(path, sheet)
    with paths.errors_about(path := Path(path)):
        paths.check_exists(path)
        if path.suffix.lower() in (".pkl", ".pickle", ".pt", ".pth"):
            raise InputError(
                "A pickle can run code, so it is never loaded. Load it yourself, and save the "
                "table with np.savez(path, q=table), or pass a dict to stage_games_from_dict."
            )
        paths.format_of(path, [".npy", ".npz", *sheets.SUFFIXES])
        return numpy_files.read_table_arrays(path)


def write_stage_games(games: StageGames, path: PathLike) -> None:
    """Write a Q-table to a file, with no digit lost.

    Args:
        games: The table.
        path: An `.npz` or `.csv` file; or `.npy`, which holds the payoffs alone, and so refuses a
            table with visits or illegal actions. Only `.npz` takes a table with weights. A file
            that exists is replaced.

    Example:
        >>> gt.write_stage_games(gt.StageGames([[[1, 2]]], states=["start"]), "q.csv")
        >>> from pathlib import Path
        >>> print(Path("q.csv").read_text())
        state,action_1,q_1
        start,0,1
        start,1,2
    """
    games = StageGames.of(games)
    with paths.errors_about(path := Path(path)):
        suffix = paths.format_of(path, [".npz", ".csv", ".npy"])
        if suffix == ".npz":
            numpy_files.write_table_arrays(games, path)
        elif games.weights is not None:
            raise InputError(f"{suffix} files have no place for the states' weights. Use .npz.")
        elif suffix == ".csv":
            write_text(path, table_rows_text(games))
        elif games.legal is not None or games.state_visits is not None:
            raise InputError("An .npy file has no place for legal actions or visits. Use .npz.")
        else:
            numpy_files.write_array(games.q, path)


def stage_games_from_dict(
    q: Mapping[Any, Any],
    legal: Mapping[Any, Any] | None = None,
    visits: Mapping[Any, Any] | None = None,
    *,
    players: Iterable[object] | None = None,
    actions: Iterable[Iterable[object]] | None = None,
) -> StageGames:
    """Stage games from dicts keyed by state. Each key, as text, becomes its state's name.

    Args:
        q: For each state, payoffs of shape (players, a1, ..., an).
        legal: For each state, a mask for each player. A state left out allows every action.
        visits: For each state, counts of shape (a1, ..., an). A state left out is untried.
        players: A name for each player.
        actions: For each player, a name for each action.

    Returns:
        The table, with its states in the order of `q`.

    Example:
        >>> gt.stage_games_from_dict({"start": np.zeros((2, 2, 2)), 7: np.ones((2, 2, 2))}).states
        ('start', '7')
    """
    if not isinstance(q, Mapping) or not q:
        raise InputError("q must be a dict with at least one state.")
    for name, given in (("legal", legal), ("visits", visits)):
        if given is not None and not isinstance(given, Mapping):
            raise InputError(f"{name} must be a dict keyed by state, like q.")
        for state in (given or {}).keys() - q.keys():
            raise InputError(f"{name} has the state {state!r:.60}, which q does not.")
    games: list[Game] = []
    for state, payoffs in q.items():
        try:
            game = Game(payoffs, legal=(legal or {}).get(state), visits=(visits or {}).get(state))
            if games and game.shape != games[0].shape:
                raise InputError(
                    f"The actions number {game.shape}, but {games[0].shape} in the first state. "
                    "Pad the payoffs to one shape, and mark the padding with `legal`."
                )
        except InputError as error:
            raise InputError(f"In state {state!r:.60}: {error}") from None
        games.append(game)

    tables = [game.payoffs for game in games]
    masks = [game.legal or [np.ones(count, bool) for count in game.shape] for game in games]
    counts = [np.zeros(game.shape, int) if game.visits is None else game.visits for game in games]
    return StageGames(
        tables,
        list(zip(*masks, strict=True)),
        None if visits is None else np.broadcast_arrays(*counts),
        players=players,
        actions=actions,
        states=list(q),
    )
