"""Telling a function that draws its actions from one that remembers what it has seen."""

import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable

_CALLS, _LONGEST_CYCLE, _FEWEST_CHANGES = 1_024, 256, 4
_FALSE_ALARM = 1e-6


def never_settles(ask: Callable[[], Hashable]) -> bool:
    """Whether the answers to one question stay irregular. A memory ends fixed, or in a cycle."""
    late = [ask() for _ in range(2 * _CALLS)][_CALLS:]
    changes = sum(one != other for one, other in itertools.pairwise(late))
    cycles = any(late[lag:] == late[:-lag] for lag in range(1, _LONGEST_CYCLE))
    return changes >= _FEWEST_CHANGES and not cycles


def order_matters(halves: Iterable[tuple[Counter[Hashable], Counter[Hashable]]]) -> bool:
    """Pearson's test, over questions that were each asked equally often in two orders."""
    from scipy.special import chdtrc

    statistic, freedom = 0.0, 0
    for first, second in halves:
        both = first + second
        statistic += sum((first[answer] - second[answer]) ** 2 / both[answer] for answer in both)
        freedom += len(both) - 1
    return freedom > 0 and bool(chdtrc(freedom, statistic) < _FALSE_ALARM)
