"""What a run has seen. The loop keeps it, and learners and recorders read it.

A *state* is the row of a scenario's key. Only *played cells* are held: a state and a joint action
that was played in it get a row, and here `cell` means that row. A joint action's *number* is its
place in C order.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.games.joint_actions import all_joint_actions
from gametools.games.spec import Spec
from gametools.jit import compiled
from gametools.tables.index import Index, IntsPerCell, IntsPerState

_FIRST_CELLS = 8_000  # So that a short run never stops to make room for its regions.


class Step(NamedTuple):
    """One transition."""

    state: int
    actions: Ints  # (players,)
    joint: int
    cell: int
    rewards: Floats  # (players,)
    next_state: int  # -1 if `ended`
    ended: bool  # False when an episode is only cut: the next state still has a value.


@compiled
class Experience(NamedTuple):
    """The states and cells met so far, and how often each was played."""

    action_counts: Ints  # (players,)
    actions_of: Array  # (joint actions, players)
    steps: Ints  # (1,) how many have been played
    progress: Floats  # (1,) the share of training done, from 0 to 1

    states: Index
    observations: Index
    cells: Index

    legal: Annotated[Bools, "states"]  # (states, players, max_actions)
    own: IntsPerState  # (states, players) the row of each player's own observation
    state_visits: IntsPerState
    untried: IntsPerState  # How many legal joint actions were never played.
    newest_cell: IntsPerState  # A state's cells are a list: newest, then `older_cell` until -1.

    older_cell: IntsPerCell
    joint: IntsPerCell
    cell_visits: IntsPerCell

    @staticmethod
    def empty(spec: Spec, regions: int = 0) -> "Experience":
        """`regions` is the most that a growing tree may have. There is always room to `halve`."""
        players = len(spec.shape)
        new_states = 2 + (spec.max_steps + 1 if spec.trial_every else 0)
        cells = Index.empty(1 + spec.joint_count * bool(regions))
        states, observations = Index.empty(new_states), Index.empty(new_states * players)
        if spare := min(regions, _FIRST_CELLS // spec.joint_count):
            states, observations = (
                own.holding(own.used(), spare) for own in (states, observations)
            )
            cells = cells.holding(cells.used(), spare * spec.joint_count)
        return Experience(
            action_counts=np.array(spec.shape),
            actions_of=all_joint_actions(spec.shape).astype(np.int32),
            steps=np.zeros(1, np.int64),
            progress=np.zeros(1),
            states=states,
            observations=observations,
            cells=cells,
            legal=np.zeros((1, *spec.action_table), bool),
            own=np.zeros((1, players), np.int64),
            state_visits=np.zeros(1, np.int64),
            untried=np.zeros(1, np.int64),
            newest_cell=np.zeros(1, np.int64),
            older_cell=np.zeros(1, np.int64),
            joint=np.zeros(1, np.int64),
            cell_visits=np.zeros(1, np.int64),
        )

    def meet(self, world: Any, key: int) -> int:
        """The state of this key. At first sight, `world` is asked what the players observe."""
        known = self.states.size[0]
        state = self.states.row(key)
        if state == known:
            own, legal = self.own[state], self.legal[state]
            for player in range(len(own)):
                own[player] = key
                for action in range(self.action_counts[player]):
                    legal[player, action] = True
            world.observe(key, own, legal)
            self.newest_cell[state] = -1
            self.untried[state] = 1
            for player in range(len(own)):
                own[player] = self.observations.row(own[player])
                self.untried[state] *= self.legal_count(state, player)
        return state

    def move(self, world: Any, state: int, key: int) -> int:
        """Like `meet`, and quicker if the key is still that of `state`."""
        return state if key == self.states.keys[state] else self.meet(world, key)

    def visit(self, state: int, joint: int) -> int:
        """Count one play of a joint action, and return its cell."""
        self.steps[0] += 1
        return self.add_visits(state, joint, 1)

    def add_visits(self, state: int, joint: int, visits: int) -> int:
        cell = self.cells.row(state * len(self.actions_of) + joint)
        if self.cell_visits[cell] == 0:
            self.joint[cell] = joint
            self.older_cell[cell] = self.newest_cell[state]
            self.newest_cell[state] = cell
            self.untried[state] -= 1
        self.cell_visits[cell] += visits
        self.state_visits[state] += visits
        return cell

    def halve(self, state: int, key: int) -> None:
        """Divide a region that all players observe. Each half gets half its visits, rounded up."""
        half, observed = self.states.row(key), self.observations.row(key)
        for player in range(len(self.action_counts)):
            self.own[half, player] = observed
            for action in range(self.action_counts[player]):
                self.legal[half, player, action] = True
        self.newest_cell[half], self.untried[half] = -1, len(self.actions_of)
        cell = self.newest_cell[state]
        while cell >= 0:
            self.state_visits[state] -= self.cell_visits[cell] // 2
            self.cell_visits[cell] -= self.cell_visits[cell] // 2
            self.add_visits(half, self.joint[cell], self.cell_visits[cell])
            cell = self.older_cell[cell]

    def cell_of(self, state: int, joint: int) -> int:
        """The cell of a joint action, or -1 if it is untried."""
        return self.cells.find(state * len(self.actions_of) + joint)

    def number(self, actions: Ints) -> int:
        """The number of a joint action."""
        joint = 0
        for player in range(len(actions)):
            joint = joint * self.action_counts[player] + actions[player]
        return int(joint)

    def legal_count(self, state: int, player: int) -> int:
        count = 0
        for action in range(self.action_counts[player]):
            count += 1 if self.legal[state, player, action] else 0
        return count

    def is_legal(self, state: int, joint: int) -> bool:
        legal = True
        for player in range(len(self.action_counts)):
            legal &= self.legal[state, player, self.actions_of[joint, player]]
        return legal
