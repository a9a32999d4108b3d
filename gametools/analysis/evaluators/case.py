"""A policy in a scenario: what every function that judges one makes of its arguments."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gametools.errors import InputError
from gametools.games.markov import MarkovGame
from gametools.games.policy import for_each_player, with_rows
from gametools.games.policy.players import Player, Values
from gametools.games.spec import Spec
from gametools.games.stage_games import StageGames
from gametools.progress import Show
from gametools.scenarios.adapters.continuous_actions import with_other_actions
from gametools.settings import as_number, configure, setting_fields, settings_of
from gametools.simulation.catalogue import find, spec_of_any_size, with_points
from gametools.simulation.ground_truth import given_model, state_limit
from gametools.simulation.play.final_policy import final_policy
from gametools.simulation.play.team import Team, team_of
from gametools.simulation.run import Run, scenario_of


@dataclass(frozen=True)
class Effort:
    """How a policy is to be judged. docs/verdicts.md gives the defaults."""

    max_states: int | None = None
    budget: int | None = None  # Steps.
    seed: int = 0
    use_rules: bool = True
    progress: bool | Show | None = True
    players: tuple[int, ...] | None = None  # Those to search for, if not all.
    responses: Mapping[int, Player] = field(default_factory=dict)  # The user's own.
    states: int | None = None  # How many to examine.

    def __post_init__(self) -> None:
        state_limit(1, self.max_states)
        object.__setattr__(self, "seed", as_number("seed", self.seed, int, within=(0, math.inf)))
        if self.states is not None:
            object.__setattr__(self, "states", as_number("states", self.states, int, (0, 100_000)))
        if self.budget is not None:
            budget = as_number("budget, in steps,", self.budget, int, within=(1_000, math.inf))
            object.__setattr__(self, "budget", budget)


@dataclass(frozen=True, eq=False)
class Case:
    """A team in a scenario.

    Attributes:
        scenario: None for a loaded run that lacks it.
        horizon: The cut that the user asked to be counted.
        beliefs: Each player's own values, where those were given.
        pooled: If given, each player is paid this multiple of the sum of all rewards.
    """

    name: str
    scenario: Any
    spec: Spec
    team: Team
    horizon: int | None = None
    beliefs: Sequence[Values | None] = ()
    pooled: float | None = None

    @property
    def run(self) -> Run | None:
        return self.team.run


def case_of(
    subject: object,
    policy: Any = None,
    settings: Mapping[str, Any] | None = None,
    *,
    values: Any = None,
    actions: Any = None,
) -> Case:
    """From a run alone, or from a scenario with its `settings` and a policy in any form."""
    settings = {key.replace("-", "_"): value for key, value in (settings or {}).items()}
    if isinstance(subject, StageGames):
        raise InputError("A table holds no model. Give a run, or a scenario and a policy.")
    if isinstance(subject, Run):
        if policy is not None:
            raise InputError("A run has its own policy. For another, pass run.scenario.")
        if not settings and values is None:
            team = Team(keyed=final_policy(subject), run=subject)
            return Case(subject.scenario_name, subject.scenario, subject.spec, team)
        subject, policy = scenario_of(subject), subject
    elif isinstance(policy, Run) and isinstance(subject, MarkovGame):
        subject = policy.scenario if given_model(policy.scenario) == subject else subject
    name, scenario, spec = configured(subject, settings)
    if policy is None and values is None:
        raise InputError("Give a scenario and a policy, or a run alone.")
    if isinstance(policy, Run) and policy.regions:
        given = with_points(scenario, policy.settings["scenario"].get("bounds"))
        _, scenario, spec = configured(given, settings)
    if isinstance(policy, Run):
        check_run("The run", policy, subject, scenario, settings)
    scenario, spec = with_other_actions(scenario, spec, actions)
    model, beliefs = given_model(scenario), []
    for player, own in enumerate(for_each_player(values, spec.players, "values")):
        own = (
            with_rows(np.asarray(own, float) if _is_row(own) else own, model, player)
            if model
            else own
        )
        beliefs.append(
            None if own is None else Values(own, spec.players[player], spec.shape[player])
        )
    team = team_of(policy, scenario, spec, values=beliefs)
    horizon = (
        as_number("max_steps", settings["max_steps"], int) if "max_steps" in settings else None
    )
    return Case(name, scenario, spec, team, horizon, beliefs)


def configured(subject: object, settings: Mapping[str, Any]) -> tuple[str, Any, Spec]:
    """A scenario's name, object and spec. Any scenario takes `discount` and `max_steps`."""
    name, scenario = find("scenario", subject)
    of_spec = {"discount", "max_steps"} & set(settings) - set(setting_fields(scenario))
    scenario = configure(
        scenario, {key: own for key, own in settings.items() if key not in of_spec}
    )
    return (
        name,
        scenario,
        replace(spec_of_any_size(scenario), **{key: settings[key] for key in of_spec}),
    )


def check_run(
    label: str, run: Run, subject: object, scenario: Any, settings: Mapping[str, Any]
) -> None:
    """Refuse a run that learned another game, unless the caller evidently chose that."""
    if (
        not isinstance(subject, MarkovGame)
        and run.spec.actions != spec_of_any_size(scenario).actions
    ):
        raise InputError(
            f"{label} learned {run.scenario_name}, whose actions are not this scenario's."
        )
    if isinstance(subject, str) and subject == run.scenario_name:
        for setting, default in settings_of(scenario).items():
            value = run.settings["scenario"].get(setting, default)
            if (
                setting not in settings
                and isinstance(default, str | int | float | None)
                and default != value
            ):
                raise InputError(
                    f"{label} learned with {setting}={value!r}, and the default is {default!r}. "
                    f"Pass {setting}= to say which to play."
                )


def _is_row(given: Any) -> bool:
    return isinstance(given, list | tuple | np.ndarray) and all(map(np.isscalar, given))
