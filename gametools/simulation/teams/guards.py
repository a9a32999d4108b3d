"""Checking every answer of a team or world that is plain Python, before anything relies on it.

A `SimpleTeam` or `SimpleWorld` checks most of its user's answers itself, and hands them no array.
Other parts get new arrays at each step, which they may keep.
The methods that run at every step enter `UserCall` only once there is an error, which is quicker.
"""

import copy
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Bools, Floats, Ints
from gametools.games.bounds import Coordinate, fault_in
from gametools.games.spec import Spec
from gametools.jit import marks
from gametools.jit.native import unmark_if_edited
from gametools.learners.api import Learner
from gametools.learners.simple import SimpleLearner, SimpleTeam
from gametools.scenarios.api import Scenario, World
from gametools.scenarios.simple import SimpleWorld, is_status
from gametools.tables.experience import Experience, Step
from gametools.user_errors import BEFORE_FIRST_STEP, WHOLE_NUMBERS, BadAnswerError, UserCall, brief

_PROBABILITY_SLACK = 1e-6


def start_team(
    learner: Learner, spec: Spec, guard_compiled: bool = False, players: Sequence[int] = ()
) -> Any:
    """A new team, which is guarded if it is plain Python. Only `players` count, if given."""
    with UserCall(learner, "start", BEFORE_FIRST_STEP):
        # A copy, since a user's `start` may return the object itself.
        own = copy.deepcopy(learner)
        team: Any = own.start(spec, players) if isinstance(own, SimpleLearner) else own.start(spec)
        _require(team, "team", ("act", "update", "policy"))
        if hasattr(team, "joint_q") and not isinstance(team, tuple):
            raise BadAnswerError(
                "returned a team with a joint_q, which grows only in a NamedTuple."
            )
    unmark_if_edited(team)
    return GuardedTeam(team) if guard_compiled or type(team) not in marks.classes else team


def start_world(
    scenario: Scenario,
    steps: Ints,
    guard_compiled: bool = False,
    bounds: Sequence[Coordinate] | None = None,
) -> World:
    """A new world, which is guarded if it is plain Python. `steps` counts those of the run.

    With `bounds`, it must have points, and a guard holds it to them.
    """
    with UserCall(scenario, "start", BEFORE_FIRST_STEP):
        world = copy.deepcopy(scenario).start()
        _require(world, "world", ("reset", "step", "point") if bounds else ("reset", "step"))
    unmark_if_edited(world)
    if guard_compiled or type(world) not in marks.classes:
        return GuardedWorld(world, steps, bounds)
    return world


class GuardedTeam(NamedTuple):
    """A tuple, so that the tables in a team that is one still grow."""

    team: Any

    def __getattr__(self, name: str) -> Any:
        if name in ("joint_q", "details", "counters"):
            return getattr(self.team, name)
        if name == "joint_policy" and hasattr(self.team, name):
            return self._joint_policy
        raise AttributeError(name)

    def act(self, seen: Experience, state: int, actions: Ints, rng: Generator) -> None:
        try:
            if type(self.team) is SimpleTeam:
                self.team.act(seen, state, actions, rng)
            else:
                self.team.act(seen, state, chosen := np.full_like(actions, -1), rng)
                _check_actions(chosen, seen.legal[state])
                actions[:] = chosen
        except Exception:
            with _user_call(self.team, "act", seen.steps[0] + 1):
                raise

    def update(self, seen: Experience, step: Step, rng: Generator) -> None:
        try:
            if type(self.team) is not SimpleTeam:
                step = with_new_arrays(step)
            self.team.update(seen, step, rng)
        except Exception:
            with _user_call(self.team, "update", seen.steps[0]):
                raise

    def policy(self, seen: Experience, state: int, out: Floats) -> None:
        try:
            self.team.policy(seen, state, out)
            if type(self.team) is not SimpleTeam:
                for player, own in enumerate(out):
                    _check_distribution(own, seen.legal[state, player], f"player {player}")
        except Exception:
            with _user_call(self.team, "policy", seen.steps[0]):
                raise

    def _joint_policy(self, seen: Experience, state: int, out: Floats) -> None:
        with _user_call(self.team, "joint_policy", seen.steps[0]):
            self.team.joint_policy(seen, state, out)
            legal = seen.legal[state, np.arange(len(seen.action_counts)), seen.actions_of]
            _check_distribution(out, legal.all(axis=1), "the team")


class GuardedWorld:
    """It also stands in for `observe` and `describe`, which a plain world may leave out."""

    def __init__(self, world: Any, steps: Ints, bounds: Sequence[Coordinate] | None = None) -> None:
        self.world, self.steps, self.bounds = world, steps, bounds

    def __getattr__(self, name: str) -> Any:
        if name in ("chances", "resolve", "situation", "enter", "starts"):
            return getattr(self.world, name)
        raise AttributeError(name)

    def reset(self, rng: Generator) -> int:
        try:
            return _checked_key(self.world.reset(rng))
        except Exception:
            with _user_call(self.world, "reset", self.steps[0] + 1):
                raise

    def step(self, actions: Ints, rewards: Floats, rng: Generator) -> tuple[int, int]:
        try:
            if isinstance(self.world, SimpleWorld):
                answer = self.world.step(actions, rewards, rng)
            else:
                paid = np.full_like(rewards, np.nan)
                answer = _checked_answer(self.world.step(actions.copy(), paid, rng))
                rewards[:] = paid
            if not all(map(math.isfinite, rewards.tolist())):
                raise BadAnswerError(
                    f"gave the rewards {brief(rewards)} for the actions {brief(actions)}. "
                    "Every player needs a finite one."
                )
            return answer
        except Exception:
            with _user_call(self.world, "step", self.steps[0] + 1):
                raise

    def point(self, out: Floats) -> None:
        try:
            self.world.point(given := np.full_like(out, np.nan))
            if self.bounds and (fault := fault_in(given.tolist(), self.bounds)):
                raise BadAnswerError(f"gave a point with {fault}.")
            out[:] = given
        except Exception:
            with _user_call(self.world, "point", self.steps[0] + 1):
                raise

    def observe(self, key: int, own: Ints, legal: Bools) -> None:
        if not hasattr(self.world, "observe"):
            return
        with _user_call(self.world, "observe", int(self.steps[0]) + 1):
            if isinstance(self.world, SimpleWorld):
                self.world.observe(key, own, legal)
                return
            exists = legal.copy()
            self.world.observe(key, own, legal)
            legal &= exists
            if not (can_act := legal.any(axis=1)).all():
                raise BadAnswerError(
                    f"left player {can_act.argmin()} no action in {self.describe(key)}."
                )

    def describe(self, key: int) -> str:
        if not hasattr(self.world, "describe"):
            return f"state {key}"
        with UserCall(_author(self.world), "describe", "In naming a state"):
            return str(self.world.describe(key))


def with_new_arrays(step: Step) -> Step:
    return step._replace(actions=step.actions.copy(), rewards=step.rewards.copy())


def _author(part: object) -> object:
    """An adapter names the user's object behind it."""
    return getattr(part, "author", part)


def _user_call(part: object, method: str, step: int) -> UserCall:
    return UserCall(_author(part), method, f"At step {step:,}")


def _require(part: object, kind: str, methods: tuple[str, ...]) -> None:
    if missing := [name for name in methods if not callable(getattr(part, name, None))]:
        raise BadAnswerError(
            f"returned {brief(part)}, which is no {kind}: it lacks {', '.join(missing)}."
        )


def _check_actions(actions: Ints, legal: Bools) -> None:
    for player, action in enumerate(actions.tolist()):
        if not (0 <= action < legal.shape[1] and legal[player, action]):
            chosen = "no action" if action == -1 else action
            raise BadAnswerError(
                f"wrote {chosen} for player {player}, "
                f"whose legal actions are {brief(legal[player].nonzero()[0])}."
            )


def _checked_answer(answer: Any) -> tuple[int, int]:
    if not (isinstance(answer, tuple) and len(answer) == 2 and is_status(answer[1])):
        raise BadAnswerError(f"must return a key, and RUNNING, ENDED or CUT; not {brief(answer)}.")
    return _checked_key(answer[0]), int(answer[1])


def _checked_key(key: object) -> int:
    if not isinstance(key, WHOLE_NUMBERS) or not -(2**63) <= int(key) < 2**63:
        raise BadAnswerError(
            f"returned the key {brief(key)}, which is not a 64-bit integer. "
            "A SimpleScenario takes any hashable state."
        )
    return int(key)


def _check_distribution(chances: Floats, legal: Bools, owner: str) -> None:
    sums_to_one = abs(chances.sum() - 1) <= _PROBABILITY_SLACK
    if not sums_to_one or chances.min() < -_PROBABILITY_SLACK or chances[~legal].any():
        raise BadAnswerError(
            f"gave {owner} the probabilities {brief(chances)}. They must sum to one "
            f"over the legal actions {brief(legal.nonzero()[0])}."
        )
