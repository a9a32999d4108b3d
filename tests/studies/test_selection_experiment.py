"""The experiment on selection, with learners whose choices are known."""

import numpy as np
import pytest

from gametools.studies.papers.effort import Effort, PaperStudies
from gametools.studies.papers.experiments import selection


def test_learners_with_known_rules_get_their_known_rows(plain, monkeypatch, tmp_path):
    def final_plays(studies, games, steps):
        """TCCLA always takes a best equilibrium. Each of the others' seeds takes another one."""
        matched = np.array([np.diag(row) for row in np.eye(3)])
        best = [game.payoffs.sum(axis=0).diagonal().argmax() for game in games]
        for name in selection._learners():
            yield name, matched[[[k] * 3 if name == "tccla" else [0, 1, 2] for k in best]]

    monkeypatch.setattr(selection, "_final_plays", final_plays)
    result = selection.experiment(PaperStudies(Effort(2, 1, 1, 1), tmp_path))
    rows = {row.pop("Learner"): row for row in result.tables["All games"].records}
    assert rows["tccla"]["Best-paying"] == rows["tccla"]["Seeds agree"] == "100% [76%, 100%]"
    assert rows["ipl"] == rows["chance"] | {"Seeds agree": "0% [0%, 24%]"}
    leads = {claim.text: claim.estimate.value for claim in result.claims}
    assert leads["TCCLA ends alike on two seeds more often than chance"] == pytest.approx(2 / 3)
    assert leads["Prediction changes what is selected (action-prediction)"] == 0
