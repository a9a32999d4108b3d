"""What each player's better response really gains, on episodes that the search never saw."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from gametools.analysis.gains.deviation import Deviation
from gametools.analysis.gains.result import Exploitability
from gametools.analysis.gains.tested import Tested, tested_gains
from gametools.analysis.responses.log import view_key
from gametools.analysis.responses.planned import PlannedResponse
from gametools.analysis.responses.race import better_response
from gametools.arrays import Floats
from gametools.games.policy.observations import observation_text
from gametools.simulation.play.arena import Arena, OutOfStepsError, Response, Sight, sights_of
from gametools.simulation.play.usual import UsualPlay

_SEARCHING = 0.5  # Of the steps that are left. The rest go to fresh episodes.
_TESTING = 0.25  # The least share of the whole budget that they get.
_LEAST_EPISODES, _MOST_EPISODES = 8, 10_000
_DESCRIBING_STEPS = 2_000


def least_budget(usual: UsualPlay) -> int:
    """With less, the steps would run out before the fewest fresh episodes were played."""
    arena = usual.arena
    length = fmean(arena.quick_length(len(own.moves)) + 1 for own in usual.episodes)
    return int(round(_LEAST_EPISODES * (len(arena.spec.players) + 1) * length / _TESTING + 500, -3))


def _check_budget(usual: UsualPlay) -> None:
    arena, needed = usual.arena, least_budget(usual)
    if arena.whole_budget < needed:
        raise OutOfStepsError(
            f"A budget of {arena.whole_budget:,} steps is too small for episodes as long as these. "
            f"Raise budget to {needed:,} or more, "
            "or lower max_steps or discount."
        )


def gains_by_play(usual: UsualPlay, players: Sequence[int]) -> Exploitability:
    """Search for these players' responses, and test them with all that is left of the budget."""
    arena = usual.arena
    _check_budget(usual)
    until, responses = arena.until(_SEARCHING), []
    for done, player in enumerate(players):
        end = arena.steps + (until - arena.steps) // (len(players) - done)
        if response := better_response(usual, player, end):
            responses.append(response)
    kept, switched = _fresh_returns(arena, responses)
    tested = {
        response.player: Tested(returns, arena.unseen, *_described(usual, response))
        for response, returns in zip(responses, switched.T, strict=True)
    }
    rewards = np.array([move.rewards for episode in usual.episodes for move in episode.moves])
    return tested_gains(arena.spec, kept, rewards, tested, cut=arena.cut)


def _fresh_returns(arena: Arena, responses: Sequence[Response]) -> tuple[Floats, Floats]:
    """(episodes, players) by the policies, and (episodes, responses) on the same seeds."""
    kept: list[list[float]] = []
    switched = []
    try:
        while len(kept) < _MOST_EPISODES:
            seed = arena.new_seed()
            others = [arena.episode(seed, own)[own.player] for own in responses]
            kept.append(arena.episode(seed))
            switched.append(others)
    except OutOfStepsError:
        if len(kept) < _LEAST_EPISODES:
            raise
    return np.array(kept), np.array(switched)


def _described(usual: UsualPlay, response: Response) -> tuple[Deviation | None, float]:
    """If it is planned, the switch that matters most; and how much of the usual play it changes."""
    spec, player = usual.arena.spec, response.player
    sights: list[Sight] = []
    for episode in usual.episodes:
        sights += sights_of(episode.moves, player, usual.arena.team.is_correlated)
        if len(sights) > _DESCRIBING_STEPS:
            break
    switches = [(sight, switch) for sight in sights if (switch := response.switch(sight))]
    changed = sum(1 - sight.usual[switch.action] for sight, switch in switches) / max(
        len(sights), 1
    )
    if not isinstance(response, PlannedResponse) or not switches:
        return None, changed
    promise: dict[object, float] = defaultdict(float)
    for sight, switch in switches:
        promise[view_key(sight), switch.action] += spec.discount**sight.step * switch.lead
    best = max(promise, key=promise.__getitem__)
    there = [pair for pair in switches if (view_key(pair[0]), pair[1].action) == best]
    sight, action = there[0][0], there[0][1].action
    chances = np.mean([own.usual for own, _ in there], axis=0)
    steps = {own.step for own, _ in there}
    is_sure = len(steps) == 1 and len(there) == sum(own.step in steps for own in sights)
    chances[action] = -1
    state = (
        observation_text(sight.observation) if len(response.log.views) > 1 or sight.step else None
    )
    step = sight.step + 1 if is_sure else None
    return Deviation.of(spec, player, int(chances.argmax()), action, state, step), changed
