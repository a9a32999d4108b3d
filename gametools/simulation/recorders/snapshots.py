"""Copies of stage games at the checkpoints, in pools of a fixed size.

A *frame* is one state at one checkpoint. There is a pool for each kind of joint Q-table. Both take
states in order of preference, and copy as many as fit in the checkpoint's share.
"""

from typing import NamedTuple

import numpy as np

from gametools.arrays import Array, Floats, Ints
from gametools.games.spec import Spec
from gametools.jit import compiled, native, short_loops
from gametools.simulation.teams.policies import is_large
from gametools.tables.experience import Experience
from gametools.tables.growth import lazy_zeros
from gametools.tables.joint_q import CellQ, OwnQ

PAYOFFS_PER_CHECKPOINT = 2**15
_MOST_ROW_PAYOFFS = 2**17  # Rows are whole, played or not, so one state can need more.
# The learning curve of a zero-sum game needs its whole policy, and soccer has 38,000 payoffs.
ZERO_SUM_PAYOFFS = 2**17


def _payoffs_kept(spec: Spec) -> int:
    return ZERO_SUM_PAYOFFS if spec.zero_sum else PAYOFFS_PER_CHECKPOINT


@compiled
class CellPool(NamedTuple):
    """Frames of a `CellQ`: their played cells, newest first."""

    share: int  # Cells for each checkpoint.
    starts: Ints  # (frames + 1,) frame k owns the cells starts[k]:starts[k + 1]
    joint: Ints
    q: Floats
    visits: Ints

    @staticmethod
    def empty(spec: Spec, checkpoints: int, frames: int) -> "CellPool":
        share = _payoffs_kept(spec) // len(spec.shape)
        return CellPool(
            share=share,
            starts=lazy_zeros((frames + 1,), np.int64),
            joint=lazy_zeros((share * checkpoints,), np.int64),
            q=lazy_zeros((share * checkpoints, len(spec.shape))),
            visits=lazy_zeros((share * checkpoints,), np.int64),
        )

    def holds_all(self, seen: Experience) -> bool:
        return bool(seen.cells.size[0] <= self.share)

    def add(self, seen: Experience, table: CellQ, states: Ints, first: int) -> int:
        """Copy states into the frames from `first`, and say how many fitted."""
        copy = native(copy_played_cells, when=is_large(seen, states))
        return copy(self, seen, table.q, states, first)

    def arrays(self, seen: Experience, states: Ints) -> dict[str, Array]:
        """The frames so far, whose states are these."""
        used = self.starts[len(states)]
        return {
            "starts": self.starts[: len(states) + 1],
            "joint": self.joint[:used],
            "q": self.q[:used],
            "visits": self.visits[:used],
        }


@short_loops
def copy_played_cells(pool: CellPool, seen: Experience, q: Floats, states: Ints, first: int) -> int:
    place = pool.starts[first]
    end = place + pool.share
    for done in range(len(states)):
        cell = seen.newest_cell[states[done]]
        while cell >= 0:
            if place == end:
                return done
            pool.joint[place], pool.visits[place] = seen.joint[cell], seen.cell_visits[cell]
            for player in range(q.shape[1]):
                pool.q[place, player] = q[cell, player]
            place, cell = place + 1, seen.older_cell[cell]
        pool.starts[first + done + 1] = place
    return len(states)


@compiled
class RowPool(NamedTuple):
    """Frames of an `OwnQ`. Each row that several states read is copied once a checkpoint."""

    share: int  # Rows for each checkpoint.
    used: Ints  # (1,)
    own: Ints  # (frames, players)
    state_visits: Ints  # (frames,)
    q: Floats  # (rows, players, joint actions)
    visits: Ints

    @staticmethod
    def empty(spec: Spec, checkpoints: int, frames: int) -> "RowPool":
        players = len(spec.shape)
        size = players * spec.joint_count
        share = max(_payoffs_kept(spec) // size, min(8 * players, _MOST_ROW_PAYOFFS // size))
        shape = share * checkpoints, players, spec.joint_count
        return RowPool(
            share=share,
            used=np.zeros(1, np.int64),
            own=lazy_zeros((frames, players), np.int64),
            state_visits=lazy_zeros((frames,), np.int64),
            q=lazy_zeros(shape),
            visits=lazy_zeros(shape, np.int64),
        )

    def holds_all(self, seen: Experience) -> bool:
        return bool(seen.observations.size[0] <= self.share)

    def add(self, seen: Experience, table: OwnQ, states: Ints, first: int) -> int:
        """Copy states into the frames from `first`, and say how many fitted."""
        own, rows = seen.own[states], np.arange(seen.observations.size[0])
        if not self.holds_all(seen):
            first_reads = np.sort(np.unique(own, return_index=True)[1])
            if len(first_reads) > self.share:
                own = own[: first_reads[self.share] // own.shape[1]]
            rows = np.unique(own)
            own = np.searchsorted(rows, own)
        frames, places = slice(first, first + len(own)), self.used[0] + np.arange(len(rows))
        self.own[frames] = self.used[0] + own
        self.state_visits[frames] = seen.state_visits[states[: len(own)]]
        self.q[places], self.visits[places] = table.q[rows], table.visits[rows]
        self.used[0] += len(rows)
        return len(own)

    def arrays(self, seen: Experience, states: Ints) -> dict[str, Array]:
        """The frames so far, whose states are these."""
        shape = self.used[0], len(seen.action_counts), *seen.action_counts
        return {
            "own": self.own[: len(states)],
            "state_visits": self.state_visits[: len(states)],
            "q": self.q[: self.used[0]].reshape(shape),
            "visits": self.visits[: self.used[0]].reshape(shape),
        }
