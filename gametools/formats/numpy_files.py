"""Games and Q-tables as `.npy` and `.npz` files. Nothing is pickled or unpickled.

An `.npz` file holds `payoffs` (a game) or `q` (a table), and may hold `visits`, `players`, `title`
or `states`, `state_weights`, and `legal_0`, `actions_0` and so on for each player. Payoffs that no
machine number can hold are stored as text. In place of `q`, a table may have `q1`, `q2` and so on.
"""

import math
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from gametools.arrays import Array
from gametools.errors import InputError
from gametools.files import atomic_write
from gametools.formats.numerals import numerals, parse_number
from gametools.formats.paths import refuse_misspellings
from gametools.games.checks import MAX_DENSE_PAYOFFS, check_size, frozen, visit_counts
from gametools.games.critics import own_payoffs
from gametools.games.game import Game
from gametools.games.payoff_arrays import number_array
from gametools.games.stage_games import StageGames
from gametools.text.words import listed

# Bytes. A larger .npy is mapped, which ties the table to the file: Windows then cannot replace it.
_MOST_READ_WHOLE = 2**28
_KNOWN = re.compile(
    r"payoffs|q|a|b|visits|players|title|states|state_weights|(legal|actions)(_\d+)?"
)
_OWN_TABLE, _COUNTS = re.compile(r"q_?\d+"), re.compile("n|counts?")
_DAMAGE = (
    *(ValueError, EOFError, OverflowError, SyntaxError, TokenError, TypeError),  # From NumPy.
    *(zipfile.BadZipFile, zlib.error, RuntimeError, OSError),  # From zipfile.
)


def read_game_arrays(path: Path, kind: str | None = None) -> Game:
    """The game in a NumPy file. `A` and `B` may stand for two players' `payoffs`."""
    arrays = load_arrays(path, "payoffs")
    if "payoffs" in arrays:
        payoffs: Any = _numbers(arrays["payoffs"])
    elif kind:
        raise InputError(f"A {kind} game needs one array named `payoffs`.")
    elif {"a", "b"} <= arrays.keys():
        payoffs = [arrays["a"], arrays["b"]]
    elif "q" in arrays:
        raise InputError("This is a Q-table. Open it with `gametools inspect` or read_stage_games.")
    else:
        raise InputError("There is no array named `payoffs`, and no pair named `A` and `B`.")
    if isinstance(payoffs, np.ndarray) and 1 < payoffs.ndim == len(payoffs) + 1:
        check_size(payoffs.shape[1:])
        payoffs = payoffs.copy()  # A game is small, and should outlive its file.
    options = _options(arrays) | {"title": str(arrays.get("title", ""))}
    return Game.from_matrix(payoffs, kind, **options) if kind else Game(payoffs, **options)


def read_table_arrays(path: Path) -> StageGames:
    """The Q-table in a NumPy file. A large `.npy` file is memory-mapped."""
    arrays = load_arrays(path, "q")
    q = _numbers(arrays["q"]) if "q" in arrays else _joined_tables(path)
    if "visits" not in arrays and path.suffix.lower() == ".npz":
        arrays |= _counts_as_visits(path, q)
    details = {"states": arrays.get("states"), "weights": arrays.get("state_weights")}
    return StageGames(q, **details, **_options(arrays))


def _joined_tables(path: Path) -> Array:
    """`q`, from each player's values of the joint actions, or of their own actions."""
    own = load_arrays(path, "", _OWN_TABLE, ())
    if len(own) < 2:
        with zipfile.ZipFile(path) as archive:
            held = [name.removesuffix(".npy") for name in archive.namelist()]
        raise InputError(
            f"There is no array named `q`{f', only {listed(held)}' * bool(held)}. Save the table "
            "with np.savez(path, q=table), or each player's with np.savez(path, q1=..., q2=...)."
        )
    by_number = {int(name.lstrip("q_")): _numbers(table) for name, table in own.items()}
    first = min(1, *by_number)
    if sorted(by_number) != list(range(first, first + len(own))):
        raise InputError(f"The arrays {listed(list(own))} must be numbered from q0 or q1 up.")
    tables = [table for _, table in sorted(by_number.items())]
    if all(table.ndim == 2 and len(table) == len(tables[0]) for table in tables):
        return frozen(own_payoffs(tables))
    if any(table.shape != tables[0].shape or table.ndim != 1 + len(own) for table in tables):
        shapes = listed([f"{name} {table.shape}" for name, table in own.items()])
        raise InputError(
            "The players' tables must all be (states, a1, ..., an), with the action axes in one "
            f"order, or all (states, own actions). They are {shapes}."
        )
    return frozen(np.stack(tables, axis=1))


def _counts_as_visits(path: Path, q: Array) -> dict[str, Array]:
    """Visits under another name that CSV allows. An array that cannot be them is the user's own."""
    with suppress(InputError):
        found = list(load_arrays(path, "", _COUNTS, ()).values())
        if len(found) == 1 and q.ndim > 2:
            visit_counts(found[0], q.shape, q.ndim - 2)
            return {"visits": found[0]}
    return {}


def write_game_arrays(game: Game, path: Path) -> None:
    """Write the whole game as `.npz`."""
    _save(path, game, {"payoffs": _storable(game.payoffs), "title": np.array(game.title)})


def write_table_arrays(games: StageGames, path: Path) -> None:
    """Write the whole table as `.npz`."""
    arrays = {"q": _storable(games.q)}
    if games.states is not None:
        arrays["states"] = np.array(list(games.states), str)
    if games.weights is not None and games.weights.any():
        arrays["state_weights"] = games.weights
    _save(path, games, arrays)


def write_array(payoffs: Array, path: Path) -> None:
    """Write the payoffs alone as `.npy`."""
    with atomic_write(path) as file:
        np.save(file, _storable(payoffs), allow_pickle=False)


def _save(path: Path, source: Game | StageGames, arrays: dict[str, Any]) -> None:
    arrays["players"] = np.array(source.players)
    arrays |= {f"actions_{k}": np.array(own) for k, own in enumerate(source.actions)}
    arrays |= {f"legal_{k}": mask for k, mask in enumerate(source.legal or ())}
    if (visits := source.visits) is not None:
        arrays["visits"] = visits
    with atomic_write(path) as file:
        np.savez_compressed(file, **arrays)


def _storable(payoffs: Array) -> Array:
    """The payoffs as machine numbers, or as text if they are Fractions."""
    if payoffs.dtype != object:
        return payoffs
    return np.array(numerals(payoffs), str).reshape(payoffs.shape)


def _numbers(stored: Array) -> Array:
    if stored.dtype.kind != "U":
        return stored
    return number_array([parse_number(text) for text in stored.flat]).reshape(stored.shape)


def _options(arrays: Mapping[str, Array]) -> dict[str, Any]:
    """The arguments of `Game` or `StageGames` that a file's other arrays give."""
    options = {key: arrays.get(key) for key in ("visits", "players")}
    return options | {key: for_each_player(arrays, key) for key in ("legal", "actions")}


def for_each_player(arrays: Mapping[str, Array], key: str) -> Any:
    """The arrays `key`_0, `key`_1 and so on as a list; or else the one named `key`, if any."""
    found = sorted(name for name in arrays if name.startswith(f"{key}_"))
    wanted = [f"{key}_{player}" for player in range(len(found))]
    if set(found) != set(wanted):
        raise InputError(f"The arrays {listed(found)} must be numbered from {key}_0 up.")
    return [arrays[name] for name in wanted] or arrays.get(key)


def load_arrays(
    path: Path,
    main: str,
    known: re.Pattern[str] = _KNOWN,
    watched: Iterable[str] = ("legal", "visits"),
) -> dict[str, Array]:
    """The `known` arrays, by lower-case name. A lone array with no name is `main`.

    Any other is ignored, unless its name looks like a misspelling of a `watched` one.
    """
    with _damage_as_input_error():
        if path.suffix.lower() == ".npy":
            with path.open("rb") as file:
                large = _checked_length(file, path.stat().st_size, main) > _MOST_READ_WHOLE
            array = np.load(path, mmap_mode="r" if large else None, allow_pickle=False)
            array.flags.writeable = False  # So that it is not copied again.
            return {main: array}
        arrays, ignored = {}, []
        with zipfile.ZipFile(path) as archive:
            for member in (members := archive.infolist()):
                name = member.filename.removesuffix(".npy").lower()
                name = main if name == "arr_0" and len(members) == 1 else name
                if known.fullmatch(name):
                    arrays[name] = _read_member(archive, member, name)
                else:
                    ignored.append(name)
        found = {name.partition("_")[0] for name in arrays}
        refuse_misspellings("array", ignored, set(watched) - found)
        return arrays


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> Array:
    with archive.open(member) as file:
        if _checked_length(file, member.file_size, name) > 8 * MAX_DENSE_PAYOFFS:
            raise InputError(
                f"`{name}` is past the limit of {8 * MAX_DENSE_PAYOFFS // 2**30} GiB for .npz. "
                "Save it as .npy, which is not loaded whole."
            )
        file.seek(0)
        array: Array = npy.read_array(file, allow_pickle=False)
    array.flags.writeable = False  # So that it is not copied again.
    return array


def _checked_length(file: IO[bytes], size: int, name: str) -> int:
    """The bytes that the array's header declares, which must all be in the file."""
    old = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise InputError(
            f"`{name}` holds pickled Python objects, which are never loaded. Save plain arrays, "
            "or pass a dict of states to stage_games_from_dict."
        )
    length = math.prod(shape) * max(dtype.itemsize, 1)
    if length > size - file.tell() and dtype.itemsize:
        raise InputError(
            f"The file is cut short: `{name}` of shape {shape} needs {length:,} bytes."
        )
    return int(length)


@contextmanager
def _damage_as_input_error() -> Iterator[None]:
    try:
        yield
    except (InputError, PermissionError):
        raise
    except _DAMAGE as error:
        raise InputError(f"The file is damaged, or is not a NumPy file: {error}") from None
