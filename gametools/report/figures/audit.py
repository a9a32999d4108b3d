"""The figures of an audit."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gametools.analysis.audit_training import TrainingAudit
from gametools.report.figures import style
from gametools.report.figures.rows import row_axes
from gametools.text.numbers import rounded_text

_BESIDE: dict[str, Any] = {"textcoords": "offset points", "fontsize": style.FONT_SIZE}


def gain_intervals(gains: pd.DataFrame) -> Figure:
    """Each player's `gain`, with a line that reaches its `margin` either way."""
    axes, rows = row_axes([*map(str, gains.index)]), np.arange(len(gains))
    gain, margin = gains["gain"], gains["margin"]
    axes.axvline(0, color=style.GREY, linewidth=1)
    axes.hlines(rows, gain - margin, gain + margin, color=style.SKY, linewidth=2)
    axes.plot(gain[gain > 0], rows[gain > 0], "o", color=style.BLUE, markersize=5, mew=0)
    for row, own in zip(rows, gains.itertuples(), strict=True):
        if own.gain > 0:
            axes.annotate(rounded_text(own.gain), (own.gain, row), (0, 4), ha="center", **_BESIDE)
        else:
            words = "no better response found" if own.upper else "no gain"
            words = "not sought" if np.isnan(own.gain) else words
            axes.annotate(words, (0, row), (6, 0), va="center", **_BESIDE)
    style.from_zero_if_flat(axes, "x")
    return style.label(axes, "Gain in discounted return")


def belief_dots(states: pd.DataFrame) -> Figure:
    """Each row's `believed_value` against its `value`."""
    axes, both = style.styled_axes(), states[["value", "believed_value"]].to_numpy()
    ends = [both.min(), both.max()]
    axes.plot(ends, ends, color=style.GREY, linewidth=1)
    axes.plot(*both.T, "o", color=style.BLUE, markersize=4, alpha=0.6, mew=0)
    return style.label(axes, "What it earns", "What they expect")


def training_gains(found: TrainingAudit, axes: Axes | None = None) -> Figure:
    """Each player's gain at each checkpoint, in the band of its interval."""
    axes, lines = style.styled_axes(axes), {}
    for number, (name, own) in enumerate(found.to_pandas().groupby("player", sort=False)):
        colour, gain = style.PALETTE[number % len(style.PALETTE)], own["gain"]
        if gain.notna().any():
            axes.fill_between(
                own["step"], own["lower"], gain + own["margin"], color=colour, alpha=0.2, lw=0
            )
            dashes = style.DASHES[number % len(style.DASHES)]
            [lines[name]] = axes.plot(own["step"], gain, marker="o", ms=4, color=colour, ls=dashes)
    axes.axhline(0, color=style.GREY, linewidth=1)
    style.legend(axes, [*lines.values()], [*lines])
    return style.label(axes, "Checkpoint", "Gain of the best response found")
