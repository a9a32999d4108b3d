"""What pandas does not tell of a worksheet: its merged cells, and formulas with no value."""

from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import iterparse

from gametools.errors import InputError


class Merge(NamedTuple):
    """Cells that were merged. Rows and columns count from 0."""

    span: str  # Such as B2:B3.
    column: int | None  # None if they lie in several.
    first: int
    last: int


def checked_merges(path: Path, title: str) -> list[Merge]:
    """A sheet's merges. A formula that was never computed is an error."""
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.worksheet.cell_range import CellRange

    reader, merges = ExcelReader(path, read_only=True), []
    with reader.archive as archive, ExitStack() as opened:
        reader.read_manifest()
        reader.read_workbook()
        parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
        # A program that cannot compute formulas may save 0, and ask the spreadsheet to do so.
        is_pending = b'fullCalcOnLoad="1"' in archive.read(reader.parser.workbook_part_name)
        no_value = {None, "", "0"} if is_pending else {None, ""}
        for _, node in iterparse(opened.enter_context(archive.open(parts[title]))):
            tag = node.tag.rpartition("}")[2]
            if tag == "mergeCell":
                span = CellRange(node.get("ref"))
                column = span.min_col - 1 if span.min_col == span.max_col else None
                merges.append(Merge(span.coord, column, span.min_row - 1, span.max_row - 1))
            elif tag == "row":
                for cell in node.iterfind("{*}c[{*}f]"):
                    if cell.findtext("{*}v") in no_value and cell.get("t") != "str":
                        raise InputError(
                            f"The formula in {cell.get('r', 'a cell')} of {title!r} was saved "
                            "without its value. Open the file in a spreadsheet, and save it again."
                        )
                node.clear()
    return merges
