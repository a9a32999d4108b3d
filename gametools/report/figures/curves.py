"""Curves over training time, with a band over seeds."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from gametools.analysis.learning_curve import LearningCurve, aligned
from gametools.arrays import Floats
from gametools.errors import InputError, look_up
from gametools.report.figures import style

MEASURES = {"lengths": "Steps", "end_rates": "Share that ended", "returns": "Return"}
_ROUNDING = 1e-12  # A curve that never passes this is drawn as zero.


def bands(
    at: Floats,
    series: Mapping[str, ArrayLike],
    unit: str,
    label: str,
    *,
    shares: bool = False,
    axes: Axes | None = None,
) -> Figure:
    """Draw each series as its median over the seeds, in a band of the middle half of them.

    A lone series also gets a paler band from its lowest seed to its highest. NaN is skipped.

    Args:
        at: The times.
        series: For each name in the key, an array (seeds, times).
        unit: That of the times, such as "episodes".
        label: The name of the y axis.
        shares: Whether to show the values as percentages.
        axes: Those to draw on. By default, those of a new figure.

    Returns:
        The figure.

    Example:
        >>> from gametools.report.figures.curves import bands
        >>> figure = bands(np.array([10, 20]), {"": [[1, 2], [3, 6]]}, "steps", "Score")
        >>> figure.axes[0].lines[0].get_ydata().tolist()
        [2.0, 4.0]
    """
    axes, lines = style.styled_axes(axes, style.height_with_key(list(series))), []
    for number, values in enumerate(series.values()):
        seeds = pd.DataFrame(np.atleast_2d(np.asarray(values, float)))
        lowest, low, median, high, highest = seeds.quantile([0, 0.25, 0.5, 0.75, 1]).to_numpy()
        colour = style.PALETTE[number % len(style.PALETTE)]
        if len(seeds) > 1:
            axes.fill_between(at, low, high, color=colour, alpha=0.22, linewidth=0)
        if len(seeds) > 1 and len(series) == 1:
            axes.fill_between(at, lowest, highest, color=colour, alpha=0.1, linewidth=0)
        dashes = style.DASHES[number % len(style.DASHES)]
        marker = "." if np.isfinite(median).sum() < len(median) / 2 or len(median) < 3 else ""
        lines += axes.plot(at, median, color=colour, linewidth=1.6, ls=dashes, marker=marker)
    axes.set_xlim(0, at[-1])
    top = axes.dataLim.y1 if _ROUNDING < axes.dataLim.y1 < np.inf else 1
    if shares:
        style.as_shares(axes, most=1 if top > 0.4 else 1.05 * top)
    elif axes.dataLim.y0 >= 0:
        axes.set_ylim(-0.02 * top, 1.05 * top)
    if len(series) > 1:
        style.legend(axes, lines, list(series))
    return style.label(axes, f"Training {unit}", label)


def learning_curves(
    curves: Sequence[LearningCurve],
    measure: str = "lengths",
    *,
    label: str | None = None,
    players: Sequence[str] | None = None,
    axes: Axes | None = None,
) -> Figure:
    """Draw how the seeds of one plan scored as they trained.

    Args:
        curves: Each seed's `learning_curve`.
        measure: "lengths", "end_rates" or "returns".
        label: The name of the y axis.
        players: Their names, for a line of returns for each. By default there is one, for the mean.
        axes: Those to draw on. By default, those of a new figure.

    Returns:
        The figure.

    Example:
        >>> from gametools.report.figures.curves import learning_curves
        >>> from gametools.analysis.learning_curve import learning_curve
        >>> run = gt.simulate("stag-hunt", "independent-q", episodes=3)
        >>> learning_curves([learning_curve(run)], "returns").savefig("returns.svg")
    """
    default_label = look_up("measure", measure, MEASURES)
    if len({curve.unit for curve in curves}) != 1:
        raise InputError("Give the learning curves of one or more runs, all in steps or episodes.")
    curves = aligned(curves)
    values = np.stack([getattr(curve, measure) for curve in curves])
    series = {"": values}
    if measure == "returns" and players:
        series = dict(zip(players, np.moveaxis(values, 2, 0), strict=True))
    elif measure == "returns":
        series = {"": values.mean(axis=2)}
    at, unit, shares = curves[0].at, curves[0].unit, measure == "end_rates"
    return bands(at, series, unit, label or default_label, shares=shares, axes=axes)
