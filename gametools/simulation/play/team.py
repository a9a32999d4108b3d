"""The one conversion of a policy, in any form, into a team that can play a scenario."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import numpy as np

from gametools.arrays import Floats, Ints
from gametools.errors import InputError, NoAnswerError
from gametools.games.checks import legal_cells
from gametools.games.markov import MarkovGame
from gametools.games.policy import (
    TablePolicy,
    checked_policy,
    for_each_player,
    is_numbers,
    is_whole,
    with_rows,
)
from gametools.games.policy.answers import Chances
from gametools.games.policy.players import Player, Question, Values, check_own_memories
from gametools.games.spec import Spec
from gametools.games.stage_games import StageGames
from gametools.scenarios.adapters.environment import Environment, Turn
from gametools.scenarios.adapters.openspiel_play import AtState
from gametools.simulation.ground_truth import given_model, whole_game
from gametools.simulation.play.environments import environment_of
from gametools.simulation.play.final_policy import (
    FinalPolicy,
    UniformPlay,
    final_policy,
    keyed_policy,
    table_at,
    tabulated,
)
from gametools.simulation.play.points import Standing
from gametools.simulation.rules.model import positions_in, with_optional_methods
from gametools.simulation.rules.whole_game import WholeGame
from gametools.simulation.run import Run, table_policy
from gametools.text.words import printable, shape_text

_MOST_REMEMBERED = 200_000


@dataclass(frozen=True, eq=False)
class Team:
    """Either `players`, who are asked about their own observations, or a policy that is `keyed`.

    Attributes:
        run: The run whose keys those are.
    """

    players: Sequence[Player] = ()
    keyed: FinalPolicy | None = None
    run: Run | None = None
    _known: dict[int, tuple[list[Chances], Chances]] = field(default_factory=dict)

    @property
    def is_correlated(self) -> bool:
        return self.keyed is not None and len(self.keyed.joint) > 0

    @property
    def draws_itself(self) -> bool:
        return any(player.draws_itself for player in self.players)

    @property
    def is_partial(self) -> bool:
        """Whether play is only taken to be uniform at keys for which it has no row."""
        return bool(self.run and self.keyed and isinstance(self.keyed.unplayed, UniformPlay))

    def keyed_chances(self, env: Any, turn: Turn) -> tuple[list[Chances], Chances]:
        """Each player's probabilities; and those of all joint actions, if they draw together."""
        assert self.keyed
        if turn.key is None or not (known := self._known.get(turn.key)):
            world: Any = env.world if turn.point is None else Standing(turn.point)
            (policy := self.keyed).look(world, turn.key or 0)
            rows = zip(policy.own.tolist(), policy.counts.tolist(), strict=True)
            known = [tuple(row[:count]) for row, count in rows], tuple(policy.joint.tolist())
            if turn.key is not None and len(self._known) < _MOST_REMEMBERED:
                self._known[turn.key] = known
        return known


def question_of(player: Player, turn: Turn, seat: int, memory: Any = None) -> Question:
    """What a player in this seat is asked."""
    if not player.goes_by_state:
        return Question(turn.observations[seat], turn.legal[seat], memory)
    if turn.state is None:
        raise InputError(
            f"The policy of {player.name} is OpenSpiel's, and this is no game of many steps from "
            "there. For a game of one move, give its probabilities."
        )
    return Question(AtState(turn.state, seat), turn.legal[seat])


def seen_by(turn: Turn, seat: int) -> Any:
    """A player's observation, or OpenSpiel's words for it, for people to read."""
    seen = turn.observations[seat]
    return seen if turn.state is None or seen is None else str(AtState(turn.state, seat))


def team_of(
    given: Any,
    scenario: Any,
    spec: Spec,
    *,
    values: Sequence[Values | None] = (),
) -> Team:
    """The team that plays as `given`. A player who has only `values` takes the best of those."""
    model = given_model(scenario)
    if isinstance(given, Run):
        _check_actions(given, spec.shape)
        if given.spec.bounds != spec.bounds:
            raise InputError("The run learned within other bounds than this scenario's.")
        if _shares_keys(given, model):
            return Team(keyed=final_policy(given), run=given)
    if is_whole(given):
        whole = whole_game(scenario, may_sample=False)
        return _by_keys(checked_policy(given, whole.model), whole)
    parts = for_each_player(given, spec.players, "A policy")
    if model and all(map(is_numbers, parts)):
        return _by_keys(checked_policy(parts, model), WholeGame(model, np.arange(len(model))))
    parts = [own if part is None else part for part, own in zip_longest(parts, values)]
    if missing := [name for name, own in zip(spec.players, parts, strict=True) if own is None]:
        raise InputError(f"{printable(missing[0])} has no policy.")
    players = [*players_of(dict(enumerate(parts)), scenario, spec).values()]
    check_own_memories(players)
    return Team(players)


def players_of(parts: Mapping[int, Any], scenario: Any, spec: Spec) -> dict[int, Player]:
    """From one player's policy for each of some seats."""
    model, sent = given_model(scenario), environment_of(scenario, spec).actions
    parts = {k: with_rows(part, model, k) if model else part for k, part in parts.items()}
    return {k: Player(part, spec.players[k], spec.actions[k], sent[k]) for k, part in parts.items()}


def environment_for(scenario: Any, spec: Spec, teams: Sequence[Team]) -> Environment:
    """An environment whose turns have all that these teams go by."""
    return environment_of(scenario, spec, keyed=any(team.keyed for team in teams))


def in_tables(
    policy: FinalPolicy, scenario: Any, whole: WholeGame
) -> tuple[TablePolicy, FinalPolicy]:
    """The policy twice: by the states of the scenario's tables, and by key with no learner."""
    live = ~whole.model.terminal
    world: Any = whole.world
    if world is None and not np.isin(whole.keys[live], policy.known.used()).all():
        world = with_optional_methods(scenario.start())
    policy = tabulated(policy, world, whole.keys[live])
    table = table_at(policy, np.where(live, whole.keys, whole.keys[live][0]))
    for rows in table.own, table.joint:
        if rows is not None:
            rows[~live] = 0
    return table, policy


def run_policy_in(run: Run, games: StageGames | MarkovGame) -> TablePolicy:
    """A run's final policy in the states of its table, its true games or a Markov game."""
    _check_actions(run, games.shape)
    if isinstance(games, StageGames):
        states = getattr(games, "numbers", np.arange(len(games)))
        is_true = hasattr(games, "numbers") and np.array_equal(run.keys[states], games.keys)  # type: ignore[attr-defined]
        if is_true or len(games) == len(run.keys):
            return table_policy(run).take(states)
        if not (model := given_model(run.scenario)) or len(model) != len(games):
            raise InputError(
                f"The run has {len(run.keys):,} states, and the table {len(games):,}, so its "
                "policy does not fit."
            )
        games = model
    try:
        whole = whole_game(run.scenario, len(games)) if run.scenario is not None else None
    except NoAnswerError:
        whole = None
    if whole and whole.model == games:  # The learner may have a policy for states it never met.
        return in_tables(final_policy(run), run.scenario, whole)[0]
    return _matched_by_key(run, games)


def _check_actions(run: Run, shape: tuple[int, ...]) -> None:
    if run.spec.shape != shape:
        raise InputError(
            f"The run has {shape_text(run.spec.shape)} actions, and the game has "
            f"{shape_text(shape)}. Is it a run of this game?"
        )


def _shares_keys(run: Run, model: MarkovGame | None) -> bool:
    """Whether the run's keys mean the same in a scenario with these tables of its own, or none."""
    own = given_model(run.scenario)
    if own is None or model is None:
        return own is model
    return own == model or (np.array_equal(own.keys, model.keys) and _names(own) == _names(model))


def _names(model: MarkovGame) -> list[str]:
    return list(model.states or ())


def _by_keys(table: TablePolicy, whole: WholeGame) -> Team:
    live = np.flatnonzero(~whole.model.terminal)
    keys, first, alike = np.unique(whole.keys[live], return_index=True, return_inverse=True)
    if len(keys) < len(live) and not np.array_equal(
        table.chances(live), table.chances(live[first[alike]])
    ):
        raise InputError(
            "The policy differs between states that the players cannot tell apart. To let them "
            "see the whole state, pass markov_game(scenario) in place of the scenario."
        )
    return Team(keyed=keyed_policy(table.take(live[first]), keys))


def _matched_by_key(run: Run, model: MarkovGame) -> TablePolicy:
    """The run's policy in a game other than its own, and uniform play where it has none."""
    keys: Ints = run.keys
    if own := given_model(run.scenario):
        if own.states and model.states and set(own.states).isdisjoint(model.states):
            raise InputError(
                f"The run has states such as {own.name(0)!r:.60}, and the game has others, such as "
                f"{model.name(0)!r:.60}. Is it a run of this game, with the same settings?"
            )
        keys = own.keys[keys]  # Such a run goes by its states' numbers.
    rows = positions_in(model.keys, keys)
    if not (played := (rows < len(keys)) & ~model.terminal).any():
        raise InputError("The run played none of the game's states. Is it a run of this game?")
    table = table_policy(run).take(rows[played])

    def scaled(chances: Floats, legal: Any) -> Floats:
        whole = np.zeros(legal.shape)
        whole[played] = chances.reshape(-1, *legal.shape[1:]) * legal[played]
        axes = tuple(range(1, legal.ndim))
        whole = np.where(whole.any(axis=axes, keepdims=True), whole, legal)
        return np.asarray(whole / whole.sum(axis=axes, keepdims=True))

    if table.joint is not None:
        return checked_policy(scaled(table.joint, legal_cells(model.legal)), model)
    each = enumerate(model.legal)
    return checked_policy([scaled(table.own[:, k, : own.shape[1]], own) for k, own in each], model)
