"""What PettingZoo's and Gymnasium's environments share: agents with action spaces, in wrappers."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from gametools.games.spec import CUT, ENDED, RUNNING, Spec
from gametools.jit.fingerprints import fingerprint
from gametools.scenarios.adapters.environment import WAIT, Environment, Turn
from gametools.scenarios.adapters.points import PointRules, bounds_of, hashable_bounds
from gametools.scenarios.adapters.source import Options, Source, copy_in_play, reseed_generators
from gametools.scenarios.adapters.spaces import Choices
from gametools.scenarios.adapters.world import ObservedRules, ObservedWorld
from gametools.scenarios.simple import PointWorld
from gametools.settings import Settings, setting
from gametools.user_errors import BadAnswerError, UserCall, brief

ByAgent = Mapping[Any, Any]


class AgentsEnvironment(ABC):
    """An `Environment` around `env`, whose agents have these action spaces."""

    players: Sequence[str]
    actions: Sequence[Sequence[Any]]

    def __init__(self, env: Any, spaces: ByAgent) -> None:
        self.env, self.author = env, getattr(env, "unwrapped", env)
        self.choices = {agent: Choices(agent, space) for agent, space in spaces.items()}
        self.agents = list(spaces)
        self.players = list(map(str, spaces))
        self.actions = [own.sent for own in self.choices.values()]
        self.remake: Callable[[], Any] | None = None  # If set, it makes each episode's `env`.
        self.present: Sequence[Any] = ()  # The agents who are in the episode.
        self.waiting: ByAgent = {}  # What those see who are in it, but have no action.

    def reset(self, seed: int) -> Turn:
        if self.remake:
            self.env = self.remake()
        return self.begin(seed)

    @abstractmethod
    def begin(self, seed: int) -> Turn: ...

    @abstractmethod
    def step(self, actions: Sequence[int]) -> tuple[Turn, Sequence[float], int]: ...

    def look(self, player: int) -> Any:
        return self.waiting.get(self.agents[player])

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.env = copy_in_play(self.env)
        return twin

    def reseed(self, seed: int) -> None:
        reseed_generators(self.env, seed)

    def turn(self, acting: Sequence[Any], observations: ByAgent, infos: ByAgent) -> Turn:
        """An agent whose mask is empty waits, as long as another can act."""
        seen, legal = [], []
        for agent, choices in self.choices.items():
            own = observations.get(agent) if agent in acting else None
            if own is None and agent in acting:
                raise BadAnswerError(f"gave {agent} no observation.")
            seen.append(kept(own))
            legal.append(WAIT if own is None else choices.legal(own, infos.get(agent, {})))
        waiting = {}
        if not all(legal) and any(legal[self.agents.index(agent)] for agent in acting):
            for player in [k for k, own in enumerate(legal) if not own]:
                waiting[self.agents[player]] = seen[player]
                seen[player], legal[player] = None, WAIT
        self.waiting = waiting
        return Turn(tuple(seen), tuple(legal))

    def joint_step(
        self, listed: Sequence[Any], answer: Sequence[ByAgent]
    ) -> tuple[Turn, Sequence[float], int]:
        """What came of a step in which all who were present acted.

        Args:
            listed: The agents who have not left before this step, as far as is known.
            answer: The observations, rewards, terminations, truncations and infos.
        """
        observations, rewards, terminated, truncated, infos = answer
        played = self.present
        self.present = [one for one in listed if not (terminated.get(one) or truncated.get(one))]
        paid = [
            rewards.get(agent, 0.0) if agent in played or agent in self.present else 0.0
            for agent in self.agents
        ]
        if self.present:
            return self.turn(self.present, observations, infos), paid, RUNNING
        cut = [one for one in played if truncated.get(one) and not terminated.get(one)]
        cut = [one for one in cut if one in observations]
        return self.turn(cut, observations, infos), paid, CUT if cut else ENDED


@dataclass(frozen=True)
class AgentsScenario(Settings, ABC):
    """A scenario that plays environments from a `Source`."""

    source: Source
    options: Any = setting("{}", "Keyword arguments for the environment")  # noqa: RUF009
    discount: float = setting(0.99, "Discount factor", within=(0, 1))
    max_steps: int = setting(1_000, "Episodes are cut here", within=(1, 10**9))
    bounds: Any = setting(None, "For continuous states: (low, high) where the spaces have none")  # noqa: RUF009

    def __post_init__(self) -> None:
        object.__setattr__(self, "options", Options.of(self.options))
        super().__post_init__()
        object.__setattr__(self, "bounds", hashable_bounds(self.bounds))

    @abstractmethod
    def adapted(self, env: Any) -> AgentsEnvironment:
        """Raises `InputError` if `env` is not of this library's kind."""

    @abstractmethod
    def observation_spaces(self, env: AgentsEnvironment) -> Sequence[Any]:
        """One for each agent."""

    @cached_property
    def name(self) -> str:
        env = self._fresh().env
        registered = getattr(getattr(env, "spec", None), "id", None)
        own = type(getattr(env, "unwrapped", env)).__name__
        return str(getattr(env, "metadata", {}).get("name") or registered or own)

    @cached_property
    def spec(self) -> Spec:
        env, bounds = self._fresh(), None
        if self.bounds is not None:
            spaces = None if self.source.key else self.observation_spaces(env)
            bounds = bounds_of(env.players, spaces, self.bounds)
        return Spec(
            actions=[list(map(brief, own)) for own in env.actions],
            players=env.players,
            discount=self.discount,
            max_steps=self.max_steps,
            bounds=bounds,
        )

    @cached_property
    def has_continuous_actions(self) -> bool:
        return any(own.is_continuous for own in self._fresh().choices.values())

    def start(self) -> ObservedWorld | PointWorld:
        env, key = self._fresh(), self.source.key
        for choices in env.choices.values():
            if choices.is_continuous:
                raise choices.refusal()
        by_number = key and (lambda player, observation: key(env.agents[player], observation))
        if self.bounds is not None:
            views = by_number or self.observation_spaces(env)
            return PointWorld(PointRules(env, self.spec, views), env.author)
        rules = ObservedRules(env, self.spec, by_number)
        return ObservedWorld(rules, self.name, f"{self.name} can be played, but lists no rules.")

    def environment(self) -> Environment:
        """A new environment, in which a seed and the actions decide an episode.

        A reset may depend on the episode before, as in level-based foraging, which keeps players
        off their last cells. Then each episode is played in an environment of its own.
        """
        env = self._fresh()
        with UserCall(env.author, "reset", "In trying the environment"):
            if fingerprint(env.reset(0)) != fingerprint(env.reset(0)):
                env.remake = partial(self.source.make, self.options)
        return env

    def _fresh(self) -> AgentsEnvironment:
        return self.adapted(self.source.make(self.options))


def kept(observation: Any) -> Any:
    """A copy, since an environment may write its next observation into the same array."""
    if isinstance(observation, np.ndarray):
        return observation.copy()
    if type(observation) is dict:
        return {name: kept(part) for name, part in observation.items()}
    return copy.deepcopy(observation)
