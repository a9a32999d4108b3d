"""An `Environment` as a world for table learners. The state is what all the players observe."""

import copy
import logging
from collections.abc import Hashable, Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Floats, Ints
from gametools.games.spec import CUT, Spec
from gametools.scenarios.adapters.environment import WAIT, Environment, Turn
from gametools.scenarios.adapters.hidden_state import HiddenStateWatch
from gametools.scenarios.adapters.source import KeyHook
from gametools.scenarios.adapters.spaces import without_mask
from gametools.scenarios.simple import SimpleScenario, SimpleWorld
from gametools.user_errors import BadAnswerError, brief

MAX_OBSERVATION_SIZE = 1_024
_KEY_ADVICE = (
    "Pass key=lambda agent, observation: ... to from_pettingzoo or from_gymnasium, to round or "
    "summarise it. Or take it as a continuous state, with the learner tbcl or the setting grid."
)

_log = logging.getLogger("gametools")


class _View(NamedTuple):
    """What one player observes. One who is away has None in its place."""

    observation: Hashable
    legal: tuple[int, ...]  # Empty while they wait for their turn.


_State = tuple[_View | None, ...]


class ObservedRules(SimpleScenario):
    """An environment as a `SimpleScenario`. The environment keeps the real state itself.

    `key(player, observation)` gives what the tables hold in place of an observation.
    """

    def __init__(self, env: Environment, spec: Spec, key: KeyHook | None = None) -> None:
        self.env, self.spec, self.key = env, spec, key

    def reset(self, rng: Generator) -> _State:
        return self._state(self.env.reset(int(rng.integers(2**31))), is_cut=False)

    def step(self, state: _State, actions: tuple[int, ...], rng: Generator) -> Any:
        turn, rewards, status = self.env.step(actions)
        return self._state(turn, is_cut=status == CUT), rewards, status

    def observe(self, state: _State, player: int) -> Hashable:
        return state[player]

    def legal(self, state: _State, player: int) -> Iterable[int]:
        if not (view := state[player]) or not view.legal:
            return WAIT
        count = len(self.env.actions[player])
        return range(count) if len(view.legal) == count else view.legal  # A range needs no check.

    def describe(self, state: _State) -> str:
        def doing(view: _View | None) -> str:
            if view is None:
                return "is away"
            return f"sees {view.observation}" if view.legal else "waits"

        return ", ".join(
            f"{name} {doing(view)}" for name, view in zip(self.env.players, state, strict=True)
        )

    def _state(self, turn: Turn, is_cut: bool) -> _State:
        views: list[_View | None] = []
        for player, (seen, legal) in enumerate(zip(turn.observations, turn.legal, strict=True)):
            if seen is None:
                seen, legal = self.env.look(player), ()
            elif not legal and is_cut:  # A last mask may be empty, since nobody will act on it.
                seen = None
            elif not legal:
                raise BadAnswerError(f"left {self.env.players[player]} no action.")
            views.append(None if seen is None else _View(self._summary(player, seen), legal))
        return tuple(views)

    def _summary(self, player: int, observation: Any) -> Hashable:
        seen = self.key(player, observation) if self.key else without_mask(observation)
        return self._hashable(self.env.players[player], seen)

    def _hashable(self, name: str, value: Any) -> Hashable:
        """The observation as nested tuples. A fractional number must have come through `key`."""
        if isinstance(value, (np.ndarray, np.generic)):
            if value.size > MAX_OBSERVATION_SIZE:
                raise BadAnswerError(
                    f"shows {name} {value.size:,} numbers, and a table key takes at most "
                    f"{MAX_OBSERVATION_SIZE:,}. {_KEY_ADVICE}"
                )
            kind, axes, value = value.dtype.kind, value.ndim, value.tolist()
            if axes and kind in "biu":
                return _nested(value, axes)
            if axes == 1 and kind == "f" and all(map(float.is_integer, value)):
                return tuple(map(int, value))
        if isinstance(value, Mapping):
            value = sorted(value.items(), key=lambda entry: str(entry[0]))
        if isinstance(value, list | tuple):
            return tuple(self._hashable(name, part) for part in value)
        if isinstance(value, float) and value.is_integer():
            return int(value)
        if not isinstance(value, Hashable) or (isinstance(value, float) and not self.key):
            raise BadAnswerError(
                f"shows {name} {brief(value)}, which cannot be a table key. {_KEY_ADVICE}"
            )
        return value


class ObservedWorld(SimpleWorld):
    """It warns, once, if the observations are evidently not Markov.

    `why_no_rules` is what to tell someone who asks for the scenario's rules.
    """

    def __init__(self, rules: ObservedRules, name: str, why_no_rules: str) -> None:
        super().__init__(rules, rules.env.author)
        self.watch, self.why_no_rules = HiddenStateWatch(name), why_no_rules

    def reset(self, rng: Generator) -> int:
        self.watch.begin(key := super().reset(rng))
        return key

    def key_at(self, env: Environment, turn: Turn) -> int:
        """The key of the `turn` at which another copy of the environment stands."""
        rules = copy.copy(self.rules)
        assert isinstance(rules, ObservedRules)
        if hasattr(rules.env, "showing"):  # It gives tables another view than it gives policies.
            env = rules.env.showing(env)
            turn = env.turn()  # type: ignore[attr-defined]
        rules.env = env
        return self.states.of(rules._state(turn, is_cut=False), "step")

    def step(self, actions: Ints, rewards: Floats, rng: Generator) -> tuple[int, int]:
        key, status = super().step(actions, rewards, rng)
        if not self.watch.finding:
            self.watch.step(actions.tolist(), rewards.tolist(), key, status)
            if self.watch.finding:
                warn_once(self.watch.finding)
        return key, status


@cache
def warn_once(finding: str) -> None:
    _log.warning("%s Each learned stage game is a mean over situations that differ.", finding)


def _nested(rows: list[Any], axes: int) -> tuple[Any, ...]:
    return tuple(rows if axes == 1 else [_nested(row, axes - 1) for row in rows])
