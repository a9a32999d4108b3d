"""A plane through continuous states, coloured by choice, by value or by kind of equilibrium."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from gametools.analysis.state_space import KINDS, StatePlane, state_plane
from gametools.errors import look_up
from gametools.report.figures import style
from gametools.settings import as_number
from gametools.simulation.run import Run

_KIND_COLOURS = style.GREEN, style.BLUE, style.SKY, style.ORANGE, style.GREY
_OUTLINED = 1_500  # More regions than this are too small for outlines.


def choice_map(plane: StatePlane, player: int, axes: Axes | None = None) -> Figure:
    """The player's likeliest action, which is paler the less likely it is."""
    names, own = plane.spec.actions[player], plane.policy[:, player]
    choices = own.argmax(axis=1)
    # The commonest actions have a colour each, and any others share grey.
    shown = np.sort(np.argsort(-np.bincount(choices, minlength=len(names)))[: len(style.PALETTE)])
    palette = np.tile(to_rgba_array(style.GREY), (len(names), 1))
    palette[shown] = to_rgba_array(style.PALETTE[: len(shown)])
    lead = (own.max(axis=1) * len(names) - 1) / max(len(names) - 1, 1)
    colours = 1 - (1 - palette[choices]) * (0.15 + 0.85 * lead[:, None])
    axes, patches = _drawn(plane, axes)
    patches.set_facecolor(colours.clip(0, 1))
    style.legend(axes, [Patch(color=palette[k]) for k in shown], [names[k] for k in shown])
    return _labelled(plane, axes)


def value_map(plane: StatePlane, player: int, axes: Axes | None = None) -> Figure:
    axes, patches = _drawn(plane, axes)
    patches.set(array=plane.values[:, player], cmap=style.RAMP)
    style.colour_bar(axes, patches, f"Value to {style.shortened(plane.spec.players[player])}")
    return _labelled(plane, axes)


def kind_map(plane: StatePlane, player: int = 0, axes: Axes | None = None) -> Figure:
    """It is the same for every player."""
    axes, patches = _drawn(plane, axes)
    patches.set_facecolor([_KIND_COLOURS[kind] for kind in plane.kinds])
    met = np.unique(plane.kinds)
    style.legend(axes, [Patch(color=_KIND_COLOURS[k]) for k in met], [KINDS[k] for k in met])
    return _labelled(plane, axes)


def of_run(
    draw: Callable[[StatePlane, int, Axes | None], Figure],
    run: Run,
    *,
    coordinates: Sequence[str] | None = None,
    at: Mapping[str, float] | None = None,
    player: int | str = 0,
    axes: Axes | None = None,
) -> Figure:
    """One of these figures, with the options of `plot`."""
    players = {name: k for k, name in enumerate(run.spec.players)}
    player = look_up("player", player, players) if isinstance(player, str) else player
    number = as_number("player", player, int, within=(0, len(players) - 1))
    return draw(state_plane(run, coordinates, at), number, axes)


def _drawn(plane: StatePlane, axes: Axes | None) -> tuple[Axes, PolyCollection]:
    is_line = len(plane.axes) == 1
    axes = style.styled_axes(axes, 1.5 if is_line else 3.5)
    low = np.pad(plane.low, ((0, 0), (0, is_line)))
    high = np.pad(plane.high, ((0, 0), (0, is_line)), constant_values=1)
    is_high = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], bool)
    outlined = plane.are_regions and len(low) <= _OUTLINED
    patches = PolyCollection(
        np.where(is_high, high[:, None], low[:, None]),  # type: ignore[arg-type]
        edgecolors="white",
        linewidths=0.3 * outlined,
        antialiaseds=outlined,
        rasterized=not outlined,
    )
    axes.add_collection(patches)
    axes.set(xlim=(low[:, 0].min(), high[:, 0].max()), ylim=(low[:, 1].min(), high[:, 1].max()))
    axes.grid(visible=False)
    axes.yaxis.set_visible(not is_line)
    return axes, patches


def _labelled(plane: StatePlane, axes: Axes) -> Figure:
    return style.label(axes, *(style.shortened(plane.spec.bounds[k].name) for k in plane.axes))
