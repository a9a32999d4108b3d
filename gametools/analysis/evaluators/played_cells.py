"""Stage games by rollouts: go back to a visit, force the first actions, and play on.

All the rollouts of one sample share their luck, so their differences show what a choice is worth.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from itertools import product
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from gametools.analysis.cells import CellValues, Examined, SwitchValues, estimated, own_values
from gametools.arrays import Bools, Floats
from gametools.games.checks import legal_cells
from gametools.games.policy.observations import observation_text
from gametools.games.policy.players import copied
from gametools.games.policy.table import TablePolicy, by_player
from gametools.games.spec import Spec
from gametools.scenarios.adapters.environment import Turn, legal_table
from gametools.simulation.play.arena import Arena, OutOfStepsError
from gametools.simulation.play.moves import Move, Play, Scene
from gametools.simulation.play.team import question_of, seen_by
from gametools.simulation.play.usual import NoStatesError, UsualPlay, Visit, turn_key
from gametools.text.words import counted

MOST_STATES = 200
_LEAST_SAMPLES, _LEAST_WITHOUT_LUCK, _MOST_SAMPLES = 16, 2, 256
_LEAST_WHOLE_GAMES = 8  # If fewer can be afforded, only single switches are tried.
_MOST_CELLS = 2**12  # In a whole game, counting illegal ones.
_MOST_ROLLOUTS = 12_000
_LUCK_CHECKS = 6
_SPENT = 0.9  # Of the budget. The rest is for rollouts that are longer than expected.
_OWN_DRAWS = 32  # Calls that stand for the probabilities of a policy that draws for itself.


class PlayedStates(NamedTuple):
    examined: Examined  # The key of each is its place.
    turns: list[Turn]
    shares: Floats


class _Sample(NamedTuple):
    policy: TablePolicy  # Of one state.
    values: Floats  # (players, max_actions)
    q: Floats | None  # (players, joint actions)


def steps_for_each(usual: UsualPlay) -> float:
    """About how many steps the single switches of one state take to roll out."""
    cells = fmean(_cell_count(move.turn, False) for move in usual.episodes[0].moves)
    return _LEAST_SAMPLES * usual.length * (1 + cells * (1 if usual.copies else 2)) / _SPENT


def played_states(usual: UsualPlay, wanted: int | None = None) -> PlayedStates:
    """As many states as are wanted, or as the budget allows. A `NoStatesError` says why none is."""
    arena, spec, until = usual.arena, usual.arena.spec, usual.arena.until(_SPENT)
    if usual.why_no_way_back:
        raise NoStatesError(usual.why_no_way_back)
    visits = [own for own in usual.visits() if max(map(len, own.turn.legal)) > 1]
    if not visits:
        raise NoStatesError("No player ever had a choice.")
    has_luck = _has_luck(usual, visits[:_LUCK_CHECKS], until)
    least = _LEAST_SAMPLES if has_luck else _LEAST_WITHOUT_LUCK
    distinct = len(_grouped(visits, wanted or MOST_STATES))

    def affordable(is_whole: bool, visits: Sequence[Visit] = visits) -> float:
        """Samples, over all the states."""
        lengths = [_steps_left(own, arena) for own in visits]
        cells = fmean(_cell_count(own.turn, is_whole) for own in visits[:100])
        before = fmean(own.step + 1 for own in visits) * (1 if usual.copies else cells)
        after = fmean(map(arena.quick_length, lengths) if has_luck else lengths)
        most = math.inf if wanted else _MOST_ROLLOUTS / cells
        return min((until - arena.steps) / (before + cells * after), most)

    is_whole = math.prod(spec.shape) <= _MOST_CELLS
    is_whole = is_whole and affordable(True) >= least * min(distinct, wanted or _LEAST_WHOLE_GAMES)
    states = _grouped(visits, min(distinct, int(affordable(is_whole) / least)))
    # A few states may all come early in their episodes, and so cost more than most.
    total = min(affordable(is_whole, own) for own in (visits, [v[0] for v in states] or visits))
    count = int(np.clip(total / max(len(states), 1), least, _MOST_SAMPLES))
    samples = []
    for state in states:
        taken: list[_Sample] = []
        with suppress(OutOfStepsError):
            while len(taken) < count:
                taken.append(_sample(usual, state[len(taken) % len(state)], is_whole, has_luck))
        if len(taken) == count:
            samples.append(taken)
    if not samples:
        raise NoStatesError("The budget is too small to roll out even one state.")
    return _averaged(arena, states[: len(samples)], samples, has_luck)


def _grouped(visits: Sequence[Visit], most: int) -> list[list[Visit]]:
    """The visits by state, up to the first that would make more than `most` states."""
    groups: dict[Hashable, list[Visit]] = {}
    for visit in visits:
        if (key := turn_key(visit.turn)) not in groups and len(groups) >= most:
            break
        groups.setdefault(key, []).append(visit)
    return list(groups.values())


def _steps_left(visit: Visit, arena: Arena) -> int:
    length = len(visit.episode.moves)
    return (
        min(length, arena.spec.max_steps - visit.step)
        if length == arena.horizon
        else length - visit.step
    )


def _cell_count(turn: Turn, is_whole: bool) -> int:
    counts = [len(own) for own in turn.legal if len(own) > 1]
    return math.prod(counts) if is_whole else sum(counts)


def _has_luck(usual: UsualPlay, visits: Sequence[Visit], until: int) -> bool:
    """Whether play from a state can go two ways."""
    arena = usual.arena
    for visit in visits:
        outcomes = []
        for seed in arena.new_seed(), arena.new_seed():
            moves: list[Move] = []
            arena.play([Play(seed, moves=moves, quick=False, origin=usual.origin(visit, seed))])
            outcomes.append([(turn_key(own.turn), own.actions, own.rewards) for own in moves])
        is_mixed = any(max(own) < 1 for move in moves for own in move.chances)
        if is_mixed or outcomes[0] != outcomes[1] or arena.steps > until:
            return True
    return arena.team.draws_itself or arena.team.is_correlated


def _sample(usual: UsualPlay, visit: Visit, is_whole: bool, quick: bool) -> _Sample:
    arena, spec, turn = usual.arena, usual.arena.spec, visit.turn
    seed, policy = arena.new_seed(), _policy(arena, visit.scene)
    if is_whole:
        firsts = [dict(enumerate(cell)) for cell in product(*turn.legal)]
    else:
        firsts = [{k: action} for k, own in enumerate(turn.legal) if len(own) > 1 for action in own]
    values, q = np.zeros(spec.action_table), np.zeros((len(spec.shape), *spec.shape * is_whole))
    origin = usual.origin(visit, seed)
    played = arena.play(Play(seed, quick=quick, origin=origin, first=first) for first in firsts)
    for first, returns in zip(firsts, played, strict=True):
        if is_whole:
            q.reshape(len(q), -1)[:, np.ravel_multi_index([*first.values()], spec.shape)] = returns
        else:
            [(player, action)] = first.items()
            values[player, action] = returns[player]
    if is_whole:
        return _Sample(policy, own_values(q[None], policy.chances())[0], q.reshape(len(q), -1))
    return _Sample(policy, values, None)


def _policy(arena: Arena, scene: Scene) -> TablePolicy:
    """The team's play at one turn."""
    spec, own = arena.spec, np.zeros((1, *arena.spec.action_table))
    rows, joint = arena.team.keyed_chances(arena.env, scene.turn) if arena.team.keyed else ([], ())
    for seat, row in enumerate(rows):
        own[0, seat, : len(row)] = row
    for seat, player in arena.players.items():
        memories = copied([scene.memories[seat]] * (1 + _OWN_DRAWS * player.draws_itself))
        answers = player.answers([question_of(player, scene.turn, seat, one) for one in memories])
        own[0, seat, : player.count] = np.mean([chances for chances, _ in answers], axis=0)
    return TablePolicy(spec.shape, own, np.array([joint]) if joint else None)


def _averaged(
    arena: Arena, states: list[list[Visit]], samples: list[list[_Sample]], has_luck: bool
) -> PlayedStates:
    order = np.argsort([-len(own) for own in states], kind="stable")
    spec, turns = arena.spec, [states[place][0].turn for place in order]
    counts, first = np.array([len(states[place]) for place in order]), samples[0][0]

    def stacked(part: Callable[[_Sample], Any]) -> Floats:
        """(samples, states, ...)."""
        return np.array([list(map(part, samples[k])) for k in order]).swapaxes(0, 1)

    def valued(returns: Floats, chances: Floats, counted_in: Bools) -> CellValues:
        usual = (returns * chances).sum(axis=3, keepdims=True)
        returns = np.where(counted_in, returns, usual)
        # What surprised a player in any state may be waiting in each of the others.
        surprise = np.ptp(returns - usual, axis=0).max(axis=(0, 2), keepdims=True) * has_luck
        return estimated(
            returns, usual, int(switches.sum()), surprise, np.where(counted_in, arena.unseen, 0.0)
        )

    own, legal = stacked(lambda one: one.policy.own[0]), legal_table(turns, spec.action_table)
    joint = None if first.policy.joint is None else stacked(lambda one: one.policy.joint)[0, :, 0]
    policy = TablePolicy(spec.shape, own.mean(axis=0), joint)
    switches, returns = legal & (policy.own < 1), stacked(lambda one: one.values)
    values, rounding, _, margins = valued(returns, own, legal)
    by_visit = [  # The samples of a state go round its visits.
        np.array([returns[visit::count, k].mean(axis=0) for visit in range(count)])
        for k, count in enumerate(np.minimum(counts, len(returns)))
    ]
    cells, counted_in, tried = None, legal, "Each player's switches were"
    if first.q is not None:
        counted_in = legal_cells(by_player(legal, spec.shape)).reshape(len(legal), 1, -1)
        returns, tried = stacked(lambda one: one.q), "Each joint action was"
        cells = valued(returns, policy.chances().reshape(counted_in.shape), counted_in)
    highest = returns.max(axis=3, where=counted_in, initial=-np.inf, keepdims=True)
    if has_luck and (returns == highest).all(where=counted_in):
        margins[switches] = np.inf  # No action made a difference, but a rare reward might.

    leads = values - (values * policy.own).sum(axis=2, keepdims=True)
    clear = np.where(switches & (leads > margins + 2 * rounding), leads, 0)
    best = np.where(
        clear.any(axis=2), clear.argmax(axis=2), np.where(legal, leads, -np.inf).argmax(axis=2)
    )
    note = (
        f"{tried} rolled out {len(returns):,} times in {counted(len(turns), 'state')}, drawn at "
        "random from the policies' play."
    )
    names = [_turn_text(turn, spec) for turn in turns]
    switched = SwitchValues(values, np.where(switches, margins, 0), clear.max(axis=2), best)
    examined = Examined(
        np.arange(len(turns)), names, legal, policy, cells, note, switched, by_visit
    )
    return PlayedStates(examined, turns, counts / counts.sum())


def _turn_text(turn: Turn, spec: Spec) -> str:
    """What the players see."""
    seen = {
        name: observation_text(seen_by(turn, seat))
        for seat, name in enumerate(spec.players)
        if turn.observations[seat] is not None
    }
    if len(seen) == len(spec.players) and len(texts := set(seen.values())) == 1:
        return texts.pop()
    return ", ".join(f"{name} sees {text}" for name, text in seen.items())
