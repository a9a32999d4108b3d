"""Every result reads as sentences and tables, alike in a terminal and a notebook."""

import ast
import html
import importlib
import json
import pkgutil
import re
from pathlib import Path

import pytest

import gametools as gt
from gametools.text.tables import Printed, as_text, text_table

pytestmark = pytest.mark.usefixtures("plain")
HUNT = gt.Game(gt.classic("stag-hunt").payoffs, players=["<i>Ann", "Bo"], actions=[["S", "H"]] * 2)
MODEL = gt.repeated(gt.classic("prisoners-dilemma"))
GRIM = [[0, 1, 1, 1]] * 2


def run(seed=0):
    return gt.simulate("stag-hunt", "nash-q", seed=seed, episodes=2)


RESULTS = {
    "chooses (H, H), among 3": lambda: gt.select(HUNT, "risk-dominance"),
    "<i>Ann gains 2 by deviating": lambda: gt.regret(HUNT, ["S", "H"]),
    "gives payoffs 4, 4": lambda: gt.correlated(HUNT),
    "price of anarchy is 2": lambda: gt.prices(HUNT),
    "play ends in 2 sinks": lambda: gt.response_graph(HUNT),
    "Row keeps Defect": lambda: gt.iterated_dominance(gt.classic("prisoners-dilemma")),
    "Pure Nash 0% 0% 100% 2": lambda: gt.multiplicity(HUNT),
    "Most visited": lambda: gt.list_states(run()),
    "State Value Best actions 0 ": lambda: gt.best_response(MODEL, GRIM, 0),
    "Converged in": lambda: gt.value_iteration(gt.markov_game("expedition")),
    "Nash equilibria of 1 state": lambda: gt.nash(gt.StageGames.of(HUNT)),
    "Run of nash-q on stag-hunt": run,
    "Analysis of nash-q on stag-hunt, seed 0": lambda: gt.analyze(run()),
    "2 seeds": lambda: gt.analyze([run(0), run(1)]),
    "Audit of 2 players": lambda: gt.audit(MODEL, GRIM),
    "Player Value Gain": lambda: gt.exploitability(MODEL, GRIM),
}


@pytest.mark.parametrize("says", RESULTS)
def test_a_result_says_the_same_in_a_terminal_and_a_notebook(says):
    result = RESULTS[says]()
    markup = result._repr_html_()
    assert "<i>" not in markup
    for text in repr(result), html.unescape(re.sub("<[^>]+>", " ", markup)):
        assert says in " ".join(text.split())
        assert not re.search(r"\w=[(\[\w]|array\(|Fraction\(", text)


def test_no_dataclass_hides_its_sentences_behind_raw_fields():
    for module in pkgutil.walk_packages(gt.__path__, "gametools."):
        if module.name.split(".")[1] in ("analysis", "solvers", "studies"):
            importlib.import_module(module.name)
    kinds = Printed.__subclasses__()
    for kind in kinds:
        kinds += kind.__subclasses__()
        generated = getattr(kind.__repr__, "__wrapped__", None)
        assert generated is None, kind


def test_a_long_table_says_how_many_rows_it_leaves_out():
    lines = as_text(text_table(["n"], ([k] for k in range(1_005)), 3)).splitlines()
    assert lines == ["n", "0", "1", "2", "", "1,002 more rows are left out."]


def test_the_notebook_runs_and_each_result_has_its_own_html():
    notebook = json.loads((Path(__file__).parents[1] / "examples/tour.ipynb").read_text("utf-8"))
    names, shown = {}, []
    for cell in notebook["cells"]:
        if cell["cell_type"] != "code":
            continue
        code = ast.parse("".join(cell["source"]))
        last = code.body.pop() if isinstance(code.body[-1], ast.Expr) else None
        exec(compile(code, cell["id"], "exec"), names)
        if last:
            shown.append(eval(ast.unparse(last), names)._repr_html_())
    assert all('class="gametools' in markup for markup in shown)
    assert "<b>What does it play?</b>" in shown[-1]
