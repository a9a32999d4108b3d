"""Gu, Zhong and Zhang's remark that MBCL and TBCL learn faster than plain joint learning.

Plain joint learning needs discrete states, so it gets a grid. It has TBCL's solver, exploration and
learning rate, and the best of several grids as judged by the scored seeds, which favours it.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from gametools.intervals import chance_above, median
from gametools.learners.colearning import TBCL
from gametools.studies.contests import Entrant
from gametools.studies.entries import Entry
from gametools.studies.papers import claims, estimates, fine_grid
from gametools.studies.papers.claims import WORKING, MeasuredClaim
from gametools.studies.papers.effort import PaperStudies
from gametools.studies.papers.experiment_result import ExperimentResult
from gametools.text.tables import TextTable

# For each scenario, the plain learner, and the cells a side that it tries at each length.
PLAIN = {
    "push": ("minimax-q", {10_000: (4, 6, 8, 12), 100_000: (12, 16, 20, 28)}),
    "chase": ("minimax-q", {10_000: (6, 8, 12, 16), 100_000: (16, 20, 24, 32)}),
    "meet": ("friend-q", {10_000: (3, 4, 6, 8), 100_000: (6, 8, 10, 12)}),
}
COLEARNERS = {10_000: ("tbcl", "mbcl"), 100_000: ("tbcl",)}
_SHARED = "epsilon", "final_epsilon", "decay_span", "alpha", "alpha_decay"


def experiment(studies: PaperStudies) -> ExperimentResult:
    studies, found = studies.halved, list[MeasuredClaim]()
    effort, rows = studies.effort, [["Scenario", "Steps", "Learner", "Median score"]]
    side = max(4, round(fine_grid.SIDE * effort.training**0.5))
    episodes = effort.length(fine_grid.EPISODES)
    compare = partial(
        studies.compare, budget=1, measures=[partial(fine_grid.score, side=side, episodes=episodes)]
    )
    for scenario, (plain, grids) in PLAIN.items():
        sign, score = (1, "highest:score") if scenario == "meet" else (-1, "lowest:score")
        for full, learners in COLEARNERS.items():
            steps, name = effort.length(full), f"colearning-{scenario}-{full}"
            given = {"settings": {"steps": steps}, "score": score}
            ours = compare(name, scenario, list(learners), **given).contests[0].entrants
            rival = Entry(plain, plain, {key: getattr(TBCL(), key) for key in _SHARED})
            swept = compare(f"{name}-grids", scenario, rival, sweep={"grid": grids[full]}, **given)
            by_grid = {one.swept["grid"]: one.entrants[0] for one in swept.contests}
            best = max(by_grid, key=lambda grid: sign * np.median(_scores(by_grid[grid])))
            found += _claims(scenario, steps, ours, by_grid[best], sign)
            labelled = {one.learner: one for one in ours} | {f"{plain}, grid={best}": by_grid[best]}
            rows += [
                [scenario, f"{steps:,}", label, estimates.as_number(median(_scores(one)))]
                for label, one in labelled.items()
            ]
    method = (
        f"Each learner runs {effort.seeds:,} seeds at its defaults. Plain joint learning has "
        "tbcl's exploration and learning rate, and the best of four fixed grids. To learn faster "
        "is to score better after as many steps. Both colearners are our own reconstructions."
    )
    caption = (
        f"On push and chase, lower is better: the sum of both best responses' gains, on a {side} x "
        f"{side} grid. On meet, higher is better: the discounted return of {episodes:,} episodes."
    )
    table = TextTable.of(rows, caption=caption)
    return ExperimentResult("Colearning in continuous states", method, found, {"Scores": table}, {})


def _scores(learner: Entrant) -> list[float]:
    return estimates.values(learner, "score")


def _claims(
    scenario: str, steps: int, ours: list[Entrant], plain: Entrant, sign: int
) -> Iterator[MeasuredClaim]:
    for one in ours:
        chance = chance_above(*(sign * np.array(_scores(own)) for own in (one, plain)))
        text = f"{one.learner.upper()} beats plain joint learning after {steps:,} steps"
        measured = f"chance {estimates.as_chance(chance)}"
        yield MeasuredClaim(text, WORKING, scenario, measured, chance, claims.above(chance, 0.5))
