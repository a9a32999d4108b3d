"""Whether a CoopE policy at the fixed point of value iteration can be exploited.

Each player's value there is the most that any joint policy could give them, so it should not be.
Games with no CoopE in some state are the control: the same test finds exploits there.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from gametools.analysis.claims.fixed_point import Candidate, polished
from gametools.analysis.claims.statements import ClaimResult, counterexample
from gametools.errors import NoAnswerError
from gametools.games.markov import MarkovGame
from gametools.games.stage_games import StageGames
from gametools.solvers.markov.solved_play import SolvedPlay
from gametools.solvers.markov.value_iteration import value_iteration
from gametools.solvers.table_regret import stage_regrets
from gametools.text.numbers import rounded_text
from gametools.text.words import counted, printable

STATES, DISCOUNT = 4, 0.8
_SHAPES = ((2, 2), (3, 2), (2, 2, 2))
_MOST_ITERATIONS = 1_000
_COOPE = ClaimResult(
    "markov-coope",
    "A policy of CoopE at the fixed point cannot be exploited in the Markov game.",
)
_FALLBACK = ClaimResult(
    "markov-fallback",
    "With the highest welfare in place of a missing CoopE, the policy cannot be exploited.",
)


class MarkovResults(NamedTuple):
    """What came of one Markov game."""

    claims: tuple[ClaimResult, ...]
    stage_games: StageGames | None  # Of its live states at the fixed point, if there is one.
    note: str


def own_game_results(model: MarkovGame) -> MarkovResults:
    """The two claims on one game, of which it can meet only one's hypothesis."""
    planned, notes = value_iteration(model, "coope", max_iterations=_MOST_ITERATIONS), []
    if not planned.converged:
        notes.append(
            f"Value iteration with CoopE did not converge in {planned.iterations:,} iterations, "
            "so policy iteration went on from there."
        )
    try:
        point = polished(model, planned.policy)
        claims = _judged(point, play := _play(point), len(model))
    except NoAnswerError as error:
        untested = replace(_COOPE, games=1), replace(_FALLBACK, games=1)
        return MarkovResults(untested, None, " ".join([*notes, str(error), "Nothing is tested."]))

    live = np.flatnonzero(~model.terminal)
    note = "Every stage game at the fixed point has a CoopE, so markov-fallback does not apply."
    if len(lacking := live[~point.coope[live].any(axis=1)]):
        note = (
            f"The hypothesis of markov-coope is not met: at the fixed point there is no CoopE in "
            f"{len(lacking):,} of {counted(len(live), 'stage game')}, first in "
            f"'{printable(model.name(lacking[0]), 60)}'."
        )
    if play.gains.any():
        state, player = np.unravel_index(play.gains.argmax(), play.gains.shape)
        note += (
            f" {printable(model.players[player])} gains {rounded_text(play.gains.max())} from "
            f"'{printable(model.name(int(state)), 60)}' by leaving the policy."
        )
    return MarkovResults(claims, point.games.take(live), " ".join([*notes, note]))


def markov_games(count: int, rng: Generator) -> Iterator[MarkovGame]:
    """Random games: `count` with a shared reward, with independent ones, and with planted CoopE."""
    for index in range(count):
        shape = _SHAPES[index % len(_SHAPES)]
        size, cells = (STATES, len(shape), *shape), (1,) * len(shape)
        moves = rng.dirichlet(np.full(STATES, 0.5), (STATES, *shape))
        yield MarkovGame(moves, rng.random((STATES, 1, *shape)).repeat(len(shape), 1), DISCOUNT)
        yield MarkovGame(moves, rng.random(size), DISCOUNT)

        # Choose Q first, with a CoopE in each state, and then the unequal rewards that lead to it.
        values, merit = rng.random(size[:2]), rng.integers(0, 4, (STATES, 1, *shape))
        worse = merit < merit.max(axis=tuple(range(2, len(size))), keepdims=True)
        q = values.reshape(*values.shape, *cells) - worse * rng.random(size)
        yield MarkovGame(moves, q - DISCOUNT * np.moveaxis(moves @ values, -1, 1), DISCOUNT)


def markov_results(count: int, rng: Generator) -> tuple[ClaimResult, ...]:
    """The claim and its control, on the games of `markov_games`."""
    games, results = list(markov_games(count, rng)), (_COOPE, _FALLBACK)
    for shape in _SHAPES[:count]:
        # Games that stand side by side in one are solved in the time of a few.
        alike = [game for game in games if game.shape == shape]
        moves = sparse.block_diag([game.transitions for game in alike], "csr")
        model = MarkovGame(moves, np.concatenate([game.rewards for game in alike]), DISCOUNT)
        point = Candidate(model, value_iteration(model, "coope").policy.reshape(len(model), -1))
        coope, fallback = _judged(point, _play(point), STATES)
        results = results[0].joined(coope), results[1].joined(fallback)
    return results


def _play(point: Candidate) -> SolvedPlay:
    return SolvedPlay(point.model, point.joint.reshape(-1, *point.model.shape))


def _judged(point: Candidate, play: SolvedPlay, size: int) -> tuple[ClaimResult, ...]:
    """The two claims on the games that a model holds, each of which has `size` states."""
    model, results = point.model, []
    is_fixed, has_coope, is_safe = (
        states.reshape(len(model) // size, -1).all(axis=1)
        for states in (point.is_fixed, point.coope.any(axis=1) | model.terminal, play.gains == 0)
    )
    for claim, met in (_COOPE, is_fixed & has_coope), (_FALLBACK, is_fixed & ~has_coope):
        example = None
        if (refuting := (met & ~is_safe).repeat(size) & ~model.terminal).any():
            # An exploitable policy is no equilibrium of some stage game, which `solve` can open.
            regrets = stage_regrets(point.games.q, play.joint, model.legal).max(axis=1)
            weakest = point.games[int(np.where(refuting, regrets, -1).argmax())]
            example = counterexample(claim.claim, weakest, "a stage game at the fixed point")
        counts = met.size, int(met.sum()), int((met & is_safe).sum())
        results.append(ClaimResult(claim.claim, claim.statement, *counts, example))
    return tuple(results)
