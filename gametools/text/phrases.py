"""Ranges, counts of seeds and lists, as they stand in a finding."""

import math
from collections.abc import Iterable, Sequence
from statistics import median

from gametools.text.numbers import rounded_text
from gametools.text.words import counted


def span(values: Sequence[float]) -> str:
    """For example "2" or "2 to 5"."""
    return " to ".join(dict.fromkeys(map(rounded_text, (min(values), max(values)))))


def steps_text(*lengths: float) -> str:
    """For example "1 step", "1.5 steps" or "2 to 5 steps"."""
    return "1 step" if (text := span(lengths)) == "1" else f"{text} steps"


def some_seeds(count: int, total: int) -> str:
    """For example "3 of 10 seeds". With one seed, `count` must be 1."""
    if total == 1:
        return "the run"
    if total == 2 and count != 1:
        return "both seeds" if count else "neither seed"
    if count in (0, total):
        return f"all {total:,} seeds" if count else f"none of the {total:,} seeds"
    return f"{count:,} of {total:,} seeds"


def duration(count: int, unit: str) -> str:
    """For example "1 episode" or "500 steps"."""
    return counted(count, unit.removesuffix("s"))


def in_seeds(count: int, total: int) -> str:
    """For example " in 3 of 10 seeds", and nothing if there is only one."""
    return f" in {some_seeds(count, total)}" * (total > 1)


def median_time(times: Sequence[int], seeds: int) -> float:
    """The median over all seeds. One that has no time counts as infinitely slow."""
    return median([*times, *[math.inf] * (seeds - len(times))])


def after(times: Sequence[int], seeds: int, unit: str) -> str:
    """For example "after 20 to 40 episodes (median 30)". `times` has the seeds that got there."""
    if min(times) == max(times):
        return f"after {duration(times[0], unit)}"
    middle = median_time(times, seeds)
    of_all = " of all seeds" * (len(times) < seeds)
    return f"after {span(times)} {unit}" + f" (median{of_all} {rounded_text(middle)})" * (
        middle < math.inf
    )


def sentence(text: str) -> str:
    """The text, with a capital first letter."""
    return text[0].upper() + text[1:]


def and_list(parts: Sequence[str]) -> str:
    """For example "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def to_each(values: Iterable[float], digits: int = 3) -> str:
    """The players' payoffs: for example "(98, 49)", or "97 to each player"."""
    texts = [rounded_text(value, digits) for value in values]
    if len(set(texts)) == 1:
        return texts[0] + " to each player" * (len(texts) > 1)
    return f"({', '.join(texts)})"


def seeds_that(count: int, total: int, verb: str, *, first: bool = True) -> str:
    """For example "3 of 4 seeds play", or "1 plays" if it is not the `first` of a list."""
    who = "the team" if total == 1 else some_seeds(count, total) if first else f"{count:,}"
    return f"{who} {verb}{'s' * (count == 1)}"
