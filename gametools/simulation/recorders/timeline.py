"""What every run records at its checkpoints: steps, counters, and how far the policy has to go."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gametools.arrays import Array, Floats, Ints
from gametools.jit import compiled
from gametools.simulation.recorders.api import Setup
from gametools.simulation.teams.observer import counters_of
from gametools.simulation.teams.policies import policy_of
from gametools.tables.experience import Experience, Step
from gametools.tables.growth import lazy_zeros
from gametools.tables.joint_q import OwnQ

SETTLED_DISTANCE = 0.05
SETTLED_SHARE = 0.2
_WATCHED_PROBABILITIES = 2**12
_WATCHED_VALUES = 2**14
# The same for any length of training: 1, 2, 3, 5, 7, 10, 15, 20, 30 and so on.
_LOOKS = np.unique(np.outer(10 ** np.arange(17), [10, 15, 20, 30, 50, 70]) // 10)


@compiled
class Timeline(NamedTuple):
    """Records steps, counters and policies at each checkpoint.

    It keeps the policies of the states that were met first: in a small scenario, all of them.
    The first checkpoints of a long run come late, so it also looks at the policy before them.
    """

    checkpoints: Ints
    steps: Ints
    counts: Ints  # (checkpoints, counters)
    policies: Floats  # (checkpoints, watched states, players, max_actions)
    looks: Ints  # When it looks, apart from the checkpoints.
    early_policies: Floats  # Like `policies`, for the looks.
    late: int  # The checkpoint with a fifth of training left.
    late_sizes: Floats  # Of the first values of the joint Q-table, then.
    late_visits: Ints

    @staticmethod
    def of(setup: Setup) -> "Timeline":
        count, (players, actions) = len(setup.checkpoints), setup.spec.action_table
        watched = max(1, _WATCHED_PROBABILITIES // (players * actions))
        looks = np.setdiff1d(_LOOKS[setup.checkpoints[:2].max() > _LOOKS], setup.checkpoints)
        return Timeline(
            checkpoints=setup.checkpoints,
            steps=np.zeros(count, np.int64),
            counts=np.zeros((count, len(counters_of(setup.team))), np.int64),
            policies=lazy_zeros((count, watched, players, actions)),
            looks=looks,
            early_policies=lazy_zeros((len(looks), watched, players, actions)),
            late=int((setup.checkpoints <= (1 - SETTLED_SHARE) * setup.spec.length).sum()) - 1,
            late_sizes=np.zeros(_WATCHED_VALUES),
            late_visits=np.zeros(_WATCHED_VALUES, np.int64),
        )

    def before(self, seen: Experience, team: Any, step: Step) -> None:
        pass

    def after(self, seen: Experience, team: Any, step: Step) -> None:
        pass

    def checkpoint(self, seen: Experience, team: Any, number: int) -> None:
        self.steps[number] = seen.steps[0]
        if self.counts.size:
            self.counts[number] = list(counters_of(team).values())
        _read_policy(seen, team, self.policies[number])
        if number == self.late:
            sizes, visits = _first_values(seen, team)
            self.late_sizes[: len(sizes)], self.late_visits[: len(sizes)] = sizes, visits

    def look(self, seen: Experience, team: Any, number: int) -> None:
        _read_policy(seen, team, self.early_policies[number])

    def records(self, seen: Experience, team: Any, states: Ints) -> dict[str, Array]:
        visits = seen.state_visits[: self.policies.shape[1]]
        taken = np.count_nonzero(self.steps)  # Not all, if training stopped early.
        policies = self.policies[:taken, : len(visits)]
        looks = self.looks[self.looks < self.checkpoints[taken - 1]]
        early = self.early_policies[: len(looks), : len(visits)]
        growth = self._value_growth(seen, team) if taken > self.late + 1 else np.nan
        return {
            "checkpoints": self.checkpoints[:taken],
            "steps": self.steps[:taken],
            "policy_distance": policy_distance(policies, policies[-1], visits),
            "looks": looks,
            "look_distance": policy_distance(early, policies[-1], visits),
            "value_growth": np.array([growth]),
            **dict(zip(counters_of(team), self.counts[:taken].T.copy(), strict=True)),
        }

    def _value_growth(self, seen: Experience, team: Any) -> float:
        """The share by which values grew in size over the last fifth, as a mean over its steps.

        Noise cancels, and values that are spreading out from a reward all grow.
        """
        sizes, visits = _first_values(seen, team)
        before = self.late_sizes[: len(sizes)]
        steps = np.maximum(visits - self.late_visits[: len(sizes)], 0)  # A split halves visits.
        larger = np.maximum(sizes, before)
        steps, growth = steps * (larger > 0), (sizes - before) / np.where(larger > 0, larger, 1)
        # Not `@`: BLAS would share it among threads, which changes its bits and keeps them busy.
        return float((steps * growth).sum() / max(steps.sum(), 1))


def _read_policy(seen: Experience, team: Any, out: Floats) -> None:
    watched = min(seen.states.size[0], len(out))
    out[:watched] = policy_of(team, seen, np.arange(watched))


def _first_values(seen: Experience, team: Any) -> tuple[Floats, Ints]:
    """The sizes of the joint Q-values that were met first, and their visits."""
    table = team.joint_q
    if isinstance(table, OwnQ):
        first = slice(min(seen.observations.size[0] * table.q[0].size, _WATCHED_VALUES))
        return np.abs(table.q.reshape(-1)[first]), table.visits.reshape(-1)[first]
    first = slice(min(seen.cells.size[0], _WATCHED_VALUES))
    return np.abs(table.q[first]).max(axis=1), seen.cell_visits[first]


def policy_distance(policies: Floats, other: Floats, visits: Array) -> Floats:
    """How far apart two policies are: a mean over the states, weighted by their visits.

    In each state it is the total variation distance, for the player whose is largest.
    """
    distances = np.abs(policies - other).sum(axis=-1).max(axis=-1) / 2
    return np.asarray((distances * visits).sum(axis=-1) / visits.sum())


def distances_in_time(records: Mapping[str, Array]) -> tuple[Ints, Floats]:
    """The times of a new run's looks and checkpoints, and how far the policy had then to go."""
    times = np.concatenate([records["looks"], records["checkpoints"]])
    distances = np.concatenate([records["look_distance"], records["policy_distance"]])
    return np.sort(times), distances[np.argsort(times)]


def policy_settled_at(checkpoints: Ints, distance: Floats) -> int | None:
    """The checkpoint from which the policy stayed near its end, if a fifth of training was left."""
    first = np.flatnonzero(distance > SETTLED_DISTANCE).max(initial=-1) + 1
    settled = int(checkpoints[first])
    return settled if settled <= (1 - SETTLED_SHARE) * checkpoints[-1] else None
