import signal
from dataclasses import dataclass

import numpy as np
import pytest
from same_runs import assert_same_run, fill_disk_after, python
from stopping import Stop, stop_at

from gametools import InputError, simulate
from gametools.learners.tccla import NAMED
from gametools.simulation import resume


def stopped(path, *plan, at=20, **settings):
    with pytest.raises(Stop):
        simulate(*plan, checkpoint=path, progress=stop_at(at), **settings)


@pytest.mark.parametrize(
    ("scenario", "learner", "settings"),
    [
        ("expedition", "tccla", {"episodes": 60}),
        ("pursuit-small", "fictitious-play", {"steps": 60}),
        ("ball-wind", "action-prediction", {"steps": 200}),
        ("grid-game-2", "friend-q", {"steps": 60}),
        ("soccer", "wolf-phc,independent-q", {"steps": 60}),
        ("climbing", "correlated-q", {"steps": 60, "noise": 1}),
    ],
)
def test_a_run_stopped_twice_ends_with_the_same_bits(plain, tmp_path, scenario, learner, settings):
    path, seen = tmp_path / "saved", []
    stopped(path, scenario, learner, at=15, **settings)
    stopped(path, scenario, learner, at=40, **settings)
    resumed = simulate(scenario, learner, checkpoint=path, progress=seen.append, **settings)
    assert seen[0] >= 40
    assert_same_run(resumed, simulate(scenario, learner, **settings))


KILLED_IN_MID_WRITE = """
import os, signal, sys
import gametools as gt
from gametools.simulation import resume
from gametools.simulation.storage import npz

resume.SECONDS_BETWEEN_SAVES = resume._WORK_PER_SAVE = 0
write_array, done = npz.write_array, [0]

def write_then_die(file, array, **options):
    write_array(file, array, **options)
    if done[-1] >= 300 and array.nbytes > 100_000:
        os.kill(os.getpid(), signal.SIGKILL)

npz.write_array = write_then_die
gt.simulate("expedition", "tccla", seed=3, checkpoint=sys.argv[1], progress=done.append)
"""


def test_a_compiled_run_killed_in_mid_write_resumes_to_the_same_bits(tmp_path):
    unbroken, path, seen = simulate("expedition", "tccla", seed=3), tmp_path / "saved", []
    assert python(KILLED_IN_MID_WRITE, path).returncode == -signal.SIGKILL
    [draft] = tmp_path.glob(".saved.*.part")
    assert 0 < draft.stat().st_size < path.stat().st_size

    resumed = simulate("expedition", "tccla", seed=3, checkpoint=path, progress=seen.append)
    assert 250 <= seen[0] <= 350
    assert_same_run(resumed, unbroken)
    assert list(tmp_path.iterdir()) == [path]


def test_a_run_stopped_at_its_very_end_resumes(plain, tmp_path):
    stopped(tmp_path / "saved", "expedition", at=30, episodes=30)
    resumed = simulate("expedition", checkpoint=tmp_path / "saved", episodes=30)
    assert_same_run(resumed, simulate("expedition", episodes=30))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "the seed"),
        ({"alpha": 0.5}, "the learner's setting alpha"),
        ({"discount": 0.5}, "the scenario's setting discount"),
        ({"episodes": 41}, "the length of training"),
        ({"learner": "ipl"}, "the learner"),
        ({"diagnostics": False}, "the choice or code of the recorders"),
    ],
)
def test_a_checkpoint_of_another_run_is_refused_and_kept(plain, tmp_path, change, named):
    stopped(path := tmp_path / "saved", "expedition", episodes=40)
    before = path.read_bytes()
    with pytest.raises(InputError, match=f"{named} has changed"):
        simulate("expedition", checkpoint=path, **{"episodes": 40} | change)
    assert path.read_bytes() == before


def test_changed_code_is_noticed(plain, tmp_path):
    @dataclass(frozen=True)
    class Mine:
        def start(self, spec):
            return NAMED["tccla"].start(spec)

    stopped(tmp_path / "saved", "expedition", Mine(), episodes=40)
    Mine.start = lambda self, spec: NAMED["ipl"].start(spec)
    with pytest.raises(InputError, match="the learner's code or data has changed"):
        simulate("expedition", Mine(), checkpoint=tmp_path / "saved", episodes=40)


def test_other_files_are_left_alone(plain, tmp_path):
    np.savez(tmp_path / "table.npz", q=np.zeros(3))
    np.save(tmp_path / "table.npy", np.zeros(3))
    (tmp_path / "notes").write_text("mine")
    for name in ("table.npz", "table.npy", "notes", "."):
        with pytest.raises(InputError, match=r"not a checkpoint|damaged|is a folder"):
            simulate("expedition", checkpoint=tmp_path / name, episodes=5)
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_full_disk_keeps_the_last_checkpoint_and_the_run(plain, tmp_path, monkeypatch, caplog):
    stopped(path := tmp_path / "saved", "expedition", at=35, episodes=40)
    before = path.read_bytes()
    monkeypatch.setattr(resume, "SECONDS_BETWEEN_SAVES", 0)
    fill_disk_after(monkeypatch, 0)
    resumed = simulate("expedition", checkpoint=path, episodes=40)
    assert_same_run(resumed, simulate("expedition", episodes=40))
    assert "No space left" in caplog.text
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before


def test_a_learner_that_cannot_be_saved_says_so_once(plain, tmp_path, monkeypatch, caplog):
    class Opaque:
        def start(self, spec):
            self.numbers = (number for number in range(9))
            return self

        def act(self, seen, state, actions, rng):
            actions[:] = rng.integers(3, size=len(actions))

        def update(self, seen, step, rng):
            pass

        def policy(self, seen, state, out):
            out[:] = 1 / 3

    monkeypatch.setattr(resume, "SECONDS_BETWEEN_SAVES", 0)
    assert simulate("expedition", Opaque(), checkpoint=tmp_path / "saved", episodes=9).steps == 27
    assert caplog.text.count("plain Python parts hold a generator") == 1
    assert not any(tmp_path.iterdir())
