"""The tables of the Markov game's equilibria, and of which the seeds reached."""

from collections.abc import Iterator

from gametools.analysis.equilibria.table import short_values
from gametools.analysis.findings.equilibria import TITLE
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.unavailable import Unavailable
from gametools.report.layout import Block, Note, Section, Table
from gametools.text.numbers import percent_text

_MOST_ROWS = 20


def section(subject: Subject) -> Section:
    introduction = (
        "In a stationary equilibrium, no player can gain from any state by changing their own "
        "policy. These were computed from the model by a short search, so there may be others, "
        "and some may be more like the policy. Values are discounted returns from the start."
    )
    if len(subject) > 1 and (found := subject.equilibria):
        introduction += f" {found.text}"
    return Section(TITLE, introduction, list(_blocks(subject)))


def _blocks(subject: Subject) -> Iterator[Block]:
    if isinstance(found := subject.equilibria, Unavailable):
        return
    caption = "They are ranked by the sum of the players' values. Equal values count as one. "
    yield Table("The equilibria found", caption + found.table.caption, found.table.rows, labels=3)
    seeds = [(own.seed, own.run.equilibrium) for own in subject.digests if own.run]
    is_spelt = bool(found.seeds[0].learned_play)
    rows = [
        {
            "Seed": str(number),
            "Reached": "yes" if seed.reached else "no",
            **({"Plays": seed.learned_play} if is_spelt else {}),
            **({"The most similar found plays": seed.near.play or "mixed"} if is_spelt else {}),
            "Worth": short_values(seed.learned_values),
            "The most similar found is worth": short_values(seed.near.values),
            "Play that differs": percent_text(seed.differs),
        }
        for number, seed in seeds[:_MOST_ROWS]
        if seed
    ]
    caption = (
        "A policy has reached an equilibrium if the two agree, within 5%, in every state that the "
        "policy visits, and no player has more than a negligible gain from the start."
    )
    more = f" The first {_MOST_ROWS} seeds are shown." * (len(seeds) > _MOST_ROWS)
    if is_spelt:
        caption += f" The states are: {found.seeds[0].states}. A question mark is a mix."
        caption += " A bar parts players who play differently."
    caption += more
    title = "The final policy beside the most similar equilibrium found"
    yield Table(title, caption, rows, labels=2 + 2 * is_spelt)
    if note := found.seeds[0].note:
        yield Note(note)
