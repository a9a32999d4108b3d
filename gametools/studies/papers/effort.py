"""How much work the experiments do, and where it is done."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gametools.errors import InputError
from gametools.studies.compare import compare
from gametools.studies.comparison import Comparison
from gametools.studies.jobs import Job
from gametools.studies.results import Result
from gametools.studies.runner import Progress, Runner
from gametools.text.words import counted


@dataclass(frozen=True)
class Effort:
    """How many seeds and settings the experiments try, and for how long they train."""

    seeds: int  # To score on.
    rate_seeds: int  # For a rate, which needs more.
    budget: int  # Settings that each learner tries.
    tuning_seeds: int
    training: float = 1.0  # The share of each experiment's length that is run.
    extras: bool = True  # Whether to run the slow parts on which no main claim rests.
    cheap_budget: int = 0  # The budget where runs are cheap, if that is larger.

    @property
    def halved(self) -> "Effort":
        """Half the effort, for the slowest runs. It keeps the five seeds that an interval needs."""
        seeds = max(self.seeds // 2, min(self.seeds, 5))
        return replace(
            self, seeds=seeds, budget=(self.budget + 1) // 2, tuning_seeds=min(self.tuning_seeds, 2)
        )

    @property
    def widened(self) -> "Effort":
        """The larger budget, for the cheapest runs."""
        return replace(self, budget=max(self.budget, self.cheap_budget))

    @property
    def thorough(self) -> "Effort":
        """`widened`, with more tuning seeds, where a few would rank the settings by luck."""
        factor = 2 if self.cheap_budget else 1
        return replace(self.widened, tuning_seeds=factor * self.tuning_seeds)

    @property
    def tuning(self) -> str:
        return (
            f"tried {counted(self.budget, 'setting')} on {counted(self.tuning_seeds, 'seed')}, "
            f"and its best was scored on {counted(self.seeds, 'other seed')}"
        )

    def length(self, full: int) -> int:
        return max(1, round(full * self.training))


FULL = Effort(seeds=20, rate_seeds=50, budget=10, tuning_seeds=3, cheap_budget=64)
QUICK = Effort(seeds=5, rate_seeds=10, budget=2, tuning_seeds=1, extras=False)


@dataclass(frozen=True)
class PaperStudies:
    """Runs the studies of the experiments, with one effort and in one folder."""

    effort: Effort
    folder: Path
    workers: int | None = None
    cluster: str | None = None
    progress: Callable[[Progress], None] | None = None

    @property
    def halved(self) -> "PaperStudies":
        return self.at(self.effort.halved)

    def at(self, effort: Effort) -> "PaperStudies":
        return replace(self, effort=effort)

    def results(self, name: str, jobs: Sequence[Job]) -> list[Result]:
        """Runs that make no contest, in a folder of this name. A failed one stops them."""
        options: dict[str, Any] = {"workers": self.workers, "cluster": self.cluster}
        with Runner(self.folder / name, progress=self.progress, **options) as runner:
            results = runner.results(jobs, name)
        if failed := next((result for result in results if result.error), None):
            raise InputError(
                f"A run of {failed.learner} failed, so there is no verdict: {failed.error} "
                "The same command tries it again."
            )
        return results

    def compare(self, name: str, scenarios: object, learners: object, **given: Any) -> Comparison:
        """One study, in a folder of this name. A failed run stops it, since it is no evidence."""

        def named(progress: Progress) -> None:
            if self.progress:
                self.progress(progress._replace(stage=f"{name}, {progress.stage.lower()}"))

        effort, folder = self.effort, self.folder / name
        sizes = {name: getattr(effort, name) for name in ("seeds", "budget", "tuning_seeds")}
        comparison = compare(
            scenarios,
            learners,
            **sizes | given,
            diagnostics=False,
            out=folder,
            workers=self.workers,
            cluster=self.cluster,
            progress=named,
        )
        if comparison.failures:
            raise InputError(
                f"{counted(comparison.failures, 'run')} of {name} failed, so there is no verdict. "
                f"See {folder / 'tables.md'}. The same command tries them again."
            )
        return comparison
