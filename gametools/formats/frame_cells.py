"""The cells of a DataFrame or a worksheet, spelt as a CSV file would spell them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gametools.arrays import Array
from gametools.formats.csv.cells import NUMBER_BYTES, Names, Row, Table, Use, tidy_cells
from gametools.formats.numerals import numerals

_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class FrameCells:
    """Columns of equal length. The `headings` count as line 1, and the columns start on line 2."""

    headings: list[str]
    columns: Sequence[Array]
    line_of: Callable[[int], int] = lambda row: row + 2

    def rows(self) -> Iterator[Row]:
        if cells := tidy_cells(self.headings):
            yield Row(1, cells)
        for start in range(0, len(self.columns[0]), _ROWS_AT_ONCE):
            parts = [cell_texts(own[start : start + _ROWS_AT_ONCE]) for own in self.columns]
            for line, found in enumerate(zip(*parts, strict=True), start + 2):
                if cells := tidy_cells(found):
                    yield Row(line, cells)

    def table(self, line: int, uses: Mapping[int, Use]) -> Table:
        readers: dict[Use | None, Callable[[Array], Names | Array]]
        readers = {"names": _names, "numbers": _number_texts, None: _filled}
        columns = [readers[uses.get(k)](own[line - 1 :]) for k, own in enumerate(self.columns)]
        return Table(columns, lambda row: self.line_of(row + line - 1))


def column_values(column: Any) -> Array:
    """A Series or an Index as an array. A float32 stays one, and so keeps its shortest digits."""
    if column.dtype.kind in "iuf" and isinstance(column.dtype, np.dtype):
        return np.asarray(column)
    if column.dtype.kind == "f":
        return np.fromiter(column.array, object, len(column))
    return np.asarray(column.astype(object))


def cell_texts(values: Array) -> list[str]:
    """Each value's text, which is empty if it is missing."""
    import pandas as pd

    plain = values.tolist() if values.dtype in (object, np.float64) else list(values)
    are_simple = values.dtype != object or set(map(type, plain)) <= {str, int, float}
    texts: list[str] = list(map(str if are_simple else _text, plain))
    for place in np.flatnonzero(pd.isna(values)):
        texts[place] = ""
    return texts


def _text(value: object, is_part: bool = False) -> str:
    if isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim):
        return f"({', '.join(_text(part, is_part=True) for part in value)})"
    return repr(str(value)) if is_part and set(str(value)) & set(",'\"") else str(value)


def _names(values: Array) -> Names:
    import pandas as pd

    if values.dtype == object:  # As text first, since 1, 1.0 and True are equal.
        values = np.array(cell_texts(values), object)
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    return Names(cell_texts(distinct.astype(values.dtype)), codes)


def _number_texts(values: Array) -> Array:
    are_finite = values.dtype != object and np.isfinite(values).all()
    if are_finite and values.itemsize <= 8:
        return np.array(numerals(values), f"S{NUMBER_BYTES}")
    return np.array([text.encode(errors="replace") for text in cell_texts(values)], object)


def _filled(values: Array) -> Array:
    import pandas as pd

    are_filled = ~pd.isna(values) if values.dtype != object else list(map(bool, cell_texts(values)))
    return np.where(are_filled, b"x", b"")
