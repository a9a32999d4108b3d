"""What all readers and writers share: checking a path, reading it, and naming it in errors."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

from gametools.errors import InputError
from gametools.formats.numerals import error_on_line

MAX_TEXT_BYTES = 2**27

PathLike = str | os.PathLike[str]


@contextmanager
def errors_about(path: Path | str) -> Iterator[None]:
    """Put the file's name before the message of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def format_of(path: Path, suffixes: Collection[str]) -> str:
    """The path's suffix in lower case, which must be one of `suffixes`."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"The name must end in one of {', '.join(suffixes)}.")
    return path.suffix.lower()


def check_exists(path: Path) -> None:
    """Refuse anything but a file."""
    if not path.is_file():
        raise InputError("This is a folder, not a file." if path.is_dir() else "No such file.")


def check_text_size(size: int) -> None:
    """Refuse text that would take gigabytes to parse."""
    if size > MAX_TEXT_BYTES:
        raise InputError(f"A text file holds at most {MAX_TEXT_BYTES // 2**20} MiB. Use .npz.")


_OTHER_WORDS = {
    "start": ("init", "first_state", "s0"),
    "terminal": ("absorbing", "is_terminal", "final_state", "end_state", "done"),
    "legal": ("allowed", "avail"),
}


def refuse_misspellings(kind: str, ignored: Iterable[str], missing: Collection[str]) -> None:
    """Refuse an `ignored` name that looks like one of the `missing` ones.

    A file may have columns, keys or arrays of the user's own, but ignoring a misspelt "legal" would
    change the answers.
    """
    for name in ignored:
        meant = get_close_matches(name.lower(), missing, cutoff=0.8)
        starts = {word: (word, *_OTHER_WORDS.get(word, ())) for word in missing}
        if meant := meant or [word for word in missing if name.lower().startswith(starts[word])]:
            raise InputError(
                f"The {kind} {name!r:.40} would be ignored. Did you mean {meant[0]!r}? "
                "If not, rename it."
            )


def read_text(path: Path) -> str:
    """The file's UTF-8 text, without a byte-order mark and with Unix line ends."""
    check_text_size(path.stat().st_size)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise error_on_line(line, "This is not UTF-8 text. Save the file as UTF-8.") from None
    if not text or text.isspace():
        raise InputError("The file is empty.")
    return text
