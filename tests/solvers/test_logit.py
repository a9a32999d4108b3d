"""The logit branch and the tracing procedure, against closed forms and their definitions."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, softmax

import gametools as gt
from gametools.solvers.regret import action_values
from gametools.solvers.selection import logit_path

pytestmark = pytest.mark.usefixtures("plain")

SHAPES = [(2, 2), (3, 3), (4, 2), (2, 2, 2), (3, 2, 3), (3,), (1, 3)]


def team(payoffs):
    return gt.Game([payoffs] * np.ndim(payoffs))


def responses(game, strategies, precision):
    values = (action_values(own, strategies, k) for k, own in enumerate(game.payoffs))
    return [softmax(precision * own) for own in values]


@pytest.mark.parametrize("precision", [0, 1e-9, 0.5, 3, 40, 1e30])
def test_a_dominant_action_has_the_logistic_chance(precision):
    found = gt.logit(gt.Game([[[3, 0], [5, 2]], [[3, 5], [0, 2]]]), precision)
    assert found.strategies[0][0] == pytest.approx(expit(-2 * precision), rel=1e-9, abs=0)


@pytest.mark.parametrize("seed", range(14))
def test_a_point_is_its_own_logit_response(seed):
    shape = SHAPES[seed % len(SHAPES)]
    game = gt.Game(np.random.default_rng(seed).normal(size=(len(shape), *shape)))
    found = gt.logit(game, 7)
    assert found.branch.precisions[-1] == pytest.approx(7)
    for own, response in zip(found.strategies, responses(game, found.strategies, 7), strict=True):
        np.testing.assert_allclose(own, response, 1e-8)


@pytest.mark.parametrize("seed", range(28))
def test_both_limits_are_equilibria_of_tied_games(seed):
    shape = SHAPES[seed % len(SHAPES)]
    game = gt.Game(np.random.default_rng(seed).integers(0, 3, (len(shape), *shape)))
    for found in (gt.logit(game), gt.tracing(game)):
        assert found.complete and gt.regret(game, found.strategies).largest < 1e-9


@pytest.mark.parametrize("actions", [2, 3, 4])
def test_pure_coordination_forks_where_the_precision_is_the_number_of_actions(actions):
    found = gt.logit(team(np.eye(actions)))
    assert found.bifurcations == pytest.approx([actions], rel=1e-5)
    assert found.strategies[0] == pytest.approx([1 / actions] * actions)
    assert f"forks at precision {actions}," in repr(found)
    assert gt.logit(team(np.eye(actions)), actions).strategies[1][0] == pytest.approx(1 / actions)


@pytest.mark.parametrize("actions", [2, 3])
@pytest.mark.parametrize("lead", [1e-2, 1e-8])
def test_a_near_fork_is_a_sharp_turn(actions, lead):
    found = gt.logit(team(np.diag([1] * (actions - 1) + [1 + lead])))
    assert (found.strategies[0][-1], found.bifurcations) == (1, ())


def test_a_precision_is_its_first_crossing():
    # By symmetry, the branch is (x, x, 1 - 2x), with precision a function of x that turns back.
    game = team(np.diag([1, 1, 1.001]))

    def precision_at(x):
        return math.log((1 - 2 * x) / x) / (1.001 * (1 - 2 * x) - x)

    xs = np.linspace(0.3332, 0.25, 20_000)
    xs = xs[xs < 1 / 3 - 1e-9]
    levels = np.array(list(map(precision_at, xs)))
    turn = np.flatnonzero((np.diff(levels) < 0) & (levels[1:] > 0))[0]
    assert (np.diff(gt.logit(game).branch.precisions) < 0).any()
    wanted = levels[turn] - 1e-4
    first = brentq(lambda x: precision_at(x) - wanted, 1 / 3 - 1e-9, xs[turn])
    assert gt.logit(game, wanted).strategies[0][0] == pytest.approx(first, abs=1e-8)
    assert gt.logit(game, levels[turn] + 1e-4).strategies[0][0] < 0.15


@pytest.mark.parametrize("seed", range(12))
def test_both_pick_the_risk_dominant_equilibrium_of_a_2x2_game(seed):
    first, second = np.random.default_rng(seed).uniform(1, 9, (2, 2))
    game = gt.Game([np.diag(first), np.diag(second)])
    best = (first * second).argmax()
    for rule in ("logit", "tracing", "risk-dominance"):
        assert [e.supports for e in gt.select(game, rule)] == [((best,), (best,))]


@pytest.mark.parametrize("seed", range(10))
def test_tracing_follows_best_responses_to_a_mixture_of_prior_and_play(seed):
    """Small steps of weight, with best responses at each, find the end if play stays pure."""
    payoffs = np.random.default_rng(seed).random((4, 4))
    play = [payoffs.mean(axis=1).argmax(), payoffs.mean(axis=0).argmax()]
    for weight in np.linspace(0, 1, 2000):
        play[0] = (weight * payoffs[:, play[1]] + (1 - weight) * payoffs.mean(axis=1)).argmax()
        play[1] = (weight * payoffs[play[0]] + (1 - weight) * payoffs.mean(axis=0)).argmax()
    assert [own.argmax() for own in gt.tracing(team(payoffs)).strategies] == play


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_scale_and_shift_change_nothing(scale):
    payoffs = np.array([[[9, 0], [0, 1]], [[0, 1], [3, 0]]])
    for solve in (gt.logit, gt.tracing):
        for changed in (payoffs * scale, payoffs + 10**17):
            found = solve(gt.Game(changed))
            assert np.concatenate(found.strategies) == pytest.approx([0.75, 0.25, 0.1, 0.9])


@pytest.mark.parametrize("penalty", [-1e6, -1e15])
def test_a_huge_penalty_does_not_hide_the_rest(penalty):
    payoffs = np.array([[[9, 0], [0, 1], [penalty] * 2], [[0, 1], [3, 0], [0, 0]]])
    for found in (gt.logit(gt.Game(payoffs)), gt.tracing(gt.Game(payoffs))):
        assert found.complete
        assert np.concatenate(found.strategies) == pytest.approx([0.75, 0.25, 0, 0.1, 0.9])


def test_a_table_is_solved_state_by_state_without_its_illegal_actions():
    legal = np.array([[[1, 1, 1], [1, 0, 1]], [[1, 1, 1], [0, 1, 1]]], bool)
    games = gt.StageGames(np.random.default_rng(0).random((2, 2, 3, 3)), legal)
    found, alone = gt.logit(games, 2), gt.logit(games[1].legal_subgame, 2)
    assert found.strategies[0][1].tolist() == np.insert(alone.strategies[0], 1, 0).tolist()
    assert found.regret[1] == alone.regret and found.bifurcations == ((), ())
    assert len(found.to_pandas()) == 12 and "State" in repr(found)
    assert len(found.branch[1].to_pandas()) == 6 * len(alone.branch)


def test_a_lost_path_says_so(monkeypatch):
    monkeypatch.setattr(logit_path, "_MOST_STEPS", 3)
    found = gt.logit(gt.classic("stag-hunt"))
    assert not found.complete and "only the last point" in " ".join(repr(found).split())
    chosen = gt.select(gt.classic("stag-hunt"), "logit")
    assert not chosen.complete and not len(chosen)


def test_the_rules_of_select_go_by_the_game():
    flat, pennies = gt.Game(np.zeros((2, 2, 2))), gt.classic("matching-pennies")
    assert [e.strategies for e in gt.select(flat, "logit")] == [((0.5, 0.5), (0.5, 0.5))]
    assert not len(gt.select(flat, "logit", among=gt.pure_nash(flat)))
    for rule in ("alpha-rank", "stochastic-stability"):
        assert not len(gt.select(pennies, rule))
        assert len(gt.select(gt.classic("battle-of-the-sexes"), rule)) == 2
        assert gt.select(gt.classic("stag-hunt"), rule)[0].supports == ((1,), (1,))


def test_gambit_agrees():
    gambit = pytest.importorskip("pygambit")
    for seed in range(5):
        game = gt.Game(np.random.default_rng(seed).integers(0, 1000, (3, 3, 2, 3)))
        peer = gt.to_pygambit(game)
        (end,) = gambit.nash.logit_solve(peer).equilibria
        theirs = [end[action] for player in peer.players for action in player.strategies]
        assert np.concatenate(gt.logit(game).strategies) == pytest.approx(theirs, abs=1e-5)


def test_bad_input_is_named():
    with pytest.raises(gt.InputError, match="precision must be at least 0"):
        gt.logit(gt.classic("chicken"), -1)
    with pytest.raises(gt.InputError, match="limited to 400 actions"):
        gt.tracing(gt.Game(np.zeros((2, 400, 1))))


def test_the_first_of_three_close_crossings_is_found():
    # Between chances of 0.90 and 0.95, the precision wavers within 0.002 of 1.5.
    game = gt.Game(np.random.default_rng(13).integers(0, 10, (3, 3, 2, 3)))
    chances = [gt.logit(game, at).strategies[0][0] for at in np.linspace(1.496, 1.5, 9)]
    assert (np.diff(chances) > 0).all() and chances[-1] < 0.91


@pytest.mark.parametrize("solve", [gt.logit, gt.tracing])
def test_a_limit_may_deter_with_a_tiny_chance_of_a_huge_penalty(solve):
    first, third = [[[1, 0], [1, -1e9]], [[1, 1], [0, 1]]], [[[0, 0], [-1e9, 0]], [[0, 0], [1, 0]]]
    found = solve(gt.Game([first, np.zeros((2, 2, 2)), third]))
    # The second player mixes evenly, and each of the others makes the other indifferent.
    rare = [found.strategies[0][0], found.strategies[2][1]]
    assert found.complete and rare == pytest.approx([1 / (1e9 + 1), 1 / (1e9 + 3)], rel=1e-7)


def test_tracing_goes_on_until_its_limit_is_clear():
    rng = np.random.default_rng(1231)
    payoffs = np.array([rng.integers(0, 3, (3, 3, 3, 3))[0]] * 3, float)
    payoffs[rng.random(payoffs.shape) < 0.1] = -1e9
    found = gt.tracing(gt.Game(payoffs))
    # The second player gains 2 by action 1, unless the first plays 0, when it loses 1e9.
    assert found.complete and found.strategies[0][0] == pytest.approx(2e-9, rel=1e-6)
    assert found.strategies[1] == pytest.approx([0, 1 / 3, 2 / 3])


def test_a_path_that_rounding_blurs_still_ends_at_an_equilibrium():
    # Against uniform play all three rows pay alike, and so do they all along the path.
    game = gt.Game([[[2, 1, 1], [0, 2, 2], [1, 2, 1]], [[0, 2, 1], [2, 0, 1], [2, 0, 1]]])
    for found in (gt.logit(game), gt.tracing(game)):
        assert found.complete and found.regret < 1e-12
        assert found.strategies[0][0] == pytest.approx(1 / 2)


@pytest.mark.parametrize("seed", range(6))
def test_the_exact_path_of_tracing_is_the_limit_of_smooth_ones(seed):
    """A third player, who has no choice, sends the game down the smooth path."""
    rng = np.random.default_rng(seed)
    payoffs = rng.random((8, 2, *rng.integers(2, 6, 2)))
    smooth = gt.tracing(gt.StageGames(payoffs[:, [0, 1, 1], ..., None])).strategies[:2]
    exact = gt.tracing(gt.StageGames(payoffs)).strategies
    assert np.hstack(exact) == pytest.approx(np.hstack(smooth), abs=1e-6)


@pytest.mark.parametrize("lead", [1e-6, -1e-6, 1e-15, -1e-15])
def test_tracing_tells_a_near_tie_from_a_tie(lead):
    assert gt.tracing(team(np.diag([1 + lead, 1, 0.5]))).strategies[0][int(lead < 0)] == 1


def test_a_tie_at_the_very_end_leaves_the_path_exact():
    huge = -(10**15)
    rows = [[huge, huge, 30], [huge, 4, huge], [23, 20, huge], [23, 12, huge]]
    columns = [[45, 16, 17], [20, huge, 2], [20, 21, 46], [5, 13, huge]]
    found = gt.tracing(gt.Game([rows, columns]))
    assert np.concatenate(found.strategies) == pytest.approx([13 / 27, 0, 14 / 27, 0, 0.5, 0, 0.5])
