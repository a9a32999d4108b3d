"""The little that a report keeps of a run's long run."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gametools.analysis.evaluators import Case, Evaluator
from gametools.analysis.evaluators.solved import SolvedEvaluator
from gametools.analysis.long_run import LongRun, long_run_of
from gametools.analysis.long_run.deviation import Deviation
from gametools.errors import NoAnswerError

_NAMED_STEPS = 4


class LongRunSummary(NamedTuple):
    """Of a run in a game that never ends."""

    states: int
    endings: int
    is_cycle: bool
    cycle: list[str]  # The joint actions of a short cycle with no chance in it, or else nothing.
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
    is_sure = found.is_cycle and (evaluator.table.chances(found.states) % 1 == 0).all()
    is_short = len(found.states) <= _NAMED_STEPS
    return LongRunSummary(
        states=len(found.states),
        endings=len(set(found.endings)),
        is_cycle=found.is_cycle,
        cycle=found.to_pandas()["plays"].tolist() if is_sure and is_short else [],
        rewards=found.rewards.tolist(),
        landmarks=dict(getattr(case.scenario, "landmarks", {})),
        regret=float(found.regret.max()),
        deviation=_from_likeliest_ending(found),
    )


def _from_likeliest_ending(found: LongRun) -> Deviation | None:
    kept = found.endings == np.bincount(found.endings, found.shares).argmax()
    parts = {name: getattr(found, name)[kept] for name in ("states", "keys", "shares", "endings")}
    try:
        return replace(found, **parts).deviation()
    except NoAnswerError:  # The player has no choice there.
        return None
