"""The adapters, held to what each library does when it is driven by hand."""

import json
import logging
import pickle
import random

import gymnasium
import numpy as np
import pyspiel
import pytest
from gymnasium import spaces
from open_spiel.python.algorithms import expected_game_score
from open_spiel.python.policy import UniformRandomPolicy
from pettingzoo import AECEnv
from pettingzoo.classic.rps import rps
from pettingzoo.classic.tictactoe import tictactoe
from typer.testing import CliRunner

import gametools as gt
from gametools.cli.app import app
from gametools.games.spec import CUT, ENDED, RUNNING
from gametools.jit.fingerprints import fingerprint
from gametools.scenarios.adapters import openspiel_tables
from gametools.scenarios.adapters.hidden_state import HiddenStateWatch
from gametools.scenarios.adapters.world import warn_once
from gametools.simulation.catalogue import find

pytestmark = pytest.mark.usefixtures("plain")

FORAGING, WAREHOUSE = "lbforaging:Foraging-5x5-2p-1f-v3", "rware:rware-tiny-2ag-v2"
TIC_TAC_TOE = "pettingzoo:classic/tictactoe_v3"


def uniform(model):
    return [mask / mask.sum(axis=1, keepdims=True) for mask in model.legal]


def play(env, turn, seed, steps=12):
    """What is seen and paid in some random steps."""
    rng, trace = random.Random(seed), [(turn, None, RUNNING)]
    while len(trace) <= steps and trace[-1][2] == RUNNING:
        trace.append(env.step([rng.choice(own) for own in trace[-1][0].legal]))
    return trace


@pytest.mark.parametrize(
    "name",
    [
        f"gymnasium:{FORAGING}",
        f"gymnasium:{WAREHOUSE}",
        TIC_TAC_TOE,
        "mpe2.simple_spread_v4",
        "openspiel:markov_soccer",
        "openspiel:leduc_poker",
    ],
)
def test_a_seed_or_a_copy_repeats_an_episode(name):
    env = find("scenario", name)[1].environment()
    first = fingerprint(play(env, env.reset(3), 0))
    assert fingerprint(play(env, env.reset(4), 1)) != first
    assert fingerprint(play(env, env.reset(3), 0)) == first
    turn = play(env, env.reset(3), 0, steps=1)[-1][0]
    twin = env.copy()
    assert fingerprint(play(twin, turn, 2)) == fingerprint(play(env, turn, 2))


@pytest.mark.parametrize("entry", [FORAGING, WAREHOUSE])
def test_gymnasium_plays_as_by_hand(entry):
    ours = gt.from_gymnasium(entry).environment()
    theirs = gymnasium.make(entry, disable_env_checker=True)
    np.testing.assert_array_equal(ours.reset(5).observations, theirs.reset(seed=5)[0])
    rng, status = np.random.default_rng(0), RUNNING
    while status == RUNNING:
        actions = rng.integers(5, size=2).tolist()
        turn, rewards, status = ours.step(actions)
        seen, paid, ended, _, _ = theirs.step(actions)
        assert (rewards, status == ENDED) == (paid, ended)
        assert ended or np.array_equal(turn.observations, seen)


class Shift(gymnasium.Env):
    """Each is paid their action. The first leaves after one step, and may not take action 2."""

    action_space = spaces.Tuple([spaces.Discrete(3), spaces.Discrete(2, start=5)])

    def __init__(self, answer=None):
        self.answer, self.seen = answer, np.zeros((2, 1))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.seen[:] = 0
        return self.seen, {"action_mask": ([1, 1, 0], [1, 1])}

    def step(self, actions):
        self.seen += 1
        time = self.seen[0, 0]
        return self.answer or (self.seen, list(actions), [time >= 1, False], time == 2, {})


def test_gymnasium_masks_leaving_truncation_and_reused_arrays():
    env = gt.from_gymnasium(Shift()).environment()
    first = env.reset(0)
    assert first.legal == ((0, 1), (0, 1))
    turn, rewards, status = env.step([1, 1])
    assert (turn.observations[0], turn.legal[0], rewards, status) == (None, (0,), [1, 6], RUNNING)
    turn, rewards, status = env.step([0, 0])
    assert (turn.observations[1], rewards, status) == ([2], [0, 5], CUT)
    assert first.observations[1] == [0]
    shared = Shift(((0, 0), 2.5, True, False, {}))
    assert gt.simulate(shared, "central", episodes=2).final_returns.tolist() == [2.5, 2.5]


def test_reseeding_changes_the_luck_and_only_of_the_copy():
    class Dice(Shift):
        def step(self, actions):
            return (0, 0), self.np_random.random(), False, False, {}

    def luck(seed):
        twin = env.copy()
        twin.reseed(seed)
        return twin.step([0, 0])[1]

    env = gt.from_gymnasium(Dice).environment()
    env.reset(7)
    assert luck(1) == luck(1) != luck(2)
    assert env.step([0, 0])[1][0] == np.random.default_rng(7).random()


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("gymnasium:FrozenLake-v1", "must be a Tuple with a space for each agent"),
        ("gymnasium:Foraging-v99", "NameNotFound"),
        (Shift(((0, 0), [0, 0], False, {})), r"must return \(observations, rewards, terminated, t"),
        (Shift(((0, 0), [0, 0, 0], False, False, {})), "one reward for each of 2 agents"),
        ("openspiel:markov_socer", "Did you mean 'markov_soccer'"),
        ("openspiel:markov_soccer(size=3)", "Unknown parameter 'size'"),
        ("openspiel:mfg_garnet", "mean-field"),
        ("openspiel:negotiation", "its own random numbers"),
    ],
)
def test_refusals(scenario, message):
    with pytest.raises(gt.InputError, match=message):
        gt.simulate(scenario, "independent-q", episodes=1)


def test_tic_tac_toe_is_played_a_move_a_step():
    env = gt.from_pettingzoo(tictactoe.env).environment()
    env.reset(0)
    turn, _, _ = env.step([4, 0])
    assert turn.observations[0] is None and turn.legal == ((0,), (0, 1, 2, 3, 5, 6, 7, 8))
    assert env.look(0)["observation"][1, 1].tolist() == [1, 0]
    results = [env.step(actions)[1:] for actions in ([0, 0], [3, 0], [0, 1], [5, 0])]
    assert results == [([0, 0], RUNNING)] * 3 + [([1, -1], ENDED)]


class Ladder(AECEnv):
    """Agents move in turn, and each move pays everyone 1. "b" leaves after the second move."""

    possible_agents = ("a", "b", "c")

    def action_space(self, agent):
        return spaces.Discrete(2)

    def observe(self, agent):
        return self.moves

    def reset(self, seed=None, options=None):
        self.agents, self.agent_selection, self.moves = list(self.possible_agents), "a", 0
        self.terminations, self.truncations, self.rewards, self._cumulative_rewards = (
            dict.fromkeys(self.agents, 0) for _ in range(4)
        )
        self.infos = {agent: {"action_mask": [agent != "c", 1]} for agent in self.agents}

    def step(self, action):
        mover = self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            return self._was_dead_step(action)
        assert self.infos[mover]["action_mask"][action]
        self.moves += 1
        self.rewards, self._cumulative_rewards[mover] = dict.fromkeys(self.agents, 1), 0
        self._accumulate_rewards()
        self.terminations[mover] = self.moves == 2
        self.truncations = dict.fromkeys(self.agents, self.moves == 4)
        self.agent_selection = self.agents[(self.agents.index(mover) + 1) % len(self.agents)]
        self._deads_step_first()


def test_turns_with_an_agent_who_leaves_and_a_cut():
    run = gt.simulate(Ladder, "independent-q", episodes=5)
    assert run.episodes.returns.tolist() == [[4, 2, 4]] * 5 and not run.episodes.ended.any()
    assert list(run.stage_games.states)[1:3] == [
        "a waits, b sees 1, c waits",
        "a waits, b is away, c sees 2",
    ]
    assert len(run.tables["seen.states"]) == 5


def test_a_waiting_player_learns_from_their_own_view():
    """The first player picks a box, and is paid only after the second has moved."""
    game = pyspiel.load_efg_game(
        'EFG 2 R "" { "A" "B" } "" \n p "" 1 1 "" { "l" "r" } 0\n'
        + "".join(
            f'p "" 2 {n} "" {{ "on" }} 0\n t "" {n} "" {{ {pay} 0 }}\n'
            for n, pay in ((1, 1), (2, 5))
        )
    )
    scenario = gt.from_openspiel(game, max_transitions=0)
    run = gt.simulate(scenario, "independent-q", episodes=200)
    assert run.stage_games.actions[0][run.policy[0, 0].argmax()] == "r"
    assert run.policy[0, 0].max() == 1


def test_uniform_play_in_soccer_has_its_known_gain():
    model = gt.markov_game("openspiel:markov_soccer", discount=0.9)
    assert len(model) == 20 * 19 * 2 + 2 * 19 * 18 + 1
    assert model.zero_sum and model.actions[0] == ("up", "down", "left", "right", "stand")
    found = gt.exploitability(model, uniform(model))
    assert found.kind == "exact" and found.lower.max() == pytest.approx(0.624, abs=5e-4)


@pytest.mark.parametrize(
    "text",
    [
        "goofspiel(num_cards=3,returns_type=total_points)",
        "oshi_zumo(coins=3,size=1,horizon=2)",
        "markov_soccer(horizon=4,grid=...\nAO.\n.B.\n...)",
        "pig(winscore=3,horizon=4,diceoutcomes=3)",  # Its text leaves out a count of moves.
    ],
)
def test_tables_give_the_values_of_openspiels_own_tree(text):
    game = pyspiel.load_game(text)
    model = gt.markov_game(game, discount=1)
    start, policy = game.new_initial_state(), UniformRandomPolicy(game)
    in_turns = game.get_type().dynamics.name == "SEQUENTIAL"
    theirs = expected_game_score.policy_value(start, [policy] * 2 if in_turns else policy)
    ours = gt.exploitability(model, uniform(model)).value
    np.testing.assert_allclose(ours, theirs, atol=1e-12)


@pytest.mark.parametrize("early_steps", [0, 10_000])
def test_a_wrong_merge_is_found_without_luck(monkeypatch, early_steps):
    monkeypatch.setattr(openspiel_tables, "_RANDOM_STEPS", 0)
    monkeypatch.setattr(openspiel_tables, "_EARLY_STEPS", early_steps)
    test_tables_give_the_values_of_openspiels_own_tree("pig(winscore=3,horizon=4,diceoutcomes=3)")


def test_a_saved_run_has_its_rules_again_unless_they_have_changed(tmp_path):
    def tree(pay):
        return (
            'EFG 2 R "" { "A" "B" } "" \n p "" 1 1 "" { "l" "r" } 0\n t "" 1 "" { 1 0 }\n'
            f'p "" 2 1 "" {{ "on" }} 0\n t "" 2 "" {{ {pay} 0 }}\n'
        )

    def saved(game, name):
        run = gt.simulate(gt.from_openspiel(game, discount=0.9), "independent-q", episodes=5)
        run.save(tmp_path / name)
        return run

    run = saved("oshi_zumo(coins=3,size=1)", "named")
    found = gt.exploitability(gt.load_run(tmp_path / "named"))
    assert found.kind == "exact" and found.lower.tolist() == gt.exploitability(run).lower.tolist()

    (file := tmp_path / "tree.efg").write_text(tree(5))
    assert saved(pyspiel.load_game("efg_game", {"filename": str(file)}), "filed").scenario.model
    assert saved(pyspiel.load_efg_game(tree(5)), "nameless").scenario.model
    file.write_text(tree(0))
    assert gt.load_run(tmp_path / "filed").scenario is None
    assert gt.load_run(tmp_path / "nameless").scenario is None


def test_a_run_in_tables_is_paid_as_played_and_judged_exactly():
    scenario = gt.from_openspiel("markov_soccer(grid=...\nAOB\n...\n...)", discount=0.9)
    run = gt.simulate(pickle.loads(pickle.dumps(scenario)), "independent-q", episodes=60)
    assert set(run.episodes.returns[:, 0]) - {0} == {-1, 1}
    assert gt.exploitability(run).kind == "exact"
    env = scenario.environment()
    np.testing.assert_array_equal(scenario.turn(0).observations, env.reset(0).observations)


@pytest.mark.parametrize(
    ("text", "settings", "reason"),
    [
        ("kuhn_poker", {}, "imperfect information"),
        ("markov_soccer", {"max_transitions": 500}, "too large for tables of 500"),
        ("goofspiel(num_cards=3)", {"view": "information-state"}, "information states"),
    ],
)
def test_a_game_without_tables_is_still_played(text, settings, reason):
    scenario = gt.from_openspiel(text, **settings)
    run = gt.simulate(scenario, "independent-q", steps=40)
    found = gt.exploitability(run)
    assert reason in found.note if found.kind == "estimate" else "whole tree" in found.note
    with pytest.raises(gt.InputError, match=reason):
        gt.markov_game(scenario)


def test_one_move_is_still_a_game():
    assert gt.from_openspiel(pyspiel.load_game("matrix_pd")).shape == (2, 2)
    assert isinstance(gt.from_openspiel("oshi_zumo(coins=1,min_bid=1)"), gt.Game)
    assert gt.simulate("openspiel:matrix_rps", "independent-q", episodes=1).spec.shape == (3, 3)


def test_one_line_gives_a_report(tmp_path):
    line = ["run", f"gymnasium:{FORAGING}", "--learner", "independent-q", "--steps", "60", "--json"]
    done = CliRunner().invoke(app, [*line, "--out", str(tmp_path)], catch_exceptions=False)
    assert json.loads(done.stdout)["scenario"] == "Foraging-5x5-2p-1f-v3"
    assert "Foraging-5x5-2p-1f-v3" in (tmp_path / "report.html").read_text("utf-8")


def test_a_module_with_only_a_turn_based_environment():
    assert find("scenario", "pettingzoo.classic.tictactoe.tictactoe")[0] == "tictactoe_v3"


class Timed(Shift):
    """It reports its time limit as level-based foraging does."""

    def step(self, actions):
        self.seen += 1
        return self.np_random.integers(9, size=2), 0, self.seen[0, 0] == 8, False, {}


@pytest.mark.parametrize(
    ("scenario", "sign"),
    [
        (rps.env, "depends on the step before"),  # The second to move is not shown the first move.
        (Timed, "ends at step 8"),
        (rps.parallel_env, None),
    ],
)
def test_the_notice_for_observations_that_are_not_markov(scenario, sign, caplog):
    warn_once.cache_clear()
    with caplog.at_level(logging.WARNING, "gametools"):
        gt.simulate(scenario, "independent-q", steps=1_500, diagnostics=False)
    notices = [line for line in caplog.messages if "not Markov" in line]
    assert [sign in line for line in notices] == ([True] if sign else [])


@pytest.mark.parametrize("seed", range(20))
def test_no_notice_in_a_markov_game_whatever_the_players_remember(seed):
    rng, watch = random.Random(seed), HiddenStateWatch("chain")
    weights = [[[rng.random() ** 3 for _ in range(4)] for _ in range(2)] for _ in range(3)]
    watch.begin(state := (before := 0))
    for _ in range(3_000):
        action = before % 2
        before, (state,) = state, rng.choices(range(4), weights[state][action])
        watch.step([action], [state == 1], state, ENDED if state == 3 else RUNNING)
        if state == 3:
            watch.begin(state := 0)
    assert watch.finding == ""
