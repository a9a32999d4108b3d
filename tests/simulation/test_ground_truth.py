import numpy as np
import pytest
from scipy.optimize import brentq

from gametools import (
    InputError,
    MarkovGame,
    Spec,
    analyze,
    evaluate_policy,
    markov_game,
    nash,
    simulate,
    value_iteration,
)
from gametools.games.spec import ENDED, RUNNING
from gametools.scenarios.soccer import ACTIONS, Soccer
from gametools.settings import configure
from gametools.simulation.catalogue import find
from gametools.solvers.markov.solved_play import with_rewards

UP, DOWN, LEFT, RIGHT = range(4)
START_CELLS = (RIGHT, LEFT), (RIGHT, UP), (UP, LEFT), (UP, UP)


def start_q(games):
    return np.array([games[0].payoffs[:, *cell] for cell in START_CELLS])


def test_grid_game_1_has_the_published_counts():
    model = markov_game("grid-game-1", random_starts=True)
    assert ((~model.terminal).sum(), model.playable.sum()) == (57, 424)


def test_grid_game_1_has_the_published_q_values():
    planned = value_iteration(markov_game("grid-game-1"), "nash")
    assert planned.converged
    assert planned.stage_games.name(0) == "cells 0, 2"
    published = [[95.1, 95.1], [97, 97], [97, 97], [97, 97]]
    assert start_q(planned.stage_games) == pytest.approx(np.array(published), abs=0.05)


@pytest.mark.parametrize(
    ("sideways", "bump", "both_up"),
    [((0, 1), (47.5, 96), (61, 73)), ((1, 0), (96, 47.5), (73, 61))],
)
def test_grid_game_2_has_the_published_q_values_of_its_pure_equilibria(sideways, bump, both_up):
    games = grid_game_2_when_starting(*sideways)
    published = np.array([bump, (98, 49), (49, 98), both_up])
    assert start_q(games) == pytest.approx(published, abs=0.3)
    assert start_q(games)[0] == pytest.approx(published[0], abs=0.05)


def test_grid_game_2_has_the_published_mixed_equilibrium(plain):
    def gain_by_going_sideways(chance):
        q = start_q(grid_game_2_when_starting(chance, chance))[:, 0]
        return (q[:2] - q[2:]) @ [chance, 1 - chance]

    chance = brentq(gain_by_going_sideways, 0.5, 0.99, xtol=1e-5)
    games = grid_game_2_when_starting(chance, chance)
    assert chance == pytest.approx(0.97, abs=0.005)
    published = np.array([(47.87, 47.87), (98, 49), (49, 98), (61.2, 61.2)])
    assert start_q(games) == pytest.approx(published, abs=0.05)
    assert len(list(nash(games[0]))) == 3


def grid_game_2_when_starting(first, second):
    """The true stage games, if at the start the agents go sideways with these chances."""
    model = markov_game("grid-game-2")
    policy = value_iteration(model, "nash").policy
    policy[0] = np.outer([1 - first, 0, 0, first], [1 - second, 0, second, 0])
    return model.stage_games(evaluate_policy(model, policy))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("grid-game-2", {"random_starts": True}),
        ("soccer", {}),
        ("expedition", {}),
        ("pursuit", {"size": 3, "hunters": 2, "moving_prey": True}),
    ],
)
def test_the_model_predicts_random_play(plain, name, settings):
    model, rng = markov_game(name, **settings), np.random.default_rng(0)
    uniform = [mask / mask.sum(axis=1, keepdims=True) for mask in model.legal]
    state_of = {key: state for state, key in enumerate(model.keys)}
    world, rewards = configure(find("scenario", name)[1], settings).start(), np.zeros(len(uniform))
    returns = np.zeros((300, len(uniform)))
    for total in returns:
        key, status, weight = world.reset(rng), None, 1.0
        while status != ENDED and weight > 1e-3:
            actions = [rng.choice(np.flatnonzero(mask[state_of[key]])) for mask in model.legal]
            key, status = world.step(np.array(actions), rewards, rng)
            total += weight * rewards
            weight *= model.discount
    errors = returns.mean(axis=0) - model.start @ evaluate_policy(model, uniform)
    assert (np.abs(errors) < 4 * returns.std(axis=0) / 300**0.5).all()


@pytest.mark.parametrize(
    ("before", "moves", "first", "after", "reward"),
    [
        ((7, 6, 0), "W stand", 0, (7, 6, 1), 0),  # A runs into B, and loses the ball.
        ((7, 6, 0), "stand E", 0, (7, 6, 0), 0),  # B cannot take it by charging.
        ((7, 6, 0), "W N", 1, (6, 1, 0), 0),  # B has left by the time A moves.
        ((5, 9, 0), "W stand", 0, None, 1),
        ((5, 9, 1), "W E", 0, None, -1),  # Only the holder scores.
        ((14, 0, 0), "E stand", 1, None, -1),  # An own goal.
        ((0, 19, 0), "W S", 0, (0, 19, 0), 0),  # The corners are not goals.
    ],
)
def test_the_rules_of_soccer(before, moves, first, after, reward):
    def situation(a, b, holder):
        return (a * 20 + b) * 2 + holder

    world, rewards = Soccer().start(), np.zeros(2)
    world.enter(situation(*before))
    key, status = world.resolve(np.array(list(map(ACTIONS.index, moves.split()))), first, rewards)
    assert rewards.tolist() == [reward, -reward]
    assert status == ENDED if after is None else key == situation(*after)


def test_soccer_is_zero_sum_on_760_states_and_compiles_to_the_same_game(monkeypatch):
    model = markov_game("soccer")
    assert (model.zero_sum, (~model.terminal).sum()) == (True, 20 * 19 * 2)
    monkeypatch.setenv("GAMETOOLS_PLAIN", "1")
    assert markov_game("soccer") == model


def test_states_that_look_alike_share_a_key(plain):
    model = markov_game("pursuit", size=3, hunters=2, observation="distances")
    assert len(set(model.keys[:-1])) == 3 < len(model) - 1 == 8 * 7 - 4 * 3


def test_a_large_scenario_is_refused(plain):
    with pytest.raises(InputError, match="more than 50 states"):
        markov_game("pursuit", max_states=50)
    with pytest.raises(InputError, match="more than 6,710 states"):
        markov_game("pursuit", random_starts=True)


class Toss:
    """A plain model with neither `observe` nor `describe`. Calling the coin pays 1."""

    spec = Spec(actions=[2])
    chances = np.array([0.75, 0.25])

    def start(self):
        return self

    def reset(self, rng):
        return 0

    def step(self, actions, rewards, rng):
        return self.resolve(actions, int(rng.random() < 0.25), rewards)

    def resolve(self, actions, chance, rewards):
        rewards[0] = actions[0] == chance
        return 0, ENDED

    def situation(self):
        return 0

    def enter(self, situation):
        return 0

    def starts(self):
        return [0]


def test_a_plain_model_may_leave_out_observe_and_describe(plain):
    model = markov_game(Toss())
    assert (model.name(0), model.rewards[0].tolist()) == ("state 0", [[0.75, 0.25]])
    untrained = simulate(Toss(), "independent-q", alpha=0, episodes=5)
    assert analyze(untrained).exploitability.lower == pytest.approx([0.25])


def test_so_may_a_world_whose_scenario_gives_its_tables(plain):
    class Corridor:
        spec, model = (
            Spec(actions=[2]),
            MarkovGame([[[0, 1]] * 2, [[1, 0]] * 2], [[[0, 1]]] * 2, 0.5),
        )

        def start(self):
            return self

        def reset(self, rng):
            return 0

        def step(self, actions, rewards, rng):
            rewards[0] = actions[0]
            return 1, RUNNING

    run = simulate(Corridor(), "independent-q", alpha=0, steps=1)  # State 1 is never played.
    assert analyze(run).exploitability.lower == pytest.approx([1.0])


def test_a_game_with_other_rewards_has_another_hash(plain):
    model = markov_game(Toss())
    assert model.content_hash != with_rewards(model, model.rewards + 1).content_hash
