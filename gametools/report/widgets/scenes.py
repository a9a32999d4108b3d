"""How each built-in spatial scenario is drawn, and what a step in it is called.

The scenarios know nothing of this. `static/scenes.js` and `figures/paths.py` do the drawing.
On a grid, x counts from the left and y from the top.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gametools.scenarios import grid_games, soccer
from gametools.scenarios.ball import BALL_FALLS, ROBOT_FALLS, ROBOTS, Ball, Offsets
from gametools.scenarios.pursuit import Pursuit
from gametools.scenarios.pursuit.roles import RolesWorld
from gametools.simulation.play.replay import PathStep

Board = dict[str, Any]  # What does not move.


class Scene:
    """The picture of one scenario. A *piece* is a player, or an object such as a ball."""

    board: Board
    caption: str  # How to read the board.
    players: Sequence[str] | None = None  # If the pieces are not the scenario's players.
    keys_show_all = True  # Whether `pieces` can be given a key in place of a situation.

    def pieces(self, situation: int) -> list[Any]:
        """Where each piece stands: the players first."""
        raise NotImplementedError

    def at(self, situation: int) -> dict[str, Any]:
        """The `pieces`, and `where` they are in words if the state's name does not say."""
        return {"pieces": self.pieces(situation)}

    def actions(self, step: PathStep) -> Sequence[int]:
        """The action of each player's piece."""
        return step.actions

    def after(self, step: PathStep, situation: int) -> dict[str, Any]:
        """What to show once a step has led to this situation: `at`, and any `events`."""
        return self.at(situation) | {"events": [*self.events(step, situation)]}

    def events(self, step: PathStep, situation: int) -> Iterator[str]:
        """Sentences on what happened in a step. The last step's say how the episode ended."""
        return iter(())


def _grid(columns: int, rows: int, players: Sequence[str], **parts: Sequence[Any]) -> Board:
    empty: Board = {name: [] for name in ("objects", "goals", "barriers", "numbers")}
    return {"kind": "grid", "columns": columns, "rows": rows, "players": players} | empty | parts


def _numerals(count: int) -> list[str]:
    return [str(k + 1) for k in range(count)]


class PursuitScene(Scene):
    caption = "The circles are the hunters, and the diamond is the prey."
    keys_show_all = False

    def __init__(self, scenario: Pursuit) -> None:
        self.grid, self.world = scenario.grid(), scenario.start()
        numerals = _numerals(scenario.hunters)
        self.board = _grid(scenario.size, scenario.size, numerals, objects=["prey"])
        if isinstance(self.world, RolesWorld):
            self.players = [f"Hunter {numeral}" for numeral in numerals]

    def pieces(self, situation: int) -> list[Any]:
        self.grid.enter(situation)
        return [[int(self.grid.x[cell]), int(self.grid.y[cell])] for cell in self.grid.cells]

    def actions(self, step: PathStep) -> Sequence[int]:
        if not isinstance(self.world, RolesWorld):
            return step.actions
        self.world.enter(_situation(step))  # The picture follows hunters, whose roles change.
        return [step.actions[role] for role in self.world.hunter_in.argsort()]


class BallScene(Scene):
    """The pieces are offsets, each from the one before."""

    def __init__(self, scenario: Ball) -> None:
        self.world = scenario.start()
        self.board = {"kind": "stack", "players": _numerals(ROBOTS), "reach": ROBOTS + BALL_FALLS}
        self.caption = "Each robot stands on the one below, and the ball rests on the top one."
        if scenario.wind:
            self.caption += " An arrow shows a gust of wind that has just moved the ball."

    def pieces(self, situation: int) -> list[Any]:
        robots, ball = Offsets.of(situation)
        return [*robots, ball]

    def after(self, step: PathStep, situation: int) -> dict[str, Any]:
        return super().after(step, situation) | {"gust": self._gust(step, situation)}

    def events(self, step: PathStep, situation: int) -> Iterator[str]:
        if gust := self._gust(step, situation):
            yield f"A gust blows the ball to the {'right' if gust > 0 else 'left'}."
        robots, ball = Offsets.of(situation)
        for number, offset in enumerate(robots, start=1):
            if abs(offset) == ROBOT_FALLS:
                yield f"Robot {number} falls."
        if abs(ball) == BALL_FALLS:
            yield "The ball falls."

    def _gust(self, step: PathStep, situation: int) -> int:
        """How far the ball is from where it would be in calm air."""
        self.world.enter(_situation(step))
        calm, _ = self.world.resolve(np.array(step.actions), 0, np.zeros(ROBOTS))
        return Offsets.of(situation).ball - Offsets.of(calm).ball


class SoccerScene(Scene):
    caption = "The small circle is the ball. A scores on the left (west), and B on the right."

    def __init__(self) -> None:
        goals = [
            {"x": x, "y": y, "player": player, "label": f"{soccer.PLAYERS[player]} scores"}
            for player, x in enumerate((-1, soccer.COLUMNS))
            for y in range(1, soccer.ROWS - 1)
        ]
        size = soccer.COLUMNS, soccer.ROWS
        self.board = _grid(*size, soccer.PLAYERS, objects=["ball"], goals=goals)

    def pieces(self, situation: int) -> list[Any]:
        cells, holder = divmod(situation, 2)
        places = [[*divmod(cell, soccer.COLUMNS)][::-1] for cell in divmod(cells, soccer.CELLS)]
        return [*places, places[holder]]

    def after(self, step: PathStep, situation: int) -> dict[str, Any]:
        shown = super().after(step, situation)
        if step.rewards[0]:  # The rules leave the scorer on the pitch.
            in_goal = [-1 if step.rewards[0] > 0 else soccer.COLUMNS, shown["pieces"][-1][1]]
            shown["pieces"][situation % 2] = shown["pieces"][-1] = in_goal
        return shown

    def events(self, step: PathStep, situation: int) -> Iterator[str]:
        holder = soccer.PLAYERS[situation % 2]
        if situation % 2 != _situation(step) % 2:
            yield f"{holder} takes the ball."
        if step.rewards[0]:
            winner = soccer.PLAYERS[0 if step.rewards[0] > 0 else 1]
            yield f"{holder} scores {'a goal' if holder == winner else 'an own goal'}."


class GridGameScene(Scene):
    def __init__(self, scenario: grid_games.GridGame1 | grid_games.GridGame2) -> None:
        self.world, self.names = scenario.start(), scenario.spec.players
        first, second = self.world.goals.tolist()
        goals = [self._mark(first, label="Goal of both")]
        if first != second:
            goals = [
                self._mark(cell, player=k, label=f"Goal of {k + 1}")
                for k, cell in enumerate((first, second))
            ]
        barriers = [self._mark(cell) for cell in (0, 2) if len(self.world.chances) > 1]
        numbers = [self._mark(cell, label=str(cell)) for cell in range(grid_games.CELLS)]
        self.board = _grid(3, 3, _numerals(2), goals=goals, barriers=barriers, numbers=numbers)
        self.caption = "The circles are the agents. A state is named by the cells that they are in."
        if barriers:
            self.caption += " A dashed barrier stops half of the moves up through it."

    @staticmethod
    def _mark(cell: int, **facts: object) -> dict[str, Any]:
        return {"x": cell % 3, "y": 2 - cell // 3, **facts}

    def pieces(self, situation: int) -> list[Any]:
        return [[*self._mark(cell).values()] for cell in divmod(situation, grid_games.CELLS)]

    def at(self, situation: int) -> dict[str, Any]:
        cells = zip(self.names, divmod(situation, grid_games.CELLS), strict=True)
        where = " and ".join(f"{name} is in cell {cell}" for name, cell in cells)
        return super().at(situation) | {"where": f"{where}."}

    def events(self, step: PathStep, situation: int) -> Iterator[str]:
        if step.rewards[0] == grid_games.BUMP:
            yield "The agents collide, and bounce back."
            return
        before, now = (divmod(both, grid_games.CELLS) for both in (_situation(step), situation))
        for name, old, new in zip(self.names, before, now, strict=True):
            if old == new:
                yield f"The barrier stops {name}."
        arrived = [name for name, paid in zip(self.names, step.rewards, strict=True) if paid]
        if arrived:
            yield "Both agents arrive." if len(arrived) > 1 else f"{arrived[0]} arrives first."


def _situation(step: PathStep) -> int:
    assert step.situation is not None  # Every scenario that has a scene is a Model.
    return int(step.situation)


def scene_of(scenario: object) -> Scene | None:
    """None unless it is a built-in spatial scenario."""
    match scenario:
        case Pursuit():
            return PursuitScene(scenario)
        case Ball():
            return BallScene(scenario)
        case soccer.Soccer():
            return SoccerScene()
        case grid_games.GridGame1() | grid_games.GridGame2():
            return GridGameScene(scenario)
    return None
