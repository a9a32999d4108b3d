"""What an experiment yields: claims, tables and the data of its figures. Nothing is drawn here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gametools.arrays import Floats
from gametools.intervals import Estimate
from gametools.studies.contests import Contest
from gametools.studies.papers.claims import MeasuredClaim
from gametools.text.tables import TextTable


class Curves(NamedTuple):
    at: Floats
    series: Mapping[str, ArrayLike]  # Each is (seeds, times).
    unit: str
    label: str
    shares: bool = False


class Rates(NamedTuple):
    measured: Mapping[str, Estimate]
    published: Mapping[str, float]
    label: str


class Responses(NamedTuple):
    series: Mapping[str, ArrayLike]  # Each is (seeds, steps), with a forced deviation at step 1.
    label: str


class Scores(NamedTuple):
    contest: Contest
    label: str


class ShareGrid(NamedTuple):
    shares: Mapping[str, Mapping[str, Estimate]]  # By row and column.
    columns: Mapping[str, str]  # Their headings.
    baseline: str  # The row that the others are held against.


class Plot(NamedTuple):
    title: str
    caption: str
    data: Curves | Rates | Responses | Scores | ShareGrid


@dataclass(frozen=True)
class ExperimentResult:
    title: str
    method: str
    claims: Sequence[MeasuredClaim]
    tables: Mapping[str, TextTable]  # By title.
    plots: Mapping[str, Sequence[Plot]]  # Panels, by the name of the figure that they make up.

    @property
    def all_tables(self) -> dict[str, TextTable]:
        """The table of claims, if there are any, and then the others."""
        headings = ["Claim", "Reading", "Scenario", "Measured", "Verdict"]
        rows = [[c.text, c.reading, c.scenario, c.measured, c.verdict] for c in self.claims]
        claims = {"Claims": TextTable.of([headings, *rows])} if rows else {}
        return claims | dict(self.tables)


def learning_curves(contest: Contest, measure: str, label: str) -> Curves:
    """Every learner's "lengths" or "end_rates", from the measure of the same name."""
    series = {one.learner: [r.measures[measure] for r in one.results] for one in contest.entrants}
    points = len(next(iter(series.values()))[0])
    at = contest.length * np.arange(1, points + 1) / points
    return Curves(at, series, contest.unit, label, shares=measure == "end_rates")
