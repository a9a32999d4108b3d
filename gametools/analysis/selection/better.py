"""The equilibrium that makes a team's choice a dominated one."""

import numpy as np

from gametools.exact import Number, as_floats
from gametools.games.game import Game
from gametools.games.joint_actions import action_names, joint_action
from gametools.games.stage_games import StageGames
from gametools.solvers.counts import CONCEPTS, solve_played
from gametools.solvers.pure.tolerance import checked_tolerance


def better_than(
    game: Game, choice: int, tol: Number
) -> tuple[tuple[float, ...], str, tuple[float, ...]]:
    """What a joint action pays; and the names and payoffs of the best pure equilibrium above it.

    The names are empty if there is none, so that only a mixed one can be better.
    """
    table = StageGames.of(game)
    nash = solve_played(CONCEPTS["pure_nash"], table, slice(0, 1), checked_tolerance(tol)).ravel()
    paid = as_floats(game.payoffs).reshape(len(game.shape), -1)
    own = tuple(paid[:, choice].tolist())
    leads = paid - paid[:, choice, None]
    above = nash & game.played.ravel() & (leads >= -float(tol)).all(0) & (leads > float(tol)).any(0)
    if not above.any():
        return own, "", ()
    cells = np.indices(game.shape).reshape(len(game.shape), -1)
    changes = (cells != cells[:, choice, None]).sum(axis=0)  # Of those that tie, the nearest.
    best = int(np.lexsort((changes, -leads.sum(axis=0), ~above))[0])
    names = action_names(game.actions, joint_action(best, game.shape))
    return own, ", ".join(names), tuple(paid[:, best].tolist())
