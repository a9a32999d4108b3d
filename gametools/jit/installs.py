"""Telling an installed library's files from the user's own, wherever on the path they are."""

import hashlib
import os
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from pathlib import Path

_STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
_INSTALL_FOLDERS = tuple(f"{os.sep}{name}-packages{os.sep}" for name in ("site", "dist"))


def is_installed(file: str) -> bool:
    """Whether the file is Python's own, or was put in its place by an installer."""
    in_usual_place = file.startswith(_STANDARD_LIBRARY) or any(f in file for f in _INSTALL_FOLDERS)
    return in_usual_place or bool(installed_contents(file))


@cache
def installed_contents(file: str) -> str:
    """A hash of the files of the package that holds this one, or nothing if none is on record.

    A version does not tell, where people install their own work again after each edit.
    """
    for folder in sys.path:
        if file.startswith(root := f"{Path(folder).absolute()}{os.sep}"):
            top, inside, _ = file.removeprefix(root).partition(os.sep)
            if contents := _recorded(root, top + ("/" if inside else ",")):
                return contents
    return ""


@cache
def _recorded(root: str, start: str) -> str:
    """A hash of the lines that begin so in the `RECORD` that an installer left in this folder."""
    namesake = start[:-1].lower() + "-"
    folders = Path(root).glob("*.dist-info")
    for folder in sorted(folders, key=lambda own: (not own.name.lower().startswith(namesake), own)):
        with suppress(OSError):
            lines = (folder / "RECORD").read_bytes().splitlines()
            prefix = os.fsencode(start)
            if own := [line for line in lines if line.startswith(prefix) and b".pyc," not in line]:
                return hashlib.sha256(b"".join(sorted(own))).hexdigest()
    return ""
