"""When a region is split, and across which axis.

A region is due once it has had enough visits, and each half then waits longer than it did. It is
split across the axis along which its values vary most: its width there, times how steeply the
learning errors follow that coordinate. One region holds too little evidence of that slope, so the
evidence is pooled over all the splits so far. The first splits shape the whole tree, so early in
training they wait until it is clear.
"""

import math
from typing import NamedTuple

import numpy as np

from gametools.arrays import Floats
from gametools.games.bounds import corners
from gametools.games.spec import Spec
from gametools.jit import compiled, kernel
from gametools.tables.experience import Experience, Step
from gametools.tables.index import IntsPerState, PerCell, PerState
from gametools.tables.joint_q import clear
from gametools.tables.partitions import Tree

LOW, HIGH, LEAST, MOST = range(4)  # Rows of a box: its ends, and those of the points met in it.
_FINEST = 2.0**-30  # Of a coordinate's bounds.
_CLEAR = 3.0  # Standard errors, for evidence that a coordinate matters.
_STRONG = 0.3  # A coordinate with this share of the best one's evidence counts in full.
_LEAST_WEIGHT = 1e-3
_RETRY = 6  # A region that is left whole waits for at least so many visits for each joint action.


@compiled
class Splitter(NamedTuple):
    """A growing tree, and what each region has met since it was made."""

    tree: Tree
    ranges: Floats  # (coordinates,) of the bounds
    growth: float
    span: float  # The share of training in which regions are split.
    test_span: float  # That in which a split needs clear evidence.
    boxes: PerState  # (states, 4, coordinates)
    due: PerState  # The visits after which it is split.
    visits: IntsPerState
    # Sums over a cell's visits, of its point's offset x and a player's error e.
    counts: PerCell
    x: PerCell  # (cells, 2, coordinates) x and x * x
    e: PerCell  # (cells, 2, players) e and e * e
    xe: PerCell  # (cells, players, coordinates)
    evidence: Floats  # (coordinates,) chi-squares, less what chance would give
    terms: Floats  # (coordinates,) how many went into each

    @staticmethod
    def of(
        spec: Spec, most_regions: int, wait: float, growth: float, span: float, test_span: float
    ) -> "Splitter":
        (low, high), players = corners(spec.bounds), len(spec.shape)
        return Splitter(
            tree=Tree.of(most_regions=most_regions),
            ranges=high - low,
            growth=growth,
            span=span,
            test_span=test_span,
            boxes=np.array([[low, high, high, low]]),
            due=np.full(1, wait),
            visits=np.zeros(1, np.int64),
            counts=np.zeros(1),
            x=np.zeros((1, 2, len(low))),
            e=np.zeros((1, 2, players)),
            xe=np.zeros((1, players, len(low))),
            evidence=np.zeros(len(low)),
            terms=np.zeros(len(low)),
        )

    def is_growing(self, seen: Experience) -> bool:
        return bool(seen.progress[0] < self.span) and not self.tree.is_full()

    def note(self, step: Step, point: Floats, errors: Floats) -> bool:
        """Count a step that began at `point`, and say whether its region is due."""
        box, cell = self.boxes[step.state], step.cell
        self.counts[cell] += 1
        for axis in range(len(point)):
            box[LEAST, axis] = min(box[LEAST, axis], point[axis])
            box[MOST, axis] = max(box[MOST, axis], point[axis])
            offset = point[axis] - box[LOW, axis]
            self.x[cell, 0, axis] += offset
            self.x[cell, 1, axis] += offset * offset
            for player in range(len(errors)):
                self.xe[cell, player, axis] += offset * errors[player]
        for player in range(len(errors)):
            self.e[cell, 0, player] += errors[player]
            self.e[cell, 1, player] += errors[player] * errors[player]
        self.visits[step.state] += 1
        return bool(self.visits[step.state] >= self.due[step.state])

    def split(self, seen: Experience, state: int, point: Floats) -> int:
        """Split a region that is due, and return the new half's key; or -1 if it is left whole.

        The half on the side of `point` keeps the key, so that play stays in the state it is in.
        """
        self.pool(seen, state)
        box, chosen, cut, widest = self.boxes[state], -1, 0.0, 0.0
        for axis in range(len(point)):
            at, width = self.middle(box, axis)
            score = width * self.weight(axis)
            if score > widest:
                chosen, cut, widest = axis, at, score
        self.visits[state] = 0
        if chosen < 0 or (seen.progress[0] < self.test_span and not self.matters(chosen)):
            self.visits[state] = min(0, int(self.due[state]) - _RETRY * len(seen.actions_of))
            return -1
        is_above = point[chosen] < cut
        new = self.tree.divide(state, chosen, cut, is_above)
        self.due[state] *= self.growth
        self.due[new] = self.due[state]
        for axis in range(len(point)):
            for half in state, new:
                self.boxes[half, LOW, axis] = self.boxes[half, MOST, axis] = box[LOW, axis]
                self.boxes[half, HIGH, axis] = self.boxes[half, LEAST, axis] = box[HIGH, axis]
        self.boxes[new if is_above else state, LOW, chosen] = cut
        self.boxes[state if is_above else new, HIGH, chosen] = cut
        return new

    def middle(self, box: Floats, axis: int) -> tuple[float, float]:
        """Where to cut, and the width so divided as a share of the bounds.

        A half that holds all the points met is halved again, so loose bounds waste no regions.
        """
        low, high = box[LOW, axis], box[HIGH, axis]
        while high - low > _FINEST * self.ranges[axis]:
            at = _halfway(low, high)
            if not low < at < high:
                break
            if box[MOST, axis] < at:
                high = at
            elif box[LEAST, axis] >= at:
                low = at
            else:
                return at, (high - low) / self.ranges[axis]
        return 0.0, 0.0

    def pool(self, seen: Experience, state: int) -> None:
        """Move the sums of a region's cells into the evidence.

        If a coordinate does not matter, (visits - 1) times its squared correlation with an error
        is 1 on average, whatever their distributions.
        """
        cell, players = seen.newest_cell[state], self.e.shape[2]
        while cell >= 0:
            count, x, e = self.counts[cell], self.x[cell], self.e[cell]
            for axis in range(len(self.ranges)):
                x_spread = count * x[1, axis] - x[0, axis] * x[0, axis]
                for player in range(players):
                    e_spread = count * e[1, player] - e[0, player] * e[0, player]
                    both_vary = _varies(x_spread, x[1, axis]) and _varies(e_spread, e[1, player])
                    if count > 2 and both_vary:
                        both = count * self.xe[cell, player, axis] - x[0, axis] * e[0, player]
                        square = (count - 1) * (both / x_spread) * (both / e_spread)
                        self.evidence[axis] += (square - 1) / players
                        self.terms[axis] += 1 / players
                    self.xe[cell, player, axis] = 0.0
            self.counts[cell] = 0.0
            clear(x)
            clear(e)
            cell = seen.older_cell[cell]

    def matters(self, axis: int) -> bool:
        return bool(self.evidence[axis] > _CLEAR * math.sqrt(2 * self.terms[axis]))

    def weight(self, axis: int) -> float:
        """How much a coordinate matters, up to 1."""
        best = 0.0
        for other in range(len(self.ranges)):
            if self.matters(other):
                best = max(best, self.evidence[other] / self.terms[other])
        if best == 0 or self.terms[axis] == 0:
            return 1.0
        share = self.evidence[axis] / self.terms[axis] / best
        return float(min(1.0, max(share / _STRONG, _LEAST_WEIGHT)))


@kernel
def _halfway(low: float, high: float) -> float:
    """As the short decimal that a region's name shows: 0.15 between 0.1 and 0.2, and no more."""
    at, places = low / 2 + high / 2, 14 - math.ceil(math.log10(max(abs(low), abs(high))))
    scale = math.pow(10.0, float(min(max(places, 0), 22)))  # Those powers of ten are exact.
    short = float(np.rint(at * scale)) / scale
    return short if abs(short - at) < 1e-6 * (high - low) else at


@kernel
def _varies(spread: float, squares: float) -> bool:
    """Whether a difference of sums is more than their rounding."""
    return spread > 1e-9 * squares
