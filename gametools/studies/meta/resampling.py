"""How often a sampled game's equilibria and ranks hold in games that are drawn like it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gametools.games.game import Game
from gametools.games.joint_actions import action_names
from gametools.intervals import CONFIDENCE, FEW_SEEDS
from gametools.solvers.nash import nash
from gametools.solvers.pure.nash import pure_nash
from gametools.solvers.selection.alpha_rank import alpha_rank
from gametools.text.numbers import percent_text
from gametools.text.tables import Printed, TextPart, TextTable
from gametools.text.words import counted, printable

Supports = tuple[tuple[int, ...], ...]

_MOST_FOR_MIXED = 16  # Actions of two players together.
_LISTED = 10


@dataclass(frozen=True, eq=False, repr=False)
class Resampled(Printed):
    """What survives the sampling error. Each `holds` is a share of the resampled games.

    Attributes:
        equilibria: A row for each equilibrium of any of the games: its `actions`, whether it is
            `pure`, whether it was `found` in the game of the means, and how often it `holds`. A
            mixed one holds if an equilibrium uses just the same actions.
        ranks: A row for each joint action, best first: its `rank` and `mass` by alpha-rank, how
            often that rank `holds`, and the `best` and `worst` of the middle 95% of its ranks.
        count: The number of games.
        mixed: Whether mixed equilibria were looked for, which needs two players with few actions.
        fewest: The samples of the joint action that has the fewest.
    """

    equilibria: pd.DataFrame
    ranks: pd.DataFrame
    count: int
    mixed: bool
    fewest: int

    def to_pandas(self) -> pd.DataFrame:
        return self.equilibria.copy()

    def printed(self) -> list[TextPart]:
        text = f"The share of {counted(self.count, 'resample')} in which each holds."
        text += " Only pure equilibria were looked for." * (not self.mixed)
        if self.fewest < FEW_SEEDS:
            text += f" With as few as {self.fewest} samples of a joint action, these are too sure."
        equilibria = [
            [row.actions, "yes" if row.found else "no", percent_text(row.holds)]
            for row in self.equilibria.itertuples()
        ]
        ranks = [
            [row.actions, percent_text(row.mass), row.rank, percent_text(row.holds)]
            for row in self.ranks.itertuples()
        ]
        parts: list[TextPart] = [text]
        for titles, rows in (
            (["Equilibrium", "Of the means", "Holds"], equilibria),
            (["By alpha-rank", "Mass", "Rank", "Holds"], ranks),
        ):
            lines = [[printable(cell, 76) for cell in row] for row in rows[:_LISTED]]
            parts.append(TextTable.of([titles, *lines]))
            parts += [f"{len(rows) - _LISTED:,} more are left out."] * (len(rows) > _LISTED)
        return parts


def resampled(
    game: Game,
    redrawn: Iterable[Game],
    fewest: int,
    alpha: float | None,
    population: int,
    *,
    symmetric: bool,
) -> Resampled:
    """Solve the game and each of its redrawn ones."""
    mixed = len(game.shape) == 2 and sum(game.shape) <= _MOST_FOR_MIXED
    ranked, found = alpha_rank(game, alpha, population, symmetric=symmetric), _supports(game, mixed)
    held, drawn_ranks = Counter(dict.fromkeys(found, 0)), []
    for one in redrawn:
        held.update(_supports(one, mixed))
        drawn_ranks.append(alpha_rank(one, alpha, population, symmetric=symmetric).ranks.ravel())
    count, tail = len(drawn_ranks), (1 - CONFIDENCE) / 2
    rows = [
        (_text(game, own), max(map(len, own)) == 1, own in found, held[own] / count)
        for own in sorted(held, key=lambda own: (own not in found, -held[own], own))
    ]
    cells = np.ndindex(ranked.distribution.shape)
    ranks = {
        "actions": [", ".join(action_names(ranked.actions, cell)) for cell in cells],
        "rank": ranked.ranks.ravel(),
        "mass": ranked.distribution.ravel(),
        "holds": np.mean(drawn_ranks == ranked.ranks.ravel(), axis=0),
        "best": np.quantile(drawn_ranks, tail, axis=0, method="lower"),
        "worst": np.quantile(drawn_ranks, 1 - tail, axis=0, method="higher"),
    }
    return Resampled(
        equilibria=pd.DataFrame(rows, columns=["actions", "pure", "found", "holds"]),
        ranks=pd.DataFrame(ranks).sort_values("rank", kind="stable", ignore_index=True),
        count=count,
        mixed=mixed,
        fewest=fewest,
    )


def _supports(game: Game, mixed: bool) -> set[Supports]:
    if mixed:
        return {equilibrium.supports for equilibrium in nash(game, settle=False)}
    return {tuple((action,) for action in cell) for cell in np.argwhere(pure_nash(game)).tolist()}


def _text(game: Game, supports: Supports) -> str:
    used = ([names[k] for k in own] for names, own in zip(game.actions, supports, strict=True))
    return ", ".join(own[0] if len(own) == 1 else f"mix({', '.join(own)})" for own in used)
