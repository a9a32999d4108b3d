"""Exploitability in a large game, from rollouts alone.

In a sample of the policy's visits, each player tries each action. The switches that seem to pay
make a response, whose gain is then measured on fresh episodes. A better one may exist, so this
limits the gain only from below.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from gametools.analysis.gains.deviation import Deviation, replaced_by
from gametools.analysis.gains.result import Exploitability
from gametools.analysis.gains.tested import Tested, tested_gains
from gametools.arrays import Bools, Floats, Ints
from gametools.intervals import half_width
from gametools.simulation.play.final_policy import policy_at
from gametools.simulation.play.rollouts import FOLLOW, RolloutSampler, Switches
from gametools.simulation.rules.value_range import ValueRange

_LEAST, _MOST = 32, 20_000  # Limits on the visits that are tried, and on the fresh episodes.
_MOST_SHARES = 2**22  # Random numbers that are drawn at once.
_DESCRIBING_EPISODES = 200
_SEARCH, _TEST = 1, 2  # The seeds for finding a response, and for measuring it.


def gains_by_rollouts(sampler: RolloutSampler, value_range: ValueRange | None) -> Exploitability:
    """Find a response for each player by trying actions, and measure what it gains."""
    spec, spent = sampler.spec, sampler.steps
    starts = sampler.starts(_affordable(sampler, 4 * (len(spec.shape) + 1)), _TEST)
    samples, responses = np.arange(len(starts)), []
    usual = sampler.play(starts, samples, _TEST)
    unseen = sampler.unseen_return(usual).mean()
    for player in range(len(spec.shape)):
        tried = _tried(sampler, player)
        if not len(found := tried[tried["promise"] > 0].drop_duplicates("key")):
            continue
        table = np.repeat(found[["action"]].to_numpy(), spec.shape[player], axis=1)
        switches = Switches.of(player, found["key"].to_numpy(), table, by_situation=False)
        other = sampler.play(starts, samples, _TEST, switches=switches)
        key, action = int(found["key"].iloc[0]), int(found["action"].iloc[0])
        deviation = describe_deviation(sampler, switches, key, action)
        beyond = unseen + sampler.unseen_return(other).mean()
        responses.append(Tested(player, other.returns[:, player], beyond, deviation))
    effort = {"steps": sampler.steps - spent, "cut": sampler.cut}
    result, _ = tested_gains(spec, usual.returns, sampler.route.rewards, responses, **effort)
    if not value_range:
        return result
    least, most = map(np.asarray, value_range(starts))
    room = most[:, None] - usual.returns
    upper = room.mean(axis=0) + half_width(room, surprise=(most - least).max()) + unseen
    return replace(result, upper=np.maximum(upper, result.lower))


def describe_deviation(
    sampler: RolloutSampler, switches: Switches, key: int, action: int
) -> Deviation:
    """A response's switch at one key, with the steps that the whole response saves."""
    spec, route, saved = sampler.spec, sampler.route, None
    if spec.success:
        starts = sampler.starts(min(_DESCRIBING_EPISODES, route.episodes), _TEST)
        samples = np.arange(len(starts))
        before, after = (
            sampler.play(starts, samples, _TEST, switches=own, longest=route.longest).steps.mean()
            for own in (None, switches)
        )
        saved = float(before - after)
    policy = policy_at(sampler.policy, sampler.rules.world, np.array([key]))
    usual = replaced_by(action, policy.own[0, switches.player])
    state = sampler.rules.world.describe(key)
    return Deviation.of(spec, switches.player, usual, action, state, route.sure_step(key), saved)


def _affordable(sampler: RolloutSampler, rollouts_each: int) -> int:
    """How many samples fit in the budget, if each takes so many rollouts."""
    horizon, players = sampler.horizon, len(sampler.spec.shape)
    count = min(sampler.budget // (rollouts_each * horizon), _MOST_SHARES // horizon // players)
    return int(np.clip(count, _LEAST, _MOST))


def _tried(sampler: RolloutSampler, player: int) -> pd.DataFrame:
    """A row for each `key` and `action`, with its `promise` of gain, the largest first."""
    spec, route = sampler.spec, sampler.route
    count = _affordable(sampler, 2 * (sum(spec.shape) + len(spec.shape)))
    weights = np.array([spec.discount**step for step in route.steps.tolist()])
    visits = np.random.default_rng(player).choice(len(weights), count, p=weights / weights.sum())
    situations, keys = route.situations[visits], route.keys[visits]
    samples, actions = np.nonzero(sampler.rules.legal(keys)[:, player])

    def returns(samples: Ints, actions: Ints) -> tuple[Floats, Bools]:
        first = np.full((len(samples), len(spec.shape)), FOLLOW)
        first[:, player] = actions
        out = sampler.play(situations[samples], samples, _SEARCH, first_actions=first)
        return out.returns[:, player], out.certain * (not sampler.rules.has_luck)

    usual, usual_certain = returns(np.arange(count), np.full(count, FOLLOW))
    other, certain = returns(samples, actions)
    table = pd.DataFrame({"key": keys[samples], "action": actions, "lead": other - usual[samples]})
    table["certain"] = certain * usual_certain[samples]
    found = table.groupby(["key", "action"]).agg(
        mean=("lead", "mean"), error=("lead", "sem"), size=("lead", "size"), sure=("certain", "min")
    )
    error = found["error"].fillna(found["sure"].map(lambda sure: 0.0 if sure else np.inf))
    promise = (found["mean"] - error) * found["size"]
    return promise.rename("promise").sort_values(ascending=False, kind="stable").reset_index()
