"""Whole episodes of final policies in the scenario itself, which need no rules.

The team may be put together from two runs. One player may *slip*: take one wrong action.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Bools, Ints
from gametools.games.spec import Spec
from gametools.jit import compiled
from gametools.jit.compile_time import worth_compiling
from gametools.sampling import any_of, below
from gametools.scenarios.api import Scenario, World
from gametools.simulation.play.episodes import Fresh, Played, Seats, Trace, play
from gametools.simulation.play.final_policy import FinalPolicy
from gametools.simulation.play.points import keyed_for
from gametools.simulation.teams.guards import start_world

WRONG = 0.05  # An action that the policy takes less often than this is a slip.
LONGEST_PATH = 10_000  # A policy may go round in circles, and `max_steps` may be billions.


@compiled
class Slips(NamedTuple):
    """At one step, a random player takes a legal action that they seldom take, if they have one."""

    steps: Ints  # (episodes,) from 0, or -1 for none
    rng: Generator
    existing: Bools  # (players, max_actions)
    legal: Bools  # Workspace.
    observed: Ints

    @staticmethod
    def of(spec: Spec, steps: Ints, rng: Generator) -> "Slips":
        observed = np.zeros(len(spec.shape), np.int64)
        return Slips(np.array(steps, np.int64), rng, spec.all_legal(), spec.all_legal(), observed)

    def apply(
        self, world: World, key: int, episode: int, step: int, seats: Seats, actions: Ints
    ) -> bool:
        if step != self.steps[episode]:
            return False
        player, has_one = below(len(actions), self.rng), False
        for action in range(self.legal.shape[1]):
            self.legal[player, action] = self.existing[player, action]
        world.observe(key, self.observed, self.legal)
        wrong = self.legal[player]
        for action in range(len(wrong)):
            wrong[action] &= seats.first.own[player, action] < WRONG
            has_one |= wrong[action]
        if has_one:
            actions[player] = any_of(wrong, self.rng)
        return has_one


class EpisodeSampler:
    """Plays episodes in its own copy of a scenario, with its own random numbers."""

    def __init__(self, scenario: Scenario, spec: Spec, seed: int = 0, *, matches: int = 1) -> None:
        """Start a world. `matches` is about how often `play` will be called, for compiling."""
        self.world = start_world(scenario, np.zeros(1, np.int64), bounds=spec.bounds)
        self.spec, self.rng, self.matches = spec, np.random.default_rng(seed), matches
        self.max_steps = min(spec.max_steps, LONGEST_PATH)

    def play(
        self,
        first: FinalPolicy,
        episodes: int,
        second: FinalPolicy | None = None,
        *,
        slip_at: Ints | None = None,
        trace: Trace | None = None,
    ) -> Played:
        """Play so many episodes. A `second` policy plays for the later half of the players."""
        slips = Slips.of(self.spec, np.full(episodes, -1) if slip_at is None else slip_at, self.rng)
        steps, self.matches = self.matches * episodes * self.max_steps, 1  # They are counted once.
        seats, trace = Seats.of(first, second), trace or Trace.of(0, len(self.spec.shape))
        world = keyed_for(first.unplayed, self.world, self.spec)
        large = worth_compiling("matches", steps, world, first, seats.second)
        course = Fresh(self.rng, self.max_steps)
        return play(world, course, seats, slips, trace, episodes, compiles=large)

    def cut_in(self, played: Played) -> int | None:
        """The step at which some of these were stopped before the scenario's own cut, if any."""
        stopped = ((played.steps == self.max_steps) & ~played.ended).any()
        return self.max_steps if stopped and self.max_steps < self.spec.max_steps else None
