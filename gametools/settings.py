"""Settings of learners and scenarios: frozen dataclasses whose fields carry their own limits."""

import ast
import math
import pkgutil
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import Field, dataclass, field, fields, is_dataclass, replace
from decimal import Decimal
from importlib import import_module
from numbers import Integral, Real
from typing import Any, TypeVar

from gametools.errors import InputError, look_up, unknown

T = TypeVar("T")

UNLIMITED = -math.inf, math.inf
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def setting(
    default: T,
    help: str,
    *,
    within: tuple[float, float] = UNLIMITED,
    choices: Sequence[str] = (),
    tune: Sequence[T] = (),
) -> T:
    """Declare a setting of a learner or a scenario: use this as a dataclass field's default.

    Args:
        default: The setting's value unless it is changed. A value given as text, as on the command
            line, is read as this type.
        help: What `gametools list NAME` says of it.
        within: The least and the largest value that a number may have.
        choices: The values that text may have. By default, any. For a number, the words that may
            stand in its place.
        tune: The values that a study tries when it tunes the learner.

    Returns:
        A dataclass field.

    Example:
        >>> from dataclasses import dataclass
        >>> from gametools.settings import setting
        >>> @dataclass
        ... class Options:
        ...     rate: float = setting(0.1, "Learning rate", within=(0, 1), tune=(0.03, 0.1, 0.3))
        >>> Options()
        Options(rate=0.1)
    """
    notes = {"help": help, "within": within, "choices": tuple(choices), "tune": tuple(tune)}
    return field(default=default, metadata=notes)


@dataclass(frozen=True)
class Settings:
    """A base for dataclasses whose fields are checked as `setting` describes."""

    def __post_init__(self) -> None:
        for entry in fields(self):
            object.__setattr__(self, entry.name, _checked(entry, getattr(self, entry.name)))


def settings_of(subject: object) -> dict[str, Any]:
    """The settings of a learner or scenario. One that is no dataclass has none."""
    return {name: getattr(subject, name) for name in setting_fields(subject)}


def setting_fields(subject: object) -> dict[str, Field[Any]]:
    """The dataclass field of each setting. Its metadata holds what `setting` was given."""
    return {f.name: f for f in fields(subject) if f.init} if is_dataclass(subject) else {}


def configure(subject: Any, changes: Mapping[str, object]) -> Any:
    """A copy of a learner or scenario with some settings changed."""
    known = setting_fields(subject)
    checked = {
        name: _checked(look_up("setting", name, known), value) for name, value in changes.items()
    }
    return replace(subject, **checked) if checked else subject


def named_in(package: str) -> dict[str, Any]:
    """The built-in learners or scenarios: what the modules of a package list in their `NAMED`.

    It looks at the package's own files and sub-packages, and no deeper.
    """
    modules = pkgutil.iter_modules(import_module(package).__path__)
    found = [getattr(import_module(f"{package}.{m.name}"), "NAMED", {}) for m in modules]
    return dict(sorted((entry for named in found for entry in named.items()), key=lambda e: e[0]))


def as_number(name: str, value: Any, kind: type, within: tuple[float, float] = UNLIMITED) -> Any:
    """A finite int or float, as `kind` says, from a number or its text. Limits are inclusive."""
    try:
        if isinstance(value, bool) or not isinstance(value, str | Real):
            raise ValueError
        number = int(value) if kind is int and isinstance(value, Integral) else float(value)
        if not math.isfinite(number) or kind(number) != number:
            raise ValueError
    except (ValueError, OverflowError):
        wanted = "a whole number" if kind is int else "a number"
        raise InputError(f"{name} must be {wanted}, not {value!r}.") from None
    if not within[0] <= number <= within[1]:
        raise InputError(f"{name} must be {limits_text(within)}, not {value}.")
    return kind(number)


def limits_text(within: tuple[float, float]) -> str:
    """For example "from 0 to 1,000" or "at least 1"; nothing if there are no limits."""
    low, high = (f"{Decimal(str(limit)).normalize():,f}" for limit in within)
    if within[0] == -math.inf:
        return "" if within[1] == math.inf else f"at most {high}"
    return f"at least {low}" if within[1] == math.inf else f"from {low} to {high}"


def _checked(entry: Field[Any], value: Any) -> Any:
    """`value` as the type of the field's default, and within its limits."""
    kind: type = type(entry.default)
    if kind is int and entry.type in (float, "float"):
        kind = float  # As in `rate: float = 1`.
    if kind is bool:
        if (truth := _TRUTH.get(str(value).lower())) is None:
            raise InputError(f"{entry.name} must be true or false, not {value!r}.")
        return truth
    choices = entry.metadata.get("choices", ())
    if kind in (int, float):
        if isinstance(value, str) and value in choices:
            return value
        name = f"{entry.name}, unless it is {' or '.join(choices)}," if choices else entry.name
        return as_number(name, value, kind, entry.metadata.get("within", UNLIMITED))
    if choices and value not in choices:
        raise unknown(entry.name, value, choices)
    if isinstance(value, str) and kind is not str and not _takes_text(entry):
        with suppress(ValueError, SyntaxError, TypeError):
            value = ast.literal_eval(value)  # Such as None, 3 or (1, 2).
        if isinstance(value, str) and kind in (tuple, list, dict):
            raise InputError(f"{entry.name} must be like {entry.default!r:.40}, not {value!r}.")
    return _as_tuples(value, entry.default)


def _as_tuples(value: Any, default: Any) -> Any:
    """Lists as tuples wherever the default has those, since TOML has no way to write one."""
    if type(default) is not tuple or not isinstance(value, list):
        return value
    return tuple(_as_tuples(part, next(iter(default), ())) for part in value)


def _takes_text(entry: Field[Any]) -> bool:
    """Whether its annotation, which may itself be text, is `str` or a union with that."""
    return entry.type is str or bool(re.search(r"(^|\| |Optional\[)str\b", str(entry.type)))
