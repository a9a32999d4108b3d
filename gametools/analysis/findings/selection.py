"""Which equilibrium does the team play?"""

from collections.abc import Iterator

from gametools.analysis.seeds.subject import Subject
from gametools.analysis.selection.words import choices_text

TITLE = "Selection"


def findings(subject: Subject) -> Iterator[str]:
    if subject.chosen:
        yield from choices_text(subject.chosen)
