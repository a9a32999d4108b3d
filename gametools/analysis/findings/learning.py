"""Did the team learn?"""

from collections.abc import Iterator
from statistics import fmean, median

import numpy as np
import pandas as pd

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
            f"Nothing was learned: {rate} of the last {scored(runs[0])} ended in {spec.success}, "
            "and returns were no better than at the start. The equilibria below are those of an "
            "untrained table."
        )
    yield _convergence(subject)
    if learned_nothing(subject):
        return
    if (gains := gain_curves(subject)) is not None:
        yield _gain_finding(subject, gains)
    elif subject.finals and (spec.success or spec.failure):
        yield _fresh_score(subject)
    elif all(run.final_count for run in runs):
        yield _final_score(subject)


def gain_curves(subject: Subject) -> pd.DataFrame | None:
    """A row for each seed of a zero-sum game that has one, and a column for each time."""
    curves = [run.gain_curve for run in subject.runs if run.gain_curve is not None]
    return pd.DataFrame(curves).sort_index(axis=1).ffill(axis=1) if curves else None


def _gain_finding(subject: Subject, gains: pd.DataFrame) -> str:
    first, last = map(rounded_text, gains.median().round(12).iloc[[0, -1]])
    early = duration(gains.columns[0], subject.runs[0].spec.unit)
    change = f"{first} after {early}, and {last}" if first != last else f"{last} after {early} and"
    return (
        "The game is zero-sum, so returns cannot show learning. On average, a player who switched "
        f"to a best response would gain {change} at the end"
        f"{' (medians of the seeds)' * (len(subject) > 1)}. At an equilibrium that is 0."
    )


def paid_apart(spec: Spec) -> bool:
    return not spec.shared_reward and 1 < len(spec.players) <= _MOST_NAMED_PLAYERS


def scored(run: RunSummary) -> str:
    noun = "trial" if run.spec.trial_every else "episode"
    return noun if run.final_count == 1 else counted(run.final_count, noun)


def _convergence(subject: Subject) -> str:
    spec, times = subject.runs[0].spec, subject.values("converged_at")
    when = f" within {duration(spec.length, spec.unit)}"
    if times:
        when = f", {after(times, len(subject), spec.unit)}"
    text = sentence(f"{some_seeds(len(times), len(subject))} converged{when}.")
    if not times and len(subject) == 1:
        text = f"The run did not converge{when}."
    if reasons := [run.unfinished for run in subject.runs if run.unfinished]:
        reason = max(reasons, key=reasons.count)
        text += f" Play stood still{in_seeds(reasons.count(reason), len(subject))}, but {reason}."
    return text


def _fresh_score(subject: Subject) -> str:
    """How the final policies do, in a task that has an end to seek or to avoid."""
    spec, finals = subject.runs[0].spec, subject.finals
    rate, lengths = fmean(own.usual.end_rate for own in finals), [f.usual.length for f in finals]
    end = spec.success or f"a {spec.failure}"
    how_often = "every time" if rate == 1 else f"{percent_text(rate)} of the time"
    text = f"{subject.teams} {subject.verb('end')} in {end} {how_often}"
    if subject.fixed_routes:
        text += f", {'each ' * (len(subject) > 1)}by one fixed route of {steps_text(*lengths)}"
    else:
        text += f", and {subject.verb('play')} {steps_text(fmean(lengths))} on average"
    best = finals[0].best_length
    return sentence(text + ("." if best is None else f"; best play takes {rounded_text(best)}."))


def _final_score(subject: Subject) -> str:
    runs = subject.runs
    spec, last = runs[0].spec, f"the last {scored(runs[0])}" + " of each seed" * (len(runs) > 1)
    if spec.success or spec.failure:
        rate = percent_text(fmean(run.final_end_rate for run in runs))
        end = spec.success or f"a {spec.failure}"
        length = steps_text(fmean(run.final_length for run in runs))
        text = f"Of {last}, {rate} ended in {end}. The mean length was {length}"
        first = fmean(run.curve.lengths[0] for run in runs)
        return text + ("." if np.isnan(first) else f", against {rounded_text(first)} at the start.")
    returns = np.mean([run.final_returns for run in runs], axis=0)
    earned = rounded_text(returns.mean())
    if paid_apart(spec):
        pairs = zip(returns, spec.players, strict=True)
        earned = and_list([f"{rounded_text(own)} for {player}" for own, player in pairs])
    return f"Over {last}, the mean return was {earned}."
