"""A study's finished work on disk: a file for each run, so that no failure can harm another."""

import json
from pathlib import Path

from gametools.errors import InputError
from gametools.files import write_text
from gametools.simulation.data_files import changed_inputs
from gametools.simulation.storage.run_folder import is_run, write_run
from gametools.studies.jobs import Finished, Job
from gametools.studies.results import Result

MARK = ".gametools-study"


class ResultStore:
    """A study's folder of results, checkpoints and kept runs.

    A failed run leaves no result, so it is tried again, from its checkpoint if it has one.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        if not (folder / MARK).is_file():
            # The study's own file may be there already.
            others = (f for f in folder.glob("[!.]*") if f.suffix not in (".toml", ".py"))
            if folder.is_file() or any(others):
                raise InputError(
                    f"{folder} exists and is not a study, so it is left alone. "
                    "Choose a new or empty folder."
                )
            write_text(folder / MARK, "")

    def read(self, job: Job) -> Result | None:
        """The job's result, unless it is missing, damaged or outdated, or lacks a wanted run."""
        if job.experiment.keep_runs and not is_run(self.run_folder(job)):
            return None
        try:
            fields = json.loads(self._file(job).read_bytes())
            if changed_inputs(fields.pop("data_files", {})):
                return None
            saved = Result.from_json(fields)
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            return None
        return saved if (saved.experiment, saved.seed) == (job.experiment.name, job.seed) else None

    def write(self, job: Job, finished: Finished) -> None:
        result = job.result(**finished.measured)
        self._file(job).unlink(missing_ok=True)  # An outdated result must not vouch for a new run.
        if finished.run_files:
            write_run(finished.run_files, self.run_folder(job))
        if result.error is None:
            fields = result.to_json() | {"data_files": finished.data_files}
            write_text(self._file(job), json.dumps(fields, allow_nan=False))
            self.checkpoint(job).unlink(missing_ok=True)

    def checkpoint(self, job: Job) -> Path:
        return self.folder / "checkpoints" / f"{job.experiment.name}_seed-{job.seed}.npz"

    def run_folder(self, job: Job) -> Path:
        return self.folder / "runs" / job.experiment.name / f"seed-{job.seed}"

    def _file(self, job: Job) -> Path:
        return self.folder / "results" / job.experiment.name / f"seed-{job.seed}.json"
