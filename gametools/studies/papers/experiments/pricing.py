"""Calvano, Calzolari, Denicolo and Pastorello (2020): whether Q-learners who set prices collude.

The published figures are those of the paper's table I and of its convergence results, as the
authors' replication package has them.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from gametools import intervals
from gametools.analysis.evaluators import solved_evaluator
from gametools.analysis.evaluators.case import case_of
from gametools.analysis.long_run import long_run_of
from gametools.analysis.long_run.summary import way_between
from gametools.intervals import CONFIDENCE, Estimate
from gametools.scenarios.pricing import MOST_STEPS, Pricing
from gametools.simulation.recorders.patience import LAST_CHANGE
from gametools.simulation.run import Run
from gametools.studies.contests import Entrant
from gametools.studies.entries import Entry
from gametools.studies.papers import claims, estimates
from gametools.studies.papers.claims import PRINTED, MeasuredClaim
from gametools.studies.papers.effort import PaperStudies
from gametools.studies.papers.experiment_result import ExperimentResult, Plot, Rates, Responses
from gametools.text.numbers import rounded_text
from gametools.text.tables import TextTable


class PublishedMean(NamedTuple):
    text: str
    mean: float
    deviation: float  # The standard deviation over sessions.


SESSIONS = 1_000
MEANS = {
    "profit_gain": PublishedMean("The mean profit gain is", 0.849, 0.112),
    "last_change": PublishedMean("The mean steps to converge are", 70.05 * 25_000, 11.73 * 25_000),
}
RATES = {
    "one_state": ("Prices end constant", 0.643),
    "two_states": ("Prices end in a 2-cycle", 0.238),
    "no_one_step_gain": ("No single deviation pays", 0.505),
}
_SEEDS_FOR_EACH_RATE_SEED = 4  # The runs are quick, and the published sample is large.
_FOLLOWED_STEPS = 15


def experiment(studies: PaperStudies) -> ExperimentResult:
    effort = studies.effort
    seeds = _SEEDS_FOR_EACH_RATE_SEED * effort.rate_seeds
    patience = effort.length(Pricing.usual_settings["patience"])
    (contest,) = studies.compare(
        "pricing",
        "pricing",
        [Entry(Pricing.usual_learner, settings={**Pricing.usual_settings, "patience": patience})],
        seeds=seeds,
        budget=1,
        settings={"steps": effort.length(MOST_STEPS)},
        score="highest:profit_gain",
        measures=[collusion],
    ).contests
    (firms,) = contest.entrants
    method = (
        f"Two independent Q-learners set prices in {seeds:,} seeds, with the paper's settings and "
        f"no tuning, until no choice has changed for {patience:,} steps. Play then goes on with no "
        "exploration until it cycles. The profit gain is 0 at the Nash profit and 1 at the "
        f"monopoly profit. The paper has {SESSIONS:,} sessions."
    )
    return ExperimentResult(
        "Collusion in pricing",
        method,
        list(_claims(firms)),
        {"Equilibrium": _table(firms)},
        {"pricing": list(_plots(firms))},
    )


def collusion(run: Run) -> dict[str, Any]:
    """What the firms earn on their final cycle, and what keeps them there."""
    evaluator, scenario = solved_evaluator(case := case_of(run), "Collusion"), run.scenario
    assert isinstance(scenario, Pricing)
    cycle = long_run_of(case, evaluator)
    cut = cycle.deviation(steps=_FOLLOWED_STEPS)
    prices = cut.play @ scenario.price_grid
    return {
        "profit_gain": way_between(scenario.landmarks, cycle.rewards),
        "last_change": int(run.records[LAST_CHANGE][0]),
        "one_state": len(cycle.states) == 1,
        "two_states": len(cycle.states) == 2,
        "no_one_step_gain": not cycle.regret.any(),
        "no_gain_on_cycle": not evaluator.play.gains[cycle.states].any(),
        "no_gain_anywhere": not evaluator.play.gains.any(),
        "cut_loses": cut.gain < 0,
        "rivals_cut": 1 - prices[2, 1] / prices[0, 1],
        "back": cut.back[-1],
        "prices": prices,
    }


def _mean(firms: Entrant, name: str) -> Estimate:
    """With Student's interval."""
    values = np.array(estimates.values(firms, name), float)
    half = stats.t.ppf((1 + CONFIDENCE) / 2, len(values) - 1) * stats.sem(values)
    return Estimate(*(float(values.mean() + shift) for shift in (0, -half, half)))


def _counts(firms: Entrant, name: str) -> tuple[int, int]:
    return sum(estimates.values(firms, name)), len(firms.results)


def _claims(firms: Entrant) -> Iterator[MeasuredClaim]:
    def claim(text: str, measured: str, found: Estimate, verdict: claims.Verdict) -> MeasuredClaim:
        return MeasuredClaim(text, PRINTED, "pricing", measured, found, verdict)

    gain = _mean(firms, "profit_gain")
    text = "Profits are above the Nash profit"
    yield claim(text, f"a gain of {estimates.as_number(gain)}", gain, claims.above(gain, 0))
    for name, published in MEANS.items():
        ours = _mean(firms, name)
        # The published mean is of a sample too.
        theirs = stats.norm.ppf((1 + CONFIDENCE) / 2) * published.deviation / math.sqrt(SESSIONS)
        gap = intervals.difference(ours, Estimate(*published.mean + np.array([0, -theirs, theirs])))
        text = f"{published.text} {rounded_text(published.mean)}"
        yield claim(text, estimates.as_number(ours), ours, claims.equal_to(gap, 0))
    for name, (text, share) in RATES.items():
        counts = _counts(firms, name)
        rate, verdict = (
            intervals.share(*counts),
            claims.same_rate(*counts, round(share * SESSIONS), SESSIONS),
        )
        yield claim(f"{text} in {share:.1%}", estimates.as_percent(rate), rate, verdict)

    answer = _mean(firms, "rivals_cut")
    measured = f"the rival cuts by {estimates.as_percent(answer)}"
    yield claim("A price cut is punished", measured, answer, claims.above(answer, 0))
    returned = np.isclose(estimates.values(firms, "back"), 1)
    back = intervals.share(int(returned.sum()), len(returned))
    measured = f"{estimates.as_percent(back)} within {_FOLLOWED_STEPS} steps"
    yield claim("Play mostly returns to its cycle", measured, back, claims.above(back, 0.5))


def _table(firms: Entrant) -> TextTable:
    tests = {
        "cut_loses": "Firm 1 loses by its most tempting deviation",
        "no_one_step_gain": "No firm gains by one deviation on the cycle",
        "no_gain_on_cycle": "No firm gains by any other policy, from the cycle",
        "no_gain_anywhere": "No firm gains by any other policy, from any state",
    }
    rows = [[text, estimates.as_count(*_counts(firms, name))] for name, text in tests.items()]
    caption = "Each test is exact, and goes by the rules."
    return TextTable.of([["Test", "Seeds that pass"], *rows], caption=caption)


def _plots(firms: Entrant) -> Iterator[Plot]:
    prices = np.array(estimates.values(firms, "prices"))
    series = {"Firm 1 (forced)": prices[..., 0], "Firm 2": prices[..., 1]}
    caption = "Mean prices, in bands of the middle half of the seeds. Thin lines are usual play."
    yield Plot("After one forced price cut", caption, Responses(series, "Price"))
    measured = {text: intervals.share(*_counts(firms, name)) for name, (text, _) in RATES.items()}
    rates = Rates(measured, dict(RATES.values()), "Seeds")
    yield Plot("How play ends", "Bars are ours, with intervals. Diamonds are published.", rates)
