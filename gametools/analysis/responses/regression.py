"""Ridge regression on fixed random features of an observation."""

from typing import NamedTuple

import numpy as np

from gametools.arrays import Bools, Floats, Ints

_MOST_CURVED = 160  # Features of each curved kind.
_ROWS_FOR_EACH = 12  # The rows that each of those needs.
_PENALTIES = np.logspace(-6, 2, 17)  # Times the number of rows.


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
