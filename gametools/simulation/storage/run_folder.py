"""Writing and reading the `run.json` and `arrays.npz` of a run, so that a crash loses nothing."""

import hashlib
import io
import json
import operator
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gametools.arrays import Array
from gametools.errors import InputError
from gametools.files import (
    LOCK,
    draft_of,
    drafts_of,
    is_draft_of,
    locked,
    remove_drafts,
    remove_report,
    write_bytes,
)
from gametools.simulation.storage.npz import pack_arrays, read_arrays, write_arrays

FORMAT = 2  # It adds continuous states to format 1.
DESCRIPTION, ARRAYS, JUDGED = "run.json", "arrays.npz", "judged.npz"
_OF_RUN = "arrays_sha256"

_SECONDS_TO_WAIT = 60  # For another process's save.
_READS = 5  # A save can come between the reading of the two files.


def is_run(path: Path) -> bool:
    return (path / DESCRIPTION).is_file()


class RunFiles(NamedTuple):
    """The contents of a saved run's two files."""

    description: bytes
    arrays: bytes

    @property
    def arrays_hash(self) -> str:
        return _hash(self.arrays)

    @staticmethod
    def of(description: dict[str, Any], arrays: dict[str, Array]) -> "RunFiles":
        """Pack the arrays, and add their hash to the description."""
        pack_arrays(buffer := io.BytesIO(), arrays)
        description = description | {"arrays_sha256": _hash(packed := buffer.getvalue())}
        return RunFiles(json.dumps(description, indent=2, default=np.generic.item).encode(), packed)


def write_run(files: RunFiles, path: Path, *, overwrite: bool = True) -> None:
    """Whenever this is stopped, the folder holds the old run or the new one, whole.

    The one step that decides which is the replacing of `run.json`. The new arrays wait beside the
    old ones until then, under a name that `load_run` can find from their hash.
    """
    with locked(path, wait=_SECONDS_TO_WAIT):
        if not overwrite:
            check_free(path, overwrite)  # Another writer may have come first.
        waiting = draft_of(path / ARRAYS, _hash(files.arrays))
        shared = waiting.exists()  # Then they may be the old run's too.
        try:
            write_bytes(waiting, files.arrays)
            remove_report(path)
            write_bytes(path / DESCRIPTION, files.description)
        except OSError as error:
            if not shared:
                waiting.unlink(missing_ok=True)
            raise OSError(error.errno, error.strerror, str(path)) from None
        waiting.replace(path / ARRAYS)
        (path / JUDGED).unlink(missing_ok=True)
        remove_drafts(path / ARRAYS)
        remove_drafts(path / DESCRIPTION)


def write_judged(arrays: Mapping[str, Array], arrays_hash: str, path: Path) -> None:
    """Put what was judged of a saved run beside it, with the hash of the run that it is about."""
    if arrays:
        with locked(path, wait=_SECONDS_TO_WAIT):
            write_arrays(path / JUDGED, {**arrays, _OF_RUN: np.array(arrays_hash)})


def read_judged(path: Path, arrays_hash: str) -> dict[str, Array]:
    """What `write_judged` wrote, or nothing if there is none for this very run."""
    try:
        arrays = read_arrays(path / JUDGED)
    except FileNotFoundError:
        return {}
    return arrays if str(arrays.pop(_OF_RUN, "")) == arrays_hash else {}


def check_free(path: Path, overwrite: bool) -> None:
    """Refuse a path that holds anything, unless that is a run which may be overwritten."""
    inside = [file for file in path.iterdir() if not _is_unfinished(file)] if path.is_dir() else []
    if is_run(path):  # Asked last, since another writer may just have finished.
        if not overwrite:
            raise InputError(f"{path} holds a run already. Pass overwrite=True to replace it.")
    elif inside or path.is_file():
        raise InputError(f"{path} exists and is not a run, so it is left alone.")


def _is_unfinished(file: Path) -> bool:
    return file.name == LOCK or any(is_draft_of(file, name) for name in (ARRAYS, DESCRIPTION))


def read_run(path: Path) -> RunFiles:
    """A run's files, with the arrays held to their hash, even while another process saves."""
    file = path / ARRAYS
    for _ in range(_READS):
        description = read_description(path)
        expected = description.get("arrays_sha256")
        # A save that is at its last step, or was killed there, has the arrays under their hash.
        for place in *(own for own in drafts_of(file) if own.suffixes[-2] == f".{expected}"), file:
            with suppress(FileNotFoundError):
                if _hash(packed := place.read_bytes()) == expected:
                    return RunFiles(json.dumps(description, indent=2).encode(), packed)
    if not file.exists():
        raise InputError(f"{file} is missing.")
    raise InputError(f"{file} is damaged or half-written, or belongs to another run.")


def read_description(path: Path) -> dict[str, Any]:
    """A run's `run.json`, which is quick to read."""
    if not is_run(path):
        inside = sorted(found.parent for found in path.glob(f"*/{DESCRIPTION}"))
        hint = f" It holds runs, such as {inside[0]}." if inside else ""
        raise InputError(f"{path} is not a run: it has no {DESCRIPTION}.{hint}")
    try:
        description: dict[str, Any] = json.loads((path / DESCRIPTION).read_bytes())
        newer = operator.index(description["format"]) > FORMAT
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path / DESCRIPTION} is damaged: {error!r}") from None
    if newer:
        raise InputError(
            f"{path} is in format {description['format']}, and this gametools reads up to "
            f"{FORMAT}. Upgrade gametools."
        )
    return description


def _hash(packed: bytes) -> str:
    return hashlib.sha256(packed).hexdigest()
