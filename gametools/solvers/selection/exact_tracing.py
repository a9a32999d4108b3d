"""The tracing procedure of a two-player game, by pivoting in whole numbers.

With weight t on actual play, let x and y be t times the two strategies. Each action's shortfall
against x or y, plus 1 - t times the prior, is then linear in them. So the path is a chain of
straight pieces, and at each corner one action comes into use or goes out of it.
"""

import numpy as np

from gametools.arrays import Array, Floats

# A 45x45 game of 17-digit floats is just within both, and takes a quarter of the time of a path in
# floats. The numbers grow with the actions, and that lead shrinks.
_MOST_ACTIONS, _MOST_BITS = 100, 8_000


def exact_end(shortfalls: Array) -> Floats | None:
    """Both strategies, end to end, from whole `shortfalls` (2, m, n).

    It is None if the path meets a tie before its end, or the game is too large.

    The columns are x and y, each action's slack, 1 - t, the two best payoffs, and the right side.
    """
    (_, rows, columns), size = shortfalls.shape, sum(shortfalls.shape[1:])
    if size > _MOST_ACTIONS or size * int(shortfalls.max()).bit_length() > _MOST_BITS:
        return None
    table, prior = np.zeros((size + 2, 2 * size + 4), object), 2 * size
    parts, firsts = (slice(0, rows), slice(rows, size)), []
    table[:size, size:prior] = np.eye(size, dtype=int)
    for player, own in enumerate((shortfalls[0], shortfalls[1].T)):
        own, mine = own.astype(object), parts[player]
        totals = own.sum(axis=1)
        if (totals == totals.min()).sum() > 1:
            return None
        firsts.append(mine.start + int(totals.argmin()))
        table[mine, parts[1 - player]], table[mine, prior] = -own * (columns, rows)[player], -totals
        table[mine, prior + 1 + player] = table[size + player, mine] = 1
    table[size:, prior] = table[size:, -1] = 1

    basis, scale = np.arange(size, prior + 2), 1
    starts = (firsts[0], prior + 1), (firsts[1], prior + 2), (size, prior), (size + 1, firsts[1])
    for row, entering in starts:
        table, scale, basis[row] = *_pivoted(table, row, entering, scale), entering
    entering = firsts[0]
    while (leaving := _first_to_block(table, entering, basis, prior)) is not None:
        left = basis[leaving]
        table, scale, basis[leaving] = *_pivoted(table, leaving, entering, scale), entering
        if left == prior:
            chances = np.zeros(size)
            chances[basis[basis < size]] = table[basis < size, -1] / scale
            return chances
        entering = (left + size) % prior
    return None


def _pivoted(table: Array, row: int, column: int, scale: int) -> tuple[Array, int]:
    """The new table, and the common denominator of its entries."""
    own = table[row] if table[row, column] > 0 else -table[row]
    table = (table * own[column] - np.outer(table[:, column], own)) // scale
    table[row] = own
    return table, own[column]


def _first_to_block(table: Array, column: int, basis: Array, prior: int) -> int | None:
    rows = np.flatnonzero((basis <= prior) & (table[:, column] > 0))
    values, rates, first = table[rows, -1], table[rows, column], 0
    for other in range(1, len(rows)):
        if values[other] * rates[first] < values[first] * rates[other]:
            first = other
    tied = rows[values * rates[first] == values[first] * rates]
    if prior in basis[tied]:  # The path ends here, whatever else would change.
        tied = tied[basis[tied] == prior]
    return int(tied[0]) if len(tied) == 1 else None
