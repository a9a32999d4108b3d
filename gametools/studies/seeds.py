"""Many seeds of one plan, on several cores, each saved as `seed-N` in one folder."""

import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeVar

from gametools.analysis.judged import judged_arrays
from gametools.analysis.parts import Parts
from gametools.errors import InputError
from gametools.files import LOCK, locked, remove_report
from gametools.jit.fingerprints import fingerprint
from gametools.simulation.catalogue import Plan
from gametools.simulation.data_files import DataFiles, changed_inputs
from gametools.simulation.fingerprints import code_fingerprints, same_settings
from gametools.simulation.run import Run, files_of, load_run
from gametools.simulation.simulate import run_plan
from gametools.simulation.storage.npz import PackedArrays, unpacked_size
from gametools.simulation.storage.run_fields import TABLES
from gametools.simulation.storage.run_folder import (
    ARRAYS,
    DESCRIPTION,
    JUDGED,
    check_free,
    is_run,
    read_description,
    read_judged,
    read_run,
    write_judged,
    write_run,
)
from gametools.simulation.training import Training
from gametools.studies.workers.threads import each_seed, seeds_at_once

T = TypeVar("T")
IfExists = Literal["refuse", "resume", "replace"]

_CHECKPOINT = "seed-{}.checkpoint"
_REPLACEMENT = ".replacement-{}"  # A folder in which new runs wait until all are finished.
_FILE = "file "  # Before the name of a data file, among a run's versions.
CURVE = "learning-curve.png"


def default_folder(plan: Plan) -> Path:
    return Path("runs", re.sub(r"[^\w-]+", "-", f"{plan.scenario_title}-{plan.learner_name}"))


def run_seeds(
    plan: Plan,
    seeds: Sequence[int],
    folder: Path,
    summarise: Callable[[Parts, Run], T],
    *,
    if_exists: IfExists = "refuse",
    diagnostics: bool = True,
    threads: int | None = None,
    progress: Callable[[int, int], None] = lambda seed, done: None,
) -> list[T]:
    """Train and save each seed, and return what `summarise` makes of each run.

    Runs are dropped once saved, so memory stays flat. If one seed fails, or on Ctrl-C, the others
    save a checkpoint and stop. Runs that are to be replaced stay until every new one is saved.
    """
    Training(plan, min(seeds))  # A pair that makes no sense is refused before anything is made.
    code = fingerprint(plan.scenario_name, plan.learner_name, code_fingerprints(plan), run_plan)
    with locked(folder):
        place = _prepare(folder, plan, code, seeds, if_exists)

        sizes: list[int] = []

        def work(seed: int, report: Callable[[int], None]) -> T:
            run = _finished(plan, code, seed, place, diagnostics, report)
            sizes.append(unpacked_size(place / f"seed-{seed}" / ARRAYS))
            parts, path = Parts(run), place / f"seed-{seed}"
            write_judged(judged_arrays(parts), read_description(path)["arrays_sha256"], path)
            return summarise(parts, run)

        def at_once() -> int:
            return threads or seeds_at_once(max(sizes, default=None))

        try:
            summaries = each_seed(work, seeds, at_once, progress)
        finally:
            if place != folder:
                with suppress(OSError):
                    place.rmdir()  # Only if it is empty.
        if place != folder:
            _replace(folder, place)
        return summaries


def _finished(
    plan: Plan,
    code: str,
    seed: int,
    folder: Path,
    diagnostics: bool,
    progress: Callable[[int], None],
) -> Run:
    path, checkpoint = folder / f"seed-{seed}", folder / _CHECKPOINT.format(seed)
    if is_run(path):
        run = load_run(path)
        run = replace(
            run, scenario=run.scenario or plan.scenario
        )  # Its code was found to be the same.
        progress(plan.spec.length)
    else:
        data = DataFiles(plan)
        run = run_plan(
            plan, seed, diagnostics=diagnostics, progress=progress, checkpoint=checkpoint
        )
        read = {_FILE + name: digest for name, digest in data.digests().items()}
        run = replace(run, versions=run.versions | {"code": code} | read)
        write_run(files := files_of(run), path)
        run = replace(run, tables=PackedArrays(files.arrays, TABLES))  # Frees the raw ones.
    checkpoint.unlink(missing_ok=True)
    return run


def _require_same(path: Path, plan: Plan, code: str) -> None:
    """Refuse a saved run that this plan might not have given."""
    versions = read_description(path).get("versions")
    advice = "Add --force to replace it, or choose another folder with --out."
    if isinstance(versions, dict) and versions.get("code") == code:
        read = {k.removeprefix(_FILE): own for k, own in versions.items() if k.startswith(_FILE)}
        if changed := changed_inputs(read):
            raise InputError(f"Since {path} was run, {changed[0]} has changed. {advice}")
        return
    run = load_run(path)
    if not same_settings(run, plan):
        raise InputError(f"{path} was run with other settings. {advice}")
    if "code" in run.versions:
        raise InputError(f"{path} was run with other code, yours or that of a package. {advice}")
    if run.scenario is None or run.learner is None:
        raise InputError(f"{path} does not say which version of your code made it. {advice}")


def _runs_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("seed-*") if is_run(path))


def _prepare(
    folder: Path, plan: Plan, code: str, seeds: Sequence[int], if_exists: IfExists
) -> Path:
    """Check the folder, and say where to train: there, or inside it if old runs are to go."""
    if is_run(folder):
        raise InputError(f"{folder} is taken by a single run. Choose another folder.")
    has_work = bool(_runs_in(folder)) or any(folder.glob(_CHECKPOINT.format("*")))
    if if_exists == "refuse" and any(inside.name != LOCK for inside in folder.iterdir()):
        holds = "holds runs already" if has_work else "is not empty"
        raise InputError(
            f"{folder} {holds}. Add --resume to go on from what is there, --force to replace "
            "its runs and report, or choose another folder with --out."
        )
    for seed in seeds:
        check_free(folder / f"seed-{seed}", overwrite=True)
    replacement = folder / _REPLACEMENT.format(fingerprint(code, list(seeds)))
    if if_exists == "replace":
        for unfinished in folder.glob(_REPLACEMENT.format("*")):
            shutil.rmtree(unfinished)
        return replacement if has_work else folder
    if replacement.is_dir():  # This very command, with --force, was stopped.
        return replacement
    for path in _runs_in(folder):
        _require_same(path, plan, code)
    return folder


def _replace(folder: Path, replacement: Path) -> None:
    """Move the new runs into the folder, and remove the old ones.

    The replacement is deleted last, so that `--resume` can finish this if it is stopped.
    """
    remove_report(folder)
    (folder / CURVE).unlink(missing_ok=True)
    for path in _runs_in(replacement):
        write_run(files := read_run(path), folder / path.name)
        write_judged(read_judged(path, files.arrays_hash), files.arrays_hash, folder / path.name)
    for path in _runs_in(folder):
        if not is_run(replacement / path.name):
            remove_report(path)
            (path / DESCRIPTION).unlink()
            (path / ARRAYS).unlink(missing_ok=True)
            (path / JUDGED).unlink(missing_ok=True)
            with suppress(OSError):
                path.rmdir()  # Unless the user keeps something there.
    for checkpoint in folder.glob(_CHECKPOINT.format("*")):
        checkpoint.unlink()
    shutil.rmtree(replacement)
