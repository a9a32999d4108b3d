"""Observations as continuous states: the point is every agent's numbers, end to end."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from gametools.arrays import Floats
from gametools.errors import InputError
from gametools.games.bounds import Coordinate, checked_bounds
from gametools.games.spec import ENDED, RUNNING, Spec
from gametools.scenarios.adapters.environment import Environment, Turn
from gametools.scenarios.adapters.source import KeyHook
from gametools.scenarios.adapters.spaces import has_mask, without_mask
from gametools.scenarios.simple import ALL_LEGAL, SimpleScenario
from gametools.user_errors import BadAnswerError, are_numbers

OWN_BOUNDS = "spaces"  # In place of bounds: those of the observation spaces.
_NO_LIMIT = 1e30  # Environments often write the largest float for infinity.


class PointRules(SimpleScenario):
    """An environment as a `SimpleScenario` whose state is its point.

    `views` are the agents' observation spaces, or else a key that gives each one's numbers.
    """

    def __init__(self, env: Environment, spec: Spec, views: Sequence[Any] | KeyHook) -> None:
        self.env, self.spec = env, spec
        self.views = views if callable(views) else list(map(_without_mask, views))

    def reset(self, rng: Generator) -> Floats:
        return self.state_at(self.env.reset(int(rng.integers(2**31))))

    def step(self, state: Floats, actions: tuple[int, ...], rng: Generator) -> Any:
        turn, rewards, status = self.env.step(actions)
        if status == ENDED or (status != RUNNING and any(own is None for own in turn.observations)):
            return state, rewards, status
        return self.state_at(turn, is_played=status == RUNNING), rewards, status

    def state_at(self, turn: Turn, is_played: bool = True) -> Floats:
        from gymnasium.spaces import flatten

        parts = []
        for player, (seen, legal) in enumerate(zip(turn.observations, turn.legal, strict=True)):
            if is_played and (seen is None or len(legal) < len(self.env.actions[player])):
                fault = "no turn" if seen is None else "an action mask"
                raise BadAnswerError(f"gave {self.env.players[player]} {fault}. {ALL_LEGAL}")
            if callable(self.views):
                parts.append(np.ravel(self.views(player, seen)))
            else:
                parts.append(flatten(self.views[player], without_mask(seen)))
        return np.concatenate(parts, dtype=float)


def hashable_bounds(given: Any) -> Any:
    """The setting `bounds`: None, `OWN_BOUNDS`, one (low, high), or one for each coordinate."""
    if given is None or (isinstance(given, str) and given == OWN_BOUNDS):
        return given
    if are_numbers(given, 2):
        return checked_bounds({"the observations": given})[0][1:]
    return tuple(map(tuple, checked_bounds(given)))


def bounds_of(
    players: Sequence[str], spaces: Sequence[Any] | None, given: Any
) -> Sequence[Coordinate]:
    """Those of the point, from the setting and the `spaces`, which are None if there is a key."""
    from gymnasium.spaces import flatten_space

    is_listed = given != OWN_BOUNDS and not are_numbers(given, 2)
    if spaces is None:
        if not is_listed:
            raise InputError("With a key, bounds must list (low, high) for each number it gives.")
        return checked_bounds(given)
    try:
        boxes: list[Any] = [flatten_space(_without_mask(space)) for space in spaces]
        ends = [np.column_stack([box.low, box.high]).astype(float).tolist() for box in boxes]
        own = [
            (f"{player}[{place}]", low, high)
            for player, pairs in zip(players, ends, strict=True)
            for place, (low, high) in enumerate(pairs)
        ]
    except (AttributeError, NotImplementedError, TypeError, ValueError):
        raise InputError(
            f"Continuous states need a space of fixed size for each agent, not {spaces!r:.80}."
        ) from None
    if is_listed:
        if len(given) != len(own):
            raise InputError(f"bounds has {len(given)} pairs, for {len(own)} observed numbers.")
        return checked_bounds(given)
    return checked_bounds([_limited(*one, given) for one in own])


def _limited(name: str, low: float, high: float, given: Any) -> tuple[str, float, float]:
    if low == high:  # It never changes, so it is never split.
        return name, low, low + 1
    if max(-low, high) < _NO_LIMIT:
        return name, low, high
    if given == OWN_BOUNDS:
        raise InputError(
            f"The observation {name} has no limit. Give the setting bounds=(low, high), which is "
            "used wherever there is none."
        )
    return name, low if -low < _NO_LIMIT else given[0], high if high < _NO_LIMIT else given[1]


def _without_mask(space: Any) -> Any:
    """The space of what `without_mask` leaves."""
    from gymnasium.spaces import Dict

    if not isinstance(space, Dict) or not has_mask(space.spaces):
        return space
    return Dict(rest) if isinstance(rest := without_mask(space.spaces), dict) else rest
