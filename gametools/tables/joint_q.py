"""Q-values over joint actions: the tables whose states are stage games."""

from typing import NamedTuple

import numpy as np

from gametools.arrays import Array, Floats, Ints
from gametools.games.spec import Spec
from gametools.games.stores import PlayedCells, StackedRows
from gametools.jit import compiled, kernel
from gametools.jit.intrinsics import unsigned
from gametools.tables.experience import Experience, Step
from gametools.tables.index import IntsPerObservation, PerCell, PerObservation


@kernel
def clear(table: Floats) -> None:
    """Zero a table of two axes."""
    for row in range(table.shape[0]):
        for column in range(table.shape[1]):
            table[row, column] = 0.0


@compiled
class CellQ(NamedTuple):
    """Q_i(state, joint action), held for played cells only. Untried ones are worth 0."""

    q: PerCell  # (cells, players)

    @staticmethod
    def empty(spec: Spec) -> "CellQ":
        return CellQ(np.zeros((1, len(spec.shape))))

    def value(self, seen: Experience, step: Step, player: int) -> float:
        """The player's Q for the joint action of this step."""
        return float(self.q[step.cell, player])

    def learn(self, step: Step, player: int, ahead: float, rate: float) -> None:
        """Move the player's Q toward their reward plus `ahead`, the discounted next value."""
        self.q[step.cell, player] += rate * (
            step.rewards[player] + ahead - self.q[step.cell, player]
        )

    def row(self, seen: Experience, state: int, player: int) -> int:
        """The row that holds the player's Q-values in this state. States may share one."""
        return state

    def shift(self, seen: Experience, step: Step, player: int, change: float) -> None:
        """Add to the step's `value`."""
        self.q[step.cell, player] += change

    def fill(self, seen: Experience, state: int, payoffs: Floats) -> None:
        """Write the state's stage game into `payoffs`, of shape (players, joint actions)."""
        clear(payoffs)
        cell = seen.newest_cell[state]
        while cell >= 0:
            for player in range(len(payoffs)):
                payoffs[player, seen.joint[cell]] = self.q[cell, player]
            cell = seen.older_cell[cell]

    def action_values(self, seen: Experience, state: int, beliefs: Floats, values: Floats) -> None:
        """What each action is worth to its player if the others follow `beliefs`.

        Both tables are (players, max_actions).
        """
        clear(values)
        cell = seen.newest_cell[state]
        while cell >= 0:
            actions = seen.actions_of[unsigned(seen.joint[cell])]
            for player in range(len(actions)):
                worth = self.q[cell, player]
                for other in range(len(actions)):
                    if other != player:
                        worth *= beliefs[other, unsigned(actions[other])]
                values[player, unsigned(actions[player])] += worth
            cell = seen.older_cell[cell]

    def store(self, seen: Experience, states: Ints) -> PlayedCells:
        """A copy of these states."""
        keys, joints = seen.cells.used(), len(seen.actions_of)
        places = np.full(seen.states.size[0], -1)
        places[states] = np.arange(len(states))
        owners = places[keys // joints]
        cells = np.flatnonzero(owners >= 0)
        cells = cells[np.argsort(owners[cells] * joints + seen.joint[cells])]
        return PlayedCells(
            shape=tuple(seen.action_counts.tolist()),
            starts=np.searchsorted(owners[cells], np.arange(len(states) + 1)),
            joint=seen.joint[cells],
            q=self.q[cells],
            visits=seen.cell_visits[cells],
        )


@compiled
class Support(NamedTuple):
    """Workspace: the joint actions that have any chance if players mix independently."""

    joints: Array  # Unsigned, which spares compiled code a test for negative indices.
    chances: Floats

    def spread(self, seen: Experience, strategies: Floats) -> int:
        """List those joint actions, and return how many there are.

        `strategies` has the shape (players, max_actions), and no row of it may be all zeros.
        """
        self.joints[0], self.chances[0] = 0, 1.0
        count, stride = 1, 1
        for player in range(len(strategies) - 1, -1, -1):
            own, first, end = strategies[player], 0, count
            while own[first] == 0:
                first += 1
            for action in range(first + 1, len(own)):
                for entry in range(count if own[action] > 0 else 0):
                    self.joints[end] = self.joints[entry] + action * stride
                    self.chances[end] = self.chances[entry] * own[action]
                    end += 1
            for entry in range(count):
                self.joints[entry] += first * stride
                self.chances[entry] *= own[first]
            count, stride = end, stride * seen.action_counts[player]
        return count


@compiled
class OwnQ(NamedTuple):
    """Q_i(player i's own observation, joint action). A stage game stacks each player's row."""

    q: PerObservation  # (observations, players, joint actions)
    visits: IntsPerObservation  # like q
    support: Support

    @staticmethod
    def empty(spec: Spec) -> "OwnQ":
        shape = 1, len(spec.shape), spec.joint_count
        support = Support(np.zeros(spec.joint_count, np.uint32), np.zeros(spec.joint_count))
        return OwnQ(np.zeros(shape), np.zeros(shape, np.int64), support)

    def value(self, seen: Experience, step: Step, player: int) -> float:
        """The player's Q for the joint action of this step."""
        return float(self.q[seen.own[step.state, player], player, step.joint])

    def row(self, seen: Experience, state: int, player: int) -> int:
        """See `CellQ.row`."""
        return int(seen.own[state, player])

    def shift(self, seen: Experience, step: Step, player: int, change: float) -> None:
        """Add to the step's `value`, and count the visit."""
        self.q[seen.own[step.state, player], player, step.joint] += change
        self.visits[seen.own[step.state, player], player, step.joint] += 1

    def action_values(self, seen: Experience, state: int, beliefs: Floats, values: Floats) -> None:
        """See `CellQ.action_values`. The cost follows the joint actions that have any chance."""
        count, stride = self.support.spread(seen, beliefs), len(seen.actions_of)
        for player in range(len(values)):
            stride //= seen.action_counts[player]
            row, own = self.q[seen.own[state, player], player], values[player]
            # The entries with one action of this player's hold each play of the others once.
            anchor = seen.actions_of[self.support.joints[0], player]
            scale = 1 / beliefs[player, anchor]
            for action in range(len(own)):
                own[action] = 0.0
            for entry in range(count):
                joint = self.support.joints[entry]
                if seen.actions_of[joint, player] == anchor:
                    chance, first = self.support.chances[entry] * scale, joint - anchor * stride
                    for action in range(seen.action_counts[player]):
                        own[action] += chance * row[np.uint64(first + action * stride)]

    def fill(self, seen: Experience, state: int, payoffs: Floats) -> None:
        """Write the state's stage game into `payoffs`, of shape (players, joint actions)."""
        for player in range(len(payoffs)):
            row = self.q[seen.own[state, player], player]
            for joint in range(len(row)):
                payoffs[player, joint] = row[joint]

    def store(self, seen: Experience, states: Ints) -> StackedRows:
        """A copy of these states."""
        rows = seen.observations.size[0]
        shape = rows, len(seen.action_counts), *seen.action_counts
        return StackedRows(
            own=seen.own[states],
            q=self.q[:rows].reshape(shape).copy(),
            visits=self.visits[:rows].reshape(shape).copy(),
            state_visits=seen.state_visits[states],
        )
