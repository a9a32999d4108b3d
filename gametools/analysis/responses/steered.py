"""A response that steers towards observations that pay, as where actions move a body.

There one action adds little to a return that the start mostly decides, and fitted values lose it in
their noise. Its effect on the next observation is plain, and so is each observation's reward.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gametools.analysis.responses.fitted import best_switch
from gametools.analysis.responses.log import Choices, Log
from gametools.analysis.responses.regression import Features, Ridge
from gametools.arrays import Floats
from gametools.games.policy.answers import Chances
from gametools.simulation.play.moves import Response, Sight

_MOST_ROWS = 20_000
_FURTHEST = 16  # Choices. A linear model's errors grow with each.
# So much of an episode's mean is set aside in fitting rewards, since its start's luck is in it.
_SHARED = 0.8
_FAINTEST = 1e-5  # A direction in which the inputs vary less is only rounding.


@dataclass
class SteeredResponse(Response):
    """It takes the action after which the player's policy would drift to the best reward."""

    log: Log
    player: int
    drifts: Floats  # (actions, inputs, inputs) from an observation and a 1, to a later one.
    features: Features
    weights: Floats  # (features,) of the reward on reaching an observation.
    kind = "to steer towards rewards"

    def choose(self, sight: Sight) -> Chances:
        later = np.append(self.log.numbers(sight), 1) @ self.drifts
        return best_switch(self.features.of(later) @ self.weights, sight, 0.0)


def steered_responses(log: Log, rows: Choices, rng: np.random.Generator) -> list[Response]:
    """One, or none if no choice ever led to another."""
    rows = Choices._make(column[-_MOST_ROWS:] for column in rows)
    if not len(at := np.flatnonzero(rows.onward)):
        return []
    inputs = np.column_stack([log.all_numbers()[rows.views], np.ones(len(rows.views))])
    sizes, changes = np.abs(inputs).max(axis=0), np.diff(inputs, axis=0)
    sizes[sizes == 0] = 1
    moves = np.tile(np.eye(len(sizes)), (log.count, 1, 1))
    for action, move in enumerate(moves):
        own = at[rows.actions[at] == action]
        move += np.linalg.lstsq(inputs[own] / sizes, changes[own], _FAINTEST)[0] / sizes[:, None]
    usual = np.tensordot(rows.usual.mean(axis=0), moves, 1)
    ahead = min(int(rows.steps.mean()), _FURTHEST)  # As far as the end is, on average.
    features = Features.fitting(inputs, log.count, rng)
    table = pd.DataFrame(np.column_stack([features.of(inputs[at + 1]), rows.rewards[at]]))
    table -= table.mean()
    within = (table - _SHARED * table.groupby(rows.episodes[at]).transform("mean")).to_numpy()
    weights = Ridge(within[:, :-1]).fit(within[:, -1])
    drifts = moves @ np.linalg.matrix_power(usual, ahead)
    return [SteeredResponse(log, log.player, drifts, features, weights)]
