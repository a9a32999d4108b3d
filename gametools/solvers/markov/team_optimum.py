"""Best play in a Markov game whose players share one reward, by policy iteration."""

import numpy as np

from gametools.arrays import Floats
from gametools.games.markov import MarkovGame
from gametools.solvers.markov.policy_evaluation import quickest
from gametools.solvers.markov.policy_iteration import Choices


@np.errstate(under="ignore")
def team_optimum(model: MarkovGame, joint: Floats) -> Floats:
    """A best policy (states, a1, ..., an), found by improving on the checked policy `joint`."""
    rewards, ended = model.rewards[:, 0].reshape(len(model), -1), model.terminal[:, None]
    told, legal = np.where(ended[:, None], 0.0, 1.0), model.playable | ended
    team = Choices(
        quickest(model.transitions), rewards, abs(rewards), model.discount, 0, told, legal
    )
    return team.improved(joint.reshape(len(model), 1, -1))[0].reshape(joint.shape)
