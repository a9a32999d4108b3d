"""How far learned Q-values are from the truth, where the rules are at hand.

A general-sum game has no one optimal Q. The *true Q* of a run is what each joint action is really
worth if the team then follows its final policy.
"""

from typing import Any

import numpy as np
import pandas as pd

from gametools.analysis.evaluators import Evaluator, evaluator_of
from gametools.analysis.evaluators.case import case_of
from gametools.analysis.evaluators.solved import SolvedEvaluator
from gametools.arrays import Floats
from gametools.errors import InputError, NoAnswerError
from gametools.exact import as_floats
from gametools.games.checks import indices
from gametools.games.stage_games import StageGames
from gametools.simulation.history import History, history
from gametools.simulation.run import Run
from gametools.solvers.pure.batches import legal_block


def true_q(run: Run, evaluator: Evaluator | None = None) -> Floats:
    """The true Q of every state of the run: (states, players, a1, ..., an)."""
    if not isinstance(evaluator := evaluator or evaluator_of(case_of(run)), SolvedEvaluator):
        raise NoAnswerError(
            evaluator.why_no_rules or "The scenario has too many states for its true Q."
        )
    if len(evaluator.keys) < len(evaluator.live):
        raise NoAnswerError(
            "The team sees only part of the state, so its states have no one true Q."
        )
    found = evaluator.examine(run.keys, "own")
    if len(found.keys) < len(run.keys) or not found.cells:
        raise NoAnswerError("The samples of the model did not reach every state of the run.")
    return found.cells.q.reshape(len(run.keys), -1, *run.spec.shape)


@np.errstate(under="ignore")
def q_distance(source: Run | History, truth: Any = None) -> pd.DataFrame:
    """Measure how far the learned Q-values were from the truth, at each checkpoint.

    Args:
        source: A run, or a recorder's history.
        truth: A table over the source's states. By default, a run's true Q: what each joint
            action is worth, by the rules, if the team then follows its final policy.

    Returns:
        A row for each checkpoint, with the `mean` and the `largest` |Q - truth| over the recorded
        cells that were played. The mean weights each cell by its visits.

    Example:
        >>> from gametools.analysis.true_q import q_distance
        >>> q_distance(gt.simulate("stag-hunt", "nash-q", episodes=2))["largest"].tolist()
        [0.0, 0.0]
    """
    if not isinstance(source, Run) and (truth is None or not isinstance(source, History)):
        raise InputError("q_distance takes a run, or a recorder's history and the true Q.")
    past = history(source) if isinstance(source, Run) else source
    given = true_q(source) if truth is None and isinstance(source, Run) else truth
    table = given if isinstance(given, StageGames) else StageGames(given)
    if table.shape != past.games.shape:
        raise InputError(f"truth has {table.shape} actions, and the table {past.games.shape}.")
    states = indices(past.state, len(table), "The history")
    rows = []
    for frames in map(past.frames_at, range(len(past))):
        learned, true = past.games.store.payoffs_of(frames), table.store.payoffs_of(states[frames])
        errors = np.abs(as_floats(learned) - as_floats(true))
        weights = np.ones(errors.shape)
        for factor in (past.games.store.visits_of(frames), legal_block(past.games, frames)):
            if factor is not None:
                weights *= factor if factor.ndim == errors.ndim else factor[:, None]
        if weights.any():
            rows.append((np.average(errors, weights=weights), errors[weights > 0].max()))
        else:
            rows.append((np.nan, np.nan))
    return pd.DataFrame(rows, pd.Index(past.at, name=past.unit), ["mean", "largest"])
