"""A sample of the steps that the policies take, and the ways to get back to one."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from statistics import fmean
from typing import NamedTuple

from gametools.errors import NoAnswerError
from gametools.games.policy.observations import key_of
from gametools.games.policy.players import Player, Question
from gametools.games.spec import RUNNING
from gametools.scenarios.adapters.environment import Environment, Turn
from gametools.simulation.play.arena import Arena
from gametools.simulation.play.moves import Move, Play, Scene
from gametools.simulation.play.team import question_of

_MOST_EPISODES, _MOST_COPIES = 4_000, 500
_CHECKED_EPISODES, _CHECKED_STEPS = 8, 200  # Checks end at whichever comes first.
_RECHECKED = 100

Origin = Callable[[Callable[[], Environment]], Scene]


class Episode(NamedTuple):
    seed: int
    moves: list[Move]
    scenes: list[Scene]


class Visit(NamedTuple):
    """One step of an episode."""

    episode: Episode
    step: int

    @property
    def scene(self) -> Scene:
        return self.episode.scenes[self.step]

    @property
    def turn(self) -> Turn:
        return self.scene.turn


@dataclass(frozen=True)
class UsualPlay:
    """Episodes in which everyone keeps to their policy, and what the environment allows."""

    arena: Arena
    episodes: list[Episode]
    replays: bool  # Whether a seed and the actions give the same episode again.
    copies: bool  # Whether a copy in the middle of an episode goes on as the original does.

    @staticmethod
    def of(arena: Arena, share: float) -> "UsualPlay":
        """Play for this share of the budget."""
        until = arena.until(share)
        episodes = _recorded(arena, [arena.new_seed(), arena.new_seed()])
        while arena.steps < until and len(episodes) < _MOST_EPISODES:
            episodes += _recorded(arena, arena.new_seeds(until, arena.steps / len(episodes)))
        turns = [move.turn for episode in episodes for move in episode.moves]
        for seat, player in arena.players.items():  # Observations may never recur in play.
            if not player.has_memory:
                player.recheck(choices_in(turns, player, seat)[:_RECHECKED])
                continue
            for episode in episodes[:_RECHECKED]:
                player.recheck_episode(
                    (question_of(player, move.turn, seat), move.chances[seat])
                    for move in episode.moves
                )
        count = min(_CHECKED_EPISODES, _CHECKED_STEPS // len(episodes[-1].moves))
        checked = episodes[-max(1, count) :]
        replays = all(_replays(arena, episode) for episode in checked)
        return UsualPlay(arena, episodes, replays, all(_copies(arena, own) for own in checked))

    @cached_property
    def length(self) -> float:
        """About how many steps an episode of quick play takes, with its reset."""
        return fmean(self.arena.quick_length(len(own.moves)) + 1 for own in self.episodes)

    @property
    def why_no_way_back(self) -> str:
        """Why play cannot be taken up again from a visit, or else nothing."""
        if not self.replays and not self.copies:
            return (
                "The environment can be neither copied nor replayed from a seed, so there is no "
                "way back to a state."
            )
        for player in self.arena.players.values():
            if player.keeper is not None and player.draws_itself:
                return (
                    f"The policy of {player.name} keeps its memory inside and draws its own "
                    "actions, so there is no way back to a state. Return its probabilities, or "
                    "hand it its memory with gt.Policy(act, start=...)."
                )
        return ""

    def visits(self) -> list[Visit]:
        """The steps that can be returned to, in a random order."""
        episodes = self.episodes if self.replays else self._copied_episodes()
        found = [Visit(own, step) for own in episodes for step in range(len(own.moves))]
        return [found[place] for place in self.arena.rng.permutation(len(found))]

    def origin(self, visit: Visit, seed: int) -> Origin:
        """For plays that start at the visit, and whose luck from there is `seed`'s."""
        if not self.replays:
            return partial(branch, visit.scene, seed)
        if self.copies:
            there = self._replayed(visit, seed, lambda: self.arena.env)
            return partial(branch, there._replace(env=there.env.copy()), seed)
        return partial(self._replayed, visit, seed)

    def _replayed(self, visit: Visit, seed: int, spare: Callable[[], Environment]) -> Scene:
        turn = self.arena.reset(env := spare(), visit.episode.seed)
        for move in visit.episode.moves[: visit.step]:
            turn, _, status = self.arena.step(env, move.actions)
            if status != RUNNING:
                break
        if turn_key(turn) != turn_key(visit.turn):
            raise NoStatesError("An episode turned out differently when it was replayed.")
        env.reseed(seed)
        return visit.scene._replace(env=env)

    def _copied_episodes(self) -> list[Episode]:
        """Whole new episodes, with a copy of the environment at each step."""
        arena, episodes, until = self.arena, list[Episode](), self.arena.until(0.02)
        while sum(len(own.moves) for own in episodes) < _MOST_COPIES and arena.steps < until:
            episodes += _recorded(arena, [arena.new_seed()], copies=True)
        return episodes


def branch(scene: Scene, seed: int, spare: object) -> Scene:
    """An `Origin`: a copy of the scene, whose luck from there is `seed`'s."""
    (env := scene.env.copy()).reseed(seed)
    return scene._replace(env=env)


def _recorded(arena: Arena, seeds: Sequence[int], copies: bool = False) -> list[Episode]:
    episodes = [Episode(seed, [], []) for seed in seeds]
    arena.play(
        Play(seed, moves=moves, quick=False, scenes=scenes, copies=copies)
        for seed, moves, scenes in episodes
    )
    return episodes


class NoStatesError(NoAnswerError):
    """No state can be examined. The message says why."""


def turn_key(turn: Turn) -> Hashable:
    """What all the players observe, which is as much of the state as an audit knows."""
    return key_of(turn.observations), turn.legal


def choices_in(turns: Iterable[Turn], player: Player, seat: int) -> list[Question]:
    """What the player is asked in each turn that gives them a choice."""
    return [question_of(player, turn, seat) for turn in turns if len(turn.legal[seat]) > 1]


def _replays(arena: Arena, episode: Episode) -> bool:
    turn = arena.reset(arena.env, episode.seed)
    for move in episode.moves:
        if turn_key(turn) != turn_key(move.turn):
            return False
        turn, rewards, status = arena.step(arena.env, move.actions)
        if (rewards, status) != (move.rewards, move.status):
            return False
    return True


def _copies(arena: Arena, episode: Episode) -> bool:
    """The copy plays first, so that any state which it shares with the original shows."""
    turn, half = arena.reset(arena.env, episode.seed), (len(episode.moves) - 1) // 2
    for taken in _taking(arena, arena.env, turn, episode.moves[:half]):
        if taken.status != RUNNING:
            return _copies(arena, episode._replace(moves=episode.moves[:half]))
        turn = taken.turn
    try:
        twins = arena.env.copy(), arena.env
    except Exception:  # Whatever stops a copy, replaying may still serve.
        return False
    first, second = (
        [
            (turn_key(own.turn), own.rewards)
            for own in _taking(arena, env, turn, episode.moves[half:])
        ]
        for env in twins
    )
    return first == second


class _Taken(NamedTuple):
    turn: Turn
    rewards: list[float]
    status: int


def _taking(arena: Arena, env: Environment, turn: Turn, moves: Sequence[Move]) -> Iterator[_Taken]:
    """What comes of these moves' actions, or of the first legal ones where those are illegal."""
    for move in moves:
        actions = [
            a if a in own else own[0] for a, own in zip(move.actions, turn.legal, strict=True)
        ]
        yield (taken := _Taken(*arena.step(env, actions)))
        if taken.status != RUNNING:
            return
        turn = taken.turn
