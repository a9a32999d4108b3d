"""What a scenario tells learners and the loop about itself."""

import math
from collections.abc import Sequence, Sized
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from gametools.arrays import Bools, Floats, Ints
from gametools.errors import InputError
from gametools.games.bounds import checked_bounds, checked_grid, checked_tree
from gametools.games.checks import check_size
from gametools.games.names import player_and_action_names
from gametools.settings import as_number

MAX_JOINT_ACTIONS = 2**20
MAX_LENGTH = 10**12

# What a step does to the episode.
RUNNING = 0  # It goes on.
ENDED = 1  # It is over, and nothing more can be earned.
CUT = 2  # It is stopped early. Learners still count the value of the next state.


@dataclass(frozen=True)
class Spec:
    """What a scenario says about itself: who plays, and how it is trained and scored.

    Args:
        actions: For each player, their number of actions or a list of names. Names are stored.
        players: A name for each player.
        discount: From 0 to 1.
        max_steps: An episode is cut after this many steps.
        length: How long training lasts, in `unit`.
        unit: "episodes" or "steps".
        trial_every: If above 0, the team plays one episode without exploring, a *trial*, after
            every so many steps. The trials are then scored in place of the training episodes.
        success: If ending an episode is the aim, what an end is called, such as "capture".
        failure: If it is to be avoided, what it is called, such as "fall". An episode's length
            then leaves out the step that ends it.
        zero_sum: Whether the players' rewards always sum to zero.
        shared_reward: Whether all players always get the same reward.
        continuing: Whether training plays on after `max_steps`, with no new start. An episode is
            then only a block of steps that is scored.
        bounds: If the states are continuous, each coordinate's lowest and highest value, as in
            `{"x": (0, 1), "v": (-2, 2)}`. See docs/continuous.md.
        grid: The cells along each coordinate, for a learner that needs discrete states.
        tree: In place of a grid, the `splits` of a run's regions.

    Example:
        >>> spec = gt.Spec(actions=[["wait", "go"], 3], max_steps=20)
        >>> spec.shape, spec.players
        ((2, 3), ('Player 1', 'Player 2'))
    """

    actions: Sequence[Any]
    players: Sequence[str] = ()
    discount: float = 0.9
    max_steps: int = 100
    length: int = 1_000
    unit: str = "episodes"
    trial_every: int = 0
    success: str = ""
    failure: str = ""
    zero_sum: bool = False
    shared_reward: bool = False
    continuing: bool = False
    bounds: Any = None
    grid: Any = None
    tree: Any = field(default=None, repr=False)

    def __post_init__(self) -> None:
        counts = _action_counts(self.actions)
        # An audit builds no table of joint actions, so their number is checked in `joint_count`.
        check_size([min(count, 1) for count in counts])
        check_joint_count(max(counts))
        if self.unit not in ("episodes", "steps"):
            raise InputError(f"unit must be 'episodes' or 'steps', not {self.unit!r}.")
        lists: Any = [range(int(own)) if isinstance(own, Integral) else own for own in self.actions]
        players, actions = player_and_action_names(self.players or None, lists, counts)
        checked = {
            "players": players,
            "actions": actions,
            "discount": as_number("discount", self.discount, float, within=(0, 1)),
            "length": as_number(self.unit, self.length, int, within=(1, MAX_LENGTH)),
            "max_steps": as_number("max_steps", self.max_steps, int, within=(1, MAX_LENGTH)),
            "trial_every": as_number("trial_every", self.trial_every, int, within=(0, MAX_LENGTH)),
        }
        if self.bounds is not None:
            checked["bounds"] = bounds = checked_bounds(self.bounds)
            checked["grid"] = None if self.grid is None else checked_grid(self.grid, bounds)
            checked["tree"] = None if self.tree is None else checked_tree(self.tree, bounds)
        elif self.grid is not None or self.tree is not None:
            raise InputError("A grid or a tree divides continuous states, so it needs bounds.")
        if self.grid is not None and self.tree is not None:
            raise InputError("Give a grid or a tree, not both.")
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of actions of each player."""
        return tuple(map(len, self.actions))

    @property
    def action_table(self) -> tuple[int, int]:
        """The shape of a table with a row for each player: (players, max_actions)."""
        return len(self.shape), max(self.shape)

    @property
    def joint_count(self) -> int:
        """The number of joint actions. It is refused if tables could not hold so many."""
        check_joint_count(count := math.prod(self.shape))
        return count

    @property
    def most_steps(self) -> int:
        """The most steps that training can take."""
        return self.length * (1 if self.unit == "steps" else self.max_steps)

    def all_legal(self) -> Bools:
        """A new mask, shaped as `action_table`, that allows every action a player has."""
        return np.arange(max(self.shape)) < np.array(self.shape)[:, None]


def check_joint_count(count: int) -> None:
    """Refuse more joint actions than tables can hold."""
    if count > MAX_JOINT_ACTIONS:
        raise InputError(f"{count:,} joint actions are past the limit of {MAX_JOINT_ACTIONS:,}.")


def _action_counts(actions: Any) -> list[int]:
    def is_list(value: object) -> bool:
        return isinstance(value, Sized) and not isinstance(value, str)

    if not is_list(actions) or not all(isinstance(a, Integral) or is_list(a) for a in actions):
        raise InputError(
            "actions must hold a count or a list of names for each player, as in "
            f"[2, ['stay', 'go']]; not {actions!r:.60}."
        )
    return [int(own) if isinstance(own, Integral) else len(own) for own in actions]


class Episodes(NamedTuple):
    """How each episode or trial went."""

    lengths: Ints
    ended: Bools  # False where it was cut.
    returns: Floats  # (episodes, players) undiscounted
