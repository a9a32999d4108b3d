"""The test that every answer must pass: no best response gains more than the search may be off.

This is the accuracy that the search promises. `negligible.py` says when a gain matters.
"""

import copy

import numpy as np

from gametools.arrays import Floats
from gametools.games.joint_actions import joint_product
from gametools.games.markov import MarkovGame
from gametools.solvers.markov.best_response import solve_best_response
from gametools.solvers.markov.equilibria.result import MarkovEquilibrium
from gametools.solvers.markov.equilibria.slots import by_player
from gametools.solvers.markov.policy_evaluation import policy_values, smallest_rewards

_MOST_GAIN = 1e-8  # As a share of the rewards that the player gets in one step,
_ROUNDING = 1e-11  # or of their value, if that is more.


def certified(model: MarkovGame, policy: Floats) -> MarkovEquilibrium | None:
    """A (states, slots) policy as an equilibrium, or None if some player can gain in some state."""
    own = by_player(model, policy)
    joint = joint_product(own)
    values = policy_values(model, joint)
    responses = [solve_best_response(model, joint, k, value) for k, value in enumerate(values.T)]
    gains = np.stack([response.values for response in responses], axis=1) - values

    share = max(_MOST_GAIN * (1 - model.discount), _ROUNDING)
    floors = smallest_rewards(model.rewards)
    if not (gains <= share * np.maximum(abs(values), floors)).all():
        # Rewards that cancel leave a small value with the rounding of large ones.
        unsigned = copy.copy(model)
        unsigned.rewards = abs(model.rewards)
        if not (gains <= share * np.maximum(policy_values(unsigned, joint), floors)).all():
            return None
    return MarkovEquilibrium(model=model, policy=own, values=values, regret=float(gains.max()))
