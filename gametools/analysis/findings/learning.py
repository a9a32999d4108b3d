"""Did the team learn?"""

from collections.abc import Iterator
from statistics import fmean, median

import numpy as np
import pandas as pd

from gametools.analysis.findings.exploitability import known
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.seeds.summary import RunSummary
from gametools.games.spec import Spec
from gametools.text.numbers import percent_text, rounded_text
from gametools.text.phrases import (
    after,
    and_list,
    duration,
    in_seeds,
    sentence,
    some_seeds,
    steps_text,
)
from gametools.text.words import counted

TITLE = "Learning"


_FLUKE = 0.02  # So few successes can be luck.


_MOST_NAMED_PLAYERS = 4


def learned_nothing(subject: Subject) -> bool:
    """Whether the task has an aim, no seed reaches it, and returns are no better than at first."""
    runs = subject.runs
    if not runs or not runs[0].spec.success or not all(r.final_end_rate <= _FLUKE for r in runs):
        return False
    return median(fmean(r.final_returns) - fmean(r.curve.returns[0]) for r in runs) <= 0


def findings(subject: Subject) -> Iterator[str]:
    if not (runs := subject.runs):
        return
    spec = runs[0].spec
    if learned_nothing(subject):
        rate = percent_text(fmean(run.final_end_rate for run in runs))
        yield (
            f"Nothing was learned: {rate} of the last {scored(runs[0])} ended in {spec.success}. "
            "Returns were no better than at the start. The equilibria below are those of an "
            "untrained table."
        )
    yield _convergence(subject)
    if learned_nothing(subject):
        return
    if (gains := gain_curves(subject)) is not None:
        yield _gain_finding(subject, gains)
    elif all(run.final_count for run in runs):
        yield _final_score(subject)


def gain_curves(subject: Subject) -> pd.DataFrame | None:
    """A row for each seed of a zero-sum game that has one, and a column for each time."""
    curves = [run.gain_curve for run in subject.runs if run.gain_curve is not None]
    return pd.DataFrame(curves).sort_index(axis=1).ffill(axis=1) if curves else None


def final_gain(subject: Subject) -> float:
    """The measure of `gain_curves` for the whole final policy, which no checkpoint may hold."""
    return round(median(float(own.lower.mean()) for own in known(subject).values()), 12)


def _gain_finding(subject: Subject, gains: pd.DataFrame) -> str:
    ends = gains.median().round(12).iloc[[0, -1]]
    unit = subject.runs[0].spec.unit.removesuffix("s")
    first, last = (f"{rounded_text(gain)} at {unit} {at:,}" for at, gain in ends.items())
    change = f"did not fall: it was {first}, and {last}"
    if ends.iloc[1] < ends.iloc[0] and len(set(map(rounded_text, ends))) > 1:
        change = f"fell from {first} to {last}"
    elif not ends.any():
        change = f"was already {first}"
    whose = "In the median seed, the" if len(subject) > 1 else "The"
    text = f"{whose} players' mean gain from deviating {change}."
    if (final := rounded_text(final_gain(subject))) != rounded_text(ends.iloc[1]):
        text += (
            " Those figures are for the policy as recorded, which lags in some states. For the "
            f"whole final policy the gain is {final}."
        )
    return text


def paid_apart(spec: Spec) -> bool:
    return not spec.shared_reward and 1 < len(spec.players) <= _MOST_NAMED_PLAYERS


def scored(run: RunSummary) -> str:
    noun = "trial" if run.spec.trial_every else "episode"
    return noun if run.final_count == 1 else counted(run.final_count, noun)


def _convergence(subject: Subject) -> str:
    spec, times = subject.runs[0].spec, subject.values("converged_at")
    when = f" within {duration(spec.length, spec.unit)}"
    if times:
        when = f" {after(times, len(subject), spec.unit)}"
    text = sentence(f"{some_seeds(len(times), len(subject))} converged{when}.")
    if not times and len(subject) == 1:
        text = f"The run did not converge{when}."
    if reasons := [run.unfinished for run in subject.runs if run.unfinished]:
        reason = max(reasons, key=reasons.count)
        text += f" Play stood still{in_seeds(reasons.count(reason), len(subject))}, but {reason}."
    return text


def _final_score(subject: Subject) -> str:
    """The score of the learning curve, at its start and over the last episodes."""
    runs = subject.runs
    spec, last = runs[0].spec, f"over the last {scored(runs[0])}"
    if spec.success or spec.failure:
        first = fmean(run.curve.lengths[0] for run in runs)
        now = steps_text(fmean(run.final_length for run in runs))
        what = f"The mean length was {now} {last}"
        return what + ("." if np.isnan(first) else f", against {rounded_text(first)} at the start.")
    first = np.mean([run.curve.returns[0] for run in runs], axis=0)
    returns = np.mean([run.final_returns for run in runs], axis=0)
    earned, early = rounded_text(returns.mean()), rounded_text(first.mean())
    if paid_apart(spec) and len(set(map(rounded_text, returns))) > 1:
        pairs = zip(returns, spec.players, strict=True)
        earned = and_list([f"{rounded_text(own)} for {player}" for own, player in pairs])
        early = and_list([*map(rounded_text, first)])
    text = sentence(f"{last}, the mean return was {earned}.")
    return text + f" At the start it was {early}." * bool(np.isfinite(first).all())
