"""The charts and counts of how many equilibria there are."""

from collections.abc import Iterator

from gametools.analysis.findings.multiplicity import (
    KINDS,
    TITLE,
    play_shares,
    table_findings,
    table_weighting,
)
from gametools.analysis.mixed_counts import MixedCounts
from gametools.analysis.multiplicity import CONCEPT_LABELS
from gametools.analysis.seeds.subject import Subject
from gametools.report.figures.equilibria import count_shares, counts_by_tolerance
from gametools.report.layout import Block, Chart, Note, Section, Table
from gametools.text.numbers import percent_text
from gametools.text.words import counted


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
        shares = {
            name: subject.shares(key, "played", weighting) for key, name in CONCEPT_LABELS.items()
        }
        return Chart(title, caption, count_shares(shares, label))

    if subject.runs and subject.by_the_rules and not subject.one_state and not subject.is_rough:
        columns = {"Pure Nash": "equilibria", "CoopE": "coopes"}
        shares = {name: play_shares(subject, column) for name, column in columns.items()}
        caption = f"{subject.basis}. Each state counts as often as the final policy is in it."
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
        caption = "By the table. Each state counts as often as it was visited in training."
        yield chart("Where the team spent its time", caption, "visits", "Share of visits")
    if detail := subject.detail:
        count, which = detail.by_tolerance_states, ""
        if count < subject.detailed.summary["states"]:
            which = "most visited " if subject.has_visits else "evenly spaced "
        states = "game" if subject.one_state else counted(count, f"{which}state")
        caption = (
            f"Payoffs within the tolerance count as equal. A rise shows near-ties. Over the "
            f"{states}{subject.whose}{', by the learned table' * bool(subject.runs)}."
        )
        yield Chart("Sensitivity to tolerance", caption, counts_by_tolerance(detail.by_tolerance))
    yield _kinds(subject)
    if subject.runs:
        yield Note(" ".join(["These counts are the learned table's.", *table_findings(subject)]))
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
        cells: dict[str, object] = {"Equilibrium": CONCEPT_LABELS[concept]}
        if subject.has_visits:
            cells |= {"Kind": kind} | ({} if kind == KINDS[0] else {"Equilibrium": ""})
        of = "Seeds" if subject.one_state and len(subject) > 1 else "States"
        shares = subject.shares(concept, kind).items()
        cells |= {f"{of} with {count}": percent_text(share) for count, share in shares}
        return cells | {"Total": f"{sum(subject.counts(concept, kind)):,}"}

    kinds = KINDS if subject.has_visits else ["played"]
    caption = "The total is over all states" + " of all seeds" * (len(subject) > 1) + "."
    if not subject.has_visits:
        caption += (
            " The table has no visit counts, so joint actions that were never tried cannot be told "
            "from true ties."
        )
    rows = [row(concept, kind) for concept in CONCEPT_LABELS for kind in kinds]
    return Table(
        "The table's counts" if subject.runs else "The counts",
        caption,
        rows,
        labels=1 + subject.has_visits,
    )
