"""The one loop in which teams play an `Environment`, in plain Python, within a budget of steps.

A seed gives the environment's luck and each player's draws. So plays that share a seed differ by
what was chosen, and as little as possible by chance.
"""

import copy
import math
from collections.abc import Callable, Generator, Iterable, Sequence
from functools import cached_property
from itertools import islice
from random import Random

import numpy as np

from gametools.errors import NoAnswerError
from gametools.games.joint_actions import joint_action
from gametools.games.policy.answers import Chances, Continuous, evenly
from gametools.games.policy.players import (
    Answer,
    Player,
    Question,
    check_own_memories,
    copied,
    global_luck,
)
from gametools.games.spec import CUT, ENDED, RUNNING, Spec
from gametools.scenarios.adapters.environment import Environment, Turn
from gametools.simulation.play.moves import NO_CHOICE, Move, Play, Response, Scene, Sight
from gametools.simulation.play.rollouts import horizon_of
from gametools.simulation.play.team import Team, question_of
from gametools.user_errors import BadAnswerError, UserCall, brief

WAVE = 64  # The most episodes that are played in lockstep.
_FADED = 0.1  # From where a reward counts for so little, quick play may stop at any step.
_SHOWN_EVERY = 256

# It yields its questions to the players, is sent their answers, and ends with the returns.
_Playing = Generator[list[tuple[Player, Question]], list[Answer], list[float]]


class OutOfStepsError(NoAnswerError):
    """The budget is spent."""


class Arena:
    """An environment, the team in it, and a count of the steps taken. A reset is one too."""

    def __init__(
        self,
        make_env: Callable[[], Environment],
        spec: Spec,
        team: Team,
        seed: int,
        budget: float = math.inf,
        pooled: float | None = None,
    ) -> None:
        """With `pooled`, each player is paid that multiple of the sum of all rewards."""
        self._make_env, self._envs = make_env, [make_env()]
        self.env, self.spec, self.team, self.pooled = self._envs[0], spec, team, pooled
        self.seat([team] * len(spec.shape))
        self.cut: int | None = None  # Set once `max_steps` has stopped an episode.
        self.budget, self.steps = budget, 0
        self.show: Callable[[int], None] = lambda steps: None
        self.whole_budget = budget  # A fork has only a part of it.
        self.rng = np.random.default_rng(seed)
        self.horizon = horizon_of(spec.discount, spec.max_steps)
        self._faded = horizon_of(spec.discount, spec.max_steps, _FADED)
        self._first_seed = self._seed = int(self.rng.integers(2**30))
        self._lowest = self._highest = 0.0  # Of all rewards.
        self._was_stopped = False
        self._blame = UserCall(self.env.author, "step", "In playing the policies")

    def seat(self, teams: Sequence[Team]) -> None:
        """Let each player be that of the team at their place."""
        self.players = {k: team.players[k] for k, team in enumerate(teams) if not team.keyed}
        self._keyed = {
            team: [k for k, own in enumerate(teams) if own is team] for team in teams if team.keyed
        }
        check_own_memories(self.players.values())

    def fork(self, steps: float, stream: int) -> "Arena":
        """One with so many steps and seeds of its own, so that neither moves the other."""
        twin = copy.copy(self)
        twin.budget, twin.steps = steps, 0
        twin.use_stream(stream)
        return twin

    def use_stream(self, stream: int) -> None:
        """Go on to seeds that do not depend on what was played before."""
        self.rng = np.random.default_rng([self._first_seed, stream])
        self._seed = int(self.rng.integers(2**30))

    def new_seed(self) -> int:
        """One that has not been used."""
        self._seed += 1
        return self._seed

    def until(self, share: float) -> int:
        """The count of steps at which this share of what is left will be spent."""
        return self.steps + int(share * (self.budget - self.steps))

    def new_seeds(self, until: float, steps_each: float) -> list[int]:
        """For the next wave: one at least, and so few that `until` is hardly overshot."""
        count = min(max((until - self.steps) / steps_each / 2, 1), WAVE)
        return [self.new_seed() for _ in range(int(count))]

    @property
    def unseen(self) -> float:
        """The most that two plays could differ after `horizon`, by the rewards seen so far."""
        if not self._was_stopped:
            return 0.0
        discount = self.spec.discount
        return (self._highest - self._lowest) * discount**self.horizon / (1 - discount)

    def quick_length(self, length: int) -> float:
        """About how many steps quick play takes, of so many."""
        if length <= self._faded:
            return length
        return min(length, self._faded + 1 / (1 - self.spec.discount))

    def reset(self, env: Environment, seed: int) -> Turn:
        self._count()
        with UserCall(env.author, "reset", "In playing the policies"):
            return self._playable(env.reset(seed))

    def step(self, env: Environment, actions: Sequence[int]) -> tuple[Turn, list[float], int]:
        self._count()
        with self._blame:
            turn, given, status = env.step(actions)
            try:
                rewards = list(map(float, given))
            except (TypeError, ValueError):
                rewards = []
            if len(rewards) != len(actions) or not math.isfinite(total := sum(rewards)):
                raise BadAnswerError(
                    f"must give {len(actions)} finite rewards, one a player, not {brief(given)}."
                )
            if status not in (RUNNING, ENDED, CUT):
                raise BadAnswerError(f"must return True or False for ended, not {brief(status)}.")
            rewards = [self.pooled * total] * len(rewards) if self.pooled else rewards
            self._lowest, self._highest = min(self._lowest, *rewards), max(self._highest, *rewards)
            return turn if status else self._playable(turn), rewards, int(status)

    def play(self, plays: Iterable[Play]) -> list[list[float]]:
        """Each player's discounted return in each. They are the same in lockstep and one by one."""
        plays, returns = iter(plays), list[list[float]]()
        while wave := list(islice(plays, WAVE)):
            asked = [*self.players.values()]
            asked += [
                own.response.stand_in for own in wave if own.response and own.response.stand_in
            ]
            is_batched = any(player.policy.batched for player in asked)
            if is_batched and all(player.keeper is None for player in asked) and self._are_apart:
                returns += _in_lockstep(list(map(self._playing, wave, range(WAVE))))
            else:
                returns += [_alone(self._playing(own, 0)) for own in wave]
        return returns

    @cached_property
    def _are_apart(self) -> bool:
        """Whether episodes can run side by side.

        They cannot if a factory returns one object each time, or a reset seeds a global generator.
        """
        other = self._env_at(1)
        if other.author is self.env.author and hasattr(other.author, "reset"):
            return False
        lucks = []
        with UserCall(other.author, "reset", "In playing the policies"):
            for seed in 0, 1, 0:
                other.reset(seed)
                lucks.append(global_luck())
        return not lucks[0] == lucks[2] != lucks[1]

    def _env_at(self, place: int) -> Environment:
        while len(self._envs) <= place:
            self._envs.append(self._make_env())
        return self._envs[place]

    def _playing(self, play: Play, place: int) -> _Playing:
        players, spec, response, discount = (
            self.players,
            self.spec,
            play.response,
            self.spec.discount,
        )
        if play.origin:
            env, turn, step, memories = play.origin(lambda: self._env_at(place))
            memories = copied(memories)
        else:
            turn, step = self.reset(env := self._env_at(place), play.seed), 0
            memories = [
                players[k].start() if k in players else None for k in range(len(spec.shape))
            ]
        luck, deviator = Random(f"draws {play.seed}"), response and _Deviator(response, self.team)
        fortune, survival, weight = luck.random(), 1.0, 1.0
        returns, last = [0.0] * len(memories), min(step + self.horizon, spec.max_steps)
        for now in range(step, last):
            if now - step == play.depth:
                return returns
            scene = None
            if play.scenes is not None or (response and response.is_informed):
                scene = Scene(env.copy() if play.copies else env, turn, now, copied(memories))
            questions = [
                (own, question_of(own, turn, k, memories[k])) for k, own in players.items()
            ]
            answers = yield questions + deviator.questions(turn) if deviator else questions
            chances = self._keyed_chances(env, turn, luck)
            for player, answer in zip(players, answers, strict=False):
                chances[player], memories[player] = answer
            draws = [luck.random() for _ in chances]
            usual = list(map(drawn, chances, draws))
            actions, sight = usual, None
            if deviator and (sight := deviator.sight(turn, chances, answers, scene)):
                actions = deviator.actions(sight, usual, draws)
            if play.first and now == step:
                actions = [_or_own(play.first.get(k, own), own) for k, own in enumerate(actions)]
            following, rewards, status = self.step(env, actions)
            if play.moves is not None:
                play.moves.append(Move(turn, chances, usual, actions, rewards, status))
            if play.scenes is not None and scene:
                play.scenes.append(scene)
            returns = [sum_ + weight * paid for sum_, paid in zip(returns, rewards, strict=True)]
            if status != RUNNING:
                return returns
            if not play.quick or now - step < self._faded:
                weight *= discount
            elif (survival := survival * discount) <= fortune:
                return returns
            turn = following
        self._was_stopped |= last < spec.max_steps
        self.cut = last if last == spec.max_steps else self.cut
        return returns

    def _keyed_chances(self, env: Environment, turn: Turn, luck: Random) -> list[Chances]:
        """What each player of a keyed team knows of their own play. The rest are left empty."""
        shape = self.spec.shape
        chances: list[Chances] = [()] * len(shape)
        for team, seats in self._keyed.items():
            own, joint = team.keyed_chances(env, turn)
            cell = joint and joint_action(drawn(joint, luck.random()), shape)
            for seat in seats:
                chances[seat] = evenly([cell[seat]], shape[seat]) if cell else own[seat]
        return chances

    def _playable(self, turn: Turn) -> Turn:
        if not all(turn.legal):
            raise BadAnswerError(f"left {self.spec.players[turn.legal.index(())]} no action.")
        return turn

    def _count(self) -> None:
        if self.steps >= self.budget:
            raise OutOfStepsError(
                f"A budget of {self.whole_budget:,} steps is too small for episodes as long as "
                "these. Raise budget, or lower max_steps or discount."
            )
        self.steps += 1
        if not self.steps % _SHOWN_EVERY:
            self.show(self.steps)


def drawn(chances: Chances, draw: float) -> int:
    """The action on which a uniform draw falls."""
    if isinstance(chances, Continuous):
        return chances.action
    for action, chance in enumerate(chances):
        if (draw := draw - chance) < 0:
            return action
    return chances.index(max(chances))  # They summed to just under one.


def _or_own(action: int, own: int) -> int:
    """A bare 0 stands for the policy's `own` continuous action, which holds its numbers."""
    return own if type(action) is int and action == own else action


class _Deviator:
    """A response in the course of one episode."""

    def __init__(self, response: Response, team: Team) -> None:
        self.response, self.seat, self.is_told = response, response.player, team.is_correlated
        self.memory = response.stand_in and response.stand_in.start()
        self.seen, self.last = 0, NO_CHOICE

    def questions(self, turn: Turn) -> list[tuple[Player, Question]]:
        stand_in = self.response.stand_in
        return [(stand_in, question_of(stand_in, turn, self.seat, self.memory))] if stand_in else []

    def sight(
        self, turn: Turn, chances: list[Chances], answers: list[Answer], scene: Scene | None
    ) -> Sight | None:
        """None if the player has no choice."""
        seen, legal = turn.observations[self.seat], turn.legal[self.seat]
        lent: Chances = ()
        if self.response.stand_in:
            lent, self.memory = answers[-1]
        step, self.seen = self.seen, self.seen + (seen is not None)
        if len(legal) == 1:
            return None
        return Sight(seen, legal, chances[self.seat], step, self.last, self.is_told, lent, scene)

    def actions(self, sight: Sight, usual: list[int], draws: list[float]) -> list[int]:
        actions = usual.copy()
        self.last = drawn(self.response.choose(sight), draws[self.seat])
        actions[self.seat] = _or_own(self.last, usual[self.seat])
        return actions


def _alone(playing: _Playing) -> list[float]:
    try:
        questions = next(playing)
        while True:
            questions = playing.send([player.answer(question) for player, question in questions])
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]


def _in_lockstep(wave: list[_Playing]) -> list[list[float]]:
    """Each player is asked once a step, about all the episodes that are still running."""
    returns: list[list[float]] = [[]] * len(wave)
    answers: dict[int, list[Answer] | None] = dict.fromkeys(range(len(wave)))
    while answers:
        asked, by_player = {}, dict[Player, list[Question]]()
        for place, given in answers.items():
            try:
                asked[place] = wave[place].send(given)  # type: ignore[arg-type]
            except StopIteration as end:
                returns[place] = end.value
            for player, question in asked.get(place, ()):
                by_player.setdefault(player, []).append(question)
        found = {player: iter(player.answers(own)) for player, own in by_player.items()}
        answers = {k: [next(found[player]) for player, _ in own] for k, own in asked.items()}
    return returns
