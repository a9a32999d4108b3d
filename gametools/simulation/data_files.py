"""The files that a user's code reads as it runs, so that work is not reused once they change.

Python's audit hook tells of each file that is opened, and the stack tells by whom. A function may
keep what it read, so what it has opened counts for later runs in the process too. Code in C opens
files unseen, so any file that the code or its settings name counts as well.
"""

import hashlib
import os
import re
import sys
import time
from collections.abc import Collection, Iterator, Mapping
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path, PurePath
from traceback import walk_stack
from types import CodeType, FunctionType
from typing import Any

from gametools.jit import marks
from gametools.jit.fingerprints import is_users, users_objects
from gametools.jit.installs import is_installed

_Stamp = tuple[int, ...]  # Of a file's state. Empty if there is no such file.

_FILE_NAME = re.compile(r"[^\0\n]{1,1000}\.[A-Za-z]\w{0,9}")
_NO_DATA = re.compile(r"^/(proc|sys|dev)/|\.pyc?$")
# Modules that read files for ends of their own, though a user's code may have called them.
_TOOLS = (
    *("importlib._bootstrap", "_frozen_importlib", "importlib.metadata", "numba."),
    *("gametools.jit.cache", "gametools.jit.installs", __name__),
)
_SETTLING_NS = 2 * 10**9  # A file's times may be this coarse.
_MISSING, _EDITED_MEANWHILE = "missing", "edited during the run"


class _Uses:
    """What one function has done with files."""

    def __init__(self) -> None:
        self.read: dict[str, _Stamp] = {}
        self.written: set[str] = set()
        self.listed: set[Path] = set()


_uses: dict[CodeType, _Uses] = {}


class DataFiles:
    """Watches the code that some objects can reach. Make one before each run."""

    def __init__(self, *subjects: object) -> None:
        reached = list(users_objects(subjects))
        codes = {function.__code__ for found in reached for function in _functions(found)}
        are_new, self.began = not codes <= _uses.keys(), time.time_ns()
        self.uses = [_uses.setdefault(code, _Uses()) for code in codes]
        names = {str(found) for found in reached if isinstance(found, str | PurePath)}
        self.named = [name for name in names if _FILE_NAME.fullmatch(name) and _is_data(name)]
        if codes:
            _start_listening()
        outdated = [
            (own, name)
            for own in self.uses
            for name, stamp in own.read.copy().items()
            if stamp != _stamp(name)
        ]
        for own, name in outdated:
            own.read.pop(name, None)
        if outdated or are_new:  # What was read unheard, or has changed, must be read again.
            for memo in filter(_is_users_memo, reached):
                memo.cache_clear()

    def add(self, names: Collection[str]) -> None:
        """Count files that the run read before it was stopped."""
        for own in self.uses:
            own.read |= {name: _stamp(name) for name in names}

    def digests(self) -> dict[str, str]:
        """A hash for each file that the run so far may rest on. Those it writes are no data."""
        read = {name: stamp for name in self.named if (stamp := _stamp(name))}
        for own in self.uses:
            read |= own.read
        written = set().union(*(own.written for own in self.uses))
        listed = set().union(*(own.listed for own in self.uses))
        found = {}
        for name, stamp in read.items():
            if (path := Path(name)).absolute().as_posix() in written:
                continue
            is_as_read = stamp == _stamp(name) and not (stamp and self._is_since(stamp[0]))
            found[name] = _digest(name) if is_as_read else _EDITED_MEANWHILE
            if path.parent in listed:  # One more file like it might have been read too.
                others = str(path.with_name(f"*{path.suffix}"))
                found[others] = _digest(others)
        return dict(sorted(found.items()))

    def _is_since(self, moment: int) -> bool:
        return self.began < moment <= time.time_ns()


def changed_files(digests: Mapping[str, str]) -> list[str]:
    """The files that are no longer as `DataFiles.digests` found them."""
    return [name for name, digest in digests.items() if _digest(name) != digest]


def _functions(found: object) -> Iterator[FunctionType]:
    """The user's function, or the methods of an installed scenario, environment or learner."""
    if isinstance(found, FunctionType) and is_users(marks.module_of(found)):
        yield found
    elif isinstance(found, type) and (hasattr(found, "step") or hasattr(found, "act")):
        members = (own for base in found.__mro__ for own in vars(base).values())
        yield from (f for f in members if isinstance(f, FunctionType) and not marks.is_ours(f))


def _is_users_memo(found: Any) -> bool:
    return isinstance(found, type(_digest_at)) and is_users(found.__module__)


def _is_data(name: str) -> bool:
    return not _NO_DATA.search(name) and not is_installed(name)


def _stamp(name: str) -> _Stamp:
    path = Path(name)
    try:
        status = path.stat() if path.is_file() else None
    except (OSError, ValueError):
        return ()
    return (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino) if status else ()


def _digest(name: str) -> str:
    if (path := Path(name)).stem == "*":
        names = sorted(other.name for other in path.parent.glob(path.name))
        return hashlib.sha256(ascii(names).encode()).hexdigest()[:16]
    if not (stamp := _stamp(name)):
        return _MISSING
    is_settled = time.time_ns() - stamp[0] > _SETTLING_NS
    return (_digest_at if is_settled else _digest_at.__wrapped__)(name, stamp)


@lru_cache(maxsize=2**14)
def _digest_at(name: str, stamp: _Stamp) -> str:
    try:
        with Path(name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return _MISSING


@cache
def _start_listening() -> None:
    sys.addaudithook(_hear)  # It cannot be taken away again.


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "sqlite3.connect":  # It opens its file in C, and may be given that as a URI.
        path = re.sub(r"^file:([^?]*).*", r"\1", os.fsdecode(arguments[0]))
        event, arguments = "open", (path, "r", os.O_RDONLY)
    if event not in {"open", "os.listdir", "os.scandir"} or isinstance(arguments[0], int):
        return
    users = []
    for frame, _ in islice(walk_stack(sys._getframe()), 1, None):
        if frame.f_code in _uses:
            users.append(_uses[frame.f_code])
        elif not users and str(frame.f_globals.get("__name__")).startswith(_TOOLS):
            return
    if not users or not _is_data(name := os.fsdecode(arguments[0] or ".")):
        return
    for own in users:
        if event != "open":
            own.listed.add(Path(name))
        elif arguments[2] & (os.O_WRONLY | os.O_CREAT):
            own.written.add(Path(name).absolute().as_posix())
        else:
            own.read[name] = _stamp(name)
