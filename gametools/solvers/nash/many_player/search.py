"""Nash equilibria for three or more players.

The caller lists the pure equilibria. Every other support profile is ruled out by dominance or
searched by interval branch and prune, which proves what it finds and what it discards. Where ties
defeat that, the profile is settled in exact arithmetic. If every profile is settled and none
carries a continuum, the list is complete. If nothing is found, a homotopy gives one equilibrium.
"""

import math
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from gametools.arrays import Floats
from gametools.errors import InputError
from gametools.games.game import Game
from gametools.solvers.equilibrium import NashResult
from gametools.solvers.equilibrium.single import Equilibrium, SupportProfile, deferred, in_order
from gametools.solvers.nash.budget import Budget, OutOfTimeError, before_falling_back, with_grace
from gametools.solvers.nash.denominators import check_time_to_make_whole
from gametools.solvers.nash.many_player.barrier_homotopy import float_regret
from gametools.solvers.nash.many_player.branch_and_prune import (
    FINISHED,
    FLAT,
    PROVED,
    STUCK,
    TIED,
    Search,
)
from gametools.solvers.nash.many_player.exact_supports import ExactGame
from gametools.solvers.nash.many_player.fallback import ACCEPTED_REGRET, homotopy_equilibrium
from gametools.solvers.nash.many_player.float_search import events, exact_numbers, normalised
from gametools.solvers.regret import evaluate_in_floats
from gametools.text.words import counted

MAX_PAYOFFS = 2**18  # Three players with 44 actions, four with 16, or fourteen with 2.

_MOST_CONTINUA = 50_000
_STEPS_PER_SUPPORT = 400

# A search that need not settle its game stops at either of these, once ties have held it up.
_BRIEF_TIED_SUPPORTS = 64
_BRIEF_EFFORT = 5_000_000
_EFFORT_PER_STEP = 50_000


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
        listed = [_equilibrium(game, reached)]
    return NashResult(
        tuple(listed),
        complete=findings.settled and not findings.continua,
        reason=findings.reason,
        continua=tuple(findings.continua),
        undecided=tuple(findings.undecided),
        settled=findings.settled,
    )


class _Findings:
    """What is known of the mixed supports of one game."""

    def __init__(self, game: Game, budget: Budget, *, settle: bool, has_pure: bool) -> None:
        self._while_empty = budget if has_pure else before_falling_back(game, budget)
        self._game, self._budget = game, budget
        self.shortfalls = normalised(game.payoffs[None])[0]
        self.points: dict[SupportProfile, list[Equilibrium]] = {}
        self.continua: list[Equilibrium] = []
        self.undecided: list[SupportProfile] = []
        self._stopped = ""  # Why some supports were never reached.
        self._tied, self._most_tied = 0, math.inf if settle else _BRIEF_TIED_SUPPORTS
        self._effort_left = math.inf if settle else _BRIEF_EFFORT

    @cached_property
    def exact(self) -> ExactGame:
        check_time_to_make_whole(self._game.payoffs, self._allowed)
        return ExactGame(self._game)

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
        batch = self._game.payoffs[None], self.shortfalls[None], np.ones(1, bool)
        for event, search, effort in events(*batch):
            self._effort_left -= effort if self._tied else 0
            size = int(search.supports.slots[-1])
            try:
                if event in (PROVED, TIED, STUCK, FLAT):
                    self._record(event, search)
                why = "" if event == FINISHED and size == len(search.point) else self._why_stop()
            except OutOfTimeError:
                why = self._budget.reason
            if why:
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
                found = _equilibrium(self._game, strategies)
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


def _equilibrium(game: Game, strategies: list[Floats]) -> Equilibrium:
    return deferred(strategies, partial(exact_numbers, game, strategies))
