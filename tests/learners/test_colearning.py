import json

import numpy as np
import pytest
from same_runs import assert_same_run, rewrite

import gametools as gt
from gametools.learners.colearning import SOLVERS
from gametools.simulation.catalogue import Plan
from gametools.simulation.simulate import finish
from gametools.simulation.training import Training
from gametools.solvers.stage_minimax import stage_minimax
from gametools.solvers.stage_saddle import SaddleFirst
from gametools.solvers.stage_values import MaximinValue

pytestmark = pytest.mark.usefixtures("plain")
POINTS = np.random.default_rng(0).uniform(-1, 1, (12, 2))
BRIEF = {"tbcl": {"steps": 300, "test_span": 0}, "mbcl": {"steps": 60, "sweeps": 1, "test_span": 0}}


class Pennies(gt.SimpleScenario):
    """Matching pennies whose heads pay 1 where x < 0, and 3 elsewhere. y is idle."""

    spec = gt.Spec([2, 2], bounds={"y": (-1, 1), "x": (-1, 1)}, zero_sum=True)

    def reset(self, rng):
        return rng.uniform(-1, 1, 2)

    def step(self, state, actions, rng):
        won = (actions[0] == actions[1]) * (3 if actions[0] == 0 and state[1] >= 0 else 1)
        return state, [won, -won], True


@pytest.mark.parametrize(("learner", "steps"), [("tbcl", 1_000), ("mbcl", 500)])
def test_each_side_gets_its_own_mixed_equilibrium(learner, steps):
    run = gt.simulate(Pennies, learner, steps=steps, test_span=0.5, max_regions=6)
    points = [[-0.9, -0.8], [0.9, -0.8], [-0.9, 0.8], [0.9, 0.8]]
    heads = np.repeat([0.5, 0.25], 4).reshape(4, 2)
    assert run.policy_at(points)[:, :, 0] == pytest.approx(heads, abs=0.02)
    assert run.stage_games_at(points).q[:, 0, 0, 0] == pytest.approx([1, 1, 3, 3], abs=0.1)
    assert run.regions.splits[0][1:3] == (1, 0)  # Not across the idle coordinate.
    assert len(run.keys) == run.counters["regions"] == 6


class Corridor(gt.SimpleScenario):
    """Four steps to a reward, whose discounted worth must pass back through the regions."""

    spec = gt.Spec([1], bounds=[(0, 4)], discount=0.5)

    def reset(self, rng):
        return rng.uniform(0, 4)

    def step(self, x, actions, rng):
        return x + 1, [x >= 3], x >= 3


@pytest.mark.parametrize("learner", BRIEF)
def test_values_are_discounted_through_the_regions(learner):
    run = gt.simulate(Corridor, learner, steps=600, max_regions=30, wait=10)
    values = run.stage_games_at([[0.5], [1.5], [2.5], [3.5]]).q.ravel()
    assert values == pytest.approx([0.125, 0.25, 0.5, 1], abs=0.02)


def test_a_payoff_is_the_mean_target_of_the_nearest_of_the_latest_memories():
    run = gt.simulate("chase", "mbcl", steps=150, memories=70, neighbours=6, sweeps=1)
    points, joint, targets, scales = (
        run.tables[f"team.memory.{name}"] for name in ("points", "joint", "targets", "scales")
    )
    games = run.stage_games_at(POINTS)
    assert len(points) == 70
    assert games.visits.min() < 6 == games.visits.max()
    for place, cell in np.ndindex(len(POINTS), 12):
        distances = (((points - POINTS[place]) * scales) ** 2).sum(axis=1)[joint == cell]
        near = targets[joint == cell][np.argsort(distances)[:6]]
        expected = near.sum(axis=0) / max(len(near), 1)
        assert games.q[place].reshape(2, -1)[:, cell] == pytest.approx(expected)
    alone = np.concatenate([run.policy_at([point]) for point in POINTS])
    assert alone.tolist() == run.policy_at(POINTS).tolist()


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_final_policy_solves_each_final_game(solver):
    scenario = "push" if solver in ("auto", "minimax", "correlated") else "meet"
    run = gt.simulate(scenario, "tbcl", solver=solver, steps=120, wait=1, test_span=0)
    assert len(run.keys) > 1
    assert ("joint_policy" in run.details) == (solver == "correlated")
    for q, own in zip(run.stage_games.q, run.policy, strict=True):
        if scenario == "push":
            assert (q[0] @ own[1]).max() == pytest.approx((own[0] @ q[0]).min(), abs=1e-6)
        else:
            assert np.einsum("abc,a,b,c", q[0], *own) == pytest.approx(q[0].max())


def test_a_strict_saddle_point_is_what_minimax_finds():
    rng, slow = np.random.default_rng(0), MaximinValue(stage_minimax((3, 4)))
    quick, saddles = SaddleFirst(slow, 3, 4), 0
    for _ in range(100):
        own, legal = rng.integers(12, size=12) * 1.0, np.arange(4) < [[3], [4]]
        legal[1, 0] = rng.random() < 0.8
        payoffs, answers = np.array([own, -own + (rng.random() < 0.2)]), np.zeros((2, 14))
        for rule, out in zip((quick, slow), answers, strict=True):
            rule.evaluate(payoffs, legal, out[2:], out[:2], np.random.default_rng(1))
        assert answers[0] == pytest.approx(answers[1])
        saddles += quick.saddle(payoffs, legal) >= 0
    assert saddles > 5


@pytest.mark.parametrize("learner", BRIEF)
def test_a_restored_training_and_a_saved_run_are_the_same(learner, tmp_path):
    plan = Plan.of("push", learner, BRIEF[learner])
    first, second = Training(plan, 0), Training(plan, 0)
    steps = first.advance(chunk=7)
    next(done for done in steps if done > plan.spec.length / 2)
    second.restore(first.arrays())
    list(steps), list(second.advance())
    assert_same_run(run := finish(first), finish(second))
    run.save(tmp_path)
    assert_same_run(run, loaded := gt.load_run(tmp_path))
    assert loaded.policy_at(POINTS).tolist() == run.policy_at(POINTS).tolist()
    rewrite(tmp_path, change=lambda arrays: arrays["records/splits"].fill(99))
    with pytest.raises(gt.InputError, match="damaged"):
        gt.load_run(tmp_path)


def test_compiled_and_plain_trees_have_the_same_bits(always_compiled, monkeypatch):
    plain = gt.simulate("meet", **BRIEF["tbcl"], wait=0.5)
    monkeypatch.delenv("GAMETOOLS_PLAIN")
    assert plain.regions.count > 5
    assert_same_run(plain, gt.simulate("meet", **BRIEF["tbcl"], wait=0.5))


def test_only_continuous_states_need_format_2(tmp_path):
    for name, expected in ("push", 2), ("soccer", 1):
        gt.simulate(name, "independent-q", steps=5).save(tmp_path / name)
        description = json.loads((tmp_path / name / "run.json").read_text())
        assert (description["format"], "bounds" in description["spec"]) == (expected, expected == 2)


@pytest.mark.parametrize("learner", ["tccla", "action-prediction", "state-prediction"])
def test_other_learners_take_a_finished_tree_for_their_states(learner):
    grown = gt.simulate("meet", steps=100, wait=1, test_span=0)
    run = gt.simulate("meet", learner, tree=grown, steps=60)
    assert 1 < len(run.keys) <= len(grown.keys)
    assert set(run.stage_games.states) <= set(grown.stage_games.states)


def test_a_cell_that_was_never_played_is_untried_and_uniform():
    run = gt.simulate("chase", "minimax-q", grid="10,20", steps=20)
    assert run.regions.count == 200
    assert run.policy_at([[1, 1]]).tolist() == [[[1 / 3] * 3 + [0], [0.25] * 4]]
    assert not run.stage_games_at([[1, 1]]).visits.any()


def test_a_study_sweeps_grids():
    options = {"seeds": 1, "budget": 1, "diagnostics": False, "workers": 1}
    study = gt.compare(
        gt.Entry("push", settings={"steps": 20}, sweep={"grid": [2, 3]}),
        "minimax-q",
        measures=[regions],
        **options,
    )
    assert [one.entrants[0].results[0].value("count") for one in study.contests] == [4, 9]


def test_a_studys_grid_is_for_the_learners_that_need_one():
    options = {"seeds": 1, "budget": 1, "diagnostics": False, "workers": 1, "measures": [regions]}
    options["settings"] = {"steps": 5, "grid": 3}
    [contest] = gt.compare("push", ["tbcl", "minimax-q"], **options).contests
    assert [one.results[0].value("count") for one in contest.entrants] == [1, 9]
    with pytest.raises(gt.InputError, match="grow their own"):
        gt.compare("push", "tbcl", **options)


def test_no_grid_is_the_usual_one():
    assert gt.simulate("push", "minimax-q", grid=None, tree=None, steps=2).regions.grid == (8, 8)


class Stroll(gt.SimpleScenario):
    """Two steps in each quarter of the way."""

    spec = gt.Spec([1], bounds={"x": (0, 8)})

    def reset(self, rng):
        return 0

    def step(self, x, actions, rng):
        return x + 1, [0], x == 7


def test_the_greedy_path_goes_on_after_two_steps_in_one_region():
    run = gt.simulate(Stroll, "independent-q", grid=4, episodes=1)
    names = gt.list_states(run)["path"]["name"].tolist()
    assert names == ["x in [0, 2)", "x in [2, 4)", "x in [4, 6)", "x in [6, 8]"]


class Anywhere(gt.SimpleScenario):
    spec = gt.Spec([1], bounds={"x": (-0.3, 0.9)})

    def reset(self, rng):
        return rng.uniform(-0.3, 0.9)

    def step(self, x, actions, rng):
        return x, [x], True


@pytest.mark.parametrize(
    ("learner", "settings"),
    [("independent-q", {"grid": 12}), ("tbcl", {"wait": 10, "growth": 2, "test_span": 0})],
)
def test_a_region_begins_at_the_very_number_in_its_name(learner, settings):
    run = gt.simulate(Anywhere, learner, steps=900, **settings)
    names = list(run.stage_games.states)
    lows = np.array([[float(name[len("x in [") : name.index(",")])] for name in names])
    assert any(name.startswith("x in [0, ") for name in names)
    assert lows.tolist() == run.regions.boxes(run.keys)[0].tolist()
    assert list(run.stage_games_at(lows).states) == names


def regions(run):
    return {"count": run.regions.count}


@pytest.mark.parametrize(
    ("scenario", "learner", "settings", "message"),
    [
        ("soccer", "tbcl", {}, "need continuous states"),
        ("soccer", "nash-q", {"grid": 3}, "setting"),
        ("push", "tbcl", {"grid": 3}, "grow their own"),
        ("push", "nash-q", {"tree": 3}, "must be a run of tbcl"),
        ("meet", "tbcl", {"solver": "minimax"}, "two players"),
        ("meet", "mbcl", {"steps": 10**7, "memories": 10**7}, "past the limit"),
    ],
)
def test_refusals(scenario, learner, settings, message):
    with pytest.raises(gt.InputError, match=message):
        gt.simulate(scenario, learner, **settings)


def test_discrete_runs_have_no_points():
    with pytest.raises(gt.NoAnswerError, match="not continuous"):
        gt.simulate("soccer", "independent-q", steps=2).policy_at([[0, 0]])
