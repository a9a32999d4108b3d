"""What Zheng and Niu (2009) argue for in section 3 and never run: guidance, the penalty and delta.

Pursuit pays all alike and rarely has rival CoopE, so these run on games that have many.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any, cast

import numpy as np

from gametools import intervals
from gametools.analysis.selection.outcomes import DECIDED
from gametools.arrays import Bools
from gametools.games.policy import TablePolicy
from gametools.games.stage_games import StageGames
from gametools.simulation.ground_truth import markov_game
from gametools.simulation.run import Run
from gametools.solvers.pure.coope import coope
from gametools.studies.contests import Contest, Entrant
from gametools.studies.entries import Entry
from gametools.studies.papers import claims, estimates
from gametools.studies.papers.claims import PRINTED, WORKING, MeasuredClaim
from gametools.studies.papers.effort import PaperStudies
from gametools.studies.papers.experiment_result import ExperimentResult, Plot, Scores
from gametools.text.tables import TextTable

STEPS = 6_000
GAMES = [
    Entry("coordination", "coordination 2x10", {"players": 2, "coope": 10}),
    Entry("coordination", "coordination 4x4", {"players": 4, "coope": 4}),
    Entry("expedition"),
]
DELTAS = 0.05, 0.1, 0.4, 0.8
VARIANTS = [
    Entry("tccla"),
    Entry("tccla", "no guidance", {"guidance": False}),
    Entry("tccla", "no penalty", {"penalty": False}),
    Entry("ipl"),
    *(Entry("tccla", f"delta {delta}", {"delta": delta}) for delta in DELTAS),
    Entry("tccla-printed"),
]


def experiment(studies: PaperStudies) -> ExperimentResult:
    steps, seeds = studies.effort.length(STEPS), studies.effort.rate_seeds
    contests = studies.compare(
        "ablations",
        GAMES,
        VARIANTS,
        seeds=seeds,
        budget=1,
        settings={"steps": steps},
        score="lowest:misses",
        measures=[coordination],
    ).contests
    method = (
        f"Each variant runs {seeds:,} seeds of {steps:,} steps, with the paper's settings but for "
        "the one that it names. Coordination 4x4 has 4 players and 4 CoopE, and 2x10 has 2 players "
        "and 10 CoopE. A miss is a step on which the true game has a CoopE and the team plays none."
    )
    caption = "Fewer is better. Dots are seeds, and the diamond is their median, on its interval."
    # The printed variant, which is last, would squeeze the others into a corner.
    shown = [replace(one, entrants=one.entrants[:-1]) for one in contests]
    panels = [Plot(one.scenario, caption, Scores(one, "Misses")) for one in shown]
    found = [claim for contest in contests for claim in _claims(contest)]
    tables = {"Variants": _table(contests)}
    return ExperimentResult("TCCLA's ablations", method, found, tables, {"ablations": panels})


def coordination(run: Run) -> dict[str, Any]:
    """The steps that missed every CoopE, and whether each state that has one ended on one."""
    misses, agreed = 0, True
    for key, best in _true_coope(cast(Hashable, run.scenario)).items():
        if (state := run.state_of(key)) is None:
            agreed = False
            continue
        misses += int(np.asarray(run.stage_games[state].visits)[~best].sum())
        chances = TablePolicy(best.shape, run.policy).chances(np.array([state]))
        agreed &= bool(chances[0][best].max() >= DECIDED)
    return {"misses": misses, "agreed": agreed}


@cache
def _true_coope(scenario: Hashable) -> dict[int, Bools]:
    """The CoopE at each key. Here no action changes the next state, so the rewards decide."""
    model = markov_game(scenario)
    live = ~model.terminal
    masks = coope(StageGames(model.rewards[live]))
    return {int(key): mask for key, mask in zip(model.keys[live], masks, strict=True) if mask.any()}


def _claims(contest: Contest) -> Iterator[MeasuredClaim]:
    def duel(text: str, learner: str, opponent: str, either_way: bool = False) -> MeasuredClaim:
        return claims.duel(text, WORKING, contest, learner, opponent, either_way=either_way)

    for reading, learner in (PRINTED, "tccla-printed"), (WORKING, "tccla"):
        counts = _agreed(estimates.entrant(contest, learner))
        measured, rate = estimates.as_count(*counts), intervals.share(*counts)
        text = "TCCLA always ends on one CoopE"
        yield MeasuredClaim(text, reading, contest.scenario, measured, rate, claims.always(*counts))
    yield duel("Guidance saves misses", "tccla", "no guidance")
    yield duel("The penalty saves misses", "tccla", "no penalty")
    yield duel("TCCLA misses less than IPL", "tccla", "ipl")
    least, most = (f"delta {delta}" for delta in (min(DELTAS), max(DELTAS)))
    yield duel(f"Delta matters: {max(DELTAS)} against {min(DELTAS)}", most, least, either_way=True)


def _agreed(learner: Entrant) -> tuple[int, int]:
    return int(sum(estimates.values(learner, "agreed"))), len(learner.results)


def _table(contests: list[Contest]) -> TextTable:
    def cell(contest: Contest, learner: Entrant) -> str:
        return f"{estimates.as_number(contest.median(learner))}; {_agreed(learner)[0]:,}"

    rows = [
        [variant.learner, *(cell(contest, contest.entrants[place]) for contest in contests)]
        for place, variant in enumerate(contests[0].entrants)
    ]
    caption = (
        "The median of the misses; then the seeds that ended, in each state with a CoopE, playing "
        f"one of them with a chance of {DECIDED:.0%} or more."
    )
    return TextTable.of(
        [["Variant", *(contest.scenario for contest in contests)], *rows], caption=caption
    )
