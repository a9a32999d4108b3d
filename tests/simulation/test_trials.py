from dataclasses import replace

import numpy as np
import pytest

from gametools import simulate
from gametools.scenarios.ball import Ball

pytestmark = pytest.mark.usefixtures("plain")


class BallWithoutTrials(Ball):
    @property
    def spec(self):
        return replace(super().spec, trial_every=0)


@pytest.mark.parametrize("learner", ["action-prediction", "state-prediction", "independent-q"])
def test_trials_never_change_what_is_learned(learner):
    tried, alone = (simulate(k(wind=0.3), learner, steps=200) for k in (Ball, BallWithoutTrials))
    assert (len(tried.trials.lengths), alone.trials) == (20, None)
    assert (tried.episodes.returns == alone.episodes.returns).all()
    assert (tried.policy[np.argsort(tried.keys)] == alone.policy[np.argsort(alone.keys)]).all()


@pytest.mark.parametrize("rule", ["expected", "nash"])
def test_a_team_that_learns_nothing_does_not_stand_still_by_default(rule):
    trials = simulate("ball", "action-prediction", rule=rule, alpha=0, steps=300).trials
    assert trials.ended.all()
    assert trials.lengths.min() == 0  # The falling step is left out.
    assert trials.lengths.mean() < 3


def test_a_trial_follows_the_latest_policy_and_is_cut_at_20_steps():
    run = simulate("ball", "action-prediction", steps=400)
    assert run.trials.ended[0]
    assert (run.trials.lengths[-1], run.trials.ended[-1]) == (20, False)


def test_the_observer_learns_a_repeated_games_payoffs():
    run = simulate("climbing", "independent-q", steps=300, epsilon=1)
    assert run.observed
    assert (run.stage_games[0].payoffs == [[11, -30, 0], [-30, 7, 6], [0, 0, 5]]).all()


def test_the_observer_adds_the_value_of_playing_on():
    run = simulate("expedition", "independent-q", episodes=200, epsilon=1, final_epsilon=1)
    fork, river = (run.stage_games[k].payoffs[0] for k in range(2))
    assert fork[0, 0, 0] == pytest.approx(-1 + 0.8 * river.mean(), rel=0.15)
