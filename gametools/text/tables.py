"""Paragraphs and tables, laid out as plain text for a terminal or as HTML for a notebook."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import islice
from numbers import Integral
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from gametools.text.numbers import rounded_text
from gametools.text.words import counted, one_line

WIDTH = 96
MOST_ROWS = 20


class TextCell(NamedTuple):
    """One entry of a table. Its style is "value", "heading", "marked" or "faint"."""

    text: str
    style: str = "value"


def heading(text: str) -> TextCell:
    """A cell that names a row or a column."""
    return TextCell(text, "heading")


@dataclass(frozen=True)
class TextTable:
    """Rows of equal length, the first of which holds the headings, under an optional caption."""

    rows: Sequence[Sequence[TextCell]]
    gap: int = 2  # The spaces between columns.
    caption: str = ""

    @staticmethod
    def of(texts: Iterable[Iterable[str]], *, labels: int = 0, caption: str = "") -> "TextTable":
        """The table of these texts. Its first row and its first `labels` columns are headings."""
        rows = [
            [TextCell(text) if at and k >= labels else heading(text) for k, text in enumerate(row)]
            for at, row in enumerate(texts)
        ]
        return TextTable(rows, caption=caption)

    @property
    def texts(self) -> list[list[str]]:
        return [[cell.text for cell in row] for row in self.rows]

    @property
    def records(self) -> list[dict[str, str]]:
        """Each row below the headings, by heading."""
        headings, *rows = self.texts
        return [dict(zip(headings, row, strict=True)) for row in rows]

    @property
    def column_widths(self) -> list[int]:
        columns = zip(*self.rows, strict=True)
        return [max(cell_len(cell.text) for cell in column) for column in columns]

    @property
    def width(self) -> int:
        return sum(width + self.gap for width in self.column_widths) - self.gap


class Labelled(NamedTuple):
    """A paragraph that opens with a label, which a notebook sets in bold."""

    label: str
    text: str


TextPart = str | Labelled | TextTable


class Printed:
    """A result that a terminal and a notebook show alike. As a dataclass it needs `repr=False`."""

    __slots__ = ()

    def printed(self) -> Sequence[TextPart]:
        """Its sentences and tables."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return as_text(self.printed())

    def _repr_html_(self) -> str:
        return as_html(self.printed())


def text_table(
    headings: Sequence[str], rows: Iterable[Iterable[object]], most: int | None = MOST_ROWS
) -> list[TextPart]:
    """A table of the first `most` rows, and a sentence if it leaves some out."""
    rows = iter(rows)
    body = [map(entry_text, row) for row in islice(rows, most)]
    parts: list[TextPart] = [TextTable.of([map(one_line, headings), *body])]
    if more := sum(1 for _ in rows):
        parts.append(f"{counted(more, 'more row')} {'is' if more == 1 else 'are'} left out.")
    return parts if body else []


def entry_text(value: object) -> str:
    """A count, a measured value or a name, as it stands in a table."""
    if isinstance(value, Integral):
        return f"{value:,}"
    return rounded_text(value) if isinstance(value, float) else one_line(str(value))


_STYLES = {
    "heading": "font-weight:bold",
    "value": "",
    "marked": "background:rgba(255,190,0,.3)",
    "faint": "opacity:.45",
}


def with_captions(parts: Iterable[TextPart]) -> Iterator[TextPart]:
    """The parts, with each table's caption as a paragraph before it."""
    for part in parts:
        if isinstance(part, TextTable) and part.caption:
            yield one_line(part.caption)
        yield part


def as_text(parts: Iterable[TextPart]) -> str:
    """Wrapped paragraphs, and tables with an empty line on each side."""
    lines: list[str] = []
    for part in with_captions(parts):
        if not isinstance(part, TextTable):
            text = part if isinstance(part, str) else " ".join(part)
            lines += textwrap.wrap(text, WIDTH, subsequent_indent="  ", break_on_hyphens=False)
            continue
        if lines and lines[-1]:
            lines.append("")
        widths = part.column_widths
        for row in part.rows:
            padded = map(set_cell_size, (cell.text for cell in row), widths)
            lines.append((" " * part.gap).join(padded).rstrip())
        lines.append("")
    return "\n".join(lines).rstrip()


def as_html(parts: Iterable[TextPart]) -> str:
    """A fragment that needs no style sheet, and suits light and dark pages."""
    elements = map(_html, with_captions(parts))
    # The classes stop notebooks from reading dollar signs in names as mathematics.
    return f'<div class="gametools tex2jax_ignore mathjax_ignore">{"".join(elements)}</div>'


def _html(part: TextPart) -> str:
    if isinstance(part, Labelled):
        return f'<div style="margin-top:.4em"><b>{escape(part.label)}</b> {escape(part.text)}</div>'
    return f"<div>{escape(part)}</div>" if isinstance(part, str) else _html_table(part)


def _html_table(table: TextTable) -> str:
    def entry(cell: TextCell) -> str:
        tag = "th" if cell.style == "heading" else "td"
        style = f"text-align:left;padding:1px {table.gap**2 * 3}px;{_STYLES[cell.style]}"
        return f'<{tag} style="{style}">{escape(cell.text)}</{tag}>'

    rows = "".join(f"<tr>{''.join(map(entry, row))}</tr>" for row in table.rows)
    return f'<table style="border-collapse:collapse;margin:.6em 0">{rows}</table>'
