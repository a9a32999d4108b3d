"""Every history of an OpenSpiel game, for exact answers under imperfect information."""

import math
from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

import numpy as np

from gametools.arrays import Floats, Ints
from gametools.scenarios.adapters.environment import Turn
from gametools.scenarios.adapters.openspiel_play import (
    legal_actions,
    legal_joint_actions,
    past_chance,
    played,
)

MOST_BRANCHES = 300_000
_PROBES, _DOUBT = 8, 10


class Tree(NamedTuple):
    """A *branch* is a decision's joint action, and then chance. Parents come before children."""

    turns: list[Turn]  # Of each decision.
    depths: Ints  # (decisions,) from 0
    arrivals: Ints  # (decisions,) the branch that leads to each
    parents: Ints  # (branches,) the decision, or -1 for a start
    actions: Ints  # (branches, players)
    chances: Floats  # (branches,)
    rewards: Floats  # (branches, players)
    is_cut: bool  # Whether some history goes on past the deepest decision.


def tree_of(game: Any, turn_at: Callable[[Any], Turn], most_steps: int) -> Tree | None:
    """None if it has more than `MOST_BRANCHES`."""
    start, players = game.new_initial_state(), game.num_players()
    if any(
        _guessed_size(start, most_steps, Random(k)) > _DOUBT * MOST_BRANCHES for k in range(_PROBES)
    ):
        return None
    decisions: list[tuple[Any, int, int]] = []
    branches: list[tuple[Any, ...]] = []
    is_cut = False

    def add(state: Any, parent: int, actions: tuple[int, ...], depth: int) -> bool:
        nonlocal is_cut
        for reached, chance in past_chance(state):
            if not reached.is_terminal():
                is_cut |= depth == most_steps
                decisions.extend([(reached, depth, len(branches))] * (depth < most_steps))
            paid = reached.rewards() if depth else [0.0] * players
            branches.append((parent, actions, chance, paid))
            if len(branches) > MOST_BRANCHES:
                return False
        return True

    if not add(start, -1, (0,) * players, 0):
        return None
    for number, (state, depth, _) in enumerate(decisions):  # It grows as it is read.
        for actions in legal_joint_actions(state):
            if not add(played(state, actions), number, actions, depth + 1):
                return None
    states, depths, arrivals = zip(*decisions, strict=True)
    parents, taken, chances, rewards = map(np.array, zip(*branches, strict=True))
    turns = list(map(turn_at, states))
    return Tree(
        turns, np.array(depths), np.array(arrivals), parents, taken, chances, rewards, is_cut
    )


def _guessed_size(state: Any, most_steps: int, luck: Random) -> float:
    """Knuth's estimate, from the branching along one random history. It spares a vain walk."""
    size, steps = 1.0, 0
    while not state.is_terminal() and steps < most_steps and size <= _DOUBT * MOST_BRANCHES:
        if state.is_chance_node():
            outcomes = state.chance_outcomes()
            size, state = size * len(outcomes), state.child(luck.choice(outcomes)[0])
        else:
            legal = legal_actions(state)
            size, steps = size * math.prod(len(own) or 1 for own in legal), steps + 1
            state = played(state, [luck.choice(own or [0]) for own in legal])
    return size
