"""Isolating every equilibrium on the supports of given sizes, by branch and prune.

A depth-first search over regions. Each is dropped if it provably holds no equilibrium, shrunk by
an interval Newton step if that helps, and otherwise cut in two. Regions share no interior point,
so no equilibrium is found twice. The search keeps its place in arrays, so it can pause.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gametools.arrays import Bools, Floats, Ints
from gametools.jit import compiled, kernel
from gametools.solvers.nash.many_player.interval_newton import (
    Newton,
    enclose_roots,
    newton_for,
    proves_one_root,
)
from gametools.solvers.nash.many_player.regions import (
    EPSILON,
    fill_whole,
    is_ruled_out,
    shrink,
    split,
    unsupported_are_worse,
)
from gametools.solvers.nash.many_player.support_profiles import (
    Supports,
    first_supports,
    has_dominated_action,
    is_flat,
    next_supports,
)

# Why `isolate_equilibria` returned.
PAUSED = 0
FINISHED = 1
PROVED = 2  # `point` is an equilibrium.
TIED = 3  # `point` is an isolated root, but an unsupported action earns the same, up to rounding.
STUCK = 4  # A region too small to cut is undecided: a continuum, a multiple root, or a zero weight.
FLAT = 5  # Every vertex is a pure equilibrium, so every mixture is an equilibrium too.

_STACK_FLOATS = 2**24
_GRID = 2.0**30  # Floors are multiples of 1 / _GRID, so that they add up exactly.
_USEFUL_SCALE = 0.9


@compiled
class Search(NamedTuple):
    """The place that a search has reached."""

    game: Ints  # (1,) its place in the batch
    supports: Supports
    newton: Newton
    regions: Floats  # (depth, vertices, columns) a stack
    roundings: Floats  # (depth,)
    pending: Ints  # (1,) the regions on the stack, or -1 before the first supports
    effort: Ints  # (1,) roughly, the numbers read so far
    floors: Floats  # (slots,)
    point: Floats  # (actions,) every player's strategy, end to end


def start_search(counts: Sequence[int], sizes: Sequence[int]) -> Search:
    """A search of all supports of these sizes, in games with these action counts."""
    vertices, columns = math.prod(sizes), sum(counts) + sum(sizes)
    depth = min(48 * (sum(sizes) - len(sizes)), 2 + _STACK_FLOATS // (vertices * columns))
    return Search(
        game=np.zeros(1, np.int64),
        supports=first_supports(counts, sizes),
        newton=newton_for(sizes, vertices),
        regions=np.empty((depth, vertices, columns)),
        roundings=np.zeros(depth),
        pending=np.array([-1], np.int64),
        effort=np.zeros(1, np.int64),
        floors=np.zeros(sum(sizes)),
        point=np.zeros(sum(counts)),
    )


def isolate_equilibria(
    search: Search, all_shortfalls: Floats, all_ranks: Ints, wanted: Bools, effort: int
) -> int:
    """Search the `wanted` games in turn, until there is news or `search.effort` reaches `effort`.

    The shortfalls and the ranks are (games, players, joint actions).
    """
    supports, pending, game = search.supports, search.pending, search.game
    while search.effort[0] < effort:
        shortfalls, ranks = all_shortfalls[game[0]], all_ranks[game[0]]
        search.effort[0] += search.regions.shape[1] * search.regions.shape[2]
        if not wanted[game[0]]:
            pending[0] = 0
        if pending[0] > 0:
            event = _examine_top(search)
            if event != PAUSED:
                return event
        elif pending[0] == 0 and not next_supports(supports):
            if game[0] + 1 == len(wanted):
                return FINISHED
            game[0], pending[0] = game[0] + 1, -1
        elif not wanted[game[0]] or has_dominated_action(supports, ranks):
            pending[0] = 0
        elif is_flat(supports, ranks):
            pending[0] = 0
            return FLAT
        else:
            fill_whole(search.regions[0], supports, shortfalls)
            search.roundings[0], pending[0] = EPSILON, 1
    return PAUSED


@kernel
def _examine_top(search: Search) -> int:
    """Take the top region off the stack, and settle it or put back its halves."""
    supports, newton, top = search.supports, search.newton, search.pending[0] - 1
    region, roundings = search.regions[top], search.roundings
    search.pending[0] = top
    isolated, narrowing = False, True
    while narrowing:
        if is_ruled_out(region, supports, roundings[top]):
            return PAUSED
        if not enclose_roots(newton, region, supports, roundings[top]):
            return PAUSED
        isolated |= proves_one_root(newton, supports)
        if isolated:
            _read_point(search, region)
        narrowing = _narrow(search, top)
    if isolated:
        return PROVED if unsupported_are_worse(region, supports, roundings[top]) else TIED
    if top + 1 == len(roundings) or not split(region, search.regions[top + 1], supports):
        return STUCK
    roundings[top] = roundings[top + 1] = roundings[top] + 2 * EPSILON
    search.pending[0] = top + 2
    return PAUSED


@kernel(inline=False)
def _narrow(search: Search, top: int) -> bool:
    """Shrink the region towards Newton's bounds, and say whether that was worth it."""
    supports, newton, narrowed = search.supports, search.newton, False
    for player in range(len(supports.sizes)):
        scale = 1.0
        for slot in range(supports.slots[player], supports.slots[player + 1]):
            # The margin keeps a root interior, and the region wide enough to prove it there.
            floor = newton.low[slot] - 0.002 - 64 * newton.error[slot]
            search.floors[slot] = math.floor(max(floor, 0.0) * _GRID) / _GRID
            scale -= search.floors[slot]
        if supports.sizes[player] > 1 and scale < _USEFUL_SCALE:
            shrink(search.regions[top], supports, player, search.floors, scale)
            search.roundings[top] += (supports.sizes[player] + 1) * EPSILON
            narrowed = True
    return narrowed


@kernel(inline=False)
def _read_point(search: Search, region: Floats) -> None:
    """Write the strategies at the middle of Newton's bounds."""
    supports, newton = search.supports, search.newton
    for action in range(len(search.point)):
        search.point[action] = 0.0
    for player in range(len(supports.sizes)):
        start, first = supports.starts[player], supports.slots[player]
        for place in range(supports.sizes[player]):
            column = len(supports.actions) + first + place
            chance = region[0, column]
            for corner in range(1, supports.sizes[player]):
                weight = (newton.low[first + corner] + newton.high[first + corner]) / 2
                vertex = corner * supports.vertex_strides[player]
                chance += weight * (region[vertex, column] - region[0, column])
            search.point[start + supports.actions[start + place]] = chance
