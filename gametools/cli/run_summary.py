"""What `gametools run` says of its seeds."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from gametools.cli.output import print_parts, print_table, stdout

if TYPE_CHECKING:
    from gametools.simulation.catalogue import Plan
    from gametools.simulation.run import Run
    from gametools.text.tables import TextPart

_COUNTERS = {"guidance_messages": "Guidance messages", "fallback_steps": "Fallbacks"}


def seed_json(run: "Run") -> dict[str, Any]:
    return {
        "seed": run.seed,
        "steps": run.steps,
        "states": len(run.keys),
        "converged_at": run.converged_at,
        "final_length": run.final_length,
        "final_end_rate": run.final_end_rate,
        "final_returns": run.final_returns,
        "observed": run.observed,
        **run.counters,
    }


def print_summary(
    plan: "Plan", runs: Sequence[Mapping[str, Any]], findings: Sequence["TextPart"]
) -> None:
    from gametools.simulation.catalogue import changed_settings
    from gametools.simulation.recorders.patience import patience_of
    from gametools.text.words import counted

    spec = plan.spec
    length = counted(spec.length, spec.unit.removesuffix("s"))
    scored = "trials" if spec.trial_every else "episodes"
    if spec.continuing:
        scored += f", which are blocks of {counted(spec.max_steps, 'step')}"
    length = f"at most {length}" if (patience := patience_of(plan.learner)) else length
    title = plan.scenario_title + changed_settings(plan.scenario_name, plan.settings["scenario"])
    stdout.print(f"{plan.learner_name} on {title}, {length} a seed")
    if patience:
        stdout.print(f"A seed stops once no choice has changed for {counted(patience, 'step')}.")
    stdout.print(f"Scores are means of up to the last 100 {scored}.\n")
    rows = [_seed_columns(plan, run) for run in runs]
    if not any(run.get("fallback_steps") for run in runs):
        rows = [{key: row[key] for key in row if key != "Fallbacks"} for row in rows]
    print_table(list(rows[0]), (list(row.values()) for row in rows))

    print_parts(findings)
    stdout.print()


def _seed_columns(plan: "Plan", run: Mapping[str, Any]) -> dict[str, object]:
    from gametools.text.numbers import percent_text

    converged = "never" if run["converged_at"] is None else run["converged_at"]
    columns = {"Seed": str(run["seed"]), "Converged at": converged}
    if end := plan.spec.success or plan.spec.failure:
        scores = {"Length": f"{run['final_length']:.1f}"}
        scores[f"{end.capitalize()} rate"] = percent_text(run["final_end_rate"])
    else:
        scores = {"Returns": ", ".join(f"{own:.4g}" for own in run["final_returns"])}
    none_finished = math.isnan(run["final_length"])
    columns |= dict.fromkeys(scores, "-") if none_finished else scores
    columns |= {"Steps": run["steps"], "States": run["states"]}
    return columns | {label: run[name] for name, label in _COUNTERS.items() if name in run}
