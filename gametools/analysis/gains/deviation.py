"""A place at which a better response leaves the policy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gametools.analysis.mixed import DECIDED
from gametools.arrays import Floats
from gametools.games.spec import Spec
from gametools.text.numbers import rounded_text
from gametools.text.words import printable

MIX = -1  # In place of an action's number.


def replaced_by(action: int | None, chances: Sequence[float] | Floats) -> int:
    """What a switch to `action` replaces: the policy's choice, or `MIX` if it has no other."""
    usual = int(np.argmax(chances))
    return usual if chances[usual] >= DECIDED and usual != action else MIX


def play_name(spec: Spec, player: int, action: int) -> str:
    return "a mix" if action == MIX else spec.actions[player][action]


class Deviation(NamedTuple):
    """Where a better response first leaves the policy. It may differ elsewhere too."""

    player: str
    action: str
    instead_of: str
    state: str | None  # None if the game has only one.
    step: int | None  # From 1, if every episode is there at the same step.
    steps_saved: float | None  # On average, where an episode's end is the aim.

    @staticmethod
    def of(
        spec: Spec,
        player: int,
        usual: int,
        action: int,
        state: str | None,
        step: int | None,
        steps_saved: float | None = None,
    ) -> "Deviation":
        new, old = (play_name(spec, player, own) for own in (action, usual))
        return Deviation(spec.players[player], new, old, state, step, steps_saved)

    def __str__(self) -> str:
        player, action, usual = map(printable, (self.player, self.action, self.instead_of))
        text = f"{player} plays {action} in place of {usual}"
        if self.state is not None:
            text += f" at step {self.step}" if self.step else f' at "{printable(self.state, 70)}"'
        if self.steps_saved is not None and self.steps_saved >= 0.005:
            saved = rounded_text(round(self.steps_saved, 2))
            text += f" and saves {saved} step{'s' * (saved != '1')}"
        return text
