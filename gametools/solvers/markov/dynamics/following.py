"""Following the flow from many starts: its settings, its limits, and the sharing out of work."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gametools.arrays import Floats
from gametools.errors import InputError, NoAnswerError
from gametools.games.markov import MarkovGame
from gametools.games.probabilities import real_array
from gametools.jit import in_threads, native, worth_compiling
from gametools.settings import as_number
from gametools.solvers.markov.dynamics.flow import Learning, Walks, advance, flow_of, step_work
from gametools.solvers.markov.equilibria.limits import check_solvable
from gametools.text.words import counted

MOST_STATES = 2_000
MOST_VALUES = 2**24  # Of all starts together.
MOST_WORK = 10**12  # Passes of an inner loop, if no start came to rest.
# The usual length of a flow, in units of 1 / alpha. Smooth ones come to rest only in the limit.
_GREEDY_SPANS, _SMOOTH_SPANS, _SLOWER_BY_VISITS = 30, 200, 100
_WORK_AT_ONCE = 2 * 10**8  # Between two chances for Ctrl-C.


def checked_learning(
    epsilon: object, temperature: object, alpha: object, by_visits: object, steps: object
) -> Learning:
    rate = as_number("alpha", alpha, float, within=(1e-9, 1))
    heat = as_number("temperature", temperature, float, within=(0, math.inf))
    if not isinstance(by_visits, bool | np.bool_):
        raise InputError(f"by_visits must be True or False, not {by_visits!r:.40}.")
    if steps is None:
        spans = (_SMOOTH_SPANS if heat else _GREEDY_SPANS) * (_SLOWER_BY_VISITS if by_visits else 1)
        steps = math.ceil(spans / rate)
    return Learning(
        epsilon=as_number("epsilon", epsilon, float, within=(0, 1)),
        temperature=heat,
        alpha=rate,
        by_visits=bool(by_visits),
        steps=as_number("steps", steps, int, within=(1, 10**15)),
    )


def checked_starts(model: MarkovGame, learning: Learning, starts: Any, seed: int) -> Floats:
    """(starts, players, states, max_actions): the Q-values given, or so many random ones."""
    legal = (model.legal_table & ~model.terminal[:, None, None]).swapaxes(0, 1)
    if np.isscalar(starts) or starts is None:
        count = as_number("starts", starts, int, within=(1, math.inf))
        check_size(model, learning, count)
        draws = np.random.default_rng(seed).random((count, *legal.shape))
        return np.where(legal, draws * reward_ranges(model)[:, None, None], 0.0)
    q = real_array(starts, "starts")
    if q.shape[1:] != legal.shape or not len(q):
        raise InputError(
            "starts must be a count, or Q-values of the shape (starts, players, states, actions): "
            f"(starts, {', '.join(map(str, legal.shape))}) here, not {q.shape}."
        )
    check_size(model, learning, len(q))
    if (wrong := legal & ~(abs(q) <= 1e300)).any():
        place = np.argwhere(wrong)[0].tolist()
        raise InputError(f"starts{place} is {q[tuple(place)]}, which cannot be a Q-value.")
    return np.where(legal, q, 0.0)


def reward_ranges(model: MarkovGame) -> Floats:
    """(players,): each one's largest reward less their least, or 1 if those are the same."""
    by_cell = model.rewards.reshape(len(model), len(model.shape), -1).swapaxes(1, 2)
    ranges = np.ptp(by_cell[model.playable], axis=0)
    return np.where(ranges > 0, ranges, 1.0)


def check_size(model: MarkovGame, learning: Learning, starts: int) -> None:
    """Refuse a game that has no finite values, or a job that is past the limits."""
    if (states := int((~model.terminal).sum())) > MOST_STATES:
        raise NoAnswerError(
            f"The game has {states:,} states, and learning is followed in games of at most "
            f"{MOST_STATES:,}."
        )
    check_solvable(model)
    # Each step is charged in full, though a flow with no temperature skips most.
    fitting = MOST_WORK // (learning.most_moves * step_work(model))
    fitting = min(fitting, MOST_VALUES // model.legal_table.size)
    if starts > fitting:
        room = f"At most {fitting:,} fit" if fitting else "None fits"
        raise NoAnswerError(
            f"Following {counted(starts, 'start')} for {counted(learning.steps, 'step')} in "
            f"{counted(states, 'state')} is past the limit. {room}. A larger alpha takes fewer "
            "steps."
        )


def followed(
    model: MarkovGame,
    learning: Learning,
    starts: Floats,
    show: Callable[[int], None] = lambda done: None,
    compiles: bool | None = None,
) -> Walks:
    """Each start, at its rest or its last step."""
    walks, work = Walks.of(by_slots(model, starts)), step_work(model)
    if compiles is None:
        compiles = worth_compiling("learning dynamics", len(starts) * learning.most_moves * work)
    go_on, late = native(advance, when=compiles), learning.steps * 2 // 3
    allowed, finished = 1 + _WORK_AT_ONCE // work, np.zeros(len(starts), bool)

    def follow(part: slice) -> None:
        flow, own = flow_of(model, learning), Walks._make(each[part] for each in walks)
        while not finished[part].all():
            go_on(flow, *own, late, learning.steps, True, allowed)
            finished[part] = own.at_rest | (own.steps == learning.steps)
            show(int(finished.sum()))

    in_threads(follow, len(starts), 1 + 4 * allowed // learning.most_moves)
    return walks


def by_slots(model: MarkovGame, q: Floats) -> Floats:
    """(starts, players, states, max_actions) as the flow's (starts, states, slots)."""
    own = [q[:, player, ~model.terminal, :count] for player, count in enumerate(model.shape)]
    return np.ascontiguousarray(np.concatenate(own, axis=2))


def by_players(model: MarkovGame, table: Floats) -> Floats:
    """The reverse of `by_slots`. Terminal states and illegal actions hold zeros."""
    found = np.zeros((len(table), len(model.shape), len(model), max(model.shape)))
    for player, own in enumerate(np.split(table, np.cumsum(model.shape)[:-1], axis=2)):
        found[:, player, ~model.terminal, : own.shape[2]] = own
    return found * model.legal_table.swapaxes(0, 1)
