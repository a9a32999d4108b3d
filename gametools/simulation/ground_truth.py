"""A scenario's `MarkovGame`, found by a breadth-first search from its starts."""

import copy
from typing import Any, NamedTuple

import numpy as np

from gametools.arrays import Bools, Floats, Ints
from gametools.errors import InputError
from gametools.games.markov import MarkovGame
from gametools.scenarios.api import Scenario
from gametools.settings import as_number, configure
from gametools.simulation.catalogue import find
from gametools.simulation.rules import Rules, RuleTables
from gametools.simulation.simple_rules import SimpleRules

# A transition is a state, a joint action and an outcome of chance.
USUAL_TRANSITIONS = 2**22
MAX_TRANSITIONS = 2**27
SAMPLES = 16  # Independent samples of rules that cannot be enumerated.
_USUAL_STATES = 100_000
_SIMPLE_TRANSITIONS = 2**18  # Plain Python takes some seconds over so many.
_SAMPLED_TRANSITIONS = 2**17
_LEAST_DRAWS, _MOST_DRAWS = 2, 256  # For each cell of each sample.
_BATCH_TRANSITIONS = 2**15


class TooManyStatesError(InputError):
    """The scenario reaches more states than were allowed. It is an `InputError`.

    Example:
        >>> gt.markov_game("soccer", max_states=10)
        Traceback (most recent call last):
        gametools.simulation.ground_truth.TooManyStatesError: The scenario has more than 10 ...
    """


class WholeGame(NamedTuple):
    """A scenario in tables. If its steps had to be sampled, `model` is the mean of `samples`."""

    model: MarkovGame
    keys: Ints  # (states,) the key by which a run knows each state
    rules: Rules | None = None  # None if the scenario gave its own tables.
    samples: tuple[MarkovGame, ...] = ()
    draws: int = 0  # For each cell, over all the samples.
    start_draws: int = 0  # How many resets stand for the starts, or 0 if those are exact.
    uncut: MarkovGame | None = None  # Where a step can cut an episode: the game that ends there.
    random_cells: Bools | None = None  # (states, joint actions) whose steps were sampled


def markov_game(scenario: object, *, max_states: int | None = None, **settings: Any) -> MarkovGame:
    """List a scenario's rules as tables, for the states that can be reached from its starts.

    Args:
        scenario: A built-in name, an object whose world is a `Model`, or a `SimpleScenario` whose
            steps draw no random numbers.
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
    if isinstance(getattr(subject, "model", None), MarkovGame):
        return whole_game(subject, max_states).model
    rules = Rules(subject)
    if not rules.needs_sampling:
        model = _explored([rules], max_states).model
    if rules.needs_sampling:
        raise InputError(
            "The scenario's steps draw random numbers, so its chances cannot be listed. "
            "Give it a `model`, or a world that is a Model."
        )
    assert isinstance(model, MarkovGame)
    return model


def whole_game(scenario: Scenario, max_states: int | None = None, least: int = 0) -> WholeGame:
    """The scenario's tables, exact or sampled.

    `least` is a number of states that it is known to have, so that it can be refused at once.
    """
    if isinstance(model := getattr(scenario, "model", None), MarkovGame):
        # Its tables are there already, so only a limit that was asked for applies.
        if max_states is not None and len(model) > (limit := state_limit(1, max_states)):
            raise too_many(limit)
        return WholeGame(model, np.arange(len(model)))
    rules = Rules(scenario)
    if not rules.needs_sampling:
        found = _explored([rules], max_states, least)
    if not rules.needs_sampling:
        return found

    def sampled(draws: int) -> WholeGame:
        samples = [rules.sample(number, draws) for number in range(SAMPLES)]
        return _explored(samples, max_states, least)

    rough = sampled(_LEAST_DRAWS)
    cells = len(rough.model) * rules.spec.joint_count
    if (draws := min(_SAMPLED_TRANSITIONS // (SAMPLES * cells), _MOST_DRAWS)) <= _LEAST_DRAWS:
        return rough
    try:
        return sampled(draws)
    except TooManyStatesError:  # More draws found many more states.
        return rough


def mean_game(games: tuple[MarkovGame, ...]) -> MarkovGame:
    """The game whose chances and rewards are the means of these, which share their states."""
    mean = with_rewards(games[0], np.mean([game.rewards for game in games], axis=0))
    mean.transitions = sum(game.transitions for game in games) / len(games)
    return mean


def with_rewards(model: MarkovGame, rewards: Floats) -> MarkovGame:
    """The same states and moves, with other rewards of the same shape."""
    changed = copy.copy(model)
    changed.rewards = rewards
    vars(changed).pop("content_hash", None)  # It is cached, and was that of the old rewards.
    return changed


def _explored(samples: list[Rules], max_states: int | None, least: int = 0) -> WholeGame:
    """A breadth-first search from the starts, along the steps of every sample of the rules."""
    rules = samples[0]
    width = rules.transitions_per_state * len(samples)
    limit = state_limit(width, max_states, _SIMPLE_TRANSITIONS if rules.is_simple else None)
    if least > limit or (starts := rules.starts(limit)) is None:
        raise too_many(limit)
    found = list(dict.fromkeys(starts.tolist()))
    depths, parts, done = dict.fromkeys(found, 0), [], 0
    # A simple scenario may count its steps in its state, or have no rules past a cut. So states
    # that no episode can be in are left out, and are worth 0, as they are to a learner.
    deepest = rules.spec.max_steps - 1 if rules.is_simple else np.inf
    while done < len(found):
        depth = depths[found[done]]
        batch = found[done : done + max(1, _BATCH_TRANSITIONS // width)]
        batch = [one for one in batch if depths[one] == depth]
        parts.append([sample.tables(np.array(batch)) for sample in samples])
        done += len(batch)
        for part in parts[-1] if depth < deepest else ():
            reached = part.successors[part.continues & ~(part.cut & rules.is_simple)]
            new = [one for one in np.unique(reached).tolist() if one not in depths]
            depths.update(dict.fromkeys(new, depth + 1))
            found += new
        if len(found) > limit:
            raise too_many(limit)
    each = [RuleTables.joined(list(own)) for own in zip(*parts, strict=True)]
    return _tables(rules, np.array(found), each, starts)


def _tables(rules: Rules, situations: Ints, samples: list[RuleTables], starts: Ints) -> WholeGame:
    has_cuts = any(own.cut.any() for own in samples)

    def games(tables: list[RuleTables]) -> tuple[MarkovGame, ...]:
        can_end = has_cuts or len(samples) > 1  # So that they all have the same states.
        return tuple(rules.game(situations, own, starts, can_end=can_end) for own in tables)

    each = games(samples)
    whole = WholeGame(each[0], each[0].keys, rules)
    if rules.is_simple and len(np.unique(starts)) > 1:
        whole = whole._replace(start_draws=len(starts))
    if has_cuts:
        ending = [own._replace(continues=own.continues & ~own.cut) for own in samples]
        whole = whole._replace(uncut=mean_game(games(ending)))
    if len(samples) == 1:
        return whole
    assert isinstance(rules.world, SimpleRules)
    return whole._replace(
        model=mean_game(each),
        samples=each,
        draws=len(samples) * len(rules.chances),
        random_cells=np.pad(rules.world.random_cells(situations), [(0, 1), (0, 0)]),
    )


def state_limit(
    transitions_per_state: int, max_states: int | None, usual: int | None = None
) -> int:
    """The most states to allow: `max_states`, or by default those with `usual` transitions."""
    if max_states is None:
        return max(1, min(_USUAL_STATES, (usual or USUAL_TRANSITIONS) // transitions_per_state))
    wanted = as_number("max_states", max_states, int, within=(1, np.inf))
    return int(min(wanted, MAX_TRANSITIONS // transitions_per_state))


def too_many(limit: int) -> TooManyStatesError:
    return TooManyStatesError(
        f"The scenario has more than {limit:,} states, the limit (max_states)."
    )
