"""The replay, as one still picture."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from gametools.errors import InputError
from gametools.report.figures import style
from gametools.report.widgets.replay import replay_data
from gametools.simulation.run import Run

_PLAYERS = style.BLUE, style.GREEN, style.PINK, style.MUTED


def replay_path(run: Run, *, axes: Axes | None = None) -> Figure:
    """Draw the report's replay: trails on a grid, or in balancing each offset over time.

    Args:
        run: A run of pursuit, balancing, soccer or a grid game; or one with continuous states,
            whose first coordinates are drawn over time.
        axes: Those to draw on. By default, those of a new figure.

    Returns:
        The figure.

    Example:
        >>> from gametools.report.figures.paths import replay_path
        >>> replay_path(gt.simulate("grid-game-2", "friend-q", episodes=3)).savefig("path.svg")
    """
    data = replay_data(run)
    if run.regions:
        points = np.array([step["point"] for step in data["steps"] if step["point"]])
        axes, shown = style.styled_axes(axes), run.spec.bounds[: len(style.PALETTE)]
        axes.set_prop_cycle(color=style.PALETTE)
        axes.locator_params("x", integer=True)
        style.legend(axes, axes.plot(points[:, : len(shown)]), [own.name for own in shown])
        return style.label(axes, "Step", "Coordinate")
    if not (board := data["board"]):
        raise InputError(
            f"Only a built-in scenario with a board can be drawn, not {run.scenario_name}."
        )
    pieces = np.swapaxes([step["pieces"] for step in data["steps"]], 0, 1)
    if board["kind"] == "grid":
        height = style.WIDTH * board["rows"] / board["columns"]
        return _trails(pieces, board, style.styled_axes(axes, height))
    colours = [*_PLAYERS, style.VERMILION]
    axes, lines = style.styled_axes(axes), []
    for k, (offsets, colour) in enumerate(zip(pieces, colours, strict=True)):
        apart = 0.05 * (k - len(pieces) // 2)  # So that equal offsets do not hide each other.
        lines += axes.plot(offsets + apart, color=colour, drawstyle="steps-post", linewidth=1.4)
    axes.set_yticks(range(-3, 4))
    axes.locator_params("x", integer=True)
    style.legend(axes, lines, [*data["players"], "Ball"])
    return style.label(axes, "Step", "Offset from what is below")


def _trails(pieces: np.ndarray, board: dict[str, Any], axes: Axes) -> Figure:
    columns, rows, players = board["columns"], board["rows"], board["players"]
    size = min(16, 150 / columns)
    for name, trail, colour in zip(players, pieces, _PLAYERS, strict=False):
        axes.plot(*trail.T, color=colour, alpha=0.5, linewidth=2.5)
        axes.plot(*trail[-1], "o", color=colour, markersize=size)
        axes.annotate(name, trail[-1], color="white", ha="center", va="center_baseline")
    for name, trail in zip(board["objects"], pieces[len(players) :], strict=True):
        if name == "ball":
            axes.plot(*trail[-1] + 0.22, "o", color=style.VERMILION, markersize=size / 2)
        else:
            axes.plot(*trail.T, color=style.VERMILION, alpha=0.5, linewidth=2.5)
            axes.plot(*trail[-1], "D", color=style.VERMILION, markersize=size)
    for goal in board["goals"]:
        colour = _PLAYERS[goal["player"]] if "player" in goal else style.ORANGE
        axes.add_patch(Rectangle((goal["x"] - 0.5, goal["y"] - 0.5), 1, 1, fc=colour, alpha=0.25))
    for barrier in board["barriers"]:
        x, y = barrier["x"], barrier["y"]
        axes.hlines(y - 0.5, x - 0.5, x + 0.5, style.INK, "dashed", linewidth=2)
    outside = any(goal["x"] < 0 for goal in board["goals"])
    axes.set(xticks=np.arange(columns + 1) - 0.5, yticks=np.arange(rows + 1) - 0.5, aspect="equal")
    axes.set(xlim=(-0.5 - outside, columns - 0.5 + outside), ylim=(rows - 0.5, -0.5))
    axes.tick_params(labelbottom=False, labelleft=False)
    axes.spines[:].set(visible=True, color=style.GREY)
    axes.grid(color=style.FAINT)
    return style.label(axes)
