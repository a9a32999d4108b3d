"""Hu and Wellman (2003): how often Nash-Q and independent Q reach an equilibrium of a grid game."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gametools import intervals
from gametools.analysis.exploitability import exploitability
from gametools.intervals import median
from gametools.scenarios.grid_games import PRIZE
from gametools.simulation.run import Run
from gametools.studies.contests import Contest, Entrant
from gametools.studies.entries import Entry
from gametools.studies.papers import claims, estimates
from gametools.studies.papers.claims import PRINTED, WORKING, MeasuredClaim
from gametools.studies.papers.effort import PaperStudies
from gametools.studies.papers.experiment_result import ExperimentResult, Plot, Rates
from gametools.text.tables import TextTable

EPISODES, PUBLISHED_RUNS = 5_000, 50
START = "cells 0, 2"
FIRST, SECOND, INDEPENDENT = "first Nash", "second Nash", "independent"
OWN_NASH, OWN_INDEPENDENT = "nash-q", "independent-q"
PUBLISHED = {
    "grid-game-1": {FIRST: 1.0, SECOND: 1.0, INDEPENDENT: 0.2},
    "grid-game-2": {FIRST: 0.68, SECOND: 0.9, INDEPENDENT: 0.5},
}
NO_GAIN = 1e-5  # The slack of a float solver.
NEARLY = 0.5  # About half of what it costs to arrive one step late.

_PRINTED = {"epsilon": 1, "final_epsilon": 1, "alpha": 1, "alpha_decay": 1}
LEARNERS = [
    Entry("nash-q", FIRST, _PRINTED | {"selection": "first"}),
    Entry("nash-q", SECOND, _PRINTED | {"selection": "second"}),
    Entry("independent-q", INDEPENDENT, _PRINTED),
    Entry(OWN_NASH),
    Entry(OWN_INDEPENDENT),
]


def experiment(studies: PaperStudies) -> ExperimentResult:
    episodes, seeds = studies.effort.length(EPISODES), studies.effort.rate_seeds
    contests = studies.compare(
        "grid-games",
        list(PUBLISHED),
        LEARNERS,
        seeds=seeds,
        budget=1,
        settings={"episodes": episodes, "random_starts": True},
        score="lowest:gain",
        measures=[gain_at_start],
    ).contests
    method = (
        f"Each learner runs {seeds:,} seeds of {episodes:,} episodes from random starts. A run "
        "succeeds if, from the usual start, neither agent can gain by any other policy. As "
        "printed, exploration is uniform and the learning rate is 1 / visits. The working reading "
        f"is the defaults of {OWN_NASH} and {OWN_INDEPENDENT}, whose exploration decays."
    )
    found = [claim for contest in contests for claim in _claims(contest)]
    plots = {"grid-games": [_plot(contest) for contest in contests]}
    return ExperimentResult(
        "Nash-Q on the grid games", method, found, {"Gains": _table(contests)}, plots
    )


def gain_at_start(run: Run) -> dict[str, Any]:
    result = exploitability(run)
    return {"gain": result.state_upper[list(result.states).index(START)].max()}


def _successes(learner: Entrant, within: float = NO_GAIN) -> tuple[int, int]:
    gains = np.array(estimates.values(learner, "gain"))
    return int((gains <= within).sum()), len(gains)


def _claims(contest: Contest) -> Iterator[MeasuredClaim]:
    for name, published in PUBLISHED[contest.scenario].items():
        counts = _successes(estimates.entrant(contest, name))
        verdict = claims.same_rate(*counts, round(published * PUBLISHED_RUNS), PUBLISHED_RUNS)
        text, rate = (
            f"{name[0].upper()}{name[1:]}: {published:.0%} succeed",
            intervals.share(*counts),
        )
        yield MeasuredClaim(
            text, PRINTED, contest.scenario, estimates.as_percent(rate), rate, verdict
        )
    for reading, *names in (PRINTED, FIRST, INDEPENDENT), (WORKING, OWN_NASH, OWN_INDEPENDENT):
        rates = (intervals.share(*_successes(estimates.entrant(contest, n))) for n in names)
        lead = intervals.difference(*rates)
        text, measured = "Nash-Q succeeds more often", f"by {estimates.as_percent(lead)}"
        yield MeasuredClaim(text, reading, contest.scenario, measured, lead, claims.above(lead, 0))


def _table(contests: list[Contest]) -> TextTable:
    rows = [
        [
            contest.scenario,
            one.learner,
            estimates.as_count(*_successes(one)),
            estimates.as_count(*_successes(one, NEARLY)),
            estimates.as_number(median(np.round(estimates.values(one, "gain"), 4))),
        ]
        for contest in contests
        for one in contest.entrants
    ]
    headings = ["Scenario", "Learner", "No gain", f"At most {NEARLY}", "Median gain"]
    caption = f"The most that an agent can gain by leaving the policy. The goal pays {PRIZE:g}."
    return TextTable.of([headings, *rows], caption=caption)


def _plot(contest: Contest) -> Plot:
    measured = {one.learner: intervals.share(*_successes(one)) for one in contest.entrants}
    rates = Rates(measured, PUBLISHED[contest.scenario], "Runs at an equilibrium")
    return Plot(contest.scenario, "Bars are ours, with intervals. Diamonds are published.", rates)
