"""A huge penalty must not blunt the comparison of the other payoffs."""

from functools import reduce

import numpy as np
import pytest
from markov_oracle import random_game, random_policy
from scipy import sparse

import gametools as gt
from gametools.solvers.stage_correlated import stage_correlated
from gametools.solvers.stage_lemke_howson import stage_lemke_howson
from gametools.solvers.table_regret import stage_regrets

pytestmark = pytest.mark.usefixtures("plain")
penalties = pytest.mark.parametrize("penalty", [-1e6, -1e9, -1e15, -1e100])


def with_forbidden(payoffs, penalty, players):
    """One more action for each player, which costs them the penalty."""
    payoffs = np.pad(payoffs, [(0, 0)] * (payoffs.ndim - players) + [(0, 1)] * players)
    for player in range(players):
        np.moveaxis(payoffs, (-players - 1, player - players), (0, 1))[player, -1] = penalty
    return payoffs


def forbidding(model, penalty):
    """The game with a forbidden action each."""
    moves = model.transitions.toarray().reshape(len(model), *model.shape, -1)
    moves = np.pad(moves, [(0, 0), (0, 1), (0, 1), (0, 0)], "edge")
    return gt.MarkovGame(moves, with_forbidden(model.rewards, penalty, 2), model.discount)


def all_legal(seed, kind):
    rng = np.random.default_rng(seed)
    rewards = rng.normal(size=(3, 2, 2, 2))
    rewards[:, 1] = rewards[:, 0] * {"team": 1, "zero-sum": -1}[kind]
    return gt.MarkovGame(rng.dirichlet(np.ones(3), (3, 2, 2)), rewards, 0.6)


def solved(solver, payoffs):
    joint, legal = np.zeros(payoffs[0].size), np.ones((len(payoffs), max(payoffs.shape)), bool)
    solver.solve(payoffs.reshape(len(payoffs), -1), legal, joint, np.random.default_rng(0))
    return joint.reshape(payoffs.shape[1:])


def relative_regret(payoffs, joint):
    found = gt.correlated_regret(gt.Game(payoffs), joint)
    return max(found.gains / (1 + (abs(payoffs) * joint).reshape(len(payoffs), -1).sum(axis=1)))


def scattered(seed, shape, penalty):
    rng, size = np.random.default_rng(seed), (len(shape), *shape)
    return rng.normal(size=size) + penalty * (rng.random(size) < 0.2)


@penalties
@pytest.mark.parametrize(
    ("solver", "kind"), [("nash", "zero-sum"), ("correlated", "zero-sum"), ("coope", "team")]
)
def test_a_forbidden_action_changes_no_plan(penalty, solver, kind):
    model = all_legal(1, kind)
    planned = gt.value_iteration(forbidding(model, penalty), solver)
    assert repr(planned).endswith("to an equilibrium of every stage game.")
    assert planned.values == pytest.approx(gt.value_iteration(model, solver).values, abs=1e-7)


@penalties
def test_minimax_beside_a_forbidden_action(penalty):
    own = np.array([[3, -1], [-2, 1], [penalty, penalty]])
    planned = gt.value_iteration(gt.MarkovGame(np.ones((6, 1)), [[own, -own]], 0.5), "minimax")
    assert planned.converged
    assert planned.values[0] == pytest.approx([2 / 7, -2 / 7], abs=1e-9)


@penalties
def test_a_plan_that_is_no_equilibrium_says_so(penalty):
    dilemma = with_forbidden(gt.classic("prisoners-dilemma").payoffs * 1.0, penalty, 2)
    planned = gt.value_iteration(gt.MarkovGame(np.ones((9, 1)), [dilemma], 0.5), "coope")
    assert "no equilibrium. A player gains 2 " in repr(planned)


@penalties
@pytest.mark.parametrize("states", [10, 1_200])
def test_a_ruinous_state_blunts_no_other(penalty, states):
    """Beside a small game stand many states of ruin, which lead into it."""
    small = random_game(2, (3,), 5)
    policy = random_policy(small, 0)
    ruin = sparse.csr_array(np.random.default_rng(0).dirichlet(np.ones(5), 3 * states))
    moves = sparse.hstack(
        [sparse.vstack([small.transitions, ruin]), np.zeros((3 * states + 15, states))]
    )
    model = gt.MarkovGame(
        moves.tocsr(),
        np.vstack([small.rewards, np.full((states, 1, 3), penalty)]),
        small.discount,
        terminal=[4],
        legal=[np.vstack([small.legal[0], np.ones((states, 3))])],
    )
    whole = [np.vstack([policy[0], np.full((states, 3), 1 / 3)])]
    assert gt.evaluate_policy(model, whole)[:5] == pytest.approx(gt.evaluate_policy(small, policy))
    best = gt.best_response(small, policy, 0).values
    assert gt.best_response(model, whole, 0).values[:5] == pytest.approx(best)
    assert gt.value_iteration(model).values[:5, 0] == pytest.approx(best)


@penalties
def test_only_rounding_is_cleared_from_a_regret(penalty):
    q = np.array([[[0.3, 0.1 + 0.2, penalty]], [[1, 1.001, penalty]]])
    regrets = stage_regrets(q, np.eye(3)[[0, 0]], (np.ones((2, 3), bool),), error=1e-9 * abs(q))
    assert regrets.tolist() == [[0], [pytest.approx(0.001)]]


@pytest.mark.parametrize("penalty", [-1e9, -1e15])
@pytest.mark.parametrize("build", [stage_lemke_howson, stage_correlated])
def test_stage_solvers_find_equilibria_among_scattered_penalties(penalty, build):
    for seed in range(25):
        payoffs = scattered(seed, (3, 4), penalty)
        assert relative_regret(payoffs, solved(build((3, 4)), payoffs)) < 1e-6


@penalties
def test_the_stage_solver_finds_the_best_correlated_equilibrium(penalty):
    chicken = with_forbidden(np.array([[[6.0, 2], [7, 0]], [[6, 7], [2, 0]]]), penalty, 2)
    joint = solved(stage_correlated((3, 3)), chicken)
    assert joint[:2, :2] == pytest.approx(np.array([[0.5, 0.25], [0.25, 0]]))


def test_scattered_penalties_hide_no_better_pure_equilibrium():
    p = -1e9
    first = [[p, p, 6, p], [1, 1, 5, p], [5, 4, 0, 6], [4, 2, 5, 5]]
    second = [[5, 9, p, p], [2, p, 1, 2], [9, 9, 1, p], [5, p, 7, 9]]
    assert solved(stage_correlated((4, 4)), np.array([first, second]))[2, 0] == pytest.approx(1)


@pytest.mark.parametrize("penalty", [-1e6, -1e15])
def test_the_stage_solver_reaches_the_exact_optimum_among_scattered_penalties(penalty):
    for seed in range(12):
        payoffs = scattered(seed, (2, 2, 3), penalty).round(2)
        best = float(sum(gt.correlated(gt.Game(payoffs)).payoffs))
        joint = solved(stage_correlated((2, 2, 3)), payoffs)
        assert (joint * payoffs).sum() > best - 1e-4 * max(1, abs(best))
        assert relative_regret(payoffs, joint) < 1e-6


@pytest.mark.parametrize("solve", [gt.logit, gt.tracing])
def test_paths_end_at_equilibria_among_scattered_penalties(solve):
    p = -1e9
    known = [[[7, 4, p], [9, 0, 5], [p, 8, p]], [[3, 4, 5], [p, 3, 1], [3, 6, 5]]]
    games = np.array([known, *(scattered(seed, (3, 3), p).round(2) for seed in range(15))])
    found = solve(gt.StageGames(games))
    assert found.complete.all()
    for payoffs, *ends in zip(games, *found.strategies, strict=True):
        listed = [one.probabilities for one in gt.nash(gt.Game(payoffs))]
        assert any(np.allclose(ends, one, rtol=1e-5, atol=0) for one in listed)


@penalties
@pytest.mark.parametrize(
    ("objective", "coarse"), [("welfare", 0), ("entropy", 0), ("welfare", 1), ("entropy", 1)]
)
def test_a_forbidden_action_changes_no_correlated_equilibrium(penalty, objective, coarse):
    payoffs = np.random.default_rng(0).random((2, *[9 if coarse else 6] * 2)).round(3)
    found, wanted = (
        gt.correlated(gt.Game(own), objective, coarse=coarse)
        for own in (with_forbidden(payoffs, penalty, 2), payoffs)
    )
    assert float(sum(found.payoffs)) == pytest.approx(float(sum(wanted.payoffs)), abs=1e-4)
    assert found.regret < 1e-6


def test_scattered_penalties_get_an_exact_correlated_equilibrium_or_a_refusal():
    found = gt.correlated(gt.Game(scattered(0, (6, 6), -1e12).round(1)))
    assert (found.exact, found.regret) == (True, 0)
    with pytest.raises(gt.InputError, match="floating point"):
        gt.correlated(gt.Game(scattered(0, (14, 14), -1e12)))


@pytest.mark.usefixtures("stopped_clock")
def test_the_homotopy_sees_past_scattered_penalties():
    games = (scattered(seed, (3, 3, 3), -1e12) for seed in range(60))
    for payoffs in (own for own in games if not gt.pure_nash(gt.Game(own)).any()):
        for found in gt.nash(gt.Game(payoffs), budget=0):
            joint = reduce(np.multiply.outer, [np.array(own, float) for own in found.strategies])
            assert relative_regret(payoffs, joint) < 1e-6


@pytest.mark.parametrize("learner", ["minimax-q", "correlated-q"])
def test_a_learner_finds_the_value_beside_a_forbidden_action(learner):
    own = np.array([[3, -1], [-2, 1], [-1e15, -1e15]])
    run = gt.simulate(gt.Game([own, -own]), learner, episodes=300, alpha_decay=0)
    assert run.policy[0, 0] == pytest.approx([3 / 7, 4 / 7, 0])


P = -1e28
PAST_DOUBLES = [
    [[[1, 1, P], [P, 0, 3], [P, P, 2]], [[0, P, 1], [0, P, P], [P, 2, 3]]],
    [[[2, 0, P], [1, P, 0], [P, 1, 0]], [[1, 2, 0], [3, 0, 0], [P, P, 0]]],
    [[[1, 3, P], [P, 0, 1], [2, P, 1]], [[1, 0, P], [P, 2, P], [0, P, 2]]],
    [[[P, P, 1], [3, 2, 0], [0, 3, 0]], [[1, 1, 2], [P, 0, P], [3, 1, 3]]],
    [[[1, P, 3], [P, 1, 3], [1, P, 1]], [[P, 1, 0], [0, P, P], [1, 2, 3]]],
]


@pytest.mark.parametrize("payoffs", np.array(PAST_DOUBLES))
def test_stage_solvers_are_right_where_doubles_cannot_be(payoffs):
    assert relative_regret(payoffs, solved(stage_lemke_howson((3, 3)), payoffs)) < 1e-6
    joint = solved(stage_correlated((3, 3)), payoffs)
    best = float(sum(gt.correlated(gt.Game(payoffs)).payoffs))
    assert (joint * payoffs).sum() == pytest.approx(best)


def test_the_exact_solvers_keep_to_the_legal_actions():
    payoffs, joint = np.pad(PAST_DOUBLES[0], [(0, 0), (1, 0), (0, 2)]), np.zeros((4, 5))
    legal = np.array([[0, 1, 1, 1, 0], [1, 1, 1, 0, 0]], bool)
    for solver in stage_lemke_howson((4, 5), None), stage_correlated((4, 5)):
        solver.solve(payoffs.reshape(2, -1), legal, joint.ravel(), np.random.default_rng(0))
        assert joint[1:, :3].sum() == pytest.approx(1)
        assert relative_regret(payoffs[:, 1:, :3], joint[1:, :3]) < 1e-6


@pytest.mark.parametrize("actions", [2, 8])
def test_a_penalty_hides_no_payoff_of_another_player(actions):
    """The second player gets 0 unless they take the last action, and so does not mind the rest."""
    payoffs = np.zeros((2, actions, actions))
    payoffs[0], payoffs[0, -1, -2], payoffs[1, :, -1] = 1, 3, -1e14
    assert solved(stage_correlated((actions,) * 2), payoffs)[-1, -2] == pytest.approx(1)
    assert float(sum(gt.correlated(gt.Game(payoffs)).payoffs)) == pytest.approx(3)
