"""Checks that a learner or scenario keeps to its interface. A failure raises `InputError`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gametools.arrays import Array
from gametools.errors import InputError
from gametools.games.spec import ENDED, RUNNING, Spec
from gametools.jit.helpers import check_bounds_in_helpers
from gametools.learners.colearning import Colearning
from gametools.sampling import any_of
from gametools.scenarios.api import Scenario
from gametools.scenarios.simple import SimpleScenario
from gametools.settings import as_number
from gametools.simulation.catalogue import Plan, checked_spec, find
from gametools.simulation.simulate import finish
from gametools.simulation.teams.guards import start_team, start_world
from gametools.simulation.teams.policies import policy_of
from gametools.simulation.training import Training
from gametools.text.tables import Printed, TextPart
from gametools.user_errors import brief, defined_at

_SAME_SEED = (
    "gave different results for the same seed. Draw every random number from `rng`, and keep "
    "nothing that changes in a global or a class attribute."
)


@dataclass(frozen=True, repr=False)
class Conformance(Printed):
    """What was checked, and found sound."""

    name: str
    checks: tuple[str, ...]

    def printed(self) -> list[TextPart]:
        return [f"{self.name} passed:", *(f"- {check}" for check in self.checks)]


@np.errstate(under="ignore")
def check_learner(
    learner: object, scenario: object = None, *, steps: int = 200, compile: bool = False
) -> Conformance:
    """Train a learner briefly as plain Python, and check every action and policy that it gives.

    Args:
        learner: Anything that `simulate` takes.
        scenario: Where to try it. By default, on three small scenarios with chance, private
            observations and illegal actions. Any of those that it refuses is skipped.
        steps: The length of each training.
        compile: Also compile the loop, and require the same results, bit for bit.

    Returns:
        The list of checks that it passed. The first failure raises `InputError`.

    Example:
        >>> gt.check_learner("independent-q", "stag-hunt", steps=20)
        independent-q passed:
        - legal actions and policies: stag-hunt
        - the same seed gives the same bits
        - reading the policy changes nothing
    """
    scenarios: list[object] = list(_AWKWARD_SCENARIOS) if scenario is None else [scenario]
    if scenario is None and isinstance(find("learner", learner)[1], Colearning):
        scenarios = ["chase", "meet"]
    checks, refusals = [], []
    for candidate in scenarios:
        plan = Plan.of(candidate, learner, {"steps": steps})
        check_bounds_in_helpers(plan)
        label = candidate.label if isinstance(candidate, _Awkward) else plan.scenario_name
        try:
            start_team(plan.learner, plan.spec)
        except InputError as refusal:
            if refusal.__cause__:  # A crash, not a refusal.
                raise
            refusals.append(refusal)
            continue
        _check_training(plan, compile)
        checks.append(f"legal actions and policies: {label}")
    if not checks:
        raise refusals[0]
    checks += ["the same seed gives the same bits", "reading the policy changes nothing"]
    checks += ["compiled and plain runs agree"] if compile else []
    return Conformance(plan.learner_name, tuple(checks))


@np.errstate(under="ignore")
def check_scenario(scenario: object, *, steps: int = 500) -> Conformance:
    """Play a scenario with random legal actions, and check every answer that it gives.

    Args:
        scenario: Anything that `simulate` takes.
        steps: How many steps to play. They are played as plain Python.

    Returns:
        The list of checks that it passed. The first failure raises `InputError`.

    Example:
        >>> gt.check_scenario("expedition", steps=20)
        expedition passed:
        - keys, rewards, observations, legal actions and names
        ...
    """
    steps = as_number("steps", steps, int, within=(1, np.inf))
    name, found = find("scenario", scenario)
    check_bounds_in_helpers(found)
    spec, location = checked_spec(found), defined_at(found, "step")
    alone, again, first, second = (_RandomPlay(found, spec, seed) for seed in (0, 0, 0, 1))
    record = [alone.step() for _ in range(steps)]
    if record != [again.step() for _ in range(steps)]:
        raise InputError(f"{location} {_SAME_SEED}")
    for expected in record:
        second.step()
        if first.step() != expected:
            raise InputError(f"{location} shares something that changes between copies of itself.")
    checks = (
        "keys, rewards, observations, legal actions and names",
        "the spec's claims about rewards",
        "the same seed gives the same bits",
        "copies are independent",
    )
    return Conformance(name, checks)


class _RandomPlay:
    """Random play in a guarded world."""

    def __init__(self, scenario: Scenario, spec: Spec, seed: int) -> None:
        self.scenario, self.spec, self.rng = scenario, spec, np.random.default_rng(seed)
        self.steps, self.age, self.key = np.zeros(1, np.int64), 0, 0
        self.world = start_world(scenario, self.steps, guard_compiled=True, bounds=spec.bounds)
        self.point = np.zeros(len(spec.bounds or ()))
        self.observed: dict[int, object] = {}

    def step(self) -> tuple[object, ...]:
        if self.age == 0:
            self.key = self.world.reset(self.rng)
        key, rewards = self.key, np.zeros(len(self.spec.shape))
        actions = np.array([any_of(legal, self.rng) for legal in self.look()])
        self.key, status = self.world.step(actions, rewards, self.rng)
        self.check_rewards(rewards)
        if status != ENDED:
            self.look()
        self.steps[0] += 1
        self.age = (self.age + 1) % self.spec.max_steps if status == RUNNING else 0
        return self.observed[key], self.world.describe(key), self.key, status, *rewards, *self.point

    def look(self) -> Array:
        own, legal = np.full(len(self.spec.shape), self.key), self.spec.all_legal()
        self.world.observe(self.key, own, legal)
        if self.spec.bounds:
            self.world.point(self.point)  # type: ignore[attr-defined]
        observation = own.tolist(), legal.tolist()
        if self.observed.setdefault(self.key, observation) != observation:
            self.fail("observe", "gave one state different observations or legal actions.")
        return legal

    def check_rewards(self, rewards: Array) -> None:
        slack = 1e-9 * np.abs(rewards).max()
        if self.spec.zero_sum and abs(rewards.sum()) > slack:
            self.fail("step", f"gave the rewards {brief(rewards)}, but its spec says zero_sum.")
        if self.spec.shared_reward and np.ptp(rewards) > slack:
            self.fail("step", f"gave the rewards {brief(rewards)}, but says shared_reward.")

    def fail(self, method: str, problem: str) -> None:
        location = defined_at(self.scenario, method)
        raise InputError(f"At step {self.steps[0] + 1:,}, {location} {problem}")


def _check_training(plan: Plan, compile: bool) -> None:
    location, expected = defined_at(plan.learner, "act"), _results(plan)
    if not _same(expected, _results(plan)):
        raise InputError(f"{location} {_SAME_SEED}")
    if not _same(expected, _results(plan, reading=True)):
        raise InputError(f"{defined_at(plan.learner, 'policy')} changes what is learned or played.")
    if compile and not _same(expected, _results(plan, guarded=False)):
        raise InputError(f"{location} gave different results compiled and as plain Python.")


def _results(plan: Plan, *, reading: bool = False, guarded: bool = True) -> dict[str, Array]:
    """What a training played and learned. `reading` asks for the policy after every step."""
    training = Training(plan, 0, guard_compiled=guarded)
    for _ in training.advance(chunk=1 if reading else None):
        if reading:
            team, seen = training.parts.team, training.parts.seen
            policy_of(team, seen, np.arange(seen.states.size[0])[-8:])
    run = finish(training)
    # Not the team's raw tables, whose workspace may hold anything.
    played = {name: table for name, table in run.tables.items() if name.startswith("seen.")}
    return played | run.details | {"policy": run.policy, "q": run.stage_games.store.q}


def _same(first: Mapping[str, Array], second: Mapping[str, Array]) -> bool:
    return all(first[name].tobytes() == second[name].tobytes() for name in first)


class _Awkward(SimpleScenario):
    """Five states, with chance, private observations, illegal actions, cuts and ends."""

    def __init__(self, label: str, spec: Spec, shares: tuple[float, ...]) -> None:
        self.label, self.spec, self.shares = label, spec, shares

    def reset(self, rng: Generator) -> int:
        return int(rng.integers(2))

    def step(
        self, state: int, actions: tuple[int, ...], rng: Generator
    ) -> tuple[int, list[float], bool]:
        prize, ahead = (sum(actions) + state) % 4 - 1.5, state + actions[0] + int(rng.integers(2))
        return ahead % 5, [share * prize for share in self.shares], ahead == 5

    def observe(self, state: int, player: int) -> int:
        return (state + player) // 2

    def legal(self, state: int, player: int) -> Iterable[int]:
        return [a for a in range(self.spec.shape[player]) if a != (state + player) % 4]


_AWKWARD_SCENARIOS = (
    _Awkward("two rivals with unequal actions", Spec((2, 3), max_steps=6, zero_sum=True), (1, -1)),
    _Awkward("a team of two", Spec((3, 3), max_steps=6, shared_reward=True), (1, 1)),
    _Awkward("three players with unequal rewards", Spec((3, 2, 2), max_steps=6), (1, 2, -1)),
)
