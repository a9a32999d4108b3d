import io
import signal

import numpy as np
import pytest
from markov_cases import (
    RANDOM,
    dense_game,
    dilemma,
    largest_gain,
    nosde,
    pure_equilibria,
    sparse_game,
)
from markov_oracle import random_game
from rich.console import Console

import gametools as gt
from gametools import progress
from gametools.solvers.markov.equilibria import limits, settling
from gametools.solvers.markov.equilibria.certificate import certified
from gametools.solvers.numerics.elimination import eliminate

AMPLE = 600  # Seconds, so that a busy machine fails no test.


def solve(model, *arguments, **options):
    return gt.markov_equilibria(model, *arguments, budget=AMPLE, **options)


def choices(found):
    live = ~found.model.terminal
    return tuple(tuple(own[live].argmax(axis=1).tolist()) for own in found.policy)


def assert_solved(model, **options):
    (found,) = solve(model, **options)
    assert largest_gain(model, found.policy) <= 1e-8 * abs(model.rewards).max()
    return found


@pytest.mark.parametrize("route", ["sweeps", "path"])
def test_nosde_has_its_one_mixed_equilibrium(plain, monkeypatch, route):
    if route == "path":
        monkeypatch.setattr(settling, "_sweep_until_settled", lambda sweeper: False)
    (found,) = solve(nosde())
    assert (found.policy[0][0, 1], found.policy[1][1, 1]) == pytest.approx((2 / 3, 5 / 12), 1e-10)
    assert found.values == pytest.approx(np.array([[4, 16 / 3], [16 / 3, 4]]), 1e-10)
    assert found.regret < 1e-10 and not found.is_pure


def test_nosde_has_no_pure_equilibrium(plain):
    found = solve(nosde(), pure=True)
    assert not found and found.complete
    assert repr(found) == "The game has no pure stationary equilibrium."
    assert list(found.to_pandas()) == ["equilibrium", *solve(nosde())[0].to_pandas()]


@pytest.mark.parametrize("discount", [0.5, 0.9, 0.999])
def test_the_big_match(plain, discount):
    match = gt.markov_game("tabular")
    (found,) = solve(gt.MarkovGame(match.transitions, match.rewards, discount))
    assert found.values[0, 0] == pytest.approx(1 / (2 * (1 - discount)), 1e-9)
    assert found.policy[0][0, 1] == pytest.approx((1 - discount) / (2 - discount), 1e-9)
    assert found.policy[1][0] == pytest.approx([0.5, 0.5], 1e-9)


@pytest.mark.parametrize(
    ("payoffs", "discount", "strategies"),
    [
        *[((3, 0, 5, 1), discount, ["DDDD"]) for discount in (0.1, 0.3)],
        *[((3, 0, 5, 1), discount, ["CDDD", "DDDD"]) for discount in (0.6, 0.9)],
        *[((4, 0, 6, 1), discount, ["DDDD"]) for discount in (0.1, 0.3)],
        ((4, 0, 6, 1), 0.6, ["CDDD", "DDDD"]),
        ((4, 0, 6, 1), 0.9, ["CDDC", "CDDD", "DDDD"]),
    ],
)
def test_the_pure_equilibria_of_dilemmas_with_memory(plain, payoffs, discount, strategies):
    found = solve(dilemma(*payoffs, discount), None, pure=True)
    spelt = [tuple("".join("CD"[k] for k in own) for own in choices(each)) for each in found]
    assert found.complete and spelt == [(own, own) for own in strategies]


def test_a_search_for_any_equilibria_includes_the_enumerated_ones(always_compiled):
    model = dilemma(4, 0, 6, 1, 0.9)
    found = solve(model, 8)
    assert {choices(each) for each in found if each.is_pure} == pure_equilibria(model)
    assert len(found) > 3 and not found.complete
    assert all(largest_gain(model, each.policy) < 1e-9 for each in found)


def test_the_grid_games(always_compiled):
    assert solve("grid-game-1")[0].start_values == pytest.approx([97.0299] * 2, abs=1e-9)
    assert_solved(gt.markov_game("grid-game-1", random_starts=True))
    found = solve("grid-game-2", 5)
    values = {tuple(each.start_values.round(3).tolist()) for each in found}
    assert {(98.01, 49.005), (49.005, 98.01), (49.369, 49.369)} <= values
    assert all(largest_gain(each.model, each.policy) < 1e-6 for each in found)


def test_soccer_has_the_values_of_minimax(always_compiled):
    model = gt.markov_game("soccer")
    (found,) = solve(model)
    assert sorted(found.values[model.start > 0, 0]) == pytest.approx(
        [-0.218484, 0.218484], abs=1e-6
    )
    # Shapley's operator is a contraction, so values that it leaves alone are the game's.
    q = model.backup(found.values)[:, 0]
    guaranteed = np.einsum("sa,sab->sb", found.policy[0], q).min(axis=1)
    conceded = np.einsum("sab,sb->sa", q, found.policy[1]).max(axis=1)
    assert max(abs(limit - found.values[:, 0]).max() for limit in (guaranteed, conceded)) < 1e-11


def test_pricing(always_compiled):
    assert_solved(gt.markov_game("pricing"))


@pytest.mark.parametrize("name", RANDOM)
def test_random_games(always_compiled, name):
    """`python -m benchmarks markov` checks twenty seeds of each."""
    for seed in range(4):
        assert_solved(RANDOM[name](seed))


@pytest.mark.parametrize(
    ("states", "successors", "layout"),
    [(300, 10, "anywhere"), (100, 3, "anywhere"), (50, 1, "anywhere"), (300, 3, "chain")],
)
def test_sparse_games(always_compiled, states, successors, layout):
    assert_solved(sparse_game(states, successors, 0, layout))


@pytest.mark.parametrize("shape", [(3,), (2, 3), (4, 1), (2, 3, 2), (2, 2, 2, 2)])
@pytest.mark.parametrize("kind", ["general", "team"])
def test_unequal_actions_with_masks_and_an_end(always_compiled, shape, kind):
    for seed in range(5):
        model = random_game(seed, shape, 7, kind)
        found = assert_solved(model)
        assert found.values == pytest.approx(gt.evaluate_policy(model, found.policy))
        assert not any(own[-1].any() for own in found.policy)


def tied(seed, shape, states, discount=0.9):
    """Whole rewards and sure moves, with an end that every step nears if there is no discount."""
    rng = np.random.default_rng(seed)
    least = np.arange(1, states + 1).clip(max=states - 1) * (discount == 1)
    following = rng.integers(least.reshape(-1, *[1] * len(shape)), states, (states, *shape))
    rewards = rng.integers(-1, 2, (states, len(shape), *shape))
    terminal = [states - 1] * (discount == 1 or seed % 2)
    return gt.MarkovGame(np.eye(states)[following], rewards, discount, terminal=terminal)


@pytest.mark.parametrize("discount", [0, 0.9, 0.99, 1])
def test_ties(always_compiled, discount):
    for seed in range(5):
        assert_solved(tied(seed, (3, 3), 12, discount))
        assert_solved(tied(seed, (2, 2, 2), 40 if discount == 1 else 6, discount))


@pytest.mark.parametrize("seed", range(4))
def test_the_enumeration_matches_brute_force(always_compiled, seed):
    games = tied(seed, (2, 2), 3), tied(seed, (2, 2, 2), 3, 1), random_game(seed, (2, 3), 4)
    for model in games:
        found = solve(model, None, pure=True)
        assert found.complete and sorted(map(choices, found)) == sorted(pure_equilibria(model))


def test_compiled_and_plain_give_the_same_bits(always_compiled, monkeypatch):
    model = dense_game(4, 3, 2, seed=1)
    compiled = solve(model)[0]
    monkeypatch.setenv("GAMETOOLS_PLAIN", "1")
    assert np.array_equal(solve(model)[0].policy, compiled.policy) and not compiled.is_pure


def test_several_equilibria_differ_in_value_and_come_best_first(always_compiled):
    model = dense_game(20, 2, 4, seed=0)
    found = solve(model, 6)
    totals = [each.start_values.sum() for each in found]
    assert len(found) == 6 and (np.diff(totals) < 0).all() and found.reason.startswith("only 6")
    assert all(largest_gain(model, each.policy) < 1e-8 for each in found)


def test_equal_values_do_not_hide_another_way_to_play(plain):
    model = gt.MarkovGame(np.ones((1, 2, 2, 1)), [[np.eye(2)] * 2], 0.5)
    found = solve(model, None)
    assert [each.start_values[0] for each in found] == pytest.approx([2, 2, 1])
    assert not found.complete and "nothing new" in found.reason


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_each_player_may_have_any_scale(plain, scale):
    game = nosde()
    rewards = game.rewards * np.reshape([scale, 1], (2, 1, 1))
    with np.errstate(all="raise"):
        (found,) = solve(gt.MarkovGame(game.transitions, rewards, 0.75, legal=game.legal))
    assert (found.policy[0][0, 1], found.policy[1][1, 1]) == pytest.approx((2 / 3, 5 / 12), 1e-10)


def test_a_huge_penalty_hides_no_gain(always_compiled):
    for seed in range(5):
        mild = dense_game(6, 2, 3, seed)
        rewards = mild.rewards.copy()
        rewards[:, 0, 2], rewards[:, 1, :, 2] = -1e12, -1e12
        (found,) = solve(gt.MarkovGame(mild.transitions, rewards, mild.discount))
        without = gt.MarkovGame(mild.transitions, mild.rewards, 0.95, legal=[[[1, 1, 0]] * 6] * 2)
        assert largest_gain(without, found.policy) < 1e-8


def test_a_huge_loss_can_have_a_tiny_chance(plain):
    payoffs = [[[1, 0], [-1e10, 1]], [[0, 1], [1, 0]]]
    (found,) = solve(gt.MarkovGame(np.ones((1, 2, 2, 1)), [payoffs], 0.9))
    assert found.policy[1][0, 0] == pytest.approx(1 / (2 + 1e10), 1e-9)


def test_the_certificate_refuses_a_policy_that_is_nearly_right():
    exact = np.array([[1 / 3, 2 / 3, 1, 0], [1, 0, 7 / 12, 5 / 12]])
    assert certified(nosde(), exact)
    assert not certified(nosde(), exact + np.array([[1e-7, -1e-7, 0, 0], [0] * 4]))


def test_an_equilibrium_is_its_own_nearest(plain):
    model = dilemma(4, 0, 6, 1, 0.9)
    for each in solve(model, None, pure=True):
        assert choices(solve(model, 2, near=each.policy)[0]) == choices(each)


def test_the_search_mends_a_policy_that_is_nearly_grim(plain):
    nearly = np.array([[0.9, 0.1], [0.1, 0.9], [0, 1], [0.1, 0.9]])
    (found,) = solve(dilemma(4, 0, 6, 1, 0.9), near=[nearly, nearly])
    assert choices(found) == ((0, 1, 1, 1),) * 2


@pytest.mark.parametrize("action", [0, 1])
def test_a_run_is_a_start_in_its_own_game_and_in_one_like_it(plain, action):
    def coordination(best, discount):
        payoffs = np.diag(np.where(np.arange(2) == best, 2, 1))
        return gt.MarkovGame(np.ones((1, 2, 2, 1)), [[payoffs] * 2], discount)

    run = gt.simulate(coordination(action, 0.5), "friend-q", steps=300)
    for model in run, coordination(action, 0.5), coordination(1 - action, 0.9):
        assert choices(solve(model, near=run)[0]) == ((action,),) * 2
    with pytest.raises(gt.InputError, match="2 x 2 actions, and the game has 4 x 4"):
        solve("grid-game-1", near=run)


def test_a_spent_budget_is_said(plain):
    found = gt.markov_equilibria(nosde(), budget=0)
    said = "No stationary equilibrium was found: the time budget of 0 s ran out."
    assert repr(found) == said and not found.complete
    with pytest.raises(IndexError, match=said):
        found[0]
    assert not gt.markov_equilibria(nosde(), None, pure=True, budget=0).complete


def test_ctrl_c_stops_an_endless_search(plain):
    def interrupt(count):
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        gt.markov_equilibria("grid-game-1", None, budget=np.inf, progress=interrupt)


def test_long_work_shows_progress_in_a_terminal(plain, monkeypatch):
    screen = io.StringIO()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_QUIET_SECONDS", -1)
    monkeypatch.setattr(
        "rich.console.Console", lambda stderr: Console(file=screen, force_terminal=True)
    )
    solve(nosde())
    assert "Seeking equilibria" in screen.getvalue()


def test_results_print_and_make_tables(plain):
    found = solve(nosde())
    assert "0: 0.333, 1: 0.667" in repr(found[0]) and "<table" in found._repr_html_()
    table = found.to_pandas()
    assert table.groupby(["state", "player"])["probability"].sum().tolist() == pytest.approx(
        [1] * 4
    )
    assert table["value"].iloc[0] == pytest.approx(4)


def one_state(shape, discount=0.9, reward=0.0):
    rewards = np.full((1, len(shape), *shape), reward)
    return gt.MarkovGame(np.ones((1, *shape, 1)), rewards, discount)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (one_state((2, 2), discount=1), {}, "discount is 1 and play can go on for ever"),
        (one_state((150, 60)), {}, "210 actions in all, and the limit is 200"),
        (one_state((2_000, 1)), {}, "2,001 actions in all"),
        (one_state((2,), reward=1e308), {}, "could overflow"),
        ("pursuit", {"max_states": 5}, "more than 5 states"),
        ("pricing", {"max_states": 5}, "more than 5 states"),
        (gt.classic("chicken"), {}, r"use nash\(game\)"),
        (nosde(), {"count": 0}, "count must be at least 1"),
        (nosde(), {"pure": "no"}, "pure must be True or False"),
        (nosde(), {"budget": -1}, "budget must be"),
        (nosde(), {"discount": 0.5}, "no setting 'discount'"),
        (nosde(), {"near": [[0, 1], [0, 0]]}, "illegal action"),
    ],
)
def test_bad_input(plain, model, options, message):
    with pytest.raises(gt.InputError, match=message):
        gt.markov_equilibria(model, **options)


def test_too_many_transitions_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MOST_TRANSITIONS", 7)
    with pytest.raises(gt.InputError, match="8 transitions"):
        solve(nosde())


@pytest.mark.parametrize("seed", range(5))
def test_elimination_matches_lapack(seed):
    system = np.random.default_rng(seed).normal(size=(6, 8))
    square, sides = system[:, :6].copy(), system[:, 6:].copy()
    assert eliminate(system) == np.sign(np.linalg.det(square))
    assert system[:, 6:] == pytest.approx(np.linalg.solve(square, sides))
