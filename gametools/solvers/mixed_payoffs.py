"""Games' payoffs as smooth functions of all the players' probabilities, laid end to end."""

import itertools

import numpy as np

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.solvers.regret import action_values


class MixedPayoffs:
    """For `payoffs` of shape (games, players, a1, ..., an).

    Methods take the numbers of some of the `games`, and `chances` with a row of a1 + ... + an for
    each. No row's answer depends on the others, even in its last bit.

    Attributes:
        parts: Each player's slice of the chances.
        owners: (actions, players): 1 where the action is the player's.
        siblings: (actions, actions): 1 where both are one player's.
    """

    def __init__(self, payoffs: Floats) -> None:
        self.payoffs = payoffs
        counts = payoffs.shape[2:]
        ends = np.cumsum([0, *counts])
        self.parts = [slice(*pair) for pair in itertools.pairwise(ends.tolist())]
        self._starts, self._owner = ends[:-1], np.repeat(np.arange(len(counts)), counts)
        self.owners = np.eye(len(counts))[self._owner]
        self.siblings = self.owners @ self.owners.T
        self._fixed_slopes: Floats | None = None
        if len(counts) == 2:  # Each payoff is then linear in the chances.
            ones = np.ones((len(payoffs), sum(counts)))
            self._fixed_slopes = self.values_and_slopes(ones, np.arange(len(payoffs)))[1]
            self._fixed_slopes.flags.writeable = False

    def totals(self, rows: Array, add: np.ufunc = np.add) -> Array:
        """For each action, the sum over its player's actions."""
        return np.asarray(add.reduceat(rows, self._starts, axis=-1).take(self._owner, axis=-1))

    def values_and_slopes(self, chances: Floats, games: Ints) -> tuple[Floats, Floats]:
        """Each action's payoff, and its derivative in each probability."""
        held = self.payoffs if self._fixed_slopes is None else self._fixed_slopes
        held = held if len(games) == len(held) else held.take(games, axis=0)
        if self._fixed_slopes is not None:
            return (held @ chances[..., None])[..., 0], held
        slopes = np.zeros((*chances.shape, chances.shape[1]))
        values = held[:, 0] if len(self.parts) == 1 else np.empty_like(chances)
        strategies = [chances[:, part] for part in self.parts]
        for player, other in itertools.permutations(range(len(strategies)), 2):
            block = action_values(held[:, player], strategies, player, other)
            slopes[:, self.parts[player], self.parts[other]] = block
            if other == (player + 1) % len(strategies):
                values[:, self.parts[player]] = (block @ strategies[other][..., None])[..., 0]
        return values, slopes

    def polish(self, starts: Floats, support: Bools, tied: Bools, games: Ints) -> Floats:
        """Chances on `support` near `starts`, at which each player's `tied` actions pay alike.

        The steps are Gauss-Newton's, which allow a singular system. The caller checks the result.
        """
        found, places, chances = starts.copy(), np.arange(len(games)), starts * support
        for _ in range(30):
            totals = self.totals(chances)
            is_sound = (totals > 0).all(axis=1) & np.isfinite(totals).all(axis=1)
            found[places] = starts[places]
            places, chances = places[is_sound], chances[is_sound] / totals[is_sound]
            found[places] = chances
            values, slopes = self.values_and_slopes(chances, games[places])
            weighted = self.siblings * chances[:, None]
            centred = (np.eye(len(self.owners)) - weighted) * tied[places, :, None]
            # Changes are relative to each chance, and each row to its own terms.
            sizes = abs(centred) @ (abs(slopes) @ chances[..., None])
            sizes[sizes == 0] = 1
            gaps = centred @ values[..., None] / sizes
            if not (unmet := abs(gaps).max(axis=(1, 2)) >= 1e-15).any():
                break
            jacobians = centred @ (slopes * chances[:, None]) / sizes
            rows = np.concatenate([jacobians, weighted[:, self._starts]], axis=1)[unmet]
            changes = np.linalg.pinv(rows, 1e-10)[..., : len(self.owners)] @ gaps[unmet]
            factors = np.maximum(1 - changes[..., 0], 0)
            moves = abs(factors - 1).max(axis=1) > 1e-15  # Else it is as near as it will come.
            places, chances = places[unmet][moves], (chances[unmet] * factors)[moves]
        return found
