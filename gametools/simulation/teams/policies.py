"""Reading a team's policy in many states."""

from typing import Any, NamedTuple

import numpy as np

from gametools.arrays import Floats, Ints
from gametools.jit import native, short_loops, worth_starting
from gametools.tables.experience import Experience


class Learned(NamedTuple):
    """All that a policy depends on."""

    team: Any
    seen: Experience


def policy_of(team: Any, seen: Experience, states: Ints) -> Floats:
    """(states, players, max_actions): how each player would play with exploration off."""
    out = np.zeros((len(states), *seen.legal.shape[1:]))
    native(read_policies, when=is_large(seen, states))(team, seen, np.array(states, np.int64), out)
    return out


def joint_policy_of(team: Any, seen: Experience, states: Ints) -> Floats:
    """(states, joint actions), for a team whose play is correlated."""
    out = np.zeros((len(states), len(seen.actions_of)))
    read = native(read_joint_policies, when=is_large(seen, states))
    read(team, seen, np.array(states, np.int64), out)
    return out


def is_large(seen: Experience, states: Ints) -> bool:
    """Whether to read these states with compiled code, even after a run that needed none."""
    return worth_starting("first checkpoints", len(states) * len(seen.actions_of))


@short_loops
def read_policies(team: Any, seen: Experience, states: Ints, out: Floats) -> None:
    for k in range(len(states)):
        team.policy(seen, states[k], out[k])


@short_loops
def read_joint_policies(team: Any, seen: Experience, states: Ints, out: Floats) -> None:
    for k in range(len(states)):
        team.joint_policy(seen, states[k], out[k])
