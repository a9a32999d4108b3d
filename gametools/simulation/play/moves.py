"""What an `Arena` is asked to play, and what it tells of each step."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from gametools.games.policy.answers import Chances, Legal
from gametools.games.policy.players import Player
from gametools.scenarios.adapters.environment import Environment, Turn

NO_CHOICE = -1


class Scene(NamedTuple):
    """The whole state of play, before the players are asked."""

    env: Environment
    turn: Turn
    step: int
    memories: list[Any]


class Sight(NamedTuple):
    """All that one player has to go on at a step."""

    observation: Any
    legal: Legal
    usual: Chances  # What their own policy would do.
    step: int  # How many observations they have had before.
    last: int  # The action that they chose before, or `NO_CHOICE`.
    is_told: bool = False  # Whether `usual` is their own part of a draw that the team shares.
    lent: Chances = ()  # What the response's stand-in would do.
    scene: Scene | None = None  # Only an informed response has it.


class Response:
    """One player's other way to play. This one keeps to their policy.

    Attributes:
        stand_in: Another policy, which is shown all that the player observes.
        is_informed: Whether it sees the whole state, as no player does.
        recalls: Whether it goes by its own last action.
    """

    player: int
    kind = "their own policy"
    stand_in: Player | None = None
    is_informed = False
    recalls = False

    def choose(self, sight: Sight) -> Chances:
        return sight.usual


class Move(NamedTuple):
    """One step of an episode."""

    turn: Turn
    chances: list[Chances]  # If the team draws together, each is sure of their own part.
    usual: list[int]  # The actions that the policies drew.
    actions: list[int]
    rewards: list[float]
    status: int


class Play(NamedTuple):
    """An episode that is to be played, or the rest of one.

    Late in `quick` play, the discount is the chance of going on, and no longer shrinks the rewards.
    That keeps the expected returns, and in a long episode saves most of the steps.
    """

    seed: int
    response: Response | None = None
    moves: list[Move] | None = None  # A list to keep them in.
    quick: bool = True
    origin: Callable[[Callable[[], Environment]], Scene] | None = None  # Given a spare environment.
    first: Mapping[int, int] | None = None  # Actions that players must take at the first step.
    depth: int | None = None  # The most steps.
    scenes: list[Scene] | None = None  # A list to keep them in.
    copies: bool = False  # Whether each of those has a copy of the environment.


def sights_of(moves: Sequence[Move], player: int, is_told: bool) -> Iterator[tuple[int, Sight]]:
    """Each step of an episode at which the player has a choice, and what they go on there."""
    seen, last = 0, NO_CHOICE
    for step, (turn, chances, _, actions, _, _) in enumerate(moves):
        observation = turn.observations[player]
        if len(legal := turn.legal[player]) > 1:
            yield step, Sight(observation, legal, chances[player], seen, last, is_told)
            last = actions[player]
        seen += observation is not None
