"""Which states the page's explorer holds, and what it holds of each.

Every state that fits has its final game. The *leading* ones also have their verdict, their true
games and their earlier games. The states are packed in `blocks` of gzipped JSON, in base 64.
"""

import base64
import gzip
import json
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from gametools.analysis.mixed import mixed_data, mixed_equilibria, quick_to_solve
from gametools.analysis.multiplicity import Multiplicity
from gametools.analysis.selection.result import SelectionAnalysis
from gametools.analysis.states.leading import leading_states, states_within
from gametools.arrays import Ints
from gametools.exact import Number, as_floats
from gametools.games.policy import TablePolicy, checked_policy
from gametools.games.stage_games import StageGames
from gametools.games.stores import StackedRows
from gametools.report.widgets.frames import Frame, are_opposed, frames_of
from gametools.report.widgets.scenes import scene_of
from gametools.simulation.history import has_history, history
from gametools.simulation.run import Run, table_policy
from gametools.solvers.equilibrium import NashResult
from gametools.text.labels import short_labels
from gametools.text.search import PLAIN_LETTERS
from gametools.text.words import counted

MOST_STATES, LEADING_STATES, MOST_TIMES = 100_000, 1_000, 20
_BYTES = 5_000_000  # Of the blocks. The one that passes this is the last.
_PAYOFFS = 2**25  # Of all the final games, which bounds the time to solve and to unpack them.
_GAME_PAYOFFS = 2**20  # Of one game. A browser cannot draw more.
_BLOCK_PAYOFFS, _BLOCK_STATES = 2**18, 2_000
# Of the true games, and again of the earlier ones: the payoffs to solve, and the text to keep.
_EXTRA_PAYOFFS, _EXTRA_TEXT = 2**20, 2_000_000
_LABEL_LENGTH = 32

State = dict[str, Any]


def explorer_data(
    counts: Multiplicity,
    run: Run | None,
    path: Sequence[int],
    judged: SelectionAnalysis | None = None,
    equilibria: NashResult | None = None,
) -> dict[str, Any]:
    """What `templates/explorer.html` and its scripts read.

    Args:
        counts: The table, with its counts of equilibria.
        run: The run that learned the table, if any.
        path: The states of the replay, in order.
        judged: The verdicts on a run.
        equilibria: Those of the first state, if they are already known.
    """
    games = counts.games
    order = _ranked(counts, path, judged)
    leading: dict[int, State] = {state: {} for state in order[:LEADING_STATES].tolist()}
    for step, number in enumerate(path):
        leading.get(number, {}).setdefault("step", step)
    scene = scene_of(run.scenario) if run else None
    if run and scene and scene.keys_show_all:
        for number, state in leading.items():
            state["pieces"] = scene.pieces(int(run.keys[number]))
    times = _add_history(leading, run, counts.tol) if run and has_history(run) else []
    is_true = bool(judged and judged.truth and not run)  # The table is then the true games.
    if judged:
        _add_truth(leading, judged, is_true)
    mixed = {0: mixed_data(equilibria)} if equilibria else _mixed_by_state(games, order)

    blocks: list[str] = []
    held: list[int] = []
    size = min(_BLOCK_STATES, states_within(games, _BLOCK_PAYOFFS))
    while len(held) < len(order) and sum(map(len, blocks)) < _BYTES:
        numbers = order[len(held) : len(held) + size]
        states = [*_states(games, numbers, run, judged, counts.tol)]
        for state in states:
            state |= leading.get(state["number"], {})
            if state["number"] in mixed:
                state["final"]["mixed"] = mixed[state["number"]]
        blocks.append(_packed(states))
        held += numbers.tolist()
    with_history = sum("earlier" in leading[state] for state in held[:LEADING_STATES])
    return {
        "players": games.players,
        "actions": games.actions,
        "playerLabels": short_labels(games.players, _LABEL_LENGTH),
        "actionLabels": [short_labels(own, _LABEL_LENGTH) for own in games.actions],
        "unit": "" if run is None else run.spec.unit,
        "times": times,
        "plainLetters": PLAIN_LETTERS,
        "isTrue": is_true,
        "hasPolicy": bool(run or judged),
        "hasVisits": games.state_visits is not None,
        "sampled": bool(judged and judged.truth and judged.truth.own.kind == "sampled"),
        "pooled": isinstance(games.store, StackedRows),
        "opposed": bool(held) and _are_opposed(games, order),
        "board": scene and scene.board,
        "total": len(games),
        "held": len(held),
        "blocks": blocks,
        "coverage": _coverage(games, len(held), with_history, run),
    }


def _ranked(counts: Multiplicity, path: Sequence[int], judged: SelectionAnalysis | None) -> Ints:
    """The states that may be held, most wanted first.

    Those of the replay and of the final play come first. The most visited and those with the most
    pure Nash equilibria then take turns.
    """
    games = counts.games
    most = min(MOST_STATES, _PAYOFFS // games.payoffs_per_state)
    if games.payoffs_per_state > _GAME_PAYOFFS:
        most = 0
    weights = None if judged is None else judged.weights.nlargest(LEADING_STATES // 2)
    played = [] if weights is None else weights.index[weights > 0].tolist()
    visits = np.zeros(len(games)) if games.state_visits is None else games.state_visits
    found = counts.counts["pure_nash"].played
    several = np.flatnonzero(found > 1)
    richest = several[np.lexsort((-visits[several], -found[several]))][: LEADING_STATES // 4]
    busiest = leading_states(games, most)
    if games.state_visits is None:  # So that what fits is still spread over the whole table.
        busiest = np.random.default_rng(0).permutation(busiest)
    in_turn = chain.from_iterable(zip_longest(busiest.tolist(), richest.tolist()))
    ranked = dict.fromkeys(state for state in (*path, *played, *in_turn) if state is not None)
    return np.array([*ranked][:most], np.int64)


def _states(
    games: StageGames, numbers: Ints, run: Run | None, judged: SelectionAnalysis | None, tol: Number
) -> Iterator[State]:
    table, policy = games.take(numbers), table_policy(run).take(numbers) if run else None
    if judged and not run:
        policy = checked_policy(judged.chances(numbers), table)
    frames = frames_of(table, tol, policy)
    targets = run.details.get("target") if run else None
    for place, (number, frame) in enumerate(zip(numbers.tolist(), frames, strict=True)):
        state: State = {"number": number, "name": table.name(place), "final": frame}
        if targets is not None and targets[number] >= 0:
            frame["target"] = int(targets[number])
        if games.state_visits is not None:
            state["visits"] = int(games.state_visits[number])
        if games.legal:
            state["legal"] = [mask[number].tolist() for mask in games.legal]
        if judged and number in judged.waiting:
            state["waiting"] = judged.waiting[number]
        yield state


def _packed(states: list[State]) -> str:
    text = json.dumps(states, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=5, mtime=0)).decode()


def _mixed_by_state(games: StageGames, order: Ints) -> dict[int, dict[str, Any]]:
    """The mixed equilibria of the first states, but for those with an untried cell."""
    first = {state: games[state] for state in order[: quick_to_solve(games.shape)].tolist()}
    known = [state for state, game in first.items() if game.played[game.legal_cells].all()]
    return dict(zip(known, mixed_equilibria(games.take(known)), strict=True))


def _are_opposed(games: StageGames, order: Ints) -> bool:
    """Whether one player's gain is mostly the others' loss in the first states."""
    first = [games[state] for state in order[: min(20, states_within(games, 2**16))].tolist()]
    known = (as_floats(game.payoffs)[:, game.played & game.legal_cells] for game in first)
    return 2 * sum(map(are_opposed, known)) > len(first)


def _add_truth(leading: dict[int, State], judged: SelectionAnalysis, has_own: bool) -> None:
    """Give the leading states their verdicts, and as many as fit the true games that they lack."""
    numbers = [state for state in leading if state in judged.states.index]
    for state, share in judged.weights[numbers].items():
        leading[state]["share"] = float(f"{share:.3g}")
        leading[state] |= {"verdict": judged.verdict(state), "restsOn": judged.rests_on(state)}
    if not (truth := judged.truth):
        return
    places = [place for place in map(truth.place, numbers) if place is not None]
    places = places[: _EXTRA_PAYOFFS // truth.own.payoffs_per_state]
    for games in filter(None, truth[has_own:]):
        shown = [place for place in places if games in truth.distinct(place)]
        tied = games.tied.take(shown)
        frames = _fitting(frames_of(games.take(shown), judged.tol, marked_by=tied))
        if games is truth.own and games.kind == "exact":
            solved = mixed_equilibria(tied.take(slice(quick_to_solve(games.shape))))
            for frame, mixed in zip(frames, solved, strict=False):
                frame["mixed"] = mixed
        for place, frame in zip(shown, frames, strict=False):
            leading[games.numbers[place]].setdefault("true", {})[games.afterwards] = frame


def _add_history(leading: dict[int, State], run: Run, tol: Number) -> list[int]:
    """Give as many leading states as fit their earlier frames, and return the times of those."""
    past = history(run)
    checkpoints = np.flatnonzero(past.at < run.length)
    if len(checkpoints) > MOST_TIMES:  # Most is learned early, so the first are all kept.
        spaced = np.linspace(0, 1, MOST_TIMES) ** 2 * (len(checkpoints) - MOST_TIMES)
        checkpoints = checkpoints[np.arange(MOST_TIMES) + spaced.round().astype(int)]
    kept = np.flatnonzero(np.isin(past.checkpoint, checkpoints) & np.isin(past.state, [*leading]))
    rank = {state: place for place, state in enumerate(leading)}
    kept = kept[np.argsort([rank[state] for state in past.state[kept]], kind="stable")]
    affordable = kept[: _EXTRA_PAYOFFS // past.games.payoffs_per_state]
    policy = TablePolicy(past.games.shape, past.policy, past.joint_policy).take(affordable)
    frames = _fitting(frames_of(past.games.take(affordable), tol, policy))
    cut_short = past.state[kept[len(frames)]] if len(frames) < len(kept) else None
    for number, frame in zip(kept, frames, strict=False):
        if (state := past.state[number]) != cut_short:
            leading[state].setdefault("earlier", {})[int(past.at[past.checkpoint[number]])] = frame
    return [int(at) for at in past.at[checkpoints]]


def _fitting(frames: list[Frame]) -> list[Frame]:
    """The first frames, up to the limit on their text."""
    sizes = np.cumsum([200 + sum(map(len, frame["payoffs"])) for frame in frames])
    return frames[: np.searchsorted(sizes, _EXTRA_TEXT)]


def _coverage(games: StageGames, held: int, with_history: int, run: Run | None) -> str:
    """Which states the page holds, in sentences."""
    whose = "the table" if run is None else f"seed {run.seed}"
    if not held:
        return f"A game of {games.payoffs_per_state:,} payoffs is too large for this page."
    if len(games) == 1:
        return f"This is the only state of {whose}."
    text = f"This page holds all {len(games):,} states of {whose}."
    if held < len(games):
        which = "a sample" if games.state_visits is None else "the most visited"
        text = (
            f"This page holds {held:,} of the {len(games):,} states of {whose}: "
            f"{'those of the final play, ' * bool(run)}{which}, and those with the most pure Nash "
            "equilibria. Search for any other, and the page gives the command that shows it."
        )
    if with_history:
        text += f" You can move through training time in {counted(with_history, 'state')}."
    return text
