"""The scenarios and learners of a study, with their settings applied and their sweeps expanded."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from gametools.errors import InputError
from gametools.games.game import Game
from gametools.settings import as_number, configure, setting_fields
from gametools.simulation.catalogue import (
    LENGTHS,
    PARTITIONS,
    find,
    owner_of_setting,
    partition_settings,
    setting_spellings,
)
from gametools.studies.sweeps import PAYOFF, as_column, game_of, short_forms, with_payoffs

MAX_VARIANTS = 1_000
_OPTIONS = "settings", "sweep", "tune"


@dataclass(frozen=True)
class Entry:
    """A scenario or learner for `compare`, with options of its own that override the study's.

    Example:
        >>> swept = gt.Entry("ipl", sweep={"delta": [0.1, 0.5]})
        >>> options = {"seeds": 1, "budget": 1, "settings": {"steps": 9}, "workers": 1}
        >>> gt.compare("stag-hunt", swept, **options).table("summary")["learner"].tolist()
        ['ipl (delta=0.1)', 'ipl (delta=0.5)']
    """

    subject: object  # A name or an object.
    label: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)  # One value for each setting.
    sweep: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # Each value is reported.
    tune: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # The best value is chosen.


@dataclass(frozen=True)
class Variant:
    """One scenario or learner, as the tables list it."""

    label: str
    name: str
    subject: Any
    length: dict[str, Any]  # A scenario's `episodes` or `steps`, and `grid` or `tree`, if given.
    grid: dict[str, tuple[Any, ...]]  # The values that tuning may give each setting.
    base: str  # The label without what is swept.
    swept: dict[str, Any]  # The value here of each setting that is swept, in its short form.


def variants(
    scenarios: object, learners: object, shared: Entry
) -> tuple[list[Variant], list[Variant]]:
    """The variants of the scenarios, and those of the learners.

    Each option in `shared` goes to every scenario or learner that has the setting.
    """
    found = {
        kind: [(entry, *find(kind, entry.subject)) for entry in _entries(kind, given)]
        for kind, given in (("scenario", scenarios), ("learner", learners))
    }
    known = {
        kind: [key for _, name, subject in listed for key in _keys(kind, name, subject)]
        for kind, listed in found.items()
    }
    routed = _routed(shared, known)
    expanded: dict[str, list[Variant]] = {}
    for kind, listed in found.items():
        expanded[kind] = []
        for entry, name, subject in listed:
            own = _routed(entry, {kind: _keys(kind, name, subject)})[kind]
            options = _merged(routed[kind], own, _keys(kind, name, subject))
            expanded[kind] += _expand(entry, name, subject, options, set(own))
        _check_labels(kind, expanded[kind])
    return expanded["scenario"], expanded["learner"]


def settings_text(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())


class _Option(NamedTuple):
    """What was asked for one setting."""

    kind: str  # One of _OPTIONS.
    values: tuple[Any, ...]


Options = dict[str, _Option]  # By setting.


def _entries(kind: str, given: object) -> list[Entry]:
    listed = list(given) if isinstance(given, list | tuple) else [given]
    if not listed:
        raise InputError(f"A study needs at least one {kind}.")
    return [one if isinstance(one, Entry) else Entry(one) for one in listed]


def _keys(kind: str, name: str, subject: object) -> list[str]:
    """The names of its settings. `PAYOFF` stands for those of all its game's payoffs."""
    others = [*LENGTHS, *[PAYOFF] * (game_of(subject) is not None)] if kind == "scenario" else []
    others += partition_settings(subject) if kind == "scenario" else []
    return [*setting_spellings(name, subject), *others]


def _routed(entry: Entry, known: Mapping[str, list[str]]) -> dict[str, Options]:
    routed: dict[str, Options] = {kind: {} for kind in known}
    for option in _OPTIONS:
        if not isinstance(chosen := getattr(entry, option), Mapping):
            raise InputError(f"{option} must map settings' names to values, not {chosen!r:.60}.")
        for given, value in chosen.items():
            if not str(given).startswith(PAYOFF):
                owner, name = owner_of_setting(given, known)
            elif PAYOFF in known.get("scenario", ()):
                owner, name = "scenario", given
            else:
                raise InputError(f"{given} names a payoff, which only a repeated game has.")
            if (option, owner) == ("tune", "scenario"):
                raise InputError(f"Only learners are tuned. To vary {name}, sweep it.")
            if name in (own := routed[owner]):
                raise InputError(f"{name} is given twice: in {own[name].kind} and in {option}.")
            own[name] = _Option(option, (value,) if option == "settings" else _values(given, value))
    return routed


def _values(name: str, given: object) -> tuple[Any, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    if not several or not (values := tuple(itertools.islice(given, MAX_VARIANTS + 1))):  # type: ignore[call-overload]
        raise InputError(f"{name} needs a list of values, not {given!r:.60}.")
    if len(values) > MAX_VARIANTS:
        raise InputError(f"{name} has more than {MAX_VARIANTS:,} values.")
    return values


def _merged(shared: Options, own: Options, names: list[str]) -> Options:
    overridden = LENGTHS if own.keys() & LENGTHS else ()
    had = (key for key in shared if (PAYOFF if key.startswith(PAYOFF) else key) in names)
    return {key: shared[key] for key in had if key not in overridden} | own


def _expand(
    entry: Entry, name: str, subject: object, options: Options, own: set[str]
) -> Iterator[Variant]:
    fixed = {key: values for key, (option, values) in options.items() if option != "tune"}
    if (count := math.prod(map(len, fixed.values()))) > MAX_VARIANTS:
        raise InputError(f"The sweep of {name} has {count:,} points, past {MAX_VARIANTS:,}.")
    spellings = setting_spellings(name, subject)

    def by_field(values: Mapping[str, Any]) -> dict[str, Any]:
        """In a mixed team, one name may set several members' fields. The narrowest wins."""
        keys = sorted(values.keys() & spellings, key=lambda key: (-len(spellings[key]), key))
        return {target: values[key] for key in keys for target in spellings[key]}

    grid = {key: notes.metadata.get("tune", ()) for key, notes in setting_fields(subject).items()}
    grid |= by_field({key: values for key, (_, values) in options.items() if key not in fixed})
    swept = [key for key in fixed if options[key].kind == "sweep"]
    shown = [key for key in fixed if key in swept or (key in own and not entry.label)]
    points = (
        itertools.product(*each) for each in (fixed.values(), map(short_forms, fixed.values()))
    )
    for values, forms in zip(*points, strict=True):
        settings, short = (dict(zip(fixed, each, strict=True)) for each in (values, forms))
        length = {unit: settings[unit] for unit in LENGTHS if unit in settings}
        own_name, configured = name, configure(subject, by_field(settings))
        read = {key: getattr(configured, spellings[key][0]) for key in fixed if key in spellings}
        read |= {unit: as_number(unit, value, int) for unit, value in length.items()}
        regions = {key: settings[key] for key in PARTITIONS if key in fixed and key not in read}
        read |= regions
        if payoffs := {k: as_number(k, v, float) for k, v in settings.items() if k not in read}:
            own_name, configured = with_payoffs(configured, payoffs)
        checked = {
            key: tuple(getattr(configure(configured, {key: value}), key) for value in tried)
            for key, tried in grid.items()
            if tried and key not in by_field(fixed)
        }
        yield Variant(
            label=_label(entry, name, {key: short[key] for key in shown}),
            name=own_name,
            subject=configured,
            length=length | regions,
            grid=checked,
            base=_label(entry, name, {key: short[key] for key in shown if key not in swept}),
            swept={key: as_column(short[key], (read | payoffs)[key]) for key in swept},
        )


def _label(entry: Entry, name: str, shown: Mapping[str, Any]) -> str:
    """Every user's game has the name "repeated", so a game goes by its file or its title."""
    if name == "repeated" and isinstance(entry.subject, str | PathLike):
        name = Path(entry.subject).stem
    label = str(entry.label or (isinstance(entry.subject, Game) and entry.subject.title) or name)
    return f"{label} ({settings_text(shown)})" if shown else label


def _check_labels(kind: str, listed: list[Variant]) -> None:
    labels: set[str] = set()
    for variant in listed:
        if variant.label in labels:
            raise InputError(f"Two {kind}s are called {variant.label!r}. Give one a label.")
        labels.add(variant.label)
