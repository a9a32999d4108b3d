"""Choosing among a player's legal actions by their values. Ties are broken at random."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Bools, Floats
from gametools.games.spec import MAX_LENGTH
from gametools.jit import compiled, kernel
from gametools.sampling import any_of, wins_tie
from gametools.settings import Settings, setting
from gametools.tables.experience import Experience


@kernel
def best_value(values: Floats, legal: Bools) -> float:
    best = -np.inf
    for action in range(len(values)):
        value = values[action] if legal[action] else -np.inf
        best = value if value > best else best
    return best


@kernel
def leading(values: Floats, legal: Bools) -> tuple[float, float, int]:
    """The highest and second highest legal values, and the first action with the highest."""
    best, second, leader = -np.inf, -np.inf, 0
    for action in range(len(values)):
        value = values[action] if legal[action] else -np.inf
        leader = action if value > best else leader
        lower = value if value < best else best
        second = lower if lower > second else second
        best = value if value > best else best
    return best, second, leader


@kernel
def best_action(values: Floats, legal: Bools, rng: Generator) -> int:
    best, second, chosen = leading(values, legal)
    if best > second:
        return chosen
    ties = 0
    for action in range(len(values)):
        if legal[action] and values[action] == best:
            ties += 1
            chosen = action if wins_tie(ties, rng) else chosen
    return chosen


@kernel
def greedy_policy(values: Floats, legal: Bools, out: Floats) -> None:
    """Share the probability among the best actions."""
    best = best_value(values, legal)
    for action in range(len(values)):
        out[action] = 1.0 if legal[action] and values[action] == best else 0.0
    normalise(out)


@kernel
def normalise(weights: Floats) -> None:
    total = 0.0
    for action in range(len(weights)):
        total += weights[action]
    for action in range(len(weights)):
        weights[action] /= total


@kernel
def distribution(weights: Floats, legal: Bools, out: Floats) -> None:
    """`weights` scaled to sum to one, or uniform over the legal actions if they are all zero."""
    unset = best_value(weights, legal) == 0
    for action in range(len(weights)):
        out[action] = 1.0 if unset and legal[action] else weights[action]
    normalise(out)


@kernel
def faded(factor: float, steps: int) -> float:
    """What is left of 1 if it is multiplied by `factor` at each step."""
    if factor == 1:
        return 1.0
    left = math.pow(factor, float(steps))
    return left if left > 1e-100 else 0.0  # Less would underflow in what it multiplies.


def alpha_factor_setting() -> float:
    return setting(1.0, "The learning rate is multiplied by this at each step", within=(0, 1))


@compiled
class EpsilonGreedy(NamedTuple):
    """Random play at a rate that moves from `first` to `last`, straight or exponentially."""

    first: float
    last: float
    span: float
    exponential_decay: float = 0.0

    def explores(self, seen: Experience, rng: Generator) -> bool:
        if self.exponential_decay > 0:
            done = 1 - math.exp(-self.exponential_decay * seen.steps[0])
        else:
            done = min(seen.progress[0] / self.span, 1.0)
        return bool(rng.random() < self.first + done * (self.last - self.first))

    def choose(self, seen: Experience, values: Floats, legal: Bools, rng: Generator) -> int:
        return any_of(legal, rng) if self.explores(seen, rng) else best_action(values, legal, rng)


@dataclass(frozen=True)
class Exploring(Settings):
    """The settings of every learner that explores at random."""

    epsilon: float = setting(
        0.3, "Chance of a random action at first", within=(0, 1), tune=(0.05, 0.1, 0.3, 1.0)
    )
    final_epsilon: float = setting(0.0, "That chance once it has decayed", within=(0, 1))
    decay_span: float = setting(
        0.5, "Share of training over which it decays", within=(1e-9, 1), tune=(0.1, 0.25, 0.5, 0.8)
    )
    _: KW_ONLY
    exponential_decay: float = setting(
        0.0, "If above 0, it decays as exp(-this * steps), not over decay_span", within=(0, 1)
    )
    patience: int = setting(
        0, "If above 0, stop after so many steps that change no choice", within=(0, MAX_LENGTH)
    )

    @property
    def exploration(self) -> EpsilonGreedy:
        return EpsilonGreedy(
            self.epsilon, self.final_epsilon, self.decay_span, self.exponential_decay
        )
