"""The short way to write a scenario: rules over any hashable state, in plain Python."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from gametools.arrays import Bools, Floats, Ints
from gametools.games.bounds import Coordinate, fault_in
from gametools.games.spec import CUT, ENDED, RUNNING, Spec
from gametools.scenarios.keys import Keys
from gametools.text.words import counted
from gametools.user_errors import WHOLE_NUMBERS, BadAnswerError, are_numbers, brief, is_action

ALL_LEGAL = "With continuous states, every player must have every action at every step."
_STATUS_TYPES = bool, np.bool_, *WHOLE_NUMBERS


class SimpleScenario(ABC):
    """A scenario written as rules over any hashable state, in plain Python.

    Subclass it, and give it a `spec`, `reset` and `step`. `observe`, `legal` and `describe` are
    optional. If the subclass is a dataclass, its fields are its settings. If it has a method
    `picture(state)`, the report's replay shows what that returns. If its spec has `bounds`, the
    states are continuous: see `point`.

    Example:
        >>> class Meeting(gt.SimpleScenario):
        ...     spec = gt.Spec(actions=[["park", "cafe"]] * 2)
        ...     def reset(self, rng):
        ...         return "apart"
        ...     def step(self, state, actions, rng):
        ...         met = actions[0] == actions[1]
        ...         return "together" if met else "apart", [-1, -1], met
        >>> list(gt.simulate(Meeting(), "independent-q", episodes=10).stage_games.states)
        ['apart']
    """

    spec: Spec

    @abstractmethod
    def reset(self, rng: Generator) -> Any:
        """The state in which an episode begins: a number, text, a tuple or any hashable value."""

    @abstractmethod
    def step(
        self, state: Any, actions: tuple[int, ...], rng: Generator
    ) -> tuple[Any, Sequence[float], int]:
        """Play one action for each player.

        Args:
            state: The state before the step.
            actions: The number of each player's action.
            rng: The source of any randomness, so that a seed repeats.

        Returns:
            The next state, a reward for each player, and whether the episode has ended. In place
            of True, `gt.CUT` stops an episode whose next state still has a value.
        """

    def observe(self, state: Any, player: int) -> Hashable:
        """What the player sees of a state. By default, all of it."""
        return state  # type: ignore[no-any-return]

    def legal(self, state: Any, player: int) -> Iterable[int]:
        """The actions that the player may take. By default, all."""
        return range(self.spec.shape[player])

    def describe(self, state: Any) -> str:
        """The state's name in tables and reports."""
        return str(state)

    def point(self, state: Any) -> Sequence[float]:
        """Where the state lies within the spec's `bounds`. By default, the state is its point."""
        return state  # type: ignore[no-any-return]

    def start(self) -> "SimpleWorld":
        """A new world that follows these rules. Subclasses need not change this."""
        return (PointWorld if self.spec.bounds else SimpleWorld)(self, author=self)


class SimpleWorld:
    """A `World` that follows the rules of a `SimpleScenario`, and checks what they return.

    `author` is the user's own object, which errors name: the rules, or an environment behind them.
    """

    def __init__(self, rules: SimpleScenario, author: object) -> None:
        self.rules, self.author, self.shape = rules, author, rules.spec.shape
        self.states, self.observations = Keys(), Keys()
        self.state: Hashable = None

    def reset(self, rng: Generator) -> int:
        self.state = self.rules.reset(rng)
        return self.key("reset")

    def step(self, actions: Ints, rewards: Floats, rng: Generator) -> tuple[int, int]:
        answer = self.rules.step(self.state, tuple(actions.tolist()), rng)
        if not isinstance(answer, tuple) or len(answer) != 3:
            raise BadAnswerError(f"must return (next state, rewards, ended), not {brief(answer)}.")
        self.state, given, status = answer
        if not are_numbers(given, len(rewards)):
            raise BadAnswerError(
                f"must give {len(rewards)} rewards, one a player, not {brief(given)}."
            )
        if not is_status(status):
            raise BadAnswerError(f"must return True or False for ended, not {brief(status)}.")
        rewards[:] = given
        return self.key("step"), int(status)

    def key(self, method: str) -> int:
        """That of the state which this method has just returned."""
        return self.states.of(self.state, method)

    def observe(self, key: int, own: Ints, legal: Bools) -> None:
        state = self.states.values[key]
        for player, count in enumerate(self.shape):
            own[player] = self.observations.of(self.rules.observe(state, player), "observe")
            given = self.rules.legal(state, player)
            legal[player] = False
            if type(given) is range and given == range(count):
                legal[player, :count] = True
                continue
            allowed = list(given) if isinstance(given, Iterable) else [None]
            if not allowed:
                raise BadAnswerError(
                    f"left player {player} no action in {self.describe(key)}.", "legal"
                )
            if not all(is_action(action, count) for action in allowed):
                raise BadAnswerError(
                    f"must list actions from 0 to {count - 1}, not {brief(given)}.", "legal"
                )
            legal[player, allowed] = True

    def describe(self, key: int) -> str:
        if key not in self.states.values:
            return "a state that this copy of the scenario has not met"
        return str(self.rules.describe(self.states.values[key]))


class PointWorld(SimpleWorld):
    """One whose states are continuous. They have no keys, and need not be hashable."""

    def key(self, method: str) -> int:
        return 0

    def point(self, out: Floats) -> None:
        out[:] = self.point_of(self.state)

    def point_of(self, state: Any) -> Floats:
        rules, count = self.rules, len(self.bounds)
        given = rules.point(state)
        if not are_numbers(numbers := [given] if np.isscalar(given) else given, count):
            raise BadAnswerError(
                f"must give a point of {counted(count, 'number')}, not {brief(given)}.", "point"
            )
        if fault := fault_in(point := list(map(float, numbers)), self.bounds):  # type: ignore[arg-type]
            raise BadAnswerError(f"gave a point with {fault}.", "point")
        for player, actions in enumerate(self.shape):
            if set(rules.legal(state, player)) != set(range(actions)):
                raise BadAnswerError(f"forbids player {player} an action. {ALL_LEGAL}", "legal")
        return np.array(point)

    @cached_property
    def bounds(self) -> Sequence[Coordinate]:
        return self.rules.spec.bounds  # type: ignore[no-any-return]

    def observe(self, key: int, own: Ints, legal: Bools) -> None:
        pass

    def describe(self, key: int) -> str:
        return "a continuous state"


def is_status(value: object) -> bool:
    """Whether it is `RUNNING`, `ENDED` or `CUT`. False and True stand for the first two."""
    return isinstance(value, _STATUS_TYPES) and value in (RUNNING, ENDED, CUT)
