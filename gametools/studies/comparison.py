"""The results of a study, and their saved form."""

import json
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gametools.errors import InputError
from gametools.files import locked, remove_report, write_text
from gametools.studies.contests import Contest, Entrant, StudyResults
from gametools.studies.output.files import as_parts, write_documents
from gametools.studies.output.rows import rows_of
from gametools.studies.results import Result
from gametools.studies.scores import Score
from gametools.studies.tuning import Candidate
from gametools.text.strict_json import as_json
from gametools.text.tables import Printed, TextPart

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 2  # Format 1 has no fields for sweeps.
FILE = "comparison.json"


@dataclass(frozen=True, repr=False)
class Comparison(Printed, StudyResults):
    """The results of a study, as `compare` returns them. They print as tables.

    Example:
        >>> options = {"seeds": 2, "budget": 1, "settings": {"steps": 9}, "workers": 1}
        >>> study = gt.compare("stag-hunt", "ipl", **options)
        >>> study.table("runs")["seed"].tolist(), study.contests[0].scenario
        ([0, 1], 'stag-hunt')
    """

    def table(self, name: str = "summary") -> "pd.DataFrame":
        """A tidy table: "summary", "runs", "duels", "tuning", "diagnostics" or "phases"."""
        import pandas as pd

        return pd.DataFrame(rows_of(self, name))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the form that `load_comparison` reads, and the CSV, Markdown and LaTeX tables.

        A `report.html` there that gametools made of other results is removed.
        """
        text = json.dumps({"format": FORMAT} | _encode(self), default=_encode, allow_nan=False)
        with locked(folder := Path(folder)):
            if not is_comparison(folder) or (folder / FILE).read_bytes() != text.encode():
                remove_report(folder)
            write_text(folder / FILE, text)
            write_documents(self, folder)

    def printed(self) -> list[TextPart]:
        return as_parts(self)


def is_comparison(folder: Path) -> bool:
    return (folder / FILE).is_file()


def load_comparison(folder: str | PathLike[str]) -> Comparison:
    """Open the results of a finished study.

    Args:
        folder: The study's `out`, or where `Comparison.save` wrote it.

    Returns:
        The `Comparison`, with the summary of every scored run.

    Example:
        >>> options = {"seeds": 2, "budget": 1, "settings": {"steps": 9}, "workers": 1}
        >>> study = gt.compare("stag-hunt", "ipl", out="my-study", **options)
        >>> gt.load_comparison("my-study").seeds
        2
    """
    if not is_comparison(folder := Path(folder)):
        raise InputError(f"{folder} holds no finished study: it has no {FILE}.")
    try:
        data = json.loads((folder / FILE).read_bytes())
        if (found := data.pop("format")) <= FORMAT:
            return Comparison(**data | {"contests": list(map(_contest, data["contests"]))})
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder / FILE} is damaged: {error!r}") from None
    raise InputError(
        f"{folder} is in format {found}, and this gametools reads up to {FORMAT}. "
        "Upgrade gametools."
    )


def _encode(value: Any) -> Any:
    if isinstance(value, Result):
        return value.to_json()
    parts = {field.name: getattr(value, field.name) for field in fields(value)}
    return as_json(parts) if isinstance(value, Candidate) else parts  # Its scores may be infinite.


def _contest(data: dict[str, Any]) -> Contest:
    score = Score(**data["score"])

    def candidate(saved: dict[str, Any]) -> Candidate:
        scores = [score.worst if value is None else value for value in saved["scores"]]
        return replace(Candidate(**saved), scores=scores)

    def entrant(saved: dict[str, Any]) -> Entrant:
        tried, results = map(candidate, saved["candidates"]), saved["results"]
        read = list(map(Result.from_json, results))
        return replace(Entrant(**saved), candidates=list(tried), results=read)

    return replace(Contest(**data), score=score, entrants=list(map(entrant, data["entrants"])))
