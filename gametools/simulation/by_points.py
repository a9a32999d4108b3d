"""What a finished run plays and believes at any point of a continuous state space."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gametools.arrays import Bools, Floats, Ints
from gametools.games.bounds import point_text
from gametools.games.joint_actions import all_joint_actions
from gametools.games.policy import TablePolicy
from gametools.games.spec import Spec
from gametools.games.stage_games import StageGames
from gametools.games.stores import DenseTable, StateNames
from gametools.learners.colearning.memory import Recall
from gametools.tables.index import Index
from gametools.tables.partitions import keys_at
from gametools.tables.regions import Regions


@dataclass(frozen=True, eq=False)
class ByRegion:
    """A point has the game and the policy of its region."""

    regions: Regions
    table: StageGames
    chances: TablePolicy  # A row for each state.

    @cached_property
    def played(self) -> Index:
        """The state of each key."""
        return Index.empty().holding(self.regions.keys)

    @cached_property
    def rows(self) -> Floats:
        """Each state's policy, and last the uniform play of a region that was never played."""
        counts = np.array(self.table.shape)[:, None]
        return np.concatenate([self.chances.own, [(np.arange(counts.max()) < counts) / counts]])

    def policy(self, points: Floats) -> Floats:
        return self.rows[self._states(points)]

    def solutions(self, points: Floats) -> Floats:
        """(points, joint actions)"""
        states = self._states(points)
        joint = self.chances.chances(np.maximum(states, 0)).reshape(len(points), -1)
        return np.where(states[:, None] < 0, 1 / joint.shape[1], joint)

    def _states(self, points: Floats) -> Ints:
        return self.played.find_all(keys_at(self.regions.partition, points))

    def games(self, points: Floats) -> StageGames:
        """In a region that was never played, every joint action is untried."""
        states = self.played.find_all(keys := keys_at(self.regions.partition, points))
        found = self.table.take(np.maximum(states, 0))
        q, visits = np.array(found.q), np.array(found.visits)
        q[states < 0] = visits[states < 0] = 0
        names = StateNames(keys, self.regions.name)
        return StageGames.from_store(
            DenseTable(q, visits), None, found.players, found.actions, names
        )


@dataclass(frozen=True, eq=False)
class ByMemory:
    """A point has the game of its nearest memories, and its visits count those."""

    regions: Regions
    spec: Spec
    recall: Recall

    def policy(self, points: Floats) -> Floats:
        return self.strategies(self.solutions(points))

    def solutions(self, points: Floats) -> Floats:
        """(points, joint actions)"""
        return self.recall.solved(self.recall.nearest(points)).joint

    def strategies(self, joint: Floats) -> Floats:
        """Each player's part of these (points, joint actions)."""
        return np.asarray(np.einsum("kj,jpa->kpa", joint, self._takes))

    @cached_property
    def _takes(self) -> Bools:
        shape = self.spec.shape
        return np.asarray(all_joint_actions(shape)[..., None] == np.arange(max(shape)))

    def games(self, points: Floats) -> StageGames:
        spec, payoffs = self.spec, self.recall.solved(self.recall.nearest(points)).payoffs
        visits = np.tile(self.recall.counts, (len(points), 1)).reshape(-1, *spec.shape)
        store = DenseTable(payoffs.reshape(-1, len(spec.shape), *spec.shape), visits)
        names = StateNames(np.arange(len(points)), lambda k: point_text(points[k], spec.bounds))
        return StageGames.from_store(store, None, tuple(spec.players), tuple(spec.actions), names)
