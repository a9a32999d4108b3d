import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import least_squares

from gametools import Game, InputError, StageGames, classic, nash, pure_nash
from gametools.exact import as_fractions
from gametools.jit import compile_time
from gametools.solvers.nash.budget import Budget
from gametools.solvers.nash.many_player import float_search, search
from gametools.solvers.nash.many_player.barrier_homotopy import follow_barrier_path
from gametools.solvers.nash.many_player.branch_and_prune import isolate_equilibria

SHAPES = [(2, 2, 2), (2, 3, 4), (3, 3, 3), (2, 2, 2, 2), (1, 3, 2, 3), (2, 2, 2, 2, 2)]

pytestmark = pytest.mark.usefixtures("always_compiled")


def generic(shape, seed):
    return np.random.default_rng(seed).integers(0, 10**9, (len(shape), *shape))


def points(result):
    return np.array([np.concatenate(e.strategies) for e in result], float)


def assert_same_points(first, second):
    assert len(first) == len(second)
    close = abs(first[:, None] - second).max(axis=2) < 1e-9
    assert close.any(axis=0).all()
    assert close.any(axis=1).all()


def values(payoffs, strategies, player):
    others = [x for k, mix in enumerate(strategies) if k != player for x in (mix, [k])]
    return np.einsum(payoffs[player], range(len(payoffs)), *others, [player])


def largest_gain(payoffs, strategies):
    mixes = [np.array(mix, float) for mix in strategies]
    assert all(mix.min() >= 0 and abs(mix.sum() - 1) < 1e-12 for mix in mixes)
    earned = [values(payoffs, mixes, player) for player in range(len(mixes))]
    return max(own.max() - own @ mix for own, mix in zip(earned, mixes, strict=True))


def from_advantages(*advantages):
    """Three players with two actions. Each function is how much more action 1 pays than 0."""
    payoffs = np.zeros((3, 2, 2, 2), object)
    for player, advantage in enumerate(advantages):
        for cell in itertools.product((0, 1), repeat=3):
            payoffs[player][cell] = cell[player] * advantage(*cell)
    return Game(payoffs)


def totally_mixed(result):
    return [[mix[1] for mix in e.strategies] for e in result if all(map(all, e.strategies))]


@pytest.mark.parametrize("shape", SHAPES)
def test_generic_games_have_a_complete_odd_list(shape):
    for seed in range(25):
        payoffs = generic(shape, seed) / 10**9
        result = nash(Game(payoffs))
        assert result.complete
        assert len(result) % 2 == 1
        assert len(np.unique(points(result).round(8), axis=0)) == len(result)
        assert all(largest_gain(payoffs, e.strategies) < 1e-12 for e in result)


@pytest.mark.parametrize("shape", SHAPES[:4])
def test_a_batch_lists_what_the_full_search_does(shape, monkeypatch):
    rng = np.random.default_rng(5)
    q = rng.normal(size=(24, len(shape), *shape))
    q[::6] = q[::6].round()  # Ties, which leave the batch.
    legal = [np.ones((24, count), bool) for count in shape]
    legal[0][::5, 0] = False
    games = StageGames(q, legal)
    results = nash(games, settle=False)
    assert 0 < len(results._singles) < 10
    assert list(results) == [nash(game, settle=False) for game in games]
    assert np.hstack(results.strategies) == pytest.approx(np.vstack(list(map(points, results))))
    monkeypatch.setattr("gametools.solvers.nash.small_games.SMALL_CELLS", 0)
    for result, alone in zip(results, nash(games, settle=False), strict=True):
        assert result.complete == alone.complete
        assert points(result) == pytest.approx(points(alone), abs=1e-12)


def test_a_local_search_finds_nothing_that_is_not_listed():
    rng, found = np.random.default_rng(0), set()
    for seed in range(3):
        payoffs = generic((3, 3, 3), seed) / 10**9
        listed = points(nash(Game(payoffs)))

        def complementarity(point, payoffs=payoffs):
            mixes = point[:9].reshape(3, 3)
            slacks = point[9:, None] - [values(payoffs, mixes, player) for player in range(3)]
            return np.append(np.hypot(mixes, slacks) - mixes - slacks, mixes.sum(axis=1) - 1)

        for _ in range(12):
            start = np.append(rng.dirichlet([1, 1, 1], 3), [0.5] * 3)
            fit = least_squares(complementarity, start, method="lm", max_nfev=300)
            if fit.cost < 1e-20:
                distances = abs(listed - fit.x[:9]).max(axis=1)
                assert distances.min() < 1e-6
                found.add((seed, distances.argmin()))
    assert len(found) > 3


@pytest.mark.parametrize("shape", SHAPES[:4])
def test_rescaling_and_shifting_change_nothing(shape):
    for seed in range(4):
        payoffs = generic(shape, seed)
        scales = [Fraction(1, 10**400), 10**400, Fraction(7, 3), 1]
        shifts = [10**30, -5, Fraction(1, 7), 0]
        moved = [
            own * a + b for own, a, b in zip(as_fractions(payoffs), scales, shifts, strict=False)
        ]
        result = nash(Game(np.array(moved)))
        assert result.complete
        assert np.array_equal(points(result), points(nash(Game(payoffs))))


@pytest.mark.parametrize("shape", SHAPES)
def test_permuting_players_and_actions_permutes_the_answer(shape):
    rng = np.random.default_rng(1)
    for seed in range(5):
        payoffs = generic(shape, seed)
        players, actions = rng.permutation(len(shape)), [rng.permutation(k) for k in shape]
        shuffled = payoffs[:, *np.ix_(*actions)][players].transpose(0, *(players + 1))
        expected = [
            np.concatenate([np.array(e.strategies[k], float)[actions[k]] for k in players])
            for e in nash(Game(payoffs))
        ]
        assert_same_points(points(nash(Game(shuffled))), np.array(expected))


def test_a_bystander_leaves_the_exact_two_player_answer():
    for seed in range(10):
        pair = generic((5, 5), seed)
        result = nash(Game(np.array([*pair, pair[0]])[..., None]))
        assert result.complete
        assert_same_points(points(result)[:, :-1], points(nash(Game(pair))))


def test_with_ties_complete_is_claimed_only_for_the_whole_finite_set():
    rng, verdicts = np.random.default_rng(3), []
    for _ in range(200):
        pair = rng.integers(0, 5, (2, 3, 3))
        result, exact = nash(Game(np.array([*pair, pair[0]])[..., None])), nash(Game(pair))
        assert {e.strategies[:2] for e in result} <= {e.strategies for e in exact}
        if result.complete:
            assert len(result) == len(exact) == len(exact.components)
        verdicts.append(result.complete)
    assert 20 < sum(verdicts) < 180


def test_an_irrational_equilibrium_is_given_to_full_precision():
    game = from_advantages(
        lambda x, y, z: 2 * y * z - 1, lambda x, y, z: 1 - 2 * x * z, lambda x, y, z: 2 * x * y - 1
    )
    assert totally_mixed(nash(game)) == [pytest.approx([math.sqrt(0.5)] * 3, abs=1e-15)]


def test_a_simple_rational_equilibrium_is_given_exactly():
    game = from_advantages(
        lambda x, y, z: 3 * y - 1, lambda x, y, z: 2 * z - 1, lambda x, y, z: 2 - 7 * x
    )
    (only,) = result = nash(game)
    assert result.complete
    assert totally_mixed(result) == [[Fraction(2, 7), Fraction(1, 3), Fraction(1, 2)]]
    assert only.regret == 0


def with_roots_at(square):
    """The totally mixed equilibria are x = y = z = 1/2 +- sqrt(square)."""
    half = Fraction(1, 2)
    return from_advantages(
        lambda x, y, z: (y - half) * (z - half) - square,
        lambda x, y, z: x - z,
        lambda x, y, z: 3 * (y - x),
    )


def test_a_tiny_probability_is_found():
    tiny = Fraction(1, 10**12)
    game = from_advantages(
        lambda x, y, z: y - tiny, lambda x, y, z: 2 * z - 1, lambda x, y, z: 2 - 7 * x
    )
    result = nash(game)
    assert result.complete
    assert totally_mixed(result) == [pytest.approx([2 / 7, 1e-12, 0.5], rel=1e-9, abs=0)]


@pytest.mark.parametrize("shape", [(2, 2, 2), (3, 3, 3), (5, 5, 5, 5)])
def test_tied_and_learned_games_list_every_pure_equilibrium_and_only_equilibria(shape):
    rng, size = np.random.default_rng(2), (len(shape), *shape)
    tied = rng.integers(0, 3, size)
    learned = rng.normal(size=size) * (rng.random(shape) < 0.2)
    wide = rng.normal(size=size) * 0.1 ** rng.integers(0, 14, size)
    for payoffs in (np.zeros(size), tied, learned, wide):
        result = nash(Game(payoffs), budget=0.2)
        pure = [[own[0] for own in e.supports] for e in result if e.is_pure]
        assert pure == np.argwhere(pure_nash(Game(payoffs))).tolist()
        assert result.complete != bool(result.reason)
        assert max(largest_gain(payoffs, e.strategies) for e in result) < 1e-8


@pytest.mark.usefixtures("stopped_clock")
def test_with_no_time_and_no_pure_equilibrium_one_is_still_given():
    tables = (generic((5, 5, 5, 5), seed) / 10**9 for seed in itertools.count())
    payoffs = next(table for table in tables if not pure_nash(Game(table)).any())
    (only,) = result = nash(Game(payoffs), budget=0)
    assert not result.complete
    assert "budget" in result.reason
    assert largest_gain(payoffs, only.strategies) < 1e-12


@pytest.mark.parametrize("levels", [2, 3, 1000])
def test_the_homotopy_ends_at_an_equilibrium(levels):
    rng = np.random.default_rng(levels)
    for shape in SHAPES:
        payoffs = rng.integers(0, levels, (len(shape), *shape)) / levels
        assert largest_gain(payoffs, follow_barrier_path(payoffs, rng, Budget(np.inf))) < 1e-9


def test_illegal_actions_are_left_out():
    payoffs = generic((3, 2, 2), 4)
    result = nash(Game(payoffs, legal=[[False, True, True], [True] * 2, [True] * 2]))
    assert not points(result)[:, 0].any()
    assert_same_points(points(result)[:, 1:], points(nash(Game(payoffs[:, 1:]))))


def test_a_small_game_compiles_nothing_and_gets_the_same_bits(monkeypatch):
    game = with_roots_at(Fraction(1, 50))
    compiled = nash(game)
    monkeypatch.undo()
    monkeypatch.setattr(compile_time, "_remaining", {})  # As in a new process.
    monkeypatch.setattr(float_search, "_isolate", lambda when: not when and isolate_equilibria)
    assert nash(game) == compiled


def test_an_enormous_game_gets_its_pure_equilibria_or_is_refused(monkeypatch):
    monkeypatch.setattr(search, "MAX_PAYOFFS", 23)
    monkeypatch.setattr("gametools.solvers.nash.small_games.SMALL_CELLS", 0)
    result = nash(Game(np.zeros((3, 2, 2, 2))))
    assert (len(result), result.complete) == (8, False)
    assert "23 payoffs at most" in result.reason
    with pytest.raises(InputError, match="no pure equilibrium"):
        nash(classic("jordans-pennies"))
