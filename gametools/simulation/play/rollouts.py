"""Playing a policy on from chosen situations, by the rules.

Rollouts with the same sample number use the same random numbers, so that their differences show
what a choice is worth, and not what luck is.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gametools.arrays import Floats, Ints
from gametools.games.spec import Spec
from gametools.jit import can_compile, compiled
from gametools.jit.compile_time import worth_compiling
from gametools.sampling import at_share
from gametools.scenarios.api import Model
from gametools.simulation.play.episodes import Played, Seats, Trace, play
from gametools.simulation.play.final_policy import FinalPolicy
from gametools.simulation.play.matches import LONGEST_PATH
from gametools.simulation.rules.model import Rules
from gametools.tables.index import Index

FOLLOW = -1  # In place of an action: play by the policy.
FORGOTTEN = 1e-4  # Play stops once a reward would count for less.
STEPS, PLAIN_STEPS = 2**24, 2**17  # The usual budget.
LONGEST = 1_000  # Steps of one rollout. Its margin covers the rest.
_EPISODES, _FIRST_EPISODES = 400, 8


@compiled
class Switches(NamedTuple):
    """Where one player departs from the policy, and what they play there."""

    player: int
    by_situation: bool  # Or else by key.
    places: Index
    actions: Ints  # (places, max_actions) what is played in place of each action

    @staticmethod
    def of(player: int, places: Ints, actions: Ints, *, by_situation: bool) -> "Switches":
        table = np.array(actions, np.int64, order="C")
        return Switches(player, by_situation, Index.empty().holding(places), table)


@compiled
class _Forced(NamedTuple):
    """The change in a rollout."""

    first_actions: Ints  # (rollouts, players)
    switches: Switches

    def apply(
        self, world: Model, key: int, episode: int, step: int, seats: Seats, actions: Ints
    ) -> bool:
        for player in range(len(actions) if step == 0 else 0):
            if self.first_actions[episode, player] != FOLLOW:
                actions[player], seats.chances[player] = self.first_actions[episode, player], 1.0
        switches = self.switches
        if len(switches.actions):
            place = switches.places.find(world.situation() if switches.by_situation else key)
            if place >= 0:
                actions[switches.player] = switches.actions[place, actions[switches.player]]
        return False


@compiled
class _Branches(NamedTuple):
    """The course of rollouts."""

    situations: Ints  # (rollouts,)
    samples: Ints  # (rollouts,)
    shares: Floats  # (samples, steps, players + 1) uniform numbers; the last is for the world
    chances: Floats
    steps: int
    discount: float
    stops_at_cut: bool

    def begin(self, world: Model, episode: int) -> int:
        return world.enter(self.situations[episode])

    def situation(self, world: Model) -> int:
        return world.situation()

    def share(self, episode: int, step: int, seat: int) -> float:
        return self.shares[self.samples[episode], step, seat]  # type: ignore[no-any-return]

    def step(
        self, world: Model, episode: int, step: int, actions: Ints, rewards: Floats
    ) -> tuple[int, int]:
        luck = self.share(episode, step, len(actions))
        chance = at_share(self.chances, luck) if len(self.chances) else int(luck * 2.0**53)
        return world.resolve(actions, chance, rewards)


class Route(NamedTuple):
    """Every step of some episodes of the policy."""

    situations: Ints
    keys: Ints
    steps: Ints  # From 0.
    rewards: Floats  # (steps, players)
    episodes: int
    longest: int  # The step at which an episode was stopped, if it had not ended.

    def sure_step(self, key: int) -> int | None:
        """The step, from 1, at which every episode first has this key, if there is one."""
        steps = self.steps[self.keys == key]
        return int(steps.min()) + 1 if (steps == steps.min()).sum() == self.episodes else None


class RolloutSampler:
    """Plays one policy on from chosen situations. `steps` counts the steps played so far."""

    def __init__(self, rules: Rules, spec: Spec, policy: FinalPolicy, budget: int | None) -> None:
        self.rules, self.spec, self.policy, self.steps = rules, spec, policy, 0
        self.is_compiled = can_compile(rules.world, policy)
        self.budget = budget or (STEPS if self.is_compiled else PLAIN_STEPS)
        # A simple scenario may have no rules past its cut.
        self.horizon = min(
            horizon_of(spec.discount, spec.max_steps if rules.is_simple else LONGEST), LONGEST
        )
        self.cut: int | None = None  # Set once that has stopped a rollout.

    @cached_property
    def route(self) -> Route:
        """Whole episodes, for about an eighth of the budget."""

        def played(count: int, longest: int) -> Route:
            trace = Trace.of(count * longest, len(self.spec.shape))
            out = self.play(
                self.starts(count, 0), np.arange(count), 0, longest=longest, trace=trace
            )
            steps = np.arange(out.steps.sum()) - np.repeat(
                out.steps.cumsum() - out.steps, out.steps
            )
            _, keys, situations, rewards = trace.filled()
            return Route(situations, keys, steps, rewards, count, longest)

        most = min(self.spec.max_steps, LONGEST_PATH)
        length = len(played(_FIRST_EPISODES, most).keys) / _FIRST_EPISODES
        return played(int(np.clip(self.budget / 8 / length, _FIRST_EPISODES, _EPISODES)), most)

    def starts(self, count: int, seed: int) -> Ints:
        """The first situations of so many episodes."""
        world, rng = self.rules.world, np.random.default_rng([seed, 0])
        found = np.zeros(count, np.int64)
        for episode in range(count):
            world.reset(rng)
            found[episode] = world.situation()
        return found

    def play(
        self,
        situations: Ints,
        samples: Ints,
        seed: int,
        *,
        first_actions: Ints | None = None,
        switches: Switches | None = None,
        longest: int = 0,
        trace: Trace | None = None,
    ) -> Played:
        """One rollout from each situation, with the random numbers of its sample.

        With `longest`, it is an episode as the scenario plays it, of at most so many steps.
        """
        count, players, steps = len(situations), len(self.spec.shape), longest or self.horizon
        if first_actions is None:
            first_actions = np.full((count, players), FOLLOW)
        nowhere = np.zeros((0, 1), np.int64)
        shape = int(samples.max(initial=0)) + 1, steps, players + 1
        course = _Branches(
            situations=np.array(situations, np.int64),
            samples=np.array(samples, np.int64),
            shares=np.random.default_rng([seed, 1]).random(shape),
            chances=np.array(self.rules.chances),
            steps=steps,
            discount=self.spec.discount,
            stops_at_cut=longest > 0 or self.rules.is_simple,
        )
        change = _Forced(
            np.array(first_actions, np.int64, order="C"),
            switches or Switches.of(0, nowhere[:, 0], nowhere, by_situation=False),
        )
        world, seats, trace = self.rules.world, Seats.of(self.policy), trace or Trace.of(0, players)
        large = worth_compiling("rollouts", count * steps, world, self.policy)
        out = play(world, course, seats, change, trace, count, compiles=large)
        self.steps += int(out.steps.sum())
        if self._stops_at_the_limit and ((out.steps == self.horizon) & ~out.ended).any():
            self.cut = self.horizon
        return out

    def unseen_return(self, rollouts: Played) -> Floats:
        """What each rollout could still have earned after it was stopped.

        That is its largest reward so far, at every later step.
        """
        discount = self.spec.discount
        ahead = discount**self.horizon / (1 - discount) if discount < 1 else np.inf
        over = rollouts.ended | (rollouts.steps < self.horizon) | (rollouts.largest == 0)
        return np.where(over | self._stops_at_the_limit, 0.0, ahead) * rollouts.largest

    @property
    def _stops_at_the_limit(self) -> bool:
        return self.rules.is_simple and self.horizon == self.spec.max_steps


def horizon_of(discount: float, max_steps: int, least_weight: float = FORGOTTEN) -> int:
    """The steps of an episode in which a reward counts for at least so much."""
    if not 0 < discount < 1:
        return max_steps if discount else 1
    return min(max_steps, int(np.ceil(np.log(least_weight) / np.log(discount))))
