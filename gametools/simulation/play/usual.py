"""A sample of the steps that the policies take, and the ways to get back to one."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gametools.errors import NoAnswerError
from gametools.games.policy.observations import key_of
from gametools.games.policy.players import Legal
from gametools.games.spec import RUNNING
from gametools.scenarios.adapters.environment import Environment, Turn
from gametools.simulation.play.arena import Arena, Move

_MOST_EPISODES, _MOST_COPIES = 4_000, 500
_CHECKED_EPISODES, _CHECKED_STEPS = 8, 200  # Checks end at whichever comes first.
_RECHECKED = 100


class Episode(NamedTuple):
    seed: int
    moves: list[Move]


class Visit(NamedTuple):
    """One step of an episode."""

    episode: Episode
    step: int
    copy: Environment | None = None  # Kept only if episodes cannot be replayed.

    @property
    def turn(self) -> Turn:
        return self.episode.moves[self.step].turn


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
        episodes: list[Episode] = []
        until = arena.until(share)
        while len(episodes) < 2 or (arena.steps < until and len(episodes) < _MOST_EPISODES):
            moves: list[Move] = []
            episodes.append(Episode(seed := arena.new_seed(), moves))
            arena.play_on(arena.env, arena.reset(seed), 0, seed, moves=moves)
        turns = [move.turn for episode in episodes for move in episode.moves]
        for player, policy in enumerate(
            arena.team.players
        ):  # Observations may never recur in play.
            policy.recheck(choices_in(turns, player)[:_RECHECKED])
        checked = episodes[: max(1, min(_CHECKED_EPISODES, _CHECKED_STEPS // len(moves)))]
        replays = all(_replays(arena, episode) for episode in checked)
        return UsualPlay(arena, episodes, replays, all(_copies(arena, own) for own in checked))

    def visits(self) -> list[Visit]:
        """The steps that can be returned to, in a random order."""
        if self.replays:
            found = [Visit(own, step) for own in self.episodes for step in range(len(own.moves))]
        else:
            found = list(self._copied_visits()) if self.copies else []
        return [found[place] for place in self.arena.rng.permutation(len(found))]

    def branches(self, visit: Visit, count: int, seed: int) -> Iterator[Environment]:
        """So many environments at the visit, one at a time, whose luck from there is `seed`'s."""
        origin = (visit.copy or self._replayed(visit)) if self.copies else None
        for _ in range(count):
            env = origin.copy() if origin else self._replayed(visit)
            env.reseed(seed)
            yield env

    def _replayed(self, visit: Visit) -> Environment:
        arena = self.arena
        turn = arena.reset(visit.episode.seed)
        for move in visit.episode.moves[: visit.step]:
            turn, _, status = arena.step(arena.env, move.actions)
            if status != RUNNING:
                break
        if turn_key(turn) != turn_key(visit.turn):
            raise NoStatesError("An episode turned out differently when it was replayed.")
        return arena.env

    def _copied_visits(self) -> Iterator[Visit]:
        """Whole new episodes, with a copy of the environment at each step."""
        arena, copied, until = self.arena, 0, self.arena.until(0.02)
        while copied < _MOST_COPIES and arena.steps < until:
            episode, copies = Episode(arena.new_seed(), []), list[Environment]()
            arena.play_on(
                arena.env,
                arena.reset(episode.seed),
                0,
                episode.seed,
                moves=episode.moves,
                before_each=lambda kept=copies: kept.append(arena.env.copy()),  # type: ignore[misc]
            )
            copied += len(copies)
            yield from (Visit(episode, step, own) for step, own in enumerate(copies))


class NoStatesError(NoAnswerError):
    """No state can be examined. The message says why."""


def turn_key(turn: Turn) -> Hashable:
    """What all the players observe, which is as much of the state as an audit knows."""
    return key_of(turn.observations), turn.legal


def choices_in(turns: Iterable[Turn], player: int) -> list[tuple[Any, Legal]]:
    """The player's observation and legal actions, in each turn that gives them a choice."""
    cases = ((turn.observations[player], turn.legal[player]) for turn in turns)
    return [(seen, legal) for seen, legal in cases if len(legal) > 1]


def _replays(arena: Arena, episode: Episode) -> bool:
    turn = arena.reset(episode.seed)
    for move in episode.moves:
        if turn_key(turn) != turn_key(move.turn):
            return False
        turn, rewards, status = arena.step(arena.env, move.actions)
        if (rewards, status) != (move.rewards, move.status):
            return False
    return True


def _copies(arena: Arena, episode: Episode) -> bool:
    """The copy plays first, so that any state which it shares with the original shows."""
    turn, half = arena.reset(episode.seed), (len(episode.moves) - 1) // 2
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
