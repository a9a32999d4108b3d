import numpy as np
import pytest
from report_cases import SEARCHES, named_table

from gametools import InputError, StageGames
from gametools.analysis.states.lists import find_state


@pytest.mark.parametrize(("typed", "name"), SEARCHES.items())
def test_a_state_is_found_as_people_type_it(typed, name):
    assert named_table().name(find_state(named_table(), typed)) == name


def test_equally_good_matches_are_listed_with_their_numbers():
    with pytest.raises(InputError, match=r"(?s)4,787 states match 'room'.*#213  room 213"):
        find_state(named_table(), "room")


def test_a_table_without_names_is_searched_by_number():
    games = StageGames(np.zeros((5_000, 2, 1, 1)))
    assert find_state(games, "4,320") == find_state(games, "state 4320") == 4_320
    with pytest.raises(InputError, match="numbered 0 to 4999"):
        find_state(games, "5,000")
