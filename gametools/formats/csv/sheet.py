"""The table among a file's cells, as people type it and as spreadsheets save it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from gametools.arrays import Array
from gametools.errors import InputError
from gametools.exact import Number
from gametools.formats.csv.cells import Cells, Row
from gametools.formats.csv.formula_guard import unguarded
from gametools.formats.number_lists import LineOf, in_lots, parse_numbers
from gametools.formats.numerals import LineError, error_on_line, is_numeral, parse_number
from gametools.text.words import listed

_FIRST_ROWS = 50
_GROUPED_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
MINUSES = "\N{MINUS SIGN}\N{EN DASH}"  # As pasted from a paper or a word processor.


@dataclass(frozen=True)
class Sheet:
    """A table and its title. `rows` are its first that are not empty, or all in a `whole` one."""

    source: Cells
    rows: list[Row]
    delimiter: str = "\t"
    title: str = ""
    margin: int = 0  # The empty columns to its left.
    is_titled: bool = False  # Whether a title and a margin were looked for.
    has_labels: bool = False  # Whether the first column is known to hold labels.
    merges: Mapping[str, range] = field(default_factory=dict)  # The lines of each, such as B2:C2.

    @staticmethod
    def of(source: Cells) -> "Sheet":
        """The cells as they stand, with headings in the first row."""
        return Sheet(source, list(islice(source.rows(), _FIRST_ROWS)))

    @staticmethod
    def titled(source: Cells, delimiter: str) -> "Sheet":
        """The table without an empty margin, and with its title set apart."""
        rows, rest = [], source.rows()
        for row in rest:
            rows.append(row)
            if not _is_title(row):
                break
        rows += islice(rest, _FIRST_ROWS)
        return _with_table(Sheet(source, rows, delimiter, is_titled=True))

    def whole(self) -> "Sheet":
        """The same table, with all its rows."""
        sheet = replace(self, rows=list(self.source.rows()))
        return _with_table(sheet) if self.is_titled else sheet

    @contextmanager
    def naming_merges(self) -> Iterator[None]:
        """Add to an error the merged cells on its line, or else in the headings."""
        try:
            yield
        except InputError as error:
            top = self.rows[0].line
            for line in error.line if isinstance(error, LineError) else top, top:
                if spans := [span for span, lines in self.merges.items() if line in lines]:
                    raise InputError(
                        f"{error} The cells {listed(spans)} are merged. If they stand for several "
                        "values, unmerge them and fill in each."
                    ) from None
            raise

    def numbers(self, lists: Sequence[Sequence[str] | Array], line_of: LineOf) -> Array:
        """The exact numbers in these lists, end to end, with decimal points or commas."""
        marks: set[str] = set()

        def lots() -> Iterator[bytes]:
            return chain.from_iterable(map(in_lots, lists))

        def with_points(lot: bytes) -> bytes:
            marks.update(mark for mark in ".," if mark.encode() in lot)
            return lot.replace(b",", b".") if lot.isascii() else _with_point(lot.decode()).encode()

        def having(mark: str) -> Iterator[tuple[str, int]]:
            texts = (text for lot in lots() for text in lot.decode().split("\n")[:-1])
            return ((text.strip(), place) for place, text in enumerate(texts) if mark in text)

        try:
            numbers = parse_numbers(map(with_points, lots()), line_of, _cell_number)
        except LineError:  # Again, so that the error shows the cell as it was written.
            parse_numbers(lots(), line_of, _cell_number)
            raise
        if len(marks) > 1:
            (point, point_place), (comma, place) = next(having(".")), next(having(","))
            raise error_on_line(
                line_of(place),
                f"{comma!r} has a comma, but {point!r} on line {line_of(point_place)} has a point. "
                "Use one decimal mark, and no thousands separator.",
            )
        if (unusual := "." if self.delimiter == ";" else ",") in marks and all(
            _GROUPED_THOUSANDS.fullmatch(text.lstrip(MINUSES)) for text, _ in having(unusual)
        ):
            text, place = next(having(unusual))
            raise error_on_line(
                line_of(place),
                f"{text!r} is ambiguous. Write {re.sub('[.,]', '', text)} for thousands, "
                f"or {text}0 for a decimal.",
            )
        return numbers


def looks_numeric(text: str) -> bool:
    """Whether a cell holds one number, with either decimal mark."""
    return is_numeral(_with_point(text))


def look_alikes(names: Iterable[str]) -> tuple[str, str] | None:
    """Two names that differ only in the case or width of their letters, or a final ".0" or "."."""
    seen: dict[str, str] = {}
    for name in dict.fromkeys(names):
        look = unicodedata.normalize("NFKC", name).casefold().removesuffix(".0").removesuffix(".")
        if (first := seen.setdefault(look, name)) != name:
            return first, name
    return None


def _cell_number(cell: str) -> Number:
    text = unguarded(cell)
    return parse_number(_with_point(text) if looks_numeric(text) else text)


def _with_point(text: str) -> str:
    for minus in MINUSES:
        text = text.replace(minus, "-")
    return text.replace(",", ".")


def _with_table(sheet: Sheet) -> Sheet:
    """The sheet, with only the table left in its rows."""
    rows, margin = _without_margin(sheet.rows)
    start = next((place for place, row in enumerate(rows) if not _is_title(row)), None)
    if start is None:
        raise InputError("No line has cells separated by commas, semicolons or tabs.")
    above, table = rows[:start], rows[start:]
    while _is_caption(table):
        above, table = [*above, table[0]], table[1:]
    table, more = _without_margin(table)
    if above and (named := _with_players_in_corner(above[-1], table)):
        above, table, more = above[:-1], named, more + 1
    title = sheet.delimiter.join(above[0].cells[_indent(above[0]) :]) if above else ""
    return replace(sheet, title=title.removeprefix("#").strip(), rows=table, margin=margin + more)


def _without_margin(rows: list[Row]) -> tuple[list[Row], int]:
    margin = min(map(_indent, rows), default=0)
    return [Row(row.line, row.cells[margin:]) for row in rows] if margin else rows, margin


def _is_caption(rows: list[Row]) -> bool:
    """Whether the first row is one word or phrase, set above the headings of a wider table."""
    if _filled(rows[0]) > 1 or all(_filled(row) < 3 for row in rows[1:_FIRST_ROWS]):
        return False
    return not looks_numeric(rows[1].cells[0]) and any(map(str.isalpha, rows[0].cells[-1]))


def _with_players_in_corner(above: Row, table: list[Row]) -> list[Row]:
    """The grid, if one player is named above its columns and the other beside its rows."""
    header, *body = table
    beside = {row.cells[0] for row in body} - {""}
    if len(beside) != 1 or _indent(header) != 2 or _indent(above) < 2:
        return []
    corner = f"{beside.pop()} \\ {above.cells[-1]}"
    return [
        Row(header.line, [corner, *header.cells[2:]]),
        *(Row(row.line, row.cells[1:]) for row in body if row.cells[1:]),
    ]


def _indent(row: Row) -> int:
    """The number of empty cells at the start of a row."""
    return next(place for place, cell in enumerate(row.cells) if cell)


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _is_title(row: Row) -> bool:
    return len(row.cells) == 1 or row.cells[0].startswith("# ")
