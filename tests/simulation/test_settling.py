from dataclasses import replace

import numpy as np
import pytest

import gametools as gt
from gametools.simulation.catalogue import Plan
from gametools.simulation.recorders import diagnostics
from gametools.simulation.teams.guards import start_team
from gametools.simulation.teams.policies import Learned, policy_of
from gametools.simulation.training import Training
from gametools.tables.growth import with_room


class Stubborn(gt.SimpleLearner):
    def begin(self, spec, player):
        pass

    def act(self, view, rng):
        return 0

    def update(self, view, outcome):
        pass

    def policy(self, view):
        return [action == 0 for action in view.legal]


@pytest.mark.parametrize(
    ("game", "learner", "settings", "converged"),
    [
        ("stag-hunt", "independent-q", {"alpha": 0}, False),
        ("matching-pennies", "independent-q", {"alpha": 0}, True),
        ("prisoners-dilemma", Stubborn, {}, False),
        ("stag-hunt", Stubborn, {}, True),
        ("prisoners-dilemma", "central", {}, True),
    ],
)
def test_standing_still_counts_after_learning_or_at_an_equilibrium(
    plain, game, learner, settings, converged
):
    run = gt.simulate(game, learner, steps=1_000, **settings)
    assert (run.converged_at is not None) == converged
    assert ("hardly moved" in repr(gt.convergence(run))) != converged


@pytest.mark.parametrize("unit", ["steps", "episodes"])
@pytest.mark.parametrize("seed", range(3))
def test_the_time_of_the_same_learning_does_not_grow_with_the_training(plain, unit, seed):
    game = gt.MarkovGame(
        np.broadcast_to([0, 1], (2, 2, 2, 2)), [[[[2, 1], [1, 0]]] * 2] * 2, terminal=[1]
    )
    settings = {"epsilon": 0.3, "final_epsilon": 0.3, "seed": seed, "diagnostics": False}
    # The short run has a checkpoint at every step.
    short, long = (gt.simulate(game, "friend-q", **settings, **{unit: n}) for n in (40, 4_000))
    assert short.converged_at <= long.converged_at <= 5 / 3 * short.converged_at
    assert len(long.records["checkpoints"]) == 40


def test_a_time_that_is_only_the_first_checkpoint_says_so(plain):
    run = gt.simulate("stag-hunt", "friend-q", steps=4_000)
    found = gt.convergence(run)
    assert run.converged_at < 100 and found.at_the_latest == ("equilibria_settled_at",)
    assert f"settled by 100, and the policy settled at {run.converged_at}." in " ".join(
        repr(found).split()
    )
    before_looks = {name: array for name, array in run.records.items() if "look" not in name}
    saved_long_ago = replace(run, records=before_looks, converged_at=100)
    assert repr(gt.convergence(saved_long_ago)).startswith("Converged by 100 steps.")


def test_a_policy_that_never_moves_is_not_fooled_by_states_that_are_met_late(plain):
    rewards = np.broadcast_to([[2.0, 1], [1, 0]], (9, 2, 2, 2))
    model = gt.MarkovGame(np.full((9, 2, 2, 9), 1 / 9), rewards, 0)
    assert gt.simulate(model, "independent-q", alpha=0, steps=4_000).converged_at is None


def test_values_that_are_still_spreading_are_not_the_end(plain):
    payoffs = gt.classic("prisoners-dilemma").payoffs[None]
    near, far = (
        gt.simulate(gt.MarkovGame(np.ones((1, 2, 2, 1)), payoffs, discount), "central", steps=1_500)
        for discount in (0.5, 0.9999)
    )
    assert near.converged_at is not None
    assert far.converged_at is None
    assert "still spreading" in repr(gt.convergence(far))


def test_settling_is_decided_from_a_sample_when_play_is_spread_thin(plain, monkeypatch):
    monkeypatch.setattr(diagnostics, "PROBABILITIES_PER_CHECKPOINT", 4 * 16)
    states = 100
    rewards = np.broadcast_to([[2.0, 1], [1, 0]], (states, 2, 2, 2))
    model = gt.MarkovGame(np.full((states, 2, 2, states), 1 / states), rewards, 0)
    found = gt.convergence(gt.simulate(model, "friend-q", steps=20_000))
    assert found.curves["covered"].iloc[-1] < 0.3
    assert found.decidable and found.equilibria_settled_at <= 10_000


def test_a_recorded_policy_that_stays_uniform_has_not_converged():
    recorder = gt.SnapshotRecorder()
    for _ in range(10):
        recorder.snapshot(gt.classic("stag-hunt").payoffs[None], [[[0.5, 0.5]]] * 2)
    assert not recorder.result().converged


@pytest.mark.parametrize("learner", ["action-prediction", "rlg", "state-prediction"])
def test_an_untrained_predictor_is_uniform_in_states_that_the_run_has_visited(learner, plain):
    run = gt.simulate("chicken", learner, steps=150, diagnostics=False)
    untrained = start_team(run.learner, run.spec)
    training = Training(Plan.of("chicken", learner, {"steps": 20}), 0)
    list(training.advance())
    team, seen = with_room(Learned(untrained, training.parts.seen), np.zeros(1, bool))
    assert policy_of(team, seen, np.arange(1)).tolist() == [[[0.5, 0.5], [0.5, 0.5]]]
