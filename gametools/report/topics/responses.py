"""A card for each situation in which a better response first leaves the policy."""

import numpy as np

from gametools.analysis.findings.responses import TITLE
from gametools.analysis.gains.words import with_margin
from gametools.analysis.seeds.subject import Subject
from gametools.games.policy.observations import observation_lines
from gametools.report.layout import Section, Widget
from gametools.text.numbers import percent_text

_MOST_CARDS = 12


def section(subject: Subject) -> Section:
    rows = subject.first.situations
    cards = []
    for row in [] if rows is None else rows.head(_MOST_CARDS).to_dict("records"):
        facts = {"The response plays": row["action"], "In place of": row["usual"]}
        if not np.isnan(row["gain"]):
            facts["Gain from here on"] = with_margin(row["gain"], row["margin"])
        if not np.isnan(row["share"]):
            facts["Share of episodes"] = percent_text(row["share"])
        caption = f"The response is {row['response']}."
        if row["is_example"]:
            caption += " This is one example. The figures are for all such switches."
        card = {"title": f"{row['player']} sees", "seen": observation_lines(row["shown"])}
        cards.append(Widget("situation.html", card | {"facts": facts, "caption": caption}))
    introduction = (
        "Where a player's better response first leaves their policy. It may switch later too, and "
        "each gain counts that."
    )
    return Section(TITLE, introduction, cards)
