"""Runs that are compiled around a plain Python part, and call back to it."""

import signal
from functools import partial

import numpy as np
import pytest
from plain_parts import Bridge, Optimist, TriedBridge
from same_runs import assert_same_run

import gametools as gt
from gametools.jit import native
from gametools.jit.callbacks import CallbackError, Callbacks
from gametools.simulation import engine


class Tally:
    """A plain recorder."""

    def __init__(self, setup):
        self.rows = []

    def before(self, seen, team, step):
        self.rows.append([step.state, step.joint, step.cell, step.next_state, step.ended])

    def after(self, seen, team, step):
        self.rows[-1] += [*step.actions, *step.rewards, team.joint_q.value(seen, step, 0)]

    def checkpoint(self, seen, team, number):
        pass

    def records(self, seen, team, states):
        return {"tally": np.array(self.rows)}


def everything_plain(scenario=TriedBridge, learner=Optimist, **options):
    """One line-up has every kind of stand-in, so that one compile serves all these tests."""
    team = [learner, "independent-q"]
    return gt.simulate(scenario, team, episodes=200, recorders=[Tally], **options)


@pytest.fixture
def compiles(monkeypatch):
    """The first steps are plain, and the rest compiled. It lists what each run was compiled as."""
    found, specialise = [], engine.specialise
    monkeypatch.setattr(engine, "worth_compiling", lambda job, work, parts: parts.seen.steps[0] > 0)
    monkeypatch.setattr(engine, "specialise", lambda *a: found.append(specialise(*a)) or found[-1])
    return found


def test_a_run_that_turns_compiled_has_the_bits_of_a_plain_one(compiles, monkeypatch):
    compiled = everything_plain()
    assert len(compiles) == 1 and compiles[0] is not engine.train
    monkeypatch.setenv("GAMETOOLS_PLAIN", "1")
    assert_same_run(compiled, everything_plain())


class Rash(Optimist):
    def act(self, view, rng):
        return 7 if view.progress > 0.9 else super().act(view, rng)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([TriedBridge(fault=lambda: [][0])], r"At step 300, .*line \d+\) raised IndexError"),
        ([TriedBridge(fault=lambda: (0, [1, np.nan], False))], "At step 300, .* finite one"),
        ([TriedBridge(fault=lambda: ([], [1, 1], False))], "At step 300, .* not hashable"),
        ([TriedBridge, Rash], "Rash.act .* chose 7 for player 0"),
    ],
)
def test_a_fault_reads_as_it_does_in_a_plain_run(compiles, monkeypatch, parts, message):
    with pytest.raises(gt.InputError, match=message) as compiled:
        everything_plain(*parts)
    assert len(compiles) == 1
    monkeypatch.setenv("GAMETOOLS_PLAIN", "1")
    with pytest.raises(gt.InputError) as plain:
        everything_plain(*parts)
    assert str(compiled.value) == str(plain.value)
    assert type(compiled.value.__cause__) is type(plain.value.__cause__)


def test_ctrl_c_stops_a_compiled_run(compiles):
    with pytest.raises(KeyboardInterrupt):
        everything_plain(TriedBridge(fault=lambda: signal.raise_signal(signal.SIGINT)))
    assert len(compiles) == 1


def call_for_ever(callback):
    while True:
        callback.call()


@pytest.mark.filterwarnings("error")
def test_a_signal_is_never_lost_wherever_it_strikes():
    def ring(*_):
        raise TimeoutError

    previous = signal.signal(signal.SIGVTALRM, ring)
    try:
        for attempt in range(60):
            callbacks, calls = Callbacks(), []

            def work(calls=calls, delay=1e-4 * (1 + attempt % 7)):
                if not calls:
                    calls.append(signal.setitimer(signal.ITIMER_VIRTUAL, delay))

            with pytest.raises(CallbackError):
                native(call_for_ever)(callbacks.of(work))
            with pytest.raises(TimeoutError):
                callbacks.reraise()
    finally:
        signal.signal(signal.SIGVTALRM, previous)


def test_a_small_run_does_not_compile_the_loop_and_a_long_one_would(plain, monkeypatch):
    class Own:  # A type of its own, so that its allowance is whole.
        def start(self, spec):
            return self

        def act(self, seen, state, actions, rng):
            actions[:] = 0

        def update(self, seen, step, rng):
            pass

        def policy(self, seen, state, out):
            out[:, 0] = 1

    monkeypatch.setattr(engine, "specialise", lambda *arguments: 1 / 0)
    assert gt.simulate(Bridge, Own, steps=300).steps == 300
    with pytest.raises(ZeroDivisionError):
        gt.simulate(Bridge, Own, episodes=5_000)  # They turn out to last 20 steps each.


class Keeper(Tally):
    """It keeps the arrays that it is handed, and writes on some."""

    def before(self, seen, team, step):
        step.rewards[:] = 99

    def after(self, seen, team, step):
        self.rows.append(step.rewards)


def test_a_recorder_may_keep_or_change_the_arrays_of_a_step(compiles, monkeypatch):
    run = partial(gt.simulate, TriedBridge, [Optimist, "independent-q"], episodes=200)
    compiled = run(recorders=[Keeper])
    assert compiled.records["tally"].sum(axis=0) == pytest.approx(compiled.episodes.returns.sum(0))
    monkeypatch.setenv("GAMETOOLS_PLAIN", "1")
    assert_same_run(compiled, run(recorders=[Keeper]))


def test_a_team_may_keep_the_actions_that_it_wrote(plain):
    class Alternating:
        last = np.zeros(2, int)

        def start(self, spec):
            return self

        def act(self, seen, state, actions, rng):
            actions[:] = 1 - self.last
            self.last = actions

        def update(self, seen, step, rng):
            pass

        def policy(self, seen, state, out):
            out[:, 0] = 1

    run = gt.simulate(Bridge, Alternating, steps=4, recorders=[Tally])
    assert run.records["tally"][:, 5].tolist() == [1, 0, 1, 0]
