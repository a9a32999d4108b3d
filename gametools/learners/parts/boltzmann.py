"""Boltzmann exploration: each legal action is drawn in proportion to exp(value / temperature)."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Bools, Floats
from gametools.errors import InputError
from gametools.games.spec import Spec
from gametools.jit import compiled
from gametools.learners.parts.choice import EpsilonGreedy, Exploring, best_action, faded, leading
from gametools.sampling import any_of, at_share
from gametools.settings import setting
from gametools.tables.experience import Experience

TEMPERATURES = 0.02, 0.05, 0.1, 0.2


@compiled
class Boltzmann(NamedTuple):
    """A random action now and then, and otherwise a Boltzmann draw, which at 0 is greedy."""

    random_play: EpsilonGreedy
    temperature: float
    weights: Floats  # Workspace, (max_actions,).
    final_temperature: float = 0.0
    factor: float = 1.0

    def choose(self, seen: Experience, values: Floats, legal: Bools, rng: Generator) -> int:
        if self.explores(seen, rng):
            return any_of(legal, rng)
        temperature = self.temperature
        if self.factor < 1:
            left = faded(self.factor, seen.steps[0])
            temperature = left * temperature + (1 - left) * self.final_temperature
        if temperature == 0:
            return best_action(values, legal, rng)
        best, second, leader = leading(values, legal)
        # Most draws fall on the leader even if each rival weighs (1 + gap / 8) ** -8, a bound on
        # exp(-gap). They need no exponentials.
        share, odds = rng.random(), 1 + min((best - second) / (8 * temperature), 1e3)
        for _ in range(3):
            odds *= odds
        if min(share, 1 - share) * odds > len(values) - 1:
            return leader
        for action in range(len(values)):
            shortfall = (best - values[action]) / temperature
            self.weights[action] = math.exp(-shortfall) if legal[action] else 0.0
        return at_share(self.weights, share)

    def explores(self, seen: Experience, rng: Generator) -> bool:
        ever = self.random_play.first > 0 or self.random_play.last > 0
        return ever and self.random_play.explores(seen, rng)


@dataclass(frozen=True)
class SoftExploring(Exploring):
    """The settings of a learner that can explore at random, by Boltzmann draws, or both."""

    epsilon: float = setting(
        0.3, "Chance of a random action at first", within=(0, 1), tune=(0.0, 0.1, 0.3, 1.0)
    )
    temperature: float = setting(
        0.0,
        "Of the Boltzmann draw, in units of reward; 0 is greedy",
        within=(0, math.inf),
        tune=(0.0, *TEMPERATURES),
    )
    _: KW_ONLY
    temperature_factor: float = setting(
        1.0, "Its gap to final_temperature is multiplied by this at each step", within=(0, 1)
    )
    final_temperature: float = setting(
        0.0, "What the temperature then tends to", within=(0, math.inf)
    )

    def boltzmann(self, spec: Spec) -> Boltzmann:
        if self.final_temperature and self.temperature_factor == 1:
            raise InputError("final_temperature needs a temperature_factor below 1.")
        cooling = self.final_temperature, self.temperature_factor
        return Boltzmann(self.exploration, self.temperature, np.zeros(max(spec.shape)), *cooling)
