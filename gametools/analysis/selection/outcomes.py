"""The joint action that each state ended on, and where it ranks among the state's equilibria."""

from functools import partial
from typing import NamedTuple

import numpy as np

from gametools.analysis.mixed import DECIDED as DECIDED
from gametools.analysis.states.play import StagePlay
from gametools.arrays import Array, Bools, Floats, Ints
from gametools.games.joint_actions import marginal
from gametools.jit.compile_time import worth_compiling
from gametools.solvers.counts import confirmable
from gametools.solvers.negligible import regrets_that_matter
from gametools.solvers.pure.batches import Concept, legal_block
from gametools.solvers.pure.coope import coope_masks
from gametools.solvers.pure.pareto import pareto_masks
from gametools.solvers.pure.tolerance import apply_exactly
from gametools.solvers.selection.risk_dominance import risk_dominates


class OutcomeWords(NamedTuple):
    """How an outcome is named in a figure, and after "is" in a sentence."""

    label: str
    phrase: str


OUTCOMES = {
    "coope": OutcomeWords("CoopE", "a CoopE"),
    "mixes among CoopE": OutcomeWords("Mixes among CoopE", "a draw among CoopE"),
    "undominated": OutcomeWords(
        "Undominated equilibrium", "an undominated equilibrium that is not a CoopE"
    ),
    "dominated": OutcomeWords("Dominated equilibrium", "a dominated equilibrium"),
    "mixed equilibrium": OutcomeWords("Mixed equilibrium", "a mixed equilibrium"),
    "no equilibrium": OutcomeWords("No equilibrium", "not an equilibrium"),
    "untried": OutcomeWords("Untried", "partly or wholly untried"),
    "too close to tell": OutcomeWords("Too close to tell", "too close for sampling to judge"),
    "undecided": OutcomeWords("No equilibrium", "not an equilibrium"),
}


def verdict_of(outcome: str, among: str = "all") -> str:
    """What a choice is. It is `among` "pure" equilibria if the mixed ones are unknown."""
    if outcome == "undominated" and among == "pure":
        return "a non-CoopE equilibrium that is undominated among pure equilibria"
    return OUTCOMES[outcome].phrase


def choices(
    play: StagePlay, best: StagePlay | None = None, regrets: Floats | None = None
) -> dict[str, Array]:
    """The columns of `SelectionAnalysis.states`, for one block of states.

    Args:
        play: The policy in the games that decide whether one player gains by switching.
        best: For a team game, the same states with best play afterwards, which decide the CoopE.
        regrets: Each player's regret in each state, if it is not to be taken from `play`.
    """
    count, regrets = len(play.chances), play.regrets if regrets is None else regrets
    matters = regrets_that_matter(regrets, play.payoffs, play.chances, play.legal) > float(play.tol)
    chances, coopes = play.chances.reshape(count, -1), (best or play).coope
    nash, coope, played = (m.reshape(count, -1) for m in (play.nash, coopes, play.played))
    choice = chances.argmax(axis=1)
    likeliest = np.arange(count), choice
    decided = chances[likeliest] >= DECIDED
    is_nash, is_coope = decided & nash[likeliest], decided & coope[likeliest]

    # An equilibrium with no rival wins every comparison.
    payoff_dominant, risk_dominant, undominated = is_nash.copy(), is_nash.copy(), is_nash.copy()
    if len(rivalled := np.flatnonzero(is_nash & (nash.sum(axis=1) > 1))):
        payoff_dominant[rivalled] = _among_equilibria(coope_masks, play, rivalled, choice[rivalled])
        undominated[rivalled] = _among_equilibria(pareto_masks, play, rivalled, choice[rivalled])
        risk_dominant[rivalled] = _risk_dominant(play, rivalled, choice[rivalled])
    if best:  # With one reward, a CoopE beats everything else.
        payoff_dominant, undominated = is_nash & is_coope, is_coope

    support = chances > 0
    stable_mix = (support.sum(axis=1) > 1) & ~matters.any(axis=1)
    mixes_untried = (support & ~played).any(axis=1)
    tests = {
        "coope": is_coope,
        "mixes among CoopE": ~decided & ((chances * coope).sum(axis=1) >= DECIDED),
        "undominated": undominated,
        "dominated": is_nash,
        "untried": np.where(decided, ~played[likeliest], stable_mix & mixes_untried),
        "mixed equilibrium": stable_mix & ~mixes_untried,
        "no equilibrium": decided,
    }
    whole = confirmable(play.played, legal_block(play.games, play.states), "coope")
    mixes = [marginal(coopes, player).sum(axis=1) for player in range(coopes.ndim - 1)]
    return {
        "choice": np.where(decided, choice, -1),
        "probability": chances[likeliest],
        "outcome": np.select(list(tests.values()), list(tests), "undecided"),
        "equilibria": nash.sum(axis=1),
        "coopes": coope.sum(axis=1),
        "clash": np.prod(mixes, axis=0) > coope.sum(axis=1),
        "nash": is_nash,
        "coope": is_coope,
        "payoff_dominant": payoff_dominant,
        "risk_dominant": risk_dominant,
        "dominated": is_nash & ~undominated,
        "confirmed": whole.reshape(count, -1).any(axis=1),
        "regret": regrets.max(axis=1),
        "switch_pays": matters.any(axis=1),
        "among": np.full(count, "all", object),
        "entropy": play.entropy,
        "on_equilibrium": play.on_equilibrium,
        "on_coope": (chances * coope).sum(axis=1),
        "miscoordination": play.miscoordination,
    }


def _among_equilibria(concept: Concept, play: StagePlay, states: Ints, choice: Ints) -> Bools:
    """Whether a solver marks each choice, in a game whose only cells are the equilibria.

    In such a game a CoopE is payoff-dominant, and a Pareto-optimal cell is undominated.
    """
    payoffs = play.exact_payoffs[states]
    rule = partial(concept, large=worth_compiling("pure equilibria", payoffs.size, concept))
    masks = apply_exactly(rule, payoffs, play.nash[states], play.tol)
    return np.asarray(masks[np.arange(len(states)), choice])


def _risk_dominant(play: StagePlay, states: Ints, choice: Ints) -> Bools:
    """Whether each state's choice is risk-dominated by none of the state's equilibria."""
    state, rival = np.nonzero(play.nash[states].reshape(len(states), -1))
    beaten = risk_dominates(
        play.exact_payoffs[states],
        state,
        rival,
        choice[state],
        exact=False,
        known=play.played[states],
    )
    return ~np.isin(np.arange(len(states)), state[beaten])
