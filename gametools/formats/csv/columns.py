"""What each column means, in a sheet that has a row for each joint action or match."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from gametools.formats.csv.cells import Row
from gametools.formats.csv.headings import (
    ACTION,
    PAYOFF,
    USUAL_PAYOFF_WORDS,
    VISITS,
    distinguishing_words,
    owner,
    role_of,
    telling_words,
    word_in,
    words_of,
)
from gametools.formats.csv.sheet import looks_numeric
from gametools.formats.numerals import error_on_line
from gametools.formats.paths import refuse_misspellings
from gametools.games.payoff_arrays import SAY_THE_KIND
from gametools.text.words import listed

NEGATE_COSTS = "Payoffs are maximised, so costs must be negated first."
COSTS = {"cost", "costs", "loss", "losses", "penalty", "penalties"}
# Beside a payoff's word these are no player's name, unless the actions' headings make them one.
_MEASURES = COSTS | {"error", "std", "sd", "se", "sem", "var", "variance", "min", "max", "count"}
_COUNTING_WORDS = {"n", "num", "number", "count", "counts"}
# Sorted headings put these before "row" and "reward", though they are the second player's.
_SECONDS = {"col", "column", "second", "opponent", "opp", "other"}
_USUAL = re.compile(f"(?:{USUAL_PAYOFF_WORDS})s?|[qur]", re.IGNORECASE)


@dataclass(frozen=True)
class Columns:
    """Which column holds what, by number. A list has a column for each player, or one for all."""

    players: list[str] | None
    actions: list[int]
    payoffs: list[int]
    visits: list[int]
    state: int | None = None
    player: int | None = None
    legal: int | None = None
    is_seconds: bool = False  # Whether a zero-sum game's one payoff is the second player's.


def has_one_payoff(headings: list[str]) -> bool:
    """Whether there is one payoff column, and no column to say whose each row's payoff is."""
    roles = [role_of(heading) for heading in headings]
    if roles.count("payoff") != 1 or "player" in roles:
        return False
    if roles.count("action") > 1:
        return True
    heading = headings[roles.index("payoff")]
    may_be_in_a_grid = len(heading) == 1 or roles[0] == "payoff"  # As a label, or as the corner.
    return bool(_USUAL.fullmatch(heading)) and not may_be_in_a_grid


def find_columns(header: Row, kind: str | None, preferred: re.Pattern[str] = _USUAL) -> Columns:
    """Work out each column's role from the headings.

    With a `kind`, a single column gives every player's payoff. Where several words head payoffs,
    a `preferred` one is taken.
    """
    headings = header.cells
    if all(map(looks_numeric, headings[-2:])):
        raise error_on_line(header.line, "The rows need headings, like action_1,action_2,q_1,q_2.")
    places: dict[str, list[int]] = {}
    for place, heading in enumerate(headings):
        places.setdefault(role_of(heading), []).append(place)
    single = {}
    for role in ("state", "player", "legal"):
        if len(found := places.get(role, [])) > 1:
            raise error_on_line(header.line, f"There is more than one {role} column.")
        single[role] = found[0] if found else None
    wants_one = bool(kind) or "player" in places
    headed = _plainest(headings, places.get("action", []))
    actions = sorted(headed + places.get("", []))
    names = {word for k in actions for word in words_of(owner(headings[k], ACTION))}
    names -= _MEASURES - {word for k in headed for word in words_of(headings[k])}
    payoffs = _payoffs(headings, places.get("payoff", []), names, wants_one, preferred)
    actions = (headed or actions) if wants_one else _of_the_paid(headings, actions, headed, payoffs)
    owners = {k: owner(headings[k], ACTION) for k in actions}
    is_counted = len(payoffs) == (1 if wants_one else len(actions))
    if not actions or not is_counted or len(set(owners.values())) < len(owners):
        raise error_on_line(
            header.line,
            f"Read [{listed([headings[k] for k in actions])}] as actions and "
            f"[{listed([headings[k] for k in payoffs])}] as payoffs. Give each player one of each, "
            "as in action_1,action_2,payoff_1,payoff_2, or use player,action_1,action_2,payoff."
            + f" {NEGATE_COSTS}" * (not payoffs)
            + f" {SAY_THE_KIND}" * (has_one_payoff(headings) and "state" not in places),
        )
    ignored = [headings[k] for k in places.get("", []) if k not in actions]
    refuse_misspellings("column", ignored, {"legal", "visits"} - places.keys())

    if numbered := all(re.fullmatch("[0-9]{0,9}", own) for own in owners.values()):
        actions.sort(key=lambda place: int(owners[place] or 0))
    players = [owners[place] for place in actions]
    visits = _visits(header, places.get("visits", []), names, len(payoffs))
    return Columns(
        players=None if numbered else players,
        actions=actions,
        payoffs=_by_player(players, header, payoffs, PAYOFF),
        visits=_by_player(players, header, visits, VISITS),
        is_seconds=kind == "zero-sum" and is_seconds(players, header, payoffs[0]),
        **single,
    )


def players_named(players: Sequence[str], heading: str) -> list[int]:
    """The players whom a heading names, by the words in which their names differ."""
    words = set(words_of(heading))
    own_words = [set(own.split()) for own in distinguishing_words(players)]
    return [player for player, own in enumerate(own_words) if own and own <= words]


def _plainest(headings: list[str], columns: list[int]) -> list[int]:
    """The columns of actions, without the likes of action_prob_1 beside action_1 and action_2."""
    words = {k: telling_words(headings[k], ACTION) for k in columns}
    numbers = [own for own in words.values() if len(own) == 1 and own[0].isdigit()]
    return [k for k, own in words.items() if len(own) < 2 or not any(n[0] in own for n in numbers)]


def _payoffs(
    headings: list[str],
    columns: list[int],
    names: set[str],
    wants_one: bool,
    preferred: re.Pattern[str],
) -> list[int]:
    """Those of the columns with a payoff's word that hold payoffs. `names` may be the players'."""
    words = {k: telling_words(headings[k], PAYOFF) for k in columns}
    strange = {k: {w for w in words[k] if not w.isdigit()} - names for k in columns}
    # value_loss_1 names a player, and says that it holds something else.
    columns = [k for k in columns if strange[k] in (set(), set(words[k]) - _MEASURES)]
    clear = [k for k in columns if not strange[k]]
    owned, bare = [k for k in clear if words[k]], [k for k in clear if not words[k]]
    if wants_one:
        columns = clear or columns
    elif len(owned) > 1:
        columns = owned
    elif len(columns) - len(bare) > 1:
        columns = [k for k in columns if k not in bare]
    found = {k: word_in(headings[k], PAYOFF) for k in columns}
    return [k for k, word in found.items() if word and preferred.fullmatch(word[0])] or columns


def _of_the_paid(
    headings: list[str], columns: list[int], headed: list[int], payoffs: list[int]
) -> list[int]:
    """The columns of actions. Where the headings single those out, any other is the user's own."""
    paid = [telling_words(headings[k], PAYOFF) for k in payoffs]
    words = {k: telling_words(headings[k], ACTION) for k in columns}
    matched = [k for k in columns if words[k] in paid and (words[k] or k in headed)]
    unpaid = ["".join(words[k]) for k in headed if k not in matched]
    # One of those may be a player whose payoff is missing, and not the likes of action_chance.
    drops_a_player = any(map(str.isdigit, unpaid)) or (unpaid and len(paid) == 1 and paid[0])
    choices = [headed] if drops_a_player else [matched, headed]
    return next((own for own in choices if len(own) == len(payoffs) > 0), columns)


def _visits(header: Row, columns: list[int], names: set[str], payoffs: int) -> list[int]:
    for heading in (header.cells[k] for k in columns):
        words = set(telling_words(heading, VISITS)) - _COUNTING_WORDS
        if len(columns) == 1 and not all(word.isdigit() or word in names for word in words):
            raise error_on_line(
                header.line,
                f"{heading!r:.40} may count each joint action's visits, or something else. "
                "Head it `visits` if it does, and otherwise rename it.",
            )
    if len(columns) not in (0, 1, payoffs):
        raise error_on_line(header.line, "Give one visits column, or one for each player.")
    return columns


def is_seconds(players: list[str], header: Row, column: int, *, was_named: bool = False) -> bool:
    """Whether a zero-sum game's one column of payoffs is the second player's.

    One that the caller named, such as "goals", may have a heading that says nothing of that.
    """
    words = telling_words(heading := header.cells[column], PAYOFF)
    if len(named := players_named(players, heading if was_named else " ".join(words))) == 1:
        return named == [1]
    if words in (["1"], ["2"]) and not _are_numbers(distinguishing_words(players)):
        return words == ["2"]
    if named or (words and not was_named):
        raise error_on_line(
            header.line,
            f"{heading!r:.40} may be what either player wins. Head it payoff_{players[0]} or "
            f"payoff_{players[-1]}.",
        )
    return False


def _by_player(
    players: list[str], header: Row, columns: list[int], pattern: re.Pattern[str]
) -> list[int]:
    """The columns in the players' order: by name, else by number, else as they stand."""
    if len(columns) < 2:
        return columns
    wanted = distinguishing_words(players)
    given = distinguishing_words([owner(header.cells[k], pattern) for k in columns])
    if given == wanted:
        return columns
    if len(set(given)) < len(given):
        names = listed([header.cells[k] for k in columns])
        raise error_on_line(header.line, f"The headings [{names}] do not say whose each is.")
    if sorted(given) == sorted(wanted):
        return [columns[given.index(name)] for name in wanted]
    if (given[0] in _SECONDS) != (wanted[0] in _SECONDS):
        raise error_on_line(
            header.line,
            f"{header.cells[columns[0]]!r:.40} may be either player's. Name the columns after "
            f"{listed(players)}.",
        )
    if _are_numbers(given):  # One kind of heading may count from 0, and the other from 1.
        rising = [column for _, column in sorted(zip(map(int, given), columns, strict=True))]
        numbers = list(map(int, wanted)) if _are_numbers(wanted) else range(len(wanted))
        return [rising[sorted(numbers).index(number)] for number in numbers]
    for column, name, player in zip(columns, given, wanted, strict=True):
        if name != player and name in wanted:
            raise error_on_line(
                header.line,
                f"{header.cells[column]!r:.40} is out of the players' order, and the other "
                f"headings do not say whose they are. Name them after {listed(players)}.",
            )
    return columns


def _are_numbers(names: list[str]) -> bool:
    """Whether the names are whole numbers that all differ."""
    numbers = {int(name) for name in names if re.fullmatch("[0-9]{1,9}", name)}
    return len(numbers) == len(names)
