"""TCCLA, IPL and fictitious play on the trio, whose CoopE clash, and against a moving prey."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gametools.analysis.learning_curve import learning_curve
from gametools.intervals import median
from gametools.scenarios.pursuit import NAMED
from gametools.scenarios.pursuit.fewest_steps import mean_fewest_steps
from gametools.simulation.run import Run
from gametools.studies.contests import Contest
from gametools.studies.entries import settings_text
from gametools.studies.papers import claims, estimates
from gametools.studies.papers.claims import WORKING, MeasuredClaim
from gametools.studies.papers.effort import PaperStudies
from gametools.studies.papers.experiment_result import ExperimentResult, Plot, Scores
from gametools.studies.papers.grids import Values, centred, edges
from gametools.text.tables import TextTable

TRIO, MOVING = "pursuit-trio", "pursuit-moving"
FICTITIOUS = "fictitious-play"
GRIDS: dict[str, dict[str, Values]] = {
    TRIO: {
        "tccla": {"alpha": (0.5, 0.9, 1.0), "delta": (0.003, 0.01, 0.03)},
        "ipl": {"alpha": (0.5, 0.9, 1.0), "delta": (0.003, 0.01, 0.03)},
        FICTITIOUS: {"alpha": (0.1, 0.5, 1.0), "epsilon": (0.3, 0.6, 1.0)},
    },
    MOVING: {
        "tccla": {"alpha": (0.1, 0.3, 0.6), "delta": (0.005, 0.02, 0.08)},
        "ipl": {"alpha": (0.1, 0.3, 0.6), "delta": (0.005, 0.02, 0.08)},
        FICTITIOUS: {"alpha": (0.03, 0.1, 0.3), "epsilon": (0.1, 0.3, 1.0)},
    },
}
GRID_POINTS = 9
PARTS = 50  # A run is scored on the last of so many parts of its training.
CAPTURES = 0.97


def experiment(studies: PaperStudies) -> ExperimentResult:
    studies = studies.at(
        replace(studies.effort.halved, budget=min(studies.effort.budget, GRID_POINTS))
    )
    trio, moving = contests = [
        studies.compare(
            name,
            name,
            [centred(learner, grid) for learner, grid in grids.items()],
            settings={"episodes": studies.effort.length(NAMED[name].training)},
            score="lowest:last_steps",
            measures=[last_part],
        ).contests[0]
        for name, grids in GRIDS.items()
    ]
    method = (
        f"Runs last {trio.length:,} episodes on {TRIO} and {moving.length:,} on {MOVING}, and are "
        f"scored by the mean steps of the last {1 / PARTS:.0%} of them. On each, each learner "
        f"{studies.effort.tuning}. The paper ran neither task, so the claims are ours."
    )
    found = [*_duels(trio), *_duels(moving), _catches(moving)]
    caption = "Fewer is better. Dots are seeds, and the diamond is their median, on its interval."
    panels = [Plot(one.scenario, caption, Scores(one, "Final steps")) for one in contests]
    tables = {"Learners": _table(contests)}
    return ExperimentResult(
        "The trio and the moving prey", method, found, tables, {"presets": panels}
    )


def last_part(run: Run) -> dict[str, Any]:
    curve = learning_curve(run, PARTS)
    return {"last_steps": curve.lengths[-1], "last_captures": curve.end_rates[-1]}


def _duels(contest: Contest) -> Iterator[MeasuredClaim]:
    for rival, name in ("ipl", "IPL"), (FICTITIOUS, "fictitious play"):
        yield claims.duel(f"TCCLA takes fewer steps than {name}", WORKING, contest, "tccla", rival)


def _catches(contest: Contest) -> MeasuredClaim:
    rate = median(estimates.values(estimates.entrant(contest, "tccla"), "last_captures"))
    text, verdict = f"TCCLA ends with {CAPTURES:.0%} captures", claims.at_least(rate, CAPTURES)
    return MeasuredClaim(
        text, WORKING, contest.scenario, estimates.as_percent(rate, 1), rate, verdict
    )


def _table(contests: list[Contest]) -> TextTable:
    rows = [
        [
            contest.scenario,
            one.learner,
            estimates.as_number(contest.median(one), digits=4),
            estimates.as_percent(median(estimates.values(one, "last_captures")), 1),
            estimates.as_count(one.converged, len(one.results)),
            estimates.as_time(estimates.time_to_converge(contest, one)),
            settings_text(one.tuned) + edges(one, GRIDS[contest.scenario][one.learner]),
        ]
        for contest in contests
        for one in contest.entrants
    ]
    headings = ["Scenario", "Learner", "Final steps", "Captures", "Converged", "Episodes", "Tuned"]
    caption = (
        f"Medians. Best play takes {mean_fewest_steps(NAMED[TRIO].grid()):.3f} steps on {TRIO}. "
        "Episodes are those until the scenario's own test of convergence is met."
    )
    return TextTable.of([headings, *rows], caption=caption)
