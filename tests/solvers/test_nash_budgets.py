"""Large games, what is left when time is up, and tables with repeats."""

import itertools
import json
import math
from fractions import Fraction as F

import numpy as np
import pytest
from bimatrix_oracle import exact, is_equilibrium

from gametools import Game, InputError, StageGames, nash, pure_nash, regret
from gametools.cli.output import print_json
from gametools.solvers.nash import budget, table
from gametools.solvers.nash.two_player import one_equilibrium

RNG = np.random.default_rng(0)
LARGE = RNG.random((150, 160))
SKEW = RNG.integers(-1, 2, (35, 35))


@pytest.fixture
def ticking(monkeypatch):
    """A clock that gains a hundredth of a second each time that it is read."""
    clock = itertools.count()
    monkeypatch.setattr(budget, "working_clock", lambda: next(clock) / 100)
    return clock


@pytest.mark.parametrize(
    "own",
    [
        RNG.random((32, 45)),
        RNG.normal(size=(40, 31)) * 1e307,
        RNG.integers(0, 2, (36, 36)),
        RNG.integers(-3, 4, (40, 4)) @ RNG.integers(-3, 4, (4, 40)),
        SKEW - SKEW.T,
        np.zeros((31, 31)),
        exact(RNG.integers(0, 99, (31, 31))) / 7 + 10**400,
    ],
)
def test_the_simplex_basis_is_certified_exactly(own, monkeypatch):
    monkeypatch.setattr(one_equilibrium, "short_path_ends", None)
    payoffs = np.array([own, -own])
    (((x, y), values, _),) = nash(Game(payoffs), method="minimax", budget=np.inf)
    assert sum(x) == sum(y) == 1 and min(x + y) >= 0 and is_equilibrium(exact(payoffs), x, y)
    assert values[0] == -values[1] == x @ exact(own) @ y


def test_a_basis_that_rounding_spoilt_is_not_believed():
    own = np.ones((31, 31))
    own[:2, :2] += np.array([[2, -1], [-1, 1]]) * 2.0**-52
    own[2:], own[:2, 2:] = 0, 2
    own[2, 2] = -1e9  # Beside this, doubles lose the differences that matter.
    (((x, y), _, _),) = nash(Game([own, -own]), method="minimax", budget=np.inf)
    assert is_equilibrium(exact(np.array([own, -own])), x, y) and 0 < x[0] < 1


def test_sums_are_those_of_the_decimals():
    tenths = RNG.integers(0, 11, (100, 100))
    payoffs = np.array([tenths / 10, (3 - tenths) / 10])
    assert sum(nash(Game(payoffs), method="minimax", budget=np.inf)[0].payoffs) == F(3, 10)
    payoffs[:, 99, 98] = 0.1, np.nextafter(0.2, 1)
    with pytest.raises(InputError, match=r"at \('99', '98'\)"):
        nash(Game(payoffs), method="minimax")


@pytest.mark.parametrize("method", ["auto", "support-enumeration", "lemke-howson", "minimax"])
@pytest.mark.parametrize("second", [-LARGE, RNG.random(LARGE.shape) - LARGE * 9])
def test_each_method_stops_when_time_is_up(method, second, ticking, monkeypatch):
    if method == "minimax":
        second = -LARGE
    monkeypatch.setattr("gametools.solvers.numerics.tableau.CELLS_PER_CALL", 1)
    game = Game([LARGE, second])
    result = nash(game, method=method, budget=0.5)
    assert next(ticking) < 60
    assert (len(result), result.complete) == (0, False)
    assert repr(result).startswith("No equilibrium was found: the time budget of 0.5 s ran out.")
    if (second == -LARGE).all():
        near = result.approximate
        x, y = near.strategies
        assert sum(x) == pytest.approx(1) == sum(y) and min(x + y) >= 0
        value = x @ LARGE @ y
        assert near.regret == pytest.approx(max(max(LARGE @ y) - value, value - min(x @ LARGE)))


def without_pure(shape):
    rng = np.random.default_rng(0)
    games = (Game(rng.random((len(shape), *shape))) for _ in itertools.count())
    return next(game for game in games if not pure_nash(game).any())


@pytest.mark.parametrize(
    ("shape", "seconds", "readings"), [((22,) * 3, 0.4, 50), ((5,) * 4, 0, 115)]
)
def test_the_homotopy_stops_when_time_is_up_and_says_where(shape, seconds, readings, ticking):
    game = without_pure(shape)
    result = nash(game, budget=seconds)
    assert next(ticking) < readings
    assert (len(result), result.complete, result.settled) == (0, False, False)
    assert "ran out. The search had reached" in repr(result)
    exactly = regret(game, result.approximate)
    assert result.approximate.regret == pytest.approx(exactly.largest)
    assert result.approximate.payoffs == pytest.approx(exactly.payoffs)


def test_a_homotopy_whose_first_step_would_overrun_is_not_begun(ticking):
    payoffs = np.zeros((3, 2, 2, 5000))
    payoffs[:2] = np.multiply.outer([1, -1], np.eye(2))[..., None]
    result = nash(Game(payoffs), budget=0)
    assert (len(result), result.approximate) == (0, None)
    assert nash(StageGames([payoffs]), budget=0).payoffs.shape == (0, 3)


def long_fractions(*shape):
    draws = np.random.default_rng(0).integers(1, 10**18, (np.prod(shape), 2)).tolist()
    return np.array([F(*pair) for pair in draws]).reshape(shape)


@pytest.mark.usefixtures("stopped_clock", "plain")
@pytest.mark.parametrize(
    ("size", "method"), [(25, "auto"), (32, "auto"), (32, "lemke-howson"), (32, "minimax")]
)
def test_fractions_get_no_common_denominator_that_there_is_no_time_for(size, method, monkeypatch):
    multiples, lcm = [1], math.lcm
    monkeypatch.setattr(math, "lcm", lambda *parts: multiples.append(lcm(*parts)) or multiples[-1])
    own = long_fractions(size, size)
    (found,) = nash(Game([own, -own]), method=method, budget=0.004)
    assert max(multiples).bit_length() <= 60 * size * 2
    value = nash(Game([own.astype(float), -own.astype(float)]), method="minimax", budget=99)[0]
    np.testing.assert_allclose(found.probabilities, value.probabilities, atol=1e-9)


@pytest.mark.parametrize("kind", [float, object])
def test_equal_games_are_solved_once(kind, plain):
    q = RNG.integers(0, 9, (2, 3, 2, 2, 2))[[0, 1, 0, 0, 1]].astype(kind)
    q = q / 3 if kind is float else q * F(1, 3)
    legal = [np.ones((5, 2), bool) for _ in range(3)]
    legal[1][3, 0] = False
    games = StageGames(q, legal)
    results = nash(games)
    assert results._distinct.tolist() == [0, 1, 3]
    assert list(results) == [nash(game) for game in games]
    payoffs = [found.payoffs for result in results for found in result]
    np.testing.assert_allclose(results.payoffs, np.array(payoffs, float))
    assert nash(games.take(slice(0))).payoffs.shape == (0, 3)


def test_one_hard_state_keeps_to_the_budget_of_the_table(ticking):
    results = nash(StageGames([RNG.random((3, 9, 9, 9))]), budget=100, table_budget=2)
    assert next(ticking) < 320 and "time budget" in results[0].reason


def test_settling_keeps_to_the_budget_of_the_table_when_states_have_none(ticking):
    tied = np.random.default_rng(0).integers(0, 3, (1, 3, 5, 5, 5))
    results = nash(StageGames(tied), budget=np.inf, table_budget=5)
    assert next(ticking) < 620 and not results.settled[0]


def test_the_most_visited_states_are_settled_until_their_time_is_up(monkeypatch):
    now, solve = [0.0], table.settle_most_visited
    monkeypatch.setattr(budget, "working_clock", lambda: now[0])

    def slowly(results, settle, *limits):
        def taking_nine_seconds(game, allowed):
            now[0] += 9
            return settle(game, allowed)

        return solve(results, taking_nine_seconds, *limits)

    monkeypatch.setattr("gametools.solvers.nash.settle_most_visited", slowly)
    q = np.multiply.outer([0, 1, 2, 3, 4, 5, 6, 0], np.ones((3, 3, 3, 3)))  # Two are equal.
    visits = np.multiply.outer([4, 1, 9, 5, 6, 7, 8, 4], np.ones((3, 3, 3), int))
    games = StageGames(q, visits=visits)
    results = nash(games)
    assert np.flatnonzero(~results.settled).tolist() == [1, 3]
    assert results[3] == nash(games[3], settle=False)  # It was begun, and cut short.
    assert np.flatnonzero(nash(games, table_budget=10).settled).tolist() == [2]
    assert nash(StageGames(q, weights=np.eye(8)[1]), table_budget=10).settled[1]


def test_json_has_every_digit_of_a_long_answer(capsys):
    print_json([F(-1, 10**5000), F(21), F(1, 11)])
    assert json.loads(capsys.readouterr().out) == ["-1/1" + "0" * 5000, "21", "1/11"]
