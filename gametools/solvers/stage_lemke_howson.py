"""Lemke-Howson in doubles, for learners to call from inside the compiled loop.

Each player's payoffs are mapped onto [1, 2], so their scale does not matter. Every answer is
checked: nobody gains more than `MOST_REGRET` of their payoff range by deviating. If rounding
derails a path, it is walked again with a little noise, which separates the near ties behind that.

One huge penalty can stretch that range until the payoffs that matter are lost in it. If it spoils
the answer, the game is solved again with that penalty capped, and failing that, exactly.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import AddedFloats, Bools, Floats, Ints
from gametools.errors import InputError
from gametools.jit import compiled, kernel
from gametools.jit.rare_calls import in_python
from gametools.sampling import below
from gametools.settings import as_number
from gametools.solvers.numerics.tableau import VALUE, LemkeHowsonPath, empty_path

MOST_REGRET = 1e-9  # Plus twice the noise, if any was needed.
_FIRST_NOISE = 1e-8
_DISTINCT = 1e-6  # Two equilibria differ by more than this in some probability.
_RANDOM = -1
_HUGE = 1e3  # A range this many times the payoffs being compared can spoil an answer.
_REGRET_TO_RETRY = 1e-13  # Such a game is solved again if a regret is past this share of them,
_REGRET_TO_ACCEPT = 1e-8  # until none is past this share.
_MOST_CAPPED_TRIES = 500  # About as long as one exact solution takes.

_end_of_exact_path = in_python("gametools.solvers.stage_exact", "end_of_path")


@compiled
class StageLemkeHowson(NamedTuple):
    """One Nash equilibrium of a two-player stage game. Build it with `stage_lemke_howson`."""

    label: int
    second: bool
    columns: int  # The second player's number of actions.
    path: LemkeHowsonPath
    counts: Ints  # (2,) how many actions are legal
    actions: Ints  # (2, max_actions) the legal actions, in the order in which they are labelled
    payoffs: AddedFloats  # (2, max_actions, max_actions) by player, own action, and reply
    scaled: Floats  # like payoffs, mapped onto [1, 2]
    ranges: AddedFloats  # (2,) of each player's payoffs
    strategies: Floats  # (2, max_actions) over the legal actions
    first: Floats  # like strategies: the first label's answer, if `second` is set
    weights: AddedFloats  # like strategies: the unit of each probability
    caps: AddedFloats  # (2,) the most that each player's loss in one cell counts
    parcel: AddedFloats  # A game for `stage_exact`, and then its answer.
    floor: AddedFloats  # (1,) see `stage_lemke_howson`

    def solve(self, payoffs: Floats, legal: Bools, joint: Floats, rng: Generator) -> None:
        """Write the probability of each joint action.

        `payoffs` is (2, joint actions), `legal` is (2, max_actions) and `joint` is
        (joint actions,).
        """
        self.load(payoffs, legal, rng)
        self.find(rng)
        self.write_product(joint)

    def load(self, payoffs: Floats, legal: Bools, rng: Generator) -> None:
        """Fill `counts`, `actions`, `payoffs`, `scaled` and `ranges`."""
        for player in range(2):
            count = 0
            for action in range(self.path.tableaus[1 - player].table.shape[0]):
                if legal[player, action]:
                    place = below(count + 1, rng) if self.label == _RANDOM else count
                    self.actions[player, count] = self.actions[player, place]
                    self.actions[player, place] = action
                    count += 1
            self.counts[player] = count
        for row in range(self.counts[0]):
            for column in range(self.counts[1]):
                cell = self.actions[0, row] * self.columns + self.actions[1, column]
                self.payoffs[0, row, column] = payoffs[0, cell]
                self.payoffs[1, column, row] = payoffs[1, cell]
        for player in range(2):
            self.ranges[player] = _rescale(self, self.payoffs, player)

    def find(self, rng: Generator) -> None:
        """Fill `strategies` with an equilibrium of `payoffs`."""
        labels = self.counts[0] + self.counts[1]
        label = below(labels, rng) if self.label == _RANDOM else self.label % labels
        for tried in range(labels if self.second else 1):
            _follow_path(self, (label + tried) % labels, rng)
            if max(self.ranges[0], self.ranges[1]) > _HUGE * self.floor[0]:
                _mend(self, (label + tried) % labels, rng)
            distance = 0.0
            for player in range(2):
                for action in range(self.counts[player]):
                    if tried == 0:
                        self.first[player, action] = self.strategies[player, action]
                    change = self.strategies[player, action] - self.first[player, action]
                    distance = max(distance, abs(change))
            if distance > _DISTINCT:
                break

    def write_product(self, joint: Floats) -> None:
        """Write the distribution that `strategies` give to the joint actions."""
        for cell in range(len(joint)):
            joint[cell] = 0.0
        for row in range(self.counts[0]):
            for column in range(self.counts[1]):
                cell = self.actions[0, row] * self.columns + self.actions[1, column]
                joint[cell] = self.strategies[0, row] * self.strategies[1, column]


def stage_lemke_howson(
    shape: Sequence[int],
    label: int | None = 0,
    *,
    second: bool = False,
    floor: Floats | None = None,
) -> StageLemkeHowson:
    """Build a solver that follows a Lemke-Howson path to one equilibrium of a two-player game.

    Args:
        shape: The two players' numbers of actions.
        label: The label to drop. Labels count the first player's legal actions and then the
            second's, and wrap around. None shuffles the actions and draws a label at each call,
            so that no action is favoured for its place.
        second: Go on through the following labels, and return the first equilibrium that differs
            from that of `label`, if any does. With label 0, False and True give Hu and Wellman's
            "first" and "second" Nash equilibrium.
        floor: An array of one number, which is read at each call. Payoffs smaller than this are
            compared as if they had this size. A learner keeps its smallest reward there, so that
            an ordinary reward among Q-values near zero is not taken for a huge penalty.

    Returns:
        A `StageSolver`.

    Example:
        >>> from gametools.solvers.stage_lemke_howson import stage_lemke_howson
        >>> payoffs = gt.classic("stag-hunt").payoffs.reshape(2, 4).astype(float)
        >>> legal, joint, rng = np.ones((2, 2), bool), np.empty(4), np.random.default_rng(0)
        >>> stage_lemke_howson((2, 2), second=True).solve(payoffs, legal, joint, rng)
        >>> joint.tolist()
        [0.0, 0.0, 0.0, 1.0]
    """
    if len(shape) != 2:
        raise InputError(f"Lemke-Howson needs two players, not {len(shape)}.")
    rows, columns = map(int, shape)
    if label is not None:
        label = as_number("label", label, int, within=(0, rows + columns - 1))
    max_actions = max(rows, columns)
    return StageLemkeHowson(
        label=_RANDOM if label is None else label,
        second=bool(second),
        columns=columns,
        path=empty_path(rows, columns),
        counts=np.zeros(2, np.int64),
        actions=np.zeros((2, max_actions), np.int64),
        payoffs=np.zeros((2, max_actions, max_actions)),
        scaled=np.zeros((2, max_actions, max_actions)),
        strategies=np.zeros((2, max_actions)),
        first=np.zeros((2, max_actions)),
        weights=np.zeros((2, max_actions)),
        ranges=np.zeros(2),
        caps=np.zeros(2),
        parcel=np.zeros(4 + 2 * rows * columns),
        floor=np.zeros(1) if floor is None else floor,
    )


@kernel(inline=False)
def _mend(solver: StageLemkeHowson, label: int, rng: Generator) -> None:
    """Solve again, unless `solver.strategies` holds for the payoffs being compared."""
    counts, ranges = solver.counts, solver.ranges
    inaccurate = False
    for player in range(2):
        gain, size = _gain(solver, solver.payoffs, player)
        inaccurate |= ranges[player] > _HUGE * size and gain > _REGRET_TO_RETRY * size
    if not inaccurate:
        return
    for player in range(2):
        solver.caps[player] = np.inf
        for action in range(counts[player]):
            solver.weights[player, action] = 1.0
    for attempt in range(_MOST_CAPPED_TRIES):
        # One label's path can lead round in circles, so each gets only a few tries.
        _solve_with_caps(solver, (label + attempt // 16) % (counts[0] + counts[1]), rng)
        accurate = True
        for player in range(2):
            gain, size = _gain(solver, solver.payoffs, player)
            accurate &= gain <= _REGRET_TO_ACCEPT * size
        if accurate:
            break
    else:
        _solve_exactly(solver, label)
    for player in range(2):
        _rescale(solver, solver.payoffs, player)  # For the next label, if there is one.


@kernel(inline=False)
def _solve_with_caps(solver: StageLemkeHowson, label: int, rng: Generator) -> None:
    """Replace `solver.strategies` by solving the game again with its huge losses capped.

    Payoffs become losses against the best reply, and each probability is counted in units of its
    last value. Neither changes the equilibria. Losses far above those of the actions played are
    then capped, since an action that loses so much would not be played anyway.
    """
    counts, strategies, weights = solver.counts, solver.strategies, solver.weights
    for player in range(2):
        other, largest_loss = 1 - player, 0.0
        for reply in range(counts[other]):
            best = -np.inf
            for action in range(counts[player]):
                best = max(best, solver.payoffs[player, action, reply] / 2)
            for action in range(counts[player]):
                loss = best - solver.payoffs[player, action, reply] / 2
                solver.scaled[player, action, reply] = loss
                if strategies[player, action] > 0:
                    counted = min(loss, solver.caps[player] / weights[other, reply])
                    largest_loss = max(largest_loss, counted * strategies[other, reply])
        if largest_loss > 0:
            solver.caps[player] = _HUGE * largest_loss
    for player in range(2):
        for action in range(counts[player]):
            weights[player, action] = strategies[player, action] or weights[player, action]
    for player in range(2):
        for action in range(counts[player]):
            for reply in range(counts[1 - player]):
                loss = solver.scaled[player, action, reply] * weights[1 - player, reply]
                solver.scaled[player, action, reply] = -min(loss, solver.caps[player])
        _rescale(solver, solver.scaled, player)
    _follow_path(solver, label, rng)
    for player in range(2):
        total = 0.0
        for action in range(counts[player]):
            strategies[player, action] *= weights[player, action]
            total += strategies[player, action]
        for action in range(counts[player]):
            strategies[player, action] /= total


@kernel
def _solve_exactly(solver: StageLemkeHowson, label: int) -> None:
    parcel, rows, columns = solver.parcel, solver.counts[0], solver.counts[1]
    parcel[0], parcel[1], parcel[2], parcel[3] = label, 2, rows, columns
    for row in range(rows):
        for column in range(columns):
            parcel[4 + row * columns + column] = solver.payoffs[0, row, column]
            parcel[4 + (rows + row) * columns + column] = solver.payoffs[1, column, row]
    _end_of_exact_path(parcel)
    for player in range(2):
        for action in range(solver.counts[player]):
            solver.strategies[player, action] = parcel[player * rows + action]


@kernel
def _rescale(solver: StageLemkeHowson, payoffs: Floats, player: int) -> float:
    """Map a player's `payoffs` onto [1, 2], in `solver.scaled`. Returns their range."""
    rows, columns = solver.counts[player], solver.counts[1 - player]
    low = high = payoffs[player, 0, 0]
    for row in range(rows):
        for column in range(columns):
            low = min(low, payoffs[player, row, column])
            high = max(high, payoffs[player, row, column])
    shrink = 0.5 if max(high, -low) > 1 else 1.0  # The range itself may not fit a double.
    span = high * shrink - low * shrink if high > low else 1.0
    for row in range(rows):
        for column in range(columns):
            above = payoffs[player, row, column] * shrink - low * shrink
            solver.scaled[player, row, column] = 1 + above / span
    return float(span)


@kernel(inline=False)
def _follow_path(solver: StageLemkeHowson, label: int, rng: Generator) -> None:
    """Fill `solver.strategies` with the equilibrium at the end of one path."""
    counts = solver.counts
    noise = 0.0
    while noise < 1:  # Only payoffs that are not finite exhaust this.
        for player in range(2):
            tableau = solver.path.tableaus[player]
            tableau.start(counts[player], counts[1 - player])
            for reply in range(counts[1 - player]):
                tableau.table[reply, VALUE] = 1.0
                for action in range(counts[player]):
                    shift = noise * rng.random() if noise else 0.0
                    payoff = solver.scaled[1 - player, reply, action]
                    tableau.table[reply, 1 + action] = payoff + shift
        solver.path.drop(label)
        found = solver.path.follow(20 * (counts[0] + counts[1]) ** 2)
        for player in range(2):
            found &= solver.path.tableaus[player].read_strategy(solver.strategies[player])
        first_gain, _ = _gain(solver, solver.scaled, 0)
        second_gain, _ = _gain(solver, solver.scaled, 1)
        if found and max(first_gain, second_gain) <= MOST_REGRET + 2 * noise:
            return
        noise = max(_FIRST_NOISE, 2 * noise)


@kernel
def _gain(solver: StageLemkeHowson, payoffs: Floats, player: int) -> tuple[float, float]:
    """What a player gains by deviating, and the size of the payoffs that this compares."""
    best, best_size, expected, expected_size = -np.inf, 0.0, 0.0, 0.0
    for action in range(solver.counts[player]):
        value = size = 0.0
        for reply in range(solver.counts[1 - player]):
            term = payoffs[player, action, reply] * solver.strategies[1 - player, reply]
            value += term
            size += abs(term)
        if value > best:
            best, best_size = value, size
        expected += value * solver.strategies[player, action]
        expected_size += size * solver.strategies[player, action]
    return best - expected, max(best_size, expected_size, solver.floor[0])
