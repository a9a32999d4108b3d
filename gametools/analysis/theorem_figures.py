"""The claims that are numbers: the 2x2 census, two laws of random games, and the cost of CoopE."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import special

from gametools.analysis.claims import statements
from gametools.analysis.claims.definitions import Facts
from gametools.analysis.claims.games import (
    CONTINUOUS_SHAPES,
    census_games,
    continuous_games,
    shape_name,
)
from gametools.games.stage_games import StageGames

CONFIDENCE = 0.9999  # High, since ten intervals are judged at once.


def census() -> pd.DataFrame:
    """Count the ordinal 2x2 games that have a CoopE, and how the readings of definition 2 fare.

    Returns:
        A row for the games with ties allowed, and one for the strict ones. Each counts the
        `games`, those `with_coope` and `with_several`, those that are cooperative in the
        `strong_reading`, and those that `refute_literal`: the literal reading of theorem 1.

    Example:
        >>> from gametools.analysis.theorem_figures import census
        >>> census()[["games", "with_coope"]].to_numpy().tolist()
        [[5625, 2503], [576, 144]]
    """
    rows = []
    for family, games in census_games().items():
        facts = Facts(games)
        with_coope = statements.has_coope(facts)
        rows.append(
            {
                "family": family,
                "games": len(games),
                "with_coope": with_coope.sum(),
                "with_several": statements.has_several(facts).sum(),
                "strong_reading": statements.strong_reading(facts).sum(),
                "refute_literal": (statements.literal_reading(facts) & ~with_coope).sum(),
            }
        )
    return pd.DataFrame(rows)


def random_game_laws(samples: int, rng: Generator) -> pd.DataFrame:
    """For independent continuous payoffs: the chance of a CoopE, and the mean number of pure Nash.

    With n players and J joint actions they are said to be J^(1 - n) and 1. A law is `consistent`
    if its value lies between `low` and `high`.
    """
    columns = ["quantity", "shape", "claimed", "measured", "low", "high"]
    laws = pd.DataFrame(_law_rows(samples, rng), columns=columns)
    return laws.assign(consistent=laws.claimed.between(laws.low, laws.high))


def _law_rows(samples: int, rng: Generator) -> Iterator[tuple[object, ...]]:
    for shape in CONTINUOUS_SHAPES:
        facts, name = Facts(continuous_games(shape, samples, rng)), shape_name(shape)
        hits, tail = int(statements.has_coope(facts).sum()), (1 - CONFIDENCE) / 2
        # Clopper and Pearson's interval, since Wilson's is too narrow for a chance of 1 in 4,096.
        low = special.betaincinv(hits, samples - hits + 1, tail) if hits else 0.0
        high = special.betaincinv(hits + 1, samples - hits, 1 - tail) if hits < samples else 1.0
        claimed = math.prod(shape) ** (1 - len(shape))
        yield "chance of a CoopE", name, claimed, hits / samples, low, high
        counts = facts.pure_nash.sum(axis=1)
        interval = counts.mean() + special.ndtri([tail, 1 - tail]) * counts.std() / math.sqrt(
            samples
        )
        yield "mean pure Nash", name, 1.0, counts.mean(), *interval


def search_cost() -> pd.DataFrame:
    """Whether a CoopE can be found in O(n) for n players, here with two actions each.

    A payoff is decisive if changing it alone changes the CoopE set. Any right method must read
    every decisive payoff of the game, which here is the one that pays nothing anywhere.
    """
    rows = []
    for players in range(2, 7):
        flat = np.zeros((1, players, *[2] * players), np.int8)
        changed = -np.eye(flat.size, dtype=np.int8).reshape(flat.size, *flat.shape[1:])
        differ = Facts(StageGames(changed)).coope != Facts(StageGames(flat)).coope
        rows.append((players, 2**players, differ.any(axis=1).sum()))
    return pd.DataFrame(rows, columns=["players", "joint_actions", "decisive_payoffs"])
