"""Any PettingZoo environment with discrete actions, parallel or turn-based, as a scenario.

An agent who has left, or has yet to come, has one legal action and no reward. An episode that ends
in truncation is cut, so learners still bootstrap.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from gametools.errors import InputError, unknown
from gametools.games.spec import CUT, ENDED, RUNNING
from gametools.scenarios.adapters.agents import AgentsEnvironment, AgentsScenario, kept
from gametools.scenarios.adapters.environment import Turn
from gametools.scenarios.adapters.source import KeyHook, Source, layers, library
from gametools.user_errors import BadAnswerError, brief


@dataclass(frozen=True)
class PettingZoo(AgentsScenario):
    """A PettingZoo environment. Build it with `from_pettingzoo`."""

    def adapted(self, env: Any) -> AgentsEnvironment:
        if not hasattr(env, "possible_agents"):
            raise InputError(f"{brief(env)} is not a PettingZoo environment with possible_agents.")
        kind = TurnBased if hasattr(env, "agent_iter") else Parallel
        return kind(env, {agent: env.action_space(agent) for agent in env.possible_agents})

    def observation_spaces(self, env: AgentsEnvironment) -> Sequence[Any]:
        return [env.env.observation_space(agent) for agent in env.agents]


def from_pettingzoo(
    env: Any, key: KeyHook | None = None, *, bounds: Any = None, **options: Any
) -> PettingZoo:
    """A PettingZoo environment with discrete actions, as a scenario.

    It may be parallel or turn-based (AEC). In a turn-based one, each move is a step.

    Args:
        env: A function that makes the environment, its id in PettingZoo's registry, or an
            environment. Each run gets a copy.
        key: A function `key(agent, observation)`, whose result the tables hold in place of the
            observation. Use it to round or summarise observations that are large or fractional.
        bounds: For continuous states: `(low, high)` wherever the observation spaces have no limit,
            or a list of those with one for each number observed. See docs/continuous.md.
        options: Keyword arguments for making the environment.

    Returns:
        A scenario. Its settings include `discount` and `max_steps`.

    Example:
        >>> scenario = gt.from_pettingzoo("classic/tictactoe_v3")
        >>> gt.simulate(scenario, "independent-q", steps=50).spec.shape
        (9, 9)
    """
    origin = partial(_registered, env) if isinstance(env, str) else env
    return PettingZoo(Source.of(origin, key), options, bounds=bounds)


class Parallel(AgentsEnvironment):
    """PettingZoo's parallel API."""

    def begin(self, seed: int) -> Turn:
        observations, infos = _dictionaries(self.env.reset(seed=seed), "observations, infos")
        self.present = list(self.env.agents)
        self.is_series = bool(self._series())
        self.gone: list[Any] = []  # Agents who have left, but whom the environment still lists.
        return self.turn(self.present, observations, infos)

    def step(self, actions: Sequence[int]) -> tuple[Turn, Sequence[float], int]:
        listed = self.env.agents
        chosen = {
            agent: choices.value(action)
            for (agent, choices), action in zip(self.choices.items(), actions, strict=True)
            if agent in listed
        }
        answer = _dictionaries(
            self.env.step(chosen), "observations, rewards, terminations, truncations, infos"
        )
        listed = self.env.agents
        if listed and self.is_series:  # Those who left a game are back for the next.
            again = dict.fromkeys(_staying(self._series()[0]), False)
            answer = *answer[:2], {**answer[2], **again}, {**answer[3], **again}, answer[4]
        result = self.joint_step([agent for agent in listed if agent not in self.gone], answer)
        self.gone = [agent for agent in listed if agent not in self.present]
        return result

    def _series(self) -> list[Any]:
        """A series of turn-based games inside, whose conversion reports the end of each."""
        return [one for one in layers(self.env) if type(one).__name__ == "MultiEpisodeEnv"]


class TurnBased(AgentsEnvironment):
    """PettingZoo's AEC API. The last, empty steps of agents who leave are taken unseen.

    An agent is paid what `last()` says. That comes only at their next turn, so each move's
    `rewards` are paid at once, on account, and any difference is settled then.
    """

    def begin(self, seed: int) -> Turn:
        self.env.reset(seed=seed)
        self.on_account: dict[Any, float] = dict.fromkeys(self.agents, 0.0)
        self.present, owed = self.agents, dict.fromkeys(self.agents, 0.0)
        turn, _ = self._next_turn(owed)
        self.owed = owed  # What came before the first move is paid with it.
        return turn

    def step(self, actions: Sequence[int]) -> tuple[Turn, Sequence[float], int]:
        env, mover = self.env, self.env.agent_selection
        env.step(self.choices[mover].value(actions[self.agents.index(mover)]))
        # New dictionaries, since a copy of this object shares the old ones.
        paid, self.on_account, rewards = dict(self.owed), dict(self.on_account), env.rewards
        for agent in self.present:
            paid[agent] += rewards.get(agent, 0.0)
            self.on_account[agent] += rewards.get(agent, 0.0)
        self.owed = dict.fromkeys(self.agents, 0.0)
        turn, status = self._next_turn(paid)
        return turn, list(paid.values()), status

    def look(self, player: int) -> Any:
        agent = self.agents[player]
        return self.env.observe(agent) if agent in self.present else self.waiting.get(agent)

    def _next_turn(self, paid: dict[Any, float]) -> tuple[Turn, int]:
        """Go round PettingZoo's own loop until someone has a move, and add to `paid`."""
        env, played = self.env, self.present
        cut: dict[Any, Any] = {}  # Those who were truncated still see where play had got to.
        infos: dict[Any, Any] = {}
        for _ in range(len(self.agents) + 1):
            if not env.agents:
                break
            agent = env.agent_selection
            seen, reward, terminated, truncated, infos[agent] = env.last()
            paid[agent] += reward - self.on_account[agent]
            self.on_account[agent] = 0.0
            if not (terminated or truncated):
                self.present = _staying(env)
                return self.turn([agent], {agent: seen}, infos), RUNNING
            if not terminated and agent in played and seen is not None:
                cut[agent] = kept(seen)
            env.step(None)
        else:
            raise BadAnswerError(f"keeps giving the turn to {env.agent_selection}, who has left.")
        self.present = ()
        turn = self.turn(list(cut)[:1], cut, infos)
        self.waiting = cut
        return turn, CUT if cut else ENDED


def _staying(env: Any) -> list[Any]:
    """The agents of a turn-based environment who have moves to come."""
    terminated, truncated = env.terminations, env.truncations
    return [agent for agent in env.agents if not (terminated[agent] or truncated[agent])]


def _registered(entry: str, /, **options: Any) -> Any:
    """The parallel environment with this id, or else the turn-based one."""
    pettingzoo = library("pettingzoo", "pettingzoo")
    if not hasattr(pettingzoo, "make"):
        raise InputError(
            f"PettingZoo {pettingzoo.__version__} has no ids. Upgrade it, or give the "
            f"environment's module, as in pettingzoo.{entry.replace('/', '.')}"
        )
    from pettingzoo.env_registry.exceptions import FailedToImport, NameNotFound, NamespaceNotFound

    for kind in "parallel", "aec":
        try:
            return pettingzoo.make(kind, entry, **options)
        except (NameNotFound, NamespaceNotFound):
            continue
        except FailedToImport as error:
            # PettingZoo advises a whole extra, where most of its games lack only this.
            if getattr(error.__cause__, "name", None) == "pygame":
                raise InputError(f"{entry} needs pygame: pip install pygame-ce") from error
            raise
    ids = [
        name.replace("-v", "_v") for name in pettingzoo.aec_registry | pettingzoo.parallel_registry
    ]
    if whole := [
        name for name in ids if name.partition("/")[2].startswith(entry.replace("-", "_"))
    ]:
        raise InputError(f"A PettingZoo id begins with its family, as in {whole[0]}.")
    raise unknown("PettingZoo environment", entry, ids)


def _dictionaries(answer: Any, names: str) -> tuple[Any, ...]:
    """What `reset` or `step` returned, checked to be one dictionary for each of `names`."""
    fits = isinstance(answer, tuple) and len(answer) == names.count(",") + 1
    if not fits or not all(isinstance(part, dict | Mapping) for part in answer):
        raise BadAnswerError(f"must return the dictionaries ({names}), not {brief(answer)}.")
    return tuple(answer)
