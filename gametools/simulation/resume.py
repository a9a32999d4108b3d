"""Saving a training now and then, so that a stopped run can go on to the same bits."""

import json
import logging
import time
from collections.abc import Sequence
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from gametools.arrays import Array
from gametools.errors import InputError
from gametools.files import remove_drafts
from gametools.jit.fingerprints import fingerprint, users_code
from gametools.simulation.data_files import DataFiles, changed_inputs
from gametools.simulation.fingerprints import code_fingerprints, setting_fingerprints, versions
from gametools.simulation.recorders.api import MakeRecorder
from gametools.simulation.storage.npz import read_arrays, write_arrays
from gametools.simulation.storage.plain_objects import PlainObjects, UnsavableError
from gametools.simulation.training import Training
from gametools.tables import growth

SECONDS_BETWEEN_SAVES = 10.0
_WORK_PER_SAVE = 20  # Large tables are saved less often, so that saving takes 5% of the time.
_IDENTITY, _DATA_FILES = "identity", "data_files"

_log = logging.getLogger("gametools")


class UnusableCheckpointError(InputError):
    """The file is damaged, or belongs to another run."""


class CheckpointFile:
    """A file in which a training is saved, with a record of the seed, settings and code.

    Make it before the first step, and `data` before the training.
    """

    def __init__(
        self, path: Path, training: Training, recorders: Sequence[MakeRecorder], data: DataFiles
    ) -> None:
        if path.is_dir():
            raise InputError(f"A checkpoint is a file, and {path} is a folder.")
        self.path, self.training, self.recorders, self.data = path, training, recorders, data
        self.due = time.monotonic() + SECONDS_BETWEEN_SAVES
        self.plain: PlainObjects | UnsavableError | None = None
        self.functions_data: list[dict[str, Any]] = []
        if objects := growth.plain_objects(parts := training.parts):
            code = users_code((training.plan.scenario, training.plan.learner, *recorders))
            self.functions_data = [vars(one) for one in code if isinstance(one, FunctionType)]
            self.first_identity = self._identity()
            try:  # An object may keep a stream that it was handed.
                self.plain = PlainObjects([*objects, parts.team_rng, parts.world_rng], code)
            except UnsavableError as error:
                self.plain = error

    def resume(self) -> None:
        """Restore the training from the file, if the file exists."""
        remove_drafts(self.path)
        if not self.path.exists():
            return
        try:
            self._restore()
        except InputError as error:
            raise UnusableCheckpointError(str(error)) from None
        _log.info(
            "Seed %d goes on from %s %s.",
            self.training.seed,
            f"{self.training.done:,}",
            self.training.plan.spec.unit,
        )

    def _restore(self) -> None:
        arrays = read_arrays(self.path)
        if _IDENTITY not in arrays:
            raise InputError(f"{self.path} exists and is not a checkpoint, so it is left alone.")
        then, now = json.loads(arrays[_IDENTITY].item()), self._identity()
        files = then.pop(_DATA_FILES, {})
        changed = [name for name in now | then if then.get(name) != now.get(name)]
        if changed := changed or changed_inputs(files):
            raise InputError(
                f"The checkpoint {self.path} is of another run: {changed[0]} has changed. "
                "Delete it to start afresh."
            )
        self.data.add(files)
        self.training.restore(arrays)
        if isinstance(self.plain, UnsavableError):
            raise InputError(f"The plain Python parts now hold {self.plain}.")
        if self.plain:
            self.plain.restore(arrays)

    def save_if_due(self) -> None:
        if time.monotonic() >= self.due:
            self.save()

    def save(self) -> None:
        """Write the file. A failure, as on a full disk, leaves the last save and only warns."""
        started, pause = time.monotonic(), SECONDS_BETWEEN_SAVES
        identity = self._identity()
        try:
            arrays = self.training.arrays() | self._plain_arrays(identity)
            record = json.dumps(identity | {_DATA_FILES: self.data.digests()})
            write_arrays(self.path, arrays | {_IDENTITY: np.array(record)})
        except UnsavableError as what:
            _log.warning(
                "This run cannot be saved, as its plain Python parts hold %s. "
                "A stop will lose the work since it began, or was last saved.",
                what,
            )
            pause = np.inf
        except OSError as error:
            _log.warning("The checkpoint %s could not be saved: %s", self.path, error)
        now = time.monotonic()
        self.due = now + max(pause, _WORK_PER_SAVE * (now - started))

    def _plain_arrays(self, identity: dict[str, Any]) -> dict[str, Array]:
        if self.plain is None:
            return {}
        if isinstance(self.plain, UnsavableError):
            raise self.plain
        if identity != self.first_identity:
            raise UnsavableError("data in a class or a global, which has changed")
        return self.plain.arrays()

    def _identity(self) -> dict[str, Any]:
        """Everything that decides the result, with the likeliest causes of a change first."""
        plan = self.training.plan
        return {
            "the seed": self.training.seed,
            **setting_fingerprints(plan),
            "the length of training": [plan.spec.length, plan.spec.unit],
            **{f"the version of {name}": number for name, number in versions().items()},
            **code_fingerprints(plan),
            "the choice or code of the recorders": fingerprint(*self.recorders),
            "an attribute of a function": fingerprint(self.functions_data),
        }
