"""One game, as text for a terminal or as HTML for a notebook."""

import string
from collections.abc import Iterable, Mapping

import numpy as np

from gametools.arrays import Bools
from gametools.errors import InputError
from gametools.games import layouts
from gametools.games.layouts import ShownGame
from gametools.text.numbers import PAYOFF_DIGITS
from gametools.text.tables import TextPart, as_html, as_text
from gametools.text.words import counted, listed, printable, shape_text

Marks = Mapping[str, Bools]


def game_text(game: ShownGame, marks: Marks | None = None) -> str:
    """A game as plain text, with marks of your own on its joint actions.

    Args:
        game: A `Game`.
        marks: For each label, such as "Nash", a boolean mask of shape (a1, ..., an).

    Returns:
        The text. Each label is shown as a letter, in lower case on an untried joint action.

    Example:
        >>> from gametools.games.display import game_text
        >>> game = gt.classic("stag-hunt")
        >>> print(game_text(game, {"Nash": gt.pure_nash(game)}))
        Stag hunt: 2 players, 2 x 2 actions
        Rows: Row. Columns: Column.
        <BLANKLINE>
               Stag     Hare
        Stag   4, 4 N   0, 3
        Hare   3, 0     2, 2 N
        <BLANKLINE>
        N = Nash (2).
    """
    return as_text(game_parts(game, marks or {}))


def game_html(game: ShownGame, marks: Marks | None = None) -> str:
    """A game as HTML, with marks of your own on its joint actions.

    Args:
        game: A `Game`.
        marks: As for `game_text`.

    Returns:
        A fragment of HTML that needs no style sheet. Names in it are escaped.

    Example:
        >>> from gametools.games.display import game_html
        >>> game_html(gt.classic("stag-hunt"))
        '<div class="gametools ...>4, 4</td>...</div>'
    """
    return as_html(game_parts(game, marks or {}))


def game_parts(game: ShownGame, marks: Marks) -> list[TextPart]:
    """The sentences and tables of `game_text`."""
    letters = _letters(marks)
    masks = {}
    for label, mask in marks.items():
        if np.shape(mask) != game.shape:
            raise InputError(
                f"The {label} marks need the shape {game.shape}, not {np.shape(mask)}."
            )
        masks[letters[label]] = np.asarray(mask, bool)
    shown = game.legal_subgame
    if game.legal is not None:
        masks = {letter: mask[np.ix_(*game.legal_actions)] for letter, mask in masks.items()}
    view = layouts.GameView(shown, masks)

    title = f"{printable(game.title, 200)}: " if game.title else ""
    parts: list[TextPart] = [
        title + size_text(game.shape) + _played_text(view),
        *_illegal_note(game),
    ]
    if grid := layouts.payoff_grid(view):
        parts += grid
        if game.visits is not None:
            parts.append("Visits are in brackets.")
    else:
        view = layouts.GameView(shown, masks)
        parts += [*(layouts.mark_map(view) or []), *layouts.best_cells(view)]
    if view.rounded:
        parts.append(f"Payoffs are shown to {PAYOFF_DIGITS} digits.")
    return parts + _legend(view, letters)


def _letters(labels: Iterable[str]) -> dict[str, str]:
    """A different capital for each label: its initial, if that is free."""
    letters: dict[str, str] = {}
    for label in labels:
        free = [letter for letter in string.ascii_uppercase if letter not in letters.values()]
        if not free:
            raise InputError("A game can be shown with at most 26 kinds of mark.")
        letters[label] = next((letter for letter in label.upper() if letter in free), free[0])
    return letters


def size_text(shape: tuple[int, ...]) -> str:
    """For example "2 players, 2 x 3 actions"."""
    return f"{counted(len(shape), 'player')}, {shape_text(shape)} actions"


def _played_text(view: layouts.GameView) -> str:
    if view.visits is None:
        return ""
    return f", {view.played.sum():,} of {counted(view.played.size, 'cell')} played"


def _illegal_note(game: ShownGame) -> list[TextPart]:
    parts = [
        f"{listed([own[k] for k in np.flatnonzero(~mask)])} for {printable(player)}"
        for player, own, mask in zip(game.players, game.actions, game.legal or (), strict=False)
        if not mask.all()
    ]
    return [f"Illegal, and not shown: {'; '.join(parts)}."] if parts else []


def _legend(view: layouts.GameView, letters: Mapping[str, str]) -> list[TextPart]:
    """What each mark's letter stands for, and how many cells have it."""
    entries, any_untried = [], False
    for label, letter in letters.items():
        mask = view.marks[letter]
        untried = int((mask & ~view.played).sum())
        any_untried |= untried > 0
        count = f"{mask.sum() - untried:,} played, {untried:,} untried" if untried else mask.sum()
        entries.append(f"{letter} = {printable(label)} ({count})")
    legend: list[TextPart] = [", ".join(entries) + "."] if entries else []
    return legend + ["Marks on untried cells are in lower case."] * any_untried
