"""The Markov game that a user means, in whatever form they give it."""

from typing import Any

import numpy as np

from gametools.analysis.evaluators.saved import saved_tables
from gametools.errors import InputError
from gametools.games.game import Game
from gametools.games.markov import MarkovGame
from gametools.games.stage_games import StageGames
from gametools.settings import configure
from gametools.simulation.catalogue import find
from gametools.simulation.ground_truth import whole_game
from gametools.simulation.rules.whole_game import WholeGame
from gametools.simulation.run import Run, scenario_of


def game_of(given: object, settings: dict[str, Any]) -> MarkovGame:
    """The tables of a `MarkovGame`, a scenario or a run."""
    return rules_of(given, settings)[1].model


def rules_of(given: object, settings: dict[str, Any]) -> tuple[Any, WholeGame]:
    """The scenario, if it is more than its tables; and those."""
    if isinstance(given, np.ndarray | list | tuple):
        raise InputError(
            f"Expected a game or a scenario, not {type(given).__name__}. Make one from payoffs "
            "with Game(payoffs) or MarkovGame(transitions, rewards)."
        )
    if isinstance(given, Game | StageGames):
        raise InputError(
            f"Expected a MarkovGame or a scenario, not {type(given).__name__}. For a single game, "
            "use nash(game), or repeated(game) to play it again and again."
        )
    if isinstance(given, MarkovGame):
        if settings:
            raise InputError(
                f"A MarkovGame has no setting {next(iter(settings))!r}. Settings are for scenarios."
            )
        return None, WholeGame(given, given.keys)
    if isinstance(given, Run):
        if given.scenario is None and not settings and (whole := saved_tables(given.judged)):
            return None, whole
        given = scenario_of(given)
    max_states = settings.pop("max_states", None)
    scenario = configure(find("scenario", given)[1], settings)
    return scenario, whole_game(scenario, max_states, may_sample=False)
