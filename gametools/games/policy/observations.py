"""An observation of any form: as a key, as numbers, and in words."""

import hashlib
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from gametools.arrays import Floats
from gametools.text.words import listed, one_line, printable

_LONGEST_KEY = 256  # Bytes. A larger array is known by its hash.
_MOST_SHOWN, _MOST_DRAWN = 48, 1_000


def key_of(observation: Any) -> Hashable:
    """A hashable value that equal observations share."""
    if isinstance(observation, np.ndarray) and observation.dtype != object:
        data = observation.tobytes()
        return data if len(data) <= _LONGEST_KEY else hashlib.sha256(data).digest()
    if type(observation) in (int, str):
        return observation  # type: ignore[no-any-return]
    if isinstance(observation, Mapping):
        return tuple((name, key_of(part)) for name, part in observation.items())
    if isinstance(observation, list | tuple | np.ndarray):
        return tuple(map(key_of, observation))
    return observation if isinstance(observation, Hashable) else repr(observation)


def numbers_in(observation: Any) -> Floats:
    """All the numbers that it holds, end to end."""
    if isinstance(observation, np.ndarray) and observation.dtype.kind in "biuf":
        return observation.ravel()
    if isinstance(observation, Real | np.bool_):
        return np.array([observation], float)
    parts = observation.values() if isinstance(observation, Mapping) else observation
    if not isinstance(observation, Mapping | list | tuple) or not parts:
        return np.zeros(0)
    if all(type(part) in (float, int) for part in parts):
        return np.array(list(parts), float)
    return np.concatenate([numbers_in(part) for part in parts])


def as_tuples(observation: Any) -> Any:
    """With each array and list as nested tuples, as people write the keys of a table."""
    value = observation.tolist() if hasattr(observation, "tolist") else observation
    return tuple(map(as_tuples, value)) if isinstance(value, list | tuple) else value


def observation_text(observation: Any) -> str:
    """On one line, with an array's numbers rounded, and a long array cut short."""
    if not _is_numbers(observation := _without_mask(observation)):
        return one_line(str(observation))
    shown = " ".join(f"{number:.3g}" for number in observation.ravel()[:_MOST_SHOWN].tolist())
    return f"[{shown}{' ...' * (observation.size > _MOST_SHOWN)}]"


def form_text(observation: Any) -> str:
    """Its content and its form, for someone who has to write a function of it."""
    text = printable(observation_text(observation), 80)
    if isinstance(observation, Mapping):
        return f"{text}, as a dict with the keys {listed(list(map(repr, observation)))}"
    if isinstance(observation, np.ndarray):
        return f"{text}, as an array of shape {observation.shape}"
    return f"{text}, of type {type(observation).__name__}"


def observation_lines(observation: Any) -> str:
    """In its own shape. A board's planes, along its shortest axis, stand side by side."""
    if not _is_numbers(observation := _without_mask(observation)):
        return str(observation).rstrip()[:_MOST_DRAWN]
    if observation.ndim not in (2, 3) or observation.size > _MOST_DRAWN or not observation.size:
        return observation_text(observation)
    planes = np.atleast_3d(observation)
    planes = np.moveaxis(planes, 0, 2) if planes.shape[0] < planes.shape[2] else planes
    cells = np.char.mod("%.3g", planes)
    cells = np.char.rjust(cells, np.char.str_len(cells).max())
    return "\n".join("  |  ".join(" ".join(own) for own in row.T) for row in cells)


def _without_mask(observation: Any) -> Any:
    is_masked = isinstance(observation, Mapping) and "observation" in observation
    return observation["observation"] if is_masked else observation


def _is_numbers(observation: Any) -> bool:
    return isinstance(observation, np.ndarray) and observation.dtype.kind in "biuf"
