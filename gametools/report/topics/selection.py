"""The charts and tables of what the team chose."""

import math
from collections.abc import Iterator
from statistics import fmean

from gametools.analysis.findings.selection import TITLE
from gametools.analysis.mixed import DECIDED
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.unavailable import Unavailable
from gametools.report.figures.equilibria import basin_bars
from gametools.report.figures.summaries import outcome_bars, seed_outcomes
from gametools.report.layout import Block, Chart, Note, Section
from gametools.report.topics.convergence import Measures, charts
from gametools.text.numbers import percent_text
from gametools.text.phrases import and_list
from gametools.text.words import printable

_MOST_SENTENCES = 4
_MOST_BASIN_CELLS = 100
ON_COOPE = ["coope", "mixes among CoopE"]
_SHARES_OF = {
    "final_play": ("final play", "Each state counts as often as the team was in it."),
    "visits": ("visits", "Each state counts as often as the team was in it."),
    "weights": ("states by weight", "Each state counts by the weight that it was given."),
    "states": ("states", "Every state counts once."),
}
_MEASURES = (
    Measures(
        "Do they land on an equilibrium of the learned table?",
        "This reads the table as it was at each checkpoint, so it can differ from a verdict by the "
        "model. To miscoordinate is for everyone to play their part of some pure equilibrium, yet "
        "not of the same one. A team that mixes on purpose does so too.",
        {"on_equilibrium": "On one", "miscoordination": "Miscoordinated"},
        "Chance",
        shares=True,
    ),
    Measures(
        "How often does the manager step in?",
        "The manager guides members who stray from its target CoopE. Where there is no CoopE, it "
        "falls back on another joint action.",
        {"guided_steps": "Guidance", "fallback_steps": "Fallback"},
        "Share of steps",
        shares=True,
    ),
)


def _guidance(subject: Subject) -> Iterator[str]:
    if not (on_target := subject.values("on_target")):
        return
    text = (
        "In states whose CoopE clash, the team kept to the manager's target "
        f"{percent_text(fmean(on_target))} of the time."
    )
    coope = subject.selection.frequencies.query("outcome == 'coope'")
    contested = coope[coope["key"].duplicated(keep=False)]
    if len(contested) and not subject.one_state:
        rows = contested[contested["key"] == contested["key"].iloc[0]].head(_MOST_SENTENCES)
        name = printable(rows["name"].iloc[0], 80)
        taken = [f"({printable(r.actions, 80)}) in {r.seeds}" for r in rows.itertuples()]
        text += f' Seeds differ at "{name}": {and_list(taken)}.'
    yield text


def section(subject: Subject) -> Section:
    introduction = (
        f"What the team chose in each state. It has chosen a joint action if it plays it at least "
        f"{DECIDED:.0%} of the time. {subject.runs[0].play.note if subject.runs else ''}"
    )
    return Section(TITLE, introduction, list(_blocks(subject)))


def _blocks(subject: Subject) -> Iterator[Block]:
    if subject.first.outcomes is None:
        if subject.first.spec and isinstance(chosen := subject.first.chosen, Unavailable):
            yield Note(chosen.reason)
        return
    yield _outcomes(subject)
    if not subject.runs:
        return
    yield from charts(subject, _MEASURES)
    spec = subject.runs[0].spec
    if len(spec.shape) > 1 and math.prod(spec.shape) <= _MOST_BASIN_CELLS:
        name = printable(subject.selection.name(subject.selection.busiest_key), 60)
        where = "" if subject.one_state else f" The state is the busiest: {name}."
        caption = (
            f"{subject.basis}: where simple dynamics lead from a random start, beside the "
            "learners' play. In best response, one player at a time switches to their best action."
        )
        caption += " In the replicator, better actions slowly gain weight." * (len(spec.shape) == 2)
        caption += " Each bar is a mean over the seeds' own games." * (len(subject) > 1)
        figure = basin_bars(subject.selection.basins())
        yield Chart("Basins of attraction", caption + where, figure)
    yield from map(Note, _guidance(subject))


def _outcomes(subject: Subject) -> Chart:
    basis = f"{subject.basis}. "
    if len(subject) > 1 and subject.one_state:
        caption = (
            "Each seed counts under its choice at the end of training. The lines are 95% intervals."
        )
        return Chart("What was chosen", basis + caption, seed_outcomes(subject))
    whole, caption = _SHARES_OF[subject.chosen[0].weighting]
    weights = subject.visited.groupby("outcome")["weight"].sum()  # As in the finding.
    caption += " Each seed counts alike." * (len(subject) > 1)
    if (covered := fmean(subject.values("covered"))) < 1:
        caption += f" The states that were analysed hold {percent_text(covered)} of that play."
    return Chart("What was chosen", basis + caption, outcome_bars(weights, f"Share of {whole}"))
