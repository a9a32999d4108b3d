"""The cells of CSV text. Python's `csv` gives rows, and pandas gives whole columns."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from gametools.arrays import Array
from gametools.formats.csv.cells import NUMBER_BYTES, Names, Row, Table, Use, tidy_cells
from gametools.formats.numerals import error_on_line

_DELIMITERS = "\t;,"  # In order of preference, since a comma may also stand inside a cell.
_SAMPLED_LINES = 50
_MOST_WORDS = 32  # Of eight bytes, for a name. It gets twice the room of the longest one sampled.


def _in_brackets(depth: int) -> str:
    return rf"\((?:[^()\n]++{f'|{_in_brackets(depth - 1)}' if depth else ''})*+\)"


_UNQUOTED_TUPLE = re.compile(
    rf"(?<=[,\n])[ \t]*(?=\(+ *[-+]?[.0-9]){_in_brackets(4)}[ \t]*(?=[,\n]|\Z)"
)


class TextCells:
    """Text with commas, semicolons or tabs between its cells."""

    def __init__(self, text: str) -> None:
        if (place := text.find("\0")) >= 0:
            line = text.count("\n", 0, place) + 1
            raise error_on_line(line, "This is not UTF-8 text. Save the file as UTF-8.")
        if declared := re.match(r'"?sep=([\t;,|])"?\n', text, re.IGNORECASE):  # Excel's own hint.
            self.delimiter, text = declared[1], text[declared.end() - 1 :]
        else:
            lines = re.finditer(r"(?m)^(?!#).+", text)
            sample = [line[0] for line in islice(lines, _SAMPLED_LINES)]
            self.delimiter = max(_DELIMITERS, key=lambda choice: _agreeing_lines(sample, choice))
        if self.delimiter == "," and "(" in text:
            text = _with_tuples_quoted(text)
        self.data = text.encode()

    def rows(self) -> Iterator[Row]:
        for line, found in self._records():
            if cells := tidy_cells(found):
                yield Row(line, cells)

    def table(self, line: int, uses: Mapping[int, Use]) -> Table:
        """Cells are read as bytes of a fixed width, which is far quicker than making objects."""
        headings, *sample = (found for _, found in islice(self._records(line), _SAMPLED_LINES))
        widths = dict.fromkeys(range(len(headings)), 1)
        for k, use in uses.items():
            longest = max((len(found[k]) for found in sample if k < len(found)), default=0)
            widths[k] = NUMBER_BYTES if use == "numbers" else min(longest // 4 + 1, _MOST_WORDS) * 8
        columns: list[Names | Array] = []
        for k, column in self._frame(line, {k: f"S{own}" for k, own in widths.items()}).items():
            texts = np.ascontiguousarray(column.to_numpy()[1:], f"S{widths[k]}")
            if (
                k in uses and texts.view(np.uint8)[widths[k] - 1 :: widths[k]].any()
            ):  # Some were cut.
                whole = self._frame(line, {k: "object"}, usecols=[k])[k].tolist()[1:]
                texts = np.array([text.encode() for text in whole], object)
            columns.append(_names(texts) if uses.get(k) == "names" else texts)
        return Table(columns, lambda row: next(islice(self._records(line), row + 1, None))[0])

    def _frame(self, line: int, types: dict[int, str], **options: Any) -> Any:
        """The headings on this line, and all below."""
        import pandas as pd

        width = len(types)
        try:
            return pd.read_csv(
                self._from(line),
                sep=self.delimiter,
                header=None,
                dtype=types,
                na_filter=False,
                skipinitialspace=b" " in self.data,  # It costs time.
                skip_blank_lines=False,
                low_memory=False,  # In parts, it would miss a long row that starts one.
                **options,
            )
        except pd.errors.ParserError as error:
            if options:
                raise error_on_line(line, f"Bad CSV below this line: {error}") from None
        for number, found in self._records(line):
            if len(found) > width and (count := len(tidy_cells(found))) > width:
                raise error_on_line(number, f"There are {count} cells but {width} headings.")
        return self._frame(line, types, usecols=list(types))  # The cells beyond are all empty.

    def _from(self, line: int) -> io.BytesIO:
        stream = io.BytesIO(self.data)
        for _ in range(line - 1):
            stream.readline()
        return stream

    def _records(self, line: int = 1) -> Iterator[tuple[int, list[str]]]:
        """Each row from this line on, empty or not, with the line on which it starts."""
        first, is_over = line, False

        def lines() -> Iterator[str]:
            nonlocal is_over
            yield from map(bytes.decode, self._from(first))
            is_over = True

        reader = csv.reader(lines(), delimiter=self.delimiter, skipinitialspace=True)
        try:
            for found in reader:
                if is_over:  # Only an open quotation mark makes it read on past a row's end.
                    raise error_on_line(line, "A quotation mark is never closed.")
                yield line, found
                line = first + reader.line_num
        except csv.Error as error:
            raise error_on_line(line, f"Bad CSV: {error}. Is a quotation mark missing?") from None


def _names(texts: Array) -> Names:
    import pandas as pd

    first, *others = [texts] if texts.dtype == object else texts[:, None].view(np.uint64).T
    codes, _ = pd.factorize(first)
    for word in filter(np.any, others):
        own, distinct = pd.factorize(word)
        codes, _ = pd.factorize(codes * len(distinct) + own)
    examples = np.zeros(codes.max(initial=-1) + 1, np.int64)
    examples[codes] = np.arange(len(codes))
    return Names(list(map(bytes.decode, texts[examples].tolist())), codes)


def _agreeing_lines(lines: list[str], delimiter: str) -> int:
    """The most lines that the delimiter splits into the same number of cells."""
    unquoted = (re.sub(r'"[^"]*"', "", line) for line in lines)
    counts = Counter(line.count(delimiter) for line in unquoted if delimiter in line)
    return max(counts.values(), default=0)


def _with_tuples_quoted(text: str) -> str:
    """Put quotation marks round numbers typed as (0, 1), which would be split at the comma."""

    def quoted(found: re.Match[str]) -> str:
        return f'"{", ".join(part.strip() for part in found[0].split(","))}"'

    if text.count("(") == text.count('"('):
        return text
    parts = f"\n{text}".split('"')
    parts[::2] = [_UNQUOTED_TUPLE.sub(quoted, own) if "(" in own else own for own in parts[::2]]
    return '"'.join(parts)[1:]
