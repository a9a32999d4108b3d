import gc
import math
import signal

import pytest

from gametools.jit.compile_time import PlainAllowance, worth_compiling

# Numba and the imports leave many lasting objects, which each full collection would search.
gc.set_threshold(50_000)


@pytest.fixture
def plain(monkeypatch):
    """Run kernels and the training loop as plain Python, so that the test compiles nothing."""
    monkeypatch.setenv("GAMETOOLS_PLAIN", "1")


@pytest.fixture(scope="session", autouse=True)
def _ctrl_c_works():
    """A shell starts background jobs with Ctrl-C ignored, and their children inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _no_plain_start():
    """Whether a test's run is compiled must not depend on the tests that came before it."""
    worth_compiling("first training", math.inf)


@pytest.fixture
def always_compiled(monkeypatch):
    """Compile every kernel, however small its job."""
    monkeypatch.setattr(PlainAllowance, "covers", lambda allowance, work: False)


@pytest.fixture
def stopped_clock(monkeypatch):
    """Only a budget of zero runs out, however slow the machine."""
    monkeypatch.setattr("gametools.solvers.nash.budget.working_clock", lambda: 0.0)
