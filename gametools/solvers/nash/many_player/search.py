"""Nash equilibria for three or more players.

The caller lists the pure equilibria. Every other support profile is ruled out by dominance or
searched by interval branch and prune, which proves what it finds and what it discards. Where ties
defeat that, the profile is settled in exact arithmetic. If every profile is settled and none
carries a continuum, the list is complete. If nothing is found, a homotopy gives one equilibrium.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from gametools.arrays import Array, Floats, Ints
from gametools.errors import InputError
from gametools.games.game import Game
from gametools.jit import specialise
from gametools.jit.compile_time import worth_compiling
from gametools.solvers.equilibrium import ZERO, Equilibrium, NashResult, SupportProfile, in_order
from gametools.solvers.nash.budget import Budget, before_falling_back, with_grace
from gametools.solvers.nash.many_player.barrier_homotopy import float_regret
from gametools.solvers.nash.many_player.branch_and_prune import (
    FINISHED,
    FLAT,
    PAUSED,
    PROVED,
    STUCK,
    TIED,
    Search,
    isolate_equilibria,
    start_search,
)
from gametools.solvers.nash.many_player.exact_supports import ExactGame
from gametools.solvers.nash.many_player.fallback import ACCEPTED_REGRET, homotopy_equilibrium
from gametools.solvers.nash.many_player.support_profiles import mixed_sizes
from gametools.solvers.regret import evaluate_in_floats, evaluate_profile
from gametools.text.words import counted

MAX_PAYOFFS = 2**18  # Three players with 44 actions, four with 16, or fourteen with 2.

_LARGEST_DENOMINATOR = 10**6
_MOST_CONTINUA = 50_000
_STEPS_PER_SUPPORT = 400

# A search that need not settle its game stops at either of these, once ties have held it up.
_BRIEF_TIED_SUPPORTS = 64
_BRIEF_EFFORT = 5_000_000
_EFFORT_PER_STEP = 50_000

_SMALL_CELLS = 27  # The effort is not known in advance, so a larger game is taken to need a lot.
_EFFORT_PER_CALL = 100_000


def many_player_nash(
    game: Game, pure: Sequence[Equilibrium], budget: Budget, *, settle: bool
) -> NashResult:
    """The `pure` equilibria of a game with every action legal, and the mixed ones found in time.

    Unless it must `settle` the game, the search does little work past the first tie.
    """
    if game.payoffs.size > MAX_PAYOFFS:
        reason = (
            f"the search for mixed equilibria of three or more players takes {MAX_PAYOFFS:,} "
            f"payoffs at most, and this game has {game.payoffs.size:,}"
        )
        if not pure:
            raise InputError(f"There is no pure equilibrium, but {reason}.")
        return NashResult(pure, complete=False, reason=reason)
    findings = _Findings(game, budget, settle=settle, has_pure=bool(pure))
    with np.errstate(all="ignore"):  # The plain search overflows harmlessly, as the compiled does.
        findings.search()
    listed = [*pure, *in_order(found for own in findings.points.values() for found in own)]
    listed = listed or findings.continua[:1]
    if not listed:
        reached = homotopy_equilibrium(findings.shortfalls, with_grace(game, budget))
        if not reached or float_regret(-findings.shortfalls, reached) > ACCEPTED_REGRET:
            near = evaluate_in_floats(game, reached) if reached else None
            return NashResult((), complete=False, reason=budget.reason, approximate=near)
        listed = [_equilibrium(findings.exact, reached)]
    return NashResult(
        tuple(listed),
        complete=findings.settled and not findings.continua,
        reason=findings.reason,
        continua=tuple(findings.continua),
        undecided=tuple(findings.undecided),
        settled=findings.settled,
    )


def _normalised(whole: Array) -> tuple[Floats, Ints]:
    """How far each player is from a best response in each cell, from 0 to 1, and exact ranks.

    Only the last division rounds, so a shift or a rescaling of the payoffs changes no bit.
    """
    exact = [own.max(axis=player, keepdims=True) - own for player, own in enumerate(whole)]
    return (
        np.array([own / max(own.max(), 1) for own in exact], float),
        np.array([np.unique(own.ravel(), return_inverse=True)[1] for own in whole], np.int64),
    )


class _Findings:
    """What is known of the mixed supports of one game."""

    def __init__(self, game: Game, budget: Budget, *, settle: bool, has_pure: bool) -> None:
        self._while_empty = budget if has_pure else before_falling_back(game, budget)
        self.exact, self._budget = ExactGame(game), budget
        self.shortfalls, self._ranks = _normalised(self.exact.payoffs)
        self.points: dict[SupportProfile, list[Equilibrium]] = {}
        self.continua: list[Equilibrium] = []
        self.undecided: list[SupportProfile] = []
        self._stopped = ""  # Why some supports were never reached.
        self._tied, self._most_tied = 0, math.inf if settle else _BRIEF_TIED_SUPPORTS
        self._effort_left = math.inf if settle else _BRIEF_EFFORT

    @property
    def settled(self) -> bool:
        return not self.undecided and not self._stopped

    @property
    def reason(self) -> str:
        """Why the list is not complete, if it is not."""
        reasons = ["the game is degenerate"] if self.continua else []
        if self.undecided:
            reasons.append(
                f"ties or near ties leave {counted(len(self.undecided), 'support')} undecided"
            )
        return "; ".join(filter(None, [*reasons, self._stopped]))

    def search(self) -> None:
        """Take the supports in turn, until they are all done or a limit is reached."""
        for event, search, effort in _events(self.shortfalls, self._ranks):
            self._effort_left -= effort if self._tied else 0
            if event in (PROVED, TIED, STUCK, FLAT):
                self._record(event, search)
            size = int(search.supports.slots[-1])
            is_last = event == FINISHED and size == len(search.point)
            if not is_last and (why := self._why_stop()):
                self._stopped = f"{why} before all supports of {size} or more actions were searched"
                return

    @property
    def _allowed(self) -> Budget:
        """Until something is found, time is kept for the homotopy."""
        return self._budget if self.continua or any(self.points.values()) else self._while_empty

    def _why_stop(self) -> str:
        if self._allowed.ran_out:
            return self._budget.reason
        if self._effort_left < 0 or self._tied >= self._most_tied:
            return "without settle=True, the search stopped"
        if len(self.continua) >= _MOST_CONTINUA:
            return f"the limit of {_MOST_CONTINUA:,} continua was reached"
        return ""

    def _record(self, event: int, search: Search) -> None:
        actions, starts = search.supports.actions.tolist(), search.supports.starts.tolist()
        parts = zip(starts, search.supports.sizes.tolist(), strict=False)
        supports = tuple(tuple(actions[at : at + size]) for at, size in parts)
        if event == FLAT:
            self._tied += 1
            self.continua.append(self.exact.even_mixture(supports))
            return
        if event != PROVED and self._settle(supports):
            search.pending[0] = 0
        elif event == STUCK:
            search.pending[0] = 0  # A continuum has no end of such regions.
        else:
            strategies = np.split(search.point.copy(), starts[1:-1])
            if float_regret(-self.shortfalls, strategies) <= ACCEPTED_REGRET:
                found = _equilibrium(self.exact, strategies)
                self.points.setdefault(supports, []).append(found)
            elif self._settle(supports):
                search.pending[0] = 0

    def _settle(self, supports: SupportProfile) -> bool:
        """Try exact arithmetic, once for each support. Say whether its search in floats can end."""
        if supports in self.undecided[-1:]:
            return False
        steps = int(min(_STEPS_PER_SUPPORT, self._effort_left / _EFFORT_PER_STEP))
        verdict = self.exact.settle(supports, steps, self._allowed)
        self._tied += 1
        self._effort_left -= max(verdict.steps, 1) * _EFFORT_PER_STEP
        if verdict.continuum:
            self.continua.append(verdict.continuum)
            return True
        if not verdict.decided:
            self.undecided.append(supports)
        if verdict.decided or len(verdict.equilibria) > len(self.points.get(supports, ())):
            self.points[supports] = verdict.equilibria  # In place of any that the floats found.
            return True
        return False


def _events(shortfalls: Floats, ranks: Ints) -> Iterator[tuple[int, Search, int]]:
    """Yield why the kernel returned, each time it does, with the search and the effort used."""
    counts, advance = shortfalls.shape[1:], isolate_equilibria
    arguments = shortfalls.reshape(ranks.shape), ranks, _EFFORT_PER_CALL
    large = worth_compiling(
        "many-player search", math.inf if math.prod(counts) > _SMALL_CELLS else 0
    )
    for sizes in mixed_sizes(counts):
        search, event = start_search(counts, sizes), PAUSED
        while event != FINISHED:
            if large and advance is isolate_equilibria:
                advance = specialise(advance, search, *arguments)
            search.effort[0] = 0
            event = advance(search, *arguments)
            large = worth_compiling("many-player search", effort := int(search.effort[0]))
            yield event, search, effort


def _equilibrium(exact: ExactGame, strategies: list[Floats]) -> Equilibrium:
    """In Fractions if simple ones are this equilibrium exactly, and otherwise in floats."""
    simple = []
    for chances in map(np.ndarray.tolist, strategies):
        near = [Fraction(x).limit_denominator(_LARGEST_DENOMINATOR) if x else ZERO for x in chances]
        if sum(near) != 1 or not all(map(partial(math.isclose, rel_tol=1e-13), near, chances)):
            return evaluate_profile(exact.game, strategies)
        simple.append(near)
    return exact.confirmed(simple) or evaluate_profile(exact.game, strategies)
