"""How many equilibria are there?"""

import math
from collections.abc import Iterator

import pandas as pd

from gametools.analysis.findings.learning import learned_nothing
from gametools.analysis.mixed import mixed_data
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.selection.words import better_text, steps_of
from gametools.solvers.equilibrium import NashResult
from gametools.text.numbers import percent_text, rounded_text
from gametools.text.phrases import and_list, sentence, span

TITLE = "Multiplicity"


KINDS = "untried", "played", "confirmed"
_UNBEATEN = ["coope", "mixes among CoopE", "undominated"]


_OPENINGS = {
    "none": "no {}pure Nash equilibrium",
    "one": "one {}pure Nash equilibrium",
    "several": "several {}pure Nash equilibria",
}


def findings(subject: Subject) -> Iterator[str]:
    if not subject.first.spec:
        yield from table_findings(subject)
    elif not subject.chosen or subject.is_rough or learned_nothing(subject):
        return
    elif subject.one_state:
        yield from _better_or_none(subject) if subject.runs else ()
        counts = _of_one_game(subject, subject.basis, *_counts(subject))
        found = subject.detailed.equilibria
        yield f"{counts} {mixed_finding(found)}" if found else counts
    else:
        yield from better_text(subject.chosen) if subject.runs else ()
        yield _of_final_play(subject)


def _better_or_none(subject: Subject) -> Iterator[str]:
    """In a game of one state. Between rivals, no outcome is better for all."""
    yield from better_text(subject.chosen)
    visited = subject.visited
    is_unbeaten = subject.by_the_rules and visited["outcome"].isin(_UNBEATEN).all()
    if is_unbeaten and not subject.runs[0].spec.zero_sum:
        kind = "pure " * bool((visited["among"] == "pure").any())
        yield f"No other {kind}equilibrium pays someone more and nobody less."


def mixed_finding(found: NashResult) -> str:
    """A sentence on the mixed equilibria of one game."""
    mixed = mixed_data(found)
    count, listed = mixed["count"], mixed["listed"]
    if mixed["joined"]:
        example = f" In one, {listed[0]}." if listed else ""
        return f"It has infinitely many mixed equilibria.{example}"
    if not count:
        return "It has no mixed equilibrium" + (
            "." if found.complete else " that the search found, but it did not finish."
        )
    at_least = "at least " * (not found.complete)
    if count == 1:
        return f"It has {at_least}one mixed equilibrium: {listed[0]}."
    return f"It has {at_least}{count:,} mixed equilibria. In one, {listed[0]}."


def _counts(subject: Subject) -> tuple[list[int], list[int]]:
    return subject.visited["equilibria"].tolist(), subject.visited["coopes"].tolist()


def _of_final_play(subject: Subject) -> str:
    visited, opening, steps = subject.visited, f"{subject.basis}, ", steps_of(subject.chosen)
    spec = subject.first.spec
    # Rivals have a CoopE only where no action matters.
    if not (spec and spec.zero_sum) and (several := subject.share(visited["coopes"] > 1)):
        counts, cells = visited["coopes"], math.prod(subject.first.shape)
        text = (
            f"{opening}{percent_text(several)} of {steps} are in states with several CoopE. The "
            f"median such state has {rounded_text(counts[counts > 1].median())} among its "
            f"{cells:,} joint actions. "
        )
        if not (clash := subject.share(visited["clash"])):
            return f"{text}Players who aim at different ones still land on one."
        return (
            f"{text}In {percent_text(clash)} of {steps} they clash, so players must agree on one."
        )
    shares = play_shares(subject, "equilibria")
    first, *others = (count for count, share in shares.items() if share)
    parts = [f"{percent_text(shares[first])} of {steps} are in states with "]
    parts[0] += _OPENINGS[first].format("")
    parts += [f"{percent_text(shares[count])} with {count}" for count in others]
    text = f"{opening}{and_list(parts)}."
    if spec and (spec.zero_sum or spec.shared_reward):  # Its form settles whether it has a CoopE.
        return text
    if not (coope := subject.share(visited["coopes"] > 0)):
        return f"{text} None of those states has a CoopE."
    return f"{text} There is a CoopE in {percent_text(coope)} of {steps}."


def play_shares(subject: Subject, column: str) -> dict[str, float]:
    counts = subject.visited[column].clip(upper=2)
    return {name: subject.share(counts == count) for count, name in enumerate(_OPENINGS)}


def table_findings(subject: Subject) -> Iterator[str]:
    """What the payoffs in the table show, apart from any rules."""
    if subject.one_state:
        counts = (subject.counts(name, "played") for name in ("pure_nash", "coope"))
        yield _of_one_game(
            subject, "Among the joint actions that were played" * subject.has_visits, *counts
        )
    else:
        yield _of_states(subject)
    played, confirmed = (sum(subject.counts("pure_nash", kind)) for kind in KINDS[1:])
    if confirmed < played:
        yield (
            f"Of the played Nash equilibria{' of all seeds' * (len(subject) > 1)}, {confirmed:,} "
            f"of {played:,} {'is' if confirmed == 1 else 'are'} confirmed. An unconfirmed one may "
            "not hold, since a player has a switch that was never tried."
        )
    if (table := subject.detailed.interchangeability) is not None:
        yield from _miscoordination(subject, table)


def _of_one_game(subject: Subject, basis: str, nash: list[int], coope: list[int]) -> str:
    how_many = [span(counts) if any(counts) else "no" for counts in (nash, coope)]
    noun = "equilibria" if max(nash) > 1 else "equilibrium"
    varies = ", depending on the seed" * (len({*zip(nash, coope, strict=True)}) > 1)
    text = f"the game has {how_many[0]} pure Nash {noun} and {how_many[1]} CoopE{varies}."
    return sentence(f"{basis}, " * bool(basis) + text)


def table_weighting(subject: Subject) -> tuple[str, str]:
    """What a table's headline figures are shares of: the weighting, and the words for it."""
    weighted = "weights" in subject.first.multiplicity["shares"]["pure_nash"]["played"]
    return ("weights", "states by weight") if weighted else ("states", "states")


def _of_states(subject: Subject) -> str:
    weighting, whole = table_weighting(subject)
    shares = subject.shares("pure_nash", "played", weighting)
    played = "played " * subject.has_visits
    first, *others = (count for count, share in shares.items() if share)
    verb = "are" if first == "several" else "is"
    parts = [
        f"{verb} {_OPENINGS[first].format(played)} in {percent_text(shares[first])} of {whole}"
    ]
    parts += [f"{count} in {percent_text(shares[count])}" for count in others]
    coope = percent_text(1 - subject.shares("coope", "played", weighting)["none"])
    ending = subject.first.by_construction or f"There is a {played}CoopE in {coope} of {whole}."
    return f"There {and_list(parts)}. {ending}"


def _miscoordination(subject: Subject, table: pd.DataFrame) -> Iterator[str]:
    if not len(nash := table[table["concept"] == "pure_nash"]):
        return
    risky = int((~nash["interchangeable"]).sum())
    several = f"{subject.whose} with several {'played ' * subject.has_visits}Nash equilibria"
    where = f"In {risky:,} of the {len(nash):,} states{several}"
    if len(nash) == 1 or risky in (0, len(nash)):
        which = "the one state" if len(nash) == 1 else f"all {len(nash):,} states"
        where = f"In {which}{several}"
    if subject.one_state:
        where = f"In the game{subject.whose}"
    result = "can miss them all" if risky else "still land on one"
    yield f"{where}, players who aim at different equilibria {result}."
