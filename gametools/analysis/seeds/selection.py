"""Selection over seeds: how often each equilibrium was chosen, and how seeds play together."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gametools.analysis.seeds.cross_play import MOST_SEEDS, CrossPlay, cross_play
from gametools.analysis.seeds.play import SeedPlay
from gametools.analysis.selection.outcomes import OUTCOMES
from gametools.analysis.selection.words import choices_text
from gametools.errors import InputError
from gametools.intervals import wilson_interval
from gametools.text.tables import Printed, TextPart

if TYPE_CHECKING:
    from gametools.analysis.seeds.theories import TheoryFit


@dataclass(frozen=True, eq=False, repr=False)
class SeedSelection(Printed):
    """What several seeds chose.

    Each table counts the `seeds` that did something, out `of` so many. It also has their `share`,
    and the `low` and `high` ends of its 95% Wilson interval.
    """

    plays: tuple[SeedPlay, ...]

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """A row for each outcome: the seeds in which it had the most weight."""
        counts = pd.Series([play.outcome for play in self.plays]).value_counts()
        table = counts.reindex(list(OUTCOMES), fill_value=0).to_frame("seeds")
        return _with_intervals(table.assign(of=len(self.plays)).rename_axis("outcome"))

    @cached_property
    def frequencies(self) -> pd.DataFrame:
        """A row for each state (`key`, `name`) and choice (`actions`, `outcome`), busiest first.

        A state's shares are of the seeds in which it is among the busiest.
        """
        rows = pd.concat(play.choices for play in self.plays).reset_index()
        table = rows.groupby(["key", "name", "actions", "outcome"]).size().reset_index(name="seeds")
        table = table.join(rows.groupby("key")["visits"].agg(of="size", visits="sum"), on="key")
        table = table.sort_values(["visits", "key", "seeds"], ascending=False, ignore_index=True)
        return _with_intervals(table.drop(columns="visits"))

    @cached_property
    def cross_play(self) -> CrossPlay:
        """`cross_play` at its defaults."""
        return cross_play(self.plays)

    @cached_property
    def busiest_key(self) -> int:
        """The key of the state that most seeds have among their busiest."""
        holders = Counter(key for play in self.plays for key in play.keys)
        return int(holders.most_common(1)[0][0])

    def name(self, key: int) -> str:
        """The name of one of the busiest states."""
        play, place = self._holders(key)[0]
        return play.games.name(place)

    def basins(self, key: int | None = None) -> pd.DataFrame:
        """The mean over the seeds of the `basins` of one state: by default, of `busiest_key`."""
        from gametools.analysis.selection.basins import mean_basins

        holders = self._holders(self.busiest_key if key is None else key)
        games = [play.games[place] for play, place in holders]
        return mean_basins(games, [play.chances[place] for play, place in holders])

    def theories(self, most: int | None = None) -> "TheoryFit":
        """What each theory of selection predicts in the contested states, beside what seeds did.

        `most` is the number of states. By default it is 12, or fewer if the games are large.
        """
        from gametools.analysis.seeds.theories import theory_fit

        return theory_fit(self.plays, most)

    def summary(self) -> dict[str, Any]:
        """How many seeds had each outcome, as plain data for JSON."""
        counts = self.outcomes["seeds"].items()
        return {f"seeds_{str(outcome).lower().replace(' ', '_')}": int(n) for outcome, n in counts}

    def printed(self) -> list[TextPart]:
        return [" ".join(choices_text([play.chosen for play in self.plays]))]

    def _holders(self, key: int) -> list[tuple[SeedPlay, int]]:
        """The seeds that kept a state's stage game, each with its place there."""
        found = [
            (play, int(place)) for play in self.plays for place in np.flatnonzero(play.keys == key)
        ]
        if not found:
            raise InputError(f"The state with the key {key!r:.40} is among no seed's busiest.")
        return found


def seed_selection(given: Iterable[SeedPlay]) -> SeedSelection:
    """Compare seeds of one scenario."""
    plays: list[SeedPlay] = []
    for play in given:
        first = plays[0] if plays else play
        if (play.scenario_name, play.spec) != (first.scenario_name, first.spec):
            raise InputError(
                f"Seeds are compared within one scenario, but seed {play.seed} "
                f"({play.scenario_name}) differs from seed {first.seed} ({first.scenario_name})."
            )
        if any(play.seed == other.seed for other in plays):
            raise InputError(f"Seed {play.seed} is given twice. Analyse one learner at a time.")
        plays.append(play if len(plays) < MOST_SEEDS else play.without_policy())
    if not plays:
        raise InputError("There is no run to analyse.")
    return SeedSelection(tuple(plays))


def _with_intervals(table: pd.DataFrame) -> pd.DataFrame:
    low, high = wilson_interval(table["seeds"], table["of"])
    return table.assign(share=table["seeds"] / table["of"], low=low, high=high)
