"""Responses that need no learning: the player's likeliest actions, or another's policy."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gametools.errors import InputError
from gametools.games.policy.answers import Chances, best_of
from gametools.games.policy.observations import numbers_in
from gametools.games.policy.players import Player
from gametools.simulation.play.moves import Response, Sight
from gametools.simulation.play.usual import UsualPlay, choices_in

_TRIED = 50  # Observations on which a teammate's policy is tried.
_MOST_TEAMMATES = 2
_ALIKE = (
    0.02  # Policies whose chances differ by less, on average, are not raced against each other.
)


@dataclass
class Borrowed(Response):
    """The `stand_in`'s policy, or else the player's own. If `is_sharp`, its likeliest actions."""

    player: int
    kind: str
    stand_in: Player | None = None
    is_sharp: bool = False

    def choose(self, sight: Sight) -> Chances:
        chances = sight.lent or sight.usual
        return best_of(chances, sight.legal) if self.is_sharp else chances


def borrowed_responses(usual: UsualPlay, player: int) -> Iterator[Response]:
    """Those that differ from the player's policy, and from each other."""
    moves = [move for episode in usual.episodes for move in episode.moves]
    moves = [move for move in moves if len(move.turn.legal[player]) > 1]
    if not (moves := moves[:: max(1, len(moves) // _TRIED)]):
        return
    known = [[move.chances[player] for move in moves]]

    def is_new(rows: list[Chances]) -> bool:
        if (np.abs(np.subtract(known, rows)).sum(axis=2).mean(axis=1) / 2).min() < _ALIKE:
            return False
        known.append(rows)
        return True

    def sharp(rows: list[Chances]) -> list[Chances]:
        return [best_of(row, own.turn.legal[player]) for row, own in zip(rows, moves, strict=True)]

    if is_new(sharp(known[0])):
        yield Borrowed(player, "their likeliest actions", is_sharp=True)
    lent, own = 0, usual.arena.players.get(player)
    for other in _lenders(usual, player):
        cases = choices_in((move.turn for move in moves), other, player)
        try:
            rows = [
                row for row, _ in other.answers([c._replace(memory=other.start()) for c in cases])
            ]
        except InputError:  # It was never meant for this player's observations.
            continue
        # What a memory does shows only in whole episodes.
        if is_new(rows) or (other.has_memory and own and other.policy.act is not own.policy.act):
            yield Borrowed(player, f"the policy of {other.name}", other)
            if is_new(sharp(rows)):
                yield Borrowed(player, f"the likeliest actions of {other.name}", other, True)
            if (lent := lent + 1) == _MOST_TEAMMATES:
                return


def _lenders(usual: UsualPlay, player: int) -> Iterator[Player]:
    """The other players whose actions and observations are of the same size."""

    def sizes(seat: int) -> tuple[int, int | None]:
        seen = (move.turn.observations[seat] for own in usual.episodes for move in own.moves)
        numbers = (len(numbers_in(own)) for own in seen if own is not None)
        return usual.arena.spec.shape[seat], next(numbers, None)

    for seat, other in usual.arena.players.items():
        # An object with its memory inside is busy playing its own part.
        if seat != player and other.keeper is None and sizes(seat) == sizes(player):
            yield other
