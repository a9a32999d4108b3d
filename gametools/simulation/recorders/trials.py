"""Greedy trials between learning steps, with their own environment and random stream."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.errors import InputError
from gametools.games.spec import ENDED, RUNNING
from gametools.jit import compiled
from gametools.sampling import draw
from gametools.scenarios.api import World
from gametools.simulation.recorders.api import Setup
from gametools.tables.experience import Experience, Step
from gametools.tables.joint_q import clear

MAX_TRIALS = 10**7
_SLOTS = 16  # Nothing is learned in a trial, so it remembers the policies of this many states.


@compiled
class IndependentDraw(NamedTuple):
    policies: Floats  # (slots, players, max_actions)

    def read(self, seen: Experience, team: Any, state: int, slot: int) -> None:
        clear(self.policies[slot])
        team.policy(seen, state, self.policies[slot])

    def play(self, seen: Experience, slot: int, actions: Ints, rng: Generator) -> None:
        for player in range(len(actions)):
            actions[player] = draw(self.policies[slot, player], rng)


@compiled
class JointDraw(NamedTuple):
    policies: Floats  # (slots, 1, joint actions)

    def read(self, seen: Experience, team: Any, state: int, slot: int) -> None:
        clear(self.policies[slot])
        team.joint_policy(seen, state, self.policies[slot, 0])

    def play(self, seen: Experience, slot: int, actions: Ints, rng: Generator) -> None:
        joint = draw(self.policies[slot, 0], rng)
        for player in range(len(actions)):
            actions[player] = seen.actions_of[joint, player]


@compiled
class Trials(NamedTuple):
    """Plays one episode with exploration off after each `every` steps of learning."""

    world: World
    greedy: IndependentDraw | JointDraw
    remembered: Ints  # (slots,) the state whose policy each holds, or -1
    rng: Generator
    lengths: Ints
    statuses: Ints
    returns: Floats
    actions: Ints  # Workspace.
    rewards: Floats
    every: int
    max_steps: int

    @staticmethod
    def of(setup: Setup) -> "Trials":
        spec, players = setup.spec, len(setup.spec.shape)
        if (count := spec.most_steps // spec.trial_every) > MAX_TRIALS:
            raise InputError(f"{count:,} trials are past the limit of {MAX_TRIALS:,}.")
        greedy: IndependentDraw | JointDraw
        greedy = IndependentDraw(np.zeros((_SLOTS, *spec.action_table)))
        if hasattr(setup.team, "joint_policy"):
            greedy = JointDraw(np.zeros((_SLOTS, 1, spec.joint_count)))
        return Trials(
            world=setup.scenario.start(),
            greedy=greedy,
            remembered=np.full(_SLOTS, -1),
            rng=setup.rng,
            lengths=np.zeros(count, np.int64),
            statuses=np.zeros(count, np.int64),
            returns=np.zeros((count, players)),
            actions=np.zeros(players, np.int64),
            rewards=np.zeros(players),
            every=spec.trial_every,
            max_steps=spec.max_steps,
        )

    def before(self, seen: Experience, team: Any, step: Step) -> None:
        pass

    def after(self, seen: Experience, team: Any, step: Step) -> None:
        if seen.steps[0] % self.every:
            return
        trial = seen.steps[0] // self.every - 1
        for slot in range(_SLOTS):
            self.remembered[slot] = -1
        key, status = self.world.reset(self.rng), RUNNING
        while status == RUNNING and self.lengths[trial] < self.max_steps:
            state = seen.meet(self.world, key)
            slot = state % _SLOTS
            if self.remembered[slot] != state:
                self.remembered[slot] = state
                self.greedy.read(seen, team, state, slot)
            self.greedy.play(seen, slot, self.actions, self.rng)
            key, status = self.world.step(self.actions, self.rewards, self.rng)
            self.lengths[trial] += 1
            for player in range(len(self.rewards)):
                self.returns[trial, player] += self.rewards[player]
        self.statuses[trial] = status

    def checkpoint(self, seen: Experience, team: Any, number: int) -> None:
        pass

    def records(self, seen: Experience, team: Any, states: Ints) -> dict[str, Array]:
        done = slice(seen.steps[0] // self.every)
        ended: Bools = self.statuses[done] == ENDED
        return {
            "trials.lengths": self.lengths[done],
            "trials.ended": ended,
            "trials.returns": self.returns[done],
        }
