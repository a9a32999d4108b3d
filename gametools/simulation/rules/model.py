"""Asking a `Model` what every joint action leads to, in many situations at once."""

import copy
import itertools
from typing import Any, NamedTuple

import numpy as np

from gametools.arrays import Bools, Floats, Ints
from gametools.games.joint_actions import all_joint_actions
from gametools.games.policy.table import by_player
from gametools.games.probabilities import distributions
from gametools.games.spec import CUT, ENDED
from gametools.jit import compiled, native, short_loops
from gametools.jit.compile_time import worth_compiling
from gametools.scenarios.api import Model, Scenario
from gametools.scenarios.simple import SimpleWorld
from gametools.simulation.rules.simple import NoRulesError, SimpleRules
from gametools.simulation.teams.guards import GuardedWorld

_MOST_REPEATED_STARTS = 4_096
_MODEL_PARTS = "chances", "resolve", "situation", "enter", "starts"


@compiled
class RuleTables(NamedTuple):
    """What every joint action pays and leads to, in some situations."""

    keys: Ints  # (situations,)
    seen: Ints  # (situations, players) each one's own observation
    legal: Bools  # (situations, players, max_actions)
    rewards: Floats  # (situations, players, joint actions) expected
    successors: Ints  # (situations, joint actions, chances) the next situation
    continues: Bools  # Like successors. False if the action is illegal or the episode ends.
    cut: Bools  # Like successors. True if the episode stops, though the next state has a value.

    def masks(self, shape: tuple[int, ...]) -> list[Bools]:
        """Each player's legal actions: (situations, ai)."""
        return by_player(self.legal, shape)

    @staticmethod
    def joined(parts: list["RuleTables"]) -> "RuleTables":
        return RuleTables(*map(np.concatenate, zip(*parts, strict=True)))


class Rules:
    """A scenario's rules, which are read from a copy of its world."""

    def __init__(self, scenario: Scenario) -> None:
        if scenario.spec.bounds:
            raise NoRulesError(
                "The states are continuous, and a region of them is no Markov state, so they can "
                "be judged only by play, as an estimate."
            )
        world: Any = copy.deepcopy(scenario).start()
        if type(world) is SimpleWorld:
            world = SimpleRules(world.rules, world.author)
            world.check_replays()
        if reason := getattr(world, "why_no_rules", ""):
            raise NoRulesError(reason)
        if missing := [part for part in _MODEL_PARTS if not hasattr(world, part)]:
            raise NoRulesError(
                f"The scenario has no model of its rules: its world lacks {', '.join(missing)}."
            )
        self.world: Model = with_optional_methods(world)
        self.spec = scenario.spec
        self.chances: Floats = world.chances
        if not self.is_simple:
            self.chances = distributions(world.chances, (len(world.chances),), "chances")
        self.transitions_per_state: int = self.spec.joint_count * len(self.chances)
        self._actions_of = all_joint_actions(self.spec.shape)

    @property
    def is_simple(self) -> bool:
        """Whether the scenario is a `SimpleScenario`, which has no fixed outcomes of chance."""
        return isinstance(self.world, SimpleRules)

    @property
    def has_luck(self) -> bool:
        """Whether a step is known to be random."""
        return (
            self.world.has_drawn if isinstance(self.world, SimpleRules) else len(self.chances) > 1
        )

    def starts(self, most: int) -> Ints | None:
        """The equally likely first situations, or None if more than `most` of them differ."""
        limit = max(most, _MOST_REPEATED_STARTS)
        found = np.fromiter(itertools.islice(self.world.starts(), limit + 1), np.int64)
        return found if len(found) <= limit and len(np.unique(found)) <= most else None

    def keys(self, situations: Ints) -> Ints:
        """What the players observe in each situation."""
        return np.array([self.world.enter(one) for one in situations.tolist()], np.int64)

    def observations(self, keys: Ints) -> Ints:
        """(keys, players): what each player sees, for keys that the world itself gave."""
        seen = np.repeat(keys[:, None], len(self.spec.shape), axis=1)
        for key, own in zip(keys.tolist(), seen, strict=True):
            self.world.observe(key, own, self.spec.all_legal())
        return seen

    def legal(self, keys: Ints) -> Bools:
        """(keys, players, max_actions), for keys that the world itself gave."""
        distinct, order = np.unique(keys, return_inverse=True)
        masks = np.tile(self.spec.all_legal(), (len(distinct), 1, 1))
        for key, mask in zip(distinct.tolist(), masks, strict=True):
            self.world.observe(key, np.zeros(len(mask), np.int64), mask)
        return masks[order]

    def tables(self, situations: Ints) -> RuleTables:
        """What every joint action does in these situations, which the world itself gave."""
        count, players = len(situations), len(self.spec.shape)
        cells = count, self.spec.joint_count, len(self.chances)
        out = RuleTables(
            keys=np.zeros(count, np.int64),
            seen=np.zeros((count, players), np.int64),
            legal=np.tile(self.spec.all_legal(), (count, 1, 1)),
            rewards=np.zeros((count, players, self.spec.joint_count)),
            successors=np.zeros(cells, np.int64),
            continues=np.zeros(cells, bool),
            cut=np.zeros(cells, bool),
        )
        workspace = np.zeros(players, np.int64), np.zeros(players)
        native(enumerate_rules, when=worth_compiling("rules", out.continues.size, self.world))(
            self.world, np.array(situations), self._actions_of, self.chances, out, *workspace
        )
        return out


def with_optional_methods(world: Any) -> Any:
    """The world, with stand-ins for `observe` and `describe` if it leaves either out."""
    if hasattr(world, "observe") and hasattr(world, "describe"):
        return world
    return GuardedWorld(world, np.zeros(1, np.int64))


def positions_in(wanted: Ints, among: Ints) -> Ints:
    """Where each wanted number stands in `among`, or `len(among)` if it is absent."""
    order = np.argsort(among)
    nearest = order[np.minimum(np.searchsorted(among[order], wanted), len(among) - 1)]
    return np.where(among[nearest] == wanted, nearest, len(among))


@short_loops
def enumerate_rules(
    world: Model,
    situations: Ints,
    actions_of: Ints,
    chances: Floats,
    out: RuleTables,
    own: Ints,
    paid: Floats,
) -> None:
    """Fill `out` for these situations. `own` and `paid` are workspace, of shape (players,)."""
    for state in range(len(situations)):
        out.keys[state] = key = world.enter(situations[state])
        for player in range(len(own)):
            out.seen[state, player] = key
        world.observe(key, out.seen[state], out.legal[state])
        for joint in range(len(actions_of)):
            allowed = True
            for player in range(len(own)):
                own[player] = actions_of[joint, player]
                allowed &= out.legal[state, player, own[player]]
            for chance in range(len(chances)):
                if allowed and chances[chance] > 0:
                    if world.situation() != situations[state]:
                        world.enter(situations[state])
                    _, status = world.resolve(own, chance, paid)
                    out.successors[state, joint, chance] = world.situation()
                    out.continues[state, joint, chance] = status != ENDED
                    out.cut[state, joint, chance] = status == CUT
                    for player in range(len(own)):
                        out.rewards[state, player, joint] += chances[chance] * paid[player]
