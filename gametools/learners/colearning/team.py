"""Players who keep a stage game for each region of a tree that grows as they play."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Array, Floats, Ints
from gametools.jit import compiled, native, short_loops, worth_compiling
from gametools.learners.colearning.memory import Memory, Recall
from gametools.learners.colearning.splitting import HIGH, LOW, Splitter
from gametools.learners.parts.choice import EpsilonGreedy
from gametools.sampling import below, draw
from gametools.solvers.stage_values import ValueRule
from gametools.tables.experience import Experience, Step
from gametools.tables.index import IntsPerCell, IntsPerState, PerState
from gametools.tables.joint_q import CellQ
from gametools.tables.partitions import keys_at

_INHERITED_UPDATES = 2  # So that a half soon forgets what was true only of the whole.
_REVIEWS = np.array([1, 2, 4, 6]) / 8  # Shares of training.


@compiled
class Colearners(NamedTuple):
    """A region's key is its state. The run's world shares `splitter.tree`, and writes `point`.

    With a memory, the regions' games come from it in `review`. Otherwise each step updates one.
    """

    joint_q: CellQ
    concept: ValueRule
    exploration: EpsilonGreedy
    splitter: Splitter
    memory: Memory
    solutions: PerState  # (states, joint actions)
    sure: IntsPerState  # The joint action of a pure solution, or -1.
    values: PerState  # (states, players)
    unsolved: IntsPerState  # Changes to the game since it was solved.
    updates: IntsPerCell  # They set the learning rate.
    discount: float
    point: Floats  # Where play stands,
    origin: Floats  # and where the step began.
    errors: Floats  # Workspace, (players,).
    payoffs: Floats  # Workspace, (players, joint actions).
    alpha: float = 0.0
    alpha_decay: float = 0.0
    solve_every: int = 0
    neighbours: int = 0
    sweeps: int = 0

    def act(self, seen: Experience, state: int, actions: Ints, rng: Generator) -> None:
        for axis in range(len(self.point)):
            self.origin[axis] = self.point[axis]
        joint = self.sure[state] if self.sure[state] >= 0 else draw(self.solutions[state], rng)
        for player in range(len(actions)):
            actions[player] = seen.actions_of[joint, player]
            if self.exploration.explores(seen, rng):
                actions[player] = below(seen.action_counts[player], rng)

    def update(self, seen: Experience, step: Step, rng: Generator) -> None:
        q, errors, changes = self.joint_q.q[step.cell], self.errors, False
        for player in range(len(q)):
            ahead = 0.0 if step.ended else self.discount * self.values[step.next_state, player]
            errors[player] = step.rewards[player] + ahead - q[player]
            changes |= errors[player] != 0
        if self.memory.most:
            self.memory.add(seen.steps[0] - 1, step, self.origin, self.point)
        else:
            self.updates[step.cell] += 1
            rate = self.alpha / float(self.updates[step.cell]) ** self.alpha_decay
            for player in range(len(q)):
                q[player] += rate * errors[player]
            self.unsolved[step.state] += 1 if changes else 0
            if self.unsolved[step.state] >= self.solve_every:
                self.solve(seen, step.state, rng)
        if self.splitter.is_growing(seen) and self.splitter.note(step, self.origin, errors):
            half = self.splitter.split(seen, step.state, self.point)
            if half >= 0:
                self.inherit(seen, step.state, half)

    def solve(self, seen: Experience, state: int, rng: Generator) -> None:
        solution, sure = self.solutions[state], -1
        self.joint_q.fill(seen, state, self.payoffs)
        self.concept.evaluate(self.payoffs, seen.legal[state], solution, self.values[state], rng)
        for joint in range(len(solution)):
            sure = joint if solution[joint] == 1 else sure
        self.sure[state], self.unsolved[state] = sure, 0

    def inherit(self, seen: Experience, state: int, half: int) -> None:
        """Give a region's new half its game and its solution."""
        seen.halve(state, half)
        q, values, cell = self.joint_q.q, self.values, seen.newest_cell[state]
        while cell >= 0:
            twin = seen.cell_of(half, seen.joint[cell])
            self.updates[twin] = self.updates[cell] = min(self.updates[cell], _INHERITED_UPDATES)
            for player in range(q.shape[1]):
                q[twin, player] = q[cell, player]
            cell = seen.older_cell[cell]
        for player in range(q.shape[1]):
            values[half, player] = values[state, player]
        for joint in range(self.solutions.shape[1]):
            self.solutions[half, joint] = self.solutions[state, joint]
        self.sure[half], self.unsolved[half] = self.sure[state], self.unsolved[state]

    def policy(self, seen: Experience, state: int, out: Floats) -> None:
        for joint in range(len(seen.actions_of)):
            for player in range(len(out) if self.solutions[state, joint] > 0 else 0):
                out[player, seen.actions_of[joint, player]] += self.solutions[state, joint]

    def details(self, seen: Experience, states: Ints) -> dict[str, Array]:
        return {"values": self.values[states]}

    def counters(self) -> dict[str, int]:
        return {"regions": int(self.splitter.tree.size[0])}

    def review(self, seen: Experience, rng: Generator, since: float, now: float) -> None:
        """Called at each checkpoint, with the last one's share of training and its own."""
        if self.memory.most and (now == 1 or ((since < _REVIEWS) & (now >= _REVIEWS)).any()):
            _replay(self, seen, is_last=now == 1)
        elif now == 1:
            large = worth_compiling("colearning", seen.states.size[0], self)
            native(_solve_changed, when=large)(self, seen, rng)


@compiled
class CorrelatedColearners(Colearners):
    """Those whose solutions are no products of strategies."""

    act, update, solve = Colearners.act, Colearners.update, Colearners.solve
    inherit, policy = Colearners.inherit, Colearners.policy

    def joint_policy(self, seen: Experience, state: int, out: Floats) -> None:
        for joint in range(len(out)):
            out[joint] = self.solutions[state, joint]


@short_loops
def _solve_changed(team: Colearners, seen: Experience, rng: Generator) -> None:
    for state in range(seen.states.size[0]):
        if team.unsolved[state]:
            team.solve(seen, state, rng)


def _replay(team: Colearners, seen: Experience, is_last: bool) -> None:
    """Sweep over the memory's targets, and give each region the game at its centre.

    Until the last time, a next point is valued at its region's centre, which is far quicker.
    """
    memory, splitter, regions = team.memory, team.splitter, seen.states.size[0]
    used = slice(memory.memories.size[0])
    points, targets, rewards = memory.points[used], memory.targets[used], memory.rewards[used]
    least, most = points.min(axis=0), points.max(axis=0)
    memory.scales[:] = 1 / np.where(most > least, most - least, splitter.ranges)
    going = np.flatnonzero(~memory.ended[used])
    following = memory.next_points[going]
    boxes = splitter.boxes[:regions].clip(least, most)
    places = keys_at(splitter.tree, following)

    def sweep(values: Floats) -> None:
        targets[going] = rewards[going] + team.discount * values

    targets[:] = rewards
    sweep(team.values[places])
    held = points, memory.joint[used], targets, memory.scales.copy()
    recall = Recall(*held, team.neighbours, team.concept, seen.legal[0]).without_idle()
    memory.scales[:] = recall.scales
    at_centres = recall.nearest((boxes[:, LOW] + boxes[:, HIGH]) / 2)
    for _ in range(team.sweeps):
        sweep(recall.solved(at_centres, values_only=True).values[places])
    if is_last and len(going):
        order = np.argsort(places, kind="stable")  # Points that are near share their memories.
        going, nearest = going[order], recall.nearest(following[order])
        for _ in range(team.sweeps):
            sweep(recall.solved(nearest, values_only=True).values)
    payoffs, solutions, team.values[:regions] = recall.solved(at_centres)
    team.solutions[:regions], team.sure[:regions] = solutions, -1
    states, joints = np.divmod(seen.cells.used(), len(seen.actions_of))
    team.joint_q.q[: len(states)] = payoffs[states, :, joints]
