"""Cross-play of teams that were trained anywhere."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gametools.analysis.evaluators.case import check_run, configured
from gametools.analysis.seeds.cross_play import MOST_SEEDS, CrossPlay, scored_pairs
from gametools.errors import InputError
from gametools.games.spec import ENDED
from gametools.scenarios.adapters.continuous_actions import with_other_actions
from gametools.settings import as_number
from gametools.simulation.play.arena import WAVE, Arena
from gametools.simulation.play.episodes import Played
from gametools.simulation.play.moves import Play
from gametools.simulation.play.team import environment_for, team_of
from gametools.simulation.run import Run
from gametools.studies.meta.meta_game import EPISODES, named_entries, whole_episodes


def cross_play(
    scenario: object,
    teams: Sequence[Any] | Mapping[str, Any],
    episodes: int = EPISODES,
    *,
    seed: int = 0,
    **settings: Any,
) -> CrossPlay:
    """What teams that trained apart lose when their players are mixed.

    One team supplies the first half of the players, and another the rest.

    Args:
        scenario: As for `audit`.
        teams: A list, or a dict by name, of policies in any form: one for each seed.
        episodes: For each ordered pair. All pairs play with the same seeds.
        seed: Of the episodes.
        settings: The scenario's.

    Returns:
        The `pairs`, a `matrix()` of undiscounted returns, and the `loss` with its `margin`.

    Example:
        >>> teams = {"bold": lambda seen: "Stag", "wary": lambda seen: "Hare"}
        >>> gt.cross_play("stag-hunt", teams, 2, max_steps=1).loss
        1.5
    """
    (_, subject, spec), entries = configured(scenario, settings), named_entries(teams)
    episodes = as_number("episodes", episodes, int, (2, 1_000_000))
    if not 2 <= len(entries) <= MOST_SEEDS or len(spec.shape) < 2:
        raise InputError(f"Cross-play needs 2 to {MOST_SEEDS} teams, and two players or more.")
    for label, (first, *others) in entries.items():
        if others:
            raise InputError(f"{label!r} is a list of runs. Give each as a team of its own.")
        if isinstance(first, Run):
            check_run(repr(label), first, scenario, subject, settings)
    subject, spec = with_other_actions(subject, spec)
    named = {label: team_of(own[0], subject, spec) for label, own in entries.items()}
    make_env = partial(environment_for, subject, spec, [*named.values()])
    seed = as_number("seed", seed, int, (0, math.inf))
    arena = Arena(make_env, replace(spec, discount=1), next(iter(named.values())), seed)
    seeds, pairs = [arena.new_seed() for _ in range(episodes)], {}
    firsts = len(spec.shape) // 2
    for one, other in itertools.product(named, repeat=2):
        arena.seat([named[one if k < firsts else other] for k in range(len(spec.shape))])
        pairs[one, other] = _played(arena, seeds)
    return scored_pairs(pairs, spec, "length" if spec.success or spec.failure else "return")


def _played(arena: Arena, seeds: Sequence[int]) -> Played:
    rows = []
    for first in range(0, len(seeds), WAVE):
        plays = [Play(seed, moves=[]) for seed in seeds[first : first + WAVE]]
        for play, returns in zip(plays, whole_episodes(arena, plays), strict=True):
            assert play.moves
            rows.append((len(play.moves), play.moves[-1].status == ENDED, returns))
    steps, ended, paid = map(np.array, zip(*rows, strict=True))
    untold: Any = np.zeros(len(steps))
    return Played(steps, ended, paid, untold, untold, untold, untold)
