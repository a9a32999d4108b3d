"""Whatever doubles decide, whole numbers decide alike."""

from decimal import Decimal
from fractions import Fraction as F

import numpy as np
import pytest
from bimatrix_oracle import HARD, exact, extreme_equilibria

from gametools import Game, StageGames, nash
from gametools.solvers.nash.two_player import double_description, extreme_pairs, vertex_enumeration
from gametools.solvers.nash.two_player.float_slacks import UNDECIDED
from gametools.solvers.numerics.decimals import shortest_decimals


@pytest.mark.parametrize("kind", HARD)
def test_the_filter_changes_no_answer(kind, always_compiled, monkeypatch):
    rng = np.random.default_rng(0)
    tables = [StageGames(HARD[kind](rng, shape)) for shape in [(40, 2, 4, 5), (4, 2, 8, 8)]]
    filtered = [list(nash(games)) for games in tables]
    monkeypatch.setattr(extreme_pairs, "ROUNDING", 2.0)  # Then no bound is tight enough to use.
    monkeypatch.setattr(vertex_enumeration, "_reused_workspace", extreme_pairs.workspace)
    assert filtered == [list(nash(games)) for games in tables]
    assert filtered[0][:3] == list(nash(tables[0].take(slice(3)), method="support-enumeration"))


@pytest.mark.parametrize("kind", HARD)
def test_each_slack_is_within_its_bound(kind, plain, monkeypatch):
    """Every sign is left to whole numbers here, and they check each bound and claim on the way."""
    float_sign, checked = double_description.float_sign, []

    def check(cones, rays, ray, actions, reply):
        address, words = (
            double_description.address_of(cones, rays, ray, actions),
            cones.numbers.words,
        )

        def number(at):
            return sum(int(words[at + 1 + k]) << 62 * k for k in range(words[at]))

        slack, total, entry = number(address + 1), 0, cones.numbers.end(address + 1)
        while entry < address + words[address]:
            slack -= number(cones.payoffs[reply, words[entry]]) * number(entry + 1)
            total, entry = total + number(entry + 1), cones.numbers.end(entry + 1)
        value, error = map(F, cones.slacks[rays.first_slack[ray] + reply])
        assert abs(F(slack, total << int(cones.payoff_bits[0])) - value) <= error
        checked.append(float_sign(cones, rays, ray, actions, reply))
        assert checked[-1] in (UNDECIDED, (slack > 0) - (slack < 0))
        return UNDECIDED

    monkeypatch.setattr(double_description, "float_sign", check)
    rng = np.random.default_rng(1)
    payoffs, size = HARD[kind](rng, (2, 4, 4)), 4 if kind == "every scale" else 6  # It is slow.
    with np.errstate(all="raise"):
        found = nash(StageGames([payoffs]))[0]
        nash(StageGames(np.errstate(all="ignore")(HARD[kind])(rng, (1, 2, size, size))))
    assert {each.strategies for each in found} == extreme_equilibria(payoffs)
    assert set(checked) - {UNDECIDED}


def test_doubles_decide_every_sign_of_a_generic_game(plain, monkeypatch):
    monkeypatch.setattr(double_description, "exact_sign", None)
    assert nash(Game(np.random.default_rng(2).random((2, 8, 8)))).complete


def test_the_kernel_finds_the_decimals_that_python_prints():
    rng = np.random.default_rng(3)
    short = rng.integers(-(10**6), 10**6, 5000) / 10.0 ** rng.integers(0, 14, 5000)
    round_ones = np.concatenate([2.0 ** np.arange(-40, 60), 10.0 ** np.arange(-12, 18)])
    values = np.concatenate(
        [
            rng.normal(size=20_000) * 10.0 ** rng.integers(-11, 17, 20_000),
            rng.integers(2**48, 2**53, 5000) / 2.0 ** rng.integers(1, 12, 5000),  # Many ties.
            *(np.nextafter(own, way) for own in (short, round_ones) for way in (0, own, np.inf)),
        ]
    )
    mantissas, places = (part.tolist() for part in shortest_decimals(values, compiled=True))
    found = [Decimal(mantissa).scaleb(-k) for mantissa, k in zip(mantissas, places, strict=True)]
    assert found == [Decimal(repr(value)) for value in values.tolist()]


@pytest.mark.parametrize("kind", HARD)
def test_arrays_follow_the_lists(kind, always_compiled):
    rng = np.random.default_rng(4)
    q, repeats = HARD[kind](rng, (30, 2, 4, 5)), rng.integers(0, 30, 50)
    legal = [np.ones((50, 4), bool), rng.random((50, 5)) < [1, 1, 1, 1, 0.7]]
    games = StageGames(q[repeats], legal)
    results = nash(games)
    assert list(results) == [nash(game) for game in games]
    listed = [(state, found) for state, result in enumerate(results) for found in result]
    assert results.states.tolist() == [state for state, _ in listed]
    for player, own in enumerate(results.strategies):
        expected = np.array([found.strategies[player] for _, found in listed], float)
        np.testing.assert_allclose(own, expected, rtol=1e-14, atol=1e-300)
    for (state, ((x, y), payoffs, _)), floats in zip(listed, results.payoffs, strict=True):
        sizes = abs(exact(games[state].payoffs)) @ y @ x
        lost = F(1e-300) * F(float(abs(games[state].payoffs).max())) + F(1e-320)  # To underflow.
        for value, near, size in zip(payoffs, floats, sizes, strict=True):
            assert abs(value - F(near)) <= size / 10**14 + lost
