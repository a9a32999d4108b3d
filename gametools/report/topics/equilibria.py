"""The tables of the Markov game's equilibria, and of which the seeds reached."""

from collections.abc import Iterator

from gametools.analysis.equilibria.nearest import short_values
from gametools.analysis.equilibria.over_seeds import SeedsEquilibria
from gametools.analysis.findings.equilibria import TITLE
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.unavailable import Unavailable
from gametools.report.layout import Block, Note, Section, Table
from gametools.text.numbers import percent_text

_MOST_ROWS = 20


def section(subject: Subject) -> Section:
    introduction = (
        "In a stationary equilibrium, no player can gain from any state by changing their own "
        "policy. These were computed from the rules by a short search, so there may be others, "
        "and some may be more like the policy. Values are discounted returns from the start."
    )
    if len(subject) > 1 and (found := subject.equilibria):
        introduction += f" {found!r}"
    return Section(TITLE, introduction, list(_blocks(subject)))


def _blocks(subject: Subject) -> Iterator[Block]:
    if isinstance(found := subject.equilibria, Unavailable):
        return
    yield _equilibria(found)
    seeds = [(own.seed, own.run.equilibrium) for own in subject.digests if own.run]
    rows = [
        {
            "Seed": str(number),
            "Worth": short_values(seed.learned_values),
            "The most similar found is worth": short_values(seed.near.values),
            "Play that differs": percent_text(seed.differs),
            "Reached": "yes" if seed.reached else "no",
        }
        for number, seed in seeds[:_MOST_ROWS]
        if seed
    ]
    caption = (
        "A policy has reached an equilibrium if the two agree, within 5%, in every state that the "
        "policy visits, and no player has more than a negligible gain from the start."
    )
    more = f" The first {_MOST_ROWS} seeds are shown." * (len(seeds) > _MOST_ROWS)
    yield Table("The final policy beside the most similar equilibrium found", caption + more, rows)
    if note := found.seeds[0].note:
        yield Note(note)


def _equilibria(found: SeedsEquilibria) -> Table:
    table = found.to_pandas()
    seeds = table["reached"] + table["nearest"]
    shown = table.loc[seeds.sort_values(ascending=False, kind="stable").index[:_MOST_ROWS]]
    rows = [
        {
            "Rank": str(row["rank"]),
            "Worth": short_values(row["values"]),
            "Play": row["play"] or ("pure" if row["pure"] else "mixed"),
            "Seeds that reached it": row["reached"],
            "Other seeds most like it": row["nearest"],
        }
        for _, row in shown.sort_index().iterrows()
    ]
    caption = "They are ranked by the sum of the players' values. Equal values count as one."
    if shown["play"].any():
        caption += f" Play lists the actions in these states: {found.seeds[0].states}."
    if len(shown) < len(table):
        caption += f" {len(table) - len(shown):,} more are left out."
    return Table("The equilibria found", caption, rows, labels=3)
