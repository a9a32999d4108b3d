"""An index from keys to rows. A key gets its row at first sight, so unseen keys cost nothing."""

from typing import Annotated, NamedTuple

import numpy as np

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.jit import compiled, kernel, native, short_loops, worth_compiling
from gametools.jit.intrinsics import unsigned

# A field annotated with the name of an Index has a row for each of that index's keys. Start it with
# one row, which is what new rows will hold; `tables/growth.py` does the rest.
PerState = Annotated[Floats, "states"]
PerCell = Annotated[Floats, "cells"]
PerObservation = Annotated[Floats, "observations"]
IntsPerState = Annotated[Ints, "states"]
IntsPerCell = Annotated[Ints, "cells"]
IntsPerObservation = Annotated[Ints, "observations"]

_GOLDEN_RATIO = 0x61C8864680B583EB


@kernel
def pair(first_row: int, second_row: int) -> int:
    """One key for two rows, each of which is below 2**31."""
    return int(first_row << 31 | second_row)


@compiled
class Index(NamedTuple):
    """An open-addressing hash from integer keys to consecutive rows."""

    keys: Ints  # (capacity,) the key of each row
    slots: Array  # (2 * capacity,) a row, or -1
    size: Ints  # (1,)
    headroom: int  # The most keys that one step can add.
    crowded: Bools  # (1,) set when this index must grow; shared by all those of a run

    @staticmethod
    def empty(headroom: int = 1) -> "Index":
        nothing = np.zeros(0, np.int64)
        return Index(
            keys=nothing,
            slots=nothing,
            size=np.zeros(1, np.int64),
            headroom=headroom,
            crowded=np.zeros(1, bool),
        )

    def find(self, key: int) -> int:
        """The key's row, or -1."""
        return int(self.slots[self.slot(key)])

    def row(self, key: int) -> int:
        """The key's row, which is new if the key is."""
        slot = self.slot(key)
        row = int(self.slots[slot])
        if row < 0:
            row = self.slots[slot] = int(self.size[0])
            self.keys[row] = key
            self.size[0] += 1
            self.crowded[0] |= self.is_crowded()
        return unsigned(row)

    def keep_first(self, count: int) -> None:
        """Forget the later keys. Newest first, so that no search is cut short by a gap."""
        while self.size[0] > count:
            self.size[0] -= 1
            self.slots[self.slot(self.keys[self.size[0]])] = -1

    def slot(self, key: int) -> int:
        mask = unsigned(len(self.slots) - 1)
        slot = (int(key ^ (key >> 32)) * _GOLDEN_RATIO >> 32) & mask
        while self.slots[slot] >= 0 and self.keys[self.slots[slot]] != key:
            slot = (slot + 1) & mask
        return slot

    def is_crowded(self) -> bool:
        # The last row stays unused: it is the pattern for new ones.
        return bool(self.size[0] + self.headroom >= len(self.keys))

    def holding(self, keys: Ints, spare: int = 0) -> "Index":
        """An index of these keys, in this order, with room for a step and `spare` more."""
        bits = max(4, (len(keys) + self.headroom + spare).bit_length())
        # Each growth interrupts the loop, so a small index grows fourfold.
        capacity = 1 << (bits + bits % 2 if bits < 12 else bits)
        index = self._replace(
            keys=np.zeros(capacity, np.int64),
            slots=np.full(2 * capacity, -1, np.int32),
            size=np.zeros(1, np.int64),
        )
        index.add_all(keys)
        return index

    def add_all(self, keys: Ints) -> None:
        """Give each of these keys a row. There must be room."""
        native(_add_each, when=worth_compiling("index", len(keys)))(self, np.array(keys))

    def find_all(self, keys: Ints) -> Ints:
        """Each key's row, or -1."""
        found = np.array(keys, np.int64)
        native(_find_each, when=worth_compiling("index", len(keys)))(self, found)
        return found

    def used(self) -> Ints:
        """The keys so far, by row."""
        return self.keys[: self.size[0]]


@short_loops
def _add_each(index: Index, keys: Ints) -> None:
    for place in range(len(keys)):
        index.row(keys[place])


@short_loops
def _find_each(index: Index, keys: Ints) -> None:
    for place in range(len(keys)):
        keys[place] = index.find(keys[place])
