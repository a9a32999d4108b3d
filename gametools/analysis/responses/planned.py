"""A response that is planned in a table of what each action led to, for observations that recur.

Value iteration in that table finds gains that take several switches, none of which pays alone.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gametools.analysis.responses.log import Choices, Log, view_key
from gametools.arrays import Floats, Ints
from gametools.games.policy.answers import Chances, evenly
from gametools.simulation.play.moves import Response, Sight

_MOST_SWEEPS = 150
_ROUNDING = 1e-9


@dataclass
class PlannedResponse(Response):
    """It keeps to the player's policy wherever it has no switch."""

    log: Log
    player: int
    is_timed: bool  # Whether it counts the steps, as pays near the end of an episode.
    switches: dict[tuple[int, ...], int]  # By view, step and last action, each 0 if unheeded.
    recalls: bool = False  # The others may answer that action.
    kind = "a plan in a learned tabular model"

    def choose(self, sight: Sight) -> Chances:
        view = self.log.views.get(view_key(sight), -1)
        action = self.switches.get((view, sight.step * self.is_timed, sight.last * self.recalls))
        return sight.usual if action is None else evenly([action], self.log.count)


class _Plan(NamedTuple):
    scores: Floats  # (places, actions)
    kept: Floats  # (places,) the value of keeping to the policy for one choice
    values: Floats  # (places,)


class Table:
    """The log as a decision process. A *place* is a view, with whatever else a response heeds."""

    def __init__(self, log: Log, rows: Choices, is_timed: bool, recalls: bool = False) -> None:
        self.log, self.is_timed, self.recalls = log, is_timed, recalls
        longest = int(rows.steps.max()) + 1
        steps, lasts = rows.steps * is_timed, rows.lasts * recalls
        codes = (rows.views * longest + steps) * (log.count + 1) + lasts
        _, first, places = np.unique(codes, return_index=True, return_inverse=True)
        self.keys = np.column_stack([rows.views, steps, lasts])[first]
        self.legal = rows.legal[first]
        self.usual = np.zeros(self.legal.shape)
        np.add.at(self.usual, places, rows.usual)
        self.usual /= self.usual.sum(axis=1, keepdims=True)

        # Running out of time says nothing of a place from which play has also gone on.
        used = ~(rows.timed_out & np.isin(places, places[rows.onward > 0]))
        self.cells: Ints = (places * log.count + rows.actions)[used]
        self.following = np.roll(places, -1)[used]
        self.rewards, self.onward = rows.rewards[used], rows.onward[used]
        self.tries = self._totals(np.ones(len(self.cells)))
        self.sweeps = min(longest, _MOST_SWEEPS)

        self._plain = self._plan(np.zeros(self.legal.shape))
        targets = self._targets(self._plain.values)
        self.scale = float(np.ptp(targets)) or 1.0
        errors = targets - self._plain.scores.ravel()[self.cells]
        repeats = len(self.cells) - np.count_nonzero(self.tries)
        self.noise = float(np.sqrt(errors @ errors / repeats)) if repeats else float(targets.std())

    def response(self, caution: float) -> PlannedResponse:
        """It switches where that leads by `caution` standard errors."""
        plan = self._plain
        if caution:
            plan = self._plan(-caution * self.noise / np.sqrt(np.maximum(self.tries, 1)))
        return self._switching(plan.scores, plan.kept)

    def explorer(self, rng: np.random.Generator) -> PlannedResponse:
        """It heads for the actions that have been tried least, as far as they might pay."""
        bonus = (self.noise + 0.1 * self.scale) / np.sqrt(np.maximum(self.tries, 1))
        untried = self._plain.values.max() + self.scale * (1 + rng.random(self.legal.shape))
        plan = self._plan(bonus, np.where(self.legal, untried, -np.inf))
        return self._switching(plan.scores, plan.kept)

    def _plan(self, bonus: Floats, untried: Floats | float = -np.inf) -> _Plan:
        is_tried, tries = self.tries > 0, np.maximum(self.tries, 1)
        known = np.where(is_tried, self.usual + 1e-12, 0)
        known /= known.sum(axis=1, keepdims=True)
        values = np.zeros(len(known))
        for _ in range(self.sweeps):
            q = self._totals(self._targets(values)) / tries
            scores, kept = np.where(is_tried, q + bonus, untried), (known * q).sum(axis=1)
            values = np.maximum(scores.max(axis=1), kept)
        return _Plan(scores, kept, values)

    def _switching(self, scores: Floats, kept: Floats) -> PlannedResponse:
        actions, leads = scores.argmax(axis=1), scores.max(axis=1) - kept
        is_new = self.usual[np.arange(len(actions)), actions] < 1
        at = np.flatnonzero(is_new & (leads > _ROUNDING * self.scale))
        places = map(tuple, self.keys[at].tolist())
        switches = dict(zip(places, actions[at].tolist(), strict=True))
        return PlannedResponse(self.log, self.log.player, self.is_timed, switches, self.recalls)

    def _targets(self, values: Floats) -> Floats:
        return np.asarray(self.rewards + self.onward * values[self.following])

    def _totals(self, amounts: Floats) -> Floats:
        totals = np.bincount(self.cells, amounts, self.legal.size)
        return np.asarray(totals, float).reshape(self.legal.shape)
