"""The one loop in which finished policies play a world, compiled or not.

Its *course* says where episodes begin and where their luck comes from. Its *change* may put other
actions in place of the policy's. Its *trace* is told of every step.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Bools, Floats, Ints
from gametools.games.spec import ENDED, RUNNING
from gametools.jit import compiled, native, short_loops
from gametools.scenarios.api import World
from gametools.simulation.play.final_policy import FinalPolicy

_CERTAIN = 1 - 1e-12
_STEPS_AT_ONCE = 2**20  # Ctrl-C works in between.


@compiled
class Played(NamedTuple):
    """How each episode went."""

    steps: Ints
    ended: Bools
    returns: Floats  # (episodes, players) by the course's discount
    largest: Floats  # The size of the largest reward.
    certain: Bools  # Whether the policy left nothing to chance on the way.
    guesses: Ints  # Decisions taken at random, in a state that the player's seed hardly knows.
    slipped: Bools  # Whether a change was made, and led somewhere else.


@compiled
class Fresh(NamedTuple):
    """Whole episodes, as the world's own `reset` and `step` give them, with no discount."""

    rng: Generator
    steps: int
    discount: float = 1.0
    stops_at_cut: bool = True

    def begin(self, world: World, episode: int) -> int:
        return world.reset(self.rng)

    def situation(self, world: World) -> int:
        return -1

    def share(self, episode: int, step: int, seat: int) -> float:
        return self.rng.random()

    def step(
        self, world: World, episode: int, step: int, actions: Ints, rewards: Floats
    ) -> tuple[int, int]:
        return world.step(actions, rewards, self.rng)


@compiled
class Seats(NamedTuple):
    """The players before `split` come from the `first` policy, and the rest from the `second`."""

    first: FinalPolicy
    second: FinalPolicy
    split: int
    shares: Floats  # Workspace, for each player: a uniform number,
    chances: Floats  # and the chance of the action that they took.

    @staticmethod
    def of(first: FinalPolicy, second: FinalPolicy | None = None) -> "Seats":
        players = len(first.own)
        split = players if second is None else players // 2
        return Seats(first, second or first, split, *np.zeros((2, players)))

    def choose(self, world: World, key: int, actions: Ints) -> int:
        """Fill in the actions, and count the guesses."""
        guesses = self.decide(self.first, world, key, actions, 0, self.split)
        if self.split < len(actions):
            guesses += self.decide(self.second, world, key, actions, self.split, len(actions))
        return guesses

    def decide(
        self, side: FinalPolicy, world: World, key: int, actions: Ints, start: int, stop: int
    ) -> int:
        practised, guesses = side.look(world, key), 0
        side.choose(self.shares, actions, start, stop)
        for player in range(start, stop):
            self.chances[player] = chance = side.own[player, actions[player]]
            even = chance < 1 and not practised
            for action in range(side.own.shape[1] if even else 0):
                even &= side.own[player, action] == 0 or side.own[player, action] == chance
            guesses += 1 if even else 0
        return guesses


@compiled
class Trace(NamedTuple):
    """The first steps of all the episodes, end to end, for as many as it has room."""

    size: Ints  # (1,)
    keys: Ints
    situations: Ints
    rewards: Floats  # (steps, players)

    @staticmethod
    def of(room: int, players: int) -> "Trace":
        numbers = np.zeros(1, np.int64), np.zeros(room, np.int64), np.zeros(room, np.int64)
        return Trace(*numbers, np.zeros((room, players)))

    def add(self, key: int, situation: int, actions: Ints, rewards: Floats) -> None:
        place = self.size[0]
        if place < len(self.keys):
            self.keys[place], self.situations[place], self.size[0] = key, situation, place + 1
            for player in range(len(rewards)):
                self.rewards[place, player] = rewards[player]

    def filled(self) -> "Trace":
        used = slice(self.size[0])
        return Trace(
            self.size,
            self.keys[used].copy(),
            self.situations[used].copy(),
            self.rewards[used].copy(),
        )


def play(
    world: World, course: Any, seats: Any, change: Any, trace: Any, episodes: int, *, compiles: bool
) -> Played:
    """Play so many episodes."""
    players = len(seats.shares)
    out = Played(
        steps=np.zeros(episodes, np.int64),
        ended=np.zeros(episodes, bool),
        returns=np.zeros((episodes, players)),
        largest=np.zeros(episodes),
        certain=np.ones(episodes, bool),
        guesses=np.zeros(episodes, np.int64),
        slipped=np.zeros(episodes, bool),
    )
    workspace = np.zeros(players, np.int64), np.zeros(players)
    loop, at_once = native(_play, when=compiles), max(1, _STEPS_AT_ONCE // course.steps)
    for first in range(0, episodes, at_once):
        loop(
            world,
            course,
            seats,
            change,
            trace,
            out,
            *workspace,
            first,
            min(first + at_once, episodes),
        )
    return out


@short_loops
def _play(
    world: World,
    course: Any,
    seats: Seats,
    change: Any,
    trace: Trace,
    out: Played,
    actions: Ints,
    rewards: Floats,
    first: int,
    last: int,
) -> None:
    for episode in range(first, last):
        key, weight = course.begin(world, episode), 1.0
        for step in range(course.steps):
            situation = course.situation(world)
            for player in range(len(actions)):
                seats.shares[player] = course.share(episode, step, player)
            out.guesses[episode] += seats.choose(world, key, actions)
            changed = change.apply(world, key, episode, step, seats, actions)
            following, status = course.step(world, episode, step, actions, rewards)
            trace.add(key, situation, actions, rewards)
            for player in range(len(actions)):
                out.returns[episode, player] += weight * rewards[player]
                out.largest[episode] = max(out.largest[episode], abs(rewards[player]))
                out.certain[episode] &= seats.chances[player] >= _CERTAIN
            out.slipped[episode] |= changed and (following != key or status == ENDED)
            out.steps[episode], out.ended[episode] = step + 1, status == ENDED
            key, weight = following, weight * course.discount
            if status == ENDED or (course.stops_at_cut and status != RUNNING):
                break
