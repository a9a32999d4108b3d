from fractions import Fraction

import numpy as np
import pytest
from bimatrix_oracle import HARD
from scipy.optimize import linprog

from gametools import Game, iterated_dominance, nash
from gametools.exact import as_integers
from gametools.solvers.numerics import simplex


def against_a_bystander(rows):
    return Game([rows, np.zeros(np.shape(rows), int)])


def test_removals_follow_one_another():
    payoffs = [[[1, 1, 0], [0, 0, 2]], [[0, 2, 1], [3, 1, 0]]]
    result = iterated_dominance(
        Game(payoffs, players=["A", "B"], actions=[list("UD"), list("LMR")])
    )
    assert result.solved
    assert result.reduced.actions == (("U",), ("M",))
    assert result.to_pandas().values.tolist() == [
        [1, "B", "R", "M"],
        [2, "A", "D", "U"],
        [3, "B", "L", "M"],
    ]


def test_weak_dominance_keeps_equal_actions():
    game = against_a_bystander([[1, 1], [1, 0], [1, 1]])
    assert iterated_dominance(game).kept[0] == (0, 1, 2)
    assert iterated_dominance(game, weak=True, mixed=True).kept[0] == (0, 2)


@pytest.mark.parametrize(("margin", "removals"), [(-1, 1), (0, 0), (1, 0)])
def test_a_mixture_dominates_by_any_margin(margin, removals):
    level = 1 + Fraction(margin, 10**40)
    game = against_a_bystander([[2, 0], [0, 2], [level, level]])
    assert not iterated_dominance(game, weak=True).removed
    assert len(iterated_dominance(game, mixed=True).removed) == removals
    assert len(iterated_dominance(game, mixed=True, weak=True).removed) == removals


@pytest.mark.parametrize("weak", [False, True])
def test_undominated_actions_are_the_best_responses_to_some_belief(weak):
    """Pearce's lemma. For weak dominance the belief must give every column some weight."""
    rng = np.random.default_rng(0)
    for _ in range(25):
        rows = rng.integers(0, 5, (5, 3))
        result = iterated_dominance(against_a_bystander(rows), weak=weak, mixed=True)
        for action, row in enumerate(rows):
            belief = linprog([0] * 3, rows - row, [0] * 5, [[1] * 3], [1], bounds=(weak * 1e-3, 1))
            assert belief.success == (action in result.kept[0])
        for step in result.removed:
            lead = sum(p * rows[k].astype(object) for k, p in step.by.items()) - rows[step.action]
            assert sum(step.by.values()) == 1
            assert (min(lead) >= 0 and max(lead) > 0) if weak else min(lead) > 0


@pytest.mark.parametrize("weak", [False, True])
def test_rows_that_part_only_in_late_columns(weak):
    rng = np.random.default_rng(2)
    rows = np.hstack([np.arange(30)[:, None] // 2 + np.zeros(40), rng.integers(0, 4, (30, 4))])
    removed = iterated_dominance(against_a_bystander(rows), weak=weak).removed
    leads = rows - rows[:, None]
    beats = (leads.min(axis=2) >= 0) & leads.any(axis=2) if weak else leads.min(axis=2) > 0
    expected = {row: {own.argmax(): 1} for row, own in enumerate(beats) if own.any()}
    assert {step.action: step.by for step in removed} == expected


@pytest.mark.parametrize("kind", HARD)
def test_a_search_in_doubles_reaches_the_optimum_of_exact_pivots(kind, plain, monkeypatch):
    matrix = as_integers(HARD[kind](np.random.default_rng(3), (6, 7)))[0]
    matrix, costs, bounds = matrix - matrix.min() + 1, np.arange(1, 8), np.array([1, 1, 2] * 2)
    best = simplex.maximise(costs, matrix, bounds)
    monkeypatch.setattr(simplex, "_FEW_ENTRIES", 0)
    if kind == "small whole":
        monkeypatch.setattr(simplex, "_by_exact_pivots", None)
    found = simplex.maximise(costs, matrix, bounds)
    assert costs @ found == costs @ best and min(found) >= 0 and (matrix @ found <= bounds).all()


def test_strict_dominance_removes_no_equilibrium():
    rng = np.random.default_rng(1)
    for _ in range(20):
        game = Game(rng.integers(0, 6, (2, 4, 3)))
        kept = iterated_dominance(game, mixed=True).kept
        assert all(set(e.supports[k]) <= set(kept[k]) for e in nash(game) for k in range(2))


def test_illegal_actions_neither_dominate_nor_rescue():
    payoffs = [[[9, 9], [1, 0], [0, 5]], np.zeros((3, 2), int).tolist()]
    game = Game(payoffs, legal=[[False, True, True], [True, False]])
    assert iterated_dominance(game).kept == ((1,), (0,))
