"""A policy gets one answer however it is asked, and that is the answer of exact brute force."""

import itertools
from dataclasses import replace
from fractions import Fraction

import numpy as np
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
        ) and "cut after 10 steps" in repr(cut)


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


def test_the_commands_agree_on_ones_own_scenario(tmp_path, monkeypatch):
    def said(*words):
        return " ".join(CliRunner().invoke(app, words, catch_exceptions=False).stdout.split())

    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(MINE)
    run = "run", "mine.py:Dilemma", "--learner", "mine.py:Kind", "--episodes", "5", "--out", "run"
    assert "a gain of 4 on a value of 6" in said(*run) and "a gain of 4" in said(*run, "--force")
    assert "a gain of 4 on a value of 6" in said("report", "run")
    assert "By the rules" in said("inspect", "run")
    assert "a gain of 4" in said("audit", "mine.py:Dilemma", "run")
