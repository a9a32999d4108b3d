import os
import subprocess
import sys
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

from gametools.jit import (
    Familiar,
    compile_time,
    compiled,
    in_threads,
    kernel,
    native,
    short_loops,
    specialise,
    working_clock,
)
from gametools.jit.intrinsics import unsigned
from gametools.jit.marks import primitive
from gametools.jit.rare_calls import in_python


@compiled
class Doubler(NamedTuple):
    total: np.ndarray

    def apply(self, x):
        self.total[0] += x
        return twice(x)


@compiled
class Chain(NamedTuple):
    first: object
    second: object

    def apply(self, y):
        return self.second.apply(self.first.apply(y))


@compiled
class Negater(NamedTuple):
    def apply(self, x):
        return -x


class PlainDoubler:
    def apply(self, x):
        return 2 * x


@kernel
def twice(x):
    return 2 * x


@primitive(lambda builder, a, b: builder.xor(a, b))
def xor(a, b):
    return a ^ b


def use(part, x):
    return xor(part.apply(x), x)


@kernel
def add_one(counts):
    for index in range(len(counts)):
        counts[unsigned(index)] += 1


def long_tally(counts):
    add_one(counts)


@short_loops
def short_tally(counts):
    add_one(counts)


def allocate(count):
    return np.zeros(count).sum()


def test_nested_methods_give_the_same_answer_compiled_and_plain():
    doubler = Doubler(np.zeros(1))
    chain = Chain(doubler, Chain(doubler, doubler))
    assert specialise(use, chain, 3) is not use
    assert native(use)(chain, 3) == use(chain, 3) == 24 ^ 3
    assert doubler.total[0] == 2 * (3 + 6 + 12)


def test_a_class_with_no_fields_compiles():
    assert native(use)(Chain(Negater(), Doubler(np.zeros(1))), 3) == -6 ^ 3


def test_the_working_clock_stands_still_during_a_compile(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(compile_time, "time", SimpleNamespace(monotonic=lambda: now[0]))
    started = working_clock()
    with compile_time.compiling():
        now[0] += 30
    now[0] += 2
    assert working_clock() - started == pytest.approx(2)


def test_one_plain_part_keeps_the_function_plain():
    assert specialise(use, Chain(Doubler(np.zeros(1)), PlainDoubler()), 3) is use


def test_reference_counting_is_off():
    with pytest.raises(Exception, match=r"NRT required|Only accept returning of array passed"):
        native(allocate)(3)


@pytest.mark.parametrize(("tally", "vectorised"), [(long_tally, True), (short_tally, False)])
def test_only_long_loops_are_vectorised(tally, vectorised, tmp_path, monkeypatch):
    from gametools.jit import compiler

    if not vectorised:
        pytest.importorskip("numba", "0.61.0", "Older ones read their settings only once.")
    monkeypatch.setenv("GAMETOOLS_CACHE", str(tmp_path))  # Cached code cannot be inspected.
    counts = np.arange(100)
    native(tally)(counts)
    (code,) = compiler._dispatchers[-1].inspect_llvm().values()
    assert counts.tolist() == list(range(1, 101))
    assert ("vector.body" in code) == vectorised
    assert "gather" not in code  # Which is what a test for a negative index leads to.


def test_a_familiar_value_is_not_mistaken_for_another():
    familiar = Familiar(Doubler(np.zeros(1)))
    code = specialise(use, familiar.value, 3)
    assert code is specialise(use, Doubler(np.ones(1)), 3)
    del familiar
    assert specialise(use, Doubler(np.zeros(1, np.int64)), 3) is not code


def run_main(folder, cache):
    script = "import logging, main; logging.basicConfig(); "
    script += "logging.getLogger('gametools').setLevel('INFO'); main.native(main.f)(0.5); "
    script += "print(main.native(main.f)(1))"
    env = os.environ | {"GAMETOOLS_CACHE": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, env=env, capture_output=True, text=True
    )
    return done.stdout.strip(), done.stderr.count("Compiling")


def test_the_cache_is_reused_until_a_callee_in_another_file_changes(tmp_path):
    (tmp_path / "main.py").write_text(
        "from gametools.jit import native\nfrom other import g\ndef f(x): return g(x)"
    )
    callee = "from gametools.jit import kernel\n@kernel\ndef g(x): return x + {}"
    (tmp_path / "other.py").write_text(callee.format(1))
    assert run_main(tmp_path, tmp_path / "cache") == ("2", 1)
    assert run_main(tmp_path, tmp_path / "cache") == ("2", 0)
    (tmp_path / "other.py").write_text(callee.format(5))
    assert run_main(tmp_path, tmp_path / "cache") == ("6", 1)
    assert run_main(tmp_path, tmp_path / "main.py" / "cannot-exist") == ("6", 1)


def halve(vector):
    if vector[0] <= 0:
        raise KeyboardInterrupt if vector[0] == 0 else ValueError("below zero")
    vector /= 2


halve_in_python = in_python("halving", "halve")


@pytest.mark.parametrize("compile", [False, True])
def test_a_kernel_calls_python_and_passes_on_what_it_raises(compile, monkeypatch):
    monkeypatch.setitem(sys.modules, "halving", SimpleNamespace(halve=halve))
    call, vector = native(halve_in_python, when=compile), np.array([4.0, 6.0])
    call(vector)
    assert vector.tolist() == [2, 3]
    with pytest.raises(ValueError, match="below zero"):
        call(-vector)
    with pytest.raises(KeyboardInterrupt):
        call(0 * vector)


def test_threads_cover_the_batch_in_order():
    assert in_threads(lambda part: (part.start, part.stop), 5, 2) == [(0, 2), (2, 4), (4, 5)]


def test_threads_keep_the_order_over_many_parts(monkeypatch):
    monkeypatch.setenv("GAMETOOLS_THREADS", "2")
    assert in_threads(lambda part: part.start, 3000, 1) == list(range(3000))
