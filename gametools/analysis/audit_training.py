"""How the gain from deviating changes in the course of training."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import pandas as pd

from gametools.analysis.audit import Audit, audit
from gametools.analysis.gains.words import with_margin
from gametools.errors import InputError
from gametools.text.numbers import rounded_text
from gametools.text.tables import Printed, TextPart, TextTable
from gametools.text.words import counted, printable
from gametools.user_errors import brief


@dataclass(frozen=True, eq=False, repr=False)
class TrainingAudit(Printed):
    """The `audits` by checkpoint, in order. Their values are measured on the same episodes."""

    audits: Mapping[Any, Audit]

    def to_pandas(self) -> pd.DataFrame:
        """A row for each `step` and `player`, with the columns of an audit's `gains`."""
        tables = {step: own.gains for step, own in self.audits.items()}
        return pd.concat(tables, names=["step"]).reset_index()

    def printed(self) -> list[TextPart]:
        first = next(iter(self.audits.values()))
        rows = [["Checkpoint", "Player", "Value", "Gain, at least", "The team's verdict"]]
        for row in self.to_pandas().itertuples():
            gain = "not sought" if pd.isna(row.gain) else rounded_text(row.lower)
            verdict = self.audits[row.step].exploitability.verdict
            value = with_margin(row.value, row.value_margin)
            rows.append([f"{row.step:,}", printable(row.player), value, gain, verdict])
        title = f"Audits of {counted(len(self.audits), 'checkpoint')} in {first.game_name}"
        return [title, TextTable.of(rows, labels=2)]


def audit_training(
    scenario: object, checkpoints: Mapping[Any, Any], seed: int = 0, **options: Any
) -> TrainingAudit:
    """Audit each checkpoint of a team, with the same seeds for their episodes.

    Args:
        scenario: As for `audit`.
        checkpoints: The team's policies, in any form, by the step of training.
        seed: The same seed gives the same audits.
        options: Those of `audit`. Each checkpoint has the whole `budget`. Unless `states` is given,
            none is examined.

    Returns:
        The `audits`, which `to_pandas()` lays out and `plot` draws as curves.

    Example:
        >>> found = gt.audit_training("stag-hunt", {0: "uniform", 500: lambda seen: "Stag"})
        >>> found.to_pandas()[["step", "value", "lower"]].to_numpy().tolist()
        [[0.0, 2.25, 0.25], [0.0, 2.25, 0.25], [500.0, 4.0, 0.0], [500.0, 4.0, 0.0]]
    """
    steps = [*checkpoints] if isinstance(checkpoints, Mapping) else []
    if not steps or not all(isinstance(step, Real) for step in steps):
        raise InputError(
            f"checkpoints must be a dict of policies by the step, not {brief(checkpoints)}."
        )
    options = {"states": 0} | options
    return TrainingAudit(
        {step: audit(scenario, checkpoints[step], seed, **options) for step in sorted(steps)}
    )
