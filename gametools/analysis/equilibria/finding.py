"""`markov_equilibria`: it takes a game and a start in any of their forms, and runs the search."""

from collections.abc import Callable
from os import PathLike
from typing import Any

import numpy as np

from gametools.analysis.evaluators.case import case_of
from gametools.analysis.evaluators.saved import saved_tables
from gametools.analysis.evaluators.solved import SolvedEvaluator
from gametools.errors import InputError
from gametools.games.game import Game
from gametools.games.markov import MarkovGame
from gametools.games.policy import (
    TablePolicy,
    checked_policy,
    for_each_player,
    is_numbers,
    is_whole,
)
from gametools.games.stage_games import StageGames
from gametools.progress import Show, reporting
from gametools.settings import as_number, configure
from gametools.simulation.catalogue import find
from gametools.simulation.ground_truth import whole_game
from gametools.simulation.rules.whole_game import WholeGame
from gametools.simulation.run import Run, scenario_of
from gametools.solvers.markov.equilibria.effort import Effort
from gametools.solvers.markov.equilibria.limits import check_solvable
from gametools.solvers.markov.equilibria.result import MarkovEquilibria
from gametools.solvers.markov.equilibria.search import Search
from gametools.solvers.markov.equilibria.slots import by_slot
from gametools.solvers.nash.budget import Budget, checked_seconds

_UPDATE_SECONDS = 0.25


@np.errstate(under="ignore")
def markov_equilibria(
    model: object,
    count: int | None = 1,
    pure: bool = False,
    near: Any = None,
    budget: float = 10,
    *,
    seed: int = 0,
    progress: bool | Show | None = True,
    **settings: Any,
) -> MarkovEquilibria:
    """Find stationary equilibria of a Markov game, each checked by exact best responses.

    Args:
        model: A `MarkovGame`; a scenario, as `markov_game` takes it; or a run, for its scenario.
        count: How many distinct equilibria to look for. None asks for all that can be found.
        pure: Keep to those in which nobody mixes. Small games are enumerated, so with
            `count=None` the list can be complete.
        near: A policy in any form, such as a run. The search starts there. Of those
            found, the one most like it comes first, though it may be far, and a nearer may exist.
            Arrays go by the states of `markov_game`, as an equilibrium's `policy` does.
        budget: Seconds to search for. Compiling and listing a scenario's states are not counted.
        seed: For the random starts.
        progress: Whether to show the number found; or a function to call with it now and then.
        settings: For `markov_game`: the scenario's settings, and `max_states`.

    Returns:
        A list of equilibria, each with its `policy`, `values` and `regret`. It may be shorter than
        `count`, or empty; its `complete` and `reason` say why the search stopped.

    Example:
        >>> model = gt.repeated(gt.classic("prisoners-dilemma"), memory=1, discount=0.9)
        >>> best, worst = gt.markov_equilibria(model, count=None, pure=True)
        >>> best.policy[0].argmax(axis=1).tolist()  # Cooperate only after both did.
        [0, 1, 1, 1]
    """
    if count is not None:
        count = as_number("count", count, int, within=(1, np.inf))
    if not isinstance(pure, bool | np.bool_):
        raise InputError(f"pure must be True or False, not {pure!r:.40}.")
    seconds = checked_seconds(budget, "budget")
    seed = as_number("seed", seed, int, within=(0, np.inf))
    scenario, whole = _game_of(model, settings)
    check_solvable(game := whole.model)
    start = None if near is None else by_slot(game, _start_of(near, scenario, whole).chances())

    search = Search(game, bool(pure), Effort(Budget(seconds)), seed)
    with reporting(progress, "Seeking equilibria", count) as show:
        search.effort.on_progress = _now_and_then(
            lambda: show(len(search.found)), search.effort.budget
        )
        return search.run(count, start)


def _game_of(given: object, settings: dict[str, Any]) -> tuple[Any, WholeGame]:
    """The scenario, if it is more than its tables; and those."""
    if isinstance(given, Game | StageGames | np.ndarray | list | tuple):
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


def _start_of(near: Any, scenario: Any, whole: WholeGame) -> TablePolicy:
    if isinstance(near, str | PathLike) and near != "uniform":
        raise InputError("near takes a run or a policy. Open a saved run with load_run(path).")
    players = whole.model.players
    if (
        scenario is None
        or is_whole(near)
        or all(map(is_numbers, for_each_player(near, players, "A policy")))
    ):
        return checked_policy(near, whole.model)
    return SolvedEvaluator(case_of(scenario, near), whole).table  # It goes by observations.


def _now_and_then(report: Callable[[], None], budget: Budget) -> Callable[[], None]:
    due = 0.0

    def if_due() -> None:
        nonlocal due
        if budget.spent >= due:
            due = budget.spent + _UPDATE_SECONDS
            report()

    return if_due
