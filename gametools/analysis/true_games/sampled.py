"""What the rules say of a run whose scenario is too large for tables: its policy is rolled out."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gametools.analysis.true_games.result import TIED, Afterwards, CellValues, Visits, half_width
from gametools.arrays import Bools, Floats, Ints
from gametools.games.checks import legal_cells
from gametools.simulation.play.final_policy import final_policy
from gametools.simulation.play.rollouts import FOLLOW, LONGEST, RolloutSampler
from gametools.simulation.rules import Rules, RuleTables, positions_in
from gametools.simulation.run import Run, table_policy
from gametools.solvers.counts import played_block

ROLLOUTS = 16  # For each cell that chance has a part in.
NEAR_ROLLOUTS = 128  # For those that one player's switch leads to, which decide who gains.
STEPS, PLAIN_STEPS = 2**24, 2**17  # For the stage games, unless more are asked for by name.
_EPISODES, _FIRST_EPISODES = 400, 8
_NEAR = 0.05  # The least chance of the others' actions in such a cell.
_BEST_EPISODES = 64


class Route(NamedTuple):
    """Every step of some episodes of the final policy."""

    situations: Ints
    keys: Ints
    steps: Ints  # From 0.
    episodes: int

    def sure_step(self, key: int) -> int | None:
        """The step, from 1, at which every episode first has this key, if there is one."""
        steps = self.steps[self.keys == key]
        return int(steps.min()) + 1 if (steps == steps.min()).sum() == self.episodes else None


class SampledRun:
    """A run's final policy, evaluated by rollouts. It offers what `SolvedRun` does."""

    is_sampled = False  # Rollouts are exact wherever chance has no part in them.

    def __init__(self, run: Run, rules: Rules) -> None:
        self.run, self.rules, self.policy = run, rules, final_policy(run)
        self.sampler = RolloutSampler(rules, self.policy)
        self.budget = STEPS if self.sampler.is_compiled else PLAIN_STEPS
        self._own: dict[int, CellValues] = {}

    @property
    def note(self) -> str:
        return f"Cells that chance has a part in are means of {ROLLOUTS} or more rollouts."

    @cached_property
    def route(self) -> Route:
        longest = min(self.run.spec.max_steps, LONGEST)

        def played(count: int) -> Route:
            starts = self.sampler.starts(count, seed=0)
            out = self.sampler.play(starts, np.arange(count), seed=0, traced_steps=longest)
            taken = np.arange(longest) < out.lengths[:, None]
            return Route(out.situations[taken], out.keys[taken], np.nonzero(taken)[1], count)

        length = len(played(_FIRST_EPISODES).keys) / _FIRST_EPISODES
        return played(int(np.clip(self.budget / 8 / length, _FIRST_EPISODES, _EPISODES)))

    @cached_property
    def visits(self) -> Visits:
        count = len(self.run.keys)
        visits = np.bincount(positions_in(self.route.keys, self.run.keys), minlength=count + 1)
        states = np.flatnonzero(visits[:count])
        return Visits(states, visits[states] / visits.sum())

    @cached_property
    def has_best(self) -> bool:
        """Whether it is a team game whose scenario knows the value of best play."""
        best_values = getattr(self.run.scenario, "best_values", None)
        if best_values is None or not self.run.spec.shared_reward:
            return False
        return best_values(self.route.situations[:1]) is not None

    @property
    def best_length(self) -> float | None:
        """The mean length of an episode of best play."""
        if not self.has_best:
            return None
        rng, steps = np.random.default_rng(0), 0
        now = self.route.situations[self.route.steps == 0][:_BEST_EPISODES]
        episodes = len(now)
        for _ in range(min(self.run.spec.max_steps, LONGEST)):
            if not len(now):
                break
            steps += len(now)
            rule_tables = self.rules.tables(now)
            legal = legal_cells(rule_tables.masks(self.run.spec.shape)).reshape(len(now), -1)
            q = np.where(legal, self._best_q(rule_tables)[:, 0], -np.inf)
            luck = rng.choice(len(self.rules.chances), len(now), p=self.rules.chances)
            taken = np.arange(len(now)), q.argmax(axis=1), luck
            now = rule_tables.successors[taken][rule_tables.continues[taken]]
        return steps / episodes

    def affordable(self, states: Ints) -> Ints:
        """The busiest of these that the policy visits, for as many as the budget allows."""
        shares, spent = self.visits.of(states), self.sampler.steps
        chosen = []
        for state in states[np.argsort(-shares, kind="stable")][: np.count_nonzero(shares)]:
            if self.sampler.steps - spent >= self.budget:
                break
            self._own_cells(int(state), self._situations(int(state)))
            chosen.append(state)
        return np.sort(np.array(chosen, np.int64))

    def cells(self, states: Ints, afterwards: Afterwards) -> tuple[Ints, CellValues]:
        """Those of these states that the rules reach, and their true payoffs."""
        elsewhere = self._located(np.setdiff1d(states, self.visits.states))
        states = states[np.isin(states, [*self.visits.states, *elsewhere])]
        parts = [CellValues(*np.zeros((4, 0, len(self.run.spec.shape), self.run.spec.joint_count)))]
        for state in states.tolist():
            if state in elsewhere:
                situations = np.full(NEAR_ROLLOUTS, elsewhere[state])
            else:
                situations = self._situations(state)
            fill = self._own_cells if afterwards == "own" else self._best_cells
            parts.append(fill(state, situations))
        return states, CellValues(*map(np.concatenate, zip(*parts, strict=True)))

    def _situations(self, state: int) -> Ints:
        """A situation for each rollout, drawn from the policy's visits to this state."""
        alike = self.route.situations[self.route.keys == self.run.keys[state]]
        return np.random.default_rng(state).choice(alike, NEAR_ROLLOUTS)

    def _own_cells(self, state: int, situations: Ints) -> CellValues:
        if state not in self._own:
            self._own[state] = self._rolled_out(state, situations)
        return self._own[state]

    def _rolled_out(self, state: int, situations: Ints) -> CellValues:
        """Roll out each cell of a state, and the policy itself with the same luck."""
        spec, players = self.run.spec, len(self.run.spec.shape)
        legal = np.flatnonzero(self.run.stage_games[state].legal_cells)
        first = np.vstack(
            [np.full(players, FOLLOW), np.transpose(np.unravel_index(legal, spec.shape))]
        )

        def rolled(rows: Ints, count: int) -> tuple[Floats, Floats, Bools]:
            samples = np.repeat(np.arange(count), len(rows))
            actions = np.tile(first[rows], (count, 1))
            out = self.sampler.play(situations[samples], samples, state, first_actions=actions)
            unseen = self.sampler.unseen_return(out).reshape(count, len(rows)).mean(axis=0)
            return out.returns.reshape(count, len(rows), players), unseen, out.certain

        once, unseen, certain = rolled(np.arange(len(first)), 1)
        certain &= not self.sampler.has_luck and len(np.unique(situations)) == 1
        chances = table_policy(self.run).chances(np.array([state]))[0]
        others = [chances.sum(axis=k, keepdims=True) >= _NEAR for k in range(players)]
        near = np.append(True, np.any(np.broadcast_arrays(*others), axis=0).ravel()[legal])
        returns = np.repeat(once, NEAR_ROLLOUTS, axis=0)
        few = ~certain & ~near
        for count, wanted in (NEAR_ROLLOUTS, ~certain & near), (ROLLOUTS, few):
            returns[:count, wanted], unseen[wanted], _ = rolled(np.flatnonzero(wanted), count)

        q, margin, lead_margin = np.zeros((3, len(first), players))
        spread = returns.max(axis=0).max(axis=0) - returns.min(axis=0).min(axis=0)
        for count, rows in (NEAR_ROLLOUTS, ~few), (ROLLOUTS, few):
            leads = returns[:count, rows] - returns[:count, :1]
            q[rows] = returns[:, 0].mean(axis=0) + leads.mean(axis=0)
            margin[rows] = np.hypot(half_width(leads), half_width(returns[:, 0]))
            lead_margin[rows] = half_width(leads, comparisons=players * len(legal))
            # A rare outcome may be in no sample: by the rule of three, 3 / count of the time.
            rare = 3 / count * spread * ~certain[rows, None]
            margin[rows] = np.maximum(margin[rows], rare)
            lead_margin[rows] = np.maximum(lead_margin[rows], rare * leads.any(axis=0))
        margin[certain] = 0

        def by_joint_action(rows: Floats) -> Floats:
            """The first row is that of the policy itself, and the rest are the legal cells."""
            table = np.zeros((1, players, spec.joint_count))
            table[0][:, legal] = rows[1:].T
            return table

        return CellValues(
            q=by_joint_action(q),
            rounding=TIED / 2 * np.abs(by_joint_action(q)),
            margin=by_joint_action(margin + unseen[:, None]),
            lead_margin=by_joint_action(lead_margin + unseen[:, None]),
        )

    def _best_cells(self, state: int, situations: Ints) -> CellValues:
        distinct, order = np.unique(situations, return_inverse=True)
        samples = self._best_q(self.rules.tables(distinct))[order]
        chances = table_policy(self.run).chances(np.array([state])).ravel()
        leads = samples - (samples @ chances)[..., None]
        q = samples.mean(axis=0)
        return CellValues(
            q=q[None],
            rounding=TIED / 2 * np.abs(q)[None],
            margin=half_width(samples)[None],
            lead_margin=half_width(leads, q.size)[None],
        )

    def _best_q(self, rule_tables: RuleTables) -> Floats:
        """(situations, players, joint actions): the payoffs with best play afterwards."""
        ahead = np.zeros(rule_tables.successors.shape)
        best_values = getattr(self.run.scenario, "best_values")  # noqa: B009
        ahead[rule_tables.continues] = best_values(rule_tables.successors[rule_tables.continues])
        return np.asarray(
            rule_tables.rewards + self.run.spec.discount * (ahead @ self.rules.chances)[:, None]
        )

    def _located(self, wanted: Ints) -> dict[int, int]:
        """A situation for each of these states, found by retracing the cells that were played."""
        run, found = self.run, np.full(len(self.run.keys) + 1, -1)
        met = np.zeros(len(found), bool)
        met[-1] = True
        situations, keys = self.route.situations, self.route.keys
        while len(situations) and not met[wanted].all():
            states, firsts = np.unique(positions_in(keys, run.keys), return_index=True)
            new = ~met[states]
            states, situations = states[new], situations[firsts[new]]
            met[states], found[states] = True, situations
            played = played_block(run.stage_games, states) if len(states) else None
            if played is None:
                break
            owners, *actions = np.nonzero(played)
            tries = ROLLOUTS if self.sampler.has_luck else 1
            out = self.sampler.play(
                np.repeat(situations[owners], tries),
                np.tile(np.arange(tries), len(owners)),
                seed=0,
                first_actions=np.repeat(np.transpose(actions), tries, axis=0),
                traced_steps=2,
            )
            situations, keys = (own[out.lengths == 2, 1] for own in (out.situations, out.keys))
        return {int(state): int(found[state]) for state in wanted if met[state]}
