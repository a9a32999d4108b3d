"""Barfuss and Meylahn (2023): where learning with no noise ends, in a dilemma with memory.

The published shares are those of the data in the authors' repository.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gametools import intervals
from gametools.analysis.dynamics.flows import learning_dynamics
from gametools.analysis.equilibria.finding import markov_equilibria
from gametools.games.game import Game
from gametools.games.markov import MarkovGame
from gametools.games.repeated import repeated
from gametools.intervals import Estimate
from gametools.studies.papers import claims, estimates
from gametools.studies.papers.claims import PRINTED, WORKING, MeasuredClaim
from gametools.studies.papers.effort import PaperStudies
from gametools.studies.papers.experiment_result import ExperimentResult
from gametools.text.tables import TextTable

STRATEGIES = "C, D, D, C", "C, D, D, D", "D, D, D, D"
GAMES = (1.5, -0.2, 0.95), (1.5, -0.2, 0.99), (1.25, -0.25, 0.95), (1.25, -0.25, 0.99)
# By epsilon, and then for each of the games: how many of the starts end on each strategy.
PUBLISHED_STARTS = 250
PUBLISHED = {
    0.001: ((99, 46, 105), (98, 46, 106), (98, 38, 114), (104, 32, 114)),
    0.01: ((99, 46, 105), (128, 0, 104), (90, 42, 118), (99, 36, 115)),
    0.03: ((93, 44, 113), (118, 0, 110), (88, 44, 118), (112, 0, 116)),
    0.1: ((102, 0, 126), (104, 0, 121), (99, 0, 120), (101, 0, 120)),
    0.3: ((54, 0, 166), (57, 0, 164), (72, 0, 153), (75, 0, 147)),
    0.5: ((0, 25, 225), (0, 24, 226), (0, 63, 187), (0, 62, 188)),
}
WITHIN = 0.1  # About three of their standard errors.
STARTS = 20_000


class Cell(NamedTuple):
    epsilon: float
    published: list[float]
    ours: list[Estimate]
    ends: set[str]  # Where any start came to rest.
    equilibria: set[str]  # The pure ones of players who explore.


def dilemma(temptation: float, sucker: float, discount: float) -> MarkovGame:
    """With one round of memory. Both get 1 if they cooperate, and 0 if they defect."""
    pairs = [[(1, 1), (sucker, temptation)], [(temptation, sucker), (0, 0)]]
    return repeated(Game.from_pairs(pairs, actions=[["C", "D"]] * 2), 1, discount)


def experiment(studies: PaperStudies) -> ExperimentResult:
    starts, rng = studies.effort.length(STARTS), np.random.default_rng(2023)
    # A run that is cut short for a first look keeps to the first rows.
    epsilons = list(PUBLISHED)[: studies.effort.length(len(PUBLISHED))]
    cells = [
        _cell(dilemma(*game), epsilon, counts, rng.random((starts, 2, 4, 2)))
        for epsilon in epsilons
        for game, counts in zip(GAMES, PUBLISHED[epsilon], strict=True)
    ]
    method = (
        f"In each of {len(cells)} settings, learning is followed with no noise from {starts:,} "
        f"fresh starts, with every Q from 0 to 1 and alpha 0.01. The paper has {PUBLISHED_STARTS} "
        "starts. The gap's interval holds for all the shares at once."
    )
    tables = {"Basins": _table(cells)}
    return ExperimentResult("Basins in the dilemma", method, list(_claims(cells)), tables, {})


def _cell(model: MarkovGame, epsilon: float, counts: tuple[int, ...], q: np.ndarray) -> Cell:
    hits = Counter[str]()
    for end in learning_dynamics(model, epsilon, starts=q, progress=False).ends:
        hits[end.spelt] += round(end.share * len(q)) if end.at_rest else 0
    found = markov_equilibria(model, None, True, budget=np.inf, epsilon=epsilon, progress=False)
    shares = len(STRATEGIES) * len(GAMES) * len(PUBLISHED)
    ours = [hits[name] for name in STRATEGIES]
    lows, highs = intervals.wilson_interval(ours, len(q), 1 - (1 - intervals.CONFIDENCE) / shares)
    return Cell(
        epsilon=epsilon,
        published=[count / PUBLISHED_STARTS for count in counts],
        ours=[*map(Estimate, np.divide(ours, len(q)), lows, highs)],
        ends=set(+hits),
        equilibria={each.spelt for each in found},
    )


def _claims(cells: list[Cell]) -> Iterator[MeasuredClaim]:
    value, low, high = np.concatenate([cell.ours for cell in cells]).T - np.concatenate(
        [cell.published for cell in cells]
    )
    least = np.maximum(np.maximum(low, -high), 0)
    gap = Estimate(*map(float, (abs(value).max(), least.max(), np.maximum(-low, high).max())))
    text, measured = f"Each share is as published, within {WITHIN}", estimates.as_number(gap, 2)
    verdict = claims.at_most(gap, WITHIN)
    yield MeasuredClaim(text, PRINTED, "dilemma", f"the largest gap is {measured}", gap, verdict)

    def present(cell: Cell) -> set[str]:
        return {name for name, share in zip(STRATEGIES, cell.published, strict=True) if share}

    for text, reading, agree in (
        ("The same strategies are reached", PRINTED, [c.ends == present(c) for c in cells]),
        (
            "Those are the pure equilibria of players who explore",
            WORKING,
            [c.equilibria == present(c) for c in cells],
        ),
    ):
        counts = sum(agree), len(agree)
        measured, share = f"in {estimates.as_count(*counts)} settings", intervals.share(*counts)
        yield MeasuredClaim(text, reading, "dilemma", measured, share, claims.always(*counts))


def _table(cells: list[Cell]) -> TextTable:
    def text(shares: list[float]) -> str:
        return " / ".join(f"{share:.2f}" if share else "0" for share in shares)

    rows = [["Epsilon", "Whose", *(f"T {t}, S {s}, discount {d}" for t, s, d in GAMES)]]
    for first in range(0, len(cells), len(GAMES)):
        row = cells[first : first + len(GAMES)]
        rows.append(
            [f"{row[0].epsilon:g}", "ours", *(text([e.value for e in c.ours]) for c in row)]
        )
        rows.append(["", "published", *(text(cell.published) for cell in row)])
    caption = (
        "The shares that end on win-stay lose-shift / grim / always defect. The rest cycle. T is "
        "what a lone defector gets, and S a lone cooperator."
    )
    return TextTable.of(rows, caption=caption)
