"""An observation of any form: as a key, as numbers, and in words."""

import hashlib
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from gametools.arrays import Floats
from gametools.text.words import one_line

_LONGEST_KEY = 256  # Bytes. A larger array is known by its hash.
_MOST_SHOWN = 48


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
    if isinstance(observation, Mapping) and "observation" in observation:
        observation = observation["observation"]  # The rest is a mask.
    if not isinstance(observation, np.ndarray) or observation.dtype.kind not in "biuf":
        return one_line(str(observation))
    shown = " ".join(f"{number:.3g}" for number in observation.ravel()[:_MOST_SHOWN].tolist())
    return f"[{shown}{' ...' * (observation.size > _MOST_SHOWN)}]"
