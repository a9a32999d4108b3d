"""Regret matching: each player turns to the actions that would have paid more so far.

    regret(j, k) += Q(k, the others' actions) - Q(j, the others' actions), after playing j

For a coarse correlated equilibrium, k is drawn in proportion to its regret, summed over j. For a
correlated one, the strategy is the one that stays the same if each j hands on to each k in
proportion to regret(j, k). Only positive regrets count. In a game of one state, the joint
frequencies of play then approach that set of equilibria.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Bools, Floats, Ints
from gametools.games.joint_actions import strides_of
from gametools.games.spec import Spec
from gametools.jit import compiled
from gametools.learners.parts.choice import EpsilonGreedy, Exploring, distribution
from gametools.sampling import any_of, draw
from gametools.settings import setting
from gametools.solvers.numerics.elimination import eliminate
from gametools.tables.experience import Experience, Step
from gametools.tables.index import PerCell, PerState
from gametools.tables.joint_q import clear

# Where several strategies stay the same, so slight a pull to the last one picks among them.
_PULL, _LEAST_CHANCE = 1e-9, 1e-6


@compiled
class LoopFreeQ(NamedTuple):
    """Q(s, a) = worth + discount * stays * V(s).

    With a state's own value kept apart, a cell that is seldom played does not fall behind it.
    """

    worth: PerCell  # (cells, players) the reward, and the value of moving to another state
    stays: PerCell  # (cells,) the chance of not moving
    values: PerState  # (states, players)
    discount: float
    alpha_decay: float

    def value(self, state: int, cell: int, player: int) -> float:
        own = self.discount * self.stays[cell] * self.values[state, player]
        return float(self.worth[cell, player] + own)

    def learn(self, seen: Experience, step: Step) -> None:
        cell, state, stayed = step.cell, step.state, step.next_state == step.state
        rate = float(seen.cell_visits[cell]) ** -self.alpha_decay
        state_rate = float(seen.state_visits[state]) ** -self.alpha_decay
        self.stays[cell] += rate * (stayed - self.stays[cell])
        for player in range(len(step.actions)):
            ahead = 0.0 if stayed or step.ended else self.values[step.next_state, player]
            target = step.rewards[player] + self.discount * ahead
            self.worth[cell, player] += rate * (target - self.worth[cell, player])
            error = self.value(state, cell, player) - self.values[state, player]
            self.values[state, player] += state_rate * error


@compiled
class RegretMatchers(NamedTuple):
    table: LoopFreeQ
    regrets: PerState  # (states, players, action played, other action)
    strategies: PerState  # (states, players, max_actions)
    exploration: EpsilonGreedy
    curiosity: float
    coarse: bool
    strides: Ints
    system: Floats  # Workspace, (max_actions, max_actions + 1).
    chances: Floats  # Workspace, (max_actions,).

    def act(self, seen: Experience, state: int, actions: Ints, rng: Generator) -> None:
        curious = self.curiosity / math.sqrt(1 + seen.state_visits[state])
        for player in range(len(actions)):
            legal = seen.legal[state, player]
            if rng.random() < curious or self.exploration.explores(seen, rng):
                actions[player] = any_of(legal, rng)
            else:
                distribution(self.strategies[state, player], legal, self.chances)
                actions[player] = draw(self.chances, rng)

    def update(self, seen: Experience, step: Step, rng: Generator) -> None:
        state = step.state
        self.table.learn(seen, step)
        for player in range(len(step.actions)):
            played, regrets = step.actions[player], self.regrets[state, player]
            got = self.table.value(state, step.cell, player)
            for other in range(seen.action_counts[player]):
                cell = seen.cell_of(state, step.joint + (other - played) * self.strides[player])
                if cell >= 0:  # Nobody regrets an action that is untried.
                    regret = self.table.value(state, cell, player) - got
                    regrets[0 if self.coarse else played, other] += regret
            self.match(regrets, seen.legal[state, player], self.strategies[state, player])

    def match(self, regrets: Floats, legal: Bools, strategy: Floats) -> None:
        """With no regret, the strategy stays as it is."""
        count, total, system = len(strategy), 0.0, self.system
        for played in range(count):
            for other in range(count):
                total += max(regrets[played, other], 0.0)
        if total == 0:
            return
        if self.coarse:
            for action in range(count):
                strategy[action] = max(regrets[0, action], 0.0) / total
            return
        clear(system)
        distribution(strategy, legal, self.chances)
        for played in range(count):
            system[played, played] += _PULL
            system[played, count] = _PULL * self.chances[played]
            for other in range(count):
                handed = max(regrets[played, other], 0.0) / total
                system[played, played] += handed
                system[other, played] -= handed
        eliminate(system)
        for action in range(count):
            chance = system[action, count]
            strategy[action] = chance if chance > _LEAST_CHANCE else 0.0

    def policy(self, seen: Experience, state: int, out: Floats) -> None:
        for player in range(len(out)):
            distribution(self.strategies[state, player], seen.legal[state, player], out[player])


@dataclass(frozen=True)
class RegretMatching(Exploring):
    """Each player turns to what they regret not playing. Average play nears an equilibrium."""

    decentralised: ClassVar[bool] = True

    epsilon: float = setting(
        0.0, "Chance of a random action at first", within=(0, 1), tune=(0.0, 0.1, 0.3, 1.0)
    )
    equilibrium: str = setting(
        "correlated", "The kind that average play approaches", choices=("correlated", "coarse")
    )
    curiosity: float = setting(
        1.0,
        "An action is also random with the chance this / sqrt(visits to the state)",
        within=(0, math.inf),
        tune=(0.3, 1.0, 3.0),
    )
    alpha_decay: float = setting(
        0.6, "The learning rate is 1 / visits ** this", within=(0, 1), tune=(0.3, 0.6, 1.0)
    )

    def start(self, spec: Spec) -> RegretMatchers:
        players, actions = spec.action_table
        worth, values = np.zeros((1, players)), np.zeros((1, players))
        return RegretMatchers(
            table=LoopFreeQ(worth, np.zeros(1), values, spec.discount, self.alpha_decay),
            regrets=np.zeros((1, players, actions, actions)),
            strategies=np.zeros((1, players, actions)),
            exploration=self.exploration,
            curiosity=self.curiosity,
            coarse=self.equilibrium == "coarse",
            strides=strides_of(spec.shape),
            system=np.zeros((actions, actions + 1)),
            chances=np.zeros(actions),
        )


NAMED = {"regret-matching": RegretMatching()}
