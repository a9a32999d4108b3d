"""`markov_equilibria`: it takes a game and a start in any of their forms, and runs the search."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from gametools.analysis.evaluators.case import case_of
from gametools.analysis.evaluators.solved import SolvedEvaluator
from gametools.analysis.given_game import rules_of
from gametools.errors import InputError
from gametools.games.markov import MarkovGame
from gametools.games.policy import (
    TablePolicy,
    checked_policy,
    for_each_player,
    is_numbers,
    is_whole,
)
from gametools.progress import Show, reporting
from gametools.settings import as_number
from gametools.simulation.rules.whole_game import WholeGame
from gametools.solvers.markov.equilibria.effort import Effort
from gametools.solvers.markov.equilibria.exploring import exploring_game
from gametools.solvers.markov.equilibria.limits import check_solvable
from gametools.solvers.markov.equilibria.result import MarkovEquilibria
from gametools.solvers.markov.equilibria.search import Search
from gametools.solvers.markov.equilibria.slots import by_slot
from gametools.solvers.markov.policy_evaluation import policy_values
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
    epsilon: float = 0,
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
        epsilon: Find those of players who take a random legal action with this chance, and know it.
            `policy` and `values` are still with exploration off.
        seed: For the random starts.
        progress: Whether to show the number found; or a function to call with it now and then.
        settings: For `markov_game`: the scenario's settings, and `max_states`.

    Returns:
        A list of equilibria, each with its `policy`, `values` and `regret`, and the exploration
        that it `survives`. It may be shorter than `count`, or empty; its `complete` and `reason`
        say why the search stopped.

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
    if (epsilon := as_number("epsilon", epsilon, float, within=(0, 1))) == 1:
        raise InputError("epsilon must be below 1, or nothing that a player chooses matters.")
    scenario, whole = rules_of(model, settings)
    check_solvable(game := whole.model)
    start = None if near is None else by_slot(game, _start_of(near, scenario, whole).chances())

    as_meant = exploring_game(game, epsilon) if epsilon else game
    search = Search(as_meant, bool(pure), Effort(Budget(seconds)), seed)
    with reporting(progress, "Seeking equilibria", count) as show:
        search.effort.on_progress = _now_and_then(
            lambda: show(len(search.found)), search.effort.budget
        )
        found = search.run(count, start)
    return _not_exploring(found, game, epsilon, first=near is not None) if epsilon else found


def _not_exploring(
    found: MarkovEquilibria, game: MarkovGame, epsilon: float, first: int
) -> MarkovEquilibria:
    """The same policies with their values in `game`, by which all but the `first` are sorted."""
    listed = [
        replace(each, model=game, values=policy_values(game, each.joint), epsilon=epsilon)
        for each in found
    ]
    listed[first:] = sorted(listed[first:], key=lambda each: -each.start_values.sum())
    return replace(found, equilibria=tuple(listed), epsilon=epsilon)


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
