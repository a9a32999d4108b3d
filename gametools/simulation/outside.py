"""The state of something outside the process: a file, a folder or an environment variable.

Each has a name. `$PAY` is a variable, `$` is all of them, and `data/*.txt` is a list of files.
"""

import hashlib
import os
import re
import stat
import time
from functools import lru_cache
from pathlib import Path

from gametools.jit.installs import is_installed

Stamp = tuple[int, ...]  # Quick to take, and starts with the time of a file's last edit.

VARIABLES = "$"
# Workers are given their own numbers of threads, which change no result.
_NO_DATA = re.compile(
    r"^/(proc|sys|dev)/(?!shm/)|\.pyc$"
    r"|^\$(GAMETOOLS|NUMBA|NUMEXPR|OMP|OPENBLAS|MKL|BLIS|VECLIB)_\w*THREADS$"
)
_SETTLING_NS = 2 * 10**9  # A file's times may be this coarse.
_MISSING = "missing"

_replaced: dict[str, tuple[str, str | None]] = {}  # A variable's new value, and the one before.


def is_data(name: str) -> bool:
    return not _NO_DATA.search(name) and not is_installed(name)


def described(name: str) -> str:
    if name.startswith(VARIABLES):
        return f"the environment variable {name[1:]}" if name[1:] else "the environment"
    return f"the file {name}"


def will_be_set(variable: str, value: str) -> None:
    """Note a value that a run sets for itself. The one that it was given still counts."""
    _replaced[variable] = value, _given(variable)


def stamp_of(name: str) -> Stamp:
    """It is empty if there is no such file."""
    if name.startswith(VARIABLES):
        return 0, hash(_variable_text(name))
    try:
        status = Path(name).stat()
    except (OSError, ValueError):
        return ()
    if not stat.S_ISREG(status.st_mode):
        return 0, status.st_ino
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def digest_of(name: str) -> str:
    """A hash of the contents, the same in every process."""
    if name.startswith(VARIABLES):
        return _hashed(_variable_text(name))
    if (path := Path(name)).stem == "*":
        return _hashed(ascii(sorted(other.name for other in path.parent.glob(path.name))))
    if not (stamp := stamp_of(name)):
        return _MISSING
    if not path.is_file():
        return _hashed(str(path.readlink())) if path.is_symlink() else "folder"
    is_settled = time.time_ns() - stamp[0] > _SETTLING_NS
    return (_file_digest if is_settled else _file_digest.__wrapped__)(name, stamp)


@lru_cache(maxsize=2**14)
def _file_digest(name: str, stamp: Stamp) -> str:
    try:
        with Path(name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return _MISSING


def _hashed(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def _variable_text(name: str) -> str:
    chosen = [name[1:]] if name[1:] else [own for own in os.environ if is_data(VARIABLES + own)]
    return ascii(sorted((own, value) for own in chosen if (value := _given(own)) is not None))


def _given(variable: str) -> str | None:
    value = os.environ.get(variable)
    new, before = _replaced.get(variable, (value, value))
    return before if value == new else value
