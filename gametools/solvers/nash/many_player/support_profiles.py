"""Stepping through the supports of an n-player game, and ruling them out by dominance.

A support profile gives each player a set of actions, all played with positive probability. Its
*vertices* are the joint actions that it allows, numbered in C order. A *slot* is a place in the
list of all the players' supported actions, end to end.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gametools.arrays import Ints
from gametools.games.joint_actions import all_joint_actions, strides_of
from gametools.jit import compiled, kernel


@compiled
class Supports(NamedTuple):
    """One support profile at a time, among all those of the same sizes."""

    sizes: Ints  # (players,)
    starts: Ints  # (players + 1,) where each player's part of `actions` begins
    slots: Ints  # (players + 1,) the same for a list of just the supported actions
    actions: Ints  # For each player, the support in rising order and then the other actions.
    places: Ints  # (vertices, players) each player's place in their support
    vertex_strides: Ints  # (players,)
    cell_strides: Ints  # (players,)
    cells: Ints  # (vertices,) each vertex's number in the game


def first_supports(counts: Sequence[int], sizes: Sequence[int]) -> Supports:
    """The first profile of these sizes, in a game with these action counts."""
    places = all_joint_actions(sizes)
    cell_strides = strides_of(counts)
    return Supports(
        sizes=np.array(sizes, np.int64),
        starts=np.array([0, *counts], np.int64).cumsum(),
        slots=np.array([0, *sizes], np.int64).cumsum(),
        actions=np.array([action for count in counts for action in range(count)], np.int64),
        places=places,
        vertex_strides=strides_of(sizes),
        cell_strides=cell_strides,
        cells=places @ cell_strides,
    )


def mixed_sizes(counts: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """The support sizes at which somebody mixes, smallest first: small ones are cheap to solve."""
    for total in range(len(counts) + 1, sum(counts) + 1):
        yield from _sizes_with_total(counts, total)


def _sizes_with_total(counts: Sequence[int], total: int) -> Iterator[tuple[int, ...]]:
    if not counts:
        yield ()
        return
    rest = counts[1:]
    for size in range(max(1, total - sum(rest)), min(counts[0], total - len(rest)) + 1):
        for sizes in _sizes_with_total(rest, total - size):
            yield size, *sizes


@kernel(inline=False)
def next_supports(supports: Supports) -> bool:
    """Move to the next profile. False after the last."""
    player = len(supports.sizes) - 1
    while player >= 0 and not _next_subset(supports, player):
        player -= 1
    for vertex in range(len(supports.cells)):
        cell = 0
        for other in range(len(supports.sizes)):
            action = supports.actions[supports.starts[other] + supports.places[vertex, other]]
            cell += action * supports.cell_strides[other]
        supports.cells[vertex] = cell
    return player >= 0


@kernel
def _next_subset(supports: Supports, player: int) -> bool:
    """Step one player's support in dictionary order. False if it wrapped round to the first."""
    actions, size, start = supports.actions, supports.sizes[player], supports.starts[player]
    count = supports.starts[player + 1] - start
    place = size - 1
    while place >= 0 and actions[start + place] == count - size + place:
        place -= 1
    offset = actions[start + place] + 1 - place if place >= 0 else 0
    for later in range(max(place, 0), size):
        actions[start + later] = offset + later
    inside = 0
    for action in range(count):
        if inside < size and actions[start + inside] == action:
            inside += 1
        else:
            actions[start + size + action - inside] = action
    return bool(place >= 0)


@kernel(inline=False)
def has_dominated_action(supports: Supports, ranks: Ints) -> bool:
    """Whether a supported action is weakly dominated, given the others' supports.

    Every vertex has positive probability, so that action is no best response. `ranks` is
    (players, joint actions), and orders each player's payoffs exactly.
    """
    for player in range(len(supports.sizes)):
        start = supports.starts[player]
        for place in range(supports.sizes[player]):
            for rival in range(supports.starts[player + 1] - start):
                shift = (rival - supports.actions[start + place]) * supports.cell_strides[player]
                if shift != 0 and _shift_dominates(supports, ranks, player, place, shift):
                    return True
    return False


@kernel
def _shift_dominates(supports: Supports, ranks: Ints, player: int, place: int, shift: int) -> bool:
    gains = False
    for vertex in range(len(supports.cells)):
        if supports.places[vertex, player] == place:
            cell = supports.cells[vertex]
            if ranks[player, cell + shift] < ranks[player, cell]:
                return False
            gains |= ranks[player, cell + shift] > ranks[player, cell]
    return gains


@kernel(inline=False)
def is_flat(supports: Supports, ranks: Ints) -> bool:
    """Whether every vertex is a pure equilibrium."""
    for vertex in range(len(supports.cells)):
        cell = supports.cells[vertex]
        for player in range(len(supports.sizes)):
            start, stride = supports.starts[player], supports.cell_strides[player]
            head = cell - supports.actions[start + supports.places[vertex, player]] * stride
            for rival in range(supports.starts[player + 1] - start):
                if ranks[player, head + rival * stride] > ranks[player, cell]:
                    return False
    return True
