import os
import sys
import threading
from functools import partial
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from same_runs import python

from gametools import Game, compare, intervals, simulate
from gametools.jit import compiled
from gametools.jit.compile_time import worth_compiling
from gametools.jit.fingerprints import fingerprint, is_users
from gametools.simulation.catalogue import built_in
from gametools.text import numbers

SOURCE = """
RATE = 0.5
def helper(x):
    class Inner:
        size: int = 4
    return [x * RATE for _ in range(2)]
def unused():
    return 1
class Learner:
    limit: int = 3
    def start(self, spec, scale=2):
        return helper(spec) + self.more
    @property
    def more(self):
        return 7
"""


def learner_from(source):
    scope = {"__name__": "a_notebook"}
    exec(source, scope)
    return scope["Learner"]()


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("0.5", "0.6", True),
        ("x * RATE", "x + RATE", True),
        ("int = 3", "int = 4", True),
        ("int = 4", "int = 5", True),
        ("scale=2", "scale=1", True),
        ("return 7", "return 8", True),
        ("return 1", "return 2", False),
        ("def helper", "# A comment.\n\ndef helper", False),
        ("def helper", "\n" * 300 + "def helper", False),
    ],
)
def test_only_the_code_that_is_reached_counts(old, new, matters):
    edited = learner_from(SOURCE.replace(old, new))
    assert (fingerprint(edited) != fingerprint(learner_from(SOURCE))) == matters


def test_code_from_a_scope_with_no_name_counts_as_the_users():
    before, found = fingerprint(3), set()
    for source in SOURCE, SOURCE.replace("0.5", "0.6"), SOURCE.replace("int = 3", "int = 4"):
        exec(source, scope := {})
        found.add(fingerprint(compiled(scope["Learner"])()))
    assert len(found) == 3
    assert fingerprint(3) == before


USES = {
    "a dotted name": "import shop.prices\ndef pay(): return shop.prices.PRIZE",
    "a name by getattr": "from shop import prices\ndef pay(): return getattr(prices, 'PRIZE')",
    "a module as a default": "from shop import prices\ndef pay(of=prices): return of.PRIZE",
    "an import inside": "def pay():\n from shop.prices import PRIZE\n return PRIZE",
    "a dotted import inside": "def pay():\n import shop.prices\n return shop.prices.PRIZE",
    "an operator": "from shop.prices import Till\ndef pay(): return Till()[0]",
    "a library's decorator": "from shop.prices import held\ndef pay(): return held()",
    "a factory by name": "from gametools.simulation.user_files import Definition\n"
    "pay = Definition('shop.prices', 'Till')",
}
PRICES = """
import contextlib
PRIZE = {}
class Till:
    def __getitem__(self, _): return PRIZE
held = contextlib.contextmanager(lambda: (yield PRIZE))
held.__module__ = "contextlib"
"""


@pytest.mark.parametrize("package", [False, True])
@pytest.mark.parametrize("use", USES)
def test_every_way_to_a_constant_counts(use, package, tmp_path, monkeypatch):
    def with_prize(prize):
        (tmp_path / "shop" / "prices.py").write_text(PRICES.format(prize))
        try:
            exec(USES[use], scope := {"__name__": "a_notebook"})
            return fingerprint(scope["pay"])
        finally:
            for name in "shop", "shop.prices":
                sys.modules.pop(name, None)

    (tmp_path / "shop").mkdir()
    (tmp_path / "shop" / ("__init__.py" if package else "notes.txt")).touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    assert with_prize(1) == with_prize(1) != with_prize(2)


@pytest.mark.parametrize("folder", ["target", "modules/lib/site-packages"])
def test_an_installed_library_is_known_anywhere_and_by_what_was_installed(folder, tmp_path):
    def installed(attempt, contents):
        root = tmp_path / attempt / folder
        (about := root / "Some_Tools-1.0.dist-info").mkdir(parents=True)
        (about / "RECORD").write_text(f"tools.py,sha256={contents},9\n")
        for name in "tools", "beside":
            (root / f"{name}.py").write_text("__version__ = '1.0'\ndef pay(): return 1")
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(root)
            try:
                tools, _ = map(import_module, ["tools", "beside"])
                assert not is_users("tools") and is_users("beside") == (folder == "target")
                return fingerprint(tools), fingerprint(tools.pay)
            finally:
                del sys.modules["tools"], sys.modules["beside"]

    first, same, other = installed("a", "x"), installed("b", "x"), installed("c", "y")
    assert first == same and not set(first) & set(other)


class Slotted:
    __slots__ = ("value",)

    def __init__(self, value):
        self.value = value


class Locked:
    def __init__(self, value):
        self.value, self.lock = value, threading.Lock()


@pytest.mark.parametrize(
    "make",
    [
        lambda n: np.arange(2_000) == 1_000 + n,
        lambda n: np.ma.array([1e20, 1e20], mask=[0, n]),
        lambda n: np.ma.masked if n else 0.0,
        lambda n: Game(np.full((2, 2, 2), n)),
        lambda n: pd.DataFrame({"payoff": [0.5, n]}),
        lambda n: {"a": {n, "b"}},
        lambda n: [[1], [2]] if n else [[1, 2], []],
        lambda n: partial(max, n),
        lambda n: lambda: n,
        np.random.default_rng,
        Slotted,
        Locked,
    ],
)
def test_data_counts(make):
    assert fingerprint(make(0)) == fingerprint(make(0)) != fingerprint(make(1))


def test_use_changes_no_fingerprint(plain):
    for name, scenario in built_in("scenario").items():
        before = fingerprint(scenario)
        simulate(name, "independent-q", steps=2, diagnostics=False)
        assert fingerprint(scenario) == before, name


def test_solving_and_printing_change_no_fingerprint(monkeypatch):
    """Else a notebook's second study would redo the first one's runs."""
    before = fingerprint(compare)
    worth_compiling("vertex enumeration", 1, object())
    numbers._ROUNDING.clear_flags()
    assert fingerprint(compare) == before
    numbers._ROUNDING.divide(1, 3)
    assert fingerprint(compare) == before
    monkeypatch.setattr(intervals, "RESAMPLES", 1)
    assert fingerprint(compare) != before


EVERYTHING = """
from gametools.simulation.catalogue import built_in
from gametools.jit.fingerprints import fingerprint
from gametools.studies.compare import compare
print(fingerprint(compare, dict(built_in("learner")), dict(built_in("scenario"))))
"""


def test_another_process_agrees(capsys):
    import_module("gametools.analysis.selection.basins")  # Which the other has no need of.
    exec(EVERYTHING, {})
    other = python(EVERYTHING, env=os.environ | {"PYTHONHASHSEED": "1"})
    assert other.stdout == capsys.readouterr().out
