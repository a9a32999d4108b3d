"""The stage games that a team is really playing, whatever its table says."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from gametools.analysis.cells import MOST_PAYOFFS, Afterwards
from gametools.analysis.evaluators import Case, Effort, Evaluator, evaluator_of
from gametools.analysis.evaluators.case import case_of
from gametools.analysis.true_stage_games import TrueStageGames
from gametools.arrays import Bools, Ints
from gametools.errors import InputError, NoAnswerError, unknown
from gametools.games.checks import indices
from gametools.simulation.rules.model import positions_in
from gametools.simulation.run import Run
from gametools.solvers.counts import played_block
from gametools.user_errors import brief


@np.errstate(under="ignore")
def true_stage_games(
    subject: object,
    afterwards: Afterwards = "own",
    *,
    policy: Any = None,
    states: Sequence[int] | Ints | None = None,
    budget: int | None = None,
    **settings: Any,
) -> TrueStageGames:
    """Fill every cell of a policy's stage games by the scenario's rules.

    Args:
        subject: A run whose scenario has rules: see docs/verdicts.md. Or a scenario.
        afterwards: After the first step, the team keeps to its "own" policy, or plays its "best".
            That needs a shared reward, and an optimum that can be had.
        policy: For a scenario: a policy in any form.
        states: Their numbers, as in `selection`. By default, those that the policy visits: the
            busiest of them, if rolling them all out would take more than the budget.
        budget: The most steps to play, where the scenario is not solved.
        settings: The scenario's.

    Returns:
        `StageGames` that also say which states they are, and how surely each payoff is known.

    Example:
        >>> run = gt.simulate("stag-hunt", "independent-q", epsilon=0.02, episodes=5)
        >>> gt.true_stage_games(run)[0].payoffs[0].tolist()
        [[4.0, 0.0], [3.0, 2.0]]
    """
    if not isinstance(afterwards, str) or afterwards not in ("own", "best"):
        raise unknown("afterwards", brief(afterwards).strip("'"), ("own", "best"))
    case = case_of(subject, policy, settings)
    evaluator = evaluator_of(case, Effort(budget=budget))
    if case.run and evaluator.why_no_rules:
        raise NoAnswerError(evaluator.why_no_rules)
    if afterwards == "best" and not evaluator.has_best:
        raise NoAnswerError(
            "Best play cannot be had. It needs players who share one reward, and a scenario that "
            "is small enough to solve or has `best_values`."
        )
    numbered = NumberedStates(case, evaluator)
    if states is None:
        return numbered.games(numbered.busiest(visited=True), afterwards)
    wanted = indices(states, len(numbered.keys), "states")
    games = numbered.games(wanted, afterwards)
    if len(missing := np.setdiff1d(wanted, games.numbers)):
        raise InputError(f"No way into state {missing[0]} was found in the model.")
    return games


class NumberedStates:
    """An evaluator's states, by a run's own numbers, or else by their places among the busiest."""

    def __init__(self, case: Case, evaluator: Evaluator) -> None:
        self.spec, self.evaluator = case.spec, evaluator
        self.run = None if evaluator.why_no_rules else case.run
        self.keys = self.run.keys if self.run else evaluator.keys
        if not self.run:
            self.keys = self.keys[self.busiest()]

    def busiest(self, visited: bool = False) -> Ints:
        """As many as can be afforded, in rising order. If `visited`, those that play reaches."""
        shares = self.evaluator.visits.of(self.keys)
        trained = self.run.stage_games.state_visits if self.run else None
        order = np.lexsort((-(shares if trained is None else trained), -shares))
        most = max(1, MOST_PAYOFFS // (len(self.spec.shape) * math.prod(self.spec.shape)))
        order = order[: np.count_nonzero(shares) if visited else None]
        keys = self.keys[order if self.evaluator.why_no_rules else order[:most]]
        return np.sort(positions_in(self.evaluator.affordable(keys), self.keys))

    def games(self, states: Ints, afterwards: Afterwards) -> TrueStageGames:
        """The true games of these states. A state that the rules do not reach is left out."""
        if self.run:
            self.evaluator.retrace(self.keys[states], partial(_played_cells, self.run))
        examined = self.evaluator.examine(self.keys[states], afterwards)
        if examined.cells is None:
            raise NoAnswerError(
                "The budget is too small for all joint actions, so only single switches were tried."
            )
        numbers, weights = (
            positions_in(examined.keys, self.keys),
            self.evaluator.visits.of(examined.keys),
        )
        return TrueStageGames(self.spec, examined, numbers, weights, afterwards)


def _played_cells(run: Run, keys: Ints) -> Bools:
    """(keys, a1, ..., an): the joint actions that the run played."""
    states, played = positions_in(keys, run.keys), np.zeros((len(keys), *run.spec.shape), bool)
    if (known := states < len(run.keys)).any():
        block = played_block(run.stage_games, states[known])
        played[known] = True if block is None else block
    return played
