"""Why that equilibrium? What each theory of selection predicts, beside what the seeds did."""

from collections.abc import Iterator
from functools import lru_cache

from gametools.analysis.seeds.subject import Subject
from gametools.analysis.seeds.theories import LEAST_SEEDS, TheoryFit
from gametools.errors import NoAnswerError
from gametools.intervals import FEW_SEEDS

TITLE = "Theories of selection"


def findings(subject: Subject) -> Iterator[str]:
    """That no theory fits a few seeds is no news, nor is a tie, nor that two seeds agree."""
    fit = fit_of(subject) if len(subject) >= LEAST_SEEDS else None
    if fit and fit.are_told_apart and (fit.overall["fits"].any() or len(subject) >= FEW_SEEDS):
        yield fit.sentence


@lru_cache(maxsize=1)
def fit_of(subject: Subject) -> TheoryFit | None:
    """Nothing for a zero-sum game, whose equilibria all pay the same and fit together."""
    if not subject.runs or subject.runs[0].spec.zero_sum:
        return None
    try:
        fit = subject.selection.theories()
    except NoAnswerError:
        return None
    return fit if fit.contested else None
