"""A finished grid or tree, as users read it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gametools.arrays import Array, Floats, Ints
from gametools.errors import InputError
from gametools.games.bounds import Coordinate, Split, checked_points, checked_tree, corners
from gametools.games.spec import Spec
from gametools.tables.partitions import Grid, Tree, keys_at
from gametools.text.tables import Printed, TextPart, text_table
from gametools.text.words import counted, listed

_SHOWN = 5
SPLITS = "splits"  # The name in `Run.records` of those of a tree that the run grew.


@dataclass(frozen=True, eq=False, repr=False)
class Regions(Printed):
    """The boxes into which a run divides its continuous states. Each has a key, as a state does.

    Attributes:
        bounds: Each coordinate's `name`, `low` and `high`.
        grid: The number of cells along each coordinate, or () for a tree.
        splits: Those of a tree, in order.
        keys: The regions that the run played, in the order of its states.

    Example:
        >>> regions = gt.simulate("push", "minimax-q", grid=4, steps=20).regions
        >>> regions.name(regions.keys_at([[0.2, -0.3]])[0])
        'x in [0, 0.5), v in [-0.5, 0)'
    """

    bounds: tuple[Coordinate, ...]
    grid: tuple[int, ...]
    splits: tuple[Split, ...]
    keys: Ints

    @cached_property
    def partition(self) -> Grid | Tree:
        """What compiled code asks."""
        return Grid.of(self.bounds, self.grid) if self.grid else Tree.of(self.splits)

    @property
    def count(self) -> int:
        """How many regions there are, played or not."""
        return math.prod(self.grid) if self.grid else len(self.splits) + 1

    @property
    def shared_keys(self) -> Ints:
        """In place of `keys`, which each tree gives in its own order: one box has one number."""
        if self.grid:
            return self.keys
        boxes = pd.DataFrame(np.hstack(self.boxes(self.keys)))
        return np.array(pd.util.hash_pandas_object(boxes, index=False).to_numpy() >> 8, np.int64)

    def keys_at(self, points: Any) -> Ints:
        """The key of the region in which each of these (points, coordinates) lies."""
        return keys_at(self.partition, checked_points(points, self.bounds))

    def boxes(self, keys: Ints) -> tuple[Floats, Floats]:
        """The lowest and the highest corner of these regions: (keys, coordinates) each."""
        keys = np.asarray(keys)
        for key in keys[(keys < 0) | (keys >= self.count)][:1]:
            raise InputError(f"There is no region {key}: the keys are 0 to {self.count - 1:,}.")
        if not isinstance(grid := self.partition, Grid):
            return self._leaves[0][keys], self._leaves[1][keys]
        strides = np.cumprod([1, *self.grid[:0:-1]])[::-1]
        cells, axes = keys[:, None] // strides % grid.counts, np.arange(len(self.grid))
        return grid.edges[axes, cells], grid.edges[axes, cells + 1]

    def name(self, key: int) -> str:
        """Such as "x in [0, 0.25), v in [-0.5, 0)". A coordinate that it spans is left out."""
        lows, highs = (corner[0].tolist() for corner in self.boxes(np.array([key])))
        parts = [
            f"{own.name} in [{_between(low, high)}{']' if high == own.high else ')'}"
            for own, low, high in zip(self.bounds, lows, highs, strict=True)
            if (low, high) != (own.low, own.high)
        ]
        return ", ".join(parts) or "everywhere"

    def to_pandas(self) -> pd.DataFrame:
        """A row for each of the run's states, with its key and each coordinate's two ends."""
        corner = dict(zip(("low", "high"), self.boxes(self.keys), strict=True))
        columns = {
            f"{own.name}_{end}": corner[end][:, axis]
            for axis, own in enumerate(self.bounds)
            for end in corner
        }
        return pd.DataFrame({"key": self.keys} | columns).rename_axis("state")

    def printed(self) -> list[TextPart]:
        kind, names = "grid" if self.grid else "tree", listed([own.name for own in self.bounds])
        rows = ([state, self.name(key)] for state, key in enumerate(self.keys[:_SHOWN].tolist()))
        return [
            f"A {kind} of {counted(self.count, 'region')} over {names}. The run played "
            f"{len(self.keys):,}{', and these are the first' * (len(self.keys) > _SHOWN)}.",
            *text_table(["State", "Region"], rows),
        ]

    @cached_property
    def _leaves(self) -> tuple[Floats, Floats]:
        low, high = (np.tile(corner, (self.count, 1)) for corner in corners(self.bounds))
        for new, (key, axis, at, new_is_above) in enumerate(self.splits, start=1):
            low[new], high[new] = low[key], high[key]
            above, below = (new, key) if new_is_above else (key, new)
            low[above, axis] = high[below, axis] = at
        return low, high


def regions_of(spec: Spec, records: Mapping[str, Array], keys: Ints) -> Regions | None:
    """Those of the run with this spec, these records and these keys, if it has any."""
    if not spec.bounds:
        return None
    splits = checked_tree(records[SPLITS].tolist(), spec.bounds) if SPLITS in records else spec.tree
    return Regions(spec.bounds, spec.grid or (), splits or (), keys)


def _between(low: float, high: float) -> str:
    """Two ends, to six digits and as many more as a narrow gap between them needs."""
    digits = max(6, 3 + math.ceil(math.log10(max(abs(low), abs(high)) / (high - low))))
    return f"{low + 0.0:.{digits}g}, {high + 0.0:.{digits}g}"
