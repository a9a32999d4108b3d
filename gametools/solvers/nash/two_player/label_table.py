"""A hash table from sets of labels, written as bit masks, to indices."""

from typing import NamedTuple

import numpy as np

from gametools.arrays import Array, Bools, Ints
from gametools.jit import compiled
from gametools.jit.intrinsics import bit_length, prefetch, unsigned

ABSENT = -1
MARKS_PER_SLOT = 4
_MASK, _INDEX = 0, 1  # The columns of `LabelTable.entries`.
_PRIME = 2147483587  # Reducing by it first keeps the product in a word, however wide the mask.
_SCRAMBLE = 2654435761
_CACHED_SLOTS = 2**15  # A table up to this size stays in the processor's cache.


@compiled
class LabelTable(NamedTuple):
    """Open addressing. Only as much of the arrays is used, and cleared, as the job needs."""

    entries: Array  # (a power of two, 2) a mask and its index
    marks: Bools  # (MARKS_PER_SLOT * slots,) whether some mask has this longer hash
    last: Ints  # (1,) the last mark in use

    def clear(self, count: int) -> bool:
        """Empty the table for up to `count` masks. Returns False if so many cannot fit."""
        slots = min(4 << bit_length(count), len(self.entries))  # A sparse table is much quicker.
        if 4 * count > 3 * slots:
            return False
        self.last[0] = MARKS_PER_SLOT * slots - 1
        for slot in range(slots):
            self.entries[slot, _MASK] = self.entries[slot, _INDEX] = ABSENT
        for mark in range(MARKS_PER_SLOT * slots):
            self.marks[mark] = False
        return True

    def mark_of(self, mask: int) -> int:
        return (unsigned(mask) % _PRIME * _SCRAMBLE >> 20) & unsigned(self.last[0])

    def fetch_subsets(self, mask: int, labels: int) -> None:
        """Start to load the slots of `mask` less each of the labels, so that the waits overlap."""
        while labels and self.last[0] >= _CACHED_SLOTS * MARKS_PER_SLOT:
            slot = self.mark_of(mask ^ (labels & -labels)) // MARKS_PER_SLOT
            prefetch(int(np.int64(self.entries.ctypes.data)) + slot * self.entries.strides[0])
            labels &= labels - 1

    def likely_subsets(self, mask: int) -> int:
        """The labels without which `mask` may be in the table. No branch depends on the table."""
        labels, likely = mask, mask ^ mask
        while labels:
            label = labels & -labels
            likely |= label * int(self.marks[self.mark_of(mask ^ label)])
            labels ^= label
        return likely

    def slot(self, mask: int) -> int:
        """Where the mask is, or would go."""
        slot, last = self.mark_of(mask) // MARKS_PER_SLOT, unsigned(self.last[0]) // MARKS_PER_SLOT
        while self.entries[slot, _MASK] != ABSENT and self.entries[slot, _MASK] != mask:
            slot = (slot + 1) & last
        return slot

    def get(self, mask: int) -> int:
        """The mask's index, or ABSENT."""
        return self.entries[self.slot(mask), _INDEX]  # type: ignore[no-any-return]

    def put(self, mask: int, index: int) -> bool:
        """Set the mask's index, and say whether the mask is new."""
        slot = self.slot(mask)
        new: bool = self.entries[slot, _MASK] == ABSENT
        self.entries[slot, _MASK], self.entries[slot, _INDEX] = mask, index
        self.marks[self.mark_of(mask)] = True
        return new
