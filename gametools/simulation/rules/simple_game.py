"""The tables of a `SimpleScenario`. Each step's results are listed, or else sampled."""

from collections.abc import Hashable
from contextlib import suppress
from itertools import product

import numpy as np

from gametools.games.joint_actions import strides_of
from gametools.games.markov import MarkovGame
from gametools.games.policy.observations import key_of
from gametools.games.spec import CUT, ENDED, RUNNING, Spec
from gametools.scenarios.adapters.environment import Turn, legal_table
from gametools.simulation.rules.model import positions_in
from gametools.simulation.rules.simple import Result, SimpleRules
from gametools.simulation.rules.whole_game import (
    Found,
    Steps,
    TooManyStatesError,
    WholeGame,
    game_of,
    mean_game,
    too_many,
)

SAMPLES = 16  # Independent samples of the steps that cannot be listed.
CALLS = 2**18  # Of `step`, by default. Plain Python takes some seconds over so many.
_SAMPLED_CALLS = 2**17
_LEAST_DRAWS, _MOST_DRAWS = 2, 256  # For each cell of each sample.
_LISTED = -1  # In place of the number of a sample.


class TooManyOutcomesError(TooManyStatesError):
    """The states are few enough, but their steps have too many results to list."""


def simple_game(
    rules: SimpleRules, spec: Spec, most_states: int, may_sample: bool
) -> WholeGame | None:
    """None if something cannot be listed, unless it `may_sample`."""
    calls = max(CALLS, most_states * spec.joint_count)
    search = _Search(rules, spec, most_states, calls, most_outcomes=calls)
    try:
        if not search.explore(_LEAST_DRAWS * may_sample):
            return None
    except TooManyOutcomesError:
        if not may_sample:
            raise
        search = _Search(rules, spec, most_states, calls, most_outcomes=SAMPLES * _LEAST_DRAWS)
        search.explore(_LEAST_DRAWS)
    rough = search.tables()
    cells = sum(listed is None for listed in search.listed.values())
    if cells and (draws := min(_SAMPLED_CALLS // (SAMPLES * cells), _MOST_DRAWS)) > _LEAST_DRAWS:
        with suppress(TooManyStatesError):  # More draws may find many more states.
            search.explore(draws)
            return search.tables()
    return rough


class _Search:
    """A breadth-first search from the starts.

    A scenario may count its steps in its state, or have no rules past a cut. So states that no
    episode can be in are left out, and are worth 0, as they are to a learner.
    """

    def __init__(
        self, rules: SimpleRules, spec: Spec, most_states: int, calls: int, most_outcomes: int
    ) -> None:
        self.rules, self.spec, self.most_states = rules, spec, most_states
        self.calls, self.most_outcomes = calls, most_outcomes
        self.listed: dict[tuple[int, ...], list[tuple[float, Result]] | None] = {}
        self.starts, self.start_draws = rules.listed_starts(CALLS // 4) or [], 0

    def explore(self, draws: int) -> bool:
        """Find every step. With no `draws`, it stops at one that cannot be listed, and says so."""
        if not self.starts:
            if not draws:
                return False
            self.start_draws = len(starts := self.rules.starts())
            self.starts = [(1 / len(starts), key) for key in starts]
        self.draws, self.turns = draws, list[Turn]()
        with self.rules.without_other_luck():
            return self._walk()

    def _walk(self) -> bool:
        self.rows: list[tuple[int, int, float, Result]] = []  # The cell, sample, chance and result.
        self.keys = list(dict.fromkeys(key for _, key in self.starts))
        depths, strides = dict.fromkeys(self.keys, 1), strides_of(self.spec.shape)
        for place, key in enumerate(self.keys):  # It grows meanwhile.
            if len(self.keys) > self.most_states:
                raise too_many(self.most_states)
            self.turns.append(turn := self.rules.turn(key))
            first = len(self.rows)
            for actions in product(*turn.legal):
                cell = place * self.spec.joint_count + int(strides @ actions)
                if not (results := self._results(key, actions)):
                    return False
                self.rows += [(cell, *result) for result in results]
                if len(self.rows) > self.calls:
                    raise TooManyOutcomesError(
                        f"The scenario's steps have more than {self.calls:,} results in all, the "
                        "limit. A larger max_states raises it."
                    )
            for *_, (following, status, _) in self.rows[first:]:
                if (
                    status == RUNNING
                    and following not in depths
                    and depths[key] < self.spec.max_steps
                ):
                    depths[following] = depths[key] + 1
                    self.keys.append(following)
        return True

    def _results(self, key: int, actions: tuple[int, ...]) -> list[tuple[int, float, Result]]:
        played = np.array(actions)
        if (key, *actions) not in self.listed:
            self.listed[key, *actions] = self.rules.listed(key, played, self.most_outcomes)
        if listed := self.listed[key, *actions]:
            return [(_LISTED, *outcome) for outcome in listed]
        self.most_outcomes = SAMPLES * _LEAST_DRAWS  # Nothing will be exact now, so list less.
        self.rules.result(key, played, 0)  # A true fault in the step shows with a real generator.
        return [
            (draw % SAMPLES, 1 / self.draws, self.rules.result(key, played, key + draw))
            for draw in range(SAMPLES * self.draws)
        ]

    def tables(self) -> WholeGame:
        spec, keys, count = self.spec, np.array(self.keys), len(self.keys)
        cells, samples, chances = (np.array([row[k] for row in self.rows]) for k in range(3))
        successors, statuses, rewards = (
            np.array([row[3][k] for row in self.rows]) for k in range(3)
        )
        first_chances, firsts = map(np.array, zip(*self.starts, strict=True))
        start = np.bincount(positions_in(firsts, keys), first_chances, count).astype(float)
        found = Found(keys, keys, legal_table(self.turns, spec.action_table), start)
        sampled = np.zeros((count + 1, spec.joint_count), bool)
        sampled.flat[cells[samples != _LISTED]] = True
        has_cuts, is_sampled = CUT in statuses, bool(sampled.any())

        def games(continues: np.ndarray) -> tuple[MarkovGame, ...]:
            each = []
            for sample in range(SAMPLES if is_sampled else 1):
                own = (samples == sample) | (samples == _LISTED)
                paid = np.zeros((count * spec.joint_count, len(spec.shape)))
                np.add.at(paid, cells[own], chances[own, None] * rewards[own])
                means = paid.reshape(count, spec.joint_count, -1).mT
                steps = Steps(cells[own], chances[own], successors[own], continues[own], means)
                each.append(
                    game_of(spec, found, steps, self.rules.describe, has_cuts or is_sampled)
                )
            return tuple(each)

        each, numbers = games(statuses != ENDED), dict[Hashable, int]()
        seen = [
            [numbers.setdefault(key_of(own), len(numbers)) for own in turn.observations]
            for turn in self.turns
        ]
        is_cut = (positions_in(successors[statuses == RUNNING], keys) == count).any()
        return WholeGame(
            model=mean_game(each),
            keys=each[0].keys,
            world=self.rules,
            seen=np.array(seen),
            ending=mean_game(games(statuses == RUNNING)) if has_cuts else None,
            cut=spec.max_steps if is_cut else None,
            samples=each if is_sampled else (),
            draws=SAMPLES * self.draws if is_sampled else 0,
            sampled_cells=sampled if is_sampled else None,
            start_draws=self.start_draws,
            by_looks=True,
        )
