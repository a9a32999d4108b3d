"""Reading and writing one game. The file's suffix chooses the format."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gametools.errors import InputError, look_up, unknown
from gametools.files import write_text
from gametools.formats import numpy_files, paths, sheets
from gametools.formats.csv.columns import has_one_payoff
from gametools.formats.csv.grid import grid_text, parse_grid, payoff_pair
from gametools.formats.csv.headings import role_of
from gametools.formats.csv.rows import parse_rows
from gametools.formats.csv.sheet import Sheet, looks_numeric
from gametools.formats.csv.summaries import refuse_summaries
from gametools.formats.csv.writer import game_rows_text
from gametools.formats.json_game import json_text, parse_json
from gametools.formats.nfg import nfg_outcome_text, nfg_payoff_text, parse_nfg
from gametools.formats.numerals import error_on_line
from gametools.formats.paths import PathLike
from gametools.games.classics import CLASSICS, classic
from gametools.games.game import Game
from gametools.games.payoff_arrays import KINDS

if TYPE_CHECKING:
    import pandas as pd

_FORMS: dict[str, dict[str, Callable[[Game], str]]] = {
    ".nfg": {
        "payoffs": lambda game: nfg_payoff_text(game.legal_subgame),
        "outcomes": lambda game: nfg_outcome_text(game.legal_subgame),
    },
    ".csv": {"grid": lambda game: grid_text(game.legal_subgame), "rows": game_rows_text},
}


def read_game(
    path: "PathLike | pd.DataFrame", *, kind: str | None = None, sheet: str | None = None
) -> Game:
    """Read one game from a file or a DataFrame.

    Args:
        path: An `.nfg`, `.json`, `.csv`, `.tsv`, `.xlsx`, `.npy` or `.npz` file. The suffix says
            which. Or a DataFrame, laid out like a CSV file.
        kind: "zero-sum" or "team", if each joint action has one number: what the first player
            wins from the second, or what everyone gets.
        sheet: The name of the sheet to read, if an `.xlsx` file has several.

    Returns:
        The game, with every digit that the file has.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("game.json").write_text('[[[1, 0], [0, "1/3"]], [[0, 1], [1, 0]]]')
        >>> gt.read_game("game.json").payoffs[0, 1, 1]
        Fraction(1, 3)
        >>> _ = Path("pennies.csv").write_text("1,-1\\n-1,1")
        >>> gt.read_game("pennies.csv", kind="zero-sum").payoffs[1].tolist()
        [[-1, 1], [1, -1]]
    """
    if kind is not None and kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    if sheets.is_sheet(path):
        with sheets.opened(path, sheet) as cells:
            return _game_in(cells, kind)
    sheets.check_sheet_name(path, sheet)
    with paths.errors_about(path := Path(path)):
        paths.check_exists(path)
        suffix = paths.format_of(path, [".nfg", ".json", *sheets.SUFFIXES, ".npy", ".npz"])
        if suffix == ".json":
            return parse_json(paths.read_text(path), kind)
        if suffix != ".nfg":
            return numpy_files.read_game_arrays(path, kind)
        if kind:
            raise InputError(f"An .nfg file has every player's payoffs, so do not say {kind}.")
        return parse_nfg(paths.read_text(path))


def write_game(game: Game, path: PathLike, form: str | None = None) -> None:
    """Write one game to a file, with no digit lost.

    `.nfg`, `.npy` and a CSV grid have no place for visits, and hold only the legal actions.

    Args:
        game: The game.
        path: An `.nfg`, `.json`, `.csv`, `.npy` or `.npz` file. One that exists is replaced.
        form: For `.nfg`, "payoffs" (the default) or "outcomes". For `.csv`, "grid" (the default
            for two players) or "rows".

    Example:
        >>> gt.write_game(gt.classic("chicken"), "chicken.nfg")
        >>> gt.read_game("chicken.nfg") == gt.classic("chicken")
        True
    """
    if not isinstance(game, Game):
        raise InputError(f"write_game takes a Game and then a path, not {type(game).__name__}.")
    with paths.errors_about(path := Path(path)):
        suffix = paths.format_of(path, [".nfg", ".json", ".csv", ".npy", ".npz"])
        if suffix in _FORMS:
            usual = "payoffs" if suffix == ".nfg" else "grid" if len(game.shape) == 2 else "rows"
            _write(path, look_up("form", form or usual, _FORMS[suffix])(game))
        elif form is not None:
            raise InputError("Only .nfg and .csv files have a choice of form.")
        elif suffix == ".json":
            _write(path, json_text(game))
        elif suffix == ".npz":
            numpy_files.write_game_arrays(game, path)
        else:
            numpy_files.write_array(game.legal_subgame.payoffs, path)


def find_game(name_or_path: PathLike, *, kind: str | None = None, sheet: str | None = None) -> Game:
    """The built-in game of this name, or else the game in this file."""
    path = Path(name_or_path)
    if isinstance(name_or_path, str) and name_or_path.lower() in CLASSICS:
        if kind or sheet:
            raise InputError(f"{name_or_path} is built in. Only a file has a kind or a sheet.")
        return classic(name_or_path.lower())
    if not path.suffix and len(path.parts) == 1 and not path.exists():
        raise unknown("game", str(name_or_path), CLASSICS)
    return read_game(path, kind=kind, sheet=sheet)


def _game_in(sheet: Sheet, kind: str | None) -> Game:
    """The game in a grid, or in a row for each joint action."""
    if _is_grid_of_numbers(sheet, kind) if kind else _is_grid(sheet):
        return parse_grid(sheet.whole(), kind)
    games = parse_rows(sheet, kind)
    if len(games) > 1:
        raise InputError("This is a Q-table. Open it with `gametools inspect` or read_stage_games.")
    game = games[0]
    game.title = sheet.title
    if kind:  # As in a pivot table that was stacked.
        refuse_summaries(game, kind, lambda player, action: sheet.rows[0].line)
    return game


def _is_grid(sheet: Sheet) -> bool:
    """Whether the sheet is a textbook's grid, and not a row for each joint action."""
    headings, first = sheet.rows[0].cells, sheet.rows[:2][-1].cells
    # A grid's labels may look like headings: R for right, or Q1 for a quantity.
    roles = [role_of(heading) for heading in headings if len(heading) > 1]
    if "state" in roles or headings[0].lower().startswith("action"):
        return "payoff" not in roles and len(first) > 2 and all(map(payoff_pair, first[1:]))
    if "\\" in headings[0] or all(map(payoff_pair, first[1:])):
        return True
    if roles.count("payoff") > 1 or "player" in roles:
        return len(first) == 2 * len(headings) - 1
    if (len(headings) == 2 and roles.count("payoff") == 1) or has_one_payoff(headings):
        return False
    # Now only the name of a second action, where a grid has payoffs, tells them apart.
    return len(first) < 4 or any(map(payoff_pair, first[:2])) or _is_half_a_pair(first[1])


def _is_grid_of_numbers(sheet: Sheet, kind: str) -> bool:
    """Like `_is_grid`, for a game with one number for each joint action."""
    line, headings = sheet.rows[0]
    roles = [role_of(heading) for heading in headings if len(heading) > 1]
    if has_one_payoff(headings):  # Or else it is the label of a column, such as Reward.
        is_corner = "\\" in headings[0] or " / " in headings[0]
        is_corner |= not (headings[0] or looks_numeric(sheet.rows[:2][-1].cells[0]))
        return is_corner and "action" not in roles
    roles_of_all = [role_of(heading) for heading in headings]
    if "payoff" in roles and ("state" in roles or roles_of_all.count("action") > 1):
        raise error_on_line(
            line, f"For a {kind} game, give one column headed `payoff`, and no `player` column."
        )
    return True


def _is_half_a_pair(cell: str) -> bool:
    """Whether it is the "(3" or "3" of a pair of payoffs that was split at its comma."""
    return looks_numeric(cell.lstrip("(["))


def _write(path: Path, text: str) -> None:
    paths.check_text_size(len(text.encode()))
    write_text(path, text)
