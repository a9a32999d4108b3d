"""Finding scenarios and learners by name, and applying settings to them."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from gametools.errors import InputError, look_up, unknown
from gametools.formats.markov_files import holds_markov_game, read_markov_game
from gametools.games.game import Game
from gametools.games.markov import MarkovGame
from gametools.games.spec import Spec, check_joint_count
from gametools.learners.api import Learner
from gametools.learners.colearning import Colearning
from gametools.learners.simple import SimpleLearner
from gametools.scenarios.adapters.agents import AgentsScenario
from gametools.scenarios.adapters.choice import BY_PREFIX, FACTORIES, Adapted, adapted
from gametools.scenarios.adapters.points import OWN_BOUNDS
from gametools.scenarios.api import Scenario
from gametools.scenarios.repeated import Repeated
from gametools.scenarios.simple import SimpleScenario
from gametools.scenarios.tabular import Tabular
from gametools.settings import configure, named_in, setting_fields, settings_of
from gametools.simulation.teams.mixed import MixedTeam, mixed_team
from gametools.simulation.user_files import Definition
from gametools.tables.regions import Regions
from gametools.text.words import printable
from gametools.user_errors import BEFORE_FIRST_STEP, BadAnswerError, UserCall, brief

USUAL_LEARNER = "tccla"
LENGTHS = "episodes", "steps"  # The settings that give the length of training.
PARTITIONS = "grid", "tree"  # Those that divide continuous states into regions.
USUAL_GRID = 8
_GAME_SUFFIXES = ".nfg", ".json", ".csv", ".tsv", ".npy", ".npz", ".xlsx"


class _Learners(Mapping[str, Any]):
    """The built-in learners by name. A mixed team's name, such as "a,b", is looked up too."""

    def __init__(self, named: dict[str, Any]) -> None:
        self.named = named

    def __getitem__(self, name: str) -> Any:
        members = [self.named[part] for part in name.split(",")]
        return mixed_team(members) if len(members) > 1 else members[0]

    def __iter__(self) -> Iterator[str]:
        return iter(self.named)

    def __len__(self) -> int:
        return len(self.named)


@cache
def built_in(kind: str) -> Mapping[str, Any]:
    """The built-in ones of a kind, "scenario" or "learner", by name."""
    named = named_in(f"gametools.{kind}s")
    return _Learners(named) if kind == "learner" else named


def name_of(kind: str, subject: object) -> str:
    """The name of the built-in that equals this one, or else has its class; or the class's name."""
    if isinstance(subject, MixedTeam):
        return ",".join(name_of(kind, member) for member in subject.members)
    if isinstance(subject, Adapted):
        return subject.name
    alike = {name: one for name, one in built_in(kind).items() if type(one) is type(subject)}
    equal = [name for name, one in alike.items() if one == subject]
    if isinstance(subject, Repeated):  # The classics share a class.
        equal = [name for name in alike if built_in(kind)[name].game == subject.game]
    return (equal or list(alike) or [type(subject).__name__])[0]


def find(kind: str, wanted: object) -> tuple[str, Any]:
    """The name and object of a scenario or learner.

    Either may be a built-in name, an object or its class, "file.py:Name" or "module:Name". A
    scenario may also be a Game, a MarkovGame, the file of either, or another library's
    environment, its factory, its module or "library:ID". A learner may be a list, or text with
    commas, with one for each player.
    """
    wanted = fspath(wanted) if isinstance(wanted, PathLike) else wanted
    if kind == "learner" and isinstance(wanted, str) and "," in wanted:
        wanted = [name.strip() for name in wanted.split(",")]
    if kind == "learner" and isinstance(wanted, list | tuple) and not hasattr(wanted, "start"):
        found = [find(kind, member) for member in wanted]
        if len(found) < 2:
            raise InputError("A mixed team lists one learner for each of two or more players.")
        return ",".join(name for name, _ in found), mixed_team([member for _, member in found])
    if isinstance(wanted, str) and not set(wanted) & set(".:"):
        return wanted, look_up(kind, wanted, built_in(kind))
    subject = _loaded(kind, wanted) if isinstance(wanted, str) else _built(kind, wanted, wanted)
    return name_of(kind, subject), subject


def changed_settings(scenario: str, settings: Mapping[str, Any]) -> str:
    """For a title: the settings that differ from the built-in scenario's, as " (recall=1)"."""
    usual = settings_of(known[scenario]) if scenario in (known := built_in("scenario")) else {}
    changed = [
        f"{name}={value}"
        for name, value in settings.items()
        if isinstance(value, int | float | str) and name in usual and value != usual[name]
    ]
    return f" ({printable(', '.join(changed), 60)})" * bool(changed)


def checked_spec(scenario: Any) -> Spec:
    """The scenario's spec, which is refused if tables could not hold its joint actions."""
    spec = spec_of_any_size(scenario)
    check_joint_count(math.prod(spec.shape))
    return spec


def spec_of_any_size(scenario: Any) -> Spec:
    """The scenario's spec, checked."""
    with UserCall(scenario, "spec", BEFORE_FIRST_STEP):
        if not isinstance(spec := scenario.spec, Spec):
            raise BadAnswerError(f"has the spec {brief(spec)}, which is not a Spec.")
    return spec


@dataclass(frozen=True)
class Plan:
    """Everything that decides a run but its seed: a scenario, a learner and a length.

    Example:
        >>> from gametools.simulation.catalogue import Plan
        >>> plan = Plan.of("stag-hunt", "independent-q", {"alpha": 0.3, "episodes": 50})
        >>> plan.learner.alpha, plan.spec.length, plan.spec.unit
        (0.3, 50, 'episodes')
    """

    scenario_name: str
    scenario: Scenario
    learner_name: str
    learner: Learner
    spec: Spec

    @property
    def scenario_title(self) -> str:
        """The scenario's name, and the game's too if it is the user's own."""
        if type(self.scenario) is Repeated and self.scenario.game.title:
            return f"{self.scenario_name} {printable(self.scenario.game.title, 40)}"
        return self.scenario_name

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        """The settings of the "scenario" and of the "learner", as a `Run` has them."""
        return {"scenario": settings_of(self.scenario), "learner": settings_of(self.learner)}

    @staticmethod
    def of(scenario: object, learner: object, settings: Mapping[str, Any]) -> "Plan":
        """Make a plan from a scenario, a learner and their settings, as `simulate` takes them.

        Each setting goes to whichever has it, and `episodes` or `steps` sets the length. A name
        that both have needs a prefix: "scenario.NAME" or "learner.NAME". In a mixed team, NAME goes
        to every member who has it, "wolf-phc.NAME" to some and "player2_NAME" to one.
        With no learner, it is the scenario's `usual_learner` at its `usual_settings`, or TCCLA.
        """
        scenario_name, found_scenario = find("scenario", scenario)
        usual = getattr(found_scenario, "usual_learner", USUAL_LEARNER)
        learner_name, found_learner = find("learner", usual if learner is None else learner)
        if learner is None:
            found_learner = configure(found_learner, getattr(found_scenario, "usual_settings", {}))
        known = {
            "scenario": setting_spellings(scenario_name, found_scenario),
            "learner": setting_spellings(learner_name, found_learner),
        }
        known["partition"] = {
            name: [name]
            for name in partition_settings(found_scenario)
            if name not in known["learner"]
        }
        changes: dict[str, dict[str, Any]] = {owner: {} for owner in (*known, "length")}
        routed = [(*_routed(given, known), value) for given, value in settings.items()]
        # Widest first, so that one member's setting wins over the whole team's.
        for owner, names, value in sorted(routed, key=lambda route: -len(route[1])):
            changes[owner] |= dict.fromkeys(names, value)
        with UserCall(found_scenario, "__post_init__", BEFORE_FIRST_STEP):
            found_scenario = configure(found_scenario, changes["scenario"])
        with UserCall(found_learner, "__post_init__", BEFORE_FIRST_STEP):
            found_learner = configure(found_learner, changes["learner"])
        partition = {name: own for name, own in changes["partition"].items() if own is not None}
        if partition or isinstance(found_learner, Colearning):
            found_scenario = with_points(found_scenario)
        spec = _with_length(checked_spec(found_scenario), changes["length"])
        spec = _with_partition(spec, found_learner, partition)
        return Plan(scenario_name, found_scenario, learner_name, found_learner, spec)


def partition_settings(scenario: object) -> list[str]:
    """Those of `PARTITIONS` that the scenario takes, apart from any settings of its own."""
    if isinstance(scenario, AgentsScenario):
        return list(PARTITIONS)
    try:
        is_continuous = bool(scenario.spec.bounds)  # type: ignore[attr-defined]
    except Exception:  # Its settings are yet to be applied. `checked_spec` tells of any fault.
        return []
    return [name for name in PARTITIONS if is_continuous and name not in setting_fields(scenario)]


def with_points(scenario: Any, bounds: object = OWN_BOUNDS) -> Any:
    """The scenario, with its observations taken as points if it is another library's."""
    needs_bounds = isinstance(scenario, AgentsScenario) and scenario.bounds is None
    return replace(scenario, bounds=bounds) if needs_bounds else scenario


def _with_partition(spec: Spec, learner: object, given: Mapping[str, Any]) -> Spec:
    if isinstance(learner, Colearning):
        if given:
            raise InputError(f"tbcl and mbcl grow their own regions, so take no {min(given)}.")
        return replace(spec, grid=None, tree=None)
    if not given:
        is_undivided = spec.bounds and spec.grid is None and spec.tree is None
        return replace(spec, grid=USUAL_GRID) if is_undivided else spec
    grid, tree = given.get("grid"), given.get("tree")
    if isinstance(grid, str):
        grid = parts if len(parts := grid.strip("()[]").split(",")) > 1 else parts[0]
    if "tree" in given:
        regions = getattr(tree, "regions", tree)
        if not isinstance(regions, Regions) or regions.grid:
            raise InputError(f"tree must be a run of tbcl, or its regions; not {tree!r:.60}.")
        if regions.bounds != spec.bounds:
            raise InputError("The tree was grown within other bounds than this scenario's.")
        tree = regions.splits
    return replace(spec, grid=grid, tree=tree)


def _loaded(kind: str, reference: str) -> Any:
    if kind == "scenario" and holds_markov_game(Path(reference)):
        return Tabular(model=read_markov_game(reference))
    if kind == "scenario" and _is_data_file(Path(reference)):
        return Repeated(game=reference)
    prefix, _, entry = reference.partition(":")
    if kind == "scenario" and prefix in BY_PREFIX:
        return _built(kind, BY_PREFIX[prefix](entry), None)
    definition = Definition.at(reference)
    if kind == "scenario" and isinstance(definition.home, str) and not definition.name:
        definition = definition.first_of(FACTORIES)
    return _built(kind, definition.value(), definition)


def _is_data_file(path: Path) -> bool:
    """Whether it names a game file. An unknown format counts, so that the reader refuses it."""
    return path.suffix.lower() in _GAME_SUFFIXES or (path.suffix != ".py" and path.is_file())


def _built(kind: str, wanted: Any, origin: object) -> Any:
    """The scenario or learner that a class, a factory, a game or an environment stands for.

    An environment is made anew from `origin`: `wanted` itself, or a factory that can be pickled.
    """
    made = wanted
    if callable(wanted) and (isinstance(wanted, type) or not hasattr(wanted, "start")):
        with UserCall(wanted, "__init__", BEFORE_FIRST_STEP):
            made = wanted()
    if kind == "scenario":
        made = adapted(made, made if made is wanted else origin)
        if isinstance(made, Game):
            return Repeated(game=made)
        if isinstance(made, MarkovGame):
            return Tabular(model=made)
    other_kind = SimpleLearner if kind == "scenario" else SimpleScenario
    if not callable(getattr(made, "start", None)) or isinstance(made, other_kind):
        raise InputError(
            f"A {kind} is a name, a Simple{kind.title()}, or an object with a start method; "
            f"not {made!r:.60}."
        )
    return made


def setting_spellings(name: str, subject: object) -> dict[str, list[str]]:
    """Each name that a setting goes by, and the fields that it sets."""
    found = {field: [field] for field in setting_fields(subject)}
    if isinstance(subject, MixedTeam):
        members = name.replace("-", "_").split(",")
        for field, (player, own) in subject.owners().items():
            for spelling in (own, f"{members[player]}.{own}"):
                found.setdefault(spelling, []).append(field)
    return found


def owner_of_setting(given: object, known: Mapping[str, Collection[str]]) -> tuple[str, str]:
    """Who has a setting, and its name without the prefix "scenario." or "learner.".

    `known` has the names of the settings of each possible owner. A dash counts as an underscore.
    """
    name = str(given).replace("-", "_")
    matches = [
        (owner, own)
        for owner, names in known.items()
        if (own := name.removeprefix(f"{owner}.")) in names
    ]
    if not matches:
        raise unknown("setting", given, dict.fromkeys(chain(*known.values())))
    if len(matches) > 1:
        raise InputError(f"Both have a setting {name!r}: say scenario.{name} or learner.{name}.")
    return matches[0]


def _routed(given: str, spellings: Mapping[str, Mapping[str, list[str]]]) -> tuple[str, list[str]]:
    """The owner of a setting, and the fields that it sets."""
    if given in LENGTHS:
        return "length", [given]
    owner, name = owner_of_setting(given, {"length": LENGTHS, **spellings})
    return owner, [name] if owner == "length" else spellings[owner][name]


def _with_length(spec: Spec, lengths: Mapping[str, Any]) -> Spec:
    if len(lengths) > 1:
        raise InputError("Give the length of training as episodes or as steps, not both.")
    for unit, length in lengths.items():
        spec = replace(spec, unit=unit, length=length)
    return spec
