"""An exact best response in a tree, for a player who recalls all that they have seen and done.

A *view* is such a record, up to a choice. A *sequence* is a view with an action there.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np

from gametools.analysis.gains.deviation import replaced_by
from gametools.analysis.responses.found import legal_in
from gametools.analysis.responses.situations import Situation
from gametools.arrays import Floats
from gametools.games.policy.given import Policy
from gametools.games.policy.observations import key_of
from gametools.scenarios.adapters.openspiel_tree import Tree
from gametools.simulation.play.team import seen_by
from gametools.solvers.markov.solved_play import MOST_DEPARTURES
from gametools.solvers.negligible import beyond_rounding


class TreeResponse:
    """`weights` are the branches' discounted chances, if this player leads play to each.

    Attributes:
        is_exact: Whether the player's own policy goes by no more than they observe.
    """

    def __init__(self, tree: Tree, player: int, own: Floats, weights: Floats) -> None:
        """`own` has the player's probabilities at each decision."""
        self.tree, self.player, self.count = tree, player, own.shape[1]
        self._views: dict[Hashable, int] = {(): 0}  # The first stands for the time before any.
        self._before, self._firsts = [0], [0]  # Each view's sequence before it, and a decision.
        views, sequences = np.zeros(len(tree.turns), int), np.zeros(len(tree.turns), int)
        parents, taken = tree.parents.tolist(), tree.actions[:, player].tolist()

        def after(branch: int) -> int:
            if (parent := parents[branch]) < 0:
                return 0
            return int(
                views[parent] * self.count + taken[branch] if views[parent] else sequences[parent]
            )

        for number, (turn, branch) in enumerate(
            zip(tree.turns, tree.arrivals.tolist(), strict=True)
        ):
            sequences[number] = before = after(branch)
            if (seen := turn.observations[player]) is not None:
                key = before, key_of(seen), turn.legal[player]
                views[number] = self._views.setdefault(key, len(self._views))
                if views[number] == len(self._firsts):
                    self._before.append(before)
                    self._firsts.append(number)
        self._own = own[self._firsts]
        self.is_exact = np.allclose(own[views > 0], self._own[views[views > 0]], 0, 1e-12)
        ends = np.where(
            views[tree.parents] > 0,
            views[tree.parents] * self.count + taken,
            sequences[tree.parents],
        )
        ends[tree.parents < 0] = 0
        paid, cells = weights * tree.rewards[:, player], self._own.size
        self._reach = np.bincount(ends, weights, cells).reshape(self._own.shape).max(axis=1)
        self._solve(
            *(np.bincount(ends, part, cells).astype(float) for part in (paid, np.abs(paid)))
        )

    def _solve(self, paid: Floats, sizes: Floats) -> None:
        """From the last views backwards. Gains are summed, and not values, to keep their digits."""
        best, gains = paid.reshape(self._own.shape), np.zeros(self._own.shape)
        sizes, self.actions = sizes.reshape(best.shape), self._own.argmax(axis=1)
        self._losses, self._gains = np.zeros((2, len(best)))
        for view in range(len(best) - 1, 0, -1):
            own, legal = self._own[view], list(self._turn(view).legal[self.player])
            leads = beyond_rounding(best[view] - own @ best[view], sizes[view] + own @ sizes[view])
            if (lead := leads[legal].max()) > 0:
                self.actions[view], self._losses[view] = legal[leads[legal].argmax()], lead
            action, before = self.actions[view], self._before[view]
            self._gains[view] = self._losses[view] + own @ gains[view]
            best.flat[before] += best[view, action]
            sizes.flat[before] += sizes[view, action]
            gains.flat[before] += self._gains[view]
        self.gain = float(gains[0, 0])

    def situations(self) -> list[Situation]:
        """Where it first leaves the policy, for the largest parts of its gain."""
        shared = np.ones(len(self._own))  # The chance that the policy has done the same so far.
        for view, before in enumerate(self._before):
            earlier, action = divmod(before, self.count)
            if earlier:
                shared[view] = shared[earlier] * self._own[earlier, action]
                shared[view] *= action == self.actions[earlier]
        found = []
        for view in np.argsort(-shared * self._losses, kind="stable")[:MOST_DEPARTURES]:
            if shared[view] * self._losses[view] > 0:
                action, turn = int(self.actions[view]), self._turn(view)
                seen, gain = turn.observations[self.player], self._gains[view] / self._reach[view]
                shown, usual = seen_by(turn, self.player), replaced_by(action, self._own[view])
                found.append(Situation(seen, shown, usual, action, gain))
        return found

    def policy(self) -> Policy:
        """It has a memory only where an observation does not tell the whole record."""
        known: Any = [*self._views][1:]
        alone = {seen: self._views[before, seen, legal] for before, seen, legal in known}
        if len(alone) == len(known):
            return Policy(lambda seen: int(self.actions[alone[key_of(seen)]]), "action")

        def act(seen: Any, before: int, legal: Any = None) -> tuple[int, int]:
            view = self._views[before, key_of(seen), legal_in(seen, legal, self.count)]
            return (action := int(self.actions[view])), view * self.count + action

        return Policy(act, "action", int, masked=True)

    def _turn(self, view: int) -> Any:
        return self.tree.turns[self._firsts[view]]
