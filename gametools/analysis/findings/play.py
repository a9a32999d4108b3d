"""What does the team play, and what does that earn?"""

from collections.abc import Iterator
from statistics import fmean

from gametools.analysis.findings.learning import learned_nothing
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.selection.words import played_text
from gametools.text.numbers import percent_text
from gametools.text.phrases import in_seeds, steps_text

TITLE = "Play"


def findings(subject: Subject) -> Iterator[str]:
    """Where play never ends, the long run says what is played."""
    if not subject.runs or subject.runs[0].long_run or learned_nothing(subject):
        return
    spec = subject.runs[0].spec
    if subject.finals and (spec.success or spec.failure) and not spec.zero_sum:
        yield _fresh_score(subject)
    if subject.chosen:
        yield from played_text(subject.chosen)


def _fresh_score(subject: Subject) -> str:
    """How the final policies do, in a task that has an end to seek or to avoid."""
    spec, finals = subject.runs[0].spec, subject.finals
    rate, lengths = fmean(own.usual.end_rate for own in finals), [f.usual.length for f in finals]
    end = spec.success or f"a {spec.failure}"
    how_often = "every time" if rate == 1 else f"{percent_text(rate)} of the time"
    text = f"With no exploration, {subject.teams} {subject.verb('end')} in {end} {how_often}. "
    if not rate:
        text = f"With no exploration, {subject.teams} never {subject.verb('end')} in {end}."
    elif subject.fixed_routes:
        who = "Each" if len(subject) > 1 else "It"
        text += f"{who} takes one fixed route, of {steps_text(*lengths)}."
    else:
        text += f"An episode lasts {steps_text(fmean(lengths))} on average."
    if rate and (never := sum(not own.usual.end_rate for own in finals)):
        text += f" No episode ends in {end}{in_seeds(never, len(finals))}."
    best = finals[0].best_length
    return text + ("" if best is None else f" Best play takes {steps_text(best)}.")
