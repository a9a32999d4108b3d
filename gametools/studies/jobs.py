"""One run of a study: what to train, and what to keep of it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gametools.analysis.learning_curve import learning_curve
from gametools.errors import InputError
from gametools.jit.fingerprints import fingerprint
from gametools.settings import settings_of
from gametools.simulation.catalogue import Plan
from gametools.simulation.data_files import DataFiles
from gametools.simulation.fingerprints import versions
from gametools.simulation.recorders.api import MakeRecorder
from gametools.simulation.resume import UnusableCheckpointError
from gametools.simulation.run import Run, files_of
from gametools.simulation.simulate import run_plan
from gametools.simulation.storage.run_folder import RunFiles
from gametools.simulation.storage.settings import encode_settings
from gametools.studies.results import Result
from gametools.text.strict_json import as_json

CURVE_POINTS = 50
_LONGEST_SETTING = 500  # Characters. A longer one, such as a large game, is recorded by its hash.

Measure = Callable[[Run], Mapping[str, Any]]


@dataclass(frozen=True, eq=False)
class Experiment:
    """A plan, and what is measured on each of its seeds.

    Example:
        >>> from gametools.simulation.catalogue import Plan
        >>> from gametools.studies.jobs import Experiment
        >>> Experiment(Plan.of("stag-hunt", "ipl", {"steps": 9})).settings["length"]
        {'steps': 9}
    """

    plan: Plan
    measures: Sequence[Measure] = ()  # Their JSON-able answers go into `Result.measures`.
    recorders: Sequence[MakeRecorder] = ()
    diagnostics: bool = True  # Whether the default recorders run too.
    keep_runs: bool = False
    versions: dict[str, str] = field(default_factory=versions)

    @cached_property
    def name(self) -> str:
        """A file name that changes with the settings, the versions or the code."""
        work = self.plan, tuple(self.measures), tuple(self.recorders), self.diagnostics
        names = (self.plan.scenario_name, self.plan.learner_name)
        readable = [re.sub(r"[^A-Za-z0-9]+", "-", name)[-40:].strip("-") for name in names]
        return "_".join([*readable, fingerprint(*work, self.versions, _own_code())])

    @cached_property
    def settings(self) -> dict[str, dict[str, Any]]:
        """Those of the "scenario" and the "learner", and the "length" of training, as JSON."""
        settings: dict[str, Any] = {"length": {self.plan.spec.unit: self.plan.spec.length}}
        for kind in ("scenario", "learner"):
            own = settings_of(getattr(self.plan, kind))
            settings[kind] = {
                name: value if len(str(value)) <= _LONGEST_SETTING else fingerprint(own[name])
                for name, value in encode_settings(own)[0].items()
            }
        return as_json(settings)  # type: ignore[no-any-return]

    def warm_up_job(self) -> "Job":
        """The shortest job that compiles the same loop."""
        plan = replace(self.plan, spec=replace(self.plan.spec, length=1, unit="steps"))
        return Job(replace(self, plan=plan, measures=(), keep_runs=False), 0)


class Job(NamedTuple):
    """One seed of an experiment, for a `Runner` to train.

    Example:
        >>> from gametools.simulation.catalogue import Plan
        >>> from gametools.studies.jobs import Experiment, Job
        >>> experiment = Experiment(Plan.of("stag-hunt", "ipl", {"steps": 9}))
        >>> [Job(experiment, seed).seed for seed in range(3)]
        [0, 1, 2]
    """

    experiment: Experiment
    seed: int

    def result(self, **measured: Any) -> Result:
        experiment, plan = self.experiment, self.experiment.plan
        return Result(
            experiment=experiment.name,
            scenario=plan.scenario_name,
            learner=plan.learner_name,
            seed=self.seed,
            settings=experiment.settings,
            versions=experiment.versions,
            **measured,
        )


class Finished(NamedTuple):
    """What a worker sends back. It needs no disk in common with the study."""

    measured: dict[str, Any]  # The fields of a `Result` that only training can fill.
    run_files: RunFiles | None  # The saved run, if it is to be kept.
    data_files: Mapping[str, str] = {}  # A hash of each file that it read.


def failure(error: BaseException | str) -> Finished:
    named = isinstance(error, BaseException) and not isinstance(error, InputError)
    return Finished({"error": f"{type(error).__name__}: {error}" if named else str(error)}, None)


def execute(job: Job, checkpoint: Path | None) -> Finished:
    """Train and measure. An error is returned and not raised, so that other runs go on."""
    experiment = job.experiment
    try:
        data = DataFiles(experiment.plan, experiment.measures, experiment.recorders)
        return _train_and_measure(job, checkpoint)._replace(data_files=data.digests())
    except (Exception, SystemExit) as error:
        return failure(error)


@cache
def _own_code() -> str:
    return fingerprint(_train_and_measure)


def _train(job: Job, checkpoint: Path | None) -> Run:
    experiment = job.experiment
    for package, here in versions().items():
        if package != "python" and (wanted := experiment.versions[package]) != here:
            raise InputError(f"A worker has {package} {here}, and the study has {wanted}.")
    try:
        return run_plan(
            experiment.plan,
            job.seed,
            diagnostics=experiment.diagnostics,
            recorders=experiment.recorders,
            checkpoint=checkpoint,
        )
    except UnusableCheckpointError:
        if checkpoint is None:
            raise
        checkpoint.unlink()  # It is the study's own, and starting afresh gives the same bits.
        return _train(job, checkpoint)


def _train_and_measure(job: Job, checkpoint: Path | None) -> Finished:
    experiment, run = job.experiment, _train(job, checkpoint)
    measured = as_json(
        {
            "steps": run.steps,
            "converged_at": run.converged_at,
            "final_length": run.final_length,
            "final_end_rate": run.final_end_rate,
            "final_returns": run.final_returns,
            "measures": {k: v for measure in experiment.measures for k, v in measure(run).items()},
        }
    )
    measured["curve"] = learning_curve(run, CURVE_POINTS)
    return Finished(measured, files_of(run) if experiment.keep_runs else None)
