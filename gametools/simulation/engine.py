"""Choosing how the loop runs: compiled, plain, or compiled around its plain parts."""

import math
import time
from collections.abc import Callable

from gametools.errors import InputError
from gametools.games.spec import Spec
from gametools.jit import can_compile, specialise
from gametools.jit.callbacks import CallbackError, Callbacks
from gametools.jit.compile_time import worth_compiling, worth_starting
from gametools.jit.marks import users_classes
from gametools.simulation.callers import with_callers
from gametools.simulation.loop import Parts, train

Loop = Callable[[int, int], None]  # It takes `train`'s last step and last episode.

_FEW_CELLS = 64  # With more joint actions, even the first chunk may be slow as plain Python.
_SAMPLE_SECONDS = 0.05  # Enough to tell a run's pace.


class Engine:
    """A run with a plain part starts as plain Python, until it is seen to be worth a compile.

    So does a small run of our own parts, in a process that has not yet started Numba. The bits are
    the same either way, so it can change over between any two chunks.
    """

    def __init__(self, spec: Spec, stays_plain: bool) -> None:
        self.length, self.by_steps = spec.length, spec.unit == "steps"
        self.stays_plain = stays_plain
        self._code: Callable[..., None] = train
        self._counted_steps = 0  # Those that `worth_compiling` has been told of.
        self._is_small = math.prod(spec.shape) <= _FEW_CELLS
        self._first: tuple[int, float] | None = None  # The steps and the clock as it began.
        self._counted_seconds = 0.0
        self._compiled: tuple[Parts, Loop] | None = None

    def loop_for(self, parts: Parts) -> Loop:
        """The loop for the next chunk. `parts` must be of the same types at every call."""
        if self._compiled and self._compiled[0] is parts:
            return self._compiled[1]
        if self._code is train and (self.stays_plain or not self._is_due(parts)):
            return self._bound(train, parts, Callbacks())
        called = with_callers(parts, callbacks := Callbacks())
        if self._code is train:
            self._code = self._specialised(called, is_whole=can_compile(parts))
            if self._code is train:
                self.stays_plain = True
                return self.loop_for(parts)
        self._compiled = parts, self._bound(self._code, called, callbacks)
        return self._compiled[1]

    def _is_due(self, parts: Parts) -> bool:
        """Whether to compile now. Episodes to come are taken to be as long as those so far."""
        if (played := int(parts.seen.steps[0])) < self._counted_steps:
            return False
        if self.by_steps:
            coming = self.length - played
        else:
            finished = parts.log.finished()
            coming = (self.length - finished) * (played + 1) // (finished + 1)
        if can_compile(parts):
            return not self._is_small or bool(users_classes(parts)) or self._is_slow(played, coming)
        self._counted_steps = played + coming
        return worth_compiling("training", coming, parts)

    def _is_slow(self, played: int, coming: int) -> bool:
        """Count the seconds that the run is taking, and will take once its pace is known."""
        first_step, began = self._first = self._first or (played, time.thread_time())
        seconds = time.thread_time() - began
        if seconds > _SAMPLE_SECONDS and not self._counted_steps:
            seconds *= 1 + coming / max(played - first_step, 1)
            self._counted_steps = played
        more = max(seconds - self._counted_seconds, 0)
        self._counted_seconds += more
        return worth_starting("first training", more)

    def _specialised(self, parts: Parts, is_whole: bool) -> Callable[..., None]:
        try:
            return specialise(train, parts, 0, 0, 0, self.by_steps)
        except Exception as error:
            if not (theirs := sorted(cls.__name__ for cls in users_classes(parts))):
                raise
            if not is_whole:  # Their recorder may read a plain team's fields, say.
                return train
            raise InputError(
                f"The loop cannot be compiled with {', '.join(theirs)}. To run it as plain Python, "
                f"set GAMETOOLS_PLAIN=1. Numba says: {error}"
            ) from error

    def _bound(self, code: Callable[..., None], parts: Parts, callbacks: Callbacks) -> Loop:
        length, by_steps = self.length, self.by_steps

        def loop(last_step: int, last_episode: int) -> None:
            try:
                return code(parts, last_step, last_episode, length, by_steps)
            except CallbackError:
                pass
            callbacks.reraise()  # Outside the handler, so that ours is not its context.

        return loop
