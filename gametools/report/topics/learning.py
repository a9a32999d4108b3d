"""The charts of how the team learned."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np

from gametools.analysis.findings.learning import TITLE, gain_curves, paid_apart, scored
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.seeds.summary import RunSummary, Summary
from gametools.report.figures.curves import bands, learning_curves
from gametools.report.figures.rows import seed_dots
from gametools.report.layout import Block, Chart, Note, Section, Table, Tile
from gametools.report.topics import convergence
from gametools.text.numbers import percent_text, rounded_text
from gametools.text.phrases import (
    median_time,
    sentence,
)
from gametools.text.words import counted

_COUNTERS = {"guidance_messages": "Guidance messages", "fallback_steps": "Fallbacks"}
_RESIDUAL = convergence.Measures(
    "Do the values fit the rewards?",
    "Returns cannot show learning in a zero-sum game. The Bellman residual can: it is how far the "
    "Q-values are from the reward plus the discounted value of the next state. Lower is better.",
    {"bellman_residual": ""},
    "Bellman residual",
)


def tiles(subject: Subject) -> Iterator[Tile]:
    if not (runs := subject.runs):
        return
    spec, times = runs[0].spec, subject.values("converged_at")
    if len(runs) > 1:
        yield Tile(f"{len(times):,} of {len(runs):,}", "seeds converged")
    middle = median_time(times, len(runs))
    if np.isfinite(middle):
        unit = spec.unit.removesuffix("s") if middle == 1 else spec.unit
        yield Tile(rounded_text(middle), f"{unit} to converge" + " (median)" * (len(runs) > 1))
    elif len(runs) == 1:
        yield Tile("Not converged", f"in {spec.length:,} {spec.unit}")
    if spec.success or spec.failure:
        lengths = [own.usual.length for own in subject.finals] or [r.final_length for r in runs]
        length = rounded_text(fmean(lengths))
        yield Tile(length, "steps in an episode at the end")
    elif (gains := gain_curves(subject)) is not None:
        last = gains.median().round(12).iloc[-1]
        yield Tile(rounded_text(last), "is a player's mean gain from deviating")
    elif not spec.zero_sum:
        yield Tile(
            rounded_text(fmean(fmean(r.final_returns) for r in runs)), "mean return at the end"
        )


def section(subject: Subject) -> Section:
    if not subject.runs:
        return Section(TITLE, "", [])
    introduction = "How the team's score changed as it trained."
    if len(subject) > 1:
        introduction += (
            " Here and below, a line is the median seed, and its band holds the middle half of the "
            "seeds. A paler band reaches from the lowest seed to the highest."
        )
    rows = [_row(own, own.run) for own in subject.digests if own.run]
    caption = f"Scores are means of the last {scored(subject.runs[0])}."
    blocks: list[Block] = [*charts(subject), Table("Each seed", caption, rows)]
    if subject.runs[0].observed:
        blocks.append(
            Note(
                "This learner keeps no table of joint actions, so its learned stage games are "
                "those of an observer who learned from the same experience."
            )
        )
    return Section(TITLE, introduction, blocks)


def charts(subject: Subject) -> Iterator[Chart]:
    """The charts of learning. The first is also saved as the learning curve."""
    runs = subject.runs
    spec, curves = runs[0].spec, [run.curve for run in runs]
    each = "evaluation episode" if spec.trial_every else "episode"
    if spec.zero_sum:
        yield from _zero_sum_charts(subject)
    if end := spec.success or spec.failure:
        better = "Lower" if spec.success else "Higher"
        caption = f"{better} is better. The limit is {counted(spec.max_steps, 'step')}."
        title = f"Steps to {end}" if spec.success else f"Steps without a {end}"
        yield Chart(title, caption, learning_curves(curves, label="Steps in each episode"))
        figure = learning_curves(curves, "end_rates", label="Share of episodes")
        yield Chart(f"{sentence(end)} rate", f"The share of {each}s that ended this way.", figure)
    apart = paid_apart(spec)
    figure = learning_curves(curves, "returns", players=spec.players if apart else None)
    whose = "Each player's" if apart else "The mean player's"
    caption = f"{whose} sum of rewards in each {each}, with no discount."
    caption += " It shows who is ahead, and not how well they play." * spec.zero_sum
    yield Chart("Return", caption, figure)
    if not end and len(runs) > 1:
        returns = np.array([run.final_returns for run in runs])
        ends = (
            dict(zip(spec.players, returns.T, strict=True)) if apart else {"Team": returns.mean(1)}
        )
        figure = seed_dots(ends, "Return")
        yield Chart("Where the seeds ended", "Each dot is one seed's return at the end.", figure)


def _zero_sum_charts(subject: Subject) -> Iterator[Chart]:
    if (gains := gain_curves(subject)) is None:
        yield from convergence.charts(subject, [_RESIDUAL])
        return
    caption = (
        "What a player would gain, by the model, from the best response to the other's policy: the "
        "mean over the players, in discounted return. Lower is better, and 0 is an equilibrium."
    )
    caption = f"Returns cannot show learning in a zero-sum game. {caption}"
    unit, label = subject.runs[0].spec.unit, "Gain from a best response"
    figure = bands(gains.columns.to_numpy(), {"": gains}, unit, label)
    yield Chart("How easy is it to beat?", caption, figure)


def _row(own: Summary, run: RunSummary) -> dict[str, object]:
    spec = run.spec
    row: dict[str, object] = {"Seed": own.seed}
    row[f"Converged ({spec.unit})"] = (
        "never" if run.converged_at is None else f"{run.converged_at:,}"
    )
    if end := spec.success or spec.failure:
        row["Length"] = rounded_text(run.final_length)
        row[f"{sentence(end)} rate"] = percent_text(run.final_end_rate)
    returns = run.final_returns if paid_apart(spec) else [fmean(run.final_returns)]
    row["Return"] = " / ".join(map(rounded_text, returns))
    row |= {"Steps": f"{run.steps:,}", "States": f"{own.summary['states']:,}"}
    counted_here = _COUNTERS.keys() & run.counters
    return row | {
        name: f"{run.counters[k]:,}" for k, name in _COUNTERS.items() if k in counted_here
    }
