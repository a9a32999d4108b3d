"""What every adapter makes of its library's environment."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from gametools.arrays import Bools, Floats

WAIT = (0,)  # The legal actions of a player who is away, or whose turn it is not.


class Turn(NamedTuple):
    """What each player has to go on. Later steps do not change it."""

    observations: tuple[Any, ...]  # As the library gives them. None for one who does not act.
    legal: tuple[tuple[int, ...], ...]
    key: int | None = None  # The one by which a run knows this state, where that was asked for.
    point: Floats | None = None  # In its place, if the states are continuous.
    state: Any = None  # OpenSpiel's own, which its policies go by.


class Environment(Protocol):
    """A running environment, with players and actions numbered from 0. It keeps no tables."""

    players: Sequence[str]
    actions: Sequence[Sequence[Any]]  # What the library is sent for each action of each player.
    author: object  # The user's own object, which errors name.

    def reset(self, seed: int) -> Turn:
        """Begin an episode."""

    def step(self, actions: Sequence[int]) -> tuple[Turn, Sequence[float], int]:
        """The next turn, each player's reward, and `RUNNING`, `ENDED` or `CUT`."""

    def look(self, player: int) -> Any:
        """What a player sees who waits for their turn, or None if they are away."""

    def copy(self) -> Self:
        """One that goes on alone from here, with the same luck. It may raise `InputError`."""

    def reseed(self, seed: int) -> None:
        """Draw the rest of the episode's luck from `seed`, where its source can be found."""


def legal_table(turns: Sequence[Turn], shape: tuple[int, int]) -> Bools:
    """(turns, players, max_actions), where `shape` has the last two."""
    table = np.zeros((len(turns), *shape), bool)
    for masks, turn in zip(table, turns, strict=True):
        for mask, legal in zip(masks, turn.legal, strict=True):
            mask[list(legal)] = True
    return table
