"""Independent and hysteretic Q-learning: each player sees only their own observation and action.

    error = r + discount * max Q(o', .) - Q(o, a);  Q(o, a) += rate * error

Independent Q is equation 1 (RLI) of Gu, Zhong and Zhang (2003). Hysteretic Q uses a smaller rate
when the error is negative, and so forgives what the others' exploration costs.
"""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Floats, Ints
from gametools.games.spec import Spec
from gametools.jit import compiled
from gametools.learners.parts.boltzmann import Boltzmann, SoftExploring
from gametools.learners.parts.choice import alpha_factor_setting, best_value, faded, greedy_policy
from gametools.settings import setting
from gametools.tables.experience import Experience, Step
from gametools.tables.index import IntsPerObservation, PerObservation

UNIFORM_PLAY = "uniform-play"


def initial_setting() -> float | str:
    """The setting `initial` of a learner that has an `ActionQ`."""
    return setting(0.0, "What each Q-value starts at", choices=(UNIFORM_PLAY,))


@compiled
class ActionQ(NamedTuple):
    """Q_i(player i's own observation, own action)."""

    q: PerObservation  # (observations, players, max_actions)
    discount: float
    from_uniform_play: bool = False  # If so, training first fills `q` from the scenario's rewards.

    @staticmethod
    def empty(spec: Spec, initial: float | str = 0.0) -> "ActionQ":
        later = initial == UNIFORM_PLAY
        q = np.full((1, *spec.action_table), 0.0 if later else initial)
        return ActionQ(q, spec.discount, later)

    def best(self, seen: Experience, state: int, player: int) -> float:
        return best_value(self.q[seen.own[state, player], player], seen.legal[state, player])

    def learn(self, seen: Experience, step: Step, player: int, up: float, down: float) -> None:
        """Move the played action's value toward its target, at one rate up and another down."""
        ahead = 0.0 if step.ended else self.discount * self.best(seen, step.next_state, player)
        values, action = self.q[seen.own[step.state, player], player], step.actions[player]
        error = step.rewards[player] + ahead - values[action]
        values[action] += (up if error > 0 else down) * error


@compiled
class IndependentLearners(NamedTuple):
    table: ActionQ
    exploration: Boltzmann
    rate_up: float
    rate_down: float
    rate_factor: float = 1.0

    def act(self, seen: Experience, state: int, actions: Ints, rng: Generator) -> None:
        for player in range(len(actions)):
            values = self.table.q[seen.own[state, player], player]
            actions[player] = self.exploration.choose(seen, values, seen.legal[state, player], rng)

    def update(self, seen: Experience, step: Step, rng: Generator) -> None:
        left = faded(self.rate_factor, seen.steps[0] - 1)
        for player in range(len(step.actions)):
            self.table.learn(seen, step, player, left * self.rate_up, left * self.rate_down)

    def policy(self, seen: Experience, state: int, out: Floats) -> None:
        for player in range(len(out)):
            values = self.table.q[seen.own[state, player], player]
            greedy_policy(values, seen.legal[state, player], out[player])


@compiled
class SlowingLearners(NamedTuple):
    """Independent learners whose rates fall with each player's visits to an own action."""

    steady: IndependentLearners
    visits: IntsPerObservation  # The shape of Q.
    decay: float

    def act(self, seen: Experience, state: int, actions: Ints, rng: Generator) -> None:
        self.steady.act(seen, state, actions, rng)

    def update(self, seen: Experience, step: Step, rng: Generator) -> None:
        team, left = self.steady, faded(self.steady.rate_factor, seen.steps[0] - 1)
        for player in range(len(step.actions)):
            visits, action = self.visits[seen.own[step.state, player], player], step.actions[player]
            visits[action] += 1
            slowing = float(visits[action]) ** self.decay
            up, down = left * team.rate_up / slowing, left * team.rate_down / slowing
            team.table.learn(seen, step, player, up, down)

    def policy(self, seen: Experience, state: int, out: Floats) -> None:
        self.steady.policy(seen, state, out)


@dataclass(frozen=True)
class IndependentQ(SoftExploring):
    """Each player runs Q-learning alone, on their own observation and action."""

    decentralised: ClassVar[bool] = True

    alpha: float = setting(0.1, "Learning rate", within=(0, 1), tune=(0.05, 0.1, 0.3, 0.5, 0.9))
    alpha_decay: float = setting(0.0, "The rate is alpha / visits ** this", within=(0, 1))
    _: KW_ONLY
    initial: float | str = initial_setting()
    alpha_factor: float = alpha_factor_setting()

    def start(self, spec: Spec) -> IndependentLearners | SlowingLearners:
        table = ActionQ.empty(spec, self.initial)
        rates = self.alpha, self._rate_down, self.alpha_factor
        team = IndependentLearners(table, self.boltzmann(spec), *rates)
        if self.alpha_decay == 0:
            return team
        return SlowingLearners(team, np.zeros(table.q.shape, np.int64), self.alpha_decay)

    @property
    def _rate_down(self) -> float:
        return self.alpha


@dataclass(frozen=True)
class HystereticQ(IndependentQ):
    """Independent Q-learning that lowers its values more slowly than it raises them."""

    epsilon: float = setting(
        1.0, "Chance of a random action at first", within=(0, 1), tune=(0.0, 0.1, 0.3, 1.0)
    )
    beta: float = setting(
        0.01, "Learning rate after a disappointment", within=(0, 1), tune=(0.001, 0.01, 0.05)
    )

    @property
    def _rate_down(self) -> float:
        return self.beta


NAMED = {"independent-q": IndependentQ(), "hysteretic-q": HystereticQ()}
