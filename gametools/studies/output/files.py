"""A comparison as CSV, Markdown, LaTeX and plain text. Users' names stay text in all of them."""

from dataclasses import replace
from pathlib import Path

from gametools.files import write_text
from gametools.formats.csv.formula_guard import csv_text
from gametools.studies.contests import StudyResults
from gametools.studies.output.prose import contest_text, method
from gametools.studies.output.rows import TABLES, rows_of
from gametools.text.markup import latex_table, markdown_table, markdown_text
from gametools.text.tables import TextPart, TextTable
from gametools.text.words import one_line, printable


def write_documents(comparison: StudyResults, folder: Path) -> None:
    for name in TABLES:
        rows = rows_of(comparison, name)
        columns = dict.fromkeys(["scenario", "learner", *(key for row in rows for key in row)])
        cells = (["" if row.get(key) is None else row[key] for key in columns] for row in rows)
        write_text(folder / f"{name}.csv", csv_text([columns]) + csv_text(cells))
    write_text(folder / "tables.md", as_markdown(comparison))
    write_text(folder / "tables.tex", as_latex(comparison))


def as_markdown(comparison: StudyResults) -> str:
    parts = [markdown_text(method(comparison))]
    for title, sentences, tables in map(contest_text, comparison.contests):
        parts += [f"## {markdown_text(title)}", *map(markdown_text, sentences)]
        parts += map(markdown_table, tables)
    return "\n\n".join(parts) + "\n"


def as_latex(comparison: StudyResults) -> str:
    """Floats to `\\input` in a document that uses the booktabs and graphicx packages."""
    parts = [f"% Needs \\usepackage{{booktabs,graphicx}}.\n% {method(comparison)}"]
    for title, sentences, tables in map(contest_text, comparison.contests):
        parts += ["\n".join(f"% {one_line(text)}" for text in (title, *sentences))]
        parts += [
            latex_table(replace(table, caption=f"{title}. {table.caption}")) for table in tables
        ]
        parts += [r"\clearpage"]  # LaTeX can hold only so many floats at once.
    return "\n\n".join(parts[:-1]) + "\n"


def as_parts(comparison: StudyResults) -> list[TextPart]:
    """The comparison as paragraphs and tables, for a terminal or a notebook."""
    parts: list[TextPart] = [method(comparison)]
    for title, sentences, tables in map(contest_text, comparison.contests):
        parts += [TextTable.of([[one_line(title)]]), *map(one_line, sentences)]
        for table in tables:
            texts = [[printable(text, 72) for text in row] for row in table.texts]
            parts.append(TextTable.of(texts, caption=table.caption))
    return parts
