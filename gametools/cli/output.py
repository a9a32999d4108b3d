"""What every command shares: the consoles, tables and `--json`."""

import json
import shlex
import subprocess
import sys
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

if TYPE_CHECKING:
    from gametools.text.tables import TextPart

# No markup or emoji codes: users' names are shown as they are.
stdout = Console(markup=False, emoji=False, highlight=False)
stderr = Console(markup=False, emoji=False, highlight=False, stderr=True)

_INDENT = "  "
_UNLIMITED = 10**6

JsonFlag = Annotated[bool, typer.Option("--json", help="Print strict JSON, and nothing else.")]


def command_line(*arguments: object) -> str:
    """A gametools command, quoted for this system's shell."""
    words = ["gametools", *map(str, arguments)]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def print_json(value: object) -> None:
    """Print strict JSON: Fractions become text, and NaN and infinity become null."""
    from gametools.text.strict_json import as_json

    print(json.dumps(as_json(value, _as_data), indent=2, allow_nan=False))


def _as_data(value: Any) -> Any:
    """A DataFrame as a list of rows, a record as a dictionary, and an exact number as text."""
    if hasattr(value, "columns"):
        return value.to_dict("records")
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "_asdict"):
        return value._asdict()
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Fraction):  # `str` stops at 4,300 digits, and a large game has more.
        return "/".join(str(Decimal(part)) for part in value.as_integer_ratio()).removesuffix("/1")
    return str(value) if isinstance(value, Path) else value


def print_table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Print aligned columns and an empty line. A narrow terminal folds the widest columns."""
    room = max(stdout.width - len(_INDENT), 1) if stdout.is_terminal else _UNLIMITED
    for line in _table_lines(headings, rows, room):
        stdout.print(line, soft_wrap=True)
    stdout.print()


def print_parts(parts: Iterable["TextPart"]) -> None:
    """Print what a result prints, fitted to the terminal."""
    from gametools.text.tables import TextTable, with_captions

    for part in with_captions(parts):
        if isinstance(part, TextTable):
            headings, *rows = part.texts
            print_table(headings, rows)
        elif isinstance(part, str):
            stdout.print(part)
        else:
            stdout.print(part.label, style="bold")
            stdout.print(
                textwrap.fill(
                    part.text, stdout.width, initial_indent=_INDENT, subsequent_indent=_INDENT
                )
            )


def table_fits(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> bool:
    """Whether the table fits the console's width without folding."""
    return max(map(cell_len, _table_lines(headings, rows, _UNLIMITED))) <= stdout.width


def _table_lines(headings: Sequence[str], rows: Iterable[Iterable[object]], room: int) -> list[str]:
    from gametools.text.tables import entry_text

    table = Table(box=None, pad_edge=False, padding=(0, 2, 0, 0))
    for heading in headings:
        table.add_column(entry_text(heading), overflow="fold")
    for row in rows:
        table.add_row(*map(entry_text, row))
    lines = stdout.render_lines(table, stdout.options.update_width(room), pad=False)
    return [(_INDENT + "".join(part.text for part in line)).rstrip() for line in lines]
