"""The files and variables that a user's code reads as it runs, so that stale work is not reused.

A function may keep what it read, so that counts for later runs in the process too. Code in C opens
files unheard, so any file that the code or its settings name counts as well.
"""

import re
import time
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from pathlib import Path, PurePath
from types import FunctionType
from typing import Any

from gametools.jit import marks
from gametools.jit.fingerprints import is_users, users_objects
from gametools.simulation.listening import heard, listen_to
from gametools.simulation.outside import VARIABLES, described, digest_of, is_data, stamp_of

_FILE_NAME = re.compile(r"[^$\0\n][^\0\n]{0,999}\.(?!py$)[A-Za-z]\w{0,9}")
_MEMO = type(cache(int))
_EDITED_MEANWHILE = "edited during the run"


class DataFiles:
    """Watches the code that some objects can reach. Make one before each run."""

    def __init__(self, *subjects: object) -> None:
        reached = list(users_objects(subjects))
        codes = {function.__code__ for found in reached for function in _functions(found)}
        are_new, self.began = not codes <= heard.keys(), time.time_ns()
        self.uses = [listen_to(code) for code in codes]
        names = {str(found) for found in reached if isinstance(found, str | PurePath)}
        self.named = [name for name in names if _FILE_NAME.fullmatch(name) and is_data(name)]
        outdated = [
            (own, name)
            for own in self.uses
            for name, stamp in own.read.copy().items()
            if stamp != stamp_of(name)
        ]
        for own, name in outdated:
            own.read.pop(name, None)
        if outdated or are_new:  # What was read unheard, or has changed, must be read again.
            for memo in filter(_is_users_memo, reached):
                memo.cache_clear()

    def add(self, names: Collection[str]) -> None:
        """Count files that the run read before it was stopped."""
        for own in self.uses:
            own.read |= {name: stamp_of(name) for name in names}

    def digests(self) -> dict[str, str]:
        """A hash for all that the run so far may rest on. Files that it writes are no data."""
        read = {name: stamp for name in self.named if (stamp := stamp_of(name))}
        for own in self.uses:
            read |= own.read
        written = set().union(*(own.written for own in self.uses))
        variables = [name for name in read if name.startswith(VARIABLES)]
        files = [n for n in read.keys() - variables if Path(n).absolute().as_posix() not in written]
        found = {name: digest_of(name) for name in self._listings(files, written)}
        # One hash of all the variables tells less about each.
        for name in files + ([VARIABLES] if VARIABLES in read else variables):
            stamp = read[name]
            is_as_read = stamp == stamp_of(name) and not (stamp and self._is_since(stamp[0]))
            found[name] = digest_of(name) if is_as_read else _EDITED_MEANWHILE
        return dict(sorted(found.items()))

    def _listings(self, files: list[str], written: set[str]) -> set[str]:
        """Patterns for what a listed folder might add: any file, or any that is no output."""
        outputs = {Path(name).parent for name in written}
        patterns = set()
        for folder in set().union(*(own.listed for own in self.uses)):
            kinds = {
                path.suffix for path in map(Path, files) if path.name and path.parent == folder
            }
            if folder.absolute() not in outputs and not (kinds and folder.absolute() == Path.cwd()):
                kinds = {""}
            patterns |= {str(folder / f"*{suffix}") for suffix in kinds}
        return patterns

    def _is_since(self, moment: int) -> bool:
        return self.began < moment <= time.time_ns()


def changed_inputs(digests: Mapping[str, str]) -> list[str]:
    """In words, whatever is no longer as `DataFiles.digests` found it."""
    return [described(name) for name, digest in digests.items() if digest_of(name) != digest]


def _functions(found: object) -> Iterator[FunctionType]:
    """The user's function, or the methods of an installed scenario, environment or learner."""
    if isinstance(found, FunctionType) and is_users(marks.module_of(found)):
        yield found
    elif isinstance(found, type) and (hasattr(found, "step") or hasattr(found, "act")):
        members = (own for base in found.__mro__ for own in vars(base).values())
        yield from (f for f in members if isinstance(f, FunctionType) and not marks.is_ours(f))


def _is_users_memo(found: Any) -> bool:
    return isinstance(found, _MEMO) and is_users(found.__module__)
