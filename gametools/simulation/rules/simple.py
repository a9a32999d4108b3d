"""The rules of a `SimpleScenario`, which its `reset` and `step` give with no further method."""

import math
import pickle
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator, RandomState

from gametools.arrays import Bools, Floats, Ints
from gametools.errors import NoAnswerError
from gametools.games.policy.players import global_luck
from gametools.games.spec import RUNNING
from gametools.sampling import below
from gametools.scenarios.adapters.environment import Turn
from gametools.scenarios.keys import Keys
from gametools.scenarios.simple import SimpleScenario, SimpleWorld
from gametools.simulation.rules.branching import outcomes_of
from gametools.simulation.rules.value_range import reward_range_of
from gametools.user_errors import BadAnswerError, UserCall, brief, defined_at, is_action

START_DRAWS = 4_096  # How often a random `reset` is drawn, to stand for its starts.
_START_CHECKS = 256
_REPLAYED_EPISODES, _REPLAYED_STEPS, _LONGEST_REPLAYED = 8, 500, 500
_SCATTER = 0xDA942042E4DD58B5_9E3779B97F4A7C15

Result = tuple[int, int, list[float]]  # Of a step: the next key, the status and the rewards.
Choose = Callable[[int, Generator], Ints]  # The actions at a key.


class NoRulesError(NoAnswerError):
    """The scenario can be played, but what each step does cannot be looked up."""


class _States(Keys):
    """States that a dict cannot tell apart are no fault in an audit, but leave it with no rules."""

    def of(self, value: Hashable, method: str) -> int:
        try:
            return super().of(value, method)
        except BadAnswerError as reason:
            raise NoRulesError(f"The scenario has no rules, as its {method} {reason}") from None


class _Taken(NamedTuple):
    """A step, and what came of it."""

    key: int
    actions: Ints
    chance: int
    result: Result


class SimpleRules(SimpleWorld):
    """A `Model` whose situations are its keys, and whose outcomes of chance are seeds for `step`.

    It has no `chances`, since any whole number is such a seed. `has_drawn` says whether a step has
    been seen to draw a random number.
    """

    def __init__(self, rules: SimpleScenario, author: object) -> None:
        super().__init__(rules, author)
        self.chances: Floats = np.zeros(0)
        self.states, self.has_drawn = _States(), False
        self._reward_range = reward_range_of(rules)
        self._rng = np.random.default_rng(0)
        self._seeded = self._rng.bit_generator.state
        self._user_call = UserCall(author, "step", "In working out the rules")

    def resolve(self, actions: Ints, chance: int, rewards: Floats) -> tuple[int, int]:
        scattered = (int(chance) + 1) * _SCATTER % 2**128
        self._seeded["state"]["state"] = (scattered ^ scattered >> 64) * _SCATTER % 2**128
        self._rng.bit_generator.state = self._seeded
        with self._user_call:
            result = self._checked_step(actions, rewards, self._rng)
        self.has_drawn = self.has_drawn or self._rng.bit_generator.state != self._seeded
        return result

    def listed(self, key: int, actions: Ints, most: int) -> list[tuple[float, Result]] | None:
        """Each result of a step with its chance, if `most` calls list them."""
        rewards = np.zeros(len(actions))

        def result(rng: Generator) -> Result:
            self.enter(key)
            return *self._checked_step(actions, rewards, rng), rewards.tolist()

        return outcomes_of(result, most)

    def result(self, key: int, actions: Ints, chance: int) -> Result:
        """What a step gives with this seed."""
        rewards = np.zeros(len(actions))
        self.enter(key)
        return *self.resolve(actions, chance, rewards), rewards.tolist()

    def _checked_step(self, actions: Ints, rewards: Floats, rng: Generator) -> tuple[int, int]:
        result = self.step(actions, rewards, rng)
        paid, ends = rewards.tolist(), self._reward_range
        if not math.isfinite(sum(paid)) or (
            ends and not ends[0] <= min(paid) <= max(paid) <= ends[1]
        ):
            limit = f", with a reward_range of {ends}" * bool(ends)
            raise BadAnswerError(
                f"gave the rewards {brief(rewards)} for the actions {brief(actions)}{limit}."
            )
        return result

    def observe(self, key: int, own: Ints, legal: Bools) -> None:
        with self._user_call:
            super().observe(key, own, legal)

    def turn(self, key: int) -> Turn:
        """What the players see, which need not be hashable, and may do."""
        with self._user_call:
            return turn_in(self.rules, self.states.values[key], key)

    def situation(self) -> int:
        return self.states.of(self.state, "step")

    def enter(self, situation: int) -> int:
        self.state: Hashable = self.states.values[situation]
        return situation

    def starts(self) -> list[int]:
        """A sample of the starts."""
        rng = np.random.default_rng(0)
        with UserCall(self.author, "reset", "In working out the rules"):
            return [self.reset(rng) for _ in range(START_DRAWS)]

    def listed_starts(self, most: int) -> list[tuple[float, int]] | None:
        """Each start with its chance, if `most` calls list them."""
        others, rng = self._other_luck(), np.random.default_rng(0)
        before, found = others(), outcomes_of(self.reset, most)
        # These come last, so that a scenario which keeps its `rng` is left with a real one.
        with UserCall(self.author, "reset", "In working out the rules"):
            met = {self.reset(rng) for _ in range(_START_CHECKS)}
        # A start may vary though `rng` is unused, as by a counter or by `random.random`.
        return found if found and met <= {key for _, key in found} and others() == before else None

    @contextmanager
    def without_other_luck(self) -> Iterator[None]:
        """Refuse steps that draw from another generator, whose result may seldom show."""
        before = (others := self._other_luck())()
        yield
        if others() != before:
            raise NoRulesError("The scenario draws random numbers that are not from step's rng.")

    def _other_luck(self) -> Callable[[], object]:
        """It gives the state of the global generators, and of those that the scenario now holds."""
        step = getattr(self.rules.step, "__globals__", {})
        homes = [
            step,
            *(getattr(own, "__dict__", {}) for own in (self.rules, *type(self.rules).mro())),
        ]
        held = [
            own
            for home in homes
            for own in home.values()
            if type(own) in (Generator, RandomState, Random) and own is not self._rng
        ]
        return lambda: (global_luck(), pickle.dumps(held))

    def check_replays(self, choose: Choose | None = None) -> None:
        """Raise `NoRulesError` if a step depends on more than its state, actions and `rng`.

        Some episodes are played, by `choose` or else at random. Their steps are then taken again
        in another order, and must turn out the same.
        """
        rng = np.random.default_rng(0)
        taken: list[_Taken] = []
        episodes = 0
        while episodes < _REPLAYED_EPISODES or len(taken) < _REPLAYED_STEPS:
            taken += self._episode(choose or self._any_legal, rng)
            episodes += 1
        shuffled = [taken[place] for place in rng.permutation(len(taken))]
        with self.without_other_luck():
            for key, actions, chance, result in shuffled:
                if self.result(key, actions, chance) != result:
                    raise NoRulesError(
                        f"{defined_at(self.author, 'step')} gave two results for one step from "
                        f"{self.describe(key)}. It keeps hidden state, or draws random numbers "
                        "that are not from rng, so it has no rules."
                    )

    def _any_legal(self, key: int, rng: Generator) -> Ints:
        return np.array([own[below(len(own), rng)] for own in self.turn(key).legal])

    def _episode(self, choose: Choose, rng: Generator) -> list[_Taken]:
        spec = self.rules.spec
        taken: list[_Taken] = []
        with UserCall(self.author, "reset", "In working out the rules"):
            key, status = self.reset(rng), RUNNING
        while status == RUNNING and len(taken) < min(spec.max_steps, _LONGEST_REPLAYED):
            actions, chance = choose(key, rng), int(rng.integers(2**53))
            taken.append(_Taken(key, actions, chance, self.result(key, actions, chance)))
            key, status, _ = taken[-1].result
        return taken


def turn_in(rules: SimpleScenario, state: Any, key: int | None = None) -> Turn:
    """What the players have to go on in a state."""
    seen, legal = [], []
    for player, count in enumerate(rules.spec.shape):
        seen.append(rules.observe(state, player))
        if type(given := rules.legal(state, player)) is not range or given != range(count):
            given = list(given)
            if not given or not all(is_action(action, count) for action in given):
                raise BadAnswerError(
                    f"must list one action or more from 0 to {count - 1}, not {brief(given)}.",
                    "legal",
                )
            given = sorted(set(map(int, given)))
        legal.append(tuple(given))
    return Turn(tuple(seen), tuple(legal), key)
