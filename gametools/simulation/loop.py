"""The one training loop."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Floats, Ints
from gametools.games.spec import CUT, ENDED, RUNNING
from gametools.jit import compiled, kernel, short_loops
from gametools.jit.intrinsics import unsigned
from gametools.scenarios.api import World
from gametools.simulation.recorders.api import Recorder
from gametools.simulation.recorders.episodes import EpisodeLog
from gametools.tables.experience import Experience, Step


@compiled
class Parts(NamedTuple):
    """Everything that changes during a run."""

    team: Any  # A Team with a `joint_q`.
    world: World
    recorder: Recorder
    seen: Experience
    log: EpisodeLog
    state: Ints  # (1,) the state that play is in, or -1 between episodes
    actions: Ints  # Workspace.
    rewards: Floats
    team_rng: Generator
    world_rng: Generator
    checked: bool  # Whether a user's compiled code takes part, whose answers may be anything.


@short_loops
def train(parts: Parts, last_step: int, last_episode: int, length: int, by_steps: bool) -> None:
    """Play until `last_step` or `last_episode` is reached, or until a table must grow.

    `length` is that of the whole training: in steps if `by_steps`, and otherwise in episodes.
    Nothing is returned, since Ctrl-C would lose it: the position is kept in `parts`.
    """
    team, world, recorder = parts.team, parts.world, parts.recorder
    seen, log, actions, rewards = parts.seen, parts.log, parts.actions, parts.rewards
    team_rng, world_rng, checked = parts.team_rng, parts.world_rng, parts.checked
    state, crowded = parts.state[0], seen.states.crowded
    while seen.steps[0] < last_step and log.finished() < last_episode and not crowded[0]:
        if state < 0:
            state = seen.meet(world, world.reset(world_rng))
        state = unsigned(state)
        seen.progress[0] = (seen.steps[0] if by_steps else log.finished()) / length
        team.act(seen, state, actions, team_rng)
        if checked:
            _check_actions(seen, state, actions)
        key, status = world.step(actions, rewards, world_rng)
        if checked:
            _check_step(rewards, status)
        status = log.add(rewards, status)
        next_state = -1 if status == ENDED else seen.move(world, state, key)
        joint = unsigned(seen.number(actions))
        cell = unsigned(seen.visit(state, joint))
        step = Step(state, actions, joint, cell, rewards, next_state, status == ENDED)
        recorder.before(seen, team, step)
        team.update(seen, step, team_rng)
        recorder.after(seen, team, step)
        state = parts.state[0] = next_state if status == RUNNING else -1


@kernel
def _check_actions(seen: Experience, state: int, actions: Ints) -> None:
    for player in range(len(actions)):
        action = actions[player]
        if not (0 <= action < seen.action_counts[player] and seen.legal[state, player, action]):
            raise IndexError("an action was played that is not legal")


@kernel
def _check_step(rewards: Floats, status: int) -> None:
    if not RUNNING <= status <= CUT:
        raise IndexError("a step's status is not RUNNING, ENDED or CUT")
    for player in range(len(rewards)):
        if not np.isfinite(rewards[player]):
            raise IndexError("a reward is not finite")
