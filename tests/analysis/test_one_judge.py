"""A policy gets one answer however it is asked, and that is the answer of exact brute force."""

import itertools
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from flint import fmpq, fmpq_mat
from typer.testing import CliRunner

import gametools as gt
from gametools.cli.app import app

pytestmark = pytest.mark.usefixtures("plain")
DISCOUNTS = 0, 0.5, 0.9, 0.99, 0.9999
PLAYS = "equilibrium", "rounded", "pure", "mixed"


def exact_values(model, policy):
    """(states, players) as Fractions, for a game with no terminal state."""
    count, exactly = len(model), np.vectorize(Fraction)
    moves = exactly(model.transitions.toarray()).reshape(count, -1, count)
    joint = np.array([np.outer(*exactly(pair)).ravel() for pair in zip(*policy, strict=True)])
    moves, joint = moves / moves.sum(2, keepdims=True), joint / joint.sum(1, keepdims=True)
    system = np.eye(count, dtype=int) - Fraction(model.discount) * (joint[..., None] * moves).sum(1)
    paid = (exactly(model.rewards).reshape(count, 2, -1) * joint[:, None]).sum(2)
    left, right = (
        fmpq_mat([[fmpq(*x.as_integer_ratio()) for x in row] for row in own])
        for own in (system, paid)
    )
    return np.array(
        [[Fraction(int(x.p), int(x.q)) for x in row] for row in left.solve(right).tolist()]
    )


def brute_force(model, policy):
    """Each player's value and gain from state 0, by trying every pure stationary response."""
    values, gains = exact_values(model, policy)[0], []
    for player, count in enumerate(model.shape):
        responses = itertools.product(np.eye(count), repeat=len(model))
        tried = ([own if k == player else policy[k] for k in range(2)] for own in responses)
        gains.append(max(exact_values(model, one)[0, player] for one in tried) - values[player])
    return values.astype(float), np.array(gains, float)


def case(seed):
    """Three states. Some chains are stiff, and some games have an offset and a huge penalty."""
    rng = np.random.default_rng(seed)
    moves, rewards = rng.dirichlet(np.ones(3), (3, 2, 2)), rng.normal(size=(3, 2, 2, 2))
    if seed % 3 == 1:
        moves = 1e-9 * moves + (1 - 1e-9) * np.eye(3)[:, None, None]
    if seed % 2:
        rewards += np.multiply.outer([1, -1], [[2, -2], [-2, 2]])  # So that equilibria mix.
    discount, play = DISCOUNTS[seed % 5], PLAYS[seed // 5 % 4]
    model = gt.MarkovGame(moves, rewards, discount)
    policy = list(rng.dirichlet(np.ones(2), (2, 3)))
    if play == "pure":
        policy = list(np.eye(2)[rng.integers(2, size=(2, 3))])
    elif play != "mixed":
        policy = gt.markov_equilibria(model, budget=60)[0].policy
        policy = [
            own.astype(np.float32).astype(float) if play == "rounded" else own for own in policy
        ]
    policy = [own / own.sum(axis=1, keepdims=True) for own in policy]
    if seed % 3 == 2:
        rewards = np.pad(rewards + 1_000, [(0, 0), (0, 0), (0, 1), (0, 1)], "edge")
        rewards[:, 0, 2] = rewards[:, 1, :, 2] = -1e12
        model = gt.MarkovGame(
            np.pad(moves, [(0, 0), (0, 1), (0, 1), (0, 0)], "edge"), rewards, discount
        )
        policy = [np.pad(own, [(0, 0), (0, 1)]) for own in policy]
    return model, policy, play


def as_run(model, policy):
    """A run that has played every state, and ends with this policy."""
    start = gt.MarkovGame(model.transitions, model.rewards, model.discount, start=np.full(3, 1 / 3))
    run = gt.simulate(start, "independent-q", episodes=20, max_steps=2, diagnostics=False)
    own = gt.simulate(model, "independent-q", steps=1, diagnostics=False)
    return replace(run, policy=np.stack(policy, axis=1), scenario=own.scenario, spec=own.spec)


@pytest.mark.parametrize("seed", range(20))
def test_every_function_gives_every_form_the_answer_of_brute_force(seed):
    model, policy, play = case(seed)
    value, gain = brute_force(model, policy)
    run, functions = as_run(model, policy), [own.__getitem__ for own in policy]
    joint = policy[0][:, :, None] * policy[1][:, None, :]
    found, chosen = gt.exploitability(model, policy), gt.selection(model, policy)

    size = np.abs(exact_values(model, policy).astype(float)).max()
    assert found.kind == "exact" and found.value == pytest.approx(value, rel=1e-9, abs=1e-12 * size)
    assert found.lower == pytest.approx(gain, rel=1e-6, abs=2e-11 * size)
    if play in ("equilibrium", "rounded"):
        assert found.verdict in ("equilibrium", "negligible")
        assert (
            not chosen.states.query("final_play > 0")["outcome"]
            .isin(["undecided", "no equilibrium"])
            .any()
        )
    elif gain.max() * (1 - model.discount) > 0.1:
        assert found.verdict == "exploitable"

    words, long_run = gt.analyze(model, policy).findings()[-1], gt.long_run(model, policy)
    assert words.text in " ".join(repr(found).split())
    for asked in [run], [model, run], [model, policy], [model, functions]:
        audit, analysis = gt.audit(*asked), gt.analyze(*asked)
        for other in gt.exploitability(*asked), audit.exploitability, analysis.exploitability:
            assert repr(other) == repr(found) and np.array_equal(other.lower, found.lower)
        assert words in audit.findings() and (analysis.run or words in analysis.findings())
        for other in gt.selection(*asked), audit.selection, analysis.selection:
            columns = ["final_play", "outcome", "regret", "payoff_dominant"]
            assert other.states[columns].equals(chosen.states[columns])
        assert repr(gt.long_run(*asked)) == repr(long_run)
    for form in run, policy, functions, joint:
        assert gt.evaluate_policy(model, form)[0] == pytest.approx(found.value, abs=1e-11 * size)
        best = gt.best_response(model, form, 0).values[0]
        assert best == pytest.approx(value[0] + gain[0], rel=1e-9, abs=1e-10 * size)
        games = model.stage_games(gt.evaluate_policy(model, form))
        assert gt.regret(games, form).gains == pytest.approx(
            gt.regret(games, policy).gains, abs=1e-9 * size
        )
    assert gt.exploitability(model, joint).verdict == found.verdict
    metas = [
        gt.meta_game(model, {"it": form}, 1, max_steps=5).payoffs
        for form in (run, policy, functions)
    ]
    assert np.array_equal(metas[0], metas[1]) and np.array_equal(metas[0], metas[2])


def one_state(payoffs, discount=0.9):
    return gt.MarkovGame(np.ones((1, *np.shape(payoffs)[1:], 1)), [payoffs], discount)


@pytest.mark.parametrize("discount", DISCOUNTS)
def test_neither_a_constant_nor_a_discount_near_one_hides_a_gain(discount):
    dilemma = gt.classic("prisoners-dilemma").payoffs + 1e6
    assert gt.exploitability(one_state(dilemma, discount), [0, 0]).verdict == "exploitable"
    moves = np.zeros((2, 2, 2))
    moves[..., 1] = 1  # One wrong choice, and then the right one for ever.
    once = gt.exploitability(gt.MarkovGame(moves, [[[1, 2]], [[5, 0]]], discount), [[0, 0]])
    assert once.verdict == "exploitable" and once.lower == pytest.approx([1])


@pytest.mark.parametrize("discount", DISCOUNTS)
def test_a_rounded_mixed_equilibrium_worth_nothing_is_negligible(discount):
    game = one_state(gt.classic("rock-paper-scissors").payoffs, discount)
    assert gt.exploitability(game, [[0.3333, 0.3333, 0.3334]] * 2).verdict == "negligible"
    assert gt.exploitability(game, [[0.3, 0.3, 0.4]] * 2).verdict == "exploitable"


def test_a_cut_counts_only_if_it_is_asked_for_and_is_then_printed():
    model, grim = gt.repeated(gt.classic("prisoners-dilemma"), discount=0.99), [[0, 1, 1, 1]] * 2
    model = gt.MarkovGame(model.transitions, model.rewards, 0.99)
    for judge in gt.exploitability, lambda *given, **cut: gt.audit(*given, **cut).exploitability:
        assert judge(model, grim).verdict == "equilibrium" and "cut" not in repr(judge(model, grim))
        cut = judge(model, grim, max_steps=10)
        assert cut.lower == pytest.approx([2 * 0.99**9] * 2) and cut.deviation.step == 10
        assert cut.value == pytest.approx(
            [300 * (1 - 0.99**10)] * 2
        ) and "truncated after 10 steps" in repr(cut)


@pytest.mark.parametrize("seed", range(3))
def test_a_cut_game_agrees_with_the_game_that_counts_its_steps(seed):
    rng, steps = np.random.default_rng(seed), 4
    moves, rewards = rng.dirichlet(np.ones(3), (3, 2, 3)), rng.normal(size=(3, 2, 2, 3))
    joint = rng.dirichlet(np.ones(6), 3).reshape(3, 2, 3)  # The team draws together.
    timed = np.zeros((3 * steps + 3, 2, 3, 3 * steps + 3))
    for step in range(steps):
        timed[3 * step : 3 * step + 3, ..., 3 * step + 3 : 3 * step + 6] = moves
    unrolled = gt.MarkovGame(
        timed, np.tile(rewards, (steps + 1, 1, 1, 1)), 0.9, terminal=range(12, 15)
    )
    true = gt.exploitability(unrolled, np.tile(joint, (steps + 1, 1, 1)))
    found = gt.exploitability(gt.MarkovGame(moves, rewards, 0.9), joint, max_steps=steps)
    assert np.allclose([found.lower, found.value], [true.lower, true.value])


def test_the_switch_that_is_named_is_on_the_responses_own_path():
    moves, rewards = np.zeros((3, 2, 3)), np.zeros((3, 1, 2))
    moves[0, 0, 1] = moves[0, 1, 2] = moves[1, :, 2] = 1
    rewards[0, 0, 1], rewards[1, 0, 1] = 10, 9.9
    found = gt.exploitability(gt.MarkovGame(moves, rewards, 1, terminal=[2]), [[0, 0, 0]])
    assert found.deviation.step == 1


def test_shares_cover_the_whole_of_a_long_episode():
    class Long(gt.SimpleScenario):
        spec = gt.Spec(actions=[1], max_steps=5_000)

        def reset(self, rng):
            return 0

        def step(self, state, actions, rng):
            return state + 1, [1.0], state == 1_199

    assert gt.true_stage_games(Long, policy="uniform").weights == pytest.approx([1 / 1_200] * 1_200)


def test_an_equilibrium_that_a_mixed_one_beats_is_dominated():
    game = gt.Game.from_pairs(
        [[(6, 4), (4, 6), (0, 0)], [(4, 6), (6, 4), (0, 0)], [(0, 0), (0, 0), (1, 1)]]
    )
    for found in gt.selection(game, [2, 2]), gt.audit(game, [2, 2]).selection:
        assert found.states.loc[0, ["outcome", "payoff_dominant"]].tolist() == ["dominated", False]
    partly = gt.Game(game.payoffs, visits=[[1, 1, 0], [1, 1, 1], [1, 1, 1]])
    assert "undominated among pure equilibria" in " ".join(
        repr(gt.selection(partly, [2, 2])).split()
    )


def test_a_fault_in_a_users_step_is_raised_and_not_called_unavailable():
    class Faulty(gt.SimpleScenario):
        spec = gt.Spec(actions=[2])

        def reset(self, rng):
            return 0

        def step(self, state, actions, rng):
            return 0, [{0: 1}[actions[0]]], True

    with pytest.raises(gt.InputError, match="KeyError"):
        gt.analyze(Faulty, lambda seen: 0).exploitability  # noqa: B018


MINE = """
from dataclasses import dataclass
import gametools as gt

@dataclass
class Dilemma(gt.SimpleScenario):
    luck: str = "none"
    spec = gt.Spec(actions=[["C", "D"]] * 2, max_steps=5, discount=0.5)
    steps = 0
    def reset(self, rng):
        return 0
    def step(self, state, actions, rng):
        paid = [[3, 0], [5, 1]]
        self.steps += self.luck == "hidden"
        noise = rng.normal() if self.luck == "normal" else self.steps % 2
        return sum(actions), [paid[a][b] + noise for a, b in (actions, actions[::-1])], False

class Kind(gt.SimpleLearner):
    def begin(self, spec, player):
        pass
    def act(self, view, rng):
        return 0
    def update(self, view, outcome):
        pass
    def policy(self, view):
        return [1, 0]
"""


@pytest.mark.parametrize("luck", ["none", "normal", "hidden"])
def test_a_saved_run_of_ones_own_scenario_keeps_its_verdict(luck, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gametools.simulation.rules.simple_game._MOST_DRAWS", 4)
    (tmp_path / "mine.py").write_text(MINE)
    run = gt.simulate("mine.py:Dilemma", "mine.py:Kind", episodes=5, luck=luck)
    run.save("run")
    before = gt.analyze(run)
    assert before.exploitability.verdict == "exploitable"
    for scenario in None, "mine.py:Dilemma":
        loaded = gt.load_run("run", scenario)
        assert gt.analyze(loaded).findings() == before.findings()
        assert repr(gt.view_state(loaded, 0)) == repr(gt.view_state(run, 0))
    assert loaded.scenario.luck == luck
    with pytest.raises(gt.InputError, match="other actions"):
        gt.load_run("run", "stag-hunt")
    assert gt.audit(gt.load_run("run")).exploitability.verdict == "exploitable"


class Rooms(gt.SimpleScenario):
    """The rooms are met in the order 1, 0. In each, the players are paid to pick the same door."""

    spec = gt.Spec(actions=[["Stag", "Hare"]] * 2, discount=0.5, max_steps=4)

    def reset(self, rng):
        return 1

    def step(self, room, actions, rng):
        return 1 - room, [(actions[0] == actions[1]) * (1 + actions[0] * room)] * 2, False


def test_a_run_is_not_loaded_with_a_scenario_that_it_never_played(tmp_path):
    class Renamed(Rooms):
        pass

    class Elsewhere(Rooms):
        def reset(self, rng):
            return 5

    class Swapped(Rooms):
        spec = replace(Rooms.spec, actions=[["Hare", "Stag"]] * 2)

    gt.simulate(Rooms, "independent-q", episodes=3).save(tmp_path / "run")
    assert isinstance(gt.load_run(tmp_path / "run", Renamed).scenario, Renamed)
    for other, message in (Elsewhere, "none of the states"), (Swapped, "other actions"):
        with pytest.raises(gt.InputError, match=message):
            gt.load_run(tmp_path / "run", other)


@pytest.mark.parametrize("policy", [lambda room: room, [{0: "Stag", 1: "Hare"}] * 2])
def test_a_search_starts_at_what_a_policy_does_for_its_observations(policy):
    found = gt.markov_equilibria(Rooms, near=policy)[0]
    assert found.start_values == pytest.approx([2.5 / 0.75] * 2)
    assert gt.exploitability(Rooms, policy).value == pytest.approx(found.start_values)


def test_a_policy_in_pandas_is_read_by_its_labels():
    model = gt.repeated(gt.classic("stag-hunt"), memory=1, discount=0.5)
    rows = np.array([[1, 0], [0.25, 0.75], [0, 1], [0, 1]])
    frame = pd.DataFrame(rows, model.states, model.actions[0])
    right = exact_values(model, [rows, rows]).astype(float)
    for own in frame.sort_index().sort_index(axis=1), pd.DataFrame(rows)[::-1]:
        assert gt.evaluate_policy(model, [own, own]) == pytest.approx(right)
        assert gt.exploitability(model, [own, own]).value == pytest.approx(right.mean(axis=0))
    once = gt.MarkovGame(np.ones((1, 2, 2, 1)), model.rewards[:1], 0, actions=model.actions)
    hare = pd.Series({"Hare": 1.0, "Stag": 0.0})
    for policy in [hare, hare], pd.DataFrame({"Hare": hare, "Stag": 0 * hare}):
        assert gt.evaluate_policy(once, policy).tolist() == [[2, 2]]


@pytest.mark.parametrize("penalty", [1e9, 1e13, 1e18])
@pytest.mark.parametrize(("prize", "gain"), [(3.3, 0.88), (2.3, 0)])
def test_before_a_cut_a_penalty_off_the_path_costs_a_gain_no_digit(penalty, prize, gain):
    """Waiting pays 1.1 a step. Behind the door is a prize, but the policy would take the fine."""
    moves = np.eye(3)[[[0, 1], [2, 2], [2, 2]]]
    model = gt.MarkovGame(moves, [[[1.1, 0]], [[-penalty, prize]], [[0, 0]]], 0.9, terminal=[2])
    found = gt.exploitability(model, [[0, 0, 0]], max_steps=2)
    assert found.lower == pytest.approx([gain], rel=1e-12, abs=0)


def test_the_commands_agree_on_ones_own_scenario(tmp_path, monkeypatch):
    def said(*words):
        return " ".join(CliRunner().invoke(app, words, catch_exceptions=False).stdout.split())

    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(MINE)
    run = "run", "mine.py:Dilemma", "--learner", "mine.py:Kind", "--episodes", "5", "--out", "run"
    assert "is 6, and deviating alone would add 4" in said(*run) and "would add 4" in said(
        *run, "--force"
    )
    assert "is 6, and deviating alone would add 4" in said("report", "run")
    assert "By the true model" in said("inspect", "run")
    assert "would add 4" in said("audit", "mine.py:Dilemma", "run")
