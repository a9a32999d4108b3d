"""How many equilibria are there?"""

import math
from collections.abc import Iterator

from gametools.analysis.mixed_counts import MixedCounts
from gametools.report.digest import Detail
from gametools.report.figures.equilibria import count_shares, counts_by_tolerance
from gametools.report.layout import Block, Chart, Note, Section, Table
from gametools.report.mixed import mixed_data
from gametools.report.subject import Subject
from gametools.report.words import CONCEPTS, and_list, sentence, span
from gametools.solvers.equilibrium import NashResult
from gametools.text.numbers import percent_text, rounded_text
from gametools.text.words import counted

TITLE = "Multiplicity"
_KINDS = "untried", "played", "confirmed"
_OPENINGS = {
    "none": "no {}pure Nash equilibrium",
    "one": "one {}pure Nash equilibrium",
    "several": "several {}pure Nash equilibria",
}


def findings(subject: Subject) -> Iterator[str]:
    if not subject.runs:
        yield from table_findings(subject)
    elif is_rough(subject):
        return
    elif subject.one_state:
        counts = _of_one_game(subject, subject.basis, *_counts(subject))
        found = subject.detail.equilibria if subject.detail else None
        yield f"{counts} {mixed_finding(found)}" if found else counts
    elif not subject.fixed_routes:
        yield _of_final_play(subject)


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


def is_rough(subject: Subject) -> bool:
    """Whether the games are so far from exact that their counts would mostly show the noise."""
    return subject.share(subject.visited["vague"]) > 0.5


def several_coope(subject: Subject) -> str:
    """The median count of CoopE in the states that have several, in brackets."""
    counts, cells = subject.visited["coopes"], math.prod(subject.first.shape)
    return f"(a median of {rounded_text(counts[counts > 1].median())} of {cells:,} joint actions)"


def _counts(subject: Subject) -> tuple[list[int], list[int]]:
    return subject.visited["equilibria"].tolist(), subject.visited["coopes"].tolist()


def _of_final_play(subject: Subject) -> str:
    visited, opening = subject.visited, f"{subject.basis}, "
    if several := subject.share(visited["coopes"] > 1):
        text = f"{percent_text(several)} of the final play is in states with several CoopE "
        clash = subject.share(visited["clash"])
        ending = "; none of them clash."
        if clash:
            ending = (
                f", and {percent_text(clash)} where they clash, so that players must agree on one."
            )
        return opening + text + several_coope(subject) + ending
    shares = _play_shares(subject, "equilibria")
    first, *others = (count for count, share in shares.items() if share)
    parts = [f"{percent_text(shares[first])} of the final play is in states with "]
    parts[0] += _OPENINGS[first].format("")
    parts += [f"{percent_text(shares[count])} with {count}" for count in others]
    coope = percent_text(subject.share(visited["coopes"] > 0))
    mixed = " With no pure equilibrium, there is a mixed one." * bool(shares["none"])
    return f"{opening}{and_list(parts)}; {coope} has a CoopE.{mixed}"


def _play_shares(subject: Subject, column: str) -> dict[str, float]:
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
    played, confirmed = (sum(subject.counts("pure_nash", kind)) for kind in _KINDS[1:])
    if confirmed < played:
        yield (
            f"Of the played Nash equilibria{' of all seeds' * (len(subject) > 1)}, {confirmed:,} "
            f"of {played:,} {'is' if confirmed == 1 else 'are'} confirmed. An unconfirmed one may "
            "not hold, since a player has a switch that was never tried."
        )
    if subject.detail:
        yield from _miscoordination(subject, subject.detail)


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


def _miscoordination(subject: Subject, detail: Detail) -> Iterator[str]:
    table = detail.interchangeability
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


def section(subject: Subject) -> Section:
    introduction = (
        "How many equilibria the stage games have. With several, the players must somehow agree on "
        "one. With no pure one, there is a mixed one, in which players choose at random."
    )
    if subject.has_visits:
        introduction += (
            " In a learned table, only joint actions that were played count, since nothing is "
            "known of the others."
        )
    return Section(TITLE, introduction, list(_blocks(subject)))


def _blocks(subject: Subject) -> Iterator[Block]:
    def chart(title: str, caption: str, weighting: str, label: str) -> Chart:
        shares = {name: subject.shares(key, "played", weighting) for key, name in CONCEPTS.items()}
        return Chart(title, caption, count_shares(shares, label))

    if subject.runs and subject.by_the_rules and not subject.one_state and not is_rough(subject):
        columns = {"Pure Nash": "equilibria", "CoopE": "coopes"}
        shares = {name: _play_shares(subject, column) for name, column in columns.items()}
        caption = "Each state counts as often as the final policy is in it."
        yield Chart("Equilibria of the true games", caption, count_shares(shares, "Share of play"))
    what = "Equilibria of the learned table" if subject.runs else "Equilibria"
    averaged = ", averaged over seeds" * (len(subject) > 1)
    if not subject.one_state:
        caption = f"Every state counts once{averaged}."
        yield chart(f"{what}, in each state", caption, "states", "Share of states")
    elif len(subject) > 1:
        caption = "Each seed learns its own estimate of the game."
        yield chart(what, caption, "states", "Share of seeds")
    if table_weighting(subject)[0] == "weights" and not subject.one_state:
        caption = "Each state counts by the weight that it was given."
        yield chart("Equilibria, by weight", caption, "weights", "Share of weight")
    if subject.first.visits and not subject.one_state:
        caption = "Each state of the table counts as often as it was visited in training."
        yield chart("Where the team spent its time", caption, "visits", "Share of visits")
    if detail := subject.detail:
        count, which = detail.by_tolerance_states, ""
        if count < subject.detailed.summary["states"]:
            which = "most visited " if subject.has_visits else "evenly spaced "
        states = "game" if subject.one_state else counted(count, f"{which}state")
        caption = (
            f"Payoffs within the tolerance count as equal. A rise shows near-ties. Over the "
            f"{states}{subject.whose}."
        )
        yield Chart("Sensitivity to tolerance", caption, counts_by_tolerance(detail.by_tolerance))
    yield _kinds(subject)
    if subject.runs:
        yield Note(f"The learned table, apart from the rules. {' '.join(table_findings(subject))}")
    if detail and detail.mixed:
        yield _mixed(subject, detail.mixed, detail.mixed_by_rules)


def _mixed(subject: Subject, counts: MixedCounts, by_rules: bool) -> Note:
    found, kind = counts.states["mixed"] > 0, "true " * by_rules
    result = f"{counts.coverage} One was found in {found.sum():,} of those solved{subject.whose}."
    if by_rules:
        result = (
            f"One was found in {found.sum():,} of the {counted(len(found), 'true game')} of the "
            f"busiest states{subject.whose}."
        )
    if subject.one_state and len(found):
        how_many = "At least one was" if found.any() else "None was"
        result = f"{how_many} found in the {kind}game{subject.whose}."
    return Note(f"In a mixed equilibrium, players choose at random. {result}")


def _kinds(subject: Subject) -> Table:
    def row(concept: str, kind: str) -> dict[str, object]:
        cells: dict[str, object] = {"Equilibrium": CONCEPTS[concept]}
        if subject.has_visits:
            cells |= {"Kind": kind} | ({} if kind == _KINDS[0] else {"Equilibrium": ""})
        of = "Seeds" if subject.one_state and len(subject) > 1 else "States"
        shares = subject.shares(concept, kind).items()
        cells |= {f"{of} with {count}": percent_text(share) for count, share in shares}
        return cells | {"Total": f"{sum(subject.counts(concept, kind)):,}"}

    kinds = _KINDS if subject.has_visits else ["played"]
    caption = "The total is over all states" + " of all seeds" * (len(subject) > 1) + "."
    if not subject.has_visits:
        caption += (
            " The table has no visit counts, so joint actions that were never tried cannot be told "
            "from true ties."
        )
    rows = [row(concept, kind) for concept in CONCEPTS for kind in kinds]
    return Table(
        "The table's counts" if subject.runs else "The counts",
        caption,
        rows,
        labels=1 + subject.has_visits,
    )
