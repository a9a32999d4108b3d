"""What was judged of a run, as arrays that are saved with it. docs/runs.md lists them.

Exact tables are saved whole, so that any question gets its answer again. Of other scenarios, only
the results can be kept.
"""

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from gametools.analysis.cells import Afterwards, CellValues, Examined, Visits
from gametools.analysis.evaluators.base import Evaluator
from gametools.analysis.gains.deviation import Deviation
from gametools.analysis.gains.result import Exploitability, Measured
from gametools.arrays import Array, Ints
from gametools.errors import NoAnswerError
from gametools.games.policy import TablePolicy
from gametools.games.spec import Spec
from gametools.scenarios.adapters.environment import Turn
from gametools.simulation.rules.model import positions_in
from gametools.simulation.rules.whole_game import WholeGame
from gametools.simulation.storage.npz import prefixed, under
from gametools.simulation.storage.settings import decode_settings, encode_settings

Arrays = Mapping[str, Array]


def packed(name: str, parts: Mapping[str, Any]) -> dict[str, Array]:
    """Some named arrays and plain values, under a prefix. The plain values share one JSON text."""
    arrays = {key: own for key, own in parts.items() if isinstance(own, np.ndarray)}
    text = json.dumps(
        {key: own for key, own in parts.items() if key not in arrays}, default=np.generic.item
    )
    return prefixed(name, arrays | {"json": np.frombuffer(text.encode(), np.uint8)})


def unpacked(name: str, arrays: Arrays) -> dict[str, Any]:
    """What `packed` was given, or nothing."""
    own = under(name, arrays)
    return own and dict(json.loads(own.pop("json").tobytes()), **own)


def tables_as_arrays(whole: WholeGame) -> dict[str, Array]:
    described, arrays = encode_settings({"model": whole.model, "ending": whole.ending})
    kept = {name: getattr(whole, name) for name in ("keys", "seen", "cut", "is_given", "by_looks")}
    return packed("tables", kept | {"games": described}) | prefixed("games", arrays)


def saved_tables(arrays: Arrays) -> WholeGame | None:
    if not (kept := unpacked("tables", arrays)):
        return None
    return WholeGame(**decode_settings(kept.pop("games"), under("games", arrays)), **kept)


def results_as_arrays(evaluator: Evaluator, keys: Ints) -> dict[str, Array]:
    """Its gains, and with rules, its visits and its true games at these keys."""
    try:
        gains = evaluator.gains
        parts = {own.name: getattr(gains, own.name) for own in fields(gains)}
        parts |= {
            "states": list(gains.states),
            "measured": gains.measured and np.array(gains.measured),
        }
    except NoAnswerError as reason:
        parts = {"reason": str(reason)}
    arrays = packed("gains", parts) | {"why_no_rules": np.array(evaluator.why_no_rules)}
    if evaluator.why_no_rules:
        return arrays
    known = {"best_length": evaluator.best_length, "has_one_state": evaluator.has_one_state}
    arrays |= packed("visits", evaluator.visits._asdict() | known)
    kinds: list[Afterwards] = ["own", "best"] if evaluator.has_best else ["own"]
    for afterwards in kinds:
        found = evaluator.examine(keys, afterwards)
        parts = {"keys": found.keys, "names": list(found.names), "legal": found.legal}
        parts |= {"own": found.policy.own, "joint": found.policy.joint}
        arrays |= packed(afterwards, parts | {"cells": np.array(found.cells), "note": found.note})
    return arrays


class SavedEvaluator(Evaluator):
    """It gives again what `results_as_arrays` kept."""

    is_saved = True

    def __init__(self, spec: Spec, arrays: Arrays) -> None:
        self.spec, self._arrays, self._visits = spec, arrays, unpacked("visits", arrays)
        self.why_no_rules = str(arrays["why_no_rules"])

    @property
    def visits(self) -> Visits:
        if not self._visits:
            raise NoAnswerError(self.why_no_rules)
        return Visits(*(self._visits[name] for name in Visits._fields))

    @property
    def has_one_state(self) -> bool:
        return bool(self._visits.get("has_one_state", super().has_one_state))

    @property
    def has_best(self) -> bool:
        return "best/keys" in self._arrays

    @property
    def best_length(self) -> float | None:
        return self._visits.get("best_length")

    @property
    def gains(self) -> Exploitability:
        if "reason" in (parts := unpacked("gains", self._arrays)):
            raise NoAnswerError(parts["reason"])
        measured, deviation = parts["measured"], parts["deviation"]
        parts["measured"] = None if measured is None else Measured(*measured)
        parts |= {
            "players": tuple(parts["players"]),
            "deviation": deviation and Deviation(*deviation),
        }
        return Exploitability(**parts)

    def affordable(self, keys: Ints) -> Ints:
        return keys[np.isin(keys, self._arrays["own/keys"])]

    def examine(self, keys: Ints, afterwards: Afterwards) -> Examined:
        kept = unpacked(afterwards, self._arrays)
        places = positions_in(keys := self.affordable(keys), kept["keys"])
        policy = TablePolicy(self.spec.shape, kept["own"], kept["joint"]).take(places)
        names, cells = (
            [kept["names"][place] for place in places],
            CellValues(*kept["cells"][:, places]),
        )
        return Examined(keys, names, kept["legal"][places], policy, cells, kept["note"])

    def turn(self, key: int) -> Turn:
        raise NoAnswerError("What the players observe is not saved with a run.")
