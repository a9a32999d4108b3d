"""Stochastic stability in a game that must end: in each stage game, from the last backwards."""

from fractions import Fraction

import networkx as nx
import numpy as np

from gametools.arrays import Array, Bools
from gametools.errors import NoAnswerError
from gametools.exact import as_fraction, as_fractions
from gametools.games.game import Game
from gametools.games.markov import MarkovGame
from gametools.solvers.markov.policy_evaluation import markov_chain
from gametools.solvers.numerics.least_cost_trees import LeastCostTrees
from gametools.solvers.selection.switches import switches_of

MOST_TRANSITIONS = 2**20  # Counting at least one for each state and joint action.


def stable_play(model: MarkovGame) -> Bools:
    """(states, a1, ..., an). A state is worth the mean of its stable cells, by their shares.

    The stage games are summed exactly, so that rounding breaks no tie.
    """
    if (size := max(model.transitions.nnz, model.playable.size)) > MOST_TRANSITIONS:
        raise NoAnswerError(
            f"The game has {size:,} transitions, and stochastic stability is limited to "
            f"{MOST_TRANSITIONS:,}."
        )
    stable = np.zeros((len(model), *model.shape), bool)
    values = np.full((len(model), len(model.shape)), Fraction(0))
    for state in _last_first(model):
        legal = [np.flatnonzero(mask[state]) for mask in model.legal]
        q = _stage_game(model, state, values)[np.ix_(np.arange(len(legal)), *legal)]
        kept, weights = _stable_cells(q)
        stable[state][np.ix_(*legal)] = kept
        values[state] = q[:, kept] @ weights / weights.sum()
    return stable


@np.errstate(under="ignore")
def _stable_cells(q: Array) -> tuple[Bools, Array]:
    """Their mask, and Fractions in proportion to the time that play spends in each."""
    shape, moves = q.shape[1:], switches_of(Game(q))
    trees = LeastCostTrees(q[0].size, moves.sources, moves.targets, moves.shortfalls)
    # In the limit, a switch is less likely in proportion to the number of best responses.
    ties, ends = (
        np.ones(len(moves.sources)),
        np.unravel_index([moves.sources, moves.targets], shape),
    )
    for player, (own, (old, new)) in enumerate(zip(q, ends, strict=True)):
        best = (own == own.max(axis=player, keepdims=True)).sum(axis=player, keepdims=True)
        ties[old != new] = np.broadcast_to(best, shape).ravel()[moves.sources[old != new]]
    logs = trees.log_factors(-np.log(ties), trees.roots)[trees.roots]
    weights = [Fraction(each).limit_denominator(10**6) for each in np.exp(logs - logs.min())]
    return trees.roots.reshape(shape), np.array(weights)


def _last_first(model: MarkovGame) -> list[int]:
    graph = nx.DiGraph(markov_chain(model, model.playable.astype(float)))
    try:
        order = list(nx.topological_sort(graph))
    except nx.NetworkXUnfeasible:
        raise NoAnswerError(
            "Stochastic stability works back from the end of a game, and here play can come back "
            f"to {model.name(nx.find_cycle(graph)[0][0])!r}. For the basins of such a game, see "
            "learning_dynamics."
        ) from None
    return [state for state in reversed(order) if not model.terminal[state]]


def _stage_game(model: MarkovGame, state: int, values: Array) -> Array:
    moves, cells = model.transitions, model.playable.shape[1]
    q = as_fractions(model.rewards[state]).reshape(-1, cells)
    for cell in np.flatnonzero(model.playable[state]):
        row = slice(*moves.indptr[state * cells + cell :][:2])
        chances = as_fractions(moves.data[row])
        ahead = chances @ values[moves.indices[row]] / chances.sum()
        q[:, cell] += as_fraction(model.discount) * ahead
    return q.reshape(model.rewards.shape[1:])
