"""The deterministic flow of learners who each hold Q(state, own action).

    Q += alpha * (aim - Q)

The *aim* is what each action is truly worth, if everyone then plays as their Q and their
exploration say. Without a temperature, it changes only when a greedy choice does. So the flow jumps
from one such change to the next, and remembers the aim of each set of choices.

Tables have the shape (states, slots), and leave out the terminal states.
"""

import math
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from gametools.arrays import Bools, Floats, Ints
from gametools.games.markov import MarkovGame
from gametools.jit import compiled, kernel, short_loops
from gametools.solvers.markov.equilibria.slots import slots_of
from gametools.solvers.negligible import ROUNDING
from gametools.solvers.numerics.elimination import eliminate

EPISODE_STEPS = 100  # Visits are those of episodes that are cut after so many steps on average.
_AT_REST, _TIED = 1e-6, 1e-4  # Gaps between values, in units of the temperature.
_LONGEST_JUMP = 1e15
_MOST_REMEMBERED, _REMEMBERED_NUMBERS = 4093, 2**18


class Learning(NamedTuple):
    """How the players learn. With `by_visits`, a value moves only as often as it is tried."""

    epsilon: float
    temperature: float
    alpha: float
    by_visits: bool
    steps: int
    haste: float = 0.0  # For a rough flow: each move takes at least this share of the steps so far.

    @property
    def most_moves(self) -> int:
        hasty = (1 + math.log(self.steps)) / self.haste if self.haste else math.inf
        return int(min(self.steps, hasty))


@compiled
class Worth(NamedTuple):
    """The rules, and the workspace in which to value a way of playing."""

    slots: Ints  # (joint actions, players)
    rewards: Floats  # (layers, states, joint actions, players) A second layer holds their sizes.
    row_starts: Ints
    successors: Ints
    chances: Floats
    discount: float
    start: Floats
    system: Floats  # (states, states + layers * players)
    found: Floats  # (layers, states, slots)

    def evaluate(self, play: Floats) -> None:
        """Write what each action is worth into `found`."""
        layers, states, cells, players = self.rewards.shape
        self.write_chain(play, self.discount)
        eliminate(self.system)
        for layer in range(layers):
            for state in range(states):
                for slot in range(play.shape[1]):
                    self.found[layer, state, slot] = 0.0
                for cell in range(cells):
                    row = state * cells + cell
                    for player in range(players):
                        ahead, column = 0.0, states + layer * players + player
                        for entry in range(self.row_starts[row], self.row_starts[row + 1]):
                            later = self.system[self.successors[entry], column]
                            ahead += self.chances[entry] * later
                        worth = self.rewards[layer, state, cell, player] + self.discount * ahead
                        for other in range(players):
                            if other != player:
                                worth *= play[state, self.slots[cell, other]]
                        self.found[layer, state, self.slots[cell, player]] += worth

    def count_visits(self, play: Floats, out: Floats) -> None:
        """Write each action's share of all the steps of an episode."""
        states, system, total = len(play), self.system, 0.0
        self.write_chain(play, 1 - 1 / EPISODE_STEPS)
        for state in range(states):
            system[state, states] = self.start[state]
            for other in range(state):
                above = system[other, state]
                system[other, state], system[state, other] = system[state, other], above
        eliminate(system)
        for state in range(states):
            total += system[state, states]
        for state in range(states):
            for slot in range(play.shape[1]):
                out[state, slot] = system[state, states] / total * play[state, slot]

    def write_chain(self, play: Floats, discount: float) -> None:
        """The equations (I - discount * P) V = r."""
        layers, states, cells, players = self.rewards.shape
        for state in range(states):
            for column in range(self.system.shape[1]):
                self.system[state, column] = 1.0 if column == state else 0.0
            for cell in range(cells):
                chance, row = 1.0, state * cells + cell
                for player in range(players):
                    chance *= play[state, self.slots[cell, player]]
                for layer in range(layers):
                    for player in range(players):
                        reward = self.rewards[layer, state, cell, player]
                        self.system[state, states + layer * players + player] += chance * reward
                chance *= discount
                for entry in range(self.row_starts[row], self.row_starts[row + 1]):
                    self.system[state, self.successors[entry]] -= chance * self.chances[entry]


@compiled
class Flow(NamedTuple):
    """One thread's workspace. The last four tables hold what is remembered, each at its *place*."""

    worth: Worth
    epsilon: float
    temperature: float
    alpha: float
    by_visits: bool
    haste: float
    starts: Ints  # (players + 1,) where each player's slots begin
    legal: Bools
    codes: Ints  # Numbers whose sum over the greedy choices gives their place.
    greedy: Bools
    choices: Bools  # (places, states, slots)
    plays: Floats
    aims: Floats
    visits: Floats

    def choose(self, q: Floats) -> int:
        """Mark the greedy choices, and return their place."""
        code = 0
        for state in range(len(q)):
            for player in range(len(self.starts) - 1):
                least = self.best(q, state, player) - _TIED * self.temperature
                for slot in range(self.starts[player], self.starts[player + 1]):
                    is_greedy = self.legal[state, slot] & (q[state, slot] >= least)
                    self.greedy[state, slot] = is_greedy
                    code += self.codes[state, slot] if is_greedy else 0
        return code % len(self.aims)

    def best(self, values: Floats, state: int, player: int) -> float:
        best = -np.inf
        for slot in range(self.starts[player], self.starts[player + 1]):
            value = values[state, slot] if self.legal[state, slot] else -np.inf
            best = value if value > best else best
        return best

    def remembers(self, place: int) -> bool:
        same = self.temperature == 0
        for state in range(len(self.greedy) if same else 0):
            for slot in range(self.greedy.shape[1]):
                same &= self.greedy[state, slot] == self.choices[place, state, slot]
        return same

    def take_aim(self, q: Floats, place: int) -> None:
        """Work out the play, and what is then true of it."""
        found, play = self.worth.found, self.plays[place]
        for state in range(len(q)):
            for player in range(len(self.starts) - 1):
                self.mix(q, state, player, play)
        self.worth.evaluate(play)
        for state in range(len(q)):
            for player in range(len(self.starts) - 1):
                best = self.best(found[0], state, player)
                for slot in range(self.starts[player], self.starts[player + 1]):
                    # Rounding must not part two actions that are worth the same.
                    aim, rounding = found[0, state, slot], ROUNDING * found[-1, state, slot]
                    self.aims[place, state, slot] = best if best - aim <= rounding else aim
                    self.choices[place, state, slot] = self.greedy[state, slot]
        if self.by_visits:
            self.worth.count_visits(play, self.visits[place])

    def mix(self, q: Floats, state: int, player: int, play: Floats) -> None:
        best, total, options = self.best(q, state, player), 0.0, 0
        for slot in range(self.starts[player], self.starts[player + 1]):
            weight = 0.0
            if self.legal[state, slot]:
                options += 1
                if q[state, slot] == best:
                    weight = 1.0
                elif self.temperature > 0:
                    weight = math.exp((q[state, slot] - best) / self.temperature)
            play[state, slot] = weight
            total += weight
        scale, floor = (1 - self.epsilon) / total, self.epsilon / options
        for slot in range(self.starts[player], self.starts[player + 1]):
            if self.legal[state, slot]:
                play[state, slot] = scale * play[state, slot] + floor

    def steady_steps(self, q: Floats, place: int) -> float:
        """For how many steps the aim surely stays as it is. At rest, that is infinite."""
        aim = self.aims[place]
        if self.temperature > 0:
            moves = False
            for state in range(len(q)):
                for slot in range(q.shape[1]):
                    near = _AT_REST * self.temperature + ROUNDING * abs(aim[state, slot])
                    is_far = abs(self.heads_for(q, place, state, slot) - q[state, slot]) > near
                    moves |= self.legal[state, slot] & is_far
            return 1.0 if moves else np.inf
        steady = np.inf
        for state in range(len(q)):
            for player in range(len(self.starts) - 1):
                first, last, chosen = self.starts[player], self.starts[player + 1], -1
                for slot in range(first, last):
                    if self.greedy[state, slot] and (
                        chosen < 0 or aim[state, slot] < aim[state, chosen]
                    ):
                        chosen = slot
                for slot in range(first, last):
                    if slot != chosen and self.legal[state, slot]:
                        steady = min(steady, self.steps_to_pass(q, place, state, chosen, slot))
        return max(float(np.ceil(steady)), 1.0)

    def steps_to_pass(self, q: Floats, place: int, state: int, chosen: int, rival: int) -> float:
        """When the rival's value passes that of the choice. By visits, it may be later."""
        ahead, behind = q[state, chosen], q[state, rival]
        low, high = self.heads_for(q, place, state, chosen), self.heads_for(q, place, state, rival)
        if self.by_visits:  # Neither will move faster than it does now.
            fall = self.visits[place, state, chosen] * max(ahead - low, 0.0)
            rise = self.visits[place, state, rival] * max(high - behind, 0.0)
            if max(behind, high) <= min(ahead, low):
                return np.inf
            closing = max(self.alpha * (fall + rise), (ahead - behind) / _LONGEST_JUMP)
            return float((ahead - behind) / closing) if closing > 0 else 1.0
        if high <= low:
            return np.inf
        left = (high - low) / (high - low + (ahead - behind))  # Of the way to the aim, by then.
        if left >= 1 - self.alpha:
            return 1.0
        return math.log(max(left, 1e-300)) / math.log1p(-self.alpha)

    def heads_for(self, q: Floats, place: int, state: int, slot: int) -> float:
        is_tried = not self.by_visits or self.visits[place, state, slot] > 0
        return float(self.aims[place, state, slot] if is_tried else q[state, slot])

    def move(self, q: Floats, place: int, steps: int) -> None:
        kept = _kept(self.alpha, steps)
        for state in range(len(q)):
            for slot in range(q.shape[1]):
                aim = self.heads_for(q, place, state, slot)
                if self.by_visits:
                    kept = _kept(self.alpha * self.visits[place, state, slot], steps)
                # In this form, rounding keeps the order of values that have one aim.
                q[state, slot] = aim + kept * (q[state, slot] - aim)


@kernel
def _kept(rate: float, steps: int) -> float:
    """The share of the way to an aim that is left after so many steps."""
    return 1 - rate if steps == 1 else math.pow(1 - rate, float(steps))


class Walks(NamedTuple):
    """How far each start has come. The last two are sums over its late steps, or else its end."""

    q: Floats  # (starts, states, slots)
    steps: Ints
    at_rest: Bools
    greedy: Floats
    play: Floats

    @staticmethod
    def of(q: Floats) -> "Walks":
        steps, at_rest = np.zeros(len(q), np.int64), np.zeros(len(q), bool)
        return Walks(q.copy(), steps, at_rest, np.zeros(q.shape), np.zeros(q.shape))


@short_loops
def advance(
    flow: Flow,
    values: Floats,
    steps: Ints,
    at_rest: Bools,
    greedy: Floats,
    play: Floats,
    late: int,
    until: int,
    stops: bool,
    allowed: int,
) -> None:
    """Move some `Walks` on to the step `until`, or if it `stops`, to a rest before that.

    It makes no more moves than are `allowed`. Call it again for the rest.
    """
    moves = 0
    for start in range(len(values)):
        q = values[start]
        while steps[start] < until and not at_rest[start] and moves < allowed:
            moves += 1
            place = flow.choose(q)
            if not flow.remembers(place):
                flow.take_aim(q, place)
            steady = flow.steady_steps(q, place)
            at_rest[start] = stops and steady == np.inf
            stride = max(1.0 if flow.temperature else steady, flow.haste * steps[start])
            count = int(min(stride, until - steps[start]))
            steps[start] += 0 if at_rest[start] else count
            if at_rest[start] or steps[start] > late:
                weight = 1 if at_rest[start] else min(count, steps[start] - late)
                _add(flow, place, weight, not at_rest[start], greedy[start], play[start])
            if not at_rest[start]:
                flow.move(q, place, count)


@kernel
def _add(flow: Flow, place: int, weight: int, kept: bool, greedy: Floats, play: Floats) -> None:
    for state in range(len(play)):
        for slot in range(play.shape[1]):
            greedy[state, slot] = kept * greedy[state, slot] + weight * flow.greedy[state, slot]
            play[state, slot] = kept * play[state, slot] + weight * flow.plays[place, state, slot]


def flow_of(model: MarkovGame, learning: Learning) -> Flow:
    live, slots = np.flatnonzero(~model.terminal), slots_of(model.shape)
    legal, cells = np.hstack(model.legal)[live], len(slots.of_cell)
    moves = model.transitions
    if model.terminal.any():
        moves = moves[(live[:, None] * cells + np.arange(cells)).ravel()][:, live]
    rewards = model.rewards[live].reshape(len(live), -1, cells).swapaxes(1, 2)
    layers = [rewards] if learning.temperature else [rewards, abs(rewards)]
    worth = Worth(
        slots=np.array(slots.of_cell, order="C"),
        rewards=np.array(layers, order="C"),
        row_starts=moves.indptr.astype(np.int64),
        successors=moves.indices.astype(np.int64),
        chances=moves.data.copy(),
        discount=model.discount,
        start=model.start[live],
        system=np.zeros((len(live), len(live) + len(layers) * len(model.shape))),
        found=np.zeros((len(layers), *legal.shape)),
    )
    places = min(_REMEMBERED_NUMBERS // legal.size | 1, _MOST_REMEMBERED)
    memory = 1 if learning.temperature else places, *legal.shape
    # Each choice is a digit of one number, so in a small game no two policies share a place.
    digits = np.arange(legal.shape[1]) - slots.starts[slots.owners] + 1
    worths = accumulate(model.shape * len(live), lambda a, b: a * b % _MOST_REMEMBERED, initial=1)
    codes = np.reshape([*worths][:-1], (len(live), -1))[:, slots.owners] * digits
    return Flow(
        worth=worth,
        epsilon=learning.epsilon,
        temperature=learning.temperature,
        alpha=learning.alpha,
        by_visits=learning.by_visits,
        haste=learning.haste,
        starts=slots.starts,
        legal=np.ascontiguousarray(legal),
        codes=np.array(codes, np.int64, order="C"),
        greedy=np.zeros(legal.shape, bool),
        choices=np.zeros(memory, bool),
        plays=np.zeros(memory),
        aims=np.zeros(memory),
        visits=np.zeros(memory),
    )


def step_work(model: MarkovGame) -> int:
    """About how many passes of an inner loop it takes to work out one aim."""
    states, players = int((~model.terminal).sum()), len(model.shape)
    entries = int(model.transitions.nnz) + players * model.playable.size
    return states**3 // 3 + 3 * players * entries
