"""Where a sheet's cells come from: row by row for headings and grids, or a column at a time."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple, Protocol

from gametools.arrays import Array, Ints
from gametools.formats.csv.formula_guard import unguarded

Use = Literal["names", "numbers"]
NUMBER_BYTES = 28  # More than any float takes, as Python or NumPy writes it.


class Row(NamedTuple):
    """A row's cells, without spaces around them or empty ones at the end."""

    line: int
    cells: list[str]


class Names(NamedTuple):
    """A column's texts in order of appearance, and for each row an index among them."""

    distinct: list[str]
    codes: Ints


class Table(NamedTuple):
    """Every column below some headings, with any empty rows."""

    # `Names`, or else each cell's UTF-8 bytes. Those of a column with no use may be cut short.
    columns: list[Names | Array]
    line_of: Callable[[int], int]


class Cells(Protocol):
    """A CSV file's text, a worksheet or a DataFrame."""

    def rows(self) -> Iterator[Row]:
        """The rows that are not empty. Each is read only when it is asked for."""

    def table(self, line: int, uses: Mapping[int, Use]) -> Table:
        """What is below the headings on this line. `uses` is by the column's number."""


def tidy_cells(found: Iterable[str]) -> list[str]:
    """A row's cells as `Row` holds them."""
    cells = tidied(found)
    while cells and not cells[-1]:
        cells.pop()
    return cells


def tidied(cells: Iterable[str]) -> list[str]:
    """Each without spaces around it or a guarding apostrophe, and with its accents composed."""
    cells = list(map(str.strip, cells))
    if (joined := "".join(cells)).isascii() and "'" not in joined:
        return cells
    return [unguarded(unicodedata.normalize("NFC", cell)) for cell in cells]
