"""Scoring a run of push, chase or meet against the scenario itself, and not its own regions."""

from functools import cache
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from gametools.analysis.exploitability import exploitability
from gametools.arrays import Floats
from gametools.games.joint_actions import all_joint_actions
from gametools.games.markov import MarkovGame
from gametools.games.policy.table import by_player
from gametools.scenarios.continuous import BoxGame
from gametools.simulation.play.final_policy import final_policy
from gametools.simulation.play.matches import EpisodeSampler
from gametools.simulation.run import Run

SIDE, EPISODES = 64, 1_000
_REACH = 4  # Deviations of the noise, past which its chance is left out.


def score(run: Run, side: int = SIDE, episodes: int = EPISODES) -> dict[str, Any]:
    """For rivals, the sum of both best responses' gains. For a team, its discounted return."""
    scenario, spec = run.scenario, run.spec
    assert isinstance(scenario, BoxGame)
    if spec.shared_reward:  # It is paid 1, at the end.
        played = EpisodeSampler(scenario, spec).play(final_policy(run), episodes)
        return {"score": float((played.ended * spec.discount ** (played.steps - 1)).mean())}
    centres, model = fine_game(scenario, side)
    idle = np.random.default_rng(0).uniform(-1, 1, (len(centres), scenario.idle))
    each = by_player(run.policy_at(np.hstack([centres, idle])), spec.shape)
    return {"score": float(exploitability(model, each, progress=False).upper.sum())}


@cache
def fine_game(scenario: BoxGame, side: int) -> tuple[Floats, MarkovGame]:
    """The centres of a grid over two coordinates, and the game in which play is always at one."""
    spec, world = scenario.spec, scenario.start()
    centres = (np.indices((side, side)).reshape(2, -1).T + 0.5) * 2 / side - 1
    outcomes, landings = [], []
    for centre in centres:
        world.x[:2] = centre
        outcomes.append(world.outcome())
        for actions in all_joint_actions(spec.shape).tolist():
            world.x[:2] = centre
            world.drift(actions)
            landings.append(world.x[:2].tolist())
    paid, ends = map(np.array, zip(*outcomes, strict=True))
    (rows, across), (columns, along) = (
        _spread(own, scenario.noise, side) for own in np.transpose(landings)
    )
    cells, chances = rows[:, :, None] * side + columns[:, None], across[:, :, None] * along[:, None]
    starts = np.arange(len(cells) + 1) * cells[0].size
    moves = sparse.csr_array((chances.ravel(), cells.ravel(), starts), (len(cells), side**2))
    moves.sum_duplicates()
    rewards = (moves @ paid).reshape(-1, *spec.shape)
    both, start = np.stack([rewards, -rewards], axis=1), ~ends / (~ends).sum()
    return centres, MarkovGame(moves, both, spec.discount, terminal=ends, start=start)


def _spread(means: Floats, noise: float, side: int) -> tuple[Any, Floats]:
    """The cells along one coordinate in which noise may leave each mean, and their chances."""
    reach = max(1, round(_REACH * noise * side / 2))
    places = (means[:, None] + 1) * side / 2
    cells = np.floor(places).astype(np.int64) + np.arange(-reach, reach + 1)
    below = ndtr((cells[:, 1:] - places) / (noise * side / 2))
    return cells.clip(0, side - 1), np.diff(below, prepend=0, append=1)
