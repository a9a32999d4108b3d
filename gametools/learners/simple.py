"""The short way to write a learner: one player, in plain Python."""

import copy
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Floats, Ints
from gametools.games.spec import Spec
from gametools.tables.experience import Experience, Step
from gametools.user_errors import BadAnswerError, are_numbers, brief, is_action

_REMEMBERED = 1_024  # Masks and policies, of which most runs have only a few.


class View(NamedTuple):
    """What a player knows when they act."""

    observation: int  # A number for what the player sees.
    state: int  # A number for what all the players see together.
    legal: tuple[int, ...]
    progress: float  # The share of training done, from 0 to 1.


class StepResult(NamedTuple):
    """What came of one step, for one player."""

    action: int
    reward: float
    next_view: View | None  # None if the episode has ended.
    actions: tuple[int, ...]  # Everyone's.
    rewards: tuple[float, ...]


class SimpleLearner(ABC):
    """The base class of a learner that is written for one player, in plain Python.

    Write the four abstract methods. Each player gets a copy of the object. If it is a dataclass,
    its fields are its settings.

    Example:
        >>> class Copycat(gt.SimpleLearner):
        ...     def begin(self, spec, player):
        ...         self.other, self.last = 1 - player, 0
        ...     def act(self, view, rng):
        ...         return self.last
        ...     def update(self, view, outcome):
        ...         self.last = outcome.actions[self.other]
        ...     def policy(self, view):
        ...         return [action == self.last for action in view.legal]
        >>> gt.simulate("prisoners-dilemma", Copycat, episodes=1).policy[0].tolist()
        [[1.0, 0.0], [1.0, 0.0]]
    """

    decentralised: ClassVar[bool] = True

    @abstractmethod
    def begin(self, spec: Spec, player: int) -> None:
        """Set up this player's empty tables. Raise `InputError` if the scenario does not suit."""

    @abstractmethod
    def policy(self, view: View) -> Sequence[float] | Floats:
        """A weight for each of `view.legal`, with exploration off. They need not sum to one."""

    @abstractmethod
    def act(self, view: View, rng: Generator) -> int:
        """One of `view.legal`."""

    @abstractmethod
    def update(self, view: View, outcome: StepResult) -> None:
        """Learn from one step. To draw random numbers here, add a last parameter named `rng`."""

    def start(self, spec: Spec, players: Sequence[int] = ()) -> "SimpleTeam":
        """A copy for each of `players`, which is all of them but in a mixed team."""
        members = {player: copy.deepcopy(self) for player in players or range(len(spec.shape))}
        for player, member in members.items():
            member.begin(spec, player)
        return SimpleTeam(members)


class SimpleTeam:
    """A `Team` of one `SimpleLearner` for each player. One who has none takes the first action."""

    def __init__(self, members: Mapping[int, SimpleLearner]) -> None:
        self.members, self.author = members, next(iter(members.values()))
        self.acted_on: list[View] | None = None  # Kept from `act` for the `update` that follows.

    def act(self, seen: Experience, state: int, actions: Ints, rng: Generator) -> None:
        self.acted_on = views = _views(seen, state)
        for player, view in enumerate(views):
            if (member := self.members.get(player)) is None:
                actions[player] = view.legal[0]
                continue
            action = member.act(view, rng)
            is_whole = type(action) is int or is_action(action, seen.action_counts[player])
            if not is_whole or action not in view.legal:
                raise BadAnswerError(
                    f"chose {brief(action)} for player {player}, "
                    f"whose legal actions are {brief(view.legal)}."
                )
            actions[player] = action

    def update(self, seen: Experience, step: Step, rng: Generator) -> None:
        actions, rewards = tuple(step.actions.tolist()), tuple(step.rewards.tolist())
        views, self.acted_on = self.acted_on or _views(seen, step.state), None
        following = None if step.ended else _views(seen, step.next_state)
        for player, member in self.members.items():
            next_view = following and following[player]
            result = actions[player], rewards[player], next_view, actions, rewards
            if _takes_rng(type(member).update):
                member.update(views[player], _build(StepResult, result), rng=rng)  # type: ignore[call-arg]
            else:
                member.update(views[player], _build(StepResult, result))

    def policy(self, seen: Experience, state: int, out: Floats) -> None:
        for player, view in enumerate(_views(seen, state)):
            if (member := self.members.get(player)) is None:
                out[player, view.legal[0]] = 1
                continue
            given = member.policy(view)
            weights = tuple(given) if are_numbers(given, len(view.legal)) else (0,)
            if (chances := _chances(weights, view.legal, out.shape[1])) is None:
                raise BadAnswerError(
                    f"must give a weight for each of the legal actions {brief(view.legal)}, "
                    f"none negative and not all zero; not {brief(given)}."
                )
            out[player] = chances


_build = tuple.__new__  # A NamedTuple's own constructor takes twice as long.


@lru_cache(maxsize=_REMEMBERED)
def _takes_rng(update: Callable[..., None]) -> bool:
    """A learner who gives it a generator of their own as its default keeps that."""
    rng = inspect.signature(update).parameters.get("rng")
    return rng is not None and (rng.default is rng.empty or rng.default is None)


def _views(seen: Experience, state: int) -> list[View]:
    """Every player's."""
    own, state, progress = seen.own[state].tolist(), int(state), seen.progress.item()
    views = []
    for player, legal in enumerate(_legal_actions(seen.legal[state].tobytes(), len(own))):
        views.append(_build(View, (own[player], state, legal, progress)))
    return views


@lru_cache(maxsize=_REMEMBERED)
def _legal_actions(masks: bytes, players: int) -> tuple[tuple[int, ...], ...]:
    rows = np.frombuffer(masks, bool).reshape(players, -1)
    return tuple(tuple(row.nonzero()[0].tolist()) for row in rows)


@lru_cache(maxsize=_REMEMBERED)
def _chances(given: tuple[float, ...], legal: tuple[int, ...], width: int) -> Floats | None:
    """A probability for each action, or None if the weights of the legal ones give none."""
    weights, chances = np.array(given, float), np.zeros(width)
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        return None
    chances[list(legal)] += weights / weights.sum()
    return chances
