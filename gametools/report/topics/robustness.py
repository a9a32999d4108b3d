"""The charts of one wrong move, and of other partners."""

from collections.abc import Iterator
from statistics import fmean

from gametools.analysis.findings.robustness import TITLE, slips
from gametools.analysis.seeds.subject import Subject
from gametools.report.figures.equilibria import cross_play_matrix
from gametools.report.figures.rows import seed_dots
from gametools.report.layout import Block, Chart, Section
from gametools.text.words import counted


def section(subject: Subject) -> Section:
    introduction = "The final policies on fresh episodes, with no exploration and no learning."
    return Section(TITLE, introduction, list(_blocks(subject)))


def _blocks(subject: Subject) -> Iterator[Block]:
    if not subject.runs:
        return
    spec = subject.runs[0].spec
    label = "Steps" if spec.success or spec.failure else "Return"
    if pairs := slips(subject):
        field = "length" if label == "Steps" else "mean_return"
        rows = {
            name: [getattr(score, field) for score in scores]
            for name, scores in zip(
                ("As learned", "After a slip"), zip(*pairs, strict=True), strict=True
            )
        }
        caption = (
            "At one random step, one player takes an action that they seldom take. Slips that "
            "leave the state as it was do not count. Each dot is a seed's mean, over about "
            f"{counted(round(fmean(slipped.episodes for _, slipped in pairs)), 'episode')}."
        )
        yield Chart("What does one wrong move cost?", caption, seed_dots(rows, label))
    if (cross := subject.cross_play) and cross.cause != "memorised":
        caption = (
            "Half the players come from one seed and half from another. A diagonal that stands out "
            "means that seeds learned habits that do not fit together."
        )
        figure = cross_play_matrix(cross.matrix(cross.score), label)
        yield Chart("Can seeds swap partners?", caption, figure)
