"""The fields of a `Run` as a description and arrays, and back. docs/runs.md gives the format."""

import copy
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gametools.arrays import Array
from gametools.errors import InputError
from gametools.games.checks import legal_masks
from gametools.games.spec import Episodes, Spec
from gametools.games.stage_games import StageGames
from gametools.games.stores import StateNames, check_saved_array, checked_store
from gametools.scenarios.adapters.openspiel import OpenSpiel, reloaded
from gametools.scenarios.api import Scenario
from gametools.scenarios.simple import SimpleScenario
from gametools.settings import configure, settings_of
from gametools.simulation.catalogue import built_in, checked_spec, find, with_points
from gametools.simulation.storage.npz import PackedArrays, prefixed, under, unpack_arrays
from gametools.simulation.storage.renamed import rebuilt
from gametools.simulation.storage.run_folder import ARRAYS, FORMAT, RunFiles, read_judged, read_run
from gametools.simulation.storage.settings import decode_settings, encode_settings
from gametools.tables.regions import regions_of
from gametools.user_errors import UserCall

# Naming a state takes Python's time, so past this a built-in scenario is left to do it on demand.
MOST_NAMED_STATES = 5_000

_START_DRAWS = 1_000
_KINDS = "scenario", "learner"
_PLAIN: dict[str, Any] = {
    "scenario_name": str,
    "learner_name": str,
    "seed": int,
    "versions": dict,
    "steps": int,
    "converged_at": int | None,
    "observed": bool,
    "counters": dict,
}
TABLES = "tables"  # Half of a run, and seldom read.
_GROUPS = "details", "records", TABLES


def encode_run(run: Mapping[str, Any]) -> RunFiles:
    """The files for a run, from its fields by name."""
    games: StageGames = run["stage_games"]
    store = games.store
    description: dict[str, Any] = {"format": FORMAT}
    description |= {name: run[name] for name in _PLAIN}
    description |= {"spec": asdict(run["spec"]), "settings": {}, "built_in": {}}
    if not run["spec"].continuing:  # Format 1 has this key only where it is true.
        del description["spec"]["continuing"]
    if not run["spec"].bounds:  # Format 2 adds only these, so earlier releases can read the rest.
        description["format"] = 1
        for name in "bounds", "grid", "tree":
            del description["spec"][name]
    arrays = {"keys": run["keys"], "policy": run["policy"]}
    arrays |= prefixed("episodes", run["episodes"]._asdict())
    arrays |= prefixed("trials", run["trials"]._asdict() if run["trials"] else {})
    arrays |= prefixed("legal", {str(k): m for k, m in enumerate(games.legal or ())})
    arrays |= prefixed("games", {f.name: getattr(store, f.name) for f in fields(store)})
    for group in _GROUPS:
        arrays |= prefixed(group, run[group])
    for kind in _KINDS:
        description["settings"][kind], large = encode_settings(run["settings"][kind])
        arrays |= prefixed(f"settings/{kind}", large)
        description["built_in"][kind] = can_be_rebuilt(kind, run[f"{kind}_name"], run[kind])
    if isinstance(run["scenario"], OpenSpiel) and (model := run["scenario"].model):
        description["openspiel"] = model.content_hash
    needs_names = not description["built_in"]["scenario"] or len(run["keys"]) <= MOST_NAMED_STATES
    if needs_names and not run["spec"].bounds:
        names = json.dumps(list(games.states or ()))
        arrays["state_names"] = np.frombuffer(names.encode(), np.uint8)
    return RunFiles.of(description, arrays)


def read_run_fields(path: Path, scenario: object = None) -> dict[str, Any]:
    """The fields of the run in a folder, by name. Its `tables` are unpacked when they are read."""
    text, packed = read_run(path)
    arrays = unpack_arrays(io.BytesIO(packed), path / ARRAYS, leaving=TABLES)
    try:
        found = _decode(description := json.loads(text), arrays)
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"The run in {path} is damaged: {cause}") from None
    if scenario is not None:
        found["scenario"] = _given_again(scenario, found)
    judged = read_judged(path, description["arrays_sha256"])
    return found | {TABLES: PackedArrays(packed, TABLES), "judged": judged}


def can_be_rebuilt(kind: str, name: str, subject: object) -> bool:
    """Whether a loaded run gets this scenario or learner back, from its name and settings."""
    pattern = built_in(kind).get(name)
    return bool(pattern) and type(pattern) is type(subject)


def _given_again(wanted: object, run: Mapping[str, Any]) -> Scenario:
    """The scenario that the user names, if it is the one that the run learned."""
    name, scenario = find("scenario", wanted)
    spec, saved = run["spec"], run["settings"]["scenario"]
    if isinstance(wanted, str | PathLike | type):  # It came with its defaults.
        own = settings_of(scenario)
        plain = {key for key, value in own.items() if isinstance(value, str | int | float | None)}
        scenario = configure(scenario, {key: saved[key] for key in plain & set(saved)})
    scenario = with_points(scenario, saved.get("bounds"))
    now = encode_settings(settings_of(scenario))[0]
    for key, value in encode_settings(saved)[0].items():
        if key in now and now[key] != value and " at 0x" not in str(value):  # An address differs.
            raise InputError(
                f"The run learned with {key}={value!r:.40}, and this {name} has {now[key]!r:.40}. "
                "Pass an instance with the run's settings."
            )
    if not _same_game(own_spec := checked_spec(scenario), spec) or own_spec.actions != spec.actions:
        raise InputError(f"{name} has other actions, discount or bounds than the run learned.")
    if (
        name != run["scenario_name"]
        and not spec.bounds
        and _starts_elsewhere(scenario, run["keys"])
    ):
        raise InputError(
            f"The run learned {run['scenario_name']}, and played none of the states in which "
            f"{name} starts."
        )
    return scenario  # type: ignore[no-any-return]


def _starts_elsewhere(scenario: object, keys: Array) -> bool:
    """Only a `SimpleScenario` has keys that say what a state is."""
    if not isinstance(scenario, SimpleScenario):
        return False
    world, rng = copy.deepcopy(scenario).start(), np.random.default_rng(0)
    with UserCall(scenario, "reset", "In loading the run"):
        return not any(world.reset(rng) in keys for _ in range(_START_DRAWS))


def _decode(description: dict[str, Any], arrays: dict[str, Array]) -> dict[str, Any]:
    for name, expected in _PLAIN.items():
        if not isinstance(description[name], expected):
            raise InputError(f"{name} cannot be {description[name]!r:.40}")
    spec, keys = Spec(**description["spec"]), arrays["keys"]
    settings = {}
    objects: dict[str, Any] = {}
    for kind in _KINDS:
        large, name = under(f"settings/{kind}", arrays), description[f"{kind}_name"]
        settings[kind] = own = decode_settings(description["settings"][kind], large)
        objects[kind] = rebuilt(kind, name, own) if description["built_in"][kind] else None
        # A setting that was added since has the default under which this run was made.
        own |= {key: value for key, value in settings_of(objects[kind]).items() if key not in own}
    if objects["scenario"] and not _same_game(objects["scenario"].spec, spec):
        objects["scenario"] = None  # Its rules have changed. What was learned can still be read.
    if "openspiel" in description:
        objects["scenario"] = reloaded(settings["scenario"], description["openspiel"])
    regions = regions_of(spec, under("records", arrays), keys)
    if regions and not ((keys >= 0) & (keys < regions.count)).all():
        raise InputError("it has states outside its regions")
    names = StateNames(keys, regions.name) if regions else _state_names(arrays, objects["scenario"])
    store = checked_store(under("games", arrays), spec.shape)
    check_saved_array(arrays, "keys", np.int64, len(store))
    check_saved_array(arrays, "policy", np.float64, len(store), *spec.action_table)
    legal = legal_masks(list(under("legal", arrays).values()) or None, (len(keys),), spec.shape)
    trials = under("trials", arrays)
    as_saved: dict[str, Any] = {name: description[name] for name in _PLAIN}
    as_saved |= {group: under(group, arrays) for group in _GROUPS}
    return dict(
        **as_saved,
        **objects,
        settings=settings,
        spec=spec,
        episodes=_episodes(under("episodes", arrays), spec),
        trials=_episodes(trials, spec) if trials else None,
        stage_games=StageGames.from_store(
            store, legal, tuple(spec.players), tuple(spec.actions), names
        ),
        keys=keys,
        policy=arrays["policy"],
    )


def _same_game(now: Spec, then: Spec) -> bool:
    return (now.shape, now.discount, now.bounds) == (then.shape, then.discount, then.bounds)


def _state_names(arrays: dict[str, Array], scenario: Scenario | None) -> Sequence[str]:
    if "state_names" not in arrays:
        describe = scenario.start().describe if scenario else "key {}".format
        return StateNames(arrays["keys"], describe)
    names = json.loads(arrays["state_names"].tobytes())
    if not isinstance(names, list) or len(names) != len(arrays["keys"]):
        raise InputError("it does not have one name for each state")
    return names


def _episodes(parts: dict[str, Array], spec: Spec) -> Episodes:
    count = len(parts["ended"])
    check_saved_array(parts, "lengths", np.int64, count)
    check_saved_array(parts, "ended", np.bool_, count)
    check_saved_array(parts, "returns", np.float64, count, len(spec.shape))
    return Episodes(**parts)
