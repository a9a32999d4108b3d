"""What each player's better response really gains, on episodes that the search never saw."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from gametools.analysis.gains.result import Exploitability
from gametools.analysis.gains.tested import Tested, tested_gains
from gametools.analysis.responses.borrowed import Borrowed, borrowed_responses
from gametools.analysis.responses.found import Found, as_policy
from gametools.analysis.responses.lookahead import informed_gain
from gametools.analysis.responses.race import Winner, race
from gametools.analysis.responses.search import Search
from gametools.analysis.responses.situations import Departures
from gametools.arrays import Floats
from gametools.games.policy.players import Player
from gametools.simulation.play.arena import OutOfStepsError
from gametools.simulation.play.moves import Play, Response
from gametools.simulation.play.usual import UsualPlay

_EXPLORING, _RACING = 0.43, 0.12  # Of a player's steps. What they leave goes to fresh episodes.
_UNSEARCHED = 0.05  # Of all the steps. Fresh episodes get at least so much.
_FRESH = 2
_LEAST_EPISODES, _TESTING = 8, 1 / 3  # Those must fit in this share of the whole budget.


def least_budget(usual: UsualPlay) -> int:
    """With less, the steps would run out before the fewest fresh episodes were played."""
    return int(_least_test(usual) / _TESTING)


def gains_by_play(
    usual: UsualPlay, players: Sequence[int], given: Mapping[int, Player]
) -> tuple[Exploitability, dict[int, Found]]:
    """Search for these players' responses, and test them with all that is left of the budget.

    A response that is `given` is tested whether or not it wins its race.
    """
    arena, spec, needed = usual.arena, usual.arena.spec, least_budget(usual)
    if arena.whole_budget < needed:
        raise OutOfStepsError(
            f"A budget of {arena.whole_budget:,} steps is too small for episodes as long as these. "
            f"Raise budget to {round(needed + 500, -3):,} or more, or lower max_steps or discount."
        )
    offered = {k: Borrowed(k, "the response given", own) for k, own in given.items()}
    turns = [move.turn for episode in usual.episodes for move in episode.moves]
    choosers = [k for k in players if any(len(own.legal[k]) > 1 for own in turns)]
    responses: list[Response] = [*offered.values()]
    informed, whole = np.zeros(len(spec.shape)), arena.budget
    arena.budget -= max(2 * _least_test(usual), _UNSEARCHED * whole)
    steps = int((arena.budget - arena.steps) / max(len(choosers), 1))
    for player in choosers:
        with suppress(OutOfStepsError):
            winner, informed[player] = _sought(usual, player, offered, steps, len(choosers))
            if winner and winner.response is not offered.get(player):
                responses.append(winner.response)
    arena.budget = whole
    arena.use_stream(_FRESH)  # Audits of other policies then meet the same episodes.

    kept, switched, departures = _fresh_returns(usual, responses)
    tested, found = [], []
    for response, returns, own in zip(responses, switched.T, departures, strict=True):
        player, situations = response.player, own.situations()
        named = situations[0].deviation(spec, player, own.has_one_state) if situations else None
        is_given = response is offered.get(player)
        tested.append(Tested(player, returns, arena.unseen, named, own.changed, is_given))
        policy = partial(as_policy, response, arena.players.get(player))
        found.append(Found(response.kind, situations, policy))
    rewards = np.array([move.rewards for episode in usual.episodes for move in episode.moves])
    result, best = tested_gains(spec, kept, rewards, tested, cut=arena.cut)
    measured = result.measured
    assert measured
    unsought = np.isin(range(len(spec.shape)), [*players, *given], invert=True)
    measured.gain[unsought] = measured.margin[unsought] = measured.changed[unsought] = np.nan
    measured = measured._replace(informed=np.maximum(informed, result.lower))
    return replace(result, measured=measured), {k: found[place] for k, place in best.items()}


def _least_test(usual: UsualPlay) -> float:
    return _LEAST_EPISODES * (len(usual.arena.spec.players) + 1) * usual.length


def _sought(
    usual: UsualPlay, player: int, offered: Mapping[int, Response], steps: int, players: int
) -> tuple[Winner | None, float]:
    """The best response found in at most so many steps, and an informed player's gain."""
    arena, end = usual.arena, usual.arena.steps + steps
    guides = [*borrowed_responses(usual, player), *filter(None, [offered.get(player)])]
    search = Search(usual, player, guides)

    def winner_within(steps: int) -> Winner | None:
        learned = search.responses(arena.steps + int(_EXPLORING * steps))
        return race(usual, [*guides, *learned], arena.steps + int(_RACING * steps))

    winner = winner_within(steps)
    gain = max(winner.gain - winner.error, 0) if winner else 0.0  # The race flatters its winner.
    informed = informed_gain(usual, player, end - arena.steps, gain, players)
    # A response that was given needs those steps, to be measured.
    if not gain and player not in offered and end - arena.steps > _RACING * steps:
        winner = winner_within(end - arena.steps) or winner
    return winner, informed


def _fresh_returns(
    usual: UsualPlay, responses: Sequence[Response]
) -> tuple[Floats, Floats, list[Departures]]:
    """(episodes, players) by the policies, and (episodes, responses) on the same seeds."""
    arena, waves, start, count = usual.arena, [], usual.arena.steps, 0
    departures = [Departures(own.player, arena.spec) for own in responses]
    lineup, seats = [None, *responses], [own.player for own in responses]
    cost = usual.length * len(lineup)
    try:
        while arena.steps + cost <= arena.budget or count < _LEAST_EPISODES:
            is_watched = any(own.wants_more for own in departures)
            seeds = arena.new_seeds(arena.budget, cost)
            plays = [[Play(k, own, [] if is_watched else None) for own in lineup] for k in seeds]
            returns = np.array(arena.play(play for row in plays for play in row))
            waves.append(returns := returns.reshape(len(seeds), len(lineup), -1))
            count += len(seeds)
            cost = (arena.steps - start) / count
            for (first, *others), paid in zip(plays, returns, strict=True) if is_watched else ():
                for own, play, row in zip(departures, others, paid[1:], strict=True):
                    gain = row[own.player] - paid[0, own.player]
                    own.add(first.moves or (), play.moves or (), gain)
    except OutOfStepsError:
        if count < _LEAST_EPISODES:
            raise
    returns = np.concatenate(waves)
    return returns[:, 0], returns[:, np.arange(1, len(lineup)), np.array(seats, int)], departures
