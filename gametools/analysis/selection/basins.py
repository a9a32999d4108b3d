"""Basins of attraction: where simple dynamics lead from a random start, beside what was learned."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gametools.analysis.true_stage_games import with_ties
from gametools.arrays import Floats
from gametools.errors import InputError
from gametools.exact import as_floats
from gametools.games.game import Game, require_game
from gametools.games.joint_actions import (
    JointAction,
    action_names,
)
from gametools.games.probabilities import real_array
from gametools.settings import as_number
from gametools.solvers.selection.replicator import replicator_ends, without_huge_penalties
from gametools.solvers.selection.response_graph import response_graph

STARTS = 200
ARRIVED = 0.99  # The probability that a sink must hold when the replicator dynamics stop.
NEAR_TIE = 1e-4  # Learned or computed payoffs within this share of their size count as equal.
_LEAST_STARTS, _MOST_STARTS = 20, 10_000


@np.errstate(under="ignore")
def basins(game: Game, learned: Any = None, *, seed: int = 0, starts: int = 0) -> pd.DataFrame:
    """Find where simple dynamics lead from a random start. Nobody moves to an untried cell.

    Args:
        game: The game, with up to 10,000 joint actions.
        learned: The probability of each joint action, to show beside the dynamics.
        seed: Of the replicator's random starts.
        starts: How many of those there are. By default, 200.

    Returns:
        A row for each sink of the best-response graph, and a last one for everywhere else. The
        columns are the sink's `actions`, its number of `cells` (1 for a pure Nash equilibrium), and
        whether they were all `played`; the chance of reaching it by `best_response` from a random
        joint action; for two players, by the `replicator` dynamics from random mixed
        strategies; and the probability that `learned` puts on it.

    Example:
        >>> gt.basins(gt.classic("stag-hunt"), starts=20)[["actions", "best_response"]]
              actions  best_response
        0  Stag, Stag            0.5
        1  Hare, Hare            0.5
        2   elsewhere            0.0
    """
    require_game(game)
    seed = as_number("seed", seed, int, (0, math.inf))
    starts = as_number("starts", starts, int, (0, _MOST_STARTS))
    played, starts = game.played, starts or STARTS
    game = _without_untried(game)
    graph = response_graph(game)
    table = pd.DataFrame(
        {
            "actions": [*(_name(game, sink) for sink in graph.sinks), "elsewhere"],
            "cells": [*map(len, graph.sinks), game.legal_cells.sum() - sum(map(len, graph.sinks))],
            "played": [*(all(played[cell] for cell in sink) for sink in graph.sinks), False],
            "best_response": [*graph.basins, 0.0],
        }
    )
    sink_of = np.full(game.shape, len(graph.sinks))
    for number, sink in enumerate(graph.sinks):
        sink_of[tuple(zip(*sink, strict=True))] = number

    def by_sink(chances: Floats) -> Floats:
        return np.bincount(sink_of.ravel(), chances.ravel(), len(table)).astype(np.float64)

    if len(game.shape) == 2:
        ends = np.array([by_sink(end) for end in replicator_ends(game, seed, starts)])
        reached = np.where(ends.max(axis=1) >= ARRIVED, ends.argmax(axis=1), len(graph.sinks))
        table["replicator"] = np.bincount(reached, minlength=len(table)) / starts
    if learned is not None:
        if (chances := real_array(learned, "learned")).shape != game.shape:
            raise InputError(f"learned must have the shape {game.shape}, not {chances.shape}.")
        table["learned"] = by_sink(chances)
    return table


def mean_basins(games: Sequence[Game], learned: Sequence[Floats]) -> pd.DataFrame:
    """The mean of the `basins` of each seed's own game. A sink that one lacks counts as 0."""
    starts = max(_LEAST_STARTS, STARTS // len(games))
    tables = [
        basins(without_near_ties(game), own, seed=seed, starts=starts)
        for seed, (game, own) in enumerate(zip(games, learned, strict=True))
    ]
    rows = pd.concat([*(table.iloc[:-1] for table in tables), *(t.iloc[-1:] for t in tables)])
    sinks = rows.groupby("actions", sort=False)
    chances = sinks.sum().drop(columns=["cells", "played"]) / len(games)
    return sinks.agg({"cells": "min", "played": "all"}).join(chances).reset_index()


def without_near_ties(game: Game) -> Game:
    """The game, with payoffs made equal that differ by less than `NEAR_TIE` of their size."""
    payoffs = as_floats(game.payoffs).reshape(len(game.shape), -1)
    slack = np.zeros(payoffs.shape)
    for own, ties in zip(payoffs, slack, strict=True):
        usual = without_huge_penalties(own[game.legal_cells.ravel()])
        sizes = np.maximum(np.abs(own), np.median(np.abs(usual)))
        # A large constant added to every payoff must not make them all tie.
        ties[:] = NEAR_TIE * np.minimum(sizes, 100 * np.ptp(usual)) / 2
    return _with_payoffs(game, with_ties(payoffs, slack).reshape(game.payoffs.shape))


def _without_untried(game: Game) -> Game:
    known = game.played & game.legal_cells
    if (known == game.legal_cells).all() or not known.any():
        return game
    payoffs = as_floats(game.payoffs)
    worst = payoffs[:, known].min() - (np.ptp(payoffs[:, known]) or 1)
    return _with_payoffs(game, np.where(known, payoffs, worst))


def _with_payoffs(game: Game, payoffs: Floats) -> Game:
    names: dict[str, Any] = {"players": game.players, "actions": game.actions}
    return Game(payoffs, legal=game.legal, visits=game.visits, title=game.title, **names)


def _name(game: Game, sink: tuple[JointAction, ...]) -> str:
    first = ", ".join(action_names(game.actions, sink[0]))
    return first if len(sink) == 1 else f"a cycle through {first}"
