"""The little that a report keeps of a run's long run."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gametools.analysis.evaluators import Case, Evaluator
from gametools.analysis.evaluators.solved import SolvedEvaluator
from gametools.analysis.long_run import Ending, LongRun, long_run_of
from gametools.analysis.long_run.deviation import Deviation
from gametools.errors import NoAnswerError


class LongRunSummary(NamedTuple):
    """Of a run in a game that never ends."""

    endings: list[Ending]  # The likeliest few.
    ending_count: int
    rewards: list[float]
    landmarks: dict[str, float]  # The scenario's two, if it has them.
    regret: float  # The largest of the players'.
    deviation: Deviation | None  # The first player's, from the likeliest ending.


def way_between(landmarks: Mapping[str, float], rewards: ArrayLike) -> float:
    """The players' mean reward, on a scale from 0 at the first landmark to 1 at the second."""
    first, second = landmarks.values()
    return float((np.asarray(rewards).mean() - first) / (second - first))


def long_run_summary(case: Case, evaluator: Evaluator) -> LongRunSummary | None:
    """None unless the game has several states and exact rules, and never ends."""
    if not isinstance(evaluator, SolvedEvaluator) or not evaluator.whole.is_exact:
        return None
    if len(model := evaluator.whole.model) == 1 or model.terminal.any() or model.discount == 1:
        return None
    found = long_run_of(case, evaluator)
    likeliest = found.likeliest()
    return LongRunSummary(
        endings=[own.as_ending(chance) for chance, own in likeliest],
        ending_count=len(set(found.endings)),
        rewards=found.rewards.tolist(),
        landmarks=dict(getattr(case.scenario, "landmarks", {})),
        regret=float(found.regret.max()),
        deviation=_deviation(likeliest[0][1]),
    )


def _deviation(found: LongRun) -> Deviation | None:
    try:
        return found.deviation()
    except NoAnswerError:  # The player has no choice there.
        return None
