"""The CoopE of a stage game whose players share one payoff, and have every action."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Bools, Floats
from gametools.jit import compiled
from gametools.sampling import wins_tie


@compiled
class SharedBest(NamedTuple):
    """What `stage_coope` chooses there, in one pass over one player's payoffs."""

    def evaluate(
        self, payoffs: Floats, legal: Bools, joint: Floats, values: Floats, rng: Generator
    ) -> None:
        chosen, highest, ties = 0, -np.inf, 0
        for cell in range(len(joint)):
            joint[cell] = 0.0
            if payoffs[0, cell] > highest:
                chosen, highest, ties = cell, payoffs[0, cell], 1
            elif payoffs[0, cell] == highest:
                ties += 1
                chosen = cell if wins_tie(ties, rng) else chosen
        joint[chosen] = 1.0
        for player in range(len(values)):
            values[player] = payoffs[player, chosen]
