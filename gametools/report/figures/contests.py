"""Figures of one scenario in a comparison of learners."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gametools.analysis.learning_curve import aligned
from gametools.errors import InputError
from gametools.report.figures import style
from gametools.report.figures.curves import bands
from gametools.report.figures.rows import row_axes, spread
from gametools.studies.contests import Contest, Entrant
from gametools.studies.output.measures import MEASURES

_MOST_DOTS = 200
_LABEL_WIDTH = 32  # Characters. Long names of learners leave the axis little room.


def ranked(contest: Contest) -> list[Entrant]:
    """Best first, by median score."""
    return sorted(contest.entrants, key=lambda one: -np.median(contest.score.merits(one.results)))


def score_dots(contest: Contest, *, axes: Axes | None = None) -> Figure:
    """Draw each learner's seeds, and their median with its interval.

    Seeds with no score, as when they never converged, stand in a strip at the bad end.

    Args:
        contest: One of a comparison's `contests`.
        axes: Those to draw on. By default, those of a new figure.

    Returns:
        The figure.

    Example:
        >>> from gametools.report.figures.contests import score_dots
        >>> quick = {"seeds": 2, "budget": 1, "workers": 1, "diagnostics": False}
        >>> study = gt.compare(["stag-hunt"], ["ipl"], settings={"episodes": 2}, **quick)
        >>> score_dots(study.contests[0]).savefig("scores.svg")
    """
    entrants = ranked(contest)
    axes = row_axes([one.learner for one in entrants], axes)
    scores = [np.sort(contest.score.values(one.results)) for one in entrants]
    every = np.concatenate(scores)
    finite = every[np.isfinite(every)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0, contest.length)
    gap = 0.2 * (high - low or abs(high) or 1)

    def placed(values: Sequence[float] | np.ndarray) -> np.ndarray:
        return np.clip(values, low - gap, high + gap)

    for row, (entrant, own) in enumerate(zip(entrants, scores, strict=True)):
        dots = placed(own[np.linspace(0, len(own) - 1, min(len(own), _MOST_DOTS)).astype(int)])
        places = row + np.random.default_rng(0).permutation(spread(len(dots)))
        axes.plot(dots, places, "o", color=style.SKY, markersize=4, alpha=0.8, mew=0)
        median, *interval = placed(contest.median(entrant))
        axes.plot(interval, [row, row], color=style.INK, linewidth=1.6)
        axes.plot(median, row, "D", color=style.INK, markersize=6, markeredgecolor="white")
    if len(finite) < len(every):
        edge = float(placed([contest.score.worst])[0])
        axes.axvspan(edge - gap / 2, edge + gap / 2, color=style.FAINT, linewidth=0, zorder=0)
        around = axes.xaxis.get_major_locator().tick_values(low - gap / 4, high + gap / 4)
        ticks = [tick for tick in around if low - gap / 4 <= tick <= high + gap / 9]
        missing = "never" if contest.score.name == "converged_at" else "none"
        axes.set_xticks([*ticks, edge], [*map(style.tick_text, ticks), missing])
    names = MEASURES | {"converged_at": f"{contest.unit.capitalize()} to converge"}
    name = names.get(contest.score.name, contest.score.name)
    return style.label(axes, textwrap.fill(name, _LABEL_WIDTH))


def learner_curves(contest: Contest, *, axes: Axes | None = None) -> Figure:
    """Draw the learning curves of the best learners: as many as there are colours.

    Args:
        contest: One of a comparison's `contests`.
        axes: Those to draw on. By default, those of a new figure.

    Returns:
        The figure.

    Example:
        >>> from gametools.report.figures.contests import learner_curves
        >>> quick = {"seeds": 2, "budget": 1, "workers": 1, "diagnostics": False}
        >>> study = gt.compare(["stag-hunt"], ["ipl"], settings={"episodes": 2}, **quick)
        >>> learner_curves(study.contests[0]).savefig("curves.svg")
    """
    by_length = bool(contest.success or contest.failure)
    curves = {one.learner: [r.curve for r in one.results if r.curve] for one in contest.entrants}
    best = [one.learner for one in ranked(contest) if curves[one.learner]][: len(style.PALETTE)]
    # In the study's order, so that a learner has one colour on every scenario.
    drawn = [(name, own) for name, own in curves.items() if name in best]
    if not drawn:
        raise InputError(f"No run of {contest.scenario} has a learning curve.")
    together = iter(aligned([curve for _, own in drawn for curve in own]))
    drawn = [(name, [next(together) for _ in own]) for name, own in drawn]
    series = {
        name: [curve.lengths if by_length else curve.returns.mean(axis=1) for curve in own]
        for name, own in drawn
    }
    label = "Steps" if by_length else "Mean return"
    return bands(drawn[0][1][0].at, series, contest.unit, label, axes=axes)
