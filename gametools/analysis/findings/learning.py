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
_PARTS = 10  # Of a curve. The third from the end comes just before the last fifth.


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
            "Returns were no better than at the start."
        )
    elif (gains := gain_curves(subject)) is not None:
        yield _gain_finding(subject, gains)
    elif all(run.final_count for run in runs):
        yield _final_score(subject)
    yield _convergence(subject)


def gain_curves(subject: Subject) -> pd.DataFrame | None:
    """A row for each seed of a zero-sum game that has one, and a column for each time."""
    curves = [run.gain_curve for run in subject.runs if run.gain_curve is not None]
    return pd.DataFrame(curves).sort_index(axis=1).ffill(axis=1) if curves else None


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
    return f"{whose} players' mean gain from deviating {change}."


def paid_apart(spec: Spec) -> bool:
    return not spec.shared_reward and 1 < len(spec.players) <= _MOST_NAMED_PLAYERS


def scored(run: RunSummary) -> str:
    noun = "evaluation episode" if run.spec.trial_every else "episode"
    return noun if run.final_count == 1 else counted(run.final_count, noun)


def _convergence(subject: Subject) -> str:
    spec, times = subject.runs[0].spec, subject.values("converged_at")
    sentences, who = [], some_seeds(len(times), len(subject))
    changes = [run.late_change for run in subject.runs if run.late_change is not None]
    if times:
        meaning = "" if subject.runs[0].own_test else ", in that the policy stopped changing"
        sentences.append(f"{who} converged {after(times, len(subject), spec.unit)}{meaning}.")
    if changes:
        sentences.append(
            f"the policy was still changing{in_seeds(len(changes), len(subject))}: it moved by "
            f"{'up to ' * (len(changes) > 1)}{percent_text(max(changes))} in the last fifth of "
            "training."
        )
    elif not times:
        who += " did not converge" if len(subject) == 1 else " converged"
        sentences.append(f"{who} within {duration(spec.length, spec.unit)}.")
    if reasons := [run.unfinished for run in subject.runs if run.unfinished]:
        reason = max(reasons, key=reasons.count)
        where = in_seeds(reasons.count(reason), len(subject))
        sentences.append(f"play stood still{where}, but {reason}.")
    return " ".join(map(sentence, sentences))


def _final_score(subject: Subject) -> str:
    """The score of the learning curve at the end and before, which shows if it levelled off."""
    runs, spec = subject.runs, subject.runs[0].spec
    if spec.success or spec.failure:
        what, curves = "length", [run.curve.lengths[:, None] for run in runs]
        now = steps_text(fmean(run.final_length for run in runs))
        is_apart = False
    else:
        what, curves = "return", [run.curve.returns for run in runs]
        returns = np.mean([run.final_returns for run in runs], axis=0)
        is_apart = paid_apart(spec) and len(set(map(rounded_text, returns))) > 1
        pairs = zip(map(rounded_text, returns), spec.players, strict=True)
        now = and_list([*map(" for ".join, pairs)]) if is_apart else rounded_text(returns.mean())
    earlier = {"at the start": np.mean([own[0] for own in curves], axis=0)}
    if all(len(own) >= _PARTS for own in curves) and any(run.late_change for run in runs):
        late = [pd.DataFrame(np.array_split(own, _PARTS)[-3]).mean() for own in curves]
        earlier["before the last fifth of training"] = np.mean(late, axis=0)
    parts = [
        f"{and_list([*map(rounded_text, own if is_apart else [own.mean()])])} {when}"
        for when, own in earlier.items()
        if np.isfinite(own).all()
    ]
    text = f"Over the last {scored(runs[0])}, the mean {what} was {now}."
    text += f" It was {', and '.join(parts)}." * bool(parts)
    return text + " That shows who is ahead, and not how well they play." * spec.zero_sum
