"""The chart and tables of what each theory of selection predicts."""

from collections.abc import Iterator
from typing import Any

from gametools.analysis.findings.theories import TITLE, fit_of
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.seeds.theories import TheoryFit
from gametools.report.figures.theories import fit_bars
from gametools.report.layout import Block, Chart, Section, Table
from gametools.solvers.selection.theories import THEORIES
from gametools.text.numbers import percent_text
from gametools.text.words import counted, printable

_MOST_CHOICES, _MOST_TABLES = 4, 2
_STORIES = (
    "Best-paying is the pure equilibrium with the largest sum of payoffs, and risk dominance the "
    "one whose players lose most by switching alone. Logit slowly turns down the noise in "
    "everyone's play. Tracing starts from best responses to random play. Alpha-rank and stochastic "
    "stability are where play stays in the very long run, with rare mutants or rare mistakes."
)


def section(subject: Subject) -> Section:
    if not (fit := fit_of(subject)):
        return Section(TITLE, "", [])
    introduction = "A state is contested if its true game has several pure equilibria. "
    if not subject.one_state:
        introduction += (
            "That game counts best play afterwards where the model gives it, and is otherwise the "
            "mean of the seeds' own. "
        )
    introduction += _STORIES
    if not fit.complete:
        introduction += f" Only {counted(len(fit.contested), 'busy state')} could be looked at."
    if len(fit.contested) > _MOST_TABLES:
        introduction += (
            f" The tables show {_MOST_TABLES} of the {len(fit.contested)} states. For all of them, "
            "see gt.analyze(runs).selection.theories().states in Python."
        )
    return Section(TITLE, introduction, list(_blocks(fit, subject)))


def _blocks(fit: TheoryFit, subject: Subject) -> Iterator[Block]:
    if len(subject) > 1:
        caption = (
            f"{fit.sentence} The lines are 95% intervals over the seeds. A diamond marks how often "
            "an equilibrium picked at random would be as predicted."
        )
        yield Chart("Which theory fits?", caption, fit_bars(fit.overall.rename(THEORIES)))
    for state in fit.contested[:_MOST_TABLES]:
        choices = fit.choices[fit.choices["key"] == state.key]
        parts = [
            f"{printable(row['choice'], 80)} in {row['seeds']:,} ({_interval(row)})"
            for row in choices.head(_MOST_CHOICES).to_dict("records")
        ]
        if others := choices["seeds"][_MOST_CHOICES:].sum():
            parts.append(f"others in {others:,}")
        caption = f"What {counted(len(state.plays), 'seed')} chose: {'; '.join(parts)}."
        rows = [
            {
                "Theory": THEORIES[row["theory"]].capitalize(),
                "Predicts": row["predicts"],
                "Seeds that did": f"{row['seeds']:,} of {row['of']:,}",
                "95% interval": _interval(row),
                "By chance, here": percent_text(row["chance"]),
            }
            for row in fit.states[fit.states["key"] == state.key].to_dict("records")
        ]
        title = "What each predicts" if subject.one_state else printable(state.game.title, 80)
        yield Table(title, caption, rows, labels=2)


def _interval(row: dict[Any, Any]) -> str:
    return f"{percent_text(row['low'])} to {percent_text(row['high'])}"
