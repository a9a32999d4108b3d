"""One exact equilibrium of a two-player game, as soon as possible.

In a large game, the search is in doubles, and only where it ends is solved and checked exactly.
"""

from contextlib import suppress

from gametools.games.game import Game
from gametools.solvers.equilibrium import NashResult
from gametools.solvers.nash.budget import Budget, OutOfTimeError, with_grace
from gametools.solvers.nash.two_player.constant_sum import cell_with_another_sum, simplex_progress
from gametools.solvers.nash.two_player.lemke_howson import lemke_howson, short_path_ends
from gametools.solvers.nash.two_player.vertices import equilibrium_at
from gametools.solvers.regret import evaluate_in_floats

_EXACT_CELLS = 900  # Up to here, exact pivots are quick enough to need no search in doubles.


def one_equilibrium(game: Game, budget: Budget, reason: str) -> NashResult:
    """One equilibrium of a game with every action legal. `reason` says why there are no more."""
    budget, latest = with_grace(game, budget), None
    with suppress(OutOfTimeError):
        if game.payoffs[0].size > _EXACT_CELLS:
            if cell_with_another_sum(game, budget) is None:
                for progress in simplex_progress(game, budget):
                    latest = progress.strategies
                    if progress.bases and (
                        found := equilibrium_at(game.payoffs, progress.bases, budget)
                    ):
                        return NashResult((found,), complete=False, reason=reason)
            for bases in short_path_ends(game, budget):
                if found := equilibrium_at(game.payoffs, bases, budget):
                    return NashResult((found,), complete=False, reason=reason)
        return NashResult((lemke_howson(game, 0, budget),), complete=False, reason=reason)
    approximate = None if latest is None else evaluate_in_floats(game, latest)
    return NashResult((), complete=False, reason=budget.reason, approximate=approximate)
