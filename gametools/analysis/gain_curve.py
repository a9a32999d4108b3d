"""A learning curve for zero-sum games, in which returns say nothing of how well anyone plays."""

import numpy as np
import pandas as pd

from gametools.analysis.evaluators.solved import SolvedEvaluator
from gametools.games.markov import MarkovGame
from gametools.games.policy import TablePolicy
from gametools.simulation.history import has_history, history
from gametools.simulation.recorders.snapshots import ZERO_SUM_PAYOFFS
from gametools.simulation.rules.model import positions_in
from gametools.simulation.run import Run
from gametools.solvers.markov.solved_play import SolvedPlay

MOST_TIMES = 10


def gain_curve(run: Run, solved: SolvedEvaluator) -> pd.Series | None:
    """What a best response would gain from the start, at some times in training.

    The gain is the mean over the players, with uniform play in the states not yet met. None if the
    game is too large, has no discount, or only a sample of its states was recorded.
    """
    model = solved.whole.model
    rows = np.where(model.terminal, len(run.keys), positions_in(solved.whole.keys, run.keys))
    if not has_history(run) or model.rewards.size > ZERO_SUM_PAYOFFS or model.discount == 1:
        return None
    past, visits = history(run), run.stage_games.state_visits
    if visits is None or len(past.state[past.frames_at(len(past) - 1)]) < np.count_nonzero(visits):
        return None
    recorded = TablePolicy(model.shape, past.policy, past.joint_policy)
    joint = model.playable / np.maximum(model.playable.sum(axis=1, keepdims=True), 1)
    joint = joint.reshape(len(model), *model.shape)
    stride, gains = 1 if len(model) <= 10 else -(-len(past) // MOST_TIMES), {}
    for number, at in enumerate(past.at.tolist()):
        frames = past.frames_at(number)
        frame_of = np.full(len(run.keys) + 1, -1)
        frame_of[past.state[frames]] = np.arange(frames.start, frames.stop)
        known = frame_of[rows] >= 0
        joint[known] = recorded.chances(frame_of[rows][known])
        if number % stride == 0 or number == len(past) - 1:
            gains[at] = _mean_gain(model, SolvedPlay(model, joint))
    return pd.Series(gains)


def _mean_gain(model: MarkovGame, play: SolvedPlay) -> float:
    return float((model.start @ play.gains).mean())
