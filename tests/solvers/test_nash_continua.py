"""Tied games of three or more players: what each support holds."""

import itertools
import json
import math
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq, fmpq_poly
from typer.testing import CliRunner

from gametools import Game, InputError, StageGames, nash, pure_nash, regret, write_game
from gametools.cli.app import app
from gametools.solvers.nash.budget import Budget
from gametools.solvers.nash.many_player import exact_supports, search
from gametools.solvers.nash.many_player.algebraic import positive_roots
from gametools.solvers.nash.many_player.linear_relaxation import is_refuted
from tests.solvers.test_nash_many_player import from_advantages, generic, with_roots_at

pytestmark = pytest.mark.usefixtures("always_compiled")

FULL = ((0, 1),) * 3
HALF = Fraction(1, 2)


def subsets(count):
    return [own for k in range(count) for own in itertools.combinations(range(count), k + 1)]


def carriers(result):
    return {point.supports for point in result.continua}


def on(supports, equilibria):
    return [[own[1] for own in e.strategies] for e in equilibria if e.supports == supports]


def tied(shape, rng):
    """Few distinct payoffs: each player's own, or shared and half untried, as when learned."""
    if rng.random() < 0.5:
        return rng.integers(0, 3, (len(shape), *shape))
    return np.array([rng.integers(1, 4, shape) * (rng.random(shape) < 0.5)] * len(shape))


def grid_equilibria(payoffs, steps):
    """By support, every equilibrium of three players whose chances are multiples of 1 / steps."""
    grids = [
        np.array([x for x in itertools.product(range(steps + 1), repeat=k) if sum(x) == steps])
        for k in payoffs.shape[1:]
    ]
    holds = np.ones(list(map(len, grids)), bool)
    for player, own in enumerate(payoffs):
        first, second = (grid for k, grid in enumerate(grids) if k != player)
        values = first @ np.moveaxis(own, player, 0) @ second.T
        is_best = np.tensordot(grids[player], values, 1) == steps * values.max(axis=0)
        holds &= np.moveaxis(is_best, 0, player)
    found = {}
    for places in np.argwhere(holds):
        point = [grid[place].tolist() for grid, place in zip(grids, places, strict=True)]
        supports = tuple(tuple(k for k, x in enumerate(own) if x) for own in point)
        found.setdefault(supports, []).append(point)
    return found


@pytest.mark.parametrize(("shape", "steps", "games"), [((2, 2, 2), 24, 120), ((3, 3, 3), 6, 25)])
def test_every_equilibrium_on_a_grid_is_listed_or_on_a_continuum(shape, steps, games):
    rng, settled = np.random.default_rng(0), 0
    for _ in range(games):
        game = Game(payoffs := tied(shape, rng))
        result, grid = nash(game, budget=math.inf), grid_equilibria(payoffs, steps)
        settled += result.settled
        listed = [[[x * steps for x in own] for own in e.strategies] for e in result]
        for supports in grid.keys() - carriers(result) - set(result.undecided):
            assert all(point in listed for point in grid[supports])
        for found in (*result, *result.continua):
            exact = isinstance(found.regret, Fraction)
            assert regret(game, found).largest <= (0 if exact else 1e-14)
        for supports in carriers(result) if shape == (2, 2, 2) else ():
            # A fine enough grid meets each of these continua twice.
            assert (
                len(grid.get(supports, ())) > 1 or len(grid_equilibria(payoffs, 120)[supports]) > 1
            )
        assert result.complete == (result.settled and not result.continua)
    assert settled >= 0.9 * games


def test_with_a_bystander_each_support_is_as_the_two_player_solver_has_it():
    rng, counts = np.random.default_rng(1), []
    for _ in range(40):
        pair = rng.integers(0, 3, (2, 4, 4))
        result, exact = nash(Game(np.array([*pair, pair[0]])[..., None])), nash(Game(pair))
        expected = set()
        for subset in exact.maximal_subsets:
            for count in range(2, len(subset.members) + 1):
                for chosen in itertools.combinations(subset.members, count):
                    sides = zip(*(exact[k].supports for k in chosen), strict=True)
                    expected.add(tuple(tuple(sorted(set().union(*own))) for own in sides))
        assert result.settled
        assert {supports[:2] for supports in carriers(result)} == expected
        alone = {e.strategies for e in exact if e.supports not in expected}
        assert {e.strategies[:2] for e in result if e.supports[:2] not in expected} == alone
        counts.append(len(expected))
    assert sum(counts) > 100


@pytest.mark.parametrize("shape", [(3, 3, 3), (2, 2, 2, 2)])
def test_the_order_of_players_and_actions_changes_no_verdict(shape):
    rng = np.random.default_rng(2)
    for _ in range(10):
        payoffs = tied(shape, rng)
        mirrored = np.array([own.T for own in np.flip(payoffs)])
        first, second = nash(Game(payoffs)), nash(Game(mirrored))

        def back(supports):
            return tuple(tuple(shape[0] - 1 - k for k in own[::-1]) for own in supports[::-1])

        unknown = {*first.undecided, *map(back, second.undecided)}
        assert carriers(first) - unknown == set(map(back, carriers(second))) - unknown
        unknown |= carriers(first)
        ours = sorted(e.supports for e in first if e.supports not in unknown)
        assert ours == sorted(own for e in second if (own := back(e.supports)) not in unknown)


def test_exact_arithmetic_agrees_with_the_search_in_floats_on_generic_games():
    irrational = 0
    for seed in range(12):
        game = Game(generic((2, 3, 3), seed) // 10**5)
        result, exact = nash(game), exact_supports.ExactGame(game)
        for supports in itertools.product(*map(subsets, game.shape)):
            known = sorted(e.strategies for e in result if e.supports == supports)
            if sum(map(len, supports)) > 3:
                assert not (known and is_refuted(exact.payoffs, supports, Budget(60)))
                verdict = exact.settle(supports, 400, Budget(60))
                assert verdict.decided
                assert verdict.continuum is None
                found = sorted(e.strategies for e in verdict.equilibria)
                for ours, theirs in zip(found, known, strict=True):
                    assert sum(ours, ()) == pytest.approx(sum(theirs, ()), abs=1e-12)
                irrational += sum(isinstance(e.regret, float) for e in verdict.equilibria)
    assert irrational > 2


def test_a_line_of_equilibria_gets_an_exact_point():
    game = from_advantages(lambda x, y, z: y - z, lambda x, y, z: z - x, lambda x, y, z: x - y)
    result = nash(game)
    ((x, y, z),) = on(FULL, result.continua)
    assert x == y == z
    assert (result.complete, result.settled) == (False, True)


def test_a_continuum_with_no_rational_point_is_found():
    # The first player's three actions tie only where y = z and 2yz = 1. The others never care.
    payoffs = np.zeros((3, 3, 2, 2), int)
    payoffs[0, 1], payoffs[0, 2] = [[-1, -1], [-1, 1]], [[0, -1], [1, 0]]
    (point,) = (e for e in nash(Game(payoffs)).continua if e.supports == ((0, 1, 2), *FULL[1:]))
    assert [own[1] for own in point.strategies[1:]] == pytest.approx([0.5**0.5] * 2, abs=1e-15)


@pytest.mark.parametrize("exponent", [2, 8, 12, 16, 30, 100])
def test_a_double_root_is_told_from_two_close_ones_and_from_none(exponent):
    gap = Fraction(1, 10 ** (exponent // 2))
    for square, roots in ((gap**2, [HALF - gap, HALF + gap]), (0, [HALF]), (-(gap**2), [])):
        result = nash(with_roots_at(square))
        assert result.settled
        assert FULL not in carriers(result)
        assert sorted(x for x, _, _ in on(FULL, result)) == pytest.approx(roots, abs=1e-8)


def test_a_tie_broken_in_the_last_digit_is_no_continuum():
    tiny = Fraction(1, 10**30)
    game = from_advantages(
        lambda x, y, z: y - z + tiny, lambda x, y, z: z - x, lambda x, y, z: x - y
    )
    result = nash(game)
    assert result.settled
    assert not on(FULL, (*result, *result.continua))


def test_continua_use_the_games_own_numbers_for_actions():
    result = nash(Game(np.zeros((3, 3, 2, 2)), legal=[[False, True, True], [True] * 2, [True] * 2]))
    assert len(result.continua) == 3**3 - 2**3
    assert result.continua[-1].strategies[0] == (0, HALF, HALF)


def test_an_undecided_support_is_named_safely(monkeypatch):
    monkeypatch.setattr(search, "_STEPS_PER_SUPPORT", 0)
    small = from_advantages(lambda x, y, z: y - z, lambda x, y, z: z - x, lambda x, y, z: x - y)
    payoffs = np.concatenate([small.payoffs[:, :1] - 9, small.payoffs], axis=1)
    result = nash(Game(payoffs, actions=[["bad", "\x1b[2J", "c"], ["d", "e"], ["f", "g"]]))
    assert not result.settled
    assert result.undecided[-1] == ((1, 2), (0, 1), (0, 1))
    assert "c} x {d, e} x {f, g}" in repr(result)
    assert "\x1b" not in repr(result)


def test_a_search_that_stops_says_which_supports_are_left(monkeypatch):
    game = Game(np.zeros((3, 3, 3, 3)))
    assert "0 s ran out before all supports of 4 or more" in nash(game, budget=0).reason
    monkeypatch.setattr(search, "_MOST_CONTINUA", 100)
    result = nash(game)
    assert (len(result.continua), result.settled) == (100, False)
    assert "supports of 5 or more" in result.reason


@pytest.mark.usefixtures("stopped_clock")
def test_a_table_is_settled_in_full_unless_asked_not_to():
    games = StageGames([np.zeros((3, 3, 3, 3)), generic((3, 3, 3), 0)])
    quick, whole = nash(games, settle=False), nash(games, settle=True)
    assert list(nash(games)) == list(whole)
    assert quick.settled.tolist() == quick.complete.tolist() == [False, True]
    assert "settle=True" in quick[0].reason
    assert whole.settled.all()
    assert len(whole[0].continua) == 7**3 - 3**3
    with pytest.raises(InputError, match="settle must be"):
        nash(games, settle="yes")


def test_the_linear_programme_refutes_only_supports_with_no_equilibrium():
    rng, refuted = np.random.default_rng(4), 0
    for _ in range(8):
        payoffs = tied((3, 3, 3), rng)
        whole, budget = payoffs.astype(object), Budget(math.inf)
        assert not any(
            is_refuted(whole, own, budget)
            for own in grid_equilibria(payoffs, 6)
            if not pure_nash(Game(payoffs))[np.ix_(*own)].all()
        )
        refuted += is_refuted(whole, ((0, 1, 2),) * 3, budget)
    assert refuted


def test_positive_roots_are_isolated_in_order():
    tiny = fmpq(1, 10**40)
    polynomials = [[-2, 0, 1], [-2 - tiny, 0, 1], [1, -3, 0, 1], [-7, 5], [1, 0, 1], [3, 1]]
    roots = positive_roots(list(map(fmpq_poly, polynomials)))
    cubic = [2 * math.cos(k * math.pi / 9) for k in (4, 2)]
    found = [float(root.estimate(fmpq_poly([0, 1]))) for root in roots]
    assert found == pytest.approx([cubic[0], 1.4, 2**0.5, 2**0.5, cubic[1]], abs=1e-15)
    assert [root.sign(fmpq_poly([-2, 0, 1])) for root in roots] == [-1, -1, 0, 1, 1]


def test_the_command_prints_continua_and_gives_them_as_json(tmp_path):
    write_game(Game(np.zeros((3, 2, 2, 2))), path := tmp_path / "g.json")
    text, data = (
        CliRunner().invoke(app, ["solve", str(path), *more], catch_exceptions=False).stdout
        for more in (["--most", "2"], ["--json"])
    )
    assert "a continuum on 19 supports. Every support is settled." in " ".join(text.split())
    assert "the 2 largest of those 19 supports" in text
    data = json.loads(data)
    assert (data["complete"], data["settled"], data["undecided"]) == (False, True, [])
    assert data["continua"][-1]["strategies"] == [["1/2", "1/2"]] * 3
