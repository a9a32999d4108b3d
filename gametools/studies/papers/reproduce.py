"""All of the papers' experiments, in one folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from gametools.errors import look_up
from gametools.files import locked, remove_report, write_text
from gametools.intervals import CONFIDENCE, FEW_SEEDS
from gametools.progress import reporting_stages
from gametools.studies.papers.effort import FULL, Effort, PaperStudies
from gametools.studies.papers.experiment_result import ExperimentResult
from gametools.studies.papers.experiments import (
    ablations,
    action_rules,
    ball,
    colearning,
    dilemma_basins,
    forecast,
    grid_games,
    harder_pursuit,
    predictors,
    pricing,
    pursuit,
    pursuit_presets,
    selection,
    soccer,
)
from gametools.studies.runner import Progress
from gametools.studies.workers.result_store import ResultStore
from gametools.text.markup import markdown_table, markdown_text

EXPERIMENTS: dict[str, Callable[[PaperStudies], ExperimentResult]] = {
    "pursuit": pursuit.experiment,
    "pursuit-presets": pursuit_presets.experiment,
    "ablations": ablations.experiment,
    "ball": ball.experiment,
    "predictors": predictors.experiment,
    "action-rules": action_rules.experiment,
    "harder-pursuit": harder_pursuit.experiment,
    "colearning": colearning.experiment,
    "grid-games": grid_games.experiment,
    "pricing": pricing.experiment,
    "selection": selection.experiment,
    "soccer": soccer.experiment,
    "dilemma-basins": dilemma_basins.experiment,
    "forecast": forecast.experiment,
}
EXTRAS = (
    "pursuit-presets",
    "action-rules",
    "harder-pursuit",
    "colearning",
    "pricing",
    "selection",
    "soccer",
    "forecast",
)


@dataclass(frozen=True)
class Reproduction:
    effort: Effort
    results: dict[str, ExperimentResult]  # By experiment.

    @property
    def method(self) -> str:
        text = (
            f"Brackets hold {CONFIDENCE:.0%} intervals, and each verdict is computed from one. "
            "A chance is that of one run beating another, with a tie as half."
        )
        if self.effort.seeds < FEW_SEEDS:
            text += (
                " This is a quick run, with few seeds and little tuning: its intervals are wide, "
                "and its verdicts are only a first look."
            )
        return text

    def as_markdown(self) -> str:
        parts = [self.method]
        for result in self.results.values():
            parts += [f"## {result.title}", markdown_text(result.method)]
            parts += [markdown_table(table).strip() for table in result.all_tables.values()]
        return "\n\n".join(parts) + "\n"

    def summary(self) -> dict[str, Any]:
        """All but the figures' data."""
        experiments = {
            name: {"title": one.title, "method": one.method, "claims": one.claims}
            | {"tables": {title: table.records for title, table in one.tables.items()}}
            for name, one in self.results.items()
        }
        return {"method": self.method, "effort": self.effort, "experiments": experiments}


def reproduce(
    out: str | PathLike[str],
    experiments: Sequence[str] = (),
    *,
    effort: Effort = FULL,
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool | Callable[[Progress], None] | None = True,
) -> Reproduction:
    """Run the papers' experiments, judge their claims, and write `results.md`.

    Args:
        out: The folder to save in. Each study gets one inside it, where finished runs are reused.
        experiments: The names of those to run. By default, all that `effort` covers.
        effort: How many seeds and settings to try: `FULL`, `QUICK`, or an `Effort` of your own.
        workers, cluster, progress: As for `compare`.

    Returns:
        The `results` of each experiment, with its claims, their verdicts and its tables.

    Example:
        >>> from gametools.studies.papers.effort import Effort
        >>> from gametools.studies.papers.reproduce import reproduce
        >>> tiny = Effort(seeds=1, rate_seeds=1, budget=1, tuning_seeds=1, training=0.001)
        >>> done = reproduce("papers", ["ablations"], effort=tiny, workers=1)
        >>> done.results["ablations"].claims[0].text
        'TCCLA always ends on one CoopE'
    """
    names = experiments or [name for name in EXPERIMENTS if effort.extras or name not in EXTRAS]
    chosen = {name: look_up("experiment", name, EXPERIMENTS) for name in names}
    ResultStore(folder := Path(out))  # It refuses a folder that holds something else.
    with reporting_stages(progress) as show:
        studies = PaperStudies(effort, folder, workers, cluster, show)
        with locked(folder):
            reproduction = Reproduction(
                effort, {name: run(studies) for name, run in chosen.items()}
            )
            remove_report(folder)
            write_text(folder / "results.md", reproduction.as_markdown())
        return reproduction
