"""The concepts of the CoopE theorems, straight from their definitions.

Nothing here calls a solver, so that the solvers can be held to it. Only comparisons are used, which
are exact for every kind of number.
"""

from functools import cached_property

import numpy as np

from gametools.arrays import Array, Bools, Ints
from gametools.games.checks import legal_cells
from gametools.games.stage_games import StageGames

_FEW_CELLS = 40  # With more, it pays to look for equal outcomes.


class Facts:
    """What is true in each of a batch of games. Masks have the shape (games, cells)."""

    def __init__(self, games: StageGames) -> None:
        self.games = games
        q = games.q
        if q.dtype == object:
            q = np.unique(q, return_inverse=True)[1]
        self.payoffs: Array = _games_last(q.reshape(len(games), len(games.shape), -1))
        self.legal: Bools = np.ones_like(self.payoffs[:, 0], bool)
        if games.legal is not None:
            self.legal = _games_last(legal_cells(games.legal).reshape(self.legal.shape))
        self._legal_payoffs = np.where(self.legal[:, None], self.payoffs, self.payoffs.min())

    @cached_property
    def best_for(self) -> Bools:
        """(games, players, cells): the cell gives the player their largest payoff."""
        best = self._legal_payoffs.max(axis=2, keepdims=True)
        return np.asarray((self.payoffs == best) & self.legal[:, None])

    @cached_property
    def best_for_one(self) -> Bools:
        return np.asarray(self.best_for.any(axis=1))

    @cached_property
    def coope(self) -> Bools:
        """Definition 3: the cell is best for all."""
        return np.asarray(self.best_for.all(axis=1))

    @cached_property
    def pure_nash(self) -> Bools:
        """No player has an action that pays more against the others' actions."""
        stable = self.legal.copy("K")
        for player in range(len(self.games.shape)):
            own = self._grid(self._legal_payoffs[:, player])
            for deviation in np.moveaxis(own, player + 1, 0):
                stable &= (np.expand_dims(deviation, player + 1) <= own).reshape(stable.shape)
        return stable

    @cached_property
    def pareto(self) -> Bools:
        """No other cell is as good for all and better for one."""
        optimal = self.legal.copy("K")
        for rival in self._outcomes:
            optimal &= ~((rival >= self.payoffs).all(axis=1) & (rival > self.payoffs).any(axis=1))
        return optimal

    def beaten_for_anyone(self, cells: Bools) -> Bools:
        """(games,): some outcome pays some player more than one of these cells does."""
        return np.asarray((self._outcomes > self._least(cells)).any(axis=(0, 2, 3)))

    def pay_alike(self, cells: Bools) -> Bools:
        """(games,): each player gets the same in all these cells."""
        return np.asarray(((self.payoffs == self._least(cells)) | ~cells[:, None]).all(axis=(1, 2)))

    def mixes_of(self, cells: Bools) -> Bools:
        """The cells in which each player plays their part of some one of these cells."""
        grid = self._grid(cells)
        axes = set(range(1, grid.ndim))
        parts = [np.asarray(grid.any(axis=tuple(axes - {axis}))) for axis in sorted(axes)]
        return _games_last(legal_cells(parts).reshape(cells.shape))

    def simplest(self, among: Ints) -> int:
        """Of these games, the one with the fewest legal cells, and then the most zeros."""
        legal = self.legal[among]
        sizes = ((self.payoffs[among] != 0) & legal[:, None]).sum(axis=(1, 2))
        return int(among[np.lexsort([sizes, legal.sum(axis=1)])[0]])

    @cached_property
    def _outcomes(self) -> Array:
        """(outcomes, games, players, 1): every payoff vector, but equal ones mostly only once."""
        payoffs = self._legal_payoffs
        if payoffs.shape[2] <= _FEW_CELLS:
            return np.moveaxis(payoffs, 2, 0)[..., None]
        payoffs = np.take_along_axis(payoffs, np.lexsort(payoffs.swapaxes(0, 1))[:, None], axis=2)
        repeats = np.zeros(self.legal.shape, bool)
        repeats[:, 1:] = (payoffs[:, :, 1:] == payoffs[:, :, :-1]).all(axis=1)
        firsts = np.argsort(repeats, axis=1, kind="stable")[:, : (~repeats).sum(axis=1).max()]
        distinct = _games_last(np.take_along_axis(payoffs, firsts[:, None], axis=2))
        return np.moveaxis(distinct, 2, 0)[..., None]

    def _least(self, cells: Bools) -> Array:
        inside = np.where(cells[:, None], self.payoffs, self.payoffs.max())
        return np.asarray(inside.min(axis=2, keepdims=True))

    def _grid(self, cells: Array) -> Array:
        return cells.reshape(len(cells), *self.games.shape)


def _games_last(array: Array) -> Array:
    """The same array, laid out so that NumPy's inner loops are long: over the games, if many."""
    if len(array) < array.shape[-1]:
        return array
    return np.moveaxis(np.ascontiguousarray(np.moveaxis(array, 0, -1)), -1, 0)
