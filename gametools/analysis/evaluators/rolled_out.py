"""A policy in a scenario that has rules, but too many states for tables: it is rolled out."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from gametools.analysis.cells import Afterwards, CellValues, Examined, Visits, estimated
from gametools.analysis.evaluators.base import Evaluator
from gametools.analysis.evaluators.case import Case
from gametools.analysis.gains.result import Exploitability
from gametools.analysis.responses.bounded import MOST_STARTS, gains_by_search
from gametools.analysis.responses.switched import gains_by_rollouts
from gametools.arrays import Bools, Floats, Ints
from gametools.games.checks import legal_cells
from gametools.games.policy.table import TablePolicy, by_player
from gametools.games.stores import StateNames
from gametools.scenarios.adapters.environment import Turn
from gametools.simulation.play.environments import turns_of
from gametools.simulation.play.episodes import Trace
from gametools.simulation.play.final_policy import policy_at
from gametools.simulation.play.rollouts import FOLLOW, RolloutSampler
from gametools.simulation.rules.model import Rules, RuleTables
from gametools.simulation.rules.value_range import value_range_of

ROLLOUTS = 16  # For each cell that chance has a part in.
NEAR_ROLLOUTS = 128  # For those that one player's switch leads to, which decide who gains.
_NEAR = 0.05  # The least chance of the others' actions in such a cell.
_BEST_EPISODES = 64


class RolledOutEvaluator(Evaluator):
    """Rollouts are exact wherever chance has no part in them."""

    def __init__(self, case: Case, rules: Rules, budget: int | None) -> None:
        assert case.team.keyed is not None
        self.scenario, self.spec, self.rules, self.keyed = (
            case.scenario,
            case.spec,
            rules,
            case.team.keyed,
        )
        rules.spec = case.spec
        self.sampler = RolloutSampler(rules, case.spec, self.keyed, budget)
        self._own: dict[int, CellValues] = {}
        self._found: dict[int, int] = {}  # A situation for each key that was retraced.

    def turn(self, key: int) -> Turn:
        return turns_of(self.scenario, self.spec, self.rules.world)(key)

    @cached_property
    def visits(self) -> Visits:
        route = self.sampler.route
        keys, first, counts = np.unique(route.keys, return_index=True, return_counts=True)
        order = np.argsort(first)
        is_cut = route.longest < self.spec.max_steps and route.steps.max() + 1 == route.longest
        return Visits(keys[order], counts[order] / counts.sum(), route.longest if is_cut else None)

    @cached_property
    def has_best(self) -> bool:
        best_values = getattr(self.scenario, "best_values", None)
        if best_values is None or not self.spec.shared_reward:
            return False
        is_known = self.spec.discount == self.scenario.spec.discount
        return is_known and best_values(self.sampler.route.situations[:1]) is not None

    @cached_property
    def best_length(self) -> float | None:
        if not self.has_best:
            return None
        rng, steps, route = np.random.default_rng(0), 0, self.sampler.route
        now = route.situations[route.steps == 0][:_BEST_EPISODES]
        episodes = len(now)
        for _ in range(route.longest):
            if not len(now):
                break
            steps += len(now)
            rule_tables = self.rules.tables(now)
            legal = legal_cells(rule_tables.masks(self.spec.shape)).reshape(len(now), -1)
            q = np.where(legal, self._best_q(rule_tables)[:, 0], -np.inf)
            luck = rng.choice(len(self.rules.chances), len(now), p=self.rules.chances)
            taken = np.arange(len(now)), q.argmax(axis=1), luck
            now = rule_tables.successors[taken][rule_tables.continues[taken]]
        return steps / episodes

    @cached_property
    def partial_sight(self) -> list[int]:
        """As far as the policy's own route shows."""
        route = self.sampler.route
        _, first = np.unique(route.situations, return_index=True)
        seen = self.rules.observations(route.keys[first[: 2**12]])
        return [k for k, own in enumerate(seen.T) if len(np.unique(own)) < len(own)]

    @cached_property
    def gains(self) -> Exploitability:
        """The bounded search where it can be had. If that leaves the verdict open, rollouts."""
        limits = value_range_of(self.scenario, self.spec)
        if not limits or self.rules.is_simple or (starts := self.rules.starts(MOST_STARTS)) is None:
            found = gains_by_rollouts(self.sampler, limits)
        else:
            found = gains_by_search(self.sampler, limits, starts)
            estimate = gains_by_rollouts(self.sampler, limits) if found.verdict == "open" else None
            if estimate and estimate.verdict == "exploitable":
                upper = np.maximum(np.minimum(estimate.upper, found.upper), estimate.lower)
                found = replace(estimate, upper=upper)
        is_hidden = len(np.unique(found.keys)) < len(found.keys)
        return replace(found, hidden_state=is_hidden or bool(self.partial_sight))

    def affordable(self, keys: Ints) -> Ints:
        spent, chosen = self.sampler.steps, []
        for key in keys[self.visits.of(keys) > 0].tolist():
            if self.sampler.steps - spent >= self.sampler.budget:
                break
            self._own_cells(key)
            chosen.append(key)
        return np.array(chosen, np.int64)

    def examine(self, keys: Ints, afterwards: Afterwards) -> Examined:
        keys = keys[np.isin(keys, [*self.visits.keys, *self._found])]
        parts = [CellValues(*np.zeros((4, 0, len(self.spec.shape), self.spec.joint_count)))]
        parts += map(self._own_cells if afterwards == "own" else self._best_cells, keys.tolist())
        cells = CellValues(*map(np.concatenate, zip(*parts, strict=True)))
        note = f"Cells that chance has a part in are means of {ROLLOUTS} or more rollouts."
        return Examined(
            keys=keys,
            names=StateNames(keys, self.rules.world.describe),
            legal=self.rules.legal(keys),
            policy=self._policy(keys),
            cells=cells,
            note=note * bool(cells.margin.any() or cells.lead_margin.any()),
        )

    def retrace(self, keys: Ints, played: Callable[[Ints], Bools]) -> None:
        wanted = set(keys.tolist()) - {*self.visits.keys.tolist(), *self._found}
        situations, keys, met = (
            self.sampler.route.situations,
            self.sampler.route.keys,
            dict[int, int](),
        )
        while len(keys) and not wanted <= met.keys():
            keys, firsts = np.unique(keys, return_index=True)
            new = np.array([key not in met for key in keys.tolist()])
            keys, situations = keys[new], situations[firsts[new]]
            met |= zip(keys.tolist(), situations.tolist(), strict=True)
            owners, *actions = np.nonzero(played(keys))
            tries = ROLLOUTS if self.rules.has_luck else 1
            trace = Trace.of(2 * tries * len(owners), len(actions))
            out = self.sampler.play(
                np.repeat(situations[owners], tries),
                np.tile(np.arange(tries), len(owners)),
                seed=0,
                first_actions=np.repeat(np.transpose(actions), tries, axis=0),
                longest=2,
                trace=trace,
            )
            seconds = out.steps.cumsum()[out.steps == 2] - 1
            situations, keys = trace.situations[seconds], trace.keys[seconds]
        self._found |= {key: met[key] for key in wanted & met.keys()}

    def _policy(self, keys: Ints) -> TablePolicy:
        return policy_at(self.keyed, self.rules.world, keys)

    def _situations(self, key: int) -> Ints:
        """A situation for each rollout, drawn from the policy's visits to this state."""
        if key in self._found:
            return np.full(NEAR_ROLLOUTS, self._found[key])
        alike = self.sampler.route.situations[self.sampler.route.keys == key]
        return np.random.default_rng(abs(key)).choice(alike, NEAR_ROLLOUTS)

    def _own_cells(self, key: int) -> CellValues:
        if key not in self._own:
            self._own[key] = self._rolled_out(key, self._situations(key))
        return self._own[key]

    def _rolled_out(self, key: int, situations: Ints) -> CellValues:
        """Roll out each cell of a state, and the policy itself with the same luck."""
        spec, sampler, players, here = (
            self.spec,
            self.sampler,
            len(self.spec.shape),
            np.array([key]),
        )
        legal = np.flatnonzero(legal_cells(by_player(self.rules.legal(here), spec.shape)))
        first = np.vstack(
            [np.full(players, FOLLOW), np.transpose(np.unravel_index(legal, spec.shape))]
        )

        def rolled(rows: Ints, count: int) -> tuple[Floats, Floats, Bools]:
            samples = np.repeat(np.arange(count), len(rows))
            actions = np.tile(first[rows], (count, 1))
            out = sampler.play(situations[samples], samples, abs(key), first_actions=actions)
            unseen = sampler.unseen_return(out).reshape(count, len(rows)).mean(axis=0)
            return out.returns.reshape(count, len(rows), players), unseen, out.certain

        once, unseen, certain = rolled(np.arange(len(first)), 1)
        certain &= not self.rules.has_luck and len(np.unique(situations)) == 1
        chances = self._policy(here).chances()[0]
        others = [chances.sum(axis=k, keepdims=True) >= _NEAR for k in range(players)]
        near = np.append(True, np.any(np.broadcast_arrays(*others), axis=0).ravel()[legal])
        returns, few = np.repeat(once, NEAR_ROLLOUTS, axis=0), ~certain & ~near
        for count, wanted in (NEAR_ROLLOUTS, ~certain & near), (ROLLOUTS, few):
            returns[:count, wanted], unseen[wanted], _ = rolled(np.flatnonzero(wanted), count)

        found, surprise = np.zeros((4, len(first), players)), np.ptp(returns, axis=(0, 1))
        for count, rows in (NEAR_ROLLOUTS, ~few), (ROLLOUTS, few):
            rare, beyond = surprise * ~certain[rows, None], unseen[rows, None]
            found[:, rows] = estimated(
                returns[:count, rows], returns[:, :1], players * len(legal), rare, beyond
            )
        found[2, certain] = unseen[
            certain, None
        ]  # The margin of a value that chance has no part in.
        table = np.zeros((4, 1, players, spec.joint_count))
        table[:, 0][..., legal] = found[:, 1:].mT  # The first row is that of the policy itself.
        return CellValues(*table)

    def _best_cells(self, key: int) -> CellValues:
        distinct, order = np.unique(self._situations(key), return_inverse=True)
        samples = self._best_q(self.rules.tables(distinct))[order, None]
        usual = samples @ self._policy(np.array([key])).chances().ravel()
        return estimated(samples, usual[..., None], samples[0].size, 0, 0)

    def _best_q(self, rule_tables: RuleTables) -> Floats:
        """(situations, players, joint actions): the payoffs with best play afterwards."""
        ahead, continues = np.zeros(rule_tables.successors.shape), rule_tables.continues
        ahead[continues] = self.scenario.best_values(rule_tables.successors[continues])
        return np.asarray(
            rule_tables.rewards + self.spec.discount * (ahead @ self.rules.chances)[:, None]
        )
