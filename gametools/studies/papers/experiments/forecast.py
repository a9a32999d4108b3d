"""How well the basins of learning with no noise forecast where `independent-q` really ends."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from gametools import intervals
from gametools.analysis.dynamics.forecast import STARTS, forecast_of, learner_flow
from gametools.analysis.equilibria.finding import markov_equilibria
from gametools.analysis.equilibria.table import alike
from gametools.analysis.evaluators import solved_evaluator
from gametools.analysis.evaluators.case import case_of
from gametools.arrays import Floats
from gametools.games.markov import MarkovGame
from gametools.learners.independent_q import IndependentQ
from gametools.simulation.catalogue import Plan
from gametools.simulation.run import Run
from gametools.studies.jobs import Experiment, Job
from gametools.studies.papers import claims, estimates
from gametools.studies.papers.claims import WORKING, MeasuredClaim
from gametools.studies.papers.effort import PaperStudies
from gametools.studies.papers.experiment_result import ExperimentResult
from gametools.studies.papers.experiments.dilemma_basins import dilemma
from gametools.text.numbers import percent_text
from gametools.text.tables import TextTable

STEPS = 200_000
FAMILIES = "dilemmas with memory", "random, rewards 0 to 1", "random, rewards -0.5 to 0.5"
EQUAL, FLOW, BY_VISITS = "equal shares", "the flow", "the flow by visits"
_FIRST_SEED = 2027  # Not that of the games on which the forecast was chosen.


def experiment(studies: PaperStudies) -> ExperimentResult:
    effort = studies.effort
    count, seeds, steps = 2 * effort.seeds, effort.rate_seeds, effort.length(STEPS)
    games = [game for family in FAMILIES for game in islice(generated(family), count)]
    plans = [Plan.of(model, "independent-q", {"steps": steps}) for model, _ in games]
    experiments = [Experiment(plan, [equilibrium_values], diagnostics=False) for plan in plans]
    jobs = [
        Job(one, seeds * k + seed) for k, one in enumerate(experiments) for seed in range(seeds)
    ]
    ended = [result.measures["values"] for result in studies.results("forecast", jobs)]

    reached, errors = [], []
    for place, (model, known) in enumerate(games):
        values = [own for own in ended[seeds * place :][:seeds] if own is not None]
        counts = _tally(known, np.reshape(values, (-1, 2)), np.ones(len(values)))
        guesses = np.ones(len(known)), *(_basins(model, known, own) for own in (None, steps))
        reached.append(counts.sum() / seeds)
        errors.append([abs(_shares(own) - _shares(counts)).sum() / 2 for own in guesses])
    method = (
        f"There are {count} generated games in each of {len(FAMILIES)} families, with two players "
        "of two actions, discount 0.9, and several pure equilibria of unlike values. The random "
        f"games have three states. In each, independent-q plays {seeds} seeds of {steps:,} steps "
        "at its default settings. A forecast's error is the share of the seeds on those equilibria "
        f"that would have to move for it to be right. Each flow has {STARTS} starts near the "
        "learner's first values, and the one by visits is what analyze reports. A game in which no "
        "seed reached one is left out. Intervals are a bootstrap over games."
    )
    families = np.repeat(FAMILIES, count)
    groups = {"all games": np.ones(len(games), bool)} | {own: families == own for own in FAMILIES}
    scored = {name: np.array(errors)[own & (np.array(reached) > 0)] for name, own in groups.items()}
    rows = [
        [name, f"{len(own):,}", percent_text(np.mean(reached, where=groups[name]))]
        + [estimates.as_number(intervals.mean(each), 2) if len(own) else "n/a" for each in own.T]
        for name, own in scored.items()
    ]
    headings = ["Family", "Games", "Seeds on one", *map(str.capitalize, (EQUAL, FLOW, BY_VISITS))]
    table = TextTable.of([headings, *rows], caption="The mean error of each forecast, from 0 to 1.")
    found = list(_claims(scored["all games"]))
    return ExperimentResult("Forecasts of independent Q", method, found, {"Errors": table}, {})


def generated(family: str) -> Iterator[tuple[MarkovGame, Floats]]:
    """Games, each with the unlike (equilibria, players) values of its pure equilibria."""
    rng = np.random.default_rng([_FIRST_SEED, kind := FAMILIES.index(family)])
    while True:
        if kind == 0:
            model = dilemma(1 + 0.8 * rng.random(), -0.8 * rng.random(), 0.9)
        else:
            rewards = rng.random((3, 2, 2, 2)) - 0.5 * (kind == 2)
            model = MarkovGame(rng.dirichlet([0.5] * 3, (3, 2, 2)), rewards, 0.9)
        known = np.zeros((0, 2))
        for each in markov_equilibria(model, None, True, budget=np.inf, progress=False):
            if not alike(known, each.start_values).any():
                known = np.vstack([known, each.start_values])
        if len(known) > 1:
            yield model, known


def equilibrium_values(run: Run) -> dict[str, Any]:
    """The final policy's values at the start, if it is an equilibrium from there."""
    evaluator = solved_evaluator(case_of(run), "A forecast's test")
    return {"values": evaluator.gains.value.tolist() if evaluator.play.is_equilibrium else None}


def _basins(model: MarkovGame, known: Floats, steps_by_visits: int | None) -> Floats:
    forecast = forecast_of(learner_flow(model, IndependentQ(), steps_by_visits, compiles=None))
    return _tally(known, forecast.values, forecast.counts)


def _tally(known: Floats, values: Floats, counts: Floats) -> Floats:
    return np.asarray(alike(known[:, None], values) @ counts)


def _shares(counts: Floats) -> Floats:
    """A flow that reaches none of the equilibria forecasts equal shares."""
    return counts / counts.sum() if counts.any() else np.full(len(counts), 1 / len(counts))


def _claims(errors: Floats) -> Iterator[MeasuredClaim]:
    named = dict(zip((EQUAL, FLOW, BY_VISITS), errors.T, strict=True))
    for better, worse in ((FLOW, EQUAL), (BY_VISITS, EQUAL), (BY_VISITS, FLOW)) * bool(len(errors)):
        lead = intervals.mean(named[worse] - named[better])
        text = f"{better.capitalize()} forecasts better than {worse}"
        measured = f"error lower by {estimates.as_number(lead, 2)}"
        yield MeasuredClaim(text, WORKING, "generated games", measured, lead, claims.above(lead, 0))
