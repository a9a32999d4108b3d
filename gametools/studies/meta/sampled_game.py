"""A game whose payoffs are the means of matches, and which keeps those matches."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator

from gametools.arrays import Array, Floats
from gametools.errors import InputError
from gametools.exact import as_floats, as_integers
from gametools.formats.matches import Headings, Matches, read_matches
from gametools.games.checks import frozen
from gametools.games.game import Game
from gametools.games.joint_actions import action_names
from gametools.intervals import quantile
from gametools.settings import as_number
from gametools.studies.meta.resampling import Resampled, resampled
from gametools.text.numbers import rounded_text
from gametools.text.tables import TextPart
from gametools.text.words import counted, listed

if TYPE_CHECKING:
    import pandas as pd

_MOST_RESAMPLES = 10_000


class SampledGame(Game):
    """A `Game`, so every solver takes it. Its `visits` count the samples of each joint action.

    Attributes:
        error: Shaped like `payoffs`: the standard error of each. Infinite after one sample.
        margin: Likewise: half the width of each payoff's 95% interval, by Student's t.
    """

    def __init__(
        self, matches: Matches, *, symmetric: bool = False, zero_sum: bool = False, title: str = ""
    ) -> None:
        # Sums are of whole numbers, so that neither rounding nor the order of matches breaks a tie.
        paid, unit = as_integers(matches.paid)
        matches, self._unit = matches._replace(paid=2 * paid), 2 * unit
        matches = _on_one_side(matches) if symmetric else matches
        self._is_symmetric, self.shape = symmetric, tuple(map(len, matches.actions))
        cells = np.ravel_multi_index(tuple(matches.played.T), self.shape)
        order = np.argsort(cells, kind="stable")
        self._cells, self._starts, self._counts = np.unique(
            cells[order], return_index=True, return_counts=True
        )
        paid = matches.paid[order]
        self._paid = paid.astype(np.int64) if abs(paid).max() * len(paid) < 2**63 else paid
        counts = self._by_cell(self._counts[:, None])[0].astype(np.int64)
        # If the sides do not matter and the payoffs sum to zero, an action draws against itself.
        self._is_known = np.zeros(self.shape, bool)
        if symmetric and zero_sum:
            np.fill_diagonal(self._is_known, val=True)
        if len(missing := np.argwhere((counts == 0) & ~self._is_known)):
            others = len(missing) - 1
            raise InputError(
                "No match has the joint action "
                f"({listed(action_names(matches.actions, missing[0]))})"
                f"{f', nor {others:,} more' * bool(others)}, so its payoffs are unknown. Add "
                "matches of it, or leave out those of one of its actions."
            )
        means = self._means(self._paid)
        players, actions = matches.players, matches.actions
        super().__init__(
            self._by_cell(means), players=players, actions=actions, title=title, visits=counts
        )
        gaps = as_floats(paid / self._unit) - means.repeat(self._counts, axis=0)
        spreads, free = self._by_cell(np.hypot.reduceat(gaps, self._starts)), (counts - 1).clip(1)
        is_measured = (counts > 1) | self._is_known
        error = np.where(is_measured, spreads / np.sqrt(free * counts.clip(1)), np.inf)
        self.error: Floats = frozen(error)
        self.margin: Floats = frozen(error * quantile(free))
        self._samples = counts if self._is_known.all() else counts[~self._is_known]

    @classmethod
    def read(
        cls, table: Any, kind: str | None, actions: Headings, payoffs: Headings, *, symmetric: bool
    ) -> "SampledGame":
        """What `Game.from_samples` gives."""
        matches = read_matches(table, kind, actions, payoffs)
        return cls(matches, symmetric=symmetric, zero_sum=kind == "zero-sum")

    def resample(
        self, count: int = 200, *, alpha: float | None = None, population: int = 50, seed: int = 0
    ) -> Resampled:
        """Say how often each equilibrium and rank holds if each joint action's samples are redrawn.

        Args:
            count: How many games to draw. Each has as many samples, taken with replacement.
            alpha: Of the ranks, as `alpha_rank` takes it. A game that was made with
                `symmetric=True` is ranked with one population.
            population: Likewise.
            seed: Of the draws.

        Returns:
            Tables of the `equilibria` and the `ranks`, with the share of games in which each holds.
        """
        count = as_number("count", count, int, (1, _MOST_RESAMPLES))
        rng = np.random.default_rng(as_number("seed", seed, int, (0, math.inf)))
        if len(once := np.argwhere(np.isinf(self.error[0]))):
            raise InputError(
                f"The joint action ({listed(action_names(self.actions, once[0]))}) has one sample, "
                "which says nothing of its error. Resampling needs two or more of each."
            )
        games, fewest = self._redrawn(count, rng), int(self._samples.min())
        return resampled(self, games, fewest, alpha, population, symmetric=self._is_symmetric)

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each joint action and player: the mean `payoff`, its error and its samples."""
        import pandas as pd

        visits = np.asarray(self.visits)
        rows = [
            [*action_names(self.actions, cell), player]
            + [own[(k, *cell)] for own in (self.payoffs, self.error, self.margin)]
            + [visits[cell]]
            for cell in np.ndindex(self.shape)
            for k, player in enumerate(self.players)
        ]
        columns = [f"{player} action" for player in self.players]
        return pd.DataFrame(
            rows, columns=[*columns, "player", "payoff", "error", "margin", "samples"]
        )

    def printed(self) -> list[TextPart]:
        return [*super().printed(), self._note]

    @property
    def _note(self) -> str:
        least, most = int(self._samples.min()), int(self._samples.max())
        text = "An action against itself pays 0. Each other" if self._is_known.any() else "Each"
        text += f" payoff is a mean of {f'{least:,} to ' * (least < most)}{counted(most, 'sample')}"
        if np.isinf(self.error).any():
            return f"{text}. The error of one sample is unknown."
        if not self.margin.any():
            return f"{text}, which were all alike."
        return f"{text}. The widest 95% interval is ±{rounded_text(self.margin.max(), 2)}."

    def _redrawn(self, count: int, rng: Generator) -> Iterator[Game]:
        starts, counts = self._starts.repeat(self._counts), self._counts.repeat(self._counts)
        for _ in range(count):
            yield Game(self._by_cell(self._means(self._paid[starts + rng.integers(counts)])))

    def _means(self, paid: Array) -> Floats:
        """(played cells, players): the floats that are nearest to the exact means."""
        totals = np.add.reduceat(paid, self._starts).astype(object)
        return as_floats(totals / (self._counts.astype(object)[:, None] * self._unit))

    def _by_cell(self, values: Array) -> Floats:
        """From (played cells, players) to (players, a1, ..., an)."""
        table = np.zeros((len(self.shape), math.prod(self.shape)))
        table[:, self._cells] = values.T
        table = table.reshape(-1, *self.shape)
        return table + np.tril(table[::-1].swapaxes(1, 2), -1) if self._is_symmetric else table


def _on_one_side(matches: Matches) -> Matches:
    """The same matches, with the sides swapped where that puts the earlier action first.

    If both took the same action, each gets the mean of their payoffs, which are even numbers.
    """
    if len(matches.actions) != 2:
        raise InputError(f"symmetric=True needs two players, not {len(matches.actions)}.")
    names = list(dict.fromkeys([*matches.actions[0], *matches.actions[1]]))
    places = (np.array(list(map(names.index, own))) for own in matches.actions)
    played = np.column_stack(
        [own[codes] for own, codes in zip(places, matches.played.T, strict=True)]
    )
    first, second = played[:, :1], played[:, 1:]
    paid = np.where(first > second, matches.paid[:, ::-1], matches.paid)
    paid = np.where(first == second, paid.sum(axis=1, keepdims=True) // 2, paid)
    return Matches(matches.players, [names, names], np.sort(played, axis=1), paid)
