"""Gu, Zhong and Zhang (2003), section 4: prediction against the original learner, figure 2."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from gametools.analysis.learning_curve import learning_curve
from gametools.intervals import median
from gametools.learners.independent_q import IndependentQ
from gametools.learners.prediction import Predicting
from gametools.simulation.predictor_trace import TableSizes, table_sizes
from gametools.simulation.run import Run
from gametools.studies.contests import Contest, Entrant
from gametools.studies.entries import Entry, settings_text
from gametools.studies.papers import claims, estimates
from gametools.studies.papers.claims import PRINTED, WORKING, MeasuredClaim
from gametools.studies.papers.effort import PaperStudies
from gametools.studies.papers.experiment_result import (
    ExperimentResult,
    Plot,
    Scores,
    learning_curves,
)
from gametools.text.tables import TextTable

STEPS, CALM_STEPS = 100_000, 10_000
PREDICTION_STEPS, RLG_STEPS = 10_000, 500_000
PREDICTION, RLG = "action-prediction", "rlg"
# Independent Q explores as the others do, and its tuning starts from the same settings.
_INDEPENDENT = IndependentQ(temperature=Predicting.temperature, alpha=Predicting.alpha)
_BOLTZMANN_ONLY = {"epsilon": Predicting.epsilon, "decay_span": Predicting.decay_span}
LEARNERS = [
    PREDICTION,
    RLG,
    "state-prediction",
    Entry(_INDEPENDENT, "independent-q", _BOLTZMANN_ONLY),
]
DISCOUNTS = 0.2, 0.5
_POINTS = 100


def experiment(studies: PaperStudies) -> ExperimentResult:
    steps, calm_steps = studies.effort.length(STEPS), studies.effort.length(CALM_STEPS)
    measures = [trial_lengths, sizes]
    (calm,) = studies.compare(
        "ball", "ball", LEARNERS, budget=1, settings={"steps": calm_steps}, measures=measures
    ).contests
    wide = studies.effort.widened
    swept = studies.compare(
        "ball-wind",
        "ball-wind",
        LEARNERS,
        budget=wide.budget,
        settings={"steps": steps},
        sweep={"discount": DISCOUNTS},
        measures=measures,
    ).contests
    windy = at_best_discounts(swept)

    method = (
        "A greedy trial follows every 10 steps. A run converges at the first trial that starts 100 "
        f"with a mean length of 19 or more. On ball, runs last {calm_steps:,} steps, and all have "
        f"the prediction learners' default settings. On ball-wind they last {steps:,}. There, at "
        f"each of the discounts {' and '.join(map(str, DISCOUNTS))}, each learner "
        f"{wide.tuning}. A learner whose grid is smaller tried all of it. The tuning seeds alone "
        f"chose the discount. The paper states no ratio: {RLG_STEPS // PREDICTION_STEPS} times is "
        "ours, of its two figures."
    )
    found = [*_claims(calm, PRINTED), *_claims(windy, WORKING)]
    tables = {"Learners": convergence_table([calm, windy]), "Table sizes": _sizes(windy)}
    caption = "The median seed, in the middle half of the seeds. A trial is cut at 20 steps."
    panels = [
        Plot(f"Figure 2: {one.scenario}", caption, learning_curves(one, "lengths", "Trial length"))
        for one in (calm, windy)
    ]
    panels.append(steps_plot(windy))
    return ExperimentResult(
        "Prediction on the ball", method, found, tables, {"prediction-2": panels}
    )


def trial_lengths(run: Run) -> dict[str, Any]:
    return {"lengths": learning_curve(run, _POINTS).lengths}


def sizes(run: Run) -> dict[str, Any]:
    return table_sizes(run)._asdict()


def at_best_discounts(swept: list[Contest]) -> Contest:
    """Each learner at the discount whose best candidate did best on the tuning seeds.

    The discount is the scenario's setting, so `compare` sweeps it and does not tune it.
    """

    def tuning_times(learner: Entrant) -> tuple[float, float]:
        times = next((tried.scores for tried in learner.candidates if tried.chosen), [0.0])
        return float(np.median(times)), float(np.mean(times))

    def best(alike: tuple[Entrant, ...]) -> Entrant:
        one = min(alike, key=tuning_times)
        discount = one.results[0].settings["scenario"]["discount"]
        return replace(one, tuned={"discount": discount} | one.tuned)

    entrants = [best(alike) for alike in zip(*(one.entrants for one in swept), strict=True)]
    return replace(swept[0], scenario=entrants[0].results[0].scenario, entrants=entrants)


def convergence_table(contests: list[Contest]) -> TextTable:
    rows = [
        [
            contest.scenario,
            one.learner,
            estimates.as_count(one.converged, len(one.results)),
            estimates.as_time(estimates.time_to_converge(contest, one)),
            estimates.as_number(median(estimates.values(one, "final_length")), digits=4),
            settings_text(one.tuned) if one.candidates else "",
        ]
        for contest in contests
        for one in contest.entrants
    ]
    headings = ["Scenario", "Learner", "Converged", "Steps", "Final length", "Tuned"]
    return TextTable.of(
        [headings, *rows], caption="Medians. The final length is the mean of the last 100 trials."
    )


def steps_plot(contest: Contest) -> Plot:
    caption = "Dots are seeds, and the diamond is their median, on its interval."
    return Plot(f"Convergence: {contest.scenario}", caption, Scores(contest, "Steps to converge"))


def _claims(contest: Contest, reading: str) -> Iterator[MeasuredClaim]:
    ours, theirs = (estimates.entrant(contest, name) for name in (PREDICTION, RLG))
    fast, slow = (estimates.time_to_converge(contest, one) for one in (ours, theirs))
    where = reading, contest.scenario

    text = f"Prediction converges within {PREDICTION_STEPS:,} steps"
    yield MeasuredClaim(
        text, *where, estimates.as_time(fast), fast, claims.at_most(fast, PREDICTION_STEPS)
    )

    text = f"RLG needs over {RLG_STEPS:,} steps"
    yield MeasuredClaim(text, *where, estimates.as_time(slow), slow, claims.above(slow, RLG_STEPS))

    gain, claimed = estimates.ratio(slow, fast), RLG_STEPS // PREDICTION_STEPS
    text, measured = (
        f"Prediction is {claimed} times as fast",
        f"{estimates.as_number(gain, 2)} times",
    )
    yield MeasuredClaim(text, *where, measured, gain, claims.at_least(gain, claimed))

    yield claims.duel("Prediction converges before RLG", reading, contest, PREDICTION, RLG)


def _sizes(contest: Contest) -> TextTable:
    rows = [
        [one.learner]
        + [estimates.as_number(median(estimates.values(one, n))) for n in TableSizes._fields]
        for one in contest.entrants
    ]
    caption = (
        f"The numbers that the whole team holds after training on {contest.scenario}: medians."
    )
    return TextTable.of(
        [["Learner", "Q-values", "Predictors' probabilities"], *rows], caption=caption
    )
