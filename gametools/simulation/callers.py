"""Compiled stand-ins for the plain Python parts of a run, so that the rest can be compiled.

A stand-in copies its arguments into arrays of its own, calls back to Python, and copies the answer
out. The part itself stays in the training's `Parts`, behind its guard.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Bools, Floats, Ints
from gametools.games.spec import ENDED
from gametools.jit import can_compile, compiled, kernel
from gametools.jit.callbacks import Callback, Callbacks
from gametools.simulation.loop import Parts
from gametools.simulation.recorders.api import RecorderPair
from gametools.simulation.recorders.trials import Trials
from gametools.simulation.region_world import RegionWorld
from gametools.simulation.teams.guards import GuardedTeam, GuardedWorld
from gametools.simulation.teams.mixed import TeamPair
from gametools.simulation.teams.observer import Observed
from gametools.tables.experience import Experience, Step


def with_callers(parts: Parts, callbacks: Callbacks) -> Parts:
    """The same tables and random streams, with a stand-in for each plain part."""
    return parts._replace(
        world=_world(parts.world, parts.world_rng, parts, callbacks),
        team=_team(parts.team, parts, callbacks),
        recorder=_recorder(parts.recorder, parts, callbacks),
    )


def _world(own: Any, rng: Generator, parts: Parts, callbacks: Callbacks) -> Any:
    if isinstance(own, RegionWorld):
        return own._replace(world=_world(own.world, rng, parts, callbacks))
    return WorldCaller.of(own, parts.seen, rng, callbacks) if isinstance(own, GuardedWorld) else own


def _team(own: Any, parts: Parts, callbacks: Callbacks) -> Any:
    if isinstance(own, GuardedTeam):
        return TeamCaller.of(own, parts.seen, parts.team_rng, callbacks)
    if isinstance(own, Observed):
        return own._replace(team=_team(own.team, parts, callbacks))
    if isinstance(own, TeamPair):
        first, second = (_team(each, parts, callbacks) for each in (own.first, own.second))
        return own._replace(first=first, second=second)
    return own


def _recorder(own: Any, parts: Parts, callbacks: Callbacks) -> Any:
    if isinstance(own, RecorderPair):
        return RecorderPair(*(_recorder(each, parts, callbacks) for each in own))
    if isinstance(own, Trials):
        return own._replace(world=_world(own.world, own.rng, parts, callbacks))
    return own if can_compile(own) else RecorderCaller.of(own, parts, callbacks)


@compiled
class WorldCaller(NamedTuple):
    on_reset: Callback
    on_step: Callback
    on_observe: Callback
    key_and_status: Ints
    actions: Ints
    rewards: Floats
    own: Ints
    legal: Bools
    here: Floats  # Empty unless the states are continuous.

    @staticmethod
    def of(world: Any, seen: Experience, rng: Generator, callbacks: Callbacks) -> "WorldCaller":
        """`rng` must be the one that the loop gives this world."""
        key_and_status, players = np.zeros(2, np.int64), len(seen.action_counts)
        actions, rewards = np.zeros(players, np.int64), np.zeros(players)
        own, legal = np.zeros(players, np.int64), np.zeros(seen.legal.shape[1:], bool)
        answer = key_and_status.data  # Python reads and writes a memoryview the faster.
        here = np.zeros(coordinates := len(world.bounds or ()))

        def reset() -> None:
            answer[0] = world.reset(rng)
            if coordinates:
                world.point(here)

        def step() -> None:
            answer[0], answer[1] = world.step(actions, rewards, rng)
            if coordinates and answer[1] != ENDED:
                world.point(here)

        def observe() -> None:
            world.observe(answer[0], own, legal)

        calls = callbacks.of(reset), callbacks.of(step), callbacks.of(observe)
        return WorldCaller(*calls, key_and_status, actions, rewards, own, legal, here)

    def reset(self, rng: Generator) -> int:
        self.on_reset.call()
        return int(self.key_and_status[0])

    def step(self, actions: Ints, rewards: Floats, rng: Generator) -> tuple[int, int]:
        _copy(actions, self.actions)
        self.on_step.call()
        _copy(self.rewards, rewards)
        return int(self.key_and_status[0]), int(self.key_and_status[1])

    def point(self, out: Floats) -> None:
        _copy(self.here, out)

    def observe(self, key: int, own: Ints, legal: Bools) -> None:
        self.key_and_status[0] = key
        _copy(own, self.own)
        _copy_rows(legal, self.legal)
        self.on_observe.call()
        _copy(self.own, own)
        _copy_rows(self.legal, legal)


@compiled
class StepCaller(NamedTuple):
    """It hands each `Step` to a Python function."""

    callback: Callback
    numbers: Ints
    actions: Ints
    rewards: Floats

    @staticmethod
    def of(function: Callable[[Step], None], players: int, callbacks: Callbacks) -> "StepCaller":
        numbers = np.zeros(5, np.int64)
        actions, rewards = np.zeros(players, np.int64), np.zeros(players)

        def receive() -> None:
            state, joint, cell, next_state, ended = numbers.tolist()
            function(Step(state, actions, joint, cell, rewards, next_state, ended == 1))

        return StepCaller(callbacks.of(receive), numbers, actions, rewards)

    def send(self, step: Step) -> None:
        numbers = self.numbers
        numbers[0], numbers[1], numbers[2] = step.state, step.joint, step.cell
        numbers[3], numbers[4] = step.next_state, step.ended
        _copy(step.actions, self.actions)
        _copy(step.rewards, self.rewards)
        self.callback.call()


@compiled
class TeamCaller(NamedTuple):
    on_act: Callback
    on_policy: Callback
    on_joint_policy: Callback
    on_update: StepCaller
    state: Ints  # (1,)
    actions: Ints
    chances: Floats
    joint_chances: Floats
    joint_q: Any  # The team's own, or 0 if it has none.

    @staticmethod
    def of(team: Any, seen: Experience, rng: Generator, callbacks: Callbacks) -> "TeamCaller":
        players = len(seen.action_counts)
        state, actions = np.zeros(1, np.int64), np.zeros(players, np.int64)
        chances = np.zeros(seen.legal.shape[1:])
        joint_chances = np.zeros(len(seen.actions_of) * hasattr(team, "joint_policy"))
        asked = state.data
        return TeamCaller(
            callbacks.of(lambda: team.act(seen, asked[0], actions, rng)),
            callbacks.of(lambda: team.policy(seen, asked[0], chances)),
            callbacks.of(lambda: team.joint_policy(seen, asked[0], joint_chances)),
            StepCaller.of(lambda step: team.update(seen, step, rng), players, callbacks),
            state,
            actions,
            chances,
            joint_chances,
            getattr(team, "joint_q", 0),
        )

    def act(self, seen: Experience, state: int, actions: Ints, rng: Generator) -> None:
        self.state[0] = state
        self.on_act.call()
        _copy(self.actions, actions)

    def update(self, seen: Experience, step: Step, rng: Generator) -> None:
        self.on_update.send(step)

    def policy(self, seen: Experience, state: int, out: Floats) -> None:
        self.state[0] = state
        _copy_rows(out, self.chances)
        self.on_policy.call()
        _copy_rows(self.chances, out)

    def joint_policy(self, seen: Experience, state: int, out: Floats) -> None:
        self.state[0] = state
        _copy(out, self.joint_chances)
        self.on_joint_policy.call()
        _copy(self.joint_chances, out)


@compiled
class RecorderCaller(NamedTuple):
    on_before: StepCaller
    on_after: StepCaller

    @staticmethod
    def of(recorder: Any, parts: Parts, callbacks: Callbacks) -> "RecorderCaller":
        seen, team, players = parts.seen, parts.team, len(parts.actions)
        return RecorderCaller(
            StepCaller.of(lambda step: recorder.before(seen, team, step), players, callbacks),
            StepCaller.of(lambda step: recorder.after(seen, team, step), players, callbacks),
        )

    def before(self, seen: Experience, team: Any, step: Step) -> None:
        self.on_before.send(step)

    def after(self, seen: Experience, team: Any, step: Step) -> None:
        self.on_after.send(step)


@kernel
def _copy(source: Any, target: Any) -> None:
    for place in range(len(source)):
        target[place] = source[place]


@kernel
def _copy_rows(source: Any, target: Any) -> None:
    for row in range(len(source)):
        _copy(source[row], target[row])
