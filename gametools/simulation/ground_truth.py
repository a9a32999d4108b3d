"""A scenario's `MarkovGame`, found by a breadth-first search from its starts."""

from typing import Any

import numpy as np

from gametools.games.checks import legal_cells
from gametools.games.markov import MarkovGame
from gametools.games.spec import Spec
from gametools.scenarios.api import Scenario
from gametools.settings import as_number, configure
from gametools.simulation.catalogue import find
from gametools.simulation.rules.model import Rules, RuleTables, positions_in
from gametools.simulation.rules.simple import NoRulesError, SimpleRules
from gametools.simulation.rules.simple_game import CALLS, simple_game
from gametools.simulation.rules.whole_game import (
    Found,
    Steps,
    TooManyStatesError,
    WholeGame,
    game_of,
    too_many,
)

__all__ = ["TooManyStatesError", "given_model", "markov_game", "state_limit", "whole_game"]

# A transition is a state, a joint action and an outcome of chance.
USUAL_TRANSITIONS = 2**22
MAX_TRANSITIONS = 2**27
_USUAL_STATES = 100_000
_BATCH_TRANSITIONS = 2**15


def markov_game(scenario: object, *, max_states: int | None = None, **settings: Any) -> MarkovGame:
    """List a scenario's rules as tables, for the states that can be reached from its starts.

    Args:
        scenario: A built-in name, an object whose world is a `Model`, or a `SimpleScenario` whose
            random draws have finitely many outcomes.
        max_states: Refuse a scenario with more states. By default 100,000, or fewer if those would
            have more than `USUAL_TRANSITIONS`. No value allows more than `MAX_TRANSITIONS`.
        settings: The scenario's settings.

    Returns:
        A `MarkovGame`. Each state is a whole situation, so several may share one of its `keys`.
        If episodes can end, the last state is the only terminal one. The cut at `max_steps` is no
        part of the game.

    Example:
        >>> model = gt.markov_game("expedition")
        >>> model.shape, model.terminal.tolist()
        ((3, 3, 3), [False, False, False, True])
    """
    subject = configure(find("scenario", scenario)[1], settings)
    return whole_game(subject, max_states, may_sample=False).model


def given_model(scenario: object) -> MarkovGame | None:
    """The scenario's tables, if it brings its own."""
    return model if isinstance(model := getattr(scenario, "model", None), MarkovGame) else None


def whole_game(
    scenario: Scenario,
    max_states: int | None = None,
    least: int = 0,
    *,
    spec: Spec | None = None,
    may_sample: bool = True,
) -> WholeGame:
    """The scenario's tables, or a `NoAnswerError` that says why there are none.

    `least` is a number of states that it is known to have, so that it can be refused at once. A
    `spec` may give it another discount or cut.
    """
    spec = spec or scenario.spec
    if model := given_model(scenario):
        # Its tables are there already, so only a limit that was asked for applies.
        if max_states is not None and len(model) > (limit := state_limit(1, max_states)):
            raise too_many(limit)
        whole = WholeGame(model, np.arange(len(model)), is_given=True)
        return (
            whole if spec.discount == scenario.spec.discount else whole.at_discount(spec.discount)
        )
    rules = Rules(scenario)
    width = rules.transitions_per_state or spec.joint_count
    if least > (limit := state_limit(width, max_states, CALLS if rules.is_simple else None)):
        raise too_many(limit)
    if not isinstance(rules.world, SimpleRules):
        return _explored(rules, spec, limit)
    if listed := simple_game(rules.world, spec, limit, may_sample):
        return listed
    raise NoRulesError(
        "The scenario draws random numbers whose outcomes cannot be listed. Those of rng.integers, "
        "choice, permutation, shuffle and binomial can, and so can a comparison of rng.random()."
    )


def _explored(rules: Rules, spec: Spec, limit: int) -> WholeGame:
    if (starts := rules.starts(limit)) is None:
        raise too_many(limit)
    found = list(dict.fromkeys(starts.tolist()))
    depths, parts, done = dict.fromkeys(found, 0), [], 0
    while done < len(found):
        depth = depths[found[done]]
        batch = found[done : done + max(1, _BATCH_TRANSITIONS // rules.transitions_per_state)]
        batch = [one for one in batch if depths[one] == depth]
        parts.append(part := rules.tables(np.array(batch)))
        done += len(batch)
        reached = np.unique(part.successors[part.continues]).tolist()
        new = [one for one in reached if one not in depths]
        depths.update(dict.fromkeys(new, depth + 1))
        found += new
        if len(found) > limit:
            raise too_many(limit)

    situations, tables = np.array(found), RuleTables.joined(parts)
    start = np.bincount(positions_in(starts, situations), minlength=len(found)) / len(starts)
    reachable = Found(situations, tables.keys, tables.legal, start)
    playable = legal_cells(tables.masks(spec.shape)).reshape(len(found), -1)
    possible = playable[..., None] & (rules.chances > 0)
    cells, chances = np.nonzero(possible.reshape(-1, len(rules.chances)))
    continues, cut = tables.continues[possible], tables.cut[possible]
    steps = Steps(
        cells, rules.chances[chances], tables.successors[possible], continues, tables.rewards
    )
    model = game_of(spec, reachable, steps, rules.world.describe, bool(cut.any()))
    ending = None
    if cut.any():
        steps = steps._replace(continues=continues & ~cut)
        ending = game_of(spec, reachable, steps, rules.world.describe, can_end=True)
    return WholeGame(model, model.keys, rules.world, tables.seen, ending)


def state_limit(
    transitions_per_state: int, max_states: int | None, usual: int | None = None
) -> int:
    """The most states to allow: `max_states`, or by default those with `usual` transitions."""
    if max_states is None:
        return max(1, min(_USUAL_STATES, (usual or USUAL_TRANSITIONS) // transitions_per_state))
    wanted = as_number("max_states", max_states, int, within=(1, np.inf))
    return int(min(wanted, MAX_TRANSITIONS // transitions_per_state))
