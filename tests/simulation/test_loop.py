"""The loop gives the same bits however it is run, and keeps its books right."""

from pathlib import Path

import numpy as np
import pytest
from same_runs import python

import gametools as gt
from gametools.scenarios.expedition import Expedition
from gametools.simulation.catalogue import Plan
from gametools.simulation.play.replay import greedy_path
from gametools.simulation.training import Training
from gametools.studies.seeds import run_seeds

SMALL = {"size": 4, "hunters": 3, "episodes": 40, "max_steps": 20, "moving_prey": True}


def assert_same(first, second):
    assert first.keys() == second.keys()
    for name in first:
        assert first[name].tobytes() == second[name].tobytes(), name


def test_compiled_and_plain_runs_have_the_same_bits(monkeypatch):
    compiled = gt.simulate("pursuit", "tccla", seed=3, **SMALL)
    monkeypatch.setenv("GAMETOOLS_PLAIN", "1")
    assert_same(compiled.tables, gt.simulate("pursuit", "tccla", seed=3, **SMALL).tables)


def test_the_chunk_size_changes_nothing(plain):
    trainings = [Training(Plan.of("pursuit", "tccla", SMALL), seed=1) for _ in range(2)]
    for training, chunk in zip(trainings, (7, 10**6), strict=True):
        list(training.advance(chunk))
    assert_same(*(training.arrays() for training in trainings))


def test_one_thread_or_two_give_the_same_bits(tmp_path):
    plan = Plan.of("pursuit", "tccla", {"episodes": 100})
    one, two = (
        run_seeds(plan, range(4), tmp_path / str(count), lambda _, run: run.tables, threads=count)
        for count in (1, 2)
    )
    for first, second in zip(one, two, strict=True):
        assert_same(first, second)
    assert one[0]["team.joint_q.q"].tobytes() != one[1]["team.joint_q.q"].tobytes()


def test_visits_add_up_and_episodes_are_cut():
    run = gt.simulate("pursuit", "tccla", **SMALL)
    assert run.steps == run.episodes.lengths.sum() == run.stage_games.visits.sum()
    assert len(run.episodes.lengths) == 40
    assert (run.episodes.lengths[~run.episodes.ended] == 20).all()
    assert run.stage_games.state_visits.min() > 0
    assert np.allclose(run.policy.sum(axis=2), 1)


def test_a_cut_bootstraps_and_an_end_does_not(plain):
    # Every episode is one step long, so values under 100 can come only from a bootstrap.
    settings = {"size": 3, "hunters": 1, "shaping": False, "alpha": 1, "episodes": 50}
    assert gt.simulate("pursuit", "tccla", max_steps=1, **settings).stage_games.q.max() == 100
    settings |= {"size": 5, "random_starts": True, "episodes": 600}
    values = gt.simulate("pursuit", "tccla", max_steps=1, **settings).stage_games.q
    assert {100, 80, 64} <= set(values.flat) <= {0, *np.cumprod([100] + [0.8] * 9)}


def test_hunters_learn_to_surround_the_prey():
    run = gt.simulate("pursuit", "tccla", seed=1)
    path = greedy_path(run)
    assert run.converged_at is not None and run.final_end_rate == 1
    assert path.ended and 9 <= len(path.moments) <= 15
    # With potential-based shaping, the start is worth the discounted prize less its potential.
    start = run.stage_games[0].payoffs[:, *path.moments[0].actions]
    assert start == pytest.approx(100 * 0.8 ** (len(path.moments) - 1) - 100 * 0.7**32)


@pytest.mark.parametrize(
    ("test", "message"),
    [(lambda: "soon", "must return None or a number"), (lambda: 1 / 0, "raised ZeroDivisionError")],
)
def test_a_faulty_test_of_convergence_is_named(plain, test, message):
    class Judged(Expedition):
        def converged_at(self, episodes):
            return test()

    with pytest.raises(gt.InputError, match=message):
        gt.simulate(Judged(), episodes=2)


def test_a_first_small_run_starts_no_compiler_and_may_change_over_with_the_same_bits():
    code = """
import itertools, sys, types
import gametools as gt
from gametools.simulation import engine
from same_runs import assert_same_run, python
engine.time = types.SimpleNamespace(thread_time=lambda: 0.0)
small = gt.simulate("expedition", episodes=200)
assert "numba" not in sys.modules
engine.time.thread_time = itertools.chain([0.0] * 10, itertools.repeat(5.0)).__next__
assert_same_run(gt.simulate("expedition", episodes=200), small)
assert "numba" in sys.modules
"""
    done = python(code, cwd=Path(__file__).parents[1])
    assert done.returncode == 0, done.stderr
