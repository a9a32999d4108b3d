"""Any scenario as an `Environment`, which shows its own observations and keeps no tables."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from gametools.games.spec import Spec
from gametools.scenarios.adapters.environment import Environment, Turn
from gametools.scenarios.adapters.openspiel import OpenSpiel
from gametools.scenarios.adapters.world import ObservedWorld
from gametools.scenarios.api import World
from gametools.scenarios.simple import PointWorld, SimpleScenario
from gametools.simulation.ground_truth import given_model
from gametools.simulation.rules.simple import SimpleRules, turn_in
from gametools.simulation.teams.guards import start_world
from gametools.user_errors import BadAnswerError, brief


def environment_of(scenario: Any, spec: Spec, *, keyed: bool = False) -> Environment:
    """A new copy of the scenario's environment.

    If `keyed`, each turn also has the key by which a run knows it, and the environment has a
    `world` that has met those keys.
    """
    if isinstance(scenario, SimpleScenario):
        return SimpleEnvironment(scenario, spec, keyed)
    if spec.bounds and not hasattr(scenario, "environment"):
        return PointEnvironment(scenario, spec)
    if not hasattr(scenario, "environment") or (keyed and given_model(scenario)):
        return WorldEnvironment(scenario, spec)
    environment: Environment = scenario.environment()
    return _Keyed(environment, scenario.start()) if keyed else environment  # type: ignore[return-value]


def turns_of(scenario: Any, spec: Spec, world: World | None) -> Callable[[int], Turn]:
    """What the players have to go on at any key that this `world` of the scenario has met."""
    if isinstance(world, SimpleRules):
        return world.turn
    env = WorldEnvironment(scenario, spec)
    env.world = world or env.world
    return env.turn


class _Keyed:
    """Another library's environment, whose turns get the keys of the scenario's own world."""

    def __init__(self, env: Environment, world: ObservedWorld | PointWorld) -> None:
        self.env, self.world = env, world
        self.players, self.actions, self.author = env.players, env.actions, env.author

    def reset(self, seed: int) -> Turn:
        return self._with_key(self.env.reset(seed))

    def step(self, actions: Sequence[int]) -> tuple[Turn, Sequence[float], int]:
        turn, rewards, status = self.env.step(actions)
        return turn if status else self._with_key(turn), rewards, status

    def at(self, state: Any) -> Turn:
        return self._with_key(self.env.at(state))  # type: ignore[attr-defined]

    def reseed(self, seed: int) -> None:
        self.env.reseed(seed)

    def copy(self) -> "_Keyed":
        return _Keyed(self.env.copy(), self.world)

    def _with_key(self, turn: Turn) -> Turn:
        if isinstance(self.world, PointWorld):
            rules: Any = self.world.rules
            return turn._replace(point=self.world.point_of(rules.state_at(turn)))
        return turn._replace(key=self.world.key_at(self.env, turn))


class _OwnEnvironment:
    """What this package's two kinds of scenario share: their luck comes from one generator."""

    def __init__(self, author: object, spec: Spec) -> None:
        self.author, self.spec, self.rng = author, spec, np.random.default_rng(0)
        self.players: Sequence[str] = spec.players
        self.actions: Sequence[Sequence[Any]] = [range(count) for count in spec.shape]

    def look(self, player: int) -> Any:
        return None

    def reseed(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.reseed(0)
        twin.rng.bit_generator.state = self.rng.bit_generator.state
        return twin


class SimpleEnvironment(_OwnEnvironment):
    """Players see what `observe` returns."""

    def __init__(self, scenario: SimpleScenario, spec: Spec, keyed: bool) -> None:
        self.rules = copy.deepcopy(scenario)
        super().__init__(self.rules, spec)
        self.state: Any = None
        self.world = self.rules.start() if keyed else None

    def reset(self, seed: int) -> Turn:
        self.reseed(seed)
        self.state = self.rules.reset(self.rng)
        return self.turn(self.state)

    def step(self, actions: Sequence[int]) -> tuple[Turn, Sequence[float], int]:
        answer = self.rules.step(self.state, tuple(actions), self.rng)
        if not isinstance(answer, tuple) or len(answer) != 3:
            raise BadAnswerError(f"must return (next state, rewards, ended), not {brief(answer)}.")
        self.state, rewards, status = answer
        return Turn((), ()) if status else self.turn(self.state), rewards, status

    def turn(self, state: Any) -> Turn:
        """What the players have to go on in a state."""
        if isinstance(self.world, PointWorld):
            return turn_in(self.rules, state)._replace(point=self.world.point_of(state))
        return turn_in(
            self.rules, state, self.world.states.of(state, "step") if self.world else None
        )


class WorldEnvironment(_OwnEnvironment):
    """Players see the integer that the world's `observe` writes for each, or OpenSpiel's own."""

    def __init__(self, scenario: Any, spec: Spec) -> None:
        self.world = start_world(scenario, np.zeros(1, np.int64), bounds=spec.bounds)
        super().__init__(scenario, spec)
        self._turns: dict[int, Turn] = {}
        self._shown = scenario.turn if isinstance(scenario, OpenSpiel) else None

    def reset(self, seed: int) -> Turn:
        self.reseed(seed)
        return self.turn(int(self.world.reset(self.rng)))

    def step(self, actions: Sequence[int]) -> tuple[Turn, Sequence[float], int]:
        rewards = np.zeros(len(actions))
        key, status = self.world.step(np.array(actions, np.int64), rewards, self.rng)
        return Turn((), ()) if status else self.turn(int(key)), rewards.tolist(), status

    def turn(self, key: int) -> Turn:
        """What the players have to go on at a key that the world itself gave."""
        if key not in self._turns:
            own, masks = np.full(len(self.players), key, np.int64), self.spec.all_legal()
            self.world.observe(key, own, masks)
            legal = tuple(tuple(np.flatnonzero(mask).tolist()) for mask in masks)
            turn = self._shown(key) if self._shown else Turn(tuple(own.tolist()), legal)
            self._turns[key] = turn._replace(legal=legal, key=key)
        return self._turns[key]

    def copy(self) -> Self:
        twin, parts = super().copy(), self.world if isinstance(self.world, tuple) else ()
        tables = [part for part in parts if isinstance(part, np.ndarray)]
        shared = {id(table): table for table in tables if not table.flags.writeable}
        twin.world = copy.deepcopy(self.world, shared)
        return twin


class PointEnvironment(WorldEnvironment):
    """Every player sees the point, as an array."""

    def turn(self, key: int) -> Turn:
        world: Any = self.world
        world.point(point := np.zeros(len(self.spec.bounds)))
        legal = tuple(map(tuple, self.actions))
        return Turn(tuple(point.copy() for _ in legal), legal, point=point)
