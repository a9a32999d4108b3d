"""What does a better response do, and what would seeing everything add? An audit asks this."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gametools.analysis.gains.result import Exploitability, leading_player
from gametools.analysis.gains.words import with_margin
from gametools.analysis.seeds.subject import Subject
from gametools.text.numbers import percent_text, rounded_text
from gametools.text.words import printable

TITLE = "Response"


def findings(subject: Subject) -> Iterator[str]:
    gains, situations = subject.first.gains, subject.first.situations
    if not isinstance(gains, Exploitability) or not (measured := gains.measured):
        return  # An exact verdict names its switch itself.
    name = gains.players[leading_player(gains.lower, gains.negligible)]
    if situations is not None and len(rows := situations[situations["player"] == name]):
        yield from _switch(printable(name), rows.iloc[0])
    for player in np.flatnonzero(~np.isnan(measured.given)).tolist():
        gain = with_margin(measured.given[player], measured.given_margin[player])
        yield f"The response given for {printable(gains.players[player])} gains {gain}."
    ahead = np.where(measured.informed > measured.gain + measured.margin, measured.informed, 0)
    if gains.kind == "estimate" and (ahead > gains.negligible).any():
        player = int(ahead.argmax())
        yield (
            f"Seeing the whole state, {printable(gains.players[player])} would gain at least "
            f"{rounded_text(ahead[player])}. That may rest on what they cannot see, so it does not "
            "count towards the verdict."
        )


def _switch(name: str, row: pd.Series) -> Iterator[str]:
    """The verdict has just named it."""
    which = "such a switch" if row["is_example"] else "that switch"
    if row["share"] >= 0:
        text = f"In {percent_text(row['share'])} of episodes, {which} is {name}'s first deviation."
        gain = f" From there on, {name} gains {with_margin(row['gain'], row['margin'])}."
        yield text + gain * (not np.isnan(row["gain"]))
