"""The parts of a page, and how they become one self-contained HTML file.

All text is escaped, so a title, caption or cell may hold whatever a user typed.
"""

import io
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import jinja2
import matplotlib
from markupsafe import Markup
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

import gametools
from gametools.analysis.findings.topics import Finding as Finding
from gametools.files import atomic_write

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("gametools.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
_SVG_SETTINGS = threading.Lock()  # Matplotlib's are global.


class Tile(NamedTuple):
    """A headline number."""

    value: str
    label: str


@dataclass(frozen=True)
class Chart:
    """A matplotlib figure, under a title and above a caption. `write_page` has an example."""

    title: str
    caption: str
    figure: Figure
    template: ClassVar[str] = "chart.html"


@dataclass(frozen=True)
class Table:
    """A table, under a title and above a caption. `write_page` has an example.

    Attributes:
        rows: Each maps the headings to its entries.
        labels: How many of the first columns hold names, which are set to the left.
    """

    title: str
    caption: str
    rows: Sequence[Mapping[str, object]]
    labels: int = 1
    template: ClassVar[str] = "table.html"


@dataclass(frozen=True)
class Note:
    """A paragraph that stands out."""

    text: str
    template: ClassVar[str] = "note.html"


@dataclass(frozen=True)
class Widget:
    """An interactive part: a template, and the plain data that it and its script read."""

    template: str
    data: Mapping[str, Any]


Block = Chart | Table | Note | Widget


class Section(NamedTuple):
    """A titled part of a page, which holds charts, tables and notes."""

    title: str
    introduction: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """All that is on a page. `write_page` has an example.

    Attributes:
        kind: What stands above the title, such as "Report".
        findings: The sentences that open the page.
        tiles: The headline numbers.
        terms: Words with their meanings, which stand beside the findings.
        headings: What stands above a section's findings, if not its title.
    """

    kind: str
    title: str
    subtitle: str
    findings: Sequence[Finding]
    sections: Sequence[Section]
    tiles: Sequence[Tile] = ()
    terms: Mapping[str, str] = field(default_factory=dict)
    headings: Mapping[str, str] = field(default_factory=dict)


def write_page(page: Page, path: str | PathLike[str]) -> Path:
    """Write a page as one HTML file, atomically.

    Args:
        page: What is on it. Sections with no blocks are left out.
        path: The file. One that exists is replaced.

    Returns:
        Its path.

    Example:
        >>> from gametools.report.figures.rows import seed_dots
        >>> from gametools.report.layout import Chart, Page, Section, Table, write_page
        >>> chart = Chart("Scores", "Each dot is a seed.", seed_dots({"Mine": [1, 3]}, "Return"))
        >>> table = Table("Means", "", [{"Learner": "Mine", "Return": 2}])
        >>> page = Page("Notes", "My learner", "", [], [Section("Results", "", [chart, table])])
        >>> write_page(page, "notes.html").name
        'notes.html'
    """
    html = _TEMPLATES.get_template("page.html").render(
        page=page,
        sections=[section for section in page.sections if section.blocks],
        version=gametools.__version__,
        svg=_svg,
        asset=_asset,
    )
    with atomic_write(path := Path(path)) as file:
        file.write(html.encode(errors="backslashreplace"))
    return path


def _asset(name: str) -> Markup:
    return Markup((Path(__file__).parent / "static" / name).read_text("utf-8"))


def _svg(figure: Figure) -> Markup:
    """A figure as inline SVG. Its text stays text, so the browser's fonts supply any letter."""
    text = io.StringIO()
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "gametools", "text.usetex": False}
    with _SVG_SETTINGS, matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        with _see_through(figure):  # `savefig` would draw it twice.
            FigureCanvasSVG(figure).print_svg(text, metadata=metadata)  # type: ignore[no-untyped-call]
    return Markup("<svg" + text.getvalue().partition("<svg")[2])


@contextmanager
def _see_through(figure: Figure) -> Iterator[None]:
    """Hide a figure's backgrounds, and then put back all that drawing it as SVG changes."""
    with ExitStack() as undo:
        undo.callback(figure.set_dpi, figure.dpi)
        undo.callback(figure.set_canvas, figure.canvas)
        for patch in figure.patch, *(axes.patch for axes in figure.axes):
            undo.callback(patch.set_visible, patch.get_visible())
            patch.set_visible(False)
        yield
