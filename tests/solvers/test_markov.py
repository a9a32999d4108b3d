from functools import partial
from itertools import product

import numpy as np
import pytest
from chain_cases import joined, ladder, mixer
from markov_cases import dense_game, sparse_game
from markov_oracle import (
    best_values,
    exact_response,
    exact_values,
    random_game,
    random_policy,
    stiff_game,
    summed_values,
)
from scipy import sparse

from gametools import (
    InputError,
    MarkovGame,
    best_response,
    classic,
    evaluate_policy,
    value_iteration,
)
from gametools.games.joint_actions import joint_product
from gametools.scenarios.repeated import Repeated
from gametools.scenarios.tabular import big_match
from gametools.solvers.markov import policy_evaluation
from gametools.solvers.markov.team_optimum import team_optimum
from gametools.solvers.stage_values import stage_nash

pytestmark = pytest.mark.usefixtures("plain")


@pytest.mark.parametrize("shape", [(3,), (2, 3), (2, 3, 2)])
@pytest.mark.parametrize("seed", range(3))
def test_values_and_best_responses_agree_with_brute_force(shape, seed):
    model = random_game(seed, shape)
    policy = random_policy(model, seed)
    assert evaluate_policy(model, policy) == pytest.approx(summed_values(model, policy))
    for player in range(len(shape)):
        response = best_response(model, policy, player)
        assert response.values == pytest.approx(best_values(model, policy, player))
        responding = [*policy[:player], response.strategy, *policy[player + 1 :]]
        for form in responding, response.policy:
            assert evaluate_policy(model, form)[:, player] == pytest.approx(response.values)


@pytest.mark.parametrize("discount", [0.5, 0.9999])
def test_a_long_ring_has_its_closed_form(discount):
    states = np.arange(3_000)
    ring = sparse.csr_array((np.ones(3_000), (states, np.roll(states, 1))))
    model = MarkovGame(ring, (states == 0).reshape(-1, 1, 1), discount)
    values = evaluate_policy(model, [np.ones((3_000, 1))])[:, 0]
    assert values == pytest.approx(discount**states / (1 - discount**3_000), rel=1e-12, abs=1e-280)


def assert_exact(found, model, joint, rewards):
    errors = abs(found - exact_values(model, joint, rewards))
    assert (errors <= 1e-13 * exact_values(model, joint, abs(rewards))).all()


STIFF = [(0, 3), (0.9, 0), (0.9999, 8), (1 - 1e-9, 12), (1 - 1e-16, 20), (1, 14), (1, 25), (1, 60)]


@pytest.mark.parametrize(("discount", "digits"), STIFF)
@pytest.mark.parametrize("small_table", [0, 30_000])
def test_stiff_games_agree_with_fractions(discount, digits, small_table, monkeypatch):
    monkeypatch.setattr(policy_evaluation, "_SMALL_TABLE", small_table)
    for seed in range(12):
        model, rng, player = (
            stiff_game(seed, discount, digits),
            np.random.default_rng(seed),
            seed // 6,
        )
        joint = [
            rng.dirichlet(np.ones(4), len(model)).reshape(-1, 2, 2),
            joint_product(random_policy(model, seed)),
            np.eye(4)[rng.integers(4, size=len(model))].reshape(-1, 2, 2),
        ][seed % 3] * ~model.terminal[:, None, None]
        rewards = model.rewards[:, player]
        assert_exact(evaluate_policy(model, joint)[:, player], model, joint, rewards)
        response = best_response(model, joint, player)
        assert_exact(response.values, model, exact_response(model, joint, player), rewards)
        assert_exact(response.values, model, response.policy, rewards)

        alone = MarkovGame(
            model.transitions,
            model.rewards[:, :1].reshape(-1, 1, 4),
            discount,
            terminal=model.terminal,
        )
        best = exact_response(alone, joint.reshape(-1, 4), 0)
        values = evaluate_policy(model, team_optimum(model, joint))[:, 0]
        assert_exact(values, alone, best, alone.rewards[:, 0])


@pytest.mark.parametrize("discount", [0.9999, 0.999999999, 0.99999999999999])
def test_a_small_gain_on_each_lap_of_a_long_ring_is_found(discount):
    """One can leave the ring for 1 a step. It pays the same, and 1e-9 more in one place."""
    following = np.stack([np.full(41, 40), np.r_[1:40, 0, 40]], axis=1)
    rewards = np.ones((41, 1, 2))
    rewards[0, 0, 1] += 1e-9
    model = MarkovGame(np.eye(41)[following], rewards, discount)
    response = best_response(model, [[0] * 41], 0)
    assert response.strategy[:40, 1].all()
    assert_exact(response.values, model, np.eye(2)[[1] * 41], rewards[:, 0])


@pytest.mark.parametrize("discount", [0.5, 0.9999, 1])
def test_an_unplayed_penalty_hides_no_gain(discount):
    model = MarkovGame(
        np.full((2, 3, 2), 0.5), [[[1, 1 + 1e-11, -1e13]]] * 2, discount, terminal=[1]
    )
    response = best_response(model, [[0, 0]], 0)
    assert response.strategy[0].tolist() == [0, 1, 0]
    assert response.values[0] == pytest.approx((1 + 1e-11) / (1 - discount / 2), rel=1e-15)


def test_a_large_game_that_hardly_ends_has_its_closed_form():
    # Play leaves each block from its first state, and so after `size / leak` steps.
    size, leaks = 6_000, np.array([1e-15, 1e-18, 0])
    moves = joined([mixer(size, 0), mixer(size, 1), sparse.eye_array(1)], leaks)
    rewards = np.repeat([1e3, -2, 0], [size, size, 1]).reshape(-1, 1, 1)
    model = MarkovGame(moves, rewards, 1, terminal=[2 * size])
    values = evaluate_policy(model, [[0] * len(model)])[[0, size], 0]
    assert values == pytest.approx([-size * 1e18, -size * 2e18], rel=1e-13)


def test_a_long_corridor_is_solved_though_wandering_would_never_end():
    ahead, back = (ladder(np.full(1_500, up)).toarray() for up in (1.0, 0.0))
    moves = np.stack([back, back, ahead], axis=1)
    model = MarkovGame(moves, -np.ones((1_500, 1, 3)), 1, terminal=[1_499])
    values = best_response(model, [np.full((1_500, 3), 1 / 3)], 0).values
    assert values.tolist() == list(range(-1_499, 1))


@pytest.mark.parametrize(
    "build",
    [
        partial(dense_game, 320, 2, 2, 0),
        partial(sparse_game, 400, 2, 0),
        partial(sparse_game, 400, 2, 0, "lattice"),
    ],
)
def test_larger_games_meet_their_bellman_equations(build):
    model = build()
    own, other = random_policy(model, 0)
    values = evaluate_policy(model, [own, other])
    expected = np.einsum("spab,sa,sb->sp", model.backup(values), own, other)
    assert values == pytest.approx(expected, rel=1e-14)
    values[:, 1] = best_response(model, [own, other], 1).values
    best = np.einsum("sab,sa->sb", model.backup(values)[:, 1], own).max(axis=1)
    assert values[:, 1] == pytest.approx(best, rel=1e-14)


def test_a_correlated_deviator_hears_their_own_part_of_the_draw():
    # Told to swerve, one does better to go straight; neither fixed action pays as much.
    model = Repeated("chicken").model
    alike = np.array([[[0.5, 0], [0, 0.5]]])
    assert best_response(model, alike, 0).values == pytest.approx([(7 + 2) / 2])


def test_tied_responses_share_the_probability():
    model, even = Repeated("matching-pennies").model, [[0.5, 0.5]]
    assert best_response(model, [[[1, 0]], even], 0).strategy.tolist() == even


def test_minimax_finds_the_closed_form_of_the_big_match():
    planned = value_iteration(big_match(), "minimax")
    assert planned.converged
    assert planned.values[0] == pytest.approx([5, -5])
    assert planned.policy[0] == pytest.approx(np.outer([1, 0.1], [0.5, 0.5]) / 1.1)


@pytest.mark.parametrize(
    ("solver", "kind"),
    [
        ("coope", "team"),
        ("friend", "team"),
        ("minimax", "zero-sum"),
        ("nash", "general"),
        ("correlated", "general"),
        (partial(stage_nash, rule="second"), "zero-sum"),
    ],
)
def test_nobody_gains_by_leaving_a_fixed_point(solver, kind):
    model = random_game(1, kind=kind)
    planned = value_iteration(model, solver)
    assert planned.converged
    assert planned.stage_regret.max() < 1e-7
    for player in range(2):
        best = best_response(model, planned.policy, player).values
        assert best == pytest.approx(planned.values[:, player], abs=1e-6)


def test_a_cycle_is_reported():
    # In each state one player keeps the turn or passes it. No pure stationary equilibrium exists.
    moves, rewards = np.zeros((2, 2, 2, 2)), np.zeros((2, 2, 2, 2))
    moves[0, 0, :, 0] = moves[0, 1, :, 1] = moves[1, :, 0, 1] = moves[1, :, 1, 0] = 1
    rewards[0, 0, 0], rewards[1, 0, :, 0] = 1, 3
    rewards[0, 1, 1], rewards[1, 1, :, 0] = 3, 1
    legal = [[[1, 1], [1, 0]], [[1, 0], [1, 1]]]
    planned = value_iteration(MarkovGame(moves, rewards, 0.75, legal=legal), max_iterations=300)
    assert (planned.converged, planned.iterations) == (False, 300)
    assert planned.change > 0.01
    assert "NOT converged" in repr(planned)


def test_a_missing_coope_is_reported():
    planned = value_iteration(Repeated(classic("prisoners-dilemma")).model, "coope")
    assert planned.stage_regret.tolist() == [[2, 2]]
    assert "no equilibrium" in repr(planned)


def gridworld(step, goal):
    """Sutton and Barto's 4x4 grid with two terminal corners, undiscounted."""
    moves = np.zeros((16, 4, 16))
    for state, (action, move) in product(range(16), enumerate([(-1, 0), (1, 0), (0, -1), (0, 1)])):
        row, column = np.clip(np.add(divmod(state, 4), move), 0, 3)
        moves[state, action, 4 * row + column] = 1
    rewards = step + goal * (moves[..., 0] + moves[..., 15])
    return MarkovGame(moves, rewards[:, None], 1, terminal=[0, 15], start=5)


def test_the_undiscounted_gridworld_has_its_published_values():
    model, up = gridworld(step=-1, goal=0), [np.eye(4)[[0] * 16]]
    walk = [0, -14, -20, -22, -14, -18, -20, -20]
    assert evaluate_policy(model, [np.full((16, 4), 0.25)])[:8, 0] == pytest.approx(walk)
    best = [-min(row + column, 6 - row - column) for row in range(4) for column in range(4)]
    assert value_iteration(model).values[:, 0].tolist() == best
    assert best_response(model, up, 0).values == pytest.approx(best)
    with pytest.raises(InputError, match="for ever from state 1"):
        evaluate_policy(model, up)


@pytest.mark.parametrize("solver", ["nash", "coope", "friend", "correlated"])
def test_an_undiscounted_plan_collects_its_values_though_waiting_ties(solver):
    model = gridworld(step=0, goal=1)
    planned = value_iteration(model, solver)
    assert planned.converged
    assert planned.values[1:15, 0] == pytest.approx(1, abs=1e-12)
    assert evaluate_policy(model, planned.policy) == pytest.approx(planned.values)


def test_an_endless_gain_has_no_best_response_and_no_plan():
    model = gridworld(step=1, goal=0)
    with pytest.raises(InputError, match="for ever"):
        best_response(model, [np.full((16, 4), 0.25)], 0)
    assert not value_iteration(model, max_iterations=50).converged


@pytest.mark.parametrize("seed", range(20))
def test_undiscounted_best_responses_agree_with_brute_force(seed):
    """Some loops are free, so staying for ever can beat a costly end."""
    rng = np.random.default_rng(seed)
    targets = rng.integers(0, 5, (5, 3, 1))
    targets[:, 0] = 4
    rewards = rng.integers(-2, 1, targets.shape) + (targets == 4) * rng.integers(-2, 4, (5, 3, 1))
    rewards = np.stack([rewards] * 2, axis=1)
    model = MarkovGame(np.eye(5)[targets], rewards, 1, terminal=[4])
    nearly = MarkovGame(np.eye(5)[targets], rewards, 1 - 1e-9, terminal=[4])
    policy = random_policy(model, seed)
    response = best_response(model, policy, 0)
    assert response.values == pytest.approx(best_values(nearly, policy, 0), abs=1e-6)
    assert evaluate_policy(model, response.policy)[:, 0] == pytest.approx(response.values)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ([[[1, 0]]], "each of 2 players"),
        ([[[1, 0]], [[0.5, 0.4]]], r"policy\[1\]\[0\] sums to 0.9"),
        ([[[1, 0]], [[1, 0, 0]]], r"shape \(1, 2\)"),
        ([[[0, 1]], [[1, 0]]], "Player 1 play the illegal action 1 in state 0"),
        (np.array([[[2, -1], [0, 0]]]), "no probability"),
    ],
)
def test_bad_policies_are_refused(policy, message):
    model = MarkovGame(np.ones((4, 1)), np.zeros((1, 2, 2, 2)), legal=[[[1, 0]], [[1, 1]]])
    with pytest.raises(InputError, match=message):
        evaluate_policy(model, policy)
