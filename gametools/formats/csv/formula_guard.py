"""CSV in which text stays text.

A spreadsheet runs a cell that starts with = + - or @ as a formula. An apostrophe before it
prevents that, and our readers take the apostrophe off again.
"""

import csv
import io
import re
from collections.abc import Iterable

_FORMULA = re.compile(r"['\s]*[-=+@]")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?")


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """The rows as CSV, in which no text can run as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [str(value) if isinstance(value, float) else guarded(str(value)) for value in row]
        for row in rows
    )
    return text.getvalue()


def csv_cells(names: Iterable[str]) -> list[str]:
    """Each name as `csv_text` writes it, to be joined with numbers, which need no such care."""
    cells = map(guarded, names)
    return [
        '"' + own.replace('"', '""') + '"' if _NEEDS_QUOTES.search(own) else own for own in cells
    ]


def guarded(text: str) -> str:
    """`text`, behind an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def unguarded(text: str) -> str:
    """The text that `guarded` was given."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
