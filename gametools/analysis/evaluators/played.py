"""A policy in an environment that can only be played."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from gametools.analysis.cells import Afterwards, CellValues, Examined, SwitchValues, Visits
from gametools.analysis.evaluators.base import Evaluator
from gametools.analysis.evaluators.case import Case, Effort
from gametools.analysis.evaluators.played_cells import PlayedStates, played_states, steps_for_each
from gametools.analysis.gains.result import Exploitability
from gametools.analysis.responses.found import Found
from gametools.analysis.responses.measured import gains_by_play, least_budget
from gametools.arrays import Ints
from gametools.games.spec import MAX_LENGTH
from gametools.progress import reporting
from gametools.scenarios.adapters.environment import Turn
from gametools.simulation.ground_truth import given_model
from gametools.simulation.play.arena import Arena
from gametools.simulation.play.team import environment_for
from gametools.simulation.play.usual import NoStatesError, UsualPlay, turn_key
from gametools.text.words import listed

BUDGET = 200_000
_LEAST_FOR_RUN = 10_000
_SAMPLING, _ROLLING_OUT = 0.03, 0.15  # Shares of the budget. The rest goes to the gains.
_MOST_ROLLING_OUT = 0.75  # If a number of states is asked for.


class PlayedEvaluator(Evaluator):
    """Its states are a sample of the policy's visits, and their keys are their places in it.

    Each part has its own share of the budget, so it is the same whichever others were asked for.
    """

    def __init__(self, case: Case, effort: Effort, why_no_rules: str) -> None:
        self.why_no_rules = why_no_rules
        self.spec, self.team, self.effort = case.spec, case.team, effort
        # Unless it is asked for, judging a run takes no longer than training it did.
        usual = int(np.clip(case.run.steps, _LEAST_FOR_RUN, BUDGET)) if case.run else BUDGET
        self.budget, self.steps = effort.budget or usual, 0
        self._make_env = partial(environment_for, case.scenario, case.spec, [case.team])
        self.pooled, self._responses = case.pooled, dict[int, Found]()
        world = getattr(self._make_env(), "world", None)
        goes_on = given_model(case.scenario) or hasattr(world, "resolve")  # Its rules have no cut.
        is_endless = goes_on and case.horizon is None and case.spec.discount < 1
        self._played = replace(case.spec, max_steps=MAX_LENGTH) if is_endless else case.spec

    def turn(self, key: int) -> Turn:
        return self._states.turns[key]

    @property
    def visits(self) -> Visits:
        return Visits(self._states.examined.keys, self._states.shares)

    @property
    def has_one_state(self) -> bool:
        episodes = self._usual.episodes
        return len({turn_key(move.turn) for own in episodes for move in own.moves}) == 1

    @cached_property
    def gains(self) -> Exploitability:
        everyone = range(len(self.spec.shape))
        return self.gains_of(everyone if self.effort.players is None else self.effort.players)

    def gains_of(self, players: Sequence[int]) -> Exploitability:
        """What responses gain that are sought for these players alone, or that were given."""
        arena = self._usual.arena
        left = int(arena.budget) - arena.steps - self._rollout_steps
        with self._part(left, 0, "Seeking better responses") as usual:
            found, self._responses = gains_by_play(usual, players, self.effort.responses)
        steps = self._usual.arena.steps + usual.arena.steps
        return replace(found, steps=steps, note=f"{found.note} {self.why_no_rules}".strip())

    def response(self, player: int) -> Found | None:
        return self._responses.get(player)

    def examine(self, keys: Ints, afterwards: Afterwards) -> Examined:
        found = self._states.examined
        assert found.tried is not None
        return found._replace(
            keys=keys,
            names=[found.names[key] for key in keys],
            legal=found.legal[keys],
            policy=found.policy.take(keys),
            cells=found.cells and CellValues._make(own[keys] for own in found.cells),
            tried=SwitchValues._make(own[keys] for own in found.tried),
            by_visit=[found.by_visit[key] for key in keys],
        )

    @property
    def limits(self) -> list[str]:
        """What could not be done."""
        found = []
        if not self._usual.replays:
            found.append(
                "A seed does not repeat the environment's episodes, so the intervals are wider, "
                "and another audit with this seed will differ."
            )
        if names := [player.name for player in self.team.players if player.draws_itself]:
            found.append(
                f"The policy of {listed(names)} draws its own random numbers. Return its "
                "probabilities for narrower intervals."
            )
        return found

    @cached_property
    def _usual(self) -> UsualPlay:
        most = self.effort.budget or BUDGET
        arena = Arena(self._make_env, self._played, self.team, self.effort.seed, most, self.pooled)
        usual = UsualPlay.of(arena, _SAMPLING * self.budget / most)
        self.budget = min(max(self.budget, least_budget(usual) + arena.steps), most)
        arena.budget = arena.whole_budget = self.budget
        self.steps += arena.steps
        return usual

    @cached_property
    def _states(self) -> PlayedStates:
        if self.effort.states == 0:
            raise NoStatesError("None was asked for.")
        with self._part(self._rollout_steps, 1, "Rolling out states") as usual:
            return played_states(usual, self.effort.states)

    @property
    def _rollout_steps(self) -> int:
        arena, count = self._usual.arena, self.effort.states
        most = arena.until(_ROLLING_OUT if count is None else _MOST_ROLLING_OUT) - arena.steps
        return most if count is None else min(most, int(count * steps_for_each(self._usual)))

    @contextmanager
    def _part(self, steps: int, stream: int, title: str) -> Iterator[UsualPlay]:
        arena = self._usual.arena.fork(steps, stream)
        try:
            with reporting(self.effort.progress, title, steps) as arena.show:
                yield replace(self._usual, arena=arena)
        finally:
            self.steps += arena.steps
