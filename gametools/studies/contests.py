"""What a study found: a contest for each scenario, and an entrant for each learner on it."""

import itertools
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from gametools.intervals import Estimate, chance_above, median
from gametools.studies.results import Result
from gametools.studies.scores import Score
from gametools.studies.tuning import Candidate


@dataclass(frozen=True)
class Entrant:
    """One learner on one scenario."""

    learner: str  # Its label.
    tuned: dict[str, Any]  # The settings that tuning chose.
    candidates: list[Candidate]  # Empty if there was nothing to choose from.
    results: list[Result]  # One for each scored seed, failed or not.
    base: str = ""  # Its label without what is swept.
    swept: dict[str, Any] = field(default_factory=dict)  # The value of each swept setting.

    @property
    def converged(self) -> int:
        return sum(result.converged_at is not None for result in self.results)

    @property
    def failed(self) -> int:
        return sum(result.error is not None for result in self.results)


class Duel(NamedTuple):
    """The chance that a run of `learner` scores better than a run of `opponent`."""

    learner: str
    opponent: str
    chance: Estimate


@dataclass(frozen=True)
class Contest:
    """Every learner on one scenario."""

    scenario: str  # Its label.
    unit: str  # Of `converged_at`, and of the learning curves.
    length: int
    success: str  # What an episode's end is called, if it is the aim.
    failure: str  # What it is called if it is the opposite.
    zero_sum: bool
    own_test: bool  # Of convergence. Without one, a run converges when its policy settles.
    score: Score
    entrants: list[Entrant]
    refused: dict[str, str]  # Why each other learner cannot play it.
    base: str = ""  # Its label without what is swept.
    swept: dict[str, Any] = field(default_factory=dict)  # The value of each swept setting.
    predicted: dict[str, list[str]] = field(default_factory=dict)  # By theory, for a swept game.

    def median(self, entrant: Entrant) -> Estimate:
        return median(self.score.values(entrant.results))

    @cached_property
    def duels(self) -> list[Duel]:
        """One for each ordered pair."""
        merits = {one.learner: self.score.merits(one.results) for one in self.entrants}
        chances = {}
        for first, second in itertools.combinations(merits, 2):
            chances[first, second] = won = chance_above(merits[first], merits[second])
            chances[second, first] = Estimate(1 - won.value, 1 - won.high, 1 - won.low)
        return [Duel(*pair, chances[pair]) for pair in itertools.permutations(merits, 2)]


@dataclass(frozen=True)
class StudyResults:
    """Every contest. Scored seeds count from 0, and tuning seeds from `first_tuning_seed`."""

    seeds: int
    tuning_seeds: int
    first_tuning_seed: int
    budget: int
    contests: list[Contest]

    @property
    def failures(self) -> int:
        """How many runs failed, in tuning or in scoring."""
        entrants = [entrant for contest in self.contests for entrant in contest.entrants]
        return sum(one.failed + sum(tried.failed for tried in one.candidates) for one in entrants)
