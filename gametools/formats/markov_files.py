"""A `MarkovGame` as JSON or `.npz`: the arguments of its constructor, by name.

In JSON, the chances after one state and joint action are a list with one for each state, or an
object with only those that are not zero. In `.npz` they are the full array `transitions`, or the
three arrays of a compressed sparse row matrix: `chances`, `successors` and `row_starts`.
"""

import json
import math
import re
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from gametools.errors import InputError
from gametools.files import atomic_write, write_text
from gametools.formats import json_game, numpy_files, paths
from gametools.formats.paths import PathLike
from gametools.games.markov import MarkovGame, is_mask
from gametools.games.payoff_arrays import payoff_array
from gametools.games.probabilities import real_array

_SUFFIXES = ".json", ".npz"
_NEEDED = "discount", "rewards", "transitions"
_OPTIONAL = "players", "actions", "states", "start", "terminal", "legal", "keys"
_SPARSE = "chances", "successors", "row_starts"
_ARRAYS = re.compile("|".join((*_NEEDED, *_OPTIONAL, *_SPARSE, r"(legal|actions)_\d+")))
_TRANSITIONS_KEY = re.compile(rb'"transitions"\s*:', re.IGNORECASE)


def read_markov_game(path: PathLike) -> MarkovGame:
    """Read a Markov game from a file.

    Args:
        path: A `.json` or `.npz` file with the arguments of `MarkovGame`, by name. It needs
            `transitions`, `rewards` and `discount`.

    Returns:
        The game.

    Example:
        >>> np.savez("game.npz", transitions=np.ones((1, 2, 1)), rewards=[[[0, 1]]], discount=0.5)
        >>> gt.read_markov_game("game.npz")
        <MarkovGame: 1 state (0 terminal), 2 actions, discount 0.5>
    """
    with paths.errors_about(path := Path(path)):
        paths.check_exists(path)
        is_json = paths.format_of(path, _SUFFIXES) == ".json"
        return MarkovGame(**(_from_json(paths.read_text(path)) if is_json else _from_npz(path)))


def write_markov_game(model: MarkovGame, path: PathLike) -> None:
    """Write a Markov game to a file, with its names and no digit lost.

    Args:
        model: The game.
        path: A `.json` file, which is easy to read and edit, or `.npz`, which is far smaller. One
            that exists is replaced.

    Example:
        >>> gt.write_markov_game(model := gt.markov_game("grid-game-2"), "grid.json")
        >>> gt.read_markov_game("grid.json") == model
        True
    """
    if not isinstance(model, MarkovGame):
        raise InputError(
            f"write_markov_game takes a MarkovGame and then a path, not {type(model).__name__}."
        )
    with paths.errors_about(path := Path(path)):
        if paths.format_of(path, _SUFFIXES) == ".npz":
            with atomic_write(path) as file:
                np.savez_compressed(file, **_arrays(model))
            return
        paths.check_text_size(4 * (model.rewards.size + model.transitions.nnz))  # At the least.
        paths.check_text_size(len(text := _json_text(model)))
        write_text(path, text)


def holds_markov_game(path: Path) -> bool:
    """Whether this looks like the file of a Markov game, and not of a single game."""
    if not path.is_file():
        return False
    if path.suffix.lower() == ".json":
        with path.open("rb") as file:
            return bool(_TRANSITIONS_KEY.search(file.read(paths.MAX_TEXT_BYTES)))
    if path.suffix.lower() != ".npz":
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            names = {name.lower() for name in archive.namelist()}
    except zipfile.BadZipFile:
        return False
    return bool(names & {"transitions.npy", "successors.npy"}) and "payoffs.npy" not in names


def _from_npz(path: Path) -> dict[str, Any]:
    arrays = numpy_files.load_arrays(path, "transitions", _ARRAYS, watched=_OPTIONAL)
    given: dict[str, Any] = {name: arrays.get(name) for name in (*_NEEDED, *_OPTIONAL)}
    given |= {name: numpy_files.for_each_player(arrays, name) for name in ("legal", "actions")}
    given = {name: value for name, value in given.items() if value is not None}
    for name in given.keys() & {"discount", "start", "terminal"}:
        given[name] = given[name].tolist()
    if arrays.keys() >= set(_SPARSE) and "transitions" not in given and "rewards" in given:
        shape = payoff_array(given["rewards"], "rewards", ["states", "players"]).shape
        given["transitions"] = _sparse_rows(arrays, shape[0] * math.prod(shape[2:]), shape[0])
    return _completed(given, "array")


def _sparse_rows(arrays: Mapping[str, Any], rows: int, states: int) -> sparse.csr_array:
    chances, successors, starts = (arrays[name] for name in _SPARSE)
    if successors.dtype.kind not in "iu" or starts.dtype.kind not in "iu":
        raise InputError("successors and row_starts must hold whole numbers.")
    chances = real_array(chances, "chances")
    try:
        return sparse.csr_array((chances, successors, starts), (rows, states))
    except ValueError as error:
        raise InputError(f"chances, successors and row_starts do not fit: {error}") from None


def _from_json(text: str) -> dict[str, Any]:
    with json_game.json_errors():
        pairs = json.loads(text, object_pairs_hook=_Pairs)
        if not isinstance(pairs, _Pairs):
            raise InputError(f"Expected an object with the keys {', '.join(_NEEDED)}.")
        fields, known = json_game.lower_case_object(list(pairs)), {*_NEEDED, *_OPTIONAL}
        paths.refuse_misspellings("key", sorted(fields.keys() - known), known - fields.keys())
        given = {key: fields[key] for key in known if fields.get(key) is not None}
        given = _completed(given, "key")
        for name, value in given.items():
            if isinstance(value, _Pairs) and name != "start":
                raise InputError(f"{name} must be a {'number' if name == 'discount' else 'list'}.")
        for name in ("discount", "rewards"):
            given[name] = json_game.with_numbers(given[name], name)
        given["rewards"] = payoff_array(given["rewards"], "rewards", ["states", "players"])
        shape = given["rewards"].shape
        states = _States(given.get("states"), shape[0])
        given["transitions"] = states.matrix(given["transitions"], (shape[0], *shape[2:]))
        if isinstance(start := given.get("start"), list | _Pairs):
            given["start"] = states.matrix(start, (), "start").toarray()[0]
        elif start is not None:
            given["start"] = states.number(start, "start")
        if isinstance(ends := given.get("terminal"), list) and not is_mask(ends, shape[0]):
            given["terminal"] = [states.number(end, "terminal") for end in ends]
        return given


class _Pairs(tuple[tuple[str, Any], ...]):
    """A JSON object as it was written, with any repeated keys."""


class _States:
    """Reads the parts of a JSON file that refer to states, by name or by number."""

    def __init__(self, names: object, count: int) -> None:
        self.count, self.names = count, names if isinstance(names, list) else []
        if self.names and len(self.names) != count:
            raise InputError(f"states needs {count:,} names, not {len(self.names):,}.")
        self.numbers: dict[str, list[int]] = {}
        for number, name in enumerate(self.names):
            self.numbers.setdefault(str(name), []).append(number)
        # With the names 1, 2 and 3, the text "0" is a sign that "1" is not meant as a name.
        self.names_pass_for_numbers = any(
            self._is_number(name) and own != [int(name)] for name, own in self.numbers.items()
        )

    def number(self, state: Any, place: str) -> Any:
        """The number for a state's name or number. Text is a name first. Other values stay."""
        if type(state) not in (str, int):
            return state
        if len(numbers := self.numbers.get(str(state), [])) > 1:
            raise InputError(f"{place} has {state!r:.40}, which is the name of several states.")
        if isinstance(state, int):
            if numbers and -self.count <= state < self.count and state % self.count != numbers[0]:
                raise InputError(
                    f"{place} has {state}, which may be the state named {state}, or the one named "
                    f"{self.names[state]} if they are counted from 0. Put the name in quotation "
                    "marks."
                )
            return numbers[0] if numbers else state
        if numbers:
            return numbers[0]
        if not self._is_number(state):
            raise InputError(f"{place} has {state!r:.40}, which is no state's name or number.")
        if self.names_pass_for_numbers:
            raise InputError(
                f"{place} has {state!r}, which is no state's name. Where states are named by "
                "numbers, use those names."
            )
        return int(state)

    def _is_number(self, text: str) -> bool:
        return bool(re.fullmatch("[0-9]{1,18}", text)) and int(text) < self.count

    def matrix(self, nested: Any, shape: tuple[int, ...], name: str = "transitions") -> Any:
        """A sparse row for each innermost list or object. `shape` is that of the lists around."""
        chances: list[Any] = []
        successors: list[int] = []
        starts = [0]
        met: dict[str, int] = {}
        for place, row in _innermost(nested, shape, name):
            if isinstance(row, _Pairs):
                own = [met.get(k) or met.setdefault(k, self.number(k, place)) for k, _ in row]
                if len(set(own)) < len(own):
                    raise InputError(f"{place} gives one state twice.")
                successors += own
                row = [chance for _, chance in row]
            elif isinstance(row, list) and len(row) == self.count:
                successors += range(self.count)
            elif row is not None:
                raise InputError(
                    f"{place} must be a list of {self.count:,} chances, or an object such as "
                    '{"next state": 1}.'
                )
            chances += json_game.with_numbers(row or [], place)
            starts.append(len(successors))
        if (numbers := real_array(chances, name)).ndim != 1:
            raise InputError(f"{name} is nested too deeply.")
        return sparse.csr_array((numbers, successors, starts), (len(starts) - 1, self.count))


def _innermost(nested: Any, shape: tuple[int, ...], place: str) -> Iterator[tuple[str, Any]]:
    if not shape:
        yield place, nested
    elif isinstance(nested, list) and len(nested) == shape[0]:
        for index, part in enumerate(nested):
            yield from _innermost(part, shape[1:], f"{place}[{index}]")
    else:
        raise InputError(f"{place} must be a list of {shape[0]:,}, to match the rewards.")


def _completed(given: dict[str, Any], kind: str) -> dict[str, Any]:
    for name in _NEEDED:
        if name not in given:
            raise InputError(f"There is no {kind} `{name}`, which a Markov game needs.")
    return given


def _arrays(model: MarkovGame) -> dict[str, Any]:
    arrays: dict[str, Any] = {
        re.sub(r"^legal", "legal_", name): array for name, array in model.arrays().items()
    }
    arrays |= {"discount": model.discount, "players": np.array(model.players)}
    arrays |= {f"actions_{k}": np.array(own) for k, own in enumerate(model.actions)}
    return arrays | ({} if model.states is None else {"states": np.array(list(model.states))})


def _json_text(model: MarkovGame) -> str:
    """The names and small parts first, and then a line for each state's rewards and transitions."""
    count, moves = len(model), model.transitions
    names = list(model.states or map(str, range(count)))
    labels = names if len(set(names)) == count else list(map(str, range(count)))
    if labels is not names and set(labels) & set(names):
        raise InputError("Some states share a name, and others are named by numbers. Use .npz.")
    rows = [
        dict(zip([labels[k] for k in moves.indices[a:b]], moves.data[a:b].tolist(), strict=True))
        for a, b in zip(moves.indptr[:-1], moves.indptr[1:], strict=True)
    ]
    is_all_legal = all(mask.all() for mask in model.legal)
    small = {
        "discount": model.discount,
        "players": model.players,
        "actions": model.actions,
        "states": model.states and names,
        "start": {labels[k]: model.start[k] for k in np.flatnonzero(model.start)},
        "terminal": [labels[k] for k in np.flatnonzero(model.terminal)],
        "legal": None if is_all_legal else [mask.astype(int).tolist() for mask in model.legal],
        "keys": None if np.array_equal(model.keys, range(count)) else model.keys.tolist(),
    }
    tables = {
        "rewards": model.rewards.tolist(),
        "transitions": np.array(rows, object).reshape(count, *model.shape).tolist(),
    }
    parts = [
        f'"{key}": {json.dumps(value)}' for key, value in small.items() if value not in (None, [])
    ]
    for key, table in tables.items():
        lines = ",\n    ".join(map(json.dumps, table))
        parts.append(f'"{key}": [\n    {lines}\n  ]')
    return "{\n  " + ",\n  ".join(parts) + "\n}\n"
