"""Reading the whole numbers that vertex enumeration leaves: as floats, and later as Fractions."""

from array import array
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import accumulate, islice

import numpy as np

from gametools.arrays import Floats
from gametools.jit.native import native_for_one_type
from gametools.solvers.equilibrium.single import CERTAIN, ZERO, Deferred, Numbers, Strategy
from gametools.solvers.nash.two_player.big_integers import as_int
from gametools.solvers.nash.two_player.extreme_pairs import Workspace
from gametools.solvers.nash.two_player.integer_payoffs import IntegerPayoffs
from gametools.solvers.nash.two_player.listing import VALUE, read_chances
from gametools.solvers.nash.two_player.rays import TOP

_WORD = 8  # Bytes.
_read_chances = native_for_one_type(read_chances)


class Enumerated:
    """The extreme equilibria of a batch of games, copied out of the workspace that found them.

    Attributes:
        counts: How many equilibria each game has, or UNFINISHED.
    """

    def __init__(self, space: Workspace, total: int, whole: IntegerPayoffs, compiled: bool) -> None:
        self._shape = rows, columns = whole.digits.shape[2:4]
        self._units = whole.units
        self.counts: list[int] = space.counts[: len(whole.digits)].tolist()
        self._starts = [0, *accumulate([count if count > 0 else 0 for count in self.counts])]
        self._addresses, words = space.addresses[:total].copy(), space.found.words
        self._words = words[: words[TOP]].tobytes()
        self._rows = np.empty((2, total), np.int64)
        first, second = chances = np.empty((total, rows)), np.empty((total, columns))
        recent = np.empty((2, 1 << total.bit_length() // 2 + 3), np.int64)
        used = _read_chances(compiled)(space.found, self._addresses, chances, self._rows, recent)
        first.setflags(write=False)
        second.setflags(write=False)
        self._chances = first[: used[0]], second[: used[1]]
        self._pairs: list[tuple[Floats, ...]] = []

    @property
    def chances(self) -> Floats:
        """(equilibria, labels): both strategies of each, for game after game, in order."""
        return np.hstack([own[rows] for own, rows in zip(self._chances, self._rows, strict=True)])

    def equilibria(self, game: int) -> Deferred:
        """One game's equilibria, in order."""
        if not self._pairs:
            first, second = (list(islice(own, len(own))) for own in self._chances)
            self._pairs = [(first[x], second[y]) for x, y in zip(*self._rows.tolist(), strict=True)]
        places = range(self._starts[game], self._starts[game + 1])
        return Deferred(self._pairs, self._in_fractions, places)

    def _in_fractions(self, place: int) -> Numbers:
        words, (rows, columns) = self._words, self._shape
        start, middle, end, first_shift, first_scale, second_shift, second_scale = self._index[
            place
        ]
        x, second = _read_record(words[start:middle], 0, rows, second_shift, second_scale)
        y, first = _read_record(words[middle:end], rows, columns, first_shift, first_scale)
        return (x, y), (first, second), ZERO

    @cached_property
    def _index(self) -> list[tuple[int, ...]]:
        """The bytes at which each equilibrium's records lie, and each player's shift and scale."""
        words = np.frombuffer(self._words, np.int64)
        middles = self._addresses + words[self._addresses]
        bounds = _WORD * np.array([self._addresses, middles, middles + words[middles]])
        units = self._units().T.reshape(-1, 4).repeat(np.maximum(self.counts, 0), axis=0).T
        return list(zip(*bounds.tolist(), *units.tolist(), strict=True))


@lru_cache(maxsize=2048)  # With ties, a vertex is in many equilibria.
def _read_record(
    record: bytes, first_label: int, actions: int, shift: int, scale: int
) -> tuple[Strategy, Fraction]:
    """A player's strategy, and what the opponent's best response to it earns."""
    words = array("q", record).tolist()
    entry = VALUE + 1 + words[VALUE]
    value = as_int(words[VALUE + 1 : entry])
    weights = {}
    while entry < len(words):
        end = entry + 2 + words[entry + 1]
        weights[words[entry] - first_label] = as_int(words[entry + 2 : end])
        entry = end
    total = sum(weights.values())
    strategy = [ZERO] * actions
    for action, weight in weights.items():
        strategy[action] = CERTAIN if weight == total else Fraction(weight, total)
    return tuple(strategy), Fraction(value + shift * total, scale * total)
