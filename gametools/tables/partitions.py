"""Two ways to divide a box of continuous states into numbered regions: a grid, and a tree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gametools.arrays import Floats, Ints
from gametools.exact import as_integers
from gametools.games.bounds import Coordinate, Split
from gametools.jit import compiled, native, short_loops, worth_compiling
from gametools.jit.intrinsics import unsigned


@compiled
class Grid(NamedTuple):
    """Cells of equal size, numbered in C order. Only those that are played take any memory."""

    counts: Ints  # (coordinates,)
    edges: Floats  # (coordinates, most cells + 1)

    @staticmethod
    def of(bounds: Sequence[Coordinate], counts: Sequence[int]) -> "Grid":
        edges = np.zeros((len(bounds), max(counts) + 1))
        for row, (_, low, high), count in zip(edges, bounds, counts, strict=True):
            # Rounded once, so that a point written as 0.1 lies on the edge that is named 0.1.
            (first, last), factor = as_integers(np.array([low, high]))
            above = np.arange(count + 1).astype(object)
            row[: count + 1] = (first * (count - above) + last * above) / (count * factor)
        return Grid(np.array(counts, np.int64), edges)

    def key_at(self, point: Floats) -> int:
        key = 0
        for axis in range(len(point)):
            edges, count, value = self.edges[axis], self.counts[axis], point[axis]
            guess = (value - edges[0]) / (edges[count] - edges[0]) * count
            cell = int(min(guess, count - 1)) if guess > 0 else 0
            if cell > 0 and value < edges[cell]:  # The guess may be rounded across an edge.
                cell -= 1
            elif cell < count - 1 and value >= edges[cell + 1]:
                cell += 1
            key = key * count + cell
        return int(key)


@compiled
class Tree(NamedTuple):
    """Each split divides one region across one axis. One half keeps the region's number."""

    size: Ints  # (1,) how many regions there are
    splits: Floats  # (most regions - 1, 4) each `Split`, in order
    node_of: Ints  # (most regions,)
    below: Ints  # (nodes,) the first of a node's two halves; for a leaf, minus its region's number
    axis: Ints
    at: Floats

    @staticmethod
    def of(splits: Sequence[Split] = (), most_regions: int = 1) -> "Tree":
        most = max(most_regions, len(splits) + 1)
        tree = Tree(
            size=np.ones(1, np.int64),
            splits=np.zeros((most - 1, 4)),
            node_of=np.zeros(most, np.int64),
            below=np.zeros(2 * most - 1, np.int64),
            axis=np.zeros(2 * most - 1, np.int64),
            at=np.zeros(2 * most - 1),
        )
        for split in splits:
            tree.divide(*split)
        return tree

    def key_at(self, point: Floats) -> int:
        node = unsigned(0)
        while self.below[node] > 0:
            is_above = point[unsigned(self.axis[node])] >= self.at[node]
            node = unsigned(self.below[node] + is_above)
        return int(-self.below[node])

    def is_full(self) -> bool:
        return bool(self.size[0] == len(self.node_of))

    def divide(self, key: int, axis: int, at: float, new_is_above: bool) -> int:
        """Split a region, and return the number of its new half. The tree must not be full."""
        new, node, side = int(self.size[0]), self.node_of[key], 1 if new_is_above else 0
        record, first = self.splits[new - 1], 2 * new - 1
        record[0], record[1], record[2], record[3] = key, axis, at, side
        self.below[node], self.axis[node], self.at[node] = first, axis, at
        self.node_of[new], self.node_of[key] = first + side, first + 1 - side
        self.below[first + side], self.below[first + 1 - side] = -new, -key
        self.size[0] += 1
        return new


def keys_at(partition: Grid | Tree, points: Floats) -> Ints:
    """The region of each of these points, which the caller has checked."""
    keys = np.zeros(len(points), np.int64)
    native(_locate, when=worth_compiling("regions", len(keys), partition))(partition, points, keys)
    return keys


@short_loops
def _locate(partition: Grid | Tree, points: Floats, keys: Ints) -> None:
    for place in range(len(keys)):
        keys[place] = partition.key_at(points[place])
