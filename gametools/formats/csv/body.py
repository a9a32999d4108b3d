"""The rows below a sheet's headings, as columns of names, numbers, counts or truth values."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from gametools.arrays import Array, Bools, Ints
from gametools.formats.csv.cells import Names, Use, tidied
from gametools.formats.csv.sheet import Sheet, look_alikes, looks_numeric
from gametools.formats.numerals import error_on_line

_TRUTH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_WHOLE = re.compile(r"[-+]?[0-9]{1,18}(\.0)?")


class Body:
    """The rows below the headings that are not empty. Say which columns hold names or numbers.

    Each method reads whole columns, and its errors name the line of the first bad cell.
    """

    def __init__(self, sheet: Sheet, names: Iterable[int | None], numbers: Iterable[int]) -> None:
        self.sheet, self.header = sheet, sheet.rows[0]
        uses: dict[int, Use] = {k + sheet.margin: "numbers" for k in numbers}
        uses |= {k + sheet.margin: "names" for k in names if k is not None}
        columns, self._line_of = sheet.source.table(self.header.line, uses)
        columns = [_tidy(own) if isinstance(own, Names) else own for own in columns]
        filled = np.array([_is_filled(own) for own in columns[sheet.margin :]])
        self._kept = np.flatnonzero(filled.any(axis=0))
        if not len(self._kept):
            raise error_on_line(self.header.line, "There are headings, but no rows below them.")
        self._columns: list[Any] = columns[sheet.margin :]
        if len(self._kept) < filled.shape[1]:
            self._columns = [_only(own, self._kept) for own in self._columns]
            filled = filled[:, self._kept]
        self._filled, width = filled, len(self.header.cells)
        if (too_long := self._filled[width:].any(axis=0)).any():
            count = np.flatnonzero(self._filled[:, too_long.argmax()])[-1] + 1
            raise error_on_line(
                self.line(too_long.argmax()), f"There are {count} cells but {width} headings."
            )

    def line(self, row: int | np.integer[Any]) -> int:
        """The row's line. Finding it takes time, so it is for errors."""
        return self._line_of(int(self._kept[row]))

    def cells(self, column: int) -> Names:
        """A column of names, of which some may be empty."""
        return Names(*self._columns[column])

    def texts(self, column: int) -> Names:
        """A column of names, of which none may be empty."""
        self._require_filled(column)
        return self.cells(column)

    def names_and_codes(self, column: int) -> Names:
        """Like `texts`, but in order of size if all are integers."""
        names, codes = self.texts(column)
        if not all(map(_WHOLE.fullmatch, names)):
            return Names(names, codes)
        order = sorted(
            range(len(names)), key=[int(own.removesuffix(".0")) for own in names].__getitem__
        )
        return Names([names[k] for k in order], np.argsort(order)[codes])

    def check_spelling(self, column: int) -> None:
        """Refuse two names that nearly match, where a typo would pass for a new state or action."""
        names, codes = self.texts(column)
        if pair := look_alikes(names):
            first, second = (self.line((codes == names.index(name)).argmax()) for name in pair)
            raise error_on_line(
                second,
                f"{pair[1]!r:.40} is nearly {pair[0]!r:.40} on line {first}. "
                "Spell them alike, or make them differ more clearly.",
            )

    def numbers(self, columns: list[int]) -> Array:
        """(rows, columns): the exact numbers in these columns."""
        for column in columns:
            self._require_filled(column)
        texts = [self._columns[column] for column in columns]
        numbers = self.sheet.numbers(texts, lambda place: self.line(place % len(self._kept)))
        return numbers.reshape(len(columns), -1).T

    def zero_non_numbers(self, columns: list[int], rows: Bools) -> None:
        """In these rows, read as 0 whatever is no number, such as -inf or an empty cell."""
        places = np.flatnonzero(rows)
        for column in columns if len(places) else ():
            texts = self._columns[column] = self._columns[column].copy()
            own = texts[places].tolist()
            others = {text for text in set(own) if not looks_numeric(text.decode().strip())}
            texts[places[[text in others for text in own]]] = b"0"
            self._filled[column, places] = True

    def counts(self, columns: list[int]) -> Ints:
        """(rows, columns): the numbers of visits in these columns."""
        counts = self.numbers(columns)
        if (wrong := ((counts < 0) | (counts >= 2**63) | (counts % 1 != 0)).any(axis=1)).any():
            raise error_on_line(
                self.line(wrong.argmax()), "Visits must be whole, and not below zero."
            )
        return counts.astype(np.int64)

    def booleans(self, column: int) -> Bools:
        """The column read as true or false."""
        texts, codes = self.texts(column)
        for code, text in enumerate(texts):
            if text.lower() not in _TRUTH:
                line = self.line((codes == code).argmax())
                raise error_on_line(line, f"`legal` must be true or false, not {text!r:.40}.")
        return np.array([_TRUTH[text.lower()] for text in texts])[codes]

    def _require_filled(self, column: int) -> None:
        if not (filled := self._filled[column]).all():
            heading = self.header.cells[column]
            raise error_on_line(
                self.line(filled.argmin()), f"The cell under {heading!r:.40} is empty."
            )


def _tidy(column: Names) -> Names:
    """The column, with names that differ only in their spaces made one."""
    if (names := tidied(column.distinct)) == column.distinct:
        return column
    codes = {name: code for code, name in enumerate(dict.fromkeys(names))}
    return Names(list(codes), np.array([codes[name] for name in names])[column.codes])


def _only(column: Names | Array, rows: Ints) -> Names | Array:
    import pandas as pd

    if not isinstance(column, Names):
        return column[rows]
    codes, kept = pd.factorize(column.codes[rows])
    return Names([column.distinct[k] for k in kept.tolist()], codes)


def _is_filled(column: Names | Array) -> Bools:
    if isinstance(column, Names):
        empty = column.distinct.index("") if "" in column.distinct else -1
        return np.asarray(column.codes != empty)
    return np.asarray(
        column != b"" if column.dtype == object else column.view(np.uint8)[:: column.itemsize] != 0
    )
