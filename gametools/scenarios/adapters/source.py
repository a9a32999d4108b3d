"""Making and copying environments that are Python objects, inside any number of wrappers."""

import ast
import copy
import json
import random
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from logging import Logger
from types import ModuleType
from typing import Any

import numpy as np

from gametools.errors import InputError
from gametools.user_errors import UserCall

KeyHook = Callable[[Any, Any], Any]

# The modules of objects that only draw or describe an environment. Some cannot be copied or saved.
UNCHANGED_BY_PLAY = (
    *(f"pygame.{part}" for part in ("surface", "time", "font", "freetype", "_freetype")),
    "pyglet",
    "gymnasium.envs.registration",
)
_SHARED = *UNCHANGED_BY_PLAY, "gymnasium.spaces"  # Copying spaces is slow.
_PLAIN = frozenset({int, float, bool, str, type(None), np.ndarray, np.float64, np.int64})


class Options(dict[str, Any]):
    """A factory's keyword arguments, which can be a field of a frozen scenario."""

    @staticmethod
    def of(given: object) -> "Options":
        """From a dictionary, or from its text in JSON or Python."""
        options = given
        for parse in json.loads, ast.literal_eval:
            if isinstance(options, str):
                with suppress(ValueError, SyntaxError, TypeError):
                    options = parse(options)
        if not isinstance(options, Mapping) or not all(isinstance(name, str) for name in options):
            raise InputError(
                f'options must be a dictionary such as {{"size": 3}}, not {given!r:.60}.'
            )
        return Options(options)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))

    def __repr__(self) -> str:
        return _without_addresses(super().__repr__())


@dataclass(frozen=True, repr=False)
class Source:
    """Where fresh environments come from: a factory, or an environment to copy."""

    origin: Any
    key: KeyHook | None
    # Gymnasium's EzPickle copies an object by calling its constructor again, which loses whatever
    # was set since. So the attributes of each such layer of `origin` travel beside it.
    attributes: tuple[tuple[Any, dict[str, Any]], ...] = field(default=(), compare=False)

    @staticmethod
    def of(origin: Any, key: KeyHook | None) -> "Source":
        return Source(origin, key, tuple((layer, vars(layer)) for layer in _rebuilt(origin)))

    def make(self, options: Options) -> Any:
        """A fresh environment, which shares no list or the like with another."""
        with UserCall(self.origin, "__init__", "In making the environment"):
            if callable(self.origin):
                return self.origin(**copy.deepcopy(options))
            if options:
                raise InputError("options need a function that makes the environment.")
            return self._copy()

    def _copy(self) -> Any:
        try:
            env, attributes = copy.deepcopy((self.origin, self.attributes))
        except (TypeError, copy.Error) as error:
            raise InputError(
                f"The environment cannot be copied: {error}. Pass a function that makes it."
            ) from error
        for layer, own in attributes:
            vars(layer).update(own)
        return env

    def __deepcopy__(self, memo: object) -> "Source":
        return self

    def __repr__(self) -> str:
        parts = [part for part in (self.origin, self.key) if part is not None]
        text = ", ".join(getattr(part, "__qualname__", None) or str(part) for part in parts)
        return _without_addresses(text)


def _without_addresses(text: str) -> str:
    """The same in every process, since it is saved among a run's settings."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", text)


def library(module: str, package: str) -> Any:
    """Import a library that gametools does not require."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f"This needs {package}: pip install {package}") from error


def copy_in_play(env: Any) -> Any:
    """A copy of an environment in the middle of an episode."""
    held = [value for layer in layers(env) for value in vars(layer).values()]
    held += [part for value in held if isinstance(value, dict) for part in value.values()]
    memo = {id(value): value for value in held if type(value).__module__.startswith(_SHARED)}
    rebuilt = _rebuilt(env)
    memo |= {id(layer): object.__new__(type(layer)) for layer in rebuilt}
    try:
        for layer in rebuilt:
            vars(memo[id(layer)]).update(copy.deepcopy(vars(layer), memo))
        return copy.deepcopy(env, memo)
    except Exception as error:
        raise InputError(f"The environment cannot be copied: {error}.") from error


def reseed_generators(env: Any, seed: int) -> None:
    """Seed each generator that it holds. That is in place, as other objects may hold it too."""
    for number, rng in enumerate(_generators_in(env)):
        if isinstance(rng, np.random.Generator):
            rng.bit_generator.state = type(rng.bit_generator)([seed, number]).state
        else:
            rng.seed(int(np.random.SeedSequence([seed, number]).generate_state(1)[0]))


def _generators_in(env: Any) -> Iterator[Any]:
    """However deep in its objects. The two that the whole program shares are left alone."""
    pending, met = [env], {id(np.random.mtrand._rand), id(vars(random)["_inst"])}
    for held in pending:  # It grows as it is read.
        if id(held) in met:
            continue
        met.add(id(held))
        if isinstance(held, np.random.Generator | np.random.RandomState | random.Random):
            yield held
        elif isinstance(held, dict | list | tuple):
            parts = held.values() if isinstance(held, dict) else held
            pending += [part for part in parts if type(part) not in _PLAIN]
        elif not isinstance(held, type | ModuleType | Logger):
            pending += [getattr(held, "__dict__", None), getattr(held, "__self__", None)]


def _rebuilt(env: Any) -> list[Any]:
    """The layers that EzPickle would copy by their constructors."""
    return [layer for layer in layers(env) if "_ezpickle_args" in vars(layer)]


def layers(env: Any) -> Iterator[Any]:
    """An environment, and each that it wraps."""
    while hasattr(env, "__dict__"):
        yield env
        env = vars(env).get("env", vars(env).get("aec_env"))
