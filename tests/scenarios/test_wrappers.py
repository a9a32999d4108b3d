"""Each adapter beside its library's own loop, under that library's wrappers."""

import enum
import pickle
import random
from collections import Counter
from functools import partial

import gymnasium
import numpy as np
import pettingzoo
import pyspiel
import pytest
from gymnasium import spaces
from open_spiel.python import rl_environment
from pettingzoo.classic.rps import rps
from pettingzoo.classic.tictactoe import tictactoe
from pettingzoo.utils import conversions, wrappers

import gametools as gt
from gametools.games.spec import CUT, ENDED, RUNNING
from gametools.jit.fingerprints import fingerprint

pytestmark = [pytest.mark.usefixtures("plain"), pytest.mark.filterwarnings("ignore")]


class Market(pettingzoo.ParallelEnv):
    """Pay depends on luck and on everyone's actions. "b" leaves after two steps of five."""

    possible_agents, metadata, render_mode = ["a", "b", "c"], {}, None

    def action_space(self, agent):
        return spaces.Discrete(3)

    def observation_space(self, agent):
        return spaces.Box(0, 255, (2, 2, 3), np.uint8)

    def reset(self, seed=None, options=None):
        self.agents, self.time, self.rng = ["a", "b", "c"], 0, np.random.default_rng(seed)
        return self.look(), {agent: {} for agent in self.agents}

    def look(self):
        return {agent: self.rng.integers(0, 255, (2, 2, 3), np.uint8) for agent in self.agents}

    def step(self, actions):
        self.time += 1
        total, seen = sum(actions[agent] for agent in self.agents), self.look()
        paid = {agent: total * self.rng.random() - actions[agent] for agent in seen}
        left = {agent: agent == "b" and self.time == 2 for agent in seen}
        self.agents = [agent for agent in seen if not left[agent] and self.time < 5]
        return seen, paid, left, dict.fromkeys(seen, self.time == 5), {agent: {} for agent in seen}


class Tips(wrappers.BaseWrapper):
    """It changes only what `last` says."""

    def last(self, observe=True):
        seen, reward, *rest = super().last(observe)
        return seen, 10 * reward + 1, *rest


ARGUMENTS = {
    "MultiEpisode": [3],
    "Delay": [1],
    "Dtype": [np.float32],
    "FrameSkip": [2],
    "MaxObservation": [2],
    "NanNoop": [0],
    "Reshape": [(12,)],
    "Sticky": [0.5],
}
# These need continuous actions, fractional observations, a screen or masks.
UNFIT = "ClipOut", "ScaleAction", "NanZeros", "Rescale", "RecordVideo", "Capture", "Terminate"


def wrapped_market(name):
    is_parallel = "Parallel" in name
    env = Market() if is_parallel else conversions.parallel_to_aec(Market())
    arguments = next((own for start, own in ARGUMENTS.items() if name.startswith(start)), [])
    return getattr(wrappers, name)(env, *arguments)


PETTINGZOO = {
    **{n: partial(wrapped_market, n) for n in wrappers.__all__ if not n.startswith(UNFIT)},
    "tips": lambda: Tips(conversions.parallel_to_aec(Market())),
    "tic-tac-toe": tictactoe.env,
    "three games": lambda: wrappers.MultiEpisodeEnv(tictactoe.env(), 3),
    "turns as parallel": lambda: conversions.turn_based_aec_to_parallel(tictactoe.env()),
    "a series as parallel": lambda: wrappers.BaseParallelWrapper(
        conversions.aec_to_parallel(wrappers.MultiEpisodeEnv(rps.env(max_cycles=2), 3))
    ),
}


def choice(agent, seen, moves):
    """A legal action that depends on all that the agent sees, and on how often they have moved."""
    mask = seen["action_mask"] if isinstance(seen, dict) else [1] * 3
    if not any(mask):
        return 0
    moves[agent] += 1
    return int(random.Random(fingerprint(seen, agent, moves[agent])).choice(np.flatnonzero(mask)))


def by_pettingzoo(env, seed):
    returns, moves, started = Counter(), Counter(), env.reset(seed=seed)
    if hasattr(env, "agent_iter"):
        for agent in env.agent_iter():
            seen, reward, terminated, truncated, _ = env.last()
            returns[agent] += reward
            env.step(None if terminated or truncated else choice(agent, seen, moves))
    else:
        seen = started[0]
        while env.agents:
            seen, rewards, *_ = env.step({one: choice(one, seen[one], moves) for one in env.agents})
            returns.update(rewards)
    return [returns[agent] for agent in env.possible_agents], moves


def by_adapter(env, seed):
    returns, moves, turn, status = 0, Counter(), env.reset(seed), RUNNING
    while status == RUNNING:
        views = zip(env.players, turn.observations, strict=True)
        actions = [0 if seen is None else choice(agent, seen, moves) for agent, seen in views]
        turn, rewards, status = env.step(actions)
        returns += np.array(rewards, float)
    return returns, moves, status


@pytest.mark.parametrize("name", PETTINGZOO)
def test_pettingzoo(name):
    env = gt.from_pettingzoo(PETTINGZOO[name]).environment()
    for seed in range(3):
        returns, moves, _ = by_adapter(env, seed)
        expected, their_moves = by_pettingzoo(PETTINGZOO[name](), seed)
        assert returns == pytest.approx(expected) and moves == their_moves


def test_whoever_waits_in_a_parallel_game_is_as_in_turns():
    first, second = (
        gt.simulate(PETTINGZOO[name], "independent-q", episodes=5)
        for name in ("tic-tac-toe", "turns as parallel")
    )
    assert list(first.stage_games.states) == list(second.stage_games.states)
    assert np.array_equal(first.episodes.returns, second.episodes.returns)


def test_a_version_without_ids_names_the_module(monkeypatch):
    monkeypatch.delattr(pettingzoo, "make")
    with pytest.raises(gt.InputError, match=r"has no ids.* pettingzoo\.classic\.rps_v2"):
        gt.simulate("pettingzoo:classic/rps_v2")


class Meet(gymnasium.Env):
    action_space = spaces.Tuple([spaces.Discrete(3)] * 2)
    observation_space = spaces.Tuple([spaces.Discrete(9)] * 2)

    def __init__(self, **options):
        self.options = options

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return (0, 0), {}

    def step(self, actions):
        seen = tuple(self.np_random.integers(9, size=2))
        return seen, 3.0 * actions[0] - actions[1], seen[0] == 8, False, {}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("TimeLimit", [3]),
        ("OrderEnforcing", []),
        ("RecordEpisodeStatistics", []),
        ("Autoreset", []),
        ("ClipReward", [-1, 1]),
        ("TransformReward", [lambda reward: [reward, -reward]]),
        ("TransformAction", [lambda actions: actions[::-1], None]),
        ("TransformObservation", [lambda seen: seen[::-1], None]),
        ("DelayObservation", [1]),
        ("FrameStackObservation", [2]),
        ("StickyAction", [0.5]),
    ],
)
def test_gymnasium(name, arguments):
    def make():
        return getattr(gymnasium.wrappers, name)(Meet(), *arguments)

    for seed in range(3):
        env, expected, moves, ended, cut = make(), np.zeros(2), Counter(), False, False
        seen, _ = env.reset(seed=seed)
        while not (ended or cut):
            actions = tuple(choice(f"agent_{k}", seen[k], moves) for k in range(2))
            seen, reward, ended, cut, _ = env.step(actions)
            expected += reward
        returns, *rest = by_adapter(gt.from_gymnasium(make).environment(), seed)
        assert returns == pytest.approx(expected) and rest == [moves, ENDED if ended else CUT]


def test_options_reach_the_environment_as_given():
    given = {
        "goal": (1, 1),
        "bonus": {1: 10},
        "mode": enum.IntEnum("Mode", "A").A,
        "map": np.eye(2),
    }
    scenario = gt.from_gymnasium(Meet, **given)
    assert repr(arrived := scenario.environment().env.options) == repr(given)
    assert arrived["bonus"] is not given["bonus"]
    for options in {"goal": (1, 1)}, '{"goal": (1, 1)}':
        run = gt.simulate(scenario, "independent-q", steps=1, options=options)
        assert run.scenario.environment().env.options == {"goal": (1, 1)}
    with pytest.raises(gt.InputError, match="options must be a dictionary"):
        gt.simulate(scenario, options="goal=1")


@pytest.mark.parametrize(
    "text",
    [
        "repeated_game(stage_game=matrix_pd(),num_repetitions=3)",
        "turn_based_simultaneous_game(game=repeated_game(stage_game=matrix_pd(),num_repetitions=3))",
        "misere(game=kuhn_poker())",
        "zerosum(game=goofspiel(num_cards=3,returns_type=total_points))",
        "add_noise(game=kuhn_poker(),epsilon=1.0,seed=1)",
        "start_at(game=tic_tac_toe(),history=0;1)",
        "cached_tree(game=kuhn_poker())",
    ],
)
def test_openspiel(text):
    class SameLuck(random.Random):
        def __call__(self, state):
            return self.choices(*zip(*state.chance_outcomes(), strict=True))[0]

    ours, rng = gt.from_openspiel(text).environment(), random.Random(0)
    for seed in range(3):
        theirs = rl_environment.Environment(ours.game, chance_event_sampler=SameLuck(seed))
        turn, step = ours.reset(seed), theirs.reset()
        while not step.last():
            actions = [rng.choice(own) for own in turn.legal]
            mover = step.observations["current_player"]
            step = theirs.step(actions if step.is_simultaneous_move() else [actions[mover]])
            turn, rewards, status = ours.step(actions)
            assert (rewards, status == ENDED) == (step.rewards, step.last())


def test_a_game_built_in_python_is_not_taken_for_its_name():
    def built(pay):
        stage = pyspiel.create_matrix_game("matrix_pd", "", ["a"], ["b"], [[pay]], [[0]])
        game = pyspiel.create_repeated_game(stage, {"num_repetitions": 2})
        return gt.from_openspiel(game, max_transitions=0)

    assert fingerprint(built(1)) == fingerprint(built(1)) != fingerprint(built(2))
    with pytest.raises(pickle.PicklingError, match="cannot be loaded by its name"):
        pickle.dumps(built(1))
    loaded = gt.from_openspiel(pyspiel.load_game("kuhn_poker"))
    assert fingerprint(pickle.loads(pickle.dumps(loaded))) == fingerprint(loaded)
