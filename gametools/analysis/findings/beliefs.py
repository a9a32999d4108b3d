"""Do the players' own values tell the truth? An audit asks this."""

from collections.abc import Iterator

import numpy as np

from gametools.analysis.findings.switches import some_states, state_name
from gametools.analysis.seeds.subject import Subject
from gametools.text.numbers import rounded_text
from gametools.text.words import printable

TITLE = "Beliefs"


def findings(subject: Subject) -> Iterator[str]:
    if not (found := subject.first.switches) or "believed_value" not in (states := found.table):
        return
    if (rows := states.dropna(subset="believed_value")).empty:
        return
    means = {
        name: np.average(own[["believed_value", "value"]], 0, own["weight"])
        for name, own in rows.groupby("player", sort=False)
    }
    name = max(means, key=lambda name: np.ptp(means[name]))
    believed, true = map(rounded_text, means[name])
    text = f"On average, {printable(name)} expects {believed} by the values given, and gets {true}."
    if (misled := rows[rows["belief_costs"] > 0]).empty:
        yield f"{text} Nobody's values clearly favour a wrong action."
        return
    row = misled.iloc[(misled["weight"] * misled["belief_costs"]).argmax()]
    where, there = "", ""
    if states["state"].nunique() > 1:
        where, there = f" in {some_states(states, misled)}", f"in {state_name(row)}, "
    yield (
        f"{text} Values favour a wrong action{where}: {there}{printable(row['player'])} rates "
        f"{printable(row['believed_best'])} highest, and another action pays "
        f"{rounded_text(row['belief_costs'])} more."
    )
