"""What findings are about: the summaries of one plan's seeds, or that of one policy or table."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

import pandas as pd

from gametools.analysis.equilibria.over_seeds import SeedsEquilibria, seeds_equilibria
from gametools.analysis.final_episodes import FinalEpisodes
from gametools.analysis.seeds.cross_play import CrossPlay
from gametools.analysis.seeds.selection import SeedSelection, seed_selection
from gametools.analysis.seeds.summary import RunSummary, Summary
from gametools.analysis.selection.words import Chosen, is_rough, pooled, share_of
from gametools.analysis.unavailable import Unavailable
from gametools.errors import NoAnswerError


@dataclass(frozen=True, eq=False, repr=False)
class Subject:
    """The summaries, with the figures and phrases that several topics share."""

    digests: tuple[Summary, ...]

    def __len__(self) -> int:
        return len(self.digests)

    @property
    def first(self) -> Summary:
        return self.digests[0]

    @cached_property
    def runs(self) -> list[RunSummary]:
        """Each seed's `RunSummary`. The list is empty for a table."""
        return [own.run for own in self.digests if own.run]

    @cached_property
    def detailed(self) -> Summary:
        """The digest whose states are on the page."""
        return next((own for own in self.digests if own.is_detailed), self.first)

    @property
    def detail(self) -> Any:
        """What a page keeps of that one's states."""
        return self.detailed.detail

    @property
    def whose(self) -> str:
        """A phrase to say which seed the `detail` is of, if there are several."""
        return f" of seed {self.detailed.seed}" if len(self) > 1 else ""

    @property
    def one_state(self) -> bool:
        is_alone = all(own.only_play is not None for own in self.chosen)
        return is_alone and all(states == 1 for states in self.values("states"))

    @property
    def is_game(self) -> bool:
        """Whether it is one game whose payoffs were given, and not learned."""
        return not self.first.spec and self.one_state and not self.has_visits

    @property
    def has_visits(self) -> bool:
        return self.first.visits is not None

    @cached_property
    def selection(self) -> SeedSelection:
        return seed_selection(own.play for own in self.runs)

    @cached_property
    def cross_play(self) -> CrossPlay | None:
        """How mixed teams score. None if they cannot be played, or if the game is zero-sum."""
        if not self.runs or self.runs[0].spec.zero_sum:
            return None
        try:
            return self.selection.cross_play
        except NoAnswerError:
            return None

    @cached_property
    def chosen(self) -> list[Chosen]:
        """What each seed plays, where that is known."""
        return [own.chosen for own in self.digests if isinstance(own.chosen, Chosen)]

    @cached_property
    def visited(self) -> pd.DataFrame:
        """The verdicts on the states that each seed's final policy visits. Weights sum to one."""
        return pooled(self.chosen)

    def share(self, states: pd.Series) -> float:
        """The share of all the seeds' final play that is in the marked rows of `visited`."""
        return share_of(self.visited, states)

    @property
    def is_rough(self) -> bool:
        return is_rough(self.visited)

    @cached_property
    def equilibria(self) -> SeedsEquilibria | Unavailable:
        """Which equilibria of the whole game the seeds reached."""
        near = [run.equilibrium for run in self.runs]
        found = seeds_equilibria(None if isinstance(own, Unavailable) else own for own in near)
        why_not = (own for own in near if isinstance(own, Unavailable))
        return found or next(why_not, Unavailable("Only runs have seeds."))

    @cached_property
    def finals(self) -> list[FinalEpisodes]:
        """Each seed's fresh episodes, if its scenario can be played."""
        return [run.final for run in self.runs if run.final]

    @property
    def fixed_routes(self) -> bool:
        """Whether each seed always takes one way through several states to the end."""
        return bool(self.finals) and all(
            own.one_route and own.usual.end_rate == 1 and own.usual.length > 1
            for own in self.finals
        )

    @property
    def by_the_rules(self) -> bool:
        return bool(self.first.summary["judged_by"] == "rules")

    @property
    def basis(self) -> str:
        """The opening of a verdict on runs, which says what it rests on."""
        return self.chosen[0].basis

    @property
    def teams(self) -> str:
        """ "the team", or "the teams" if there are several seeds."""
        return "the team" + "s" * (len(self) > 1)

    def verb(self, plural: str) -> str:
        """A verb that agrees with `teams`."""
        return plural + "s" * (len(self) == 1)

    def values(self, name: str) -> list[Any]:
        """One entry of the summaries, from the seeds that have it."""
        return [own.summary[name] for own in self.digests if own.summary[name] is not None]

    def counts(self, concept: str, kind: str) -> list[int]:
        """Each seed's number of such equilibria, over all its states."""
        return [shares["states"]["equilibria"] for shares in self._shares(concept, kind)]

    def shares(self, concept: str, kind: str, weighting: str = "states") -> dict[str, float]:
        """The shares of states with "none", "one" or "several", averaged over seeds."""
        found = [shares[weighting] for shares in self._shares(concept, kind)]
        return {count: fmean(own[count] for own in found) for count in ("none", "one", "several")}

    def curves(self, name: str) -> pd.DataFrame:
        """One measure of convergence: a row for each seed that has it, a column for each time."""
        tables = [own.convergence for own in self.digests if own.convergence is not None]
        found = [table[name] for table in tables if name in table]
        # Seeds that stop early share all their times but the last, whose value they then keep.
        times = max((own.index for own in found), key=lambda at: at[-1], default=None)
        return pd.DataFrame([own.reindex(times, method="ffill") for own in found])

    def _shares(self, concept: str, kind: str) -> Iterable[dict[str, Any]]:
        return (own.multiplicity["shares"][concept][kind] for own in self.digests)
