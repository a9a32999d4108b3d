from typing import NamedTuple

import numpy as np
import pytest

from gametools import InputError
from gametools.tables import growth
from gametools.tables.index import Index, IntsPerState


class Tally(NamedTuple):
    states: Index
    counts: IntsPerState


def test_a_growing_table_agrees_with_a_dict():
    keys = np.random.default_rng(0).integers(-(2**63), 2**63, 300) >> np.arange(300) % 64
    tally, expected = Tally(Index.empty(), np.full(1, 7)), {}
    tally = growth.with_room(tally, tally.states.crowded)
    for key in keys.tolist() * 2:
        assert (tally.states.find(key) >= 0) == (key in expected)
        tally.counts[tally.states.row(key)] += 1
        expected[key] = expected.get(key, 7) + 1
        if tally.states.crowded[0]:
            tally = growth.with_room(tally, tally.states.crowded)
    copy = growth.restored(Tally(Index.empty(), np.full(1, 7)), growth.arrays_of(tally))
    assert {key: copy.counts[copy.states.find(key)] for key in expected} == expected
    assert copy.states.used().tolist() == list(expected)
    assert copy.counts[-1] == 7


def test_many_keys_are_added_and_found_at_once():
    index = Index.empty().holding(np.array([9, -4]), spare=3)
    index.add_all(np.array([7, 9, 2**62, 7]))
    assert index.find_all(np.array([2**62, 8, -4, 7, 9])).tolist() == [3, -1, 1, 2, 0]


def test_a_table_past_the_limit_is_refused():
    wide = Tally(Index.empty(), np.broadcast_to(0, (1, 2**30)))
    with pytest.raises(InputError, match="counts would take 128 GiB"):
        growth.with_room(wide, wide.states.crowded)


def test_tables_follow_the_index_beside_them_when_two_share_a_name():
    crowded = np.zeros(1, bool)
    large, small = (Tally(Index.empty().holding(np.arange(n)), np.zeros(1)) for n in (100, 1))
    for tally in growth.with_room((large, small), crowded):
        assert len(tally.counts) == len(tally.states.keys)
