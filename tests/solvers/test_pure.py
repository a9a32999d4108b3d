from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from pure_oracle import SHAPES, brute_force, random_legal, sparse_games

import gametools as gt
from gametools.games.stores import PlayedCells, StackedRows
from gametools.solvers.pure import batches
from gametools.solvers.pure.tolerance import exceeds

SOLVERS = {
    "pure_nash": gt.pure_nash,
    "strict": partial(gt.pure_nash, strict=True),
    "pareto": gt.pareto,
    "coope": gt.coope,
}
# Ways to spell small whole numbers, each with a tolerance that some gaps equal exactly.
SPELLINGS = {
    "int8": (lambda n: (n * 40).astype(np.int8), 40),
    "int, fractional tol": (lambda n: n, 1.5),
    "past 2**53": (lambda n: n + 2**62, 1),
    "uint64": (lambda n: (n + 3).astype(np.uint64) + np.uint64(2**64 - 8), 1),
    "past floats": (lambda n: n.astype(object) + 10**400, 1),
    "thirds": (lambda n: n.astype(object) * Fraction(1, 3), Fraction(1, 3)),
    "tenths": (lambda n: (n + 4) / 10, 0.1),
    "float32": (lambda n: ((n + 4) / 10).astype(np.float32), 0.1),
    "float16": (lambda n: ((n + 4) / 10).astype(np.float16), np.float32(0.1)),
    "17 digits": (lambda n: (n + 4) * 0.1, 0.1),
    "near overflow": (lambda n: n * 5e307, 1e308),
    "subnormal": (lambda n: n * 5e-324, 1e-323),
}


def assert_right(games, tol):
    truths = [brute_force(game, tol) for game in games]
    for name, solver in SOLVERS.items():
        assert np.array_equal(solver(games, tol), [truth[name] for truth in truths]), name


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_kind_of_number_gets_the_exact_answer(spelling):
    spell, tol = SPELLINGS[spelling]
    rng = np.random.default_rng(0)
    for shape in SHAPES[:-1]:
        q = spell(rng.integers(-3, 4, (3, len(shape), *shape)))
        for legal in (None, random_legal(rng, 3, shape)):
            assert_right(gt.StageGames(q, legal), 0)
            assert_right(gt.StageGames(q, legal), tol)


@pytest.mark.parametrize("shape", SHAPES)
def test_compiled_blocks_on_threads_match_brute_force(shape, always_compiled, monkeypatch):
    monkeypatch.setattr(batches, "_BLOCK_PAYOFFS", 100)
    monkeypatch.setenv("GAMETOOLS_THREADS", "2")
    rng = np.random.default_rng(1)
    assert_right(sparse_games(rng, 8, shape), 0)
    assert_right(sparse_games(rng, 8, shape, masked=True), 0.1)


@pytest.mark.parametrize("shape", [(3, 130), (130, 3), (2, 3, 140)])
@pytest.mark.parametrize("tol", [0, 1])
def test_long_lines(shape, tol, always_compiled):
    q = np.random.default_rng(3).integers(0, 4, (3, len(shape), *shape))
    near = [q[:, k] >= q[:, k].max(axis=1 + k, keepdims=True) - tol for k in range(len(shape))]
    assert np.array_equal(gt.pure_nash(gt.StageGames(q), tol), np.all(near, axis=0))


def test_stacked_rows():
    rng = np.random.default_rng(2)
    q = rng.integers(0, 3, (3, 2, 2, 3)).astype(float)
    store = StackedRows(rng.integers(0, 3, (6, 2)), q, np.ones(q.shape, int), np.ones(6, int))
    names = gt.Game(q[0])
    assert_right(gt.StageGames.from_store(store, None, names.players, names.actions), 0)


def test_the_prisoners_dilemma():
    game = gt.Game([[[3, 0], [5, 1]], [[3, 5], [0, 1]]])
    assert gt.pure_nash(game).tolist() == [[False, False], [False, True]]
    assert gt.pareto(game).tolist() == [[True, True], [True, False]]
    assert not gt.coope(game).any()
    assert gt.coope(game, tol=2).tolist() == [[True, False], [False, False]]


def test_a_gain_lost_in_the_rounding_of_welfare_still_dominates():
    game = gt.Game([[[1e30, 1e30, 1e30]], [[1.0, 3.0, 2.0]]])
    assert gt.pareto(game).tolist() == [[False, True, False]]


@pytest.mark.parametrize("shape", [(4,), (9,), (3, 8), (7, 13), (5, 4, 2), (2, 3, 5), (6, 1, 4)])
def test_lines_of_any_length_and_spacing_fit_the_vector_steps(shape, always_compiled):
    payoffs = np.random.default_rng(2).integers(0, 4, (20, len(shape), *shape)) / 2
    best = [payoffs[:, k] == payoffs[:, k].max(k + 1, keepdims=True) for k in range(len(shape))]
    assert np.array_equal(gt.pure_nash(gt.StageGames(payoffs)), np.all(best, axis=0))


@pytest.mark.parametrize("shape", [(1100,), (40, 30), (11, 11, 11), (6, 6, 6, 6)])
@pytest.mark.parametrize("tol", [0, 2])
def test_pareto_in_a_big_game_with_a_wide_frontier(shape, tol, always_compiled):
    rng = np.random.default_rng(3)
    payoffs = rng.integers(0, 60, (len(shape), *shape))
    payoffs[-1] = rng.integers(0, 5, shape) - payoffs[:-1].sum(axis=0)
    game = gt.Game(payoffs, legal=[np.arange(count) != 1 for count in shape])
    points = payoffs[:, game.legal_cells].T
    gains = points[:, None] - points
    dominated = ((gains.min(axis=2) >= 0) & (gains.max(axis=2) > tol)).any(axis=0)
    assert np.array_equal(gt.pareto(game, tol)[game.legal_cells], ~dominated)


def test_exceeds_reads_floats_as_decimals():
    first, second = np.array([0.4, 0.1 + 0.2, 0.3, 1e308]), np.array([0.3, 0.2, 0.4, -1e308])
    assert exceeds(first, second, Fraction(1, 10)).tolist() == [False, True, False, True]


def test_a_table_with_no_states():
    for solver in SOLVERS.values():
        assert solver(gt.StageGames(np.zeros((0, 2, 3, 4)))).shape == (0, 3, 4)


@pytest.mark.parametrize("tol", [-1, np.nan, np.inf, "0.1", None, True, [0], 1j, 10**400])
def test_a_bad_tolerance_is_refused(tol):
    with pytest.raises(gt.InputError, match="tol must"):
        gt.pure_nash(gt.Game([[1, 2]]), tol)


def test_a_mask_too_large_for_memory_is_refused():
    none = np.zeros(0, int)
    store = PlayedCells((1000, 1000), np.zeros(10**5 + 1, int), none, np.zeros((0, 2)), none)
    with pytest.raises(gt.InputError, match=r"93\.1 GiB"):
        gt.coope(gt.StageGames.from_store(store, None, ("a", "b"), ((), ())))
