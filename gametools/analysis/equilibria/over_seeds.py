"""Which equilibria of the whole game the seeds reached, and how often."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gametools.analysis.equilibria.nearest import SeedEquilibrium, better_text, table_of
from gametools.analysis.equilibria.table import EquilibriumTable, Sketch, short_values
from gametools.text.numbers import percent_text
from gametools.text.phrases import sentence, some_seeds
from gametools.text.tables import Printed, TextPart
from gametools.text.words import counted

_MOST_SAID = 3


@dataclass(frozen=True, eq=False, repr=False)
class SeedsEquilibria(Printed):
    """Equilibria that give the players the same values at the start count as one.

    `seeds` has those for which an equilibrium was found, out of `total`.
    """

    seeds: tuple[SeedEquilibrium, ...]
    total: int

    @cached_property
    def table(self) -> EquilibriumTable:
        """Each one found, with the exploration that it survives, its basin and its seeds."""
        return table_of(self.seeds, self.total)

    @property
    def known(self) -> Sequence[Sketch]:
        """Every equilibrium found, by falling sum of values."""
        return self.table.equilibria

    @property
    def reached(self) -> int:
        """How many seeds have reached an equilibrium, as `NearEquilibrium` means it."""
        return sum(seed.reached for seed in self.seeds)

    def to_pandas(self) -> pd.DataFrame:
        """The rows of `table`, by `rank`, with two more columns.

        `nearest` counts the seeds that reached none, and are more like it than any other found,
        however far they are. `differs` is their mean share of other play.
        """
        gaps = [
            [seed.differs for seed in self.seeds if seed.near.is_like(one) and not seed.reached]
            for one in self.known
        ]
        means = [np.mean(own) if own else np.nan for own in gaps]
        return self.table.to_pandas().assign(nearest=list(map(len, gaps)), differs=means)

    @property
    def headline(self) -> str:
        """How many seeds reached which equilibria, and for how many that is unknown."""
        table = self.to_pandas()
        reached = table[table["reached"] > 0].sort_values("reached", ascending=False, kind="stable")
        sentences: list[str] = []
        for count, values in reached[["reached", "values"]].head(_MOST_SAID).to_numpy():
            who = f"{count:,}" if sentences else some_seeds(count, self.total)
            what = "one" if sentences else "an equilibrium of the whole game"
            sentences.append(f"{who} ended on {what} worth {short_values(values)}.")
        if rest := reached["reached"].iloc[_MOST_SAID:].sum():
            sentences.append(f"{rest:,} ended on others.")
        text = sentence(" ".join(sentences) or "no seed ended on an equilibrium of the whole game.")
        if unknown := self.total - len(self.seeds):
            text += f" For {counted(unknown, 'seed')}, none was sought or found."
        return text

    def printed(self) -> list[TextPart]:
        return [self.text, *self.table.printed()]

    @property
    def text(self) -> str:
        """The headline, and what is known of the other seeds and equilibria."""
        text = self.headline
        missed = [seed.differs for seed in self.seeds if not seed.reached]
        if gaps := [share for share in missed if share]:
            shares = " to ".join(dict.fromkeys(map(percent_text, (min(gaps), max(gaps)))))
            seeds = counted(len(gaps), "seed")
            text += f" In {seeds}, {shares} of play differs from the most similar one found."
        if undeterred := len(missed) - len(gaps):
            text += (
                f" In {counted(undeterred, 'seed')}, play follows the path of one, but a player "
                "gains by leaving it."
            )
        return f"{text} {better_text(self.seeds, self.known)} {self.seeds[0].note}".rstrip()


def seeds_equilibria(seeds: Iterable[SeedEquilibrium | None]) -> SeedsEquilibria | None:
    """None if no seed has a near equilibrium."""
    listed = list(seeds)
    known = tuple(seed for seed in listed if seed)
    return SeedsEquilibria(known, len(listed)) if known else None
