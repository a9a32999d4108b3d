"""What the data say, in plain sentences. Results, commands and pages all use these."""

from collections.abc import Sequence
from itertools import groupby
from types import ModuleType
from typing import NamedTuple

from gametools.analysis.findings import (
    average_play,
    beliefs,
    equilibria,
    exploitability,
    learning,
    long_run,
    multiplicity,
    one_game,
    robustness,
    selection,
    switches,
    theories,
)
from gametools.analysis.seeds.subject import Subject
from gametools.text.tables import Labelled, TextPart
from gametools.text.words import one_line

LIMITS = "Limits"


class Finding(NamedTuple):
    """A sentence or a few, and the title of their topic."""

    section: str
    text: str


def topics_of(subject: Subject) -> list[ModuleType]:
    """Each has a `TITLE` and `findings`."""
    if subject.runs:
        return [
            learning,
            average_play,
            long_run,
            multiplicity,
            selection,
            theories,
            exploitability,
            equilibria,
            robustness,
        ]
    if subject.first.switches is not None:
        return [exploitability, switches, selection, beliefs]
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


def printed(title: str, findings: Sequence[Finding]) -> list[TextPart]:
    """A paragraph for each topic."""
    topics = groupby(findings, lambda finding: finding.section)
    return [
        one_line(title),
        *(
            Labelled(f"{topic}:", one_line(" ".join(text for _, text in own)))
            for topic, own in topics
        ),
    ]
