"""Reading what a policy gave as the chance of each action."""

import math
from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from gametools.arrays import Floats
from gametools.errors import InputError
from gametools.games.policy.calls import as_plain
from gametools.games.policy.given import Gives
from gametools.games.policy.labels import by_labels
from gametools.text.words import counted
from gametools.user_errors import BadAnswerError, brief

Chances = tuple[float, ...]  # Of each action.
Legal = tuple[int, ...]

SLACK = 1e-2  # Of a total of probabilities. Networks in half precision need nearly this much.


class IllegalActionError(Exception):
    """Whoever knows the observation says where."""


class OwnAction(int):
    """In a continuous space, action 0 is whatever a policy gave. This one knows what that was."""

    sent: Floats


class Continuous(tuple[float, ...]):
    """The chances of a policy that has given a continuous action."""

    action: OwnAction


def are_alike(one: Chances, other: Chances, noise: float) -> bool:
    if isinstance(one, Continuous) and isinstance(other, Continuous):
        return bool(np.allclose(one.action.sent, other.action.sent, noise, noise))
    return one == other or math.dist(one, other) <= noise


class Reader:
    """It knows one player's actions, and what their policy `gives`."""

    def __init__(self, actions: Sequence[str], sent: Sequence[Any], gives: Gives | None) -> None:
        """`sent` has what the environment's own library calls each action, if not its number."""
        self.count, self.gives, self._names = len(actions), gives, actions
        self._space = sent[0] if sent and hasattr(sent[0], "low") else None  # A Gymnasium Box.
        if self._space is not None and gives not in (None, "action"):
            raise InputError(f"Actions are continuous here, so a policy cannot give {gives}.")
        self._numbers: dict[Hashable, int] = {own: k for k, own in enumerate(actions)}
        for action, own in enumerate(sent or range(self.count)) if self._space is None else ():
            self._numbers[tuple(np.ravel(own).tolist())] = action

    def __call__(self, answer: Any, legal: Legal) -> Chances:
        gives = self.gives
        if self._space is not None:
            return self._continuous(as_plain(answer), self._space)
        if type(answer) not in (np.ndarray, list, int):
            gives = "probabilities" if hasattr(answer, "probs") else gives  # It says what it is.
            answer = by_labels(as_plain(answer), [self._names])
            if isinstance(answer, Mapping) and gives in (None, "probabilities"):
                chances = [0.0] * self.count
                for name, chance in answer.items():
                    chances[self._action(name)] = float(chance)
                return self._distribution(chances, legal)
        if gives == "values":
            return best_of(checked_values(answer, legal, self.count), legal)
        if gives == "logits":
            return self._softmax(answer, legal)
        if not isinstance(answer, str | int) or gives == "probabilities":
            if isinstance(answer, tuple | list):
                self._refuse_pair(answer)
            numbers = np.asarray(answer).ravel()
            is_action = gives == "action" or (not gives and _name(numbers) in self._numbers)
            if not is_action and len(numbers) == self.count:
                return self._distribution(numbers.astype(float, copy=False).tolist(), legal)
            if gives == "probabilities":
                raise BadAnswerError(f"gave {brief(answer)}, and not {self.count} probabilities.")
        if (action := self._action(answer)) not in legal:
            raise IllegalActionError(brief(answer))
        return evenly((action,), self.count)

    def _continuous(self, answer: Any, space: Any) -> Chances:
        numbers = np.array(answer, space.dtype)
        if numbers.size != space.low.size or not np.isfinite(numbers).all():
            raise BadAnswerError(f"gave {brief(answer)}, which is no action in {space}.")
        chances = Continuous(evenly([0], self.count))
        chances.action = OwnAction(0)
        chances.action.sent = numbers.reshape(space.shape)
        return chances

    def _action(self, answer: Any) -> int:
        name: Hashable = (answer,) if type(answer) is int else answer
        name = name if isinstance(answer, str) or type(answer) is int else _name(np.ravel(answer))
        if (action := self._numbers.get(name)) is None:
            other = f" nor a probability for each of {self.count} actions" * (not self.gives)
            raise BadAnswerError(
                f"gave {brief(answer)}, which is {'neither' if other else 'not'} an action{other}."
            )
        return action

    def _refuse_pair(self, answer: Sequence[Any]) -> None:
        """Libraries return an action with its log-probability, its value or their memory."""
        if answer and isinstance(answer[0], tuple):
            raise BadAnswerError(
                f"gave the pairs {brief(answer)}. If each is an action and its chance, return "
                "dict(pairs)."
            )
        if isinstance(answer, tuple) and len(answer) == 2:
            first, second = map(as_plain, answer)
            is_mixed = isinstance(first, Integral) and not isinstance(second, Integral)
            if second is None or np.ndim(first) or np.ndim(second) or (is_mixed and not self.gives):
                raise BadAnswerError(
                    f"gave the pair {brief(answer)}. If the second is a memory, write "
                    "gt.Policy(act, start=...). If it is anything else but a probability, return "
                    'only the first. For two probabilities, write gives="probabilities".'
                )

    def _distribution(self, given: list[float], legal: Legal) -> Chances:
        if len(given) != self.count or not (abs(sum(given) - 1) <= SLACK and min(given) >= 0):
            raise BadAnswerError(
                f"gave {brief(given)}, which are not probabilities. If they are Q-values, write "
                'gt.Policy(act, gives="values"), or in a command put --values before each file. '
                'If they are logits, write gives="logits".'
            )
        if len(legal) < self.count:
            given = [chance * (action in legal) for action, chance in enumerate(given)]
        if not (total := sum(given)):
            raise BadAnswerError(f"gave no chance to any of the legal actions {brief(legal)}.")
        return tuple([chance / total for chance in given])

    def _softmax(self, answer: Any, legal: Legal) -> Chances:
        logits = np.asarray(answer, float).ravel().tolist()
        own = [logits[action] for action in legal] if len(logits) == self.count else [math.nan]
        if any(map(math.isnan, own)) or not math.isfinite(top := max(own)):
            raise BadAnswerError(
                f"gave {brief(answer)}, which is not a logit for each of {self.count} actions."
            )
        weights = [0.0] * self.count
        for action, logit in zip(legal, own, strict=True):
            weights[action] = math.exp(logit - top)
        total = sum(weights)
        return tuple([weight / total for weight in weights])


def checked_values(answer: Any, legal: Legal, count: int) -> Floats:
    values = np.asarray(as_plain(answer), float).ravel()
    if len(values) != count or not np.isfinite(values[list(legal)]).all():
        raise BadAnswerError(
            f"gave {brief(answer)}, which is not a finite value for each of "
            f"{counted(count, 'action')}."
        )
    return values


def best_of(values: Floats | Chances, legal: Legal) -> Chances:
    """The best of the legal actions, which share the probability if they tie."""
    own = values if isinstance(values, tuple) else values.tolist()
    best = max(own[action] for action in legal)
    return evenly([action for action in legal if own[action] == best], len(own))


def evenly(actions: Sequence[int], count: int) -> Chances:
    """Probabilities that are shared equally among these actions."""
    chances = [0.0] * count
    for action in actions:
        chances[action] = 1 / len(actions)
    return tuple(chances)


def _name(numbers: np.ndarray) -> Hashable:
    return tuple(numbers.tolist()) if numbers.dtype.kind in "biu" else None
