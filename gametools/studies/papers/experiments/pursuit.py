"""Zheng and Niu (2009), section 4: TCCLA against fictitious play on pursuit, figures 3 and 4."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from gametools.analysis.learning_curve import learning_curve
from gametools.intervals import median
from gametools.simulation.run import Run
from gametools.studies.contests import Contest, Entrant
from gametools.studies.entries import Entry, settings_text
from gametools.studies.papers import claims, estimates
from gametools.studies.papers.claims import PRINTED, WORKING, MeasuredClaim
from gametools.studies.papers.effort import PaperStudies
from gametools.studies.papers.experiment_result import ExperimentResult, Plot, learning_curves
from gametools.studies.papers.grids import Values, edges
from gametools.text.tables import TextTable

EPISODES, WINDOW = 4_000, 20
TCCLA_EPISODES, FICTITIOUS_EPISODES = 800, 1_400
UNTUNED, FICTITIOUS = "tccla, untuned", "fictitious-play"
_PAPERS_RATES = {"alpha": 0.9, "delta": 0.2}
_EDGE_WINDOWS = 10
# Wider than the learners' own grids, whose edges hold the best of IPL and of fictitious play.
_RATES = {
    "alpha": (0.1, 0.3, 0.5, 0.7, 0.9, 1.0),
    "delta": (0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0),
}
_EXPLORATION = {"epsilon": (0.0, 0.02, 0.1, 0.3), "decay_span": (0.02, 0.1, 0.5, 1.0)}
GRIDS: dict[str, Values] = {
    "tccla": _RATES,
    FICTITIOUS: _EXPLORATION | {"alpha": (0.1, 0.3, 0.5, 0.9)},
    "ipl": _RATES,
}


def experiment(studies: PaperStudies) -> ExperimentResult:
    episodes = studies.effort.length(EPISODES)
    shared: dict[str, Any] = {"settings": {"episodes": episodes}, "measures": [captures]}
    untuned = Entry("tccla", UNTUNED, _PAPERS_RATES)
    # The printed task pays nothing to tune by. Crossing the readings shows which part fails.
    small, main = studies.at(studies.effort.halved.widened), studies.at(studies.effort.thorough)
    rivals = [*(Entry(name, tune=grid) for name, grid in GRIDS.items()), untuned]
    literal, fixed = ["tccla-printed", FICTITIOUS, untuned], shared | {"budget": 1}
    (printed,) = small.compare("pursuit-printed", "pursuit-printed", literal, **fixed).contests
    (crossed,) = small.compare("pursuit-crossed", "pursuit", "tccla-printed", **fixed).contests
    working = main.compare("pursuit", "pursuit", rivals, **shared).contests
    method = (
        f"Each run trains for {episodes:,} episodes, and has converged once, to the end and for "
        "200 episodes or more, 80% of each 20 episodes end in capture within 40 steps. Untuned "
        f"means the paper's {settings_text(_PAPERS_RATES)}. Nothing is tuned on pursuit-printed. "
        "The paper names no limit to an episode: ours are cut at 200 steps. "
        f"On pursuit, each learner {main.effort.tuning}."
    )
    if studies.effort.extras:
        name = "pursuit-distances"
        working = working + small.compare(name, name, rivals, **shared).contests
        method += f" On {name}, each {small.effort.tuning}."
    method += " A learner whose grid is smaller tried all of it."

    found = [*_printed_claims(printed), *(c for one in working for c in _working_claims(one))]
    table = _table([printed, crossed, *working])
    shown = [printed, *(replace(one, entrants=one.entrants[:3]) for one in working)]
    plots = {
        "tccla-3": [_plot(one, "Figure 3", "lengths", "Steps in an episode") for one in shown],
        "tccla-4": [_plot(one, "Figure 4", "end_rates", "Captures") for one in shown],
    }
    return ExperimentResult("TCCLA on pursuit", method, found, {"Learners": table}, plots)


def captures(run: Run) -> dict[str, Any]:
    curve = learning_curve(run, max(1, run.spec.length // WINDOW))
    total = int(run.episodes.ended.sum())
    return {"lengths": curve.lengths, "end_rates": curve.end_rates, "captures": total}


def _printed_claims(contest: Contest) -> Iterator[MeasuredClaim]:
    tccla = estimates.entrant(contest, "tccla-printed")
    yield _soon(contest, PRINTED, tccla, "TCCLA")
    yield from _against_fictitious_play(contest, PRINTED, tccla)


def _working_claims(contest: Contest) -> Iterator[MeasuredClaim]:
    tccla, untuned = (estimates.entrant(contest, name) for name in ("tccla", UNTUNED))
    yield _soon(contest, WORKING, untuned, "Untuned TCCLA")
    yield _soon(contest, WORKING, tccla, "TCCLA")
    yield from _against_fictitious_play(contest, WORKING, tccla)
    yield claims.duel(
        "Untuned TCCLA converges before fictitious play",
        WORKING,
        contest,
        untuned.learner,
        FICTITIOUS,
    )
    yield claims.duel("TCCLA converges before IPL", WORKING, contest, tccla.learner, "ipl")


def _soon(contest: Contest, reading: str, tccla: Entrant, name: str) -> MeasuredClaim:
    time = estimates.time_to_converge(contest, tccla)
    text = f"{name} converges within {TCCLA_EPISODES:,} episodes"
    verdict = claims.at_most(time, TCCLA_EPISODES)
    return MeasuredClaim(text, reading, contest.scenario, estimates.as_time(time), time, verdict)


def _against_fictitious_play(
    contest: Contest, reading: str, tccla: Entrant
) -> Iterator[MeasuredClaim]:
    time = estimates.time_to_converge(contest, estimates.entrant(contest, FICTITIOUS))
    text = f"Fictitious play converges at {FICTITIOUS_EPISODES:,} episodes"
    verdict = claims.equal_to(time, FICTITIOUS_EPISODES)
    yield MeasuredClaim(text, reading, contest.scenario, estimates.as_time(time), time, verdict)

    yield claims.duel(
        "TCCLA converges before fictitious play", reading, contest, tccla.learner, FICTITIOUS
    )

    gain = estimates.rise((r.measures["end_rates"] for r in tccla.results), _EDGE_WINDOWS)
    text, measured = "TCCLA's capture rate rises", f"by {estimates.as_percent(gain)}"
    yield MeasuredClaim(text, reading, contest.scenario, measured, gain, claims.above(gain, 0))


def _table(contests: list[Contest]) -> TextTable:
    rows = [
        [
            contest.scenario,
            one.learner,
            estimates.as_count(one.converged, len(one.results)),
            estimates.as_time(estimates.time_to_converge(contest, one)),
            estimates.as_number(median(estimates.values(one, "final_length"))),
            estimates.as_number(median(estimates.values(one, "captures"))),
            settings_text(one.tuned) + edges(one, GRIDS[one.learner]) if one.candidates else "",
        ]
        for contest in contests
        for one in contest.entrants
    ]
    headings = ["Scenario", "Learner", "Converged", "Episodes", "Final steps", "Captures", "Tuned"]
    caption = (
        "Medians. Final steps are the mean of the last 100 episodes; 9 is the least possible. "
        "Captures are the training episodes that ended in one."
    )
    return TextTable.of([headings, *rows], caption=caption)


def _plot(contest: Contest, figure: str, measure: str, label: str) -> Plot:
    # Each seed leaps from no captures to all at its own time, so a band would fill the figure.
    curves = learning_curves(contest, measure, label)
    means = {learner: np.array(seeds).mean(axis=0) for learner, seeds in curves.series.items()}
    caption = f"Means over {WINDOW} episodes and over the seeds, each of which learns abruptly."
    return Plot(f"{figure}: {contest.scenario}", caption, curves._replace(series=means))
