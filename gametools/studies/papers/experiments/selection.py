"""Every built-in learner against every theory of selection, on generated coordination games.

A game is the unit of every interval, since its seeds are not independent of each other.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gametools import intervals
from gametools.analysis.selection.outcomes import DECIDED
from gametools.arrays import Floats, Ints
from gametools.games.game import Game
from gametools.intervals import Estimate, mean
from gametools.learners.colearning import Colearning
from gametools.simulation.catalogue import Plan, built_in
from gametools.simulation.run import Run, table_policy
from gametools.solvers.pure.nash import pure_nash
from gametools.solvers.selection.theories import AGREED, THEORIES, predictions
from gametools.studies.jobs import Experiment, Job
from gametools.studies.papers import claims, estimates
from gametools.studies.papers.claims import WORKING, MeasuredClaim
from gametools.studies.papers.coordination_games import FAMILIES, coordination_game
from gametools.studies.papers.effort import PaperStudies
from gametools.studies.papers.experiment_result import ExperimentResult, Plot, ShareGrid
from gametools.text.tables import TextTable

STEPS, SEEDS = 20_000, 3
CHANCE, EQUILIBRIUM, SAME = "chance", "an equilibrium", "seeds agree"
UNGUIDED = "tccla, no guidance"
BOLTZMANN_Q, EPSILON_PREDICTION = "independent-q, Boltzmann", "action-prediction, epsilon"
_EXPLORATION = "epsilon", "final_epsilon", "temperature", "alpha"
# Each learner that predicts, and the one that has its settings and does not.
_PREDICTORS = {
    "action-prediction": BOLTZMANN_Q,
    "state-prediction": BOLTZMANN_Q,
    EPSILON_PREDICTION: "independent-q",
}


@dataclass(frozen=True)
class Outcomes:
    """What one learner did. Each array has the games as its first axis."""

    choices: Ints  # (games, seeds) the number of the joint action, or -1 if play is random
    shares: dict[str, Floats]  # Of each game's seeds: as a theory predicts, or on `EQUILIBRIUM`.

    def agreement(self, other: "Outcomes") -> Floats:
        """For each game, the chance that a seed chose what another seed of `other` did."""
        alike = (self.choices[:, :, None] == other.choices[:, None]) & (
            self.choices[..., None] >= 0
        )
        return np.asarray(alike[:, ~np.eye(self.choices.shape[1], dtype=bool)].mean(axis=1))


def experiment(studies: PaperStudies) -> ExperimentResult:
    count, steps = studies.effort.seeds * 3 // 2, studies.effort.length(STEPS)
    games = [coordination_game(family, seed) for family in FAMILIES for seed in range(count)]
    predicted, equilibria = list(map(predictions, games)), list(map(pure_nash, games))

    def judged(plays: Floats) -> Outcomes:
        flat = plays.reshape(*plays.shape[:2], -1)
        choices = np.where(flat.max(axis=2) >= DECIDED, flat.argmax(axis=2), -1)
        shares = {
            theory: np.array(
                [
                    np.mean(list(map(p[theory].agrees, own)))
                    for p, own in zip(predicted, plays, strict=True)
                ]
            )
            for theory in THEORIES
        }
        on_one = [
            (own >= 0) & nash.flat[own] for own, nash in zip(choices, equilibria, strict=True)
        ]
        return Outcomes(choices, shares | {EQUILIBRIUM: np.mean(on_one, axis=1)})

    found = {name: judged(plays) for name, plays in _final_plays(studies, games, steps)}
    chance = {theory: np.array([own[theory].chance for own in predicted]) for theory in THEORIES}
    chance |= {EQUILIBRIUM: np.ones(len(games)), SAME: 1 / np.sum(equilibria, axis=(1, 2))}
    rows = {CHANCE: chance} | {name: o.shares | {SAME: o.agreement(o)} for name, o in found.items()}
    method = (
        f"There are {count} random 3 x 3 games in each of {len(FAMILIES)} families, each with "
        f"three strict equilibria. Each learner plays each game on {SEEDS} seeds of {steps:,} "
        "steps, at its default settings. A run agrees with a theory if its final policy plays as "
        f"predicted {AGREED:.0%} of the time. The row for chance picks a pure equilibrium at "
        "random. Shares have Wilson's interval with each game counted once, and differences a "
        "bootstrap over games."
    )
    caption = "The share of runs that ended as each theory predicts."
    tables = {"All games": _table(rows, slice(None), caption)}
    for number, (family, description) in enumerate(FAMILIES.items()):
        part = slice(number * count, (number + 1) * count)
        tables[f"Family: {family}"] = _table(rows, part, description)
    shares = {name: {t: _share(own[t]) for t in THEORIES} for name, own in rows.items()}
    grid = ShareGrid(shares, THEORIES, baseline=CHANCE)
    caption += " Darker is further above chance, and bold is clearly so."
    plots = {"selection": [Plot("Learners against theories", caption, grid)]}
    found_claims = [*_manager_claims(rows), *_prediction_claims(found)]
    return ExperimentResult(
        "Selection: learners against theories", method, found_claims, tables, plots
    )


def final_play(run: Run) -> dict[str, Any]:
    return {"play": table_policy(run).chances()[0].round(6).tolist()}


def _learners() -> dict[str, tuple[str, dict[str, Any]]]:
    """By label: the built-in ones for discrete states, and three controls that change one thing."""
    known = {k: one for k, one in built_in("learner").items() if not isinstance(one, Colearning)}

    def exploring_as(name: str) -> dict[str, Any]:
        return {setting: getattr(known[name], setting) for setting in _EXPLORATION}

    return {name: (name, {}) for name in sorted(known)} | {
        UNGUIDED: ("tccla", {"guidance": False}),
        BOLTZMANN_Q: ("independent-q", exploring_as("action-prediction")),
        EPSILON_PREDICTION: ("action-prediction", exploring_as("independent-q")),
    }


def _final_plays(
    studies: PaperStudies, games: list[Game], steps: int
) -> Iterator[tuple[str, Floats]]:
    """For each learner, (games, seeds, a1, a2). No two games share a seed."""
    learners = _learners()
    experiments = [
        Experiment(
            Plan.of(game, name, settings | {"steps": steps}), [final_play], diagnostics=False
        )
        for name, settings in learners.values()
        for game in games
    ]
    jobs = [
        Job(one, SEEDS * (place % len(games)) + seed)
        for place, one in enumerate(experiments)
        for seed in range(SEEDS)
    ]
    results = studies.results("selection", jobs)
    plays = np.array([result.measures["play"] for result in results])
    yield from zip(learners, plays.reshape(-1, len(games), SEEDS, *games[0].shape), strict=True)


def _share(by_game: Floats) -> Estimate:
    return intervals.share(float(by_game.sum()), len(by_game))


def _table(rows: dict[str, dict[str, Floats]], games: slice, caption: str) -> TextTable:
    columns = [*THEORIES, EQUILIBRIUM, SAME]
    lines = [
        [name, *(estimates.as_percent(_share(own[column][games])) for column in columns)]
        for name, own in rows.items()
    ]
    headings = [THEORIES.get(column, column).capitalize() for column in columns]
    return TextTable.of([["Learner", *headings], *lines], caption=caption)


def _claim(text: str, by_game: Floats) -> MeasuredClaim:
    """That the mean of some differences is above zero."""
    lead = mean(by_game)
    measured = f"by {estimates.as_percent(lead)}"
    return MeasuredClaim(text, WORKING, "all games", measured, lead, claims.above(lead, 0))


def _manager_claims(rows: dict[str, dict[str, Floats]]) -> Iterator[MeasuredClaim]:
    doing = {
        EQUILIBRIUM: "ends on an equilibrium",
        "welfare": "ends on the best-paying equilibrium",
        SAME: "ends alike on two seeds",
    }
    for column, what in doing.items():
        for other, than in (CHANCE, "chance"), (UNGUIDED, "without guidance"):
            if (column, other) != (EQUILIBRIUM, CHANCE):
                lead = rows["tccla"][column] - rows[other][column]
                yield _claim(f"TCCLA {what} more often than {than}", lead)


def _prediction_claims(found: dict[str, Outcomes]) -> Iterator[MeasuredClaim]:
    """Two learners select alike just if a seed agrees with the other's as often as with its own."""
    for name, control in _PREDICTORS.items():
        own, other = found[name], found[control]
        apart = (own.agreement(own) + other.agreement(other)) / 2 - own.agreement(other)
        yield _claim(f"Prediction changes what is selected ({name})", apart)
        lead = own.shares["welfare"] - other.shares["welfare"]
        yield _claim(f"Prediction finds the best-paying equilibrium more often ({name})", lead)
