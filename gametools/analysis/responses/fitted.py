"""A response that is fitted to the log, for observations that seldom recur.

A choice's value is that of its observation plus that of its action there, each a ridge regression
on fixed random features. The targets are lambda-returns, corrected for the actions taken.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_banded

from gametools.analysis.responses.log import Choices, Log
from gametools.arrays import Bools, Floats, Ints
from gametools.simulation.play.arena import Sight, Switch

_MOST_CURVED = 160  # Features of each curved kind.
_ROWS_FOR_EACH = 12  # The rows that each of those needs.
_SWEEPS, _LAMBDA = 6, 0.7
_PENALTIES = np.logspace(-6, 2, 17)  # Times the number of rows.
_SUREST = 0.2  # The share of its switches that a cautious response keeps.


class Features(NamedTuple):
    """The inputs, scaled; bent lines through them; products of pairs; and gaps between places.

    A *place* is an input that takes several whole values, as a row or a column of a grid does.
    """

    centre: Floats
    spread: Floats
    directions: Floats  # (inputs, curved)
    offsets: Floats
    pairs: Ints  # (2, pairs)
    places: Ints  # Pairs likewise.

    @staticmethod
    def fitting(inputs: Floats, actions: int, rng: np.random.Generator) -> "Features":
        curved = min(_MOST_CURVED, len(inputs) // (_ROWS_FOR_EACH * actions))
        size, spread = inputs.shape[1], inputs.std(axis=0)
        varies = spread > 1e-9 * np.abs(inputs).max(axis=0)
        # Each direction involves few inputs, as what matters in an observation often does.
        directions = rng.standard_normal((size, curved))
        directions *= rng.random((size, curved)) < 3 / max(varies.sum(), 1)
        directions /= np.maximum(np.linalg.norm(directions[varies], axis=0), 1e-9)
        is_place = (inputs == inputs.round()).all(axis=0) & (np.ptp(inputs, axis=0) > 1)

        def pairs(among: Bools, apart: int, most: int) -> Ints:
            every = np.flatnonzero(among)[np.array(np.triu_indices(among.sum(), apart))]
            return rng.permutation(every, axis=1)[:, :most]

        return Features(
            centre=inputs.mean(axis=0),
            spread=np.where(varies, spread, np.inf),
            directions=directions,
            offsets=rng.uniform(-1.5, 1.5, curved),
            pairs=pairs(varies, 0, curved),
            places=pairs(is_place, 1, curved // 3),
        )

    def of(self, inputs: Floats) -> Floats:
        scaled = np.minimum(np.maximum((inputs - self.centre) / self.spread, -4), 4)
        bent = np.maximum(scaled @ self.directions + self.offsets, 0)
        products = scaled[..., self.pairs[0]] * scaled[..., self.pairs[1]]
        gaps = inputs[..., self.places[0]] - inputs[..., self.places[1]]
        nearness = [np.sign(gaps), gaps == 0, np.abs(gaps) <= 1]
        constant = np.full((*inputs.shape[:-1], 1), 3.0)
        return np.concatenate([constant, scaled, bent / 2, products / 4, *nearness], axis=-1)


@dataclass(frozen=True)
class FittedResponse:
    """It switches where the best action leads the player's policy by more than `least_lead`."""

    log: Log
    player: int
    features: Features
    weights: Floats  # (features, actions)
    least_lead: float

    def switch(self, sight: Sight) -> Switch | None:
        inputs = np.concatenate([self.log.numbers(sight), sight.usual, [sight.step]])
        return best_switch(self.features.of(inputs) @ self.weights, sight, self.least_lead)


def best_switch(values: Floats, sight: Sight, least_lead: float) -> Switch | None:
    action = max(sight.legal, key=values.tolist().__getitem__)
    lead = float(values[action] - values @ sight.usual)
    return Switch(action, lead) if lead > least_lead else None


class Ridge:
    """Regression on fixed rows, with the penalty that generalised cross-validation favours."""

    def __init__(self, rows: Floats) -> None:
        self.rows = rows
        sizes, self.axes = np.linalg.eigh(rows.T @ rows)
        self.sizes = np.maximum(sizes, 0)
        self.inverses = 1 / (self.sizes + max(len(rows), 1) * _PENALTIES[:, None])

    def fit(self, targets: Floats) -> Floats:
        along, kept = self.axes.T @ (self.rows.T @ targets), self.sizes * self.inverses
        errors = targets @ targets - ((2 - kept) * self.inverses) @ along**2
        # Neighbouring rows share their errors, so each feature is charged double.
        freedom = np.maximum(len(targets) - 2 * kept.sum(axis=1), 1e-9)
        return np.asarray(self.axes @ (along * self.inverses[np.argmin(errors / freedom**2)]))


def fitted_responses(log: Log, rows: Choices, rng: np.random.Generator) -> list[FittedResponse]:
    """A best response, one step of improvement on the policy, and the surest part of that step."""
    inputs = np.column_stack([log.all_numbers()[rows.views], rows.usual, rows.steps])
    features = Features.fitting(inputs, log.count, rng)
    whole = Ridge(features.of(inputs))
    by_action = [Ridge(whole.rows[rows.actions == action]) for action in range(log.count)]
    best, step = (_action_weights(whole, by_action, rows, is_best) for is_best in (True, False))
    values = whole.rows @ step
    leads = np.where(rows.legal, values, -np.inf).max(axis=1) - (values * rows.usual).sum(axis=1)
    surest = float(np.quantile(leads[leads > 0], 1 - _SUREST)) if (leads > 0).any() else 0.0
    kinds = (best, 0.0), (step, 0.0), (step, surest)
    return [FittedResponse(log, log.player, features, *kind) for kind in kinds]


def _action_weights(whole: Ridge, by_action: list[Ridge], rows: Choices, is_best: bool) -> Floats:
    """What each action adds to an observation's value, with best play afterwards or the policy."""
    count = len(rows.actions)
    base, extra = np.zeros(count), np.zeros(rows.legal.shape)
    bands = np.array([np.roll(-_LAMBDA * rows.onward, 1), np.ones(count)])
    for sweep in range(_SWEEPS):
        most = np.where(rows.legal, extra, -np.inf).max(axis=1)
        ahead = base + (most if is_best else (extra * rows.usual).sum(axis=1))
        taken = base + extra[np.arange(count), rows.actions]
        surprises = rows.rewards + rows.onward * np.roll(ahead, -1) - taken
        if sweep:
            targets = taken + solve_banded((0, 1), bands, surprises)
        else:  # Whole returns give the values their size at once.
            targets = solve_banded((0, 1), bands / [[_LAMBDA], [1]], surprises)
        base = targets.mean() + whole.rows @ whole.fit(targets - targets.mean())
        rest = targets - base
        weights = np.transpose(
            [own.fit(rest[rows.actions == k]) for k, own in enumerate(by_action)]
        )
        extra = whole.rows @ weights
    return weights
