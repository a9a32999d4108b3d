"""Where does one switch pay? An audit asks this."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gametools.analysis.gains.words import with_margin
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.unavailable import Unavailable
from gametools.text.numbers import percent_text, rounded_text
from gametools.text.phrases import sentence
from gametools.text.words import counted, printable

TITLE = "Where"
_LONGEST_NAME = 60


def findings(subject: Subject) -> Iterator[str]:
    if isinstance(found := subject.first.switches, Unavailable):
        yield f"No state was examined. {found.reason}"
    if not found or (states := found.table).empty:
        return
    count, clear = states["state"].nunique(), states[states["clear"]]
    clearly = "clearly " * bool(states["margin"].any())
    if clear.empty:
        where = "the one state" if count == 1 else f"any of the {count:,} states"
        text = f"no player {clearly}gains by switching once in {where} examined."
    else:
        row = clear.iloc[(clear["weight"] * clear["gain"]).argmax()]
        switch = (
            f"{printable(row['player'])} gains {with_margin(row['gain'], row['margin'])} by "
            f"playing {printable(row['best'])} in place of {printable(row['plays'])}"
        )
        text = f"in the one state examined, {switch} once."
        if count > 1:
            text = (
                f"a player {clearly}gains by switching once in {some_states(states, clear)}. In "
                f"{state_name(row)}, {switch}."
            )
    text = f"By sampled play, {text}" if found.is_sampled else sentence(text)
    if subject.first.summary["exploitability"] == "open" and not clear.empty:
        text += (
            " Yet no response gained clearly from the start: such a switch may rest on what the "
            "player cannot see, or need a larger budget."
        )
    if np.isinf(margin := states["margin"].median()):
        text += " No switch ever changed a return, so a rare reward may have been missed."
    elif margin:
        text += f" Sampling could hide a gain of about {rounded_text(margin, 2)}."
    yield text


def some_states(states: pd.DataFrame, rows: pd.DataFrame) -> str:
    whole, part = (own.drop_duplicates("state")["weight"] for own in (states, rows))
    if len(part) == len(whole):
        return f"{'both' if len(whole) == 2 else f'all {len(whole):,}'} states examined"
    return (
        f"{len(part):,} of the {counted(len(whole), 'state')} examined, with "
        f"{percent_text(part.sum() / whole.sum())} of the play in those"
    )


def state_name(row: pd.Series) -> str:
    is_short = len(row["name"]) <= _LONGEST_NAME
    return (
        f'state "{printable(row["name"], _LONGEST_NAME)}"' if is_short else f"state {row['state']}"
    )
