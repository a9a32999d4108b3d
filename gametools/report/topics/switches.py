"""The table of where one switch pays."""

import pandas as pd

from gametools.analysis.findings.switches import TITLE
from gametools.analysis.seeds.subject import Subject
from gametools.report.layout import Block, Note, Section, Table
from gametools.text.numbers import percent_text, rounded_text
from gametools.text.words import printable

_MOST_ROWS = 12


def section(subject: Subject) -> Section:
    if not (found := subject.first.switches) or (states := found.table).empty:
        return Section(TITLE, "", [Note(getattr(found, "reason", "No player has a choice."))])
    blocks: list[Block] = []
    if len(clear := states[states["clear"]]):
        is_sampled = clear["margin"].any()
        rows = [
            place(row)
            | {"Plays": row["plays"], "Better": row["best"]}
            | {"Share of play": percent_text(row["weight"]), "Gain": rounded_text(row["gain"])}
            | ({"Margin": f"± {rounded_text(row['margin'], 2)}"} if is_sampled else {})
            for row in weightiest(clear, "gain")
        ]
        caption = "In order of the gain times the share of play." + left_out(clear)
        blocks.append(Table("Where one switch pays", caption, rows, labels=4))
    else:
        blocks.append(Note("No switch clearly pays in these states."))
    return Section(TITLE, f"What one switch gains. {found.note}", blocks)


def weightiest(rows: pd.DataFrame, column: str) -> list[pd.Series]:
    order = (rows["weight"] * rows[column]).nlargest(_MOST_ROWS).index
    return [rows.loc[place] for place in order]


def left_out(rows: pd.DataFrame) -> str:
    return f" These are {_MOST_ROWS} of {len(rows):,}." * (len(rows) > _MOST_ROWS)


def place(row: pd.Series) -> dict[str, object]:
    return {"State": f"{row['state']}: {printable(row['name'], 60)}", "Player": row["player"]}
