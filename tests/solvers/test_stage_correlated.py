import itertools

import numpy as np
import pytest

from gametools import Game, InputError, correlated
from gametools.jit import native
from gametools.solvers.stage_correlated import stage_correlated

CHICKEN = np.array([[[6, 2], [7, 0]], [[6, 7], [2, 0]]], float)


def solve_once(solver, payoffs, legal, joint, rng):
    solver.solve(payoffs, legal, joint, rng)


def solve(payoffs, objective="welfare", legal=None, seed=0, compiled=True):
    shape = payoffs.shape[1:]
    solver, joint = stage_correlated(shape, objective), np.full(payoffs[0].size, np.nan)
    legal = np.ones((len(shape), max(shape)), bool) if legal is None else legal
    flat = payoffs.reshape(len(shape), -1)
    native(solve_once, when=compiled)(solver, flat, legal, joint, np.random.default_rng(seed))
    assert joint.min() >= 0
    assert joint.sum() == pytest.approx(1)
    return joint.reshape(shape)


def largest_gain(payoffs, joint):
    return max(
        (joint.take(told, player) * (own.take(played, player) - own.take(told, player))).sum()
        for player, own in enumerate(payoffs)
        for told, played in itertools.product(range(joint.shape[player]), repeat=2)
    )


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-200, 0), (1e200, 0), (1, 1e12)])
def test_chicken_at_any_scale(scale, shift):
    assert solve(CHICKEN * scale + shift) == pytest.approx(np.array([[0.5, 0.25], [0.25, 0]]))


@pytest.mark.parametrize("shape", [(3,), (2, 2), (4, 5), (3, 2, 3), (2, 2, 2, 2)])
@pytest.mark.parametrize("objective", ["welfare", "egalitarian", 0])
def test_reaches_the_optimum_of_highs(shape, objective):
    rng = np.random.default_rng(1)
    score = {"welfare": np.sum, "egalitarian": np.min, 0: lambda values: values[0]}[objective]
    for levels in (2, 3, 3, 1000, 1000):
        payoffs = rng.integers(0, levels, (len(shape), *shape)) / levels
        joint = solve(payoffs, objective)
        best = correlated(Game(payoffs), objective).payoffs
        assert largest_gain(payoffs, joint) < 1e-8
        values = payoffs.reshape(len(shape), -1) @ joint.ravel()
        assert score(values) == pytest.approx(score(best), abs=1e-6)


def test_survives_the_near_ties_and_wide_ranges_of_learning():
    rng = np.random.default_rng(2)
    for seed in range(300):
        ties = rng.integers(0, 3, (2, 4, 4)) + rng.random((2, 4, 4)) * 0.1 ** rng.integers(5, 15)
        sparse = rng.integers(-1, 2, (2, 4, 4)) * 0.1 ** rng.integers(0, 14, (2, 4, 4))
        for payoffs in (ties, sparse):
            assert largest_gain(payoffs, solve(payoffs, seed=seed)) < 3e-8


def test_an_untried_table_favours_no_cell():
    mean = np.mean([solve(np.zeros((2, 2, 2)), seed=seed) for seed in range(400)], axis=0)
    assert mean == pytest.approx(np.full((2, 2), 0.25), abs=0.08)


def test_illegal_actions_are_neither_played_nor_deviations():
    payoffs = np.pad(CHICKEN, [(0, 0), (1, 0), (0, 1)], constant_values=99)
    joint = solve(payoffs, legal=np.array([[False, True, True], [True, True, False]]))
    assert joint == pytest.approx(np.array([[0, 0, 0], [0.5, 0.25, 0], [0.25, 0, 0]]))


def test_plain_python_gives_the_same_bits():
    payoffs = np.random.default_rng(3).random((3, 3, 3, 3))
    assert np.array_equal(solve(payoffs), solve(payoffs, compiled=False))


@pytest.mark.parametrize(
    ("counts", "objective", "message"),
    [((30, 30), "welfare", "too large"), ((2, 2), 2, "0 to 1"), ((2, 2), "welfar", "'welfare'")],
)
def test_refusals(counts, objective, message):
    with pytest.raises(InputError, match=message):
        stage_correlated(counts, objective)
