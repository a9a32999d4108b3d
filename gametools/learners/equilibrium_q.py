"""Joint-action Q-learning with a stage solver: Nash-Q, minimax-Q, friend-Q and correlated-Q.

    Q_i(s, a) += rate * (r_i + discount * V_i(s') - Q_i(s, a))

V(s') is what the solver makes of the stage game Q(s'). Everyone sees all actions and rewards, and
so holds the same tables and selects the same solution. A state's solution is kept until its game
changes.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import AddedFloats, Array, Floats, Ints
from gametools.errors import InputError
from gametools.games.spec import Spec
from gametools.jit import compiled, kernel
from gametools.learners.parts.choice import (
    EpsilonGreedy,
    Exploring,
    alpha_factor_setting,
    distribution,
    faded,
    normalise,
)
from gametools.sampling import any_of, draw
from gametools.settings import setting
from gametools.solvers.stage_correlated import stage_correlated
from gametools.solvers.stage_minimax import stage_minimax
from gametools.solvers.stage_values import (
    NASH_RULES,
    ExpectedValue,
    FriendValue,
    MaximinValue,
    ValueRule,
    stage_nash,
)
from gametools.tables.experience import Experience, Step
from gametools.tables.index import PerState
from gametools.tables.joint_q import CellQ, clear


@compiled
class SolvedBackup(NamedTuple):
    """The update of Q, and the value that the solver last gave each state."""

    concept: ValueRule
    values: PerState  # (states, players)
    alpha: float
    alpha_decay: float
    discount: float
    payoffs: Floats  # Workspace, (players, joint actions).
    floor: AddedFloats  # (1,) the size of the smallest reward so far, shared with the solver
    alpha_factor: float = 1.0

    def learn(self, table: CellQ, seen: Experience, step: Step) -> bool:
        """Back up one step, and say whether that changed the stage game."""
        rate = self.alpha / float(seen.cell_visits[step.cell]) ** self.alpha_decay
        rate *= faded(self.alpha_factor, seen.steps[0] - 1)
        changed = False
        for player in range(len(step.actions)):
            ahead = 0.0 if step.ended else self.discount * self.values[step.next_state, player]
            if step.rewards[player] != 0:
                self.floor[0] = min(self.floor[0], abs(step.rewards[player]))
            before = table.q[step.cell, player]
            table.learn(step, player, ahead, rate)
            changed |= table.q[step.cell, player] != before
        return changed

    def solve(
        self, table: CellQ, seen: Experience, state: int, solution: Floats, rng: Generator
    ) -> None:
        """Write the state's solution, a chance for each joint action, and keep its values."""
        table.fill(seen, state, self.payoffs)
        self.concept.evaluate(self.payoffs, seen.legal[state], solution, self.values[state], rng)


@kernel
def _marginals(seen: Experience, solution: Floats, out: Floats) -> None:
    clear(out)
    for joint in range(len(solution)):
        if solution[joint] > 0:
            for player in range(len(out)):
                out[player, seen.actions_of[joint, player]] += solution[joint]


@kernel
def _is_solved(chances: Floats) -> bool:
    """Whether a solution was stored. Until a state's game first changes, play is uniform."""
    solved = False
    for index in range(len(chances)):
        solved |= chances[index] > 0
    return solved


@compiled
class SolvingTeam(NamedTuple):
    """Players who each draw an action from their own part of the solution."""

    joint_q: CellQ
    backup: SolvedBackup
    exploration: EpsilonGreedy
    strategies: PerState  # (states, players, max_actions)
    solution: Floats  # Workspace, (joint actions,).

    def act(self, seen: Experience, state: int, actions: Ints, rng: Generator) -> None:
        for player in range(len(actions)):
            own = self.strategies[state, player]
            if _is_solved(own) and not self.exploration.explores(seen, rng):
                actions[player] = draw(own, rng)
            else:
                actions[player] = any_of(seen.legal[state, player], rng)

    def update(self, seen: Experience, step: Step, rng: Generator) -> None:
        if self.backup.learn(self.joint_q, seen, step):
            self.backup.solve(self.joint_q, seen, step.state, self.solution, rng)
            _marginals(seen, self.solution, self.strategies[step.state])

    def policy(self, seen: Experience, state: int, out: Floats) -> None:
        for player in range(len(out)):
            distribution(self.strategies[state, player], seen.legal[state, player], out[player])

    def details(self, seen: Experience, states: Ints) -> dict[str, Array]:
        return {"values": self.backup.values[states]}


@compiled
class CorrelatedTeam(NamedTuple):
    """Players who follow one draw of a joint action, unless they explore."""

    joint_q: CellQ
    backup: SolvedBackup
    exploration: EpsilonGreedy
    solutions: PerState  # (states, joint actions)

    def act(self, seen: Experience, state: int, actions: Ints, rng: Generator) -> None:
        solved, joint = _is_solved(self.solutions[state]), draw(self.solutions[state], rng)
        for player in range(len(actions)):
            if solved and not self.exploration.explores(seen, rng):
                actions[player] = seen.actions_of[joint, player]
            else:
                actions[player] = any_of(seen.legal[state, player], rng)

    def update(self, seen: Experience, step: Step, rng: Generator) -> None:
        if self.backup.learn(self.joint_q, seen, step):
            self.backup.solve(self.joint_q, seen, step.state, self.solutions[step.state], rng)

    def policy(self, seen: Experience, state: int, out: Floats) -> None:
        _marginals(seen, self.solutions[state], out)
        for player in range(len(out)):
            distribution(out[player], seen.legal[state, player], out[player])

    def joint_policy(self, seen: Experience, state: int, out: Floats) -> None:
        solved = _is_solved(self.solutions[state])
        for joint in range(len(out)):
            out[joint] = self.solutions[state, joint] if solved else seen.is_legal(state, joint)
        normalise(out)

    def details(self, seen: Experience, states: Ints) -> dict[str, Array]:
        return {"values": self.backup.values[states]}


@dataclass(frozen=True)
class EquilibriumQ(Exploring):
    """The settings of every such learner. The learning rate is alpha / visits ** alpha_decay."""

    epsilon: float = setting(
        1.0, "Chance of a random action at first", within=(0, 1), tune=(0.05, 0.1, 0.3, 1.0)
    )
    alpha: float = setting(
        1.0, "Learning rate at a joint action's first visit", within=(0, 1), tune=(0.1, 0.5, 1.0)
    )
    alpha_decay: float = setting(
        0.6, "The rate is alpha / visits ** this", within=(0, 1), tune=(0.0, 0.3, 0.6, 1.0)
    )
    _: KW_ONLY
    alpha_factor: float = alpha_factor_setting()

    def _backup(self, spec: Spec, concept: Callable[[Floats], ValueRule]) -> SolvedBackup:
        players = len(spec.shape)
        floor = np.full(1, np.inf)
        return SolvedBackup(
            concept=concept(floor),
            values=np.zeros((1, players)),
            alpha=self.alpha,
            alpha_decay=self.alpha_decay,
            discount=spec.discount,
            payoffs=np.zeros((players, spec.joint_count)),
            floor=floor,
            alpha_factor=self.alpha_factor,
        )

    def _team(self, spec: Spec, concept: Callable[[Floats], ValueRule]) -> SolvingTeam:
        return SolvingTeam(
            joint_q=CellQ.empty(spec),
            backup=self._backup(spec, concept),
            exploration=self.exploration,
            strategies=np.zeros((1, *spec.action_table)),
            solution=np.zeros(spec.joint_count),
        )


@dataclass(frozen=True)
class NashQ(EquilibriumQ):
    """Players count on, and play, one Nash equilibrium of each stage game."""

    selection: str = setting("welfare", "Which equilibrium, of several", choices=NASH_RULES)

    def start(self, spec: Spec) -> SolvingTeam:
        return self._team(
            spec, lambda floor: ExpectedValue(stage_nash(spec.shape, self.selection, floor))
        )


@dataclass(frozen=True)
class MinimaxQ(EquilibriumQ):
    """Each of two players secures the most they can against a hostile opponent."""

    decentralised: ClassVar[bool] = True  # A maximin strategy needs only one's own payoffs.

    def start(self, spec: Spec) -> SolvingTeam:
        if len(spec.shape) != 2:
            raise InputError(
                "minimax-q plays against a single opponent, so it needs two players, and this "
                f"scenario has {len(spec.shape)}."
            )
        return self._team(spec, lambda floor: MaximinValue(stage_minimax(spec.shape, floor)))


@dataclass(frozen=True)
class FriendQ(EquilibriumQ):
    """Each player counts on the others to help them to their largest Q-value."""

    def start(self, spec: Spec) -> SolvingTeam:
        return self._team(spec, lambda _: FriendValue.of(spec.shape))


@dataclass(frozen=True)
class CorrelatedQ(EquilibriumQ):
    """Players follow a joint draw from the best correlated equilibrium of each stage game."""

    objective: str = setting(
        "welfare", "Maximise the sum of values, or the least", choices=("welfare", "egalitarian")
    )

    def start(self, spec: Spec) -> CorrelatedTeam:
        backup = self._backup(
            spec, lambda floor: ExpectedValue(stage_correlated(spec.shape, self.objective, floor))
        )
        solutions = np.zeros((1, spec.joint_count))
        return CorrelatedTeam(CellQ.empty(spec), backup, self.exploration, solutions)


NAMED = {
    "nash-q": NashQ(),
    "minimax-q": MinimaxQ(),
    "friend-q": FriendQ(),
    "correlated-q": CorrelatedQ(),
}
