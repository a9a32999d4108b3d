"""Names and counts, as they stand in a sentence."""

import sys
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size


def printable(name: object, width: int = 24) -> str:
    """A name that is safe in a terminal: control codes are spelt out, and a long one is cut."""
    text = "".join(
        letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(name)[: 4 * width]
    )
    return text if cell_len(text) <= width else set_cell_size(text, width - 3) + "..."


def one_line(text: str) -> str:
    """The whole text, with line breaks and other control codes spelt out."""
    return printable(text, sys.maxsize // 8)


def counted(count: int, noun: str, plural: str = "") -> str:
    """A count with its noun, such as "1 state" or "2,000 states"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 8) -> str:
    """The first `most` names, and how many more there are."""
    shown = ", ".join(map(printable, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def shape_text(shape: Iterable[int]) -> str:
    """The players' numbers of actions, such as "2 x 3"."""
    return " x ".join(map(str, shape))
