"""Exploitability in a large game, from a bounded search for each player's best response."""

import copy
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from gametools.analysis.gains.deviation import Deviation
from gametools.analysis.gains.result import Exploitability, leading_player
from gametools.analysis.responses.bounded.layers import LEAST, MOST
from gametools.analysis.responses.bounded.search import BoundedSearch
from gametools.analysis.responses.switched import describe_deviation
from gametools.arrays import Floats, Ints
from gametools.games.stores import StateNames
from gametools.jit import in_threads
from gametools.simulation.play.final_policy import FinalPolicy, policy_at
from gametools.simulation.play.rollouts import RolloutSampler, Switches
from gametools.simulation.rules.model import Rules
from gametools.simulation.rules.value_range import ValueRange
from gametools.solvers.negligible import ROUNDING, beyond_rounding, negligible_gain, spread_of
from gametools.text.words import counted

_TRANSITIONS = 8  # For all the players together, for each step of the budget. They cost less.
MOST_STARTS = 256


def gains_by_search(
    sampler: RolloutSampler, value_range: ValueRange, starts: Ints
) -> Exploitability:
    """Search until every gain is known, or one is proved, or the budget is spent."""
    spec, players = sampler.spec, range(len(sampler.spec.shape))
    budget = _TRANSITIONS * sampler.budget
    search = partial(BoundedSearch, sampler.rules, sampler.policy, value_range, starts)

    valued = [0] if spec.shared_reward else players
    evaluations = [search(player, deviates=False) for player in valued]
    for evaluation in evaluations:
        while evaluation.work < budget / 32 / len(valued) and not _is_closed(evaluation, 0.1):
            evaluation.wave()
    evaluations *= len(players) // len(valued)
    least, most = np.transpose([evaluation.from_start for evaluation in evaluations])
    size = np.minimum(np.abs(least), np.abs(most))
    negligible = negligible_gain(size, spread_of(sampler.route.rewards.T))
    if (most - least > negligible + ROUNDING * size).any():
        budget //= 16  # No equilibrium can be proved while the policy's own value is so vague.

    searches = [
        BoundedSearch(*_own_copies(sampler), value_range, starts, player, deviates=True)
        for player in players
    ]
    for response, evaluation in zip(searches, evaluations, strict=True):
        response.begin_from(evaluation)
    while True:
        low, high = np.transpose([response.from_start for response in searches])
        spent = sum(response.work for response in searches)
        unsettled = (high - np.maximum(low, least) > ROUNDING * size) & (spent < budget)
        if (_gains(low, most) > negligible).any():  # The verdict is in, so the rest gets little.
            unsettled &= [response.work < budget / 64 for response in searches]
        if not unsettled.any():
            break
        _wave_together(list(compress(searches, unsettled)), sampler.is_compiled)

    situations = np.sort(evaluations[0].situations)
    values = np.stack([evaluation.at(situations) for evaluation in evaluations], axis=2)
    best = np.stack([response.at(situations) for response in searches], axis=2)
    keys = sampler.rules.keys(situations)
    count = len(np.unique(np.concatenate([response.situations for response in searches])))
    result = Exploitability(
        kind="bound",
        note=f"A search of {counted(count, 'state')} gave limits that are sure.",
        players=tuple(spec.players),
        discount=spec.discount,
        lower=_gains(low, most),
        upper=_gains(high, least),
        value=(least + most) / 2,
        negligible=negligible,
        states=StateNames(keys, sampler.rules.world.describe),
        keys=keys,
        values=values[LEAST],
        state_lower=_gains(best[LEAST], values[MOST]),
        state_upper=_gains(best[MOST], values[LEAST]),
        stage_regret=np.full(values[LEAST].shape, np.nan),
    )
    if not result.lower.any():
        return result
    return replace(
        result, deviation=_deviation(sampler, searches[leading_player(result.lower, negligible)])
    )


def _own_copies(sampler: RolloutSampler) -> tuple[Rules, FinalPolicy]:
    """Rules and a policy for one thread. Plain Python ones take turns, and so need no copies."""
    if not sampler.is_compiled:
        return sampler.rules, sampler.policy
    rules, policy = copy.copy(sampler.rules), sampler.policy
    rules.world = copy.deepcopy(rules.world)
    own, joint, unplayed = copy.deepcopy((policy.own, policy.joint, policy.unplayed))
    return rules, policy._replace(own=own, joint=joint, unplayed=unplayed)


def _wave_together(searches: list[BoundedSearch], on_threads: bool) -> None:
    """One wave of each. They share nothing, so the bits are the same on any number of threads."""

    def wave(part: slice) -> None:
        for search in searches[part]:
            search.wave()

    in_threads(wave, len(searches), 1 if on_threads else len(searches))


def _is_closed(search: BoundedSearch, share: float) -> bool:
    low, high = search.from_start
    return bool(high - low <= share * ROUNDING * min(abs(low), abs(high)))


def _gains(response: Floats, policy: Floats) -> Floats:
    return beyond_rounding(np.maximum(response - policy, 0), np.abs(response) + np.abs(policy))


def _deviation(sampler: RolloutSampler, search: BoundedSearch) -> Deviation | None:
    """The first place on the route at which the response does what the policy seldom does."""
    route, player = sampler.route, search.player
    switches = Switches.of(player, search.situations, search.replies, by_situation=True)
    rows = search.met.find_all(route.situations)
    met = np.flatnonzero(rows >= 0)
    met = met[np.argsort(route.steps[met], kind="stable")]
    replies = search.replies[rows[met]]
    chances = policy_at(sampler.policy, sampler.rules.world, route.keys[met]).own[:, player]
    changed = (replies != np.arange(replies.shape[1])) * chances[:, : replies.shape[1]]
    if not len(leaving := np.flatnonzero(changed.sum(axis=1) >= changed.sum(axis=1).max() / 2)):
        return None
    first = leaving[0]
    action = replies[first, changed[first].argmax()]
    return describe_deviation(sampler, switches, int(route.keys[met[first]]), action)
