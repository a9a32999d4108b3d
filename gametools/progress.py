"""Telling how far a long job is: to the caller's own function, or by a bar on standard error."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any, TypeVar

from gametools.errors import InputError

T = TypeVar("T")
Show = Callable[[int], None]
_QUIET_SECONDS = 0.5  # A shorter job shows nothing.


def _own_function(progress: bool | Callable[[T], None] | None) -> Callable[[T], None] | None:
    """What to call for a user's `progress`, or None if they want the bar."""
    if callable(progress):
        return progress
    if progress is not None and not isinstance(progress, bool):
        raise InputError(f"progress must be True, False or a function, not {progress!r:.40}.")
    return None if progress else lambda done: None


@contextmanager
def reporting(progress: bool | Show | None, title: str, total: int | None) -> Iterator[Show]:
    """The function to tell how much is done. For True, it moves a bar that vanishes at the end.

    The bar is shown in a terminal, and in a notebook that has ipywidgets.
    """
    if own := _own_function(progress):
        yield own
        return
    due, bars = time.monotonic() + _QUIET_SECONDS, list[Any]()
    starting = threading.Lock()  # Threads may share the bar.

    def show(done: int) -> None:
        with starting:
            if not bars and time.monotonic() > due:
                bars.append(shown.enter_context(_bar(title, total)))
        for bar in bars:
            bar.update(bar.task_ids[0], completed=done)

    with ExitStack() as shown:
        yield show


@contextmanager
def reporting_stages(
    progress: bool | Callable[[Any], None] | None,
) -> Iterator[Callable[[Any], None]]:
    """Like `reporting`, with a bar for each stage. It is told `stage`, `done` and `total`."""
    if own := _own_function(progress):
        yield own
        return
    bars: dict[str, Show] = {}

    def show(now: Any) -> None:
        if now.stage not in bars:
            current.close()
            bars.clear()
            bars[now.stage] = current.enter_context(reporting(True, now.stage, now.total))
        bars[now.stage](now.done)

    with ExitStack() as current:
        yield show


def _bar(title: str, total: int | None) -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    console = Console(stderr=True)
    can_show = find_spec("ipywidgets") if console.is_jupyter else console.is_terminal
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    bar = Progress(*columns, console=console, transient=True, disable=not can_show)
    bar.add_task(title, total=total)
    return bar
