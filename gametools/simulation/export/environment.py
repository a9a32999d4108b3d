"""The environment that `to_pettingzoo` gives. Importing this module needs PettingZoo."""

from typing import Any

import numpy as np

from gametools.errors import InputError
from gametools.games.bounds import corners, point_text
from gametools.games.spec import CUT, ENDED, RUNNING, Spec
from gametools.sampling import any_of
from gametools.scenarios.api import Scenario
from gametools.simulation.catalogue import checked_spec
from gametools.simulation.teams.guards import start_world
from gametools.user_errors import is_action

try:
    from gymnasium import spaces
    from pettingzoo import ParallelEnv
except ModuleNotFoundError:
    raise InputError("This needs PettingZoo: pip install pettingzoo") from None

ByAgent = dict[str, Any]


class ScenarioEnv(ParallelEnv):  # type: ignore[misc]
    """An observation is {"observation": [a number for what the agent sees], "action_mask": ...}.

    If the states are continuous, the observation is the point. An action that the mask forbids is
    replaced by a random legal one, and the agent's info says so. After termination, agents keep
    their last observation.
    """

    def __init__(self, name: str, scenario: Scenario, render_mode: str | None) -> None:
        if render_mode not in (None, "ansi"):
            raise InputError(f"render_mode must be 'ansi' or None, not {render_mode!r}.")
        self.metadata = {"name": name, "render_modes": ["ansi"], "is_parallelizable": True}
        self.render_mode, spec = render_mode, checked_spec(scenario)
        self.possible_agents, self.max_cycles = list(spec.players), spec.max_steps
        self.agents: list[str] = []
        counts = dict(zip(spec.players, spec.shape, strict=True))
        self.action_spaces = {agent: spaces.Discrete(count) for agent, count in counts.items()}
        self.observation_spaces = {
            agent: spaces.Dict(observation=_space(spec), action_mask=spaces.MultiBinary(count))
            for agent, count in counts.items()
        }
        self.state_space = _space(spec)
        self._spec, self._steps = spec, np.zeros(1, np.int64)
        self._world = start_world(scenario, self._steps, bounds=spec.bounds)
        self._rng = np.random.default_rng()

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: object = None) -> tuple[ByAgent, ByAgent]:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self.agents, self._steps[0] = list(self.possible_agents), 0
        self._look(self._world.reset(self._rng))
        return self._observations(), {agent: {} for agent in self.agents}

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if not (agents := self.agents):
            raise InputError("No episode is under way. Call reset first.")
        played, rewards = np.zeros(len(agents), np.int64), np.zeros(len(agents))
        infos: ByAgent = {agent: {} for agent in agents}
        for player, (agent, count) in enumerate(zip(agents, self._spec.shape, strict=True)):
            action: Any = np.asarray(actions.get(agent))[()]
            if not is_action(action, count):
                raise InputError(f"{agent} needs an action from 0 to {count - 1}, not {action}.")
            if not self._legal[player, action]:
                action = infos[agent]["replaced_by"] = any_of(self._legal[player], self._rng)
            played[player] = action
        key, status = self._world.step(played, rewards, self._rng)
        self._steps[0] += 1
        if status == RUNNING and self._steps[0] >= self.max_cycles:
            status = CUT
        if status != ENDED:
            self._look(key)
        self.agents = agents if status == RUNNING else []
        paid = dict(zip(agents, rewards.tolist(), strict=True))
        terminated, truncated = (dict.fromkeys(agents, bool(status == end)) for end in (ENDED, CUT))
        return self._observations(), paid, terminated, truncated, infos

    def state(self) -> Any:
        """The scenario's key for all that the agents observe together, or its point."""
        if self._spec.bounds:
            return self._point.copy()
        return np.array([self._key], np.int64)

    def render(self) -> str | None:
        if self.render_mode and self._spec.bounds:
            return point_text(self._point.tolist(), self._spec.bounds)
        return self._world.describe(self._key) if self.render_mode else None

    def _look(self, key: int) -> None:
        self._key, self._own = key, np.full(len(self._spec.shape), key, np.int64)
        self._legal = self._spec.all_legal()
        self._world.observe(key, self._own, self._legal)
        if self._spec.bounds:
            self._point = np.zeros(len(self._spec.bounds))
            self._world.point(self._point)  # type: ignore[attr-defined]

    def _observations(self) -> ByAgent:
        return {
            agent: {
                "observation": self.state() if self._spec.bounds else self._own[[player]],
                "action_mask": self._legal[player, : self._spec.shape[player]].astype(np.int8),
            }
            for player, agent in enumerate(self.possible_agents)
        }


def _space(spec: Spec) -> Any:
    if spec.bounds:
        return spaces.Box(*corners(spec.bounds), dtype=np.float64)
    limits = np.iinfo(np.int64)
    return spaces.Box(limits.min, limits.max, (1,), np.int64)
