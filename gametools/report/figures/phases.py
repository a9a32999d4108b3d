"""Phase diagrams: what was chosen at each point of a sweep."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from gametools.analysis.seeds.theories import UNDECIDED
from gametools.errors import InputError, unknown
from gametools.report.figures import style
from gametools.solvers.selection.theories import THEORIES
from gametools.studies.comparison import Comparison
from gametools.studies.contests import Contest
from gametools.studies.output.rows import SWEPT
from gametools.text.labels import short_labels
from gametools.text.phrases import and_list

_COLOURS = style.BLUE, style.ORANGE, style.GREEN, style.PINK, style.SKY, style.VERMILION
_MOST_TICKS, _MOST_ROWS = 20, 40
_OTHER = "other"


class Phases(NamedTuple):
    """One diagram. `shares` has the columns `x`, `y`, `is_theory`, `choice` and its `share`."""

    scenario: str
    learner: str  # Empty if the learners are its rows.
    shares: pd.DataFrame
    x: str
    y: str
    colours: Mapping[str, str]  # By choice, alike in all of a scenario's diagrams.


def diagrams(comparison: Comparison) -> Iterator[Phases]:
    """For each scenario: one if a single parameter is swept, and one a learner if two are."""
    table = comparison.table("phases")
    if table.empty:
        return
    contests = {contest.scenario: contest for contest in comparison.contests}
    bases = {one.learner: one.base for contest in comparison.contests for one in contest.entrants}
    table["base"] = table["learner"].map(bases)
    for scenario, own in table.groupby(
        table["scenario"].map(lambda s: contests[s].base), sort=False
    ):
        swept = [name for name in own if name.startswith(SWEPT) and own[name].nunique() > 1]
        names = [name.removeprefix(SWEPT) for name in swept]
        if len(swept) == 1:
            shares = own.assign(x=own[swept[0]], y=own["base"], is_theory=False).dropna(subset="x")
            swept_contests = [contests[label] for label in shares["scenario"].unique()]
            shares = pd.concat([shares, pd.DataFrame(_predicted(swept_contests, names[0]))])
            yield Phases(scenario, "", shares, names[0], "", _colours(shares))
        elif len(swept) == 2:
            for learner, part in own.dropna(subset=swept).groupby("base", sort=False):
                shares = part.assign(x=part[swept[0]], y=part[swept[1]], is_theory=False)
                yield Phases(scenario, learner, shares, names[0], names[1], _colours(own))


def switches(phases: Phases) -> Iterator[str]:
    """For each row of a diagram, theories apart: where its commonest choice changes."""
    shares = phases.shares[~phases.shares["is_theory"].astype(bool)]
    for row, own in shares.groupby("y", sort=False):
        leading = own[own["share"] == own.groupby("x")["share"].transform("max")]
        choices = leading.groupby("x")["choice"].agg(lambda tied: " or ".join(sorted(tied)))
        spans = []
        for choice, points in groupby(_ordered(own["x"]), choices.get):
            first, *others = map(_value_text, points)
            spans.append(
                f"{choice} " + (f"from {first} to {others[-1]}" if others else f"at {first}")
            )
        who = f"{phases.learner} at {phases.y}={_value_text(row)}" if phases.y else row
        yield (
            f"On {phases.scenario}, as {phases.x} varies, the commonest choice of {who} is "
            f"{and_list(spans)}."
        )


def _value_text(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _predicted(contests: list[Contest], parameter: str) -> Iterator[dict[str, Any]]:
    """Rows for the theories. Choices that tie share a box."""
    for contest in contests:
        for theory, choices in contest.predicted.items() if parameter in contest.swept else ():
            place = {"x": contest.swept[parameter], "y": THEORIES[theory], "is_theory": True}
            yield from (place | {"choice": one, "share": 1 / len(choices)} for one in choices)


def phase_diagram(
    comparison: Comparison,
    *,
    scenario: str | None = None,
    learner: str | None = None,
    axes: Axes | None = None,
) -> Figure:
    """The first of the `diagrams`, or that of a scenario and a learner."""
    if not (found := list(diagrams(comparison))):
        raise InputError(
            "A phase diagram needs a sweep of one or two parameters and, unless the scenario has "
            "one state, the diagnostics."
        )
    for kind, wanted in ("scenario", scenario), ("learner", learner):
        known = dict.fromkeys(getattr(one, kind) for one in found)
        if wanted is not None and "" not in known:
            if wanted not in known:
                raise unknown(kind, wanted, known)
            found = [one for one in found if getattr(one, kind) == wanted]
    return phase_grid(found[0], axes=axes)


def phase_grid(phases: Phases, *, axes: Axes | None = None) -> Figure:
    """A box for each point, which is filled from the bottom with the shares of its choices."""
    shares, colours = phases.shares, phases.colours
    xs = _ordered(shares["x"])
    ys = _ordered(shares["y"])[::-1] if phases.y else list(shares["y"].unique())
    axes = style.styled_axes(axes, max(style.HEIGHT, 1.2 + 0.27 * min(len(ys), _MOST_ROWS)))
    named = shares["choice"].where(shares["choice"].isin(list(colours)), _OTHER)
    boxes = shares.assign(
        choice=named,
        x=shares["x"].map(xs.index),
        y=shares["y"].map(ys.index) + 0.4 * shares["is_theory"],
        order=named.map(list(colours).index),
    ).sort_values("order", ignore_index=True)
    tops = boxes["y"] + 0.44 - 0.88 * boxes.groupby(["x", "y"])["share"].cumsum()
    fills = [colours[choice] for choice in boxes["choice"]]
    axes.bar(boxes["x"], 0.88 * boxes["share"], 0.94, tops, color=fills, linewidth=0)
    rows = sorted(boxes["y"].unique())
    for axis, places, values, most in (
        (axes.xaxis, range(len(xs)), xs, _MOST_TICKS),
        (axes.yaxis, rows, ys, _MOST_ROWS),
    ):
        texts = short_labels(map(_value_text, values), 24)
        every = -(-len(values) // most)
        axis.set_ticks(places[::every], texts[::every], parse_math=False, color=style.INK)
    if sum(len(text.get_text()) + 1 for text in axes.get_xticklabels()) > 34:
        axes.tick_params(axis="x", rotation=90)
    axes.set(xlim=(-0.5, len(xs) - 0.5), ylim=(rows[-1] + 0.5, -0.5))
    axes.grid(visible=False)
    axes.spines["bottom"].set_visible(False)
    shown = list(boxes["choice"].unique())
    style.legend(axes, [Patch(color=colours[choice]) for choice in shown], shown)
    return style.label(axes, phases.x, phases.y)


def _ordered(values: pd.Series) -> list[Any]:
    """Numbers rise, and anything else stays in the order of the sweep."""
    distinct = values.drop_duplicates().tolist()
    return distinct if any(isinstance(value, str) for value in distinct) else sorted(distinct)


def _colours(shares: pd.DataFrame) -> dict[str, str]:
    totals = shares.groupby("choice")["share"].sum().drop(UNDECIDED, errors="ignore")
    commonest = sorted(totals.nlargest(len(_COLOURS)).index)
    return dict(zip(commonest, _COLOURS, strict=False)) | {UNDECIDED: style.GREY, _OTHER: style.INK}
