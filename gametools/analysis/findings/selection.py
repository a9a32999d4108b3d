"""What is the team's choice in each stage game?"""

from collections.abc import Iterator

from gametools.analysis.findings.learning import learned_nothing
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.selection.words import choices_text, misjudged_text, verdicts_text

TITLE = "Selection"
_NO_NEWS = ["no equilibrium", "undecided", "mixed equilibrium"]


def findings(subject: Subject) -> Iterator[str]:
    """For runs, other topics say what is played, and what was better."""
    if not subject.chosen or learned_nothing(subject):
        return
    if not subject.runs:
        yield from choices_text(subject.chosen)
        return
    if not _is_implied(subject):
        yield verdicts_text(subject.chosen)
    if not subject.runs[0].observed:  # An observer's table is not what the learner goes by.
        yield from misjudged_text(subject.chosen)


def _is_implied(subject: Subject) -> bool:
    if not subject.by_the_rules:  # A learner that solves its own table agrees with it.
        return not subject.runs[0].observed and not subject.visited["switch_pays"].any()
    if not subject.one_state:
        return False
    # The verdict on the whole policy has told whether it is an equilibrium.
    verdicts = set(subject.values("exploitability"))
    is_told = bool(verdicts) and verdicts <= {"equilibrium", "negligible", "exploitable"}
    return is_told and bool(subject.visited["outcome"].isin(_NO_NEWS).all())
