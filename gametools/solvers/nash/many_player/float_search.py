"""The search in floats for mixed equilibria of three or more players, in a batch of games.

On its own, it lists every equilibrium of each small game in which it meets no tie.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import pairwise

import numpy as np

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.exact import ranks
from gametools.games.checks import frozen
from gametools.games.game import Game
from gametools.games.stage_games import StageGames
from gametools.jit import worth_compiling
from gametools.jit.native import native_for_one_type
from gametools.solvers.equilibrium.single import ZERO, Deferred, Numbers, support_order
from gametools.solvers.nash.many_player.barrier_homotopy import float_regret
from gametools.solvers.nash.many_player.branch_and_prune import (
    FINISHED,
    PAUSED,
    PROVED,
    Search,
    isolate_equilibria,
    start_search,
)
from gametools.solvers.nash.many_player.fallback import ACCEPTED_REGRET
from gametools.solvers.nash.many_player.support_profiles import mixed_sizes
from gametools.solvers.nash.two_player.rays import UNFINISHED
from gametools.solvers.numerics.decimals import whole_games
from gametools.solvers.pure.nash import pure_nash
from gametools.solvers.regret import evaluate_profile

SMALL_CELLS = 27  # The effort is not known in advance, so a larger game is taken to need a lot.
_EFFORT_PER_CALL = 100_000
_MOST_PAUSES = 10  # In one small game. A longer search needs a time limit.
_LARGEST_DENOMINATOR = 10**6
_isolate = native_for_one_type(isolate_equilibria)


def normalised(payoffs: Array) -> Floats:
    """How far each player is from a best response in each cell of each game, from 0 to 1.

    Only the last division rounds, so a shift or a rescaling of the payoffs changes no bit.
    """
    shortfalls = np.empty(payoffs.shape)
    for player in range(payoffs.shape[1]):
        own = payoffs[:, player] if payoffs.dtype == object else whole_games(payoffs[:, player])[0]
        own = own.max(axis=1 + player, keepdims=True) - own
        largest = own.max(axis=tuple(range(1, own.ndim)), keepdims=True)
        shortfalls[:, player] = own / np.where(largest == 0, 1, largest)
    return shortfalls


def events(payoffs: Array, shortfalls: Floats, wanted: Bools) -> Iterator[tuple[int, Search, int]]:
    """Yield why the kernel returned, each time it does, with the search and the effort used."""
    counts, flat = payoffs.shape[2:], (*payoffs.shape[:2], -1)
    arguments = shortfalls.reshape(flat), np.ascontiguousarray(ranks(payoffs)).reshape(flat), wanted
    effort = math.inf if math.prod(counts) > SMALL_CELLS else 0
    for sizes in mixed_sizes(counts):
        search, event = start_search(counts, sizes), PAUSED
        while event != FINISHED:
            search.effort[0] = 0
            advance = _isolate(worth_compiling("many-player search", effort))
            event = advance(search, *arguments, _EFFORT_PER_CALL)
            yield event, search, (effort := int(search.effort[0]))


def exact_numbers(game: Game, strategies: Sequence[Floats]) -> Numbers:
    """In Fractions if simple ones are this equilibrium exactly, and otherwise in floats."""
    simple = []
    for chances in map(np.ndarray.tolist, strategies):
        near = [Fraction(x).limit_denominator(_LARGEST_DENOMINATOR) if x else ZERO for x in chances]
        if sum(near) != 1 or not all(map(partial(math.isclose, rel_tol=1e-13), near, chances)):
            break
        simple.append(near)
    if len(simple) < len(strategies) or (found := evaluate_profile(game, simple)).regret:
        found = evaluate_profile(game, strategies)
    return found.strategies, found.payoffs, found.regret


class Isolated:
    """The equilibria of those small games, among (games, players, a1, ..., an), that meet no tie.

    Attributes:
        counts: How many equilibria each game has, or UNFINISHED.
        chances: (equilibria, actions): everyone's strategies, for game after game, in order.
    """

    @np.errstate(all="ignore")  # The plain search overflows harmlessly, as the compiled does.
    def __init__(self, payoffs: Array, wanted: Bools) -> None:
        parts = [slice(*ends) for ends in pairwise(np.cumsum([0, *payoffs.shape[2:]]).tolist())]
        games, shortfalls = StageGames(frozen(payoffs)), normalised(payoffs)
        pure, *joints = np.nonzero(pure_nash(games))
        units = np.hstack([np.eye(n)[own] for n, own in zip(games.shape, joints, strict=True)])
        owners, mixed = _mixed(payoffs, shortfalls, wanted)
        owners, points = np.append(pure, owners), np.vstack([units, *mixed])
        regrets = float_regret(-shortfalls[owners], [points[:, part] for part in parts])
        wanted[owners[regrets > ACCEPTED_REGRET]] = False
        owners, points = owners[wanted[owners]], points[wanted[owners]]

        def key(place: int) -> tuple[object, ...]:
            own = points[place].tolist()
            supports = tuple(tuple(k for k, p in enumerate(own[part]) if p) for part in parts)
            return int(owners[place]), support_order(supports), own

        self.chances: Floats = frozen(points[sorted(range(len(points)), key=key)])
        counts, owners = np.bincount(owners, minlength=len(games)), np.sort(owners)
        self.counts: list[int] = np.where(wanted, counts, UNFINISHED).tolist()
        self._starts = [0, *counts.cumsum().tolist()]
        self._profiles = list(zip(*(self.chances[:, part] for part in parts), strict=True))
        self._games, self._owners = games, owners
        self._known: dict[int, Numbers] = {}

    def equilibria(self, game: int) -> Deferred:
        """One game's equilibria, in order."""
        return Deferred(self._profiles, self._exact, range(*self._starts[game : game + 2]))

    def _exact(self, place: int) -> Numbers:
        if place not in self._known:
            game = self._games[self._owners[place]]
            self._known[place] = exact_numbers(game, self._profiles[place])
        return self._known[place]


def _mixed(payoffs: Array, shortfalls: Floats, wanted: Bools) -> tuple[Ints, list[Floats]]:
    """Each mixed equilibrium's game and chances. A game with a tie is no longer `wanted`."""
    owners, points, pauses = [], [], np.zeros(len(payoffs), int)
    for event, search, _ in events(payoffs, shortfalls, wanted):
        game = int(search.game[0])
        if event == PROVED:
            owners.append(game)
            points.append(search.point.copy())
        elif event != FINISHED:
            pauses[game] += 1
            wanted[game] &= event == PAUSED and pauses[game] < _MOST_PAUSES
            if not wanted.any():
                break
    return np.array(owners, np.int64), points
