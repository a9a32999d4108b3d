import json
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils import EzPickle
from pettingzoo import ParallelEnv, aec_registry
from pettingzoo.classic.rps import rps
from pettingzoo.env_registry.spec import EnvSpec
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils import BaseParallelWrapper, parallel_to_aec
from typer.testing import CliRunner

import gametools as gt
from gametools import check_scenario, from_pettingzoo, to_pettingzoo
from gametools.cli.app import app
from gametools.jit.fingerprints import fingerprint
from gametools.simulation.catalogue import Plan, built_in

pytestmark = pytest.mark.usefixtures("plain")

ROCK_PAPER_SCISSORS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])


class Relay(ParallelEnv):
    """Actions are 5, 6 and 7, each paying itself. "early" leaves after one step of three."""

    possible_agents = ("early", "late")

    def __init__(self, mask_in="observation", truncates=False, show=int, space=None):
        self.mask_in, self.truncates, self.show = mask_in, truncates, show
        self.space = space or spaces.Discrete(3, start=5)

    def action_space(self, agent):
        return self.space

    def reset(self, seed=None, options=None):
        self.agents, self.time = list(self.possible_agents), 0
        return self.look(self.agents)

    def step(self, actions):
        assert list(actions) == self.agents
        assert self.time != 1 or actions["late"] != 7
        self.time += 1
        over = {agent: self.time == (1 if agent == "early" else 3) for agent in actions}
        cut = {agent: over[agent] and agent == "late" and self.truncates for agent in actions}
        ended = {agent: over[agent] and not cut[agent] for agent in actions}
        self.agents = [agent for agent in actions if not over[agent]]
        observations, infos = self.look(actions)
        return observations, dict(actions), ended, cut, infos

    def look(self, agents):
        seen = self.show(self.time % 3)
        mask = {"action_mask": np.array([1, 1, self.time != 1], np.int8)}
        if self.mask_in == "info":
            return dict.fromkeys(agents, seen), dict.fromkeys(agents, mask)
        return dict.fromkeys(agents, {"observation": seen} | mask), {agent: {} for agent in agents}


def test_a_real_environment_is_trained_and_inspected(tmp_path):
    out, runner = str(tmp_path / "rps"), CliRunner()
    settings = "episodes=60", "discount=0", 'options={"max_cycles": 10}'
    arguments = ["run", "pettingzoo.classic.rps.rps", "--learner", "minimax-q", "--seeds", "1"]
    arguments += [word for setting in settings for word in ("--set", setting)]
    result = runner.invoke(app, [*arguments, "--out", out, "--json"])
    assert json.loads(result.stdout)["runs"][0]["steps"] == 600
    assert "player_0 sees 3, player_1 sees 3" in runner.invoke(app, ["inspect", out]).stdout

    run = gt.load_run(tmp_path / "rps" / "seed-0")
    assert run.scenario_name == "rps_v2" and len(run.stage_games) == 10
    np.testing.assert_array_equal(run.stage_games[0].payoffs[0], ROCK_PAPER_SCISSORS)
    (equilibrium,) = gt.nash(run.stage_games[0])
    np.testing.assert_allclose(np.array(equilibrium.strategies, float), 1 / 3)
    np.testing.assert_allclose(run.policy[0], 1 / 3)


def test_a_real_environment_conforms_in_every_form():
    by_name = pickle.loads(
        pickle.dumps(Plan.of("pettingzoo.classic.rps.rps:parallel_env", "ipl", {}))
    )
    for form in (
        "pettingzoo:classic/rps_v2",
        rps,
        rps.parallel_env,
        rps.parallel_env(),
        by_name.scenario,
    ):
        assert check_scenario(form, steps=20).name == "rps_v2"


@pytest.mark.parametrize("mask_in", ["observation", "info"])
def test_masks_offsets_and_leaving_early(mask_in):
    scenario = from_pettingzoo(Relay, mask_in=mask_in)
    run = gt.simulate(scenario, "central", episodes=150, discount=0.5, alpha_decay=0)
    games = run.stage_games
    assert games.actions[0] == ("5", "6", "7")
    assert list(games.states)[:2] == ["early sees 0, late sees 0", "early is away, late sees 1"]
    assert [mask[1].tolist() for mask in games.legal] == [[True, False, False], [True, True, False]]
    assert games[0].payoffs[:, 2, 2].tolist() == [7, 7 + 6 / 2 + 7 / 4]
    assert run.episodes.ended.all() and set(run.episodes.lengths) == {3}


def test_truncation_cuts_and_keeps_the_last_observation():
    run = gt.simulate(Relay(truncates=True), "central", episodes=5)
    assert not run.episodes.ended.any() and set(run.episodes.lengths) == {3}
    assert len(run.tables["seen.states"]) == 4


def test_seeds_on_threads_do_not_share_an_environment():
    env = Relay()

    def returns(seed):
        return gt.simulate(env, "independent-q", seed=seed, episodes=150).episodes.returns.tolist()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(returns, range(3))) == list(map(returns, range(3)))
    assert not hasattr(env, "time")


def test_a_continuous_observation_needs_the_hook():
    make = partial(Relay, mask_in="info", show=lambda time: np.array([time * 0.3]))
    with pytest.raises(gt.InputError, match=r"At step 1, .* shows late 0.3, which cannot .* key="):
        gt.simulate(make)
    scenario = from_pettingzoo(make, key=lambda agent, observation: observation.round(1))
    assert gt.simulate(scenario, episodes=2).stage_games.states[1].endswith("late sees (0.3,)")


def test_multi_discrete_actions_are_flattened():
    class Grid(Relay):
        def step(self, actions):
            return super().step({agent: 10 * a + b for agent, (a, b) in actions.items()})

        def look(self, agents):
            mask = {"action_mask": ([1, 1], [0, 1, 0])}
            return dict.fromkeys(agents, self.time), dict.fromkeys(agents, mask)

    run = gt.simulate(Grid(space=spaces.MultiDiscrete([2, 3])), "central", episodes=20)
    assert run.stage_games.actions[0][4] == "[1, 1]"
    assert set(run.episodes.returns[:, 0]) == {1, 11}


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ("pettingzoo:classic/rsp_v2", "Did you mean 'classic/rps_v2'"),
        ("pettingzoo:rps_v2", "begins with its family, as in classic/rps_v2"),
        (Relay(space=spaces.Box(0, 1)), "must be Discrete"),
        (Relay(space=spaces.Discrete(4)), r"action mask \[1, 1, 1\], for 4 actions"),
        (Relay(show=lambda time: np.zeros((84, 84), np.uint8)), "7,056 numbers"),
        (Relay(show=lambda time: 1 // (2 - time)), r"At step 2, .*line \d+\) raised ZeroDivision"),
        (from_pettingzoo(Relay, colour=1), "unexpected keyword argument 'colour'"),
    ],
)
def test_refusals(env, message):
    with pytest.raises(gt.InputError, match=message):
        gt.simulate(env)


def test_a_game_that_lacks_pygame_says_what_to_install(monkeypatch, tmp_path):
    # A game of our own, since PettingZoo keeps those that other tests have loaded.
    (tmp_path / "drawn_game.py").write_text("import pygame")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(aec_registry, "my/drawn-v0", EnvSpec("my/drawn-v0", "drawn_game:env"))
    monkeypatch.setitem(sys.modules, "pygame", None)
    with pytest.raises(gt.InputError, match="pip install pygame-ce"):
        gt.simulate("pettingzoo:my/drawn_v0")


def test_a_policy_that_fails_is_named_and_shown_its_observation():
    def act(seen, agent):
        return seen.argmax()

    message = r"act \(.*raised AttributeError.*\n.*dict with the keys 'observation', 'action_mask'"
    with pytest.raises(gt.InputError, match=message) as error:
        gt.audit("pettingzoo:classic/tictactoe_v3", partial(act, agent=0))
    assert isinstance(error.value.__cause__, AttributeError)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", built_in("scenario"))
def test_exports_pass_pettingzoos_own_tests(name):
    parallel_api_test(to_pettingzoo(name), num_cycles=30)
    parallel_seed_test(lambda: to_pettingzoo(name), num_cycles=15)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_export_converts_to_turns():
    api_test(parallel_to_aec(to_pettingzoo("ball-wind")), num_cycles=30)


def test_an_export_plays_by_the_same_rules():
    direct, exported = (
        gt.simulate(scenario, "central", episodes=50, discount=0.8)
        for scenario in ("expedition", to_pettingzoo("expedition"))
    )
    np.testing.assert_array_equal(direct.episodes.returns, exported.episodes.returns)
    np.testing.assert_array_equal(direct.policy, exported.policy)


def test_an_export_replaces_masked_actions_and_refuses_unknown_ones():
    env = to_pettingzoo(Relay)
    env.reset(seed=0)
    with pytest.raises(gt.InputError, match="late needs an action from 0 to 2, not 3"):
        env.step({"early": 0, "late": 3})
    env.step({"early": 0, "late": 0})
    assert env.step({"early": 2, "late": 1})[4] == {"early": {"replaced_by": 0}, "late": {}}


class Prize(ParallelEnv, EzPickle):
    """One step, which pays `prize` and notes the action."""

    possible_agents, sent = ("only",), set()

    def __init__(self, sizes=(2,), mask=None):
        EzPickle.__init__(self, sizes, mask)
        self.space, self.mask, self.prize = spaces.MultiDiscrete(sizes), mask, 0

    def action_space(self, agent):
        return self.space

    def reset(self, seed=None, options=None):
        self.agents = ["only"]
        return {"only": 0}, {"only": {"action_mask": self.mask}}

    def step(self, actions):
        self.agents = []
        self.sent.add(tuple(actions["only"].tolist()))
        return {}, {"only": self.prize}, {"only": True}, {"only": False}, {}


@pytest.mark.parametrize("wrap", [lambda env: env, BaseParallelWrapper])
def test_what_was_set_after_construction_is_kept(wrap):
    scenario = from_pettingzoo(wrap(env := Prize()))
    before, env.prize = fingerprint(scenario), 7
    assert fingerprint(scenario) != before
    for same in scenario, pickle.loads(pickle.dumps(scenario)):
        assert gt.simulate(same, "central", episodes=2).final_returns == [7]
    env.lock = threading.Lock()
    with pytest.raises(gt.InputError, match="Pass a function that makes it"):
        gt.simulate(scenario, "central")


def test_a_real_environment_is_copied_as_it_stands():
    env = rps.parallel_env()
    env.unwrapped.max_cycles = 2
    assert gt.simulate(env, "central", episodes=3).steps == 6


@pytest.mark.parametrize(
    ("sizes", "mask", "sent"),
    [
        ((2, 3), np.array([1, 0, 1, 0, 1]), {(0, 0), (0, 2)}),
        ((2, 3), (1, 0, 0, 0, 0, 1), {(0, 0), (1, 2)}),
        ((2, 2), ([1, 0], [1, 1]), {(0, 0), (0, 1)}),
        ((2, 2), np.ones(4), {(0, 0), (0, 1), (1, 0), (1, 1)}),
        ((2, 2), np.array([1, 0, 1, 1]), "end to end, or one for the joint"),
        ((2, 3), ([1, 0, 1], [1, 1]), "each of the dimensions"),
    ],
)
def test_a_mask_on_several_dimensions_is_obeyed_or_refused(sizes, mask, sent):
    Prize.sent.clear()
    if isinstance(sent, str):
        with pytest.raises(gt.InputError, match=sent):
            gt.simulate(Prize(sizes, mask), "independent-q")
    else:
        gt.simulate(Prize(sizes, mask), "independent-q", episodes=60)
        assert Prize.sent == sent


@pytest.mark.parametrize("truncated", [False, True])
def test_an_agent_who_has_left_stays_away_and_unpaid_though_listed(truncated):
    class Lingering(Relay):
        def step(self, actions):
            self.time += 1
            over = {"early": self.time == 1, "late": self.time == 3}
            observations, infos = self.look(self.agents)
            ends = ({}, over) if truncated else (over, {})
            return observations, dict.fromkeys(self.agents, 1), *ends, infos

    run = gt.simulate(Lingering, "central", episodes=2)
    assert run.episodes.returns.tolist() == [[1, 3]] * 2
    assert run.spec.discount == 0.99


def test_players_with_one_name_stay_two_agents():
    env = to_pettingzoo(gt.Game([[[1]], [[2]]], players=["P", "P"]))
    env.reset()
    assert env.step(dict.fromkeys(env.agents, 0))[1] == {"P": 1, "P (2)": 2}
