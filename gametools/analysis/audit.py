"""`audit`: whether policies from anywhere are at an equilibrium, where not, and what is lost."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd

from gametools.analysis import beliefs
from gametools.analysis.analyze import Analysis
from gametools.analysis.cells import Examined
from gametools.analysis.evaluators import Effort, Evaluator, gains_in_own_view
from gametools.analysis.evaluators.case import case_of
from gametools.analysis.evaluators.played import PlayedEvaluator
from gametools.analysis.evaluators.played_cells import MOST_STATES
from gametools.analysis.exploitability import gains_of
from gametools.analysis.findings.topics import paragraphs
from gametools.analysis.gains.deviation import play_name
from gametools.analysis.gains.result import Exploitability, leading_player
from gametools.analysis.responses.found import Found, as_policy
from gametools.analysis.responses.situations import Situation
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.seeds.summary import Switches, summary_of
from gametools.analysis.switch_table import switch_table
from gametools.analysis.true_games import NumberedStates
from gametools.analysis.unavailable import Unavailable, or_why_not
from gametools.errors import InputError, NoAnswerError, look_up, unknown
from gametools.games.critics import Critic
from gametools.games.policy.given import Policy
from gametools.games.policy.players import check_own_memories
from gametools.games.spec import Spec
from gametools.games.stage_games import StageGames
from gametools.progress import Show
from gametools.scenarios.adapters.environment import Turn
from gametools.simulation.play.moves import Response
from gametools.simulation.play.team import players_of
from gametools.text.numbers import percent_text
from gametools.text.tables import TextPart
from gametools.text.words import counted, printable
from gametools.user_errors import brief, is_action


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Analysis):
    """An `Analysis` in which a deviator has only their own observation.

    docs/verdict-fields.md defines its columns.
    """

    critic: Critic | None = None

    @property
    def scenario_name(self) -> str:
        return self.case.name

    @property
    def game_name(self) -> str:
        """The scenario's, and how its rewards are counted if each player has not their own."""
        pooled: dict[float | None, str] = {None: "", 1: ", with rewards summed"}
        return self.case.name + pooled.get(self.case.pooled, ", with rewards averaged")

    @property
    def spec(self) -> Spec:
        return self.case.spec

    @property
    def seed(self) -> int:
        return self.effort.seed

    @property
    def steps(self) -> int:
        """How many steps of the environment were played."""
        return sum(own.steps for own in (self._played, self._own_view) if own)

    @cached_property
    def exploitability(self) -> Exploitability:
        """What each player can gain by changing their whole policy."""
        if isinstance(evaluator := self.evaluator, Unavailable):
            raise NoAnswerError(evaluator.reason)
        found = evaluator.gains
        if self._own_view or self._unsure:
            played = self._own_view.gains_of(self._sought) if self._own_view else None
            found = gains_in_own_view(found, self._unsure, played)
            leader = leading_player(found.lower, found.negligible)
            if not found.deviation and (best := self._clear_responses(found).get(leader)):
                named = (own.deviation(self.spec, leader) for own in best.situations)
                found = replace(found, deviation=next(named, None))
        return gains_of(self.case, evaluator, found)

    @property
    def gains(self) -> pd.DataFrame:
        """A row for each player, with what their best response found was measured to gain."""
        return self.exploitability.with_measured()

    @property
    def situations(self) -> pd.DataFrame:
        """A few rows for each player: where their response first leaves their policy."""
        rows = [
            own._asdict()
            | {k: play_name(self.spec, player, getattr(own, k)) for k in ("usual", "action")}
            | {"player": self.spec.players[player], "response": found.kind}
            for player, found in self._clear_responses(self.exploitability).items()
            for own in found.situations
        ]
        return pd.DataFrame(rows, columns=["player", "response", *Situation._fields])

    def response(self, player: int | str) -> Policy:
        """The best response found for a player, by number or name. It may be their own policy."""
        seat = seat_of(player, self.spec.players)
        if self.effort.players is not None and seat not in (
            *self.effort.players,
            *self.effort.responses,
        ):
            raise InputError(f"No response was sought for {printable(self.spec.players[seat])}.")
        if found := self._source_of(seat).response(seat):
            return found.policy()
        if not (team := self.case.team.players) or team[seat].goes_by_state:
            raise NoAnswerError("No response was found that beats the player's own play.")
        is_played = self.exploitability.kind == "estimate"  # Those are all called in one way.
        return as_policy(Response(), team[seat]) if is_played else team[seat].policy

    @cached_property
    def critic_games(self) -> StageGames | Unavailable:
        """What the critic says of the states in `stage_games`, in the same order."""

        def games(evaluator: Evaluator) -> StageGames:
            if self.critic is None:
                raise NoAnswerError("No critic was given.")
            numbered = NumberedStates(self.case, evaluator)
            found = evaluator.examine(numbered.keys[numbered.busiest()], "own")
            turns = [*map(evaluator.turn, found.keys.tolist())]
            return beliefs.critic_games(self.critic, self.spec, turns, found)

        return self._judged(games)

    @property
    def states(self) -> pd.DataFrame | Unavailable:
        """A row for each state that was examined, and each player who has a choice there."""
        return self._switches if isinstance(self._switches, Unavailable) else self._switches.table

    @cached_property
    def stage_games(self) -> StageGames | Unavailable:
        """The true games. A payoff that sampling cannot tell from the likeliest cell's ties."""

        def games(evaluator: Evaluator) -> StageGames:
            numbered = NumberedStates(self.case, evaluator)
            return numbered.games(numbered.busiest(), "own").tied

        return self._judged(games)

    @property
    def limits(self) -> tuple[str, ...]:
        """Sentences that say what could not be done."""
        return tuple(self._played.limits) if self._played else ()

    @cached_property
    def subject(self) -> Subject:
        summary = summary_of(self, detailed=True, trained=False)
        summary = replace(summary, title=f"Policies in {self.game_name}", limits=self.limits)
        return Subject((replace(summary, switches=self._switches, situations=self.situations),))

    def to_pandas(self) -> pd.DataFrame:
        """The same as `gains`."""
        return self.gains

    def printed(self) -> list[TextPart]:
        title = f"Audit of {counted(len(self.spec.shape), 'player')} in {self.game_name}"
        return [title + f", seed {self.seed}" * bool(self._played), *paragraphs(self.subject)]

    @property
    def _played(self) -> PlayedEvaluator | None:
        return self.evaluator if isinstance(self.evaluator, PlayedEvaluator) else None

    @cached_property
    def _unsure(self) -> list[int]:
        """The players whose gain by the rules may rest on what they cannot see."""
        evaluator = self.evaluator
        assert isinstance(evaluator, Evaluator)
        found = evaluator.gains
        return [k for k in evaluator.partial_sight if found.upper[k] > found.negligible[k]]

    @property
    def _sought(self) -> list[int]:
        """Those of them whose responses are sought by play."""
        return [k for k in self._unsure if self.effort.players is None or k in self.effort.players]

    @cached_property
    def _own_view(self) -> PlayedEvaluator | None:
        """The play that is needed beside the rules."""
        is_played = self._played and self._played.gains.kind == "estimate"
        if is_played or self.case.scenario is None or not (self._sought or self.effort.responses):
            return None
        return PlayedEvaluator(self.case, replace(self.effort, states=0), "")

    def _source_of(self, player: int) -> Evaluator:
        assert isinstance(self.evaluator, Evaluator)
        return self._own_view if self._own_view and player in self._unsure else self.evaluator

    def _clear_responses(self, gains: Exploitability) -> dict[int, Found]:
        """Those whose gain is clear, and not negligible."""
        found = {
            player: or_why_not(partial(self._source_of(player).response, player))
            for player in np.flatnonzero(gains.lower > gains.negligible).tolist()
        }
        return {player: own for player, own in found.items() if isinstance(own, Found)}

    @cached_property
    def _switches(self) -> Switches | Unavailable:
        return self._judged(self._examined)

    def _examined(self, evaluator: Evaluator) -> Switches:
        """The busiest states in which someone has a choice."""
        numbered = NumberedStates(self.case, evaluator)
        numbers = numbered.busiest(visited=True)
        every = evaluator.examine(numbered.keys[numbers], "own")
        weights, has_choice = (
            evaluator.visits.of(every.keys),
            every.legal.sum(axis=2).max(axis=1) > 1,
        )
        kept = np.argsort(-weights, kind="stable")
        kept = np.sort(kept[has_choice[kept]][: self.effort.states or MOST_STATES])
        found = evaluator.examine(every.keys[kept], "own")
        table = switch_table(self.spec, found, numbers[kept], weights[kept])
        if len(table) and (self.critic or any(self.case.beliefs)):
            turns = [*map(evaluator.turn, every.keys.tolist())]
            believed = [
                beliefs.belief_table(self.spec, every, weights, player, own, kept.tolist())
                for player, own in self._believed(turns, every).items()
            ]
            rows = pd.concat(believed)
            table = table.merge(rows.assign(state=numbers[rows.index]), "left", ["state", "player"])
        share = percent_text(weights[kept].sum())
        exact = f"It is exact in {counted(len(kept), 'state')}, with {share} of the play."
        return Switches(table, found.note or exact, is_sampled=bool(evaluator.why_no_rules))

    def _believed(self, turns: list[Turn], examined: Examined) -> dict[int, beliefs.Believed]:
        if self.critic:
            games = beliefs.critic_games(self.critic, self.spec, turns, examined)
            return dict(enumerate(beliefs.by_critic(games, turns, examined)))
        return {
            k: beliefs.by_values(own, k, turns) for k, own in enumerate(self.case.beliefs) if own
        }


@np.errstate(under="ignore")
def audit(
    scenario: object,
    policies: Any = None,
    seed: int = 0,
    *,
    players: Iterable[int | str] | None = None,
    responses: Mapping[int | str, Any] | None = None,
    rewards: Literal["own", "sum", "mean"] = "own",
    states: int | None = None,
    values: Any = None,
    critic: Critic | None = None,
    actions: Any = None,
    budget: int | None = None,
    use_rules: bool = True,
    progress: bool | Show | None = True,
    **settings: Any,
) -> Audit:
    """Test whether any player gains by leaving their policy, which may have been trained anywhere.

    Args:
        scenario: Anything that `simulate` takes, or a run alone. Observations may be continuous.
        policies: In any form: see docs/policies.md.
        seed: The same seed gives the same audit.
        players: Those whose responses are sought, by number or name. They share the whole budget.
        responses: Your own, as a policy for each of some players. Each is raced and measured.
        rewards: Whether each player counts their "own", or the "sum" or "mean" of everyone's.
        states: How many to examine. By default, as many as 15% of the budget allows.
        values: The players' own Q-values, given like policies: an observation maps to a value for
            each action. They are held against the truth. A player with no policy takes their best.
        critic: In place of `values`: a function of a batch of states and joint actions, as in
            `StageGames.from_critic`. A state is all the players' observations, end to end.
        actions: Where actions are continuous, those that a deviator may take: a list, or one by
            name for each player. By default, the middle of the space and the ends of each axis.
        budget: The most steps of the environment to take. By default, 200,000.
        use_rules: Whether to use the scenario's rules where it has them.
        progress: Whether to show a bar; or a function to call with the steps done.
        settings: The scenario's. Any scenario takes `discount`, and `max_steps` to count a cut.

    Returns:
        An `Analysis`, with `exploitability`, and also `gains`, `situations`, `response(player)`,
        `states` and `stage_games`.

    Example:
        >>> found = gt.audit("prisoners-dilemma", lambda observation: 0)
        >>> found.exploitability.verdict, found.exploitability.lower.tolist()
        ('exploitable', [2.0, 2.0])
    """
    if critic is not None and (values is not None or not callable(critic)):
        raise InputError("critic must be a function, and takes the place of values.")
    case = case_of(scenario, policies, settings, values=values, actions=actions)
    names = case.spec.players
    pooled = look_up("rewards", rewards, {"own": None, "sum": 1.0, "mean": 1 / len(names)})
    if not isinstance(responses := responses or {}, Mapping):
        raise InputError(f"responses must be a dict by player, not {brief(responses)}.")
    given = {seat_of(player, names): own for player, own in responses.items()}
    stand_ins = players_of(given, case.scenario, case.spec) if given else {}
    check_own_memories([*case.team.players, *stand_ins.values()])
    sought = None
    if players is not None:
        each = [players] if isinstance(players, str | Integral) else players
        sought = tuple(sorted({seat_of(player, names) for player in each}))
    effort = Effort(None, budget, seed, use_rules, progress, sought, stand_ins, states)
    found = Audit(replace(case, pooled=pooled), effort=effort, critic=critic)
    # A network may change once this has returned.
    found.exploitability, found.states, found.critic_games  # noqa: B018
    return found


def seat_of(player: object, names: Sequence[str]) -> int:
    """From a player's number or name."""
    numbers = [*map(str, range(len(names)))]  # A command has them as text.
    if is_action(player, len(names)):
        return int(player)  # type: ignore[call-overload, no-any-return]
    if isinstance(player, str) and player in (*names, *numbers):
        return names.index(player) if player in names else int(player)
    raise InputError(f"{unknown('player', str(player), names)} Numbers run from 0.")
