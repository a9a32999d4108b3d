"""Equilibria of players who explore, and stochastic stability of a whole game."""

import itertools

import numpy as np
import pytest
from markov_cases import dilemma

import gametools as gt
from gametools.solvers.markov.equilibria.exploring import exploring_game
from gametools.solvers.markov.equilibria.survival import most_exploration

pytestmark = pytest.mark.usefixtures("plain")


def trembling(model, policy, epsilon):
    live = ~model.terminal[:, None]
    anyhow = (mask / mask.sum(axis=1, keepdims=True) for mask in model.legal)
    return [(1 - epsilon) * p + epsilon * u * live for p, u in zip(policy, anyhow, strict=True)]


def test_the_exploring_game_pays_what_trembling_play_does():
    rng, shape = np.random.default_rng(0), (2, 3, 2)
    legal = [np.ones((3, count), bool) for count in shape]
    legal[1][0, 2] = legal[2][1, 0] = False
    moves, rewards = rng.dirichlet(np.ones(3), (3, *shape)), rng.normal(size=(3, 3, *shape))
    model = gt.MarkovGame(moves, rewards, 0.9, terminal=[2], legal=legal)
    policy = [rng.random(mask.shape) * mask for mask in legal]
    policy = [own / own.sum(axis=1, keepdims=True) for own in policy]
    wanted = gt.evaluate_policy(model, trembling(model, policy, 0.3))
    assert gt.evaluate_policy(exploring_game(model, 0.3), policy) == pytest.approx(wanted)


def test_explorers_have_the_equilibria_that_barfuss_and_meylahn_reach():
    model = dilemma(1, -0.2, 1.5, 0, 0.99)
    found = gt.markov_equilibria(model, None, True, budget=600, epsilon=0.01)
    assert [each.spelt for each in found] == ["0, 1, 1, 0", "1, 1, 1, 1"] and found.complete
    assert "explore at epsilon 0.01" in repr(found) and found[0].model is model
    assert found[0].values == pytest.approx(gt.evaluate_policy(model, found[0]))
    wanted = gt.evaluate_policy(model, trembling(model, found[0].policy, 0.01))
    assert found[0].exploring_values == pytest.approx(wanted)
    with pytest.raises(gt.InputError, match="below 1"):
        gt.markov_equilibria(model, epsilon=1)


def test_what_each_survives_by_trying_every_reply():
    model = dilemma(1, -0.2, 1.5, 0, 0.99)

    def gain(policy, epsilon):
        replies = (np.eye(2)[list(own)] for own in itertools.product((0, 1), repeat=4))
        played = (trembling(model, [own, policy[1]], epsilon) for own in (policy[0], *replies))
        kept, *others = (gt.evaluate_policy(model, own)[:, 0] for own in played)
        return (others - kept).max()

    shifting, grim, defecting = gt.markov_equilibria(model, None, True, budget=600)
    assert grim.survives < 0.01 < shifting.survives and defecting.survives == 1
    for each in shifting, grim:
        assert gain(each.policy, each.survives) < 1e-10 < gain(each.policy, each.survives + 1e-6)


def test_what_survives_in_closed_form():
    # Stag is best while the other plays it 2 times in 3. Of mixtures, only even ones stay put.
    hunt = gt.Game.from_pairs([[(4, 4), (0, 3)], [(3, 0), (2, 2)]])
    found = gt.markov_equilibria(gt.repeated(hunt, 0, 0.5), 3, budget=600)
    survives = {each.spelt: each.survives for each in found}
    assert survives == pytest.approx({"0": 2 / 3, "": 0, "1": 1}, abs=1e-6)
    assert gt.markov_equilibria(gt.repeated(gt.classic("matching-pennies"), 0))[0].survives == 1


@pytest.mark.parametrize(("first", "last"), [(0.52, 0.53), (0.0041, 0.0042), (0.9995, 2)])
def test_a_narrow_failure_is_found(first, last):
    # Two others each slip with the chance x / 2, so a switch gains (x - first) * (last - x).
    rewards, slips = np.zeros((1, 3, 2, 2, 2)), np.indices((2, 2))
    rewards[0, 0, 1] = 2 * (first + last) * slips[0] - 4 * slips.prod(axis=0) - first * last
    model = gt.MarkovGame(np.ones((1, 2, 2, 2, 1)), rewards, 0.9)
    assert most_exploration(model, [np.eye(2)[:1]] * 3) == pytest.approx(first, abs=1e-6)


@pytest.mark.parametrize("slips", [5, 13, 22])
def test_a_failure_that_needs_one_long_run_of_slips_is_found(slips):
    # The first player may pay 1 for a prize, which comes if the other slips just so often in 60.
    def chance(rate):
        return (rate / 2) ** slips * (1 - rate / 2) ** (60 - slips)

    following, rewards = np.full((62, 2, 2), 61), np.zeros((62, 2, 2, 2))
    following[0, 1], rewards[0, 0, 1] = 1, -1
    for state in range(1, 61):
        following[state, :, int(state <= slips)] = state + 1
    first = slips / 30 - 0.001  # Just before the peak.
    rewards[60, 0, :, 0] = 1 / chance(first)
    model = gt.MarkovGame(np.eye(62)[following], rewards, 1, terminal=[61])
    policy = np.outer(~model.terminal, [1.0, 0.0])
    assert most_exploration(model, [policy] * 2) == pytest.approx(first, abs=1e-6)


def two_stage_hunt(prize):
    """Zhang, Shamma and Li's game: two stags lead to a state in which two stags win the prize."""
    own = np.array([[[0, 0], [2, 1]], [[prize, 0], [2, 1]], [[0, 0], [2, 1]], [[0, 0]] * 2])
    following = np.array([[[1, 2], [2, 2]], *[[[3, 3]] * 2] * 3])
    return gt.MarkovGame(np.eye(4)[following], np.stack([own, own.mT], 1), 1, terminal=[3])


@pytest.mark.parametrize(("prize", "cells"), [(3.75, [3, 0, 3]), (9, [0, 0, 3])])
def test_stability_works_backwards(prize, cells):
    stable = gt.stochastically_stable(two_stage_hunt(prize)).reshape(4, 4)
    assert np.argwhere(stable).tolist() == [*map(list, enumerate(cells))]


def test_sums_are_exact_and_illegal_actions_are_left_out():
    moves = np.eye(3)[[[1, 2, 2], [2, 2, 2], [2, 2, 2]]]
    rewards = [[[0.1, 0.3, 9]], [[0.2, 0, 0]], [[0, 0, 0]]]
    model = gt.MarkovGame(moves, rewards, 1, terminal=[2], legal=[[[1, 1, 0]] * 3])
    assert gt.stochastically_stable(model)[0].tolist() == [True, True, False]


@pytest.mark.parametrize("seed", range(4))
def test_several_stable_cells_are_weighed_as_noisy_play_weighs_them(seed):
    rng = np.random.default_rng(seed)
    last = rng.integers(0, 2, (2, 3, 3)).astype(float)
    chain = np.zeros((3, 3, 3, 3))
    weights = np.exp(20 * last)
    for row, column in np.ndindex(3, 3):
        chain[row, column, :, column] += weights[0, :, column] / weights[0, :, column].sum() / 2
        chain[row, column, row] += weights[1, row] / weights[1, row].sum() / 2
    chain = chain.reshape(9, 9)
    for _ in range(80):
        chain = chain @ chain
        chain /= chain.sum(axis=1, keepdims=True)
    worth = chain[0] @ last[0].ravel()
    for offer, action in (worth - 1e-4, 0), (worth + 1e-4, 1):  # To go on, or to take the offer.
        rewards, following = np.zeros((3, 2, 3, 3)), np.full((3, 3, 3), 2)
        rewards[0, 0, 1], rewards[1], following[0, 0] = offer, last, 1
        legal = [[[1, 1, 0], [1] * 3, [1] * 3], [[1, 0, 0], [1] * 3, [1] * 3]]
        model = gt.MarkovGame(np.eye(3)[following], rewards, 1, terminal=[2], legal=legal)
        assert np.argwhere(gt.stochastically_stable(model)[0]).tolist() == [[action, 0]]


def test_stability_takes_a_scenario_and_refuses_a_loop():
    assert gt.stochastically_stable("expedition").shape == (4, 3, 3, 3)
    with pytest.raises(gt.NoAnswerError, match="can come back to"):
        gt.stochastically_stable("prisoners-dilemma", recall=1)
    with pytest.raises(gt.InputError, match=r"with Game\(payoffs\)"):
        gt.stochastically_stable(np.zeros((2, 2, 2)))
    with pytest.raises(gt.InputError, match="only scenarios"):
        gt.stochastically_stable(gt.classic("chicken"), recall=1)
