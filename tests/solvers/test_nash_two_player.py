import _thread
import itertools
import subprocess
import sys
import threading
from fractions import Fraction as F

import nashpy
import numpy as np
import pytest
from bimatrix_oracle import KINDS, exact, extreme_equilibria, is_equilibrium, random_payoffs

from gametools import Game, InputError, NashResult, StageGames, nash
from gametools.games.stores import PlayedCells
from gametools.solvers.nash import budget, table
from gametools.solvers.nash.two_player import vertex_enumeration
from gametools.solvers.nash.two_player.big_integers import as_int
from gametools.solvers.nash.two_player.integer_payoffs import integer_payoffs

BATTLE = Game([[[3, 0], [0, 2]], [[2, 0], [0, 3]]], actions=[["opera", "match"]] * 2)


def profiles(result):
    found = [equilibrium.strategies for equilibrium in result]
    assert len(set(found)) == len(found)
    return set(found)


def assert_all_are_equilibria(payoffs, result):
    payoffs = exact(payoffs)
    assert len(result) > 0
    for (x, y), values, regret in result:
        assert all(isinstance(p, F) and p >= 0 for p in x + y)
        assert sum(x) == sum(y) == 1
        assert is_equilibrium(payoffs, x, y)
        assert (values, regret) == ((x @ payoffs[0] @ y, x @ payoffs[1] @ y), 0)


def zero_sum(size, seed=0):
    own = np.random.default_rng(seed).integers(0, 1000, (size, size))
    return np.array([own, -own])


@pytest.mark.parametrize("kind", KINDS)
def test_plain_python_agrees_with_brute_force(kind, plain):
    rng = np.random.default_rng(1)
    for shape in [(1, 1), (1, 3), (4, 1), (2, 2), (2, 5), (3, 3), (3, 3), (4, 3), (4, 4)]:
        payoffs = random_payoffs(kind, shape, rng)
        result = nash(Game(payoffs))
        assert result.complete
        assert profiles(result) == extreme_equilibria(payoffs)
        assert_all_are_equilibria(payoffs, result)
        assert nash(Game(payoffs), method="support-enumeration") == result


@pytest.mark.parametrize("kind", KINDS)
def test_a_compiled_batch_agrees_with_support_enumeration(kind, always_compiled):
    rng = np.random.default_rng(2)
    games = StageGames(np.array([random_payoffs(kind, (5, 6), rng) for _ in range(8)]))
    assert list(nash(games)) == list(nash(games, method="support-enumeration"))


@pytest.mark.parametrize("kind", ["tied", "generic", "decimals"])
def test_rescaling_shifting_and_permuting_change_nothing(kind):
    rng = np.random.default_rng(3)
    for _ in range(6):
        payoffs = random_payoffs(kind, (5, 7), rng)
        expected = profiles(nash(Game(payoffs)))
        scales = np.array([F(10**40, 7), F(3, 2**200)])[:, None, None]
        assert profiles(nash(Game(exact(payoffs) * scales - 10**25))) == expected

        rows, columns = rng.permutation(5), rng.permutation(7)
        assert profiles(nash(Game(payoffs[:, rows][:, :, columns]))) == {
            (tuple(x[k] for k in rows), tuple(y[k] for k in columns)) for x, y in expected
        }
        swapped = payoffs[::-1].transpose(0, 2, 1)
        assert profiles(nash(Game(swapped))) == {(y, x) for x, y in expected}


def test_generic_games_have_an_odd_number_of_equilibria():
    results = nash(StageGames(np.random.default_rng(4).normal(size=(600, 2, 6, 7))))
    assert results.complete.all()
    assert (results.counts % 2 == 1).all()
    assert results.counts.max() > 5


def test_nashpy_finds_the_same_equilibria_of_generic_games():
    rng = np.random.default_rng(14)
    for shape in [(2, 2), (3, 3), (3, 5), (4, 4), (5, 5)] * 4:
        payoffs = rng.normal(size=(2, *shape))
        theirs = np.array([np.concatenate(e) for e in nashpy.Game(*payoffs).vertex_enumeration()])
        ours = np.array([np.concatenate(found.probabilities) for found in nash(Game(payoffs))])
        assert len(ours) == len(theirs)
        assert abs(ours[:, None] - theirs).max(axis=2).min(axis=1).max() < 1e-9


def test_a_generic_16x16_game_completes_by_default():
    payoffs = np.random.default_rng(5).integers(0, 10**6, (2, 16, 16))
    result = nash(Game(payoffs))
    assert result.complete
    assert len(result) % 2 == 1
    assert_all_are_equilibria(payoffs, result)


def test_pure_coordination_has_an_equilibrium_for_every_set_of_actions():
    result = nash(Game([np.eye(9)] * 2))
    assert len(profiles(result)) == len(result.components) == 2**9 - 1


def test_a_game_with_more_actions_than_a_word_has_bits():
    steps = np.arange(70)
    guesses = [-(steps**2), -((69 - steps) ** 2)]  # Each column is best against some mixture.
    payoffs = np.array([np.random.default_rng(6).integers(0, 99, (2, 70)), guesses])
    result = nash(Game(payoffs))
    assert result.complete
    assert result == nash(Game(payoffs), method="support-enumeration", budget=60)


@pytest.mark.parametrize("dtype", [np.int8, np.uint64, np.int64, np.float16, np.float32, float])
def test_the_extremes_of_each_number_type(dtype):
    info = np.iinfo(dtype) if np.issubdtype(dtype, np.integer) else np.finfo(dtype)
    small = getattr(info, "smallest_subnormal", 1)
    payoffs = np.array([[[info.max, 0], [info.min, small]], [[0, 3], [info.max, small]]], dtype)
    written = [[[F(str(x)) for x in row] for row in own] for own in payoffs]
    assert profiles(nash(Game(payoffs))) == extreme_equilibria(written)


@pytest.mark.parametrize("compiled", [False, True])
def test_every_double_is_read_as_its_shortest_decimal(compiled):
    doubles = np.random.default_rng(12).integers(-(2**63), 2**63, 3000).view(float)
    edges = [0.0, -0.0, 5e-324, 1e22, 1e23, 9999999999999998.0, 1e16, -1e-4, 1.2345678901234567e-4]
    payoffs = np.append(doubles[np.isfinite(doubles)][:2991], edges).reshape(-1, 2, 2, 3)
    digits, units = integer_payoffs(payoffs, compiled=compiled)
    shifts, scales = (own.reshape(-1, 2) for own in units())
    for place in np.ndindex(payoffs.shape):
        whole = as_int(digits[place].tolist())
        assert whole >= 1
        assert F(whole + shifts[place[:2]], scales[place[:2]]) == F(str(payoffs[place]))


def test_components_and_maximal_subsets_of_a_degenerate_game():
    # The second player is indifferent, so the equilibria are the first's best-response curve.
    result = nash(Game([np.eye(2), np.zeros((2, 2))]))
    top, bottom, even = (1, 0), (0, 1), (F(1, 2), F(1, 2))
    assert result.components == ((0, 1, 2, 3),)
    assert {tuple(map(frozenset, subset.strategies)) for subset in result.maximal_subsets} == {
        (frozenset([top]), frozenset([top, even])),
        (frozenset([top, bottom]), frozenset([even])),
        (frozenset([bottom]), frozenset([bottom, even])),
    }


def test_maximal_subsets_agree_with_brute_force():
    rng = np.random.default_rng(7)
    for _ in range(25):
        result = nash(Game(rng.integers(0, 2, (2, 3, 4))))
        pairs = profiles(result)
        xs, ys = map(set, zip(*pairs, strict=True))
        expected = set()
        for size in range(1, len(xs) + 1):
            for some in itertools.combinations(xs, size):
                if shared := frozenset(y for y in ys if all((x, y) in pairs for x in some)):
                    closed = frozenset(x for x in xs if all((x, y) in pairs for y in shared))
                    expected.add((closed, shared))
        found = [tuple(map(frozenset, subset.strategies)) for subset in result.maximal_subsets]
        assert len(found) == len(expected)
        assert set(found) == expected


def test_an_incomplete_list_claims_no_components():
    result = nash(BATTLE, method="lemke-howson")
    assert (result.complete, result.components, result.maximal_subsets) == (False, None, None)


def test_one_player_has_a_simplex_of_best_actions():
    result = nash(Game([[3, 1, 3, 9]], legal=[[True, True, True, False]]))
    assert profiles(result) == {((1, 0, 0, 0),), ((0, 0, 1, 0),)}
    assert result.components == ((0, 1),)
    assert len(result.maximal_subsets) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_lemke_howson_ends_at_an_extreme_equilibrium_from_every_label(kind):
    rng = np.random.default_rng(8)
    for shape in [(1, 2), (3, 3), (4, 5), (5, 4)]:
        game = Game(random_payoffs(kind, shape, rng))
        every = set(nash(game))
        for label in range(sum(shape)):
            assert set(nash(game, method="lemke-howson", label=label)) <= every


def test_lemke_howson_follows_its_label():
    ends = [nash(BATTLE, method="lemke-howson", label=k)[0].payoffs for k in range(4)]
    assert ends == [(3, 2), (2, 3), (3, 2), (2, 3)]


def test_minimax():
    own = np.array([[2, -1], [-1, 1]])
    (found,) = nash(Game([own, 5 - own]), method="minimax")
    assert found.strategies == ((F(2, 5), F(3, 5)),) * 2
    assert found.payoffs == (F(1, 5), F(24, 5))
    with pytest.raises(InputError, match=r"sum to 5 at \('opera', 'opera'\) and to 0"):
        nash(BATTLE, method="minimax")


@pytest.mark.parametrize("method", ["auto", "support-enumeration", "lemke-howson"])
def test_past_the_budget_there_is_still_an_equilibrium(method):
    result = nash(Game(zero_sum(20)), method=method, budget=0)
    assert not result.complete
    assert "time budget" in result.reason
    assert_all_are_equilibria(zero_sum(20), result)


def test_past_the_memory_limit_there_is_still_an_equilibrium(monkeypatch):
    monkeypatch.setattr(vertex_enumeration, "_CAPACITIES", (2**8, 2**10, 2**12))
    result = nash(Game(zero_sum(12)))
    assert not result.complete
    assert "memory" in result.reason
    assert_all_are_equilibria(zero_sum(12), result)


def test_a_game_too_large_to_enumerate_gets_one_exact_equilibrium():
    result = nash(Game(zero_sum(40)))
    assert "too many" in result.reason
    assert_all_are_equilibria(zero_sum(40), result)


def test_ctrl_c_stops_the_kernel(monkeypatch):
    spaces, make = [], vertex_enumeration.workspace

    def interrupt_the_long_run(digits, room):
        spaces.append(make(digits, room))
        if room == vertex_enumeration._CAPACITIES[-1]:
            threading.Timer(0.05, _thread.interrupt_main).start()
        return spaces[-1]

    monkeypatch.setattr(vertex_enumeration, "workspace", interrupt_the_long_run)
    with pytest.raises(KeyboardInterrupt):
        nash(Game(zero_sum(24)), budget=np.inf)
    assert spaces[-1].cones.stop[0] == 1
    assert spaces[-1].first_rays.used[0] < len(spaces[-1].first_rays.cobasis) / 2


def test_a_table_honours_legal_actions():
    rng = np.random.default_rng(9)
    q = rng.integers(0, 3, (40, 2, 4, 3)) / 10
    legal = [rng.random((40, count)) < 0.6 for count in (4, 3)]
    for mask in legal:
        mask[np.arange(40), rng.integers(0, mask.shape[1], 40)] = True
    games = StageGames(q, legal)
    for game, result in zip(games, nash(games), strict=True):
        rows, columns = game.legal_actions
        assert result == nash(game)
        assert extreme_equilibria(game.payoffs[:, rows][:, :, columns]) == {
            (tuple(x[k] for k in rows), tuple(y[k] for k in columns)) for x, y in profiles(result)
        }


def test_states_that_outgrow_a_batch_are_solved_alone(monkeypatch):
    games = StageGames(np.random.default_rng(10).integers(0, 4, (30, 2, 7, 7)))
    expected = list(nash(games))
    monkeypatch.setattr(vertex_enumeration, "_CAPACITIES", (2**10, 2**18))
    results = nash(games)
    assert 0 < len(results._singles) < len(games)
    assert list(results) == expected
    assert results.counts.tolist() == list(map(len, expected))


def test_a_sparse_table_is_expanded_in_parts_on_any_number_of_threads(monkeypatch):
    rng, states, expanded = np.random.default_rng(11), 1500, []

    class Watched(PlayedCells):
        def payoffs_of(self, part):
            expanded.append(len(np.arange(states)[part]))
            return super().payoffs_of(part)

    cells = rng.integers(0, 9, states), rng.normal(size=(states, 2)), np.ones(states, int)
    store = Watched((3, 3), np.arange(states + 1), *cells)
    games = StageGames.from_store(store, None, ("A", "B"), (("x", "y", "z"),) * 2)
    answers = []
    for threads in "12":
        monkeypatch.setenv("GAMETOOLS_THREADS", threads)
        answers.append(list(nash(games)))
    assert answers[0] == answers[1]
    assert max(expanded) < states
    assert nash(games)[-1] == nash(games[states - 1])


@pytest.mark.parametrize("shape", [(3,), (2, 2, 2), (2, 24)])
def test_tables_that_are_not_batched_match_their_games(shape):
    games = StageGames(np.random.default_rng(13).normal(size=(3, len(shape), *shape)))
    results = nash(games)
    assert list(results) == [nash(game) for game in games]
    assert results.complete.all()
    assert [len(result.maximal_subsets) for result in results] == results.counts.tolist()


@pytest.mark.parametrize("shape", [(2, 2), (2, 2, 2)])
def test_a_table_too_slow_for_its_budget_is_refused_early(shape, monkeypatch, plain):
    monkeypatch.setenv("GAMETOOLS_THREADS", "1")
    clock = itertools.count(step=10)
    monkeypatch.setattr(budget, "working_clock", lambda: next(clock))
    games = StageGames(np.add.outer(np.arange(10**5), np.indices(shape)))
    with pytest.raises(InputError, match=r"would take about .* past its table_budget of 600 s"):
        nash(games)
    assert next(clock) < 300
    assert len(nash(games.take(slice(3)), budget=np.inf, table_budget=np.inf)) == 3


def test_a_state_that_needs_more_than_a_brief_try_gets_its_whole_budget(monkeypatch):
    monkeypatch.setattr(table, "_THREAD_SECONDS", 0)
    results = nash(StageGames([BATTLE.payoffs] * 3), method="support-enumeration")
    assert list(results) == [nash(BATTLE)] * 3


def test_a_table_of_results_is_a_sequence():
    results = nash(StageGames([BATTLE.payoffs, np.zeros((2, 2, 2), int)]))
    assert [len(result) for result in results[::-1]] == [4, 3]
    assert results.to_pandas().groupby("state").size().tolist() == [8, 8]
    assert "7 in all" in repr(results)
    with pytest.raises(IndexError):
        results[2]
    assert len(nash(StageGames(np.zeros((0, 2, 2, 2)))).to_pandas()) == 0


def test_results_print_and_convert():
    result = nash(BATTLE)
    assert "opera: 3/5, match: 2/5" in repr(result)
    mixed = result.to_pandas().query("equilibrium == 2 and player == 'Player 2'")
    assert mixed.probability.tolist() == [F(2, 5), F(3, 5)]
    assert "There may be more: why." in repr(NashResult(result.equilibria, False, "why"))
    hostile = nash(Game([[1]], actions=[["<b>\x1b"]]))
    assert "<b>" not in hostile._repr_html_()
    assert "\x1b" not in repr(hostile)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (BATTLE, {"method": "lemke"}, "Unknown method"),
        (BATTLE, {"budget": -1}, "budget"),
        (BATTLE, {"budget": np.nan}, "budget"),
        (BATTLE, {"label": 1}, "only for"),
        (BATTLE, {"method": "lemke-howson", "label": 4}, "from 0 to 3"),
        (Game(np.zeros((3, 2, 2, 2))), {"method": "minimax"}, "two players, not 3"),
        (BATTLE.payoffs, {}, "Expected a Game"),
    ],
)
def test_bad_requests_are_refused(x, options, message):
    with pytest.raises(InputError, match=message):
        nash(x, **options)


def test_one_small_game_needs_no_compiler():
    code = (
        "import sys, numpy as np, gametools as gt;"
        "assert gt.nash(gt.Game(np.random.default_rng(0).random((2, 6, 6)))).complete;"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
