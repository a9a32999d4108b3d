"""Loading an OpenSpiel game, and telling it from others.

OpenSpiel pickles a game as its name. One that was built in Python has a name too, which loads as
another game or as none.
"""

import hashlib
import pickle
import uuid
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from gametools.errors import InputError, look_up
from gametools.scenarios.adapters.source import library

_MOST_NODES = 20_000  # About a second's walk.


@dataclass(frozen=True, eq=False, repr=False)
class Loaded:
    """A `pyspiel.Game`, which all copies of a scenario share."""

    game: Any
    from_text: bool

    @property
    def __wrapped__(self) -> tuple[object, ...]:
        """What a fingerprint reads. A built game that is too large to walk is like no other."""
        tree = "" if self._has_its_name else self._tree
        return type(self.game), str(self.game), self.game.get_parameters(), tree

    @cached_property
    def _walk(self) -> tuple[str, bool]:
        return _first_nodes(self.game)

    @cached_property
    def _tree(self) -> str:
        digest, is_whole = self._walk
        return digest if is_whole else uuid.uuid4().hex

    @cached_property
    def _has_its_name(self) -> bool:
        try:
            return self.from_text or _first_nodes(load(str(self.game))) == self._walk
        except (InputError, RuntimeError):
            return False

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._has_its_name:
            raise pickle.PicklingError("the OpenSpiel game cannot be loaded by its name")
        return Loaded, (self.game, True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Loaded) and other.game is self.game

    def __hash__(self) -> int:
        return id(self.game)

    def __deepcopy__(self, memo: object) -> "Loaded":
        return self

    def __repr__(self) -> str:
        return str(self.game)


def load(text: str) -> Any:
    """The game of this name. It is the same object each time, unless it comes from a file."""
    return (_load.__wrapped__ if "filename=" in text else _load)(text)


@lru_cache(maxsize=4)
def _load(text: str) -> Any:
    pyspiel = library("pyspiel", "open_spiel")
    look_up("OpenSpiel game", text.partition("(")[0], dict.fromkeys(pyspiel.registered_names()))
    try:
        return pyspiel.load_game(text)
    except (RuntimeError, LookupError, ValueError) as error:  # Any of C++'s, or a SpielError.
        raise InputError(f"OpenSpiel cannot load {text}: {error}") from None


def _first_nodes(game: Any) -> tuple[str, bool]:
    """A hash of the game's tree as far as it is walked, and whether that is all of it."""
    digest, kind = hashlib.sha256(), game.get_type()
    views = ["information_state_string", "observation_string"]
    views = [view for view in views if getattr(kind, f"provides_{view}")]
    pending = [(game.new_initial_state(), None)]
    for _ in range(_MOST_NODES):
        parent, action = pending.pop()
        state = parent if action is None else parent.child(action)
        if state.is_chance_node():
            about = state.chance_outcomes()
        else:
            about = [getattr(state, view)(k) for view in views for k in range(game.num_players())]
            about += [state.current_player(), state.returns()]
        digest.update(ascii([about, actions := state.legal_actions()]).encode())
        pending += [(state, action) for action in actions]
        if not pending:
            break
    return digest.hexdigest(), not pending
