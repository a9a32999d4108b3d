"""Safe writing: a crash or a full disk never leaves half a file, and a folder has one writer.

A file is written as a *draft*, under a hidden name, and renamed when it is whole.
"""

import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from gametools.errors import InputError

T = TypeVar("T")

LOCK = ".gametools-lock"
REPORT = "report.html"
_MOST_REMOVALS = 100


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is wholly on disk."""
    draft = draft_of(path, uuid.uuid4().hex[:8])
    try:
        with _in_folder(path.parent, lambda: draft.open("wb")) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            # A full disk names no file, and the draft's name would mean nothing to the user.
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        with suppress(FileNotFoundError, NotADirectoryError):
            draft.unlink()


def _in_folder(folder: Path, make_file: Callable[[], T]) -> T:
    """Make the folder and a file in it. Till then it is empty, and another job may remove it."""
    for _ in range(_MOST_REMOVALS):
        with suppress(FileNotFoundError, FileExistsError):
            folder.mkdir(parents=True, exist_ok=True)
            return make_file()
    folder.mkdir(parents=True, exist_ok=True)
    return make_file()


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text, atomically."""
    write_bytes(path, text.encode())


def write_bytes(path: Path, contents: bytes) -> None:
    """Write a whole file, atomically."""
    with atomic_write(path) as file:
        file.write(contents)


def draft_of(path: Path, label: str) -> Path:
    """A hidden name beside `path`, for a file that is to take its place."""
    return path.with_name(f".{path.name}.{label}.part")


def is_draft_of(file: Path, name: str) -> bool:
    """Whether it is a draft of the file with this name, or a draft of such a draft."""
    return file.name.startswith((f".{name}.", f"..{name}.")) and file.suffix == ".part"


def drafts_of(path: Path) -> list[Path]:
    """The drafts of `path`, which killed processes leave behind."""
    return [file for file in path.parent.glob(".*.part") if is_draft_of(file, path.name)]


def remove_drafts(path: Path) -> None:
    """Delete the drafts of `path`. Call this only where no other process can be writing it."""
    for draft in drafts_of(path):
        draft.unlink(missing_ok=True)


@contextmanager
def locked(folder: Path, wait: float = 0) -> Iterator[None]:
    """Make the folder, and keep other writers out of it until the `with` block ends.

    A second writer waits up to `wait` seconds, and is then refused. The thread that holds the lock
    may take it again, and a killed process releases it.
    """
    from filelock import FileLock, Timeout

    if folder.is_file():
        raise InputError(f"{folder} is a file, so it is left alone. Choose a folder.")
    made = [place for place in (folder, *folder.parents) if not place.exists()]
    lock = FileLock(folder.resolve() / LOCK, is_singleton=True)
    deadline = time.monotonic() + wait
    try:
        _in_folder(folder, lambda: lock.acquire(timeout=max(deadline - time.monotonic(), 0)))
    except Timeout:
        raise InputError(
            f"Another gametools job is writing to {folder}. Let it finish, or use another folder."
        ) from None
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):  # Windows refuses, and there the library removes it.
                (folder / LOCK).unlink()
        lock.release()
        with suppress(OSError):  # A job that wrote nothing leaves no folder.
            for place in made:
                place.rmdir()


def remove_report(folder: Path) -> None:
    """Delete the folder's `report.html` if gametools wrote it, before what it describes changes."""
    with suppress(FileNotFoundError):
        if b">Made by gametools " in (page := folder / REPORT).read_bytes():
            page.unlink()
