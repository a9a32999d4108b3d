"""Counting equilibria from the played cells alone. Every other cell pays everyone `initial`.

Counts have the shape (4, states), with the rows untried, played, confirmed and total.
"""

import math
from fractions import Fraction
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.games.checks import frozen
from gametools.games.joint_actions import all_joint_actions, strides_of
from gametools.games.stage_games import StageGames
from gametools.games.stores import PlayedCells
from gametools.jit import compiled, native
from gametools.jit.compile_time import worth_compiling
from gametools.jit.intrinsics import larger
from gametools.solvers.pure.batches import Concept
from gametools.solvers.pure.tolerance import apply_exactly, exceeds


class SparseBlock(NamedTuple):
    """The legal played cells of some consecutive states."""

    shape: tuple[int, ...]
    starts: Ints  # (states + 1,) state k owns the cells starts[k]:starts[k + 1]
    joint: Ints  # (cells,)
    q: Floats  # (cells, players)
    initial: float
    legal: Bools  # (states, players, max_actions)
    untried: Ints  # (states,) how many legal cells were never played
    large: bool  # Whether the whole job is worth compiled code.


def block_of(games: StageGames, states: slice) -> SparseBlock:
    """The block of some consecutive states, from a table that is stored as `PlayedCells`."""
    store, shape = games.store, games.shape
    assert isinstance(store, PlayedCells)
    starts = store.starts[states.start : states.stop + 1].astype(np.int64)
    joint, q = store.joint[starts[0] : starts[-1]], store.q[starts[0] : starts[-1]]
    starts -= starts[0]
    legal = np.ones((len(starts) - 1, len(shape), max(shape)), bool)
    cells = np.full(len(legal), math.prod(shape))
    if games.legal is not None:
        owners = np.repeat(np.arange(len(legal)), np.diff(starts))
        kept = np.ones(len(joint), bool)
        cells[:] = 1
        for player, actions in enumerate(np.unravel_index(joint, shape)):
            own = legal[:, player, : shape[player]] = games.legal[player][states]
            kept &= own[owners, actions]
            cells *= np.einsum("sa->s", own, dtype=np.int64)
        if not kept.all():
            starts, joint, q = _running_total(kept)[starts], joint[kept], q[kept]
    return SparseBlock(
        shape=shape,
        starts=starts,
        joint=frozen(np.ascontiguousarray(joint, np.int64)),
        q=frozen(np.ascontiguousarray(q, np.float64)),
        initial=float(store.initial),
        legal=legal,
        untried=cells - np.diff(starts),
        large=worth_compiling("pure equilibria", store.q.size + len(store), block_of),
    )


def count_by_payoffs(block: SparseBlock, concept: Concept, tol: Fraction) -> Ints:
    """Count Pareto or CoopE cells, which depend on payoffs alone and not on who can reach them.

    One untried cell therefore stands for them all. States go to the dense kernel in groups, each
    padded to a power of two with copies of a cell.
    """
    untried, among_played, total = np.zeros((3, len(block.untried)), np.int64)
    sizes = np.diff(block.starts)
    players = len(block.shape)
    points = np.vstack([block.q, np.full(players, block.initial)])
    padding = np.where(block.untried > 0, len(block.q), block.starts[:-1])
    exponents = np.frexp(sizes)[1]
    for exponent in np.flatnonzero(np.bincount(exponents)):
        states = np.flatnonzero(exponents == exponent)
        places = np.arange(2**exponent)
        played = places < sizes[states, None]
        cells = np.where(played, block.starts[states, None] + places, padding[states, None])
        payoffs = points.take(cells, axis=0).transpose(0, 2, 1)
        rule = partial(concept, large=block.large)
        masks = apply_exactly(rule, payoffs, None, tol)
        untried[states] = masks[:, -1] * block.untried[states]
        total[states] = untried[states] + np.einsum("sc->s", masks & played, dtype=np.int64)
        # A lone played cell has no rival.
        masks = played if exponent <= 1 else apply_exactly(rule, payoffs, played, tol)
        among_played[states] = np.einsum("sc->s", masks, dtype=np.int64)
    confirmed = among_played * (block.untried == 0)
    return np.stack([untried, among_played, confirmed, total])


def count_nash(block: SparseBlock, tol: Fraction) -> Ints:
    """Count pure Nash equilibria.

    An untried cell is one unless some player can switch from it to a played cell that pays more.
    """
    cells = math.prod(block.shape)
    lines = _Lines(
        counts=np.array(block.shape, np.int64),
        strides=strides_of(block.shape),
        actions=all_joint_actions(block.shape).T.astype(np.int32, order="C"),
        q=block.q,
        beats_untried=exceeds(block.q, block.initial, tol),
        place=np.full(cells, -1),
        ruled_out_in=np.full(cells, -1),
        best=np.empty(block.q.shape),
        all_played=np.ones(block.q.shape, bool),
        ruled_out=np.zeros(len(block.untried), np.int64),
    )
    native(_scan_played_lines, when=block.large)(lines, block.starts, block.joint, block.legal)
    stable = ~reduce(np.logical_or, exceeds(lines.best, block.q, tol).T)
    below_untried = reduce(
        np.logical_or, (exceeds(np.full(1, block.initial), block.q, tol) & ~lines.all_played).T
    )
    played, confirmed, marked = (
        np.diff(_running_total(cells)[block.starts])
        for cells in (
            stable,
            stable & reduce(np.logical_and, lines.all_played.T),
            stable & ~below_untried,
        )
    )
    untried = block.untried - lines.ruled_out
    return np.stack([untried, played, confirmed, untried + marked])


@compiled
class _Lines(NamedTuple):
    """Workspace for scanning each player's *line* through a played cell: their switches from it.

    `cell` is the number of a joint action, and `index` is a row among the played cells.
    """

    counts: Ints  # (players,)
    strides: Ints  # (players,)
    actions: Array  # (players, joint actions)
    q: Floats  # (played, players)
    beats_untried: (
        Bools  # (played, players) whether the player gains by coming from an untried cell
    )
    place: Ints  # (joint actions,) a cell's index in this state, or -1
    ruled_out_in: Ints  # (joint actions,) the last state in which a cell was ruled out
    best: Floats  # (played, players) the best payoff that was played on the line
    all_played: Bools  # (played, players) whether the line was wholly played
    ruled_out: Ints  # (states,) how many untried cells are no equilibrium

    def scan(self, state: int, index: int, cell: int, player: int, legal: Bools) -> None:
        """Note one line's best played payoff, and the untried cells that this cell rules out."""
        stride = self.strides[player]
        head = cell - self.actions[player, cell] * stride
        best, beats_untried = self.q[index, player], self.beats_untried[index, player]
        ruled_out = 0
        for action in range(self.counts[player]):
            other = np.uint64(head + action * stride)
            if not legal[action]:
                continue
            if self.place[other] >= 0:
                best = larger(self.q[self.place[other], player], best)
                continue
            self.all_played[index, player] = False
            if beats_untried:
                ruled_out += 1 if self.ruled_out_in[other] != state else 0
                self.ruled_out_in[other] = state
        self.best[index, player] = best
        self.ruled_out[state] += ruled_out


def _scan_played_lines(lines: _Lines, starts: Ints, joint: Ints, legal: Bools) -> None:
    for state in range(len(legal)):
        for index in range(starts[state], starts[state + 1]):
            lines.place[joint[index]] = index
        for index in range(starts[state], starts[state + 1]):
            for player in range(len(lines.counts)):
                lines.scan(state, index, joint[index], player, legal[state, player])
        for index in range(starts[state], starts[state + 1]):
            lines.place[joint[index]] = -1


def _running_total(marked: Bools) -> Ints:
    return np.concatenate([[0], np.cumsum(marked)])
