"""A game as JSON: the arguments of `Game` as an object, or its payoffs alone as nested lists."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from gametools.errors import InputError
from gametools.formats.number_lists import number_list
from gametools.formats.numerals import error_on_line, numerals, parse_number
from gametools.formats.paths import refuse_misspellings
from gametools.games.game import Game

_KEYS = ("title", "players", "actions", "payoffs", "legal", "visits")


def parse_json(text: str, kind: str | None = None) -> Game:
    """The game in JSON text. A payoff is a number, or a string such as "1/3"."""
    with json_errors():
        decimals: list[str] = []  # They are gathered first, to be read all at once.
        json.loads(text, parse_float=decimals.append, parse_int=len)
        exact = iter(
            number_list(decimals, lambda k: text.count("\n", 0, text.find(decimals[k])) + 1)
        )
        found = json.loads(
            text,
            parse_float=lambda _: next(exact),
            parse_int=parse_number,
            object_pairs_hook=lower_case_object,
        )
        fields = found if isinstance(found, dict) else {"payoffs": found}
        refuse_misspellings("key", sorted(fields.keys() - _KEYS), _KEYS - fields.keys())
        if "payoffs" not in fields:
            raise InputError('There is no key "payoffs", with a nested list for each player.')
        options = {key: fields[key] for key in _KEYS if fields.get(key) is not None}
        payoffs = with_numbers(options.pop("payoffs", None), "payoffs")
        return Game.from_matrix(payoffs, kind, **options) if kind else Game(payoffs, **options)


@contextmanager
def json_errors() -> Iterator[None]:
    """Turn what the JSON parser raises into an `InputError`."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise error_on_line(
            error.lineno, f"Bad JSON in column {error.colno}: {error.msg}."
        ) from None
    except RecursionError:
        raise InputError("The lists are nested too deeply to be a game.") from None


def lower_case_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object with its keys in lower case. A key that is given twice is refused."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key.lower() in fields:
            raise InputError(f"The key {key!r:.40} is given twice.")
        fields[key.lower()] = value
    return fields


def with_numbers(value: Any, place: str) -> Any:
    """Nested lists, with each string read as a number. `place` names the entry in an error."""
    if isinstance(value, list):
        if {str, list}.isdisjoint(map(type, value)):
            return value
        return [with_numbers(part, f"{place}[{index}]") for index, part in enumerate(value)]
    try:
        return parse_number(value.strip()) if isinstance(value, str) else value
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def json_text(game: Game) -> str:
    """The whole game, with its legal actions and visits."""
    literals = [f'"{text}"' if "/" in text else text for text in numerals(game.payoffs)]
    tables = np.array(literals, object).reshape(game.payoffs.shape).tolist()
    fields = {
        "title": game.title,
        "players": game.players,
        "actions": game.actions,
        "legal": game.legal and [mask.tolist() for mask in game.legal],
        "visits": None if game.visits is None else game.visits.tolist(),
    }
    lines = [
        f'  "{key}": {json.dumps(value, ensure_ascii=False)},\n'
        for key, value in fields.items()
        if value is not None
    ]
    payoffs = ",\n".join(f"    {_nested(table)}" for table in tables)
    return f'{{\n{"".join(lines)}  "payoffs": [\n{payoffs}\n  ]\n}}\n'


def _nested(value: Any) -> str:
    return f"[{', '.join(value if isinstance(value[0], str) else map(_nested, value))}]"
