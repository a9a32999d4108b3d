"""A hash of objects and of the code they can reach, to tell whether saved work still stands.

Code is read as it was loaded, function by function. So a class in a notebook has a fingerprint,
and editing a comment, or another learner in the same file, changes nothing. A module of the user's
that is used by name counts whole. Other libraries' code counts by what was installed.
"""

import dis
import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cached_property
from importlib.util import find_spec
from itertools import pairwise
from numbers import Number
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, cast

import numpy as np

from gametools.jit import marks
from gametools.jit.installs import installed_contents, is_installed

_ATOMS = str, bytes, Number, np.generic, range, PurePath, type(None)
_CONSTANTS = *_ATOMS, tuple, frozenset, np.ndarray
_ANNOTATORS = "__annotate__", "__annotate_func__"  # From Python 3.14. They hold line numbers.


def fingerprint(*subjects: object) -> str:
    """Sixteen hexadecimal digits, the same in every process for the same data and code."""
    return fingerprint_and_modules(*subjects)[0]


def fingerprint_and_modules(*subjects: object) -> tuple[str, set[str]]:
    """The fingerprint, and the modules of the functions and classes that it has read."""
    digest, modules = hashlib.sha256(), set()
    for found, token in _walk(subjects, _parts):
        digest.update(token + b",")
        if isinstance(found, type | FunctionType):
            modules.add(marks.module_of(found))
    return digest.hexdigest()[:16], {name for name in modules if not _is_foreign(name)}


def users_code(subject: object) -> list[object]:
    """The user's own functions and classes that `subject` can reach."""
    code = (found for found in users_objects(subject) if isinstance(found, type | FunctionType))
    return [found for found in code if is_users(marks.module_of(found))]


def users_objects(subject: object) -> Iterator[Any]:
    """All that `subject` can reach through data, and through the user's own code."""

    def onward(found: object) -> Iterable[object]:
        is_code = isinstance(found, type | FunctionType)
        return () if is_code and not is_users(marks.module_of(cast(type, found))) else _parts(found)

    return (found for found, _ in _walk(subject, onward))


def is_users(module: str | None) -> bool:
    """Whether a module is neither ours, nor Python's, nor an installed library's."""
    if not module or (package := module.partition(".")[0]) == "gametools":
        return False
    if module == "__main__" or module not in sys.modules:
        return package not in sys.stdlib_module_names
    return _is_users_file(getattr(sys.modules[module], "__dict__", {}).get("__file__"))


def _is_users_file(file: str | None) -> bool:
    return bool(file and file.endswith(".py") and not is_installed(file))


def _walk(
    root: object, parts_of: Callable[[Any], Iterable[object]]
) -> Iterator[tuple[object, bytes]]:
    """Everything that `root` can reach, each with bytes that stand for it."""
    pending: list[Any] = [root]
    met: dict[int, tuple[int, object]] = {}  # Holding each object keeps its id from being reused.
    while pending:
        subject = pending.pop()
        if isinstance(subject, _ATOMS):
            yield subject, repr(subject).encode()
        elif isinstance(subject, np.ndarray) and subject.dtype != object:
            pending += [subject._mask] if hasattr(subject, "_mask") else []
            contents = np.asarray(subject).tobytes()
            yield subject, f"{subject.dtype}{subject.shape}".encode() + contents
        elif id(subject) in met:
            yield subject, f"@{met[id(subject)][0]}".encode()
        else:
            if not isinstance(subject, tuple | frozenset | CodeType):  # Python shares equal ones.
                met[id(subject)] = len(met), subject
            parts = list(parts_of(subject))
            yield subject, f"{type(subject).__name__}{len(parts)}".encode()
            pending += parts


def _parts(subject: Any) -> Iterable[object]:
    match subject:
        case np.ndarray():
            return subject.shape, *subject.flat
        case Mapping():
            return subject.items()
        case Set():
            return sorted(subject, key=repr)
        case tuple() | list():
            return type(subject), *subject
        case CodeType() if "__firstlineno__" in subject.co_names:
            return _class_body(subject)
        case CodeType():
            return subject.co_code, subject.co_consts, subject.co_names
        case ModuleType():
            return _module_contents(subject)
        case MethodType():
            return subject.__func__, subject.__self__
        case property():
            return subject.fget, subject.fset
        case cached_property():
            return [subject.func]
        case type() | FunctionType() if _is_foreign(marks.module_of(subject)):
            return _foreign_parts(subject)
        case type():
            return *subject.__bases__, *_members(subject)
        case FunctionType():
            return _reached_by(subject)
    if hasattr(type(subject), "tocoo"):  # SciPy's sparse arrays note things as they are used.
        return subject.shape, subject.tocoo().coords, subject.tocoo().data
    if hasattr(subject, "__wrapped__"):  # A static method, or a cached or compiled function.
        return [subject.__wrapped__]
    return type(subject), *_contents(subject)


def _class_body(code: CodeType) -> Iterator[object]:
    """Its instructions, less the one that notes its line, as they do from Python 3.13."""
    for step, following in pairwise(dis.get_instructions(code)):
        if following.argval != "__firstlineno__":
            yield step.opname, step.argval


def _module_contents(module: ModuleType) -> Iterator[object]:
    """Submodules are left out, since they come and go with imports elsewhere."""
    if not _is_watched(module.__name__):
        yield module.__name__, *_release(module.__name__)
        return
    for name, value in sorted(vars(module).items()):
        if not name.startswith("__") and not isinstance(value, ModuleType):
            yield name, value


def _foreign_parts(subject: type | FunctionType) -> Iterator[object]:
    yield subject.__module__, subject.__qualname__, *_release(str(subject.__module__))
    if isinstance(subject, FunctionType):  # A library's decorator may hold the user's function.
        yield from (held for held in _closure(subject) if isinstance(held, FunctionType))


def _release(module: str) -> tuple[object, ...]:
    """What tells one state of another library from the next."""
    if (package := module.partition(".")[0]) == "gametools" or package in sys.stdlib_module_names:
        return ()
    top, own = (getattr(sys.modules.get(name), "__dict__", {}) for name in (package, module))
    return top.get("__version__"), installed_contents(
        top.get("__file__") or own.get("__file__") or ""
    )


def _members(cls: type) -> Iterator[object]:
    for name, member in sorted(vars(cls).items()):
        is_method = isinstance(member, FunctionType) and name not in _ANNOTATORS
        if is_method or not name.startswith(("__", "_abc_")):
            yield name, member


def _contents(subject: Any) -> Iterable[object]:
    """The settings of our own dataclass, or else what a copy is made from.

    Cached answers are left out, but for the user's own, which may have come from a file.
    """
    if is_dataclass(subject) and not _is_watched(marks.module_of(type(subject))):
        return [getattr(subject, field.name) for field in fields(subject) if field.init]
    try:
        recipe = subject.__reduce_ex__(4)
    except Exception:  # A lock, say, or an object that refuses to be pickled.
        recipe = (getattr(subject, "__dict__", None),)

    def is_cached(name: object) -> bool:
        member = getattr(type(subject), str(name), None)
        return isinstance(member, cached_property) and not is_users(member.func.__module__)

    def stable(part: object) -> object:
        if isinstance(part, dict):
            return {name: value for name, value in part.items() if not is_cached(name)}
        return list(part) if isinstance(part, Iterator) else part

    return [recipe] if isinstance(recipe, str) else map(stable, recipe)


def _reached_by(function: FunctionType) -> Iterator[object]:
    yield function.__code__, function.__defaults__, function.__kwdefaults__
    codes, watched = list(_nested(function.__code__)), _is_watched(marks.module_of(function))
    names, scope = [name for code in codes for name in code.co_names], function.__globals__
    used = names
    if "__path__" in scope:  # A package gains a name whenever one of its modules is imported.
        steps = (step for code in codes for step in dis.get_instructions(code))
        used = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    found = [scope[name] for name in used if name in scope] + _closure(function)
    if watched:
        found += [module for code in codes for module in _imported_by(code, scope)]
    opened: set[ModuleType] = set()
    for value in found:  # It grows as it is read, which follows `package.module.NAME`.
        if isinstance(value, ModuleType) and value not in opened and _may_hold_code(value):
            opened.add(value)
            found += [vars(value)[name] for name in names if name in vars(value)]
    if watched:
        yield from found
    else:  # Our other objects are registries and counters, which change as a process runs.
        yield from (value for value in found if callable(value) or isinstance(value, _CONSTANTS))


def _closure(function: FunctionType) -> list[Any]:
    held = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The variable has no value yet.
            held.append(cell.cell_contents)
    return held


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _imported_by(code: CodeType, scope: dict[str, Any]) -> Iterator[ModuleType]:
    """The user's modules that the code imports as it runs. They are imported now."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, wanted, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(Exception):  # The code itself will meet that error, if it gets there.
                top = step.argval.partition(".")[0]
                spec = None if level.argval else find_spec(top)
                if spec is None or spec.origin is None or _is_users_file(spec.origin):
                    yield __import__(step.argval, scope, None, wanted.argval, level.argval)


def _may_hold_code(module: ModuleType) -> bool:
    """Whether it is not foreign, or is a folder with no `__init__.py`, which may be anyone's."""
    bare_folder = "__path__" in vars(module) and not vars(module).get("__file__")
    return bare_folder or not _is_foreign(module.__name__)


def _is_watched(module: str | None) -> bool:
    """Whether the module is the user's, or of an installed package that has compiled code."""
    return is_users(module) or str(module).partition(".")[0] in marks.other_packages


def _is_foreign(module: str | None) -> bool:
    """Whether the module is another library's, or the compiler's, which changes no bits."""
    ours = str(module).startswith("gametools.") and not str(module).startswith("gametools.jit")
    return not (ours or _is_watched(module))
