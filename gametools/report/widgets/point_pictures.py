"""The replay's pictures of push, chase and meet, as SVG. The box [-1, 1] fills each picture."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gametools.scenarios import continuous
from gametools.scenarios.continuous import BoxGame

_COLOURS = "#0072b2", "#009e73", "#cc79a7"  # The players', as in the replay's table.
_GREY, _TARGET = "#aab3be", "#e69f00"


class BoxPictures(NamedTuple):
    scenario: BoxGame

    @property
    def caption(self) -> str:
        return {
            continuous.PUSH: "The cart's line is its speed. It must stay between the two ends, and "
            "the Driver wants it at the orange mark.",
            continuous.CHASE: "The Pursuer is at the centre, and faces up. The Evader is caught "
            "inside the orange circle, and escapes past the grey one.",
            continuous.MEET: "They meet once all three are inside the orange band.",
        }[self.scenario.game]

    def picture(self, point: Sequence[float]) -> str:
        draw: Any = {continuous.PUSH: _push, continuous.CHASE: _chase, continuous.MEET: _meet}
        height = 2.2 if self.scenario.game == continuous.CHASE else 0.9
        return (
            f'<svg viewBox="-1.1 {-height / 2} 2.2 {height}" width="440"'
            f' height="{200 * height:.0f}" fill="none" stroke-width="0.012">'
            f"{draw[self.scenario.game](*point)}</svg>"
        )


def _push(x: float, v: float, *idle: float) -> str:
    edge = continuous.EDGE
    return (
        f'<path d="M{-edge} -.1v.2H{edge}v-.2" stroke="{_GREY}"/>'
        f'<path d="M{continuous.TARGET} .1l.05 .1h-.1z" fill="{_TARGET}"/>'
        f'<path d="M{x:.3f} .03h{v / 2:.3f}" stroke="{_COLOURS[0]}"/>{_dot(x, 0.03, 0)}'
    )


def _chase(x: float, y: float, *idle: float) -> str:
    return (
        f'<circle r="{continuous.ESCAPED}" stroke="{_GREY}"/>'
        f'<circle r="{continuous.CAUGHT}" stroke="{_TARGET}"/>'
        f'<path d="M0 -.08l.055 .13h-.11z" fill="{_COLOURS[0]}"/>{_dot(x, -y, 1)}'
    )


def _meet(*point: float) -> str:
    places, width = point[:3], continuous.TOGETHER
    left = (min(places) + max(places) - width) / 2
    lanes = (
        f'<path d="M-1 {(k - 1) / 4}h2" stroke="{_GREY}"/>{_dot(x, (k - 1) / 4, k)}'
        for k, x in enumerate(places)
    )
    band = f'<path d="M{left:.3f} -.4h{width}v.8h{-width}z" fill="{_TARGET}" opacity=".25"/>'
    return band + "".join(lanes)


def _dot(x: float, y: float, player: int) -> str:
    return f'<circle cx="{x:.3f}" cy="{y:.3f}" r=".05" fill="{_COLOURS[player]}"/>'
