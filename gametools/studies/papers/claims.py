"""A published claim beside our measurement. The verdict follows from the interval alone."""

from dataclasses import dataclass
from enum import StrEnum

from gametools.intervals import CONFIDENCE, Estimate
from gametools.studies.contests import Contest
from gametools.studies.papers import estimates


class Verdict(StrEnum):
    HOLDS = "holds"
    FAILS = "does not hold"
    UNDECIDED = "undecided"
    CONSISTENT = "consistent"


MEANINGS = {
    Verdict.HOLDS: "The whole interval is on the claim's side.",
    Verdict.FAILS: "The interval rules the claim out.",
    Verdict.UNDECIDED: "The interval lies on both sides of the claim's limit.",
    Verdict.CONSISTENT: "The claim is one value, and these seeds cannot tell ours from it.",
}
PRINTED, WORKING = "as printed", "working"


@dataclass(frozen=True)
class MeasuredClaim:
    """A claim, what we measured of it, and the verdict."""

    text: str
    reading: str  # PRINTED or WORKING.
    scenario: str
    measured: str  # The estimate in words.
    estimate: Estimate
    verdict: Verdict

    @property
    def place(self) -> str:
        return f"{self.scenario} ({PRINTED})" if self.reading == PRINTED else self.scenario


def duel(
    text: str,
    reading: str,
    contest: Contest,
    learner: str,
    opponent: str,
    *,
    either_way: bool = False,
) -> MeasuredClaim:
    """The claim that one learner beats another; or with `either_way`, that the two differ."""
    rivals = (estimates.entrant(contest, name) for name in (learner, opponent))
    chance = estimates.beats(contest, *rivals)
    return MeasuredClaim(
        text=text,
        reading=reading,
        scenario=contest.scenario,
        measured=f"chance {estimates.as_chance(chance)}",
        estimate=chance,
        verdict=(apart_from if either_way else above)(chance, 0.5),
    )


def at_most(estimate: Estimate, limit: float) -> Verdict:
    return _between(holds=estimate.high <= limit, fails=estimate.low > limit)


def at_least(estimate: Estimate, limit: float) -> Verdict:
    return _between(holds=estimate.low >= limit, fails=estimate.high < limit)


def above(estimate: Estimate, limit: float) -> Verdict:
    return _between(holds=estimate.low > limit, fails=estimate.high <= limit)


def apart_from(estimate: Estimate, value: float) -> Verdict:
    inside = estimate.low <= value <= estimate.high
    return _between(holds=not inside, fails=inside and estimate.low == estimate.high)


def equal_to(estimate: Estimate, value: float) -> Verdict:
    return Verdict.CONSISTENT if estimate.low <= value <= estimate.high else Verdict.FAILS


def always(hits: int, count: int) -> Verdict:
    """One miss refutes a guarantee, and no number of hits proves it."""
    return Verdict.CONSISTENT if hits == count else Verdict.FAILS


def same_rate(hits: int, count: int, published_hits: int, published_count: int) -> Verdict:
    """A published rate is a sample too, so the two are compared by Fisher's exact test."""
    table = [[hits, count - hits], [published_hits, published_count - published_hits]]
    from scipy.stats import fisher_exact  # It takes a third of a second.

    return Verdict.FAILS if fisher_exact(table).pvalue < 1 - CONFIDENCE else Verdict.CONSISTENT


def _between(holds: bool, fails: bool) -> Verdict:
    return Verdict.HOLDS if holds else Verdict.FAILS if fails else Verdict.UNDECIDED
