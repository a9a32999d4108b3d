"""How a finished run's team plays at any key, in a form that compiled code can ask.

Where the run played, that is `run.policy`. Elsewhere the learner itself is asked, since one that
goes by its own observation knows what to do in states that the team never met.
"""

from typing import Any, NamedTuple

import numpy as np

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.errors import InputError
from gametools.games.joint_actions import all_joint_actions
from gametools.games.policy import TablePolicy
from gametools.jit import compiled, kernel, native
from gametools.jit.compile_time import worth_compiling
from gametools.sampling import at_share
from gametools.scenarios.api import World
from gametools.simulation.play.points import point_play
from gametools.simulation.rules.model import positions_in
from gametools.simulation.run import Run, table_policy
from gametools.simulation.teams.guards import start_team
from gametools.simulation.teams.observer import Observed
from gametools.simulation.teams.policies import Learned
from gametools.tables import growth
from gametools.tables.experience import Experience
from gametools.tables.index import Index
from gametools.tables.joint_q import clear


@compiled
class UniformPlay(NamedTuple):
    """Uniform play over the legal actions, in place of a learner that cannot be rebuilt."""

    existing: Bools  # (players, max_actions)
    legal: Bools  # Workspace.
    observed: Ints

    def write(self, world: World, key: int, own: Floats, joint: Floats) -> bool:
        for player in range(len(own)):
            for action in range(own.shape[1]):
                self.legal[player, action] = self.existing[player, action]
        world.observe(key, self.observed, self.legal)
        for player in range(len(own)):
            count = 0
            for action in range(own.shape[1]):
                count += 1 if self.legal[player, action] else 0
            for action in range(own.shape[1]):
                own[player, action] = 1 / count if self.legal[player, action] else 0.0
        return False


@compiled
class TeamCopy(NamedTuple):
    """A copy of the team. It forgets each key once it has answered, so its tables never grow."""

    team: Any
    seen: Experience

    def write(self, world: World, key: int, own: Floats, joint: Floats) -> bool:
        states, observations = self.seen.states.size[0], self.seen.observations.size[0]
        clear(own)
        self.team.policy(self.seen, self.seen.meet(world, key), own)
        _forget(self.seen, states, observations)
        return False


@compiled
class CorrelatedTeamCopy(NamedTuple):
    """Like `TeamCopy`, for a team whose play is correlated."""

    team: Any
    seen: Experience

    def write(self, world: World, key: int, own: Floats, joint: Floats) -> bool:
        states, observations = self.seen.states.size[0], self.seen.observations.size[0]
        state = self.seen.meet(world, key)
        clear(own)
        for cell in range(len(joint)):
            joint[cell] = 0.0
        self.team.policy(self.seen, state, own)
        self.team.joint_policy(self.seen, state, joint)
        _forget(self.seen, states, observations)
        return True


@kernel
def _forget(seen: Experience, states: int, observations: int) -> None:
    seen.states.keep_first(states)
    seen.observations.keep_first(observations)


@compiled
class FinalPolicy(NamedTuple):
    """A team's policy at every key. `look` writes one key's into `own` and `joint`."""

    known: Index
    rows: Array  # (known,) each key's row in `own_rows` and `joint_rows`
    own_rows: Floats  # (rows, players, max_actions)
    joint_rows: Floats  # (rows, joint actions), with no columns if players draw apart
    practised: Bools  # (known,) visited often enough to have tried every joint action
    unplayed: Any  # Plays at other keys. Its `write` says whether it filled `joint`.
    counts: Ints  # (players,) of actions
    actions_of: Ints  # (joint actions, players), with no rows if players draw apart
    own: Floats  # (players, max_actions)
    joint: Floats

    def look(self, world: World, key: int) -> bool:
        """Write the play at this key into `own` and `joint`, and return `practised` for it."""
        place = self.known.find(key)
        if place >= 0:
            row = self.rows[place]
            for player in range(len(self.own)):
                for action in range(self.own.shape[1]):
                    self.own[player, action] = self.own_rows[row, player, action]
            for cell in range(len(self.joint)):
                self.joint[cell] = self.joint_rows[row, cell]
        elif not self.unplayed.write(world, key, self.own, self.joint):
            for cell in range(len(self.joint)):
                self.joint[cell] = 1.0
                for player in range(len(self.own)):
                    self.joint[cell] *= self.own[player, self.actions_of[cell, player]]
        return place >= 0 and self.practised[place]

    def choose(self, shares: Floats, actions: Ints, start: int, stop: int) -> None:
        """Draw actions from what `look` last wrote, for the players from `start` to `stop`.

        `shares` has a uniform random number for each player.
        """
        cell = at_share(self.joint, shares[start]) if len(self.joint) else -1
        for player in range(start, stop):
            if cell >= 0:
                actions[player] = self.actions_of[cell, player]
            else:
                actions[player] = at_share(self.own[player], shares[player])


def keyed_policy(table: TablePolicy, keys: Ints) -> FinalPolicy:
    """The policy that has a row of the table at each of these keys, and is uniform at others."""
    shape, joint = table.shape, table.joint
    actions_of = all_joint_actions(shape if joint is not None else (0,) * len(shape))
    existing = np.arange(max(shape)) < np.array(shape)[:, None]
    return FinalPolicy(
        known=Index.empty().holding(keys),
        rows=np.arange(len(keys), dtype=np.int32),
        own_rows=np.require(table.own, float, ["C", "W"]),
        joint_rows=np.zeros((len(keys), 0)) if joint is None else np.array(joint),
        practised=np.ones(len(keys), bool),
        unplayed=UniformPlay(existing, existing.copy(), np.zeros(len(shape), np.int64)),
        counts=np.array(shape),
        actions_of=actions_of,
        own=np.zeros(existing.shape),
        joint=np.zeros(len(actions_of)),
    )


def final_policy(run: Run) -> FinalPolicy:
    """The run's policy. If its team cannot be rebuilt, play is uniform where nothing was saved."""
    table, keys, visits = table_policy(run), run.keys, run.stage_games.state_visits
    assert visits is not None
    if run.regions:  # Each seed has regions of its own, so the policy goes by the world's point.
        policy, no_keys = keyed_policy(table, keys), Index.empty().holding(keys[:0])
        return policy._replace(known=no_keys, unplayed=point_play(run.by_points, policy.joint_rows))
    if "unplayed/keys" in run.judged:
        keys = np.concatenate([keys, run.judged["unplayed/keys"]])
        own = np.concatenate([table.own, run.judged["unplayed/own"]])
        joint = table.joint
        joint = None if joint is None else np.concatenate([joint, run.judged["unplayed/joint"]])
        table = TablePolicy(table.shape, own, joint)
    policy = keyed_policy(table, keys)
    policy.practised[:] = np.pad(visits >= run.spec.joint_count, (0, len(keys) - len(visits)))
    return policy._replace(unplayed=_rebuilt(run) or policy.unplayed)


def policy_at(policy: FinalPolicy, world: World, keys: Ints) -> TablePolicy:
    """The policy at these keys, which a plain world must have met."""
    own, joint = np.zeros((len(keys), *policy.own.shape)), np.zeros((len(keys), len(policy.joint)))
    large = len(keys) > 0 and worth_compiling("final policy", len(keys), policy, world)
    native(_read_policy_at, when=large)(policy, world, np.array(keys, np.int64), own, joint)
    return TablePolicy(tuple(policy.counts.tolist()), own, joint if len(policy.joint) else None)


def tabulated(policy: FinalPolicy, world: World, keys: Ints) -> FinalPolicy:
    """The policy of a scenario that has just these keys, as tables that need no learner."""
    known = policy.known.used()
    more = policy_at(policy, world, unplayed := np.setdiff1d(keys, known))
    joint = more.joint
    joint = None if joint is None else np.concatenate([policy.joint_rows[policy.rows], joint])
    table = TablePolicy(more.shape, np.concatenate([policy.own_rows[policy.rows], more.own]), joint)
    whole = keyed_policy(table, np.concatenate([known, unplayed]))
    return whole._replace(practised=np.pad(policy.practised, (0, len(unplayed))))


def table_at(policy: FinalPolicy, keys: Ints) -> TablePolicy:
    """The policy at keys for which it has a row."""
    rows = policy.rows[positions_in(keys, policy.known.used())]
    joint = policy.joint_rows[rows] if len(policy.joint) else None
    return TablePolicy(tuple(policy.counts.tolist()), policy.own_rows[rows], joint)


def compacted(policy: FinalPolicy) -> FinalPolicy:
    """The same policy, with equal rows held once. In a large run, most states were hardly met."""
    table = np.hstack([policy.own_rows.reshape(len(policy.own_rows), -1), policy.joint_rows])
    whole_rows = table.view(np.dtype((np.void, table[0].nbytes)))[:, 0]
    _, kept, rows = np.unique(whole_rows, return_index=True, return_inverse=True)
    return policy._replace(
        rows=rows[policy.rows].astype(np.int32),
        own_rows=policy.own_rows[kept],
        joint_rows=policy.joint_rows[kept],
    )


def _rebuilt(run: Run) -> TeamCopy | CorrelatedTeamCopy | None:
    if (learned := Learned(*run.plain_team) if run.plain_team else _restored(run)) is None:
        return None
    team, seen = growth.with_room(learned, learned.seen.states.crowded)
    return (CorrelatedTeamCopy if "joint_policy" in run.details else TeamCopy)(team, seen)


def _restored(run: Run) -> Learned | None:
    if run.learner is None or not growth.is_transparent(team := start_team(run.learner, run.spec)):
        return None
    # A new state has no cells and fresh rows, so the old ones matter only to a team's own indexes.
    leaving = () if growth.has_index(team) else ("states", "cells")
    team = Observed.of(team, run.spec) if run.observed else team
    try:
        return growth.restored(Learned(team, Experience.empty(run.spec)), run.tables, leaving)
    except InputError:  # Its tables are no longer those that were saved.
        return None


def _read_policy_at(
    policy: FinalPolicy, world: World, keys: Ints, own: Floats, joint: Floats
) -> None:
    for place in range(len(keys)):
        policy.look(world, keys[place])
        for player in range(own.shape[1]):
            for action in range(own.shape[2]):
                own[place, player, action] = policy.own[player, action]
        for cell in range(joint.shape[1]):
            joint[place, cell] = policy.joint[cell]
