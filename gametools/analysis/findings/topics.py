"""What the data say, in plain sentences. Results, commands and pages all use these."""

from itertools import groupby
from types import ModuleType
from typing import NamedTuple

from gametools.analysis.findings import (
    average_play,
    beliefs,
    deviation,
    equilibria,
    exploitability,
    learning,
    long_run,
    multiplicity,
    one_game,
    play,
    responses,
    robustness,
    selection,
    switches,
    theories,
)
from gametools.analysis.seeds.subject import Subject
from gametools.text.tables import Labelled, TextPart
from gametools.text.words import one_line

LIMITS = "Limits"
# What a reader asks of runs, in order, and the topics that answer.
QUESTIONS: dict[str, list[ModuleType]] = {
    "Did it learn?": [learning, average_play],
    "What does it play?": [play, long_run],
    "Is that an equilibrium?": [exploitability, selection],
    "Was there another, or a better one?": [equilibria, multiplicity, theories],
    "How fragile is it?": [deviation, robustness],
}


class Finding(NamedTuple):
    """A sentence or a few, and the title of their topic."""

    section: str
    text: str


def topics_of(subject: Subject) -> list[ModuleType]:
    """Each has a `TITLE` and `findings`."""
    if subject.runs:
        return [topic for topics in QUESTIONS.values() for topic in topics]
    if subject.first.switches is not None:
        # Between rivals there is nothing to select, and `switches` says where a player gains.
        is_rivalry = subject.first.spec and subject.first.spec.zero_sum and not subject.one_state
        return [exploitability, responses, switches, *[selection] * (not is_rivalry), beliefs]
    if subject.is_game:  # It has no rules to exploit.
        return [one_game, selection]
    return [multiplicity, selection, exploitability]


def findings_of(subject: Subject) -> list[Finding]:
    found = [
        Finding(topic.TITLE, text)
        for topic in topics_of(subject)
        for text in topic.findings(subject)
    ]
    return found + [Finding(LIMITS, text) for text in subject.first.limits]


def headings(subject: Subject) -> dict[str, str]:
    """The question that each topic answers, by its title. Only runs are asked these."""
    asked = QUESTIONS.items() if subject.runs else ()
    return {topic.TITLE: question for question, topics in asked for topic in topics}


def paragraphs(subject: Subject) -> list[TextPart]:
    """The findings, with a paragraph for each question, or else for each topic."""
    asked = headings(subject)
    topics = groupby(findings_of(subject), lambda one: asked.get(one.section, f"{one.section}:"))
    return [Labelled(label, one_line(" ".join(text for _, text in own))) for label, own in topics]
