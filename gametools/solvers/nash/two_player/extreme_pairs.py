"""The kernel that finds every extreme equilibrium of a batch of two-player games.

An extreme equilibrium is a pair of vertices, one of each player's best-response polyhedron, that
have every label between them: each action is unplayed or a best response. The labels of an m x n
game are 0 to m - 1 for the first player's actions, and the rest for the second's.
"""

from typing import NamedTuple

import numpy as np

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.jit import compiled, kernel, short_loops
from gametools.jit.intrinsics import DIGIT_BITS
from gametools.solvers.nash.two_player.big_integers import Naturals
from gametools.solvers.nash.two_player.double_description import enumerate_vertices
from gametools.solvers.nash.two_player.exact_rays import address_of
from gametools.solvers.nash.two_player.float_slacks import ROUNDING
from gametools.solvers.nash.two_player.label_table import ABSENT, MARKS_PER_SLOT, LabelTable
from gametools.solvers.nash.two_player.listing import LEAST_WORDS, append_record, sort_equilibria
from gametools.solvers.nash.two_player.rays import TOP, UNFINISHED, ConeWorkspace, Rays, is_simple

WORD_LABELS = 63  # With more labels, masks are Python integers and the kernel is plain Python.
_ANSWER_WORDS = 400  # Ample for the equilibria of an average game in a batch.


@compiled
class Workspace(NamedTuple):
    """All that `find_extreme_equilibria` writes to."""

    cones: ConeWorkspace
    actions: Ints  # (labels,) the action that has each label, counting both players' end to end
    totals: Floats  # (labels,) the sum of its payoffs, roughly and in any unit
    first_rays: Rays
    second_rays: Rays
    first_vertices: Array  # The rays that are the first player's vertices.
    second_vertices: Array
    tied_vertices: Array  # Those of the second player's that have more labels than they must.
    found: Naturals  # The equilibria, as `listing.py` lays them out.
    room: int  # The address that they stay below, which leaves space to compare two.
    addresses: Ints  # Of each equilibrium in `found`: game after game, and in order.
    counts: Ints  # (games,) how many equilibria each game has, or UNFINISHED


def workspace(digits: Ints, capacity: int) -> Workspace:
    """A workspace for these games, with `capacity` words, a power of two, for the rays."""
    games, _, rows, columns, width = digits.shape
    labels = rows + columns
    mask_type = np.int64 if labels <= WORD_LABELS else object
    order = min(rows, columns) + 1  # Of the largest minor.
    longest = order * (width + 1)  # Digits of a minor, by Hadamard's bound.
    spare = (order + 6) * (2 * longest + width + 6)
    fixed = (2 * rows * columns + 2) * (width + 2)  # The payoffs.
    most = capacity // 8 + 2 * labels  # Rays.
    slots = capacity // 4
    room = capacity + games * _ANSWER_WORDS
    cones = ConeWorkspace(
        edges=LabelTable(
            np.empty((slots, 2), mask_type),
            np.empty(MARKS_PER_SLOT * slots, bool),
            np.zeros(1, np.int64),
        ),
        lost=np.empty(most, np.int32),
        masks=np.array([1 << label for label in range(labels)], mask_type),
        stop=np.zeros(1, np.int64),
        numbers=Naturals(np.empty(fixed + capacity + 2 * spare, np.int64)),
        payoffs=np.empty((labels, labels), np.int64),
        payoff_digits=width,
        limit=fixed + capacity,
        waiting=np.empty(labels, np.int64),
        slacks=np.empty((capacity // 4 + 2 * labels**2, 2)),
        slacks_used=np.zeros(1, np.int64),
        payoff_bits=np.zeros(1, np.int64),
        rounding=ROUNDING,
    )

    def rays() -> Rays:
        return Rays(
            used=np.zeros(1, np.int64),
            cobasis=np.empty(most, mask_type),
            tight=np.empty(most, mask_type),
            parents=np.empty((most, 2), np.int32),
            address=np.empty(most, np.int32),
            first_slack=np.empty(most, np.int32),
        )

    return Workspace(
        cones=cones,
        actions=np.empty(labels, np.int64),
        totals=np.empty(labels),
        first_rays=rays(),
        second_rays=rays(),
        first_vertices=np.empty(most, np.int32),
        second_vertices=np.empty(most, np.int32),
        tied_vertices=np.empty(most, np.int32),
        found=Naturals(np.empty(room + spare, np.int64)),
        room=room,
        addresses=np.empty(room // LEAST_WORDS + 1, np.int64),
        counts=np.empty(games, np.int64),
    )


@short_loops
def find_extreme_equilibria(space: Workspace, digits: Ints, legal: Bools) -> int:
    """Fill `space.found`, `space.addresses` and `space.counts`, and return how many there are.

    `digits` (games, 2, m, n, digits) holds positive payoffs, and `legal` is (games, m + n).
    """
    cones, total = space.cones, 0
    space.found.words[TOP] = 1
    for game in range(len(digits)):
        _load(space, digits[game])
        rows = _mask(space, legal[game], 0, digits.shape[2])
        columns = _mask(space, legal[game], digits.shape[2], len(cones.masks))
        start, addresses = space.found.words[TOP], space.addresses[total:]
        count = _solve(space, rows, columns, addresses)
        sort_equilibria(space.found, addresses[: max(count, 0)], cones.stop)
        if count == UNFINISHED or cones.stop[0]:
            space.found.words[TOP], space.counts[game] = start, UNFINISHED
        else:
            space.counts[game] = count
            total += count
    return total


@kernel
def _relabel(space: Workspace, digits: Ints, start: int, stop: int) -> None:
    """Order one player's labels by mean payoff, best first, which leaves fewer rays to cut off."""
    for label in range(start, stop):
        total = 0.0
        for place in range(digits.shape[3]):
            total /= 2.0**DIGIT_BITS
            for reply in range(len(space.actions) - (stop - start)):
                row, column = (reply, label - start) if start else (label, reply)
                total += digits[min(start, 1), row, column, place]
        hole = label
        while hole > start and space.totals[hole - 1] < total:
            space.totals[hole], space.actions[hole] = (
                space.totals[hole - 1],
                space.actions[hole - 1],
            )
            hole -= 1
        space.totals[hole], space.actions[hole] = total, label


@kernel
def _mask(space: Workspace, legal: Bools, start: int, stop: int) -> int:
    """The mask of the legal labels from `start` up to `stop`."""
    mask = 0
    for label in range(start, stop):
        if legal[space.actions[label]]:
            mask |= space.cones.masks[label]
    return mask


@kernel
def _load(space: Workspace, digits: Ints) -> None:
    """Empty the stack, and put the payoffs on it."""
    cones, numbers, actions = space.cones, space.cones.numbers, space.actions
    _, rows, _, width = digits.shape
    numbers.words[TOP] = 1
    for player in range(2):
        _relabel(space, digits, player * rows, len(actions) if player else rows)
    for player in range(2):
        for row in range(rows):
            for column in range(rows, len(actions)):
                number = numbers.push(width)
                numbers.push_words(digits[player, actions[row], actions[column] - rows], 0, width)
                numbers.trim(number)
                if player == 0:
                    cones.payoffs[row, column] = number
                else:
                    cones.payoffs[column, row] = number


@kernel
def _solve(space: Workspace, rows: int, columns: int, addresses: Ints) -> int:
    """Record the pairs of vertices that have all the labels, and return how many, or UNFINISHED.

    Without ties, a vertex has one possible partner, which is looked up. Only vertices with
    surplus labels are compared with all the others.
    """
    cones, first, second = space.cones, space.first_rays, space.second_rays
    tied = space.tied_vertices
    first_count = enumerate_vertices(cones, first, rows, columns, space.first_vertices)
    if first_count == UNFINISHED:
        return UNFINISHED
    second_count = enumerate_vertices(cones, second, columns, rows, space.second_vertices)
    if second_count == UNFINISHED:
        return UNFINISHED
    if not cones.edges.clear(second_count):
        return UNFINISHED
    ties = count = 0
    for ray in space.second_vertices[:second_count]:
        if is_simple(second, ray):
            cones.edges.put(second.tight[ray], ray)
        else:
            tied[ties] = ray
            ties += 1
    for ray in space.first_vertices[:first_count]:
        if cones.stop[0]:
            return UNFINISHED
        missing = (rows | columns) & ~first.tight[ray]
        partners = space.second_vertices[:second_count]
        if is_simple(first, ray):
            tied[ties] = cones.edges.get(missing)
            partners = tied[: ties + (tied[ties] != ABSENT)]
        for partner in partners:
            if second.tight[partner] & missing == missing:
                addresses[count] = space.found.words[TOP]
                recorded = _record(space, first, int(ray), rows)
                if not (recorded and _record(space, second, int(partner), columns)):
                    return UNFINISHED
                count += 1
    return count


@kernel
def _record(space: Workspace, rays: Rays, ray: int, actions: int) -> bool:
    """Copy a ray to `space.found`. Returns False if time or memory has run out."""
    words = space.cones.numbers.words
    address = address_of(space.cones, rays, ray, actions)
    if address == UNFINISHED or space.found.words[TOP] + words[address] >= space.room:
        return False
    append_record(space.found, space.cones.numbers, address, space.actions)
    return True
