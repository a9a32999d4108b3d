"""What the players' own values or a critic say of each action, beside what it really pays.

Values can know only what they are shown. So they are blamed by the mean over visits that look alike
to them, and never for a single state, in which something hidden may favour one action.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gametools.analysis.cells import Examined, own_values
from gametools.arrays import Floats
from gametools.errors import InputError
from gametools.games.critics import Critic
from gametools.games.policy.observations import key_of, numbers_in
from gametools.games.policy.players import Question, Values
from gametools.games.spec import Spec
from gametools.games.stage_games import StageGames
from gametools.intervals import half_width
from gametools.scenarios.adapters.environment import Turn
from gametools.solvers.negligible import beyond_rounding

_NEAREST = 16  # Visits that are pooled, where an observation has had fewer.


class Believed(NamedTuple):
    """One player's values."""

    views: Sequence[Any]  # What they were shown in each state.
    values: Callable[[int], Floats]  # Of each action, in the state at this place.


def by_values(own: Values, player: int, turns: Sequence[Turn]) -> Believed:
    cases = [Question(turn.observations[player], turn.legal[player]) for turn in turns]
    own.check_steady([case for case in cases if len(case.legal) > 1][:200])
    return Believed([case.observation for case in cases], lambda k: own(*cases[k][:2]))


def critic_games(
    critic: Critic, spec: Spec, turns: Sequence[Turn], examined: Examined
) -> StageGames:
    """A state, for the critic, is the numbers of all the players' observations, end to end."""
    states = [numbers_in(turn.observations) for turn in turns]
    if len({len(own) for own in states}) > 1:
        raise InputError("A critic needs observations that hold as many numbers at every step.")
    return StageGames.from_critic(
        critic, np.array(states), spec.actions, players=spec.players, names=examined.names
    )


def by_critic(games: StageGames, turns: Sequence[Turn], examined: Examined) -> list[Believed]:
    values = own_values(np.asarray(games.q, float), examined.policy.chances())
    views = [turn.observations for turn in turns]
    return [Believed(views, own.__getitem__) for own in values.swapaxes(0, 1)]


def belief_table(
    spec: Spec,
    examined: Examined,
    weights: Floats,
    player: int,
    believed: Believed,
    shown: Sequence[int],
) -> pd.DataFrame:
    """A row for each of the places `shown` at which the player has a choice. All are pooled."""
    switches, legal, names = examined.switches(), examined.legal[:, player], spec.actions[player]
    alike: dict[Hashable, list[int]] = defaultdict(list)
    views = [(key_of(seen), own.tobytes()) for seen, own in zip(believed.views, legal, strict=True)]
    for place, view in enumerate(views):
        alike[view].append(place)
    places = [place for place in shown if legal[place].sum() > 1]
    thought = {place: np.asarray(believed.values(place))[: len(names)] for place in places}
    allowed = {place: np.flatnonzero(legal[place]) for place in places}
    favoured = {
        k: allowed[k][own[allowed[k]] == own[allowed[k]].max()] for k, own in thought.items()
    }
    rows = []
    for place in places:
        group, actions = alike[views[place]], allowed[place]
        if examined.by_visit:
            rivals = [k for k in places if np.array_equal(favoured[k], favoured[place])]
            rivals = [k for k in rivals if views[k][1] == views[place][1]]
            samples = _visits_like(place, group, rivals, examined, believed.views)[:, player]
            values = samples.mean(axis=0)
        else:
            shares = weights[group] / weights[group].sum()
            values = shares @ switches.values[group, player]
        first = favoured[place][values[favoured[place]].argmin()]
        if not examined.by_visit:
            margins = shares @ switches.margins[group, player]
            margins = margins + margins[first]
        elif len(samples) >= _NEAREST:
            leads = samples - samples[:, [first]]
            margins = half_width(leads, len(places) * len(actions), np.ptp(samples[:, actions]))
        else:
            margins = np.full(len(values), np.inf)
        losses = beyond_rounding(values - values[first], np.abs(values) + abs(values[first]))
        losses = np.where(losses > margins, losses, 0)[actions]
        rows.append(
            {
                "believed_value": examined.policy.own[place, player, actions]
                @ thought[place][actions],
                "believed_best": names[first],
                "belief_costs": losses.max(),
                "belief_misses": names[actions[losses.argmax()]] if losses.any() else "",
            }
        )
    columns = ["believed_value", "believed_best", "belief_costs", "belief_misses"]
    return pd.DataFrame(rows, places, columns).assign(player=spec.players[player])


def _visits_like(
    place: int, same: list[int], rivals: list[int], examined: Examined, views: Sequence[Any]
) -> Floats:
    """The values at each visit with the same view, or else at the nearest among the `rivals`."""
    own = numbers_in(views[place])

    def distance(other: int) -> float:
        numbers = numbers_in(views[other])
        return float(np.linalg.norm(numbers - own * 1.0)) if len(numbers) == len(own) else np.inf

    found = [examined.by_visit[k] for k in same]
    if len(own) and sum(map(len, found)) < _NEAREST:
        for other in sorted(set(rivals) - set(same), key=distance):
            found += [examined.by_visit[other]] * (sum(map(len, found)) < _NEAREST)
    return np.concatenate(found)
