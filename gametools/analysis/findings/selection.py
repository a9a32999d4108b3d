"""What is the team's choice in each stage game?"""

from collections.abc import Iterator

from gametools.analysis.seeds.subject import Subject
from gametools.analysis.selection.words import choices_text, misjudged_text, verdicts_text

TITLE = "Selection"
_NO_NEWS = ["no equilibrium", "undecided", "mixed equilibrium"]


def findings(subject: Subject) -> Iterator[str]:
    """For runs, other topics say what is played, and what was better."""
    if not subject.chosen:
        return
    if not subject.runs:
        yield from choices_text(subject.chosen)
    elif subject.one_state and subject.by_the_rules and _is_implied(subject):
        yield from misjudged_text(subject.chosen)
    else:
        yield from verdicts_text(subject.chosen)


def _is_implied(subject: Subject) -> bool:
    """With one state, the verdict on the whole policy has told whether it is an equilibrium."""
    verdicts = set(subject.values("exploitability"))
    is_told = bool(verdicts) and verdicts <= {"equilibrium", "negligible", "exploitable"}
    return is_told and bool(subject.visited["outcome"].isin(_NO_NEWS).all())
