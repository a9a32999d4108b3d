"""A policy in a scenario that is small enough to put in tables."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from gametools.analysis.cells import Afterwards, CellValues, Examined, Visits
from gametools.analysis.evaluators.base import Evaluator
from gametools.analysis.evaluators.case import Case
from gametools.analysis.evaluators.sampled_tables import cell_margins, gain_limits
from gametools.analysis.gains.deviation import Deviation, replaced_by
from gametools.analysis.gains.result import Exploitability, leading_player
from gametools.analysis.responses.found import Found, legal_in
from gametools.analysis.responses.situations import Situation
from gametools.arrays import Floats, Ints
from gametools.errors import NoAnswerError
from gametools.games.policy import TablePolicy
from gametools.games.policy.given import Policy
from gametools.games.policy.observations import key_of
from gametools.games.policy.players import Question, UnlistedPolicyError, asked_everywhere
from gametools.games.stores import StateNames
from gametools.scenarios.adapters.environment import Turn
from gametools.simulation.play.environments import turns_of
from gametools.simulation.play.final_policy import keyed_policy
from gametools.simulation.play.team import in_tables, seen_by
from gametools.simulation.rules.model import positions_in
from gametools.simulation.rules.value_range import value_range_of
from gametools.simulation.rules.whole_game import WholeGame
from gametools.solvers.markov.cut_play import CutPlay, TooLongError, can_outlast, solved_play
from gametools.solvers.markov.solved_play import SolvedPlay
from gametools.solvers.markov.team_optimum import team_optimum
from gametools.solvers.negligible import ROUNDING, beyond_rounding
from gametools.solvers.table_regret import stage_regrets
from gametools.text.words import counted

_LEAST_VISITS = 1e-6  # A state that an episode visits less often counts as not visited.


class SolvedEvaluator(Evaluator):
    """Values are found when they are first needed. With no finite limit, that is a `NoAnswerError`.

    Attributes:
        table: The policy in each of the model's states.
        keyed: The same by key, with no need of a learner.
    """

    def __init__(self, case: Case, whole: WholeGame) -> None:
        self.scenario, self.spec, self.whole = case.scenario, case.spec, whole
        self.live = np.flatnonzero(~whole.model.terminal)
        self._seen = whole.seen
        if case.team.keyed:
            self.table, self.keyed = in_tables(case.team.keyed, case.scenario, whole)
        else:
            self.table = self._asked(case)
            keys, first = np.unique(whole.keys[self.live], return_index=True)
            self.keyed = keyed_policy(self.table.take(self.live[first]), keys)
        self._horizon = case.horizon

    def turn(self, key: int) -> Turn:
        return self._turns(key)

    @cached_property
    def state_visits(self) -> Floats:
        """The expected visits to each of the model's states in one episode."""
        return self._visits(self.play.joint)

    @cached_property
    def keys(self) -> Ints:
        keys = self.whole.keys[self.live]
        return keys[np.sort(np.unique(keys, return_index=True)[1])]

    @cached_property
    def visits(self) -> Visits:
        visits = np.bincount(
            positions_in(self.whole.keys[self.live], self.keys), self.state_visits[self.live]
        )
        met = visits >= min(_LEAST_VISITS, visits.max())
        return Visits(self.keys[met], visits[met] / visits[met].sum())

    @cached_property
    def best_play(self) -> SolvedPlay | None:
        """The team's optimal policy, or None unless it is a team game that has a stationary one."""
        model = self.play.model
        if not model.shared_reward or isinstance(self.play, CutPlay):
            return None
        try:
            return SolvedPlay(model, team_optimum(model, self.play.joint))
        except NoAnswerError:  # With no discount, some play earns without end.
            return None

    @property
    def has_best(self) -> bool:
        return self.best_play is not None

    @property
    def best_length(self) -> float | None:
        return float(self._visits(self.best_play.joint).sum()) if self.best_play else None

    @cached_property
    def partial_sight(self) -> list[int]:
        if self._seen is None:
            return []
        legal, found = self.whole.model.legal_table[self.live], []
        for player in range(legal.shape[1]):
            views = np.column_stack([self._seen[:, player], legal[:, player]])
            views = views[legal[:, player].sum(axis=1) > 1]
            is_whole = len(np.unique(views[:, 0])) == len(views)
            found += [] if is_whole or len(np.unique(views, axis=0)) == len(views) else [player]
        return found

    @cached_property
    def gains(self) -> Exploitability:
        whole, play, live = self.whole, self.play, self.live
        model, notes = play.model, [f"Computed on {counted(len(live), 'state')}."]
        lower = upper = play.gains
        least = most = model.start @ lower
        if not whole.is_exact:
            limits = value_range_of(self.scenario, self.spec)
            lower, upper, least, most = gain_limits(whole, play, limits)
            notes += [self._sampling]
            notes += ["With a reward_range, the scenario would give an upper limit."] * (not limits)
        regrets = stage_regrets(play.q, play.joint, model.legal, ROUNDING * play.q_sizes)
        cut = play.horizon if isinstance(play, CutPlay) else whole.cut
        own_keys = model.keys[live]
        return Exploitability(
            kind="exact" if whole.is_exact else "estimate",
            note=" ".join(notes),
            players=model.players,
            discount=model.discount,
            lower=least,
            upper=most,
            value=beyond_rounding(model.start @ play.values, model.start @ play.sizes + least),
            negligible=play.negligible,
            deviation=self._deviation(leading_player(least, play.negligible))
            if least.any()
            else None,
            hidden_state=bool(self.partial_sight) or len(np.unique(own_keys)) < len(own_keys),
            cut=cut,
            states=StateNames(live, model.name),
            keys=whole.keys[live],
            values=play.values[live],
            state_lower=lower[live],
            state_upper=upper[live],
            stage_regret=regrets[live],
        )

    def response(self, player: int) -> Found | None:
        if not (course := self.play.courses.get(player)):
            return None
        situations = []
        for state, _, action, step, gain in course.departures:
            usual = replaced_by(action, self.table.own[state, player])
            turn = self.turn(int(self.whole.keys[state]))
            seen, shown = turn.observations[player], self.whole.model.name(state)
            shown = shown if turn.state is None else seen_by(turn, player)
            situations.append(Situation(seen, shown, usual, action, gain, step=step))
        return Found("an exact best response", situations, partial(self._responding, player))

    def _responding(self, player: int) -> Policy:
        """For a player who can tell all the states apart."""
        turns = {state: self.turn(int(self.whole.keys[state])) for state in self.live.tolist()}
        is_timed = isinstance(self.play, CutPlay)
        waits = any(turn.observations[player] is None for turn in turns.values())
        if self.table.joint is not None or (is_timed and waits):
            raise NoAnswerError(
                "The response goes by the team's shared draw, or by steps that the player does not "
                "observe, so it is no policy of one player."
            )
        states: dict[object, int] = {}
        for state, turn in turns.items():
            states[seen := key_of(turn.observations[player])] = state
            states[seen, turn.legal[player]] = state

        def act(seen: Any, step: int = 0, legal: Any = None) -> Any:
            allowed = legal_in(seen, legal, self.spec.shape[player])
            state = states.get((key_of(seen), allowed), states[key_of(seen)])
            chances = self.play.strategy(player, step, state)
            return (chances, step + 1) if is_timed else chances

        return Policy(act, "probabilities", int if is_timed else None, masked=True)

    def examine(self, keys: Ints, afterwards: Afterwards) -> Examined:
        play = self.play if afterwards == "own" else self.best_play
        assert play is not None
        model, keys = play.model, keys[np.isin(keys, self.keys)]
        states = self.live[positions_in(keys, self.whole.keys[self.live])]
        mean = self._averaging(states)

        def averaged(table: Floats) -> Floats:
            rows = mean @ table.reshape(len(model), -1)
            return np.asarray(rows).reshape(len(keys), len(model.shape), model.playable.shape[1])

        q = averaged(play.q)
        rounding = margin = lead_margin = np.zeros(q.shape)
        if not self.whole.is_given or model.discount:  # Otherwise no payoff is computed.
            q = beyond_rounding(q, sizes := averaged(play.q_sizes))
            rounding = ROUNDING * sizes
        if self.whole.samples:
            margin, lead_margin = cell_margins(self.whole, play, self.play.joint, averaged)
        return Examined(
            keys=keys,
            names=StateNames(states, model.name),
            legal=model.legal_table[states],
            policy=self.table.take(states),
            cells=CellValues(q, rounding, margin, lead_margin),
            note=self._sampling if self.whole.samples else "",
        )

    @cached_property
    def _turns(self) -> Callable[[int], Turn]:
        return turns_of(self.scenario, self.spec, self.whole.world)

    @property
    def _sampling(self) -> str:
        counts = {"Each random step": self.whole.draws, "The start": self.whole.start_draws}
        return " ".join(f"{what} was sampled {n:,} times." for what, n in counts.items() if n)

    def _asked(self, case: Case) -> TablePolicy:
        model = self.whole.model
        if any(player.goes_by_state for player in case.team.players):
            raise UnlistedPolicyError("OpenSpiel's policies may go by the whole history.")
        # The starts come first, so that a function with a hidden memory shows how it opens.
        order = self.live[np.argsort(-model.start[self.live], kind="stable")]
        turns = [self.turn(key) for key in self.whole.keys[order].tolist()]
        own, numbers = np.zeros((len(model), *self.spec.action_table)), dict[object, int]()
        questions = [list(map(Question, turn.observations, turn.legal)) for turn in turns]
        own[order] = asked_everywhere(case.team.players, questions)
        if self._seen is None:
            seen = [
                [numbers.setdefault(key_of(one), len(numbers)) for one in turn.observations]
                for turn in turns
            ]
            self._seen = np.array(seen)[np.argsort(order)]
        return TablePolicy(model.shape, own)

    @cached_property
    def play(self) -> SolvedPlay:
        whole, joint, horizon = self.whole, self.table.chances(), self._horizon
        if whole.cut and not horizon and can_outlast(whole.model, whole.cut):
            horizon = whole.cut  # The tables lack later states, so hold only the game up to there.
        if horizon is None:
            play = SolvedPlay(whole.model, joint)
            try:
                play.values if whole.is_given or self.spec.discount < 1 else play.gains  # noqa: B018
                return play
            except NoAnswerError:  # With no discount, only the scenario's cut makes returns finite.
                if whole.is_given:
                    raise
        play = solved_play(whole.ending or whole.model, joint, horizon or self.spec.max_steps)
        if whole.samples and (isinstance(play, CutPlay) or whole.ending):
            raise TooLongError("A truncation is counted only in exact tables.")
        return play

    def _visits(self, joint: Floats) -> Floats:
        """A game that brings its tables is played to its end, if it surely has one."""
        play = SolvedPlay(self.whole.ending or self.whole.model, joint)
        is_whole = (
            self.whole.is_given and not isinstance(self.play, CutPlay) and play.model.terminal.any()
        )
        if is_whole and np.isfinite(visits := play.visits(None)).all():
            return visits
        return play.visits(self.spec.max_steps)

    def _deviation(self, player: int) -> Deviation | None:
        play, saved = self.play, None
        if not (course := play.courses.get(player)):
            return None
        state, _, action, step, _ = course.departures[0]
        usual = replaced_by(action, self.table.own[state, player])
        if self.spec.success and not isinstance(play, CutPlay):
            saved = float(
                self.state_visits.sum() - self._visits(play.responses[player].policy).sum()
            )
        name = play.model.name(state) if len(self.live) > 1 or isinstance(play, CutPlay) else None
        return Deviation.of(self.spec, player, usual, action, name, step, saved)

    @cached_property
    def _looks(self) -> Ints:
        """A number for each situation. Those that the team cannot tell apart share one."""
        looks = np.unique(self.whole.keys, return_inverse=True)[1]
        if self.whole.by_looks and self._seen is not None:
            _, first, alike = np.unique(self._seen, True, True, axis=0)
            joint, legal = self.play.joint[self.live], self.whole.model.playable[self.live]
            # Otherwise the learner goes by the state, or the legal actions tell it.
            if np.array_equal(joint, joint[first[alike]]) and np.array_equal(
                legal, legal[first[alike]]
            ):
                looks[self.live] = len(looks) + alike
        return looks

    def _averaging(self, states: Ints) -> sparse.csr_array:
        """(states, situations): the weights that average the situations that look like each.

        They go by the policy's visits, or are equal if it visits none of them.
        """
        looks, weights = self._looks, self.state_visits
        weights = np.where(np.bincount(looks, weights)[looks] > 0, weights, 1.0)
        weights /= np.bincount(looks, weights)[looks]
        return sparse.csr_array((weights, (looks, np.arange(len(looks)))))[looks[states]]
