"""Remembered steps, and the stage game that the nearest of them give at any point."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.games.spec import Spec
from gametools.jit import compiled, kernel, short_loops, specialise, worth_compiling
from gametools.solvers.stage_values import ValueRule
from gametools.tables.experience import Step
from gametools.tables.index import Index

MAX_NEIGHBOURS = 2**28  # For all memories and joint actions together. Each takes four bytes.
_AT_ONCE = 2**20  # Neighbours that SciPy is asked for. Ctrl-C works in between.
_APART = 1e6  # Joint actions, where the memories span 1 along each coordinate.
_TESTED = 2_000  # Memories on which a coordinate is tested,
_CLEAR = 3.0  # and the standard errors by which they must do better without it.
_DRAWS = np.random.default_rng(0).random(251)


@compiled
class Memory(NamedTuple):
    """The latest steps, up to `most`. A *target* is a step's reward plus the value after it."""

    memories: Index
    most: int
    points: Annotated[Floats, "memories"]  # (memories, coordinates)
    next_points: Annotated[Floats, "memories"]
    joint: Annotated[Ints, "memories"]
    ended: Annotated[Bools, "memories"]
    rewards: Annotated[Floats, "memories"]  # (memories, players)
    targets: Annotated[Floats, "memories"]
    scales: Floats  # (coordinates,) what a unit of each adds to a distance

    @staticmethod
    def empty(spec: Spec, most: int) -> "Memory":
        point, each = (1, len(spec.bounds)), (1, len(spec.shape))
        spare = min(most, spec.length) if spec.unit == "steps" else 0
        return Memory(
            memories=Index.empty().holding(np.zeros(0, np.int64), spare),
            most=most,
            points=np.zeros(point),
            next_points=np.zeros(point),
            joint=np.zeros(1, np.int64),
            ended=np.zeros(1, bool),
            rewards=np.zeros(each),
            targets=np.zeros(each),
            scales=np.ones(len(spec.bounds)),
        )

    def add(self, number: int, step: Step, point: Floats, next_point: Floats) -> int:
        """Remember the step with this number, and return its row."""
        row = self.memories.row(number % self.most)
        self.joint[row], self.ended[row] = step.joint, step.ended
        for axis in range(len(point)):
            self.points[row, axis], self.next_points[row, axis] = point[axis], next_point[axis]
        for player in range(len(step.rewards)):
            self.rewards[row, player] = step.rewards[player]
        return row


@compiled
class SameDraws(NamedTuple):
    """In place of a solver's generator, so that one game has one answer wherever it is asked."""

    draws: Floats
    used: Ints  # (1,)

    def random(self) -> float:
        self.used[0] += 1
        return float(self.draws[self.used[0] % len(self.draws)])


@compiled
class Solved(NamedTuple):
    """The games at some points, with their solutions."""

    payoffs: Floats  # (points, players, joint actions)
    joint: Floats  # (points, joint actions)
    values: Floats  # (points, players)


@dataclass(frozen=True, eq=False)
class Recall:
    """A point's payoff for a joint action is the mean target of its nearest memories with it."""

    points: Floats
    joint: Ints
    targets: Floats
    scales: Floats
    neighbours: int
    concept: ValueRule
    legal: Bools  # (players, max_actions)
    _code: list[Any] = field(default_factory=list)  # Kept, since play asks for one point at a time.

    @cached_property
    def counts(self) -> Ints:
        """For each joint action, how many memories its payoffs rest on."""
        joints = int(self.legal.sum(axis=1).prod())
        return np.minimum(np.bincount(self.joint, minlength=joints), self.neighbours)

    def nearest(self, points: Floats) -> Array:
        """(points, joint actions, neighbours). Only the first `counts` of each are memories."""
        joints, ranks = len(self.counts), self.neighbours
        found = np.empty((len(points), joints, self.neighbours), np.int32)
        for first in range(0, len(points), size := max(1, _AT_ONCE // (joints * ranks))):
            some = points[first : first + size]
            asked = self._placed(
                some.repeat(joints, axis=0), np.arange(len(some) * joints) % joints
            )
            rows = self._tree.query(asked, ranks)[1]
            found[first : first + size] = rows.reshape(len(some), joints, -1)
        return found

    def without_idle(self) -> "Recall":
        """With a scale of 0 for each coordinate that clearly spoils the forecast of targets."""
        best, tested = self, np.arange(0, len(self.joint), 1 + len(self.joint) // _TESTED)
        errors = self._errors(tested)
        for axis in range(len(self.scales)):
            if (scales := best.scales * (np.arange(len(self.scales)) != axis)).any():
                gains = errors - (rival := replace(best, scales=scales))._errors(tested)
                if gains.sum() > _CLEAR * np.sqrt(np.square(gains).sum()):
                    best, errors = rival, errors - gains
        return best

    def _errors(self, rows: Ints) -> Floats:
        """How far these memories' targets are from the mean of their neighbours', squared."""
        asked = self._placed(self.points[rows], self.joint[rows])
        distances, near = self._tree.query(asked, self.neighbours + 1)
        counts = (distances < _APART / 2) & (near != rows[:, None])
        totals = (self.targets.take(near, axis=0, mode="clip") * counts[..., None]).sum(axis=1)
        means = totals / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        return np.asarray(np.square(means - self.targets[rows]).sum(axis=1))

    def solved(self, nearest: Array, *, values_only: bool = False) -> Solved:
        """The games of the points that have these `nearest` memories."""
        kept = 1 if values_only else len(nearest)
        joints, players = len(self.counts), len(self.legal)
        out = Solved(
            np.zeros((kept, players, joints)),
            np.zeros((kept, joints)),
            np.zeros((len(nearest), players)),
        )
        draws = SameDraws(_DRAWS, np.zeros(1, np.int64))
        given = self.concept, self.targets, nearest, self.counts, self.legal, draws, out
        if not self._code and worth_compiling("colearning", len(nearest), self.concept):
            self._code.append(specialise(_solve, *given))
        (self._code[0] if self._code else _solve)(*given)
        return out

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self._placed(self.points, self.joint), balanced_tree=False)

    def _placed(self, points: Floats, joint: Ints) -> Floats:
        """One tree serves all joint actions, since a last coordinate sets them far apart."""
        return np.column_stack([(points * self.scales)[:, self.scales > 0], joint * _APART])


@short_loops
def _solve(
    concept: Any,
    targets: Floats,
    nearest: Array,
    counts: Ints,
    legal: Bools,
    draws: SameDraws,
    out: Solved,
) -> None:
    for place in range(len(nearest)):
        row = min(place, len(out.joint) - 1)
        payoffs, joint, values = out.payoffs[row], out.joint[row], out.values[place]
        if _fill(targets, nearest[place], counts, payoffs):
            draws.used[0] = 0
            concept.evaluate(payoffs, legal, joint, values, draws)
        else:
            for cell in range(len(joint)):
                joint[cell] = 1 / len(joint)
            for player in range(len(values)):
                values[player] = payoffs[player, 0]


@kernel
def _fill(targets: Floats, nearest: Array, counts: Ints, payoffs: Floats) -> bool:
    """Write one point's game, and say whether any payoff depends on what is played."""
    varies = False
    for player in range(len(payoffs)):
        for cell in range(len(counts)):
            total = 0.0
            for rank in range(counts[cell]):
                total += targets[np.uint32(nearest[cell, rank]), player]
            payoffs[player, cell] = total / max(counts[cell], 1)
            varies |= payoffs[player, cell] != payoffs[player, 0]
    return varies
