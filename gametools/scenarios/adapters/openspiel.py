"""An OpenSpiel game of many steps as a scenario, with its rules where they fit in tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from gametools.errors import InputError
from gametools.formats import libraries
from gametools.games.game import Game
from gametools.games.markov import MarkovGame
from gametools.games.spec import Spec
from gametools.scenarios.adapters.environment import Environment, Turn
from gametools.scenarios.adapters.openspiel_play import (
    SpielEnvironment,
    legal_actions,
    legal_joint_actions,
    played,
    random_play,
)
from gametools.scenarios.adapters.openspiel_source import Loaded, load
from gametools.scenarios.adapters.openspiel_tables import NoTablesError, Tables, one_line, tables_of
from gametools.scenarios.adapters.world import ObservedRules, ObservedWorld
from gametools.scenarios.api import World
from gametools.settings import Settings, configure, setting

# A limit on the game's length is no part of its states if it is at least this far off, and the
# discount leaves at most this weight to what happens there.
_FAR_STEPS, _FAR_WEIGHT = 100, 1e-4
_NAMING_STEPS = 200


@dataclass(frozen=True)
class OpenSpiel(Settings):
    """An OpenSpiel game. Build it with `from_openspiel`."""

    source: Loaded
    discount: float = setting(0.99, "Discount factor", within=(0, 1))
    max_steps: int = setting(1_000, "Episodes are cut here", within=(1, 10**9))
    view: str = setting(
        "auto",
        "What players see. By default, information states if information is imperfect",
        choices=("auto", "observation", "information-state"),
    )
    max_transitions: int = setting(
        2**18, "A game with more is played, and not put in tables", within=(0, 2**24)
    )

    @property
    def name(self) -> str:
        return str(self._kind.short_name)

    @cached_property
    def spec(self) -> Spec:
        game, kind = self.source.game, self._kind
        pays_once = kind.reward_model.name == "TERMINAL"
        return Spec(
            actions=_action_names(game),
            players=SpielEnvironment(game, self._recall).players,
            discount=self.discount,
            max_steps=min(self.max_steps, game.max_game_length()),
            zero_sum=pays_once and kind.utility.name == "ZERO_SUM",
            shared_reward=pays_once and kind.utility.name == "IDENTICAL",
        )

    @property
    def model(self) -> MarkovGame | None:
        """The rules, unless information is imperfect or the game is too large."""
        return tables.model if isinstance(tables := self._tables(), Tables) else None

    def start(self) -> World:
        if isinstance(tables := self._tables(), Tables):
            return tables.world()
        env = SpielEnvironment(self.source.game, self._recall, as_text=True)
        rules = ObservedRules(env, self.spec, _table_key)
        return ObservedWorld(rules, self.name, f"{self.name} {tables}.")

    def environment(self) -> Environment:
        """A new environment, in which a seed and the actions decide an episode."""
        return SpielEnvironment(self.source.game, self._recall)

    def turn(self, state: int) -> Turn:
        """What `environment` shows in a state of `model` that is not terminal."""
        tables, env = self._tables(), SpielEnvironment(self.source.game, self._recall)
        assert isinstance(tables, Tables)
        return env.at(tables.states[state])

    @property
    def _kind(self) -> Any:
        return self.source.game.get_type()

    @property
    def _hides(self) -> bool:
        return bool(self._kind.information.name == "IMPERFECT_INFORMATION")

    @property
    def _recall(self) -> bool:
        return self._hides if self.view == "auto" else self.view == "information-state"

    def _tables(self) -> Tables | str:
        """Or else why there are none."""
        if self._hides:
            return "has imperfect information, so it is no Markov game"
        if self._recall:
            return "is seen through information states, which are not put in tables"
        length = self.source.game.max_game_length()
        timed = length < _FAR_STEPS or self.discount**length > _FAR_WEIGHT
        return _searched(self.source, self.spec, timed, self.max_transitions)


def from_openspiel(game: Any, **settings: Any) -> Game | OpenSpiel:
    """Convert a game from OpenSpiel.

    Args:
        game: A `pyspiel.Game`, or the text that `pyspiel.load_game` takes.
        settings: For a game of many steps: `discount`, `max_steps`, `view` and `max_transitions`.

    Returns:
        For one simultaneous move, a `Game` with the same payoffs, title and names of actions.
        Otherwise a scenario, whose rules `markov_game` gives if they fit in tables.

    Example:
        >>> gt.from_openspiel("matrix_rps").actions[0]
        ('Rock', 'Paper', 'Scissors')
        >>> gt.markov_game(gt.from_openspiel("oshi_zumo(coins=4,size=1)"), discount=0.9)
        <MarkovGame: 47 states (1 terminal), 5 x 5 actions, discount 0.9>
    """
    game = load(game) if (from_text := isinstance(game, str)) else game
    if not hasattr(game, "new_initial_state") or _is_one_shot(game):
        one_shot = libraries.from_openspiel(game)
        if settings:
            raise InputError(f"{game} is over after one move, so it takes no {min(settings)}.")
        return one_shot
    kind = game.get_type()
    if kind.dynamics.name == "MEAN_FIELD":
        raise InputError(f"{kind.short_name} is a mean-field game, with no finite set of players.")
    if kind.chance_mode.name == "SAMPLED_STOCHASTIC":
        raise InputError(f"{kind.short_name} draws its own random numbers, so no seed repeats it.")
    scenario: OpenSpiel = configure(OpenSpiel(Loaded(game, from_text)), settings)
    return scenario


def reloaded(settings: Mapping[str, Any], rules_hash: str) -> OpenSpiel | None:
    """The scenario with a saved run's settings, if OpenSpiel is here and gives the same rules."""
    others = {name: value for name, value in settings.items() if name != "source"}
    try:
        scenario = from_openspiel(settings["source"], **others)
    except InputError:
        return None
    if not isinstance(scenario, OpenSpiel) or (model := scenario.model) is None:
        return None
    return scenario if model.content_hash == rules_hash else None


def _is_one_shot(game: Any) -> bool:
    if not (start := game.new_initial_state()).is_simultaneous_node():
        return False
    if game.get_type().information.name == "ONE_SHOT":
        return True
    return all(played(start, actions).is_terminal() for actions in legal_joint_actions(start))


@lru_cache(maxsize=4)
def _searched(source: Loaded, spec: Spec, timed: bool, most_transitions: int) -> Tables | str:
    try:
        return tables_of(source.game, spec, timed, most_transitions)
    except NoTablesError as reason:
        return str(reason)


def _action_names(game: Any) -> list[list[str]]:
    """An action has a name only in a state. One that is not met under one name keeps its number."""
    met: dict[tuple[int, int], set[str]] = {}
    for state, _ in random_play(game, _NAMING_STEPS, longest=_NAMING_STEPS // 10):
        for player, own in enumerate(legal_actions(state)):
            for action in own:
                met.setdefault((player, action), set()).add(state.action_to_string(player, action))
    named = {place: min(names) for place, names in met.items() if len(names) == 1}
    actions = range(game.num_distinct_actions())
    return [[named.get((one, a), str(a)) for a in actions] for one in range(game.num_players())]


def _table_key(player: int, observation: Any) -> Any:
    return one_line(observation) if isinstance(observation, str) else observation
