"""Gambit's `.nfg` format for games in normal form.

    NFG 1 R "title" { "player" ... } { { "action" ... } ... } "optional comment"

Action counts, as in `{ 3 2 }`, may stand for the names. The *payoff form* then lists every
player's payoff for each joint action. The *outcome form* lists `{ { "name" payoffs } ... }`, and
then an outcome's number for each joint action, where 0 pays nothing. In both, the first player's
action varies fastest, so the payoffs are the array (players, a1, ..., an) in Fortran order.
"""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import islice

import numpy as np

from gametools.arrays import Array
from gametools.errors import InputError
from gametools.formats.number_lists import in_lots, parse_numbers
from gametools.formats.numerals import error_on_line, numerals
from gametools.games.checks import check_size
from gametools.games.game import Game

# A quoted name, a brace or a word. Commas count as spaces. A lone quote opens an endless name.
_TOKEN = re.compile(r'"(?:\\"|[^"])*+"|[{}"]|[^\s{}",]+')
_NO_NUMBERS = {"{", "}", ""}
_WHOLE = re.compile("[0-9]{1,30}")


class _Tokens:
    """The file's tokens, one at a time. `current` is empty at the end.

    Each method that reads something takes `what`, the words for it in an error.
    """

    def __init__(self, text: str) -> None:
        self._text, self._all, self.place = text, [*_TOKEN.findall(text), ""], 0
        self.current = self._all[0]
        if '"' in self._all:
            line = self.line_of(self._all.index('"'))
            raise error_on_line(line, "A name has no closing quotation mark.")

    def line_of(self, place: int) -> int:
        """The line of a token, or of the last if the file has ended. It is slow, so for errors."""
        starts = (found.start() for found in islice(_TOKEN.finditer(self._text), place + 1))
        return self._text.count("\n", 0, max(starts, default=0)) + 1

    def take(self, count: int = 1) -> str:
        """Move on by some tokens, and give the first."""
        taken, self.place = self.current, min(self.place + count, len(self._all) - 1)
        self.current = self._all[self.place]
        return taken

    def expected(self, what: str) -> InputError:
        found = f"found {self.current!r:.40}" if self.current else "the file ends"
        return error_on_line(self.line_of(self.place), f"Expected {what}, but {found}.")

    def word(self, choices: Iterable[str], what: str) -> None:
        if self.current.upper() not in choices:
            raise self.expected(what)
        self.take()

    def name(self, what: str) -> str:
        if not self.current.startswith('"'):
            raise self.expected(f"{what} in quotation marks")
        return self.take()[1:-1].replace('\\"', '"')

    def names(self, what: str) -> list[str]:
        self.word(["{"], f"'{{' before {what}")
        names = []
        while self.current.startswith('"'):
            names.append(self.name(what))
        self.word(["}"], f"a quoted name, or '}}' after {what}")
        return names

    def skip_payoffs(self, count: int) -> range:
        """The places of the next few tokens, which `numbers` can read later."""
        start, own = self.place, self._all[self.place : self.place + count]
        if not _NO_NUMBERS.isdisjoint(own):
            self.take(found := next(k for k, text in enumerate(own) if text in _NO_NUMBERS))
            raise self.expected(f"payoff {found + 1} of {count}")
        self.take(count)
        return range(start, self.place)

    def numbers(self, places: Sequence[int]) -> Array:
        texts = [self._all[place] for place in places]
        return parse_numbers(in_lots(texts), lambda k: self.line_of(places[k]))

    def whole_number(self, what: str, most: float = math.inf) -> int:
        if not _WHOLE.fullmatch(self.current) or int(self.current) > most:
            raise self.expected(what)
        return int(self.take())


def parse_nfg(text: str) -> Game:
    """The game in the text of an `.nfg` file. Its comment and outcome names are not kept."""
    tokens = _Tokens(text)
    tokens.word(["NFG"], "'NFG', which starts a game in normal form")
    tokens.word(["1"], "version 1")
    tokens.word(["R", "D"], "'R' or 'D'")
    title = tokens.name("the title")
    players = tokens.names("the players")
    shape, actions = _actions(tokens, len(players))
    if tokens.current.startswith('"'):
        tokens.take()
    cells = math.prod(shape)
    if tokens.current == "{":
        payoffs = _outcome_form(tokens, len(players), cells)
    else:
        payoffs = tokens.numbers(tokens.skip_payoffs(len(players) * cells))
    tokens.word([""], f"the end of the file after {cells} joint actions")
    return Game(
        payoffs.reshape(len(players), *shape, order="F"),
        players=players,
        actions=actions or [range(1, count + 1) for count in shape],
        title=title,
    )


def _actions(tokens: _Tokens, players: int) -> tuple[list[int], list[list[str]] | None]:
    """Each player's number of actions, and the names if the file has them."""
    start, owners, actions = tokens.place, [f"player {k + 1}" for k in range(players)], None
    tokens.word(["{"], "'{' before the actions")
    if tokens.current == "{":
        actions = [tokens.names(f"the actions of {owner}") for owner in owners]
        shape = [len(own) for own in actions]
    else:
        shape = [tokens.whole_number(f"the number of actions of {owner}") for owner in owners]
    tokens.word(["}"], f"'}}' after the actions of {players} players")
    try:
        check_size(shape)
    except InputError as error:
        raise error_on_line(tokens.line_of(start), str(error)) from None
    return shape, actions


def _outcome_form(tokens: _Tokens, players: int, cells: int) -> Array:
    places: list[int] = []
    tokens.take()
    while tokens.current == "{":
        tokens.take()
        tokens.name("the outcome's name")
        places += tokens.skip_payoffs(players)
        tokens.word(["}"], "'}' after an outcome's payoff for each player")
    tokens.word(["}"], "an outcome, or '}' after the last")
    outcomes = tokens.numbers(places).reshape(-1, players)
    what = f"an outcome from 0 to {len(outcomes)} for each of {cells} joint actions"
    chosen = [tokens.whole_number(what, len(outcomes)) for _ in range(cells)]
    return np.asarray(np.insert(outcomes, 0, 0, axis=0)[chosen].ravel())


def nfg_payoff_text(game: Game) -> str:
    """The game in payoff form."""
    return _header(game) + "".join(" ".join(cell) + "\n" for cell in _cells(game))


def nfg_outcome_text(game: Game) -> str:
    """The game in outcome form. Joint actions that pay alike share an outcome."""
    outcomes: dict[str, int] = {}
    chosen = [outcomes.setdefault(", ".join(cell), len(outcomes) + 1) for cell in _cells(game)]
    listing = "".join(f'{{ "{number}" {payoffs} }}\n' for payoffs, number in outcomes.items())
    return f"{_header(game)}{{\n{listing}}}\n{' '.join(map(str, chosen))}\n"


def _header(game: Game) -> str:
    actions = "\n  ".join(map(_braced, game.actions))
    return f'NFG 1 R {_quoted(game.title)} {_braced(game.players)}\n{{ {actions} }}\n""\n\n'


def _cells(game: Game) -> list[list[str]]:
    # Gambit's format has whole numbers, decimals and fractions, but promises no exponents.
    texts = [f"{Decimal(text):f}" if "e" in text else text for text in numerals(game.payoffs.T)]
    players = len(game.shape)
    return [texts[start : start + players] for start in range(0, len(texts), players)]


def _braced(names: Iterable[str]) -> str:
    return f"{{ {' '.join(map(_quoted, names))} }}"


def _quoted(name: str) -> str:
    if name.endswith("\\"):
        raise InputError(f"An .nfg file cannot hold the name {name!r}, which ends in a backslash.")
    return '"' + name.replace('"', '\\"') + '"'
