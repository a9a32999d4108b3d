"""The equilibria that vertex enumeration has found, in whole numbers, and their order.

On the stack, an equilibrium is a record for each player. A record is its size in words, the number
of actions used, the opponent's value, and then the number and the weight of each of those
actions. The second player's are numbered after the first's.
"""

from gametools.arrays import Floats, Ints
from gametools.jit import kernel, short_loops
from gametools.solvers.equilibrium.single import LEAST_CHANCE
from gametools.solvers.nash.two_player.big_integers import Naturals
from gametools.solvers.nash.two_player.rays import TOP

USED, VALUE = 1, 2  # Offsets in a record.
LEAST_WORDS = 14  # Of an equilibrium.
_LEAST_WEIGHT = 32 * LEAST_CHANCE  # No strategy's weights sum to more than 32.


@kernel(inline=False)
def append_record(found: Naturals, numbers: Naturals, ray: int, actions: Ints) -> None:
    """Copy the entries at the address `ray`, in the order of their `actions`, but for any zero."""
    words, start, used, first = numbers.words, found.push(0), found.push(0), numbers.end(ray + 1)
    found.push_words(words, ray + 1, first)
    copied = -1
    while True:
        entry, chosen, action = first, 0, len(actions)
        while entry < ray + words[ray]:
            if words[entry + 1] and copied < actions[words[entry]] < action:
                chosen, action = entry, actions[words[entry]]
            entry = numbers.end(entry + 1)
        if not chosen:
            break
        found.push(copied := action)
        found.push_words(words, chosen + 1, numbers.end(chosen + 1))
        found.words[used] += 1
    found.words[start] = found.words[TOP] - start


@kernel(inline=False)
def sort_equilibria(found: Naturals, addresses: Ints, stop: Ints) -> None:
    """Shell's sort, into the order of `equilibrium.in_order`. It ends early if `stop` is set."""
    gap = 1
    while 9 * gap < len(addresses):
        gap = 3 * gap + 1
    while gap > 0 and not stop[0]:
        for place in range(gap, len(addresses)):
            moved, hole = int(addresses[place]), place
            while hole >= gap and _compare(found, moved, int(addresses[hole - gap])) < 0:
                addresses[hole] = addresses[hole - gap]
                hole -= gap
            addresses[hole] = moved
        gap //= 3


@kernel
def _compare(found: Naturals, first: int, second: int) -> int:
    """Negative if the first equilibrium comes before the second."""
    words = found.words
    first_reply, second_reply = first + words[first], second + words[second]
    lead: int = words[first + USED] + words[first_reply + USED]
    lead -= words[second + USED] + words[second_reply + USED]
    lead = lead or _compare_supports(found, first, second)
    lead = lead or _compare_supports(found, first_reply, second_reply)
    lead = lead or _compare_chances(found, first, second)
    return lead or _compare_chances(found, first_reply, second_reply)


@kernel
def _compare_supports(found: Naturals, first: int, second: int) -> int:
    words, one, other = found.words, found.end(first + VALUE), found.end(second + VALUE)
    for _ in range(min(words[first + USED], words[second + USED])):
        if words[one] != words[other]:
            return int(words[one] - words[other])
        one, other = found.end(one + 1), found.end(other + 1)
    return int(words[first + USED] - words[second + USED])


@kernel(inline=False)
def _compare_chances(found: Naturals, first: int, second: int) -> int:
    """For equal supports: compare each weight times the sum of the other record's weights."""
    words, top = found.words, found.words[TOP]
    first_weight, second_weight = found.end(first + VALUE) + 1, found.end(second + VALUE) + 1
    one, other = first_weight, second_weight
    for _ in range(words[first + USED] - 1):
        # No weight is larger than the value.
        lead = found.new(words[first + VALUE] + words[second + VALUE] + 2)
        ours, theirs = first_weight, second_weight
        for _ in range(words[first + USED]):
            found.add_product(lead, one, theirs, 1)
            found.add_product(lead, other, ours, -1)
            ours, theirs = found.end(ours) + 1, found.end(theirs) + 1
        sign = found.take_sign(lead)
        words[TOP] = top
        if sign:
            return sign
        one, other = found.end(one) + 1, found.end(other) + 1
    return 0


@short_loops
def read_chances(
    found: Naturals, addresses: Ints, chances: tuple[Floats, Floats], rows: Ints, recent: Ints
) -> tuple[int, int]:
    """Write each player's strategies in their `chances`, and the row of each in `rows` (2, places).

    With ties, most strategies recur. One shares the row of its like, if a small hash table still
    has that. Returns how many rows each player has.
    """
    for slot in range(recent.shape[1]):
        recent[0, slot] = recent[1, slot] = 0
    first_count = second_count = 0
    for place in range(len(addresses)):
        record = int(addresses[place])
        rows[0, place] = _read_strategy(found, record, 0, chances[0], first_count, recent[0])
        record, offset = record + found.words[record], chances[0].shape[1]
        rows[1, place] = _read_strategy(found, record, offset, chances[1], second_count, recent[1])
        first_count += rows[0, place] == first_count
        second_count += rows[1, place] == second_count
    return first_count, second_count


@kernel(inline=False)
def _read_strategy(
    found: Naturals, record: int, offset: int, chances: Floats, row: int, recent: Ints
) -> int:
    """Write a record's strategy in this row, and return the row, or an earlier one just like it."""
    words, first, own = found.words, found.end(record + VALUE), chances[row]
    for action in range(len(own)):
        own[action] = 0.0
    longest, entry, total, digest = 0, first, 0.0, 0.0
    for _ in range(words[record + USED]):
        longest, entry = max(longest, found.bits(entry + 1)), found.end(entry + 1)
    entry = first
    for _ in range(words[record + USED]):
        own[words[entry] - offset] = max(found.as_float(entry + 1, longest), _LEAST_WEIGHT)
        total, entry = total + float(own[words[entry] - offset]), found.end(entry + 1)
    for action in range(len(own)):
        own[action] = float(own[action]) / total
        digest = 0.618 * digest + float(own[action])
    slot = int(digest * 1e9) & len(recent) - 1
    is_like = recent[slot] < row
    for action in range(len(own)):
        is_like &= chances[recent[slot], action] == own[action]
    recent[slot] = recent[slot] if is_like else row
    return int(recent[slot])
