"""When did the equilibria stop changing?"""

from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from typing import NamedTuple

from gametools.analysis.seeds.subject import Subject
from gametools.report.figures.curves import bands
from gametools.report.layout import Block, Chart, Note, Section
from gametools.simulation.recorders.timeline import SETTLED_DISTANCE
from gametools.text.numbers import percent_text
from gametools.text.phrases import after, in_seeds

TITLE = "Convergence"


class Measures(NamedTuple):
    """A chart of some columns of `Convergence.curves`."""

    title: str
    caption: str
    columns: Mapping[str, str]  # The name of each in the key.
    label: str
    shares: bool = False


_MEASURES = (
    Measures(
        "Are the Q-values still changing?",
        "Q change is the size of an update. The Bellman residual is how far Q is, on average, from "
        "the reward plus the discounted value of the next state.",
        {"q_change": "Q change", "bellman_residual": "Bellman residual"},
        "Payoff",
    ),
    Measures(
        "Are the equilibria still changing?",
        "The share of play in states whose learned equilibria differ from those at the checkpoint "
        "before.",
        {"nash_turnover": "Pure Nash", "coope_turnover": "CoopE"},
        "Share of play",
        shares=True,
    ),
    Measures(
        "Would anyone switch?",
        "Stage regret is the most that one player gains by switching alone, by the learned table. "
        "At an equilibrium of that table it is zero.",
        {"regret": ""},
        "Stage regret",
    ),
    Measures(
        "Have the players made up their minds?",
        "The entropy of a player's choice: 0 if they are certain, and 1 bit for a coin toss.",
        {"entropy": ""},
        "Bits",
    ),
    Measures(
        "Can they predict each other?",
        "The share of the players' predictions that came true.",
        {"predictor_accuracy": ""},
        "Accuracy",
        shares=True,
    ),
)
_COVERED = Measures(
    "How much play was recorded?",
    "Where there are many states, a sample of them is recorded, which has all the busiest. The "
    "less of the play it holds, the noisier the other charts are.",
    {"covered": ""},
    "Share of recent steps",
    shares=True,
)


def _notes(subject: Subject) -> Iterator[str]:
    if not len(subject.curves("covered")):
        return
    judged = sum(run.decidable for run in subject.runs)
    times, unit = subject.values("equilibria_settled_at"), subject.runs[0].spec.unit
    what, seeds = "The equilibria of the learned table", len(subject)
    if times:
        yield f"{what} stopped changing{in_seeds(len(times), seeds)}, {after(times, seeds, unit)}."
    elif judged:
        yield f"{what} were still changing late in training{in_seeds(judged, seeds)}."
    if unjudged := seeds - judged:
        yield (
            f"Too little of the play was recorded{in_seeds(unjudged, seeds)} to tell whether the "
            "equilibria had stopped changing."
        )
    if accuracies := subject.values("predictor_accuracy"):
        right = percent_text(fmean(accuracies))
        yield f"By the end, {right} of the players' predictions came true."


def section(subject: Subject) -> Section:
    partial = (subject.curves("covered").to_numpy() < 0.95).any()
    blocks: list[Block] = [Note(notes)] if (notes := " ".join(_notes(subject))) else []
    blocks += charts(subject, [*_MEASURES, *[_COVERED] * bool(partial)])
    if subject.detail and (distance := subject.detail.q_distance) is not None:
        unit = subject.runs[0].spec.unit
        figure = bands(distance.index.to_numpy(), {"": distance["mean"]}, unit, "Payoff")
        caption = (
            f"The mean distance of the Q-values{subject.whose} from what each joint action is "
            "truly worth if the team then follows its final policy."
        )
        blocks.append(Chart("Are the Q-values right?", caption, figure))
    introduction = (
        "Whether the learned table stopped changing, at checkpoints during training. States "
        "count as often as the team had lately been in them. The equilibria have stopped changing "
        f"once they stay fixed in states that hold {1 - SETTLED_DISTANCE:.0%} of the play."
    )
    return Section(TITLE, introduction, blocks)


def charts(subject: Subject, wanted: Iterable[Measures]) -> Iterator[Chart]:
    """The wanted charts, but for those of which the runs have no record."""
    for title, caption, columns, label, shares in wanted:
        found = {name: subject.curves(column) for column, name in columns.items()}
        if series := {name: table for name, table in found.items() if len(table)}:
            at, unit = next(iter(series.values())).columns, subject.runs[0].spec.unit
            yield Chart(title, caption, bands(at.to_numpy(), series, unit, label, shares=shares))
