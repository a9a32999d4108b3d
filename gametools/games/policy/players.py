"""One player who is asked about each observation: a function, a table or "uniform"."""

import copy
import math
import pickle
import random
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from gametools.arrays import Floats
from gametools.errors import InputError, NoAnswerError, unknown
from gametools.games.policy.memory import never_settles, order_matters
from gametools.games.policy.observations import as_tuples, key_of, observation_text
from gametools.text.words import counted, printable
from gametools.user_errors import BadAnswerError, UserCall, brief

Chances = tuple[float, ...]  # Of each action.
Legal = tuple[int, ...]
Question = tuple[Any, Legal]  # An observation, with the legal actions there.

UNIFORM = "uniform"
SLACK = 1e-2  # Of a total of probabilities. Networks in half precision need nearly this much.
_MOST_REMEMBERED, _MOST_KEPT = 50_000, 100
_NOISE = 1e-5  # Answers that differ by less are the same.
_TWO_ANSWERS = (
    "gave two answers for one observation. If it only draws random numbers, pass memoryless=True "
    "(--memoryless). If it has a memory, keep that in a wrapper of the environment, as part of the "
    "observation."
)
_LEAST_CALLS, _LEAST_ROUNDS = 1_000, 8  # In each half of a recheck: in all, and for each case.


class OwnDrawsError(NoAnswerError):
    """A function draws its own actions, so its probabilities cannot be known."""


class Values:
    """One player's value of each of their own actions, from a function or a table."""

    def __init__(self, given: Any, name: str, count: int, may_draw: bool) -> None:
        self.count, self.is_table, self.may_draw = count, not callable(given), may_draw
        self._ask, self._blame = _asker(given, f"the values of {printable(name)}")

    def __call__(self, observation: Any, legal: Legal) -> Floats:
        with self._blame:
            return _checked_values(self._ask(observation), legal, self.count)

    def greedy(self, observation: Any, legal: Legal) -> Chances:
        return _best_of(self(observation, legal), legal)

    def check_steady(self, cases: Sequence[Question]) -> None:
        """Refuse values that change with what was asked before, as a recurrent network's do."""
        first, again = (
            [self(seen, legal)[list(legal)] for seen, legal in cases[::order]] for order in (1, -1)
        )
        for one, other in zip(first, reversed(again), strict=True):
            if np.abs(one - other).max() > _NOISE * np.abs(one).max():
                with self._blame:
                    raise BadAnswerError(_TWO_ANSWERS)


def _checked_values(answer: Any, legal: Legal, count: int) -> Floats:
    values = np.asarray(answer, float).ravel()
    if len(values) != count or not np.isfinite(values[list(legal)]).all():
        raise BadAnswerError(
            f"gave {brief(answer)}, which is not a finite value for each of "
            f"{counted(count, 'action')}."
        )
    return values


def _best_of(values: Floats, legal: Legal) -> Chances:
    """The best of the legal actions, which share the probability if they tie."""
    own = values.tolist()
    best = max(own[action] for action in legal)
    return evenly([action for action in legal if own[action] == best], len(own))


class Player:
    """One player's probabilities for an observation. A function is asked every time.

    Attributes:
        draws_itself: Whether the user's function has been seen to draw random numbers.
    """

    def __init__(
        self,
        given: Any,
        name: str,
        actions: Sequence[str],
        sent: Sequence[Any] = (),
        *,
        may_draw: bool = False,
    ) -> None:
        """`sent` has what the environment's own library calls each action, if not its number."""
        self.name, self.count = printable(name), len(actions)
        self.draws_itself = self._seen_to_sample = False
        self._may_draw = may_draw
        self._first_cases: list[Question] = []
        self.is_function = not given.is_table if isinstance(given, Values) else callable(given)
        self._remembered: dict[Hashable, Chances] = {}
        self._numbers: dict[Hashable, int] = {own: k for k, own in enumerate(actions)}
        for action, own in enumerate(sent or range(self.count)):
            self._numbers[tuple(np.ravel(own).tolist())] = action
        self._answer: Callable[[Any, Legal], Chances] = self._asked
        if isinstance(given, Values):
            self._answer = given.greedy
        elif isinstance(given, str):
            if given != UNIFORM:
                raise unknown("policy", given, [UNIFORM])
            self._answer = lambda _, legal: evenly(legal, self.count)
        else:
            self._ask, self._blame = _asker(given, f"the policy of {self.name}")

    def chances(self, observation: Any, legal: Legal) -> Chances:
        """A player with one legal action is not asked."""
        key = (key_of(observation), legal) if len(legal) > 1 else legal
        known = self._remembered.get(key)
        if known and (len(legal) == 1 or not self.is_function):
            return known
        found = self._answer(observation, legal) if len(legal) > 1 else evenly(legal, self.count)
        if not known:
            if len(self._remembered) < _MOST_REMEMBERED:
                self._remembered[key] = found
            if self.is_function and len(legal) > 1 and len(self._first_cases) < _MOST_KEPT:
                self._first_cases.append((copy.deepcopy(observation), legal))
        elif found != known and math.dist(found, known) > _NOISE:
            if not (self._may_draw or self._seen_to_sample):
                is_action = max(found) == 1
                if not (is_action and never_settles(partial(self._answer, observation, legal))):
                    raise InputError(f"The policy of {self.name} {_TWO_ANSWERS}")
            self.draws_itself = self._seen_to_sample = True
        return found

    def recheck(self, cases: Sequence[Question]) -> None:
        """Ask a function about each of these in runs, and then in any order, to stir any memory."""
        if self.is_function and cases:
            rounds = max(_LEAST_ROUNDS, _LEAST_CALLS // len(cases))
            in_runs, before = sorted([*range(len(cases))] * rounds), global_luck()
            answers = [(Counter[Hashable](), Counter[Hashable]()) for _ in cases]
            for half, order in enumerate((in_runs, random.Random(0).sample(in_runs, len(in_runs)))):
                for case in order:
                    answers[case][half][self.chances(*cases[case])] += 1
            if self._seen_to_sample and not self._may_draw and order_matters(answers):
                raise InputError(f"The policy of {self.name} {_TWO_ANSWERS}")
            self.draws_itself |= global_luck() != before  # It may explore too seldom to show.

    def recheck_if_it_samples(self) -> None:
        """Its draws hide a memory during play, and a deviation may be what stirs one."""
        if self._seen_to_sample:
            self.recheck(self._first_cases)

    def _asked(self, observation: Any, legal: Legal) -> Chances:
        with self._blame:
            answer = self._ask(observation)
            if isinstance(answer, str | int):
                name: Hashable = answer if isinstance(answer, str) else (answer,)
            else:
                numbers = np.asarray(answer).ravel()
                name = tuple(numbers.tolist()) if numbers.dtype.kind in "biu" else None
                if name not in self._numbers and len(numbers) == self.count:
                    return self._distribution(numbers.astype(float).tolist(), legal)
            if (action := self._numbers.get(name)) is None:
                raise BadAnswerError(
                    f"gave {brief(answer)}, which is neither an action nor a probability for each "
                    f"of {self.count} actions."
                )
            if action not in legal:
                raise BadAnswerError(
                    f"gave the illegal action {brief(answer)} for "
                    f"{printable(observation_text(observation), 80)}."
                )
        return evenly((action,), self.count)

    def _distribution(self, given: list[float], legal: Legal) -> Chances:
        if not (abs(sum(given) - 1) <= SLACK and min(given) >= 0):
            raise BadAnswerError(
                f"gave {brief(given)}, which are not probabilities. If they are Q-values, pass "
                "them as values=; if they are logits, take their softmax."
            )
        if len(legal) < self.count:
            given = [chance * (action in legal) for action, chance in enumerate(given)]
        if not (total := sum(given)):
            raise BadAnswerError(f"gave no chance to any of the legal actions {brief(legal)}.")
        return tuple([chance / total for chance in given])


def asked_everywhere(players: Sequence[Player], turns: Sequence[Sequence[Question]]) -> Floats:
    """(turns, players, max_actions): the players' probabilities. A turn has a question for each."""
    own = np.zeros((len(turns), len(players), max(player.count for player in players)))
    for number, player in enumerate(players):
        cases = [turn[number] for turn in turns]
        own[:, number, : player.count] = [player.chances(*case) for case in cases]
        distinct = {(key_of(seen), legal): (seen, legal) for seen, legal in cases if len(legal) > 1}
        player.recheck(list(distinct.values()))
        if player.draws_itself:
            raise OwnDrawsError(
                f"The policy of {player.name} draws its own random numbers. Return its "
                "probabilities instead."
            )
    return own


def global_luck() -> object:
    """A value that changes whenever anyone draws from `random` or from `np.random`."""
    return random.getstate(), pickle.dumps(np.random.get_state(legacy=False))  # noqa: NPY002


def evenly(actions: Sequence[int], count: int) -> Chances:
    """Probabilities that are shared equally among these actions."""
    chances = [0.0] * count
    for action in actions:
        chances[action] = 1 / len(actions)
    return tuple(chances)


def _asker(given: Any, whose: str) -> tuple[Callable[[Any], Any], UserCall]:
    if callable(given):
        return partial(_called, given), UserCall(given, "__call__", f"In asking {whose}")
    if not isinstance(given, Mapping | list | tuple | np.ndarray):
        raise InputError(f"{whose.capitalize()} must be a function or a table, not {brief(given)}.")
    return partial(table_row, given), UserCall(given, "__getitem__", f"In asking {whose}")


def _called(function: Callable[[Any], Any], observation: Any) -> Any:
    """An array is copied, since a function may rescale it in place."""
    return function(observation.copy() if isinstance(observation, np.ndarray) else observation)


def table_row(table: Any, observation: Any) -> Any:
    """A dict's entry for the observation, or an array's row at its whole numbers."""
    key = as_tuples(observation)
    try:
        if isinstance(table, Mapping):
            return table[key]
        if isinstance(key, Integral) and int(key) >= 0:
            return table[key]
        if isinstance(table, np.ndarray) and isinstance(key, tuple) and min(key) >= 0:
            return table[key]
    except (LookupError, TypeError):
        pass
    raise BadAnswerError(
        f"has no row for the observation {printable(key, 80)}. An audit also goes where the team "
        "does not, so give a function or a defaultdict that says what is done there."
    )
