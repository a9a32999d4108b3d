"""Whether a mixed equilibrium beats a pure one that no pure one does."""

import numpy as np
import pandas as pd

from gametools.analysis.mixed_counts import affordable_states
from gametools.exact import as_floats
from gametools.games.game import Game
from gametools.games.stage_games import StageGames
from gametools.solvers.nash import nash
from gametools.solvers.negligible import beyond_rounding

_SECONDS = 2.0  # For each game.


def hold_against_mixed(
    table: pd.DataFrame, games: StageGames, places: pd.Series, tol: float
) -> None:
    """Correct the rows of a table of `choices`, whose games are at these `places`, busiest first.

    A row is left `among` "pure" equilibria if its mixed ones could matter and cannot all be had.
    """
    rows = table.loc[places.index]
    left = affordable_states(games.shape)
    for state in rows.index[
        (rows["outcome"] == "undominated") | (rows["payoff_dominant"] & ~rows["coope"])
    ]:
        game = games[int(places[state])]
        if not _may_be_beaten(game):
            continue
        if not left or not game.played[game.legal_cells].all():
            table.loc[state, "among"] = "pure"
            continue
        found, left = nash(game, budget=_SECONDS), left - 1
        paid = as_floats(game.payoffs).reshape(len(game.shape), -1)[:, table.loc[state, "choice"]]
        others = np.array([one.payoffs for one in found if not one.is_pure], float).reshape(
            -1, len(paid)
        )
        leads = beyond_rounding(others - paid, np.abs(others) + np.abs(paid))
        if (better := (leads > tol).any(axis=1)).any():
            table.loc[state, "payoff_dominant"] = False
        if (better & (leads >= -tol).all(axis=1)).any():
            table.loc[state, ["outcome", "dominated"]] = "dominated", True
        elif not found.complete:
            table.loc[state, "among"] = "pure"


def _may_be_beaten(game: Game) -> bool:
    """With one payoff for all, the best equilibrium is pure. With a constant sum, all tie."""
    payoffs = game.payoffs[:, game.legal_cells & game.played]
    is_constant = len(payoffs) == 2 and np.ptp(payoffs.sum(axis=0)) == 0
    return not is_constant and not (payoffs == payoffs[0]).all()
