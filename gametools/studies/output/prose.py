"""A comparison in words and small tables, before any markup."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gametools.analysis.selection.outcomes import OUTCOMES
from gametools.intervals import CONFIDENCE, FEW_SEEDS, Estimate
from gametools.studies.contests import Contest, Entrant, StudyResults
from gametools.studies.entries import settings_text
from gametools.studies.output.measures import HEADLINES, MEASURES
from gametools.studies.output.rows import TidyRow, diagnostics
from gametools.text.numbers import rounded_text
from gametools.text.tables import TextTable
from gametools.text.words import counted

_LEAST_SEEDS = 5  # For a verdict.
_LEARNERS_ACROSS = 4


class ContestText(NamedTuple):
    """What is said of one scenario."""

    title: str
    sentences: list[str]
    tables: list[TextTable]


def method(comparison: StudyResults) -> str:
    """How the study was done, for the top of a page."""
    entrants = [entrant for contest in comparison.contests for entrant in contest.entrants]
    seeds = counted(comparison.seeds, "seed")
    text = f"No learner was tuned. Each was scored on {seeds}."
    if any(entrant.candidates for entrant in entrants):
        text = (
            f"On each scenario, each learner tried up to {comparison.budget:,} candidate settings "
            f"on {counted(comparison.tuning_seeds, 'seed')}. Its best was then scored on "
            f"{counted(comparison.seeds, 'other seed')}."
        )
    text += f" Brackets hold {CONFIDENCE:.0%} bootstrap intervals"
    few = comparison.seeds < FEW_SEEDS
    return text + (f", which are too narrow with fewer than {FEW_SEEDS} seeds." if few else ".")


def contest_text(contest: Contest, whole: bool = False) -> ContestText:
    """Unless `whole`, it has only the main diagnostics, and the user's own measures."""
    tables = [_scores(contest), *_narrow(_duels(contest)), *_narrow(_diagnostics(contest, whole))]
    title = f"{contest.scenario}, {contest.length:,} {contest.unit}"
    return ContestText(
        title, list(findings(contest)), [table for table in tables if len(table.rows) > 1]
    )


def findings(contest: Contest) -> Iterator[str]:
    """What the scores show, and what went wrong, in plain sentences."""
    values = [contest.score.value(r) for entrant in contest.entrants for r in entrant.results]
    if contest.zero_sum and contest.score.name == "final_return":
        yield (
            "The game is zero-sum, so the mean return is the same for every learner. "
            "Choose another score to rank them."
        )
    elif values and all(math.isinf(value) for value in values):
        never = contest.score.name == "converged_at"
        yield "No run converged." if never else f"No run has a value of {score_words(contest)}."
    elif len(contest.entrants) > 1:
        yield _verdict(contest)
    yield from mishaps(contest)


def mishaps(contest: Contest) -> Iterator[str]:
    """Which learners could not play, and which failed."""
    for learner, reason in contest.refused.items():
        yield f"{learner} cannot play it: {reason}"
    for entrant in contest.entrants:
        if errors := Counter(result.error for result in entrant.results if result.error):
            yield (
                f"{entrant.learner} failed on {entrant.failed} of "
                f"{counted(len(entrant.results), 'seed')}, which count as the worst score. "
                f"{errors.most_common(1)[0][0]}"
            )
        if failed := sum(tried.failed for tried in entrant.candidates):
            yield f"{entrant.learner} failed in {counted(failed, 'tuning run')}."


def score_words(contest: Contest) -> str:
    """What the score is. A measure such as `exploitability_upper` is put in words."""
    name, description = contest.score.name, contest.score.description
    return description.replace(name, f"“{MEASURES[name]}”") if name in MEASURES else description


def score_text(value: float) -> str:
    """A score to four digits. What is left of a sum that cancels is shown as 0."""
    return rounded_text(round(value, 15), 4)


def _verdict(contest: Contest) -> str:
    wins: Counter[str] = Counter()
    chances = dict.fromkeys((entrant.learner for entrant in contest.entrants), 0.0)
    for learner, _, chance in contest.duels:
        wins[learner] += chance.low > 0.5
        chances[learner] += chance.value
    if len(contest.entrants[0].results) < _LEAST_SEEDS:
        return "There are too few seeds to tell the learners apart."
    if not wins.total():
        return "No learner clearly beats another."
    leader = max(chances, key=lambda learner: (wins[learner], chances[learner]))
    own = [duel for duel in contest.duels if duel.learner == leader]
    beaten = ", ".join(duel.opponent for duel in own if duel.chance.low > 0.5)
    rest = ", ".join(duel.opponent for duel in own if duel.chance.low <= 0.5)
    return f"{leader} clearly beats {beaten}" + (f", but not {rest}." if rest else ".")


def _scores(contest: Contest) -> TextTable:
    def row(entrant: Entrant) -> list[str]:
        converged = f"{entrant.converged:,} of {len(entrant.results):,}"
        cells = [entrant.learner, _interval(contest.median(entrant)), converged]
        tuning = [str(len(entrant.candidates) or 1), settings_text(entrant.tuned)]
        return cells + tuning if tuned else cells

    tuned = any(entrant.candidates for entrant in contest.entrants)
    headings = ["Learner", "Median score", "Converged", *(["Tried", "Chosen"] if tuned else [])]
    better = "Higher" if contest.score.higher_is_better else "Lower"
    caption = f"Score: {score_words(contest)}. {better} is better."
    return TextTable.of([headings, *map(row, contest.entrants)], caption=caption)


def _duels(contest: Contest) -> TextTable:
    cells = {
        (learner, opponent): "{:.2f} [{:.2f}, {:.2f}]".format(*chance)
        for learner, opponent, chance in contest.duels
    }
    names = [entrant.learner for entrant in contest.entrants] if cells else []
    rows = [[learner, *(cells.get((learner, other), "") for other in names)] for learner in names]
    caption = "The chance that a run of the row's learner beats one of the column's. A tie is half."
    return TextTable.of([["", *names], *rows], caption=caption)


def _diagnostics(contest: Contest, whole: bool) -> TextTable:
    columns = [
        {row["measure"]: _typical(row, len(one.results)) for row in diagnostics(contest, one)}
        for one in contest.entrants
    ]
    measures = dict.fromkeys(name for column in columns for name in column)
    if not contest.own_test:  # Converging then means that the policy stopped changing.
        measures.pop("policy_settled_at", None)
    if all(column.get("tol", "0") == "0" for column in columns):
        measures.pop("tol", None)
    main = [*HEADLINES, contest.score.name, *(name for name in measures if name not in MEASURES)]
    main.insert(1, "final_length" * bool(contest.success or contest.failure))
    shown = [
        name for name in dict.fromkeys([*main, *(measures if whole else ())]) if name in measures
    ]
    rows = [
        [MEASURES.get(name, name), *(column.get(name, "") for column in columns)] for name in shown
    ]
    headings = ["", *(entrant.learner for entrant in contest.entrants)]
    caption = "Diagnostics: medians over the seeds, or the commonest answer."
    if len(shown) < len(measures):
        caption += ' The rest are in the table "diagnostics", its CSV file and the report.'
    return TextTable.of([headings, *rows], caption=caption)


def _narrow(table: TextTable) -> Iterator[TextTable]:
    """The table in parts that fit across a page."""
    for first in range(1, len(table.rows[0]), _LEARNERS_ACROSS):
        rows = [[row[0], *row[first : first + _LEARNERS_ACROSS]] for row in table.texts]
        yield TextTable.of(rows, caption=table.caption if first == 1 else "Continued.")


def _typical(row: TidyRow, seeds: int) -> str:
    if "median" in row:
        return score_text(row["median"]) + (
            "" if row["seeds"] == seeds else f" (of {row['seeds']:,})"
        )
    answer = row["commonest"]
    if row["measure"] == "outcome" and answer in OUTCOMES:
        answer = OUTCOMES[answer].label
    text = answer if isinstance(answer, str) else "yes" if answer else "no"
    return text + ("" if row["count"] == seeds else f" ({row['count']:,} of {seeds:,})")


def _interval(estimate: Estimate) -> str:
    return "{} [{}, {}]".format(*map(score_text, estimate))
