"""Text and tables in Markdown and LaTeX, escaped so that users' names stay text."""

import re
import unicodedata

from gametools.text.tables import TextTable
from gametools.text.words import one_line

# pdfLaTeX stops at a Greek letter in text, and learners are often named with one.
_GREEK = {
    unicodedata.lookup(f"greek {'small' if name.islower() else 'capital'} letter {name}"): name
    for name in (
        *("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa"),
        *("mu", "nu", "xi", "pi", "rho", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega"),
        *("Gamma", "Delta", "Theta", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega"),
    )
} | {"λ": "lambda", "Λ": "Lambda"}  # Unicode spells these without the b.
_SYMBOLS = _GREEK | {"∞": "infty", "≤": "leq", "≥": "geq", "≈": "approx"}
SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    # After the end of a row, a bare bracket or star would be read as part of that command.
    | {letter: f"{{{letter}}}" for letter in "[]*`"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {symbol: f"$\\{name}$" for symbol, name in _SYMBOLS.items()}
)
# An underscore inside a word, or a bracket that closes no link, means nothing in Markdown.
_MARKDOWN = re.compile(r"[\\`*<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(\[:]")


def markdown_table(table: TextTable) -> str:
    """The caption, and then the table."""
    headings, *rows = (f"| {' | '.join(map(markdown_text, row))} |" for row in table.texts)
    rule = "| --- " * len(table.rows[0]) + "|"
    return "\n".join([markdown_text(table.caption), "", headings, rule, *rows])


def markdown_text(text: str) -> str:
    """One line of Markdown that shows `text` as it is."""
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def latex_table(table: TextTable) -> str:
    """A float that needs the booktabs and graphicx packages. It shrinks to fit the page."""
    headings, *rows = (" & ".join(map(latex_text, row)) + r" \\" for row in table.texts)
    columns = "l" + "r" * (len(table.rows[0]) - 1)
    lines = [r"\begin{table}", r"\centering\small", rf"\caption{{{latex_text(table.caption)}}}"]
    lines += [SHRINK_TO_FIT, rf"\begin{{tabular}}{{{columns}}}"]
    lines += [r"\toprule", headings, r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}}", r"\end{table}"])


def latex_text(text: str) -> str:
    """One line of LaTeX that shows `text` as it is."""
    return re.sub(
        r"(?<![\w-])-(?=\d|\$\\infty)", r"\\textminus{}", one_line(text).translate(_LATEX)
    )
