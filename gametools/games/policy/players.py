"""One player who is asked about each observation: a `Policy`, a function, a table or "uniform"."""

import copy
import pickle
import random
import sys
from collections.abc import Hashable, Iterable, Sequence
from operator import methodcaller
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from gametools.arrays import Floats
from gametools.errors import InputError, NoAnswerError, unknown
from gametools.games.policy.answers import (
    Chances,
    Continuous,
    IllegalActionError,
    Legal,
    Reader,
    are_alike,
    checked_values,
    evenly,
)
from gametools.games.policy.calls import KeptInside, as_plain, caller_of, stacked
from gametools.games.policy.given import Gives, Policy
from gametools.games.policy.observations import form_text, key_of, observation_text
from gametools.text.words import printable
from gametools.user_errors import BadAnswerError, UserCall, brief

UNIFORM = "uniform"
_MOST_REMEMBERED, _MOST_AT_ONCE = 50_000, 1_024
_NOISE = 1e-5  # Answers that differ by less are the same. Batches of other sizes round otherwise.
_LEAST_CALLS, _LEAST_ROUNDS = 1_000, 8  # In each half of a recheck: in all, and for each case.


class Question(NamedTuple):
    observation: Any
    legal: Legal
    memory: Any = None


Answer = tuple[Chances, Any]  # With the memory afterwards.


class UnlistedPolicyError(NoAnswerError):
    """A policy has no table of probabilities, since it draws its own actions or has a memory."""


class Values:
    """One player's value of each of their own actions, from a function or a table."""

    def __init__(self, given: Any, name: str, count: int) -> None:
        if isinstance(given, Policy) or callable(getattr(given, "reset", None)):
            raise InputError(
                "values takes functions of one observation, with no memory. To play the best of "
                'other values, give the policy as gt.Policy(act, gives="values").'
            )
        self.given, self.count = given, count
        self._call, self._blame = caller_of(given, f"the values of {printable(name)}")

    def __call__(self, observation: Any, legal: Legal) -> Floats:
        with self._blame:
            return checked_values(self._call(observation), legal, self.count)

    def check_steady(self, cases: Sequence[Question]) -> None:
        """Refuse values that change with what was asked before, as a recurrent network's do."""
        first, again = (
            [self(seen, legal)[list(legal)] for seen, legal, _ in cases[::order]]
            for order in (1, -1)
        )
        for one, other in zip(first, reversed(again), strict=True):
            if np.abs(one - other).max() > _NOISE * np.abs(one).max():
                with self._blame:
                    raise BadAnswerError("gave two answers for one observation.")


class Player:
    """One player's probabilities for an observation. A function is asked every time.

    Attributes:
        draws_itself: Whether the user's function has been seen to draw random numbers.
        goes_by_state: Whether it is one of OpenSpiel's policies, which are asked about a state.
        keeper: The user's object, if it keeps its memory inside, and so plays one part at a time.
    """

    def __init__(
        self, given: Any, name: str, actions: Sequence[str], sent: Sequence[Any] = ()
    ) -> None:
        """`sent` has what the environment's own library calls each action, if not its number."""
        self.name, self.count, self._sent = printable(name), len(actions), sent
        gives: Gives | None = "values" if isinstance(given, Values) else None
        given = given.given if isinstance(given, Values) else given
        self.goes_by_state = hasattr(given, "action_probabilities")
        author, given = given, methodcaller("chances", given) if self.goes_by_state else given
        self._may_draw = isinstance(given, Policy)
        self.policy = policy = given if self._may_draw else Policy(given, gives)
        self.is_function, self.draws_itself = callable(policy.act), False
        self._read = Reader(actions, sent, policy.gives)
        self._remembered: dict[Hashable, Chances] = {}
        self._is_uniform = isinstance(policy.act, str)
        if self._is_uniform and policy.act != UNIFORM:
            raise unknown("policy", policy.act, [UNIFORM])
        if self._is_uniform and sent and hasattr(sent[0], "low"):
            raise InputError(f"The actions of {self.name} are continuous, so give a function.")
        self._call, self._blame = caller_of(
            {} if self._is_uniform else policy.act, f"the policy of {self.name}"
        )
        if self.goes_by_state:
            self._blame = UserCall(author, "action_probabilities", self._blame.when)
        self.keeper = None
        if not policy.start and callable(reset := getattr(policy.act, "reset", None)):
            if policy.batched:
                raise InputError(
                    f"The policy of {self.name} has reset(), so it remembers one episode, and "
                    "cannot take batches. Hand it its memory with gt.Policy(act, start=...)."
                )
            self.keeper, self._call = policy.act, KeptInside(reset, self._call)
        self.has_memory = bool(policy.start) or self.keeper is not None

    def start(self) -> Any:
        """The memory at the start of an episode."""
        if not self.policy.start:
            return None
        with self._blame:
            return self.policy.start()

    def answer(self, question: Question) -> Answer:
        """A player with one legal action is asked only to keep their memory up."""
        if self.policy.batched:
            return self.answers([question])[0]
        if known := self._unasked(question):
            return known
        seen = question.observation
        try:
            with self._blame:
                answer, memory = self._called(seen, question.memory, [question.legal])
                return self._chances(answer, question), memory
        except InputError as error:
            if error.__cause__ and not self.goes_by_state:  # It may have expected something else.
                error.args = (f"{error}\nIt was given the observation {form_text(seen)}.",)
            raise

    def answers(self, questions: Sequence[Question]) -> list[Answer]:
        if not self.policy.batched:
            return [*map(self.answer, questions)]
        found: list[Any] = [*map(self._unasked, questions)]
        asked = [place for place, answer in enumerate(found) if answer is None]
        for first in range(0, len(asked), _MOST_AT_ONCE):
            places = asked[first : first + _MOST_AT_ONCE]
            with self._blame:
                given = self._batch([questions[place] for place in places])
                for place, (answer, memory) in zip(places, given, strict=True):
                    found[place] = self._chances(answer, questions[place]), memory
        return found

    def as_given(self, chances: Chances, usual: Chances) -> Floats:
        """As a policy would give them: probabilities, or the numbers of a continuous action."""
        if not isinstance(usual, Continuous):
            return np.array(chances)
        own = chances if isinstance(chances, Continuous) else usual
        return own.action.sent if chances[0] else self._sent[chances.index(1)]

    def recheck(self, cases: Sequence[Question]) -> None:
        """Ask a function about each of these in runs, and then in any order, to stir any memory."""
        if self.is_function and cases and not self.draws_itself:
            rounds = max(_LEAST_ROUNDS, _LEAST_CALLS // len(cases))
            in_runs, before = [case for case in cases for _ in range(rounds)], global_luck()
            self.answers(in_runs + random.Random(0).sample(in_runs, len(in_runs)))
            self.draws_itself |= global_luck() != before  # It may explore too seldom to show.

    def recheck_episode(self, steps: Iterable[tuple[Question, Chances]]) -> None:
        """Show a policy with a memory an episode again, with what it answered then."""
        memory, before = self.start(), global_luck()
        for question, known in steps:
            found, memory = self.answer(question._replace(memory=memory))
            self.draws_itself |= not are_alike(found, known, _NOISE)
        self.draws_itself |= global_luck() != before

    def _unasked(self, question: Question) -> Answer | None:
        observation, legal, memory = question
        if self.has_memory and observation is not None:
            return None
        if len(legal) == 1 or self._is_uniform:
            return evenly(legal, self.count), memory
        known = not self.is_function and self._remembered.get((key_of(observation), legal))
        return (known, None) if known else None

    def _called(self, seen: Any, memory: Any, legal: Sequence[Legal]) -> tuple[Any, Any]:
        """What the user's function gave, and its memory. A batch has several `legal`."""
        options = {}
        if self.policy.masked:
            masks = np.array([evenly(own, self.count) for own in legal]) > 0
            options["legal"] = masks if self.policy.batched else masks[0]
        if not self.has_memory:
            return self._call(seen, **options), memory
        if not isinstance(both := self._call(seen, memory, **options), tuple) or len(both) != 2:
            raise BadAnswerError(f"must return (answer, memory), not {brief(both)}.")
        return both

    def _batch(self, questions: Sequence[Question]) -> list[tuple[Any, Any]]:
        (seen, legal, memories), count = zip(*questions, strict=True), len(questions)
        answer, after = self._called(stacked(seen), list(memories), legal)
        rows = as_plain(answer)
        for part, what in (rows, "an answer"), (after, "a list with a memory"):
            is_sized = isinstance(part, list | tuple | np.ndarray) and getattr(part, "ndim", 1) > 0
            if not is_sized or len(part) != count:
                raise BadAnswerError(
                    f"must give {what} for each of {count} observations, not {brief(part)}."
                )
        if hasattr(answer, "probs"):  # Each row is still a distribution, whatever `gives` says.
            rows = [SimpleNamespace(probs=row) for row in rows]
        return list(zip(rows, after, strict=True))

    def _chances(self, answer: Any, question: Question) -> Chances:
        observation, legal, _ = question
        if len(legal) == 1:
            return evenly(legal, self.count)
        try:
            found = self._read(answer, legal)
        except IllegalActionError as action:
            seen = printable(observation_text(observation), 80)
            raise BadAnswerError(f"gave the illegal action {action} for {seen}.") from None
        if self.has_memory or self.draws_itself:
            return found
        if not (known := self._remembered.get(key := (key_of(observation), legal))):
            if len(self._remembered) < _MOST_REMEMBERED:
                self._remembered[key] = found
        elif not are_alike(found, known, _NOISE):
            if not self._may_draw:
                raise BadAnswerError(
                    "gave two answers for one observation. If it only draws random numbers, write "
                    "gt.Policy(act). If it has a memory, write gt.Policy(act, start=...), or give "
                    "an object with reset()."
                )
            self.draws_itself = True
        return found


def check_own_memories(players: Iterable[Player]) -> None:
    """Refuse one object in two seats, where each would wipe the other's memory."""
    keepers: dict[int, Player] = {}
    for player in players:
        other = keepers.setdefault(id(player.keeper), player)
        if player.keeper is not None and other is not player:
            raise InputError(
                f"{other.name} and {player.name} are played by one object, which has reset() and "
                "so a memory. Give each an object of their own."
            )


def asked_everywhere(players: Sequence[Player], turns: Sequence[Sequence[Question]]) -> Floats:
    """(turns, players, max_actions): the players' probabilities. A turn has a question for each."""
    own = np.zeros((len(turns), len(players), max(player.count for player in players)))
    for number, player in enumerate(players):
        own[:, number, : player.count] = listed_answers(player, [turn[number] for turn in turns])
    return own


def listed_answers(player: Player, cases: Sequence[Question]) -> list[Chances]:
    """The player's probabilities in each case, or an `UnlistedPolicyError` if they may vary."""
    if player.has_memory:
        raise UnlistedPolicyError(
            f"The policy of {player.name} has a memory, so it is no table of states. "
            "exploitability and audit judge it by play."
        )
    found = [chances for chances, _ in player.answers(cases)]
    distinct = {(key_of(own.observation), own.legal): own for own in cases if len(own.legal) > 1}
    player.recheck(list(distinct.values()))
    if player.draws_itself:
        raise UnlistedPolicyError(
            f"The policy of {player.name} draws its own random numbers. Return its "
            "probabilities instead."
        )
    return found


def copied(memories: Sequence[Any]) -> list[Any]:
    """A function may change its memory in place, so one that is to be used again is copied."""
    return [own if own is None else copy.deepcopy(own) for own in memories]


def global_luck() -> object:
    """A value that changes whenever anyone draws from `random`, `np.random` or torch's CPU."""
    numpys = pickle.dumps(np.random.get_state(legacy=False))  # noqa: NPY002
    torch = sys.modules.get("torch")
    return random.getstate(), numpys, torch and torch.get_rng_state().numpy().tobytes()
