import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from gametools import Game, InputError, correlated_regret, regret
from gametools.solvers.regret import evaluate_profile

DILEMMA = Game([[[3, 0], [5, 1]], [[3, 5], [0, 1]]], actions=[["C", "D"]] * 2)


def test_a_pure_profile_by_name_or_number():
    found = regret(DILEMMA, ["C", 1])
    assert (found.payoffs, found.gains, found.largest) == ((0, 5), (1, 0), 1)
    assert regret(DILEMMA, np.array([0, 0])).total == 4
    assert found.to_pandas().values.tolist() == [["Player 1", 0, 1], ["Player 2", 5, 0]]


def test_mixed_profiles_match_a_sum_over_cells():
    rng, shape = np.random.default_rng(0), (2, 3, 4)
    payoffs = rng.integers(-9, 9, (3, *shape))

    def expected(player, strategies):
        return sum(
            int(payoffs[player][cell])
            * math.prod(s[k] for s, k in zip(strategies, cell, strict=True))
            for cell in itertools.product(*map(range, shape))
        )

    for _ in range(10):
        mixes = [[Fraction(int(k), 5) for k in rng.multinomial(5, [1 / n] * n)] for n in shape]
        found = regret(Game(payoffs), mixes)
        for player, count in enumerate(shape):
            swaps = [
                [*mixes[:player], pure, *mixes[player + 1 :]]
                for pure in np.eye(count, dtype=int).tolist()
            ]
            assert found.payoffs[player] == expected(player, mixes)
            assert found.payoffs[player] + found.gains[player] == max(
                expected(player, s) for s in swaps
            )
        product = np.multiply.outer(np.outer(*mixes[:2]), mixes[2])
        assert correlated_regret(Game(payoffs), product) == found
        assert correlated_regret(Game(payoffs), product, coarse=True) == found


def test_a_float_means_its_shortest_decimal():
    game = Game([[[0.1, 0.2], [0.3, 0.0]], [[0, 0], [0, 0]]])
    found = evaluate_profile(game, [1, [0.5, 0.5]])
    assert (found.payoffs, found.regret) == ((0.15, 0), 0)
    assert regret(game, [0, [0.5, 0.5]]).largest == 0  # In doubles, 0.1 + 0.2 is not 0.3.


def test_an_illegal_action_is_no_deviation():
    game = Game(DILEMMA.payoffs, legal=[[True, False], [True, True]])
    assert regret(game, [0, 0]).gains == (0, 2)
    assert correlated_regret(game, [[1, 0], [0, 0]]).gains == (0, 2)
    with pytest.raises(InputError, match="illegal"):
        regret(game, [1, 0])


@pytest.mark.parametrize(
    ("profile", "message"),
    [
        ([0], "each of 2 players"),
        (None, "must be a list"),
        ([0, 2], "0 to 1"),
        ([0, -1], "0 to 1"),
        ([0, "X"], "Unknown action"),
        ([0, [0.5, 0.6]], "sum to 1"),
        ([0, [1.5, -0.5]], "below zero"),
        ([0, [np.nan, 1]], "finite"),
        ([0, [1, 0, 0]], "shape"),
    ],
)
def test_refusals(profile, message):
    with pytest.raises(InputError, match=message):
        regret(DILEMMA, profile)


def test_a_dict_is_not_taken_for_the_profile_of_its_keys():
    with pytest.raises(InputError, match="must be a list"):
        regret(Game(np.zeros((2, 2, 2))), {0: 1, 1: 0})


def test_a_large_distribution_gains_what_floats_say():
    rng = np.random.default_rng(7)
    payoffs, joint = rng.normal(size=(2, 25, 22)), rng.dirichlet(np.ones(550)).reshape(25, 22)
    values = [joint @ payoffs[0].T, joint.T @ payoffs[1]]
    gains = [own.max(axis=1).sum() - own.trace() for own in values]
    assert correlated_regret(Game(payoffs), joint).gains == pytest.approx(gains, rel=1e-12)
