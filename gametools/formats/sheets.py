"""The cells of a CSV file, an Excel workbook or a DataFrame, all read by the same rules."""

import os
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gametools.arrays import Array
from gametools.errors import InputError, unknown
from gametools.formats import paths
from gametools.formats.csv.grid import payoff_pair
from gametools.formats.csv.sheet import Sheet, looks_numeric
from gametools.formats.csv.text_cells import TextCells
from gametools.formats.frame_cells import FrameCells, cell_texts, column_values
from gametools.formats.workbooks import Merge, checked_merges
from gametools.text.words import listed

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = ".csv", ".tsv", ".xlsx"
_FRAME = "The DataFrame, whose headings are line 1"  # Stands for a file's name in errors.
_MOST_CELLS = 2**25  # From A1 to the last one used, since pandas fills in the empty ones.
_DAMAGE = zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, SyntaxError, OSError


@contextmanager
def opened(source: Any, name: str | None = None) -> Iterator[Sheet]:
    """The cells of a DataFrame, or of a file with one of the `SUFFIXES`.

    `name` picks one of a workbook's sheets. Errors in the `with` block say where they are from.
    """
    check_sheet_name(source, name)
    is_file = isinstance(source, str | os.PathLike)
    frame = None if is_file else _frame_sheet(source)
    with paths.errors_about(Path(source) if is_file else _FRAME):
        sheet = frame or _file_sheet(Path(source), name)
        with sheet.naming_merges():
            yield sheet


def is_sheet(source: object) -> bool:
    """Whether it is for `opened`: a file with one of the `SUFFIXES`, or else no path at all."""
    return not isinstance(source, str | os.PathLike) or Path(source).suffix.lower() in SUFFIXES


def check_sheet_name(source: object, name: str | None) -> None:
    """Refuse the name of a sheet for anything but a workbook."""
    is_workbook = isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".xlsx"
    if name is not None and not is_workbook:
        raise InputError("Only an .xlsx file has sheets to choose from.")


def _file_sheet(path: Path, name: str | None) -> Sheet:
    paths.check_exists(path)
    if paths.format_of(path, SUFFIXES) != ".xlsx":
        text = TextCells(paths.read_text(path))
        return Sheet.titled(text, text.delimiter)
    found = _worksheets(path, name)
    if len(found) > 1:
        raise InputError(
            f"Several sheets have cells: {listed(list(found))}. Save one in a file of its own, or "
            "name it with sheet= in Python, or with --sheet in `gametools solve` or `report`."
        )
    for title, columns in found.items():
        with _workbook_errors():
            _fill_down(columns, merges := checked_merges(path, title))
        cells = FrameCells([own[0] for own in columns], [np.array(c[1:], object) for c in columns])
        if any(sum(map(bool, row.cells)) > 1 for row in cells.rows()):
            lines = {own.span: range(own.first + 1, own.last + 2) for own in merges}
            return replace(Sheet.titled(cells, "\t"), merges=lines)
    raise InputError("There is no table: no row has more than one cell.")


def _frame_sheet(frame: "pd.DataFrame") -> Sheet:
    """A DataFrame's cells, with its columns' names as the first row."""
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Expected a path or a DataFrame, not {type(frame).__name__}.")
    if frame.columns.nlevels > 1:
        raise InputError("The DataFrame's columns have several levels. Give each one name.")
    if frame.empty:
        raise InputError("The DataFrame is empty.")
    headings, columns = cell_texts(column_values(frame.columns)), _columns(frame)
    if headings[0] == "Unnamed: 0":  # What pandas calls an empty corner.
        headings[0] = ""
    if uses_index := _is_index_labels(frame, headings, cell_texts(columns[0][:1])[0]):
        names = ["" if name is None else str(name) for name in frame.index.names]
        if frame.columns.name is not None and len(names) == 1:  # As `pivot` leaves them.
            names = [f"{names[0]} \\ {frame.columns.name}"]
        headings, columns = names + headings, _columns(frame.index.to_frame(index=False)) + columns
    if not (sheet := Sheet.of(FrameCells(headings, columns))).rows:
        raise InputError("The DataFrame is empty.")
    return replace(sheet, has_labels=uses_index)


def _is_index_labels(frame: "pd.DataFrame", headings: list[str], first_cell: str) -> bool:
    """Whether the index names the rows. If not, they are read as the same CSV file would be."""
    index = frame.index
    if index.names != [None] or index.dtype.kind not in "iu":
        return True
    if _has_labels(headings[0], first_cell):
        return False
    if index.min() != 0 or not isinstance(frame.columns[0], str) or headings[0] == "0":
        return True
    # The index is only what pandas counted, so it settles nothing.
    if looks_numeric(headings[0]) or payoff_pair(headings[0]):
        raise InputError(
            f"The heading {headings[0]!r:.40} may be a label, or a payoff from the first "
            "line of a file. Read such a file with header=None, or name the index with rename_axis."
        )
    return not looks_numeric(first_cell)


def _has_labels(heading: str, first_cell: str) -> bool:
    """Whether the first column holds names, and not payoffs."""
    is_corner = not heading or "\\" in heading or " / " in heading
    return is_corner or not (looks_numeric(first_cell) or payoff_pair(first_cell) or not first_cell)


def _worksheets(path: Path, name: str | None) -> dict[str, list[list[str]]]:
    """The columns of the named sheet, or else of each sheet that is shown and has any."""
    import pandas as pd

    found = {}
    with _workbook_errors():
        with zipfile.ZipFile(path) as archive:
            paths.check_text_size(sum(member.file_size for member in archive.infolist()))
        with pd.ExcelFile(path, engine="openpyxl") as file:
            sheets = {sheet.title: sheet for sheet in file.book.worksheets}
            if name is not None and name not in sheets:
                raise unknown("sheet", name, sheets)
            shown = [title for title, sheet in sheets.items() if sheet.sheet_state == "visible"]
            for title in shown if name is None else [name]:
                if (sheets[title].max_row or 0) * (sheets[title].max_column or 0) > _MOST_CELLS:
                    raise InputError(
                        f"The sheet {title!r} spans {sheets[title].calculate_dimension()}, past "
                        f"the limit of {_MOST_CELLS:,} cells. Delete its unused rows and columns."
                    )
                frame = pd.read_excel(file, title, header=None, dtype=object, na_filter=False)
                found[title] = list(map(cell_texts, _columns(frame.mask(frame.isna(), "#ERROR"))))
    return {title: own for title, own in found.items() if any("".join(c).strip() for c in own)}


def _fill_down(columns: list[list[str]], merges: list[Merge]) -> None:
    """Repeat each merged label in the rows that it spans, unless they are otherwise empty."""
    used = [any(cells) for cells in zip(*columns, strict=True)]
    for _, column, first, last in merges:
        if column is not None and column < len(columns):
            for row in range(first + 1, min(last + 1, len(used))):
                columns[column][row] = columns[column][first] * used[row]


@contextmanager
def _workbook_errors() -> Iterator[None]:
    try:
        # openpyxl warns of the styles and extensions that it skips.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            yield
    except ImportError:
        raise InputError(
            "Reading .xlsx needs openpyxl. Install it with: pip install openpyxl"
        ) from None
    except (InputError, PermissionError):
        raise
    except _DAMAGE as error:
        raise InputError(
            f"The file is damaged, has a password, or is not an Excel workbook: {error}"
        ) from None


def _columns(frame: "pd.DataFrame") -> list[Array]:
    return [column_values(column) for _, column in frame.items()]
