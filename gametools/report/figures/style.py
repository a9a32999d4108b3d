"""The look that all figures share. Nothing here touches pyplot."""

import math
import textwrap
from collections.abc import Sequence
from typing import cast

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from gametools.text.labels import short_labels

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, VERMILION = "#0072b2", "#e69f00", "#009e73", "#d55e00"
PINK, SKY = "#cc79a7", "#56b4e9"
INK, MUTED, GREY, FAINT = "#1c2530", "#566271", "#aab3be", "#e4e8ed"
PALETTE = BLUE, VERMILION, GREEN, PINK, ORANGE, SKY, INK
RAMP = LinearSegmentedColormap.from_list("gametools", ["#d6e8f6", "#084882"], N=32)
DASHES = "-", "--", "-.", ":"

WIDTH, HEIGHT = 3.9, 2.55  # Inches: one column of a paper, and about the width of a phone.
FONT_SIZE = 9.5
ROW_NAME, _KEY_LINE = 24, 42  # The characters in one line of a row's name, and of a key.


def styled_axes(
    axes: Axes | None = None, height: float = HEIGHT, width: float = WIDTH, grid: str = "y"
) -> Axes:
    """`axes`, or those of a new figure, with a light grid across the "x" or the "y" axis."""
    if axes is None:
        axes = Figure(figsize=(width, height), layout="constrained").add_subplot()
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(GREY)
    axes.tick_params(length=0, pad=5, labelsize=FONT_SIZE, labelcolor=MUTED)
    (axes.yaxis if grid == "y" else axes.xaxis).grid(color=FAINT, linewidth=0.8)
    axes.set_axisbelow(True)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(
            MaxNLocator(6 if axis is axes.yaxis else 5, steps=[1, 2, 2.5, 5, 10])
        )
        axis.set_major_formatter(FuncFormatter(lambda value, _: tick_text(value)))
    return axes


def tick_text(value: float) -> str:
    """A number for an axis, such as "2,500" or "1.5M". Close ticks keep the digits that differ."""
    for size, suffix in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if max(size, 1e4) <= abs(value) < 1e12 and not value % (size / 1_000):
            return f"{value / size:g}{suffix}"
    return f"{value + 0.0:,.12g}"


def _percent_text(share: float, _: object) -> str:
    return f"{100 * share:g}%"


def label(axes: Axes, x: str = "", y: str = "") -> Figure:
    """Name the axes, and return their figure."""
    axes.set_xlabel(x, fontsize=FONT_SIZE, color=MUTED, parse_math=False)
    axes.set_ylabel(y, fontsize=FONT_SIZE, color=MUTED, parse_math=False)
    return cast(Figure, axes.figure)


def as_shares(axes: Axes, along: str = "y", most: float = 1) -> None:
    """Show an axis from 0 to 100%, or to `most`."""
    (axes.yaxis if along == "y" else axes.xaxis).set_major_formatter(FuncFormatter(_percent_text))
    (axes.set_ylim if along == "y" else axes.set_xlim)(-0.02 * most, 1.02 * most)


def shortened(name: str, most: int = 24) -> str:
    """One name, cut to `most` characters. For names that stand together, use `wrapped`."""
    return short_labels([name], most)[0]


def wrapped(names: Sequence[str], width: int) -> list[str]:
    """Each name on one or two lines of `width`. Those that are cut keep the part that differs."""
    for most in range(2 * width - 2, width, -2):
        labels = short_labels(names, most)
        lines = [textwrap.wrap(label, width, break_on_hyphens=False) for label in labels]
        if all(len(own) <= 2 for own in lines):
            return ["\n".join(own) for own in lines]
    return short_labels(names, width)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Label rows 0, 1, ... from the top down."""
    axes.set_yticks(range(len(names)), wrapped(names, ROW_NAME), parse_math=False, color=INK)
    axes.set_ylim(len(names) - 0.5, -0.5)


def _key_columns(names: Sequence[str]) -> int:
    return max(1, _KEY_LINE // (max(map(len, short_labels(names, _KEY_LINE)), default=0) + 4))


def height_with_key(names: Sequence[str]) -> float:
    """That of a figure whose `legend` has these names. Past two lines, a key needs its own room."""
    return HEIGHT + 0.2 * max(0, math.ceil(len(names) / _key_columns(names)) - 2)


def legend(axes: Axes, handles: Sequence[Artist], names: Sequence[str]) -> None:
    """A key above the axes, where it can cover no data."""
    names, columns = short_labels(names, _KEY_LINE), _key_columns(names)
    key = axes.legend(
        handles,
        [f" {name}" for name in names],  # Matplotlib would drop a name that starts with "_".
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=columns,
        frameon=False,
        fontsize=FONT_SIZE,
        labelcolor=INK,
        borderaxespad=0.1,
        columnspacing=1.1,
        handlelength=1.3,
        handletextpad=0.2,
    )
    for text in key.get_texts():
        text.set_parse_math(False)


def from_zero_if_flat(axes: Axes, along: str) -> None:
    """If every value is zero, matplotlib would centre the axis on it, with negative ticks."""
    if not (axes.dataLim.intervalx if along == "x" else axes.dataLim.intervaly).any():
        (axes.set_xlim if along == "x" else axes.set_ylim)(-0.04, 1)


def colour_bar(axes: Axes, colours: ScalarMappable, name: str) -> None:
    bar = axes.figure.colorbar(colours, ax=axes, ticks=MaxNLocator(4), pad=0.03, aspect=16)
    bar.ax.spines[:].set_visible(False)
    bar.ax.tick_params(length=0, labelsize=FONT_SIZE, labelcolor=MUTED)
    bar.set_label(name, fontsize=FONT_SIZE, color=MUTED, parse_math=False)
