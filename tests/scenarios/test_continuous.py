import cmath

import numpy as np
import pytest

import gametools as gt
from gametools.scenarios.continuous import Chase, Meet, Push
from gametools.studies.papers.fine_grid import fine_game

pytestmark = pytest.mark.usefixtures("plain")


def push(x, a):
    v = x[1] + 0.2 * (a[0] - 1) + 0.1 * (a[1] - 1)
    place = np.clip(x[0] + 0.2 * v, -1, 1)
    reward = -1 if abs(place) > 0.9 else -0.1 * abs(place - 0.2)
    return [place, v], [reward, -reward], abs(place) > 0.9


def chase(x, a):
    z = complex(*x) * cmath.exp(0.5j * (a[0] - 1)) - 0.16j + 0.08 * 1j ** int(a[1])
    return [z.real, z.imag], [abs(z) < 0.15, -int(abs(z) < 0.15)], not 0.15 <= abs(z) <= 0.95


def meet(x, a):
    met = np.ptp(x := np.clip(x + 0.1 * (a - 1), -1, 1)) < 0.15
    return x, [met] * 3, met


@pytest.mark.parametrize(("scenario", "rules"), [(Push, push), (Chase, chase), (Meet, meet)])
def test_steps_follow_the_manual(scenario, rules):
    rng, shape, ends = np.random.default_rng(0), scenario().spec.shape, 0
    world, rewards = scenario(noise=0, idle=1).start(), np.zeros(len(shape))
    for _ in range(400):
        world.reset(rng)
        point, paid, ended = rules(world.x[:-1].copy(), actions := rng.integers(shape))
        assert world.step(actions, rewards, rng)[1] == ended
        assert [*world.x[:-1], *rewards] == pytest.approx(np.r_[np.clip(point, -1, 1), paid])
        ends += ended
    assert ends


class Dial(gt.SimpleScenario):
    """One guess of which side of 3 a number lies on."""

    spec = gt.Spec([["below", "above"]], bounds={"number": (0, 8)})

    def reset(self, rng):
        return {"number": 8 * rng.random()}  # It is not hashable.

    def step(self, state, actions, rng):
        return None, [actions[0] == (state["number"] >= 3)], True

    def point(self, state):
        return state["number"]

    def observe(self, state, player):
        return state["number"]


def test_a_simple_scenario_is_learned_judged_and_opened_again(tmp_path):
    run = gt.simulate(Dial, "tbcl", steps=1_000)
    assert run.policy_at([[0], [2.7], [3.3], [8]])[:, 0, 1].tolist() == [0, 0, 1, 1]
    run.save(tmp_path / "run")
    loaded = gt.load_run(tmp_path / "run")
    assert list(loaded.stage_games.states) == list(run.stage_games.states)
    assert gt.exploitability(loaded).value[0] > 0.95
    assert gt.load_run(tmp_path / "run", Dial).scenario.spec.bounds == run.spec.bounds


def test_the_judge_sees_what_a_region_hides():
    """The cell from 0 to 4 guesses "below", and is wrong in an eighth of all episodes."""
    found = gt.exploitability(gt.simulate(Dial, "friend-q", grid=2, steps=400), budget=6_000)
    assert found.verdict == "exploitable"
    assert 0.05 < found.lower[0] <= 0.125
    assert "estimate" in found.note


@pytest.mark.parametrize(
    ("method", "answer", "message"),
    [
        ("point", np.nan, r"At step 1, .*point .* number = nan, which is not a number"),
        ("point", [9], r"number = 9.0, which is outside \[0, 8\]"),
        ("point", (1, 2), "a point of 1 number"),
        ("legal", [0], "every player must have every action"),
    ],
)
def test_bad_answers_are_named(method, answer, message):
    with pytest.raises(gt.InputError, match=message):
        gt.simulate(type("Bad", (Dial,), {method: lambda *_: answer}), "tbcl", steps=5)


class Line:
    """A Gymnasium environment of two agents, who each see the same number and a constant."""

    def __init__(self, limit=np.inf):
        from gymnasium import spaces

        self.action_space = spaces.Tuple([spaces.Discrete(2)] * 2)
        box = spaces.Box(np.array([-limit, 5]), np.array([limit, 5]), dtype=float)
        self.observation_space = spaces.Tuple([box] * 2)

    def reset(self, seed):
        self.seen = [np.array([np.random.default_rng(seed).uniform(-1, 1), 5])] * 2
        return self.seen, {}

    def step(self, actions):
        return self.seen, float(sum(actions) == 2 * (self.seen[0][0] > 0)), True, False, {}


def test_box_observations_need_no_key_and_loose_bounds_waste_no_regions(tmp_path):
    pytest.importorskip("gymnasium")
    run = gt.simulate(gt.from_gymnasium(Line, bounds=(-1024, 1024)), "tbcl", steps=600)
    chosen = run.policy_at([[-0.5, 5, -0.5, 5], [0.5, 5, 0.5, 5]])
    assert chosen[:, :, 1].tolist() == [[0, 0], [1, 1]]
    assert len(run.keys) == run.regions.count
    assert all(abs(at) < 1 for _, _, at, _ in run.regions.splits)
    assert gt.exploitability(Line, run, budget=1_000).value[0] > 0.9
    assert len(gt.simulate(gt.from_gymnasium(Line, limit=1), "tccla", grid=2, steps=50).keys) == 2
    keyed = gt.from_gymnasium(Line, lambda agent, seen: seen[0], bounds=[(-1, 1)] * 2)
    assert len(gt.simulate(keyed, "mbcl", steps=5).spec.bounds) == 2
    with pytest.raises(gt.InputError, match=r"agent_0\[0\] has no limit. Give the setting bounds"):
        gt.simulate(Line, "tbcl")
    with pytest.raises(gt.InputError, match="outside"):
        gt.simulate(Line, "tbcl", bounds=(-0.1, 0.1))


def test_an_export_shows_the_point_and_can_be_learned():
    pytest.importorskip("pettingzoo")
    env = gt.to_pettingzoo("push")
    assert env.reset(seed=0)[0]["Wind"]["observation"].tolist() == env.state().tolist()
    assert gt.simulate(env, "tbcl", steps=30).spec.bounds[1] == ("Driver[1]", -1, 1)


def test_the_fine_grid_agrees_with_play():
    """Always pushing right, against no wind, by the tables and by 400 episodes."""
    _, model = fine_game(Push(), 24)
    solved = gt.exploitability(model, [np.full(len(model), a) for a in (2, 1)]).value[0]
    rng, world, rewards, total = np.random.default_rng(0), Push().start(), np.zeros(2), 0.0
    for _ in range(400):
        step, ended = 0, world.reset(rng)
        while not ended:
            ended = world.step(np.array([2, 1]), rewards, rng)[1]
            total, step = total + 0.9**step * rewards[0], step + 1
    assert solved == pytest.approx(total / 400, abs=0.03)
