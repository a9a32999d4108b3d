"""Noticing a total, an average or the like that would be read as an action or a state."""

import re
from collections.abc import Callable

import numpy as np

from gametools.arrays import Array
from gametools.errors import InputError
from gametools.formats.csv.body import Body
from gametools.formats.numerals import error_on_line
from gametools.games.game import Game

_SCOPE = r"(grand|overall|row|col\w*)\.?[ _]"
_SUMMARY = re.compile(rf"({_SCOPE})?(total|sum|avg)s?\W?|{_SCOPE}(min|max|mean|average)\w*", re.I)
# These are names of actions too, so the numbers must bear them out.
_SUMMARY_OR_ACTION = re.compile(
    r"all|overall|(mean|average|median|expected|m(in|ax)i?m(in|ax))\b.*|min(imum)?|max(imum)?", re.I
)


def refuse_summaries(game: Game, kind: str | None, line_of: Callable[[int, int], int]) -> None:
    """`line_of(player, action)` says where an action is named."""
    has_margins = _ends_in_margins(game)
    for player, names in enumerate(game.actions):
        for action, name in enumerate(names):
            is_plain = bool(_SUMMARY.fullmatch(name))
            at_an_end = action in (0, len(names) - 1)
            if (
                (is_plain and kind)
                or (has_margins and action == len(names) - 1)
                or (
                    (is_plain or (at_an_end and _SUMMARY_OR_ACTION.fullmatch(name)))
                    and _sums_up(
                        np.moveaxis(game.payoffs, player + 1, 0), action, loosely=bool(kind)
                    )
                )
            ):
                raise _refusal(line_of(player, action), name, "an action")


def refuse_summary_row(body: Body, column: int, role: str) -> None:
    """Refuse a lone row named like a total, where the rows left out would count as untried."""
    names, codes = body.texts(column)
    for code in np.flatnonzero(np.bincount(codes) == 1):
        if _SUMMARY.fullmatch(names[code]):
            raise _refusal(body.line((codes == code).argmax()), names[code], role)


def has_summary(game: Game) -> bool:
    """Whether a reader would refuse this game's grid of pairs."""
    try:
        refuse_summaries(game, None, lambda player, action: 0)
    except InputError:
        return True
    return False


def _refusal(line: int, name: str, role: str) -> InputError:
    return error_on_line(
        line,
        f"{name!r} would be read as {role}, but may sum up the others. "
        f"Delete it, or rename it if it is {role}.",
    )


def _ends_in_margins(game: Game) -> bool:
    """A pivot table's last row and column share one word, in any language, and both sum up."""
    last = {names[-1] for names in game.actions}
    if len(last) > 1 or min(game.shape) < 3 or not any(map(str.isalpha, last.pop())):
        return False
    return all(_sums_up(np.moveaxis(game.payoffs, axis, 0), -1, loosely=False) for axis in (1, 2))


def _sums_up(payoffs: Array, action: int, loosely: bool) -> bool:
    """Whether an action pays the others' sum or mean, or `loosely` anything within their range.

    A pivot table's margins are means with weights that it does not show.
    """
    own, others = payoffs[action], np.delete(payoffs, action, axis=0)
    if not len(others) or not others.any():
        return False
    if payoffs.dtype != object:
        own, others = own.astype(float), others.astype(float)
    with np.errstate(all="ignore"):
        total, slack = others.sum(axis=0), abs(others).max(axis=0) / 100  # For rounded figures.
        if loosely and ((others.min(axis=0) <= own) & (own <= others.max(axis=0))).all():
            return True
        return any((abs(own - figure) <= slack).all() for figure in (total, total / len(others)))
