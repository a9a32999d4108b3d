"""The game in which each player picks a whole policy, found by playing every line-up."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gametools.analysis.evaluators.case import check_run, configured
from gametools.errors import InputError
from gametools.formats.matches import Matches
from gametools.scenarios.adapters.continuous_actions import with_other_actions
from gametools.settings import as_number
from gametools.simulation.play.arena import Arena, OutOfStepsError
from gametools.simulation.play.moves import Play
from gametools.simulation.play.team import Team, environment_for, team_of
from gametools.simulation.run import Run
from gametools.studies.meta.sampled_game import SampledGame

MAX_LINEUPS, LONGEST_EPISODE = 10_000, 100_000
EPISODES, FEWEST_EPISODES, STEPS = 100, 5, 300_000  # By default.


def meta_game(
    scenario: object,
    runs: Sequence[Any] | Mapping[str, Any],
    episodes: int | None = None,
    *,
    symmetric: bool = False,
    seed: int = 0,
    **settings: Any,
) -> SampledGame:
    """Play runs or policies against each other, and make a game of their mean returns.

    Each of `runs` is an action of every player. A player who picks it plays as that same player
    does there. Payoffs are returns over an episode, with no discount.

    Args:
        scenario: Anything that `simulate` takes.
        runs: A list, or a dict by name. Each entry is a `Run`; a list of runs that are seeds of one
            learner; or a policy in any other form. With lists of seeds, all equally long, the
            k-th of each meet, and a sample is the mean of their episodes. Otherwise it is one.
        episodes: For each line-up. By default 100, or fewer to stay within 300,000 steps.
        symmetric: Whether to pool the two sides of a two-player game.
        seed: Of the episodes.
        settings: The scenario's. Any that a run did not leave at its default must be given.

    Returns:
        A `Game` with each payoff's `error` and `margin`. Its `resample()` says how often each
        equilibrium and rank holds.

    Example:
        >>> meta = gt.meta_game("stag-hunt", {"bold": lambda seen: 0, "wary": lambda seen: 1}, 2)
        >>> meta.payoffs[0].tolist()
        [[400.0, 0.0], [300.0, 200.0]]
    """
    (name, subject, spec), entries = configured(scenario, settings), named_entries(runs)
    seed = as_number("seed", seed, int, (0, math.inf))
    if episodes is not None:
        episodes = as_number("episodes", episodes, int, (1, 1_000_000))
    counts = {len(own) for own in entries.values()} - {1}
    if len(counts) > 1:
        raise InputError(f"Lists of seeds must be equally long, not of {sorted(counts)} runs.")
    seeds, lineups = max(counts, default=1), len(entries) ** len(spec.shape)
    if seeds * lineups > MAX_LINEUPS:
        raise InputError(
            f"That is {seeds * lineups:,} line-ups, past the limit of {MAX_LINEUPS:,}."
        )
    if symmetric and len(spec.shape) != 2:
        raise InputError(f"symmetric=True needs two players, not {len(spec.shape)}.")

    for label, own in entries.items():
        for run in own if isinstance(own[0], Run) else ():
            check_run(repr(label), run, scenario, subject, settings)

    subject, spec = with_other_actions(subject, spec)
    teams = [[team_of(one, subject, spec) for one in own] for own in entries.values()]
    make_env = partial(environment_for, subject, spec, list(itertools.chain(*teams)))
    arena = Arena(make_env, replace(spec, discount=1), teams[0][0], seed)
    played = list(itertools.product(range(len(teams)), repeat=len(spec.shape))) * seeds
    seated = [
        [teams[k][place // lineups % len(teams[k])] for k in picks]
        for place, picks in enumerate(played)
    ]
    rounds: list[list[list[float]]] = []
    fewest = episodes or math.ceil(FEWEST_EPISODES / seeds)
    while len(rounds) < fewest or (not episodes and len(rounds) < EPISODES and arena.steps < STEPS):
        rounds.append([_returns(arena, one) for one in seated])
    paid = np.mean(rounds, axis=0, keepdims=True) if seeds > 1 else np.array(rounds)
    matches = Matches(
        players=list(spec.players),
        actions=[list(entries)] * len(spec.shape),
        played=np.tile(played, (len(paid), 1)),
        paid=np.concatenate(paid),
    )
    if symmetric and seeds > 1:
        matches = _both_sides_as_one(matches)
    return SampledGame(matches, symmetric=symmetric, title=f"Policies in {name}")


def _returns(arena: Arena, seated: Sequence[Team]) -> list[float]:
    """Of one episode, in which player k is from the team `seated[k]`."""
    arena.seat(seated)
    return whole_episodes(arena, [Play(arena.new_seed())])[0]


def whole_episodes(arena: Arena, plays: Sequence[Play]) -> list[list[float]]:
    arena.budget = arena.steps + (LONGEST_EPISODE + 1) * len(plays)
    try:
        return arena.play(plays)
    except OutOfStepsError:
        raise InputError(
            f"An episode went on past {LONGEST_EPISODE:,} steps, the limit. Lower max_steps."
        ) from None


def _both_sides_as_one(matches: Matches) -> Matches:
    """Two seeds are the same seeds on either side, so their two line-ups make one sample."""
    count = len(matches.actions[0])
    paid = matches.paid.reshape(-1, count, count, 2)
    means = (paid + paid.swapaxes(1, 2)[..., ::-1]).reshape(-1, 2) / 2
    kept = matches.played[:, 0] <= matches.played[:, 1]
    return matches._replace(played=matches.played[kept], paid=means[kept])


def named_entries(runs: Any) -> dict[str, list[Any]]:
    """Each entry by name, as a list of its seeds."""
    if not isinstance(runs, Mapping | list | tuple) or not runs:
        raise InputError(f"runs must be a list or a dict of runs or policies, not {runs!r:.40}.")

    def seeds(entry: Any) -> list[Any]:
        are_runs = isinstance(entry, list | tuple) and any(isinstance(one, Run) for one in entry)
        if are_runs and not all(isinstance(one, Run) for one in entry):
            raise InputError("A list of seeds must hold only runs.")
        return list(entry) if are_runs else [entry]

    if isinstance(runs, Mapping):
        return {str(label): seeds(entry) for label, entry in runs.items()}
    entries = list(map(seeds, runs))
    firsts = [own[0] for own in entries]
    labels = [one.learner_name if isinstance(one, Run) else "policy" for one in firsts]
    for suffixes in (
        [f" seed {one.seed}" if isinstance(one, Run) else "" for one in firsts],
        [f" ({place + 1})" for place in range(len(firsts))],
    ):
        uses = Counter(labels)
        labels = [own + more * (uses[own] > 1) for own, more in zip(labels, suffixes, strict=True)]
    return dict(zip(labels, entries, strict=True))
