"""A policy in an OpenSpiel game that has no tables. Its gains are exact if the tree is small."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from gametools.analysis.evaluators.played import PlayedEvaluator
from gametools.analysis.gains.result import Exploitability, leading_player
from gametools.analysis.responses.found import Found
from gametools.analysis.responses.sequences import TreeResponse
from gametools.arrays import Floats
from gametools.games.policy.players import UnlistedPolicyError, asked_everywhere
from gametools.scenarios.adapters.openspiel_tree import Tree, tree_of
from gametools.simulation.play.team import question_of
from gametools.solvers.negligible import beyond_rounding, negligible_gain, spread_of
from gametools.text.words import counted


class WalkedEvaluator(PlayedEvaluator):
    """Its states are still sampled by play, since they hold what no player sees."""

    @cached_property
    def gains(self) -> Exploitability:
        return self._exact[0] if self._exact else super().gains

    def response(self, player: int) -> Found | None:
        return self._exact[1].get(player) if self._exact else super().response(player)

    @cached_property
    def _exact(self) -> tuple[Exploitability, dict[int, Found]] | None:
        env, spec = self._make_env(), self.spec
        if self.team.is_correlated or not hasattr(env, "at"):
            return None
        if not (tree := tree_of(env.author, env.at, spec.max_steps)):
            return None
        if self.pooled:
            paid = self.pooled * tree.rewards.sum(axis=1, keepdims=True)
            tree = tree._replace(rewards=paid.repeat(len(spec.shape), axis=1))
        try:
            own = self._chances(env, tree)
        except UnlistedPolicyError:
            return None
        players = range(len(spec.shape))
        taken = own[tree.parents[:, None], players, tree.actions]
        responses = [
            TreeResponse(tree, k, own[:, k], _weights(tree, np.delete(taken, k, 1), spec.discount))
            for k in players
        ]
        if not all(response.is_exact for response in responses):
            return None
        weights, gains = _weights(tree, taken, spec.discount), np.array([r.gain for r in responses])
        sizes = weights @ np.abs(tree.rewards)
        negligible = negligible_gain(sizes, spread_of(tree.rewards.T, weights))
        found = {
            k: Found("an exact best response", response.situations(), response.policy)
            for k, response in enumerate(responses)
            if response.gain
        }
        best = found.get(leader := leading_player(gains, negligible))
        result = Exploitability.from_start(
            spec.players,
            kind="exact",
            note=f"Computed on the whole tree of {counted(len(tree.turns), 'decision')}. "
            "A deviator recalls all that they have observed, and sees no more.",
            discount=spec.discount,
            lower=gains,
            upper=gains,
            value=beyond_rounding(weights @ tree.rewards, sizes),
            negligible=negligible,
            deviation=best.situations[0].deviation(spec, leader) if best else None,
            cut=spec.max_steps if tree.is_cut else None,
        )
        return result, found

    def _chances(self, env: object, tree: Tree) -> Floats:
        """(decisions, players, actions)."""
        if self.team.keyed:
            return np.array([self.team.keyed_chances(env, turn)[0] for turn in tree.turns])
        seats = [*enumerate(self.team.players)]
        questions = [[question_of(own, turn, k) for k, own in seats] for turn in tree.turns]
        return asked_everywhere(self.team.players, questions)


def _weights(tree: Tree, taken: Floats, discount: float) -> Floats:
    """The discounted chance of each branch, if only these (branches, players) chances count."""
    weights = np.where(tree.parents < 0, 1, taken.prod(axis=1)) * tree.chances
    depths = np.where(tree.parents < 0, -1, tree.depths[tree.parents])
    ends = np.searchsorted(depths, np.arange(depths[-1] + 2))
    for depth, (first, last) in enumerate(pairwise(ends)):
        before = weights[tree.arrivals[tree.parents[first:last]]]
        weights[first:last] *= before * (discount if depth else 1)
    return np.where(depths < 0, 0, weights)
