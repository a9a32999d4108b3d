"""Hearing what chosen functions take from outside the process.

Python's audit hook tells of each file that is opened, and the stack tells by whom. Python has no
event for a look at a file's status or at a variable, nor always for a new thread, so those calls
are wrapped to raise one.
"""

import os
import re
import sys
import threading
from collections.abc import Callable
from functools import cache, update_wrapper
from pathlib import Path
from types import CodeType, FrameType
from typing import Any
from weakref import WeakKeyDictionary

from gametools.simulation import outside
from gametools.simulation.outside import VARIABLES, Stamp

_STATUS, _VARIABLE, _THREAD = "gametools.status", "gametools.variable", "gametools.thread"
_LISTINGS = "os.listdir", "os.scandir"
_WRITES = "os.mkdir", "os.rename"
_EVENTS = {
    "open",
    "sqlite3.connect",
    "os.putenv",
    *_LISTINGS,
    *_WRITES,
    _STATUS,
    _VARIABLE,
    _THREAD,
}
# Modules that look outside for ends of their own, though a user's code may have called them.
_TOOLS = (
    *("importlib._bootstrap", "_frozen_importlib", "importlib.metadata", "numba", "gametools.jit"),
    *("inspect", "traceback", "warnings", "_py_warnings", outside.__name__),
)
_BYTECODE = re.compile(r"__pycache__[/\\]([^/\\.]+)\.[^/\\]+\.pyc$")


class Uses:
    """What one function has read, written and listed."""

    def __init__(self) -> None:
        self.read: dict[str, Stamp] = {}
        self.written: set[str] = set()
        self.listed: set[Path] = set()


heard: dict[CodeType, Uses] = {}
_starters: WeakKeyDictionary[threading.Thread, list[Uses]] = WeakKeyDictionary()


def listen_to(code: CodeType) -> Uses:
    """The record of a function, which grows from now on."""
    _start()
    return heard.setdefault(code, Uses())


class _Announced:
    """A function of a path, which tells of each call. Like a built-in, it never binds to `self`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        update_wrapper(self, function)

    def __call__(self, path: Any, *arguments: Any, **options: Any) -> Any:
        sys.audit(_STATUS, path)
        return self.function(path, *arguments, **options)


@cache
def _start() -> None:
    sys.addaudithook(_hear)  # It cannot be taken away again.
    for function in (os.stat, os.lstat, os.access):
        setattr(os, function.__name__, announced := _Announced(function))
        for name, able in vars(os).items():  # Libraries look there before they pass an option.
            if name.startswith("supports_") and isinstance(able, set) and function in able:
                able.add(announced)
    kind: Any = type(os.environ)
    value_of, names_of = kind.__getitem__, kind.__iter__

    def announced_value(self: object, name: object) -> object:
        sys.audit(_VARIABLE, name)
        return value_of(self, name)

    def announced_names(self: object) -> object:
        sys.audit(_VARIABLE, "")
        return names_of(self)

    kind.__getitem__, kind.__iter__ = announced_value, announced_names
    start = threading.Thread.start

    def announced_start(self: threading.Thread) -> None:
        sys.audit(_THREAD, self)
        start(self)

    threading.Thread.start = announced_start  # type: ignore[method-assign]


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not (users := _callers(event)):
        return
    if event == _THREAD:
        _starters[arguments[0]] = users
        return
    subject = "." if arguments[0] is None else arguments[event == "os.rename"]
    if not isinstance(subject, str | bytes | os.PathLike):
        return
    name = os.fsdecode(subject)
    if event == "os.putenv":
        outside.will_be_set(name, os.fsdecode(arguments[1]))
        return
    if event == "sqlite3.connect":  # It opens its file in C, and may be given that as a URI.
        name = re.sub(r"^file:([^?]*).*", r"\1", name)
    if name.endswith(".pyc"):  # A module that is loaded by its path may never open its source.
        name = _BYTECODE.sub(r"\1.py", name)
    if event == _VARIABLE:
        name = VARIABLES + name
    elif name.startswith(VARIABLES):
        name = f"./{name}"
    # Code often finds its data from `__file__`, and is no data for that.
    if not outside.is_data(name) or (event == _STATUS and name.endswith(".py")):
        return
    writes = event in _WRITES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT))
    for own in users:
        if event in _LISTINGS:
            own.listed.add(Path(name))
        elif writes:
            own.written.add(Path(name).absolute().as_posix())
        elif name not in own.read:
            own.read[name] = outside.stamp_of(name)


def _callers(event: str) -> list[Uses]:
    """The records of the functions on the stack, unless a tool stands between them and here.

    A thread also works for the functions that started it.
    """
    users: list[Uses] = []
    frame: FrameType | None = sys._getframe()
    while frame := frame and frame.f_back:
        if own := heard.get(frame.f_code):
            users.append(own)
        elif not users and _is_tool(str(frame.f_globals.get("__name__")), event):
            return []
    return users + _starters.get(threading.current_thread(), []) if _starters else users


@cache
def _is_tool(module: str, event: str) -> bool:
    if module == "tempfile":  # A cluster gives each job its own TMPDIR.
        return event == _VARIABLE
    return any(f"{module}.".startswith(f"{tool}.") for tool in _TOOLS)
