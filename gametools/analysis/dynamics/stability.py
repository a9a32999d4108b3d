"""`stochastically_stable`, for one game, a table of them, or a whole game that must end."""

from typing import Any

from gametools.arrays import Bools
from gametools.errors import InputError
from gametools.games.game import Game
from gametools.games.stage_games import StageGames
from gametools.solvers.selection import stochastic_stability


def stochastically_stable(games: object, **settings: Any) -> Bools:
    """Mark the joint actions that keep a share of the time under logit responses with no noise.

    The answer is exact, ties included. It need not be an equilibrium: play may cycle.

    Args:
        games: A game, or a table of them, with up to 5,000 legal joint actions in each. Or a
            `MarkovGame` or a scenario in which no state comes twice. Its stage games are solved
            from the last backwards.
        settings: For `markov_game`: the scenario's settings, and `max_states`.

    Returns:
        A mask of shape (a1, ..., an) for a game, and otherwise (states, a1, ..., an).

    Example:
        >>> gt.stochastically_stable(gt.classic("stag-hunt")).tolist()
        [[False, False], [False, True]]
    """
    if not isinstance(games, Game | StageGames):
        # One game should not wait a second for these.
        from gametools.analysis.given_game import game_of
        from gametools.solvers.selection.whole_game_stability import stable_play

        return stable_play(game_of(games, settings))
    if settings:
        raise InputError(f"{next(iter(settings))!r} is a setting, and only scenarios have those.")
    return stochastic_stability.stochastically_stable(games)
