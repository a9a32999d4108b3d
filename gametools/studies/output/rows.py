"""A comparison as tidy rows, for pandas, CSV and JSON."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gametools.errors import look_up
from gametools.intervals import median, wilson_interval
from gametools.studies.contests import Contest, Entrant, StudyResults
from gametools.studies.entries import settings_text
from gametools.studies.results import BASICS

TidyRow = dict[str, Any]

SWEPT = "sweep."  # How the column of a swept setting starts.


def rows_of(comparison: StudyResults, table: str) -> list[TidyRow]:
    rows = look_up("table", table, TABLES)
    return [
        {"scenario": contest.scenario, "learner": entrant.learner} | _swept(contest, entrant) | row
        for contest in comparison.contests
        for entrant in contest.entrants
        for row in rows(contest, entrant)
    ]


def _swept(contest: Contest, entrant: Entrant) -> TidyRow:
    own = {f"learner.{k}" if k in contest.swept else k: v for k, v in entrant.swept.items()}
    return {SWEPT + name: value for name, value in (contest.swept | own).items()}


def _summary(contest: Contest, entrant: Entrant) -> Iterator[TidyRow]:
    score = contest.median(entrant)
    yield {
        "score": contest.score.name,
        "better": "higher" if contest.score.higher_is_better else "lower",
        "median": score.value,
        "low": score.low,
        "high": score.high,
        "seeds": len(entrant.results),
        "converged": entrant.converged,
        "failed": entrant.failed,
        "candidates": len(entrant.candidates) or 1,
        "tuned": settings_text(entrant.tuned),
    }


def _runs(contest: Contest, entrant: Entrant) -> Iterator[TidyRow]:
    for result in entrant.results:
        row: TidyRow = {
            "seed": result.seed,
            "score": contest.score.value(result),
            "unit": contest.unit,
        }
        row |= {name: result.value(name) for name in BASICS} | {"error": result.error}
        row |= {f"return.{k + 1}": own for k, own in enumerate(result.final_returns)}
        scalars = {k: v for k, v in result.measures.items() if not isinstance(v, list | dict)}
        taken = {*row, "scenario", "learner", "experiment"}
        row |= {f"measure.{k}" if k in taken else k: v for k, v in scalars.items()}
        for group, values in (result.settings | {"version": result.versions}).items():
            row |= {f"{group}.{k}": v for k, v in values.items() if not isinstance(v, dict)}
        yield row | {"experiment": result.experiment}


def _duels(contest: Contest, entrant: Entrant) -> Iterator[TidyRow]:
    for learner, opponent, (chance, low, high) in contest.duels:
        if learner == entrant.learner:
            yield {"opponent": opponent, "chance": chance, "low": low, "high": high}


def _tuning(contest: Contest, entrant: Entrant) -> Iterator[TidyRow]:
    for number, tried in enumerate(entrant.candidates):
        row = {"candidate": number, "median": float(np.median(tried.scores))}
        row |= {"failed": tried.failed, "chosen": tried.chosen}
        yield row | {f"learner.{name}": value for name, value in tried.settings.items()}


def _phases(contest: Contest, entrant: Entrant) -> Iterator[TidyRow]:
    """How many seeds made each choice: a joint action or, with several states, an outcome."""
    results = [result for one in contest.entrants for result in one.results if not result.error]
    name = "choice" if all(result.value("choice") for result in results) else "outcome"
    choices = Counter("failed" if r.error else r.value(name) for r in entrant.results)
    for choice, seeds in choices.most_common():
        if isinstance(choice, str):
            low, high = map(float, wilson_interval(seeds, count := choices.total()))
            row = {"choice": choice, "seeds": seeds, "of": count, "share": seeds / count}
            yield row | {"low": low, "high": high}


def diagnostics(contest: Contest, entrant: Entrant) -> Iterator[TidyRow]:
    """For each measure, over the `seeds` that have it: its median, or else its commonest value.

    A name that ends in `_at` is a time. A run that has none never got there: it is infinite.
    """
    measured = dict.fromkeys(name for result in entrant.results for name in result.measures)
    ends = ["final_end_rate"] if contest.success or contest.failure else []
    for name in dict.fromkeys(["converged_at", "final_return", "final_length", *ends, *measured]):
        found = [result.value(name) for result in entrant.results]
        if name.endswith("_at"):
            found = [math.inf if value is None else value for value in found]
        values = [value for value in found if value is not None]
        row: TidyRow = {"measure": name, "seeds": len(values)}
        if values and all(type(value) in (int, float) for value in values):
            yield row | dict(zip(("median", "low", "high"), median(values), strict=True))
        elif values and all(isinstance(value, str | bool) for value in values):
            commonest, count = Counter(values).most_common(1)[0]
            yield row | {"commonest": commonest, "count": count}


TABLES: dict[str, Callable[[Contest, Entrant], Iterator[TidyRow]]] = {
    "summary": _summary,
    "runs": _runs,
    "duels": _duels,
    "tuning": _tuning,
    "diagnostics": diagnostics,
    "phases": _phases,
}
