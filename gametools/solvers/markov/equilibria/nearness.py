"""How far one policy is from another."""

from collections.abc import Sequence

import numpy as np

from gametools.arrays import Floats
from gametools.games.joint_actions import joint_product
from gametools.games.markov import MarkovGame
from gametools.solvers.markov.chains import episode_visits
from gametools.solvers.markov.policy_evaluation import markov_chain

_STEPS = 100
_ROUNDING = 1e-9
_UNVISITED = 1e-6  # The weight of all states together, which settles ties.


def differences(joint: Floats, policy: Sequence[Floats]) -> Floats:
    """(states,): the share of a joint policy's play that must move for it to be this policy."""
    gaps = abs(joint - joint_product(policy)).reshape(len(joint), -1).sum(axis=1) / 2
    return np.where(gaps > _ROUNDING, gaps, 0.0)


def distance(joint: Floats, policy: Sequence[Floats], shares: Floats) -> float:
    """The mean of `differences`, by the states' shares of play. Unvisited states settle ties."""
    gaps = differences(joint, policy)
    return float(shares @ gaps + _UNVISITED * gaps.mean())


def early_shares(model: MarkovGame, joint: Floats) -> Floats:
    """(states,): each one's share of the first hundred steps."""
    visits = episode_visits(markov_chain(model, joint), model.start, _STEPS) * ~model.terminal
    return np.asarray(visits / visits.sum())
