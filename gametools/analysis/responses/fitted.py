"""Responses from Q(lambda), fitted to the log by a network, for observations that seldom recur.

The network has a *head* for each way to look ahead. Each gives an observation's value, and what
each action adds to it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_banded

from gametools.analysis.responses.log import Choices, Log
from gametools.analysis.responses.network import Network
from gametools.arrays import Array, Floats
from gametools.games.policy.answers import Chances, evenly
from gametools.simulation.play.moves import Response, Sight

_BATCH, _RATE = 128, 3e-3
# Weights decay in proportion to the errors on unseen rows. A fixed rate would not do: at 0.1 the
# network learned connect four's luck by heart, and at 1 it lost the fine effects of a push in mpe2.
_DECAY = 2.0
_MOST_ROWS = 2**17
_SUREST = 0.3  # The share of its switches that a cautious response keeps.


class _Head(NamedTuple):
    haste: float  # It scales the discount. Less widens the gaps between actions, but sees less far.
    trace: float
    weight: float  # In the loss.


_HEADS = _Head(0.9, 0.3, 1), _Head(0.8, 0, 1), _Head(1, 0.5, 0.3)


class Fit:
    """It goes on learning as the log grows."""

    def __init__(self, log: Log, rows: Choices, rng: np.random.Generator) -> None:
        self.log, self.rng, inputs = log, rng, _inputs(log, rows)
        outputs = len(_HEADS) * (log.count + 1)
        self.network = Network(inputs, inputs.shape[1] - log.count - 1, outputs, rng)
        # From a head's outputs to its values: the first, and the others less their mean.
        self._sums = np.vstack([np.ones(log.count), np.eye(log.count) - 1 / log.count], dtype="f")
        self._unit = 0.0  # Of returns.
        self._count = 0  # Of the rows that it has learned from.

    def values(self, features: Array) -> Array:
        """(..., heads, actions)."""
        outputs = self.network.layers(features)[-1]
        return np.asarray(outputs.reshape(*features.shape[:-1], len(_HEADS), -1) @ self._sums)

    def learn(self, rows: Choices, updates: int, pace: float) -> None:
        added, self._count = len(rows.actions) - self._count, len(rows.actions)
        rows = Choices._make(column[-_MOST_ROWS:] for column in rows)
        features, network = self.network.features(_inputs(self.log, rows)), self.network
        if not (unit := self._unit or _traced(rows.rewards, rows.onward).std()):
            return  # No reward has been met.
        self._unit, slopes = unit, self._sums.T[rows.actions, None]
        weights = np.array([head.weight for head in _HEADS], np.float32)
        for sweep in range(2):
            values = self.values(features)
            ahead = np.where(rows.legal[:, None], values, -np.inf).max(axis=2)
            targets = np.empty(ahead.shape, np.float32)
            for head, (haste, trace, _) in enumerate(_HEADS):
                later = haste * rows.onward * (1 - trace) * np.roll(ahead[:, head], -1)
                targets[:, head] = _traced(rows.rewards / unit + later, haste * trace * rows.onward)
            if not sweep:  # The network has yet to see the newest rows.
                misses = values[np.arange(len(values)), 0, rows.actions] - targets[:, 0]
                noise = float(np.sqrt(np.mean(misses[-max(added, _BATCH) :] ** 2)))
                decay = _DECAY * min(noise, 1)
            for batch in self.rng.integers(len(features), size=(updates // 2, _BATCH)):
                layers, own = network.layers(features[batch]), slopes[batch]
                taken = (layers[-1].reshape(_BATCH, len(_HEADS), -1) * own).sum(axis=2)
                errors = ((taken - targets[batch]) * weights)[..., None] * own
                network.descend(layers, errors.reshape(_BATCH, -1), _RATE * pace, decay)

    def responses(self, rows: Choices | None = None) -> list[Response]:
        """One for each head. Given rows, also one that makes only the surest switches there."""
        if not self._unit:
            return []
        found: list[Response] = [Fitted(self.log.player, self, k) for k in range(len(_HEADS))]
        if rows is not None:
            rows = Choices._make(column[-2_000:] for column in rows)
            values = self.values(self.network.features(_inputs(self.log, rows)))[:, 0]
            leads = np.where(rows.legal, values, -np.inf).max(axis=1)
            leads -= (values * rows.usual).sum(axis=1)
            if len(leads := leads[leads > 0]):
                found.append(Fitted(self.log.player, self, 0, np.quantile(leads, 1 - _SUREST)))
        return found


@dataclass
class Fitted(Response):
    player: int
    fit: Fit
    head: int
    least_lead: float = 0.0
    kind = "a network's fitted values"

    def choose(self, sight: Sight) -> Chances:
        inputs = np.concatenate([self.fit.log.numbers(sight), (*sight.usual, sight.step)])
        values = self.fit.values(self.fit.network.features(inputs))[self.head]
        return best_switch(values, sight, self.least_lead)


def best_switch(values: Array, sight: Sight, least_lead: float) -> Chances:
    """The best action, if it leads the player's policy by more than so much."""
    own = values.tolist()
    action = max(sight.legal, key=own.__getitem__)
    lead = sum(
        chance * (own[action] - value) for chance, value in zip(sight.usual, own, strict=True)
    )
    return evenly([action], len(own)) if lead > least_lead else sight.usual


def _inputs(log: Log, rows: Choices) -> Floats:
    return np.column_stack([log.all_numbers()[rows.views], rows.usual, rows.steps])


def _traced(amounts: Floats, carried: Floats) -> Floats:
    """Each amount, plus its share `carried` of the next result."""
    bands = np.array([np.roll(-carried, 1), np.ones(len(carried))])
    return np.asarray(solve_banded((0, 1), bands, amounts, check_finite=False))
