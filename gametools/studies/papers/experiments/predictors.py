"""Gu, Zhong and Zhang (2003), figures 3 and 4: one state's predictor, and how often it is right."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gametools.analysis.selection.outcomes import DECIDED
from gametools.intervals import median
from gametools.scenarios.ball import ACTIONS, ROBOTS, Offsets
from gametools.simulation.predictor_trace import AccuracyTrace, PredictorTrace
from gametools.simulation.run import Run
from gametools.studies.contests import Contest
from gametools.studies.entries import Entry
from gametools.studies.papers import claims, estimates
from gametools.studies.papers.claims import PRINTED, WORKING, MeasuredClaim
from gametools.studies.papers.effort import PaperStudies
from gametools.studies.papers.experiment_result import Curves, ExperimentResult, Plot
from gametools.studies.papers.experiments.ball import PREDICTION, PREDICTION_STEPS
from gametools.text.tables import TextTable

SAMPLES, EVERY = 300, 100
STATE = Offsets((-1, 0, -1, 0), 1)
TASKS = [
    Entry("ball"),
    Entry("ball-wind"),
    Entry("ball-wind", "random starts", {"random_starts": True}),
]
_EDGE_SAMPLES = 5


def experiment(studies: PaperStudies) -> ExperimentResult:
    steps = EVERY * studies.effort.length(SAMPLES)
    contests = studies.compare(
        "predictors",
        TASKS,
        PREDICTION,
        budget=1,
        settings={"steps": steps},
        recorders=[AccuracyTrace(every=EVERY), PredictorTrace(STATE.key, every=EVERY)],
        measures=[traces],
    ).contests
    method = (
        f"{studies.effort.seeds:,} seeds of {PREDICTION} run for {steps:,} steps at default "
        "settings; random starts are on ball-wind. The paper's state is "
        f"{(*STATE.robots, STATE.ball)}. Its predictor counts as converged once it first gives "
        f"one action of each robot {DECIDED:.0%}."
    )
    readings = zip(contests, (PRINTED, WORKING, WORKING), strict=True)
    found = [claim for contest, reading in readings for claim in _claims(contest, reading)]
    plots = {
        "prediction-3": [_confidence_plot(contest) for contest in contests],
        "prediction-4": [_accuracy_plot(contest) for contest in contests],
    }
    return ExperimentResult(
        "The predictors", method, found, {"Predictors": _table(contests)}, plots
    )


def traces(run: Run) -> dict[str, Any]:
    """At each sample: the accuracy, and for each robot the chance of its likeliest action."""
    steps, accuracy = run.records["accuracy.steps"], run.records["accuracy.share"]
    confidence = np.full((len(steps), ROBOTS), 1 / len(ACTIONS))
    played = np.isin(steps, run.records["predictor.steps"])
    confidence[played] = run.records["predictor.probabilities"].max(axis=2)
    sure = steps[(confidence >= DECIDED).all(axis=1)]
    state, visits = run.state_of(STATE.key), run.stage_games.state_visits
    return {
        "accuracy": accuracy,
        "confidence": confidence.round(4),
        "sure_at": sure[0] if len(sure) else None,
        "visits": 0 if state is None or visits is None else visits[state],
    }


def _measured(contest: Contest, name: str) -> Any:
    return estimates.values(contest.entrants[0], name)


def _claims(contest: Contest, reading: str) -> Iterator[MeasuredClaim]:
    time = estimates.time_to_converge(contest, contest.entrants[0], "sure_at")
    text = f"The state's predictor converges within {PREDICTION_STEPS:,} steps"
    verdict = claims.at_most(time, PREDICTION_STEPS)
    yield MeasuredClaim(text, reading, contest.scenario, estimates.as_time(time), time, verdict)

    gain = estimates.rise(_measured(contest, "accuracy"), _EDGE_SAMPLES)
    text, measured = "Accuracy rises", f"by {estimates.as_percent(gain)}"
    yield MeasuredClaim(text, reading, contest.scenario, measured, gain, claims.above(gain, 0))


def _table(contests: list[Contest]) -> TextTable:
    def row(contest: Contest) -> list[str]:
        accuracy = np.array(_measured(contest, "accuracy"))
        edges = accuracy[:, :_EDGE_SAMPLES], accuracy[:, -_EDGE_SAMPLES:]
        shares = (estimates.as_percent(median(edge.mean(axis=1))) for edge in edges)
        return [
            contest.scenario,
            estimates.as_number(median(_measured(contest, "visits"))),
            *shares,
        ]

    headings = ["Scenario", "Visits to the state", "Accuracy at first", "At the end"]
    caption = f"Medians. Accuracy is over {_EDGE_SAMPLES * EVERY} steps, in all states."
    return TextTable.of([headings, *map(row, contests)], caption=caption)


def _sample_steps(contest: Contest) -> Any:
    return np.arange(EVERY, contest.length + 1, EVERY)


def _confidence_plot(contest: Contest) -> Plot:
    by_robot = np.moveaxis(np.array(_measured(contest, "confidence")), 2, 0)
    series = {f"Robot {number}": own for number, own in enumerate(by_robot, 1)}
    curves = Curves(_sample_steps(contest), series, "steps", "Likeliest action", shares=True)
    caption = "The chance given to each robot's likeliest action in the paper's state: median seed."
    return Plot(f"Figure 3: {contest.scenario}", caption, curves)


def _accuracy_plot(contest: Contest) -> Plot:
    series = {"": _measured(contest, "accuracy")}
    curves = Curves(_sample_steps(contest), series, "steps", "Correct predictions", shares=True)
    caption = f"Over each {EVERY} steps: the median seed, the middle half, and all seeds."
    return Plot(f"Figure 4: {contest.scenario}", caption, curves)
