"""Playing an OpenSpiel game from one decision to the next, with the chance nodes between."""

import copy
import random
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, Self

import numpy as np

from gametools.games.spec import ENDED, RUNNING
from gametools.scenarios.adapters.environment import WAIT, Turn


class SpielEnvironment:
    """An `Environment`. Observations are flat arrays, as OpenSpiel's `rl_environment` gives them.

    Args:
        game: A `pyspiel.Game`.
        recall: Show information states, which hold all that a player has seen.
        as_text: Show OpenSpiel's strings in place of its tensors, where it has them.
    """

    players: Sequence[str]
    actions: Sequence[Sequence[Any]]

    def __init__(self, game: Any, recall: bool, as_text: bool = False) -> None:
        self.game = game
        self.author: object = game
        self.players = [f"Player {number}" for number in range(game.num_players())]
        self.actions = [range(game.num_distinct_actions())] * len(self.players)
        self.state = game.new_initial_state()
        self.rng = random.Random(0)
        views = ("information_state", "observation")[:: 1 if recall else -1]
        forms = ("string", "tensor")[:: 1 if as_text else -1]
        methods = [f"{view}_{form}" for view in views for form in forms]
        offered = (name for name in methods if getattr(game.get_type(), f"provides_{name}"))
        self.shown_by = next(offered, None)

    def reset(self, seed: int) -> Turn:
        self.reseed(seed)
        self.state = self.game.new_initial_state()
        self._draw_chance()
        return self.turn()

    def step(self, actions: Sequence[int]) -> tuple[Turn, Sequence[float], int]:
        self.state = played(self.state, actions)  # The last turn keeps the old one.
        self._draw_chance()
        return self.turn(), self.state.rewards(), ENDED if self.state.is_terminal() else RUNNING

    def turn(self) -> Turn:
        choices = legal_actions(self.state)
        seen = tuple(self.look(player) if own else None for player, own in enumerate(choices))
        return Turn(seen, tuple(tuple(own) or WAIT for own in choices), state=self.state)

    def at(self, state: Any) -> Turn:
        """Go to a state."""
        self.state = state
        return self.turn()

    def showing(self, other: "SpielEnvironment") -> "SpielEnvironment":
        """This environment's view of the state that another is in."""
        twin = copy.copy(self)
        twin.state = other.state
        return twin

    def look(self, player: int) -> Any:
        if self.state.is_terminal():
            return None
        seen = getattr(self.state, self.shown_by)(player) if self.shown_by else str(self.state)
        return seen if isinstance(seen, str) else np.fromiter(seen, float, len(seen))

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.rng = copy.copy(self.rng)
        return twin

    def reseed(self, seed: int) -> None:
        self.rng.seed(int(seed))

    def _draw_chance(self) -> None:
        while self.state.is_chance_node():
            outcomes, chances = zip(*self.state.chance_outcomes(), strict=True)
            self.state.apply_action(self.rng.choices(outcomes, chances)[0])


def legal_actions(state: Any) -> list[list[int]]:
    """Each player's. One who does not move has none."""
    mover, everyone = state.current_player(), state.is_simultaneous_node()
    players = range(state.num_players())
    return [state.legal_actions(one) if everyone or one == mover else [] for one in players]


def legal_joint_actions(state: Any) -> Iterator[tuple[int, ...]]:
    return product(*(own or WAIT for own in legal_actions(state)))


def played(state: Any, actions: Sequence[int]) -> Any:
    """A new state: this one after a move, and before chance has its say."""
    state = state.clone()
    if state.is_simultaneous_node():
        state.apply_actions(actions)  # It too takes 0 for a player who has no action.
    else:
        state.apply_action(actions[state.current_player()])
    return state


def past_chance(state: Any, chance: float = 1.0) -> Iterator[tuple[Any, float]]:
    """Each decision or end that chance can lead to, with its probability."""
    if not state.is_chance_node():
        yield state, chance
        return
    for action, share in state.chance_outcomes():
        if share > 0:
            yield from past_chance(state.child(action), chance * share)


class AtState:
    """What one of OpenSpiel's own policies is asked about."""

    def __init__(self, state: Any, player: int) -> None:
        self.state, self.player = state, player

    def chances(self, policy: Any) -> Any:
        """Its policies in C++ take a player only where several move."""
        player = [self.player] * self.state.is_simultaneous_node()
        return policy.action_probabilities(self.state, *player)

    def __str__(self) -> str:
        """What the player sees, in OpenSpiel's words."""
        kind = self.state.get_game().get_type()
        views = "observation_string", "information_state_string"
        for view in views[:: -1 if kind.information.name == "IMPERFECT_INFORMATION" else 1]:
            if getattr(kind, f"provides_{view}"):
                return str(getattr(self.state, view)(self.player))
        return str(self.state)


def random_play(game: Any, steps: int, longest: int) -> Iterator[tuple[Any, list[int]]]:
    """States, each with the actions then taken, in episodes of at most `longest` steps."""
    env, rng, length = SpielEnvironment(game, recall=False, as_text=True), random.Random(0), longest
    for _ in range(steps):
        if length >= longest or env.state.is_terminal():
            turn, length = env.reset(rng.getrandbits(31)), 0
        actions = [rng.choice(own) for own in turn.legal]
        yield env.state, actions
        turn, length = env.step(actions)[0], length + 1
