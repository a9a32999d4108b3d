"""One episode of a finished run's policy, step by step."""

import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Floats, Ints
from gametools.sampling import any_of, draw
from gametools.scenarios.api import World
from gametools.scenarios.continuous import BoxWorld
from gametools.scenarios.simple import PointWorld
from gametools.simulation.play.episodes import play
from gametools.simulation.play.final_policy import FinalPolicy, final_policy
from gametools.simulation.play.matches import LONGEST_PATH, Slips
from gametools.simulation.play.points import keyed_for
from gametools.simulation.region_world import RegionWorld
from gametools.simulation.run import Run, scenario_of
from gametools.simulation.teams.guards import start_world


class PathStep(NamedTuple):
    """One step of a path."""

    key: int
    state: int | None  # None if the run never played here.
    situation: Any  # The whole state, if the scenario is a Model. A `Place`, if it is continuous.
    actions: tuple[int, ...]
    rewards: tuple[float, ...]


class Place(NamedTuple):
    """A continuous state."""

    point: list[float]  # Where an episode has ended, only a built-in scenario is asked for it.
    state: Any  # A `SimpleScenario`'s own, or else the point.

    @staticmethod
    def of(world: RegionWorld) -> "Place":
        inner = getattr(world.world, "world", world.world)  # A plain world is inside its guard.
        point = (inner.x if isinstance(inner, BoxWorld) else world.here).tolist()
        return Place(point, copy.deepcopy(inner.state) if isinstance(inner, PointWorld) else point)


class GreedyPath(NamedTuple):
    moments: list[PathStep]
    last_key: int
    last_situation: Any
    ended: bool
    world: World  # It has met every key of the path.


def greedy_path(run: Run, *, draw_below: float = 0) -> GreedyPath:
    """One episode in which the team always takes its likeliest actions, up to `LONGEST_PATH`.

    Where the likeliest choice has a chance below `draw_below`, it is drawn from the policy instead.
    """
    rng, players = np.random.default_rng(0), len(run.spec.shape)
    world = start_world(scenario_of(run), steps := np.zeros(1, np.int64), bounds=run.spec.bounds)
    path = _Path(run, steps, rng, [])
    seats = _Likeliest(final_policy(run), draw_below, rng, *np.ones((2, players)))
    world = keyed_for(seats.policy.unplayed, world, run.spec)
    no_slips = Slips.of(run.spec, np.full(1, -1), rng)
    ended = bool(play(world, path, seats, no_slips, path, 1, compiles=False).ended[0])
    return GreedyPath(path.moments, path.last_key, path.situation(world), ended, world)


@dataclass
class _Path:
    """The course of the episode, and its trace."""

    run: Run
    count: Ints  # Of the steps, for errors.
    rng: Generator
    moments: list[PathStep]
    last_key: int = 0
    discount = 1.0
    stops_at_cut = True

    @property
    def steps(self) -> int:
        return min(self.run.spec.max_steps, LONGEST_PATH)

    def begin(self, world: World, episode: int) -> int:
        return world.reset(self.rng)

    def situation(self, world: World) -> Any:
        if isinstance(world, RegionWorld):
            return Place.of(world)
        return world.situation() if hasattr(world, "situation") else None

    def share(self, episode: int, step: int, seat: int) -> float:
        return 0.0

    def step(
        self, world: World, episode: int, step: int, actions: Ints, rewards: Floats
    ) -> tuple[int, int]:
        self.count[0] = step
        self.last_key, status = world.step(actions, rewards, self.rng)
        return self.last_key, status

    def add(self, key: int, situation: int | None, actions: Ints, rewards: Floats) -> None:
        taken = tuple(actions.tolist()), tuple(rewards.tolist())
        self.moments.append(PathStep(key, self.run.state_of(key), situation, *taken))


class _Likeliest(NamedTuple):
    """In place of `Seats`."""

    policy: FinalPolicy
    draw_below: float
    rng: Generator
    shares: Floats
    chances: Floats

    def choose(self, world: World, key: int, actions: Ints) -> int:
        (policy := self.policy).look(world, key)
        if len(policy.joint):
            actions[:] = policy.actions_of[self._choice(policy.joint)]
        else:
            actions[:] = [self._choice(own) for own in policy.own]
        return 0

    def _choice(self, chances: Floats) -> int:
        if chances.max() < self.draw_below:
            return draw(chances, self.rng)
        return any_of(chances == chances.max(), self.rng)
