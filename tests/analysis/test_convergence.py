import json

import numpy as np
import pytest

import gametools as gt
from gametools import MarkovGame, SnapshotRecorder, TransitionRecorder, convergence
from gametools.analysis import snapshot_recorder
from gametools.analysis.true_q import q_distance, true_q
from gametools.simulation.recorders import snapshots

pytestmark = pytest.mark.usefixtures("plain")


def team_game(best):
    """Both get 1 at (best, best), their only equilibrium, and less for each who strays."""
    own = np.arange(2) == best
    return np.array([(own[:, None] + 1.0 * own) / 2] * 2)


def fed(tables, policies=None):
    recorder = SnapshotRecorder()
    for number, table in enumerate(tables):
        recorder.snapshot(table, None if policies is None else policies[number])
    return recorder


def test_turnover_and_last_change_of_a_planted_switch():
    # State 1 has three quarters of the visits, and its equilibrium moves at the fourth snapshot.
    visits = np.ones((2, 2, 2), int) * np.array([1, 3])[:, None, None]
    tables = [gt.StageGames([team_game(0), team_game(k >= 3)], visits=visits) for k in range(10)]
    result = fed(tables).result()
    for curve in ("nash_turnover", "coope_turnover", "q_drift"):
        assert result.curves[curve].tolist()[1:] == [0, 0, 0.75, 0, 0, 0, 0, 0, 0]
    assert result.curves["unsettled"].tolist() == [0.75] * 3 + [0] * 7
    assert result.states[["changes", "last_change"]].values.tolist() == [[0, 1], [1, 4]]
    assert (result.converged_at, result.policy_settled_at) == (4, None)
    assert "regret" not in result.curves


def test_equilibria_that_keep_moving_have_not_converged():
    result = fed([[team_game(k % 2)] for k in range(10)]).result()
    assert not result.converged
    assert repr(result).startswith("Not converged in 10 snapshots")
    assert json.loads(json.dumps(result.summary(), allow_nan=False))["nash_turnover"] == 1


def test_a_table_that_never_moved_is_said_to_have_perhaps_not():
    recorder = SnapshotRecorder()
    recorder.snapshot(np.zeros((1, 2, 2, 2)), at=0)
    assert not recorder.result().converged
    recorder.snapshot(np.zeros((1, 2, 2, 2)), at=1)
    assert "nothing ever moved" in repr(recorder.result())


def test_a_late_change_leaves_too_little_to_call_it_settled():
    assert not fed([[team_game(k == 9)] for k in range(10)]).result().converged


def test_a_tolerance_hides_near_ties():
    recorder = fed([[team_game(k % 2) / 1000] for k in range(10)])
    assert recorder.result(tol=0.01).converged_at == 1


def test_a_policy_that_cycles_in_a_fixed_game_has_not_converged():
    result = fed([[team_game(0)]] * 10, [[[k % 2], [0]] for k in range(10)]).result()
    assert (result.equilibria_settled_at, result.converged_at) == (1, None)
    assert result.curves["policy_distance"].tolist() == [1, 0] * 5


def test_regret_entropy_and_miscoordination():
    table = [[np.eye(2)] * 2]
    policies = [[[[0.5, 0.5]], [[0.5, 0.5]]], [[[0.5, 0.5]], [[1, 0]]], [[0], [1]], [[1], [1]]]
    curves = fed([table] * 4, policies).result().curves
    assert curves["regret"].tolist() == [0, 0.5, 1, 0]
    assert curves["entropy"].tolist() == [1, 0.5, 0, 0]
    assert curves["miscoordination"].tolist() == [0.5, 0.5, 1, 0]


def test_reward_noise_is_in_the_td_error_and_not_in_the_bellman_residual():
    # The true Q of (0, 0) is 1 / (1 - 0.5) = 2. A Q of 3 has the residual |1 + 1.5 - 3|.
    recorder = SnapshotRecorder(discount=0.5)
    for value in (3, 2):
        for reward in (-1, 3):
            recorder.step(0, [0, 0], [reward, reward], 0)
        recorder.snapshot([value * team_game(0)], [[0], [0]])
    recorder.step(0, [0, 0], [5, 2], None)
    recorder.snapshot([2 * team_game(0)], [[0], [0]])
    curves = recorder.result().curves
    assert curves["bellman_residual"].tolist() == [0.5, 0, 3]
    assert curves["td_error"].tolist() == [2, 2, 3]
    distance = q_distance(recorder.history(), [2 * team_game(0)])
    assert distance.values.tolist() == [[0.5, 1], [0, 0], [0, 0]]


def test_snapshots_are_copies_and_their_number_is_bounded(monkeypatch):
    monkeypatch.setattr(snapshot_recorder, "MOST_SNAPSHOTS", 8)
    monkeypatch.setattr(snapshot_recorder, "PAYOFFS_PER_SNAPSHOT", 16)
    recorder, q = SnapshotRecorder(), np.zeros((4, 2, 2, 2))
    for number in range(100):
        q[:] = number
        recorder.snapshot(q, at=number)
    past = recorder.history()
    assert past.at.tolist() == [0, 32, 64, 96, 99]
    assert all((at.games.q == at.at).all() and at.states.tolist() == [0, 2] for at in past)


def test_transitions_alone_show_when_play_settled():
    recorder = TransitionRecorder([2, 2], discount=0, steps=400)
    for step in range(400):
        actions = (step % 2, step // 2 % 2) if step < 100 else (1, 1)
        recorder.step(("only", "state"), actions, team_game(1)[:, *actions], ("only", "state"))
        if step == 204:
            assert recorder.result().curves.index[-1] == 200
    result = recorder.result()
    assert (result.equilibria_settled_at, result.converged_at) == (10, 110)
    assert result.curves["bellman_residual"].max() == 0
    assert result.curves.loc[110:, "entropy"].max() == 0 < result.curves.loc[100, "entropy"]
    assert np.array_equal(recorder.stage_games.q[0], team_game(1))
    with pytest.raises(gt.InputError, match="is full"):
        recorder.step(0, (0, 0), (0, 0), None)


def test_transitions_give_what_a_run_of_the_same_steps_gives():
    class Relay:
        before = checkpoint = staticmethod(lambda *_: None)
        records = staticmethod(lambda *_: {})

        def after(self, seen, team, step):
            following = None if step.ended else step.next_state
            recorder.step(step.state, step.actions, step.rewards, following)

    recorder = TransitionRecorder([3, 3, 3], discount=0.8, steps=240)
    run = gt.simulate("expedition", "independent-q", episodes=80, recorders=[lambda _: Relay()])
    assert np.array_equal(recorder.stage_games.q, run.stage_games.q)
    of_tables = ["q_change", "q_drift", "nash_turnover", "unsettled"]
    ours, runs = recorder.result().curves, convergence(run).curves
    assert np.array_equal(ours[of_tables], runs[of_tables], equal_nan=True)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ((0, (0, 2), (0, 0), None), "actions must be"),
        ((0, (0, -1), (0, 0), None), "actions must be"),
        ((0, (0.5, 0), (0, 0), None), "actions must be"),
        ((0, (0,), (0, 0), None), "actions must be"),
        ((0, (0, 0), (0, np.nan), None), "rewards must be"),
        (([0], (0, 0), (0, 0), None), "hashable"),
    ],
)
def test_bad_steps_are_refused(step, message):
    with pytest.raises(gt.InputError, match=message):
        TransitionRecorder([2, 2], 0.9, 100).step(*step)


def test_bad_snapshots_are_refused():
    recorder = SnapshotRecorder()
    with pytest.raises(gt.InputError, match="No snapshot"):
        recorder.result()
    recorder.snapshot([team_game(0)], at=5)
    with pytest.raises(gt.InputError, match="must rise"):
        recorder.snapshot([team_game(0)], at=5)
    with pytest.raises(gt.InputError, match="the last had"):
        recorder.snapshot(np.zeros((1, 2, 3, 3)), at=6)
    with pytest.raises(gt.InputError, match="need a discount"):
        recorder.step(0, (0, 0), (0, 0), None)


def test_distance_from_the_true_q_of_a_run():
    # Q moves a quarter of the way to 8 + Q / 2, so it closes an eighth of its gap to 16 each step.
    model = MarkovGame(np.ones((1, 1, 1, 1)), np.full((1, 2, 1, 1), 8), discount=0.5)
    run = gt.simulate(model, "tccla", alpha=0.25, steps=40)
    gaps = 16 * (7 / 8) ** np.arange(1, 41)
    assert true_q(run).ravel() == pytest.approx([16, 16])
    assert q_distance(run)["mean"].tolist() == pytest.approx(gaps)
    assert convergence(run).curves["bellman_residual"].tolist() == pytest.approx(gaps / 2)


def test_true_q_follows_the_runs_own_order_of_states():
    # Play goes from state 2 to 1 and ends in 0. Each step pays its state's number.
    moves, rewards = np.eye(3)[[0, 0, 1], None], np.arange(3).reshape(3, 1, 1)
    run = gt.simulate(MarkovGame(moves, rewards, 0.5, terminal=[0], start=2), episodes=3)
    assert true_q(run).ravel().tolist() == [1, 2.5]


def test_counters_become_rates():
    run = gt.simulate("expedition", episodes=400)
    guidance = convergence(run).curves["guidance_messages"]
    assert (guidance * 30).sum() == pytest.approx(run.counters["guidance_messages"])
    assert guidance.any()

    run = gt.simulate("ball", "action-prediction", steps=40)
    accuracy = convergence(run).curves["predictor_accuracy"]
    assert accuracy.mean() * run.counters["predictions"] == pytest.approx(
        run.counters["correct_predictions"]
    )


def test_nothing_is_called_settled_on_too_few_states(monkeypatch):
    monkeypatch.setattr(snapshots, "PAYOFFS_PER_CHECKPOINT", 3)
    result = convergence(gt.simulate("expedition", episodes=40))
    assert (result.equilibria_settled_at, result.summary()["covered"]) == (None, 0)
    assert "too little to say" in " ".join(repr(result).split())
