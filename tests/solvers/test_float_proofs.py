"""A basis that doubles prove, and a path that they walk, are those of exact arithmetic."""

import math
import pickle
from fractions import Fraction as F

import numpy as np
import pytest
from bimatrix_oracle import HARD, exact, is_equilibrium, lemke_howson_end

from gametools import Game, StageGames, classic, nash
from gametools.solvers.nash import small_games
from gametools.solvers.nash.budget import Budget
from gametools.solvers.nash.two_player import lemke_howson, vertices
from gametools.solvers.nash.two_player.float_proofs import proved_chances

pytestmark = pytest.mark.usefixtures("plain")


def true_vertex(payoffs, count):
    used = range(count)
    return vertices.Opponent.of(payoffs, Budget(math.inf)).mixture_that_ties(used, used)


def nearly_spoilt(flaw, gap, rng):
    """Four replies that tie at known chances, and two worse ones. One flaw is `gap` away."""
    chances, payoffs = rng.dirichlet(np.ones(4)), rng.normal(size=(6, 4))
    if flaw == "chance":
        chances[0] = gap
    if flaw == "singular":
        payoffs[1] = payoffs[0] + gap * payoffs[1]
    payoffs -= (payoffs @ chances / chances.sum())[:, None]
    payoffs[4:] -= [[gap if flaw == "reply" else 1], [1]]
    return payoffs + (1 / gap if flaw == "offset" else 0)


@pytest.mark.parametrize("scale", [1, 1e-150, 1e-288, 1e-306, 1e150, 1e290])
@pytest.mark.parametrize("flaw", ["chance", "reply", "singular", "offset"])
def test_what_is_proved_is_true(flaw, scale):
    rng, proved, false = np.random.default_rng(0), 0, 0
    for _ in range(150):
        payoffs = nearly_spoilt(flaw, rng.choice([-1, 1]) * 10 ** rng.uniform(-17, 0), rng) * scale
        truth = true_vertex(payoffs, 4)
        holds = truth is not None and len(truth.support) == len(truth.replies) == 4
        false += not holds
        if (chances := proved_chances(payoffs, [0, 1, 2, 3], [0, 1, 2, 3])) is not None:
            proved += 1
            assert holds
            assert max(abs(F(x) - p) for x, p in zip(chances, truth.strategy, strict=True)) < 1e-12
    assert false or flaw in ("singular", "offset")
    assert proved or scale < 1e-280


@pytest.mark.parametrize("kind", HARD)
def test_lemke_howson_ends_where_exact_pivots_do(kind):
    rng = np.random.default_rng(1)
    for shape in [(2, 3, 3), (2, 5, 4), (2, 6, 7), (2, 7, 7)][: 2 if kind == "every scale" else 4]:
        payoffs = HARD[kind](rng, shape)
        for label in range(sum(shape[1:])):
            with np.errstate(all="raise"):
                (found,) = nash(Game(payoffs), method="lemke-howson", label=label, budget=math.inf)
            assert found.strategies == lemke_howson_end(payoffs, label)
            for near, own in zip(found.probabilities, found.strategies, strict=True):
                assert abs(near - np.array(own, float)).max() < 1e-12
                assert (near > 0).tolist() == list(map(bool, own))


def test_a_path_that_doubles_misled_is_walked_again(monkeypatch):
    monkeypatch.setattr(lemke_howson, "_CAUTION", -1e30)
    ends, at = [], lemke_howson.equilibrium_at
    monkeypatch.setattr(lemke_howson, "equilibrium_at", lambda *a: ends.append(at(*a)) or ends[-1])
    clear = lemke_howson._clearly_blocks
    monkeypatch.setattr(lemke_howson, "_clearly_blocks", lambda *a: np.isfinite(a[3]) and clear(*a))
    for seed in range(10):
        payoffs = HARD["last digit"](np.random.default_rng(seed), (2, 4, 4))
        (found,) = nash(Game(payoffs), method="lemke-howson")
        assert is_equilibrium(exact(payoffs), *found.strategies)
    assert None in ends


@pytest.mark.parametrize("method", ["lemke-howson", "minimax"])
def test_a_generic_game_needs_no_fractions_until_they_are_read(method, monkeypatch):
    own = np.random.default_rng(2).random((31, 33))
    with monkeypatch.context() as patch:
        patch.setattr(vertices.Opponent, "of", None)
        (found,) = nash(Game([own, -own]), method=method)
        assert len(found.supports[0]) > 10 and not found.is_pure
    assert is_equilibrium(exact(np.array([own, -own])), *found.strategies)
    for near, strategy in zip(found.probabilities, found.strategies, strict=True):
        assert abs(near - np.array(strategy, float)).max() < 1e-12


def test_probabilities_are_frozen_and_mark_every_action_that_is_used():
    own = np.array([[1e300, 0], [0, 1e-300]])
    game = Game([own, -own])
    for result in (nash(game), nash(game, method="minimax"), nash(StageGames([game.payoffs]))[0]):
        (found,) = result
        assert found.supports == ((0, 1), (0, 1)) and 0 < found.probabilities[0][0] < 1e-300
        assert not found.probabilities[0].flags.writeable
        with pytest.raises(AttributeError):
            found.probabilities = ()
        assert pickle.loads(pickle.dumps(result)) == result


@pytest.mark.parametrize("as_if_compiled", [False, True])
@pytest.mark.parametrize("players", [2, 3])
def test_a_tables_results_can_be_sent_to_another_process(players, as_if_compiled, monkeypatch):
    monkeypatch.setattr(small_games, "stays_plain", lambda *_: not as_if_compiled)
    name = "matching-pennies" if players == 2 else "jordans-pennies"
    payoffs = classic(name).payoffs
    results = nash(StageGames([payoffs / 4, payoffs + 0.5]))
    for (found,) in pickle.loads(pickle.dumps(results)):
        assert found.strategies == ((F(1, 2), F(1, 2)),) * players
    assert found.payoffs == (payoffs.mean() + 0.5,) * players
