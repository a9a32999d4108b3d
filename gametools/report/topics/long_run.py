"""The charts of the long run, and of one forced deviation."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from gametools.analysis.findings.long_run import MOST_NAMED_PLAYERS, TITLE, described, summaries
from gametools.analysis.long_run.deviation import Deviation
from gametools.analysis.long_run.summary import LongRunSummary, way_between
from gametools.analysis.seeds.subject import Subject
from gametools.arrays import Floats
from gametools.games.spec import Spec
from gametools.report.figures.deviation import after_deviation
from gametools.report.layout import Block, Chart, Section, Table
from gametools.text.numbers import percent_text, rounded_text
from gametools.text.words import printable


def section(subject: Subject) -> Section:
    introduction = (
        "Where the final policy ends up if it plays for ever, with no exploration, by the rules. "
        "From there, the first player is forced once to take the other action that pays them most "
        "at once, and then everyone follows the policy again. A gain in all is discounted."
    )
    return Section(TITLE, introduction, list(_blocks(subject)))


def _blocks(subject: Subject) -> Iterator[Block]:
    if not (found := summaries(subject)):
        return
    if deviations := [own.deviation for own in found if own.deviation]:
        yield from _charts(subject.runs[0].spec, deviations)
    rows = [
        _row(one.seed, one.run.long_run) for one in subject.digests if one.run and one.run.long_run
    ]
    caption = "The best deviation is the most that any player gains in all by deviating once."
    yield Table("Where each seed ends up", caption, rows, labels=2)


def _charts(spec: Spec, deviations: Sequence[Deviation]) -> Iterator[Chart]:
    note = " Thin lines are usual play."
    if len(deviations) > 1:
        note += " Each curve is the mean of the seeds, in a band of their middle half."

    def by_role(values: Floats) -> dict[str, Floats]:
        """From (seeds, steps, players)."""
        others = spec.players[1] if len(spec.players) == 2 else "The others' mean"
        series = {f"{printable(spec.players[0], 15)} (forced)": values[..., 0]}
        return series | ({others: values[..., 1:].mean(axis=2)} if len(spec.players) > 1 else {})

    play = np.array([own.play for own in deviations])
    if (levels := _levels(spec)) is not None:
        figure = after_deviation(by_role(play @ levels), "Mean action")
        caption = "The actions are named by numbers, such as prices, and this is their mean."
    else:
        figure = after_deviation(by_role(np.abs(play - play[:, :1]).sum(axis=3) / 2), "Change")
        caption = "How far each player's play is from usual: 1 if they take wholly other actions."
    yield Chart("What follows one forced deviation?", caption + note, figure)
    figure = after_deviation(by_role(np.array([own.rewards for own in deviations])), "Reward")
    yield Chart("What does it pay?", f"The expected reward in each step.{note}", figure)


def _levels(spec: Spec) -> Floats | None:
    """The actions as numbers, if that is what all the players call them, and not by counting."""
    try:
        levels = np.array(spec.actions, float)
    except ValueError:
        return None
    is_scale = np.isfinite(levels).all() and (levels == levels[0]).all()
    return levels[0] if is_scale and (levels[0] != np.arange(len(levels[0]))).any() else None


def _row(seed: int | None, own: LongRunSummary) -> dict[str, object]:
    row: dict[str, object] = {"Seed": seed, "Play": described(own)}
    rewards = own.rewards if len(own.rewards) <= MOST_NAMED_PLAYERS else [fmean(own.rewards)]
    row["Reward a step"] = " / ".join(map(rounded_text, rewards))
    if own.landmarks:
        row[f"Way to {[*own.landmarks][1]}"] = percent_text(way_between(own.landmarks, own.rewards))
    row["Forced deviation"] = rounded_text(own.deviation.gain if own.deviation else None)
    return row | {"Best deviation": rounded_text(own.regret)}
