"""Value iteration for Markov games: V(s) becomes the value of the stage game r + discount * P V.

With minimax this is Shapley's algorithm, and it converges. So it does with CoopE, if every stage
game on the way has one. With Nash or correlated equilibria it may cycle, and the result says so.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from gametools.arrays import Bools, Floats, Ints
from gametools.errors import InputError, look_up
from gametools.games.markov import MarkovGame
from gametools.games.stage_games import StageGames
from gametools.jit import specialise
from gametools.jit.compile_time import worth_compiling
from gametools.settings import as_number
from gametools.solvers.markov.policy_evaluation import (
    endless_states,
    require_markov_game,
    smallest_rewards,
)
from gametools.solvers.stage_correlated import stage_correlated
from gametools.solvers.stage_minimax import StageMinimax, stage_minimax
from gametools.solvers.stage_pure import StageSolver, stage_coope
from gametools.solvers.stage_values import (
    ExpectedValue,
    FriendValue,
    MaximinValue,
    ValueRule,
    stage_nash,
)
from gametools.solvers.table_regret import stage_regrets
from gametools.text.numbers import rounded_text
from gametools.text.tables import Printed, TextPart
from gametools.text.words import counted

MakeSolver = Callable[[Sequence[int]], StageSolver]

SOLVERS: dict[str, Callable[[Sequence[int]], ValueRule]] = {
    "coope": lambda shape: ExpectedValue(stage_coope(shape)),
    "minimax": lambda shape: MaximinValue(stage_minimax(shape)),
    "nash": lambda shape: ExpectedValue(stage_nash(shape)),
    "correlated": lambda shape: ExpectedValue(stage_correlated(shape)),
    "friend": FriendValue.of,
}
_CONVERGED = 1e-12  # A value may move by this share of the Q-values played in its state.
_IMPATIENCE = 1e-8
_PRINTED_ERROR = 5e-7  # In print, a regret within this share of each payoff compared is rounding.


@dataclass(frozen=True, eq=False, repr=False)
class Planned(Printed):
    """Where value iteration stopped. It is a fixed point only if `converged`."""

    converged: bool
    iterations: int
    change: float  # The most that a value moved in the last iteration.
    values: Floats  # (states, players)
    policy: Floats  # (states, a1, ..., an) Zero in terminal states.
    stage_games: StageGames  # Those that `policy` solves.
    # (states, players) Above rounding where the solver's answer is no equilibrium.
    stage_regret: Floats

    def printed(self) -> list[TextPart]:
        count = counted(self.iterations, "iteration")
        if not self.converged:
            return [f"NOT converged in {count}. Values still move by {rounded_text(self.change)}."]
        q, legal = self.stage_games.q, self.stage_games.legal
        if regret := stage_regrets(q, self.policy, legal, _PRINTED_ERROR * abs(q)).max():
            gain = f"A player gains {rounded_text(regret)} in some stage game."
            return [f"Converged in {count}, to no equilibrium. {gain}"]
        return [f"Converged in {count}, to an equilibrium of every stage game."]


@np.errstate(under="ignore")
def value_iteration(
    model: MarkovGame,
    solver: str | MakeSolver = "nash",
    *,
    tol: float | None = None,
    max_iterations: int = 5_000,
    seed: int = 0,
) -> Planned:
    """Plan in a Markov game: solve every state's stage game, update the values, and repeat.

    Args:
        model: The game.
        solver: "coope", "minimax", "nash", "correlated", "friend"; or a function that makes a
            `StageSolver` for given action counts. Where there is no CoopE, or no pure Nash
            equilibrium of three or more players, the joint action of highest welfare stands in.
        tol: Stop when no value moves by more than this, in payoff units. By default, 1e-12 of the
            Q-values played in each state.
        max_iterations: After these, the result is marked as not converged.
        seed: Breaks ties between equilibria, in the same way at every iteration.

    Returns:
        The `values` (states, players), the joint `policy` and its `stage_games`. Check `converged`:
        with some solvers the values can cycle.

    Example:
        >>> planned = gt.value_iteration(gt.markov_game("grid-game-1"), "nash")
        >>> planned.converged, planned.values[0].round(2).tolist()
        (True, [97.03, 97.03])
    """
    require_markov_game(model)
    rule = _value_rule(solver, model.shape)
    if tol is not None:
        tol = as_number("tol", tol, float, within=(0, np.inf))
    max_iterations = as_number("max_iterations", max_iterations, int, within=(1, np.inf))
    seed = as_number("seed", seed, int, within=(0, np.inf))

    live, legal = np.flatnonzero(~model.terminal), model.legal_table
    floor, rewards = smallest_rewards(model.rewards), model.rewards.reshape(*legal.shape[:2], -1)
    rng = np.random.default_rng(seed)
    seeded = rng.bit_generator.state
    stretch = 1  # The iterations that can be foreseen, so that a sure compile is not put off.
    if tol is None and 0 < model.discount < 1 and not model.terminal.any():
        stretch = min(max_iterations, math.ceil(math.log(_CONVERGED, model.discount)))

    def iterate(values: Floats, patience: float) -> Planned:
        joint, q = np.zeros(model.playable.shape), np.empty(rewards.shape)
        iterations, converged, sweep, is_compiled = 0, False, solve_states, False
        while not converged and iterations < max_iterations:
            iterations += 1
            previous, values = values, np.zeros_like(values)
            for player, later in enumerate(patience * previous.T):
                ahead = model.discount * (model.transitions @ later)
                np.add(rewards[:, player], ahead.reshape(joint.shape), out=q[:, player])
            if not np.isfinite(largest := np.maximum(q.max(), -q.min())):
                raise InputError("The values overflowed. Scale the rewards down.")
            rng.bit_generator.state = seeded
            arguments = rule, live, q, legal, joint, values, rng
            is_due = not is_compiled and (iterations - 1) % stretch == 0
            if is_due and worth_compiling("value iteration", joint.size * stretch, rule):
                sweep, is_compiled = specialise(solve_states, *arguments), True
            sweep(*arguments)
            moves = abs(values - previous)
            if tol is not None:
                converged = bool(moves.max() <= tol)
            elif moves.max() <= 2 * _CONVERGED * max(largest, floor.max()):  # A quick first test.
                sizes = np.maximum(np.einsum("spj,sj->sp", abs(q), joint), abs(values))
                converged = bool((moves <= _CONVERGED * np.maximum(sizes, floor)).all())
        games, policy = model.stage_games(previous), joint.reshape(len(model), *model.shape)
        regrets = stage_regrets(games.q, policy, model.legal)
        return Planned(
            converged=converged,
            iterations=iterations,
            change=float(moves.max()),
            values=values,
            policy=policy,
            stage_games=games,
            stage_regret=regrets,
        )

    zeros = np.zeros(legal.shape[:2])
    if model.discount < 1 or not endless_states(model).any():
        return iterate(zeros, 1.0)
    # Waiting for ever ties with collecting, unless the players are a little impatient. So their
    # policy is found that way, and the bias that it leaves in the values is then iterated away.
    planned = iterate(zeros, 1 - _IMPATIENCE)
    if not planned.converged:
        return planned
    patient = iterate(planned.values, 1.0)
    bias = _IMPATIENCE * planned.iterations * np.maximum(abs(planned.values), floor)
    if not (patient.converged and (abs(patient.values - planned.values) <= 100 * bias).all()):
        return planned  # The solver has moved to another equilibrium.
    return replace(
        patient,
        iterations=planned.iterations + patient.iterations,
        policy=planned.policy,
        stage_regret=stage_regrets(patient.stage_games.q, planned.policy, model.legal),
    )


def solve_states(
    rule: ValueRule,
    states: Ints,
    q: Floats,
    legal: Bools,
    joint: Floats,
    values: Floats,
    rng: Generator,
) -> None:
    """Fill `joint` and `values` for each of `states`, from its stage game in `q`."""
    for index in range(len(states)):
        state = states[index]
        rule.evaluate(q[state], legal[state], joint[state], values[state], rng)


def _value_rule(solver: str | MakeSolver, shape: tuple[int, ...]) -> ValueRule:
    if not callable(solver):
        return look_up("solver", solver, SOLVERS)(shape)
    made = solver(shape)
    return MaximinValue(made) if isinstance(made, StageMinimax) else ExpectedValue(made)
