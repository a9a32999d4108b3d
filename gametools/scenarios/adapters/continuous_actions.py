"""Continuous actions as a few: the policy's own, and some that a deviator may take in its place."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from gametools.errors import InputError, unknown
from gametools.games.policy.observations import observation_text
from gametools.games.spec import Spec
from gametools.scenarios.adapters.agents import AgentsScenario

OWN = "their own action"


@dataclass(frozen=True, eq=False)
class WithOtherActions:
    """It can be played by policies, and not learned. `others` is one list, or a list by name."""

    scenario: AgentsScenario
    others: Any

    def environment(self) -> Any:
        env: Any = self.scenario.environment()
        by_name = isinstance(self.others, Mapping)
        for name in self.others.keys() - env.players if by_name else ():
            raise unknown("player", name, env.players)
        for name, choices in zip(env.players, env.choices.values(), strict=True):
            if choices.is_continuous:
                choices.offer(self.others.get(name) if by_name else self.others)
        return env


def with_other_actions(scenario: Any, spec: Spec, others: Any = None) -> tuple[Any, Spec]:
    """The same two, unless some actions are continuous."""
    if not isinstance(scenario, AgentsScenario) or not scenario.has_continuous_actions:
        if others is not None:
            raise InputError("actions= is for continuous actions, and this scenario has none.")
        return scenario, spec
    scenario = WithOtherActions(scenario, others)
    names = [
        [OWN, *map(observation_text, own.sent[1:])] if own.is_continuous else known
        for own, known in zip(scenario.environment().choices.values(), spec.actions, strict=True)
    ]
    return scenario, replace(spec, actions=names)
