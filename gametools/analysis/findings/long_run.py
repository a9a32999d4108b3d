"""Where does endless play end up?"""

from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from gametools.analysis.long_run import MOST_ENDINGS, Ending, endings_text
from gametools.analysis.long_run.summary import LongRunSummary, way_between
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.selection.words import other_seeds
from gametools.text.numbers import rounded_text
from gametools.text.phrases import in_seeds, some_seeds, to_each

TITLE = "The long run"


def summaries(subject: Subject) -> list[LongRunSummary]:
    """One for each seed, or none."""
    return [run.long_run for run in subject.runs if run.long_run]


def findings(subject: Subject) -> Iterator[str]:
    if not (found := summaries(subject)):
        return
    if len(found) == 1:
        yield endings_text(found[0].endings, found[0].ending_count)
    else:
        yield " ".join(_of_seeds(found))
    if landmarks := found[0].landmarks:
        ways = [way_between(landmarks, own.rewards) for own in found]
        first, second = (f"{name} ({rounded_text(level)})" for name, level in landmarks.items())
        mean = rounded_text(float(np.mean([own.rewards for own in found])))
        text = f"The mean reward, {mean}, is {fmean(ways):.0%} of the way from {first} to {second}."
        yield text + f" Seeds range from {min(ways):.0%} to {max(ways):.0%}." * (len(ways) > 1)


def _of_seeds(found: Sequence[LongRunSummary]) -> Iterator[str]:
    """Each seed counts under its likeliest ending."""
    groups: dict[str, list[Ending]] = {}
    for own in found:
        groups.setdefault(own.endings[0].course, []).append(own.endings[0])
    ranked = sorted(groups.values(), key=len, reverse=True)
    for place, group in enumerate(ranked[:MOST_ENDINGS]):
        mean = group[0]._replace(rewards=tuple(np.mean([one.rewards for one in group], axis=0)))
        who = f"{len(group):,}, it" if place else f"{some_seeds(len(group), len(found))}, play"
        are_alike = len({to_each(one.rewards) for one in group}) == 1
        yield f"In {who} {mean}{' on average' * (not are_alike)}."
    if rest := ranked[MOST_ENDINGS:]:
        yield f"In {other_seeds(sum(map(len, rest)))}, it ends up elsewhere."
    if several := sum(own.ending_count > 1 for own in found):
        yield (
            "Those are the likeliest endings: the start or chance can lead to another"
            f"{in_seeds(several, len(found))}."
        )
