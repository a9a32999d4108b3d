"""Columns of a log in which each cell has an entry for every player, as in ("ann", "bob")."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gametools.arrays import Array
from gametools.formats.csv.body import Body
from gametools.formats.csv.sheet import Sheet
from gametools.formats.frame_cells import FrameCells
from gametools.formats.numerals import error_on_line

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_NUMPY_SCALAR = re.compile(rf"np\.\w+\(({_QUOTED}|[^()]*)\)")
_BETWEEN_COMMAS = re.compile(rf"(?:{_QUOTED}|\([^()]*\)|[^,])+")
_BETWEEN_SPACES = re.compile(rf"{_QUOTED}|\S+")


def has_tuples(sheet: Sheet, column: int) -> bool:
    """Whether the column's first cell has several entries. (5) may be an accountant's loss."""
    cells = sheet.rows[:2][-1].cells
    return column < len(cells) and len(_entries(cells[column])) > 1


def spread(sheet: Sheet, columns: Mapping[int, str]) -> Sheet:
    """The sheet with a column for each entry of these, headed by the given word and a number."""
    header = sheet.rows[0]
    body = Body(sheet, names=range(len(header.cells)), numbers=())
    headings: list[str] = []
    values: list[Array] = []
    for column, heading in enumerate(header.cells):
        if column not in columns:
            names, codes = body.cells(column)
            headings.append(heading)
            values.append(np.array(names, object)[codes])
            continue
        names, codes = body.texts(column)
        entries = list(map(_entries, names))
        for code, own in enumerate(entries):
            if len(own) != len(entries[0]) or not own:
                raise error_on_line(
                    body.line((codes == code).argmax()),
                    f"Under {heading!r:.40}, {names[code]!r:.60} must have an entry for each "
                    "player, in brackets.",
                )
        headings += [f"{columns[column]}_{k + 1}" for k in range(len(entries[0]))]
        values += list(np.array(entries, object)[codes].T)
    return replace(Sheet.of(FrameCells(headings, values, body.line)), merges=sheet.merges)


def _entries(text: str) -> list[str]:
    """The entries of a tuple, a list or an array, as Python or NumPy prints it."""
    if text[:1] + text[-1:] not in ("()", "[]"):
        return []
    inner = _NUMPY_SCALAR.sub(r"\1", text[1:-1]) if "np." in text else text[1:-1]
    is_array = text[0] == "[" and "," not in re.sub(_QUOTED, "", inner)
    parts = (_BETWEEN_SPACES if is_array else _BETWEEN_COMMAS).findall(inner)
    return [_unquoted(part) for part in map(str.strip, parts) if part]


def _unquoted(text: str) -> str:
    if text[0] in "'\"":
        with suppress(ValueError, SyntaxError):
            return str(ast.literal_eval(text))
    return text
