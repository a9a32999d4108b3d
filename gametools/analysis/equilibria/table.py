"""The one table of a Markov game's equilibria: what each is worth, survives, and attracts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from gametools.analysis.dynamics.forecast import Forecast
from gametools.analysis.unavailable import Unavailable
from gametools.arrays import Floats
from gametools.games.markov import MarkovGame
from gametools.intervals import wilson_interval
from gametools.solvers.markov.equilibria.result import MarkovEquilibrium
from gametools.solvers.markov.stationary_policy import SPELT_STATES
from gametools.text.numbers import percent_text
from gametools.text.phrases import to_each
from gametools.text.tables import Printed, TextPart, TextTable
from gametools.text.words import printable

SAME_VALUE = 1e-6
MOST_ROWS = 20
_ENDS = {0.0: "0%", 1.0: "any"}


class Sketch(NamedTuple):
    """An equilibrium without its tables."""

    values: Floats  # (players,) at the start
    is_pure: bool
    play: str  # Each player's action in each state, if that is short enough to say.
    survives: float

    @staticmethod
    def of(found: MarkovEquilibrium) -> "Sketch":
        return Sketch(found.start_values, found.is_pure, found.spelt, found.survives)

    def is_like(self, other: "Sketch") -> bool:
        """Whether it gives each player the same value."""
        return bool(alike(self.values, other.values))


def alike(values: Floats, others: Floats) -> Floats:
    """Along the last axis, whether each player's value is the same."""
    return np.asarray(np.isclose(values, others, rtol=SAME_VALUE, atol=0).all(axis=-1))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EquilibriumTable(Printed):
    """A row for each equilibrium. Basins and seeds go to the first row that has their values."""

    labels: Sequence[int]
    label: str  # The heading of those.
    equilibria: Sequence[Sketch]
    states: str  # The names of the first few, for `Sketch.play`.
    forecast: Forecast | Unavailable
    reached: Sequence[Sketch] = ()  # One for each seed that reached an equilibrium.
    seeds: int = 0

    def to_pandas(self) -> pd.DataFrame:
        """Each one's `values`, whether it is `pure`, its `play`, and the epsilon it `survives`.

        `basin` is its forecast share, or NaN. `reached` counts the seeds that play it, and `share`
        is theirs. Each share has a 95% interval.
        """
        table = pd.DataFrame(
            {
                self.label.lower() or "place": self.labels,
                "values": [tuple(one.values.tolist()) for one in self.equilibria],
                "pure": [one.is_pure for one in self.equilibria],
                "play": [one.play for one in self.equilibria],
                "survives": [one.survives for one in self.equilibria],
            }
        )
        table[["basin", "basin_low", "basin_high"]] = np.nan
        if isinstance(known := self.forecast, Forecast):
            starts = self._counted(known.values, known.counts)
            low, high = wilson_interval(starts, known.starts)
            table = table.assign(basin=starts / known.starts, basin_low=low, basin_high=high)
        if not self.seeds:
            return table
        reached = self._counted([one.values for one in self.reached], np.ones(len(self.reached)))
        low, high = wilson_interval(reached, self.seeds)
        return table.assign(
            reached=reached.astype(int), share=reached / self.seeds, low=low, high=high
        )

    @cached_property
    def rows(self) -> list[dict[str, str]]:
        """In words: those that seeds reached, and as many of the first others as make 20."""
        table = self.to_pandas()
        if self.seeds:
            busiest = table["reached"].sort_values(ascending=False, kind="stable")
            table = table.loc[busiest.index[:MOST_ROWS]].sort_index()
        rows = []
        for place, row in table.iterrows():
            one = self.equilibria[place]
            texts = {
                self.label: str(self.labels[place]),
                "Worth": short_values(one.values),
                "Play": one.play or ("pure" if one.is_pure else "mixed"),
                "Survives": _ENDS.get(one.survives) or percent_text(one.survives, 1),
            }
            shares = {"Basin": percent_text(row["basin"])} if self.forecast else {}
            if self.seeds:
                shares["Seeds"] = f"{row['reached']:,} of {self.seeds:,}"
            if (first := self._row_of(one.values)) != place:
                shares = dict.fromkeys(shares, f"with {self.labels[first]}")
            rows.append(texts | shares)
        return rows

    @property
    def caption(self) -> str:
        text = f"Play lists the actions in these states: {self.states}. "
        text *= any(one.play for one in self.equilibria)
        text += "Survives is the most exploration up to which it stays an equilibrium."
        if isinstance(known := self.forecast, Forecast):
            rest = 1 - self._counted(known.values, known.counts).sum() / known.starts
            text += (
                f" Basin is a rough forecast for independent-q: its flow with no noise, from "
                f"{known.starts} starts near its first values, at {known.settings}."
            )
            text += f" By then {percent_text(rest)} are on none of these." * bool(rest > 0)
        else:
            text += f" {known.reason}"
        if more := len(self.equilibria) - len(self.rows):
            text += f" {more:,} more are left out."
        return text

    def printed(self) -> list[TextPart]:
        return [TextTable.of([self.rows[0], *map(dict.values, self.rows)]), self.caption]

    def _row_of(self, values: Floats) -> int:
        """The first with these values, or the number of rows."""
        return int(np.append(alike(self._values, values), True).argmax())

    @cached_property
    def _values(self) -> Floats:
        return np.array([one.values for one in self.equilibria])

    def _counted(self, values: Floats | list[Floats], counts: Floats) -> Floats:
        rows = np.array([self._row_of(own) for own in values], int)
        return np.asarray(np.bincount(rows, counts, len(self.equilibria) + 1)[:-1], float)


def spelt_states(model: MarkovGame) -> str:
    first = np.flatnonzero(~model.terminal)[:SPELT_STATES]
    return "; ".join(printable(model.name(state), 40) for state in first)


def short_values(values: Floats) -> str:
    """For example "(98, 49)", or "97.03 to each player"."""
    return to_each(values, 4)
