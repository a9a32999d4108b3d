"""The page of a study: for each scenario, the learners' scores, curves and diagnostics."""

import itertools
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from gametools.report.figures.contests import learner_curves, ranked, score_dots
from gametools.report.figures.phases import Phases, diagrams, phase_grid, switches
from gametools.report.figures.style import PALETTE
from gametools.report.layout import Block, Chart, Finding, Page, Section, Table, Tile, write_page
from gametools.report.terms import GAMES, TRAINING
from gametools.studies.comparison import Comparison
from gametools.studies.contests import Contest
from gametools.studies.output import prose
from gametools.text.tables import TextTable
from gametools.text.words import counted

_TERMS = {
    "Clearly beats.": "The chance that a run of one learner scores better than a run of the other "
    "is above a half, over the whole of its interval.",
    "Interval.": "How far a figure moves when the seeds are drawn again from those that were run "
    "(a bootstrap).",
    "Never converged.": "Such a seed is kept, and counts as infinitely slow (∞).",
}
_PHASES = "Phase diagram"
_MOST_CHARTED = 30  # Scenarios. Past that, a sweep gets tables only.


def write_comparison(comparison: Comparison, path: str | PathLike[str]) -> Path:
    """Write the page of a study.

    Args:
        comparison: What `compare` or `load_comparison` returned.
        path: The HTML file. One that exists is replaced.

    Returns:
        Its path.

    Example:
        >>> from gametools.report.comparison_page import write_comparison
        >>> quick = {"seeds": 2, "budget": 1, "workers": 1, "diagnostics": False}
        >>> study = gt.compare(["stag-hunt"], ["ipl"], settings={"episodes": 2}, **quick)
        >>> write_comparison(study, "study.html").name
        'study.html'
    """
    contests = comparison.contests
    learners = list(dict.fromkeys(one.learner for each in contests for one in each.entrants))
    who = " against ".join(learners) if len(learners) == 2 else counted(len(learners), "learner")
    where = contests[0].scenario if len(contests) == 1 else counted(len(contests), "scenario")
    runs = sum(len(one.results) for each in contests for one in each.entrants)
    tried = sum(len(c.scores) for each in contests for one in each.entrants for c in one.candidates)
    measured = any(r.measures for each in contests for one in each.entrants for r in one.results)
    page = Page(
        kind="Comparison",
        title=f"{who} on {where}",
        subtitle=prose.method(comparison),
        tiles=[
            Tile(f"{comparison.seeds:,}", "seeds for each score"),
            Tile(f"{runs:,}", "runs scored"),
            Tile(f"{tried:,}", "runs spent on tuning"),
            Tile(f"{comparison.failures:,}", "runs failed"),
        ],
        findings=comparison_findings(comparison),
        terms=_TERMS | TRAINING | (GAMES if measured else {}),
        sections=[
            _phases(comparison),
            *(_section(each, len(contests) <= _MOST_CHARTED) for each in contests),
        ],
    )
    return write_page(page, path)


def comparison_findings(comparison: Comparison) -> list[Finding]:
    """The sentences that open a study's page.

    A diagram speaks for the points of a swept scenario, whose findings stand in their sections.
    """
    found, drawn = phase_findings(comparison), {one.scenario for one in _shown(comparison)}
    for contest in comparison.contests:
        is_point = contest.swept and contest.base in drawn
        texts = prose.mishaps(contest) if is_point else _findings(contest)
        found += [Finding(contest.scenario, text) for text in texts]
    return found


def phase_findings(comparison: Comparison) -> list[Finding]:
    """Where the commonest choice changes along a sweep."""
    return [Finding(_PHASES, text) for one in _shown(comparison) for text in switches(one)]


def _shown(comparison: Comparison) -> Iterator[Phases]:
    return itertools.islice(diagrams(comparison), _MOST_CHARTED)


def _findings(contest: Contest) -> list[str]:
    return [*prose.findings(contest), *_leader(contest)]


def _leader(contest: Contest) -> Iterator[str]:
    if not contest.entrants or (contest.zero_sum and contest.score.name == "final_return"):
        return
    medians = {one.learner: contest.median(one).value for one in ranked(contest)}
    best = next(iter(medians.values()))
    if best == contest.score.worst:
        never = "never converged" if contest.score.name == "converged_at" else "have no score"
        yield f"For every learner, at least half of the seeds {never}."
        return
    leaders = ", ".join(name for name, value in medians.items() if value == best)
    yield (
        f"The best median score is {prose.score_text(best)}, by {leaders}. "
        f"The score is {prose.score_words(contest)}."
    )


def _phases(comparison: Comparison) -> Section:
    caption = (
        "A learner's box is filled with its seeds' choices, whose intervals are in phases.csv. "
        "Any rows below a gap are what the theories of selection predict."
    )
    charts = [
        Chart(", ".join(filter(None, [one.scenario, one.learner])), caption, phase_grid(one))
        for one in _shown(comparison)
    ]
    return Section(_PHASES, "What was chosen at each point of the sweep.", charts)


def _section(contest: Contest, charted: bool) -> Section:
    blocks: list[Block] = [*_charts(contest)] if charted and contest.entrants else []
    blocks += [_table(table) for table in prose.contest_text(contest, whole=True).tables]
    introduction = [f"Each run trains for {contest.length:,} {contest.unit}."]
    introduction += _findings(contest) if contest.swept else []
    return Section(contest.scenario, " ".join(introduction), blocks)


def _charts(contest: Contest) -> Iterator[Chart]:
    better = "Higher" if contest.score.higher_is_better else "Lower"
    caption = (
        f"{better} is better. Dots are seeds, and the diamond is their median, on its interval."
    )
    yield Chart("Scores", caption, score_dots(contest))
    if any(result.curve for one in contest.entrants for result in one.results):
        caption = "A line is the median seed, and its band holds the middle half of the seeds."
        if len(contest.entrants) > len(PALETTE):
            caption += f" The {len(PALETTE)} best learners are shown."
        yield Chart("Learning curves", caption, learner_curves(contest))


def _table(table: TextTable) -> Table:
    return Table(table.caption, "", table.records)
