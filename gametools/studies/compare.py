"""A fair comparison: every learner is tuned with the same budget, then scored on fresh seeds."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

from gametools.analysis.analyze import analyze
from gametools.analysis.seeds.theories import choice_text
from gametools.errors import InputError
from gametools.learners.colearning import Colearning
from gametools.progress import reporting_stages
from gametools.settings import as_number, configure
from gametools.simulation.catalogue import PARTITIONS, Plan
from gametools.simulation.recorders.api import MakeRecorder
from gametools.simulation.run import Run, table_policy
from gametools.simulation.storage.settings import encode_settings
from gametools.simulation.training import Training
from gametools.studies.comparison import Comparison
from gametools.studies.contests import Contest, Entrant
from gametools.studies.entries import Entry, Variant, variants
from gametools.studies.jobs import Experiment, Job, Measure
from gametools.studies.results import BASICS, Result
from gametools.studies.runner import Progress, Runner
from gametools.studies.scores import Score
from gametools.studies.sweeps import predicted_choices
from gametools.studies.tuning import Candidate, best_candidate, candidates

FIRST_TUNING_SEED = 1_000_000
MAX_RUNS = 1_000_000
MAX_BUDGET = 1_000


def compare(
    scenarios: object,
    learners: object,
    *,
    seeds: int = 20,
    tuning_seeds: int = 5,
    budget: int = 12,
    score: str = "auto",
    settings: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    tune: Mapping[str, Sequence[Any]] | None = None,
    diagnostics: bool = True,
    measures: Sequence[Measure] = (),
    recorders: Sequence[MakeRecorder] = (),
    out: str | PathLike[str] | None = None,
    keep_runs: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool | Callable[[Progress], None] | None = True,
) -> Comparison:
    """Compare every learner on every scenario. docs/studies.md gives the method.

    Args:
        scenarios: A name, an object or an `Entry`; or a list of them.
        learners: The same, for the learners.
        seeds: How many seeds each learner is scored on, in each scenario.
        tuning_seeds: How many other seeds each candidate's settings are tried on.
        budget: How many candidates each learner may try on each scenario. 1 means no tuning.
        score: "auto", "convergence", "return", "exploitability", "lowest:NAME" or "highest:NAME".
        settings: Each goes to every scenario or learner that has it, and is not tuned.
        sweep: Lists of values, each of which is reported as a scenario or learner of its own.
            A repeated game's payoff has a name such as "payoff.Hare.Stag".
        tune: Lists of values to choose from, in place of the learners' own lists.
        diagnostics: Analyse the equilibria of each scored run.
        measures: Functions from a finished `Run` to a dictionary of more JSON-able results.
        recorders: Functions that each make one more recorder, whose records measures can read.
        out: A folder for the results. Runs that it holds already are not done again.
        keep_runs: Save each scored run whole, and not only its summary.
        workers: Processes on this machine: by default, one for each core.
        cluster: The address of a Dask scheduler, to use in their place.
        progress: Whether to show a bar; or a function to call after each run.

    Returns:
        A `Comparison`, which prints as tables. `table(name)` gives each as a pandas table.

    Example:
        >>> study = gt.compare(
        ...     "prisoners-dilemma", ["central", "nash-q"], seeds=2, budget=1,
        ...     settings={"episodes": 2}, diagnostics=False, workers=1,
        ... )
        >>> study.table("duels")[["learner", "opponent", "chance"]]
           learner opponent  chance
        0  central   nash-q     1.0
        1   nash-q  central     0.0
    """
    seeds = _count("seeds", seeds, MAX_RUNS)
    tuning_seeds = _count("tuning_seeds", tuning_seeds, MAX_RUNS)
    budget = _count("budget", budget, MAX_BUDGET)
    if keep_runs and out is None:
        raise InputError("Keeping runs needs a folder: give `out`.")
    shared = Entry(None, settings=settings or {}, sweep=sweep or {}, tune=tune or {})
    scenario_list, learner_list = variants(scenarios, learners, shared)
    grids = [candidates(learner, budget) for learner in learner_list]
    tuning_runs = tuning_seeds * sum(len(grid) for grid in grids if len(grid) > 1)
    if (runs := len(scenario_list) * (tuning_runs + seeds * len(grids))) > MAX_RUNS:
        raise InputError(f"This study has {runs:,} runs, past the limit of {MAX_RUNS:,}.")

    contests, pairs = [], []
    for scenario in scenario_list:
        plans = _plans(scenario, learner_list)
        contest = _contest(scenario, plans[0], score, diagnostics)
        contests.append(contest)
        for learner, plan, grid in zip(learner_list, plans, grids, strict=True):
            pair = _Pair(contest, learner, plan, grid)
            try:
                Training(pair.plan, 0)  # This is where a learner refuses a scenario.
                pairs.append(pair)
            except InputError as refusal:
                contest.refused[learner.label] = str(refusal)
    if not pairs:
        raise InputError(f"No learner can play. {next(iter(contests[0].refused.values()))}")

    if diagnostics:
        measures = [equilibrium_diagnostics, final_choice, *measures]
    elif any(variant.swept for variant in (*scenario_list, *learner_list)):
        measures = [final_choice, *measures]
    scored = Experiment(
        pairs[0].plan,
        measures=measures,
        recorders=recorders,
        diagnostics=diagnostics,
        keep_runs=keep_runs,
    )
    with (
        reporting_stages(progress) as show,
        Runner(out, workers=workers, cluster=cluster, progress=show) as runner,
    ):
        _tune(runner, [pair for pair in pairs if len(pair.grid) > 1], scored, tuning_seeds)
        experiments = [replace(scored, plan=pair.plan_with(pair.tuned)) for pair in pairs]
        results = _seeded(runner, experiments, range(seeds), "Scoring")
        contests[0].score.check(itertools.chain(*results))
        for pair, own in zip(pairs, results, strict=True):
            who, tuned = pair.learner, _shown(pair.tuned)
            entrant = Entrant(who.label, tuned, pair.tried, own, base=who.base, swept=who.swept)
            pair.contest.entrants.append(entrant)
        comparison = Comparison(
            seeds=seeds,
            tuning_seeds=tuning_seeds,
            first_tuning_seed=FIRST_TUNING_SEED,
            budget=budget,
            contests=list(map(_with_final_score, contests)),
        )
        if out is not None:
            comparison.save(out)
    return comparison


def equilibrium_diagnostics(run: Run) -> Mapping[str, Any]:
    return {name: value for name, value in analyze(run).summary().items() if name not in BASICS}


def final_choice(run: Run) -> Mapping[str, Any]:
    """The joint action that a run with one state ended on."""
    if len(run.keys) > 1:
        return {}
    return {"choice": choice_text(run.spec.actions, table_policy(run).chances()[0])}


@dataclass
class _Pair:
    """A learner on a scenario, while the study is under way."""

    contest: Contest
    learner: Variant
    plan: Plan
    grid: list[dict[str, Any]]
    tuned: dict[str, Any] = field(default_factory=dict)
    tried: list[Candidate] = field(default_factory=list)

    def plan_with(self, settings: Mapping[str, Any]) -> Plan:
        return replace(self.plan, learner=configure(self.plan.learner, settings))


def _tune(runner: Runner, pairs: list[_Pair], scored: Experiment, seeds: int) -> None:
    def tuning_experiment(pair: _Pair, settings: Mapping[str, Any]) -> Experiment:
        # The recorders stay even where no measure reads them, which saves another compile.
        measures = scored.measures if pair.contest.score.needs_measures else ()
        return replace(scored, plan=pair.plan_with(settings), keep_runs=False, measures=measures)

    experiments = [tuning_experiment(pair, settings) for pair in pairs for settings in pair.grid]
    tuning_seeds = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + seeds)
    results = _seeded(runner, experiments, tuning_seeds, "Tuning")
    if pairs:  # Now, so that no run is scored with settings that a misspelt name chose.
        pairs[0].contest.score.check(itertools.chain(*results))
    remaining = iter(results)
    for pair in pairs:
        tried = list(itertools.islice(remaining, len(pair.grid)))
        score = pair.contest.score.within_reach(itertools.chain(*tried))
        pair.tuned = pair.grid[best_candidate(tried, score)]
        for settings, own in zip(pair.grid, tried, strict=True):
            scores, failed = score.values(own).tolist(), sum(r.error is not None for r in own)
            pair.tried.append(Candidate(_shown(settings), scores, failed, settings is pair.tuned))


def _seeded(
    runner: Runner, experiments: list[Experiment], seeds: range, stage: str
) -> list[list[Result]]:
    results = runner.results((Job(one, seed) for one in experiments for seed in seeds), stage)
    return [results[first : first + len(seeds)] for first in range(0, len(results), len(seeds))]


def _plans(scenario: Variant, learners: list[Variant]) -> list[Plan]:
    """A `grid` or `tree` is for those that grow no regions of their own, if there are any."""
    grows = [isinstance(learner.subject, Colearning) for learner in learners]
    length = {key: value for key, value in scenario.length.items() if key not in PARTITIONS}
    plans = []
    for learner, own_regions in zip(learners, grows, strict=True):
        settings = length if own_regions and not all(grows) else scenario.length
        plan = Plan.of(scenario.subject, learner.subject, settings)
        plans.append(replace(plan, scenario_name=scenario.name, learner_name=learner.name))
    return plans


def _with_final_score(contest: Contest) -> Contest:
    results = (result for entrant in contest.entrants for result in entrant.results)
    return replace(contest, score=contest.score.within_reach(results))


def _contest(scenario: Variant, plan: Plan, score: str, diagnostics: bool) -> Contest:
    spec = plan.spec
    return Contest(
        scenario=scenario.label,
        unit=spec.unit,
        length=spec.length,
        success=spec.success,
        failure=spec.failure,
        zero_sum=spec.zero_sum,
        own_test=hasattr(plan.scenario, "converged_at"),
        score=Score.of(score, plan, diagnostics),
        entrants=[],
        refused={},
        base=scenario.base,
        swept=scenario.swept,
        predicted=predicted_choices(plan.scenario) if scenario.swept else {},
    )


def _shown(settings: Mapping[str, Any]) -> dict[str, Any]:
    return encode_settings(settings)[0]


def _count(name: str, given: object, most: int) -> int:
    if not 1 <= (count := int(as_number(name, given, int))) <= most:
        raise InputError(f"{name} must be from 1 to {most:,}, not {count:,}.")
    return count
