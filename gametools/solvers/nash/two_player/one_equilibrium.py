"""One exact equilibrium of a two-player game, as soon as possible.

In a large game, the search is in doubles alone, and only where it ends is proved.
"""

from contextlib import suppress

import numpy as np

from gametools.games.game import Game
from gametools.solvers.equilibrium import NashResult
from gametools.solvers.nash.budget import Budget, OutOfTimeError, with_grace
from gametools.solvers.nash.two_player.constant_sum import (
    cell_with_another_sum,
    simplex_progress,
    strategies_at,
)
from gametools.solvers.nash.two_player.lemke_howson import lemke_howson, short_path_ends
from gametools.solvers.nash.two_player.vertices import equilibrium_at
from gametools.solvers.regret import evaluate_in_floats

_SHORT_PATH_CELLS = 900  # Up to here, the first label's path is short enough.


@np.errstate(under="ignore")
def one_equilibrium(game: Game, budget: Budget, reason: str) -> NashResult:
    """One equilibrium of a game with every action legal. `reason` says why there are no more."""
    budget, latest = with_grace(game, budget), None
    with suppress(OutOfTimeError):
        if game.payoffs[0].size > _SHORT_PATH_CELLS:
            if cell_with_another_sum(game, budget) is None:
                for latest, bases in simplex_progress(game, budget):  # noqa: B007  It is read below.
                    if bases and (found := equilibrium_at(game.payoffs, bases, budget)):
                        return NashResult((found,), complete=False, reason=reason)
            for bases in short_path_ends(game, budget):
                if found := equilibrium_at(game.payoffs, bases, budget):
                    return NashResult((found,), complete=False, reason=reason)
        return NashResult((lemke_howson(game, 0, budget),), complete=False, reason=reason)
    approximate = None if latest is None else evaluate_in_floats(game, strategies_at(latest))
    return NashResult((), complete=False, reason=budget.reason, approximate=approximate)
