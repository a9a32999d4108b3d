"""The chart and table of the players' own values, beside the truth."""

from gametools.analysis.findings.beliefs import TITLE
from gametools.analysis.seeds.subject import Subject
from gametools.report.figures.audit import belief_dots
from gametools.report.layout import Block, Chart, Section, Table
from gametools.report.topics.switches import left_out, place, weightiest
from gametools.text.numbers import percent_text, rounded_text


def section(subject: Subject) -> Section:
    if not (found := subject.first.switches) or "believed_value" not in (states := found.table):
        return Section(TITLE, "", [])
    known = states.dropna(subset="believed_value")
    caption = "Each dot is a player in a state. Above the line, they expect more than they get."
    blocks: list[Block] = [Chart("What the play is worth", caption, belief_dots(known))]
    if len(misled := known[known["belief_costs"] > 0]):
        rows = [
            place(row)
            | {"Rated highest": row["believed_best"], "Better": row["belief_misses"]}
            | {"Share of play": percent_text(row["weight"])}
            | {"Loss": rounded_text(row["belief_costs"])}
            for row in weightiest(misled, "belief_costs")
        ]
        caption = (
            "A loss is the mean over the visits that look most like this one to the player. In "
            "order of the loss times the share of play." + left_out(misled)
        )
        blocks.append(Table("Where the values favour a wrong action", caption, rows, labels=4))
    return Section(TITLE, "The values given, beside what their actions earn.", blocks)
