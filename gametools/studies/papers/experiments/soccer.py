"""Littman (1994): how often minimax-Q and independent Q win at soccer.

The figures are those of his table 3, for the learners that were trained against their own kind.
"""

from typing import Any

import numpy as np

from gametools.analysis.evaluators import solved_evaluator
from gametools.analysis.evaluators.case import case_of
from gametools.arrays import Floats
from gametools.games.joint_actions import joint_product, marginal
from gametools.intervals import Estimate
from gametools.simulation.run import Run
from gametools.solvers.markov.best_response import solve_best_response
from gametools.solvers.markov.policy_evaluation import policy_values
from gametools.solvers.markov.solved_play import with_rewards
from gametools.studies.entries import Entry
from gametools.studies.papers import claims, estimates
from gametools.studies.papers.claims import PRINTED, MeasuredClaim
from gametools.studies.papers.effort import PaperStudies
from gametools.studies.papers.experiment_result import ExperimentResult, Plot, Rates

STEPS = 1_000_000
SETTINGS = {
    "epsilon": 0.2,
    "final_epsilon": 0.2,
    "alpha": 1,
    "alpha_decay": 0,
    "alpha_factor": 0.9999954,
}
OPPONENTS = {"against_random": "random play", "against_best": "a best response"}
PUBLISHED = {"minimax-q": (0.993, 0.375), "independent-q": (0.995, 0.0)}


def experiment(studies: PaperStudies) -> ExperimentResult:
    steps, seeds = studies.effort.length(STEPS), studies.effort.seeds
    (contest,) = studies.compare(
        "soccer",
        "soccer",
        [Entry(name, name, SETTINGS) for name in PUBLISHED],
        budget=1,
        settings={"steps": steps},
        score="highest:against_best",
        measures=[games_won],
    ).contests
    found, ours, theirs = [], {}, {}
    for learner, shares in PUBLISHED.items():
        for (measure, opponent), share in zip(OPPONENTS.items(), shares, strict=True):
            # To the digits that were published.
            won = np.round(estimates.values(estimates.entrant(contest, learner), measure), 3)
            spread = Estimate(*np.quantile(won, [0.5, 0, 1]).tolist())
            text, name = f"{learner} wins {share:.1%} against {opponent}", f"{learner}, {opponent}"
            measured, verdict = estimates.as_percent(spread, 1), claims.equal_to(spread, share)
            found.append(MeasuredClaim(text, PRINTED, "soccer", measured, spread, verdict))
            ours[name], theirs[name] = spread, share
    method = (
        f"Each learner plays itself for {steps:,} steps, in {seeds:,} seeds, with epsilon 0.2 and "
        "a rate that starts at 1 and is multiplied by 0.9999954 at each step. Player A's share of "
        "the decided games is then computed exactly, where each step has one chance in ten of "
        "ending in a draw. Our best response is exact, and Littman's was learned. Each published "
        "figure is taken as one run, so brackets here hold the least and the most of our seeds, "
        "rounded as it is, around their median."
    )
    caption = "Bars are our median, with the range of the seeds. Diamonds are published."
    plots = {"soccer": [Plot("Soccer", caption, Rates(ours, theirs, "Decided games won"))]}
    return ExperimentResult("Minimax-Q at soccer", method, found, {}, plots)


def games_won(run: Run) -> dict[str, Any]:
    """At discount 0.9, a reward of 1 for a goal is worth the chance that it comes before a draw."""
    play = solved_evaluator(case_of(run), "The share of games won").play
    model, goals = play.model, with_rewards(play.model, np.maximum(play.model.rewards, 0))

    def won(joint: Floats) -> float:
        wins, losses = (model.start @ policy_values(goals, joint)).round(12)
        return float(wins / (wins + losses)) if wins else 0.0

    uniform = model.legal[1] / model.legal[1].sum(axis=1, keepdims=True)
    return {
        "against_random": won(joint_product([marginal(play.joint, 0), uniform])),
        "against_best": won(solve_best_response(model, play.joint, 1).policy),
    }
