"""Reading the whole numbers that vertex enumeration leaves: as Fractions, or as floats."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np

from gametools.arrays import Array, Floats, Ints
from gametools.jit import native
from gametools.solvers.equilibrium import CERTAIN, ZERO, Equilibrium, Strategy
from gametools.solvers.nash.budget import Budget
from gametools.solvers.nash.two_player.big_integers import Naturals, as_int

_READ_AT_ONCE = 4096  # Equilibria, between looks at the clock.
_CLOSE = 1e-13  # Floats of two chances that differ by less may be in the wrong order.


@dataclass(frozen=True)
class Enumerated:
    """The extreme equilibria of a batch of games, as exact integers."""

    shape: tuple[int, ...]
    words: Ints  # Two rays for each equilibrium, as in `Workspace.found`.
    starts: Ints  # (games + 1,) each game's part of `words`
    counts: Ints  # (games,) how many equilibria each game has, or UNFINISHED
    shifts: Array  # As in `IntegerPayoffs`.
    scales: Array
    compiled: bool

    def equilibria(self, game: int, budget: Budget | None = None) -> tuple[Equilibrium, ...]:
        """One game's equilibria in Fractions, in order: all, unless the budget runs out."""
        words = tuple(self.words[self.starts[game] : self.starts[game + 1]].tolist())
        first_shift, second_shift = self.shifts[game].tolist()
        first_scale, second_scale = self.scales[game].tolist()
        rows, columns = self.shape
        found = []
        start = 1  # Each ray's entries come after its number.
        while start < len(words):
            middle = start + words[start] + 1
            end = middle + words[middle]
            x, x_support, second = _read_ray(
                words[start : middle - 1], 0, rows, second_shift, second_scale
            )
            y, y_support, first = _read_ray(
                words[middle:end], rows, columns, first_shift, first_scale
            )
            # For speed, this skips the named tuple's constructor and flattens `support_order`.
            equilibrium = tuple.__new__(Equilibrium, ((x, y), (first, second), ZERO))
            found.append((len(x_support) + len(y_support), x_support, y_support, equilibrium))
            start = end + 1
            if budget and len(found) % _READ_AT_ONCE == 0 and budget.ran_out:
                break
        return tuple([entry[-1] for entry in sorted(found)])

    @np.errstate(under="ignore")
    def chances(self) -> Floats:
        """(equilibria, labels): both strategies of each, for game after game, in the same order."""
        counts, labels = self.counts.clip(min=0), sum(self.shape)
        games = np.repeat(np.arange(len(counts)), counts)
        chances = np.zeros((len(games), labels))
        rays, supports = np.zeros((2, len(games), 2), np.int64)
        read = native(_read_floats, when=self.compiled)
        read(Naturals(self.words[self.starts[0] :]), chances, rays, supports)

        # With equal supports, each player's first chance nearly always settles the order.
        leads = np.take_along_axis(chances, labels - np.frexp(supports)[1], axis=1)
        sizes = np.bitwise_count(supports)
        kinds = games * (labels + 1) + sizes[:, 0] + sizes[:, 1]  # A batch is small, so they fit.
        for own in supports.T:
            kinds = kinds << labels + 1 | _support_ranks(own, labels)
        order = np.lexsort((*leads.T[::-1], kinds))
        chances = chances[order]
        alike = np.diff(kinds[order]) == 0
        first_gaps, second_gaps = np.diff(leads[order], axis=0).T
        gaps = np.where(np.diff(rays[order, 0]) == 0, second_gaps, first_gaps)
        for game in np.unique(games[1:][alike & (gaps < _CLOSE)]):
            exact = [
                [float(p) if p else 0.0 for p in x + y] for (x, y), _, _ in self.equilibria(game)
            ]
            chances[games == game] = exact
        return chances


@lru_cache(maxsize=2048)  # With ties, a vertex is in many equilibria.
def _read_ray(
    ray: tuple[int, ...], first_label: int, actions: int, shift: int, scale: int
) -> tuple[Strategy, tuple[int, ...], Fraction]:
    """A player's strategy, its support, and what the opponent's best response to it earns."""
    entry = 2 + ray[1]
    value = as_int(ray[2:entry])
    weights = {}
    while entry < len(ray):
        end = entry + 2 + ray[entry + 1]
        if weight := as_int(ray[entry + 2 : end]):
            weights[ray[entry] - first_label] = weight
        entry = end
    total = sum(weights.values())
    strategy = [ZERO] * actions
    for action, weight in weights.items():
        strategy[action] = CERTAIN if weight == total else Fraction(weight, total)
    return tuple(strategy), tuple(weights), Fraction(value + shift * total, scale * total)


def _read_floats(numbers: Naturals, chances: Floats, rays: Ints, supports: Ints) -> None:
    """For each equilibrium, fill in the chance of each label, and each ray's number and support.

    A support is a mask in which an earlier action is a higher bit.
    """
    words, start, labels = numbers.words, 0, chances.shape[1]
    for found in range(len(chances)):
        for player in range(2):
            rays[found, player], stop = words[start], start + 1 + words[start + 1]
            first, longest, total = numbers.end(start + 2), 0, 0.0
            entry = first
            while entry < stop:
                longest = max(longest, numbers.bits(entry + 1))
                entry = numbers.end(entry + 1)
            entry = first
            while entry < stop:
                chances[found, words[entry]] = numbers.as_float(entry + 1, longest)
                total += chances[found, words[entry]]
                supports[found, player] |= min(words[entry + 1], 1) << (labels - 1 - words[entry])
                entry = numbers.end(entry + 1)
            entry = first
            while entry < stop:
                chances[found, words[entry]] /= total
                entry = numbers.end(entry + 1)
            start = stop


def _support_ranks(supports: Ints, labels: int) -> Ints:
    """Numbers that rise as the supports do when they are compared as tuples of actions.

    Each is the support's place in a depth-first walk of all the subsets of the labels.
    """
    lowest = supports & -supports
    return np.asarray(np.bitwise_count(supports) + ((1 << labels) - supports - lowest))
