"""The table of where play ends up."""

from collections.abc import Iterator

from gametools.analysis.findings.long_run import TITLE, summaries
from gametools.analysis.long_run import MOST_ENDINGS
from gametools.analysis.long_run.summary import LongRunSummary, way_between
from gametools.analysis.seeds.subject import Subject
from gametools.report.layout import Section, Table
from gametools.text.numbers import percent_text
from gametools.text.phrases import to_each


def section(subject: Subject) -> Section:
    if not (found := summaries(subject)):
        return Section(TITLE, "", [])
    introduction = (
        "Where the final policy ends up if it plays for ever, with no exploration, by the model."
    )
    rows = [
        row
        for one in subject.digests
        if one.run and one.run.long_run
        for row in _rows(one.seed, one.run.long_run)
    ]
    is_cut = any(own.ending_count > MOST_ENDINGS for own in found)
    caption = f"Only a seed's {MOST_ENDINGS} likeliest endings are shown." * is_cut
    return Section(TITLE, introduction, [Table("Where each seed ends up", caption, rows, labels=2)])


def _rows(seed: int | None, own: LongRunSummary) -> Iterator[dict[str, object]]:
    for place, ending in enumerate(own.endings):
        row: dict[str, object] = {"Seed": "" if place else seed, "Play": ending.course}
        row |= {"Chance": percent_text(ending.chance), "Reward a step": to_each(ending.rewards)}
        if own.landmarks:
            way = way_between(own.landmarks, ending.rewards)
            row[f"Way to {[*own.landmarks][1]}"] = percent_text(way)
        yield row
