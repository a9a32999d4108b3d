"""The table of what the seeds play."""

from typing import Any

import numpy as np

from gametools.analysis.findings.play import TITLE
from gametools.analysis.mixed import DECIDED
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.selection.outcomes import OUTCOMES
from gametools.analysis.selection.words import mix_text
from gametools.report.layout import Section, Table
from gametools.text.numbers import percent_text
from gametools.text.phrases import sentence

_MOST_CHOICES = 12


def section(subject: Subject) -> Section:
    introduction = (
        "What the final policy plays, with no exploration. It has chosen a joint action if it "
        f"plays it at least {DECIDED:.0%} of the time. {subject.runs[0].play.note}"
    )
    return Section(TITLE, introduction, [_frequencies(subject)])


def _mix(subject: Subject, key: int, outcome: str) -> str:
    """Each player's chances in a state, over the seeds that chose at random with this outcome."""
    chances = [
        play.chances[place]
        for play in subject.selection.plays
        for place in np.flatnonzero(play.keys == key)
        if key in play.choices.index
        and tuple(play.choices.loc[key, ["actions", "outcome"]]) == ("", outcome)
    ]
    spec = subject.runs[0].spec
    return mix_text(chances, spec.players, spec.actions) if chances else ""


def _frequencies(subject: Subject) -> Table:
    table = subject.selection.frequencies
    table = table[table["of"] >= min(len(subject) / 2, table["of"].max())]
    shown = table[table["key"].isin(table["key"].head(_MOST_CHOICES))]
    rows = [
        ({} if subject.one_state else {"State": "" if repeated else row["name"]})
        | {
            "Choice": row["actions"]
            or sentence(_mix(subject, row["key"], row["outcome"]) or "random"),
            "Which is": OUTCOMES[row["outcome"]].label,
        }
        | (_counts(row) if len(subject) > 1 else {})
        for row, repeated in zip(shown.to_dict("records"), shown["key"].duplicated(), strict=True)
    ]
    if subject.one_state:
        return Table("Choices", "", rows, labels=2)
    caption = "Out of the seeds in which the state is among the busiest." * (len(subject) > 1)
    return Table("Choices in the busiest states", caption, rows, labels=3)


def _counts(row: dict[Any, Any]) -> dict[str, str]:
    return {
        "Seeds": f"{row['seeds']:,} of {row['of']:,}",
        "95% interval": f"{percent_text(row['low'])} to {percent_text(row['high'])}",
    }
