"""The response of a player who sees everything, and tries each action on copies of the scene.

A copy holds what the player may not see, so its gain is no limit on theirs.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from gametools.arrays import Floats
from gametools.games.policy.answers import Chances, evenly
from gametools.games.policy.observations import numbers_in
from gametools.intervals import half_width
from gametools.simulation.play.arena import Arena, OutOfStepsError
from gametools.simulation.play.moves import Play, Response, Sight
from gametools.simulation.play.usual import UsualPlay, branch

_DEPTH = 4  # Steps. On mpe2's simple_spread, 6 gained a twentieth more, at two fifths more cost.
_MOST_ACTIONS = 9
_STREAM = 100
_FIRST_EPISODES = 8  # Before it may be given up.


@dataclass
class _Held(Response):
    player: int
    action: int
    steps: int

    def choose(self, sight: Sight) -> Chances:
        is_held = sight.step < self.steps and self.action in sight.legal
        return evenly([self.action], len(sight.usual)) if is_held else sight.usual


@dataclass
class Lookahead(Response):
    """It keeps to each action that it chooses for `hold` steps."""

    player: int
    arena: Arena
    hold: int
    kind = "rollouts on copies"
    is_informed = True

    def choose(self, sight: Sight) -> Chances:
        assert sight.scene
        if sight.step % self.hold and sight.last in sight.legal:
            return evenly([sight.last], len(sight.usual))
        seed = self.arena.new_seed()
        actions = sorted(sight.legal, key=lambda action: -sight.usual[action])[:_MOST_ACTIONS]
        origin = partial(branch, sight.scene, seed)
        returns = self.arena.play(
            Play(
                seed,
                _Held(self.player, action, self.hold),
                origin=origin,
                depth=_DEPTH,
                quick=False,
            )
            for action in actions
        )
        worth = [own[self.player] for own in returns]
        if min(worth) == max(worth):
            return sight.usual
        return evenly([actions[worth.index(max(worth))]], len(sight.usual))


def informed_gain(usual: UsualPlay, player: int, steps: int, own: float, players: int) -> float:
    """A lower limit, which holds for so many players at once. It is 0 if none was found.

    Of these steps it leaves more, the larger the gain that their `own` view seems to give. It gives
    up once its mean is hardly above that gain.
    """
    if not usual.copies or usual.why_no_way_back:
        return 0.0
    # Fractions are the mark of a body, which a single push hardly moves.
    seen = numbers_in([move.turn.observations[player] for move in usual.episodes[0].moves])
    hold = 1 if (seen == seen.round()).all() else 2
    cost = usual.length * (2 + min(usual.arena.spec.shape[player], _MOST_ACTIONS) * _DEPTH / hold)
    if steps < 2 * _FIRST_EPISODES * cost:
        return 0.0
    arena = usual.arena.fork(steps, _STREAM + player)
    arena.show = lambda done: usual.arena.show(usual.arena.steps + done)
    responses, gains = (None, Lookahead(player, arena, hold)), list[float]()

    def margin(samples: Floats) -> float:
        # A limit from below needs only one side of an interval.
        return float(half_width(samples, players / 2, np.ptp(samples))) + arena.unseen

    with suppress(OutOfStepsError):
        while arena.steps < steps:
            seeds = arena.new_seeds(steps, cost)[:_FIRST_EPISODES]
            plays = (Play(seed, response) for seed in seeds for response in responses)
            gains += np.diff(np.array(arena.play(plays))[:, player])[::2].tolist()
            mean, cost = float(np.mean(gains)), arena.steps / len(gains)
            steps = int(arena.budget * (1 - min(2 * own / mean, 0.8))) if mean > 0 else 0
            if mean <= own + np.std(gains) / len(gains) ** 0.5 / 2:
                gains = []
                break
    usual.arena.steps += arena.steps
    return max(float(np.mean(gains)) - margin(np.array(gains)), 0) if len(gains) > 1 else 0.0
