"""`initial`, `exponential_decay` and `patience`."""

import math

import numpy as np
import pytest
from same_runs import assert_same_run

import gametools as gt
from gametools.analysis.learning_curve import learning_curve
from gametools.report.digest import digest, subject_of
from gametools.simulation.catalogue import Plan
from gametools.simulation.recorders.diagnostics import DIAGNOSTICS
from gametools.simulation.simulate import finish
from gametools.simulation.teams.policies import policy_of
from gametools.simulation.training import Training

pytestmark = pytest.mark.usefixtures("plain")

PATIENT = {"recall": 1, "discount": 0.5, "alpha": 0.5, "exponential_decay": 0.02, "patience": 60}


def first_values(scenario, learner="independent-q", **settings):
    """(observations, players, actions), in the order of the observations."""
    parts = Training(Plan.of(scenario, learner, settings), 0).parts
    order = np.argsort(parts.seen.observations.used())
    return parts.team.team.table.q[order]


@pytest.mark.parametrize("learner", ["independent-q", "hysteretic-q", "wolf-phc"])
def test_values_start_where_asked(learner):
    run = gt.simulate("prisoners-dilemma", learner, recall=1, initial=7, alpha=0, steps=1)
    assert np.median(run.tables["team.team.table.q"]) == 7
    values = first_values("prisoners-dilemma", learner, recall=1, initial="uniform-play")
    assert values == pytest.approx(np.broadcast_to([1.5 / 0.05, 3 / 0.05], (4, 2, 2)))


def test_uniform_play_goes_by_each_state_and_by_legal_actions():
    rewards = np.random.default_rng(0).random((2, 2, 2, 3))
    legal = [np.ones((2, 2), bool), np.array([[1, 1, 1], [1, 0, 1]], bool)]
    model = gt.MarkovGame(np.full((2, 2, 3, 2), 0.5), rewards, 0.75, legal=legal)
    values = first_values(model, initial="uniform-play")
    assert values[0, 0, :2] == pytest.approx(4 * rewards[0, 0].mean(axis=1))
    assert values[1, 0, :2] == pytest.approx(4 * rewards[1, 0][:, [0, 2]].mean(axis=1))
    assert values[0, 1] == pytest.approx(4 * rewards[0, 1].mean(axis=0))


def test_rounding_does_not_break_a_tie_of_first_values():
    shifted = np.array([np.roll([0.1, 0.2, 0.3], k) for k in range(3)])
    assert np.ptp(first_values(gt.Game([shifted, shifted.T]), initial="uniform-play")) == 0


def test_each_member_of_a_mixed_team_has_their_own_start():
    settings = {"player1_initial": "uniform-play", "player2_initial": "2", "alpha": 0, "steps": 1}
    run = gt.simulate("prisoners-dilemma", "independent-q,independent-q", **settings)
    assert run.policy[0].tolist() == [[0, 1], [0.5, 0.5]]


@pytest.mark.parametrize(
    ("scenario", "initial", "words"),
    [
        ("chicken", "uniform", "unless it is uniform-play, must be a number"),
        ("chicken", math.inf, "must be a number"),
        ("expedition", "uniform-play", "needs a table of the rewards"),
        (gt.MarkovGame(np.ones((1, 2, 1)), [[[0, 1]]], 1), "uniform-play", "discount below 1"),
    ],
)
def test_a_start_that_cannot_be_had_is_refused(scenario, initial, words):
    with pytest.raises(gt.InputError, match=words):
        gt.simulate(scenario, "independent-q", initial=initial, steps=1)


@pytest.mark.parametrize(("step", "chance"), [(0, 0.9), (100, 0.1 + 0.8 / math.e), (10**6, 0.1)])
def test_exploration_decays_exponentially(step, chance):
    settings = {"epsilon": 0.9, "final_epsilon": 0.1, "exponential_decay": 0.01}
    plan = Plan.of("chicken", "nash-q", settings)
    seen, rng = Training(plan, 0).parts.seen, np.random.default_rng(0)
    seen.steps[0] = step
    draws = [plan.learner.exploration.explores(seen, rng) for _ in range(300)]
    assert draws == (np.random.default_rng(0).random(300) < chance).tolist()


@pytest.mark.parametrize("learner", ["independent-q", "wolf-phc", "fictitious-play"])
@pytest.mark.parametrize("length", [{"steps": 5_000}, {"episodes": 50}])
def test_training_stops_at_the_first_long_stretch_with_no_change(learner, length):
    settings = PATIENT | ({"delta": 0.05} if learner == "wolf-phc" else {})
    run = gt.simulate("prisoners-dilemma", learner, **settings | length)

    # The same seed with no patience, whose whole policy is read after every step.
    training = Training(Plan.of("prisoners-dilemma", learner, settings | {"patience": 0}), 0)
    choices, last_change = np.ones((4, 2, 2), bool), 0
    for step, _ in enumerate(training.advance(chunk=1), 1):
        team, seen = training.parts.team, training.parts.seen
        now, policy = choices.copy(), policy_of(team, seen, np.arange(seen.states.size[0]))
        now[seen.states.used()] = policy == policy.max(axis=2, keepdims=True)
        last_change, choices = step if (now != choices).any() else last_change, now
        if step - last_change == 60:
            break

    def in_unit(steps):
        return steps if "steps" in length else math.ceil(steps / 100)

    assert (run.steps, run.length) == (step, in_unit(step))
    assert run.converged_at == in_unit(last_change)
    past = gt.history(run)
    assert past[-1].at == learning_curve(run).at[-1] == run.length and (np.diff(past.at) > 0).all()
    assert (past[-1].policy == run.policy[past[-1].states]).all()


def test_a_stop_before_anything_was_learned_is_no_convergence():
    run = gt.simulate("prisoners-dilemma", "independent-q", alpha=0, patience=7)
    assert (run.steps, run.converged_at) == (7, None)


def test_the_stop_is_the_same_after_a_pause_and_on_disk(tmp_path):
    plan = Plan.of("prisoners-dilemma", "independent-q", PATIENT | {"initial": "uniform-play"})
    whole = gt.simulate(plan.scenario, plan.learner)
    for chunks in (3, 10**6):
        first, second = (Training(plan, 0, DIAGNOSTICS) for _ in range(2))
        list(zip(range(chunks), first.advance(7), strict=False))
        second.restore(first.arrays())
        list(second.advance())
        assert_same_run(finish(second), whole)
    whole.save(tmp_path)
    assert_same_run(gt.load_run(tmp_path), whole)
    assert gt.load_run(tmp_path).learner == plan.learner


def test_seeds_that_stop_at_different_times_share_their_curves():
    runs = [
        gt.simulate("prisoners-dilemma", "independent-q", seed=seed, steps=5_000, **PATIENT)
        for seed in range(3)
    ]
    assert len({run.steps for run in runs}) == 3
    curves = subject_of([digest(run) for run in runs]).curves("q_change")
    assert curves.columns[-1] == max(run.steps for run in runs)
    assert curves.iloc[:, -1].tolist() == [run.records["q_change"][-1] for run in runs]
