"""The charts of one forced deviation."""

from collections.abc import Iterator, Sequence

import numpy as np

from gametools.analysis.findings.deviation import TITLE, deviations
from gametools.analysis.long_run.deviation import Deviation
from gametools.analysis.seeds.subject import Subject
from gametools.arrays import Floats
from gametools.games.spec import Spec
from gametools.report.figures.deviation import after_deviation
from gametools.report.layout import Chart, Section, Table
from gametools.text.numbers import rounded_text
from gametools.text.words import printable


def section(subject: Subject) -> Section:
    if not (forced := deviations(subject)):
        return Section(TITLE, "", [])
    introduction = (
        "By the true model, from the likeliest ending. The first player is forced once to take the "
        "other action that pays them most at once, and then everyone follows the policy again."
    )
    return Section(TITLE, introduction, [*_charts(subject.runs[0].spec, forced), _seeds(subject)])


def _seeds(subject: Subject) -> Table:
    rows = [
        {
            "Seed": one.seed,
            "Gain at once": rounded_text(forced.gain_now),
            "Gain in all": rounded_text(forced.gain),
            "Back at step": forced.back_at or f"not by {len(forced.away) - 1}",
            "Best deviation": rounded_text(own.regret),
        }
        for one in subject.digests
        if one.run and (own := one.run.long_run) and (forced := own.deviation)
    ]
    caption = (
        "A gain in all is discounted, and counted from the step of the deviation. The best "
        "deviation is the most that any player gains in all by deviating once, in any ending."
    )
    return Table("What follows in each seed", caption, rows)


def _charts(spec: Spec, forced: Sequence[Deviation]) -> Iterator[Chart]:
    seeds = " A curve is the mean of the seeds, in a band of their middle half."
    seeds *= len(forced) > 1
    note = f" Thin lines are usual play. In a cycle, each point is a mean over its turns.{seeds}"

    def by_role(values: Floats) -> dict[str, Floats]:
        """From (seeds, steps, players)."""
        others = spec.players[1] if len(spec.players) == 2 else "The others' mean"
        series = {f"{printable(spec.players[0], 15)} (forced)": values[..., 0]}
        return series | ({others: values[..., 1:].mean(axis=2)} if len(spec.players) > 1 else {})

    caption = (
        "The chance that a step is off play's usual course: that it is the forced one, or leads "
        "outside the states among which play had ended up."
    )
    figure = after_deviation({"": [own.away for own in forced]}, "Chance of being off course")
    yield Chart("What follows one forced deviation?", caption + seeds, figure)
    if (levels := _levels(spec)) is not None:
        play = np.array([own.play for own in forced])
        figure = after_deviation(by_role(play @ levels), "Mean action")
        caption = "The actions are named by numbers, such as prices, and this is their mean."
        yield Chart("What is played?", caption + note, figure)
    figure = after_deviation(by_role(np.array([own.rewards for own in forced])), "Reward")
    yield Chart("What does it pay?", f"The expected reward in each step.{note}", figure)


def _levels(spec: Spec) -> Floats | None:
    """The actions as numbers, if that is what all the players call them, and not by counting."""
    try:
        levels = np.array(spec.actions, float)
    except ValueError:
        return None
    is_scale = np.isfinite(levels).all() and (levels == levels[0]).all()
    return levels[0] if is_scale and (levels[0] != np.arange(len(levels[0]))).any() else None
