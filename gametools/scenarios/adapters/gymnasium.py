"""A Gymnasium environment with a tuple of action spaces, one for each agent, as a scenario.

That is the convention of level-based foraging and of the robot warehouse.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from gametools.errors import InputError
from gametools.scenarios.adapters.agents import AgentsEnvironment, AgentsScenario, ByAgent
from gametools.scenarios.adapters.environment import Turn
from gametools.scenarios.adapters.source import KeyHook, Source, library
from gametools.scenarios.adapters.spaces import Choices
from gametools.user_errors import BadAnswerError, brief


@dataclass(frozen=True)
class Gymnasium(AgentsScenario):
    """A Gymnasium environment with several agents. Build it with `from_gymnasium`."""

    def adapted(self, env: Any) -> AgentsEnvironment:
        if (spaces := getattr(env, "action_space", None)) is None or callable(spaces):
            raise InputError(f"{brief(env)} is not a Gymnasium environment with an action_space.")
        if not isinstance(spaces, Sequence):
            raise InputError(
                f"The action_space is {spaces}, and must be a Tuple with a space for each agent."
            )
        return Tupled(env, {f"agent_{number}": own for number, own in enumerate(spaces)})

    def observation_spaces(self, env: AgentsEnvironment) -> Sequence[Any]:
        return env.env.observation_space  # type: ignore[no-any-return]


def from_gymnasium(
    env: Any, key: KeyHook | None = None, *, bounds: Any = None, **options: Any
) -> Gymnasium:
    """A Gymnasium environment with a tuple of discrete action spaces, as a scenario.

    Args:
        env: A function that makes the environment, an id for `gymnasium.make`, or an environment.
            Each run gets a copy. Its agents are named "agent_0", "agent_1" and so on.
        key: A function `key(agent, observation)`, whose result the tables hold in place of the
            observation. Use it to round or summarise observations that are large or fractional.
        bounds: For continuous states: `(low, high)` wherever the observation spaces have no limit,
            or a list of those with one for each number observed. See docs/continuous.md.
        options: Keyword arguments for making the environment.

    Returns:
        A scenario. Its settings include `discount` and `max_steps`.

    Example:
        >>> scenario = gt.from_gymnasium("lbforaging:Foraging-5x5-2p-1f-v3")
        >>> gt.simulate(scenario, "independent-q", steps=50).spec.shape
        (6, 6)
    """
    origin = partial(_registered, env) if isinstance(env, str) else env
    return Gymnasium(Source.of(origin, key), options, bounds=bounds)


class Tupled(AgentsEnvironment):
    """A reward, termination or truncation may be one for all, or one for each agent."""

    def begin(self, seed: int) -> Turn:
        observations, info = _parts(self.env.reset(seed=seed), "observations, info")
        self.present = self.agents
        return self.turn(self.present, self._each(observations, "observation"), self._infos(info))

    def step(self, actions: Sequence[int]) -> tuple[Turn, Sequence[float], int]:
        chosen = tuple(map(Choices.value, self.choices.values(), actions))
        observations, rewards, terminated, truncated, info = _parts(
            self.env.step(chosen), "observations, rewards, terminated, truncated, info"
        )
        answer = (
            self._each(observations, "observation"),
            self._each_or_all(rewards, "reward"),
            self._each_or_all(terminated, "termination"),
            self._each_or_all(truncated, "truncation"),
            self._infos(info),
        )
        return self.joint_step(self.present, answer)

    def _each(self, values: Any, what: str) -> ByAgent:
        if not _is_list(values) or len(values) != len(self.agents):
            raise BadAnswerError(
                f"must give one {what} for each of {len(self.agents)} agents, not {brief(values)}."
            )
        return dict(zip(self.agents, values, strict=True))

    def _each_or_all(self, values: Any, what: str) -> ByAgent:
        return self._each(values, what) if _is_list(values) else dict.fromkeys(self.agents, values)

    def _infos(self, info: Any) -> ByAgent:
        if _is_list(info):
            return self._each(info, "info")
        if not isinstance(info, Mapping) or info.get("action_mask") is None:
            return {}
        masks = self._each(info["action_mask"], "action mask")
        return {agent: {"action_mask": mask} for agent, mask in masks.items()}


def _registered(entry: str, /, **options: Any) -> Any:
    """Gymnasium's checker is for one agent, and would warn of a list of rewards."""
    return library("gymnasium", "gymnasium").make(entry, disable_env_checker=True, **options)


def _parts(answer: Any, names: str) -> tuple[Any, ...]:
    if not isinstance(answer, tuple) or len(answer) != names.count(",") + 1:
        raise BadAnswerError(f"must return ({names}), not {brief(answer)}.")
    return answer


def _is_list(value: Any) -> bool:
    return isinstance(value, (list, tuple)) or (isinstance(value, np.ndarray) and value.ndim > 0)
