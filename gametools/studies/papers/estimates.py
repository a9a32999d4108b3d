"""Figures over a learner's seeds, with their intervals, and how they are written."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from gametools.intervals import Estimate, chance_above, median
from gametools.studies.contests import Contest, Entrant
from gametools.studies.output.prose import score_text
from gametools.text.numbers import percent_text, rounded_text


def entrant(contest: Contest, learner: str) -> Entrant:
    return next(one for one in contest.entrants if one.learner == learner)


def values(learner: Entrant, name: str) -> list[Any]:
    return [result.value(name) for result in learner.results]


def time_to_converge(contest: Contest, learner: Entrant, name: str = "converged_at") -> Estimate:
    """The median time. Of a seed that never converged, we know only that it takes longer."""
    times = [math.inf if time is None else time for time in values(learner, name)]
    value, low, high = median(times)
    return Estimate(value, min(low, contest.length), high)


def beats(contest: Contest, learner: Entrant, opponent: Entrant) -> Estimate:
    """The chance that a run of `learner` scores better, with a tie as half."""
    return chance_above(*(contest.score.merits(one.results) for one in (learner, opponent)))


def ratio(above: Estimate, below: Estimate) -> Estimate:
    """The ratio of two positive figures. Its interval spans their ends' ratios, so errs wide."""
    value = math.nan if math.isinf(below.value) else above.value / below.value
    return Estimate(value, above.low / below.high, above.high / below.low)


def rise(curves: Iterable[Iterable[float]], windows: int) -> Estimate:
    """The median over seeds of the mean of the last so many windows, less that of the first."""
    stacked = np.array([*curves], float)
    return median(stacked[:, -windows:].mean(axis=1) - stacked[:, :windows].mean(axis=1))


def as_number(estimate: Estimate, digits: int = 3) -> str:
    def text(value: float) -> str:
        return "unknown" if math.isnan(value) else rounded_text(round(value, 15), digits)

    return "{} [{}, {}]".format(*map(text, estimate))


def as_percent(estimate: Estimate, decimals: int = 0) -> str:
    return "{} [{}, {}]".format(*(percent_text(part, decimals) for part in estimate))


def as_chance(estimate: Estimate) -> str:
    return "{:.2f} [{:.2f}, {:.2f}]".format(*estimate)


def as_time(estimate: Estimate) -> str:
    never = math.isinf(estimate.value)
    return f"never [{score_text(estimate.low)}, ∞]" if never else as_number(estimate)


def as_count(hits: int, count: int) -> str:
    return f"{hits:,} of {count:,}"
