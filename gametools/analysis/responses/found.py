"""One player's best response found, as a policy that they could really play."""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import Any, NamedTuple

import numpy as np

from gametools.analysis.responses.situations import Situation
from gametools.errors import NoAnswerError
from gametools.games.policy.answers import Chances, evenly
from gametools.games.policy.given import Policy
from gametools.games.policy.players import Player, Question
from gametools.scenarios.adapters.spaces import has_mask
from gametools.simulation.play.arena import drawn
from gametools.simulation.play.moves import NO_CHOICE, Response, Sight


class Found(NamedTuple):
    kind: str  # How it was found, such as "a plan".
    situations: Sequence[Situation]
    policy: Callable[[], Policy]  # It may raise a `NoAnswerError`.


def as_policy(response: Response, own: Player | None) -> Policy:
    """The response, around the player's `own` policy. Its memory counts steps, and holds theirs."""
    if own is None or own.goes_by_state:
        raise NoAnswerError(
            "The response is built around a policy that goes by the states of a run, a table or "
            "OpenSpiel, and not by what the player observes. Give a function for each player."
        )
    stand_in = response.stand_in

    def start() -> tuple[Any, ...]:
        return 0, NO_CHOICE, own.start(), stand_in and stand_in.start()

    return Policy(partial(_act, response, own, Random(0)), None, start, masked=True)


def legal_in(observation: Any, legal: Any, count: int) -> tuple[int, ...]:
    """From a mask that was given, or else one in the observation. With neither, all are legal."""
    legal = observation["action_mask"] if legal is None and has_mask(observation) else legal
    return tuple(range(count) if legal is None else np.flatnonzero(legal).tolist())


def _act(
    response: Response, own: Player, luck: Random, observation: Any, memory: Any, legal: Any = None
) -> tuple[Any, Any]:
    (step, last, kept, borrowed), allowed = memory, legal_in(observation, legal, own.count)
    lent: Chances = ()
    usual, kept = own.answer(Question(observation, allowed, kept))
    chances = usual
    if response.stand_in:
        lent, borrowed = response.stand_in.answer(Question(observation, allowed, borrowed))
    if len(allowed) > 1:
        chances = response.choose(Sight(observation, allowed, usual, step, last, lent=lent))
        last = drawn(chances, luck.random())
        if response.recalls and max(chances) < 1:  # It is never told what the caller would draw.
            chances = evenly([last], own.count)
    return own.as_given(chances, usual), (step + 1, last, kept, borrowed)
