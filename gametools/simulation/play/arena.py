"""The one loop in which teams play an `Environment`, in plain Python, within a budget of steps.

A seed gives the environment's luck and each player's draws. So plays that share a seed differ by
what was chosen, and as little as possible by chance.
"""

import copy
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple, Protocol

import numpy as np

from gametools.errors import NoAnswerError
from gametools.games.joint_actions import joint_action
from gametools.games.policy.players import Chances, Legal, evenly
from gametools.games.spec import CUT, ENDED, RUNNING, Spec
from gametools.scenarios.adapters.environment import Environment, Turn
from gametools.simulation.play.rollouts import horizon_of
from gametools.simulation.play.team import Team
from gametools.user_errors import BadAnswerError, UserCall, brief

_FADED = 0.1  # From where a reward counts for so little, quick play may stop at any step.
_SHOWN_EVERY = 256
NO_CHOICE = -1


class OutOfStepsError(NoAnswerError):
    """The budget is spent."""


class Sight(NamedTuple):
    """All that one player has to go on at a step."""

    observation: Any
    legal: Legal
    usual: Chances  # What their own policy would do.
    step: int  # From 0.
    last: int  # The action that they chose before, or `NO_CHOICE`.
    is_told: bool  # Whether `usual` is their own part of a draw that the team shares.


class Switch(NamedTuple):
    action: int
    lead: float  # What it is thought to gain over the player's own policy.


class Response(Protocol):
    """One player's other way to play."""

    @property
    def player(self) -> int: ...

    def switch(self, sight: Sight) -> Switch | None:
        """None where they keep to their policy."""


class Move(NamedTuple):
    """One step of an episode."""

    turn: Turn
    chances: list[Chances]  # If the team draws together, each is sure of their own part.
    actions: list[int]
    rewards: list[float]
    status: int


def sights_of(moves: Sequence[Move], player: int, is_told: bool) -> Iterator[Sight]:
    """Those of each step in an episode at which the player has a choice."""
    last = NO_CHOICE
    for step, move in enumerate(moves):
        if len(legal := move.turn.legal[player]) > 1:
            yield Sight(
                move.turn.observations[player], legal, move.chances[player], step, last, is_told
            )
            last = move.actions[player]


class Arena:
    """An environment, the team in it, and a count of the steps taken. A reset is one too."""

    def __init__(
        self,
        env: Environment,
        spec: Spec,
        team: Team,
        seed: int,
        budget: float = math.inf,
        show: Callable[[int], None] = lambda steps: None,
    ) -> None:
        self.env, self.spec, self.team = env, spec, team
        self.seats = {team: list(range(len(spec.shape)))}  # Which players each team supplies.
        self.cut: int | None = None  # Set once `max_steps` has stopped an episode.
        self.budget, self.steps, self.show = budget, 0, show
        self.whole_budget = budget  # A fork has only a part of it.
        self.rng = np.random.default_rng(seed)
        self.horizon = horizon_of(spec.discount, spec.max_steps)
        self._faded = horizon_of(spec.discount, spec.max_steps, _FADED)
        self._seed = int(self.rng.integers(2**30))
        self._actions = [range(count) for count in spec.shape]
        self._lowest = self._highest = 0.0  # Of all rewards.
        self._was_stopped = False
        self._blame = UserCall(env.author, "step", "In playing the policies")

    def fork(self, steps: float, stream: int) -> "Arena":
        """One with so many steps and seeds of its own, so that neither moves the other."""
        twin = copy.copy(self)
        twin.budget, twin.steps, twin.rng = steps, 0, np.random.default_rng([self._seed, stream])
        twin._seed = int(twin.rng.integers(2**30))
        return twin

    def new_seed(self) -> int:
        """One that has not been used."""
        self._seed += 1
        return self._seed

    def until(self, share: float) -> int:
        """The count of steps at which this share of what is left will be spent."""
        return self.steps + int(share * (self.budget - self.steps))

    @property
    def unseen(self) -> float:
        """The most that two plays could differ after `horizon`, by the rewards seen so far."""
        if not self._was_stopped:
            return 0.0
        discount = self.spec.discount
        return (self._highest - self._lowest) * discount**self.horizon / (1 - discount)

    def reset(self, seed: int) -> Turn:
        self._count()
        with UserCall(self.env.author, "reset", "In playing the policies"):
            return self._playable(self.env.reset(seed))

    def step(self, env: Environment, actions: Sequence[int]) -> tuple[Turn, list[float], int]:
        self._count()
        with self._blame:
            turn, given, status = env.step(actions)
            try:
                rewards = list(map(float, given))
            except (TypeError, ValueError):
                rewards = []
            if len(rewards) != len(actions) or not math.isfinite(sum(rewards)):
                raise BadAnswerError(
                    f"must give {len(actions)} finite rewards, one a player, not {brief(given)}."
                )
            if status not in (RUNNING, ENDED, CUT):
                raise BadAnswerError(f"must return True or False for ended, not {brief(status)}.")
            self._lowest, self._highest = min(self._lowest, *rewards), max(self._highest, *rewards)
            return turn if status else self._playable(turn), rewards, int(status)

    def choose(self, turn: Turn, luck: Random) -> tuple[list[Chances], list[int]]:
        """What each player knows of their own play, and their action."""
        chances: list[Chances] = [()] * len(self._actions)
        actions = [0] * len(chances)
        for team, players in self.seats.items():
            own, joint = team.chances(self.env, turn, players)
            if joint:
                drawn = joint_action(luck.choices(range(len(joint)), joint)[0], self.spec.shape)
                own = [evenly([drawn[player]], len(self._actions[player])) for player in players]
            for player, row in zip(players, own, strict=True):
                chances[player], actions[player] = row, luck.choices(self._actions[player], row)[0]
        return chances, actions

    def episode(
        self, seed: int, response: Response | None = None, moves: list[Move] | None = None
    ) -> list[float]:
        """A quick estimate of each player's return in an episode. `moves` are kept if asked."""
        turn = self.reset(seed)
        return self.play_on(self.env, turn, 0, seed, quick=True, response=response, moves=moves)

    def quick_length(self, length: int) -> float:
        """About how many steps quick play takes, of so many."""
        return (
            length
            if length <= self._faded
            else min(length, self._faded + 1 / (1 - self.spec.discount))
        )

    def play_on(
        self,
        env: Environment,
        turn: Turn,
        step: int,
        seed: int,
        *,
        quick: bool = False,
        first: Mapping[int, int] | None = None,
        response: Response | None = None,
        moves: list[Move] | None = None,
        before_each: Callable[[], None] | None = None,
    ) -> list[float]:
        """The discounted returns from `turn`, at which the players in `first` take those actions.

        Late in `quick` play, the discount is the chance of going on, and no longer shrinks the
        rewards. That keeps the expected returns, and in a long episode saves most of the steps.
        """
        luck, discount = Random(f"draws {seed}"), self.spec.discount
        fortune, survival = luck.random(), 1.0
        returns, weight, chosen = [0.0] * len(self._actions), 1.0, NO_CHOICE
        for now in range(step, last := min(step + self.horizon, self.spec.max_steps)):
            if before_each:
                before_each()
            chances, actions = self.choose(turn, luck)
            if first and now == step:
                actions = [first.get(player, usual) for player, usual in enumerate(actions)]
            if response and len(legal := turn.legal[player := response.player]) > 1:
                sight = Sight(
                    turn.observations[player],
                    legal,
                    chances[player],
                    now,
                    chosen,
                    self.team.is_correlated,
                )
                if switch := response.switch(sight):
                    actions[player] = switch.action
                chosen = actions[player]
            following, rewards, status = self.step(env, actions)
            if moves is not None:
                moves.append(Move(turn, chances, actions, rewards, status))
            returns = [sum_ + weight * paid for sum_, paid in zip(returns, rewards, strict=True)]
            if status != RUNNING:
                return returns
            if not quick or now - step < self._faded:
                weight *= discount
            elif (survival := survival * discount) <= fortune:
                return returns
            turn = following
        self._was_stopped |= last < self.spec.max_steps
        self.cut = last if last == self.spec.max_steps else self.cut
        return returns

    def _playable(self, turn: Turn) -> Turn:
        if not all(turn.legal):
            raise BadAnswerError(f"left {self.spec.players[turn.legal.index(())]} no action.")
        return turn

    def _count(self) -> None:
        if self.steps >= self.budget:
            raise OutOfStepsError(
                f"A budget of {self.whole_budget:,} steps is too small for episodes as long as "
                "these. Raise budget, or lower max_steps or discount."
            )
        self.steps += 1
        if not self.steps % _SHOWN_EVERY:
            self.show(self.steps)
