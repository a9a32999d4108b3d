"""Figures of multiplicity, selection and exploitability."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gametools.analysis.multiplicity import CONCEPT_LABELS
from gametools.report.figures import style
from gametools.report.figures.rows import row_axes
from gametools.text.numbers import percent_text

_COUNTS = {"none": "#d5dbe2", "one": style.BLUE, "several": style.ORANGE}
_DYNAMICS = {"best_response": "Best response", "replicator": "Replicator", "learned": "Learners"}
_MOST_BASINS = 5
_MOST_DOTS = 2_000
_ROUNDING = 1e-12  # So small a share of the largest gain or regret is drawn as zero.


def count_shares(
    shares: Mapping[str, Mapping[str, float]],
    label: str = "Share of states",
    *,
    axes: Axes | None = None,
) -> Figure:
    """Draw a bar for each row, split by how many equilibria there are.

    Args:
        shares: For each row's name, the shares with "none", "one" and "several".
        label: What they are shares of.
        axes: Those to draw on. By default, those of a new figure.

    Returns:
        The figure.

    Example:
        >>> from gametools.report.figures.equilibria import count_shares
        >>> count_shares({"CoopE": {"none": 0.5, "one": 0.3, "several": 0.2}}).savefig("a.svg")
    """
    axes = row_axes(list(shares), axes)
    left = np.zeros(len(shares))
    handles = []
    for count, colour in _COUNTS.items():
        widths = np.array([own[count] for own in shares.values()])
        bars = axes.barh(range(len(shares)), widths, 0.6, left, color=colour)
        texts = [percent_text(width) if width >= 0.18 else "" for width in widths]
        ink = "white" if count == "one" else style.INK
        axes.bar_label(bars, texts, label_type="center", color=ink, fontsize=style.FONT_SIZE)
        left = left + widths
        handles.append(bars[0])
    style.as_shares(axes, "x")
    style.legend(axes, handles, [count.capitalize() for count in _COUNTS])
    return style.label(axes, label)


def counts_by_tolerance(table: pd.DataFrame, *, axes: Axes | None = None) -> Figure:
    """Draw the mean number of played equilibria in a state, at each tolerance.

    Args:
        table: `Multiplicity.by_tolerance`.
        axes: Those to draw on. By default, those of a new figure.

    Returns:
        The figure.

    Example:
        >>> from gametools.report.figures.equilibria import counts_by_tolerance
        >>> counts = gt.multiplicity(gt.classic("stag-hunt"))
        >>> counts_by_tolerance(counts.by_tolerance).savefig("tolerance.svg")
    """
    played = table[(table["kind"] == "played") & (table["weighting"] == "states")]
    means = played.pivot(index="tol", columns="concept", values="mean")
    axes, lines = style.styled_axes(axes), []
    for k, concept in enumerate(CONCEPT_LABELS):
        look, colour = "osx"[k] + style.DASHES[k], style.PALETTE[k]
        lines += axes.plot(means[concept].to_numpy(), look, color=colour, ms=5, fillstyle="none")
    axes.set_xticks(range(len(means)), [f"{tol:g}" for tol in means.index])
    axes.set_ylim(0, 1.1 * means.to_numpy().max() or 1)
    style.legend(axes, lines, ["Pure Nash", "Pareto", "CoopE"])
    return style.label(axes, "Tolerance, in payoff units", "Mean count in a state")


def basin_bars(basins: pd.DataFrame, *, axes: Axes | None = None) -> Figure:
    """Draw the chance that each dynamic ends in each basin. Small ones count as "elsewhere".

    Args:
        basins: The table that `SelectionAnalysis.basins` gives.
        axes: Those to draw on. By default, those of a new figure.

    Returns:
        The figure.

    Example:
        >>> from gametools.report.figures.equilibria import basin_bars
        >>> chosen = gt.selection(gt.classic("volunteers-dilemma"), [0, 1, 1])
        >>> basin_bars(chosen.basins()).savefig("basins.svg")
    """
    columns = [name for name in _DYNAMICS if name in basins]
    sinks = basins.iloc[:-1]
    shown = sinks.loc[sinks[columns].max(axis=1).nlargest(_MOST_BASINS).index]
    shares = np.vstack([shown[columns], basins[columns].sum() - shown[columns].sum()])
    axes, handles = row_axes([*shown["actions"], "elsewhere"], axes), []
    colours = {"best_response": style.GREY, "replicator": style.SKY, "learned": style.VERMILION}
    height = 0.75 / len(columns)
    for k, name in enumerate(columns):
        rows = np.arange(len(shares)) + (k - (len(columns) - 1) / 2) * height
        handles.append(axes.barh(rows, shares[:, k], height * 0.9, color=colours[name])[0])
    style.as_shares(axes, "x")
    style.legend(axes, handles, [_DYNAMICS[name] for name in columns])
    return style.label(axes, "Chance of ending there")


def cross_play_matrix(
    matrix: pd.DataFrame, label: str = "Return", *, axes: Axes | None = None
) -> Figure:
    """Draw the score of a team that is mixed from each pair of seeds.

    Args:
        matrix: The table that `CrossPlay.matrix` gives.
        label: The name of the score.
        axes: Those to draw on. By default, those of a new figure.

    Returns:
        The figure.

    Example:
        >>> from gametools.report.figures.equilibria import cross_play_matrix
        >>> import pandas as pd
        >>> cross_play_matrix(pd.DataFrame([[4, 0], [3, 2]])).savefig("pairs.svg")
    """
    axes = style.styled_axes(axes)
    mesh = axes.pcolormesh(matrix.to_numpy(), cmap=style.RAMP, edgecolors="white", linewidth=0.5)
    step = -(-len(matrix) // 10)
    ticks = np.arange(len(matrix))[::step] + 0.5, [str(seed) for seed in matrix.index[::step]]
    axes.set_xticks(*ticks)
    axes.set_yticks(*ticks)
    axes.invert_yaxis()
    axes.grid(False)
    axes.spines["bottom"].set_visible(False)
    style.colour_bar(axes, mesh, label)
    return style.label(axes, "Seed of the second half", "Seed of the first half")


def gains_against_regret(
    states: pd.DataFrame, *, exact: bool = True, axes: Axes | None = None
) -> Figure:
    """Draw a dot for each state, at its stage regret and its true gain.

    Among thousands of dots, those that would cover each other are drawn once.

    Args:
        states: A table with `stage_regret` and `lower`, such as `Exploitability.table` gives.
        exact: Whether `lower` is the gain itself, and not a bound on it.
        axes: Those to draw on. By default, those of a new figure.

    Returns:
        The figure.

    Example:
        >>> from gametools.report.figures.equilibria import gains_against_regret
        >>> import pandas as pd
        >>> states = pd.DataFrame({"stage_regret": [0, 1], "lower": [2, 1]})
        >>> gains_against_regret(states).savefig("gains.svg")
    """
    dots = states[["stage_regret", "lower"]].dropna()
    dots = dots.mask(dots < _ROUNDING * dots.max(axis=None), 0)
    if len(dots) > _MOST_DOTS:
        dots = dots[~(dots / dots.max() * 100).round().duplicated()]
    axes = style.styled_axes(axes)
    axes.plot(*dots.to_numpy().T, "o", color=style.BLUE, markersize=4.5, alpha=0.5, mew=0)
    axes.update_datalim([(0, 0)])  # A dot is read by how far it is from zero on each axis.
    axes.autoscale_view()
    for along in "xy":
        style.from_zero_if_flat(axes, along)
    gain = "True gain" if exact else "True gain, at least"
    return style.label(axes, "Stage regret", gain)
