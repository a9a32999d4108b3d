"""The page of `gametools reproduce`, and its figures as pictures."""

from collections import Counter
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from gametools.files import atomic_write
from gametools.report.figures.papers import panel, side_by_side
from gametools.report.layout import Block, Chart, Finding, Page, Section, Table, Tile, write_page
from gametools.studies.papers.claims import MEANINGS, Verdict
from gametools.studies.papers.experiment_result import ExperimentResult
from gametools.studies.papers.reproduce import Reproduction
from gametools.text.phrases import and_list, sentence

_TERMS = {f"{sentence(verdict)}.": meaning for verdict, meaning in MEANINGS.items()} | {
    "As printed.": "The task and the algorithm as the paper gives them, with gaps filled.",
    "Working.": "The reading under which they learn. The manual lists each departure.",
    "Never.": "Not within the training. Such a seed is kept, and counts as infinitely slow.",
}
_NAME_COLUMNS = {"Claim", "Reading", "Scenario", "Learner", "Variant", "Test"}


def write_reproduction(reproduction: Reproduction, folder: str | PathLike[str]) -> Path:
    """Write `report.html` and `figures/NAME.png`, and return the page's path."""
    results = list(reproduction.results.values())
    for result in results:
        for name, plots in result.plots.items():
            with atomic_write(Path(folder, "figures", f"{name}.png")) as file:
                side_by_side(plots).savefig(file, format="png", dpi=110)
    counts = Counter(claim.verdict for result in results for claim in result.claims)
    page = Page(
        kind="Reproduction",
        title="The papers' claims, measured",
        subtitle=reproduction.method,
        tiles=[Tile(f"{counts[verdict]:,}", f"times “{verdict}”") for verdict in Verdict],
        findings=[Finding(one.title, text) for one in results for text in _findings(one)],
        terms=_TERMS,
        sections=[Section(one.title, one.method, list(_blocks(one))) for one in results],
    )
    return write_page(page, Path(folder, "report.html"))


def _findings(result: ExperimentResult) -> Iterator[str]:
    """A sentence for each claim, over all the places where it was tested."""
    places: dict[str, dict[Verdict, list[str]]] = {}
    for claim in result.claims:
        own = places.setdefault(claim.text, {}).setdefault(claim.verdict, [])
        own.append(claim.place)
    for text, verdicts in places.items():
        parts = (f"{verdict} on {and_list(where)}" for verdict, where in verdicts.items())
        yield f"“{text}”: {'; '.join(parts)}."


def _blocks(result: ExperimentResult) -> Iterator[Block]:
    for title, table in result.all_tables.items():
        headings, rows = table.texts[0], table.records
        names = len(_NAME_COLUMNS.intersection(headings))
        if "Verdict" in headings:  # Beside the claim, so that a phone shows it.
            rows = [dict.fromkeys([headings[0], "Verdict"], "") | row for row in rows]
            names += 1
        yield Table(title, table.caption, rows, labels=names)
    for plots in result.plots.values():
        yield from (Chart(plot.title, plot.caption, panel(plot)) for plot in plots)
