"""Pure Nash equilibria: the joint actions that nobody gains by leaving alone.

A player's *line* through a cell is the cells that they can reach by changing their own action. In
C order it has `count` cells, `stride` apart, and its first cell is its *head*. A cell is an
equilibrium if it is within the tolerance of the best of its line, for every player.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gametools.arrays import Array, Bools, Ints
from gametools.exact import Number
from gametools.games.game import Game
from gametools.games.joint_actions import strides_of
from gametools.games.stage_games import StageGames
from gametools.jit import compiled, kernel
from gametools.jit.intrinsics import address_after, larger, prefetch, unsigned
from gametools.jit.lanes import LANES, larger_lanes, largest_in_all_lanes, load_lanes, store_lanes
from gametools.solvers.pure.batches import largest, mark_all, solve

_LONG = 128  # Cells in a run. Shorter ones are quicker by lanes.


def pure_nash(x: Game | StageGames, tol: Number = 0, *, strict: bool = False) -> Bools:
    """Mark the joint actions from which no player gains by deviating alone.

    Args:
        x: A `Game`, or `StageGames` to solve every state.
        tol: A gain of up to this much, in payoff units, does not count.
        strict: Mark a joint action only if every deviation loses more than `tol`.

    Returns:
        A boolean mask: (a1, ..., an) for a game, and (states, a1, ..., an) for a table.

    Example:
        >>> gt.pure_nash(gt.classic("stag-hunt")).tolist()
        [[True, False], [False, True]]
    """
    return solve(_strict_masks if strict else nash_masks, x, tol)


def nash_masks(payoffs: Array, tols: Array, *, large: bool) -> Bools:
    """Pure Nash equilibrium as a `batches.Concept`."""
    return mark_all(nash_finder(payoffs.shape[2:], payoffs.dtype), payoffs, tols, large)


def _strict_masks(payoffs: Array, tols: Array, *, large: bool) -> Bools:
    shape = payoffs.shape[2:]
    return mark_all(_StrictFinder(np.array(shape), strides_of(shape)), payoffs, tols, large)


@compiled
class NashFinder(NamedTuple):
    """For each player, writes the best of each line in all its cells, and compares in one pass.

    No branch or address depends on a payoff, so the time is the same however many cells tie.
    """

    counts: Ints  # (players,)
    strides: Ints  # (players,)
    best: Array  # Workspace, (cells,).

    def mark(self, payoffs: Array, tol: float, mask: Bools) -> None:
        best, next_game = self.best, address_after(payoffs)
        for cell in range(len(mask)):
            mask[cell] = True
        for player in range(len(payoffs)):
            own, count, stride = payoffs[player], self.counts[player], self.strides[player]
            ahead = next_game + player * len(own) * own.itemsize
            if max(stride, count * (stride == 1)) >= _LONG:
                _mark_long_lines(own, best, count, stride, tol, mask)
                continue
            if stride >= LANES:
                _spread_across_lines(own, best, count, stride, ahead)
            elif stride == 1 and count >= LANES:
                _spread_along_lines(own, best, count, ahead)
            else:
                _spread_singly(own, best, count, stride)
            for cell in range(len(mask)):
                mask[cell] &= best[cell] - own[cell] <= tol


def nash_finder(shape: Sequence[int], dtype: Any = np.float64) -> NashFinder:
    """A finder for games with these action counts."""
    return NashFinder(
        np.array(shape, np.int64), strides_of(shape), np.zeros(math.prod(shape), dtype)
    )


@kernel
def _mark_long_lines(
    own: Array, best: Array, count: int, stride: int, tol: float, mask: Bools
) -> None:
    """Where memory can be read in long runs, the best of each line is held only once."""
    for start in range(0, len(own), count * stride):
        if stride == 1:
            top = largest(own[start : start + count])
            for cell in range(start, start + count):
                mask[unsigned(cell)] &= top - own[unsigned(cell)] <= tol
            continue
        for line in range(stride):
            best[line] = own[unsigned(start + line)]
        for head in range(start + stride, start + count * stride, stride):
            for line in range(stride):
                best[line] = larger(own[unsigned(head + line)], best[line])
        for head in range(start, start + count * stride, stride):
            for line in range(stride):
                mask[unsigned(head + line)] &= best[line] - own[unsigned(head + line)] <= tol


@kernel
def _spread_across_lines(own: Array, best: Array, count: int, stride: int, ahead: int) -> None:
    """Take neighbouring lines together. The last group may overlap the one before it.

    Meanwhile fetch the same payoffs of the next game, which start at the address `ahead`.
    """
    start, span = 0, count * stride
    while start < len(own):
        offset = 0
        while offset < stride:
            head = start + min(offset, stride - LANES)
            top, cell = load_lanes(own, head), head + stride
            while cell < head + span:
                top = larger_lanes(load_lanes(own, cell), top)
                cell += stride
            while cell > head:
                cell -= stride
                store_lanes(best, cell, top)
                prefetch(ahead + cell * own.itemsize)
            offset += LANES
        start += span


@kernel
def _spread_along_lines(own: Array, best: Array, count: int, ahead: int) -> None:
    """The same for lines whose own cells are neighbours."""
    head = 0
    while head < len(own):
        last = head + count - LANES
        top, cell = load_lanes(own, last), head
        while cell < last:
            top = larger_lanes(load_lanes(own, cell), top)
            cell += LANES
        top = largest_in_all_lanes(top)
        store_lanes(best, last, top)
        while cell > head:
            cell -= LANES
            store_lanes(best, cell, top)
            prefetch(ahead + cell * own.itemsize)
        head += count


@kernel
def _spread_singly(own: Array, best: Array, count: int, stride: int) -> None:
    for start in range(0, len(own), count * stride):
        for head in range(start, start + stride):
            top = _best_of_line(own, head, count, stride)
            for action in range(count):
                best[unsigned(head + action * stride)] = top


@kernel
def _best_of_line(own: Array, head: int, count: int, stride: int) -> float:
    best: float = own[unsigned(head)]
    for action in range(1, count):
        best = larger(own[unsigned(head + action * stride)], best)
    return best


@compiled
class _StrictFinder(NamedTuple):
    counts: Ints
    strides: Ints

    def mark(self, payoffs: Array, tol: float, mask: Bools) -> None:
        for cell in range(len(mask)):
            mask[cell] = True
        for player in range(len(payoffs)):
            count, stride = self.counts[player], self.strides[player]
            for start in range(0, len(mask), count * stride):
                for head in range(start, start + stride):
                    _keep_sole_best(payoffs[player], head, count, stride, tol, mask)


@kernel
def _keep_sole_best(
    own: Array, head: int, count: int, stride: int, tol: float, mask: Bools
) -> None:
    """Strike out a line, except for a cell that leads the rest by more than `tol`."""
    best = _best_of_line(own, head, count, stride)
    near_best = 0
    for cell in range(head, head + count * stride, stride):
        near_best += 1 if best - own[cell] <= tol else 0
    for cell in range(head, head + count * stride, stride):
        mask[cell] &= (near_best == 1) & (own[cell] == best)
