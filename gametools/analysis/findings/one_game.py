"""What are the equilibria of this game? On a page for one game, this replaces multiplicity."""

from collections.abc import Iterator

from gametools.analysis.findings import multiplicity
from gametools.analysis.seeds.subject import Subject

TITLE = "Equilibria"


def findings(subject: Subject) -> Iterator[str]:
    counts, *others = multiplicity.table_findings(subject)
    found = subject.detailed.equilibria
    yield f"{counts} {multiplicity.mixed_finding(found)}" if found else counts
    yield from others
