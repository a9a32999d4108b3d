"""Tree-based and memory-based colearning, for continuous states.

Gu, Zhong and Zhang (2003) name both after Sheppard (1998), of which only the abstract could be
read. The details are ours, and docs/continuous.md lists them.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gametools.arrays import Array
from gametools.errors import InputError
from gametools.games.spec import Spec
from gametools.learners.colearning.memory import MAX_NEIGHBOURS, Memory, Recall
from gametools.learners.colearning.splitting import Splitter
from gametools.learners.colearning.team import Colearners, CorrelatedColearners
from gametools.learners.parts.choice import Exploring
from gametools.settings import setting
from gametools.solvers.stage_correlated import stage_correlated
from gametools.solvers.stage_minimax import stage_minimax
from gametools.solvers.stage_pure import stage_coope, stage_welfare
from gametools.solvers.stage_saddle import SaddleFirst
from gametools.solvers.stage_shared import SharedBest
from gametools.solvers.stage_values import (
    NASH_RULES,
    ExpectedValue,
    FriendValue,
    MaximinValue,
    ValueRule,
    stage_nash,
)
from gametools.tables.joint_q import CellQ

SOLVERS = "auto", "minimax", "nash", "coope", "friend", "welfare", "correlated"
MAX_REGIONS = 10**6


@dataclass(frozen=True)
class Colearning(Exploring):
    """The settings that both learners have."""

    epsilon: float = setting(1.0, "Chance of a random action at first", within=(0, 1))
    final_epsilon: float = setting(
        0.15, "That chance once it has decayed", within=(0, 1), tune=(0.05, 0.15, 0.4)
    )
    decay_span: float = setting(0.6, "Share of training over which it decays", within=(1e-9, 1))
    solver: str = setting(
        "auto", "Auto is minimax if zero-sum, coope if shared, or else nash", choices=SOLVERS
    )
    selection: str = setting("welfare", "For nash: which equilibrium", choices=NASH_RULES)
    objective: str = setting(
        "welfare", "For correlated: what to maximise", choices=("welfare", "egalitarian")
    )
    wait: float = setting(
        3.0,
        "Visits for each joint action before the first split",
        within=(0.1, 1e9),
        tune=(1, 3, 6),
    )
    growth: float = setting(1.22, "Each half waits so many times as long", within=(1, 100))
    split_span: float = setting(0.8, "Share of training in which regions split", within=(0, 1))
    test_span: float = setting(0.03, "That in which a split needs evidence", within=(0, 1))
    max_regions: int = setting(100_000, "Splitting stops here", within=(1, MAX_REGIONS))

    def concept(self, spec: Spec) -> ValueRule:
        """How a stage game is played, and what it is then worth."""
        shape, solver = spec.shape, self.solver
        if solver == "auto":
            are_rivals = spec.zero_sum and len(shape) == 2
            solver = "minimax" if are_rivals else "coope" if spec.shared_reward else "nash"
        match solver:
            case "minimax":
                return SaddleFirst(MaximinValue(stage_minimax(shape)), *shape)
            case "friend":
                return FriendValue.of(shape)
            case "nash":
                return ExpectedValue(stage_nash(shape, self.selection))
            case "correlated":
                return ExpectedValue(stage_correlated(shape, self.objective))
            case "coope":
                return SharedBest() if spec.shared_reward else ExpectedValue(stage_coope(shape))
        return ExpectedValue(stage_welfare(shape))

    def _team(self, spec: Spec, memories: int) -> Colearners:
        if not spec.bounds:
            raise InputError(
                "tbcl and mbcl need continuous states, and this scenario's spec has no bounds. "
                "For discrete states, use nash-q, minimax-q, friend-q or correlated-q."
            )
        players, joints = len(spec.shape), spec.joint_count
        most_regions = min(self.max_regions, 1 + int(spec.most_steps / (self.wait * joints)))
        return (CorrelatedColearners if self.solver == "correlated" else Colearners)(
            joint_q=CellQ.empty(spec),
            concept=self.concept(spec),
            exploration=self.exploration,
            splitter=Splitter.of(
                spec, most_regions, self.wait * joints, self.growth, self.split_span, self.test_span
            ),
            memory=Memory.empty(spec, memories),
            solutions=np.full((1, joints), 1 / joints),
            sure=np.full(1, -1),
            values=np.zeros((1, players)),
            unsolved=np.zeros(1, np.int64),
            updates=np.zeros(1, np.int64),
            discount=spec.discount,
            point=np.zeros(len(spec.bounds)),
            origin=np.zeros(len(spec.bounds)),
            errors=np.zeros(players),
            payoffs=np.zeros((players, joints)),
        )


@dataclass(frozen=True)
class TBCL(Colearning):
    """For continuous states: a stage game for each leaf of a tree that grows."""

    alpha: float = setting(1.0, "Learning rate at a joint action's first visit", within=(0, 1))
    alpha_decay: float = setting(
        0.55, "The rate is alpha / visits ** this", within=(0, 1), tune=(0.4, 0.55, 0.7)
    )
    solve_every: int = setting(2, "Updates to a game between solves", within=(1, 10**6))

    def start(self, spec: Spec) -> Colearners:
        return self._team(spec, memories=0)._replace(
            alpha=self.alpha, alpha_decay=self.alpha_decay, solve_every=self.solve_every
        )


@dataclass(frozen=True)
class MBCL(Colearning):
    """For continuous states: each point's stage game comes from its nearest memories."""

    final_epsilon: float = setting(
        0.25, "That chance once it has decayed", within=(0, 1), tune=(0.1, 0.25, 0.5)
    )
    decay_span: float = setting(1.0, "Share of training over which it decays", within=(1e-9, 1))
    wait: float = setting(0.35, "Visits for each joint action before a split", within=(0.1, 1e9))
    growth: float = setting(1.0, "Each half waits so many times as long", within=(1, 100))
    test_span: float = setting(0.1, "Share in which a split needs evidence", within=(0, 1))
    max_regions: int = setting(2_000, "Splitting stops here", within=(1, MAX_REGIONS))
    neighbours: int = setting(10, "Memories in each payoff", within=(1, 1_000), tune=(3, 5, 10, 20))
    sweeps: int = setting(0, "Passes at each review; 0 goes by the discount", within=(0, 10_000))
    memories: int = setting(100_000, "The latest so many steps are kept", within=(1, 10**8))

    def start(self, spec: Spec) -> Colearners:
        kept, each = min(self.memories, spec.most_steps), spec.joint_count * self.neighbours
        if spec.bounds and kept * each > MAX_NEIGHBOURS:
            raise InputError(
                f"{kept:,} memories with {each:,} neighbours each are past the limit of "
                f"{MAX_NEIGHBOURS:,}. Set memories={MAX_NEIGHBOURS // each}, or use tbcl."
            )
        team = self._team(spec, kept)
        horizon = 1 / max(1 - spec.discount, 1 / spec.max_steps)  # Each sweep looks one step on.
        sweeps = self.sweeps or int(np.clip(round(0.4 * horizon), 4, 100))
        return team._replace(neighbours=self.neighbours, sweeps=sweeps)

    def recall(self, spec: Spec, tables: Mapping[str, Array]) -> Recall:
        """The memory of a finished run, from its `tables`."""
        points, joint, targets, scales = (
            tables[f"team.memory.{name}"] for name in ("points", "joint", "targets", "scales")
        )
        count, players = len(joint), len(spec.shape)  # Kernels will trust these.
        shapes = joint.shape, points.shape, targets.shape, scales.shape
        sound = shapes == ((count,), (count, len(spec.bounds)), (count, players), points.shape[1:])
        sound = sound and all(np.isfinite(own).all() for own in (points, targets, scales))
        if not (
            sound and joint.dtype == np.int64 and np.isin(joint, range(spec.joint_count)).all()
        ):
            raise InputError("The run's memory is damaged.")
        return Recall(
            points, joint, targets, scales, self.neighbours, self.concept(spec), spec.all_legal()
        )


NAMED = {"tbcl": TBCL(), "mbcl": MBCL()}
